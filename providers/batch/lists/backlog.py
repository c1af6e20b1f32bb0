"""The URLs of a list that are still to be read. They are indexed on disk, not in memory."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...rules.secrets import Secrets
from ..item import key_for, shown
from ..journal import Journal
from ..line import Line, failed_in_passing, key_of
from ..temporary_database import TemporaryDatabase
from .list_batch import resource_of

OPTIONS_KEY = "options_sha256"  # where a line has the `text_options_digest` of its run


class Counts(NamedTuple):
    listed: int
    done: int
    ok: int


class Backlog:
    """Once each and in their order, but that those which share a fetch come together."""

    def __init__(self, urls: Iterable[str], secrets: Secrets) -> None:
        self._db = TemporaryDatabase(
            "CREATE TABLE urls (url TEXT UNIQUE, key TEXT, old_key TEXT, resource TEXT, status TEXT);"
            "CREATE INDEX keys ON urls (key); CREATE INDEX old_keys ON urls (old_key)"
        )
        rows = ((url, key_for(url), _old_key(url, secrets), resource_of(url)) for url in urls)
        self._db.run_many("INSERT OR IGNORE INTO urls VALUES (?, ?, ?, ?, NULL)", rows)
        shared = "SELECT old_key FROM urls WHERE old_key NOT NULL GROUP BY old_key HAVING count(DISTINCT key) > 1"
        self._db.run(f"UPDATE urls SET old_key = NULL WHERE old_key IN ({shared})")

    def resume(self, journal: Journal, options_digest: str | None) -> None:
        """A listed URL is read again if it failed for a passing reason, or was read with other options."""

        def is_to_be_read_again(line: Line) -> bool:
            listed = self._db.row("SELECT 1 FROM urls WHERE key = :key OR old_key = :key", {"key": key_of(line)})
            had_other_options = line["status"] == "ok" and line.get(OPTIONS_KEY) != options_digest
            return (failed_in_passing(line) or had_other_options) and listed is not None

        journal.drop(is_to_be_read_again)
        rows = ({"status": line["status"], "key": key_of(line)} for line in journal.lines())
        self._db.run_many("UPDATE urls SET status = :status WHERE key = :key OR old_key = :key", rows)

    def counts(self) -> Counts:
        query = "SELECT count(*), count(status), count(CASE status WHEN 'ok' THEN 1 END) FROM urls"
        return Counts(*self._db.row(query))

    def __iter__(self) -> Iterator[str]:
        query = "SELECT url FROM urls WHERE status IS NULL ORDER BY min(rowid) OVER (PARTITION BY resource), rowid"
        return (url for (url,) in self._db.rows(query))

    def close(self) -> None:
        self._db.close()


def _old_key(url: str, secrets: Secrets) -> str | None:
    """Earlier releases stored no digest beside a scrubbed URL. Such a line counts if only one listed URL fits it."""
    key = key_for(secrets.url(shown(Secrets(), url)))
    if key == key_for(url):
        return None
    return key
