"""An OpenDocument spreadsheet."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..document.body import Body
from ..document.reading import Reading
from .archive import Archive, Element, damage_named, name_of, number_in, value_of
from .draft import Draft
from .number_formats import plain
from .odf_styles import Properties, Styles, odf_metadata, require_unlocked
from .sheet_blocks import add_worksheets
from .worksheet import MAX_CELLS, MAX_COLUMNS, Piece, Value, Worksheet, number_value, text_value

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TAGS = ("font-face", "style", "table", "table-column", "table-row")
_SPACES = {"s": " ", "tab": " ", "line-break": "\n"}
_AROUND_DIGITS = re.compile(r"(?s)(\D*?)((?:\d++ )?\d++/\d++|[.,]?\d(?:[\d.,'\s]*\d)?(?:E[+-]?\d+)?)(.*)")
_ONLY_A_CURRENCY = re.compile(r"[\s$€£¥₹%]*")
_MAX_HIDDEN_ROWS = 10_000  # of one run that are noted


class _Cell(NamedTuple):
    column: int
    value: Value
    link: str
    note: str
    rows: int  # that it spans
    columns: int


def read(body: Body) -> Reading:
    with damage_named("spreadsheet"):
        archive, draft = Archive(body.content), Draft(body)
        require_unlocked(archive, "spreadsheet")
        add_worksheets(draft, _Workbook(archive, draft).sheets())
        return draft.finished(odf_metadata(archive))


class _Workbook:
    """An empty row or cell may be repeated a million times, so only those that hold something are spelled out."""

    def __init__(self, archive: Archive, draft: Draft) -> None:
        self._archive, self._draft = archive, draft
        self._styles = Styles(archive)
        self._room = MAX_CELLS
        self._start_sheet()

    def _start_sheet(self) -> None:
        self._sheet = Worksheet()
        self._column_styles: list[str] = []
        self._next_row = 0

    def sheets(self) -> Iterator[Worksheet]:
        # Each element comes as it ends, and so a table comes after its rows.
        for element in self._archive.stream("content.xml", *_TAGS):
            tag, parent = name_of(element), element.getparent()
            if tag in ("style", "font-face"):
                self._styles.add([element])
            elif tag == "table-column":
                count = min(_count(element, "columns-repeated"), MAX_COLUMNS - len(self._column_styles))
                self._sheet.hidden_columns += bytes([_is_hidden(element)]) * count
                self._column_styles += [element.get(f"{_TABLE}default-cell-style-name", "")] * count
            elif tag == "table-row":
                self._add_rows(element)
            elif tag == "table" and parent is not None and name_of(parent) == "spreadsheet":
                self._sheet.name = value_of(element, "name")
                self._sheet.is_hidden = self._styles.of(value_of(element, "style-name")).get("display") == "false"
                yield self._sheet
                self._start_sheet()

    def _add_rows(self, row: Element) -> None:
        first, count = self._next_row, _count(row, "rows-repeated")
        self._next_row += count
        if self._room <= 0:
            self._draft.truncated |= any(row.itertext())
            return
        cells = list(self._cells_in(row))
        if _is_hidden(row):
            if len(self._sheet.hidden_rows) < MAX_CELLS:
                self._sheet.hidden_rows.update(range(first, first + min(count, _MAX_HIDDEN_ROWS)))
            self._draft.hide("".join(cell.value.text + cell.note for cell in cells))
            for cell in cells:
                self._note_merge(cell, first)
        elif cells:
            self._draft.truncated |= count * len(cells) > self._room
            for number in range(first, first + min(count, self._room // len(cells) + 1)):
                self._room -= len(cells)
                for cell in cells:
                    self._add_cell(cell, number)

    def _add_cell(self, cell: _Cell, row: int) -> None:
        column, value, link, note, _, _ = cell
        self._note_merge(cell, row)
        if self._sheet.hides(row, column):
            self._draft.hide(value.text + note)
            return
        if value.text.strip() and self._draft.may_repeat(len(value.text)):
            self._sheet.rows.setdefault(row, {})[column] = value
        if link:
            self._sheet.links[row, column] = link
        if note and self._draft.may_repeat(len(note)):
            self._sheet.notes[row, column] = note

    def _note_merge(self, cell: _Cell, row: int) -> None:
        if (cell.rows > 1 or cell.columns > 1) and len(self._sheet.merges) < MAX_CELLS:
            self._sheet.merges[row, cell.column] = row + cell.rows - 1, cell.column + cell.columns - 1
            if self._sheet.hides(row, cell.column):
                self._sheet.in_hidden_places[row, cell.column] = cell.value

    def _cells_in(self, row: Element) -> Iterator[_Cell]:
        column = 0
        for cell in row:
            count = min(_count(cell, "columns-repeated"), MAX_COLUMNS - column)
            if name_of(cell) == "table-cell" and (len(cell) or cell.get(f"{_OFFICE}value-type")):
                style = cell.get(f"{_TABLE}style-name") or "".join(self._column_styles[column : column + 1])
                value = self._value_of(cell, self._styles.of(style))
                note = " ".join("".join(map(str, line.itertext())) for line in cell.iterfind("{*}annotation/{*}p"))
                link = value_of(next(cell.iter("{*}a"), None), "href")
                spans = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
                if value.text or note:
                    yield from (_Cell(each, value, link, note, *spans) for each in range(column, column + count))
            column += count

    def _value_of(self, cell: Element, properties: Properties) -> Value:
        """A cell has both its value and the text that it shows. That may be rounded, or in any language."""
        kind, look = cell.get(f"{_OFFICE}value-type"), self._styles.look_of(properties)
        pieces: list[Piece] = []
        for line in cell.iterchildren("{*}p"):
            pieces += [("\n", look), *self._pieces_in(line, properties)]
        text = "".join(text for text, _ in pieces).strip()
        date, number = cell.get(f"{_OFFICE}date-value"), cell.get(f"{_OFFICE}value")
        if kind == "date" and date:
            return number_value(date.replace("T", " ").removesuffix(" 00:00:00"), look)
        if kind in ("float", "percentage", "currency") and number and not text.startswith(("#", "Err:")):
            unit = "%" * (kind == "percentage")
            exact = float(number) * (100 if unit else 1)
            if not pieces:
                return number_value(plain(exact) + unit, look)
            return number_value(_with_all_digits(text, exact), look)
        if text:
            return text_value(pieces[1:])
        saved = (cell.get(_OFFICE + name, "") for name in ("value", "string-value", "boolean-value", "time-value"))
        return text_value([(next(filter(None, saved), ""), look)])

    def _pieces_in(self, element: Element, outer: Properties) -> Iterator[Piece]:
        properties = outer | self._styles.of(value_of(element, "style-name"))
        look = self._styles.look_of(properties)
        yield element.text or _SPACES.get(name_of(element), ""), look
        for child in element:
            yield from self._pieces_in(child, properties)
            yield child.tail or "", look


def _with_all_digits(shown: str, number: float) -> str:
    """Put the number's own digits in place of the rounded ones, unless those are a code."""
    parts = _AROUND_DIGITS.fullmatch(shown[:400])
    if parts is None or not math.isfinite(number):
        return shown
    before, digits, after = parts.groups()
    if number < 0 and _ONLY_A_CURRENCY.fullmatch(before + after):  # only a colour shows its sign
        before = f"-{before}"
    decimals = len(re.split("[.,]", digits)[-1]) * bool(re.search("[.,]", digits))
    figures = int(re.sub(r"\D", "", digits))
    is_a_code = number.is_integer() and (re.match(r"0\d", digits) or re.match(r"[-).]+ ?\d", after))
    if "E" in digits or "/" in digits:
        digits = plain(abs(number))
    elif not is_a_code:
        # Only before three digits may the last point or comma be one that parts thousands.
        possible_places = (0, decimals) if decimals == 3 else (decimals,)
        if digits.count(",") > 1 and "." not in digits:
            possible_places = (0,)
        for scaled in (abs(number) / 1000**thousands for thousands in range(4)):
            if any(abs(figures - scaled * 10**places) <= 0.5001 for places in possible_places):
                digits = plain(scaled)
                break
    return f"{before}{digits}{after}"


def _is_hidden(element: Element) -> bool:
    return element.get(f"{_TABLE}visibility", "visible") != "visible"


def _count(element: Element, what: str) -> int:
    return max(number_in(element.get(f"{_TABLE}number-{what}", "1"), 1), 1)
