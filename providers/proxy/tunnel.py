"""Moving a tunnel's bytes both ways, until both sides have ended or neither has said anything for the idle time."""

import asyncio
import math

from pinned_http import AsyncStream, Deadline, Error, Refused
from pinned_http.client.surface import HalfCloses

from .decisions import Traffic
from .frames import MessageFilter
from .openings import Opening
from .peer import Peer

_HALF_CLOSED_SECONDS = 30  # of silence. A peer that has hung up looks the same as one that only ended its half.
_READ = 1024 * 1024


async def splice(
    peer: Peer, upstream: AsyncStream, traffic: Traffic, *, opening: Opening | None = None, early: bytes = b"",
    inbound: MessageFilter | None = None,
) -> None:  # fmt: skip
    """`opening` judges the peer's first bytes. `early` came from the server before the splice."""
    unhurried, loop = Deadline(math.inf), asyncio.get_running_loop()
    done: asyncio.Future[None] = loop.create_future()
    timer: asyncio.TimerHandle
    stirred, open_ways, half_idle = loop.time(), 2, min(peer.idle, _HALF_CLOSED_SECONDS)

    async def outward() -> None:
        nonlocal stirred
        data = peer.http.trailing_data[0] or await peer.reader.read(_READ)
        while data:
            stirred = loop.time()
            if opening is None or opening.is_judged or (data := opening.admit(data)):
                traffic.sent += len(data)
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
            traffic.received += len(data)
            peer.writer.write(inbound.feed(data) if inbound else data)
            await peer.writer.drain()
            if inbound and inbound.refusal:
                peer.writer.close()  # which sends what is waiting
                raise inbound.refusal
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
