"""The asyncio `Network`. It dials the addresses that it is given. Cancelling it anywhere leaves no socket open."""

import asyncio
import selectors
import socket
from collections.abc import Sequence
from contextlib import suppress
from typing import cast

from ..deadline import Deadline
from .race import Race, Selector, scratch, unreachable, write_failed
from .resolver import Waiter, lookups
from .seam import AsyncStream, Facts, Tls
from .tls import Channel

_HIGH_WATER = 128 * 1024


class AsyncSystemNetwork:
    """This network uses the system's resolver and sockets."""

    async def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        """Return every address of a name, or raise `ResolveError`."""
        loop = asyncio.get_running_loop()
        signal = _Signal(loop)

        def wake() -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(signal.wake)

        waiter = Waiter(host, wake)
        try:
            lookups.ask(waiter)
            await signal.wait(deadline)
        finally:
            waiter.wanted = False
        return waiter.addresses()

    async def connect(self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline) -> AsyncStream:
        """Open a stream to one of these addresses, and to no other."""
        loop = asyncio.get_running_loop()
        stream = _TransportStream(loop, Channel(tls))
        sock, address = await _race(addresses, port, deadline)
        try:
            await loop.create_connection(lambda: stream, sock=sock)
            await stream.start(address, deadline)
        except BaseException as error:
            stream.close()
            if isinstance(error, OSError):
                sock.close()
                raise unreachable(error) from None
            raise
        return stream


async def _race(addresses: Sequence[str], port: int, deadline: Deadline) -> tuple[socket.socket, str]:
    loop = asyncio.get_running_loop()
    attempts: dict[socket.socket, asyncio.Task[None]] = {}

    def start(sock: socket.socket, address: str) -> None:
        attempts[sock] = loop.create_task(loop.sock_connect(sock, (address, port)))

    def drop(sock: socket.socket) -> None:
        # The socket closes only once the loop has let go of its descriptor, which another socket may get next.
        def close(attempt: asyncio.Task[None]) -> None:
            if not attempt.cancelled():
                attempt.exception()
            sock.close()

        attempts[sock].cancel()
        attempts.pop(sock).add_done_callback(close)

    with Race(addresses, deadline, start, drop) as race:
        while True:
            patience = race.advance()
            await asyncio.wait(attempts.values(), timeout=patience, return_when=asyncio.FIRST_COMPLETED)
            ended = [(sock, cast(OSError, task.exception())) for sock, task in attempts.items() if task.done()]
            if winner := race.settle(ended):
                return winner


class _Signal:
    """A signal wakes one waiter, who gives up at the deadline."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._future: asyncio.Future[bool] | None = None

    def wake(self, in_time: bool = True) -> None:
        if self._future is not None and not self._future.done():
            self._future.set_result(in_time)

    async def wait(self, deadline: Deadline) -> None:
        timer = self._loop.call_later(deadline.remaining(), self.wake, False)
        self._future = self._loop.create_future()
        try:
            if not await self._future:
                raise deadline.expired()
        finally:
            timer.cancel()


class _TransportStream(asyncio.BufferedProtocol):
    facts: Facts

    def __init__(self, loop: asyncio.AbstractEventLoop, channel: Channel) -> None:
        self._loop, self._channel = loop, channel
        self._transport: asyncio.Transport
        self._unread = Selector()
        self._readable, self._writable = _Signal(loop), _Signal(loop)
        self._open = self._full = self._paused = self._spoke = False

    async def start(self, address: str, deadline: Deadline) -> None:
        while not self._channel.check_handshake():
            self._transport.write(self._channel.seal())
            await self._readable.wait(deadline)
        self._transport.write(self._channel.seal())
        self.facts = self._channel.facts(address)

    async def read(self, deadline: Deadline) -> bytes:
        while not self._channel.pending:
            await self._readable.wait(deadline)
        if self._paused:
            self._paused = False
            self._transport.resume_reading()
        self._spoke = False
        return self._channel.take()

    async def write(self, data: bytes, deadline: Deadline) -> bool:
        if self._open:
            self._transport.write(self._channel.seal(data))
        while self._full and self._open:
            if self._spoke:
                self._spoke = False
                return True
            await self._writable.wait(deadline)
        if not self._open or self._transport.is_closing():
            raise write_failed()
        return False

    def end_writing(self) -> None:
        if self._open:
            with suppress(OSError):
                self._transport.write_eof()

    def usable(self) -> bool:
        if not self._open or self._channel.pending or self._loop is not asyncio.get_running_loop():
            return False
        return not self._unread.select(0)  # the loop may not have run since the server closed

    def close(self) -> None:
        if self._open:
            self._open = False
            with suppress(RuntimeError):  # the loop has closed, and the socket goes with the transport
                self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport, self._open = cast(asyncio.Transport, transport), True
        self._unread.register(transport.get_extra_info("socket").fileno(), selectors.EVENT_READ)
        self._transport.set_write_buffer_limits(0)  # so that a write which has returned survives `close`

    def get_buffer(self, sizehint: int) -> memoryview:
        return scratch.view

    def buffer_updated(self, nbytes: int) -> None:
        self._channel.receive(scratch.view[:nbytes])
        if self._channel.size > _HIGH_WATER:
            self._paused = True
            self._transport.pause_reading()
        self._arrived()

    def eof_received(self) -> bool:
        self._channel.closed(reset=False)
        self._arrived()
        return self._channel.plain  # a tunnel's peer may still be listening

    def connection_lost(self, exc: Exception | None) -> None:
        self._open = False
        if exc is not None:
            self._salvage()
        self._channel.closed(reset=True)
        self._arrived()

    def pause_writing(self) -> None:
        self._full = True

    def resume_writing(self) -> None:
        self._full = False
        self._writable.wake()

    def _arrived(self) -> None:
        self._spoke = self._channel.pending
        self._readable.wake()
        self._writable.wake()

    def _salvage(self) -> None:
        """asyncio stops reading once a write fails, but an early reply may be waiting in the kernel."""
        with suppress(OSError), self._transport.get_extra_info("socket").dup() as sock:
            sock.setblocking(False)
            if count := sock.recv_into(scratch.view):
                self._channel.receive(scratch.view[:count])
