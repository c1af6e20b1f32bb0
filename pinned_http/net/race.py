"""What both socket drivers share: the order and pace of connection attempts (RFC 8305), and a receive buffer."""

import os
import socket
import threading
from collections.abc import Sequence
from itertools import zip_longest

from ..errors import ConnectError

STAGGER = 0.25


class _Scratch(threading.local):
    def __init__(self) -> None:
        self.view = memoryview(bytearray(128 * 1024))


scratch = _Scratch()


def in_order(addresses: Sequence[str]) -> list[str]:
    """The resolver's first choice first, then the two families by turns."""
    first = [address for address in addresses if (":" in address) == (":" in addresses[0])]
    second = [address for address in addresses if (":" in address) != (":" in addresses[0])]
    return [address for pair in zip_longest(first, second) for address in pair if address]


def new_socket(address: str) -> socket.socket:
    sock = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_STREAM)
    sock.setblocking(False)
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return sock


def unreachable(error: OSError | None) -> ConnectError:
    return ConnectError(f"could not connect: {os.strerror(error.errno) if error and error.errno else 'no address'}")


def write_failed() -> ConnectError:
    return ConnectError("the connection closed while the request was being sent", reason="write_failed")
