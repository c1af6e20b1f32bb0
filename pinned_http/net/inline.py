"""How one copy of the logic serves both clients.

The logic is written as coroutines that await nothing but the seam. Given a blocking `Network` they never suspend,
so `run_inline` takes them from start to finish with no event loop.
"""

from collections.abc import Coroutine, Sequence
from typing import Any, TypeVar

from ..deadline import Deadline
from ..errors import ConfigError
from .seam import AsyncStream, Facts, Network, Stream, Tls

T = TypeVar("T")


def run_inline(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that never waits for an event loop, and return its result."""
    try:
        coroutine.send(None)
    except StopIteration as stop:
        return stop.value  # type: ignore[no-any-return]
    coroutine.close()
    raise ConfigError("a blocking call was given something that needs an event loop; use the asyncio class")


class InlineNetwork:
    """This presents a blocking `Network` as an `AsyncNetwork`."""

    def __init__(self, network: Network) -> None:
        self._network = network

    async def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        return self._network.resolve(host, deadline)

    async def connect(self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline) -> AsyncStream:
        return _InlineStream(self._network.connect(addresses, port, tls, deadline))


class _InlineStream:
    def __init__(self, stream: Stream) -> None:
        self._stream, self.usable, self.close = stream, stream.usable, stream.close

    @property
    def facts(self) -> Facts:
        return self._stream.facts

    async def read(self, deadline: Deadline) -> bytes:
        return self._stream.read(deadline)

    async def write(self, data: bytes, deadline: Deadline) -> bool:
        return self._stream.write(data, deadline)
