"""The first program inside the sandbox. It opens the proxy's listeners there, hands them out, and becomes the command.

It is run as a script, before every contained command, so it imports little and nothing of ours:

    inside.py FOLDER ADDRESS PORT strict|lenient COMMAND...
"""

import _signal as signal  # type: ignore[import-not-found]
import _socket as socket
import ctypes
import os
import struct
import sys

# For each machine: its audit architecture, and the numbers of socket, socketpair and ioctl.
_MACHINES = {"x86_64": (0xC000003E, 41, 53, 16), "aarch64": (0xC00000B7, 198, 199, 29)}
_IO_URING_SETUP, _LANDLOCK_CREATE, _LANDLOCK_ADD, _LANDLOCK_RESTRICT = 425, 444, 445, 446
_REFER, _RESOLVE_UNIX, _FIRST_ABI_WITH_UNIX = 1 << 13, 1 << 16, 9
_TIOCSTI, _TIOCLINUX = 0x5412, 0x541C
_ALLOW, _DENY, _ABSENT = 0x7FFF0000, 0x50000 | 13, 0x50000 | 38  # EACCES and ENOSYS

Instruction = tuple[int, int, int, int]


def _call(name: str, *arguments: object) -> int:
    function = ctypes.CDLL(None, use_errno=True)[name]
    if (result := int(function(*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)))) < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return result


def _keep_from_outside_sockets() -> bool:
    """Unix sockets are files, which no namespace hides. A recent Landlock can bar just those that were made outside."""
    try:
        if _call("syscall", _LANDLOCK_CREATE, None, 0, 1) < _FIRST_ABI_WITH_UNIX:
            return False
    except OSError:
        return False
    rules, root = (
        _call("syscall", _LANDLOCK_CREATE, struct.pack("Q", _REFER | _RESOLVE_UNIX), 8, 0),
        os.open("/", os.O_PATH),
    )
    _call("syscall", _LANDLOCK_ADD, rules, 1, struct.pack("=Qi", _REFER, root), 0)  # or no file could be moved
    _call("syscall", _LANDLOCK_RESTRICT, rules, 0)
    return True


def _filter_system_calls(unix_sockets: bool) -> None:
    """No socket of a kind that leaves a network namespace, no io_uring to make one, no typing into the terminal."""
    architecture, socket_call, pair_call, ioctl_call = _MACHINES[os.uname().machine]

    def load(offset: int) -> list[Instruction]:
        return [(0x20, 0, 0, offset)]

    def give(verdict: int) -> list[Instruction]:
        return [(0x06, 0, 0, verdict)]

    def when(values: list[int], then: list[Instruction]) -> list[Instruction]:
        return [step for value in values for step in [(0x15, 0, len(then), value), *then]]

    families = [socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK] + [socket.AF_UNIX] * unix_sockets
    # One of a pair of datagram sockets can still send to any path.
    streams = [
        *load(24),
        (0x54, 0, 0, 0xF),
        *when([socket.SOCK_STREAM, socket.SOCK_SEQPACKET], give(_ALLOW)),
        *give(_DENY),
    ]
    program = [
        *load(4), (0x15, 1, 0, architecture), *give(_ABSENT),
        *load(0), (0x35, 0, 1, 0x40000000), *give(_ABSENT),
        *when([_IO_URING_SETUP], give(_ABSENT)),
        *when([socket_call], load(16) + when(families, give(_ALLOW)) + give(_DENY)),
        *when([] if unix_sockets else [pair_call], streams),
        *when([ioctl_call], load(24) + when([_TIOCSTI, _TIOCLINUX], give(_DENY))),
        *give(_ALLOW),
    ]  # fmt: skip
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    _call("prctl", 22, 2, struct.pack("HP", len(program), ctypes.addressof(code)), 0, 0)


def _listeners(address: str, port: int) -> list[socket.socket]:
    """The proxy's own, then http, https and DNS."""
    sockets = [socket.socket(socket.AF_INET, socket.SOCK_STREAM) for _ in range(3)]
    for sock, number in zip(sockets, (port, 80, 443), strict=True):
        sock.bind((address, number))
        sock.listen(1024)
    sockets.append(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
    sockets[-1].bind(("127.0.0.1", 53))
    return sockets


def main(folder: str, address: str, port: str, mode: str, *command: str) -> None:
    parent = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
    parent.connect(f"/proc/self/fd/{os.open(folder, os.O_PATH)}/door")  # the folder's own name may be too long
    try:
        listeners = _listeners(address, int(port))
        handed = [*(sock.fileno() for sock in listeners), os.pidfd_open(os.getpid())]
        _call("prctl", 38, 1, 0, 0, 0)  # no new privileges
        _call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))
        _filter_system_calls(_keep_from_outside_sockets() or mode == "lenient")
    except (OSError, KeyError) as error:
        parent.sendall(f"the kernel, or this kind of machine, lacks something ({error})".encode())
        sys.exit(1)
    parent.sendmsg([b"!"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack(f"{len(handed)}i", *handed))])
    if not parent.recv(1):
        sys.exit(1)
    # The command gets what it would have got without Python in between.
    with open("/proc/self/environ", "rb") as file:
        environment = dict(entry.split(b"=", 1) for entry in file.read().split(b"\0") if b"=" in entry[1:])
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        print(f"error: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main(*sys.argv[1:])
