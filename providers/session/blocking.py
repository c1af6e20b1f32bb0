"""The blocking session. It decides nothing: each method runs the coroutine that `AsyncSession` awaits."""

from collections.abc import Generator, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self, Unpack

from pinned_http import URL, Deadline, run_inline

from ..fetch import transfers
from ..fetch.drivers import BlockingDriver
from ..fetch.responses import Response, StreamResponse
from ..fetch.settings import Path
from ..fetch.transfers import Download, GetOptions, Progress, RequestOptions
from .base import BaseSession

if TYPE_CHECKING:
    from ..batch.item import BatchItem
    from ..batch.plan import BatchOptions
    from ..operations.results import Result
    from ..pages.page import Page
    from ..reader.attempts import ReadOptions
    from ..search.types import SearchResults


class Session(BaseSession):
    """Follows redirects, keeps credentials to their origin, and digests what came back. Threads may share one."""

    _driver = BlockingDriver()

    def request(self, method: str, url: str | URL, **options: Unpack[RequestOptions]) -> Response:
        return run_inline(transfers.request(self._fetcher, method, url, **options))

    def get(self, url: str | URL, **options: Unpack[GetOptions]) -> Response:
        return run_inline(transfers.request(self._fetcher, "GET", url, **options))

    def post(self, url: str | URL, **options: Unpack[RequestOptions]) -> Response:
        return self.request("POST", url, **options)

    def stream(self, method: str, url: str | URL, **options: Unpack[RequestOptions]) -> StreamResponse:
        return StreamResponse(*run_inline(transfers.stream(self._fetcher, method, url, **options)))

    def download(
        self, url: str | URL, path: Path, *, sha256: str | None = None, progress: Progress | None = None,
        **options: Unpack[GetOptions],
    ) -> Download:  # fmt: skip
        """Save a 2xx body. `path` is replaced only once all of it has come, and has the digest if one is given."""
        return run_inline(transfers.download(self._fetcher, url, path, sha256=sha256, progress=progress, **options))

    def check(self, url: str | URL, *, timeout: float | Deadline | None = None) -> tuple[str, ...]:
        """The vetted addresses, or `Refused`. Connects to nothing."""
        return run_inline(self._check(url, timeout))

    def read(self, url: str | URL, **options: "Unpack[ReadOptions]") -> "Page":
        """The page as Markdown. Anything but a 2xx raises; look at `verdict` for the rest."""
        from ..reader.attempts import read

        return run_inline(read(self._fetcher, url, **options))

    def read_many(self, urls: Iterable[str], **options: "Unpack[BatchOptions]") -> Generator["BatchItem", None, None]:
        """One item for each URL, as each finishes. A bad URL is an item too."""
        from ..batch.blocking import read_many

        return read_many(self._fetcher, urls, options)

    def search(
        self, query: str, *, limit: int = 10, max_age_hours: float | None = None, language: str = "en",
        timeout: float | Deadline | None = None,
    ) -> "SearchResults":  # fmt: skip
        from ..operations.table import search

        return run_inline(
            search(self._fetcher, timeout, query=query, limit=limit, max_age_hours=max_age_hours, language=language)
        )

    def run(
        self, operation: str, input: Mapping[str, Any] | None = None, *, timeout: float | Deadline | None = None
    ) -> "Result":
        """Never raises for a refusal or a failure."""
        from ..operations.table import run

        return run_inline(run(self._fetcher, operation, input, timeout))

    def close(self) -> None:
        run_inline(self._fetcher.aclose())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self.close()


def get(url: str | URL, **options: Unpack[GetOptions]) -> Response:
    with Session() as session:
        return session.get(url, **options)


def read(url: str | URL, **options: "Unpack[ReadOptions]") -> "Page":
    with Session() as session:
        return session.read(url, **options)
