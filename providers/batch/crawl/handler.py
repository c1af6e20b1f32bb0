"""What is done with a crawl's pages. A plain crawl makes items of them, and a mirror saves them."""

from collections.abc import Iterator
from typing import Protocol

from ...rules.bounds import NOT_A_PAGE
from ..item import BatchItem, item_for
from .frontier import FrontierEntry
from .jobs import CrawlJob
from .outcome import CrawlOutcome
from .traversal import Traversal


class PageHandler(Protocol):
    def work_for(self, entry: FrontierEntry) -> CrawlJob | CrawlOutcome:
        """Return the job that finds a page's outcome, or the outcome if it is known already."""

    def settle(self, entry: FrontierEntry, outcome: CrawlOutcome) -> BatchItem | None:
        """Tell the traversal of the outcome, and return the item to yield for it, if there is one."""

    def further_entries(self) -> Iterator[FrontierEntry]:
        """Yield what is to be fetched once the traversal has ended."""


class ItemHandler:
    """It makes one item for each page, however many URLs lead to it."""

    def __init__(self, traversal: Traversal) -> None:
        self._traversal = traversal
        self._count = 0

    def work_for(self, entry: FrontierEntry) -> CrawlJob:
        return CrawlJob(entry, self._traversal.bounds)

    def settle(self, entry: FrontierEntry, outcome: CrawlOutcome) -> BatchItem | None:
        if entry.is_start:
            start = entry.url
            if outcome.page or outcome.discovery.links:
                start = outcome.discovery.final
            self._traversal.begin_at(start, outcome)

        known_as = self._traversal.add_page(entry, outcome)
        if known_as is not None or (outcome.error and outcome.error.reason == NOT_A_PAGE):
            return None
        item = item_for(self._count, str(entry.url), self._traversal.secrets, outcome.page, outcome.error)
        self._count += 1
        return item

    def further_entries(self) -> Iterator[FrontierEntry]:
        return iter(())
