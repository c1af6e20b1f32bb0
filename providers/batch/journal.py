"""A batch's output file, which is also its record of what is done. The URLs are indexed on disk, not in memory."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from pinned_http import ConfigError

_LINE_START = b'{"format": 1, "url": '


class Backlog:
    """The URLs still to read, once each and in their order."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # a temporary file that SQLite removes
        self._db.execute("CREATE TABLE urls (url TEXT UNIQUE, shown TEXT)")
        self._db.execute("CREATE TABLE done (shown TEXT PRIMARY KEY)")

    def add(self, urls_and_shown: Iterable[tuple[str, str]]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO urls VALUES (?, ?)", urls_and_shown)

    def mark_done(self, shown: Iterable[str]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO done VALUES (?)", ((url,) for url in shown))

    def counts(self) -> tuple[int, int]:
        """How many are listed, and how many of those are done."""
        listed, done = self._db.execute("SELECT count(*), total(shown IN done) FROM urls").fetchone()
        return listed, int(done)

    def __iter__(self) -> Iterator[str]:
        return (url for (url,) in self._db.execute("SELECT url FROM urls WHERE shown NOT IN done ORDER BY rowid"))

    def close(self) -> None:
        self._db.close()


def finished_in(file: BinaryIO, name: str) -> Iterator[str]:
    """The URLs that the file has whole lines for. Afterwards it is ready to be appended to."""
    file.seek(0)
    for number, line in enumerate(iter(file.readline, b""), 1):
        try:
            if line.strip():
                entry = json.loads(line)
                if entry["status"] not in ("ok", "refused", "error"):
                    raise KeyError
                yield str(entry["url"])
        except (ValueError, LookupError, TypeError):
            if line.endswith(b"\n") or not _LINE_START.startswith(line[: len(_LINE_START)]):
                message = f"{name}, line {number}, is not batch output, so the file was left alone; name another"
                raise ConfigError(message) from None
            file.truncate(file.seek(-len(line), os.SEEK_END))  # the run ended in the middle of this line
            return
        if not line.endswith(b"\n"):
            file.write(b"\n")
