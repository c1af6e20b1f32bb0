"""A crawl's folder: its files, and the index that says what each holds.

Two invariants. **A file is touched only if it holds exactly what a crawl wrote.** And **a line is on disk before its
file is touched:** a run appends to a second index, so the run after a kill knows every file, and can finish the job.
"""

import hashlib
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from enum import IntEnum
from pathlib import Path
from typing import Self

import msgspec

from pinned_http import ConfigError, Refused

from ...files import replacing
from ..journal import Journal
from ..temporary_database import TemporaryDatabase
from . import older_formats
from .file_names import LONGEST_SHORT_NAME
from .index_entry import FRESH, IndexEntry

INDEX = "index.jsonl"
UNFINISHED = "index.unfinished.jsonl"
_TEMPORARY = ".pinned-http-crawl.tmp"  # always the same, so that kills do not pile them up
_LONGEST_PATH_ON_WINDOWS = 260
_LARGEST = 256 * 1024 * 1024  # bytes. No page's file is as large, so one that is need not be read.

# The entries themselves stay in the two indexes, where `age` and `place` find them. `written` has the digest of
# everything that a crawl may have put in each file.
_SCHEMA = """
CREATE TABLE lines (key TEXT PRIMARY KEY, age INT, place INT, file TEXT, url TEXT, depth INT, unchecked INT, met INT);
CREATE INDEX files ON lines (file);
CREATE TABLE had_files (key TEXT PRIMARY KEY);
CREATE TABLE finished (key TEXT PRIMARY KEY, place INT);
CREATE TABLE aliases (key TEXT PRIMARY KEY, page TEXT);
CREATE TABLE written (file TEXT, digest BLOB, PRIMARY KEY (file, digest));
"""


class Age(IntEnum):
    """Which run wrote a line."""

    FINISHED = 0
    KILLED = 1
    THIS = 2


