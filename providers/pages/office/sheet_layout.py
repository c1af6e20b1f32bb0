"""Where the tables are on a worksheet, and which of their rows are titles or headers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from .worksheet import Value, Worksheet

_MAX_TITLES, _MAX_HEADER_ROWS = 10, 4
_SAMPLE = 20  # rows that tell what a table's body is like
_YEAR = re.compile(r"(?:19|20)\d\d")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")

_Rows = dict[int, dict[int, Value]]


@dataclass(slots=True)
class Region:
    """A table, or else rows that are each a line of text."""

    rows: _Rows
    header_rows: int = 0
    is_a_table: bool = True


def regions_of(sheet: Worksheet) -> list[Region]:
    regions: list[Region] = []
    loose: _Rows = {}  # lone texts since the last table, which are its rows only if it goes on
    for band in _bands(sheet):
        for rows in _side_by_side(band, sheet):
            table = regions[-1] if regions and regions[-1].is_a_table else None
            if _is_loose(rows, table):
                loose |= rows
                continue
            numbers = list(rows)
            titles = _count_titles(rows, sheet)
            body = {number: rows[number] for number in numbers[titles:]}
            if table is not None and rows is band and not _starts_anew(body, table):
                table.rows |= loose | rows
            else:
                if table is not None and len(table.rows) == 1:  # it was a title
                    table.is_a_table = False
                regions.append(Region(loose | {number: rows[number] for number in numbers[:titles]}, is_a_table=False))
                regions.append(Region(body, _count_header_rows(body, sheet), is_a_table=len(_columns_of(body)) > 1))
            loose = {}
    return [*regions, Region(loose, is_a_table=False)]


def _bands(sheet: Worksheet) -> Iterator[_Rows]:
    """A band ends at an empty row, or at a header that follows another table's numbers."""
    numbers = sorted(number for number, cells in sheet.rows.items() if cells)
    band: _Rows = {}
    for at, number in enumerate(numbers):
        if band:
            last = numbers[at - 1]
            has_a_gap = not sheet.hidden_rows.issuperset(
                range(last + 1, min(number, last + 2 + len(sheet.hidden_rows)))
            )
            following = sheet.rows[numbers[at + 1]] if at + 1 < len(numbers) else {}
            if has_a_gap or _is_a_header_between(band[last], sheet.rows[number], following):
                yield band
                band = {}
        band[number] = sheet.rows[number]
    if band:
        yield band


def _is_a_header_between(above: dict[int, Value], cells: dict[int, Value], below: dict[int, Value]) -> bool:
    if not _is_bold(cells) or len(cells) < 2 or _is_bold(above) or _is_bold(below):
        return False
    return _are_labels(cells) and not _are_labels(above) and not _are_labels(below) and len(above) > 1


def _side_by_side(band: _Rows, sheet: Worksheet) -> list[_Rows]:
    """Two tables have an empty column between them. If they fill the same rows, they read as well as one."""
    columns = _columns_of(band)
    for left_edge, right_edge in list(pairwise(columns))[1:-1]:
        if sheet.hidden_columns.count(1, left_edge + 1, right_edge) == right_edge - left_edge - 1:
            continue
        left, right = _part_of(band, 0, right_edge), _part_of(band, right_edge, columns[-1] + 1)
        head = next(iter(right.values()))
        is_a_table = len(right) > 1 and len(head) > 1 and _are_labels(head)
        has_its_own_labels = not any(cells[right_edge].is_number for cells in right.values() if right_edge in cells)
        if (
            is_a_table
            and len(left) > 1
            and (min(left) != min(right) or (has_its_own_labels and max(left) != max(right)))
        ):
            return [left, right]
        break
    return [band]


def _part_of(band: _Rows, start: int, end: int) -> _Rows:
    parts = {number: {at: value for at, value in cells.items() if start <= at < end} for number, cells in band.items()}
    return {number: cells for number, cells in parts.items() if cells}


