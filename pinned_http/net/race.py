"""What both socket drivers share: the order and pace of connection attempts (RFC 8305), a buffer and a selector."""

import os
import selectors
import socket
import threading
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest

from ..deadline import Deadline
from ..errors import ConnectError

STAGGER = 0.25
# poll needs no descriptor of its own, and unlike select takes any descriptor number.
Selector = selectors.SelectSelector if os.name == "nt" else selectors.PollSelector


class _Scratch(threading.local):
    """Speed: each thread receives into one buffer. A new one for each read costs a small request on asyncio 9%."""

    def __init__(self) -> None:
        self.view = memoryview(bytearray(256 * 1024))


scratch = _Scratch()


class Race:
    """A driver calls `advance`, waits that long for attempts to end, and gives those to `settle`, until one has won.

    `start` begins to connect a socket. `drop` closes one that was started and is no longer wanted.
    """

    def __init__(
        self,
        addresses: Sequence[str],
        deadline: Deadline,
        start: Callable[[socket.socket, str], None],
        drop: Callable[[socket.socket], None],
    ) -> None:
        self._waiting, self._deadline, self._start, self._drop = _in_order(addresses), deadline, start, drop
        self._started: dict[socket.socket, str] = {}
        self._failure: OSError | None = None

    def advance(self) -> float:
        while self._waiting:
            address, sock = self._waiting.pop(0), None
            try:
                self._start(sock := _new_socket(address), address)
            except OSError as error:
                self._failure = error
                if sock is not None:
                    sock.close()
            else:
                self._started[sock] = address
                break
        if not self._started:
            raise unreachable(self._failure)
        return min(STAGGER, self._deadline.remaining()) if self._waiting else self._deadline.remaining()

    def settle(self, ended: Iterable[tuple[socket.socket, OSError | None]]) -> tuple[socket.socket, str] | None:
        running = len(self._started)
        for sock, error in ended:
            address = self._started.pop(sock)
            if error is None:
                return sock, address
            self._failure = error
            self._drop(sock)
        if len(self._started) == running and not self._waiting:
            raise self._deadline.expired()
        return None

    def __enter__(self) -> "Race":
        return self

    def __exit__(self, *exc: object) -> None:
        for loser in self._started:
            self._drop(loser)


def _in_order(addresses: Sequence[str]) -> list[str]:
    """Put the resolver's first choice first, and then the two families by turns."""
    first = [address for address in addresses if (":" in address) == (":" in addresses[0])]
    second = [address for address in addresses if (":" in address) != (":" in addresses[0])]
    return [address for pair in zip_longest(first, second) for address in pair if address]


def _new_socket(address: str) -> socket.socket:
    sock = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_STREAM)
    sock.setblocking(False)
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return sock


def unreachable(error: OSError | None) -> ConnectError:
    return ConnectError(f"could not connect: {os.strerror(error.errno) if error and error.errno else 'no address'}")


def write_failed() -> ConnectError:
    return ConnectError("the connection closed while the request was being sent", reason="write_failed")
