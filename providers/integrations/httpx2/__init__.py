"""`PinnedClient()`, or `httpx2.Client(transport=PinnedTransport())`, sends every hop through the guard."""

import httpx2

from ..transports import AsyncTransport, BlockingTransport, Library, ReadyClient

_LIBRARY = Library(httpx2)


class PinnedTransport(BlockingTransport, httpx2.BaseTransport):
    """A guarded transport, for an `httpx2.Client` that you build yourself. It takes the options of `Session`."""

    _library = _LIBRARY


class AsyncPinnedTransport(AsyncTransport, httpx2.AsyncBaseTransport):
    """A guarded transport, for an `httpx2.AsyncClient` that you build yourself. It takes the options of `Session`."""

    _library = _LIBRARY


class PinnedClient(ReadyClient, httpx2.Client):
    """An `httpx2.Client` behind the guard. It takes that class's options, and those of `Session`."""

    _transport_class = PinnedTransport


class AsyncPinnedClient(ReadyClient, httpx2.AsyncClient):
    """An `httpx2.AsyncClient` behind the guard. It takes that class's options, and those of `Session`."""

    _transport_class = AsyncPinnedTransport


__all__ = ["AsyncPinnedClient", "AsyncPinnedTransport", "PinnedClient", "PinnedTransport"]
