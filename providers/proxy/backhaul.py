"""A remote browser's way back to the proxy.

A Playwright server can send each of its browser's connections back to its client, as messages on their WebSocket.
Playwright's own driver would dial those, unguarded. So we stand between the two: we ask for the connections, and keep
their messages to ourselves. The driver has asked for none, and would refuse any that reached it.
"""

import asyncio
import math
import os
import socket
from base64 import b64encode
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from dataclasses import replace
from typing import Any

import msgspec
from wsproto import WSConnection, events
from wsproto.connection import CLIENT, SERVER, Connection
from wsproto.utilities import ProtocolError

from pinned_http import URL, AsyncStream, Deadline, Error, Failed, Policy
from pinned_http.client.surface import Engine, Request, Scope, Trail, Transaction, basic_for

from ..drivers import ASYNCIO
from ..fetch.settings import Settings
from .server import Proxy

_READ, _MAX_HELD, _MAX_LINES = 256 * 1024, 128 << 20, 512
_FOREVER = Deadline(math.inf)
_REMEDIES = {403: "name this host in its --allowed-hosts", 428: "give it the same version of Playwright as is here"}


class _Message(msgspec.Struct):
    id: int | str = 0
    guid: str = ""
    method: str = ""
    params: msgspec.Raw = msgspec.Raw(b"{}")


class _Params(msgspec.Struct):
    type: str = ""
    guid: str = ""
    uid: str = ""
    host: str = ""
    port: int = 0
    data: bytes = b""


@asynccontextmanager
async def backhaul(settings: Settings, server: URL) -> AsyncIterator["Backhaul"]:
    # The server is real, so the system's network is named outright. Or a test's stand-in would answer in its place.
    system = ASYNCIO.adopt(None)
    own = replace(
        settings, endpoint=URL.parse(server.origin), network=system, policy=Policy(), proxy=None, proxy_by_name=False,
        resolver=None, retries=0,
    )  # fmt: skip
    with closing(Engine(ASYNCIO, own)) as engine:
        link = Backhaul(engine, server)
        try:
            with closing(await asyncio.start_server(link.attend, "127.0.0.1", 0)) as listener:
                link.address = f"ws://127.0.0.1:{listener.sockets[0].getsockname()[1]}{link.path}"
                yield link
        finally:
            for task in link.tasks:
                task.cancel()
            await asyncio.gather(*link.tasks, return_exceptions=True)


