"""A crawl folder's index: finding a URL's line, and keeping in it the URLs that the crawl goes on from.

The file shows no secret, and what it shows scrubbed is never read back. A URL whose secret is all in the origin that it
shares with its page is stored without that origin. Any other that holds a secret is not stored, so the line is marked
`partial`, and its page is fetched again in every run.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

from pinned_http import URL

from ..rules.bounds import all_listed, as_listed
from ..rules.secrets import REDACTED, Secrets
from .item import key_for, key_of
from .jobs import Leads
from .journal import Journal, Line


class Index:
    """An index file's lines by URL. Only their places are kept, and those on disk."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self._db = journal, sqlite3.connect("", check_same_thread=False)
        self._db.execute("CREATE TABLE lines (key TEXT PRIMARY KEY, place INT, met INT)")
        rows = ((key_of(line), place) for place, line in journal.placed_lines())
        self._db.executemany("INSERT OR REPLACE INTO lines VALUES (?, ?, 0)", rows)

    def get(self, key: str) -> Line | None:
        row = self._db.execute("SELECT place FROM lines WHERE key = ?", [key]).fetchone()
        return self._journal.line_at(row[0]) if row else None

    def meet(self, key: str) -> None:
        self._db.execute("UPDATE lines SET met = 1 WHERE key = ?", [key])

    def unmet(self) -> Iterator[Line]:
        return (self._journal.line_at(place) for (place,) in self._db.execute("SELECT place FROM lines WHERE NOT met"))

    def close(self) -> None:
        self._db.close()


def stored(url: URL, leads: Leads, secrets: Secrets) -> dict[str, Any]:
    """Return the keys of `crawl` that hold URLs, for the line of `url`."""

    def references(urls: Iterable[URL]) -> list[str | None]:
        return [_reference(each, url, secrets) for each in urls]

    (own, final), links, sitemaps = references([url, leads.final]), references(leads.links), references(leads.sitemaps)
    return {
        "own": own, "final": final, "links": list(filter(None, links)), "sitemaps": list(filter(None, sitemaps)),
        "partial": None in (final, *links, *sitemaps),
    }  # fmt: skip


def is_partial(line: Line) -> bool:
    """Earlier releases did not say. Their links cannot be trusted if the page's own URL was scrubbed."""
    return bool(line["crawl"].get("partial", REDACTED in (line["page"] or line)["url"]))


def leads_in(line: Line, url: URL) -> Leads:
    """Return as much as the line of `url` holds."""
    facts = line["crawl"]
    if "partial" not in facts and is_partial(line):
        return Leads(url)
    final = facts.get("final", (line["page"] or line)["url"])
    links, sitemaps = (all_listed(URL.parse(text, url) for text in facts[name]) for name in ("links", "sitemaps"))
    return Leads(as_listed(URL.parse(final, url)) if final else url, links, sitemaps)


def url_in(line: Line, start: URL) -> URL | None:
    """Return the real URL of a line, if the line and the crawl's start together give it."""
    own = line["crawl"].get("own", None if REDACTED in line["url"] else line["url"])
    return url if own and key_for(str(url := URL.parse(own, start))) == key_of(line) else None


def _reference(url: URL, base: URL, secrets: Secrets) -> str | None:
    if not (concealed := secrets.concealed_in(url)):
        return str(url)
    if concealed.segments or concealed.query or url.origin != base.origin:
        return None
    return f"/.{url.target}" if url.path.startswith("//") else url.target  # or it would be read as a host
