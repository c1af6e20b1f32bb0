"""The lines of a list, and the rows of cells that a separator makes of them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

from pinned_http import ConfigError

from .urls import INVISIBLE, is_like_a_url, without_markup

SEPARATORS = "\t;,|"  # in the order in which they are tried
RULE = re.compile(r":?[-=]{3,}:?|```\w*")  # a line under a heading, or a code fence
MAX_PREAMBLE = 30  # the most rows that may stand before the URLs
ASK_FOR_HEADINGS = 'head the columns, with "url" over the right one'
_LONGEST_ROW = 100_000

NumberedLine = tuple[int, str]


class Row(NamedTuple):
    number: int  # of its first line
    cells: list[str]  # with no empty ones at the end
    text: str

    @property
    def is_note(self) -> bool:
        return self.cells[0].startswith("#")

    @property
    def has_url(self) -> bool:
        return any(map(is_like_a_url, self.cells))

    def cell(self, place: int) -> str:
        if place < len(self.cells):
            return self.cells[place]
        return ""

    def is_plainly_split(self, separator: str) -> bool:
        """A comma can be part of a URL, so with no headings it parts cells only where it plainly does."""
        text = self.text.strip(INVISIBLE.replace("\t", ""))
        if separator not in text:
            return False
        is_quoted = text.startswith('"') or f'{separator}"' in text
        return separator == "\t" or is_quoted or len(self.cells) == 1 or not is_like_a_url(self.cells[0])


def lines_of(file: BinaryIO, name: str) -> Iterator[NumberedLine]:
    lines = io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape", newline=None)
    try:
        for number, line in enumerate(lines, 1):
            if re.search("[\0\udc80-\udcff]", line):
                raise ConfigError(f"{name}, line {number}, is not UTF-8 text; save the list as UTF-8")
            yield number, line
    finally:
        if not file.closed:
            lines.detach()  # or the wrapper would close the caller's file


def rows_of(lines: Iterable[NumberedLine], separator: str, name: str) -> Iterator[Row]:
    """Yield those that hold anything. A quoted cell can run over several lines."""
    of_this_row: list[NumberedLine] = []

    def feed_the_csv_reader() -> Iterator[str]:
        size = 0
        for number, text in lines:
            if not of_this_row:
                size = 0
            size += len(text)
            of_this_row.append((number, text))
            if size > _LONGEST_ROW:
                why = f"starts a row of over {_LONGEST_ROW:,} characters; remove the long cell, or close an open quote"
                raise ConfigError(f"{name}, line {of_this_row[0][0]}, {why}")
            yield text
        if of_this_row:
            raise ConfigError(f"{name}, line {of_this_row[0][0]}, opens a quote that is never closed")

    for raw_cells in csv.reader(feed_the_csv_reader(), delimiter=separator, skipinitialspace=True):
        cells = [_cleaned(cell) for cell in raw_cells]
        while cells and not cells[-1]:
            cells.pop()
        row = Row(of_this_row[0][0], cells, "".join(text for _, text in of_this_row))
        of_this_row.clear()
        if not all(RULE.fullmatch(cell) for cell in cells if cell):
            yield row


def unclear_line(name: str, number: int) -> ConfigError:
    why = "has more than a URL on it, and it is not clear where that ends"
    return ConfigError(f"{name}, line {number}, {why}; {ASK_FOR_HEADINGS}; or write a space in a URL as %20")


def _cleaned(cell: str) -> str:
    cell = cell.strip(INVISIBLE)
    if cell.startswith(("[", "<", "=")):
        return without_markup(cell)
    return cell
