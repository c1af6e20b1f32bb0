"""A spreadsheet's cells as a table. Each format gives its sheets in the same form."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import lru_cache
from html import escape
from typing import NamedTuple

from .draft import Draft, linked

MAX_CELLS = 400_000  # in a workbook, which keeps it within the limit on elements
_LITERAL = re.compile(r'"[^"]*"|\\.|[_*].|\[(?![hms]+\])[^\]]*\]', re.IGNORECASE)
_UNIT = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|[_*].|\[[^\]]*\]|([$€£¥ ])')

Cells = dict[int, str]  # a row's text, by column


class Sheet(NamedTuple):
    name: str
    rows: dict[int, Cells]
    is_hidden: bool = False
    links: dict[tuple[int, int], str] = {}  # noqa: RUF012
    notes: dict[tuple[int, int], str] = {}  # noqa: RUF012
    boxes: tuple[str, ...] = ()  # the text that floats over it


def add_sheets(draft: Draft, sheets: Iterable[Sheet]) -> None:
    for number, sheet in enumerate(sheets, 1):
        if sheet.is_hidden:
            draft.hide(
                "".join([*(text for cells in sheet.rows.values() for text in cells.values()), *sheet.notes.values()])
            )
            continue
        draft.add(f'<h1 id="sheet-{number}">{escape(sheet.name)}</h1>')
        _add_table(draft, sheet)
        for text in sheet.boxes:
            draft.add(f"<p>{escape(text)}</p>")
        for (row, column), note in sorted(sheet.notes.items()):
            draft.add(f"<blockquote>Note on {_letters(column)}{row + 1}: {escape(note)}</blockquote>")


def shown(number: float, code: str, *, from_1904: bool = False) -> str:
    """Return a number as its format means it: dates in ISO 8601, and any other to 15 digits, with its unit."""
    code, before, after = _parts_of(code[:200].partition(";")[0])
    if re.search("[ymdhs]", code) and 0 <= number < 2_958_466:
        seconds = round(number * 86400, 3)
        if "[" in code or (number < 1 and re.search("[hs]", code)):
            return f"{int(seconds // 3600):02}:{int(seconds // 60 % 60):02}:{seconds % 60:06.3f}".removesuffix(".000")
        # Excel counts 29 February 1900, which there never was.
        moment = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 + (number < 60))
        moment += timedelta(seconds=min(seconds, (datetime.max - moment).days * 86400))
        if not re.search("[hs]", code):
            return moment.date().isoformat()
        return moment.isoformat(" ", "milliseconds").removesuffix(".000")[0 if re.search("[yd]", code) else 11 :]
    if "%" in code:
        return f"{number * 100:.13g}%"
    if re.fullmatch("0{2,20}", code) and number.is_integer():  # a postcode or an account
        return f"{number:0{len(code)}.0f}"
    digits = f"{abs(number):.0f}" if number.is_integer() and abs(number) < 1e16 else f"{abs(number):.15g}"
    return f"{'-' * (number < 0)}{before}{digits}{after}".strip()


@lru_cache(maxsize=256)
def _parts_of(code: str) -> tuple[str, str, str]:
    """Return a format less its literal text, and the text that it puts before a number and after it."""
    bare = _LITERAL.sub("", code).lower().replace("general", "")
    sides = re.split(r"(?i)[#0?][#0?,.]*|general", _LITERAL.sub(lambda it: "\0" * len(it[0]), code))
    if len(sides) != 2 or re.search("[#0?],(?![#0?])", bare):  # a comma at the end scales the number to its unit
        return bare, "", ""
    units = (
        "".join(map("".join, _UNIT.findall(side)))
        for side in (code[: len(sides[0])], code[len(code) - len(sides[1]) :])
    )
    return bare, *units  # type: ignore[return-value]


def _add_table(draft: Draft, sheet: Sheet) -> None:
    rows = [(number, cells) for number, cells in sorted(sheet.rows.items()) if cells]

    def html(row: int, column: int) -> str:
        return linked(escape(sheet.rows[row][column]), sheet.links.get((row, column)))

    # A title above the table is no header.
    titles = next((at for at, (_, cells) in enumerate(rows[:10]) if len(cells) > 1), 0)
    if titles and rows[titles][0] == rows[titles - 1][0] + 1 and len(rows[titles][1]) == 2:
        titles -= min(rows[titles - 1][1]) > min(rows[titles][1])  # a header with nothing over the rows' names
    used = sorted({column for _, cells in rows[titles:] for column in cells})
    for number, cells in rows if len(used) < 2 else rows[:titles]:
        draft.add(f"<p>{html(number, min(cells))}</p>")
    if len(used) < 2:
        return
    places = {column: at for at, column in enumerate(used)}
    draft.add("<table>")
    for at, (number, cells) in enumerate(rows[titles:]):
        tag, parts, place = "td" if at else "th", ["<tr>"], 0
        for column in sorted(cells) if at else used:
            gap = places[column] - place
            parts += [f"<td colspan={min(gap - done, 1000)}></td>" for done in range(0, gap, 1000)]
            parts.append(f"<{tag}>{html(number, column) if column in cells else ''}</{tag}>")
            place += gap + 1
        if draft.is_full:
            return
        draft.add("".join(parts))
    draft.add("</table>")


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column > 25 else "") + chr(65 + column % 26)
