"""A batch's output file, which is also its record of what is done."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, BinaryIO, Self

from pinned_http import ConfigError

from ..files import replacing
from .item import failed_in_passing

Line = Mapping[str, Any]

_LINE_START = b'{"format": 1, "url": '


class Journal:
    """One process at a time has it. Each line is whole on disk before the next is begun."""

    def __init__(self, path: str) -> None:
        self.path, self._regular = path, os.path.isfile(path) or not os.path.exists(path)
        self._file = self._locked()

    def lines(self) -> Iterator[Line]:
        """A line that a kill cut short is taken off."""
        return (line for line, _ in self._lines())

    def placed_lines(self) -> Iterator[tuple[int, Line]]:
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
        place = self._file.seek(0, os.SEEK_END) if self._regular else 0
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
        if self._regular and not (
            os.path.exists(self.path) and os.path.samestat(os.fstat(self._file.fileno()), os.stat(self.path))
        ):
            raise ConfigError(f"{self.path} was replaced or deleted while this run was writing to it")

    def _lines(self) -> Iterator[tuple[Line, bytes]]:
        file = self._file
        if self._regular:
            file.seek(0)
        for number, raw in enumerate(iter(file.readline, b"") if self._regular else (), 1):
            try:
                line = json.loads(raw) if raw.strip() else None
                if line is not None:
                    failed_in_passing(line)
                    if line["status"] not in ("ok", "refused", "error") or not isinstance(line["url"], str):
                        raise KeyError
            except (ValueError, LookupError, TypeError, AttributeError):
                if raw.endswith(b"\n") or not _LINE_START.startswith(raw[: len(_LINE_START)]):
                    why = "is not batch output, so the file was left alone; name another"
                    raise ConfigError(f"{self.path}, line {number}, {why}") from None
                file.truncate(file.seek(-len(raw), os.SEEK_END))
                return
            if not raw.endswith(b"\n"):
                raw += b"\n"
                file.write(b"\n")
            if line is not None:
                yield line, raw


def _encoded(line: Line) -> bytes:
    return json.dumps(line).encode() + b"\n"
