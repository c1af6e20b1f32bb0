"""The rows and cells of an HTML table, and whether it holds data at all."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lxml.html import HtmlElement

from ..document.model import LONG_CELL

_MAX_COLSPAN, _MAX_ROWSPAN = 1000, 65_534  # as in browsers
_ORDER_OF_GROUPS = {"thead": 0, "tfoot": 2}
_SPAN = re.compile(r"\s*\+*([0-9]{1,9})")


class Row(NamedTuple):
    group: HtmlElement | None  # its `thead`, its `tbody` or the table itself
    cells: list[HtmlElement]


def rows_of(table: HtmlElement) -> Iterator[Row]:
    """The head comes first and the foot last, wherever they are written."""
    if table.find(".//table") is None:
        rows = table.xpath("tr|*/tr|*/*/tr")  # pages put a `form` or the like around rows
    else:
        rows = table.xpath("tr|*/tr")
    for row in sorted(rows, key=lambda row: _ORDER_OF_GROUPS.get(row.getparent().tag, 1)):
        yield Row(row.getparent(), [cell for cell in row if cell.tag in ("td", "th")])


def header_rows_among(rows: Sequence[Row]) -> int:
    for count, row in enumerate(rows):
        if not all(cell.tag == "th" for cell in row.cells):
            return count
    return len(rows)


def spans_of(cell: HtmlElement) -> tuple[int, int]:
    """Return how many columns and rows it covers. A `rowspan` of 0 means all the rows that are left."""
    columns = _span_in(cell.get("colspan"), _MAX_COLSPAN) or 1
    rows = _span_in(cell.get("rowspan"), _MAX_ROWSPAN) or _MAX_ROWSPAN
    return columns, rows


def is_layout(table: HtmlElement) -> bool:
    """A Markdown cell is one line, so a table that holds whole articles or posts is read as the blocks in it."""
    if table.get("role") in ("presentation", "none"):
        return True
    if next(table.iterdescendants("table", "h1", "h2"), None) is not None:
        return True
    rows = [row.cells for row in rows_of(table) if row.cells]
    cells = [cell for row in rows for cell in row]
    if len(cells) < 2:
        return True
    # Text that stands in the table but in no cell would be lost.
    if sum(map(_size_of, [*cells, *table.findall("caption")])) < _size_of(table):
        return True
    if len(rows[0]) > 1 and all(cell.tag == "th" for cell in rows[0]):
        return False

    with_blocks = list(filter(_holds_blocks, cells))
    is_one_row_or_column = len(rows) == 1 or len(cells) == len(rows)
    if with_blocks and is_one_row_or_column:
        return True
    if table.find(".//blockquote") is not None:
        return True
    return any(len(cell.text_content()) > LONG_CELL for cell in with_blocks)


def _size_of(element: HtmlElement) -> int:
    return len("".join(element.text_content().split()))


def _holds_blocks(cell: HtmlElement) -> bool:
    return len(cell) > 0 and next(cell.iter("p", "div", "br", "pre", "ul"), None) is not None


def _span_in(text: str | None, most: int) -> int:
    if text is None:
        return 1
    digits = _SPAN.match(text)
    if digits is None:
        return 1
    return min(int(digits[1]), most)
