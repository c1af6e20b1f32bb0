"""Starting and ending a worker process. It imports next to nothing, so that a command can start one first of all.

They are plain subprocesses. The pool libraries fork a process that has threads or run the caller's script again, pass
pickles and the whole environment, and cannot kill one task.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterable
from contextlib import ExitStack, suppress

from ..sandbox.interpreter import LOADER_VARIABLES, startup_variables

# Its arguments are the modules of some finders, a count, and an import path of that length. It leaves the rest.
_FIND_PACKAGES = """
import sys
finders, end = sys.argv[1].split(), 3 + int(sys.argv[2])
sys.path = sys.argv[3:end]
del sys.argv[1:end]
for finder in finders:
    __import__(finder).install()
"""
_START = f"import gc; gc.disable(); from {__package__}.worker import serve; serve(*sys.argv[1:])"
_ahead: dict[str, "Process"] = {}


def lack_of_python() -> str | None:
    """Return why this program can have no workers at all. A start that merely fails is no such reason."""
    if os.name != "posix" or hasattr(sys, "frozen"):
        return "this system or build has none"
    if not (re.search(r"(?i)(python|pypy)[^/]*$", sys.executable or "") and os.path.exists(sys.executable)):
        return "there is no Python to start"
    return None


def _absolute(paths: Iterable[str]) -> list[str]:
    """A worker starts in the root folder, where a relative path would mean something else."""
    found = []
    for path in paths:
        with suppress(FileNotFoundError):  # the working folder has been deleted
            found.append(os.path.abspath(path))
    return found


def _environment() -> dict[str, str]:
    variables = startup_variables()
    for name in variables.keys() & {*LOADER_VARIABLES, "PYTHONHOME"}:
        paths = []
        for path in variables[name].split(os.pathsep):
            if path.startswith(("$", "@")):  # the loader fills these in, as with $ORIGIN
                paths.append(path)
            elif path:
                paths += _absolute([path])
        variables[name] = os.pathsep.join(paths)
    if "t" in getattr(sys, "abiflags", ""):
        # The allocator of a free-threaded Python would reserve 1 GiB as it starts, which is all that a worker may have.
        variables["MIMALLOC_ARENA_RESERVE"] = "0"
    return variables


# It is taken now, since a program may later change its folder, or set these variables for other children.
_ENVIRONMENT = _environment()


def python_running(code: str) -> list[str]:
    """Return a command for a new Python that finds packages where this one does. Arguments may be added to it."""
    # If this library is installed for editing, a new Python loads its finder only from its own site-packages.
    modules = [getattr(finder, "__module__", "") for finder in sys.meta_path]
    finders = [name for name in modules if name.startswith("__editable___pinned_http_")]
    path = _absolute(sys.path)
    return [sys.executable, "-P", "-c", _FIND_PACKAGES + code, " ".join(finders), str(len(path)), *path]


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
                [*python_running(_START), *arguments],
                stdin=theirs[0], stdout=theirs[1], stderr=subprocess.DEVNULL, pass_fds=theirs[2:],
                env=_ENVIRONMENT, cwd="/", start_new_session=True,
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
