"""What aiohttp takes for a socket. We read its request, make the hop, and write it a reply that has been checked."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import closing, suppress
from typing import Any

import aiohttp
import h11
from aiohttp.client_proto import ResponseHandler

from pinned_http import AsyncStream, Deadline, Error, Refused

from ...fetch.calls import Call
from ...fetch.chain import Arrival
from ...fetch.streams import AsyncRawStreamResponse
from ..bridge.heads import Head
from ..bridge.hops import HostRequest
from .errors import raising

Send = Callable[[HostRequest], Awaitable[tuple[Call, Arrival]]]
_HELD = 256 * 1024  # of a request. A body of up to this length is held whole, so that it can be sent again.


class _Handler(ResponseHandler):
    """Decoding and the limit on each wait are ours, so aiohttp's parser is spared them."""

    decodes = True
    body: Any = None

    def set_response_params(self, **params: Any) -> None:
        self.decodes = params.get("auto_decompress", True)
        params.update(auto_decompress=False, read_timeout=None, read_until_eof=True)
        super().set_response_params(**params)

    def feed_data(self, data: Any, size: int = 0) -> None:
        self.body = data[1]
        super().feed_data(data, size)


class Line(asyncio.Transport):
    def __init__(self, request: aiohttp.ClientRequest, start: HostRequest, send: Send) -> None:
        super().__init__()
        self._loop, self._request, self._closing = asyncio.get_running_loop(), request, False
        self._written, self._stirred, self._wanted = bytearray(), asyncio.Event(), asyncio.Event()
        self._http, self._full = h11.Connection(h11.SERVER, max_incomplete_event_size=1 << 20), False
        self._wanted.set()
        self.protocol = _Handler(self._loop)
        self.protocol.connection_made(self)
        self.task = self._loop.create_task(self._run(start, send))

    def write(self, data: bytes | bytearray | memoryview) -> None:
        self._written += data
        self._stirred.set()
        if len(self._written) > _HELD and not self._full:
            self._full = True
            self.protocol.pause_writing()

    def pause_reading(self) -> None:
        self._wanted.clear()

    def resume_reading(self) -> None:
        self._wanted.set()

    def get_write_buffer_size(self) -> int:
        return len(self._written)

    def is_closing(self) -> bool:
        return self._closing

    def close(self) -> None:
        if not self._closing:
            self._closing = True
            self._stirred.set()
            self._loop.call_soon(self.protocol.connection_lost, None)
            if asyncio.current_task() is not self.task:
                self._loop.call_soon(self.task.cancel)  # what was written last goes out first

    abort = close

    async def _run(self, start: HostRequest, send: Send) -> None:
        try:
            with raising(self._request):
                call, arrival = await send(await self._asked(start))
            if arrival.reply.status == 101:
                await self._switch(arrival)
            else:
                await self._answer(call, arrival)
        except Exception as error:
            (self.protocol if self.protocol.body is None else self.protocol.body).set_exception(error)
        finally:
            self.close()

    async def _asked(self, start: HostRequest) -> HostRequest:
        head = await self._event()
        fields = [(name.decode(), value.decode("latin-1")) for name, value in head.headers.raw_items()]
        named = {name.lower(): value for name, value in fields}
        if self._http.they_are_waiting_for_100_continue:
            self.protocol.data_received(b"HTTP/1.1 100 Continue\r\n\r\n")
            self.protocol.body = None
        upgrade = "websocket" if named.get("upgrade", "").lower() == "websocket" else None
        fields = [pair for pair in fields if pair[0].lower() not in ("expect", upgrade and "upgrade")]
        if "transfer-encoding" in named or int(named.get("content-length", 0)) > _HELD:
            return start._replace(fields=fields, body=self._pieces())
        return start._replace(
            fields=fields, body=b"".join([it async for it in self._pieces()]) or None, upgrade=upgrade
        )

    async def _pieces(self) -> AsyncIterator[bytes]:
        while isinstance(event := await self._event(), h11.Data):
            yield bytes(event.data)

    async def _event(self) -> Any:
        try:
            while (event := self._http.next_event()) is h11.NEED_DATA:
                self._http.receive_data(await self._taken())
        except h11.RemoteProtocolError:
            raise Refused("aiohttp wrote a request that is not valid HTTP, or cut it", reason="invalid_body") from None
        return event

    async def _taken(self) -> bytes:
        while not (self._written or self._closing):
            self._stirred.clear()
            await self._stirred.wait()
        data, self._written = bytes(self._written), bytearray()
        if self._full:
            self._full = False
            self.protocol.resume_writing()
        return data

    async def _answer(self, call: Call, arrival: Arrival) -> None:
        reply, decodes = arrival.reply, self.protocol.decodes
        is_chunked = "transfer-encoding" in reply.headers
        resized = is_chunked or (reply.coded and decodes and self._request.method != "HEAD")
        with closing(AsyncRawStreamResponse(call, arrival)) as response:
            self.protocol.data_received(Head.of(reply, without=("content-length",) * resized).written())
            with raising(self._request, in_the_body=True):
                while not self._closing and (piece := await response.read_chunk(decode=decodes)):
                    await self._deliver(b"%x\r\n%b\r\n" % (len(piece), piece) if is_chunked else piece)
        if is_chunked and not self._closing:
            self.protocol.data_received(b"0\r\n\r\n")

    async def _deliver(self, data: bytes) -> None:
        self.protocol.data_received(data)
        if not self._closing:
            await self._wanted.wait()

    async def _switch(self, arrival: Arrival) -> None:
        stream, early = arrival.reply.switched()
        outward = self._loop.create_task(self._pass_on(stream))
        try:
            await self._deliver(Head.of(arrival.reply).written() + early)
            with suppress(Error):  # aiohttp tells a cut from a close by the frames
                while data := await stream.read(Deadline(math.inf)):
                    await self._deliver(data)
        finally:
            outward.cancel()
            stream.close()

    async def _pass_on(self, stream: AsyncStream) -> None:
        with suppress(Error):
            while data := await self._taken():
                while await stream.write(data, Deadline(math.inf)):
                    data = b""
