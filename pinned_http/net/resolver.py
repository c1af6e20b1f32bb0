"""`getaddrinfo` under a deadline. It cannot be interrupted, so it runs on a bounded number of threads.

The caller only posts its name and rouses a thread. All the counting is done there, where no signal handler can cut it
short. `_thread` is consulted at each use, so gevent's patch may come at any time.
"""

import _thread
import os
import socket
import sys
import time
from collections import Counter, deque
from collections.abc import Callable
from types import BuiltinFunctionType

from ..errors import ResolveError

MAX_THREADS, MAX_QUEUED = 256, 4096
MAX_PER_DOMAIN = 32  # so that the names under one slow domain leave threads for the others
# Speed: a thread waits this many seconds for another name. Starting one each time costs a new http connection 17%.
LINGER = 0.02


class Waiter:
    """One caller waits for a name. `wake` is called from another thread, once `answer` is set."""

    def __init__(self, host: str, wake: Callable[[], object]) -> None:
        self.host, self.wake, self.wanted = host, wake, True  # the caller clears `wanted` on giving up
        self.answer: list[str] | Exception = []

    def addresses(self) -> list[str]:
        if isinstance(answer := self.answer, list):
            return answer
        if isinstance(answer, ResolveError):
            raise answer
        cause = answer.strerror if isinstance(answer, OSError) else None
        temporary = isinstance(answer, OSError) and answer.errno == socket.EAI_AGAIN
        raise ResolveError(f"the name was not resolved: {cause or answer}", retryable=temporary)


class Lookups:
    """Callers share a look-up for as long as it runs, even after all have given up. One slow name holds one thread."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = _thread.allocate_lock()
        self._posted: deque[Waiter] = deque()
        self._idle: list[_thread.LockType] = []  # releasing one rouses the thread that waits on it
        self._running: dict[str, list[Waiter]] = {}
        self._queued: dict[str, list[Waiter]] = {}
        self._by_domain: Counter[str] = Counter()
        self._thread_ids: deque[int] = deque(maxlen=MAX_THREADS)
        self._answered_at = -LINGER * 2

    def ask(self, waiter: Waiter) -> None:
        self._posted.append(waiter)
        # gevent's threads are cheap to start, and cannot be roused by real ones or rouse them.
        real = isinstance(_thread.start_new_thread, BuiltinFunctionType)
        try:
            (self._idle if real else []).pop().release()
        except IndexError:
            try:
                _thread.start_new_thread(self._work, (real,))
            except RuntimeError:
                raise _busy() from None

    def let_idle_threads_end(self) -> None:
        """Python 3.12 and later warn about a fork in a process that has threads. Only Linux shows when one has gone."""
        time.sleep(max(0, self._answered_at + LINGER * 2 - time.monotonic()))
        for _ in range(100):
            if sum(os.path.exists(f"/proc/self/task/{each}") for each in list(self._thread_ids)) <= len(self._running):
                return
            time.sleep(0.002)

    def _work(self, lingers: bool) -> None:
        if lingers:
            self._thread_ids.append(_thread.get_native_id())
        self._answer_all()
        while lingers and self._roused():
            self._answer_all()

    def _roused(self) -> bool:
        (bell := _thread.allocate_lock()).acquire()
        self._idle.append(bell)
        bell.acquire(timeout=LINGER)
        try:
            self._idle.remove(bell)
        except ValueError:  # a caller took it, and had posted its name by then
            return True
        return False

    def _answer_all(self) -> None:
        while (host := self._take()) is not None:
            answer, self._answered_at = _look_up(host), time.monotonic()
            with self._lock:
                waiters, domain = self._running.pop(host), _domain(host)
                self._by_domain[domain] -= 1
                if not self._by_domain[domain]:
                    del self._by_domain[domain]
            for each in waiters:
                each.answer = answer
                each.wake()

    def _take(self) -> str | None:
        with self._lock:
            posted = [self._posted.popleft() for _ in range(len(self._posted))]
            turned_away, host = [each for each in posted if not self._admit(each)], self._next()
        for each in turned_away:
            each.answer = _busy()
            each.wake()
        return host

    def _admit(self, waiter: Waiter) -> bool:
        table = self._running if waiter.host in self._running else self._queued
        if waiter.host not in table and len(table) >= MAX_QUEUED:
            return False
        table[waiter.host] = [*(each for each in table.get(waiter.host, ()) if each.wanted), waiter]
        return True

    def _next(self) -> str | None:
        """A name that nobody wants any more is never sent."""
        for host, waiters in list(self._queued.items()):
            if not any(each.wanted for each in waiters):
                del self._queued[host]
            elif len(self._running) < MAX_THREADS and self._by_domain[_domain(host)] < MAX_PER_DOMAIN:
                self._running[host] = self._queued.pop(host)
                self._by_domain[_domain(host)] += 1
                return host
        return None


def _domain(host: str) -> str:
    """Return roughly the part that someone registered: `example.com`, or `example.co.uk`."""
    labels = host.removesuffix(".").split(".")
    return ".".join(labels[-3 if len(labels) > 2 and len(labels[-1]) == 2 and len(labels[-2]) <= 3 else -2 :])


def _look_up(host: str) -> list[str] | Exception:
    try:
        return [str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except Exception as error:
        return error


def _busy() -> ResolveError:
    return ResolveError("too many look-ups are hanging", reason="resolver_busy", retryable=True)


lookups = Lookups()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lookups.reset)
    if sys.version_info >= (3, 12):
        os.register_at_fork(before=lookups.let_idle_threads_end)
