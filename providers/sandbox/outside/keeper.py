"""Plain connections to servers on this machine, and to those inside a sandbox."""

import asyncio
import marshal
import socket
from contextlib import suppress

from pinned_http import ConnectError, Deadline, Facts

from ...drivers import ASYNCIO
from ..inside.orders import NEW_LISTENER, NEW_SOCKET

_ANSWER_SECONDS, _READ = 30, 256 * 1024
_LOOPBACK = ("127.0.0.1", "::1")


class Stream:
    """A plain connection, in the form that a tunnel takes."""

    facts = Facts("")

    def __init__(self, sock: socket.socket) -> None:
        self._sock, self._loop = sock, asyncio.get_running_loop()

    async def read(self, deadline: Deadline) -> bytes:
        await ASYNCIO.sleep(0)
        return await self._loop.sock_recv(self._sock, _READ)

    async def write(self, data: bytes, deadline: Deadline) -> bool:
        await self._loop.sock_sendall(self._sock, data)
        return False

    def end_writing(self) -> None:
        self._sock.shutdown(socket.SHUT_WR)

    def usable(self) -> bool:
        return False

    def close(self) -> None:
        if self._sock.fileno() >= 0:  # a wait that was cancelled is still registered
            self._loop.remove_reader(self._sock)
            self._loop.remove_writer(self._sock)
        self._sock.close()


class Keeper:
    """The process that stays inside. Only there can a socket of that network be made."""

    def __init__(self, line: socket.socket) -> None:
        self._line, self._turn = line, asyncio.Lock()
        line.setblocking(False)

    async def connect(self, port: int, address: str | None = None) -> Stream:
        """Reach one of the command's servers, at this address or else on localhost."""
        for each in [address] if address else _LOOPBACK:
            with suppress(OSError):
                return await _connected(await self._ask(NEW_SOCKET, int(_family_of(each))), (each, port))
        raise ConnectError(f"nothing in the sandbox answers at {address or 'localhost'}, port {port}")

    async def listen(self, address: str, port: int) -> socket.socket:
        return await self._ask(NEW_LISTENER, address, port)

    async def _ask(self, *request: str | int) -> socket.socket:
        # Shielded, or the answer to a question that was given up would be taken for the next one's.
        socks = await asyncio.shield(self._exchange(marshal.dumps(request)))
        if not socks:
            raise ConnectionError
        return socks[0]

    async def _exchange(self, request: bytes) -> list[socket.socket]:
        async with self._turn:
            try:
                self._line.send(request)
                await ASYNCIO.ready(self._line.fileno(), False, _ANSWER_SECONDS)
                handed = socket.recv_fds(self._line, 1, 1)[1]
            except (OSError, ValueError):  # the sandbox has ended
                return []
            return [socket_from(descriptor) for descriptor in handed]


def socket_from(descriptor: int) -> socket.socket:
    """One that was handed over would be inherited by whatever this process starts next."""
    sock = socket.socket(fileno=descriptor)
    sock.set_inheritable(False)
    return sock


async def connect_here(service: int | str) -> Stream:
    """It is a port or a Unix socket of this machine, and the operator has named it."""
    with suppress(OSError):
        if isinstance(service, str):
            return await _connected(socket.socket(socket.AF_UNIX), service)
    for address in _LOOPBACK if isinstance(service, int) else ():
        with suppress(OSError):
            return await _connected(socket.socket(_family_of(address)), (address, int(service)))
    raise ConnectError(f"nothing on this machine answers at {service}, which --forward names")


def _family_of(address: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


async def _connected(sock: socket.socket, address: str | tuple[str, int]) -> Stream:
    try:
        sock.setblocking(False)
        if sock.family != socket.AF_UNIX:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await asyncio.get_running_loop().sock_connect(sock, address)
    except BaseException:
        sock.close()
        raise
    return Stream(sock)
