"""Replies whose bodies are still in a caller's hands, for the clients and the sessions alike."""

from collections.abc import Awaitable, Callable, Generator
from contextlib import suppress
from typing import Any, Generic, TypeVar
from weakref import WeakSet

from .reply import Reply


class OpenStream:
    """A reply that a caller drops, or whose client closes, is closed too, so that its hop is still reported."""

    def __init__(self, reply: Reply, held_by: "OpenStreams") -> None:
        self._reply = reply
        self.status_code, self.headers = reply.status, reply.headers
        held_by.add(self)

    def close(self) -> None:
        """Give up what has not been read, and report the hop."""
        self._reply.close()

    async def aclose(self) -> None:
        """`close`, for asyncio."""
        self.close()

    def __del__(self) -> None:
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
