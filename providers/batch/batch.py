"""A batch: where its jobs come from, and the items that their outcomes make. The two drivers only run it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice

from pinned_http import URL, ConfigError, Refused

from ..fetch.calls import CallOptions, Runtime
from ..reader.attempts import Plan
from ..reader.backends import choose
from ..reader.reader import Reader
from .item import BatchItem, item_for
from .jobs import Job, JobOptions, Outcome, PageJob, outcome_of
from .remote import Remote
from .scheduler import BatchOptions, Scheduler

WINDOW = 10_000


class Batch(ABC):
    def __init__(self, runtime: Runtime, reader: Reader, window: int, options: BatchOptions) -> None:
        call = CallOptions(timeout=options.get("timeout"), tags=options.get("tags"), policy=options.get("policy"))
        robots = not options.get("ignore_robots", runtime.settings.ignore_robots)
        self.runtime, self._reader, self.how = runtime, reader, JobOptions(robots, Plan.of(options), call)
        self.scheduler = Scheduler(self.next_job, window, options)
        self.remote = Remote(runtime, executor, self.how) if (executor := options.get("executor")) else None
        if self.remote is None:  # a missing browser is said once, and not for every URL
            choose(runtime.settings, self.how.plan.all_needs)

    async def perform(self, job: Job) -> Outcome:
        return await outcome_of(job, self.runtime, self._reader, self.how)

    def close(self) -> None:  # noqa: B027
        """Called when the items end, or are no longer wanted."""

    @abstractmethod
    def next_job(self) -> Job | None: ...

    @abstractmethod
    def items(self, job: Job, outcome: Outcome) -> Iterator[BatchItem]: ...


class ListBatch(Batch):
    """URLs that differ only in their fragment share one fetch, if they come while it waits or runs."""

    def __init__(self, runtime: Runtime, reader: Reader, urls: Iterable[str], options: BatchOptions) -> None:
        if isinstance(urls, str):
            raise ConfigError("read_many takes an iterable of URLs, not one URL")
        super().__init__(runtime, reader, WINDOW, options)
        runs = groupby(enumerate(map(str, urls)), lambda listed: resource_of(listed[1]))
        self._input = ((key, some) for key, run in runs for some in iter(lambda: list(islice(run, 100)), []))  # noqa: B023
        self._wanted: dict[str, list[tuple[int, str]]] = {}

    def next_job(self) -> Job | None:
        for key, listed in self._input:
            if key not in self._wanted:
                self._wanted[key] = listed
                return PageJob(listed[0][1])
            self._wanted[key] += listed
            if len(self._wanted[key]) >= WINDOW:
                break
        return None

    def items(self, job: Job, outcome: Outcome) -> Iterator[BatchItem]:
        for index, url in self._wanted.pop(resource_of(job.url)):
            yield item_for(index, url, self.runtime.secrets, outcome.page, outcome.error)


def resource_of(text: str) -> str:
    """What is asked of the server."""
    try:
        return replace(URL.parse(text), fragment=None).href
    except Refused:
        return text
