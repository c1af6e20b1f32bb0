"""Every connection into and out of a sandbox, served from outside it."""

import asyncio
import marshal
import os
import re
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from functools import partial
from pathlib import Path

from pinned_http import URL, ConfigError, ConnectError, Error, Refused

from ...drivers import ASYNCIO
from ...proxy.decisions import Traffic
from ...proxy.engines import Reach, host_and_port
from ...proxy.peer import Peer
from ...proxy.server import Proxy
from ...proxy.tunnel import splice
from ..inside.orders import PIECE
from ..policy.ports import is_address, is_this_machine
from .bubblewrap import cannot_contain, obstacle
from .keeper import Keeper, Stream, connect_here, socket_from
from .launcher import Launcher
from .names import Addresses, NameServer

_START_SECONDS = 30
_LOOK_EVERY = 0.2  # seconds between looks for a destination that has just been allowed
_MAX_DESCRIPTORS = 253  # in one message
_SOURCE_ADDRESS, _SOURCE_PORT = slice(12, 16), slice(20, 22)  # in an IPv4 packet that holds TCP


@asynccontextmanager
async def served(
    launcher: Launcher, proxy: Proxy, reach: Callable[[], Reach] = Reach,
    before_start: Callable[[int], None] = lambda pidfd: None,
) -> AsyncIterator[None]:  # fmt: skip
    """Serve a command that was started behind the launcher, and let it begin.

    `before_start` is given a pidfd to signal the command by.
    """
    loop = asyncio.get_running_loop()
    with ExitStack() as stack:
        with launcher.control_socket:
            inside = stack.enter_context((await loop.sock_accept(launcher.control_socket))[0])
        pidfd, init, *descriptors = await _handed_by(inside)
        stack.callback(os.close, pidfd)
        launcher.end_with(init)
        line, names, refusals, *listeners = map(socket_from, descriptors)
        keeper, addresses = Keeper(stack.enter_context(line)), Addresses()
        stack.enter_context(refusals).setblocking(False)

        await _serve_listeners(launcher, proxy, listeners)
        for port in launcher.plan.published:
            await proxy.serve(_published(port), partial(_show, keeper, port))
        proxy.talk.own_server = partial(_own_server, keeper)
        destinations = _Destinations(proxy, keeper, addresses, reach)
        await destinations.open_new()
        transport, server = await loop.create_datagram_endpoint(
            lambda: NameServer(addresses, destinations.open_new), sock=names
        )
        stack.callback(transport.close)
        for work in (server.answer(), destinations.keep_opening()):
            stack.callback(loop.create_task(work).cancel)
        explain = partial(_explain, refusals, launcher, addresses, destinations, proxy, set())
        loop.add_reader(refusals, explain)
        stack.callback(explain)
        stack.callback(loop.remove_reader, refusals)

        before_start(pidfd)
        await _let_begin(inside, launcher)
        yield
        with suppress(OSError, EOFError):
            launcher.cannot_start = marshal.loads(inside.recv(PIECE))


async def _handed_by(inside: socket.socket) -> list[int]:
    await ASYNCIO.ready(inside.fileno(), False, _START_SECONDS)
    said, handed, _, _ = socket.recv_fds(inside, 1000, _MAX_DESCRIPTORS)
    if not handed:
        raise cannot_contain(obstacle() or said.decode(errors="replace") or "its first program ended")
    for descriptor in handed:
        os.set_inheritable(descriptor, False)
    return handed


async def _let_begin(inside: socket.socket, launcher: Launcher) -> None:
    environment = None
    if launcher.environment is not None:
        environment = {os.fsencode(name): os.fsencode(value) for name, value in launcher.environment.items()}
    word = marshal.dumps(environment)
    for start in range(0, len(word), PIECE):
        await asyncio.get_running_loop().sock_sendall(inside, word[start : start + PIECE])
    inside.shutdown(socket.SHUT_WR)


