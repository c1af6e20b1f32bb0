"""Text with its place on a page. `x` runs along the text and `y` runs down the lines, however the page is turned."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import NamedTuple

# A word that is a link starts with one of these, which stands for its target.
FIRST_MARK, MARKS = 0xF0000, "\U000f0000-\U000ffffd"
_MARK = re.compile(f"[{MARKS}]")


class Box(NamedTuple):
    x0: float
    y0: float
    x1: float
    y1: float

    def turned(self, turn: int) -> "Box":
        """From the PDF's own space, in which y runs up, to that of text which is turned left by so many quarters."""
        x0, y0, x1, y1 = self
        return Box(*((x0, -y1, x1, -y0), (y0, x0, y1, x1), (-x1, y0, -x0, y1), (-y1, -x1, -y0, -x0))[turn])

    def holds(self, x: float, y: float) -> bool:
        return self.x0 <= x <= self.x1 and self.y0 <= y <= self.y1


@dataclass(slots=True, eq=False)
class Fragment:
    """Words on one baseline, with no wide gap between them. A table that has been found stands as one, with `cells`."""

    words: list[str]
    lefts: list[float]
    rights: list[float]
    x0: float
    x1: float
    y: float
    size: float
    order: int  # in which it was drawn
    turn: int = 0
    mono: int = 0  # how many of its words are in a typewriter's font
    bold: int = 0
    starts_mono: bool = False
    cells: "list[list[list[Row]]] | None" = None

    def part(self, start: int, end: int) -> "Fragment":
        lefts, rights, share = self.lefts[start:end], self.rights[start:end], (end - start) / len(self.words)
        mono, bold = round(self.mono * share), round(self.bold * share)
        return replace(
            self,
            words=self.words[start:end],
            lefts=lefts,
            rights=rights,
            x0=lefts[0],
            x1=rights[-1],
            mono=mono,
            bold=bold,
        )


class Row:
    """The fragments of one line, in the order that they are read."""

    __slots__ = ("bold", "fragments", "mono", "size", "text", "x0", "x1", "y")

    def __init__(self, fragments: list[Fragment]) -> None:
        main = fragments[0]
        if len(fragments) == 1:
            words, mono, bold, self.x1 = main.words, main.mono, main.bold, main.x1
        else:
            fragments.sort(key=attrgetter("x0"))
            main, words = max(fragments, key=lambda each: each.x1 - each.x0), [w for f in fragments for w in f.words]
            mono, bold = sum(each.mono for each in fragments), sum(each.bold for each in fragments)
            self.x1 = max(each.x1 for each in fragments)
        self.fragments, self.text = fragments, " ".join(words)
        self.x0, self.y, self.size = fragments[0].x0, main.y, main.size
        self.mono, self.bold = mono / (len(words) or 1), bold >= 0.8 * len(words) > 0

    @property
    def plain(self) -> str:
        return unmarked(self.text)


def unmarked(text: str) -> str:
    return text if text.isascii() else _MARK.sub("", text)


def rows_of(fragments: Iterable[Fragment]) -> list[Row]:
    """From the top down."""
    rows: list[list[Fragment]] = []
    for each in sorted(fragments, key=attrgetter("y")):
        first = rows[-1][0] if rows else None
        if first and each.y - first.y < 0.45 * min(each.size, first.size) and not (each.cells or first.cells):
            rows[-1].append(each)
        else:
            rows.append([each])
    return list(map(Row, rows))
