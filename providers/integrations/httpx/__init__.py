"""`httpx.Client(transport=PinnedTransport())` sends every hop through the guard."""

import httpx

from ..transports import AsyncTransport, BlockingTransport, Library

_LIBRARY = Library(httpx)


class PinnedTransport(BlockingTransport, httpx.BaseTransport):
    _library = _LIBRARY


class AsyncPinnedTransport(AsyncTransport, httpx.AsyncBaseTransport):
    _library = _LIBRARY


__all__ = ["AsyncPinnedTransport", "PinnedTransport"]
