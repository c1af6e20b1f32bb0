"""A full-text index of a folder's chunks, in SQLite. It is a cache, built again when the folder has changed."""

import json
import os
import sqlite3
import threading
import weakref
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress

import msgspec

from pinned_http import ConfigError, __version__

from ...pages.markdown.chunk import Chunk
from ...pages.site import relevance
from ...pages.site.searchable import BestPages
from ...rules.routes import without_anchor
from ..chunk_file import chunks_of_item
from ..line import Line
from .folder import INDEX

CACHE = ".search-cache.sqlite"
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE built (stamp TEXT);
CREATE TABLE chunks (id INTEGER PRIMARY KEY, url TEXT, page TEXT, weight REAL, json BLOB);
CREATE TABLE urls (url TEXT PRIMARY KEY, is_an_alias INT);
CREATE VIRTUAL TABLE words USING fts5(heading, place, text, content='',
    tokenize="porter unicode61 categories 'L* N* Co M*'");
"""
_CANDIDATES = 150
_RANKED = f"""
SELECT id, url, page, -score * weight AS worth FROM (
    SELECT rowid, bm25(words, {relevance.OF_A_HEADING}, {relevance.OF_A_PLACE}, 1) AS score FROM words
    WHERE words MATCH ? ORDER BY score LIMIT ?
) JOIN chunks ON id = rowid ORDER BY worth DESC
"""


def items_in(folder: str) -> Iterator[Line]:
    """The index is only ever replaced whole, so it can be read while a crawl runs."""
    path = os.path.join(folder, INDEX)
    try:
        with open(path, "rb") as file:
            for line in filter(bytes.strip, file):
                item = json.loads(line)
                if item["page"] and item["crawl"]["file"]:
                    yield item
    except (FileNotFoundError, NotADirectoryError):
        raise _no_mirror(folder) from None
    except (ValueError, LookupError, TypeError):
        raise ConfigError(f"{path} was not written by a crawl") from None


def _no_mirror(folder: str) -> ConfigError:
    return ConfigError(f"{folder} has no {INDEX}; fill it with pinned-http crawl URL -o FOLDER, and let that finish")


class SearchIndex:
    """Threads may share one."""

    def __init__(self, folder: str, chunk_length: int) -> None:
        self._folder, self._chunk_length = folder, chunk_length
        self._lock = threading.Lock()
        self._open: list[sqlite3.Connection] = []  # at most one
        self._stamp = ""
        weakref.finalize(self, _close, self._open)

    def find(self, words: str, limit: int) -> list[Chunk]:
        """A section's second chunk comes only after each other section's first."""
        with self._lock:
            db = self._current()
            ranked = _ranked(db, words, max(_CANDIDATES, 2 * limit))
            met = Counter[str]()
            turns: list[tuple[int, int, int]] = []
            for row, url, _, _ in ranked:
                turns.append((met[url], len(turns), row))
                met[url] += 1
            return [_chunk_at(db, row) for _, _, row in sorted(turns)[:limit]]

    def best_pages(self, words: str, limit: int, under: str) -> BestPages | None:
        with self._lock:
            db = self._current()
            query = "SELECT url, is_an_alias FROM urls WHERE url = ? OR (url >= ? AND url < ?)"
            urls = db.execute(query, (under.removesuffix("/"), under, f"{under}\x7f")).fetchall()
            if not _covers({url[len(under) :] for url, _ in urls}):
                return None
            worths: dict[str, list[float]] = {}
            best: dict[str, int] = {}
            for row, _, page, worth in _ranked(db, words, 4 * _CANDIDATES):
                if page.startswith(under):
                    worths.setdefault(page, []).append(worth)
                    best.setdefault(page, row)
            pages = sorted(worths, key=lambda page: -relevance.of_a_page(worths[page]))
            searched = sum(not is_an_alias for _, is_an_alias in urls)
            return BestPages([_chunk_at(db, best[page]) for page in pages[:limit]], searched)

    def _current(self) -> sqlite3.Connection:
        try:
            found = os.stat(os.path.join(self._folder, INDEX))
        except (FileNotFoundError, NotADirectoryError):
            raise _no_mirror(self._folder) from None
        if not found.st_size:
            raise _no_mirror(self._folder)
        stamp = f"{__version__} {self._chunk_length} {found.st_size} {found.st_mtime_ns}"
        if stamp != self._stamp:
            _close(self._open)
            self._open.append(self._from_the_cache(stamp) or self._built(stamp))
            self._stamp = stamp
        return self._open[0]

    def _from_the_cache(self, stamp: str) -> sqlite3.Connection | None:
        path = os.path.join(self._folder, CACHE)
        if not os.path.isfile(path):
            return None
        db = sqlite3.connect(path, check_same_thread=False)
        with suppress(sqlite3.DatabaseError):
            (built,) = db.execute("SELECT stamp FROM built").fetchone() or [None]
            if built == f"{stamp} {os.path.getsize(path)}":
                return db
        db.close()
        return None

    def _built(self, stamp: str) -> sqlite3.Connection:
        """If the folder cannot be written to, the index stays in a temporary file."""
        db = sqlite3.connect("", check_same_thread=False)
        try:
            _fill(db, self._folder, self._chunk_length, stamp)
        except BaseException:
            db.close()
            raise
        path = os.path.join(self._folder, CACHE)
        with suppress(OSError, sqlite3.Error):
            with suppress(FileNotFoundError):
                os.unlink(path)
            with closing(sqlite3.connect(path)) as cache:  # a copy that is cut short is rolled back
                db.backup(cache)
        return db


def _covers(paths: set[str]) -> bool:
    """A mirror with nothing but subfolders, and their own first pages, has not seen all of a folder."""
    subfolders = {path.partition("/")[0] for path in paths if "/" in path}
    return any("/" not in path and path not in subfolders for path in paths)


def _close(connections: list[sqlite3.Connection]) -> None:
    while connections:
        connections.pop().close()


def _fill(db: sqlite3.Connection, folder: str, chunk_length: int, stamp: str) -> None:
    try:
        db.executescript(_SCHEMA)
    except sqlite3.OperationalError as error:
        raise ConfigError(f"this Python's SQLite has no full-text search (FTS5): {error}") from None
    for item in items_in(folder):
        urls = [(item["url"], False), *((alias, True) for alias in item["crawl"].get("aliases") or ())]
        db.executemany("INSERT OR IGNORE INTO urls VALUES (?, ?)", urls)
        for chunk in chunks_of_item(item, chunk_length):
            page = without_anchor(chunk.url)
            weight = relevance.weight_of_passage(len(chunk.text), sum(len(link.text) for link in chunk.links))
            values = chunk.url, page, weight * relevance.weight_of(page), msgspec.json.encode(chunk)
            row = db.execute("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?)", values).lastrowid
            *above, heading = chunk.headings or (chunk.title or "",)
            texts = map(relevance.as_indexed, (heading, " ".join(above), chunk.text))
            db.execute("INSERT INTO words (rowid, heading, place, text) VALUES (?, ?, ?, ?)", (row, *texts))
    db.execute("INSERT INTO words (words) VALUES ('optimize')")
    # With its size in the stamp, a cache that has been cut short is known as such.
    db.execute("INSERT INTO built VALUES (?)", [stamp + " " * 30])
    db.commit()
    (pages,), (size,) = (db.execute(f"PRAGMA {name}").fetchone() for name in ("page_count", "page_size"))
    db.execute("UPDATE built SET stamp = ?", [f"{stamp} {pages * size}"])
    db.commit()


def _ranked(db: sqlite3.Connection, words: str, most: int) -> list[tuple[int, str, str, float]]:
    # Each phrase is only letters, digits and spaces, and is quoted. So none of a user's words is an operator.
    query = " OR ".join(f'"{phrase}"' for phrase in relevance.phrases_of(words))
    return db.execute(_RANKED, (query, most)).fetchall() if query else []


def _chunk_at(db: sqlite3.Connection, row: int) -> Chunk:
    return msgspec.json.decode(db.execute("SELECT json FROM chunks WHERE id = ?", [row]).fetchone()[0], type=Chunk)
