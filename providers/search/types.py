"""What a search backend is given and gives back, and what a search returns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Protocol

from ..rules.as_json import AsJson
from ..rules.taint import Taint, external


@dataclass(frozen=True, slots=True)
class Query:
    """What to search for. `page` counts from 1."""

    text: str
    limit: int
    language: str
    page: int = 1
    # A hint, counted from now. It is None when `as_of` is configured. The exact filter is applied afterwards.
    max_age_hours: float | None = None


@dataclass(frozen=True, slots=True, repr=False)
class BackendRequest:
    """`path` is joined to the service's base URL. With `json` it is a POST."""

    path: str
    params: Mapping[str, str | int] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    json: object = None


@dataclass(frozen=True, slots=True, repr=False)
class BackendReply:
    """What the service answered."""

    status_code: int
    headers: Mapping[str, str]
    body: bytes


@dataclass(frozen=True, slots=True)
class Hit:
    """`title` and `snippet` are plain text. `published` is an ISO 8601 or RFC 5322 date."""

    url: str
    title: str = ""
    snippet: str = ""
    engine: str | None = None
    published: str | None = None


@dataclass(frozen=True, slots=True)
class HitPage:
    """One page of a service's hits. `more` says that it has another."""

    hits: Sequence[Hit]
    more: bool = False
    warnings: Sequence[str] = ()
    pause: float = 0  # seconds to wait before asking for the next page


class SearchBackend(Protocol):
    """Pure: it does no I/O, and `parse` gives the same hits for the same status and body."""

    @property
    def base_url(self) -> str | None:
        """None if the operator must give `instance_url`."""

    @property
    def secret(self) -> str | None:
        """The name of its secret, looked for in the session's secrets and then the environment."""

    def request(self, query: Query, secret: str) -> BackendRequest:
        """`secret` is empty if there is none. Raises `Refused` for a query that the service would not take."""

    def parse(self, reply: BackendReply) -> HitPage:
        """Raises `Failed` for a reply that is an error."""


@dataclass(frozen=True, slots=True)
class SearchResult:
    """One result. `rank` counts from 1, and the text is plain."""

    rank: int
    url: str
    title: str
    snippet: str
    engine: str
    published: str | None
    taint: Annotated[Taint, AsJson()] = field(default_factory=lambda: external("search.web"))


@dataclass(frozen=True, slots=True)
class SearchResults:
    """Also a sequence of its `results`."""

    results: tuple[SearchResult, ...]
    dropped_by_recency: int
    as_of: str
    warnings: tuple[str, ...]
    engine: str
    kind: str = "recency_filtered_ranking"
    truncated_to: int | None = None

    @property
    def taint(self) -> Taint:
        """A tag which says that this came from outside."""
        return external("search.web")

    def __iter__(self) -> Iterator[SearchResult]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, index: int) -> SearchResult:
        return self.results[index]
