"""What the scanner finds in Markdown, and the budget that it works within. Offsets count characters."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

# The line that makes a heading of the paragraph above it
UNDERLINE = re.compile(r"(?<=[^\n])\n {0,3}(?:=++|-++)[ \t\r]*+(?![^\n])")


@dataclass(frozen=True, slots=True)
class Fence:
    """A fenced block of code, in whole lines. If it is never closed, its body ends where it does."""

    start: int
    body_start: int
    body_end: int
    end: int
    margin: str  # what quotes and lists put before the opening marker
    marker: str  # the backticks or tildes
    info: str  # the rest of the opening line


@dataclass(frozen=True, slots=True)
class Table:
    """A table, in whole lines. The two rows of its head are as they are written, with their margins."""

    start: int
    body_start: int
    end: int
    header: str
    delimiter: str


@dataclass(frozen=True, slots=True)
class HeadingLine:
    start: int
    level: int
    text: str  # as it is written, on one line and without the marks that make it a heading


Element = Fence | Table | HeadingLine


@dataclass(frozen=True, slots=True)
class InlineLink:
    destination: str
    label: str | None  # None for a bare URL
    end: int  # in its line
    start: int | None = None  # of its bracket, if its words and its destination stand together


class LeafKind(Enum):
    TEXT = auto()  # of a paragraph, a heading or a cell
    EXTRA_CELL = auto()  # one that the header has no column for
    HTML = auto()
    FENCE = auto()
    INDENTED_CODE = auto()
    DEFINITION = auto()


class Leaf(NamedTuple):
    """A block that holds no other, as a renderer reads it. But for a cell, it is in whole lines."""

    kind: LeafKind
    start: int
    end: int
    content: str  # without the margins of quotes and lists. Of a definition, it is the label.
    tags_before: str  # the HTML that a renderer writes between the last leaf and this one
    marker: str  # of a fence


class Leaves(NamedTuple):
    found: list[Leaf]
    read_to: int  # it is before the text's end if a limit was reached


class BudgetSpent(Exception):
    """It stops the parser."""


class Budget:
    """The steps that are left for one text. A step is some microseconds of work, such as a look at one short line."""

    def __init__(self, steps: int) -> None:
        self._steps = steps

    @property
    def left(self) -> int:
        return self._steps

    @property
    def is_spent(self) -> bool:
        return self._steps < 0

    def spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise BudgetSpent
