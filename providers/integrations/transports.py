"""The transports and clients for httpx and httpx2, which have one interface. It imports neither of them."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from functools import partial
from http.cookiejar import Cookie
from typing import Any, ClassVar, Unpack

from pinned_http import ConfigError, Error, Timeout, run_inline

from ..fetch.chain import Arrival
from ..fetch.settings import SessionOptions
from ..fetch.streams import AsyncStreamResponse, StreamResponse
from ..rules.relayed import Chain
from ..session.base import known
from ..session.blocking import ExposedSession
from .bridge.failures import Classes, Failure, RaisingAs
from .bridge.heads import Head
from .bridge.hops import CHAIN, MAX_BYTES, HostRequest, Waits, chain_of, limit_of, send
from .bridge.mocks import require_no_mock
from .bridge.stores import cookies_for

_WEB = ("http", "https")
_STOCK_ERRORS = {
    Failure.CONNECT_TIMEOUT: "ConnectTimeout", Failure.WRITE_TIMEOUT: "WriteTimeout",
    Failure.READ_TIMEOUT: "ReadTimeout", Failure.BAD_REQUEST: "LocalProtocolError", Failure.PROXY: "ProxyError",
    Failure.UNDECODABLE: "DecodingError", Failure.MALFORMED: "RemoteProtocolError",
    Failure.CLOSED: "RemoteProtocolError", Failure.RESET: "ReadError", Failure.OTHER: "ReadError",
}  # fmt: skip


class Library:
    def __init__(self, httpx: Any) -> None:
        self._httpx, self.name = httpx, httpx.__name__
        self.blocking_body = type("Body", (_BlockingBody, httpx.SyncByteStream), {})
        self.async_body = type("AsyncBody", (_AsyncBody, httpx.AsyncByteStream), {})

    def raising(self, request: Any) -> RaisingAs:
        return RaisingAs(partial(self._classes_for, request), _request=request)

    def _classes_for(self, request: Any, error: Error) -> Classes:
        """Those that httpx's own transport raises. `ConnectError` means unsent."""
        names = [_STOCK_ERRORS.get(Failure.of(error)), request.url.scheme not in _WEB and "UnsupportedProtocol"]
        names.append(not (error.sent or isinstance(error, Timeout)) and "ConnectError")
        return tuple(vars(self._httpx)[name] for name in names if name) or (self._httpx.ConnectError,)

    def request(self, request: Any, pieces: object, jar: Iterable[Cookie]) -> HostRequest:
        body = request.read() or None if isinstance(request.stream, self._httpx.ByteStream) else pieces
        fields = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in request.headers.raw]
        waits = request.extensions.get("timeout", {})
        url = str(request.url)
        return HostRequest(
            request.method, url, fields, body, Waits(waits.get("connect"), waits.get("write"), waits.get("read")),
            chain_of(request, url, request.extensions.get(CHAIN)), partial(cookies_for, jar=jar),
        )  # fmt: skip

    def response(self, request: Any, arrival: Arrival, stream: object) -> Any:
        decoded = arrival.reply.coded and request.method != "HEAD"  # by us, because httpx would do so with no bound
        head = Head.of(arrival.reply, without=("content-encoding", "content-length") * decoded)
        headers = [(name.encode(), value.encode("latin-1")) for name, value in head.fields]
        extensions = {"http_version": head.version.encode("latin-1"), "reason_phrase": head.phrase.encode("latin-1")}
        return self._httpx.Response(head.status, headers=headers, stream=stream, extensions=extensions)


class _BlockingBody:
    def __init__(self, response: StreamResponse, library: Library, request: Any) -> None:
        self._response, self._library, self._request = response, library, request

    def __iter__(self) -> Iterator[bytes]:
        with self._library.raising(self._request):
            yield from self._response.iter_bytes()

    def close(self) -> None:
        self._response.close()


class _AsyncBody:
    def __init__(self, response: AsyncStreamResponse, library: Library, request: Any) -> None:
        self._response, self._library, self._request = response, library, request

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with self._library.raising(self._request):
            async for piece in self._response.iter_bytes():
                yield piece

    async def aclose(self) -> None:
        await self._response.aclose()


