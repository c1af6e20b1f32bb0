"""The blocking `Network`, on `socket`. It dials the addresses that it is given, and never a name."""

import _thread
import os
import selectors
import socket
from collections.abc import Sequence
from contextlib import suppress

from ..deadline import Deadline
from .race import Race, Selector, scratch, write_failed
from .resolver import Waiter, lookups
from .seam import Stream, Tls
from .tls import Channel


class SystemNetwork:
    """This network uses the system's resolver and sockets."""

    def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        """Return every address of a name, or raise `ResolveError`."""
        answered = _thread.allocate_lock()
        answered.acquire()
        waiter = Waiter(host, answered.release)
        try:
            lookups.ask(waiter)
            if not answered.acquire(timeout=deadline.remaining()):
                raise deadline.expired()
        finally:
            waiter.wanted = False
        return waiter.addresses()

    def connect(self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline) -> Stream:
        """Open a stream to one of these addresses, and to no other."""
        channel = Channel(tls)
        sock, address = _race(addresses, port, deadline)
        try:
            return _SocketStream(sock, address, channel, deadline)
        except BaseException:
            sock.close()
            raise


def _race(addresses: Sequence[str], port: int, deadline: Deadline) -> tuple[socket.socket, str]:
    selector = Selector()

    def start(sock: socket.socket, address: str) -> None:
        with suppress(BlockingIOError):
            sock.connect((address, port))
        selector.register(sock, selectors.EVENT_WRITE, sock)

    def drop(sock: socket.socket) -> None:
        selector.unregister(sock)
        sock.close()

    def outcome(sock: socket.socket) -> tuple[socket.socket, OSError | None]:
        code = sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
        return sock, OSError(code, os.strerror(code)) if code else None

    with Race(addresses, deadline, start, drop) as race:
        while not (winner := race.settle(outcome(key.data) for key, _ in selector.select(race.advance()))):
            pass
        return winner


class _SocketStream:
    def __init__(self, sock: socket.socket, address: str, channel: Channel, deadline: Deadline) -> None:
        self._sock, self._channel = sock, channel
        self._unsent = memoryview(b"")
        self._selector = Selector()
        self._selector.register(sock, selectors.EVENT_READ)
        while not channel.check_handshake():
            self.write(b"", deadline)
            self._wait_for_bytes(deadline)
        self.write(b"", deadline)
        self.facts = channel.facts(address)

    def read(self, deadline: Deadline) -> bytes:
        while not self._channel.pending:
            self._wait_for_bytes(deadline)
        return self._channel.take()

    def write(self, data: bytes, deadline: Deadline) -> bool:
        sealed = self._channel.seal(data)
        if sealed:
            self._unsent = memoryview(bytes(self._unsent) + sealed if self._unsent else sealed)
        while self._unsent:
            try:
                self._unsent = self._unsent[self._sock.send(self._unsent) :]
            except BlockingIOError:
                if self._wait_for_room(deadline):
                    return True
            except OSError:
                raise write_failed() from None
        return False

    def usable(self) -> bool:
        if self._selector.select(0):
            self._receive()
        return not self._channel.pending

    def close(self) -> None:
        self._sock.close()

    def _wait_for_bytes(self, deadline: Deadline) -> None:
        if not self._selector.select(deadline.remaining()):
            raise deadline.expired()
        self._receive()

    def _wait_for_room(self, deadline: Deadline) -> bool:
        """Return whether the peer spoke first."""
        selector = Selector()
        selector.register(self._sock, selectors.EVENT_READ | selectors.EVENT_WRITE)
        if not self._channel.pending and not selector.select(deadline.remaining()):
            raise deadline.expired()
        return not self.usable()

    def _receive(self) -> None:
        view = scratch.view
        try:
            if count := self._sock.recv_into(view):
                self._channel.receive(view[:count])
            else:
                self._channel.closed(reset=False)
        except BlockingIOError:
            pass
        except OSError:
            self._channel.closed(reset=True)
