"""A crawl: a batch whose pages give it more URLs.

It makes a job of each entry that the traversal gives, tries again where the server asks for that, and settles the
outcomes in an order that does not depend on which fetch happened to finish first.
"""

import logging
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pinned_http import URL, Error, HttpStatus

from ...fetch.calls import Runtime
from ...fetch.events import LOGGER
from ...reader.reader import Reader
from ...rules import aliases
from ..batch import Batch
from ..item import BatchItem
from ..jobs import Job, Outcome
from .frontier import FrontierEntry
from .handler import ItemHandler, PageHandler
from .jobs import CrawlJob, ListJob
from .options import CrawlOptions
from .outcome import CrawlOutcome
from .traversal import Traversal, Warnings

_WINDOW = 64
_MAX_UNSETTLED = 2 * _WINDOW
_MAX_RETRIES = 3
_LONGEST_WAIT = 300  # seconds
_WAIT_AFTER_429 = 5  # seconds, if the server names none


@dataclass(slots=True, repr=False)
class _Unsettled:
    """A URL that has been given out. Of those that may be one page, the first to start is the first to be settled."""

    family: str
    outcome: CrawlOutcome | None = None
    retries: int = 0


class _LoggedWarnings:
    def warn(self, message: str) -> None:
        logging.getLogger(LOGGER).warning("%s", message)

    def warn_of_limit(self, limit: str) -> None:
        self.warn(f"{limit}; raise max_pages or max_depth for more")


class Crawl(Batch):
    """Unless it is told otherwise, it yields an item for each page and logs its warnings."""

    def __init__(
        self,
        runtime: Runtime,
        reader: Reader,
        url: str | URL,
        options: CrawlOptions,
        *,
        handler: PageHandler | None = None,
        warnings: Warnings | None = None,
    ) -> None:
        super().__init__(runtime, reader, _WINDOW, options)
        self.traversal = Traversal(runtime, self.job_options.call, url, options, warnings or _LoggedWarnings())
        self._handler = handler or ItemHandler(self.traversal)
        self._unsettled: dict[FrontierEntry, _Unsettled] = {}
        self._to_retry: deque[Job] = deque()
        self._ready: deque[BatchItem] = deque()
        self._further_entries: Iterator[FrontierEntry] | None = None  # set once the traversal has ended

    def next_job(self) -> Job | None:
        if self._to_retry:
            return self._to_retry.popleft()
        while len(self._unsettled) < _MAX_UNSETTLED:
            entry = self._next_entry()
            if entry is None:
                break
            self._unsettled[entry] = _Unsettled(aliases.family(entry.url))
            if entry.is_list:
                return ListJob(entry, self.traversal.bounds, self.traversal.max_pages)
            work = self._handler.work_for(entry)
            if isinstance(work, CrawlJob):
                return work
            self._finish(entry, work)
        return None

    def items(self, job: Job, outcome: Outcome) -> Iterator[BatchItem]:
        assert isinstance(job, CrawlJob | ListJob)
        outcome = CrawlOutcome.of(outcome, job.entry.url)
        wait = _wait_asked_for(outcome.error)
        self.scheduler.slow_down(job, time.monotonic(), outcome.crawl_delay, min(wait, _LONGEST_WAIT))
        if 0 < wait <= _LONGEST_WAIT and self._unsettled[job.entry].retries < _MAX_RETRIES:
            self._retry(job, outcome)
        else:
            self._finish(job.entry, outcome)
        while self._ready:
            yield self._ready.popleft()

    def close(self) -> None:
        self.traversal.close()

    def _next_entry(self) -> FrontierEntry | None:
        if self._further_entries is None:
            is_busy = bool(self._unsettled)
            entry = self.traversal.next_entry(is_busy=is_busy)
            if entry is not None or is_busy:
                return entry
            self._further_entries = self._handler.further_entries()
        return next(self._further_entries, None)

    def _retry(self, job: CrawlJob | ListJob, outcome: CrawlOutcome) -> None:
        unsettled = self._unsettled.pop(job.entry)
        unsettled.retries += 1
        # If a public server has answered, the next try must not go inside either.
        entry = job.entry._replace(after_public=outcome.been_public)
        self._unsettled[entry] = unsettled
        self._to_retry.append(replace(job, entry=entry))

    def _finish(self, finished: FrontierEntry, outcome: CrawlOutcome) -> None:
        """Note the outcome, and settle each entry that no longer waits for an earlier one of its family."""
        self._unsettled[finished].outcome = outcome
        waiting_families = set()
        for entry, unsettled in list(self._unsettled.items()):
            if unsettled.outcome is None or unsettled.family in waiting_families:
                waiting_families.add(unsettled.family)
            else:
                del self._unsettled[entry]
                self._settle(entry, unsettled.outcome)

    def _settle(self, entry: FrontierEntry, outcome: CrawlOutcome) -> None:
        if entry.is_list:
            self.traversal.add_list(entry, outcome)
            return
        item = self._handler.settle(entry, outcome)
        if item is not None:
            self._ready.append(item)


def _wait_asked_for(error: Error | None) -> float:
    """Return the seconds after which the server may answer better, or 0."""
    if not (isinstance(error, HttpStatus) and error.retryable):
        return 0
    if error.retry_after:
        return error.retry_after
    if error.status_code == 429:
        return _WAIT_AFTER_429
    return 0
