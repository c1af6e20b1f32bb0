"""Moving one request and its reply between a peer and the pinned client."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import closing

import h11

from pinned_http import URL, Headers
from pinned_http.client.surface import Reply, Request

from .decisions import Traffic
from .frames import MessageFilter
from .options import Screen
from .peer import Peer
from .placeholders import Swap
from .tunnel import splice

_PER_HOP = frozenset(
    "connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer transfer-encoding "
    "upgrade host expect content-length".split()
)


def fields_of(request: h11.Request) -> Headers:
    return Headers((name.decode(), value.decode("latin-1")) for name, value in request.headers.raw_items())


async def forward(
    peer: Peer, request: h11.Request, url: URL, swap: Swap | None, send: Callable[[Request], Awaitable[Reply]],
    traffic: Traffic, screen: Screen | None,
) -> None:  # fmt: skip
    async def body() -> AsyncIterator[bytes]:
        async for piece in peer.body():
            traffic.sent += len(piece)
            yield piece

    given, method = fields_of(request), request.method.decode()
    headers = [(name, swap.outward(name, value) if swap else value) for name, value in _end_to_end(given)]
    if swap or "accept-encoding" not in given:  # a reply is searched for secrets, so it has to be readable
        headers = [*(pair for pair in headers if pair[0].lower() != "accept-encoding"), ("Accept-Encoding", "identity")]
    length = None if "transfer-encoding" in given else int(given.get("content-length", 0))
    if length == 0:
        await peer.skip_body()
    if screen is not None:
        headers = list(screen(url, tuple(headers), length != 0))
    upgrade = "websocket" if given.get("upgrade", "").lower() == "websocket" and length == 0 else None
    if upgrade and swap:  # or the messages could be compressed
        headers = [pair for pair in headers if pair[0].lower() != "sec-websocket-extensions"]
    outward = Request(method, url, headers, None if length == 0 else body(), length, upgrade=upgrade)
    with peer.unless_gone(), closing(await send(outward)) as response:
        headers = _end_to_end(response.headers)
        if swap:
            headers = [
                (swap.inward(name), swap.inward(value)) for name, value in headers if name.lower() != "content-encoding"
            ]
        if response.status == 101:
            upstream, early = response.switched()
            with closing(upstream):
                await peer.respond(101, [*headers, ("Connection", "Upgrade"), ("Upgrade", "websocket")])
                await splice(peer, upstream, traffic, early=early, inbound=MessageFilter(swap.inward) if swap else None)
            return
        if "content-length" in response.headers and "transfer-encoding" not in response.headers:
            headers += [("Content-Length", response.headers["content-length"])] if method == "HEAD" or not swap else []
        await peer.respond(response.status, headers)
        while True:
            piece = await response.read_chunk(decode=swap is not None)
            if data := swap.feed(piece) if swap else piece:
                await peer.send(h11.Data(data=data))
            if not piece:
                break
    await peer.send(h11.EndOfMessage())


def _end_to_end(headers: Headers) -> list[tuple[str, str]]:
    named = {name.strip().lower() for name in headers.get("connection", "").split(",")}
    return [pair for pair in headers.pairs if pair[0].lower() not in _PER_HOP and pair[0].lower() not in named]
