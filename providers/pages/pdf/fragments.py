"""Text with its place on a page. `x` runs along the text and `y` runs down the lines, however the page is turned."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import NamedTuple

# A word that is a link starts with one of these, which stands for its target.
FIRST_MARK = 0xF0000
MARKS = "\U000f0000-\U000ffffd"
STRUCK = "\U0010fffd"  # a word with a line through it starts with this
STRUCK_WORDS = re.compile(f"({STRUCK}\\S*+(?: {STRUCK}\\S*+)*+)")
_SAME_BASELINE = 0.45  # of the type's size
_MOSTLY_BOLD = 0.8  # of a line's words
_MARK = re.compile(f"[{MARKS}{STRUCK}]")


class Box(NamedTuple):
    x0: float
    y0: float
    x1: float
    y1: float

    def turned(self, turn: int) -> "Box":
        """From the PDF's own space, in which y runs up, to that of text which is turned left by so many quarters."""
        x0, y0, x1, y1 = self
        if turn == 0:
            return Box(x0, -y1, x1, -y0)
        if turn == 1:
            return Box(y0, x0, y1, x1)
        if turn == 2:
            return Box(-x1, y0, -x0, y1)
        return Box(-y1, -x1, -y0, -x0)

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0

    def holds(self, x: float, y: float) -> bool:
        return self.x0 <= x <= self.x1 and self.y0 <= y <= self.y1


@dataclass(slots=True, eq=False)
class Fragment:
    """Words on one baseline, with no wide gap between them. A table stands as one too, with no words."""

    words: list[str]
    lefts: list[float]
    rights: list[float]
    x0: float
    x1: float
    y: float
    size: float
    order: int  # in which it was drawn
    turn: int = 0  # quarter turns to the left
    mono: int = 0  # how many of its words are in a typewriter's font
    bold: int = 0
    starts_mono: bool = False
    table: "Table | None" = None

    def part(self, start: int, end: int) -> "Fragment":
        lefts = self.lefts[start:end]
        rights = self.rights[start:end]
        share = (end - start) / len(self.words)
        return replace(
            self,
            words=self.words[start:end],
            lefts=lefts,
            rights=rights,
            x0=lefts[0],
            x1=rights[-1],
            mono=round(self.mono * share),
            bold=round(self.bold * share),
        )


class Line:
    """The fragments of one line, in the order that they are read."""

    __slots__ = ("bold", "fragments", "mono", "size", "text", "x0", "x1", "y")

    def __init__(self, fragments: list[Fragment]) -> None:
        if len(fragments) == 1:  # Speed: most lines are of this kind
            widest = fragments[0]
            words = widest.words
            mono = widest.mono
            bold = widest.bold
            self.x1 = widest.x1
        else:
            fragments.sort(key=attrgetter("x0"))
            widest, words, mono, bold, self.x1 = fragments[0], [], 0, 0, fragments[0].x1
            for each in fragments:
                if each.x1 - each.x0 > widest.x1 - widest.x0:
                    widest = each
                words += each.words
                mono += each.mono
                bold += each.bold
                self.x1 = max(self.x1, each.x1)
        self.fragments = fragments
        self.text = " ".join(words)
        self.x0 = fragments[0].x0
        self.y = widest.y
        self.size = widest.size
        self.mono = mono / (len(words) or 1)  # a share of its words
        self.bold = bool(words) and bold >= _MOSTLY_BOLD * len(words)

    @property
    def plain(self) -> str:
        return unmarked(self.text)


Cell = list[Line]
Span = tuple[float, float]  # from left to right


@dataclass(slots=True)
class Table:
    """Every row has every column. A merged cell is one and the same list in each place that it covers."""

    rows: list[list[Cell]]
    columns: list[Span]
    header_rows: int

    def as_a_fragment(self) -> Fragment:
        inside = [each for row in self.rows for cell in row for line in cell for each in line.fragments]
        first, order = min(inside, key=attrgetter("y")), min(each.order for each in inside)
        left, right = self.columns[0][0], self.columns[-1][1]
        return Fragment([], [], [], left, right, first.y, first.size, order, first.turn, table=self)


def unmarked(text: str) -> str:
    return text if text.isascii() else _MARK.sub("", text)


def lines_of(fragments: Iterable[Fragment]) -> list[Line]:
    """From the top down."""
    lines: list[list[Fragment]] = []
    for each in sorted(fragments, key=attrgetter("y")):
        first = lines[-1][0] if lines else None
        if first and each.y - first.y < _SAME_BASELINE * min(each.size, first.size) and not (each.table or first.table):
            lines[-1].append(each)
        else:
            lines.append([each])
    return list(map(Line, lines))
