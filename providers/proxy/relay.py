"""Moving one request, or one tunnel's bytes, between a peer and the pinned client."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress

import h11

from pinned_http import URL, AsyncStream, Deadline, Error, Headers
from pinned_http.client.reply import Reply
from pinned_http.client.transaction import Transaction
from pinned_http.http1.request import Request

from .peer import Peer
from .placeholders import Swap

_PER_HOP = frozenset(
    "connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer transfer-encoding "
    "upgrade host expect content-length".split()
)
_NO_LIMIT = 1 << 62  # the bytes pass through, and are never held


def fields_of(request: h11.Request) -> Headers:
    return Headers((name.decode(), value.decode("latin-1")) for name, value in request.headers.raw_items())


async def forward(
    peer: Peer, request: h11.Request, url: URL, swap: Swap | None, send: Callable[[Transaction], Awaitable[Reply]]
) -> None:
    given, method = fields_of(request), request.method.decode()
    headers = [(name, swap.outward(name, value) if swap else value) for name, value in _end_to_end(given)]
    if swap or "accept-encoding" not in given:  # a reply is searched for secrets, so it has to be readable
        headers = [*(pair for pair in headers if pair[0].lower() != "accept-encoding"), ("Accept-Encoding", "identity")]
    length = None if "transfer-encoding" in given else int(given.get("content-length", 0))
    if length == 0:
        await peer.skip_body()
    outward = Request(method, url, headers, None if length == 0 else peer.body(), length)
    call = Transaction(outward, Deadline(math.inf, silence=peer.idle), _NO_LIMIT, swap is not None)
    with peer.unless_gone(), closing(await send(call)) as response:
        headers = _end_to_end(response.headers)
        if swap:
            headers = [
                (swap.inward(name), swap.inward(value)) for name, value in headers if name.lower() != "content-encoding"
            ]
        if "content-length" in response.headers and "transfer-encoding" not in response.headers:
            headers += [("Content-Length", response.headers["content-length"])] if method == "HEAD" or not swap else []
        await peer.respond(response.status, headers)
        while True:
            piece = await response.read_chunk()
            if data := swap.feed(piece) if swap else piece:
                await peer.send(h11.Data(data=data))
            if not piece:
                break
    await peer.send(h11.EndOfMessage())


async def splice(peer: Peer, upstream: AsyncStream) -> None:
    """Until either side ends, or neither has said anything for the idle time."""
    unhurried, loop = Deadline(math.inf), asyncio.get_running_loop()

    async def outward() -> None:
        data = peer.http.trailing_data[0]
        with suppress(Error, OSError):
            while data := data or await peer.reader.read(64 * 1024):
                stirred()
                while await upstream.write(data, unhurried):
                    data = b""
                data = b""

    async def inward() -> None:
        with suppress(Error, OSError):
            while data := await upstream.read(unhurried):
                stirred()
                peer.writer.write(data)
                await peer.writer.drain()

    def stirred() -> None:
        if not quiet.expired():
            quiet.reschedule(loop.time() + peer.idle)

    async with asyncio.timeout(peer.idle) as quiet:
        tasks = [loop.create_task(outward()), loop.create_task(inward())]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()


def _end_to_end(headers: Headers) -> list[tuple[str, str]]:
    named = {name.strip().lower() for name in headers.get("connection", "").split(",")}
    return [pair for pair in headers.pairs if pair[0].lower() not in _PER_HOP and pair[0].lower() not in named]
