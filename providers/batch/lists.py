"""URLs as people type them, and lists of them as people save them.

A list is first tried as a table. Only if it is none is a line that starts with `#` a note whatever else it holds.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import BinaryIO, NamedTuple

from pinned_http import ConfigError

from .columns import WEB, columns_of, could_be_meant, is_like_a_url, names_urls

_INVISIBLE = " \t\r\n\x1a\u00a0\u200b\u200e\u200f\u2060\ufeff"
# A scheme, as against a host with a port, or a user with a password.
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:(?![0-9]+(?:[/?#]|$))")
_DRESSED = re.compile(
    r"""(?:(?:[-*+•]|\d+[.)])\s+)?(?:=HYPERLINK\("([^"]+)".*|\[[^\]]*\]\((\S+)\)|<(\S+)>|[“'`](\S+)[”'`]|(\S+))"""
)
_SOMEWHERE = re.compile(r"(?i)https?://")
_RULE = re.compile(r":?[-=]{3,}:?|```\w*")
_SEPARATORS = "\t;,|"
_LONGEST_ROW = 100_000
_SAMPLE, _PREAMBLE = 500, 30  # the lines by which a list is judged, and the most rows that may stand before its URLs
_HEAD_THEM = 'head the columns, with "url" over the right one'

_Line = tuple[int, str]


class _Row(NamedTuple):
    number: int
    cells: list[str]  # with no empty ones at the end
    text: str

    @property
    def is_note(self) -> bool:
        return self.cells[0].startswith("#")

    @property
    def has_url(self) -> bool:
        return any(map(is_like_a_url, self.cells))


class _Table(NamedTuple):
    separator: str
    header: _Row | None
    column: int
    others: frozenset[int]  # the other columns that hold URLs


def typed_url(text: str) -> str:
    """A bare host means https."""
    text = text.strip(_INVISIBLE)
    return text if _SCHEME.match(text) or not text else f"https://{text.removeprefix('//')}"


def urls_in(file: BinaryIO, name: str) -> Iterator[str]:
    """One URL a line, or a table with a column of URLs. Blank lines, `#` notes, titles and headings are passed over."""
    lines = _lines(file, name)
    opening = list(islice(lines, _SAMPLE))
    if re.match(r'\s*(\[\s*["{]|\{\s*")', "".join(text for _, text in opening[:5])):
        raise ConfigError(f"{name} is JSON; give one URL on each line, or a table")
    table = next(filter(None, (_table_in(opening, separator, name) for separator in _SEPARATORS)), None)
    found = _in_table(chain(opening, lines), table, name) if table else _in_lines(chain(opening, lines), name)
    return (typed_url(text) for text in found if text)


def _table_in(opening: list[_Line], separator: str, name: str) -> _Table | None:
    rows: list[_Row] = []
    with suppress(ConfigError):  # the sample may end in the middle of a row
        rows.extend(_rows(opening, separator, name))
    header = _header_of(rows, separator)
    body = [row for row in rows if row.has_url and (header is None or row.number > header.number)]
    sure = [row for row in body if not row.is_note or len(row.cells) > 1]
    if header is None and not (sure and all(_is_plainly_a_row(row, separator) for row in sure)):
        if len(sure) > 1 and all(_may_be_a_row(row) and len(row.cells) == len(sure[0].cells) for row in sure):
            raise _unclear(name, sure[0].number)
        return None
    after = [row for row in rows if row.number > header.number] if header else sure
    columns = columns_of(header.cells if header else (), [row.cells for row in after if row.has_url or not row.is_note])
    if len(meant := could_be_meant(columns)) > 1:
        which = " and ".join(repr(each.heading[:50]) if each.heading else str(each.place + 1) for each in meant[:5])
        raise ConfigError(
            f"{name} has URLs in the columns {which}; {_HEAD_THEM}, and no word for a URL over the others"
        )
    if not meant:
        return None
    full = [row.cells for row in after if is_like_a_url("".join(row.cells[meant[0].place : meant[0].place + 1]))]
    others = {place for cells in full for place, cell in enumerate(cells) if _SOMEWHERE.search(cell)}
    others |= {column.place for column in columns if names_urls(column.heading)}
    return _Table(separator, header, meant[0].place, frozenset(others))


