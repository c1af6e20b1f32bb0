"""Starting a command in a sandbox: in namespaces that bubblewrap makes, on Linux.

The sandbox has nothing but loopback. `inside.py` opens listeners there and hands them out, and `doors.py` serves them.
Every name resolves to those listeners, so no DNS query leaves either.
"""

import marshal
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from pinned_http import URL, ConfigError

from ..inside.orders import DOOR, FILE, Orders
from ..interpreter import is_placed_by_variables, startup_variables
from ..policy.plan import ADDRESS, PORT, Plan, is_within
from .paths import route_to

TEMPORARY_FOLDERS = ("/tmp", "/var/tmp")

_NAMESPACES = (
    "--unshare-user --unshare-net --unshare-pid --unshare-ipc --die-with-parent --cap-drop ALL "
    # The first program needs these, and gives them up.
    "--cap-add CAP_NET_BIND_SERVICE --cap-add CAP_NET_ADMIN --cap-add CAP_NET_RAW --cap-add CAP_SYS_ADMIN"
).split()
_ALL_FILES = "--dev-bind / / --proc /proc".split()
_DEVICES = "null zero full random urandom tty".split()
_DEVICE_LINKS = {"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2", "ptmx": "pts/ptmx"}
_START = "import sys; sys.path.append(sys.argv[1]); from sandbox.inside.main import main; main(*sys.argv[2:])"


def bubblewrap() -> str | None:
    """Of those on the path, the system's own comes first: a command may once have left one in another folder."""
    folders = sorted(os.get_exec_path(), key=lambda each: each not in ("/usr/local/bin", "/usr/bin", "/bin"))
    return shutil.which("bwrap", path=os.pathsep.join(folders))


def obstacle() -> str | None:
    """Why nothing can be contained here, and what to do about it. An obstacle may pass, so it is not remembered."""
    if (why := _probe()) is not None:
        _probe.cache_clear()
    return why


