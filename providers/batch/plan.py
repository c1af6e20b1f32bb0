"""Which URL may start now. No I/O, and no more than a window of the input is held."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import TypedDict

from pinned_http import URL, ConfigError, Deadline, Refused

from ..fetch.settings import Settings
from .item import Job, Reading

WINDOW = 10_000  # how far it looks ahead for a host that is free


class BatchOptions(TypedDict, total=False):
    concurrency: int
    per_host: int
    pace: float
    ignore_robots: bool
    timeout: float | None
    max_bytes: int | None
    executor: Executor | None


@dataclass(slots=True)
class _Host:
    waiting: deque[Job] = field(default_factory=deque)
    running: int = 0
    free_at: float = 0
    queued: bool = False
    answered: bool = False  # until then it gets one request at a time, so that robots.txt is fetched once


class Plan:
    def __init__(
        self,
        settings: Settings,
        urls: Iterable[str],
        *,
        concurrency: int = 16,
        per_host: int = 2,
        pace: float = 0.5,
        ignore_robots: bool | None = None,
        timeout: float | None = None,
        max_bytes: int | None = None,
        executor: Executor | None = None,
    ) -> None:
        if isinstance(urls, str) or not (concurrency >= 1 and per_host >= 1 and 0 <= pace < 86_400):
            raise ConfigError("read_many takes an iterable of URLs, concurrency and per_host from 1, and a pace from 0")
        Deadline.of(timeout)
        self.concurrency, self.executor, self._pace = concurrency, executor, pace
        self.reading = Reading(
            not (settings.ignore_robots if ignore_robots is None else ignore_robots), timeout, max_bytes
        )
        self._per_host = 1 if executor else per_host
        self._input = (Job(index, url if isinstance(url, str) else str(url)) for index, url in enumerate(urls))
        self._hosts: dict[str, _Host] = {}
        self._due: list[tuple[float, int, str]] = []  # a heap of the hosts to look at, by when
        self._names: dict[int, str] = {}  # of the jobs that are running
        self._waiting = self._turn = 0

    def starts(self, now: float) -> Iterator[Job]:
        while len(self._names) < self.concurrency:
            if self._due and self._due[0][0] <= now:
                name = heappop(self._due)[2]
                host = self._hosts[name]
                host.queued = False
                if host.waiting:
                    job = host.waiting.popleft()
                    self._names[job.index] = name
                    self._waiting -= 1
                    host.running += 1
                    host.free_at = now + (self._pace if name else 0)
                    self._queue(name)
                    yield job
                elif not host.running:
                    del self._hosts[name]
            elif self._waiting < WINDOW and (found := next(self._input, None)):
                name = _host_of(found.url)
                self._hosts.setdefault(name, _Host()).waiting.append(found)
                self._waiting += 1
                self._queue(name)
            else:
                return

    def finished(self, job: Job) -> None:
        name = self._names.pop(job.index)
        self._hosts[name].running -= 1
        self._hosts[name].answered = True
        self._queue(name)

    @property
    def done(self) -> bool:
        """Ask only after `starts` has been run through."""
        return not self._waiting and not self._names

    def patience(self, now: float) -> float | None:
        """How long to wait for a job to finish before calling `starts` again; None for as long as it takes."""
        can_start = self._waiting and self._due and len(self._names) < self.concurrency
        return max(0.0, self._due[0][0] - now) if can_start else None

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
