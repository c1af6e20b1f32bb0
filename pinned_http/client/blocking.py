"""The blocking client: one hop to a vetted address. It follows no redirect, and sends no URL's userinfo."""

from typing import Self, Unpack

from ..deadline import Deadline
from ..guard.policy import Policy
from ..guard.url import URL
from ..net.drivers import BlockingDriver
from ..net.inline import run_inline
from ..net.seam import Network
from .engine import Engine
from .response import Response, StreamResponse, whole
from .settings import ClientOptions, ClientSettings
from .streams import OpenStreams
from .transaction import RequestOptions, terms_for, transaction_for


class Client:
    """A client that makes one hop at a time. Threads may share one."""

    def __init__(self, *, network: Network | None = None, **options: Unpack[ClientOptions]) -> None:
        self._engine = Engine(BlockingDriver(), ClientSettings.of({**options, "network": network}, "Client"))
        self._streams = OpenStreams()

    def request(self, method: str, url: str | URL, **options: Unpack[RequestOptions]) -> Response:
        """Send one request to a vetted address, and return the whole reply. No redirect is followed."""
        asked, decode = transaction_for(method, self._engine.parse(url), options, "Client.request", streaming=False)
        return run_inline(whole(self._engine.open(asked), decode))

    def stream(self, method: str, url: str | URL, **options: Unpack[RequestOptions]) -> StreamResponse:
        """As `request`, but the body is still to be read. Use it in `with`."""
        asked, decode = transaction_for(method, self._engine.parse(url), options, "Client.stream", streaming=True)
        return StreamResponse(run_inline(self._engine.open(asked)), self._streams, decode)

    def check(
        self, url: str | URL, *, timeout: float | Deadline | None = None, policy: Policy | None = None
    ) -> tuple[str, ...]:
        """Return the vetted addresses, or raise `Refused`. It does not connect to them."""
        return run_inline(
            self._engine.vet(self._engine.parse(url), *terms_for(timeout, policy, "Client.check"))
        ).addresses

    def close(self) -> None:
        """Close every connection."""
        self._engine.close()
        self._streams.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self.close()
