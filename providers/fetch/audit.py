"""The audit file: one JSON line for each event. Each is a single append, so threads and processes can share a file."""

import errno
import json
import os
import stat
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from pinned_http import ConfigError

from .events import Event, spelled

Fields = dict[str, object]

_MAX_OWED, _ROOM = 1000, 1024 * 1024
_BINARY = getattr(os, "O_BINARY", 0)


def fields_of(event: Event) -> Fields:
    told = event.hop.to_dict() if event.hop else event.error.to_dict() if event.error else {}
    return {"event": event.kind.value, "origin": event.origin, "reason": event.reason, **told}


def line_of(event: Event, fields: Callable[[Event], Fields]) -> str:
    line = {"time": spelled(event.time), **fields(event), "call_id": event.call_id, "tags": event.tags}
    return json.dumps(line, default=str)


class _Owed(NamedTuple):
    line: bytes
    written: int = 0  # so much of it is in the file already,
    end: int = 0  # which was then of this size


class AuditFile:
    """A line that cannot be written raises, and is owed. Nothing more is sent until what is owed has been written.

    The path is opened for each line, so the file can be rotated. One that is `held` is opened once, since someone who
    is not trusted may be at work beside it. Then it must also have room to spare.
    """

    def __init__(
        self, path: str | os.PathLike[str], fields: Callable[[Event], Fields] = fields_of, *, held: bool = False
    ) -> None:
        self._path, self._fields = os.path.abspath(path), fields
        self._owed: deque[_Owed] = deque()
        self._is_held, self._held = held, -1
        self.require_writable()

    def __call__(self, event: Event) -> None:
        line = _Owed(line_of(event, self._fields).encode() + b"\n")
        try:
            self._catch_up()
        except ConfigError:
            if event.hop is not None or len(self._owed) < _MAX_OWED:  # refusals can go on for as long as the outage
                self._owed.append(line)
            raise
        self._append(line)

    def require_writable(self) -> None:
        self._catch_up()
        self._append(_Owed(b""))

    def _catch_up(self) -> None:
        with suppress(IndexError):  # there is no lock, which a fork or a finalizer could find held
            while True:
                self._append(self._owed.popleft())

    def _append(self, owed: _Owed) -> None:
        try:
            descriptor = self._open(for_a_line=bool(owed.line))
            try:
                size = os.fstat(descriptor).st_size
                if owed.line and not (owed.written and size == owed.end):
                    owed = _Owed(b"\n" * self._ends_in_a_stump(size) + owed.line.lstrip(b"\n"))
                while owed.written < len(owed.line):  # a full disk takes a part, and only then says why
                    written = owed.written + os.write(descriptor, owed.line[owed.written :])
                    owed = _Owed(owed.line, written, os.fstat(descriptor).st_size)
            finally:
                os.close(descriptor)
        except OSError as error:
            if owed.line:
                self._owed.appendleft(owed)
            message = f"cannot write the audit file {self._path}: {error.strerror}"
            raise ConfigError(message, reason="audit_unwritable") from None

    def close(self) -> None:
        """Raises if a line is still owed."""
        try:
            self._catch_up()
        finally:
            if self._held >= 0:
                os.close(self._held)

    def _open(self, *, for_a_line: bool) -> int:
        if self._held < 0:
            descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | _BINARY, 0o600)
            if not self._is_held:
                return descriptor
            self._held = descriptor
        if stat.S_ISREG((found := os.fstat(self._held)).st_mode):
            if not found.st_nlink:
                raise OSError(errno.ENOENT, "it has been deleted or replaced")
            if not for_a_line and (room := os.fstatvfs(self._held)).f_blocks and room.f_bavail * room.f_frsize < _ROOM:
                raise OSError(errno.ENOSPC, "its disk is nearly full")
        return os.dup(self._held)

    def _ends_in_a_stump(self, size: int) -> bool:
        """Another writer may have left half a line, which must not swallow ours."""
        if size and os.path.isfile(self._path):
            with suppress(OSError), open(self._path, "rb", buffering=0) as file:
                file.seek(size - 1)
                if file.read(1) != b"\n":
                    time.sleep(0.01)  # or it is being written just now
                    return not file.read(1)
        return False
