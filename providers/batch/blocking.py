"""A batch on threads."""

import time
from collections.abc import Generator
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from queue import Empty, Queue
from threading import Thread
from typing import Any

from pinned_http import run_inline

from .batch import Batch
from .item import BatchItem
from .jobs import Job, Outcome


def items_of(batch: Batch) -> Generator[BatchItem, None, None]:
    finished: Queue[tuple[Job, Outcome | Future[Any]]] = Queue()
    scheduler, futures = batch.scheduler, set()

    def work(job: Job) -> None:
        finished.put((job, run_inline(batch.perform(job))))

    try:
        while True:
            for job in scheduler.starts(time.monotonic()):
                if batch.remote:
                    futures.add(future := batch.remote.submit(job))
                    future.add_done_callback(partial(lambda job, future: finished.put((job, future)), job))
                else:  # a daemon, so that Ctrl-C need not wait for a slow server
                    Thread(target=copy_context().run, args=(work, job), daemon=True).start()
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
        batch.close()
