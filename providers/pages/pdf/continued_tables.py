"""A table that goes on over the page. The rest gets the first part's header, and all of its columns."""

from .figures import is_a_figure, is_an_amount
from .fragments import Cell, Line, Span, Table, lines_of
from .table_rows import Row, rows_by_line


def continued(before: Table, rest: Table) -> Table:
    """Return `rest` as it is, if it is another table."""
    header = before.rows[: before.header_rows]
    if _texts(rest.rows[0]) == _texts(before.rows[0]) or _has_its_own_header(before, rest):
        return rest
    # The margins of facing pages differ.
    for shift in (0, before.columns[0][0] - rest.columns[0][0]):
        places = _places([(left + shift, right + shift) for left, right in rest.columns], before.columns)
        if places is not None:
            rows = [_spread(row, places, len(before.columns)) for row in _without_a_header(rest)]
            return Table(
                [*header, *rows], [(left - shift, right - shift) for left, right in before.columns], len(header)
            )
    return rest


def _without_a_header(table: Table) -> list[list[Cell]]:
    """Its first lines were taken for one, and are rows."""
    cells = {id(cell): (at, cell) for row in table.rows[: table.header_rows] for at, cell in enumerate(row)}
    columns: Row = [[] for _ in table.columns]
    for at, cell in cells.values():
        columns[at] += (each for line in cell for each in line.fragments)
    first = rows_by_line(columns, table.columns) if any(columns) else []
    return [*([lines_of(cell) for cell in row] for row in first), *table.rows[table.header_rows :]]


def last_rows(before: Table, lines: list[Line]) -> Table | None:
    """One or two rows are too few to be known as a table by themselves."""
    rows = []
    for line in lines:
        places = _places([(each.x0, each.x1) for each in line.fragments], before.columns)
        if places is None:
            return None
        left, right = before.columns[places[0]]
        is_the_rest_of_a_cell = places[0] > 0 and abs(line.x0 - left) < line.size and line.x1 < right + line.size
        has_values = len(line.fragments) > 1 and any(map(is_a_figure, line.fragments))
        if not (has_values or (is_the_rest_of_a_cell and not line.bold)):
            return None
        rows.append(_spread([[Line([each])] for each in line.fragments], places, len(before.columns)))
    return Table([*before.rows[: before.header_rows], *rows], before.columns, before.header_rows)


def goes_on_in_first_column(before: Table, lines: list[Line]) -> bool:
    """A paragraph or a caption starts where that column does too, but not in the middle of a sentence."""
    if len(before.columns) < 2 or not lines[0].plain[:1].islower():
        return False
    left, right = before.columns[0][0], before.columns[1][0]
    return all(left - line.size < line.x0 and line.x1 < right for line in lines)


def _texts(row: list[Cell]) -> list[str]:
    return [line.plain for cell in row for line in cell]


def _has_its_own_header(before: Table, rest: Table) -> bool:
    first, last = ([line for cell in row for line in cell] for row in (rest.rows[0], before.rows[-1]))
    last += [line for cell in before.rows[-2] for line in cell] if len(before.rows) > before.header_rows + 1 else []
    has_amounts = [any(is_an_amount(line.fragments[0]) for line in lines) for lines in (first, last)]
    is_bold = all(line.bold for line in first) and not all(line.bold for line in last)
    names_most = 2 * len({id(cell) for cell in rest.rows[rest.header_rows - 1] if cell}) > len(rest.columns)
    return not has_amounts[0] and (
        is_bold or (has_amounts[1] and (names_most or not rest.header_rows) and len(first) > 1)
    )


def _places(own: list[Span], columns: list[Span]) -> list[int] | None:
    """Return the column that each falls into, if each has one to itself."""
    places = []
    for left, right in own:
        overlaps = [min(right, end) - max(left, start) for start, end in columns]
        places.append(overlaps.index(max(overlaps)))
        if (
            sum(overlap > 3 for overlap in overlaps) > 1
            and sorted(overlaps)[-2] > (right - left) / 3
            and len(own) == len(columns)
        ):
            return None
        if max(overlaps) < -10:
            return None
    return places if places == sorted(set(places)) else None


def _spread(row: list[Cell], places: list[int], width: int) -> list[Cell]:
    cells = dict(zip(places, row, strict=True))
    return [cells.get(at, []) for at in range(width)]
