"""What `stream` returns: a response whose body is still to be read."""

import hashlib
from collections.abc import AsyncIterator, Iterator
from io import BytesIO
from typing import Self

from pinned_http import Headers, run_inline
from pinned_http.client.surface import OpenStream

from .calls import Call
from .chain import Arrival
from .responses import ResponseHead


class Streaming(ResponseHead, OpenStream):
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
