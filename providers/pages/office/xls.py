"""An Excel 97 workbook, by xlrd."""

from collections.abc import Iterator
from io import StringIO
from typing import Any

import xlrd

from ..document.body import Body
from ..document.reading import Metadata
from ..page import Extracted
from .archive import unreadable
from .draft import Draft
from .worksheet import MAX_CELLS, Sheet, add_sheets, shown


def read(body: Body) -> Extracted:
    draft = Draft()
    try:
        book = xlrd.open_workbook(
            file_contents=body.content, logfile=StringIO(), formatting_info=True, ragged_rows=True, on_demand=True
        )
        add_sheets(draft, _sheets(book, draft))
    except MemoryError:
        raise
    except Exception as error:  # xlrd meets a damaged file with errors of every kind, and has none for a locked one
        raise unreadable(f"the workbook {'needs a password' if 'encrypted' in str(error) else 'is damaged'}") from None
    return draft.finished(body, Metadata())


def _sheets(book: Any, draft: Draft) -> Iterator[Sheet]:
    codes = [book.format_map[each.format_key].format_str or "" for each in book.xf_list]
    room = MAX_CELLS
    for number in range(book.nsheets):
        source = book.sheet_by_index(number)
        links = {
            place: each.url_or_path + (f"#{each.textmark}" if each.textmark else "")
            for place, each in source.hyperlink_map.items() if each.type == "url"
        }  # fmt: skip
        notes = {place: each.text for place, each in source.cell_note_map.items()}
        sheet = Sheet(source.name, {}, bool(source.visibility), links, notes)
        unseen = {column for column, facts in source.colinfo_map.items() if facts.hidden}
        for row in range(source.nrows):
            draft.truncated |= room <= 0
            is_hidden, cells = (
                row in source.rowinfo_map and source.rowinfo_map[row].hidden,
                sheet.rows.setdefault(row, {}),
            )
            for column, cell in enumerate(source.row(row) if room > 0 else ()):
                code = codes[cell.xf_index] if 0 <= cell.xf_index < len(codes) else ""
                if (text := draft.spend(_text_of(cell, code, book.datemode))).strip():
                    room -= 1
                    if is_hidden or column in unseen or code == ";;;":
                        draft.hide(text)
                    else:
                        cells[column] = text
        book.unload_sheet(number)
        yield sheet


def _text_of(cell: Any, code: str, from_1904: int) -> str:
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return shown(float(cell.value), code or "y" * (cell.ctype == xlrd.XL_CELL_DATE), from_1904=bool(from_1904))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    return str(xlrd.error_text_from_code.get(cell.value, "#ERROR") if cell.ctype == xlrd.XL_CELL_ERROR else cell.value)
