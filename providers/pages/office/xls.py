"""An Excel 97 workbook, by xlrd."""

from collections.abc import Iterator
from io import StringIO
from typing import Any

import xlrd

from ..document.body import Body
from ..document.reading import Metadata, Reading
from .archive import unreadable
from .draft import Draft
from .number_formats import shown
from .worksheet import MAX_CELLS, SHOWS_NOTHING, Cells, Worksheet, add_worksheets


def read(body: Body) -> Reading:
    draft = Draft(body)
    try:
        book = xlrd.open_workbook(
            file_contents=body.content, logfile=StringIO(), formatting_info=True, ragged_rows=True, on_demand=True
        )
        add_worksheets(draft, _Workbook(book, draft).sheets())
    except MemoryError:
        raise
    except Exception as error:  # xlrd meets a damaged file with errors of every kind, and has none for a locked one
        if "encrypted" in str(error):
            raise unreadable("the workbook needs a password") from None
        raise unreadable("the workbook is damaged") from None
    return draft.finished(Metadata(), "xlrd")


class _Workbook:
    def __init__(self, book: Any, draft: Draft) -> None:
        self._book, self._draft = book, draft
        self._room = MAX_CELLS
        self._formats = {
            index: book.format_map[style.format_key].format_str or "" for index, style in enumerate(book.xf_list)
        }

    def sheets(self) -> Iterator[Worksheet]:
        for number in range(self._book.nsheets):
            sheet = self._sheet(self._book.sheet_by_index(number))
            self._book.unload_sheet(number)
            yield sheet

    def _sheet(self, source: Any) -> Worksheet:
        sheet = Worksheet(source.name, is_hidden=bool(source.visibility))
        for place, link in source.hyperlink_map.items():
            if link.type == "url":
                sheet.links[place] = link.url_or_path
                if link.textmark:
                    sheet.links[place] += f"#{link.textmark}"
        sheet.notes = {place: note.text for place, note in source.cell_note_map.items()}
        hidden_columns = {column for column, facts in source.colinfo_map.items() if facts.hidden}
        for row in range(source.nrows):
            if self._room <= 0:
                self._draft.truncated = True
                break
            is_hidden = row in source.rowinfo_map and source.rowinfo_map[row].hidden
            sheet.rows[row] = self._cells(source.row(row), is_hidden, hidden_columns)
        return sheet

    def _cells(self, row: list[Any], is_hidden: bool, hidden_columns: set[int]) -> Cells:
        cells = {}
        for column, cell in enumerate(row):
            code = self._formats.get(cell.xf_index, "")
            text = self._text_of(cell, code)
            if not (self._draft.may_repeat(len(text)) and text.strip()):
                continue
            self._room -= 1
            if is_hidden or column in hidden_columns or code == SHOWS_NOTHING:
                self._draft.hide(text)
            else:
                cells[column] = text
        return cells

    def _text_of(self, cell: Any, code: str) -> str:
        if cell.ctype == xlrd.XL_CELL_DATE:
            code = code or "y"  # xlrd knows some formats of dates only by their numbers
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            return shown(float(cell.value), code, from_1904=bool(self._book.datemode))
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return str(bool(cell.value)).upper()
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code.get(cell.value, "#ERROR"))
        return str(cell.value)
