"""`PinnedClient()`, or `httpx.Client(transport=PinnedTransport())`, sends every hop through the guard."""

import httpx

from ..transports import AsyncTransport, BlockingTransport, Library, ReadyClient

_LIBRARY = Library(httpx)


class PinnedTransport(BlockingTransport, httpx.BaseTransport):
    """A guarded transport, for an `httpx.Client` that you build yourself. It takes the options of `Session`."""

    _library = _LIBRARY


class AsyncPinnedTransport(AsyncTransport, httpx.AsyncBaseTransport):
    """A guarded transport, for an `httpx.AsyncClient` that you build yourself. It takes the options of `Session`."""

    _library = _LIBRARY


class PinnedClient(ReadyClient, httpx.Client):
    """An `httpx.Client` behind the guard. It takes that class's options, and those of `Session`."""

    _transport_class = PinnedTransport


class AsyncPinnedClient(ReadyClient, httpx.AsyncClient):
    """An `httpx.AsyncClient` behind the guard. It takes that class's options, and those of `Session`."""

    _transport_class = AsyncPinnedTransport


__all__ = ["AsyncPinnedClient", "AsyncPinnedTransport", "PinnedClient", "PinnedTransport"]
