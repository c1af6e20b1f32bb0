"""A batch on threads."""

import time
from collections.abc import Generator
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from queue import Empty, Queue
from threading import Thread

from pinned_http import run_inline

from .batch import Batch
from .item import BatchItem
from .jobs import Job, Outcome
from .remote import Report


def items_of(batch: Batch) -> Generator[BatchItem, None, None]:
    """The batch is closed when the items end, or are no longer wanted."""
    try:
        yield from _run(batch)
    finally:
        batch.close()


async def run_to_the_end(batch: Batch) -> None:
    """For a caller that wants no items. The batch is left open. It never suspends."""
    for _ in _run(batch):
        pass


def _run(batch: Batch) -> Generator[BatchItem, None, None]:
    scheduler = batch.scheduler
    finished: Queue[tuple[Job, Outcome | Future[Report]]] = Queue()
    futures: set[Future[Report]] = set()

    def work_here(job: Job) -> None:
        finished.put((job, run_inline(batch.perform(job))))

    def note_report(job: Job, future: Future[Report]) -> None:
        finished.put((job, future))

    def start(job: Job) -> None:
        if batch.remote:
            future = batch.remote.submit(job)
            futures.add(future)
            future.add_done_callback(partial(note_report, job))
        else:
            # It is a daemon, so that Ctrl-C need not wait for a slow server.
            Thread(target=copy_context().run, args=(work_here, job), daemon=True).start()

    try:
        while True:
            for job in scheduler.starts(time.monotonic()):
                start(job)
            if scheduler.done:
                return
            try:
                job, outcome = finished.get(timeout=scheduler.patience(time.monotonic()))
            except Empty:
                continue
            if not isinstance(outcome, Outcome):
                assert batch.remote
                futures.discard(outcome)
                outcome = batch.remote.collect(outcome.result)
            if scheduler.finished(job, outcome):
                yield from batch.items(job, outcome)
    finally:
        for future in futures:
            future.cancel()
