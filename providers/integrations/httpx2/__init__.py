"""`httpx2.Client(transport=PinnedTransport())` sends every hop through the guard."""

import httpx2

from ..transports import AsyncTransport, BlockingTransport, Library

_LIBRARY = Library(httpx2)


class PinnedTransport(BlockingTransport, httpx2.BaseTransport):
    _library = _LIBRARY


class AsyncPinnedTransport(AsyncTransport, httpx2.AsyncBaseTransport):
    _library = _LIBRARY


__all__ = ["AsyncPinnedTransport", "PinnedTransport"]
