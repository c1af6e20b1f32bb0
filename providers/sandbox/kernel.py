"""Landlock and seccomp, through the C library. They need no privilege, bind all children, and cannot be undone.

The calls for pidfds are here too, because a Python that was built for older systems, as conda-forge's is, lacks them.
"""

import ctypes
import os
import struct
from collections.abc import Iterable, Mapping

READ_FILE, READ_FOLDER, REFER, RESOLVE_UNIX = 1 << 2, 1 << 3, 1 << 13, 1 << 16
ALLOW, DENY, ABSENT = 0x7FFF0000, 0x50000 | 13, 0x50000 | 38  # the last two are EACCES and ENOSYS
SCOPE_ABSTRACT_SOCKETS, SCOPE_SIGNALS = 1, 2
ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}

_LANDLOCK_CREATE, _LANDLOCK_ADD, _LANDLOCK_RESTRICT = 444, 445, 446
_PIDFD_SEND_SIGNAL, _PIDFD_OPEN = 424, 434
_FILE_RIGHTS = {1: 13, 2: 14, 3: 15, 5: 16, 9: 17}  # how many there are, from each ABI on
_FIRST_WITH_TCP, _FIRST_WITH_SCOPES = 4, 6

Instruction = tuple[int, int, int, int]


def call(name: str, *arguments: object) -> int:
    function = ctypes.CDLL(None, use_errno=True)[name]
    if (result := int(function(*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)))) < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return result


def pidfd_open(pid: int) -> int:
    return call("syscall", _PIDFD_OPEN, pid, 0)


def pidfd_send_signal(pidfd: int, number: int) -> None:
    call("syscall", _PIDFD_SEND_SIGNAL, pidfd, number, None, 0)


def forbid_new_privileges() -> None:
    call("prctl", 38, 1, 0, 0, 0)


def landlock_abi() -> int:
    """Return 0 if there is none."""
    try:
        return call("syscall", _LANDLOCK_CREATE, None, 0, 1)
    except OSError:
        return 0


def all_file_rights(abi: int) -> int:
    return (1 << max(count for first, count in _FILE_RIGHTS.items() if first <= abi)) - 1


def landlock(abi: int, barred: int, granted: Mapping[str, int], *, no_tcp: bool = False, scopes: int = 0) -> None:
    """Bar these rights to files, but for what is granted under each path. The rest holds if the ABI has it."""
    tcp, scopes = 3 * (no_tcp and abi >= _FIRST_WITH_TCP), scopes * (abi >= _FIRST_WITH_SCOPES)
    rules = call("syscall", _LANDLOCK_CREATE, struct.pack("QQQ", barred, tcp, scopes), 24, 0)
    for path, rights in granted.items():
        opened = os.open(path, os.O_PATH)
        call("syscall", _LANDLOCK_ADD, rules, 1, struct.pack("=Qi", rights, opened), 0)
        os.close(opened)
    call("syscall", _LANDLOCK_RESTRICT, rules, 0)
    os.close(rules)


def has_seccomp() -> bool:
    """Asked for a filter at no address, a kernel that has them complains of the address."""
    try:
        call("prctl", 22, 2, None, 0, 0)
    except OSError as error:
        return error.errno == 14 and os.uname().machine in ARCHITECTURES and struct.calcsize("P") == 8
    return False


def argument(place: int, mask: int = 0xFFFFFFFF) -> list[Instruction]:
    """Load the low half of an argument."""
    return [(0x20, 0, 0, 16 + 8 * place), (0x54, 0, 0, mask)]


def give(verdict: int) -> list[Instruction]:
    return [(0x06, 0, 0, verdict)]


def when(values: Iterable[int], then: list[Instruction]) -> list[Instruction]:
    """`then` must end in a verdict."""
    return [step for value in values for step in [(0x15, 0, len(then), value), *then]]


def seccomp(rules: list[Instruction]) -> None:
    """The rules start with the call's number loaded. Calls of another architecture are absent."""
    program = [
        (0x20, 0, 0, 4), (0x15, 1, 0, ARCHITECTURES[os.uname().machine]), *give(ABSENT),
        (0x20, 0, 0, 0), (0x35, 0, 1, 0x40000000), *give(ABSENT),
        *rules,
    ]  # fmt: skip
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    call("prctl", 22, 2, struct.pack("HP", len(program), ctypes.addressof(code)), 0, 0)
