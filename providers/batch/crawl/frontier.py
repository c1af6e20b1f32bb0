"""The URLs that a crawl has met, and which of them are one page.

They are given out level by level, and sorted within a level. So the same site gives the same pages under a limit,
however the fetches happen to finish.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from pinned_http import URL

from ...rules.aliases import family
from ..temporary_database import TemporaryDatabase

MAX_ALIASES = 100

_SCHEMA = """
CREATE TABLE urls (url TEXT, is_list INT, depth INT, role INT, after_public INT, open INT, UNIQUE (url, is_list));
CREATE INDEX turns ON urls (is_list, depth, role, url) WHERE open;
CREATE TABLE skipped (url TEXT PRIMARY KEY, reason TEXT);
CREATE TABLE pages (url TEXT PRIMARY KEY, family TEXT, likeness TEXT, is_source INT, query TEXT);
CREATE INDEX alike ON pages (family, likeness);
CREATE INDEX twins ON pages (family, query);
CREATE TABLE aliases (url TEXT PRIMARY KEY, page TEXT);
CREATE INDEX named ON aliases (page);
"""


class Role(IntEnum):
    """In the order that they are taken, within a level."""

    LIST = 0  # a sitemap or the like, which the site named
    ROBOTS = 1  # it names lists, so it comes before the guesses
    USUAL_LIST = 2  # one that may well not be there
    PAGE = 3
    SOURCE = 4  # a listed Markdown file, which may be another form of a page
    RECHECK = 5  # a saved page that the crawl did not come to


class FrontierEntry(NamedTuple):
    url: URL
    depth: int
    role: Role
    after_public: bool  # a public server had a say in it

    @property
    def is_list(self) -> bool:
        return self.role < Role.PAGE

    @property
    def is_start(self) -> bool:
        return not self.depth and self.role is Role.PAGE


class Frontier:
    def __init__(self) -> None:
        self._db = TemporaryDatabase(_SCHEMA)
        self.waiting = 0  # pages, and not lists

    def add(self, urls: Iterable[URL], depth: int, role: Role, after_public: bool) -> None:
        rows = ((str(url), role < Role.PAGE, depth, role, after_public) for url in urls)
        added = self._db.run_many("INSERT OR IGNORE INTO urls VALUES (?, ?, ?, ?, ?, 1)", rows)
        if role >= Role.PAGE:
            self.waiting += added

    def add_named_lists(self, urls: Sequence[URL], after_public: bool) -> None:
        """One that had only been guessed at counts as named from now on."""
        self.add(urls, 1, Role.LIST, after_public)
        rows = ((Role.LIST, after_public, str(url)) for url in urls)
        self._db.run_many("UPDATE urls SET role = ?, after_public = after_public OR ? WHERE url = ? AND is_list", rows)

    def first(self, *, lists: bool) -> FrontierEntry | None:
        """Return the entry whose turn it is. With `lists`, any list comes before the pages."""
        query = "SELECT url, depth, role, after_public FROM urls WHERE open AND is_list = ? ORDER BY depth, role, url"
        row = None
        if lists:
            row = self._db.row(f"{query} LIMIT 1", [True])
        if row is None:
            row = self._db.row(f"{query} LIMIT 1", [False])
        if row is None:
            return None
        url, depth, role, after_public = row
        return FrontierEntry(URL.parse(url), depth, Role(role), bool(after_public))

    def take(self, url: URL, *, is_list: bool = False) -> None:
        """It is not given out, or not again."""
        row = str(url), is_list
        closed = self._db.run("UPDATE urls SET open = 0 WHERE url = ? AND is_list = ? AND open", row)
        if not is_list:
            self.waiting -= closed
        self._db.run("INSERT OR IGNORE INTO urls VALUES (?, ?, 0, 0, 0, 0)", row)

    def is_taken(self, url: URL) -> bool:
        return self._db.row("SELECT 1 FROM urls WHERE url = ? AND is_list = 0 AND NOT open", [str(url)]) is not None

    def skip(self, reasons: Iterable[tuple[URL, str]]) -> None:
        self._db.run_many("INSERT OR IGNORE INTO skipped VALUES (?, ?)", ((str(url), why) for url, why in reasons))

    def skipped(self) -> Counter[str]:
        """Count the URLs that gave no page of their own, by reason."""
        others = "url NOT IN (SELECT url FROM pages)"
        query = (
            f"SELECT reason, count(*) FROM skipped WHERE {others} AND url NOT IN (SELECT url FROM aliases) GROUP BY 1"
        )
        (aliases,) = self._db.row(f"SELECT count(*) FROM aliases WHERE {others}")
        counts = {**dict(self._db.rows(query)), "alias": aliases, "crawl_limit": self.waiting}
        return Counter({reason: count for reason, count in counts.items() if count > 0})

    def add_page(self, url: URL, likeness: str | None, is_source: bool) -> None:
        row = str(url), family(url), likeness, is_source, url.query or ""
        self._db.run("INSERT OR IGNORE INTO pages VALUES (?, ?, ?, ?, ?)", row)

    def known_as(self, url: URL, likeness: str | None, is_source: bool) -> URL | None:
        """Return the URL under which the crawl already has this page: the same text, or its HTML or Markdown form."""
        values = {"url": str(url), "family": family(url), "like": likeness, "is": is_source, "query": url.query or ""}
        for where in (
            "url = :url",
            "family = :family AND likeness = :like",
            "family = :family AND query = :query AND is_source != :is AND likeness NOT NULL",
        ):
            row = self._db.row(f"SELECT url FROM pages WHERE {where} LIMIT 1", values)
            if row:
                return URL.parse(row[0])
        return None

    def add_aliases(self, pairs: Iterable[tuple[URL, URL]]) -> None:
        """Each is a URL, and the one that it stands for."""
        rows = ((str(url), str(page)) for url, page in pairs if url != page)
        self._db.run_many("INSERT OR IGNORE INTO aliases VALUES (?, ?)", rows)

    def aliases_of(self, page: URL) -> list[URL]:
        query = """
            WITH RECURSIVE names (url) AS (
                VALUES (:page) UNION SELECT aliases.url FROM aliases JOIN names ON page = names.url
                WHERE aliases.url NOT IN (SELECT url FROM pages)
            ) SELECT url FROM names WHERE url != :page ORDER BY length(url), url LIMIT :most
        """
        return [URL.parse(url) for (url,) in self._db.rows(query, {"page": str(page), "most": MAX_ALIASES})]

    def close(self) -> None:
        self._db.close()
