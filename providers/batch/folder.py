"""A crawl's folder: its files, and the index that says what each holds.

Two invariants. **A file is touched only if it holds exactly what a crawl wrote.** And **a line is on disk before its
file is touched:** a run appends to a second index, so the run after a kill knows every file, and can finish the job.
"""

import hashlib
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from enum import IntEnum
from pathlib import Path
from typing import Self

import msgspec

from pinned_http import ConfigError, Refused

from ..files import replacing
from .entries import FRESH, Entry
from .journal import Journal
from .scratch import Scratch

INDEX, UNFINISHED = "index.jsonl", "index.unfinished.jsonl"
_TEMPORARY = ".pinned-http-crawl.tmp"  # always the same, so that kills do not pile them up
_LARGEST = 256 * 1024 * 1024  # no page's file is

_SCHEMA = """
CREATE TABLE lines (key TEXT PRIMARY KEY, age INT, place INT, file TEXT, url TEXT, depth INT, unchecked INT, met INT);
CREATE INDEX files ON lines (file);
CREATE TABLE aliases (key TEXT PRIMARY KEY, page TEXT);
CREATE TABLE written (file TEXT, digest BLOB, PRIMARY KEY (file, digest));
"""


class Age(IntEnum):
    """Which run wrote a line."""

    FINISHED = 0
    KILLED = 1
    THIS = 2


class Folder:
    """One process at a time has it, from the start of its `with` block."""

    def __init__(self, path: str) -> None:
        self._path, self.resumed = Path(path), False

    def __enter__(self) -> Self:
        self._path.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            self._db = stack.enter_context(closing(Scratch(_SCHEMA)))
            self._index = stack.enter_context(Journal(str(self._path / INDEX)))
            self._load(self._index, Age.FINISHED)
            self._log = stack.enter_context(Journal(str(self._path / UNFINISHED)))
            self._load(self._log, Age.KILLED)
            self._held = stack.pop_all()
        return self

    def __exit__(self, *exc: object) -> None:
        self._held.close()

    def get(self, key: str) -> Entry | None:
        row = self._db.row("SELECT age, place FROM lines WHERE key = ?", [key])
        return self._entry_at(*row) if row else None

    def saved(self, key: str) -> Entry | None:
        row = self._db.row("SELECT age, place FROM lines WHERE key = ? AND file NOT NULL", [key])
        return self._entry_at(*row) if row else None

    def saved_by_alias(self, key: str) -> Entry | None:
        row = self._db.row("SELECT page FROM aliases WHERE key = ?", [key])
        return self.saved(row[0]) if row else None

    def age(self, key: str) -> Age:
        return Age((self._db.row("SELECT age FROM lines WHERE key = ?", [key]) or [Age.FINISHED])[0])

    def is_met(self, key: str) -> bool:
        return self._db.row("SELECT 1 FROM lines WHERE key = ? AND met", [key]) is not None

    def meet(self, key: str) -> None:
        self._db.run("UPDATE lines SET met = 1 WHERE key = ?", [key])

    def start_over(self) -> None:
        self._db.run("UPDATE lines SET met = 0")

    def unmet(self) -> Iterator[Entry]:
        """The saved pages that nobody has met by their turn. Those that have waited longest come first."""
        query = "SELECT key FROM lines WHERE file NOT NULL AND NOT met ORDER BY unchecked DESC, depth, url"
        for (key,) in self._db.rows(query):
            if not self.is_met(key) and (entry := self.saved(key)):
                yield entry

    def entries(self) -> Iterator[Entry]:
        return (self._entry_at(*row) for row in self._db.rows("SELECT age, place FROM lines ORDER BY depth, url, key"))

    def holds(self, entry: Entry) -> bool:
        """Whether its file is there, as it was written."""
        return entry.facts.file is not None and self._digest_of(entry.facts.file) == _digest(entry.content())

    def has_a_file(self, entry: Entry) -> bool:
        return os.path.lexists(self._path / str(entry.facts.file))

    def may_touch(self, file: str) -> bool:
        if (digest := self._digest_of(file)) is None:
            return True
        return self._db.row("SELECT 1 FROM written WHERE file = ? AND digest = ?", [file, digest]) is not None

    def record(self, entry: Entry) -> None:
        """Note the line, and then make the files agree with it, but for any that is the user's."""
        self._take(entry, Age.THIS, self._log.append(entry.to_line()))

    def finish(self, entries: Iterable[Entry]) -> None:
        """Write the index. The folder is then closed."""
        self._index.replace(entry.to_line() for entry in entries)
        self._log.remove()

    def _load(self, journal: Journal, age: Age) -> None:
        for place, line in journal.placed_lines():
            try:
                self._take(Entry.of(line), age, place)
            except (ValueError, LookupError, TypeError, AttributeError, Refused, msgspec.ValidationError):
                why = "was not written by a crawl, so it was left alone; name another folder"
                raise ConfigError(f"{journal.path} {why}") from None
            self.resumed = age is Age.KILLED

    def _take(self, entry: Entry, age: Age, place: int) -> None:
        write = age is not Age.FINISHED
        db, key, facts, file = self._db, entry.key, entry.facts, entry.facts.file
        (had,) = db.row("SELECT file FROM lines WHERE key = ?", [key]) or [None]
        if file is None and had and age is Age.FINISHED:  # 0.2.0 could have two lines for one page
            return
        row = key, age, place, file, entry.item["url"], facts.depth, facts.unchecked, age is Age.THIS
        db.run("INSERT OR REPLACE INTO lines VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        if file is not None:
            db.run_many("INSERT OR REPLACE INTO aliases VALUES (?, ?)", ((alias, key) for alias in entry.alias_keys))
            db.run_many("INSERT OR IGNORE INTO written VALUES (?, ?)", ((file, _digest(it)) for it in entry.contents()))
            if write and facts.change in FRESH and not self.holds(entry) and self.may_touch(file):
                (self._path / file).parent.mkdir(parents=True, exist_ok=True)
                with replacing(self._path / file, _TEMPORARY) as opened:
                    opened.write(entry.content())
        if write and had and not db.row("SELECT 1 FROM lines WHERE file = ?", [had]) and self.may_touch(had):
            (self._path / had).unlink(missing_ok=True)
            with suppress(OSError):  # it is not empty
                for parent in Path(had).parents[:-1]:
                    (self._path / parent).rmdir()

    def _entry_at(self, age: int, place: int) -> Entry:
        return Entry.of((self._index if age == Age.FINISHED else self._log).line_at(place))

    def _digest_of(self, file: str) -> bytes | None:
        """Return None if nothing is there. A link, a folder and what cannot be read all match no page."""
        try:
            found = os.lstat(self._path / file)
            is_plain = stat.S_ISREG(found.st_mode) and found.st_size < _LARGEST
            return _digest((self._path / file).read_bytes()) if is_plain else b""
        except FileNotFoundError:
            return None
        except OSError:
            return b""


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).digest()  # git on Windows changes the line ends
