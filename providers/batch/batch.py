"""A batch: where its jobs come from, and the items that their outcomes make. The two drivers only run it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from ..fetch.calls import CallOptions, Runtime
from ..reader.attempts import Plan
from ..reader.backends import choose
from ..reader.reader import Reader
from .item import BatchItem
from .jobs import Job, JobOptions, Outcome, outcome_of
from .remote import Remote
from .scheduler import BatchOptions, Scheduler


class Batch(ABC):
    """`window` is how many jobs the scheduler may hold while it looks for one whose host is free."""

    def __init__(self, runtime: Runtime, reader: Reader, window: int, options: BatchOptions) -> None:
        self.runtime = runtime
        self._reader = reader
        self.job_options = JobOptions(
            robots=not options.get("ignore_robots", runtime.settings.ignore_robots),
            plan=Plan.of(options),
            call=CallOptions(timeout=options.get("timeout"), tags=options.get("tags"), policy=options.get("policy")),
        )
        self.scheduler = Scheduler(self.next_job, window, options)
        self.remote: Remote | None = None
        executor = options.get("executor")
        if executor:
            self.remote = Remote(runtime, executor, self.job_options)
        else:
            # If a browser is missing, this says so once, and not for every URL.
            choose(runtime.settings, self.job_options.plan.all_needs)

    async def perform(self, job: Job) -> Outcome:
        return await outcome_of(job, self.runtime, self._reader, self.job_options)

    def close(self) -> None:  # noqa: B027
        """Called when the items end, or are no longer wanted."""

    @abstractmethod
    def next_job(self) -> Job | None:
        """Return None if there is none for now. It is asked again when a job has finished."""

    @abstractmethod
    def items(self, job: Job, outcome: Outcome) -> Iterator[BatchItem]:
        """Take note of a job's outcome, and yield the items that are now ready."""
