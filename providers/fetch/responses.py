"""What `get` and `request` return."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

from pinned_http import Headers, Hop, ResponseFormat

from ..rules.statuses import status_error
from ..rules.taint import Taint, external
from .chain import Redirect


class ResponseHead:
    """Its fields are as they came. Its errors are scrubbed like any."""

    __slots__ = ()
    headers: Headers
    status_code: int

    def _for_errors(self) -> tuple[str, Headers]:
        """Return the origin and the headers as they may be shown."""
        raise NotImplementedError

    @property
    def taint(self) -> Taint:
        return external("response")

    def raise_for_status(self) -> Self:
        """Raises `HttpStatus` for anything outside 2xx."""
        if (error := status_error(self.status_code, self.headers)) is not None:
            origin, error.headers = self._for_errors()
            raise error.at(origin)
        return self

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.status_code}>"


@dataclass(frozen=True, slots=True, repr=False)
class Response(ResponseHead):
    """A whole response, at the end of its redirects. `sha256` is the digest of `content`."""

    status_code: int
    url: str
    headers: Headers
    content: bytes
    sha256: str
    history: tuple[Redirect, ...]
    hop: Hop
    _scrub: Callable[[Headers], Headers] | None = field(default=None, compare=False, kw_only=True)

    def _for_errors(self) -> tuple[str, Headers]:
        return self.hop.origin, self._scrub(self.headers) if self._scrub else self.headers

    def __reduce__(self) -> tuple[object, ...]:
        """A copy takes the scrubbed headers with it, and never the secrets."""
        shown = partial(Response, _scrub=partial(_already, self._for_errors()[1]))
        return shown, (self.status_code, self.url, self.headers, self.content, self.sha256, self.history, self.hop)

    @property
    def text(self) -> str:
        from ..pages.media import text_of

        return text_of(self.headers.get("content-type", ""), self.content)

    def json(self) -> Any:
        import json

        from ..pages.media import media_type, text_of

        try:
            return json.loads(text_of("application/json", self.content))
        except (ValueError, RecursionError) as error:
            origin, headers = self._for_errors()
            served = media_type(headers.get("content-type", "")) or "no type"
            raise ResponseFormat(f"the body ({served}) is not JSON: {error}", reason="invalid_json").at(
                origin
            ) from None


def _already(shown: Headers, _raw: Headers) -> Headers:
    return shown
