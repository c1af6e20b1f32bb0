"""An Excel workbook. A formula gives the value that was saved with it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ..document.body import Body
from ..page import Extracted
from .archive import Archive, Element, damage_named, name_of, number_in, relation_id, value_of
from .draft import Draft, office_metadata
from .worksheet import MAX_CELLS, Cells, Sheet, add_sheets, shown

_BUILT_IN = {
    9: "0%", 10: "0%", 22: "yh", 45: "ms", 46: "[h]", 47: "ms", **dict.fromkeys((18, 19, 20, 21, 32, 33), "h"),
    **dict.fromkeys((*range(14, 18), *range(27, 32), 34, 35, 36, *range(50, 59)), "y"),
}  # fmt: skip
_TRUE = ("1", "true")
_THREADED = re.compile(r"(?s)\A\[Threaded comment\].{0,500}?Comment:\s*")  # what older versions of Excel are told
_LINK = re.compile(r'(?i)HYPERLINK\("([^"]+)"[,)]')
_ESCAPED = re.compile("_x([0-9A-Fa-f]{4})_")


def read(body: Body) -> Extracted:
    with damage_named("workbook"):
        archive, draft = Archive(body.content), Draft()
        add_sheets(draft, _Workbook(archive, draft).sheets())
        return draft.finished(body, office_metadata(archive))


class _Workbook:
    def __init__(self, archive: Archive, draft: Draft) -> None:
        self._archive, self._draft, self._room = archive, draft, MAX_CELLS
        self._name = archive.related("", "officeDocument") or "xl/workbook.xml"
        self._root = archive.tree(self._name)
        self._from_1904 = value_of(self._root.find("{*}workbookPr"), "date1904") in _TRUE
        strings, styles = (archive.related(self._name, kind) for kind in ("sharedStrings", "styles"))
        self._strings = [_text_in(each) for each in archive.stream(strings, "si")] if strings else []
        self._codes: dict[str | None, str] = {}
        if styles:
            root = archive.tree(styles)
            codes = _BUILT_IN | {
                number_in(it.get("numFmtId", "")): it.get("formatCode", "") for it in root.iterfind("{*}numFmts/*")
            }
            formats = enumerate(root.iterfind("{*}cellXfs/*"))
            self._codes = {str(at): codes.get(number_in(each.get("numFmtId", "")), "") for at, each in formats}

    def sheets(self) -> Iterator[Sheet]:
        relations = self._archive.relations(self._name)
        for each in self._root.iterfind("{*}sheets/*"):
            if (relation := relations.get(relation_id(each))) and relation.kind == "worksheet" and not self._is_full():
                sheet = Sheet(each.get("name", ""), {}, each.get("state", "visible") != "visible", {}, {})
                self._fill(sheet, relation.target)
                yield sheet._replace(boxes=tuple(self._boxes(relation.target)))

    def _boxes(self, name: str) -> Iterator[str]:
        for shape in self._archive.stream(part, "sp") if (part := self._archive.related(name, "drawing")) else ():
            text = " ".join(map(_text_in, shape.iterfind("{*}txBody/{*}p")))
            yield self._draft.hide(text) if value_of(shape.find("*/{*}cNvPr"), "hidden") in _TRUE else text

    def _is_full(self) -> bool:
        self._draft.truncated |= self._room <= 0
        return self._room <= 0

    def _fill(self, sheet: Sheet, name: str) -> None:
        relations, unseen, row = self._archive.relations(name), bytearray(16_385), -1
        for element in self._archive.stream(name, "row", "col", "hyperlink"):
            tag, is_hidden = name_of(element), element.get("hidden") in _TRUE
            if tag == "row":
                if self._is_full():
                    break
                row = number_in(element.get("r", ""), row + 2) - 1
                sheet.rows[row] = self._cells(element, None if is_hidden else unseen, sheet, row)
            elif tag == "col" and is_hidden:
                first, last = (min(max(number_in(element.get(end, "")), 1), 16_384) for end in ("min", "max"))
                unseen[first - 1 : last] = b"\1" * (last - first + 1)
            elif tag == "hyperlink" and (link := relations.get(relation_id(element))):
                sheet.links[_place(element.get("ref", ""))] = (
                    link.target + "#" * bool(at := element.get("location", "")) + at
                )
        if notes := self._archive.related(name, "comments"):
            for each in self._archive.stream(notes, "comment"):
                sheet.notes[_place(each.get("ref", ""))] = _THREADED.sub("", " ".join(map(_text_in, each)))

    def _cells(self, row: Element, unseen: bytearray | None, sheet: Sheet, number: int) -> Cells:
        cells, column = {}, -1
        for cell in row:
            column = _column(place.rstrip("0123456789")) if (place := cell.get("r")) else column + 1
            if len(cell) and (text := self._text_of(cell)).strip():
                self._room -= 1
                if unseen is None or unseen[min(column, 16_384)] or self._codes.get(cell.get("s")) == ";;;":
                    self._draft.hide(text)
                else:
                    cells[column] = text
                    if len(cell) > 1 and (link := _LINK.match(cell[0].text or "")):
                        sheet.links[number, column] = link[1]
        return cells

    def _text_of(self, cell: Element) -> str:
        kind, last = cell.get("t"), cell[-1]
        if kind == "inlineStr":
            return _text_in(last)
        if (value := last.text if name_of(last) == "v" else cell.findtext("{*}v")) is None or not value.strip():
            formula = cell.findtext("{*}f") if kind != "str" else None
            return f"={formula}" if formula else ""  # it was never worked out
        if kind == "s":
            return self._draft.spend(self._strings[int(value)])
        if kind == "b":
            return "TRUE" if value in _TRUE else "FALSE"
        if kind in (None, "n"):
            return shown(float(value), self._codes.get(cell.get("s"), ""), from_1904=self._from_1904)
        return value.replace("T", " ").removesuffix("Z").removesuffix(" 00:00:00") if kind == "d" else value


def _text_in(element: Element) -> str:
    """Less the readings of Japanese names, which are not shown."""
    text = "".join(it.text or "" for each in element if name_of(each) != "rPh" for it in each.iter("{*}t"))
    return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text


@lru_cache(maxsize=4096)
def _column(letters: str) -> int:
    return max(sum((ord(letter) & 31) * 26**at for at, letter in enumerate(letters[:3][::-1])) - 1, 0)


def _place(reference: str) -> tuple[int, int]:
    letters = (first := reference.partition(":")[0]).rstrip("0123456789")
    return number_in(first[len(letters) :]) - 1, _column(letters)
