"""People use the tables of a document or a slide to lay a page out, as well as for data."""

from ..document import model
from ..document.model import LONG_CELL, Block, Cell, walk
from .draft import text_in


def table_or_its_blocks(table: model.Table) -> list[Block]:
    """A Markdown cell is one line, so a table that holds whole passages is read as the blocks in it."""
    if _is_layout(table):
        return [block for row in table.rows for cell in row for block in cell.blocks]
    return [table]


def header_rows_of(rows: list[list[Cell]]) -> int:
    """If the first row names groups of columns, the cells beside those show how deep the header is."""
    if not rows or not any(cell.column_span > 1 and cell.blocks for cell in rows[0]):
        return min(len(rows), 1)
    return max(cell.row_span for cell in rows[0])


def cell_of(text: str) -> Cell:
    return Cell([model.Paragraph([text])])


def _is_layout(table: model.Table) -> bool:
    rows = [row for row in table.rows if row]
    cells = [cell for row in rows for cell in row]
    inner = [block for cell in cells for block in walk(cell.blocks)]
    if len(cells) < 2 or any(map(_needs_a_page, inner)):
        return True
    if table.header_rows and len(rows[0]) > 1:
        return False
    is_one_row_or_column = len(rows) == 1 or len(cells) == len(rows)
    if is_one_row_or_column or any(isinstance(block, model.Quote) for block in inner):
        return True
    return any(len(text_in(cell.blocks)) > LONG_CELL for cell in cells)


def _needs_a_page(block: Block) -> bool:
    return isinstance(block, model.Table) or (isinstance(block, model.Heading) and block.level <= 2)
