"""A crawl: a batch whose pages give it more URLs."""

import logging
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pinned_http import URL, HttpStatus, Refused

from ..fetch.calls import Runtime
from ..fetch.events import LOGGER
from ..reader.reader import Reader
from ..rules.bounds import Bounds, as_listed
from ..rules.credentials import Pairs
from ..rules.options import texts
from .batch import Batch
from .crawl_jobs import CrawlJob
from .frontier import Frontier, FrontierEntry
from .item import BatchItem, item_for
from .jobs import Job, Leads, Outcome
from .scheduler import BatchOptions

MAX_PAGES, MAX_DEPTH, MAX_SITEMAPS = 1000, 25, 1000
_TRIES, _LONGEST_WAIT, _UNSAID_WAIT = 3, 300, 5
_WINDOW = 64


class CrawlOptions(BatchOptions, total=False):
    max_pages: int
    max_depth: int
    include: str | Iterable[str] | None
    exclude: str | Iterable[str] | None


class Crawl(Batch):
    def __init__(self, runtime: Runtime, reader: Reader, url: str | URL, options: CrawlOptions) -> None:
        super().__init__(runtime, reader, _WINDOW, options)
        self._max_pages, self._max_depth = options.get("max_pages", MAX_PAGES), options.get("max_depth", MAX_DEPTH)
        call = runtime.call(self.how.call)
        try:
            home = call.parse(url)
        except Refused as refusal:
            call.report(refusal)
            raise
        self._secrets = runtime.secrets.plus_userinfo(home)
        self._bounds = Bounds(
            home, as_listed(home), _patterns(options.get("include")), _patterns(options.get("exclude"))
        )
        self._frontier = Frontier()
        self._frontier.add([self._bounds.start], 0, after_public=False)
        self._level = (0, True)
        self._out = self._sitemaps = self._yielded = self.started = 0
        self.limit: str | None = None  # the one that ended the crawl early, in words

    @property
    def waiting(self) -> int:
        return self._frontier.waiting

    def next_job(self) -> Job | None:
        while (found := self._frontier.first()) and not (self._out and found.level != self._level):
            new_page = not (found.tries or found.is_sitemap)
            if new_page and self.started >= self._max_pages:
                self._stop(f"the limit of {self._max_pages} pages")
                break
            if found.depth > self._max_depth:
                self._stop(f"the depth limit of {self._max_depth} links")
                break
            self._frontier.mark(found)
            self._level = found.level
            self._sitemaps += found.is_sitemap
            self.started += new_page
            if found.is_sitemap and (self._sitemaps > MAX_SITEMAPS or self.started >= self._max_pages):
                continue
            if found.is_sitemap or not self._is_done(found):
                self._out += 1
                return CrawlJob(found, self._bounds, () if found.is_sitemap else self._validators(found))
        return None

    def items(self, job: Job, outcome: Outcome) -> Iterator[BatchItem]:
        assert isinstance(job, CrawlJob)
        found, error = job.found, outcome.error
        self._out -= 1
        wait = (
            (error.retry_after or _UNSAID_WAIT * (error.status_code == 429))
            if isinstance(error, HttpStatus) and error.retryable
            else 0
        )
        self.scheduler.slow_down(job, time.monotonic(), outcome.delay, min(wait, _LONGEST_WAIT))
        if 0 < wait <= _LONGEST_WAIT and found.tries < _TRIES:
            self._frontier.mark(found._replace(after_public=outcome.been_public), again=True)
        elif not found.is_sitemap:
            yield from self._finished(found, outcome)
        elif outcome.leads:
            self._frontier.add(self._bounds.pages_among(outcome.leads.links), 1, outcome.been_public)
            self._add_sitemaps(outcome.leads.sitemaps, outcome.been_public)

    def close(self) -> None:
        self._frontier.close()

    def _finished(self, found: FrontierEntry, outcome: Outcome) -> Iterator[BatchItem]:
        self._go_on(found, outcome.leads or Leads(found.url), outcome.been_public)
        self._yielded += 1
        yield item_for(self._yielded - 1, str(found.url), self._secrets, outcome.page, outcome.error)

    def _go_on(self, found: FrontierEntry, leads: Leads, after_public: bool) -> None:
        if not found.depth:
            self._bounds = replace(self._bounds, start=leads.final)
            self._frontier.add([leads.final], 0, after_public, seen=True)
            usual = [
                replace(leads.final, path=folder + name, query=None)
                for folder in ("/", self._bounds.folder)
                for name in ("sitemap.xml", "llms.txt")
            ]
            self._add_sitemaps((*leads.sitemaps, *usual) if self._max_depth else (), after_public)
        self._frontier.add(self._bounds.pages_among(leads.links), found.depth + 1, after_public)

    def _add_sitemaps(self, urls: tuple[URL, ...], after_public: bool) -> None:
        own = [url for url in urls[:MAX_SITEMAPS] if url.same_origin(self._bounds.start) or self._bounds.holds(url)]
        self._frontier.add(own, 1, after_public, sitemaps=True)

    def _is_done(self, found: FrontierEntry) -> bool:
        """Whether an earlier run has dealt with it."""
        return False

    def _validators(self, found: FrontierEntry) -> Pairs:
        return ()

    def _stop(self, limit: str) -> None:
        if self.limit is None and not self._out:
            self.limit = f"the crawl stopped at {limit}, with {self.waiting} URLs not fetched"
            self._say_so(Refused(self.limit, reason="crawl_limit").at(self._bounds.start.origin))

    def _say_so(self, refusal: Refused) -> None:
        self.runtime.call(self.how.call).report(refusal)
        logging.getLogger(LOGGER).warning("%s; raise max_pages or max_depth for more", refusal.message)


def _patterns(given: str | Iterable[str] | None) -> tuple[str, ...]:
    return tuple(pattern.strip() for pattern in texts(given or ()))
