"""Idle connections: bounded, safe across threads, and never shared with a forked child."""

import os
import threading
import weakref
from collections.abc import Callable
from time import monotonic

from ..guard.verdicts import Origin
from .connection import Connection

MAX_IDLE = 128
MAX_IDLE_SECONDS = 60.0


class Pool:
    def __init__(self) -> None:
        self._lock = threading.RLock()  # a response that is collected as garbage returns its connection at any point
        self._idle: list[Connection] = []  # oldest first
        self.closed = False
        _pools.add(self)

    def take(self, origin: Origin, is_vetted: Callable[[Connection], bool]) -> Connection | None:
        """Return an idle connection for this origin that `is_vetted`.

        The origin must match too, because the connection's certificate was checked for that name only. One with unread
        bytes is dropped, since they would be taken for the next reply.
        """
        while connection := self._pop(origin, is_vetted):
            if monotonic() - connection.idle_since < MAX_IDLE_SECONDS and connection.stream.usable():
                return connection
            connection.stream.close()
        return None

    def put(self, connection: Connection) -> None:
        now = connection.idle_since = monotonic()
        with self._lock:
            idle = self._idle
            idle.append(connection)
            while idle and (self.closed or len(idle) > MAX_IDLE or now - idle[0].idle_since > MAX_IDLE_SECONDS):
                idle.pop(0).stream.close()

    def close(self) -> None:
        with self._lock:
            self.closed = True
            while self._idle:
                self._idle.pop().stream.close()

    def _pop(self, origin: Origin, is_vetted: Callable[[Connection], bool]) -> Connection | None:
        with self._lock:
            for connection in reversed(self._idle):
                if connection.origin == origin and is_vetted(connection):
                    self._idle.remove(connection)
                    return connection
        return None

    def after_fork(self) -> None:
        # Not closed: closing an asyncio transport would take it out of the epoll set that the parent shares.
        _inherited.extend(self._idle)
        self._lock, self._idle = threading.RLock(), []


_pools: weakref.WeakSet[Pool] = weakref.WeakSet()
_inherited: list[Connection] = []


def _after_fork() -> None:
    for pool in _pools:
        pool.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
