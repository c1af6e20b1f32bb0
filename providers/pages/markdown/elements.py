"""What the scanner finds in Markdown, and the budget that it works within. Offsets count characters."""

from dataclasses import dataclass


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
    text: str  # all that follows the opening marks, as it is written


Element = Fence | Table | HeadingLine


@dataclass(frozen=True, slots=True)
class InlineLink:
    destination: str
    label: str | None  # None for a bare URL
    end: int  # in its line


class BudgetSpent(Exception):
    """It stops the parser, and never leaves it."""


class Budget:
    """The steps that are left for one text. A step is some microseconds of work, such as a look at one short line."""

    def __init__(self, steps: int) -> None:
        self._steps = steps

    @property
    def is_spent(self) -> bool:
        return self._steps < 0

    def spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise BudgetSpent
