"""How a table is written. Each row can be read alone, and the output grows in step with the table."""

import re
from bisect import bisect_left
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from ..document.model import Cell, Table
from .escaping import BREAK, finish, finish_paragraph
from .places import split_off_places

# Past this many covered or empty places for each real cell, the table is written as lines.
MAX_COVERED = 30
# The copies of cells that span may be so many times the table's own text. Past that, a copy is only a reference.
MAX_REPEATED = 30
_AS_BEFORE = "(the same)"
# A row of a wider table ends at its last cell, which Markdown allows. Filling it up would multiply the output.
_MAX_FILLED_WIDTH = 12
_MAX_HEADER_ROWS = 5
_LONGEST_VALUE = 100  # characters

# Control characters spell our own markup.
_ENDS_IN_PUNCTUATION = re.compile(r"[-–—.,;:!?/&+。、，；：][\0- ]*\Z")
_GOES_ON = re.compile(r"[\0- ]*(?:[-–—(•/&+]|(?P<letter>\w))")


class _Placed(NamedTuple):
    """A cell, in one of the rows that it covers."""

    start: int
    end: int  # the column after it
    first_row: int
    last_row: int
    text: str  # not yet finished


def write_table(table: Table, text_of: Callable[[Cell], str]) -> list[str]:
    """Return its blocks of Markdown. `text_of` gives a cell's lines, parted by breaks and not yet finished."""
    texts = [list(map(text_of, row)) for row in table.rows]
    rows = _placed_rows(table, texts)
    if rows is None:
        return [line for row in texts if (line := _as_paragraph(in_one_line(row)))]
    rows = {number: row for number, row in rows.items() if any(c.text and c.first_row == number for c in row)}
    if not rows:
        return []

    # Markdown has exactly one header row. If the table has none, that is its first.
    header = [number for number in rows if number < table.header_rows]
    if not header or len(header) == len(rows) or len(header) > _MAX_HEADER_ROWS:
        header = [next(iter(rows))]
    # A lone cell above the columns' names is a title, and one below them starts a group of rows.
    while len(header) > 1 and len(rows[header[-1]]) == 1:
        header.pop()
    titles = []
    while len(header) > 1 and len(rows[header[0]]) == 1 and len(rows[header[-1]]) > 1:
        titles.append(_as_paragraph(rows.pop(header.pop(0))[0].text))

    grid = _Grid(rows, room=MAX_REPEATED * sum(len(text) + 1 for row in texts for text in row))
    names = grid.names(header)
    body = [number for number in rows if number > header[-1]]
    if grid.count_blanks() > _room_for_places(table):
        lines = [[in_one_line(names)], [grid.labelled(number, names) for number in body]]
        return list(filter(None, [*titles, *(_as_paragraph(line) for part in lines for line in part)]))
    lines = [list(map(_finished, names)), ["---"] * grid.width, *map(grid.row, body)]
    return [*filter(None, titles), "\n".join(f"| {' | '.join(line)} |" for line in lines)]


def in_one_line(texts: list[str]) -> str:
    """For the cells of a row that cannot be written as one."""
    return "; ".join(_with_lines_parted(text) for text in texts if text)


