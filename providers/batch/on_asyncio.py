"""A batch on tasks."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Any

from .batch import Batch
from .item import BatchItem
from .jobs import Job, Outcome


async def run_to_the_end(batch: Batch) -> None:
    """For a caller that wants no items. The batch is left open."""
    async for _ in items_of(batch, then_close=False):
        pass


async def items_of(batch: Batch, *, then_close: bool = True) -> AsyncIterator[BatchItem]:
    scheduler = batch.scheduler
    running: dict[asyncio.Future[Any], Job] = {}
    try:
        while True:
            for job in scheduler.starts(time.monotonic()):
                running[_start(batch, job)] = job
            if scheduler.done:
                return
            patience = scheduler.patience(time.monotonic())
            if not running:
                await asyncio.sleep(patience or 0)
                continue
            finished, _ = await asyncio.wait(running, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
            for task in finished:
                job = running.pop(task)
                outcome = _outcome_of(batch, task)
                if scheduler.finished(job, outcome):
                    for item in batch.items(job, outcome):
                        yield item
    finally:
        for task in running:
            task.cancel()
        if then_close:
            batch.close()
        await asyncio.gather(*running, return_exceptions=True)


def _start(batch: Batch, job: Job) -> asyncio.Future[Any]:
    if batch.remote:
        return asyncio.wrap_future(batch.remote.submit(job))
    return asyncio.create_task(batch.perform(job))


def _outcome_of(batch: Batch, task: asyncio.Future[Any]) -> Outcome:
    if batch.remote:
        return batch.remote.collect(task.result)
    outcome: Outcome = task.result()
    return outcome
