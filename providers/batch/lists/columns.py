"""Which column of a table holds the pages' URLs. It goes by what the columns hold, and then by their headings."""

import re
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from .urls import STARTS_WITH_HTTP, is_like_a_url

_MAX_COLUMNS = 50  # that are compared with one another
_PLAIN_HEADING = r"(page[ _-]?)?(urls?|uris?|links?|href)|(web ?)?address"
_HEADING = re.compile(
    rf"(?i)#? ?({_PLAIN_HEADING}|\w+[ _-]?(urls?|uris?|links?)|(web ?)?(site|page)|domain)( ?\(.*\))?"
)
# An e-mail address, or a picture.
_NO_PAGE = re.compile(r"(?i)[^/:]+@[^/]+|.*\.(png|jpe?g|gif|webp|avif|svg|ico)([?#].*)?")


def names_urls(heading: str) -> bool:
    return bool(_HEADING.fullmatch(heading))


class Column(NamedTuple):
    place: int
    heading: str
    cells: tuple[str, ...]

    def mostly(self, test: Callable[[str], object]) -> bool:
        filled = [cell for cell in self.cells if cell]
        passing = [cell for cell in filled if test(cell)]
        return bool(filled) and 2 * len(passing) >= len(filled)

    @property
    def holds_urls(self) -> bool:
        return self.mostly(is_like_a_url) or (names_urls(self.heading) and any(map(is_like_a_url, self.cells)))

    def adds_nothing_to(self, other: "Column") -> bool:
        """Whether it only repeats the other's URLs, or their hosts."""
        if self.cells == other.cells:
            return self.place > other.place
        pairs = zip(self.cells, other.cells, strict=True)
        return all(not cell or _is_only_the_host(cell, url) for cell, url in pairs)


def _is_only_the_host(cell: str, url: str) -> bool:
    origin = "/".join(url.split("/")[:3])
    return "/" not in cell and cell != url and cell in origin


def columns_of(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> list[Column]:
    columns = zip_longest(headings, *rows, fillvalue="")
    return [Column(place, cells[0], cells[1:]) for place, cells in enumerate(columns)]


def could_be_meant(columns: Sequence[Column]) -> list[Column]:
    """More than one is left if the table does not say."""
    candidates = [column for column in columns if column.holds_urls][:_MAX_COLUMNS]
    if not candidates:
        candidates = [column for column in columns if names_urls(column.heading)]
    left = _preferring(candidates, lambda column: not _repeats_another(column, candidates))

    plainly_headed = [column for column in left if re.fullmatch(f"(?i){_PLAIN_HEADING}", column.heading)]
    if len(plainly_headed) == 1 and plainly_headed[0].heading.lower() in ("url", "urls"):
        return plainly_headed

    left = _preferring(left, lambda column: not column.mostly(_NO_PAGE.fullmatch))
    left = _preferring(left, lambda column: names_urls(column.heading) or column.mostly(STARTS_WITH_HTTP.match))
    if len(plainly_headed) == 1:
        left = _preferring(left, lambda column: column in plainly_headed or names_urls(column.heading))
    return left


def _repeats_another(column: Column, columns: Sequence[Column]) -> bool:
    return any(column.adds_nothing_to(other) for other in columns if other is not column)


def _preferring(columns: list[Column], test: Callable[[Column], bool]) -> list[Column]:
    """Return those that pass the test, or all of them if none does."""
    return [column for column in columns if test(column)] or columns
