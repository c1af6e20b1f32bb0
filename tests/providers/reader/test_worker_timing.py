"""What the workers decide by the time. It is simulated, so nothing here depends on how fast the machine is."""

import os
import threading
from collections import Counter
from contextlib import closing

import pytest

from pinned_providers.reader.load import HEAVY_SECONDS
from tests.support.simulated_workers import START_SECONDS, Simulation

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs workers")

LIGHT, HEAVY = HEAVY_SECONDS / 2, 20


@pytest.fixture
def cold(monkeypatch):
    with closing(Simulation(monkeypatch)) as simulation:
        yield simulation


@pytest.fixture
def warm(cold):
    assert cold.finish(cold.call(0)) == ["done"]
    return cold


@pytest.fixture
def join_threads():
    """A thread waits for the rest of a light task whose call has ended."""
    before = set(threading.enumerate())

    def join():
        for thread in set(threading.enumerate()) - before:
            thread.join()

    return join


def alive(simulation):
    return [process.alive for process in simulation.processes]


def test_light_tasks_wait_for_the_one_core(warm):
    assert warm.finish(*(warm.call(LIGHT) for _ in range(5))) == ["done"] * 5
    assert alive(warm) == [True]


def test_a_task_that_turns_out_heavy_holds_up_nothing(warm):
    heavy, light = warm.call(HEAVY), warm.call(LIGHT)
    warm.advance(HEAVY_SECONDS * 0.9)
    assert alive(warm) == [True]
    assert warm.finish(light) == ["done"]
    assert heavy.outcome is None and alive(warm) == [True, True]


def test_cancelling_a_heavy_task_kills_its_worker(warm):
    heavy = warm.call(HEAVY)
    warm.advance(HEAVY_SECONDS * 2)
    heavy.cancel()
    assert alive(warm) == [False]


def test_a_heavy_task_that_runs_out_of_time_takes_its_worker_with_it(warm):
    assert warm.finish(warm.call(HEAVY, timeout=2)) == ["timeout"]
    assert alive(warm) == [False]


def test_a_call_that_ends_while_a_worker_starts_leaves_it_for_the_next(cold):
    assert cold.finish(cold.call(LIGHT, timeout=START_SECONDS / 2)) == ["timeout"]
    assert cold.finish(cold.call(LIGHT)) == ["done"]
    assert alive(cold) == [True]


def test_a_call_that_ends_during_a_light_task_leaves_its_worker_for_the_next(warm, join_threads):
    assert warm.finish(warm.call(LIGHT, timeout=LIGHT / 2)) == ["timeout"]
    warm.advance(LIGHT * 0.75)
    join_threads()
    assert warm.finish(warm.call(LIGHT)) == ["done"]
    assert alive(warm) == [True]


def test_a_task_that_turns_out_heavy_after_its_call_has_ended_is_killed(warm, join_threads):
    assert warm.finish(warm.call(HEAVY, timeout=LIGHT)) == ["timeout"]
    assert alive(warm) == [True]
    warm.advance(HEAVY_SECONDS)
    join_threads()
    assert alive(warm) == [False]


def test_the_excess_of_an_overload_is_told_so(warm):
    outcomes = Counter(warm.finish(*(warm.call(LIGHT, timeout=3) for _ in range(60))))
    assert set(outcomes) == {"done", "overloaded"}
    assert outcomes["done"] * LIGHT >= 2


def test_light_tasks_are_not_reckoned_as_the_heavy_ones_before_them(warm):
    """Reckoned at the time of the long ones, the short ones would take 15 s, and be refused."""
    long_ones = [warm.call(LIGHT, size=10_000, timeout=10) for _ in range(24)]
    short_ones = [warm.call(0, timeout=10) for _ in range(60)]
    assert set(warm.finish(*long_ones, *short_ones)) == {"done"}
