"""What `get`, `request` and `stream` return."""

import hashlib
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from typing import Any, Self

from pinned_http import Headers, Hop, ResponseFormat, run_inline
from pinned_http.client.surface import OpenStream

from ..rules.statuses import status_error
from ..rules.taint import Taint, external
from .calls import Call
from .chain import Arrival, Redirect


class _Head:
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
class Response(_Head):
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


class Streaming(_Head, OpenStream):
    def __init__(self, call: Call, arrival: Arrival) -> None:
        super().__init__(arrival.reply, call.runtime.streams)
        self._call, self.url, self.history = call, str(arrival.step.url), arrival.history
        # The client digests the bytes as sent, which will do unless they are then decoded.
        self._digest = hashlib.sha256() if arrival.reply.coded else None
        self._whole = False

    @property
    def sha256(self) -> str | None:
        """The digest of what was delivered; None until all of it has been."""
        if not self._whole:
            return None
        return f"sha256:{self._digest.hexdigest()}" if self._digest else self._reply.hop.body_sha256

    def _for_errors(self) -> tuple[str, Headers]:
        return self._call.secrets.origin(self._reply.url.origin), self._call.secrets.headers(self.headers)

    async def _next(self, decode: bool = True) -> bytes:
        async with self._call:
            piece = await self._reply.read_chunk(decode=decode)
        if self._digest is not None:
            self._digest.update(piece)
        self._whole = not piece
        return piece

    async def _rest(self) -> bytes:
        whole = BytesIO()
        while piece := await self._next():
            whole.write(piece)
        return whole.getvalue()


class StreamResponse(Streaming):
    """Read it to the end, or close it."""

    def iter_bytes(self) -> Iterator[bytes]:
        while piece := run_inline(self._next()):
            yield piece

    def read(self) -> bytes:
        return run_inline(self._rest())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self.close()


class RawStreamResponse(StreamResponse):
    """For an adapter whose caller says, with its first read, whether the body is decoded."""

    def read_chunk(self, *, decode: bool) -> bytes:
        return run_inline(self._next(decode))


class AsyncStreamResponse(Streaming):
    async def aclose(self) -> None:
        """`close`, and then wait for the async callbacks that it sets off."""
        async with self._call:
            self.close()

    async def iter_bytes(self) -> AsyncIterator[bytes]:
        while piece := await self._next():
            yield piece

    async def read(self) -> bytes:
        return await self._rest()


class AsyncRawStreamResponse(AsyncStreamResponse):
    async def read_chunk(self, *, decode: bool) -> bytes:
        return await self._next(decode)
