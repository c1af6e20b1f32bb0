"""A batch's output file, which is also its record of what is done. It never has two lines for one URL."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any, BinaryIO, Self

from pinned_http import ConfigError

from ..files import replacing
from .item import failed_in_passing

Line = Mapping[str, Any]

_LINE_START = b'{"format": 1, "url": '


class Journal:
    """One process at a time has it. Each line is whole on disk before the next is begun."""

    def __init__(self, path: str) -> None:
        self._path, self._held = path, ExitStack()
        self._regular = os.path.isfile(path) or not os.path.exists(path)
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
            with replacing(self._path) as file:
                file.writelines(raw for line, raw in self._lines() if not unwanted(line))
            self._file = self._locked()

    def append(self, line: Line) -> None:
        if self._regular:
            self._file.seek(0, os.SEEK_END)
        self._file.write(json.dumps(line).encode() + b"\n")
        self._file.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self._held.close()

    def _locked(self) -> BinaryIO:
        file: BinaryIO = self._held.enter_context(open(self._path, "a+b" if self._regular else "ab"))  # noqa: SIM115
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self._held.close()
                raise ConfigError(f"another run is writing to {self._path}") from None
        return file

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
                    raise ConfigError(f"{self._path}, line {number}, {why}") from None
                file.truncate(file.seek(-len(raw), os.SEEK_END))
                return
            if not raw.endswith(b"\n"):
                raw += b"\n"
                file.write(b"\n")
            if line is not None:
                yield line, raw
