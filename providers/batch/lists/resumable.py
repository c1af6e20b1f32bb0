"""One run through a list, which takes up from what its output file already has."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing

from ...reader.attempts import Plan
from ...rules.secrets import Secrets
from ..item import BatchItem
from ..journal import Journal
from ..line import Line
from ..options_digest import text_options_digest
from .backlog import OPTIONS_KEY, Backlog


class ResumableList:
    """With no `path`, nothing was done before, and no line is stored."""

    def __init__(self, urls: Iterable[str], secrets: Secrets, plan: Plan, path: str | None) -> None:
        self._options_digest = text_options_digest(plan)
        self._journal: Journal | None = None
        with ExitStack() as stack:
            self.pending = stack.enter_context(closing(Backlog(urls, secrets)))
            if path is not None:
                self._journal = stack.enter_context(Journal(path))
                self.pending.resume(self._journal, self._options_digest)
            self.at_start = self.pending.counts()
            self._held = stack.pop_all()
        self.statuses = Counter[str]()  # of this run's items

    def record(self, item: BatchItem) -> Line:
        """Count the item, store its line, and return that."""
        line = item.to_dict()
        if self._options_digest:
            line[OPTIONS_KEY] = self._options_digest
        if self._journal is not None:
            self._journal.append(line)
        self.statuses[item.status] += 1
        return line

    def stored_lines(self) -> Iterator[Line]:
        """Those of earlier runs too."""
        if self._journal is not None:
            yield from self._journal.lines()

    @property
    def has_succeeded(self) -> bool:
        """Whether any URL was read. If this run had nothing to do, the earlier ones decide."""
        if self.statuses:
            return self.statuses["ok"] > 0
        return self.at_start.ok > 0 or self.at_start.listed == 0

    def close(self) -> None:
        self._held.close()
