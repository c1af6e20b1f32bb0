"""What a worker gives up before it sees a stranger's bytes. It can then compute, and talk over the pipes that it has.

seccomp allows a short list of system calls, and Landlock allows reading Python's own files. A kernel that has neither
leaves the limit on memory, and a check that stops Python code but not a native parser.
"""

import os
import sys
from contextlib import suppress
from typing import NamedTuple

MAX_MEMORY = 1024 * 1024 * 1024
_FORBIDDEN = ("subprocess.Popen", "os.exec", "os.fork", "os.posix_spawn", "os.spawn", "os.system", "socket.")

# Each call's number on x86-64 and on ARM64, which lacks the older ones.
_CALLS = {
    "read": (0, 63), "write": (1, 64), "readv": (19, 65), "writev": (20, 66), "pread64": (17, 67), "lseek": (8, 62),
    "close": (3, 57), "fstat": (5, 80), "stat": (4, None), "lstat": (6, None), "newfstatat": (262, 79),
    "statx": (332, 291), "getdents64": (217, 61), "getcwd": (79, 17), "readlink": (89, None), "readlinkat": (267, 78),
    "brk": (12, 214), "mmap": (9, 222), "munmap": (11, 215), "mremap": (25, 216), "mprotect": (10, 226),
    "madvise": (28, 233), "futex": (202, 98), "rt_sigaction": (13, 134), "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139), "sigaltstack": (131, 132), "restart_syscall": (219, 128), "getpid": (39, 172),
    "gettid": (186, 178), "getuid": (102, 174), "geteuid": (107, 175), "getgid": (104, 176), "getegid": (108, 177),
    "getrandom": (318, 278), "clock_gettime": (228, 113), "gettimeofday": (96, 169), "time": (201, None),
    "clock_nanosleep": (230, 115), "sched_yield": (24, 124), "sched_getaffinity": (204, 123), "uname": (63, 160),
    "sysinfo": (99, 179), "exit": (60, 93), "exit_group": (231, 94),
}  # fmt: skip
_OPEN, _OPENAT, _FCNTL, _TGKILL = (2, None), (257, 56), (72, 25), (234, 131)
_HARMLESS_FCNTL = (1, 2, 3)  # F_GETFD, F_SETFD and F_GETFL. F_SETOWN would aim a signal at another process.


class Confinement(NamedTuple):
    seccomp: bool = False
    landlock: bool = False

    def describe(self) -> str:
        barred = ["sockets, new programs, signals and writing (seccomp)"] * self.seccomp
        barred += ["all files but Python's own (Landlock)"] * self.landlock
        lacking = " or ".join(name for name, has in zip(("seccomp", "Landlock"), self, strict=True) if not has)
        said = f"the kernel keeps it from {', and from '.join(barred)}" if barred else "it has only a cap on memory"
        return said + (f"; this system gives it no {lacking}" if lacking else "")


def confine() -> Confinement:
    """What the kernel has must work, or this raises."""
    import resource

    os.environ.clear()
    for limit, most in ((resource.RLIMIT_AS, MAX_MEMORY), (resource.RLIMIT_CORE, 0)):
        with suppress(ValueError):  # it is lower already, or this system has no such limit
            resource.setrlimit(limit, (most, most))
    held = _by_the_kernel() if sys.platform == "linux" else Confinement()

    def forbid(event: str, _arguments: object) -> None:
        if event.startswith(_FORBIDDEN):
            raise PermissionError("the worker starts no program and opens no socket")

    sys.addaudithook(forbid)
    return held


def _by_the_kernel() -> Confinement:
    from . import kernel
    from .kernel import ALLOW, DENY, argument, give, when
    from .python_files import PythonFiles

    abi, has_seccomp = kernel.landlock_abi(), kernel.has_seccomp()
    if abi or has_seccomp:
        kernel.forbid_new_privileges()
    if abi:
        own = PythonFiles()
        sys.meta_path.append(own)
        granted = {path: kernel.READ_FILE | kernel.READ_FOLDER * os.path.isdir(path) for path in own.paths}
        scopes = kernel.SCOPE_ABSTRACT_SOCKETS | kernel.SCOPE_SIGNALS
        kernel.landlock(abi, kernel.all_file_rights(abi), granted, no_tcp=True, scopes=scopes)
    if has_seccomp:
        column = list(kernel.ARCHITECTURES).index(os.uname().machine)

        def numbers(*calls: tuple[int, int | None]) -> list[int]:
            return [number for each in calls if (number := each[column]) is not None]

        def only(loaded: list[kernel.Instruction], *values: int) -> list[kernel.Instruction]:
            return loaded + when(values, give(ALLOW)) + give(DENY)

        writes = os.O_ACCMODE | os.O_CREAT | os.O_TRUNC | os.O_APPEND
        kernel.seccomp([
            *when(numbers(*_CALLS.values()), give(ALLOW)),
            *when(numbers(_OPEN), only(argument(1, writes), 0)),
            *when(numbers(_OPENAT), only(argument(2, writes), 0)),
            *when(numbers(_FCNTL), only(argument(1), *_HARMLESS_FCNTL)),
            *when(numbers(_TGKILL), only(argument(0), os.getpid())),  # so that it can abort
            *give(DENY),
        ])  # fmt: skip
    return Confinement(has_seccomp, bool(abi))
