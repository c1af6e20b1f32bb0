"""A sandbox's name server. Every name leads to a listener of ours, and no question leaves (RFC 1035, 4.1)."""

import asyncio
import socket
from collections.abc import Awaitable, Callable

from ..policy.plan import ADDRESS
from ..policy.ports import is_this_machine

_MAX_NAMES = 250 * 250
_HEAD_SIZE, _TAIL_SIZE = 12, 5  # of a question, before its name and after it
_NOT_A_QUERY, _AN_ANSWER_OF_OUR_OWN, _RECURSION_WANTED, _RECURSION_OFFERED = 0xF8, 0x84, 1, 0x80
_TYPE_A = b"\0\1"
# The name of the question, type A, class IN, 60 seconds to live, and four bytes of address
_RECORD = b"\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4"


class Addresses:
    """Each name has an address of its own. So the address that a program dials tells which host it means."""

    def __init__(self) -> None:
        self._addresses: dict[str, str] = {}
        self._names: dict[str, str] = {}

    def of(self, name: str) -> str:
        if is_this_machine(name):
            return "127.0.0.1"
        if name not in self._addresses and len(self._addresses) < _MAX_NAMES:
            high, low = divmod(len(self._addresses), 250)
            self._addresses[name] = address = f"127.81.{high}.{low + 1}"
            self._names[address] = name
        return self._addresses.get(name, ADDRESS)

    def name_at(self, address: str) -> str | None:
        return self._names.get(address)


class NameServer(asyncio.DatagramProtocol):
    """`before_answer` may open a listener for the name, which the program is about to dial."""

    def __init__(self, addresses: Addresses, before_answer: Callable[[], Awaitable[None]]) -> None:
        self._addresses, self._before_answer = addresses, before_answer
        self._replies: asyncio.Queue[tuple[bytes, tuple[str, int]]] = asyncio.Queue(1000)

    def connection_made(self, transport: asyncio.DatagramTransport) -> None:  # type: ignore[override]
        self._transport = transport

    def datagram_received(self, data: bytes, addr: tuple[str, int]) -> None:
        at, labels = _HEAD_SIZE, []
        while at < len(data) and data[at]:
            labels.append(data[at + 1 : at + 1 + data[at]])
            at += 1 + data[at]
        if at + _TAIL_SIZE > len(data) or data[2] & _NOT_A_QUERY or self._replies.full():
            return
        wants_address = data[at + 1 : at + 3] == _TYPE_A
        flags = [_AN_ANSWER_OF_OUR_OWN | data[2] & _RECURSION_WANTED, _RECURSION_OFFERED]
        reply = data[:2] + bytes([*flags, 0, 1, 0, wants_address, 0, 0, 0, 0]) + data[_HEAD_SIZE : at + _TAIL_SIZE]
        if wants_address:
            name = b".".join(labels).decode("latin-1").lower()
            reply += _RECORD + socket.inet_aton(self._addresses.of(name))
        self._replies.put_nowait((reply, addr))

    async def answer(self) -> None:
        while True:
            reply, asker = await self._replies.get()
            await self._before_answer()
            self._transport.sendto(reply, asker)