class Folder:
    """One process at a time has it, from the start of its `with` block.

    An entry is "met" once this run has dealt with its page.
    """

    def __init__(self, path: str) -> None:
        self._path = Path(path)
        self.resumed = False  # the last run was killed

    def __enter__(self) -> Self:
        self._path.mkdir(parents=True, exist_ok=True)
        limit = _LONGEST_PATH_ON_WINDOWS if sys.platform == "win32" else os.pathconf(self._path, "PC_PATH_MAX")
        self._room = limit - len(os.fsencode(os.path.realpath(self._path))) - len("/\0")
        if self._room < LONGEST_SHORT_NAME:
            raise ConfigError(f"the path of {self._path} leaves no room for the names of files; name a shorter one")
        with ExitStack() as stack:
            self._db = stack.enter_context(closing(TemporaryDatabase(_SCHEMA)))
            self._index = stack.enter_context(Journal(str(self._path / INDEX)))
            self._load(self._index, Age.FINISHED)
            self._log = stack.enter_context(Journal(str(self._path / UNFINISHED)))
            self._load(self._log, Age.KILLED)
            self._held = stack.pop_all()
        return self

    def __exit__(self, *exc: object) -> None:
        self._held.close()

    def get(self, key: str) -> IndexEntry | None:
        return self._find("SELECT age, place FROM lines WHERE key = ?", key)

    def saved(self, key: str) -> IndexEntry | None:
        """Return the entry only if it names a file."""
        return self._find("SELECT age, place FROM lines WHERE key = ? AND file NOT NULL", key)

    def as_last_finished(self, key: str) -> IndexEntry | None:
        """Return what the last run that finished had for it."""
        return self._find(f"SELECT {Age.FINISHED:d}, place FROM finished WHERE key = ?", key)

    def saved_by_alias(self, key: str) -> IndexEntry | None:
        row = self._db.row("SELECT page FROM aliases WHERE key = ?", [key])
        if row is None:
            return None
        return self.saved(row[0])

    def age(self, key: str) -> Age:
        row = self._db.row("SELECT age FROM lines WHERE key = ?", [key])
        if row is None:
            return Age.FINISHED
        return Age(row[0])

    def is_met(self, key: str) -> bool:
        return self._db.row("SELECT 1 FROM lines WHERE key = ? AND met", [key]) is not None

    def meet(self, key: str) -> None:
        self._db.run("UPDATE lines SET met = 1 WHERE key = ?", [key])

    @property
    def had_files(self) -> bool:
        return self._db.row("SELECT 1 FROM had_files") is not None

    def count_met_with_former_files(self) -> int:
        count: int = self._db.row("SELECT count(*) FROM lines WHERE met AND key IN (SELECT key FROM had_files)")[0]
        return count

    def start_over(self) -> None:
        self._db.run("UPDATE lines SET met = 0")

    def unmet(self) -> Iterator[IndexEntry]:
        """The saved pages that nobody has met by their turn. Those that have waited longest come first."""
        query = "SELECT key FROM lines WHERE file NOT NULL AND NOT met ORDER BY unchecked DESC, depth, url"
        for (key,) in self._db.rows(query):
            if self.is_met(key):
                continue
            entry = self.saved(key)
            if entry is not None:
                yield entry

    def entries(self) -> Iterator[IndexEntry]:
        return (self._entry_at(*row) for row in self._db.rows("SELECT age, place FROM lines ORDER BY depth, url, key"))

    def holds(self, entry: IndexEntry) -> bool:
        """Whether its file is there, as it was written."""
        return entry.facts.file is not None and self._digest_of(entry.facts.file) == _digest(entry.content())

    def has_a_file(self, entry: IndexEntry) -> bool:
        return os.path.lexists(self._path / str(entry.facts.file))

    def has_room_for(self, file: str) -> bool:
        """Whether the system takes so long a path, and that of the unfinished file beside it."""
        longest = max(len(file), file.rfind("/") + 1 + len(_TEMPORARY))
        return longest <= self._room

    def may_touch(self, file: str) -> bool:
        """Whether it is missing, or holds what a crawl wrote. Anything else is the user's."""
        digest = self._digest_of(file)
        if digest is None:
            return True
        return self._db.row("SELECT 1 FROM written WHERE file = ? AND digest = ?", [file, digest]) is not None

    def record(self, entry: IndexEntry) -> None:
        """Note the line, and then make the files agree with it, but for any that is the user's."""
        self._take(entry, Age.THIS, self._log.append(entry.to_line()))

    def finish(self, entries: Iterable[IndexEntry]) -> None:
        """Write the index. The folder is then closed."""
        self._index.replace(entry.to_line() for entry in entries)
        self._log.remove()

    def _load(self, journal: Journal, age: Age) -> None:
        for place, line in journal.placed_lines():
            try:
                self._take(older_formats.entry_of(line), age, place)
            except (ValueError, LookupError, TypeError, AttributeError, Refused, msgspec.ValidationError):
                why = "was not written by a crawl, so it was left alone; name another folder"
                raise ConfigError(f"{journal.path} {why}") from None
            self.resumed = age is Age.KILLED

    def _take(self, entry: IndexEntry, age: Age, place: int) -> None:
        key = entry.key
        former_file = self._file_of(key)
        if age is Age.FINISHED and older_formats.is_a_second_line(entry, former_file):
            return
        self._remember(key, entry, age, place)
        # A run that finished has made its files agree with its lines. One that was killed may not have.
        if age is not Age.FINISHED:
            self._write_file(entry)
            if former_file:
                self._delete_if_unused(former_file)

    def _remember(self, key: str, entry: IndexEntry, age: Age, place: int) -> None:
        facts = entry.facts
        is_met = age is Age.THIS
        row = key, age, place, facts.file, entry.item.url, facts.depth, facts.unchecked_runs, is_met
        self._db.run("INSERT OR REPLACE INTO lines VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        if age is Age.FINISHED:
            self._db.run("INSERT OR REPLACE INTO finished VALUES (?, ?)", (key, place))
        if facts.file is not None and age is not Age.THIS:
            self._db.run("INSERT OR IGNORE INTO had_files VALUES (?)", [key])
        if facts.file is not None:
            aliases = [(alias, key) for alias in entry.alias_keys]
            self._db.run_many("INSERT OR REPLACE INTO aliases VALUES (?, ?)", aliases)
            written = [(facts.file, _digest(content)) for content in older_formats.possible_contents(entry)]
            self._db.run_many("INSERT OR IGNORE INTO written VALUES (?, ?)", written)

    def _write_file(self, entry: IndexEntry) -> None:
        file = entry.facts.file
        # A killed run, or one in another place, may have named a file that has no room here. It gets another name.
        if file is None or entry.facts.change not in FRESH or not self.has_room_for(file):
            return
        if self.holds(entry) or not self.may_touch(file):
            return
        path = self._path / file
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, _TEMPORARY) as opened:
            opened.write(entry.content())

    def _delete_if_unused(self, file: str) -> None:
        is_used = self._db.row("SELECT 1 FROM lines WHERE file = ?", [file])
        if is_used or not (self.has_room_for(file) and self.may_touch(file)):
            return
        (self._path / file).unlink(missing_ok=True)
        with suppress(OSError):  # a folder is not empty
            for parent in Path(file).parents[:-1]:
                (self._path / parent).rmdir()

    def _file_of(self, key: str) -> str | None:
        row = self._db.row("SELECT file FROM lines WHERE key = ?", [key])
        if row is None:
            return None
        file: str | None = row[0]
        return file

    def _find(self, query: str, key: str) -> IndexEntry | None:
        row = self._db.row(query, [key])
        if row is None:
            return None
        return self._entry_at(*row)

    def _entry_at(self, age: int, place: int) -> IndexEntry:
        journal = self._index if age == Age.FINISHED else self._log
        return older_formats.entry_of(journal.line_at(place))

    def _digest_of(self, file: str) -> bytes | None:
        """Return None if nothing is there. A link, a folder and what cannot be read all match no page."""
        try:
            found = os.lstat(self._path / file)
            is_plain = stat.S_ISREG(found.st_mode) and found.st_size < _LARGEST
            if not is_plain:
                return b""
            return _digest((self._path / file).read_bytes())
        except FileNotFoundError:
            return None
        except OSError:
            return b""


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).digest()  # git on Windows changes the line ends
