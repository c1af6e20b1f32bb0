"""Turning a plan into a sandbox: the arguments for bubblewrap, and the orders for the first program inside.

The sandbox has nothing but loopback. Its first program opens listeners there and hands them out, and
`connections.py` serves them. Every name resolves to those listeners, so no DNS query leaves either.
"""

import marshal
import os
import select
import signal
import socket
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from .. import kernel
from ..inside.orders import CONTROL_SOCKET, FILE, HomeOrders, Orders
from ..policy.plan import ADDRESS, HOME_AT_FIRST, PORT, SCRATCH, Plan, is_within, is_within_any, outermost
from ..policy.tree import TEMPORARY_FOLDERS, Entry, Kind, tree_of
from .bubblewrap import ALL_FILES, NAMESPACES, cannot_contain, first_program, obstacle, system_program
from .paths import resolved, route_to

_DEVICES = "null zero full random urandom tty".split()
_DEVICE_LINKS = {"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2", "ptmx": "pts/ptmx"}
_EVERY_ADDRESS = "0.0.0.0"


class Launcher:
    """A command that is started behind `prefix` waits in its sandbox until `connections.served` lets it begin.

    With no `environment`, it gets the one that `prefix` is started with.
    """

    def __init__(self, plan: Plan, environment: Mapping[str, str] | None = None) -> None:
        bwrap = system_program("bwrap", plan.writable or ()) if sys.platform == "linux" else None
        if bwrap is None:
            raise cannot_contain(obstacle() or "the only bubblewrap is where the command can write")
        self.plan, self.environment = plan, environment
        self.listeners = self._listeners()
        self.cannot_start: int | None = None  # the errno, if the command's program could not be started
        with ExitStack() as stack:
            self.folder = Path(stack.enter_context(TemporaryDirectory(prefix="pinned-http-"))).resolve()
            self.control_socket = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
            stack.callback(os.close, folder := os.open(self.folder, os.O_PATH))
            self.control_socket.bind(f"/proc/self/fd/{folder}/{CONTROL_SOCKET}")
            self.control_socket.listen(1)
            self.control_socket.setblocking(False)
            (self.folder / "store").mkdir()
            self._tree = self._given_tree()
            self._shown = [entry.path for entry in self._tree if entry.kind in (Kind.READABLE, Kind.WRITABLE)]
            (self.folder / FILE).write_bytes(marshal.dumps(vars(self._orders())))
            self.prefix = [bwrap, *NAMESPACES, *self._mounts(), *first_program("main", str(self.folder))]
            self._held = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self._held.close()

    def end_with(self, init: int) -> None:
        """Take a pidfd of the sandbox's first process. Once the launcher is closed, nothing of the sandbox runs."""
        self._held.callback(_end, init)

    def _listeners(self) -> dict[tuple[str, int], int | str]:
        """What each leads to: a port of this machine, or the proxy in one of its parts."""
        found: dict[tuple[str, int], int | str] = {
            (ADDRESS, PORT): "proxy", (_EVERY_ADDRESS, 80): "http", (_EVERY_ADDRESS, 443): "https",
        }  # fmt: skip
        own = ("127.0.0.1", "::1") if os.path.exists("/proc/net/if_inet6") else ("127.0.0.1",)
        return found | {(each, port): port for port in self.plan.forwarded if isinstance(port, int) for each in own}

    def _given_tree(self) -> list[Entry]:
        plan = self.plan
        if plan.writable is None:
            return []
        links: dict[str, str] = {}
        real_paths = []
        for path in filter(os.path.exists, dict.fromkeys([*plan.readable, str(self.folder)])):
            real, passed = resolved(path)
            real_paths.append(real)
            links |= passed
        return tree_of(real_paths, plan.writable, links, plan.home)

    def _shows(self, real_path: str) -> bool:
        return self.plan.writable is None or is_within_any(real_path, self._shown)

    def _mounts(self) -> list[str]:
        if self.plan.writable is None:
            return ALL_FILES
        arguments = "--chdir / --proc /proc --tmpfs /dev --dir /dev/pts".split()
        for name in _DEVICES:
            arguments += ["--dev-bind-try", f"/dev/{name}", f"/dev/{name}"]
        with suppress(OSError):
            arguments += ["--dev-bind-try", os.ttyname(next(filter(os.isatty, range(3)), 0)), "/dev/console"]
        for name, target in _DEVICE_LINKS.items():
            arguments += ["--symlink", target, f"/dev/{name}"]
        for entry in self._tree:
            arguments += _arguments_for(entry)
        if self.plan.scratch is not None:
            arguments += ["--bind", self.plan.scratch, SCRATCH]
        return arguments

    def _orders(self) -> Orders:
        plan, real = self.plan, os.path.realpath
        sockets = [each for each in plan.forwarded if isinstance(each, str)]
        read_only = [str(self.folder), *plan.read_only]
        hidden = {path: path in plan.barred for path in sorted(set(map(real, plan.hidden))) if self._shows(path)}
        fixed = [*read_only, *plan.hidden, *sockets, *plan.pinned, *(plan.writable or ())]
        fixed += map(os.path.dirname, plan.diverted)
        fixed += [entry.path for entry in self._tree if entry.is_in_the_home and entry.kind is not Kind.LINK]
        steps = {step for path in fixed for step in route_to(path) if step != "/"}
        return Orders(
            folder=str(self.folder),
            directory=plan.directory,
            has_own_root=plan.writable is not None,
            home=self._home_orders(),
            temporary_folders=[
                each.path for each in self._tree if each.path in TEMPORARY_FOLDERS and each.kind is Kind.EMPTY
            ],
            read_only=outermost(filter(plan.may_write, map(real, read_only))),
            hidden=hidden,
            files=self._files(),
            diverted=dict(plan.diverted),
            pinned=[step for step in steps if self._can_be_moved(step)],
            listeners=list(self.listeners),
            sockets=list(map(real, sockets)),
            bars_unix_sockets=plan.bars_unix_sockets,
        )

    def _can_be_moved(self, path: str) -> bool:
        folder, home = os.path.dirname(path), self.plan.home
        is_in_the_home = home is not None and is_within(folder, home.path) and not self._shows(folder)
        return is_in_the_home or self.plan.may_write(folder)

    def _home_orders(self) -> dict[str, object]:
        home = self.plan.home
        if home is None:
            return {}
        within = [entry for entry in self._tree if entry.is_in_the_home]
        mounts = [entry.path for entry in within if entry.kind is not Kind.LINK]
        links = {entry.path: entry.source for entry in within if entry.kind is Kind.LINK}
        return vars(
            HomeOrders(mounted_at=HOME_AT_FIRST, path=home.path, seeds=dict(home.seeds), mounts=mounts, links=links)
        )

    def _files(self) -> dict[str, bytes]:
        """Among the machine's own files, one that is missing stays so. With none, the C library asks 127.0.0.1 too."""
        files = {}
        for path, content in {**self._name_service(), **self.plan.files}.items():
            if not self._shows(os.path.dirname(path)):
                files[path] = content
            elif os.path.isfile(path):
                files[os.path.realpath(path)] = content
        return files

    def _name_service(self) -> dict[str, bytes]:
        others = ["passwd: files", "group: files"]
        if self.plan.writable is None and os.path.exists("/etc/nsswitch.conf"):
            lines = Path("/etc/nsswitch.conf").read_text().splitlines()
            others = [line for line in lines if not line.lstrip().startswith("hosts")]
        files = {
            "resolv.conf": ["nameserver 127.0.0.1"],
            "hosts": [f"127.0.0.1 localhost {socket.gethostname()}", "::1 localhost"],
            "nsswitch.conf": [*others, "hosts: files dns"],
        }
        return {f"/etc/{name}": "\n".join([*lines, ""]).encode() for name, lines in files.items()}


def _arguments_for(entry: Entry) -> list[str]:
    match entry.kind:
        case Kind.EMPTY:
            return ["--tmpfs", entry.path]
        case Kind.HOME:
            # bubblewrap must make nothing in a folder that a command has written to. The first program moves it.
            return ["--tmpfs", entry.path, "--bind", entry.source, HOME_AT_FIRST]
        case Kind.LINK:
            return ["--symlink", entry.source, entry.path]
        case Kind.READABLE:
            return ["--ro-bind-try", entry.source, entry.path]
        case Kind.WRITABLE:
            return ["--dev-bind" if is_within(entry.path, "/dev") else "--bind", entry.source, entry.path]


def _end(init: int) -> None:
    """The kernel lets the first process of a namespace end only after all the others."""
    with suppress(ProcessLookupError):
        kernel.pidfd_send_signal(init, signal.SIGKILL)
    ending = select.poll()
    ending.register(init, select.POLLIN)
    ending.poll()
    os.close(init)
