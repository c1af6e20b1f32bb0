"""The first program inside a sandbox. It sets the sandbox up, hands its listeners out, and becomes the command.

It runs before every contained command, so it imports little, and nothing of ours from outside this folder.
"""

import _signal as signal  # type: ignore[import-not-found]
import _socket as socket
import marshal
import os
import stat
import struct
import sys

from .. import kernel
from . import home, limits, listeners
from .mounts import Mounts
from .orders import CONTROL_SOCKET, FILE, NEW_SOCKET, PIECE, HomeOrders, Orders

_MEND_EVERY = 0.1  # seconds
_INIT = 1  # bubblewrap's process inside. When it has ended, so has every other.


def main(folder: str, *command: str) -> None:
    parent = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    opened_folder = os.open(folder, os.O_PATH)
    parent.connect(f"/proc/self/fd/{opened_folder}/{CONTROL_SOCKET}")  # its name may be too long
    os.close(opened_folder)
    try:
        with open(os.path.join(folder, FILE), "rb") as file:
            opened = _set_up(Orders(**marshal.load(file)))
    except (OSError, KeyError) as error:
        parent.sendall(f"it could not be set up here ({error})".encode(errors="replace"))
        sys.exit(1)
    _hand(parent, [kernel.pidfd_open(os.getpid()), kernel.pidfd_open(_INIT), *(sock.fileno() for sock in opened)])
    environment = _environment_from(parent)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        print(f"error: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        parent.send(marshal.dumps(error.errno))
        sys.exit(2)


def _environment_from(parent: socket.socket) -> dict[bytes, bytes]:
    """Wait for the word to begin, which is the command's environment. So nothing in that can turn bubblewrap."""
    try:
        environment: dict[bytes, bytes] | None = marshal.loads(b"".join(iter(lambda: parent.recv(PIECE), b"")))
    except (EOFError, ValueError):
        sys.exit(1)
    if environment is not None:
        return environment
    # The command gets what it would have got without Python in between.
    with open("/proc/self/environ", "rb") as file:
        return dict(entry.split(b"=", 1) for entry in file.read().split(b"\0") if b"=" in entry[1:])


def try_capabilities(folder: str) -> None:
    """Do one thing of each kind that a real start does. A security module may forbid what the namespaces allow."""
    Mounts(folder)
    listeners.name_server()
    listeners.refusals()


def _set_up(orders: Orders) -> list[socket.socket]:
    """Return the line to the keeper, the name server, the refusals, and then the listeners in their order."""
    mounts = Mounts(orders.folder)
    opened = [listeners.name_server(), listeners.refusals(), *(listeners.listener(*each) for each in orders.listeners)]
    for path in orders.temporary_folders:
        os.chmod(path, stat.S_ISVTX | 0o777)
    for path in orders.read_only:
        mounts.keep(path)
    for path, barred in orders.hidden.items():
        mounts.hide(path, barred)
    for path, target in orders.diverted.items():
        mounts.divert(path, target)
    # The mounts above come along. So even a home that is changed under our hands has no view without them.
    if orders.home:
        home.settle(HomeOrders(**orders.home))
    for path, content in orders.files.items():
        mounts.replace(path, content)
    for number, path in enumerate(orders.sockets):
        opened.append(listeners.unix_listener(place := mounts.place_for(f"socket-{number}")))
        mounts.cover(path, place)
    if orders.has_own_root:
        mounts.finish_own_root()
    mounts.finish(orders.pinned)
    os.chdir(orders.directory)
    line = _start_keeper(mounts, opened)
    limits.confine(kernel.landlock_abi(), bars_unix_sockets=orders.bars_unix_sockets, sockets=orders.sockets)
    return [line, *opened]


def _start_keeper(mounts: Mounts, opened: list[socket.socket]) -> socket.socket:
    """It stays behind with the right to mount, out of the command's reach, and is no child of the command's."""
    ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    if child := os.fork():
        os.waitpid(child, 0)
        theirs.close()
        return ours
    try:
        kernel.forbid_tracing()
        os.setsid()
        if not os.fork():
            for sock in (ours, *opened):
                sock.close()
            _keep(mounts, theirs)
    finally:
        os._exit(0)


def _keep(mounts: Mounts, line: socket.socket) -> None:
    """Mend the mounts, and give the launcher a socket or a listener of this network whenever it asks for one."""
    os.chdir("/")
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    line.settimeout(_MEND_EVERY)
    while True:
        try:
            if not (request := line.recv(1000)):
                return
            kind, *arguments = marshal.loads(request)
            sock = socket.socket(*arguments) if kind == NEW_SOCKET else listeners.listener(*arguments)
            _hand(line, [sock.fileno()])
            sock.close()
        except TimeoutError:
            pass
        except OSError:  # it has no such family, or the command listens on that port
            line.send(b"?")
        mounts.mend()


def _hand(line: socket.socket, descriptors: list[int]) -> None:
    line.sendmsg([b"!"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack(f"{len(descriptors)}i", *descriptors))])
