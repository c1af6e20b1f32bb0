"""Running a command where its only way out is the proxy: in namespaces that bubblewrap makes, on Linux.

The sandbox has nothing but loopback. `inside.py` opens listeners there and hands them to us, and we serve them from
outside. Every name resolves to those listeners, so no DNS query leaves either.
"""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from pinned_http import ConfigError

from ..drivers import ASYNCIO
from ..proxy.server import Proxy

ADDRESS, PORT = "127.80.80.80", 61080  # clear of the program's own servers
_NAMESPACES = (
    "--unshare-user --unshare-net --unshare-pid --unshare-ipc --die-with-parent --dev-bind / / --proc /proc "
    "--cap-drop ALL --cap-add CAP_NET_BIND_SERVICE"
).split()
_START_SECONDS = 30


def obstacle() -> str | None:
    """Why nothing can be contained here, and what to do about it. An obstacle may pass, so it is not remembered."""
    if (why := _probe()) is not None:
        _probe.cache_clear()
    return why


@cache
def _probe() -> str | None:
    if sys.platform != "linux":
        return "it works only on Linux; use a container or a firewall that lets the program reach only the proxy"
    if (bwrap := shutil.which("bwrap")) is None:
        return "bubblewrap is not installed; install it (on Debian: apt install bubblewrap)"
    tried = subprocess.run(
        [bwrap, *_NAMESPACES, "--", bwrap, "--version"], capture_output=True, env={}, stdin=subprocess.DEVNULL
    )
    if tried.returncode:
        said = " ".join(tried.stderr.decode(errors="replace").split())[:300]
        return (
            f"bubblewrap could not make its namespaces ({said}); allow unprivileged user namespaces: see the sysctls "
            "user.max_user_namespaces and kernel.apparmor_restrict_unprivileged_userns, or a container's seccomp rules"
        )
    return None


def cannot_contain(why: str) -> ConfigError:
    return ConfigError(f"the command was not run, because it cannot be contained: {why}", reason="cannot_contain")


class Sandbox:
    """`hidden` are files and folders that the command must not read. Unless `strict`, a kernel that cannot bar just
    the host's Unix sockets leaves them all open, where otherwise it would bar them all."""

    def __init__(self, hidden: Iterable[str | os.PathLike[str]], *, strict: bool = True) -> None:
        if why := obstacle():
            raise cannot_contain(why)
        self._held = ExitStack()
        self.folder = Path(self._held.enter_context(TemporaryDirectory(prefix="pinned-http-")))
        self._door = self._held.enter_context(socket.socket(socket.AF_UNIX))
        self._held.callback(os.close, folder := os.open(self.folder, os.O_PATH))
        self._door.bind(f"/proc/self/fd/{folder}/door")
        self._door.listen(1)
        self._door.setblocking(False)
        self.prefix = [str(shutil.which("bwrap")), *_NAMESPACES, *self._name_service()]
        for path in map(os.path.realpath, hidden):
            self.prefix += (
                ["--tmpfs", path] if os.path.isdir(path) else ["--ro-bind", os.devnull, path] * os.path.isfile(path)
            )
        script = Path(__file__).with_name("inside.py")
        self.prefix += ["--", sys.executable, "-ISB", str(script), str(self.folder), ADDRESS, str(PORT)]
        self.prefix.append("strict" if strict else "lenient")

    async def connect(self, proxy: Proxy) -> int:
        """Serve a command that was started behind `prefix`, and let it begin. Gives a pidfd to signal it by."""
        loop = asyncio.get_running_loop()
        with self._door, (await loop.sock_accept(self._door))[0] as inside:
            await ASYNCIO.ready(inside.fileno(), False, _START_SECONDS)
            said, handed, _, _ = socket.recv_fds(inside, 1000, 5)
            for descriptor in handed:
                os.set_inheritable(descriptor, False)
            if not handed:
                raise cannot_contain(said.decode(errors="replace") or "its first program ended")
            self._held.callback(os.close, handed[4])
            as_proxy, http, https, names = (socket.socket(fileno=descriptor) for descriptor in handed[:4])
            await proxy.adopt(as_proxy, http, https)
            self._held.callback((await loop.create_datagram_endpoint(_NameServer, sock=names))[0].close)
            inside.send(b"!")
        return handed[4]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self._held.close()

    def _name_service(self) -> list[str]:
        """A file that is missing stays so. With none, the C library asks 127.0.0.1 as well."""
        switch = Path("/etc/nsswitch.conf").read_text().splitlines() if os.path.exists("/etc/nsswitch.conf") else []
        files = {
            "resolv.conf": ["nameserver 127.0.0.1"],
            "hosts": [f"127.0.0.1 localhost {socket.gethostname()}", "::1 localhost"],
            "nsswitch.conf": [*(line for line in switch if not line.lstrip().startswith("hosts")), "hosts: files dns"],
        }
        arguments = []
        for name, lines in files.items():
            (self.folder / name).write_text("\n".join(lines) + "\n")
            if os.path.exists(target := os.path.realpath(f"/etc/{name}")):
                arguments += ["--ro-bind", str(self.folder / name), target]
        return arguments


class _NameServer(asyncio.DatagramProtocol):
    def connection_made(self, transport: asyncio.DatagramTransport) -> None:  # type: ignore[override]
        self._transport = transport

    def datagram_received(self, data: bytes, addr: tuple[str, int]) -> None:
        if reply := answer(data):
            self._transport.sendto(reply, addr)


def answer(query: bytes) -> bytes:
    """Our address for any name, and nothing for any other kind of question (RFC 1035, 4.1)."""
    at = 12
    while at < len(query) and query[at]:
        at += query[at] + 1
    if at + 5 > len(query) or query[2] & 0xF8:
        return b""
    wants_address = query[at + 1 : at + 3] == b"\0\1"
    record = b"\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4" + socket.inet_aton(ADDRESS)
    head = query[:2] + bytes([0x84 | query[2] & 1, 0x80, 0, 1, 0, wants_address, 0, 0, 0, 0])
    return head + query[12 : at + 5] + record * wants_address
