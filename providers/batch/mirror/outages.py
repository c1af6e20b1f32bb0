"""What looks like a change of one page may be an outage of the site. So some changes wait for the end of the run.

A page that lost its text, or is gone, is held back. Once all pages have answered, each held change is made or refused.
"""

import json
import re
from collections.abc import Iterator
from urllib.parse import unquote

from ...rules.digests import digest
from ..temporary_database import TemporaryDatabase
from . import older_formats
from .index_entry import IndexEntry

GONE_ONCE, STAND_IN = "gone_once", "stand_in"
_KEEPS_ITS_TEXT = 0.7  # of its words
_MANY = 3  # pages
_TARGET = re.compile(r"\]\([^\s()]*+\)")
_SCHEMA = """
CREATE TABLE held (key TEXT PRIMARY KEY, url TEXT, line TEXT, was TEXT, became TEXT, is_unlinked INT);
CREATE INDEX urls ON held (url);
CREATE INDEX alike ON held (became);
"""
_NOT_FOUND = "not found"
_A_TEXT = "sha256:"
# Pages that now lead to a page that has lost its own text have, in effect, turned into its new one.
_FOLLOW_MOVES = f"""
UPDATE held SET became = coalesce(
    (SELECT other.became FROM held AS other
     WHERE other.url = held.became AND other.became LIKE '{_A_TEXT}%' AND NOT other.is_unlinked),
    became
)
"""
_SAME_TEXT = (
    "many pages now give this same text, so it was taken for a notice, and its file was kept; if it is the page, "
    "delete the file"
)
_MOST_ARE_GONE = "most of the saved pages are gone at once, so its file is kept until a later run finds the same"


class HeldChanges:
    def __init__(self) -> None:
        self._db = TemporaryDatabase(_SCHEMA)

    def hold_if_rewritten(self, old: IndexEntry, new: IndexEntry, gone: IndexEntry | None = None) -> bool:
        """`gone` is given for a route that nothing links to. It can answer no 404, so losing its text says that."""
        before, after = _words_of(old), _words_of(new)
        if len(before & after) >= _KEEPS_ITS_TEXT * len(before):
            return False
        self._hold(old, gone or new, became=_digest_of(after), is_unlinked=gone is not None)
        return True

    def hold_if_gone_anew(self, old: IndexEntry, new: IndexEntry, moved_to: str | None) -> bool:
        """`moved_to` is the URL that it leads to now, if it is not simply gone."""
        if old.facts.reason == GONE_ONCE:
            return False
        self._hold(old, new, became=moved_to or _NOT_FOUND)
        return True

    def decided(self, saved_before: int) -> Iterator[tuple[str, IndexEntry | tuple[str, str]]]:
        """Yield each page's key with its new entry, or with the reason and the problem for which its file stays.

        `saved_before` is how many of the pages that this run has dealt with had a file.
        """
        self._db.run(_FOLLOW_MOVES)
        query = "SELECT key, line, became, is_unlinked FROM held ORDER BY rowid"
        counts = dict(self._db.rows("SELECT became, count(DISTINCT was) FROM held GROUP BY became"))
        of_linked_pages = {became for (became,) in self._db.rows("SELECT became FROM held WHERE NOT is_unlinked")}
        # Pages that each move to a place of their own are a site that has been rearranged.
        vanished = self._db.row(
            "SELECT count(*) FROM held WHERE became = ? OR became IN "
            "(SELECT became FROM held WHERE became LIKE 'http%' GROUP BY became HAVING count(*) >= ?)",
            (_NOT_FOUND, _MANY),
        )[0]
        for key, line, became, is_unlinked in self._db.rows(query):
            entry = older_formats.entry_of(json.loads(line))
            is_one_of_many = counts[became] >= min(_MANY, max(saved_before, 2))
            if is_unlinked:  # A notice in the place of the page that linked to it has no links either.
                yield key, (STAND_IN, _SAME_TEXT) if became in of_linked_pages else entry
            elif became.startswith(_A_TEXT):
                yield key, (STAND_IN, _SAME_TEXT) if is_one_of_many else entry
            elif 2 * vanished > saved_before and (became == _NOT_FOUND or is_one_of_many):
                yield key, (GONE_ONCE, _MOST_ARE_GONE)
            else:
                yield key, entry

    def close(self) -> None:
        self._db.close()

    def _hold(self, old: IndexEntry, new: IndexEntry, became: str, *, is_unlinked: bool = False) -> None:
        was = digest(old.page.markdown.encode(errors="replace"))
        values = old.key, old.item.url, json.dumps(new.to_line()), was, became, is_unlinked
        self._db.run("INSERT OR REPLACE INTO held VALUES (?, ?, ?, ?, ?, ?)", values)


def _words_of(entry: IndexEntry) -> set[str]:
    """A notice may have the time, a request's id or the page's own path in it."""
    url = unquote(entry.item.url)
    text = _TARGET.sub(" ", entry.page.markdown).replace(url, " ")
    text = re.sub(r"(?<!\S)/\S*", " ", text)
    return {word for word in re.findall(r"\w+", text) if word.isalpha()}


def _digest_of(words: set[str]) -> str:
    return digest(" ".join(sorted(words)).encode(errors="replace"))
