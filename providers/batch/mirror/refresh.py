"""Bringing a folder up to date with a site."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing
from itertools import islice

from pinned_http import URL

from ...fetch.calls import Runtime
from ...fetch.steps import anonymous_headers
from ...reader.reader import Reader
from ...rules.bounds import as_listed
from ..batch import Batch
from ..crawl.crawl import Crawl
from ..crawl.frontier import FrontierEntry
from ..crawl.jobs import CrawlJob
from ..crawl.options import CrawlOptions
from ..crawl.outcome import CrawlOutcome
from ..item import key_for
from ..options_digest import options_digest
from . import planner
from .final_index import write_index
from .folder import Folder
from .recorder import Recorder
from .report import Listener, Summary
from .run import Run

Drive = Callable[[Batch], Awaitable[None]]  # it runs a batch to its end, on threads or on tasks


async def refresh(
    runtime: Runtime, reader: Reader, url: str | URL, options: CrawlOptions, path: str, listener: Listener, drive: Drive
) -> Summary:
    """After a kill, it first fetches what that run did not come to, and then asks again for what it did."""
    folder = Folder(path)
    # The crawl is made first, so that no folder is left behind if the URL or an option is refused.
    with closing(_Crawler(runtime, reader, url, options, folder, listener)) as crawler, folder:
        if folder.resumed:
            with closing(_Crawler(runtime, reader, url, options, folder, listener, is_catching_up=True)) as catching_up:
                await drive(catching_up.crawl)
            folder.start_over()
        await drive(crawler.crawl)
        return await runtime.driver.offload(crawler.finish)


class _Crawler:
    """It runs one crawl, as that crawl's `PageHandler` and `Warnings`."""

    def __init__(
        self,
        runtime: Runtime,
        reader: Reader,
        url: str | URL,
        options: CrawlOptions,
        folder: Folder,
        listener: Listener,
        *,
        is_catching_up: bool = False,
    ) -> None:
        self.crawl = Crawl(runtime, reader, url, options, handler=self, warnings=self)
        traversal = self.crawl.traversal
        self.run = Run(
            folder=folder,
            traversal=traversal,
            listener=listener,
            given_bounds=traversal.bounds,
            start_key=key_for(str(as_listed(traversal.bounds.home))),
            options_digest=options_digest(self.crawl.job_options.plan, anonymous_headers(runtime.call({}))),
            is_catching_up=is_catching_up,
        )
        self._recorder = Recorder(self.run)

    def finish(self) -> Summary:
        self._recorder.settle_what_was_held()
        return write_index(self.run)

    def close(self) -> None:
        self._recorder.close()
        self.crawl.close()

    def work_for(self, entry: FrontierEntry) -> CrawlJob | CrawlOutcome:
        return planner.work_for(self.run, entry)

    def settle(self, entry: FrontierEntry, outcome: CrawlOutcome) -> None:
        self._recorder.settle(entry, outcome)

    def further_entries(self) -> Iterator[FrontierEntry]:
        if self.run.is_catching_up:
            return iter(())
        return islice(planner.rechecks(self.run), self.run.traversal.max_pages)

    def warn(self, message: str) -> None:
        if not self.run.is_catching_up:  # the run after it meets the same things
            self.run.listener.warning(message)

    def warn_of_limit(self, limit: str) -> None:
        """The summary has it."""
