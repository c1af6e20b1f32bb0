"""Public-looking names that lead to a test's own servers, over real sockets and TLS."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from pinned_http import URL, AsyncNetwork, AsyncStream, ConnectError, Deadline, ResolveError, Tls
from pinned_http.client.surface import HalfCloses

from ..replay.layer import Layer

_LOOPBACK = ["127.0.0.1"]


class LoopbackNetwork(Layer):
    """A network whose public-looking names lead to a test's own servers.

    `routes` maps a name, or a name and port such as `"example.com:80"`, to a port on 127.0.0.1.
    """

    def __init__(self, routes: Mapping[str, int]) -> None:
        super().__init__(None)
        self._addresses: dict[str, str] = {}
        self._ports: dict[tuple[str, int | None], int] = {}
        for key, port in routes.items():
            url, number = URL.parse(f"http://{key}"), len(self._addresses) + 1
            address = self._addresses.setdefault(url.name, f"93.184.{number // 256}.{number % 256}")
            self._ports[address, url.port if ":" in key else None] = port

    def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        """Return the public-looking address of a name in `routes`. Raise `ResolveError` for any other."""
        if address := self._addresses.get(host.removesuffix(".")):
            return [address]
        raise ResolveError("the loopback network has no route for this name")

    def _over(self, inner: AsyncNetwork) -> AsyncNetwork:
        return _Rerouted(self, self._route, inner)

    def _route(self, address: str, port: int) -> int:
        if found := self._ports.get((address, port)) or self._ports.get((address, None)):
            return found
        raise ConnectError("the loopback network has no route for this address and port")


class _Rerouted:
    def __init__(self, names: LoopbackNetwork, route: Callable[[str, int], int], inner: AsyncNetwork) -> None:
        self._names, self._route, self._inner = names, route, inner

    async def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        return self._names.resolve(host, deadline)

    async def connect(self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline) -> AsyncStream:
        stream = await self._inner.connect(_LOOPBACK, self._route(addresses[0], port), tls, deadline)
        return _Relabelled(stream, addresses[0])


class _Relabelled:
    """A stream that leads to `address` by way of somewhere else."""

    def __init__(self, stream: AsyncStream, address: str) -> None:
        self.facts = replace(stream.facts, address=address)
        self.read, self.write, self.usable, self.close = stream.read, stream.write, stream.usable, stream.close
        if isinstance(stream, HalfCloses):
            self.end_writing = stream.end_writing
