"""The listeners: who gets a slot, and for how long."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from ssl import SSLContext
from typing import Any, TypeVar

import h11

from pinned_http import URL, ConfigError, Error, Refused

from ..drivers import ASYNCIO
from ..fetch.settings import Settings
from .conversation import FIRST_HEAD_SECONDS, Conversations
from .engines import Engines
from .openings import ACCESS_DENIED, MAX_OPENING, Incomplete, server_name
from .options import ProxyOptions, proxy_url
from .peer import Incoming, Peer

_GRACE_SECONDS = 2

T = TypeVar("T")
Talk = Callable[[Peer], Awaitable[None]]
Greet = Callable[[socket.socket], Coroutine[Any, Any, None]]
Reception = tuple[Talk, SSLContext | None]  # how to go on, and the context to end the peer's TLS with


@asynccontextmanager
async def running(settings: Settings, options: ProxyOptions) -> AsyncIterator["Proxy"]:
    """A proxy that listens nowhere yet."""
    if settings.endpoint is not None:
        raise ConfigError("the proxy carries requests from others, so it cannot be bound to an endpoint")
    with closing(Engines(settings, options.reach)) as engines:
        proxy = Proxy(Conversations(engines, options, settings), options)
        try:
            yield proxy
        finally:
            await proxy.wind_down()
    await asyncio.sleep(0)  # transports close their sockets on the loop's next turn


@asynccontextmanager
async def serving(settings: Settings, options: ProxyOptions) -> AsyncIterator[str]:
    """Yields the proxy's URL, token included."""
    async with running(settings, options) as proxy:
        yield await proxy.listen()