class BlockingTransport:
    """Takes the options of `Session`. `timeout` and `max_bytes` bound each hop; `session.egress` lists them."""

    _library: ClassVar[Library]
    # A bare transport cannot see its client's cookies. A ready client shows it them.
    _jar: Callable[[], Iterable[Cookie]] = tuple

    def __init__(self, *, max_bytes: int | None = MAX_BYTES, **options: Unpack[SessionOptions]) -> None:
        self.session = ExposedSession(**known(options, type(self).__name__))
        self._max_bytes = limit_of(max_bytes)

    def handle_request(self, request: Any) -> Any:
        """Make one hop, under the guard."""
        library = self._library
        require_no_mock(self.session.runtime, library.name, str(request.url))
        with library.raising(request):
            given = library.request(request, _pieces(request.stream), self._jar())
            call, arrival = run_inline(send(self.session.runtime, given, self._max_bytes, partial(_hand_on, request)))
        body = library.blocking_body(StreamResponse(call, arrival), library, request)
        return library.response(request, arrival, body)

    def close(self) -> None:
        """As with httpx's own, another client may use it afterwards."""
        run_inline(self.session.runtime.release())


class AsyncTransport:
    _library: ClassVar[Library]
    # A bare transport cannot see its client's cookies. A ready client shows it them.
    _jar: Callable[[], Iterable[Cookie]] = tuple

    def __init__(self, *, max_bytes: int | None = MAX_BYTES, **options: Unpack[SessionOptions]) -> None:
        from ..session.on_asyncio import ExposedAsyncSession

        self.session = ExposedAsyncSession(**known(options, type(self).__name__))
        self._max_bytes = limit_of(max_bytes)

    async def handle_async_request(self, request: Any) -> Any:
        """Make one hop, under the guard."""
        if not _on_asyncio():
            raise ConfigError("this transport runs on asyncio, not Trio; use PinnedTransport in a thread")
        library = self._library
        require_no_mock(self.session.runtime, library.name, str(request.url))
        with library.raising(request):
            given = library.request(request, request.stream, self._jar())
            call, arrival = await send(self.session.runtime, given, self._max_bytes, partial(_hand_on, request))
        body = library.async_body(AsyncStreamResponse(call, arrival), library, request)
        return library.response(request, arrival, body)

    async def aclose(self) -> None:
        """As with httpx's own, another client may use it afterwards."""
        if _on_asyncio():
            await self.session.runtime.release()


class ReadyClient:
    """The options of `Session` go to the transport, `proxy` among them. `headers` and `timeout` are httpx's."""

    _transport_class: ClassVar[type[BlockingTransport | AsyncTransport]]
    cookies: Any

    def __init__(self, **options: Any) -> None:
        for name in ("transport", "mounts", "app", "proxies"):
            if options.pop(name, None) is not None:
                raise ConfigError(f"{name}= would send requests round the guard; for a proxy, pass its URL as proxy=")
        if (verify := options.pop("verify", True)) is not True:
            if not isinstance(verify, str | os.PathLike):
                raise ConfigError("certificates are always verified; name your own roots with trust=[...]")
            options.setdefault("ca_file", verify)
        options.setdefault("client_cert", options.pop("cert", None))
        names = (SessionOptions.__optional_keys__ | {"max_bytes"}) - {"headers", "timeout"}
        transport = self._transport_class(**{name: options.pop(name) for name in names & set(options)})
        self.session = transport.session
        transport._jar = lambda: self.cookies.jar
        super().__init__(transport=transport, **options)  # type: ignore[call-arg]


def _hand_on(request: Any, chain: Chain) -> None:
    request.extensions = {**request.extensions, CHAIN: chain}


def _on_asyncio() -> bool:
    try:
        return asyncio.current_task() is not None
    except RuntimeError:
        return False


def _pieces(stream: Any) -> Iterator[bytes]:
    """A multipart body can be read either way, and the client would pick the asyncio one."""
    yield from stream
