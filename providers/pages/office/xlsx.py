"""An Excel workbook. A formula gives the value that was saved with it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ..document.body import Body
from ..document.reading import Reading
from .archive import FALSE, TRUE, Archive, Element, damage_named, name_of, number_in, relation_id, value_of
from .draft import Draft
from .looks import Look
from .metadata import office_metadata
from .number_formats import BUILT_IN, shown
from .sheet_blocks import add_worksheets
from .worksheet import MAX_CELLS, MAX_COLUMNS, Place, Value, Worksheet, number_value, text_value

_RISES = {"superscript": 1, "subscript": -1}
_THREADED = re.compile(r"(?s)\A\[Threaded comment\].{0,500}?Comment:\s*")  # what older versions of Excel are told
_LINK = re.compile(r'(?i)HYPERLINK\("([^"]+)"[,)]')
_ESCAPED = re.compile("_x([0-9A-Fa-f]{4})_")  # how a character is written that XML cannot hold
_DIGITS = "0123456789"

_Text = list[tuple[str, Look | None]]  # A piece with no look of its own has its cell's.


class _Style(NamedTuple):
    code: str = ""  # of its number format
    look: Look = Look()


_NO_STYLE = _Style()


def read(body: Body) -> Reading:
    with damage_named("workbook"):
        archive, draft = Archive(body.content), Draft(body)
        add_worksheets(draft, _Workbook(archive, draft).sheets())
        return draft.finished(office_metadata(archive))


class _Workbook:
    def __init__(self, archive: Archive, draft: Draft) -> None:
        self._archive, self._draft = archive, draft
        self._room = MAX_CELLS
        self._name = archive.related("", "officeDocument") or "xl/workbook.xml"
        self._root = archive.tree(self._name)
        self._from_1904 = value_of(self._root.find("{*}workbookPr"), "date1904") in TRUE
        self._strings = list(map(_pieces_in, self._stream(self._name, "sharedStrings", "si")))
        self._styles = _styles_in(archive.related_tree(self._name, "styles"))

    def sheets(self) -> Iterator[Worksheet]:
        relations = self._archive.relations(self._name)
        for element in self._root.iterfind("{*}sheets/*"):
            relation = relations.get(relation_id(element))
            if relation is None or relation.kind != "worksheet" or self._is_full():
                continue
            sheet = Worksheet(element.get("name", ""), is_hidden=element.get("state", "visible") != "visible")
            self._add_cells(sheet, relation.target)
            self._add_notes_and_boxes(sheet, relation.target)
            yield sheet

    def _stream(self, part: str, relation: str, tag: str) -> Iterator[Element]:
        related = self._archive.related(part, relation)
        if related:
            yield from self._archive.stream(related, tag)

    def _is_full(self) -> bool:
        self._draft.truncated |= self._room <= 0
        return self._room <= 0

    def _add_cells(self, sheet: Worksheet, part: str) -> None:
        relations = self._archive.relations(part)
        sheet.hidden_columns = bytearray(MAX_COLUMNS)
        number = -1
        for element in self._archive.stream(part, "row", "col", "mergeCell", "hyperlink"):
            tag = name_of(element)
            if tag == "row":
                if self._is_full():
                    break
                # Rows count from 1 in the file, and one with no number follows the last.
                number = number_in(element.get("r", ""), number + 2) - 1
                if element.get("hidden") in TRUE or element.get("ht") == "0":
                    sheet.hidden_rows.add(number)
                sheet.rows[number] = self._cells(element, number, sheet)
            elif tag == "mergeCell" and len(sheet.merges) < MAX_CELLS:
                reference = element.get("ref", "")
                sheet.merges[_place(reference)] = _place(reference.rpartition(":")[2])
            elif tag == "col" and (element.get("hidden") in TRUE or element.get("width") == "0"):
                first, last = (min(max(number_in(element.get(end, "")), 1), MAX_COLUMNS) for end in ("min", "max"))
                sheet.hidden_columns[first - 1 : last] = b"\1" * (last - first + 1)
            elif tag == "hyperlink" and relation_id(element) in relations:
                target = relations[relation_id(element)].target
                if element.get("location"):
                    target += f"#{element.get('location')}"
                sheet.links[_place(element.get("ref", ""))] = target

    def _add_notes_and_boxes(self, sheet: Worksheet, part: str) -> None:
        for comment in self._stream(part, "comments", "comment"):
            sheet.notes[_place(comment.get("ref", ""))] = _THREADED.sub("", " ".join(map(_text_in, comment)))
        for shape in self._stream(part, "drawing", "sp"):
            text = " ".join(map(_text_in, shape.iterfind("{*}txBody/{*}p")))
            if value_of(shape.find("*/{*}cNvPr"), "hidden") in TRUE:
                self._draft.hide(text)
            else:
                sheet.boxes.append(text)

    def _cells(self, row: Element, number: int, sheet: Worksheet) -> dict[int, Value]:
        cells = {}
        column = -1
        for cell in row:
            column += 1
            reference = cell.get("r")
            if reference:
                column = _column(reference.rstrip(_DIGITS))
            value = self._value_of(cell) if len(cell) else None
            if value is None or not value.text.strip():
                continue
            self._room -= 1
            if sheet.hides(number, column):
                self._draft.hide(value.text)
                sheet.in_hidden_places[number, column] = value
                continue
            cells[column] = value
            link = len(cell) > 1 and _LINK.match(cell[0].text or "")  # a formula comes before its value
            if link:
                sheet.links[number, column] = link[1]
        return cells

    def _value_of(self, cell: Element) -> Value | None:
        kind, last = cell.get("t", "n"), cell[-1]
        code, look = self._styles.get(cell.get("s", "0"), _NO_STYLE)
        if kind == "inlineStr":
            return self._text_value(_pieces_in(last), code, look)
        saved = last.text
        if name_of(last) != "v":  # Speed: it nearly always is, and a search is slow
            saved = cell.findtext("{*}v")
        if saved is None or not saved.strip():
            formula = cell.findtext("{*}f")
            if formula and kind != "str":  # it was never worked out
                return self._text_value([(f"={formula}", None)], code, look)
            return None
        if kind == "n":
            text = shown(float(saved), code, from_1904=self._from_1904)
            if not text:
                self._draft.hide(saved)
            return number_value(text, look)
        if kind == "s":
            return self._text_value(self._strings[int(saved)], code, look)
        if kind == "d":
            return number_value(saved.replace("T", " ").removesuffix("Z").removesuffix(" 00:00:00"), look)
        if kind == "b":
            saved = str(saved in TRUE).upper()
        return self._text_value([(saved, None)], code, look)

    def _text_value(self, text: _Text, code: str, look: Look) -> Value | None:
        if not text or not self._draft.may_repeat(sum(len(piece) + 1 for piece, _ in text)):
            return None
        value = text_value([(piece, own or look) for piece, own in text], code)
        if not value.text:
            self._draft.hide("".join(piece for piece, _ in text))
        return value


def _styles_in(styles: Element | None) -> dict[str, _Style]:
    """Return the style for each value of a cell's attribute `s`."""
    if styles is None:
        return {}
    codes = dict(BUILT_IN)
    for element in styles.iterfind("{*}numFmts/*"):
        codes[number_in(element.get("numFmtId", ""))] = element.get("formatCode", "")
    looks = dict(enumerate(map(_look_of, styles.iterfind("{*}fonts/*"))))
    found = {}
    for index, style in enumerate(styles.iterfind("{*}cellXfs/*")):
        code = codes.get(number_in(style.get("numFmtId", "")), "")
        found[str(index)] = _Style(code, looks.get(number_in(style.get("fontId", "")), Look()))
    return found


