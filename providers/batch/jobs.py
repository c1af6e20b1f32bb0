"""Reading one URL of a batch, here or on an executor's worker. Nothing that goes wrong with it stops the others."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from pinned_http import Error, Failed

from ..fetch.calls import Call, CallOptions, Runtime
from ..fetch.steps import first_step
from ..pages.page import Page, ReadingOptions
from ..reader.reader import Reader
from ..reader.retrieval import fetch_page, require_2xx, require_content
from ..reader.robots import Robots


@dataclass(frozen=True, slots=True)
class JobOptions:
    robots: bool
    max_bytes: int | None
    call: CallOptions


class Outcome(NamedTuple):
    page: Page | None = None
    error: Error | None = None
    # What a crawl goes on from.
    links: tuple[str, ...] = ()
    sitemaps: tuple[str, ...] = ()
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
        leave = Robots(reader).require_allowed if how.robots else None
        fetched = await fetch_page(
            reader, call, first_step(call, "GET", self.url), ReadingOptions(how.max_bytes), leave
        )
        require_2xx(page := fetched.page, fetched.headers)
        require_content(page)
        return Outcome(replace(page, trace=call.trace()))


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
