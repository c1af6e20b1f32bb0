"""A worker's task that tries to reach what the test has set up. It calls the C library, as a native parser would."""

import ctypes
import os
import signal
import struct

from pinned_providers.reader import worker

LIBC = ctypes.CDLL(None, use_errno=True)


def attempt(given):
    what, target = given
    path, number = target.encode(), int(target) if target.isdigit() else 0

    def connected(family, kind, address):
        return (own := LIBC.socket(family, kind, 0)) >= 0 and LIBC.connect(own, address, len(address)) == 0

    def forked():
        if (child := LIBC.fork()) == 0:
            LIBC._exit(0)
        return child > 0

    loopback = struct.pack("H", 2) + struct.pack("!H4B8x", number % 65536, 127, 0, 0, 1)
    return {
        "tcp": lambda: connected(2, 1, loopback),
        "udp": lambda: connected(2, 2, loopback),
        "unix": lambda: connected(1, 1, struct.pack("H", 1) + path + b"\0"),
        "fork": forked,
        "exec": lambda: LIBC.execv(path, (ctypes.c_char_p * 2)(path, None)) != -1,
        "signal": lambda: LIBC.kill(number, signal.SIGCONT) == 0,
        "signal by a file": lambda: LIBC.fcntl(0, 8, number) == 0,  # F_SETOWN
        "read": lambda: LIBC.open(path, os.O_RDONLY) >= 0,
        "append": lambda: LIBC.open(path, os.O_WRONLY | os.O_APPEND) >= 0,
        "empty": lambda: LIBC.open(path, os.O_RDONLY | os.O_TRUNC) >= 0,
        "create": lambda: LIBC.open(path + b".new", os.O_RDONLY | os.O_CREAT, 0o600) >= 0,
        "chmod": lambda: LIBC.chmod(path, 0o666) == 0,
        "delete": lambda: LIBC.unlink(path) == 0,
        "more memory": lambda: LIBC.setrlimit(9, struct.pack("QQ", 1 << 29, 1 << 30)) == 0,
    }[what]()


TRIAL = worker._TASKS["trial"] = worker.Task("trial", attempt, tuple[str, str], bool)
