"""What looks like a change of one page may be an outage of the site. So some changes wait for the end of the run.

A page that lost its text, or is gone, is held back. Once all pages have answered, each held change is made or refused.
A notice is known by this: pages that said different things now say the same.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from enum import IntEnum, auto
from typing import NamedTuple
from urllib.parse import unquote

from ...rules.digests import digest
from ..temporary_database import TemporaryDatabase
from . import older_formats
from .index_entry import IndexEntry

GONE_ONCE, STAND_IN = "gone_once", "stand_in"
_KEEPS_ITS_TEXT = 0.7  # the share of its old words that it still has
_MOSTLY_OLD = 0.5  # the share of its new words that it had
_MANY = 3  # pages
_STRAY_WORDS = 3  # that one copy of a notice may have of its own, such as a request's id
_TARGET = re.compile(r"\]\([^\s()]*+\)")
_PATH = re.compile(r"(?<!\S)/\S*")
_WORD = re.compile(r"[^\W\d_]+")
_WITH_A_DIGIT = re.compile(r"(?<![!-~])[!-/:-~]*+[0-9][!-~]*+")
_SAME_TEXT = (
    "many pages now give this same text, so it was taken for a notice, and its file was kept; if it is the page, "
    "delete the file"
)
_MOST_ARE_GONE = "most of the saved pages are gone at once, so its file is kept until a later run finds the same"


class _Kind(IntEnum):
    REWRITTEN = auto()
    UNLINKED = auto()  # a route that nothing links to, and that has lost its text
    NEW = auto()
    GONE = auto()
    GONE_AGAIN = auto()


# `text` is a digest of the page's text, and `gist` one of its words, without figures and stray words.
_SCHEMA = """
CREATE TABLE held (
    key TEXT PRIMARY KEY, kind INT, url TEXT, line TEXT, old_text TEXT, old_gist TEXT,
    text TEXT, gist TEXT, words TEXT, new_words TEXT, moved_to TEXT
);
CREATE INDEX urls ON held (url);
CREATE INDEX moves ON held (moved_to);
"""
# A page that leads to another has, in effect, turned into that one's text.
_FOLLOW_MOVES = """
UPDATE held SET (text, gist) = (SELECT text, gist FROM held AS other WHERE other.url = held.moved_to AND kind IN (?, ?))
WHERE moved_to NOT NULL
"""
# Pages that each move to a place of their own are a site that has been rearranged.
_COMMON_PLACES = f"SELECT moved_to FROM held WHERE moved_to NOT NULL GROUP BY moved_to HAVING count(*) >= {_MANY}"
_VANISHED = f"kind >= {_Kind.GONE:d} AND (moved_to IS NULL OR moved_to IN ({_COMMON_PLACES}))"


class Refusal(NamedTuple):
    """Why a change is not made."""

    reason: str
    problem: str
    is_of_a_new_page: bool = False


class _Said(NamedTuple):
    text: str  # a digest
    words: frozenset[str]


class HeldChanges:
    def __init__(self) -> None:
        self._db = TemporaryDatabase(_SCHEMA)

    def hold_if_rewritten(self, old: IndexEntry, new: IndexEntry, gone: IndexEntry | None = None) -> bool:
        """`gone` is given for a route that nothing links to. It can answer no 404, so losing its text says that."""
        before, after = _said_by(old, old), _said_by(new, old)
        kept = len(before.words & after.words)
        if kept and kept >= max(_KEEPS_ITS_TEXT * len(before.words), _MOSTLY_OLD * len(after.words)):
            return False
        self._hold(_Kind.UNLINKED if gone else _Kind.REWRITTEN, old, gone or new, before, after)
        return True

    def hold_gone(self, old: IndexEntry, new: IndexEntry, moved_to: str | None) -> None:
        """`moved_to` is the URL that it leads to now, if it is not simply gone."""
        kind = _Kind.GONE_AGAIN if old.facts.reason == GONE_ONCE else _Kind.GONE
        self._hold(kind, old, new, _said_by(old, old), None, moved_to)

    def watch_new(self, entry: IndexEntry) -> None:
        """It has been saved, and is taken back if it turns out to be the notice."""
        self._hold(_Kind.NEW, entry, None, _Said("", frozenset()), _said_by(entry, None))

    def decided(self, saved_before: int) -> Iterator[tuple[str, IndexEntry | Refusal]]:
        """Yield each page's key with its new entry, or with why things stay as they were.

        `saved_before` is how many of the pages that this run has dealt with had a file.
        """
        if self._db.row("SELECT 1 FROM held WHERE kind != ?", [_Kind.NEW]) is None:
            return
        (vanished,) = self._db.row(f"SELECT count(*) FROM held WHERE {_VANISHED}")
        are_most_gone = 2 * vanished > saved_before
        self._find_gists()
        self._db.run(_FOLLOW_MOVES, (_Kind.REWRITTEN, _Kind.NEW if are_most_gone else _Kind.REWRITTEN))
        notices = self._notices(min(_MANY, max(saved_before, 2)))
        query = f"SELECT key, kind, line, text, gist, {_VANISHED} FROM held ORDER BY rowid"
        for key, kind, line, text, gist, has_vanished in self._db.rows(query):
            if text in notices or gist in notices:
                yield key, Refusal(STAND_IN, _SAME_TEXT, is_of_a_new_page=kind == _Kind.NEW)
            elif are_most_gone and has_vanished and kind == _Kind.GONE:
                yield key, Refusal(GONE_ONCE, _MOST_ARE_GONE)
            elif line is not None:
                yield key, older_formats.entry_of(json.loads(line))

    def close(self) -> None:
        self._db.close()

    def _find_gists(self) -> None:
        """A word is stray if only one page has it, and did not have it before."""
        query = "SELECT key, words, new_words FROM held WHERE words NOT NULL ORDER BY rowid"
        pages_with = Counter(word for _, words, _ in self._db.rows(query) for word in words.split())
        for key, words, new_words in self._db.rows(query):
            stray = {word for word in new_words.split() if pages_with[word] == 1}
            gist = frozenset(words.split())
            if len(stray) <= min(_STRAY_WORDS, len(gist) / 3):
                gist -= stray
            self._db.run("UPDATE held SET gist = ? WHERE key = ?", (_gist_of(gist), key))

    def _notices(self, many: int) -> set[str]:
        """Return their digests. Pages from one template had one gist before too, so that is no sign."""
        found: set[str] = set()
        for column in ("text", "gist"):
            query = (
                f"SELECT {column} FROM held WHERE {column} NOT NULL AND kind NOT IN (?, ?) "
                f"GROUP BY {column} HAVING count(DISTINCT old_{column}) >= ?"
            )
            found.update(each for (each,) in self._db.rows(query, (_Kind.NEW, _Kind.UNLINKED, many)))
        return found

    def _hold(
        self, kind: _Kind, old: IndexEntry, new: IndexEntry | None, before: _Said, after: _Said | None,
        moved_to: str | None = None,
    ) -> None:  # fmt: skip
        line = new and json.dumps(new.to_line())
        old_text = digest(old.page.markdown.encode(errors="replace"))
        text = words = new_words = None
        if after is not None:
            text, words, new_words = after.text, " ".join(after.words), " ".join(after.words - before.words)
        values = old.key, kind, old.item.url, line, old_text, _gist_of(before.words), text, words, new_words, moved_to
        self._db.run("INSERT OR REPLACE INTO held VALUES (?, ?, ?, ?, ?, ?, ?, NULL, ?, ?, ?)", values)


def _said_by(entry: IndexEntry, old: IndexEntry | None) -> _Said:
    """A notice may have the page's own title or path in it, and the time or an id."""
    text = _TARGET.sub(" ", entry.page.markdown).replace(unquote(entry.item.url), " ")
    if old is not None:
        heading = old.page.markdown.partition("\n")[0]
        text = text.replace(heading, " ") if heading.startswith("# ") else text
    text = " ".join(_PATH.sub(" ", text).split())
    words = _WITH_A_DIGIT.sub(" ", text)
    if old is not None and old.page.title:
        words = re.sub(rf"\b{re.escape(old.page.title)}\b", " ", words)
    return _Said(digest(text.encode(errors="replace")), frozenset(_WORD.findall(words)))


def _gist_of(words: frozenset[str]) -> str:
    return "gist " + digest(" ".join(sorted(words)).encode(errors="replace"))