def _header_of(rows: list[_Row], separator: str) -> _Row | None:
    """It has a word for a URL in it, or else is as wide as the rows under it."""
    above = []
    for row in rows[:_PREAMBLE]:
        if any(map(WEB.match, row.cells)) and not row.cells[0].endswith(":") and not row.is_note:
            break
        above += [row] if separator in row.text and not row.has_url else []
    body = [row for row in rows if row.has_url and not row.is_note]
    for row in above:
        under = [each for each in body if each.number > row.number]
        if row.is_note and row.cells[0] != "#":
            has_columns = all(separator in each.text for each in under)
        else:
            has_columns = len(row.cells) > 1 or any(separator in each.text for each in under)
        if has_columns and any(map(names_urls, row.cells)):
            return row
    last = next((row for row in reversed(above) if body and row.number < body[0].number and not row.is_note), None)
    fits = last and len(last.cells) > 1 and all(separator in row.text for row in body)
    return last if last and fits and max(len(row.cells) for row in body) <= len(last.cells) else None


def _is_plainly_a_row(row: _Row, separator: str) -> bool:
    """A comma can be part of a URL, so with no headings it parts cells only where it plainly does."""
    text = row.text.strip(_INVISIBLE.replace("\t", ""))
    quoted = text.startswith('"') or f'{separator}"' in text
    return separator in text and (separator == "\t" or quoted or len(row.cells) == 1 or not is_like_a_url(row.cells[0]))


def _may_be_a_row(row: _Row) -> bool:
    """As against a URL with a list in its query, or a name such as `Paris,_Texas`."""
    rest = row.cells[1:]
    return (
        bool(rest) and not re.search(r"[=@][^/]*$", row.cells[0]) and not re.search(r"^[_+%]|[=&]|/\D", "".join(rest))
    )


def _in_table(lines: Iterable[_Line], table: _Table, name: str) -> Iterator[str]:
    header, begun = table.header, table.header is not None
    for row in _rows(lines, table.separator, name):
        if header and (row.number <= header.number or row.cells == header.cells):
            continue
        text = _undressed("".join(row.cells[table.column : table.column + 1]))
        if not is_like_a_url(text) and (row.is_note or not (begun or row.has_url)):
            continue
        begun = True
        # Lines that were pasted together from several lists, or added to one by hand.
        if not is_like_a_url(text) and (
            (text and not header) or (len(row.cells) == 1 and table.separator not in row.text)
        ):
            text = next(filter(is_like_a_url, row.cells), text)
        astray = not is_like_a_url(text) and any(
            _SOMEWHERE.search(cell) for place, cell in enumerate(row.cells) if place not in table.others
        )
        # A separator with a space after it is a sentence's, and no URL's.
        too_wide = header and len(row.cells) - row.text.count(f"{table.separator} ") > _width_of(header, table)
        if astray or too_wide or re.search(r"(?i)\s(https?://|www\.)|\n", text):
            remedy = "give each row one URL, in its column, and put quotes round a cell that holds the separator"
            raise ConfigError(f"{name}, line {row.number}, does not fit the table; {remedy}")
        yield text


def _width_of(header: _Row, table: _Table) -> int:
    return max(len(header.cells), header.text.count(table.separator) + 1)


