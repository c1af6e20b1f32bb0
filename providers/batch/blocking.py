"""`Session.read_many`: threads fetch, and processes extract."""

import time
from collections.abc import Generator, Iterable
from concurrent.futures import Future
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from pinned_http import run_inline

from ..fetch.chain import Fetcher
from ..pages.bodies import Body
from ..pages.page import Page
from ..reader.robots import Robots
from ..reader.workers import Extractors
from . import remote
from .item import BatchItem, Job, read_one
from .plan import BatchOptions, Plan


def read_many(fetcher: Fetcher, urls: Iterable[str], options: BatchOptions) -> Generator[BatchItem, None, None]:
    return _items(fetcher, Plan(fetcher.settings, urls, **options))  # so that bad options raise at the call


def _items(fetcher: Fetcher, plan: Plan) -> Generator[BatchItem, None, None]:
    finished: SimpleQueue[tuple[Job, BatchItem | Future[Any]]] = SimpleQueue()
    extractors, robots = Extractors(), Robots(fetcher)
    submit = plan.executor and remote.submitter(fetcher, plan.executor, plan.reading)
    futures: set[Future[Any]] = set()

    async def extract(body: Body) -> Page:
        return extractors.extract(body)

    def work(job: Job) -> None:
        finished.put((job, run_inline(read_one(fetcher, robots, job, plan.reading, extract))))

    try:
        while True:
            for job in plan.starts(time.monotonic()):
                if submit:
                    futures.add(future := submit(job))
                    future.add_done_callback(partial(lambda job, future: finished.put((job, future)), job))
                else:  # a daemon, so that Ctrl-C need not wait for a slow server
                    Thread(target=work, args=(job,), daemon=True).start()
            if plan.done:
                return
            try:
                job, outcome = finished.get(timeout=plan.patience(time.monotonic()))
            except Empty:
                continue
            plan.finished(job)
            if isinstance(outcome, Future):
                futures.discard(outcome)
                outcome = remote.collect(fetcher, job, outcome.result)
            yield outcome
    finally:
        extractors.close()
        for future in futures:
            future.cancel()
