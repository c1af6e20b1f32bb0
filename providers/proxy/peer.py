"""One connection from a program behind the proxy, in HTTP. No wait on it is without a limit."""

import asyncio
import json
import socket
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from ssl import SSLContext
from typing import cast

import h11

from ..drivers import ASYNCIO
from ..rules.credentials import overlay

MAX_HEAD = 64 * 1024
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_READ = 16 * 1024
_LINGER = 2  # seconds for which a peer that has stopped sending is still answered
_NODE_PAUSE = 0.05  # seconds
_TLS_HANDSHAKE = b"\x16"  # the first byte of a hello


class Incoming(asyncio.StreamReader):
    """Tells of the end of its stream, even when nobody is reading."""

    def __init__(self) -> None:
        super().__init__(limit=256 * 1024)
        self.ended = asyncio.get_running_loop().create_future()

    def feed_eof(self) -> None:
        super().feed_eof()
        self._end()

    def set_exception(self, error: Exception) -> None:
        super().set_exception(error)
        self._end()

    def _end(self) -> None:
        if not self.ended.done():
            self.ended.set_result(None)


class Peer:
    NO_LIMIT = 1e9  # seconds. A shell or a database may be silent for hours.

    def __init__(
        self, reader: Incoming, writer: asyncio.StreamWriter, idle: float, reply_headers: Iterable[tuple[str, str]]
    ) -> None:
        self.reader, self.writer, self.idle = reader, writer, idle
        self._reply_headers = tuple(reply_headers)
        self.raw = False  # it does not speak HTTP to us, or no longer does
        self.start_over()

    def start_over(self) -> None:
        self.http = h11.Connection(h11.SERVER, max_incomplete_event_size=MAX_HEAD)

    async def next_request(self, patience: float) -> h11.Request | None:
        """None if the connection is over. A head has `patience` seconds in all, however it is dripped."""
        if self.http.our_state is not h11.IDLE:
            if self.http.states != {h11.CLIENT: h11.DONE, h11.SERVER: h11.DONE}:
                return None
            self.http.start_next_cycle()
        event = await self._next_event(patience)
        if not isinstance(event, h11.Request):
            return None
        if len(event.target) + sum(len(name) + len(value) + 4 for name, value in event.headers.raw_items()) > MAX_HEAD:
            raise h11.RemoteProtocolError("the head is too large", error_status_hint=431)
        return event

    @contextmanager
    def unless_gone(self) -> Iterator[None]:
        """Cancels the work in the block if the peer hangs up, so that its slot is free for another."""
        task, loop, timers = asyncio.current_task(), asyncio.get_running_loop(), []
        assert task is not None

        def gone(_: object) -> None:
            timers.append(loop.call_later(_LINGER, task.cancel))

        self.reader.ended.add_done_callback(gone)
        try:
            yield
        finally:
            self.reader.ended.remove_done_callback(gone)
            for timer in timers:
                timer.cancel()

    async def body(self) -> AsyncIterator[bytes]:
        if self.http.they_are_waiting_for_100_continue:
            await self.send(h11.InformationalResponse(status_code=100, headers=[]))
        while isinstance(event := await self._next_event(self.idle), h11.Data):
            yield bytes(event.data)

    async def skip_body(self) -> None:
        async for _ in self.body():
            pass

    async def respond(self, status: int, headers: Iterable[tuple[str, str]], phrase: str | None = None) -> None:
        pairs = overlay(tuple(headers), self._reply_headers)
        fields = [(name.encode(), value.encode("latin-1")) for name, value in pairs]
        kind = h11.Response if status >= 200 else h11.InformationalResponse
        await self.send(kind(status_code=status, headers=fields, reason=phrase or _PHRASES.get(status, "")))

    def open_tunnel(self) -> None:
        """Grant its CONNECT, if it sent one."""
        if not self.raw:
            self.raw = True
            self.writer.write(b"HTTP/1.1 200 OK\r\n\r\n")

    async def intercept(self, connect: h11.Request, context: SSLContext, patience: float) -> bool:
        """Grant its CONNECT, and go on as the server. Return whether TLS followed, which is then ended here.

        Node 26 sends its hello, and a moment later drops the connection if there is an answer already. A distant server
        is never that quick, so we wait as one would. Node's agents send Proxy-Connection, and no User-Agent.
        """
        names = {name for name, _ in connect.headers}
        await self.skip_body()
        transport = cast(asyncio.Transport, self.writer.transport)
        transport.pause_reading()  # a hello stays in the socket, for TLS
        await self.respond(200, [])
        with self.writer.get_extra_info("socket").dup() as watched:
            async with asyncio.timeout(patience):
                await ASYNCIO.ready(watched.fileno(), False, 2 * patience)
            is_tls: bool = watched.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE
        if is_tls:
            if b"proxy-connection" in names and b"user-agent" not in names:
                await asyncio.sleep(_NODE_PAUSE)
            await self.writer.start_tls(context, ssl_handshake_timeout=patience)
        else:
            transport.resume_reading()
        self.start_over()
        return is_tls

    async def send(self, event: h11.Event) -> None:
        self.writer.write(self.http.send(event) or b"")
        if self.writer.transport.get_write_buffer_size() or self.writer.is_closing():
            async with asyncio.timeout(self.idle):
                await self.writer.drain()

    async def decline(
        self, status: int, problem: object, *more: tuple[str, str], head_only: bool = False, phrase: str | None = None
    ) -> None:
        """Say why, and take no further request. If a reply has begun, the cut connection is all that can be said."""
        if self.raw or self.http.our_state not in (h11.IDLE, h11.SEND_RESPONSE):
            if not self.writer.is_closing():
                self.writer.transport.abort()
            return
        text = json.dumps(problem).encode() + b"\n"
        headers = [("Content-Type", "application/json"), ("Content-Length", str(len(text))), ("Connection", "close")]
        await self.respond(status, [*headers, *more], phrase)
        if not head_only:
            await self.send(h11.Data(data=text))
        # Closing with input unread would reset the connection, and the peer might never see the answer.
        if self.writer.can_write_eof():
            self.writer.write_eof()
            async with asyncio.timeout(1):
                while await self.reader.read(_READ):
                    pass

    async def _next_event(self, patience: float) -> object:
        if (event := self.http.next_event()) is h11.NEED_DATA:
            async with asyncio.timeout(patience):
                while event is h11.NEED_DATA:
                    self.http.receive_data(await self.reader.read(_READ))
                    event = self.http.next_event()
        return event
