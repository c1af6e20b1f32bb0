"""The URLs that a crawl has met. They are on disk, so memory stays flat.

They are given out level by level, and sorted within a level. So the same site gives the same pages under a limit,
however the fetches happen to finish.
"""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from pinned_http import URL


class FrontierEntry(NamedTuple):
    url: URL
    depth: int
    is_sitemap: bool
    after_public: bool  # a public server had a say in it
    tries: int

    @property
    def level(self) -> tuple[int, bool]:
        return self.depth, not self.is_sitemap


class Frontier:
    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)  # a temporary file that SQLite removes
        columns = "url TEXT, depth INT, sitemap INT, after_public INT, tries INT, open INT"
        self._db.execute(f"CREATE TABLE urls ({columns}, UNIQUE (url, sitemap))")
        self._db.execute("CREATE INDEX turns ON urls (depth, sitemap DESC, url) WHERE open")
        self.waiting = 0

    def add(
        self, urls: Iterable[URL], depth: int, after_public: bool, *, sitemaps: bool = False, seen: bool = False
    ) -> None:
        rows = ((str(url), depth, sitemaps, after_public, not seen) for url in urls)
        added = self._db.executemany("INSERT OR IGNORE INTO urls VALUES (?, ?, ?, ?, 0, ?)", rows).rowcount
        self.waiting += 0 if seen else max(added, 0)

    def first(self) -> FrontierEntry | None:
        columns = "url, depth, sitemap, after_public, tries"
        query = f"SELECT {columns} FROM urls WHERE open ORDER BY depth, sitemap DESC, url LIMIT 1"
        row = self._db.execute(query).fetchone()
        return FrontierEntry(URL.parse(row[0]), row[1], bool(row[2]), bool(row[3]), row[4]) if row else None

    def mark(self, found: FrontierEntry, *, again: bool = False) -> None:
        self._db.execute(
            "UPDATE urls SET open = ?, tries = tries + ?, after_public = ? WHERE url = ? AND sitemap = ?",
            (again, again, found.after_public, str(found.url), found.is_sitemap),
        )
        self.waiting += 1 if again else -1

    def close(self) -> None:
        self._db.close()
