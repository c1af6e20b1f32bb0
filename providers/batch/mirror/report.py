"""What a mirror tells its caller: while it runs, and at the end."""

from collections import Counter
from typing import NamedTuple

from .index_entry import Change, IndexEntry


class Listener:
    """It does nothing, unless a subclass does."""

    def scope(self, words: str) -> None: ...

    def warning(self, words: str) -> None: ...

    def limit(self, words: str) -> None: ...

    def settled(self, entry: IndexEntry) -> None: ...

    def finished(self, entry: IndexEntry, before: IndexEntry | None) -> None:
        """For each line of the new index, with the one that the last index had for its page."""

    def progress(self, done: int, waiting: int) -> None: ...


class Summary(NamedTuple):
    changes: Counter[Change]
    skipped: Counter[str]  # by reason, with the links that were not followed
    limit: str | None
    all_refused: bool
