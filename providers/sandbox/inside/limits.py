"""What a command gives up before it starts: privilege, sockets that leave its network, and signals to the outside."""

import _socket as socket
import os
import struct

from .. import kernel
from ..kernel import ABSENT, ALLOW, DENY, argument, give, when

FIRST_ABI_WITH_UNIX = 9
_FIRST_ABI_WITH_SIGNALS = 6
_NUMBERS = {"x86_64": (41, 53, 16, 62), "aarch64": (198, 199, 29, 129)}  # of socket, socketpair, ioctl and kill
_IO_URING_SETUP, _TIOCSTI, _TIOCLINUX = 425, 0x5412, 0x541C  # the last two type into the terminal


def confine(abi: int, *, strict: bool, sockets: list[str]) -> None:
    """`abi` is Landlock's. `sockets` are those that it may connect to although it did not make them."""
    kernel.forbid_new_privileges()
    kernel.call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))
    # Unix sockets are files, which no namespace hides. And a group of processes reaches beyond one.
    if abi >= FIRST_ABI_WITH_UNIX:
        granted = {"/": kernel.REFER, **dict.fromkeys(sockets, kernel.RESOLVE_UNIX)}  # or no file could be moved
        kernel.landlock(abi, kernel.REFER | kernel.RESOLVE_UNIX, granted, scopes=kernel.SCOPE_SIGNALS)
    elif abi >= _FIRST_ABI_WITH_SIGNALS:
        kernel.landlock(abi, 0, {}, scopes=kernel.SCOPE_SIGNALS)
    unix_sockets = abi >= FIRST_ABI_WITH_UNIX or not strict
    socket_call, pair_call, ioctl_call, kill_call = _NUMBERS[os.uname().machine]
    families = [socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK] + [socket.AF_UNIX] * unix_sockets
    # One of a pair of datagram sockets can still send to any path.
    streams = argument(1, 0xF) + when([socket.SOCK_STREAM, socket.SOCK_SEQPACKET], give(ALLOW)) + give(DENY)
    kernel.seccomp([
        *when([_IO_URING_SETUP], give(ABSENT)),  # it could make a socket
        *when([socket_call], argument(0) + when(families, give(ALLOW)) + give(DENY)),
        *when([] if unix_sockets else [pair_call], streams),
        *when([ioctl_call], argument(1) + when([_TIOCSTI, _TIOCLINUX], give(DENY)) + give(ALLOW)),
        *when([kill_call] * (abi < _FIRST_ABI_WITH_SIGNALS), argument(0) + when([0], give(DENY)) + give(ALLOW)),
        *give(ALLOW),
    ])  # fmt: skip
