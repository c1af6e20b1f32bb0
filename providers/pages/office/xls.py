"""An Excel 97 workbook, by xlrd."""

import struct
from collections.abc import Iterator
from io import StringIO
from itertools import pairwise
from typing import Any

import xlrd

from ..document.body import Body
from ..document.reading import Metadata, Reading
from .archive import unreadable
from .draft import Draft
from .looks import Look
from .number_formats import shown
from .sheet_blocks import add_worksheets
from .worksheet import MAX_CELLS, Piece, Value, Worksheet, number_value, text_value

_RECORD = struct.Struct("<HH")  # its kind, and the length of what follows
_BEGINNING, _END = 0x0809, 0x000A  # of a sheet
_RISES = {1: 1, 2: -1}  # by a font's escapement


def read(body: Body) -> Reading:
    draft = Draft(body)
    try:
        book = xlrd.open_workbook(
            file_contents=body.content, logfile=StringIO(), formatting_info=True, ragged_rows=True, on_demand=True
        )
        _require_no_hole(book.mem, book.base, book.base + book.stream_len)
        add_worksheets(draft, _Workbook(book, draft).sheets())
    except MemoryError:
        raise
    except Exception as error:  # xlrd meets a damaged file with errors of every kind, and has none for a locked one
        if "encrypted" in str(error):
            raise unreadable("the workbook needs a password") from None
        raise unreadable("the workbook is damaged") from None
    return draft.finished(Metadata(), "xlrd")


def _require_no_hole(stream: bytes, at: int, end: int) -> None:
    """xlrd takes a stretch of zeros for empty records, and goes on without the cells that were there."""
    depth = 0
    while at + _RECORD.size <= end:
        kind, length = _RECORD.unpack_from(stream, at)
        if kind == 0 and length == 0 and depth > 0:
            raise EOFError
        depth += (kind == _BEGINNING) - (kind == _END)
        at += _RECORD.size + length


class _Workbook:
    def __init__(self, book: Any, draft: Draft) -> None:
        self._book, self._draft = book, draft
        self._room = MAX_CELLS
        self._looks = [_look_of(font) for font in book.font_list]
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
        sheet.hidden_rows = {row for row, facts in source.rowinfo_map.items() if facts.hidden}
        sheet.hidden_columns = bytearray(
            column in source.colinfo_map and source.colinfo_map[column].hidden for column in range(source.ncols)
        )
        sheet.merges = {(top, left): (bottom - 1, right - 1) for top, bottom, left, right in source.merged_cells}
        for row in range(source.nrows):
            if self._room <= 0:
                self._draft.truncated = True
                break
            sheet.rows[row] = self._cells(source, row, sheet)
        return sheet

    def _cells(self, source: Any, row: int, sheet: Worksheet) -> dict[int, Value]:
        cells = {}
        for column, cell in enumerate(source.row(row)):
            saved = str(cell.value)
            if not (self._draft.may_repeat(len(saved)) and saved.strip()):
                continue
            self._room -= 1
            value = self._value_of(cell, source.rich_text_runlist_map.get((row, column), []))
            if sheet.hides(row, column) or not value.text.strip():
                self._draft.hide(value.text or saved)
                sheet.in_hidden_places[row, column] = value
            else:
                cells[column] = value
        return cells

    def _value_of(self, cell: Any, changes: list[tuple[int, int]]) -> Value:
        """Each of `changes` is a place in the text, and the font from there on."""
        code = self._formats.get(cell.xf_index, "")
        font = self._book.xf_list[cell.xf_index].font_index
        if cell.ctype == xlrd.XL_CELL_DATE:
            code = code or "y"  # xlrd knows some formats of dates only by their numbers
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            return number_value(shown(float(cell.value), code, from_1904=bool(self._book.datemode)), self._look(font))
        text = str(cell.value)
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            text = str(bool(cell.value)).upper()
        elif cell.ctype == xlrd.XL_CELL_ERROR:
            text = str(xlrd.error_text_from_code.get(cell.value, "#ERROR"))
        pieces: list[Piece] = []
        for (start, its_font), (end, _) in pairwise([(0, font), *changes, (len(text), font)]):
            if text[start:end]:
                pieces.append((text[start:end], self._look(its_font)))
        return text_value(pieces, code)

    def _look(self, font: int) -> Look:
        if font < len(self._looks):
            return self._looks[font]
        return Look()


def _look_of(font: Any) -> Look:
    return Look(font.name, font.weight > 500, bool(font.struck_out), _RISES.get(font.escapement, 0))
