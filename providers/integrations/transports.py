"""The transports for httpx and httpx2, which have one interface. It imports neither, so either works alone."""

from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager
from typing import Any, ClassVar, Unpack

import pinned_http as ours

from ..fetch.responses import AsyncStreamResponse, Streaming, StreamResponse
from ..fetch.settings import SessionOptions
from ..fetch.transfers import RequestOptions
from ..session.blocking import Session
from ..session.on_asyncio import AsyncSession
from .bridge import MAX_BYTES, TIMEOUT, HostErrors, delivered, hop_options, raising_as


class Library:
    def __init__(self, httpx: Any) -> None:
        self._httpx = httpx
        self._errors: HostErrors = {
            ours.Timeout: httpx.ReadTimeout,
            ours.DecodingError: httpx.DecodingError,
            ours.ProtocolError: httpx.RemoteProtocolError,
            ours.Truncated: httpx.RemoteProtocolError,
            ours.Error: httpx.ConnectError,
        }
        self.blocking_body = type("Body", (_BlockingBody, httpx.SyncByteStream), {})
        self.async_body = type("AsyncBody", (_AsyncBody, httpx.AsyncByteStream), {})

    def raising(self, request: Any) -> AbstractContextManager[None]:
        return raising_as(self._errors, _request=request)

    def options(self, request: Any, total: float, max_bytes: int, pieces: object) -> RequestOptions:
        body = request.read() or None if isinstance(request.stream, self._httpx.ByteStream) else pieces
        fields = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in request.headers.raw]
        waits = [request.extensions.get("timeout", {}).get("read")]
        return hop_options(str(request.url), fields, body, total=total, waits=waits, max_bytes=max_bytes)

    def response(self, request: Any, response: Streaming, body: type) -> Any:
        headers = [
            (name.encode(), value.encode("latin-1")) for name, value in delivered(request.method, response.headers)
        ]
        stream = body(response, self.raising(request))
        return self._httpx.Response(response.status_code, headers=headers, stream=stream)


class _BlockingBody:
    def __init__(self, response: StreamResponse, raising: AbstractContextManager[None]) -> None:
        self._response, self._raising = response, raising

    def __iter__(self) -> Iterator[bytes]:
        with self._raising:
            yield from self._response.iter_bytes()

    def close(self) -> None:
        self._response.close()


class _AsyncBody:
    def __init__(self, response: AsyncStreamResponse, raising: AbstractContextManager[None]) -> None:
        self._response, self._raising = response, raising

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with self._raising:
            async for piece in self._response.iter_bytes():
                yield piece

    async def aclose(self) -> None:
        self._response.close()


class BlockingTransport:
    """Takes the options of `Session`. `timeout` and `max_bytes` bound each hop; `session.egress` lists them."""

    _library: ClassVar[Library]

    def __init__(self, *, max_bytes: int = MAX_BYTES, **options: Unpack[SessionOptions]) -> None:
        self.session = Session(**options)
        self._bounds = options.get("timeout") or TIMEOUT, max_bytes

    def handle_request(self, request: Any) -> Any:
        with self._library.raising(request):
            options = self._library.options(request, *self._bounds, _pieces(request.stream))
            response = self.session.stream(request.method, str(request.url), **options)
        return self._library.response(request, response, self._library.blocking_body)

    def close(self) -> None:
        self.session.close()


class AsyncTransport:
    _library: ClassVar[Library]

    def __init__(self, *, max_bytes: int = MAX_BYTES, **options: Unpack[SessionOptions]) -> None:
        self.session = AsyncSession(**options)
        self._bounds = options.get("timeout") or TIMEOUT, max_bytes

    async def handle_async_request(self, request: Any) -> Any:
        with self._library.raising(request):
            options = self._library.options(request, *self._bounds, request.stream)
            response = await self.session.stream(request.method, str(request.url), **options)
        return self._library.response(request, response, self._library.async_body)

    async def aclose(self) -> None:
        await self.session.aclose()


def _pieces(stream: Any) -> Iterator[bytes]:
    """A multipart body can be read either way, and the client would pick the asyncio one."""
    yield from stream