def _in_lines(lines: Iterable[_Line], name: str) -> Iterator[str]:
    stripped = ((number, line.strip(_INVISIBLE)) for number, line in lines)
    filled = (
        (number, line) for number, line in stripped
        if line.strip(_INVISIBLE + _SEPARATORS + '"') and not line.startswith("#") and not _RULE.fullmatch(line)
    )  # fmt: skip
    opening = list(islice(filled, _PREAMBLE))
    first_url = next((at for at, (_, line) in enumerate(opening) if _has_url(line)), len(opening))
    start, headed = 0, False
    for at, (_, line) in enumerate(opening[:first_url]):
        if names_urls(line.strip('":')):
            start, headed = at + 1, True
        # One word may be a host, and if nothing follows that is a URL, no line is a title.
        elif start == at and first_url < len(opening) and re.search(r"[\s,;|]|:$", line):
            start = at + 1
    for number, line in chain(opening[start:], filled):
        yield _only_url(number, line, name, headed=headed)


def _only_url(number: int, line: str, name: str, *, headed: bool) -> str:
    line = line if line.startswith('"') else _undressed(line)
    for separator in _SEPARATORS:
        for row in _rows([(number, line)], separator, name):
            if row.has_url and _is_plainly_a_row(row, separator):
                cells = list(filter(WEB.match, row.cells)) or list(filter(is_like_a_url, row.cells))
                if len(cells) > 1:
                    raise _unclear(name, number)
                return cells[0]
    if line.startswith('"'):
        return "" if line.startswith('"#') else line.strip('"').replace('""', '"').strip(_INVISIBLE)
    doubtful = not headed and re.search(r"(?i)[,;|]\s*(https?://|\S*\s)", line)
    if doubtful or (re.search(r"\s", line) and _has_url(line)):
        raise _unclear(name, number)
    return line


def _unclear(name: str, number: int) -> ConfigError:
    why = "has more than a URL on it, and it is not clear where that ends"
    return ConfigError(f"{name}, line {number}, {why}; {_HEAD_THEM}; or write a space in a URL as %20")


def _has_url(line: str) -> bool:
    cells = (_undressed(cell.strip(_INVISIBLE + '"')) for cell in re.split(f"[{_SEPARATORS}]", line))
    return bool(_SOMEWHERE.search(line)) or any(map(is_like_a_url, cells))


def _undressed(text: str) -> str:
    """Less a note after it, a bullet before it, and Markdown's brackets."""
    text = re.split(r"(?<=\S)\s+#", text, maxsplit=1)[0] if not text.startswith("[") else text
    inside = next(filter(None, match.groups())) if len(text) < 10_000 and (match := _DRESSED.fullmatch(text)) else ""
    return inside if is_like_a_url(inside) else text


def _rows(lines: Iterable[_Line], separator: str, name: str) -> Iterator[_Row]:
    """Those that hold anything. A quoted cell can run over several lines."""
    taken: list[_Line] = []

    def fed() -> Iterator[str]:
        size = 0
        for line in lines:
            size = len(line[1]) + (size if taken else 0)
            taken.append(line)
            if size > _LONGEST_ROW:
                why = f"starts a row of over {_LONGEST_ROW:,} characters; remove the long cell, or close an open quote"
                raise ConfigError(f"{name}, line {taken[0][0]}, {why}")
            yield line[1]
        if taken:
            raise ConfigError(f"{name}, line {taken[0][0]}, opens a quote that is never closed")

    for cells in csv.reader(fed(), delimiter=separator, skipinitialspace=True):
        cells = [cell.strip(_INVISIBLE) for cell in cells]
        cells = [_undressed(cell) if cell.startswith(("[", "<", "=")) else cell for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        row = _Row(taken[0][0], cells, "".join(text for _, text in taken))
        taken.clear()
        if not all(_RULE.fullmatch(cell) for cell in cells if cell):
            yield row


def _lines(file: BinaryIO, name: str) -> Iterator[_Line]:
    lines = io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape", newline=None)
    try:
        for number, line in enumerate(lines, 1):
            if re.search("[\0\udc80-\udcff]", line):
                raise ConfigError(f"{name}, line {number}, is not UTF-8 text; save the list as UTF-8")
            yield number, line
    finally:
        if not file.closed:
            lines.detach()
