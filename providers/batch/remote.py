"""A batch's work on an executor's workers, which may be on other machines. Each runs the same guard."""

import pickle
import uuid
from collections.abc import Callable
from concurrent.futures import Executor, Future
from dataclasses import replace
from functools import lru_cache

from pinned_http import ConfigError, Hop, run_inline

from ..fetch.chain import Fetcher
from ..fetch.drivers import BlockingDriver
from ..fetch.settings import Settings
from ..reader.robots import KnownRules, Robots
from .item import BatchItem, Job, Reading, failed, read_one

Outcome = tuple[BatchItem, list[Hop]]


def submitter(fetcher: Fetcher, executor: Executor, how: Reading) -> Callable[[Job], "Future[Outcome]"]:
    try:
        # The id keeps batches apart, on a worker and for an executor that merges equal calls.
        packed = pickle.dumps((uuid.uuid4(), replace(fetcher.settings, on_egress=None, audit_file=None)))
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise ConfigError(f"the session's network cannot be sent to an executor: {error}") from None
    return lambda job: executor.submit(_work, packed, job, how)


def collect(fetcher: Fetcher, job: Job, outcome: Callable[[], Outcome]) -> BatchItem:
    """What a worker sent or refused goes into this session's own record."""
    try:
        item, hops = outcome()
    except Exception as error:
        return failed(fetcher, job, error)
    call = fetcher.call()
    for hop in hops:
        call.add(hop)
    if item.error is not None:
        call.report(item.error)
    return item


def _work(packed: bytes, job: Job, how: Reading) -> Outcome:
    hops: list[Hop] = []
    settings, known = _shared(packed)
    fetcher = Fetcher(BlockingDriver(), replace(settings, on_egress=hops.append))
    try:
        return run_inline(read_one(fetcher, Robots(fetcher, known=known), job, how, None)), hops
    finally:
        run_inline(fetcher.aclose())


@lru_cache(maxsize=4)
def _shared(packed: bytes) -> tuple[Settings, KnownRules]:
    """Between jobs a worker keeps the robots.txt rules, and no connection: it is never told that a batch has ended."""
    return pickle.loads(packed)[1], {}
