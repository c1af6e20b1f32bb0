"""Calling PDFium many thousand times. Its typed bindings check each argument, which takes longer than the call."""

import ctypes
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any

import pypdfium2.raw as pdfium

__all__ = ["Boxes", "Handle", "bare", "handle_of", "pdfium", "text_from"]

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
    buffer = ctypes.create_string_buffer(size := ask(None, 0))
    ask(ctypes.cast(buffer, ctypes.POINTER(unit)) if unit else buffer, size)
    return buffer.raw.decode(encoding, "replace").rstrip("\0")


class Boxes:
    """Gets the boxes of many characters, with no step in Python for each."""

    _get = staticmethod(bare("FPDFText_GetLooseCharBox"))
    _AT_ONCE = 1024

    def __init__(self) -> None:
        self._buffer = (ctypes.c_float * (4 * self._AT_ONCE))()
        self._slots = [ctypes.byref(self._buffer, 16 * at) for at in range(self._AT_ONCE)]

    def of(self, text_page: Handle, places: Sequence[int]) -> list[float]:
        """Return the left, top, right and bottom of each, in one flat list."""
        found: list[float] = []
        for at in range(0, len(places), self._AT_ONCE):
            done = list(map(self._get, repeat(text_page), places[at : at + self._AT_ONCE], self._slots))
            found += self._buffer[: 4 * len(done)]
        return found