class Proxy:
    def __init__(self, conversations: Conversations, options: ProxyOptions) -> None:
        self.talk, self._options, self._loop = conversations, options, asyncio.get_running_loop()
        self._open: dict[asyncio.Task[None], Peer | None] = {}
        self._closers: list[Callable[[], object]] = []
        self._is_down = False

    async def listen(self) -> str:
        host, port = self._options.host, self._options.port
        try:
            server = await self._loop.create_server(
                lambda: self._protocol(self.talk.as_proxy), host, port, backlog=1024
            )
        except OSError as error:
            why = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise ConfigError(f"cannot listen on {host}:{port}: {why}") from None
        self._closers.append(server.close)
        host, port = server.sockets[0].getsockname()[:2]
        return proxy_url(self._options.token, {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port)

    async def adopt(self, listener: socket.socket, part: str) -> None:
        """Serve as the "proxy", or as an "http" or "https" server, for programs that take us for the server itself."""
        if part == "https":
            self.accept(listener, partial(self._greet, choose=self._by_hello))
        else:
            await self.serve(listener, self.talk.as_proxy if part == "proxy" else self.talk.as_http_server)

    async def serve(self, listener: socket.socket, talk: Talk) -> None:
        server = await self._loop.create_server(lambda: self._protocol(talk), sock=listener, backlog=1024)
        self._closers.append(server.close)

    def accept(self, listener: socket.socket, greet: Greet) -> None:
        """For connections that are to be peeked at before anything is read from them."""
        (task := self._loop.create_task(self._accept(listener, greet))).add_done_callback(lambda _: listener.close())
        self._closers.append(task.cancel)

    def take_dialled(self, sock: socket.socket, authority: str) -> None:
        """For a peer that has named its destination by other means, and now takes us for that server."""

        async def choose(sock: socket.socket) -> Reception:
            is_tls = await peek(sock, lambda data: data[0] == 22)
            return await self.talk.for_server(URL.parse(f"{'https' if is_tls else 'http'}://{authority}"))

        self._start(self._greet(sock, choose), None, sock.close)

    async def attach(self, sock: socket.socket, talk: Talk, context: SSLContext | None = None) -> None:
        await self._loop.connect_accepted_socket(
            lambda: self._protocol(talk), socket.socket(fileno=sock.detach()), ssl=context,
            ssl_handshake_timeout=FIRST_HEAD_SECONDS if context else None,
        )  # fmt: skip

    async def wind_down(self) -> None:
        """Open connections get a moment to finish."""
        self._is_down = True
        for close in self._closers:
            close()
        if self._open and self._options.trail is None:
            await asyncio.wait(self._open, timeout=_GRACE_SECONDS)
        for task in self._open:
            task.cancel()
        await asyncio.gather(*self._open, return_exceptions=True)

    def _protocol(self, talk: Talk) -> asyncio.StreamReaderProtocol:
        reader = Incoming()

        def connected(_: object, writer: asyncio.StreamWriter) -> None:
            peer = Peer(reader, writer, self._options.idle, self._options.reply_headers)
            self._start(self._attend(peer, talk, self._is_full()), peer, writer.transport.abort)

        return asyncio.StreamReaderProtocol(reader, connected)

    def _is_full(self) -> bool:
        """A peer that has stopped sending has most likely hung up, and gives way to a new one."""
        if len(self._open) < self._options.max_connections:
            return False
        gone = (
            task for task, peer in self._open.items() if peer and peer.reader.ended.done() and not task.cancelling()
        )
        return not any(task.cancel() for task in gone)

    def _start(self, work: Coroutine[Any, Any, None], peer: Peer | None, close: Callable[[], object]) -> None:
        def finished(task: asyncio.Task[None]) -> None:
            del self._open[task]
            close()

        if self._is_down or len(self._open) >= self._options.max_connections + 64:  # there is no room even to say no
            work.close()
            close()
            return
        self._open[task := self._loop.create_task(work)] = peer
        task.add_done_callback(finished)

    async def _attend(self, peer: Peer, talk: Talk, full: bool) -> None:
        with suppress(OSError, h11.LocalProtocolError):  # the peer left, timed out, or failed its handshake
            try:
                if full:
                    await self.talk.decline(peer, 503, Refused("the proxy is full", reason="too_many_connections"))
                else:
                    await talk(peer)
            except h11.RemoteProtocolError as error:  # its message may quote a credential
                why = "its head is over 64 KiB" if error.error_status_hint == 431 else "it is not valid HTTP"
                await self.talk.decline(
                    peer, error.error_status_hint, Refused(f"bad request: {why}", reason="bad_request")
                )
            unsent = (
                not peer.writer.can_write_eof() or peer.writer.transport.get_write_buffer_size()
            )  # TLS has its goodbye
            peer.writer.close()
            if unsent:
                async with asyncio.timeout(peer.idle):
                    await peer.writer.wait_closed()

    async def _accept(self, listener: socket.socket, greet: Greet) -> None:
        listener.setblocking(False)
        while True:
            try:
                sock = (await self._loop.sock_accept(listener))[0]
            except OSError:
                await asyncio.sleep(0.1)  # out of descriptors
            else:
                self._start(greet(sock), None, sock.close)

    async def _by_hello(self, sock: socket.socket) -> Reception:
        return await self.talk.for_hello(await peek(sock, server_name))

    async def _greet(self, sock: socket.socket, choose: Callable[[socket.socket], Awaitable[Reception]]) -> None:
        """A hello is only peeked at, so that it is still there for whoever ends the TLS."""
        with suppress(OSError):
            try:
                talk, context = await choose(sock)
            except Error as error:
                self.talk.note_problem(error, "CONNECT", error.detail.get("url"))
                sock.recv(MAX_OPENING)
                sock.send(ACCESS_DENIED)
                return
            await self.attach(sock, talk, context)


async def peek(sock: socket.socket, judge: Callable[[bytes], T]) -> T:
    """`judge` is shown the first bytes, until it no longer raises `Incomplete`."""
    async with asyncio.timeout(FIRST_HEAD_SECONDS):
        while True:
            await ASYNCIO.ready(sock.fileno(), False, 2 * FIRST_HEAD_SECONDS)
            if not (data := sock.recv(MAX_OPENING, socket.MSG_PEEK)):
                raise ConnectionError
            with suppress(Incomplete):
                return judge(data)
            await asyncio.sleep(0.005)