class _Grid:
    def __init__(self, rows: dict[int, list[_Placed]], room: int) -> None:
        self._rows = rows
        self._room = room  # characters, for copies
        # A column in which no cell starts is left out.
        self._starts = sorted({cell.start for row in rows.values() for cell in row})
        self._columns = {start: column for column, start in enumerate(self._starts)}
        self.width = len(self._starts)
        self._written: set[_Placed] = set()

    def count_blanks(self) -> int:
        return sum(self._columns[row[-1].start] + 1 - len(row) for row in self._rows.values())

    def labelled(self, number: int, names: list[str]) -> str:
        """Give a row of a sparse table as a line, with each value after its column's name."""
        texts = []
        for cell in self._rows[number]:
            if cell.text:
                name = self._copy_of(names[self._columns[cell.start]].replace(BREAK, " "))
                texts.append(f"{name}: " * bool(name) + self._text_of(cell))
        return in_one_line(texts)

    def names(self, numbers: list[int]) -> list[str]:
        """Each column's name is all that stands above it."""
        cells = dict.fromkeys(cell for number in numbers for cell in self._rows[number] if cell.text)
        names: list[list[str]] = [[] for _ in self._starts]
        for cell in cells:
            column = self._columns[cell.start]
            names[column].append(self._text_of(cell))
            column += 1
            while len(cells) > 1 and column < self.width and self._starts[column] < cell.end:
                names[column].append(self._text_of(cell))
                column += 1
        return [" / ".join(parts) for parts in names]

    def row(self, number: int) -> list[str]:
        cells = self._rows[number]
        width = self.width
        if width > _MAX_FILLED_WIDTH:
            width = self._columns[cells[-1].start] + 1
        texts = [""] * width
        for cell in cells:
            if cell.text:
                texts[self._columns[cell.start]] = _finished(_with_lines_parted(self._text_of(cell)))
            # A value that is beside a label holds for each column that it spans, as "Yes" does for two plans.
            if cell.text and cell is not cells[0] and len(cell.text) <= _LONGEST_VALUE:
                for column in range(self._columns[cell.start] + 1, min(bisect_left(self._starts, cell.end), width)):
                    texts[column] = _finished(_with_lines_parted(self._text_of(cell)))
        return texts

    def _text_of(self, cell: _Placed) -> str:
        if cell not in self._written:
            if cell.last_row > cell.first_row or cell.end > cell.start + 1:
                self._written.add(cell)
            return cell.text
        return self._copy_of(cell.text)

    def _copy_of(self, text: str) -> str:
        if len(text) > max(self._room, len(_AS_BEFORE)):
            return _AS_BEFORE
        self._room -= len(text)
        return split_off_places(text)[1]


def _with_lines_parted(text: str) -> str:
    """A cell is one line. A semicolon parts what stood on several, unless they read as one phrase."""
    if BREAK not in text:
        return text
    lines = [line for line in text.split(BREAK) if line.strip()]
    pieces = lines[:1]
    for before, line in pairwise(lines):
        opening = _GOES_ON.match(split_off_places(line)[1])
        letter = opening and opening["letter"]
        goes_on = opening and (not letter or (letter.islower() and len(lines) == 2))
        if not (goes_on or _ENDS_IN_PUNCTUATION.search(before[-20:])):
            pieces[-1] = pieces[-1].rstrip() + ";"
        pieces.append(line)
    return " ".join(pieces)


def _finished(text: str) -> str:
    places, rest = split_off_places(text)
    return places + finish(rest, line_break=" ").replace("|", "\\|")


def _as_paragraph(text: str) -> str:
    places, rest = split_off_places(text)
    return places + finish_paragraph(rest.replace(BREAK, " "))


def _room_for_places(table: Table) -> int:
    return MAX_COVERED * (sum(map(len, table.rows)) + 10)


def _placed_rows(table: Table, texts: list[list[str]]) -> dict[int, list[_Placed]] | None:
    """Return the cells that cover each row, from left to right, or None if the spans cover too much."""
    room = _room_for_places(table)
    rows = {}
    above: list[_Placed] = []
    for number, cells in enumerate(table.rows):
        spans = [cell for cell in above if cell.last_row >= number]
        room -= len(spans)
        if room < 0:
            return None
        above = _placed(cells, texts[number], number, spans)
        if cells:
            rows[number] = above
    return rows


def _placed(cells: list[Cell], texts: list[str], row: int, spans: list[_Placed]) -> list[_Placed]:
    """Give each cell of a row the first column that no span from above covers."""
    placed = []
    column = passed = 0
    for cell, text in zip(cells, texts, strict=True):
        while passed < len(spans) and spans[passed].start <= column:
            column = max(column, spans[passed].end)
            placed.append(spans[passed])
            passed += 1
        placed.append(_Placed(column, column + cell.column_span, row, row + cell.row_span - 1, text))
        column += cell.column_span
    return placed + spans[passed:]
