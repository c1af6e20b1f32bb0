"""Reading one URL of a batch, here or on an executor's worker. Nothing that goes wrong with it stops the others."""

from dataclasses import dataclass, replace
from typing import Protocol

from pinned_http import Error, Failed

from ..fetch.calls import Call, CallOptions, Runtime
from ..pages.page import Page
from ..reader.attempts import Plan
from ..reader.reader import Reader


@dataclass(frozen=True, slots=True)
class JobOptions:
    robots: bool  # whether robots.txt is honoured
    plan: Plan
    call: CallOptions


@dataclass(frozen=True, slots=True, repr=False)
class Outcome:
    page: Page | None = None
    error: Error | None = None
    been_public: bool = True  # a public server had a say in it, so nothing that follows from it may go inside


class Job(Protocol):
    """It pickles, and so does its outcome."""

    @property
    def url(self) -> str: ...

    async def perform(self, reader: Reader, call: Call, options: JobOptions) -> Outcome: ...


async def outcome_of(job: Job, runtime: Runtime, reader: Reader, options: JobOptions) -> Outcome:
    call = runtime.call(options.call)
    try:
        async with call:
            outcome = await job.perform(reader, call, options)
    except Exception as error:
        outcome = failed(error)
    return replace(outcome, been_public=call.trail.been_public)


def failed(error: Exception) -> Outcome:
    if not isinstance(error, Error):
        error = Failed(f"reading the page raised {type(error).__name__}", reason="internal_error")
    return Outcome(error=error.with_traceback(None))