@cache
def _probe() -> str | None:
    if sys.platform != "linux":
        return "it works only on Linux; use a container or a firewall that lets the program reach only the proxy"
    if (bwrap := bubblewrap()) is None:
        return "bubblewrap is not installed; install it (on Debian: apt install bubblewrap)"
    tried = subprocess.run(
        [bwrap, *_NAMESPACES, *_ALL_FILES, "--", bwrap, "--version"],
        capture_output=True,
        env={},
        stdin=subprocess.DEVNULL,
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


class Launcher:
    """A command that is started behind `prefix` waits in its sandbox until `doors.opened` lets it begin."""

    def __init__(self, sandbox: Plan) -> None:
        if sys.platform != "linux" or (bwrap := bubblewrap()) is None:
            raise cannot_contain(str(obstacle()))
        self.plan = sandbox
        # Each host that is reached by another protocol has an address of its own, since two may use the same port.
        names = dict.fromkeys(url.name for url in sandbox.tcp)
        self.addresses = {name: name if _is_address(name) else f"127.80.81.{at}" for at, name in enumerate(names, 1)}
        self.listeners = self._listeners()
        with ExitStack() as stack:
            self.folder = Path(stack.enter_context(TemporaryDirectory(prefix="pinned-http-"))).resolve()
            self.door = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
            stack.callback(os.close, folder := os.open(self.folder, os.O_PATH))
            self.door.bind(f"/proc/self/fd/{folder}/{DOOR}")
            self.door.listen(1)
            self.door.setblocking(False)
            (self.folder / "store").mkdir()
            (self.folder / FILE).write_bytes(marshal.dumps(tuple(self._orders())))
            self._held = stack.pop_all()
        self.prefix = [bwrap, *_NAMESPACES, *self._tree(), *self._first_program()]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self._held.close()

    def _first_program(self) -> list[str]:
        """It is this Python, and has to start even if the command is given next to no environment."""
        arguments = [word for name, value in startup_variables().items() for word in ("--setenv", name, value)]
        # -I would ignore PYTHONHOME too. Without it, the first program heeds only what this process has heeded.
        flags = "-PSBc" if is_placed_by_variables() else "-ISBc"
        package = os.path.realpath(Path(__file__).parents[2])
        return [*arguments, "--", sys.executable, flags, _START, package, str(self.folder)]

    def _listeners(self) -> dict[tuple[str, int], URL | int | str]:
        """What each leads to: a destination, a port of this machine, or the proxy in one of its parts."""
        found: dict[tuple[str, int], URL | int | str] = {(ADDRESS, PORT): "proxy"}
        for address in (ADDRESS, *self.addresses.values()):
            found |= {(address, 80): "http", (address, 443): "https"}
        found |= {(self.addresses[url.name], url.port): url for url in self.plan.tcp}
        own = ("127.0.0.1", "::1") if os.path.exists("/proc/net/if_inet6") else ("127.0.0.1",)
        return found | {(each, port): port for port in self.plan.forwarded if isinstance(port, int) for each in own}

    def _orders(self) -> Orders:
        sandbox, real = self.plan, os.path.realpath
        sockets = [each for each in sandbox.forwarded if isinstance(each, str)]
        read_only = [str(self.folder), *sandbox.read_only]
        named = [*read_only, *sandbox.hidden, *sockets, *(sandbox.writable or ())]
        pinned = {step for path in named for step in route_to(path) if step != "/"}
        kept = {path for path in map(real, read_only) if sandbox.may_write(path)}
        files = {**self._name_service(), **sandbox.files}
        return Orders(
            str(self.folder), os.getcwd(), sandbox.writable is not None,
            sorted(path for path in kept if not any(is_within(path, other) for other in kept - {path})),
            {path: path in sandbox.barred for path in sorted(set(map(real, sandbox.hidden)))},
            {real(path): content for path, content in files.items() if os.path.isfile(path)},
            [step for step in pinned if sandbox.may_write(os.path.dirname(step))],
            [name for name in self.addresses if _is_address(name)], list(self.listeners), list(map(real, sockets)),
            sandbox.strict,
        )  # fmt: skip

    def _tree(self) -> list[str]:
        if (writable := self.plan.writable) is None:
            return _ALL_FILES
        arguments = "--ro-bind / / --proc /proc --tmpfs /dev --dir /dev/pts --dir /dev/shm".split()
        devices = {f"/dev/{name}": f"/dev/{name}" for name in _DEVICES}
        with suppress(OSError):
            devices["/dev/console"] = os.ttyname(next(filter(os.isatty, range(3)), 0))
        arguments += [word for inner, outer in devices.items() for word in ("--dev-bind-try", outer, inner)]
        arguments += [word for name, target in _DEVICE_LINKS.items() for word in ("--symlink", target, f"/dev/{name}")]
        fresh = [each for each in dict.fromkeys(map(os.path.realpath, TEMPORARY_FOLDERS)) if os.path.isdir(each)]
        arguments += [word for each in fresh for word in ("--perms", "1777", "--tmpfs", each)]
        done = list[str]()
        for path in sorted({str(self.folder), *map(os.path.realpath, self.plan.shown)} - {*fresh}):
            covered = any(is_within(path, each) for each in (*fresh, "/dev/shm"))
            if covered and os.path.exists(path) and not any(is_within(path, each) for each in done):
                arguments += ["--ro-bind-try", path, path]
                done.append(path)
        for path in sorted(set(map(os.path.realpath, writable))):
            arguments += ["--dev-bind" if is_within(path, "/dev") else "--bind", path, path]
        return arguments

    def _name_service(self) -> dict[str, bytes]:
        """A file that is missing stays so. With none, the C library asks 127.0.0.1 as well."""
        switch = Path("/etc/nsswitch.conf").read_text().splitlines() if os.path.exists("/etc/nsswitch.conf") else []
        files = {
            "resolv.conf": ["nameserver 127.0.0.1"],
            "hosts": [f"127.0.0.1 localhost {socket.gethostname()}", "::1 localhost"],
            "nsswitch.conf": [*(line for line in switch if not line.lstrip().startswith("hosts")), "hosts: files dns"],
        }
        return {f"/etc/{name}": "\n".join([*lines, ""]).encode() for name, lines in files.items()}


def _is_address(name: str) -> bool:
    return ":" in name or name.replace(".", "").isdigit()
