"""`Client` on asyncio."""

from typing import Self, Unpack

from ..deadline import Deadline
from ..guard.hosts import parse_host
from ..guard.policy import Policy
from ..guard.url import URL
from ..net.drivers import AsyncioDriver
from ..net.seam import AsyncNetwork, AsyncStream, Network
from .engine import Engine
from .response import AsyncStreamResponse, Response, whole
from .settings import ClientOptions, ClientSettings
from .streams import Opening, OpenStreams
from .transaction import RequestOptions, terms_for, transaction_for


class AsyncClient:
    """It serves one event loop. `network` is an `AsyncNetwork`, or a `Network` whose `as_async()` gives one."""

    def __init__(self, *, network: AsyncNetwork | Network | None = None, **options: Unpack[ClientOptions]) -> None:
        self._engine = Engine(AsyncioDriver(), ClientSettings.of({**options, "network": network}, "AsyncClient"))
        self._streams = OpenStreams()

    async def request(self, method: str, url: str | URL, **options: Unpack[RequestOptions]) -> Response:
        """Send one request to a vetted address, and return the whole reply. No redirect is followed."""
        asked, decode = transaction_for(
            method, self._engine.parse(url), options, "AsyncClient.request", streaming=False
        )
        return await whole(self._engine.open(asked), decode)

    def stream(self, method: str, url: str | URL, **options: Unpack[RequestOptions]) -> Opening[AsyncStreamResponse]:
        """Use it in `async with`; or await it, and close the response yourself."""
        asked, decode = transaction_for(method, self._engine.parse(url), options, "AsyncClient.stream", streaming=True)

        async def start() -> AsyncStreamResponse:
            return AsyncStreamResponse(await self._engine.open(asked), self._streams, decode)

        return Opening(start)

    async def check(
        self, url: str | URL, *, timeout: float | Deadline | None = None, policy: Policy | None = None
    ) -> tuple[str, ...]:
        """Return the vetted addresses, or raise `Refused`. It does not connect to them."""
        return (
            await self._engine.vet(self._engine.parse(url), *terms_for(timeout, policy, "AsyncClient.check"))
        ).addresses

    async def tunnel(self, host: str, port: int, *, timeout: float | Deadline | None = None) -> AsyncStream:
        """Open a raw stream to a vetted address of `host`. The caller closes it."""
        name = parse_host(f"[{host}]" if ":" in host and not host.startswith("[") else host)
        scheme = "https" if port == 443 else "http"  # only for how an error names it
        url = URL.parse(f"{scheme}://[{name}]:{port:d}" if ":" in name else f"{scheme}://{name}:{port:d}")
        return (await self._engine.tunnel(url, *terms_for(timeout, None, "AsyncClient.tunnel")))[0]

    async def aclose(self) -> None:
        """Close every connection."""
        self._engine.close()
        self._streams.close()
        await AsyncioDriver().sleep(0)  # transports close their sockets on the loop's next turn

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc: object) -> None:
        await self.aclose()
