"""A spreadsheet's cells as a table. Each format gives its sheets in the same form."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..document import model
from ..document.model import Block, Cell, Run, without_controls
from .draft import Draft, heading

MAX_CELLS = 400_000  # in a workbook
MAX_COLUMNS = 16_384  # as in Excel
SHOWS_NOTHING = ";;;"  # the number format by which people hide a cell
_MAX_TITLE_ROWS = 10

Cells = dict[int, str]  # a row's text, by column
Place = tuple[int, int]  # a row and a column, counted from 0


@dataclass(slots=True)
class Worksheet:
    name: str = ""
    is_hidden: bool = False
    rows: dict[int, Cells] = field(default_factory=dict)
    links: dict[Place, str] = field(default_factory=dict)
    notes: dict[Place, str] = field(default_factory=dict)
    boxes: list[str] = field(default_factory=list)  # the text that floats over it


def add_worksheets(draft: Draft, sheets: Iterable[Worksheet]) -> None:
    for number, sheet in enumerate(sheets, 1):
        if sheet.is_hidden:
            texts = [text for cells in sheet.rows.values() for text in cells.values()]
            draft.hide("".join([*texts, *sheet.notes.values()]))
            continue
        draft.add(heading(1, [without_controls(sheet.name)], f"sheet-{number}"))
        _add_cells(draft, sheet)
        for text in sheet.boxes:
            draft.add([model.Paragraph([without_controls(text)])])
        for (row, column), note in sorted(sheet.notes.items()):
            text = f"Note on {_letters(column)}{row + 1}: {without_controls(note)}"
            draft.add([model.Quote([model.Paragraph([text])])])


def _add_cells(draft: Draft, sheet: Worksheet) -> None:
    def content(row: int, column: int) -> list[Block]:
        runs: list[Run] = [without_controls(sheet.rows[row][column])]
        return [model.Paragraph(draft.linked(runs, sheet.links.get((row, column))))]

    rows = sorted(number for number, cells in sheet.rows.items() if cells)
    header_at = _count_of_titles(sheet, rows)
    columns = sorted({column for number in rows[header_at:] for column in sheet.rows[number]})
    if len(columns) < 2:  # one column is no table
        header_at = len(rows)
    for number in rows[:header_at]:
        draft.add(content(number, min(sheet.rows[number])))
    if header_at == len(rows) or draft.is_full():
        return

    header, *body = rows[header_at:]
    table = model.Table([[]], header_rows=1)
    draft.add([table])
    for column in columns:
        if column in sheet.rows[header]:
            table.rows[0].append(Cell(content(header, column)))
        else:
            table.rows[0].append(Cell([]))
    index_of = {column: index for index, column in enumerate(columns)}
    for number in body:
        if draft.is_full():
            break
        row, filled = [], 0
        for column in sorted(sheet.rows[number]):
            # One cell spans each gap, or a sparse sheet would take room for all of its empty places.
            if index_of[column] > filled:
                row.append(Cell([], column_span=index_of[column] - filled))
            row.append(Cell(content(number, column)))
            filled = index_of[column] + 1
        table.rows.append(row)
        draft.room -= sum(map(len, sheet.rows[number].values()))


def _count_of_titles(sheet: Worksheet, rows: list[int]) -> int:
    """A row with one cell above the table is a title, and no header."""
    widths = [len(sheet.rows[number]) for number in rows[:_MAX_TITLE_ROWS]]
    count = next((index for index, width in enumerate(widths) if width > 1), 0)
    if count == 0:
        return 0
    above, first = rows[count - 1], rows[count]
    # Unless it is the header of two columns, with nothing over the names of the rows.
    if first == above + 1 and widths[count] == 2 and min(sheet.rows[above]) > min(sheet.rows[first]):
        return count - 1
    return count


def _letters(column: int) -> str:
    """Such as "AB"."""
    before, last = divmod(column, 26)
    letter = chr(ord("A") + last)
    if before:
        return _letters(before - 1) + letter
    return letter
