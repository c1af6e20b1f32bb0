"""Landlock and seccomp, through the C library. They need no privilege, bind all children, and cannot be undone.

The calls for pidfds are here too, because a Python that was built for older systems, as conda-forge's is, lacks them.
Constants have the names of the kernel's headers, less their prefixes.
"""

import ctypes
import errno
import os
import struct
from collections.abc import Iterable, Mapping

# linux/landlock.h
READ_FILE, READ_FOLDER, REFER, RESOLVE_UNIX = 1 << 2, 1 << 3, 1 << 13, 1 << 16
SCOPE_ABSTRACT_SOCKETS, SCOPE_SIGNALS = 1, 2
_BIND_TCP, _CONNECT_TCP = 1, 2
_CREATE_RULESET_VERSION, _RULE_PATH_BENEATH = 1, 1
_FILE_RIGHTS = {1: 13, 2: 14, 3: 15, 5: 16, 9: 17}  # how many there are, from each ABI on
_FIRST_ABI_WITH_TCP, FIRST_ABI_WITH_SCOPES, FIRST_ABI_WITH_UNIX = 4, 6, 9

# System calls that have one number on every architecture
_PIDFD_SEND_SIGNAL, _PIDFD_OPEN = 424, 434
LANDLOCK_CREATE_RULESET, _LANDLOCK_ADD_RULE, _LANDLOCK_RESTRICT_SELF = 444, 445, 446

# linux/stat.h
_AT_FDCWD, _STATX_BTIME, _STATX_SIZE, _BTIME_AT = -100, 0x800, 256, 80

# linux/prctl.h and linux/capability.h
_SET_DUMPABLE, _SET_SECCOMP, _SET_NO_NEW_PRIVS = 4, 22, 38
_CAPABILITY_VERSION_3, _CAPABILITY_DATA_SIZE = 0x20080522, 24

# linux/seccomp.h and linux/audit.h
_MODE_FILTER, _RET_ERRNO = 2, 0x50000
ALLOW, DENY, ABSENT = 0x7FFF0000, _RET_ERRNO | errno.EACCES, _RET_ERRNO | errno.ENOSYS
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT, _ARGUMENT_SIZE = 0, 4, 16, 8  # in struct seccomp_data
ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_X32_SYSCALL_BIT = 0x40000000

# linux/bpf_common.h
LOAD_WORD, LOAD_BYTE, JUMP_IF_EQUAL, RETURN = 0x20, 0x30, 0x15, 0x06
_AND, _JUMP_IF_AT_LEAST = 0x54, 0x35

Instruction = tuple[int, int, int, int]  # the operation, how many to skip if true and if false, and the operand


def call(name: str, *arguments: object) -> int:
    function = ctypes.CDLL(None, use_errno=True)[name]
    if (result := int(function(*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)))) < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return result


def pidfd_open(pid: int) -> int:
    return call("syscall", _PIDFD_OPEN, pid, 0)


def pidfd_send_signal(pidfd: int, number: int) -> None:
    call("syscall", _PIDFD_SEND_SIGNAL, pidfd, number, None, 0)


def birth_time(path: str) -> int | None:
    """Return it in nanoseconds, if the file system keeps it."""
    facts = ctypes.create_string_buffer(_STATX_SIZE)
    try:
        call("statx", _AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, facts)
    except (OSError, AttributeError):  # an old C library lacks the function
        return None
    if not struct.unpack_from("I", facts)[0] & _STATX_BTIME:
        return None
    seconds, nanoseconds = struct.unpack_from("qI", facts, _BTIME_AT)
    return int(seconds * 1_000_000_000 + nanoseconds)


def forbid_new_privileges() -> None:
    call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)


def forbid_tracing() -> None:
    """Nor can the process then be looked into through /proc."""
    call("prctl", _SET_DUMPABLE, 0, 0, 0, 0)


def drop_capabilities() -> None:
    call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(_CAPABILITY_DATA_SIZE))


def landlock_abi() -> int:
    """Return 0 if there is none."""
    try:
        return call("syscall", LANDLOCK_CREATE_RULESET, None, 0, _CREATE_RULESET_VERSION)
    except OSError:
        return 0


def all_file_rights(abi: int) -> int:
    return (1 << max(count for first, count in _FILE_RIGHTS.items() if first <= abi)) - 1


def landlock(abi: int, barred: int, granted: Mapping[str, int], *, no_tcp: bool = False, scopes: int = 0) -> None:
    """Bar these rights to files, but for what is granted under each path. The rest holds if the ABI has it."""
    tcp = _BIND_TCP | _CONNECT_TCP if no_tcp and abi >= _FIRST_ABI_WITH_TCP else 0
    if abi < FIRST_ABI_WITH_SCOPES:
        scopes = 0
    attributes = struct.pack("QQQ", barred, tcp, scopes)
    rules = call("syscall", LANDLOCK_CREATE_RULESET, attributes, len(attributes), 0)
    for path, rights in granted.items():
        opened = os.open(path, os.O_PATH)
        call("syscall", _LANDLOCK_ADD_RULE, rules, _RULE_PATH_BENEATH, struct.pack("=Qi", rights, opened), 0)
        os.close(opened)
    call("syscall", _LANDLOCK_RESTRICT_SELF, rules, 0)
    os.close(rules)


def has_seccomp() -> bool:
    """Asked for a filter at no address, a kernel that has them complains of the address."""
    try:
        call("prctl", _SET_SECCOMP, _MODE_FILTER, None, 0, 0)
    except OSError as error:
        return error.errno == errno.EFAULT and os.uname().machine in ARCHITECTURES and struct.calcsize("P") == 8
    return False


def argument(place: int, mask: int = 0xFFFFFFFF) -> list[Instruction]:
    """Load the low half of an argument."""
    return [(LOAD_WORD, 0, 0, _ARGUMENTS_AT + _ARGUMENT_SIZE * place), (_AND, 0, 0, mask)]


def give(verdict: int) -> list[Instruction]:
    return [(RETURN, 0, 0, verdict)]


def when(values: Iterable[int], then: list[Instruction]) -> list[Instruction]:
    """`then` must end in a verdict."""
    return [step for value in values for step in [(JUMP_IF_EQUAL, 0, len(then), value), *then]]


def assembled(program: list[Instruction]) -> tuple[bytes, object]:
    """Return a struct sock_fprog, and the memory that it points to, which must be kept while it is in use."""
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    return struct.pack("HP", len(program), ctypes.addressof(code)), code


def seccomp(rules: list[Instruction]) -> None:
    """The rules start with the call's number loaded. Calls of another architecture are absent."""
    program, _memory = assembled([
        (LOAD_WORD, 0, 0, _ARCHITECTURE_AT), (JUMP_IF_EQUAL, 1, 0, ARCHITECTURES[os.uname().machine]), *give(ABSENT),
        (LOAD_WORD, 0, 0, _NUMBER_AT), (_JUMP_IF_AT_LEAST, 0, 1, _X32_SYSCALL_BIT), *give(ABSENT),
        *rules,
    ])  # fmt: skip
    call("prctl", _SET_SECCOMP, _MODE_FILTER, program, 0, 0)
