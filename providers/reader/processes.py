"""Starting and ending a worker process. It imports next to nothing, so that a command can start one first of all.

They are plain subprocesses. The pool libraries fork a process that has threads or run the caller's script again, pass
pickles and the whole environment, and cannot kill one task.
"""

import os
import re
import subprocess
import sys
from contextlib import ExitStack, suppress

_START = (
    "import gc, sys; gc.disable(); sys.path = sys.argv[4:]; "
    f"from {__package__}.worker import serve; serve(*sys.argv[1:4])"
)
_ahead: dict[str, "Process"] = {}


def lack_of_python() -> str | None:
    """Return why this program can have no workers at all. A start that merely fails is no such reason."""
    if os.name != "posix" or hasattr(sys, "frozen"):
        return "this system or build has none"
    if not (re.search(r"(?i)(python|pypy)[^/]*$", sys.executable or "") and os.path.exists(sys.executable)):
        return "there is no Python to start"
    return None


def _pipe() -> list[int]:
    """If a standard stream is closed, a new pipe gets its number, which the worker needs for something else."""
    import fcntl

    with ExitStack() as low, ExitStack() as unless_both:
        ends, moved = os.pipe(), []
        for end in ends:
            low.callback(os.close, end)
        for end in ends:
            moved.append(fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 3))
            unless_both.callback(os.close, moved[-1])
        unless_both.pop_all()
        return moved


class Process:
    def __init__(self, kit: str, *, text_only: bool = False) -> None:
        self.pipes: list[int] = []
        theirs = []
        try:
            for we_write in (True, False, True):  # requests, replies, and the lifeline
                reading, writing = _pipe()
                self.pipes.append(writing if we_write else reading)
                theirs.append(reading if we_write else writing)
                os.set_blocking(self.pipes[-1], False)
            arguments = str(theirs[2]), kit, "text" * text_only
            # In a session of its own, so that Ctrl-C reaches only the parent.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, *arguments, *map(os.path.abspath, sys.path)],
                stdin=theirs[0], stdout=theirs[1], stderr=subprocess.DEVNULL, pass_fds=theirs[2:],
                env={}, cwd="/", start_new_session=True,
            )  # fmt: skip
        except BaseException:
            self._close()
            raise
        finally:
            for descriptor in theirs:
                os.close(descriptor)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def stop(self) -> None:
        self.kill()
        self._close()

    def disown(self) -> None:
        self._process.returncode = 0
        self._close()

    def _close(self) -> None:
        while self.pipes:
            os.close(self.pipes.pop())


def start_ahead(kit: str, *, text_only: bool) -> None:
    """If nobody takes it, it ends with this process."""
    with suppress(OSError):
        if not lack_of_python():
            _ahead[kit] = Process(kit, text_only=text_only)


def started(kit: str) -> Process:
    return _ahead.pop(kit, None) or Process(kit)
