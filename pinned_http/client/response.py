"""What the clients return."""

from collections.abc import AsyncIterator, Awaitable, Iterator
from dataclasses import dataclass
from typing import Self

from ..guard.url import URL
from ..http1.headers import Headers
from ..net.inline import run_inline
from .hop import Hop
from .reply import Reply
from .streams import OpenStream, OpenStreams


@dataclass(frozen=True, slots=True, repr=False)
class Response:
    """The whole reply to one hop, with that hop's record."""

    status_code: int
    url: URL
    headers: Headers
    content: bytes
    hop: Hop

    def __repr__(self) -> str:
        return f"<Response {self.status_code} from {self.url.origin}>"


async def whole(opening: Awaitable[Reply], decode: bool) -> Response:
    reply = await opening
    content = await reply.read(decode=decode)
    return Response(reply.status, reply.url.without_userinfo(), reply.headers, content, reply.hop)


class _Streaming(OpenStream):
    def __init__(self, reply: Reply, held_by: OpenStreams, decode: bool) -> None:
        super().__init__(reply, held_by)
        self.url, self._decode = reply.url.without_userinfo(), decode

    @property
    def hop(self) -> Hop | None:
        """It is None until the body has been read or the response closed."""
        return self._reply.hop if self._reply.over else None


class StreamResponse(_Streaming):
    """The body of this reply is still to be read. Read it to the end, or close it."""

    def read_chunk(self) -> bytes:
        """Return the next piece, or nothing at the end."""
        return run_inline(self._reply.read_chunk(decode=self._decode))

    def iter_bytes(self) -> Iterator[bytes]:
        """Yield the body in pieces, as they come."""
        return iter(self.read_chunk, b"")

    def read(self) -> bytes:
        """Return the rest of the body."""
        return run_inline(self._reply.read(decode=self._decode))

    def read_part(self) -> tuple[bytes, bool]:
        """Return as much as came within `max_bytes`, and whether that is less than the whole."""
        return run_inline(self._reply.read_part(decode=self._decode))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self.close()


class AsyncStreamResponse(_Streaming):
    """This is `StreamResponse` on asyncio."""

    async def read_chunk(self) -> bytes:
        """Return the next piece, or nothing at the end."""
        return await self._reply.read_chunk(decode=self._decode)

    async def iter_bytes(self) -> AsyncIterator[bytes]:
        """Yield the body in pieces, as they come."""
        while piece := await self.read_chunk():
            yield piece

    async def read(self) -> bytes:
        """Return the rest of the body."""
        return await self._reply.read(decode=self._decode)

    async def read_part(self) -> tuple[bytes, bool]:
        """Return as much as came within `max_bytes`, and whether that is less than the whole."""
        return await self._reply.read_part(decode=self._decode)
