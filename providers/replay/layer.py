"""A network that stands in front of another. It is written once, as coroutines, and serves both kinds of client."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from pinned_http import AsyncNetwork, AsyncStream, Deadline, Facts, Network, Stream, Tls, run_inline

from ..drivers import ASYNCIO, BLOCKING


class Layer(ABC):
    def __init__(self, inner: Network | AsyncNetwork | None) -> None:
        self._inner = inner

    @abstractmethod
    def _over(self, inner: AsyncNetwork) -> AsyncNetwork: ...

    def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        """Return every address of a name, or raise `ResolveError`."""
        return run_inline(self._over(BLOCKING.adopt(self._inner)).resolve(host, deadline))

    def connect(self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline) -> Stream:
        """Open a stream to one of these addresses, and to no other."""
        return _Blocking(run_inline(self._over(BLOCKING.adopt(self._inner)).connect(addresses, port, tls, deadline)))

    def as_async(self) -> AsyncNetwork:
        """Return the same network, for the asyncio classes."""
        return self._over(ASYNCIO.adopt(self._inner))


class _Blocking:
    def __init__(self, stream: AsyncStream) -> None:
        self._stream, self.usable, self.close = stream, stream.usable, stream.close
        self.facts: Facts = stream.facts

    def read(self, deadline: Deadline) -> bytes:
        return run_inline(self._stream.read(deadline))

    def write(self, data: bytes, deadline: Deadline) -> bool:
        return run_inline(self._stream.write(data, deadline))
