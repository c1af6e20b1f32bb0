"""`Client` on asyncio."""

import asyncio
from collections.abc import Generator
from inspect import iscoroutinefunction
from typing import Any, Self, Unpack, cast

from ..deadline import Deadline
from ..errors import ConfigError
from ..guard.hosts import parse_host
from ..guard.url import URL
from ..net.on_asyncio import AsyncSystemNetwork
from ..net.seam import AsyncNetwork, AsyncStream, Network
from .engine import ClientOptions, Engine, RequestOptions
from .reply import Call
from .response import AsyncStreamResponse, Response, whole


class AsyncClient:
    """For one event loop. `network` is an `AsyncNetwork`, or a `Network` whose `as_async()` gives one."""

    def __init__(self, *, network: AsyncNetwork | Network | None = None, **options: Unpack[ClientOptions]) -> None:
        twin = network.as_async() if network and hasattr(network, "as_async") else network or AsyncSystemNetwork()
        if not iscoroutinefunction(twin.connect):
            raise ConfigError("this network would block the event loop; give it an as_async() method")
        self._engine = Engine(cast(AsyncNetwork, twin), asyncio.sleep, **options)

    async def request(self, method: str, url: str | URL, **options: Unpack[RequestOptions]) -> Response:
        return await whole(await self._engine.open(self._engine.prepare(method, url, False, **options)))

    def stream(self, method: str, url: str | URL, **options: Unpack[RequestOptions]) -> "_Opening":
        """Use it in `async with`; or await it, and close the response yourself."""
        return _Opening(self._engine, self._engine.prepare(method, url, True, **options))

    async def check(self, url: str | URL, *, timeout: float | Deadline | None = None) -> tuple[str, ...]:
        return await self._engine.vet(self._engine.parse(url), Deadline.of(timeout))

    async def tunnel(self, host: str, port: int, *, timeout: float | Deadline | None = None) -> AsyncStream:
        """A raw stream to a vetted address of `host`. The caller closes it."""
        name = parse_host(f"[{host}]" if ":" in host and not host.startswith("[") else host)
        scheme = "https" if port == 443 else "http"  # only for how an error names it
        url = URL.parse(f"{scheme}://[{name}]:{port:d}" if ":" in name else f"{scheme}://{name}:{port:d}")
        deadline = Deadline.of(timeout)
        return await self._engine.connect(url, await self._engine.vet(url, deadline), deadline, raw=True)

    async def aclose(self) -> None:
        self._engine.pool.close()
        await asyncio.sleep(0)  # transports close their sockets on the loop's next turn

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc: object) -> None:
        await self.aclose()


class _Opening:
    def __init__(self, engine: Engine, call: Call) -> None:
        self._engine, self._call = engine, call

    def __await__(self) -> Generator[Any, None, AsyncStreamResponse]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> AsyncStreamResponse:
        self._response = AsyncStreamResponse(await self._engine.open(self._call))
        return self._response

    async def __aexit__(self, *exc: object) -> None:
        self._response.close()