class Backhaul:
    """Playwright connects to `address`, once. A connection that comes back while no proxy is named is refused."""

    address: str
    _stream: AsyncStream
    _far: Connection

    def __init__(self, engine: Engine, server: URL) -> None:
        self._engine, self._server, self.path = engine, server, f"/{os.urandom(16).hex()}"
        self.tasks: set[asyncio.Task[Any] | Any] = set()
        self.failure: Error | None = None
        self.channel: str | None = None  # by which the server sends connections back, if it does
        self._proxy: Proxy | None = None
        self._lines: dict[str, asyncio.StreamWriter] = {}
        self._writing, self._last_id = asyncio.Lock(), 0

    @contextmanager
    def leading_to(self, proxy: Proxy, token: str) -> Iterator[None]:
        self._proxy = proxy
        try:
            yield
        finally:
            self._proxy = None

    async def attend(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.tasks.add(asyncio.current_task())
        near = WSConnection(SERVER)
        with closing(writer), suppress(OSError, EOFError, ProtocolError, msgspec.MsgspecError, asyncio.CancelledError):
            near.receive_data(await reader.readuntil(b"\r\n\r\n"))
            asked = next(near.events(), None)
            if not isinstance(asked, events.Request) or asked.target != self.path:
                return
            self.path = ""
            try:
                await self._dial(asked)
                with closing(self._stream):
                    writer.write(near.send(events.AcceptConnection()))
                    self._spawn(self._outward(near, reader)).add_done_callback(self._end)
                    await self._inward(near, writer)
            except Error as error:
                self.failure = error

    def _end(self, _: object) -> None:
        for task in self.tasks:
            task.cancel()

    def _spawn(self, work: Any) -> asyncio.Task[None]:
        self.tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self.tasks.discard)
        return task

    async def _dial(self, asked: events.Request) -> None:
        given = {name.decode(): value.decode("latin-1") for name, value in asked.extra_headers}
        headers = {name: value for name, value in given.items() if name.startswith(("user-agent", "x-playwright-"))}
        headers |= {"x-playwright-proxy": "*", "Sec-WebSocket-Version": "13"}
        headers["Sec-WebSocket-Key"] = b64encode(os.urandom(16)).decode()
        if self._server.username or self._server.password:
            headers["Authorization"] = basic_for(self._server)
        request = Request("GET", self._server.without_userinfo(), headers, None, None, upgrade="websocket")
        reply = await self._engine.open(Transaction(request, Deadline.of(None), _READ, Scope(), Trail()))
        if reply.status != 101:
            reply.close()
            remedy = _REMEDIES.get(reply.status, "check that the URL is that of `playwright run-server`")
            raise Failed(f"it answered {reply.status}; {remedy}", retryable=reply.status >= 500)
        self._stream, early = reply.switched()
        self._far = Connection(CLIENT, trailing_data=early)

    async def _outward(self, near: WSConnection, reader: asyncio.StreamReader) -> None:
        parts = list[str]()
        with suppress(OSError, Error, ProtocolError):
            while data := await reader.read(_READ):
                near.receive_data(data)
                for event in near.events():
                    if isinstance(event, events.CloseConnection):
                        return
                    if isinstance(event, events.TextMessage):
                        parts.append(event.data)
                        if event.message_finished:
                            await self._send(events.TextMessage("".join(parts)))
                            parts.clear()

    async def _inward(self, near: WSConnection, writer: asyncio.StreamWriter) -> None:
        held = bytearray()
        while len(held) < _MAX_HELD:
            for event in self._far.events():
                if isinstance(event, events.CloseConnection):
                    return
                if isinstance(event, events.Ping):
                    self._spawn(self._send(event.response()))
                elif isinstance(event, events.TextMessage):
                    held += event.data.encode()
                    if event.message_finished:
                        whole, held = bytes(held), bytearray()
                        if not await self._kept(msgspec.json.decode(whole, type=_Message)):
                            writer.write(near.send(events.TextMessage(whole.decode())))
                            await writer.drain()
            self._far.receive_data(await self._stream.read(_FOREVER) or None)

    async def _kept(self, message: _Message) -> bool:
        if self.channel is None and message.method == "__create__":
            made = msgspec.json.decode(message.params, type=_Params)
            self.channel = made.guid if made.type == "SocksSupport" else None
        if message.guid != self.channel:
            return isinstance(message.id, int) and message.id < 0  # it answers one of ours
        params = msgspec.json.decode(message.params, type=_Params)
        if message.method == "socksRequested":
            await self._open_line(params)
        elif line := self._lines.get(params.uid):
            line.write(params.data)
            if message.method != "socksData" or line.transport.get_write_buffer_size() > _MAX_HELD:
                self._lines.pop(params.uid).transport.abort()
        return True

    async def _open_line(self, asked: _Params) -> None:
        if self._proxy is None or len(self._lines) >= _MAX_LINES:
            self._spawn(self._say("socksFailed", uid=asked.uid, errorCode="ERULESET"))
            return
        ours, theirs = socket.socketpair()
        theirs.setblocking(False)
        host = f"[{asked.host}]" if ":" in asked.host and asked.host[0] != "[" else asked.host
        self._proxy.take_dialled(theirs, f"{host}:{asked.port}")
        reader, writer = await asyncio.open_connection(sock=ours)
        self._lines[asked.uid] = writer
        self._spawn(self._carry(asked.uid, reader)).add_done_callback(lambda _: writer.close())

    async def _carry(self, uid: str, reader: asyncio.StreamReader) -> None:
        try:
            await self._say("socksConnected", uid=uid, host="127.0.0.1", port=1)
            while data := await reader.read(_READ):
                await self._say("socksData", uid=uid, data=data)
            await self._say("socksEnd", uid=uid)
        except OSError:
            await self._say("socksError", uid=uid, error="the connection was reset")
        finally:
            self._lines.pop(uid, None)

    async def _say(self, method: str, **params: object) -> None:
        self._last_id -= 1
        metadata = {"stack": [], "apiName": "", "internal": True, "timeout": 0}
        message = {"id": self._last_id, "guid": self.channel, "method": method, "params": params, "metadata": metadata}
        await self._send(events.TextMessage(msgspec.json.encode(message).decode()))

    async def _send(self, event: events.Event) -> None:
        with suppress(Error, OSError, ProtocolError):  # the side that reads will find that the server has gone
            async with self._writing:
                data = self._far.send(event)
                while await self._stream.write(data, _FOREVER):
                    data = b""
