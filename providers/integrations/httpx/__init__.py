"""`PinnedClient()`, or `httpx.Client(transport=PinnedTransport())`, sends every hop through the guard."""

import httpx

from ..transports import AsyncTransport, BlockingTransport, Library, ReadyClient

_LIBRARY = Library(httpx)


class PinnedTransport(BlockingTransport, httpx.BaseTransport):
    _library = _LIBRARY


class AsyncPinnedTransport(AsyncTransport, httpx.AsyncBaseTransport):
    _library = _LIBRARY


class PinnedClient(ReadyClient, httpx.Client):
    _transport_class = PinnedTransport


class AsyncPinnedClient(ReadyClient, httpx.AsyncClient):
    _transport_class = AsyncPinnedTransport


__all__ = ["AsyncPinnedClient", "AsyncPinnedTransport", "PinnedClient", "PinnedTransport"]
