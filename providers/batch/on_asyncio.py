"""A batch on tasks."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Any

from .batch import Batch
from .item import BatchItem
from .jobs import Job


async def items_of(batch: Batch) -> AsyncIterator[BatchItem]:
    scheduler, remote = batch.scheduler, batch.remote
    running: dict[asyncio.Future[Any], Job] = {}
    try:
        while True:
            for job in scheduler.starts(time.monotonic()):
                running[
                    asyncio.wrap_future(remote.submit(job)) if remote else asyncio.create_task(batch.perform(job))
                ] = job
            if scheduler.done:
                return
            patience = scheduler.patience(time.monotonic())
            if not running:
                await asyncio.sleep(patience or 0)
                continue
            for task in (await asyncio.wait(running, timeout=patience, return_when=asyncio.FIRST_COMPLETED))[0]:
                job, outcome = running.pop(task), remote.collect(task.result) if remote else task.result()
                for item in batch.items(job, outcome) if scheduler.finished(job, outcome) else ():
                    yield item
    finally:
        for task in running:
            task.cancel()
        batch.close()
        await asyncio.gather(*running, return_exceptions=True)