def _is_loose(rows: _Rows, table: Region | None) -> bool:
    """A lone number, or a text further right, belongs to its column."""
    if any(len(cells) > 1 for cells in rows.values()) or len(_columns_of(rows)) > 1:
        return False
    if table is None:
        return True
    header = next(iter(table.rows.values()))
    column = min(next(iter(rows.values())))
    return column <= min(header) or column > max(header)


def _count_titles(rows: _Rows, sheet: Worksheet) -> int:
    first = list(rows.items())[: _MAX_TITLES + _SAMPLE]
    widest = max(len(cells) for _, cells in first)
    count = 0
    for at, (number, cells) in enumerate(first[:_MAX_TITLES]):
        below = [cells for _, cells in first[at + 1 :]]
        if not below or _heads_groups(number, cells, below, sheet):
            break
        has_a_date = len(cells) == 2 and any(_DATE.match(value.text) for value in cells.values())
        if len(cells) == 1:
            # Unless it is the header of two columns, with nothing over the names of the rows
            is_a_header = widest == 2 and len(below[0]) == 2 and min(cells) > min(below[0])
            if is_a_header:
                break
            if count == at:
                count += 1
        elif (len(cells) < len(below[0]) or has_a_date) and _is_surely_a_header(below):
            count = at + 1
        elif 2 * len(cells) > widest:
            break
    return count


def _heads_groups(number: int, cells: dict[int, Value], below: list[dict[int, Value]], sheet: Worksheet) -> bool:
    """Whether the row names groups of columns, whose own names are in the next."""
    if len(below) < 2 or not _are_labels(below[0]):
        return False
    merged = [(column, *sheet.merges[number, column]) for column in cells if (number, column) in sheet.merges]
    if len(cells) > 1 and any(last_row > number for _, last_row, _ in merged):
        return True
    leaves_the_corner = min(cells) > min(_columns_of(dict(enumerate(below))))
    if merged:
        return len(cells) > 1 or leaves_the_corner
    return leaves_the_corner and 1 < len(cells) < len(below[0]) and not _are_labels(below[1])


def _count_header_rows(rows: _Rows, sheet: Worksheet) -> int:
    first = list(rows.items())[:_SAMPLE]
    count = 1
    while count < min(_MAX_HEADER_ROWS, len(first)):
        if not _heads_groups(*first[count - 1], [cells for _, cells in first[count:]], sheet):
            break
        count += 1
    return count


def _starts_anew(rows: _Rows, table: Region) -> bool:
    """An empty row may also part the groups of one table, or set off its total."""
    first = list(rows.values())[:_SAMPLE]
    header = next(iter(table.rows.values()))
    if min(first[0]) > max(header):
        return True
    if len(first) < 2 or len(first[0]) < 2 or not _are_labels(first[0]):
        return False
    if len(table.rows) == 1:
        return len(header) < len(first[0]) or not _are_labels(header) or (_is_bold(first[0]) and not _is_bold(first[1]))
    last = table.rows[next(reversed(table.rows))]
    is_over_numbers = any(last[column].is_number for column in first[0] if column in last)
    is_text = not any(value.is_number for value in first[0].values())
    is_wider = len(first[0]) > len(header) and table.header_rows == 1 and max(first[0]) > max(last)
    return (is_text and is_over_numbers) or is_wider or _is_surely_a_header(first)


def _is_surely_a_header(rows: list[dict[int, Value]]) -> bool:
    """The first of them is: it is bold above plain rows, or has only words above numbers."""
    if len(rows) < 2 or len(rows[0]) < 2 or not _are_labels(rows[0]):
        return False
    if _is_bold(rows[0]) and not _is_bold(rows[1]):
        return True
    return not any(value.is_number for value in rows[0].values()) and not _are_labels(rows[1])


def _are_labels(cells: dict[int, Value]) -> bool:
    """Years name columns too, and so do several dates in a row."""
    numbers = [value.text for value in cells.values() if value.is_number]
    return all(map(_YEAR.fullmatch, numbers)) or (len(numbers) > 2 and all(map(_DATE.match, numbers)))


def _is_bold(cells: dict[int, Value]) -> bool:
    return all(value.is_bold for value in cells.values())


def _columns_of(rows: _Rows) -> list[int]:
    return sorted(set[int]().union(*rows.values()))
