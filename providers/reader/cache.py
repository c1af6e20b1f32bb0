"""Things that were fetched a moment ago, within a bound on memory. The least recently used go first."""

import threading
from collections import OrderedDict
from collections.abc import Hashable

MAX_BYTES = 32 * 1024 * 1024
_OVERHEAD = 16 * 1024  # charged for each entry, so that there are at most 2,048


class Cache:
    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, tuple[object, int, float]] = OrderedDict()
        self._size, self._lock = 0, threading.Lock()

    def get(self, key: Hashable, now: float) -> object:
        with self._lock:
            if key not in self._entries or self._entries[key][2] < now:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: object, size: int, until: float) -> None:
        with self._lock:
            self._size -= self._entries.pop(key, (None, 0, 0))[1]
            if (size := size + _OVERHEAD) <= MAX_BYTES:
                self._entries[key] = value, size, until
                self._size += size
            while self._size > MAX_BYTES:
                self._size -= self._entries.popitem(last=False)[1][1]
