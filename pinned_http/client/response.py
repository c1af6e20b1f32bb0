"""What the clients return."""

from collections.abc import AsyncIterator, Awaitable, Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar, cast
from weakref import WeakSet

from ..guard.url import URL
from ..http1.headers import Headers
from ..net.inline import run_inline
from .hop import Hop
from .reply import Reply


@dataclass(frozen=True, slots=True, repr=False)
class Response:
    status_code: int
    url: URL
    headers: Headers
    content: bytes
    hop: Hop

    def __repr__(self) -> str:
        return f"<Response {self.status_code} from {self.url.origin}>"


async def whole(opening: Awaitable[Reply]) -> Response:
    reply = await opening
    content = await reply.read()
    url = reply.call.request.url.without_userinfo()
    return Response(reply.status, url, reply.headers, content, cast(Hop, reply.hop))


class OpenStream:
    """A reply in a caller's hands. If it is dropped, or its client closes, it is closed, and so its hop is reported."""

    def __init__(self, reply: Reply, held_by: "OpenStreams") -> None:
        self._reply = reply
        self.status_code, self.headers = reply.status, reply.headers
        held_by.add(self)

    def close(self) -> None:
        self._reply.close()

    async def aclose(self) -> None:
        self.close()

    def __del__(self) -> None:
        if self._reply.hop is None:
            with suppress(Exception):  # there is nobody to tell
                self.close()


class OpenStreams(WeakSet[OpenStream]):
    def close(self) -> None:
        with suppress(KeyError):
            while True:
                self.pop().close()


S = TypeVar("S", bound=OpenStream)


class Opening(Generic[S]):
    """Use it in `async with`; or await it, and close the response yourself."""

    def __init__(self, start: Callable[[], Awaitable[S]]) -> None:
        self._start = start

    def __await__(self) -> Generator[Any, None, S]:
        return self._start().__await__()

    async def __aenter__(self) -> S:
        self._response = await self._start()
        return self._response

    async def __aexit__(self, *exc: object) -> None:
        await self._response.aclose()


class _Streaming(OpenStream):
    def __init__(self, reply: Reply, held_by: OpenStreams) -> None:
        super().__init__(reply, held_by)
        self.url = reply.call.request.url.without_userinfo()

    @property
    def hop(self) -> Hop | None:
        """Set once the body has been read or the response closed."""
        return self._reply.hop


class StreamResponse(_Streaming):
    """A reply whose body is still to be read. Read it to the end, or close it."""

    def read_chunk(self) -> bytes:
        """The next piece; empty at the end."""
        return run_inline(self._reply.read_chunk())

    def iter_bytes(self) -> Iterator[bytes]:
        return iter(self.read_chunk, b"")

    def read(self) -> bytes:
        return run_inline(self._reply.read())

    def read_part(self) -> tuple[bytes, bool]:
        """As much as came within `max_bytes`, and whether that is less than the whole."""
        return run_inline(self._reply.read_part())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self.close()


class AsyncStreamResponse(_Streaming):
    """`StreamResponse` on asyncio."""

    async def read_chunk(self) -> bytes:
        return await self._reply.read_chunk()

    async def iter_bytes(self) -> AsyncIterator[bytes]:
        while piece := await self._reply.read_chunk():
            yield piece

    async def read(self) -> bytes:
        return await self._reply.read()

    async def read_part(self) -> tuple[bytes, bool]:
        return await self._reply.read_part()
