"""Reading one URL of a batch, here or on an executor's worker. Nothing that goes wrong with it stops the others."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from pinned_http import URL, Error, Failed

from ..fetch.calls import Call, CallOptions, Runtime
from ..fetch.steps import first_step
from ..pages.page import Page, ReadingOptions
from ..reader.reader import Reader
from ..reader.retrieval import fetch_page
from ..reader.robots import Robots


@dataclass(frozen=True, slots=True)
class JobOptions:
    robots: bool
    max_bytes: int | None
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
        before_hop = Robots(reader).require_allowed if how.robots else None
        fetched = await fetch_page(
            reader, call, first_step(call, "GET", self.url), ReadingOptions(how.max_bytes), before_hop
        )
        fetched.require_2xx()
        fetched.require_content()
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
