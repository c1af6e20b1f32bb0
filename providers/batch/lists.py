"""URLs as people type them, and lists of them as people save them."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import BinaryIO

from pinned_http import ConfigError

_INVISIBLE = " \t\r\n\x1a\u00a0\u200b\u200e\u200f\u2060\ufeff"
# A scheme, as against a host with a port, or a user with a password.
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:(?![0-9]+(?:[/?#]|$))")
_URL_HEADING = re.compile(r"(?i)(\w+[ _-]?)?(urls?|uris?|links?|href)( ?\(.*\))?|(web ?)?(address|site|page)|domain")
_WEB = re.compile(r"(?i)https?:")
_LIKE_A_URL = re.compile(r"(?i)https?:|[\w.:@%-]+\.[a-z][\w-]+\.?(?:[:/?#]|$)|[\d.]{7,}(?:[:/]|$)|\[[\da-f:]+\]")
_SEPARATORS = "\t;,|"
_LONGEST_ROW = 100_000
_PREAMBLE = 10  # the most lines that may stand before the first URL


def typed_url(text: str) -> str:
    """A bare host means https."""
    text = text.strip(_INVISIBLE)
    return text if _SCHEME.match(text) or not text else f"https://{text.removeprefix('//')}"


def urls_in(file: BinaryIO, name: str) -> Iterator[str]:
    """One URL a line, or a table with a column of URLs. Blank lines, `#` notes, titles and headings are passed over."""
    lines = _lines(file, name)
    opening = list(islice(lines, _PREAMBLE))
    first_url = next((at for at, (_, line) in enumerate(opening) if _has_url(line)), len(opening))
    separator, column, start = None, None, 0
    for at, (_, line) in enumerate(opening[:first_url]):
        for mark in _SEPARATORS:
            cells = _cells(line, mark)
            named = [index for index, cell in enumerate(cells) if _URL_HEADING.fullmatch(cell)]
            if named and (len(cells) > 1 or separator is None):
                named.sort(key=lambda index: "url" not in cells[index].lower())
                separator, column, start = mark if len(cells) > 1 else None, named[0], at + 1
        # One word may be a host, and if nothing follows that is a URL, no line is a title.
        if separator is None and start == at and first_url < len(opening) and re.search(r"[\s,;|]", line):
            start = at + 1
    rest = chain(opening[start:], lines)
    for number, line in rest if separator is None else _rows(rest, separator, name):
        if separator is not None and column is not None:
            text = "".join(_cells(line, separator)[column : column + 1])
        else:
            text = _only_url(line, f"{name}, line {number},", headed=column is not None)
        if text := re.sub(r"\s+#(\s.*|\S*)$", "", text).strip(_INVISIBLE):
            yield typed_url(text)


def _rows(lines: Iterator[tuple[int, str]], separator: str, name: str) -> Iterator[tuple[int, str]]:
    """A quoted cell can run over several lines."""
    for number, line in lines:
        row = line
        while _cells(f"{row}{separator}.", separator)[-1] != ".":
            if len(row) > _LONGEST_ROW:
                cause = "remove the long cell, or close a quote that was left open"
                raise ConfigError(f"{name}, line {number}, starts a row of over {_LONGEST_ROW:,} characters; {cause}")
            if (more := next(lines, None)) is None:
                raise ConfigError(f"{name}, line {number}, opens a quote that is never closed")
            row += f" {more[1]}"
        yield number, row


def _only_url(line: str, place: str, *, headed: bool) -> str:
    """With no headings to go by. A comma can be part of a URL, so it parts cells only where it plainly does."""
    line = re.split(r"\s+#", line, maxsplit=1)[0] if not line.startswith('"') else line
    cells = [line.strip(_INVISIBLE)]
    for mark in _SEPARATORS:
        split = _cells(line, mark)
        plain = mark == "\t" or line.startswith('"') or f'{mark}"' in line or not _LIKE_A_URL.match(split[0] + "/")
        if len(split) > 1 and (plain or not any(split[1:])) and any(map(_LIKE_A_URL.match, split)):
            cells = [cell for cell in split if _WEB.match(cell)] or [cell for cell in split if _LIKE_A_URL.match(cell)]
            break
    text = _cells(cells[0], "\t")[0]
    doubtful = not headed and not line.startswith('"') and re.search(r"(?i)[,;|]\s*(https?://|\S*\s)", text)
    if len(cells) > 1 or doubtful or (_LIKE_A_URL.match(text) and re.search(r"\s", text) and '"' not in line):
        remedy = 'head the columns, with "url" over the right one; or write a space in a URL as %20'
        raise ConfigError(f"{place} has more than a URL on it, and it is not clear where that ends; {remedy}")
    return text


def _has_url(line: str) -> bool:
    return any(_LIKE_A_URL.match(cell.strip(_INVISIBLE + '"')) for cell in re.split(f"[{_SEPARATORS}]", line))


def _cells(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip(_INVISIBLE) for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except (csv.Error, StopIteration):  # longer than any URL, or empty
        return [line]


def _lines(file: BinaryIO, name: str) -> Iterator[tuple[int, str]]:
    lines = io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape", newline=None)
    try:
        for number, line in enumerate(lines, 1):
            blank = not line.strip(_INVISIBLE + _SEPARATORS + '"') and line.count('"') % 2 == 0
            if not (blank or line.lstrip(_INVISIBLE).startswith(("#", '"#', "```"))):
                if re.search("[\0\udc80-\udcff]", line):
                    raise ConfigError(f"{name}, line {number}, is not UTF-8 text; save the list as UTF-8")
                yield number, line.strip(_INVISIBLE.replace("\t", ""))
    finally:
        if not file.closed:
            lines.detach()
