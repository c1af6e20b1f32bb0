"""The first program inside a sandbox. It sets the sandbox up, hands its listeners out, and becomes the command.

It runs before every contained command, so it imports little, and nothing of ours from outside this folder.
"""

import _signal as signal  # type: ignore[import-not-found]
import _socket as socket
import marshal
import os
import struct
import sys

from .. import kernel
from . import limits, listeners
from .mounts import Mounts
from .orders import DOOR, FILE, Orders

_MEND_EVERY = 0.1  # seconds


def main(folder: str, *command: str) -> None:
    parent = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    parent.connect(f"/proc/self/fd/{(opened_folder := os.open(folder, os.O_PATH))}/{DOOR}")  # its name may be too long
    os.close(opened_folder)
    try:
        with open(os.path.join(folder, FILE), "rb") as file:
            opened = _set_up(Orders(*marshal.load(file)))
    except (OSError, KeyError) as error:
        parent.sendall(f"it could not be set up here ({error})".encode(errors="replace"))
        sys.exit(1)
    _hand(parent, [kernel.pidfd_open(os.getpid()), *(sock.fileno() for sock in opened)])
    if not parent.recv(1):
        sys.exit(1)
    # The command gets what it would have got without Python in between.
    with open("/proc/self/environ", "rb") as file:
        environment = dict(entry.split(b"=", 1) for entry in file.read().split(b"\0") if b"=" in entry[1:])
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        print(f"error: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(2)


def _set_up(orders: Orders) -> list[socket.socket]:
    """Return the line to the keeper, the name server, the refusals, and then the listeners in their order."""
    mounts = Mounts(orders.folder)
    for number, address in enumerate(orders.addresses):
        listeners.add_address(address, number)
    opened = [listeners.name_server(), listeners.refusals(), *(listeners.listener(*each) for each in orders.listeners)]
    if orders.has_own_devices:
        mounts.own_terminals()
    for path in orders.read_only:
        mounts.keep(path)
    for path, barred in orders.hidden.items():
        mounts.hide(path, barred)
    for path, content in orders.files.items():
        mounts.replace(path, content)
    for number, path in enumerate(orders.sockets):
        opened.append(listeners.unix_listener(place := mounts.place_for(f"socket-{number}")))
        mounts.cover(path, place)
    mounts.finish(orders.pinned)
    os.chdir(orders.directory)
    line = _start_keeper(mounts, opened)
    limits.confine(kernel.landlock_abi(), strict=orders.strict, sockets=orders.sockets)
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
    """Mend the mounts, and give the launcher a socket of this network whenever it asks for one."""
    os.chdir("/")
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    line.settimeout(_MEND_EVERY)
    while True:
        try:
            if not (family := line.recv(1)):
                return
            sock = socket.socket(family[0], socket.SOCK_STREAM)
            _hand(line, [sock.fileno()])
            sock.close()
        except TimeoutError:
            pass
        except OSError:  # it has no such family
            line.send(b"?")
        mounts.mend()


def _hand(line: socket.socket, descriptors: list[int]) -> None:
    line.sendmsg([b"!"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack(f"{len(descriptors)}i", *descriptors))])
