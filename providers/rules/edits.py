"""Replacing stretches of a text, and moving the offsets that point into it."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def edited(text: str, edits: Sequence[Edit]) -> str:
    """The edits are in order, and do not overlap."""
    pieces, at = [], 0
    for start, end, new in edits:
        pieces += [text[at:start], new]
        at = end
    return "".join([*pieces, text[at:]])


def mover(edits: Sequence[Edit]) -> Callable[[int], int]:
    """Return a function from a place in the old text to that place in the new."""
    ends = [0, *(edit.end for edit in edits)]
    shifts = [0, *accumulate(len(edit.text) - (edit.end - edit.start) for edit in edits)]
    return lambda at: at + shifts[bisect_right(ends, at) - 1]
