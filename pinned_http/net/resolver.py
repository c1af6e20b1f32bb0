"""`getaddrinfo` under a deadline. It cannot be interrupted, so it runs on a bounded number of daemon threads."""

import os
import socket
import threading
from collections.abc import Callable
from queue import SimpleQueue

from ..errors import ResolveError

MAX_THREADS = 64
MAX_QUEUED = 4096

Answer = list[str] | OSError | ValueError
Waiter = Callable[[Answer], object]


class _Lookups:
    """Callers who ask for a name while it is being looked up share that look-up, so one slow name holds one thread."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._queue: SimpleQueue[tuple[str, list[Waiter]]] = SimpleQueue()
        self._waiting: dict[str, list[Waiter]] = {}
        self._threads = self._jobs = 0

    def ask(self, host: str, waiter: Waiter) -> None:
        with self._lock:
            if host in self._waiting:
                self._waiting[host].append(waiter)
                return
            if self._jobs >= MAX_QUEUED:
                raise ResolveError("too many look-ups are hanging", reason="resolver_busy", retryable=True)
            if self._threads <= self._jobs and self._threads < MAX_THREADS:
                threading.Thread(target=self._work, name="pinned-http-resolver", daemon=True).start()
                self._threads += 1
            self._jobs += 1
            waiters = self._waiting[host] = [waiter]
        self._queue.put((host, waiters))

    def withdraw(self, host: str, waiter: Waiter) -> None:
        with self._lock:
            if waiter in (waiters := self._waiting.get(host, [])):
                waiters.remove(waiter)
                if not waiters:
                    del self._waiting[host]

    def _work(self) -> None:
        while True:
            host, waiters = self._queue.get()
            answer = _look_up(host) if waiters else []
            with self._lock:
                self._jobs -= 1
                if self._waiting.get(host) is waiters:
                    del self._waiting[host]
            for waiter in waiters:
                waiter(answer)


def _look_up(host: str) -> Answer:
    try:
        return [str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except (OSError, ValueError) as error:
        return error


def addresses_of(answer: Answer) -> list[str]:
    if isinstance(answer, list):
        return answer
    temporary = getattr(answer, "errno", None) == socket.EAI_AGAIN
    raise ResolveError(f"the name was not resolved: {getattr(answer, 'strerror', None) or answer}", retryable=temporary)


lookups = _Lookups()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lookups.reset)
