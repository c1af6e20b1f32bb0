"""Which column of a table holds the pages' URLs. It goes by what the columns hold, and then by their headings."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

WEB = re.compile(r"(?i)https?:")
_BARE = re.compile(r"(?i)(//)?([\w.:@%-]+\.[a-z][\w-]+\.?|(\d{1,3}\.){3}\d{1,3}|\[[\da-f:]+\])([:/?#].*)?")
_PLAIN_HEADING = r"(page[ _-]?)?(urls?|uris?|links?|href)|(web ?)?address"
_HEADING = re.compile(
    rf"(?i)#? ?({_PLAIN_HEADING}|\w+[ _-]?(urls?|uris?|links?)|(web ?)?(site|page)|domain)( ?\(.*\))?"
)
_NO_PAGE = re.compile(
    r"(?i)[^/:]+@[^/]+|.*\.(png|jpe?g|gif|webp|avif|svg|ico)([?#].*)?"
)  # an e-mail address, a picture


def is_like_a_url(text: str) -> bool:
    return bool(WEB.match(text) or _BARE.fullmatch(text))


def names_urls(heading: str) -> bool:
    return bool(_HEADING.fullmatch(heading))


class Column(NamedTuple):
    place: int
    heading: str
    cells: tuple[str, ...]

    def mostly(self, test: Callable[[str], object]) -> bool:
        filled = [cell for cell in self.cells if cell]
        return 2 * sum(1 for cell in filled if test(cell)) >= len(filled) > 0

    @property
    def holds_urls(self) -> bool:
        return self.mostly(is_like_a_url) or (names_urls(self.heading) and any(map(is_like_a_url, self.cells)))

    def adds_nothing_to(self, other: "Column") -> bool:
        """Whether it only repeats the other's URLs, or their hosts."""
        if self.cells == other.cells:
            return self.place > other.place
        pairs = zip(self.cells, other.cells, strict=True)
        return all(
            not own or ("/" not in own and own != url and own in "/".join(url.split("/")[:3])) for own, url in pairs
        )


def columns_of(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> list[Column]:
    width = max(map(len, [headings, *rows]))
    padded = ([*row, *[""] * (width - len(row))] for row in [headings, *rows])
    return [Column(place, cells[0], cells[1:]) for place, cells in enumerate(zip(*padded, strict=True))]


def could_be_meant(columns: Sequence[Column]) -> list[Column]:
    """More than one is left if the table does not say."""
    left = [column for column in columns if column.holds_urls][:50] or [c for c in columns if names_urls(c.heading)]
    left = [own for own in left if not any(own.adds_nothing_to(other) for other in left if other is not own)] or left
    plain = [column for column in left if re.fullmatch(f"(?i){_PLAIN_HEADING}", column.heading)]
    if len(plain) == 1 and plain[0].heading.lower() in ("url", "urls"):
        return plain
    preferences: tuple[Callable[[Column], bool], ...] = (
        lambda column: not column.mostly(_NO_PAGE.fullmatch),
        lambda column: names_urls(column.heading) or column.mostly(WEB.match),
        lambda column: column in plain or len(plain) != 1 or names_urls(column.heading),
    )
    for prefers in preferences:
        left = list(filter(prefers, left)) or left
    return left
