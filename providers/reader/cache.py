"""Things that were fetched a moment ago, within a bound on memory. The least recently used go first.

The invariant: **a call is given only what it could have fetched itself, and is bound as if it had.** So an answer is
kept under the scope that fetched it, and remembers whether it came from inside or from a public server.
"""

import os
import sys
import threading
from collections import OrderedDict
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from contextlib import asynccontextmanager
from dataclasses import fields, is_dataclass
from time import monotonic
from typing import Any, NamedTuple, TypeVar

from ..fetch.calls import Call

T = TypeVar("T")

MAX_BYTES = 32 * 1024 * 1024
_OVERHEAD = 16 * 1024  # charged for each entry, so that there are at most 2,048
_POLL_SECONDS = 0.01


class _Entry(NamedTuple):
    value: Any
    size: int
    until: float
    from_inside: bool
    from_public: bool


class Cache:
    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._size, self._lock = 0, threading.Lock()
        self._held: set[Hashable] = set()

    async def get(
        self, call: Call, key: Hashable, fetch: Callable[[], Awaitable[T]], seconds: Callable[[T], float], *,
        afresh: bool = False, holds: Callable[[T], bool] = lambda _: True,
    ) -> T:  # fmt: skip
        """Return what is kept under `key`, or fetch it. `seconds` says for how long a value is kept.

        One that is kept is passed over unless it `holds`.
        """
        key, earlier = (key, call.scope), len(call.hops)
        entry = None if afresh else self._find(key)
        if entry is not None and not (entry.from_inside and call.trail.been_public) and holds(entry.value):
            call.trail.note(public=entry.from_public)
            return entry.value  # type: ignore[no-any-return]
        value = await fetch()
        inside = any(hop.internal for hop in call.hops[earlier:])
        size, until = _size(value) + _OVERHEAD, monotonic() + seconds(value)
        self._put(key, _Entry(value, size, until, from_inside=inside, from_public=call.trail.been_public))
        return value

    @asynccontextmanager
    async def alone(self, call: Call, key: Hashable) -> AsyncIterator[None]:
        """Around `get`, this makes calls that want the same thing wait for the first, each until its own deadline.

        Waiters poll, which serves threads, greenlets and event loops alike.
        """
        key = key, call.scope, os.getpid()  # a forked child must not wait for its parent's threads
        while not self._hold(key):
            await call.runtime.driver.sleep(min(_POLL_SECONDS, call.deadline.remaining()))
        try:
            yield
        finally:
            self._held.remove(key)

    def _hold(self, key: Hashable) -> bool:
        with self._lock:
            is_free = key not in self._held
            if is_free:
                self._held.add(key)
            return is_free

    def _find(self, key: Hashable) -> _Entry | None:
        with self._lock:
            if key not in self._entries or self._entries[key].until < monotonic():
                return None
            self._entries.move_to_end(key)
            return self._entries[key]

    def _put(self, key: Hashable, entry: _Entry) -> None:
        with self._lock:
            if key in self._entries:
                self._size -= self._entries.pop(key).size
            if entry.size <= MAX_BYTES:
                self._entries[key] = entry
                self._size += entry.size
            while self._size > MAX_BYTES:
                self._size -= self._entries.popitem(last=False)[1].size


def _size(value: object) -> int:
    if is_dataclass(value):
        return sys.getsizeof(value) + sum(_size(getattr(value, each.name)) for each in fields(value))
    if isinstance(value, dict):
        return sys.getsizeof(value) + sum(map(_size, value)) + sum(map(_size, value.values()))
    return sys.getsizeof(value) + (sum(map(_size, value)) if isinstance(value, list | tuple) else 0)
