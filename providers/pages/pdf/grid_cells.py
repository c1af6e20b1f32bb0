"""The cells of a table that has a grid. Where a line of the grid is missing, a cell is merged."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import NamedTuple

from .figures import is_a_figure, is_an_amount
from .fragments import Cell, Fragment, Line, Span, Table, lines_of
from .lookalikes import is_a_chart
from .table_columns import columns_in
from .table_rows import Row, holds_several_rows, rows_by_line

NEAR = 2.5  # points, within which two rules touch
_MAX_CELL_LINES = 30
_MAX_HEADER_ROWS = 4


class Rule(NamedTuple):
    """A horizontal or vertical line."""

    place: float
    start: float
    end: float


class Grid(NamedTuple):
    across: set[Rule]
    down: list[Rule]


def table_in(inside: list[Fragment], xs: list[float], ys: list[float], grid: Grid) -> Table | None:
    down = [*grid.down, *_undrawn_walls(inside, xs, ys)]
    xs = sorted({*xs, *(rule.place for rule in down[len(grid.down) :])})
    places = _placed(inside, xs, ys, down)
    _merge_across(places, xs, ys, down)
    _merge_down(places, xs, ys, grid.across)

    # A column or a row in which no cell starts is left out.
    used = [at for at in range(len(xs) - 1) if any(row[at] and not (at and row[at] is row[at - 1]) for row in places)]
    columns = [(xs[at], xs[following]) for at, following in pairwise([*used, len(xs) - 1])]
    bands = [[row[at] for at in used] for row in places]
    nothing: Row = [[] for _ in used]
    bands = [row for above, row in pairwise([nothing, *bands]) if any(_own_cells(row, above))]
    if not bands:
        return None
    header_rows = _count_header_rows(bands)
    rows = []
    for number, band in enumerate(bands):
        is_alone = len(bands) <= header_rows + 2
        is_a_header = number < header_rows and max(len(lines_of(cell)) for cell in band) < 6
        rows += [band] if is_a_header else _rows_in(band, bands[max(number - 1, 0) : number + 2], columns, is_alone)

    lines = {id(cell): lines_of(cell) for row in rows for cell in row}
    table = Table([[lines[id(cell)] for cell in row] for row in rows], columns, header_rows)
    return table if _is_a_table(table.rows) and not is_a_chart(table) else None


def _undrawn_walls(inside: list[Fragment], xs: list[float], ys: list[float]) -> list[Rule]:
    """Two columns of values may share the room between two rules."""
    walls = []
    for left, right in pairwise(xs):
        lines = lines_of(each for each in inside if left < each.x0 and each.x1 < right)
        parted = [line for line in lines if len(line.fragments) > 1 and sum(map(_is_no_sign, line.fragments)) > 1]
        if len(parted) > max(2, 0.6 * len(lines)) and all(is_a_figure(line.fragments[-1]) for line in parted[1:]):
            for (_, end), (start, _) in pairwise(columns_in(parted)):
                walls.append(Rule((end + start) / 2, parted[0].y - parted[0].size, ys[-1]))
    return walls


def _is_no_sign(fragment: Fragment) -> bool:
    """As against a currency's sign or a bullet, which stands apart from its value."""
    return len(fragment.words[0]) > 1 or fragment.words[0].isalnum()


def _placed(inside: list[Fragment], xs: list[float], ys: list[float], down: list[Rule]) -> list[Row]:
    """Put each fragment where its middle is, after cutting it where a rule crosses it."""
    rows: list[Row] = [[[] for _ in xs[1:]] for _ in ys[1:]]
    for each in inside:
        y = each.y - each.size / 3
        walls = [x for x, top, bottom in down if top <= y <= bottom]
        middles = [(left + right) / 2 for left, right in zip(each.lefts, each.rights, strict=True)]
        for start, end in pairwise(sorted({0, len(middles), *(bisect_left(middles, wall) for wall in walls)})):
            part = each.part(start, end)
            rows[_interval_of(y, ys)][_interval_of((part.x0 + part.x1) / 2, xs)].append(part)
    return rows


def _interval_of(value: float, borders: list[float]) -> int:
    """A value beyond the borders belongs to the first interval or the last."""
    return min(max(bisect_right(borders, value) - 1, 0), len(borders) - 2)


def _stretches(borders: list[float], middle: float, rules: list[Rule] | set[Rule]) -> list[range]:
    """Return the intervals that no rule parts, along a line through `middle`."""
    crossing = [rule.place for rule in rules if rule.start <= middle <= rule.end]
    cuts = {at for place in crossing for at in (bisect_left(borders, place - NEAR),) if at < len(borders)}
    return [range(start, end) for start, end in pairwise(sorted({0, *cuts, len(borders) - 1}))]


