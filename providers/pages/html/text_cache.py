"""A cache for functions of one text. Sites use the same declarations, values and selectors again and again."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

MAX_CACHED_TEXT = 300  # characters. Longer ones are left out, because the cache outlives the page.
_MAX_ENTRIES = 4096


class _Cache(dict[str, T]):
    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, text: str) -> T:
        value = self._function(text)
        if len(text) < MAX_CACHED_TEXT:
            if len(self) >= _MAX_ENTRIES:
                self.clear()
            self[text] = value
        return value


def cached_by_text(function: Callable[[str], T]) -> Callable[[str], T]:
    """Speed: a hit runs no Python code, as it would with a test of the length around `lru_cache`."""
    return _Cache(function).__getitem__
