"""Writing. A pipe gets the exact text; a terminal gets none that it could take for a command."""

import json
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from pinned_http import ConfigError, Error, Failed, Refused

DONE, FAILED, USAGE, REFUSED = 0, 1, 2, 3
EXIT_STATUS = {"ok": DONE, "error": FAILED, "refused": REFUSED}  # by the status of a `Result`
CLOSED: set[str] = set()  # the standard streams that were closed when the command started

# Controls but for tab and line ends, and the marks that reorder text.
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


def harmless(text: str) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def hold_closed_streams() -> None:
    """Put a stand-in where a standard stream is closed. It fails as a closed one does, and keeps its number taken.

    Otherwise the next file or socket would get that number, and with it whatever is written to the stream.
    """
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            CLOSED.add(name)
            os.set_inheritable(descriptor := os.open(os.devnull, os.O_WRONLY if mode == "r" else os.O_RDONLY), True)
            setattr(sys, name, open(descriptor, mode, closefd=False))  # noqa: SIM115


def require_open(*names: str) -> None:
    for name in CLOSED.intersection(names):
        raise Failed(f"{name} is closed", reason="closed")


def drop_unwritable() -> None:
    """Call this last. Python would try again as it exits, complain, and change the exit status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say(message: str) -> bool:
    """Return whether it was written. A command does its work even if nobody can be told."""
    return _to_stderr(f"{harmless(message)}\n")


def _to_stderr(text: str) -> bool:
    try:
        sys.stderr.write(text)
        sys.stderr.flush()
    except OSError:
        return False
    return True


def emit(text: str, end: str = "\n") -> None:
    """Always UTF-8, whatever the locale."""
    emit_bytes(((harmless(text) if sys.stdout.isatty() else text) + end).encode(errors="replace"))


def emit_bytes(data: bytes) -> None:
    require_open("stdout")
    left = memoryview(data)
    while left:  # under PYTHONUNBUFFERED, a write may take only a part, and raise nothing
        left = left[sys.stdout.buffer.write(left) :]
    sys.stdout.buffer.flush()


def emit_json(value: object) -> None:
    emit(json.dumps(value))


def problem_json(error: Error) -> dict[str, object]:
    refused = isinstance(error, Refused)
    return {"status": "refused" if refused else "error", "refusal" if refused else "error": error.to_dict()}


@contextmanager
def problems_as_json(wanted: bool) -> Iterator[None]:
    try:
        yield
    except Error as error:
        if wanted and not isinstance(error, ConfigError):
            emit_json(problem_json(error))
        raise


class ProgressLine:
    """Redrawn in place on a terminal. Elsewhere it prints a line every `log_every` seconds, or nothing."""

    def __init__(self, log_every: float | None = None) -> None:
        self._terminal = sys.stderr.isatty()
        self._every = 0.1 if self._terminal else log_every
        self._next = 0.0 if self._terminal else time.monotonic() + (log_every or 0)

    def show(self, text: str) -> None:
        if self._every is not None and (now := time.monotonic()) >= self._next:
            self._next = now + self._every
            _to_stderr(f"\r{text}\x1b[K" if self._terminal else f"{text}\n")

    def __enter__(self) -> "ProgressLine":
        return self

    def __exit__(self, *exc: object) -> None:
        self.clear()

    def clear(self) -> None:
        if self._terminal:
            _to_stderr("\r\x1b[K")
