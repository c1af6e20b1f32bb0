"""Calling PDFium many thousand times. Its typed bindings check each argument, which takes longer than the call."""

import ctypes
from array import array
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any

import pypdfium2.raw as pdfium

__all__ = ["Handle", "Records", "bare", "handle_of", "pdfium", "text_from"]

Handle = ctypes.c_void_p


def bare(name: str, result: Any = ctypes.c_int) -> Any:
    """Its arguments must be integers, handles and references."""
    function = ctypes.PYFUNCTYPE(result)(ctypes.cast(getattr(pdfium, name), Handle).value or 0)
    function.argtypes = None  # type: ignore[assignment]
    return function


def handle_of(typed: Any) -> Handle:
    return ctypes.cast(typed, Handle)


def text_from(ask: Callable[[Any, int], int], encoding: str = "utf-16-le", unit: Any = None) -> str:
    """For a function that says how many bytes it has, and then fills a buffer. `unit` is the buffer's type."""
    size = ask(None, 0)
    buffer = ctypes.create_string_buffer(size)
    ask(ctypes.cast(buffer, ctypes.POINTER(unit)) if unit else buffer, size)
    return buffer.raw.decode(encoding, "replace").rstrip("\0")


class Records:
    """Calls a function that fills a record for a character, for many of them, with no step in Python for each.

    The record has `count` numbers of the type `code`. The function takes its address, or with `apart`, each number's.
    """

    _AT_ONCE = 512

    def __init__(self, name: str, code: str, count: int, *, apart: bool = False) -> None:
        self._function = bare(name)
        self._code = code
        step = array(code).itemsize
        self._size = step * count
        self._buffer = ctypes.create_string_buffer(self._size * self._AT_ONCE)
        records = range(0, len(self._buffer), self._size)
        self._slots = [
            [ctypes.byref(self._buffer, at + step * part) for at in records] for part in range(count if apart else 1)
        ]

    def of(self, text_page: Handle, places: Sequence[int]) -> "array[Any]":
        """Return all of the numbers in one flat array."""
        found = array(self._code)
        for at in range(0, len(places), self._AT_ONCE):
            done = list(map(self._function, repeat(text_page), places[at : at + self._AT_ONCE], *self._slots))
            found.frombytes(self._buffer[: self._size * len(done)])  # type: ignore[arg-type]
        return found
