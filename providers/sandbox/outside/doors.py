"""Every way into and out of a sandbox, served from outside it."""

import asyncio
import os
import re
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from functools import partial
from pathlib import Path

from pinned_http import URL, ConfigError, ConnectError, Deadline, Facts, Refused

from ...drivers import ASYNCIO
from ...proxy.decisions import Traffic
from ...proxy.peer import Peer
from ...proxy.server import Proxy
from ...proxy.tunnel import splice
from ..policy.plan import ADDRESS
from .launcher import Launcher, cannot_contain
from .names import NameServer

_START_SECONDS, _READ = 30, 256 * 1024
_LOOPBACK = ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1"))


@asynccontextmanager
async def opened(
    launcher: Launcher, proxy: Proxy, before_start: Callable[[int], None] = lambda pidfd: None
) -> AsyncIterator[None]:
    """Serve a command that was started behind the launcher, and let it begin.

    `before_start` is given a pidfd to signal the command by.
    """
    loop, sandbox = asyncio.get_running_loop(), launcher.plan
    with ExitStack() as stack:
        with launcher.door:
            inside = stack.enter_context((await loop.sock_accept(launcher.door))[0])
        await ASYNCIO.ready(inside.fileno(), False, _START_SECONDS)
        said, handed, _, _ = socket.recv_fds(inside, 1000, 253)
        if not handed:
            raise cannot_contain(said.decode(errors="replace") or "its first program ended")
        for descriptor in handed:
            os.set_inheritable(descriptor, False)
        stack.callback(os.close, pidfd := handed[0])
        line, names, refusals, *listeners = (socket.socket(fileno=descriptor) for descriptor in handed[1:])
        keeper = _Keeper(stack.enter_context(line))
        stack.enter_context(refusals).setblocking(False)
        ends = [*launcher.listeners.values(), *((each,) for each in sandbox.forwarded if isinstance(each, str))]
        for listener, end in zip(listeners, ends, strict=True):
            if isinstance(end, str):
                await proxy.adopt(listener, end)
            elif isinstance(end, URL):
                await proxy.serve(listener, partial(proxy.talk.as_destination, end))
            else:
                service = end if isinstance(end, int) else os.path.realpath(end[0])
                origin = f"tcp://localhost:{service}" if isinstance(service, int) else f"unix://{service}"
                await proxy.serve(listener, partial(proxy.talk.as_service, origin, partial(_reach, service)))
        for port in sandbox.published:
            await proxy.serve(_published(port), partial(keeper.show, port))
        transport, server = await loop.create_datagram_endpoint(lambda: NameServer(launcher.addresses), sock=names)
        stack.callback(transport.close)
        explain = partial(_explain, refusals, launcher, server, proxy, set())
        loop.add_reader(refusals, explain)
        stack.callback(explain)
        stack.callback(loop.remove_reader, refusals)
        before_start(pidfd)
        inside.send(b"!")
        yield


class _Stream:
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


class _Keeper:
    """The process that stays inside. Only there can a socket of that network be made."""

    def __init__(self, line: socket.socket) -> None:
        self._line, self._turn = line, asyncio.Lock()
        line.setblocking(False)

    async def show(self, port: int, peer: Peer) -> None:
        peer.raw, peer.idle = True, Peer.NO_LIMIT
        for family, address in _LOOPBACK:
            with suppress(OSError):
                stream = await _connected(await asyncio.shield(self._socket(family)), (address, port))
                break
        else:
            return
        with closing(stream):
            await splice(peer, stream, Traffic())

    async def _socket(self, family: int) -> socket.socket:
        async with self._turn:
            self._line.send(bytes([family]))
            await ASYNCIO.ready(self._line.fileno(), False, _START_SECONDS)
            if not (handed := socket.recv_fds(self._line, 1, 1)[1]):
                raise ConnectionError
            return socket.socket(fileno=handed[0])


async def _connected(sock: socket.socket, address: str | tuple[str, int]) -> _Stream:
    try:
        sock.setblocking(False)
        if sock.family != socket.AF_UNIX:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await asyncio.get_running_loop().sock_connect(sock, address)
    except BaseException:
        sock.close()
        raise
    return _Stream(sock)


async def _reach(service: int | str) -> _Stream:
    """It is on this machine, and the operator has named it."""
    places = [(socket.AF_UNIX, service)] if isinstance(service, str) else [(it, (at, service)) for it, at in _LOOPBACK]
    for family, place in places:
        with suppress(OSError):
            return await _connected(socket.socket(family), place)
    raise ConnectError(f"nothing on this machine answers at {service}, which --forward names")


def _published(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise ConfigError(f"--publish cannot listen on 127.0.0.1:{port}: {os.strerror(error.errno or 0)}") from None


def _explain(refusals: socket.socket, launcher: Launcher, names: NameServer, proxy: Proxy, told: set[int]) -> None:
    """A program that dials a port by itself may meet no listener, and would not be told why."""
    hosts = {ADDRESS: names.latest, **{address: name for name, address in launcher.addresses.items()}}
    with suppress(BlockingIOError):
        for _ in range(100):
            packet = refusals.recv(64)
            address, port = socket.inet_ntoa(packet[12:16]), int.from_bytes(packet[20:22])
            if (host := hosts.get(address)) is not None:
                place = f"{host if re.fullmatch(r'[a-z0-9._-]{1,253}', host) else 'HOST'}:{port}"
                flag = f"--allow-tcp {place}"
            elif address == "127.0.0.1" and port not in (*told, *launcher.plan.published) and _is_served(port):
                place, flag = f"localhost:{port}", f"--forward {port}"
                told.add(port)
            else:
                continue
            error = Refused(f"nothing leads to {place}", reason="port_not_allowed", flag=flag)
            proxy.talk.note_problem(error, "CONNECT", f"tcp://{place}")


def _is_served(port: int) -> bool:
    """Say whether this machine listens there, by the kernel's list. If not, the command meant a server of its own."""
    tables = (Path("/proc/net", name) for name in ("tcp", "tcp6"))
    return any(re.search(f":{port:04X} 0+:0000 0A ", table.read_text()) for table in tables if table.exists())
