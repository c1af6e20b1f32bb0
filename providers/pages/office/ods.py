"""An OpenDocument spreadsheet."""

from collections.abc import Iterator
from typing import NamedTuple

from ..document.body import Body
from ..document.reading import Metadata, Reading
from .archive import Archive, Element, damage_named, name_of, number_in, unreadable, value_of
from .draft import Draft
from .metadata import metadata_in
from .number_formats import shown
from .worksheet import MAX_CELLS, MAX_COLUMNS, Worksheet, add_worksheets

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_MANIFEST, _META = "META-INF/manifest.xml", "meta.xml"
_NUMBER_FORMATS = {"float": "", "percentage": "%"}


class _Cell(NamedTuple):
    column: int
    text: str
    link: str
    note: str


def read(body: Body) -> Reading:
    with damage_named("spreadsheet"):
        archive, draft = Archive(body.content), Draft(body)
        if _MANIFEST in archive and b"encryption-data" in archive.read(_MANIFEST):
            raise unreadable("the spreadsheet needs a password")
        add_worksheets(draft, _Workbook(draft).sheets(archive))
        if _META in archive:
            return draft.finished(metadata_in(archive.tree(_META)))
        return draft.finished(Metadata())


class _Workbook:
    """An empty row or cell may be repeated a million times, so only those that hold something are spelled out."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._room = MAX_CELLS
        self._start_sheet()

    def _start_sheet(self) -> None:
        self._sheet = Worksheet()
        self._hidden_columns = bytearray()
        self._next_row = 0

    def sheets(self, archive: Archive) -> Iterator[Worksheet]:
        hidden_styles = set()
        # Each element comes as it ends, and so a table comes after its rows.
        for element in archive.stream("content.xml", "style", "table", "table-column", "table-row"):
            tag, parent = name_of(element), element.getparent()
            if tag == "style" and value_of(element.find("{*}table-properties"), "display") == "false":
                hidden_styles.add(value_of(element, "name"))
            elif tag == "table-column":
                count = min(_repeats(element, "columns"), MAX_COLUMNS - len(self._hidden_columns))
                self._hidden_columns += bytes([_is_hidden(element)]) * count
            elif tag == "table-row":
                self._add_rows(element)
            elif tag == "table" and parent is not None and name_of(parent) == "spreadsheet":
                self._sheet.name = value_of(element, "name")
                self._sheet.is_hidden = value_of(element, "style-name") in hidden_styles
                yield self._sheet
                self._start_sheet()

    def _add_rows(self, row: Element) -> None:
        first, count = self._next_row, _repeats(row, "rows")
        self._next_row += count
        if self._room <= 0:
            self._draft.truncated |= any(row.itertext())
            return
        cells = list(_cells_in(row))
        if not cells:
            return
        self._draft.truncated |= count * len(cells) > self._room
        for number in range(first, first + min(count, self._room // len(cells) + 1)):
            self._room -= len(cells)
            for cell in cells:
                self._add_cell(cell, number, _is_hidden(row))

    def _add_cell(self, cell: _Cell, row: int, is_hidden: bool) -> None:
        column, text, link, note = cell
        if is_hidden or any(self._hidden_columns[column : column + 1]):
            self._draft.hide(text + note)
            return
        if text and self._draft.may_repeat(len(text)):
            self._sheet.rows.setdefault(row, {})[column] = text
        if link:
            self._sheet.links[row, column] = link
        if note and self._draft.may_repeat(len(note)):
            self._sheet.notes[row, column] = note


def _cells_in(row: Element) -> Iterator[_Cell]:
    column = 0
    for cell in row:
        count = min(_repeats(cell, "columns"), MAX_COLUMNS - column)
        if name_of(cell) == "table-cell" and (len(cell) or cell.get(f"{_OFFICE}value-type")):
            text = _value_of(cell)
            note = " ".join(map(_text_in, cell.iterfind("{*}annotation/{*}p")))
            link = value_of(next(cell.iter("{*}a"), None), "href")
            if text or note:
                yield from (_Cell(each, text, link, note) for each in range(column, column + count))
        column += count


def _value_of(cell: Element) -> str:
    """A cell has both its value and the text that it shows. That may be rounded, and is in the author's language."""
    kind = cell.get(f"{_OFFICE}value-type")
    text = " ".join(map(_text_in, cell.iterchildren("{*}p"))).strip()
    date, number = cell.get(f"{_OFFICE}date-value"), cell.get(f"{_OFFICE}value")
    if kind == "date" and date:
        return date.replace("T", " ").removesuffix(" 00:00:00")
    is_an_error = text.startswith(("#", "Err:"))
    if kind in _NUMBER_FORMATS and number and not is_an_error:
        if text.isdecimal() and float(text) == float(number):  # it keeps its leading zeros
            return text
        return shown(float(number), _NUMBER_FORMATS[kind])
    for name in ("value", "string-value", "boolean-value", "time-value"):
        text = text or cell.get(_OFFICE + name, "")
    return text


def _text_in(element: Element) -> str:
    pieces = [element.text or ""]
    for child in element:
        if name_of(child) in ("s", "tab", "line-break"):
            pieces.append(" ")
        else:
            pieces.append(_text_in(child))
        pieces.append(child.tail or "")
    return "".join(pieces)


def _is_hidden(element: Element) -> bool:
    return element.get(f"{_TABLE}visibility", "visible") != "visible"


def _repeats(element: Element, what: str) -> int:
    return max(number_in(element.get(f"{_TABLE}number-{what}-repeated", "1"), 1), 1)
