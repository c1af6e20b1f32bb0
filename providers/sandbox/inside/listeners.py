"""The sockets that are opened inside a sandbox's network, and served from outside it."""

import _socket as socket
import fcntl
import struct

from ..kernel import JUMP_IF_EQUAL, LOAD_BYTE, LOAD_WORD, assembled, give

_SIOCSIFADDR, _SIOCSIFNETMASK, _SO_ATTACH_FILTER, _IP_FREEBIND = 0x8916, 0x891C, 26, 15
_LOOPBACK_INDEX, _WHOLE_IPV6_ADDRESS, _DNS_PORT = 1, 128, 53
_SEQUENCE_AT, _FLAGS_AT, _HEADS_SIZE = 24, 33, 40  # in an IPv4 packet that holds TCP
_RST_AND_ACK = 0x14
# Only a reset that answers a first packet has these flags and the sequence number 0.
_REFUSALS = [
    (LOAD_BYTE, 0, 0, _FLAGS_AT), (JUMP_IF_EQUAL, 0, 3, _RST_AND_ACK),
    (LOAD_WORD, 0, 0, _SEQUENCE_AT), (JUMP_IF_EQUAL, 0, 1, 0),
    *give(_HEADS_SIZE), *give(0),
]  # fmt: skip
_WEB_PORTS = (80, 443)
_added: set[str] = set()


def listener(address: str, port: int) -> socket.socket:
    if not address.startswith("127.") and address not in ("0.0.0.0", "::1"):
        _add_address(address)
    sock = socket.socket(_family_of(address), socket.SOCK_STREAM)
    sock.setsockopt(socket.IPPROTO_IP, _IP_FREEBIND, 1)  # a new IPv6 address is not ready at once
    if port in _WEB_PORTS:  # the proxy has these on every address, and a listener for one address takes precedence
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    sock.bind((address, port))
    sock.listen(1024)
    return sock


def _add_address(address: str) -> None:
    """Give the loopback an address of the world outside, which the command may dial."""
    if address in _added:
        return
    family = _family_of(address)
    sock, packed = socket.socket(family, socket.SOCK_DGRAM), socket.inet_pton(family, address)
    if family == socket.AF_INET6:
        fcntl.ioctl(sock, _SIOCSIFADDR, struct.pack("16sIi", packed, _WHOLE_IPV6_ADDRESS, _LOOPBACK_INDEX))
    else:
        for request, value in ((_SIOCSIFADDR, packed), (_SIOCSIFNETMASK, socket.inet_aton("255.255.255.255"))):
            fcntl.ioctl(sock, request, struct.pack("16sH2x4s16x", b"lo:%d" % len(_added), family, value))
    sock.close()
    _added.add(address)


def unix_listener(path: str) -> socket.socket:
    sock = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
    sock.bind(path)
    sock.listen(1024)
    return sock


def name_server() -> socket.socket:
    sock = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    sock.bind(("127.0.0.1", _DNS_PORT))
    return sock


def refusals() -> socket.socket:
    """It is given the head of each packet by which the kernel refuses a connection."""
    sock = socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_TCP)
    program, _memory = assembled(_REFUSALS)
    sock.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, program)
    return sock


def _family_of(address: str) -> int:
    return socket.AF_INET6 if ":" in address else socket.AF_INET
