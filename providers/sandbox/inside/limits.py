"""What a command gives up before it starts: privilege, keyrings, and sockets and signals that lead outside."""

import _socket as socket
import os
import termios

from .. import kernel
from ..kernel import ABSENT, ALLOW, DENY, FIRST_ABI_WITH_SCOPES, FIRST_ABI_WITH_UNIX, argument, give, when

_CALLS = {
    "x86_64": {
        "socket": 41,
        "socketpair": 53,
        "ioctl": 16,
        "kill": 62,
        "add_key": 248,
        "request_key": 249,
        "keyctl": 250,
    },
    "aarch64": {
        "socket": 198,
        "socketpair": 199,
        "ioctl": 29,
        "kill": 129,
        "add_key": 217,
        "request_key": 218,
        "keyctl": 219,
    },
}
_IO_URING_SETUP = 425
_SOCK_TYPE_MASK = 0xF
_OWN_PROCESS_GROUP = 0


def confine(abi: int, *, bars_unix_sockets: bool, sockets: list[str]) -> None:
    """`abi` is Landlock's. `sockets` are those that it may connect to although it did not make them."""
    kernel.forbid_new_privileges()
    kernel.drop_capabilities()
    # Unix sockets are files, which no namespace hides. And a group of processes reaches beyond one.
    if abi >= FIRST_ABI_WITH_UNIX:
        granted = {"/": kernel.REFER, **dict.fromkeys(sockets, kernel.RESOLVE_UNIX)}  # or no file could be moved
        kernel.landlock(abi, kernel.REFER | kernel.RESOLVE_UNIX, granted, scopes=kernel.SCOPE_SIGNALS)
    elif abi >= FIRST_ABI_WITH_SCOPES:
        kernel.landlock(abi, 0, {}, scopes=kernel.SCOPE_SIGNALS)

    calls = _CALLS[os.uname().machine]
    families = [socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK]
    typing_into_a_terminal = [termios.TIOCSTI, termios.TIOCLINUX]
    rules = when([_IO_URING_SETUP], give(ABSENT))  # it could make a socket
    rules += when([calls["add_key"], calls["request_key"], calls["keyctl"]], give(ABSENT))  # it inherits the keyrings
    rules += when([calls["ioctl"]], argument(1) + when(typing_into_a_terminal, give(DENY)) + give(ALLOW))
    if abi >= FIRST_ABI_WITH_UNIX or not bars_unix_sockets:
        families.append(socket.AF_UNIX)
    else:  # one of a pair of datagram sockets can still send to any path
        streams = when([socket.SOCK_STREAM, socket.SOCK_SEQPACKET], give(ALLOW))
        rules += when([calls["socketpair"]], argument(1, _SOCK_TYPE_MASK) + streams + give(DENY))
    rules += when([calls["socket"]], argument(0) + when(families, give(ALLOW)) + give(DENY))
    if abi < FIRST_ABI_WITH_SCOPES:
        rules += when([calls["kill"]], argument(0) + when([_OWN_PROCESS_GROUP], give(DENY)) + give(ALLOW))
    kernel.seccomp(rules + give(ALLOW))
