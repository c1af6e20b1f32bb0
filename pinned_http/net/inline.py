"""How one copy of the logic serves both clients.

The logic is written as coroutines that await nothing but the seam. Given a blocking `Network` they never suspend,
so `run_inline` takes them from start to finish with no event loop.
"""

from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any, TypeVar

from ..deadline import Deadline
from ..errors import ConfigError
from .seam import Facts, Network, Stream, Tls

T = TypeVar("T")
Pause = Callable[[Stream, Deadline], Awaitable[None]]


def run_inline(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as stop:
        return stop.value  # type: ignore[no-any-return]
    coroutine.close()
    raise ConfigError("a blocking call was given something that needs an event loop; use the asyncio class")


class InlineNetwork:
    """A `Network` as an `AsyncNetwork`. One that only pretends to wait can do so on an event loop, in `before_read`."""

    def __init__(self, network: Network, before_read: Pause | None = None) -> None:
        self._network, self._before_read = network, before_read

    async def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        return self._network.resolve(host, deadline)

    async def connect(
        self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline
    ) -> "_InlineStream":
        return _InlineStream(self._network.connect(addresses, port, tls, deadline), self._before_read)


class _InlineStream:
    def __init__(self, stream: Stream, before_read: Pause | None) -> None:
        self._stream, self._before_read = stream, before_read
        self.usable, self.close = stream.usable, stream.close

    @property
    def facts(self) -> Facts:
        return self._stream.facts

    async def read(self, deadline: Deadline) -> bytes:
        if self._before_read is not None:
            await self._before_read(self._stream, deadline)
        return self._stream.read(deadline)

    async def write(self, data: bytes, deadline: Deadline) -> bool:
        return self._stream.write(data, deadline)
