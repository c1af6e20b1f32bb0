"""What `stream` returns: a response whose body is still to be read."""

import hashlib
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from io import SEEK_CUR, BufferedIOBase, BytesIO

from pinned_http import Error, run_inline
from pinned_http.client.surface import OpenStream

from ..rules.lines import LineSplitter
from ..rules.statuses import BODY_BYTES
from .calls import Call
from .chain import Arrival
from .responses import ResponseHead, ShownReply, start_of_body

_LINE_END, _LINE_PIECE = re.compile(rb"\r\n|\r|\n"), 1024


class Streaming(ResponseHead, OpenStream):
    def __init__(self, call: Call, arrival: Arrival) -> None:
        super().__init__(arrival.reply, call.runtime.streams)
        self._call, self.url, self.history = call, str(arrival.step.url), arrival.history
        # The client digests the bytes as sent, which will do unless they are then decoded.
        self._digest = hashlib.sha256() if arrival.reply.coded else None
        self._whole = False
        self._held = BytesIO()  # what has come, and the caller has not yet read
        self._start = b""  # of the body, for an error to quote
        self._lines: LineSplitter | None = None

    @property
    def sha256(self) -> str | None:
        """The digest of the body as it was delivered; None until all of it has come."""
        if not self._whole:
            return None
        return f"sha256:{self._digest.hexdigest()}" if self._digest else self._reply.hop.body_sha256

    async def look_ahead(self) -> None:
        """Receive the start of the body now, since `raise_for_status` quotes it and cannot wait."""
        with suppress(Error):  # the next read raises it again
            while self._held.tell() < BODY_BYTES and (piece := await self._next()):
                self._held.write(piece)
        self._start = self._held.getvalue()[:BODY_BYTES]
        self._held.seek(0)

    def _for_errors(self) -> tuple[str, ShownReply]:
        secrets, start = self._call.secrets, start_of_body(self.headers, self._start)
        if not self._whole and secrets:  # it may have broken off in the middle of a secret
            start = secrets.split_settled(start)[0]
        return secrets.origin(self._reply.url.origin), secrets.reply(self.headers, start)

    async def _receive(self, decode: bool) -> bytes:
        return await self._reply.read_chunk(decode=decode)

    async def _next(self, decode: bool = True) -> bytes:
        async with self._call:
            piece = await self._receive(decode)
        if self._digest is not None:
            self._digest.update(piece)
        self._whole = not piece
        return piece

    async def _some(self, most: int = -1) -> bytes:
        """Return what is at hand, or else wait for one piece."""
        if (data := self._held.read(most)) or most == 0:
            return data
        self._held = BytesIO(await self._next())
        return self._held.read(most)

    async def _up_to(self, size: int | None) -> bytes:
        gathered = BytesIO()
        if size is None or size < 0:
            while piece := await self._some():
                gathered.write(piece)
        else:
            while piece := await self._some(size - gathered.tell()):
                gathered.write(piece)
        return gathered.getvalue()

    async def _next_line(self) -> str | None:
        """It takes no byte beyond the line's end, so that whatever is read next starts there."""
        if self._lines is None:
            from w3lib.encoding import http_content_type_encoding

            self._lines = LineSplitter(http_content_type_encoding(self.headers.get("content-type")) or "utf-8")
        while not self._lines.finished:
            piece = await self._some(_LINE_PIECE)
            if end := _LINE_END.search(piece):
                self._held.seek(end.end() - len(piece), SEEK_CUR)
                piece = piece[: end.end()]
            self._lines.feed(piece)
            if not piece:
                break
        return self._lines.finished.popleft() if self._lines.finished else None


class StreamResponse(Streaming, BufferedIOBase):
    """A response that is also a binary file. Read it to the end, or close it."""

    def iter_bytes(self) -> Iterator[bytes]:
        """Yield the body in pieces, as they come."""
        return iter(self.read1, b"")

    def iter_lines(self) -> Iterator[str]:
        """Yield each line of text as soon as it has come, without its line end."""
        while (line := run_inline(self._next_line())) is not None:
            yield line

    def read(self, size: int | None = -1, /) -> bytes:
        """Return the rest of the body, or `size` bytes of it. Fewer mean that it has ended."""
        return run_inline(self._up_to(size))

    def read1(self, size: int = -1, /) -> bytes:
        """Return at most `size` bytes, and wait only if none have come."""
        return run_inline(self._some(size))

    def peek(self, size: int = 0, /) -> bytes:
        """Return some of the next bytes, and leave them to be read."""
        data = self.read1(max(size, 1024))
        self._held.seek(-len(data), SEEK_CUR)
        return data

    def readable(self) -> bool:
        """Always true."""
        return True

    def close(self) -> None:
        """Give up what has not been read, and put the hop on record."""
        Streaming.close(self)
        BufferedIOBase.close(self)


class RawStreamResponse(StreamResponse):
    """For an adapter whose caller says, with its first read, whether the body is decoded."""

    def read_chunk(self, *, decode: bool) -> bytes:
        return run_inline(self._next(decode))


class AsyncStreamResponse(Streaming):
    """A response whose body is still to be read, on asyncio. Read it to the end, or close it."""

    async def aclose(self) -> None:
        """`close`, and then wait for the async callbacks that it sets off."""
        async with self._call:
            self.close()

    async def iter_bytes(self) -> AsyncIterator[bytes]:
        """Yield the body in pieces, as they come."""
        while piece := await self._some():
            yield piece

    async def iter_lines(self) -> AsyncIterator[str]:
        """Yield each line of text as soon as it has come, without its line end."""
        while (line := await self._next_line()) is not None:
            yield line

    async def read(self, size: int | None = -1, /) -> bytes:
        """Return the rest of the body, or `size` bytes of it. Fewer mean that it has ended."""
        return await self._up_to(size)


class AsyncRawStreamResponse(AsyncStreamResponse):
    async def read_chunk(self, *, decode: bool) -> bytes:
        return await self._next(decode)
