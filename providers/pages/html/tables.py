"""The rows and cells of an HTML table, and whether it holds data at all."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from ..document.model import LONG_CELL
from .tree import Element, elements_at

_MAX_COLSPAN, _MAX_ROWSPAN = 1000, 65_534  # as in browsers
_DEEPEST_HEADER = 4  # rows
_FEWEST_ROWS = 3
_SMALL_TABLE = 150  # characters
_ORDER_OF_GROUPS = {"thead": 0, "tfoot": 2}
_SPAN = re.compile(r"\s*\+*([0-9]{1,9})")


class Row(NamedTuple):
    group: Element | None  # its `thead`, its `tbody` or the table itself
    cells: list[Element]


def rows_of(table: Element) -> Iterator[Row]:
    """The head comes first and the foot last, wherever they are written."""
    rows = elements_at(table, "tr|*/tr")
    for row in sorted(rows, key=_place_of_group):
        yield Row(row.getparent(), [cell for cell in row if cell.tag in ("td", "th")])


def _place_of_group(row: Element) -> int:
    group = row.getparent()
    return 1 if group is None else _ORDER_OF_GROUPS.get(group.tag, 1)


def header_rows_among(rows: Sequence[Row]) -> int:
    count = len(list(takewhile(_is_a_header, rows)))
    # Many tables mark no header. If their first row has cells that span columns, those beside them show its depth.
    spans = [spans_of(cell) for row in rows[:1] for cell in row.cells]
    if any(columns > 1 for columns, _ in spans):
        count = max(count, *(depth for _, depth in spans if depth <= _DEEPEST_HEADER), 0)
    return count


def _is_a_header(row: Row) -> bool:
    if row.group is not None and row.group.tag == "thead":
        return True
    # The corner above the rows' labels is often an empty `td`.
    named = [cell for cell in row.cells if cell.tag == "th" or _size_of(cell)]
    is_a_label_with_no_values = len(named) == 1 and named[0] == row.cells[0] and len(row.cells) > 1
    return all(cell.tag == "th" for cell in named) and not is_a_label_with_no_values


def spans_of(cell: Element) -> tuple[int, int]:
    """Return how many columns and rows it covers. A `rowspan` of 0 means all the rows that are left."""
    columns = _span_in(cell.get("colspan"), _MAX_COLSPAN) or 1
    rows = _span_in(cell.get("rowspan"), _MAX_ROWSPAN) or _MAX_ROWSPAN
    return columns, rows


def is_layout(table: Element) -> bool:
    """A Markdown cell is one line, so a table that holds whole articles or posts is read as the blocks in it."""
    if table.get("role") in ("presentation", "none"):
        return True
    if next(table.iterdescendants("h1", "h2"), None) is not None:
        return True
    rows = [row.cells for row in rows_of(table) if row.cells]
    cells = [cell for row in rows for cell in row]
    if len(cells) < 2:
        return True
    has_a_header = len(rows[0]) > 1 and all(cell.tag == "th" for cell in rows[0])
    if next(table.iterdescendants("table"), None) is not None and not _has_only_small_tables(rows, has_a_header):
        return True
    # Text that stands in the table but in no cell would be lost.
    if sum(map(_size_of, [*cells, *table.findall("caption")])) < _size_of(table):
        return True
    if has_a_header:
        return False

    with_blocks = list(filter(_holds_blocks, cells))
    is_one_row_or_column = len(rows) == 1 or len(cells) == len(rows)
    if with_blocks and is_one_row_or_column:
        return True
    if table.find(".//blockquote") is not None:
        return True
    return any(len(cell.text_content()) > LONG_CELL for cell in with_blocks)


def _has_only_small_tables(rows: list[list[Element]], has_a_header: bool) -> bool:
    """Whether the tables in its cells are details of a few values, in a table that is otherwise one of data."""
    if not has_a_header and (len(rows) < _FEWEST_ROWS or len({len(row) for row in rows}) > 1 or len(rows[0]) < 2):
        return False
    holders = [cell for row in rows for cell in row if next(cell.iter("table"), None) is not None]
    if not has_a_header and 3 * len(holders) > len(rows):
        return False
    return all(_size_of(cell) <= _SMALL_TABLE and cell.find(".//table//table") is None for cell in holders)


def _size_of(element: Element) -> int:
    return len("".join(element.text_content().split()))


def _holds_blocks(cell: Element) -> bool:
    return len(cell) > 0 and next(cell.iter("p", "div", "br", "pre", "ul"), None) is not None


def _span_in(text: str | None, most: int) -> int:
    if text is None:
        return 1
    digits = _SPAN.match(text)
    if digits is None:
        return 1
    return min(int(digits[1]), most)