def _look_of(font: Element) -> Look:
    values = {name_of(child): child.get("val", "1") for child in font}
    return Look(
        font=values.get("name") or values.get("rFont", ""),
        is_bold=values.get("b", "0") not in FALSE,
        is_struck=values.get("strike", "0") not in FALSE,
        rise=_RISES.get(values.get("vertAlign", ""), 0),
    )


def _pieces_in(element: Element) -> _Text:
    """Less the readings of Japanese names, which are not shown."""
    pieces: _Text = []
    for run in element:
        if name_of(run) == "rPh":
            continue
        text = "".join(piece.text or "" for piece in run.iter("{*}t"))
        if "_x" in text:
            text = _ESCAPED.sub(lambda code: chr(int(code[1], 16)), text)
        font = run.find("{*}rPr") if len(run) else None
        if text:
            pieces.append((text, None if font is None else _look_of(font)))
    return pieces


def _text_in(element: Element) -> str:
    return "".join(text for text, _ in _pieces_in(element))


@lru_cache(maxsize=4096)
def _column(letters: str) -> int:
    number = 0
    for letter in letters[:3]:
        number = number * 26 + (ord(letter) & 31)  # its place in the alphabet, in either case
    return max(number - 1, 0)


def _place(reference: str) -> Place:
    """Of a range, such as "B2:C3", that of its first cell."""
    first = reference.partition(":")[0]
    letters = first.rstrip(_DIGITS)
    return number_in(first[len(letters) :]) - 1, _column(letters)
