"""What `get`, `request` and `stream` return."""

import hashlib
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import Any, Self

from pinned_http import Headers, Hop, ResponseFormat, run_inline
from pinned_http.client.surface import OpenStream

from ..rules.statuses import require_success
from ..rules.taint import Taint, external
from .calls import Call
from .chain import Arrival, Redirect


def origin_of(url: str) -> str:
    """Of a URL that we wrote. It is not parsed again, because scrubbing may have made it invalid."""
    return "/".join(url.split("/")[:3])


class _Head:
    __slots__ = ()
    headers: Headers
    status_code: int

    @property
    def _origin(self) -> str:
        """As the record has it, and so fit for an error."""
        raise NotImplementedError

    @property
    def taint(self) -> Taint:
        return external("response")

    def raise_for_status(self) -> Self:
        """Raises `HttpStatus` for anything outside 2xx."""
        require_success(self.status_code, self._origin, self.headers)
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

    @property
    def _origin(self) -> str:
        return self.hop.origin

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
            served = media_type(self.headers.get("content-type", "")) or "no type"
            message = f"the body ({served}) is not JSON: {error}"
            raise ResponseFormat(message, reason="invalid_json").at(self._origin) from None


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

    @property
    def _origin(self) -> str:
        return self._call.secrets.origin(origin_of(self.url))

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
