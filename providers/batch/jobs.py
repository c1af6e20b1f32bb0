"""Reading one URL of a batch, here or on an executor's worker. Nothing that goes wrong with it stops the others."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from pinned_http import URL, Error, Failed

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


class Leads(NamedTuple):
    """What a crawl goes on from. These are real URLs."""

    final: URL  # where the redirects ended
    links: tuple[URL, ...] = ()
    sitemaps: tuple[URL, ...] = ()


class Outcome(NamedTuple):
    page: Page | None = None
    error: Error | None = None
    leads: Leads | None = None
    been_public: bool = True
    delay: float = 0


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
