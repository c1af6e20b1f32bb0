"""Moving a tunnel's bytes both ways, until both sides have ended or neither has said anything for the idle time."""

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress

from pinned_http import URL, AsyncStream, Deadline, Error, Refused
from pinned_http.client.surface import HalfCloses

from .openings import Incomplete, require_same_host
from .peer import Peer

_HALF_CLOSED_SECONDS = 30  # of silence. A peer that has hung up looks the same as one that only ended its half.
_READ = 1024 * 1024


async def splice(
    peer: Peer, upstream: AsyncStream, *, vetted: URL | None = None, early: bytes = b"",
    inbound: Callable[[bytes], bytes] | None = None,
) -> None:  # fmt: skip
    """With `vetted`, the peer's first bytes must name that host. `early` came from the server before the splice."""
    unhurried, loop = Deadline(math.inf), asyncio.get_running_loop()
    done: asyncio.Future[None] = loop.create_future()
    timer: asyncio.TimerHandle
    stirred, open_ways, half_idle = loop.time(), 2, min(peer.idle, _HALF_CLOSED_SECONDS)

    async def outward() -> None:
        nonlocal stirred
        data = peer.http.trailing_data[0] or await peer.reader.read(_READ)
        while vetted is not None and data:
            with suppress(Incomplete):
                require_same_host(data, vetted)
                break
            data = data + more if (more := await peer.reader.read(_READ)) else b""
        while data:
            stirred = loop.time()
            while await upstream.write(data, unhurried):
                data = b""
            data = await peer.reader.read(_READ)
        if not isinstance(upstream, HalfCloses):
            raise EOFError
        upstream.end_writing()

    async def inward() -> None:
        nonlocal stirred
        data = early or await upstream.read(unhurried)
        while data:
            stirred = loop.time()
            peer.writer.write(inbound(data) if inbound else data)
            await peer.writer.drain()
            data = await upstream.read(unhurried)
        if not peer.writer.can_write_eof():
            raise EOFError
        peer.writer.write_eof()

    def ended(task: asyncio.Task[None]) -> None:
        nonlocal open_ways, stirred
        error, open_ways, stirred = None if task.cancelled() else task.exception(), open_ways - 1, loop.time()
        if done.done():
            return
        if error and (isinstance(error, Refused) or not isinstance(error, Error | OSError | EOFError)):
            done.set_exception(error)
        elif error or not open_ways:
            done.set_result(None)

    def watch() -> None:
        nonlocal timer
        if (left := stirred + (peer.idle if open_ways == 2 else half_idle) - loop.time()) > 0:
            timer = loop.call_later(min(left, half_idle), watch)
        elif not done.done():
            done.set_exception(TimeoutError())

    timer, tasks = loop.call_later(half_idle, watch), [loop.create_task(outward()), loop.create_task(inward())]
    for task in tasks:
        task.add_done_callback(ended)
    try:
        await done
    finally:
        timer.cancel()
        for task in tasks:
            task.cancel()