async def _serve_listeners(launcher: Launcher, proxy: Proxy, listeners: list[socket.socket]) -> None:
    """They come in the order of the launcher's own, and then that of the forwarded sockets."""
    waiting = iter(listeners)
    for end in launcher.listeners.values():
        if isinstance(end, str):
            await proxy.adopt(next(waiting), end)
        else:
            talk = partial(proxy.talk.as_service, f"tcp://localhost:{end}", partial(connect_here, end))
            await proxy.serve(next(waiting), talk)
    for path in (os.path.realpath(each) for each in launcher.plan.forwarded if isinstance(each, str)):
        await proxy.serve(next(waiting), partial(proxy.talk.as_service, f"unix://{path}", partial(connect_here, path)))


class _Destinations:
    """A program that speaks another protocol dials its destination by itself. So each has a listener inside."""

    def __init__(self, proxy: Proxy, keeper: Keeper, addresses: Addresses, reach: Callable[[], Reach]) -> None:
        self._proxy, self._keeper, self._addresses, self._reach = proxy, keeper, addresses, reach
        self._open: set[str] = set()
        self._turn = asyncio.Lock()
        self.literals: set[str] = set()  # the addresses of the world outside that the loopback has been given

    async def open_new(self) -> None:
        async with self._turn:
            for url in self._reach().tcp:
                if host_and_port(url) not in self._open:
                    with suppress(OSError):  # the command listens on that port for now
                        await self._open_one(url)

    async def keep_opening(self) -> None:
        """For a program that looks no name up."""
        while True:
            await asyncio.sleep(_LOOK_EVERY)
            await self.open_new()

    async def _open_one(self, url: URL) -> None:
        address = url.name if is_address(url.name) else self._addresses.of(url.name)
        listener = await self._keeper.listen(address, url.port)
        # The guard judges each connection, so a destination that is no longer allowed is refused there.
        await self._proxy.serve(listener, partial(self._proxy.talk.as_destination, url))
        self._open.add(host_and_port(url))
        if is_address(url.name):
            self.literals.add(url.name)


async def _own_server(keeper: Keeper, url: URL) -> Stream | None:
    """Many programs cannot be told that all of 127/8 is to go past the proxy."""
    if not is_this_machine(url.name):
        return None
    return await keeper.connect(url.port, url.name if url.name.startswith("127.") else None)


async def _show(keeper: Keeper, port: int, peer: Peer) -> None:
    peer.raw, peer.idle = True, Peer.NO_LIMIT
    try:
        stream = await keeper.connect(port)
    except ConnectError:
        return
    with closing(stream):
        await splice(peer, stream, Traffic())


def _published(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise ConfigError(f"--publish cannot listen on 127.0.0.1:{port}: {os.strerror(error.errno or 0)}") from None


def _explain(
    refusals: socket.socket, launcher: Launcher, addresses: Addresses, destinations: _Destinations, proxy: Proxy,
    told: set[int],
) -> None:  # fmt: skip
    """A program that dials a port by itself may meet no listener, and would not be told why."""
    with suppress(BlockingIOError):
        for _ in range(100):
            packet = refusals.recv(64)
            address, port = socket.inet_ntoa(packet[_SOURCE_ADDRESS]), int.from_bytes(packet[_SOURCE_PORT])
            host = address if address in destinations.literals else addresses.name_at(address)
            if host is not None:
                place = f"{host if re.fullmatch(r'[a-z0-9._-]{1,253}', host) else 'HOST'}:{port}"
                error = _no_way_to(place, destination=place, flag=f"--allow-tcp {place}")
            elif address == "127.0.0.1" and port not in (*told, *launcher.plan.published) and _is_served(port):
                place = f"localhost:{port}"
                error = _no_way_to(place, flag=f"--forward {port}")
                told.add(port)
            else:
                continue
            proxy.talk.note_problem(error, "CONNECT", f"tcp://{place}")


def _no_way_to(place: str, **remedies: str) -> Error:
    error = Refused(f"nothing leads to {place}", reason="port_not_allowed")
    error.detail.update(remedies)
    return error


def _is_served(port: int) -> bool:
    """Say whether this machine listens there, by the kernel's list. If not, the command meant a server of its own."""
    tables = (Path("/proc/net", name) for name in ("tcp", "tcp6"))
    return any(re.search(f":{port:04X} 0+:0000 0A ", table.read_text()) for table in tables if table.exists())
