"""`AsyncSession.read_many`: tasks fetch, and processes extract."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from typing import Any

from ..fetch.chain import Fetcher
from ..pages.bodies import Body
from ..pages.page import Page
from ..reader.robots import Robots
from ..reader.workers import Extractors
from . import remote
from .item import BatchItem, Job, read_one
from .plan import BatchOptions, Plan


def read_many(fetcher: Fetcher, urls: Iterable[str], options: BatchOptions) -> AsyncIterator[BatchItem]:
    return _items(fetcher, Plan(fetcher.settings, urls, **options))


async def _items(fetcher: Fetcher, plan: Plan) -> AsyncIterator[BatchItem]:
    extractors, robots = Extractors(), Robots(fetcher)
    submit = plan.executor and remote.submitter(fetcher, plan.executor, plan.reading)
    running: dict[asyncio.Future[Any], Job] = {}

    async def extract(body: Body) -> Page:
        return await asyncio.to_thread(extractors.extract, body)

    try:
        while True:
            for job in plan.starts(time.monotonic()):
                work = (
                    asyncio.wrap_future(submit(job))
                    if submit
                    else read_one(fetcher, robots, job, plan.reading, extract)
                )
                running[asyncio.ensure_future(work)] = job
            if plan.done:
                return
            patience = plan.patience(time.monotonic())
            if not running:
                await asyncio.sleep(patience or 0)
                continue
            for task in (await asyncio.wait(running, timeout=patience, return_when=asyncio.FIRST_COMPLETED))[0]:
                plan.finished(job := running.pop(task))
                yield remote.collect(fetcher, job, task.result) if submit else task.result()
    finally:
        for task in running:
            task.cancel()
        extractors.close()
        await asyncio.gather(*running, return_exceptions=True)
