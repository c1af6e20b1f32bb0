"""A database for one run. It is in a temporary file, so that memory stays flat, or else in memory."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pinned_http import Failed

Values = Sequence[object] | Mapping[str, object]


class TemporaryDatabase:
    def __init__(self, schema: str) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)  # a temporary file that SQLite removes
        try:  # SQLite opens the file only once its cache is full
            self._db.executescript(
                "PRAGMA cache_size = 1; CREATE TABLE probe AS SELECT zeroblob(200000); DROP TABLE probe;"
                "PRAGMA cache_size = -2000"
            )
        except sqlite3.OperationalError:
            self._db.close()
            self._db = sqlite3.connect(":memory:", check_same_thread=False)
            self._db.execute("PRAGMA temp_store = MEMORY")
        self._db.executescript(schema)

    def run(self, statement: str, values: Values = ()) -> int:
        return self.run_many(statement, [values])

    def run_many(self, statement: str, rows: Iterable[Values]) -> int:
        """Return how many rows it changed."""
        with _explained():
            return max(self._db.executemany(statement, rows).rowcount, 0)

    def rows(self, query: str, values: Values = ()) -> Iterator[Any]:
        with _explained():
            cursor = self._db.execute(query, values)
            yield from iter(cursor.fetchone, None)

    def row(self, query: str, values: Values = ()) -> Any:
        with _explained():
            return self._db.execute(query, values).fetchone()

    def close(self) -> None:
        self._db.close()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        failure = Failed(f"cannot write a temporary file: {error}", reason="write_failed")
        raise failure.advise("set TMPDIR to a folder that has room") from None
