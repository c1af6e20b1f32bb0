"""An OpenDocument spreadsheet."""

from collections.abc import Iterator

from ..document.body import Body
from ..page import Extracted
from .archive import Archive, Element, damage_named, name_of, number_in, unreadable, value_of
from .draft import Draft, metadata_in
from .worksheet import MAX_CELLS, Sheet, add_sheets, shown

_TABLE, _OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office"))
_MAX_COLUMNS = 16_384


def read(body: Body) -> Extracted:
    with damage_named("spreadsheet"):
        archive, draft = Archive(body.content), Draft()
        if "META-INF/manifest.xml" in archive and b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise unreadable("the spreadsheet needs a password")
        add_sheets(draft, _sheets(archive, draft))
        return draft.finished(body, metadata_in(archive.tree("meta.xml") if "meta.xml" in archive else None))


def _sheets(archive: Archive, draft: Draft) -> Iterator[Sheet]:
    """An empty row or cell may be repeated a million times, so only those that hold something are spelled out."""
    unseen_styles, room = set[str](), MAX_CELLS
    sheet, unseen, row = Sheet("", {}, False, {}, {}), bytearray(), 0
    for element in archive.stream("content.xml", "style", "table", "table-column", "table-row"):
        tag, is_hidden = name_of(element), element.get(f"{_TABLE}visibility", "visible") != "visible"
        if tag == "style" and value_of(element.find("{*}table-properties"), "display") == "false":
            unseen_styles.add(value_of(element, "name"))
        elif tag == "table-column":
            unseen += bytes([is_hidden]) * min(_repeats(element, "columns"), _MAX_COLUMNS - len(unseen))
        elif tag == "table-row":
            cells, count = list(_cells(element)) if room > 0 else [], _repeats(element, "rows")
            draft.truncated |= count * len(cells) > room or (room <= 0 and any(element.itertext()))
            for own in range(row, row + min(count, room // len(cells) + 1) if cells else row):
                room -= len(cells)
                for column, text, link, note in cells:
                    if is_hidden or unseen[column : column + 1] == b"\1":
                        draft.hide(text + note)
                        continue
                    sheet.rows.setdefault(own, {}).update({column: text} if draft.spend(text) else {})
                    sheet.links.update({(own, column): link} if link else {})
                    sheet.notes.update({(own, column): note} if draft.spend(note) else {})
            row += count
        elif tag == "table" and name_of(element.getparent()) == "spreadsheet":  # type: ignore[arg-type]
            yield sheet._replace(
                name=value_of(element, "name"), is_hidden=value_of(element, "style-name") in unseen_styles
            )
            sheet, unseen, row = Sheet("", {}, False, {}, {}), bytearray(), 0


def _cells(row: Element) -> Iterator[tuple[int, str, str, str]]:
    """Give each cell's column, text, link and note."""
    column = 0
    for cell in row:
        count = min(_repeats(cell, "columns"), _MAX_COLUMNS - column)
        if name_of(cell) == "table-cell" and (len(cell) or cell.get(f"{_OFFICE}value-type")):
            text, note = _value_of(cell), " ".join(map(_text_in, cell.iterfind("{*}annotation/{*}p")))
            link = value_of(next(cell.iter("{*}a"), None), "href")
            yield from ((each, text, link, note) for each in range(column, column + count) if text or note)
        column += count


def _value_of(cell: Element) -> str:
    kind, text = cell.get(f"{_OFFICE}value-type"), " ".join(map(_text_in, cell.iterchildren("{*}p"))).strip()
    if kind == "date" and (date := cell.get(f"{_OFFICE}date-value")):
        return date.replace("T", " ").removesuffix(" 00:00:00")
    if (
        kind in ("float", "percentage")
        and (number := cell.get(f"{_OFFICE}value"))
        and not text.startswith(("#", "Err:"))
    ):
        return (
            text if text.isdecimal() and float(text) == float(number) else shown(float(number), "%" * (kind != "float"))
        )
    return text or next(
        (
            value
            for name in ("value", "string-value", "boolean-value", "time-value")
            if (value := cell.get(_OFFICE + name))
        ),
        "",
    )


def _text_in(element: Element) -> str:
    inner = (" " if name_of(it) in ("s", "tab", "line-break") else _text_in(it) for it in element)
    return (element.text or "") + "".join(text + (it.tail or "") for text, it in zip(inner, element, strict=True))


def _repeats(element: Element, what: str) -> int:
    return max(number_in(element.get(f"{_TABLE}number-{what}-repeated", "1"), 1), 1)
