"""A batch's work on an executor's workers, which may be on other machines. Each runs the same guard."""

import pickle
import uuid
from collections.abc import Callable
from concurrent.futures import Executor, Future
from dataclasses import replace
from functools import lru_cache

from pinned_http import ConfigError, run_inline

from ..drivers import BLOCKING
from ..fetch.calls import Runtime
from ..fetch.events import Event
from ..fetch.settings import Settings
from ..reader.reader import Reader
from ..reader.workers import shared_workers
from .jobs import Job, JobOptions, Outcome, failed, outcome_of

Report = tuple[Outcome, list[Event]]


class Remote:
    def __init__(self, runtime: Runtime, executor: Executor, options: JobOptions) -> None:
        self._runtime = runtime
        self._executor = executor
        self._options = options
        settings = replace(runtime.settings, on_egress=None, on_event=None, audit_file=None)
        try:
            # The id keeps batches apart, on a worker and for an executor that merges equal calls.
            self._packed = pickle.dumps((uuid.uuid4(), settings))
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise ConfigError(f"the session's network cannot be sent to an executor: {error}") from None

    def submit(self, job: Job) -> Future[Report]:
        try:
            self._runtime.events.require_record()
        except ConfigError as unwritten:
            unsent: Future[Report] = Future()
            unsent.set_exception(unwritten)
            return unsent
        return self._executor.submit(_work, self._packed, job, self._options)

    def collect(self, report: Callable[[], Report]) -> Outcome:
        """What a worker sent or refused goes into this session's own record."""
        try:
            outcome, events = report()
        except Exception as error:
            return failed(error)
        for event in events:
            try:
                self._runtime.events.emit(event)
            except ConfigError as unwritten:  # its line is owed, and so must the others be
                outcome = failed(unwritten)
        return outcome


def _work(packed: bytes, job: Job, options: JobOptions) -> Report:
    events: list[Event] = []
    settings, reader = _shared(packed)
    runtime = Runtime(BLOCKING, replace(settings, on_event=events.append))
    try:
        return run_inline(outcome_of(job, runtime, reader, options)), events
    finally:
        run_inline(runtime.aclose())


@lru_cache(maxsize=4)
def _shared(packed: bytes) -> tuple[Settings, Reader]:
    """Between jobs a worker keeps robots.txt files, and no connection: it is never told that a batch has ended."""
    return pickle.loads(packed)[1], Reader(shared_workers())
