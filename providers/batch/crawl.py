"""A crawl: a batch whose pages give it more URLs."""

import logging
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from pinned_http import URL, Error, HttpStatus, Refused

from ..fetch.calls import Runtime
from ..fetch.events import LOGGER
from ..reader.reader import Reader
from ..rules import aliases
from ..rules.bounds import NOT_A_PAGE, Bounds, as_listed
from ..rules.options import texts
from .batch import Batch
from .crawl_jobs import CrawlJob, ListJob
from .frontier import Frontier, FrontierEntry, Role
from .item import BatchItem, item_for, may_pass
from .jobs import Job, Leads, Outcome, Stop
from .scheduler import BatchOptions

MAX_PAGES, MAX_DEPTH, MAX_SITEMAPS = 1000, 25, 1000
_TRIES, _LONGEST_WAIT, _UNSAID_WAIT = 3, 300, 5
_WINDOW = 64


class CrawlOptions(BatchOptions, total=False):
    max_pages: int
    max_depth: int
    include: str | Iterable[str] | None
    exclude: str | Iterable[str] | None


@dataclass(slots=True, repr=False)
class _Turn:
    """A URL that has been given out. Of those that may be one page, the first to start is the first to be settled."""

    family: str
    outcome: Outcome | None = None
    tries: int = 0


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
        self._secrets, start = runtime.secrets.plus_userinfo(home), aliases.without(as_listed(home))
        self._bounds = Bounds(home, start, _patterns(options.get("include")), _patterns(options.get("exclude")))
        self._frontier = Frontier()
        self._frontier.add([start], 0, Role.PAGE, after_public=False)
        self._out: dict[FrontierEntry, _Turn] = {}
        self._again: deque[Job] = deque()
        self._ready: deque[BatchItem] = deque()
        self._idle: set[str] = set()
        self._level, self._counts = (0, Role.PAGE), Counter[str]()
        self._start_failed = False  # in a way that may pass, so the bounds may be out of date
        self.limit: str | None = None  # the one that ended the crawl early, in words

    def next_job(self) -> Job | None:
        if self._again:
            return self._again.popleft()
        while len(self._out) < 2 * _WINDOW and (found := self._next_entry()):
            self._out[found] = turn = _Turn(aliases.family(found.url))
            work = ListJob(found, self._bounds, self._max_pages) if found.is_list else self._work_for(found)
            if not isinstance(work, Outcome):
                return work
            turn.outcome = work
            self._settle()
        return None

    def items(self, job: Job, outcome: Outcome) -> Iterator[BatchItem]:
        assert isinstance(job, CrawlJob | ListJob)
        turn, error, wait = self._out[job.found], outcome.error, 0.0
        if isinstance(error, HttpStatus) and error.retryable:
            wait = error.retry_after or _UNSAID_WAIT * (error.status_code == 429)
        self.scheduler.slow_down(job, time.monotonic(), outcome.delay, min(wait, _LONGEST_WAIT))
        if 0 < wait <= _LONGEST_WAIT and turn.tries < _TRIES:
            turn.tries += 1
            self._out[found := job.found._replace(after_public=outcome.been_public)] = self._out.pop(job.found)
            self._again.append(replace(job, found=found))
        else:
            turn.outcome = outcome
            self._settle()
        while self._ready:
            yield self._ready.popleft()

    def close(self) -> None:
        self._frontier.close()

    def _next_entry(self) -> FrontierEntry | None:
        """Lists are read one at a time, and only while the crawl has room for more pages."""
        frontier, counts = self._frontier, self._counts
        while found := frontier.first(lists=counts["pages"] + frontier.waiting <= self._max_pages):
            if self._out and (found.is_list or (found.depth, found.role) != self._level):
                return None
            if not found.is_list and self._needs_no_fetch(found):
                continue
            if found.depth > self._max_depth or (not found.is_list and counts["pages"] >= self._max_pages):
                deep = found.depth > self._max_depth
                self._stop(
                    f"the depth limit of {self._max_depth} links" if deep else f"the limit of {self._max_pages} pages"
                )
                return None
            frontier.take(found.url, is_list=found.is_list)
            counts["lists" if found.is_list else "pages"] += 1
            if not found.is_list or counts["lists"] <= MAX_SITEMAPS:
                self._level = found.depth, found.role
                return found
            if counts["lists"] == MAX_SITEMAPS + 1:
                self._warn(f"only the first {MAX_SITEMAPS} sitemaps were read")
        return None

    def _needs_no_fetch(self, found: FrontierEntry) -> bool:
        url, frontier = found.url, self._frontier
        if (other := aliases.without(url, self._idle)) != url:
            frontier.add([other], found.depth, found.role, found.after_public)
        elif found.role is Role.SOURCE:
            other = frontier.known_as(url, None, is_source=True) or url
        if other != url:
            frontier.take(url)
            frontier.add_aliases([(url, other)])
        return other != url

    def _work_for(self, found: FrontierEntry) -> Job | Outcome:
        """Return the job that finds the outcome, or the outcome if it is known."""
        return CrawlJob(found, self._bounds)

    def _settle(self) -> None:
        held = set()
        for found, turn in list(self._out.items()):
            if turn.outcome is None or turn.family in held:
                held.add(turn.family)
                continue
            del self._out[found]
            leads = turn.outcome.leads or Leads((Stop(found.url),))
            (self._listed if found.is_list else self._finished)(found, turn.outcome, leads)

    def _listed(self, found: FrontierEntry, outcome: Outcome, leads: Leads) -> None:
        self._frontier.add_named_lists(leads.sitemaps, outcome.been_public)
        self._follow([url for url in leads.links if not url.path.endswith(".md")], 1, Role.PAGE, outcome.been_public)
        self._follow([url for url in leads.links if url.path.endswith(".md")], 1, Role.SOURCE, outcome.been_public)
        if (error := outcome.error) and (outcome.leads or self._was_expected(found, error)):
            how = "was read only in part" if outcome.leads else "could not be read"
            self._warn(f"{self._secrets.url(found.url)} {how}, so pages may be missed: {error.problem}")

    def _was_expected(self, found: FrontierEntry, error: Error) -> bool:
        """Most sites lack one of the usual lists, and say so in many ways."""
        return (
            found.role is Role.LIST
            or (may_pass(error) and not self._start_failed)
            or error.reason == "undecodable_body"
        )

    def _finished(self, found: FrontierEntry, outcome: Outcome, leads: Leads) -> None:
        if found.is_start:
            self._begin(leads.final if outcome.page or leads.links else found.url, outcome)
        is_new = self._go_on(found, outcome, leads) is None
        if is_new and not (outcome.error and outcome.error.reason == NOT_A_PAGE):
            self._ready.append(
                item_for(self._counts["items"], str(found.url), self._secrets, outcome.page, outcome.error)
            )
            self._counts["items"] += 1

    def _begin(self, start: URL, outcome: Outcome) -> None:
        self._bounds = replace(self._bounds, start=start)
        self._start_failed = bool(outcome.error and may_pass(outcome.error))
        if self._max_depth:
            robots, *usual = self._bounds.usual_lists()
            self._frontier.add([robots], 1, Role.ROBOTS, outcome.been_public)
            self._frontier.add(usual, 1, Role.USUAL_LIST, outcome.been_public)

    def _go_on(self, found: FrontierEntry, outcome: Outcome, leads: Leads) -> URL | None:
        """Note the page and follow its links. If the crawl has it already, return the URL that it is known by."""
        frontier, final, earlier = self._frontier, leads.final, None
        if outcome.error is None:
            earlier = frontier.known_as(final, leads.likeness, leads.is_source)
            if earlier is None:
                frontier.add_page(final, leads.likeness, leads.is_source)
            frontier.add_aliases((stop.url, earlier or final) for stop in leads.route)
            for stop in leads.route:
                frontier.take(stop.url)
            self._idle |= leads.idle
        elif outcome.error.reason == NOT_A_PAGE:
            frontier.skip([(found.url, NOT_A_PAGE)])
        # A copy whose links carry a fresh token would lead to more copies for ever.
        if found.role is not Role.RECHECK and not (
            earlier and aliases.has_a_token(found.url) and aliases.has_a_token(final)
        ):
            self._follow(leads.links, found.depth + 1, Role.PAGE, outcome.been_public)
        return earlier

    def _follow(self, links: Iterable[URL], depth: int, role: Role, after_public: bool) -> None:
        bounds, frontier = self._bounds, self._frontier
        plain = {url: bounds.upgraded(aliases.without(url, self._idle)) for url in links}
        reasons = {url: bounds.why_not(url) for url in plain.values()}
        frontier.add((url for url, reason in reasons.items() if not reason), depth, role, after_public)
        frontier.skip((url, reason) for url, reason in reasons.items() if reason)
        frontier.add_aliases((url, other) for url, other in plain.items() if other is not url and not reasons[other])

    def _stop(self, limit: str) -> None:
        if self.limit is None and not self._out:
            self.limit = f"the crawl stopped at {limit}, with {self._frontier.waiting} URLs not fetched"
            self.runtime.call(self.how.call).report(
                Refused(self.limit, reason="crawl_limit").at(self._bounds.start.origin)
            )
            self._warn_of_limit()

    def _warn_of_limit(self) -> None:
        self._warn(f"{self.limit}; raise max_pages or max_depth for more")

    def _warn(self, message: str) -> None:
        logging.getLogger(LOGGER).warning("%s", message)


def _patterns(given: str | Iterable[str] | None) -> tuple[str, ...]:
    return tuple(pattern.strip() for pattern in texts(given or ()))
