"""An Excel workbook. A formula gives the value that was saved with it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ..document.body import Body
from ..document.reading import Reading
from .archive import TRUE, Archive, Element, damage_named, name_of, number_in, relation_id, value_of
from .draft import Draft
from .metadata import office_metadata
from .number_formats import shown
from .worksheet import MAX_CELLS, MAX_COLUMNS, SHOWS_NOTHING, Cells, Place, Worksheet, add_worksheets

# A file gives these formats only by their numbers. Of each, as much is here as `shown` needs.
_BUILT_IN = {
    9: "0%", 10: "0%", 22: "yh", 45: "ms", 46: "[h]", 47: "ms", **dict.fromkeys((18, 19, 20, 21, 32, 33), "h"),
    **dict.fromkeys((*range(14, 18), *range(27, 32), 34, 35, 36, *range(50, 59)), "y"),
}  # fmt: skip
_THREADED = re.compile(r"(?s)\A\[Threaded comment\].{0,500}?Comment:\s*")  # what older versions of Excel are told
_LINK = re.compile(r'(?i)HYPERLINK\("([^"]+)"[,)]')
_ESCAPED = re.compile("_x([0-9A-Fa-f]{4})_")  # how a character is written that XML cannot hold
_DIGITS = "0123456789"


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
        self._strings = list(map(_text_in, self._stream(self._name, "sharedStrings", "si")))
        self._formats = _formats_in(archive.related_tree(self._name, "styles"))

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
        hidden_columns = bytearray(MAX_COLUMNS + 1)
        number = -1
        for element in self._archive.stream(part, "row", "col", "hyperlink"):
            tag = name_of(element)
            if tag == "row":
                if self._is_full():
                    break
                # Rows count from 1 in the file, and one with no number follows the last.
                number = number_in(element.get("r", ""), number + 2) - 1
                sheet.rows[number] = self._cells(element, number, hidden_columns, sheet)
            elif tag == "col" and element.get("hidden") in TRUE:
                first, last = (min(max(number_in(element.get(end, "")), 1), MAX_COLUMNS) for end in ("min", "max"))
                hidden_columns[first - 1 : last] = b"\1" * (last - first + 1)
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

    def _cells(self, row: Element, number: int, hidden_columns: bytearray, sheet: Worksheet) -> Cells:
        cells = {}
        is_hidden = row.get("hidden") in TRUE
        column = -1
        for cell in row:
            column += 1
            reference = cell.get("r")
            if reference:
                column = _column(reference.rstrip(_DIGITS))
            text = len(cell) and self._text_of(cell)
            if not text or text.isspace():
                continue
            self._room -= 1
            if (
                is_hidden
                or hidden_columns[min(column, MAX_COLUMNS)]
                or self._formats.get(cell.get("s")) == SHOWS_NOTHING
            ):
                self._draft.hide(text)
                continue
            cells[column] = text
            link = len(cell) > 1 and _LINK.match(cell[0].text or "")  # a formula comes before its value
            if link:
                sheet.links[number, column] = link[1]
        return cells

    def _text_of(self, cell: Element) -> str:
        kind, last = cell.get("t"), cell[-1]
        if kind == "inlineStr":
            return _text_in(last)
        value = last.text
        if name_of(last) != "v":  # Speed: it nearly always is, and a search is slow
            value = cell.findtext("{*}v")
        if value is None or not value.strip():
            formula = cell.findtext("{*}f")
            if formula and kind != "str":  # it was never worked out
                return f"={formula}"
            return ""
        if kind in (None, "n"):
            return shown(float(value), self._formats.get(cell.get("s"), ""), from_1904=self._from_1904)
        if kind == "s":
            text = self._strings[int(value)]
            return text if self._draft.may_repeat(len(text)) else ""
        if kind == "b":
            return str(value in TRUE).upper()
        if kind == "d":
            return value.replace("T", " ").removesuffix("Z").removesuffix(" 00:00:00")
        return value


def _formats_in(styles: Element | None) -> dict[str | None, str]:
    """Return the number format for each value of a cell's attribute `s`."""
    if styles is None:
        return {}
    codes = dict(_BUILT_IN)
    for element in styles.iterfind("{*}numFmts/*"):
        codes[number_in(element.get("numFmtId", ""))] = element.get("formatCode", "")
    cell_styles = enumerate(styles.iterfind("{*}cellXfs/*"))
    return {str(index): codes.get(number_in(style.get("numFmtId", "")), "") for index, style in cell_styles}


def _text_in(element: Element) -> str:
    """Less the readings of Japanese names, which are not shown."""
    text = "".join(piece.text or "" for run in element if name_of(run) != "rPh" for piece in run.iter("{*}t"))
    if "_x" in text:
        return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), text)
    return text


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
