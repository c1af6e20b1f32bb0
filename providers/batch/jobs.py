"""Reading one URL of a batch, here or on an executor's worker. Nothing that goes wrong with it stops the others."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from pinned_http import URL, Error, Failed, HttpStatus

from ..fetch.calls import Call, CallOptions, Runtime
from ..fetch.steps import first_step
from ..pages.page import Page
from ..reader.attempts import Attempts, Plan
from ..reader.reader import Reader
from ..reader.robots import Robots
from ..rules.redirects import Step


@dataclass(frozen=True, slots=True)
class JobOptions:
    robots: bool
    plan: Plan
    call: CallOptions


class Stop(NamedTuple):
    url: URL
    temporary: bool = False  # what led here was not a permanent move


class Leads(NamedTuple):
    """What a crawl goes on from. These are real URLs."""

    route: tuple[Stop, ...]  # from the URL that was asked for to where its redirects ended
    links: tuple[URL, ...] = ()
    sitemaps: tuple[URL, ...] = ()
    likeness: str | None = None  # only of a whole page
    is_source: bool = False  # it is a Markdown file
    idle: frozenset[str] = frozenset()  # the names of session ids that made no difference to it
    unsure: bool = False  # it may have a plainer URL, which could not be asked
    stand_in: bool = False  # the page that this URL used to lead to is out of reach as well
    recalled: bool = False  # they come from an index, and no request was made

    @property
    def final(self) -> URL:
        return self.route[-1].url

    def lasts_from(self, url: URL) -> bool:
        """Whether all that led from this stop to the last was permanent."""
        urls = [stop.url for stop in self.route]
        return not any(stop.temporary for stop in self.route[urls.index(url) + 1 :])


class Outcome(NamedTuple):
    page: Page | None = None
    error: Error | None = None
    leads: Leads | None = None
    been_public: bool = True
    delay: float = 0

    @property
    def status_code(self) -> int | None:
        """That of its error, unless the reply was a block page."""
        return (
            self.error.status_code
            if isinstance(self.error, HttpStatus) and "verdict" not in self.error.detail
            else None
        )


class Job(Protocol):
    """It pickles, and so does its outcome."""

    @property
    def url(self) -> str: ...

    async def perform(self, reader: Reader, call: Call, how: JobOptions) -> Outcome: ...


@dataclass(frozen=True, slots=True, repr=False)
class PageJob:
    url: str

    async def perform(self, reader: Reader, call: Call, how: JobOptions) -> Outcome:
        async def before_hop(call: Call, hop: Step) -> None:
            if how.robots:
                await Robots(reader).require_allowed(call, hop)

        fetched = await Attempts(reader, call, how.plan, before_hop=before_hop).fetch(first_step(call, "GET", self.url))
        fetched.require_whole()
        return Outcome(replace(fetched.page, trace=call.trace()))


async def outcome_of(job: Job, runtime: Runtime, reader: Reader, how: JobOptions) -> Outcome:
    call = runtime.call(how.call)
    try:
        async with call:
            outcome = await job.perform(reader, call, how)
    except Exception as error:
        outcome = failed(error)
    return outcome._replace(been_public=call.trail.been_public)


def failed(error: Exception) -> Outcome:
    if not isinstance(error, Error):
        error = Failed(f"reading the page raised {type(error).__name__}", reason="internal_error")
    return Outcome(error=error.with_traceback(None))
