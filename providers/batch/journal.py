"""A batch's output file, which is also its record of what is done."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, Self

from pinned_http import ConfigError

from ..files import replacing
from .line import Line, failed_in_passing

_LINE_START = b'{"format": 1, "url": '


class Journal:
    """One process at a time has it. Each line is whole on disk before the next is begun."""

    def __init__(self, path: str) -> None:
        self.path = path
        # A pipe or a device is only written to.
        self._regular = os.path.isfile(path) or not os.path.exists(path)
        self._file = self._locked()

    def lines(self) -> Iterator[Line]:
        """A line that a kill cut short is taken off."""
        return (line for line, _ in self._lines())

    def placed_lines(self) -> Iterator[tuple[int, Line]]:
        """Each comes with its place in the file, which `line_at` takes."""
        return ((self._file.tell() - len(raw), line) for line, raw in self._lines())

    def line_at(self, place: int) -> Line:
        self._file.seek(place)
        return json.loads(self._file.readline())  # type: ignore[no-any-return]

    def drop(self, unwanted: Callable[[Line], bool]) -> None:
        if any(map(unwanted, self.lines())):
            self.replace(line for line in self.lines() if not unwanted(line))
            self._file = self._locked()

    def replace(self, lines: Iterable[Line]) -> None:
        """The journal is closed by it, since Windows renames nothing over an open file."""
        self._require_held()
        with replacing(self.path, f".{os.path.basename(self.path)[:200]}.tmp") as file:
            file.writelines(map(_encoded, lines))
            self._file.close()

    def remove(self) -> None:
        self._file.truncate(0)
        self._file.close()
        os.unlink(self.path)

    def append(self, line: Line) -> int:
        """Return its place."""
        self._require_held()
        place = 0
        if self._regular:
            place = self._file.seek(0, os.SEEK_END)
        self._file.write(_encoded(line))
        self._file.flush()
        return place

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self._file.close()

    def _locked(self) -> BinaryIO:
        file: BinaryIO = open(self.path, "a+b" if self._regular else "ab")  # noqa: SIM115
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                file.close()
                raise ConfigError(f"another run is writing to {self.path}") from None
        return file

    def _require_held(self) -> None:
        """The lock may have been taken just as another run put a new file in this one's place."""
        if not self._regular:
            return
        is_same = os.path.exists(self.path) and os.path.samestat(os.fstat(self._file.fileno()), os.stat(self.path))
        if not is_same:
            raise ConfigError(f"{self.path} was replaced or deleted while this run was writing to it")

    def _lines(self) -> Iterator[tuple[Line, bytes]]:
        if not self._regular:
            return
        file = self._file
        file.seek(0)
        for number, raw in enumerate(iter(file.readline, b""), 1):
            try:
                line = _decoded(raw)
            except (ValueError, LookupError, TypeError, AttributeError):
                if not _was_cut_short(raw):
                    why = "is not batch output, so the file was left alone; name another"
                    raise ConfigError(f"{self.path}, line {number}, {why}") from None
                file.truncate(file.seek(-len(raw), os.SEEK_END))
                return
            if not raw.endswith(b"\n"):
                raw += b"\n"
                file.write(b"\n")
            if line is not None:
                yield line, raw


def _decoded(raw: bytes) -> Line | None:
    """Return None for a blank line. Raise if it is not one that a batch writes."""
    if not raw.strip():
        return None
    line: Line | None = json.loads(raw)
    if line is None:
        return None
    failed_in_passing(line)  # it raises if a part that it reads has the wrong type
    if line["status"] not in ("ok", "refused", "error") or not isinstance(line["url"], str):
        raise ValueError("not a line of a batch")
    return line


def _was_cut_short(raw: bytes) -> bool:
    return not raw.endswith(b"\n") and _LINE_START.startswith(raw[: len(_LINE_START)])


def _encoded(line: Line) -> bytes:
    return json.dumps(line).encode() + b"\n"
