"""`PinnedClient()`, or `httpx2.Client(transport=PinnedTransport())`, sends every hop through the guard."""

import httpx2

from ..transports import AsyncTransport, BlockingTransport, Library, ReadyClient

_LIBRARY = Library(httpx2)


class PinnedTransport(BlockingTransport, httpx2.BaseTransport):
    _library = _LIBRARY


class AsyncPinnedTransport(AsyncTransport, httpx2.AsyncBaseTransport):
    _library = _LIBRARY


class PinnedClient(ReadyClient, httpx2.Client):
    _transport_class = PinnedTransport


class AsyncPinnedClient(ReadyClient, httpx2.AsyncClient):
    _transport_class = AsyncPinnedTransport


__all__ = ["AsyncPinnedClient", "AsyncPinnedTransport", "PinnedClient", "PinnedTransport"]
