"""The network that every session has: `fixture.invalid` is answered from recordings, and all else is passed on.

It stands above the upstream proxy, the resolver and a recorder, so none of them hears of that name.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from pinned_http import AsyncNetwork, AsyncStream, Deadline, Network, Tls
from pinned_http.client.surface import Engine, Interposes

if TYPE_CHECKING:
    from ..replay.player import Player

HOST = "fixture.invalid"
# `connect` is given addresses and no name, so the recordings need one that no server has. The guard takes this one for
# public, and IANA has allocated nothing from 3000::/5.
ADDRESS = "3000::f1"

AnyNetwork = Network | AsyncNetwork | Interposes | None


class WithFixtures:
    """The engine calls `routed`, and uses the network that it gets."""

    def __init__(self, inner: AnyNetwork) -> None:
        self._inner = inner

    def routed(self, route: Callable[[AnyNetwork], AsyncNetwork]) -> AsyncNetwork:
        return _Routed(route(self._inner))

    def serving(self, host: str) -> AnyNetwork:
        return _recordings() if _is_ours(host) else self._inner or Engine.stand_in


class _Routed:
    def __init__(self, inner: AsyncNetwork) -> None:
        self._inner = inner

    async def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        return [ADDRESS] if _is_ours(host) else await self._inner.resolve(host, deadline)

    async def connect(self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline) -> AsyncStream:
        ours = addresses[0] == ADDRESS or _is_ours(addresses[0])  # under `proxy_by_name` it is the name
        return await (_recordings().as_async() if ours else self._inner).connect(addresses, port, tls, deadline)


def _is_ours(host: str) -> bool:
    return host.removesuffix(".") == HOST


def _recordings() -> "Player":
    from ..replay.packaged import packaged_network

    return packaged_network()
