"""Starting the command that the proxy runs around."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pinned_http import ConfigError


def passed_on() -> set[int]:
    return {signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2}


def heeded() -> set[int]:
    return {number for number in passed_on() if signal.getsignal(number) != signal.SIG_IGN}


@contextmanager
def signals_held() -> Iterator[None]:
    """Keep signals waiting until a `Relay` takes them over, so that none leaves a sandbox half made.

    bubblewrap inherits the mask, and the command does not. Without it, Ctrl-C would end bubblewrap and all inside.
    """
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, heeded())
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def start(program: Sequence[str], environment: Mapping[str, str], **streams: Any) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(program, env=environment, **streams)
    except OSError as error:
        raise ConfigError(f"cannot run {program[0]}: {error.strerror}") from None


def end_sandbox(bubblewrap: "subprocess.Popen[bytes]") -> None:
    """In its first moments, bubblewrap's child would not die with it, but wait for it for ever."""
    if bubblewrap.poll() is None:
        os.kill(pid := bubblewrap.pid, signal.SIGSTOP)
        kill_children(pid)
        bubblewrap.kill()
    bubblewrap.wait()


def kill_children(pid: int) -> None:
    """Of a child of ours that has been told to stop, so that it makes no more."""
    with suppress(OSError):
        os.waitid(os.P_PID, pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            os.kill(int(child), signal.SIGKILL)
