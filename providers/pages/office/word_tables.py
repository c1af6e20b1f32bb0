"""The rows and cells of a Word table, with their merges."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from ..document.model import Block, Cell, Table
from .archive import Element, name_of, number_in
from .draft import Draft
from .tables import header_rows_of
from .word_styles import is_on, properties_in

_MAX_COLUMN_SPAN = 1000


def table_of(table: Element, blocks_of: Callable[[Element], list[Block]], draft: Draft) -> Table:
    rows: list[list[Cell]] = []
    marked_as_header = 0
    above: dict[int, tuple[list[Cell], int]] = {}  # for each column, the row and the place of a cell that may go on
    for element in _within(table, "tr"):
        properties = properties_in(element.find("{*}trPr"))
        if "del" in properties or is_on(properties, "hidden"):
            draft.hide("".join(piece.text or "" for piece in element.iter("{*}t", "{*}delText")))
            continue
        if is_on(properties, "tblHeader") and marked_as_header == len(rows):
            marked_as_header += 1
        row = []
        column = _span(properties.get("gridBefore", ""), least=0)
        if column:
            row.append(Cell([], column))
        merging = {}
        for cell in _within(element, "tc"):
            own = properties_in(cell.find("{*}tcPr"))
            span = _span(own.get("gridSpan", ""), least=1)
            if own.get("vMerge", "restart") != "restart" and column in above:
                its_row, at = merging[column] = above[column]
                its_row[at] = replace(its_row[at], row_span=its_row[at].row_span + 1)
            elif own.get("hMerge", "restart") != "restart" and row:
                row[-1] = replace(row[-1], column_span=row[-1].column_span + span)
            else:
                if "vMerge" in own:
                    merging[column] = row, len(row)
                row.append(Cell(blocks_of(cell), span))
            column += span
        rows.append(row)
        above = merging
    return Table(rows, max(marked_as_header, header_rows_of(rows)))


def _span(text: str, least: int) -> int:
    return min(max(number_in(text), least), _MAX_COLUMN_SPAN)


def _within(parent: Element, name: str) -> Iterator[Element]:
    """Yield the outermost elements of this name. Controls and tracked changes may be wrapped around them."""
    for child in parent:
        if name_of(child) == name:
            yield child
        else:
            yield from _within(child, name)
