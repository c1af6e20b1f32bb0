"""How a table is written. The output grows with its cells, and never with their spans."""

from collections.abc import Callable
from typing import NamedTuple

from ..document.model import Cell, Table

# Past this many covered places for each real cell, the table is written as lines, which claim no columns.
MAX_COVERED = 30
# A row of a wider table ends at its last cell, which Markdown allows. Filling it up would multiply the output.
_MAX_FILLED_WIDTH = 12

_Grid = list[list[Cell | None]]  # None is a place that a span covers


class _Span(NamedTuple):
    """The places that a cell covers in the rows below its own."""

    start: int
    end: int  # the column after it
    last_row: int


def write_table(table: Table, text_of: Callable[[Cell], str]) -> list[str] | None:
    """Return its block of Markdown, or None if the spans cover too much. `text_of` writes a cell, on one line."""
    grid = _grid_of(table)
    if grid is None:
        return None
    rows = _texts_of(grid, text_of)
    if not rows:
        return []

    # Markdown has exactly one header row. So that is the first, however many the table has.
    header, *body = rows
    width = max(map(len, rows))
    lines = [_filled(header, width), ["---"] * width]
    for row in body:
        if width <= _MAX_FILLED_WIDTH:
            row = _filled(row, width)
        lines.append(row)
    return ["\n".join(f"| {' | '.join(line)} |" for line in lines)]


def _texts_of(grid: _Grid, text_of: Callable[[Cell], str]) -> list[list[str]]:
    """A row with no text is left out."""
    rows = []
    for cells in grid:
        texts = [""] * len(cells)
        for column, cell in enumerate(cells):
            if cell is not None:
                texts[column] = text_of(cell).replace("|", "\\|")
        if any(texts):
            rows.append(texts)
    return rows


def _filled(row: list[str], width: int) -> list[str]:
    return row + [""] * (width - len(row))


def _grid_of(table: Table) -> _Grid | None:
    """Put each cell in its column, or return None if the spans cover too much."""
    room = MAX_COVERED * (sum(map(len, table.rows)) + 10)
    placed_rows = []
    spans: list[_Span] = []
    for number, cells in enumerate(table.rows):
        spans = sorted(span for span in spans if span.last_row >= number)
        room -= len(spans)
        if room < 0:
            return None
        placed = _placed(cells, spans)
        for column, cell in placed:
            if cell.row_span > 1:
                spans.append(_Span(column, column + cell.column_span, number + cell.row_span - 1))
        if placed:
            placed_rows.append(placed)

    # A column in which no cell starts is left out.
    used = sorted({column for placed in placed_rows for column, _ in placed})
    index_of = {column: index for index, column in enumerate(used)}
    grid: _Grid = []
    for placed in placed_rows:
        last_column, _ = placed[-1]
        width = index_of[last_column] + 1
        room -= width - len(placed)
        if room < 0:
            return None
        row: list[Cell | None] = [None] * width
        for column, cell in placed:
            row[index_of[column]] = cell
        grid.append(row)
    return grid


def _placed(cells: list[Cell], spans: list[_Span]) -> list[tuple[int, Cell]]:
    """Give each cell of a row the first column that no span from above covers."""
    placed = []
    column = passed = 0
    for cell in cells:
        while passed < len(spans) and spans[passed].start <= column:
            column = max(column, spans[passed].end)
            passed += 1
        placed.append((column, cell))
        column += cell.column_span
    return placed
