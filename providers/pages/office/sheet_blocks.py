"""A workbook's sheets as sections of the document, with their tables."""

from bisect import bisect_right
from collections.abc import Iterable

from ..document import model
from ..document.model import Block, Cell, Run, without_controls
from .draft import Draft, heading
from .sheet_layout import Region, regions_of
from .worksheet import MAX_CELLS, Value, Worksheet


def add_worksheets(draft: Draft, sheets: Iterable[Worksheet]) -> None:
    for number, sheet in enumerate(sheets, 1):
        if sheet.is_hidden:
            texts = [value.text for cells in sheet.rows.values() for value in cells.values()]
            draft.hide("".join([*texts, *sheet.notes.values()]))
            continue
        draft.add(heading(1, [without_controls(sheet.name)], f"sheet-{number}"))
        _hide_what_merges_cover(draft, sheet)
        for region in regions_of(sheet):
            if region.is_a_table:
                _add_table(draft, sheet, region)
            else:
                _add_lines(draft, sheet, region)
        for text in sheet.boxes:
            draft.add([model.Paragraph([without_controls(text)])])
        for (row, column), note in sorted(sheet.notes.items()):
            text = f"Note on {_letters(column)}{row + 1}: {without_controls(note)}"
            draft.add([model.Quote([model.Paragraph([text])])])


def _hide_what_merges_cover(draft: Draft, sheet: Worksheet) -> None:
    """A covered cell keeps its value in the file. A merge that is past the limit on cells is undone."""
    numbers = sorted(sheet.rows)
    room = 4 * MAX_CELLS
    for (top, left), (bottom, right) in list(sheet.merges.items()):
        first, end = bisect_right(numbers, top - 1), bisect_right(numbers, bottom)
        size = (end - first) * (right - left + 1)
        if not 0 < size <= room:
            del sheet.merges[top, left]
            continue
        room -= size
        for row in numbers[first:end]:
            cells = sheet.rows[row]
            for column in cells.keys() & range(left + (row == top), right + 1):
                draft.hide(cells.pop(column).text)
        value = sheet.in_hidden_places.get((top, left))
        places = ((row, column) for row in numbers[first:end] for column in range(left, right + 1))
        shown = value and next((place for place in places if not sheet.hides(*place)), None)
        if value and shown and value.text.strip():
            sheet.rows[shown[0]] = dict(sorted({**sheet.rows[shown[0]], shown[1]: value}.items()))
            sheet.merges[shown] = sheet.merges.pop((top, left))
            draft.hidden -= len(value.text.strip())


def _runs_of(draft: Draft, sheet: Worksheet, row: int, column: int, value: Value) -> list[Run]:
    runs = value.runs
    if runs is None:
        runs = []
        for line in without_controls(value.text).split("\n"):
            runs += [model.LineBreak(), line]
        del runs[0]
    return draft.linked(runs, sheet.links.get((row, column)))


def _add_lines(draft: Draft, sheet: Worksheet, region: Region) -> None:
    for row, cells in region.rows.items():
        runs: list[Run] = []
        for column in sorted(cells):
            runs += [" · ", *_runs_of(draft, sheet, row, column, cells[column])]
        draft.add([model.Paragraph(runs[1:])])


def _add_table(draft: Draft, sheet: Worksheet, region: Region) -> None:
    numbers = list(region.rows)
    columns = sorted(set[int]().union(*region.rows.values()))
    index_of = {column: index for index, column in enumerate(columns)}
    table = model.Table([], region.header_rows)
    draft.add([table])
    above: list[tuple[int, int, int]] = []  # the first and the end column of each merge from above, and its last row
    for at, number in enumerate(numbers):
        if draft.is_full():
            break
        values = region.rows[number]
        above = [merge for merge in above if merge[2] >= number]
        starts: dict[int, tuple[int, Cell | None]] = {start: (end, None) for start, end, _ in above}
        for column, value in values.items():
            start = index_of[column]
            blocks: list[Block] = [model.Paragraph(_runs_of(draft, sheet, number, column, value))]
            end, depth = start + 1, 1
            if (number, column) in sheet.merges:
                bottom, right = sheet.merges[number, column]
                end, depth = bisect_right(columns, right), bisect_right(numbers, bottom) - at
                above.append((start, end, bottom))
            elif at < region.header_rows - 1 and start:  # a group's name may only stand over its first column
                end = min((index_of[other] for other in values if other > column), default=len(columns))
            starts[start] = end, Cell(blocks, end - start, depth)
            draft.room -= len(value.text)
        table.rows.append(_with_gaps(starts))


def _with_gaps(starts: dict[int, tuple[int, Cell | None]]) -> list[Cell]:
    """One cell spans each gap, or a sparse sheet would take room for all of its empty places."""
    row, filled = [], 0
    for start in sorted(starts):
        end, cell = starts[start]
        if start > filled:
            row.append(Cell([], column_span=start - filled))
        if cell is not None:
            row.append(cell)
        filled = max(filled, end)
    return row


def _letters(column: int) -> str:
    """Such as "AB"."""
    before, last = divmod(column, 26)
    letter = chr(ord("A") + last)
    if before:
        return _letters(before - 1) + letter
    return letter
