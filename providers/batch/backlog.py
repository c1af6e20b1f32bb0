"""The URLs of a list that are still to be read. They are indexed on disk, not in memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pinned_http import URL, Refused

from ..rules.secrets import Secrets
from .batch import resource_of
from .item import failed_in_passing, shown
from .journal import Journal, Line


class Counts(NamedTuple):
    listed: int
    done: int
    ok: int


class Backlog:
    """Once each and in their order, but that those which share a fetch come together."""

    def __init__(self, urls: Iterable[str], secrets: Secrets) -> None:
        self._db = sqlite3.connect("")  # a temporary file that SQLite removes
        self._db.execute("CREATE TABLE urls (url TEXT UNIQUE, name TEXT, resource TEXT, status TEXT)")
        self._db.execute("CREATE INDEX names ON urls (name)")
        rows = ((url, _name(shown(secrets, url)), resource_of(url)) for url in urls)
        self._db.executemany("INSERT OR IGNORE INTO urls VALUES (?, ?, ?, NULL)", rows)

    def resume(self, journal: Journal) -> None:
        """A listed URL that failed for a passing reason loses its line, and is read again."""

        def again(line: Line) -> bool:
            listed = self._db.execute("SELECT 1 FROM urls WHERE name = ?", [_name(line["url"])])
            return failed_in_passing(line) and listed.fetchone() is not None

        journal.drop(again)
        rows = ((line["status"], _name(line["url"])) for line in journal.lines())
        self._db.executemany("UPDATE urls SET status = ? WHERE name = ?", rows)

    def counts(self) -> Counts:
        query = "SELECT count(*), count(status), count(CASE status WHEN 'ok' THEN 1 END) FROM urls"
        return Counts(*self._db.execute(query).fetchone())

    def __iter__(self) -> Iterator[str]:
        query = "SELECT url FROM urls WHERE status IS NULL ORDER BY min(rowid) OVER (PARTITION BY resource), rowid"
        return (url for (url,) in self._db.execute(query))

    def close(self) -> None:
        self._db.close()


def _name(url: str) -> str:
    """By which a line is known again, however the URL was spelled."""
    try:
        return str(URL.parse(url))
    except Refused:
        return url.encode(errors="replace").decode()
