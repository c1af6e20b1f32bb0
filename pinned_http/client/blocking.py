"""The blocking client: one hop to a vetted address. It follows no redirect, and sends no URL's userinfo."""

from inspect import iscoroutinefunction
from typing import Self, Unpack

from ..deadline import Deadline
from ..errors import ConfigError
from ..guard.url import URL
from ..net.blocking import SystemNetwork
from ..net.inline import InlineNetwork, run_inline, sleep_inline
from ..net.seam import Network
from .engine import ClientOptions, Engine, RequestOptions
from .reply import Call
from .response import Response, StreamResponse, whole


class Client:
    """Safe to share between threads."""

    def __init__(self, *, network: Network | None = None, **options: Unpack[ClientOptions]) -> None:
        if network is not None and iscoroutinefunction(network.connect):
            raise ConfigError("this network is for asyncio; use it with AsyncClient or AsyncSession")
        self._engine = Engine(InlineNetwork(network or SystemNetwork()), sleep_inline, **options)

    def request(self, method: str, url: str | URL, **options: Unpack[RequestOptions]) -> Response:
        return run_inline(self._request(self._engine.prepare(method, url, False, **options)))

    def stream(self, method: str, url: str | URL, **options: Unpack[RequestOptions]) -> StreamResponse:
        return StreamResponse(run_inline(self._engine.open(self._engine.prepare(method, url, True, **options))))

    def check(self, url: str | URL, *, timeout: float | Deadline | None = None) -> tuple[str, ...]:
        """The vetted addresses, or `Refused`. Connects to nothing."""
        return run_inline(self._engine.vet(self._engine.parse(url), Deadline.of(timeout)))

    def close(self) -> None:
        self._engine.pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self.close()

    async def _request(self, call: Call) -> Response:
        return await whole(await self._engine.open(call))
