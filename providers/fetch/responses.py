"""What `get` and `request` return."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from pinned_http import Headers, Hop, ResponseFormat

from ..rules.digests import digest
from ..rules.statuses import BODY_BYTES, BODY_CHARACTERS, status_error
from ..rules.taint import Taint, external
from .chain import Redirect

ShownReply = tuple[Headers, str]  # the headers and the start of the body, scrubbed


def start_of_body(headers: Mapping[str, str], content: bytes) -> str:
    from ..pages.document.media import text_of

    return text_of(headers.get("content-type", ""), content[:BODY_BYTES])[:BODY_CHARACTERS]


class ResponseHead:
    """Its fields are as they came. Its errors are scrubbed like any."""

    __slots__ = ()
    headers: Headers
    status_code: int

    def _for_errors(self) -> tuple[str, ShownReply]:
        """Return the origin and the reply as they may be shown."""
        raise NotImplementedError

    @property
    def taint(self) -> Taint:
        """A tag which says that this came from outside."""
        return external("response")

    def raise_for_status(self) -> Self:
        """Raise `HttpStatus` for anything outside 2xx, or else return the response."""
        if 200 <= self.status_code < 300:
            return self
        origin, (headers, body) = self._for_errors()
        error = status_error(self.status_code, self.headers, body)
        error.headers = headers  # only now, since Retry-After is read from the real ones
        raise error.at(origin)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.status_code}>"


@dataclass(frozen=True, slots=True, repr=False)
class Response(ResponseHead):
    """A whole response, at the end of its redirects. `sha256` is the digest of `content`."""

    status_code: int
    url: str
    headers: Headers
    content: bytes
    sha256: str  # if it is given as empty, it is worked out on first use
    history: tuple[Redirect, ...]
    hop: Hop
    _scrub: Callable[[Headers, str], ShownReply] | None = field(default=None, compare=False, kw_only=True)

    def __post_init__(self) -> None:
        if not self.sha256:
            object.__delattr__(self, "sha256")

    if not TYPE_CHECKING:  # or a type checker would take any name for a field

        def __getattr__(self, name: str) -> str:
            if name != "sha256":
                raise AttributeError(f"'Response' object has no attribute {name!r}")
            object.__setattr__(self, name, digest(self.content))
            return self.sha256

    def _for_errors(self) -> tuple[str, ShownReply]:
        raw = self.headers, start_of_body(self.headers, self.content)
        return self.hop.origin, self._scrub(*raw) if self._scrub else raw

    def __reduce__(self) -> tuple[object, ...]:
        """A copy takes what its errors may show with it, and never the secrets."""
        shown = partial(Response, _scrub=partial(_already, self._for_errors()[1]))
        return shown, (self.status_code, self.url, self.headers, self.content, self.sha256, self.history, self.hop)

    @property
    def text(self) -> str:
        """The body as text, in the encoding that the reply declares."""
        from ..pages.document.media import text_of

        return text_of(self.headers.get("content-type", ""), self.content)

    def json(self) -> Any:
        """Parse the body as JSON, or raise `ResponseFormat`."""
        import json

        from ..pages.document.media import media_type, text_of

        try:
            return json.loads(text_of("application/json", self.content))
        except (ValueError, RecursionError) as error:
            origin, (headers, _) = self._for_errors()
            served = media_type(headers.get("content-type", "")) or "no type"
            message = f"the body ({served}) is not JSON: {error}"
            raise ResponseFormat(message, reason="invalid_json").at(origin) from None


def _already(shown: ShownReply, _headers: Headers, _body: str) -> ShownReply:
    return shown
