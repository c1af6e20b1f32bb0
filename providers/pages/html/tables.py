"""A table's cells, each under its own heading. The output grows with the cells, never with their spans."""

from collections.abc import Iterator

from lxml.html import HtmlElement

Grid = list[list[HtmlElement | None]]  # None is a place that a span covers

_MAX_COLSPAN, _MAX_ROWSPAN = 1000, 65_534  # as in browsers
# Past this many covered places for each real cell, the table is written as lines, which claim no columns.
MAX_COVERED = 30
_LONG_CELL = 600


def rows_of(table: HtmlElement) -> Iterator[tuple[HtmlElement | None, list[HtmlElement]]]:
    """Each row's group and cells. The head comes first and the foot last, wherever they are written."""
    rows = table.xpath("tr|*/tr|*/*/tr") if table.find(".//table") is None else table.xpath("tr|*/tr")
    for row in sorted(rows, key=lambda row: {"thead": 0, "tfoot": 2}.get(row.getparent().tag, 1)):
        yield row.getparent(), [cell for cell in row if cell.tag in ("td", "th")]


def is_layout(table: HtmlElement) -> bool:
    """A Markdown cell is one line, so a table that holds whole articles or posts is read as the blocks in it."""
    if (
        table.get("role") in ("presentation", "none")
        or next(table.iterdescendants("table", "h1", "h2"), None) is not None
    ):
        return True
    rows = [cells for _, cells in rows_of(table) if cells]
    cells = [cell for row in rows for cell in row]
    in_cells = sum(
        len("".join(cell.text_content().split())) for part in (cells, table.findall("caption")) for cell in part
    )
    if len(cells) < 2 or in_cells < len("".join(table.text_content().split())):
        return True
    if all(cell.tag == "th" for cell in rows[0]) and len(rows[0]) > 1:
        return False
    holds_blocks = [
        cell for cell in cells if len(cell) and next(cell.iter("p", "div", "br", "pre", "ul"), None) is not None
    ]
    if holds_blocks and (len(rows) == 1 or len(cells) == len(rows)):
        return True
    return table.find(".//blockquote") is not None or any(
        len(cell.text_content()) > _LONG_CELL for cell in holds_blocks
    )


def grid_of(table: HtmlElement) -> Grid | None:
    """None if the spans cover too much. Columns in which no cell starts are left out."""
    rows = list(rows_of(table))
    room = MAX_COVERED * (sum(len(cells) for _, cells in rows) + 10)
    placed: list[list[tuple[int, HtmlElement]]] = []
    above: list[tuple[int, int, int]] = []  # the first column, the column after, and the last row that it covers
    group = None
    for number, (parent, cells) in enumerate(rows):
        above, group = sorted(span for span in above if span[2] >= number and parent is group), parent
        if (room := room - len(above)) < 0:
            return None
        column, passed, begun = 0, 0, []
        placed.append([])
        for cell in cells:
            while passed < len(above) and above[passed][0] <= column:
                column, passed = max(column, above[passed][1]), passed + 1
            placed[-1].append((column, cell))
            width, height = (
                _span(cell, "colspan", _MAX_COLSPAN) or 1,
                _span(cell, "rowspan", _MAX_ROWSPAN) or _MAX_ROWSPAN,
            )
            if height > 1:
                begun.append((column, column + width, number + height - 1))
            column += width
        above += begun
    columns = {column: index for index, column in enumerate(sorted({column for row in placed for column, _ in row}))}
    grid: Grid = []
    for row in filter(None, placed):
        width = columns[row[-1][0]] + 1
        if (room := room - width + len(row)) < 0:
            return None
        grid.append([None] * width)
        for column, cell in row:
            grid[-1][columns[column]] = cell
    return grid


def _span(cell: HtmlElement, name: str, most: int) -> int:
    if (text := cell.get(name)) is None:
        return 1
    text = text.strip().lstrip("+")
    digits = text[: len(text) - len(text.lstrip("0123456789"))]
    return min(int(digits[:9]), most) if digits else 1
