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

CONCURRENCY, PER_HOST, PACE = 16, 2, 0.5
_SLOWEST = 3600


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
        self._concurrency, self._pace = options.get("concurrency", CONCURRENCY), options.get("pace", PACE)
        per_host = options.get("per_host", PER_HOST)
        self._more, self._window, self._per_host = more, window, 1 if options.get("executor") else per_host
        self._hosts: dict[str, _Host] = {}
        self._paces: dict[str, float] = {"": 0}  # what is no URL asks nothing of any host
        self._due: list[tuple[float, int, str]] = []  # a heap of the hosts to look at, by when
        self._running = self._waiting = self._turn = 0
        self._at_once: float = self._concurrency  # it is lower after an overload

    def starts(self, now: float) -> Iterator[Job]:
        while self._has_room:
            if self._due and self._due[0][0] <= now:
                name = heappop(self._due)[2]
                host = self._hosts[name]
                host.queued = False
                if host.free_at > now:  # it was told to wait after it was queued
                    self._queue(name)
                elif host.waiting:
                    self._waiting -= 1
                    self._running += 1
                    host.running += 1
                    host.free_at = now + host.pace
                    self._queue(name)
                    yield host.waiting.popleft()
                elif not host.running:
                    del self._hosts[name]
            elif self._waiting < self._window and (found := self._more()):
                name = _host_of(found.url)
                self._hosts.setdefault(name, _Host(self._paces.get(name, self._pace))).waiting.append(found)
                self._waiting += 1
                self._queue(name)
            else:
                return

    def finished(self, job: Job, outcome: Outcome) -> bool:
        """Return whether its outcome stands. If the workers were overloaded, it waits again, and fewer run at once."""
        host = self._hosts[name := _host_of(job.url)]
        self._running -= 1
        host.running -= 1
        host.answered = True
        if again := outcome.error is not None and outcome.error.reason == "overloaded" and self._at_once >= 2:
            self._at_once = max(min(self._running, self._at_once - 1), 1)
            self._waiting += 1
            host.waiting.appendleft(job)
        else:
            self._at_once = min(self._at_once + 0.1, self._concurrency)
        self._queue(name)
        return not again

    def slow_down(self, job: Job, now: float, pace: float, pause: float) -> None:
        """For a job that has just finished, whose host has asked for a slower pace or a pause."""
        host = self._hosts[name := _host_of(job.url)]
        if pace > host.pace:
            host.pace = self._paces[name] = min(pace, _SLOWEST)
            pause = max(pause, host.pace)
        host.free_at = max(host.free_at, now + pause) if pause else host.free_at

    @property
    def done(self) -> bool:
        """Ask only after `starts` has been run through."""
        return not self._waiting and not self._running

    def patience(self, now: float) -> float | None:
        """How long to wait for a job to finish before calling `starts` again; None for as long as it takes."""
        can_start = self._waiting and self._due and self._has_room
        return max(0.0, self._due[0][0] - now) if can_start else None

    @property
    def _has_room(self) -> bool:
        return self._running + 1 <= self._at_once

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
