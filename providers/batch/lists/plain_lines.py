"""A list that is no table, and has one URL on each line."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from .columns import names_urls
from .rows import MAX_PREAMBLE, RULE, SEPARATORS, NumberedLine, rows_of, unclear_line
from .urls import HTTP_ANYWHERE, INVISIBLE, STARTS_WITH_HTTP, is_like_a_url, without_markup

_LIKE_A_TITLE = re.compile(r"[\s,;|]|:$")
_LIKE_SEVERAL_CELLS = re.compile(r"(?i)[,;|]\s*(https?://|\S*\s)")


def urls_in_lines(lines: Iterable[NumberedLine], name: str) -> Iterator[str]:
    filled = _filled(lines)
    opening = list(islice(filled, MAX_PREAMBLE))
    start, is_headed = _start_of_urls([line for _, line in opening])
    for number, line in chain(opening[start:], filled):
        yield _only_url(number, line, name, is_headed=is_headed)


def _filled(lines: Iterable[NumberedLine]) -> Iterator[NumberedLine]:
    for number, raw in lines:
        line = raw.strip(INVISIBLE)
        is_blank = not line.strip(INVISIBLE + SEPARATORS + '"')
        if not (is_blank or line.startswith("#") or RULE.fullmatch(line)):
            yield number, line


def _start_of_urls(opening: list[str]) -> tuple[int, bool]:
    """Return how many lines are titles and headings, and whether one of those is a word for a URL."""
    # If nothing follows that is a URL, no line is a title.
    has_a_url = any(map(_has_url, opening))
    start = 0
    is_headed = False
    for place, line in enumerate(opening):
        if _has_url(line):
            break
        if names_urls(line.strip('":')):
            start = place + 1
            is_headed = True
        # One word is no title, since it may be a host.
        elif start == place and has_a_url and _LIKE_A_TITLE.search(line):
            start = place + 1
    return start, is_headed


def _only_url(number: int, line: str, name: str, *, is_headed: bool) -> str:
    """Return the line's URL, or an empty string for a note. Raise if it is unclear which part is meant."""
    if not line.startswith('"'):
        line = without_markup(line)
    url = _url_among_cells(number, line, name)
    if url is not None:
        return url
    if line.startswith('"#'):
        return ""
    if line.startswith('"'):
        return line.strip('"').replace('""', '"').strip(INVISIBLE)
    may_be_cells = not is_headed and _LIKE_SEVERAL_CELLS.search(line)
    if may_be_cells or (re.search(r"\s", line) and _has_url(line)):
        raise unclear_line(name, number)
    return line


def _url_among_cells(number: int, line: str, name: str) -> str | None:
    """For a line that is plainly a row, although its list is no table."""
    for separator in SEPARATORS:
        for row in rows_of([(number, line)], separator, name):
            if row.has_url and row.is_plainly_split(separator):
                urls = list(filter(STARTS_WITH_HTTP.match, row.cells)) or list(filter(is_like_a_url, row.cells))
                if len(urls) > 1:
                    raise unclear_line(name, number)
                return urls[0]
    return None


def _has_url(line: str) -> bool:
    if HTTP_ANYWHERE.search(line):
        return True
    cells = re.split(f"[{SEPARATORS}]", line)
    return any(is_like_a_url(without_markup(cell.strip(INVISIBLE + '"'))) for cell in cells)