def _merge_across(places: list[Row], xs: list[float], ys: list[float], down: list[Rule]) -> None:
    """Some tables have upright lines in the header alone. Values that stand apart are then cells all the same."""
    for row, (top, bottom) in zip(places, pairwise(ys), strict=True):
        for stretch in _stretches(xs, (top + bottom) / 2, down):
            filled = [at for at in stretch if row[at]]
            is_crossed = any(each.x0 < xs[at] - 1 or xs[at + 1] + 1 < each.x1 for at in filled for each in row[at])
            if len(filled) == 1 or (is_crossed and len(lines_of(row[filled[0]])) != len(lines_of(row[filled[-1]]))):
                merged = [each for at in filled for each in row[at]]
                is_one_value = len(stretch) > len(row) / 2 + 1 and is_an_amount(merged[0]) and not is_crossed
                if not is_one_value:
                    row[stretch.start : stretch.stop] = [merged] * len(stretch)


def _merge_down(places: list[Row], xs: list[float], ys: list[float], across: set[Rule]) -> None:
    """A column may also just lack its lines, and have a cell in each row."""
    for at, (left, right) in enumerate(pairwise(xs)):
        for stretch in _stretches(ys, (left + right) / 2, across):
            cells = list({id(places[row][at]): places[row][at] for row in stretch}.values())
            lines = lines_of(each for cell in cells for each in cell)
            if len(cells) < 2 or not lines or not _is_one_text(lines, rows=sum(map(bool, cells))):
                continue
            merged = next(filter(None, cells))
            merged[:] = [each for line in lines for each in line.fragments]
            others = {id(cell) for cell in cells}
            for row in stretch:
                places[row] = [merged if id(cell) in others else cell for cell in places[row]]


def _is_one_text(lines: list[Line], rows: int) -> bool:
    if rows == 1:
        return True
    is_close = all(below.y - above.y < 1.6 * below.size for above, below in pairwise(lines))
    return is_close and sum(is_a_figure(line.fragments[0]) for line in lines) < 2 and (rows <= 3 or len(lines) > rows)


def _own_cells(row: Row, above: Row) -> list[list[Fragment]]:
    return [cell for cell, over in zip(row, above, strict=True) if cell is not over]


def _count_header_rows(rows: list[Row]) -> int:
    """It goes on under each title of a group of columns."""
    count = 1
    while count < min(_MAX_HEADER_ROWS, len(rows) - 1):
        above, row = rows[count - 1], rows[count]
        groups = [at for at in range(1, len(row)) if above[at] and above[at] is above[at - 1]]
        names = [cell[0] for cell in _own_cells(row, above) if cell]
        is_parted = any(row[at] and row[at] is not row[at - 1] for at in groups)
        if not is_parted or (row[0] and row[0] is not above[0] and any(map(is_an_amount, names))):
            break
        count += 1
    return count


def _rows_in(band: Row, near: list[Row], columns: list[Span], is_alone: bool) -> list[Row]:
    """`is_alone` says that only the head and the foot are ruled off, so that any band with many lines is rows."""
    shared = [any(other[at] is cell for other in near if other is not band) for at, cell in enumerate(band)]
    own = [[] if shared[at] or (at and cell is band[at - 1]) else cell for at, cell in enumerate(band)]
    # A name for all of its rows may stand in the first column.
    has_one_name = len(own) > 2 and len(lines_of(own[0])) == 1 and holds_several_rows(own[1:], columns[1:])
    has_one_name = has_one_name and len(lines_of(own[1])) > 1 and not is_a_figure(own[1][0])
    start = int(has_one_name or shared[0])
    counts = [len(lines_of(cell)) for cell in own if cell]
    has_many_lines = len(counts) > 1 and min(counts[:2]) > 1 and (counts[0] == counts[1] or min(counts[:2]) > 2)
    if not ((is_alone and has_many_lines) or has_one_name or holds_several_rows(own, columns)):
        return [band]
    rows = [band[:start] + row for row in rows_by_line(own[start:], columns[start:])]
    return [[band[at] if shared[at] else cell for at, cell in enumerate(row)] for row in rows]


def _is_a_table(rows: list[list[Cell]]) -> bool:
    filled = [len({id(cell) for cell in row if cell}) for row in rows]
    if sum(count > 1 for count in filled) < 2 or sum(filled) < 0.3 * len(rows) * len(rows[0]):
        return False  # a frame, or a chart
    # With longer cells, it is the page's columns that have a line between them.
    return max(len(cell) for row in rows for cell in row) <= _MAX_CELL_LINES
