"""The sockets that are opened inside a sandbox's network, and served from outside it."""

import _socket as socket
import ctypes
import fcntl
import struct

_SET_ADDRESS, _SET_NETMASK, _ATTACH_FILTER = 0x8916, 0x891C, 26
# Only a reset that answers a first packet: the flags are RST and ACK, and the sequence number is 0.
_REFUSALS = [(0x30, 0, 0, 33), (0x15, 0, 3, 0x14), (0x20, 0, 0, 24), (0x15, 0, 1, 0), (0x06, 0, 0, 40), (0x06, 0, 0, 0)]


def add_address(address: str, number: int) -> None:
    sock = socket.socket(family := _family_of(address), socket.SOCK_DGRAM)
    if family == socket.AF_INET6:
        fcntl.ioctl(sock, _SET_ADDRESS, struct.pack("16sIi", socket.inet_pton(family, address), 128, 1))
        return
    for request, value in ((_SET_ADDRESS, address), (_SET_NETMASK, "255.255.255.255")):
        fcntl.ioctl(sock, request, struct.pack("16sH2x4s16x", b"lo:%d" % number, family, socket.inet_aton(value)))


def listener(address: str, port: int) -> socket.socket:
    sock = socket.socket(_family_of(address), socket.SOCK_STREAM)
    sock.setsockopt(socket.IPPROTO_IP, 15, 1)  # IP_FREEBIND, since a new IPv6 address is not ready at once
    sock.bind((address, port))
    sock.listen(1024)
    return sock


def unix_listener(path: str) -> socket.socket:
    sock = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
    sock.bind(path)
    sock.listen(1024)
    return sock


def name_server() -> socket.socket:
    sock = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    sock.bind(("127.0.0.1", 53))
    return sock


def refusals() -> socket.socket:
    """It is given the head of each packet by which the kernel refuses a connection."""
    sock = socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_TCP)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in _REFUSALS))
    sock.setsockopt(socket.SOL_SOCKET, _ATTACH_FILTER, struct.pack("HP", len(_REFUSALS), ctypes.addressof(code)))
    return sock


def _family_of(address: str) -> int:
    return socket.AF_INET6 if ":" in address else socket.AF_INET
