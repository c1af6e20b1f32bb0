"""A sandbox's name server. Every name leads to a listener of ours, and no question leaves (RFC 1035, 4.1)."""

import asyncio
import socket
from collections.abc import Mapping

from ..policy.plan import ADDRESS


class NameServer(asyncio.DatagramProtocol):
    def __init__(self, addresses: Mapping[str, str]) -> None:
        self._addresses = addresses
        self.latest = ""  # the last name that was given the proxy's own address

    def connection_made(self, transport: asyncio.DatagramTransport) -> None:  # type: ignore[override]
        self._transport = transport

    def datagram_received(self, data: bytes, addr: tuple[str, int]) -> None:
        at, labels = 12, []
        while at < len(data) and data[at]:
            labels.append(data[at + 1 : (at := at + data[at] + 1)])
        if at + 5 > len(data) or data[2] & 0xF8:
            return
        name, wants_address = b".".join(labels).decode("latin-1").lower(), data[at + 1 : at + 3] == b"\0\1"
        address = self._addresses.get(name, ADDRESS)
        self.latest = name if address == ADDRESS else self.latest
        record = b"\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4" + socket.inet_aton(ADDRESS if ":" in address else address)
        head = data[:2] + bytes([0x84 | data[2] & 1, 0x80, 0, 1, 0, wants_address, 0, 0, 0, 0])
        self._transport.sendto(head + data[12 : at + 5] + record * wants_address, addr)
