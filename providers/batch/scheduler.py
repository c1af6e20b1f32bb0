"""Which job may start now. No I/O, and no more than a window of the jobs is held."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field
from heapq import heappop, heappush

from pinned_http import URL, Refused

from ..fetch.calls import CallOptions
from ..reader.attempts import PlanOptions
from .jobs import Job, Outcome

CONCURRENCY = 16
PER_HOST = 2
PACE = 0.5  # seconds between fetches from one host
_SLOWEST_PACE = 3600
_RECOVERY = 0.1  # after an overload, each job that finishes lets this many more run at once


class BatchOptions(CallOptions, PlanOptions, total=False):
    concurrency: int
    per_host: int
    pace: float
    ignore_robots: bool
    executor: Executor | None


@dataclass(slots=True)
class _Host:
    pace: float
    waiting: deque[Job] = field(default_factory=deque)
    running: int = 0
    free_at: float = 0
    queued: bool = False
    answered: bool = False  # until then it gets one request at a time, so that robots.txt is fetched once


class Scheduler:
    """`more` gives the next job, or None if there is none for now. `window` is how far to look for a free host."""

    def __init__(self, more: Callable[[], Job | None], window: int, options: BatchOptions) -> None:
        self._more = more
        self._window = window
        self._concurrency = options.get("concurrency", CONCURRENCY)
        self._pace = options.get("pace", PACE)
        self._per_host = options.get("per_host", PER_HOST)
        if options.get("executor"):
            self._per_host = 1
        self._hosts: dict[str, _Host] = {}
        self._paces: dict[str, float] = {"": 0}  # what is no URL asks nothing of any host
        self._due: list[tuple[float, int, str]] = []  # a heap of the hosts to look at, by when
        self._running = self._waiting = self._turn = 0
        self._at_once: float = self._concurrency  # it is lower after an overload

    def starts(self, now: float) -> Iterator[Job]:
        """Yield the jobs that are to start now."""
        while self._has_room:
            if self._due and self._due[0][0] <= now:
                _, _, name = heappop(self._due)
                job = self._take_from(name, now)
                if job is not None:
                    yield job
            elif not self._add_a_job():
                return

    def finished(self, job: Job, outcome: Outcome) -> bool:
        """Return whether its outcome stands. If the workers were overloaded, it waits again, and fewer run at once."""
        name = _host_of(job.url)
        host = self._hosts[name]
        self._running -= 1
        host.running -= 1
        host.answered = True
        was_overloaded = outcome.error is not None and outcome.error.reason == "overloaded"
        tries_again = was_overloaded and self._at_once >= 2
        if tries_again:
            self._at_once = max(min(self._running, self._at_once - 1), 1)
            self._waiting += 1
            host.waiting.appendleft(job)
        else:
            self._at_once = min(self._at_once + _RECOVERY, self._concurrency)
        self._queue(name)
        return not tries_again

    def slow_down(self, job: Job, now: float, pace: float, pause: float) -> None:
        """For a job that has just finished, whose host has asked for a slower pace or a pause."""
        name = _host_of(job.url)
        host = self._hosts[name]
        if pace > host.pace:
            host.pace = self._paces[name] = min(pace, _SLOWEST_PACE)
            pause = max(pause, host.pace)
        if pause:
            host.free_at = max(host.free_at, now + pause)

    @property
    def done(self) -> bool:
        """Ask only after `starts` has been run through."""
        return not self._waiting and not self._running

    def patience(self, now: float) -> float | None:
        """How long to wait for a job to finish before calling `starts` again; None for as long as it takes."""
        if not (self._waiting and self._due and self._has_room):
            return None
        return max(0.0, self._due[0][0] - now)

    @property
    def _has_room(self) -> bool:
        return self._running + 1 <= self._at_once

    def _take_from(self, name: str, now: float) -> Job | None:
        """For a host whose turn has come. Return its next job, if that can start."""
        host = self._hosts[name]
        host.queued = False
        if host.free_at > now:  # it was told to wait after it was queued
            self._queue(name)
            return None
        if not host.waiting:
            if not host.running:
                del self._hosts[name]
            return None
        self._waiting -= 1
        self._running += 1
        host.running += 1
        host.free_at = now + host.pace
        self._queue(name)
        return host.waiting.popleft()

    def _add_a_job(self) -> bool:
        """Return whether there was one, and room for it in the window."""
        if self._waiting >= self._window:
            return False
        job = self._more()
        if job is None:
            return False
        name = _host_of(job.url)
        if name not in self._hosts:
            self._hosts[name] = _Host(self._paces.get(name, self._pace))
        self._hosts[name].waiting.append(job)
        self._waiting += 1
        self._queue(name)
        return True

    def _queue(self, name: str) -> None:
        host = self._hosts[name]
        if not host.queued and host.running < (self._per_host if host.answered else 1):
            host.queued = True
            self._turn += 1
            heappush(self._due, (host.free_at, self._turn, name))


def _host_of(url: str) -> str:
    try:
        return URL.parse(url).name
    except Refused:
        return ""
