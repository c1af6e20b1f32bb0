"""Public-looking names that lead to a test's own servers, over real sockets and TLS."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pinned_http
from pinned_http import URL, AsyncNetwork, AsyncStream, ConnectError, Deadline, ResolveError, Stream, SystemNetwork, Tls

_LOOPBACK = ["127.0.0.1"]


class LoopbackNetwork:
    """`routes` maps a name, or a name and port such as `"example.com:80"`, to a port on 127.0.0.1."""

    def __init__(self, routes: Mapping[str, int]) -> None:
        self._addresses: dict[str, str] = {}
        self._ports: dict[tuple[str, int | None], int] = {}
        for key, port in routes.items():
            url, number = URL.parse(f"http://{key}"), len(self._addresses) + 1
            address = self._addresses.setdefault(url.name, f"93.184.{number // 256}.{number % 256}")
            self._ports[address, url.port if ":" in key else None] = port

    def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        if address := self._addresses.get(host.removesuffix(".")):
            return [address]
        raise ResolveError("the loopback network has no route for this name")

    def connect(self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline) -> Stream:
        stream = SystemNetwork().connect(_LOOPBACK, self._route(addresses[0], port), tls, deadline)
        _disguise(stream, addresses[0])
        return stream

    def as_async(self) -> AsyncNetwork:
        return _AsyncLoopback(self)

    def _route(self, address: str, port: int) -> int:
        if found := self._ports.get((address, port)) or self._ports.get((address, None)):
            return found
        raise ConnectError("the loopback network has no route for this address and port")


def _disguise(stream: Any, address: str) -> None:
    stream.facts = replace(stream.facts, address=address)


class _AsyncLoopback:
    def __init__(self, network: LoopbackNetwork) -> None:
        self._network = network

    async def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        return self._network.resolve(host, deadline)

    async def connect(self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline) -> AsyncStream:
        port = self._network._route(addresses[0], port)
        stream = await pinned_http.AsyncSystemNetwork().connect(_LOOPBACK, port, tls, deadline)
        _disguise(stream, addresses[0])
        return stream
