"""The kinds of text in a block, such as linked or bold, and how much of the block is of each."""

import re
from functools import lru_cache

# A piece of text has a bit for each kind that it is of.
SHARES = (
    "linked",
    "inward",  # in a link to a place on this page
    "stressed",
    "controls",  # in a button or a label
    "persons",  # in a link to a person
    "timed",
    "coded",
    "passed_on",  # in a link that shares the page
    "filed",  # in a link to a tag or a category
    "slanted",
    "homeward",  # in a link to the site's first page
    "outward",  # in a link to another site
    "struck",
)
LINK, _INWARD, _STRESS, _CONTROL, _PERSON, _TIME, CODE, _SHARING, _FILED, _SLANT, _HOMEWARD, _OUTWARD, _STRUCK = (
    1 << bit for bit in range(len(SHARES))
)
KINDS_BY_TAG = {
    "b": _STRESS, "strong": _STRESS, "button": _CONTROL, "label": _CONTROL, "time": _TIME, "code": CODE, "kbd": CODE,
    "var": CODE, "samp": CODE, "em": _SLANT, "i": _SLANT, "s": _STRUCK, "del": _STRUCK,
}  # fmt: skip
_TARGETS = re.compile(
    r"/(?:((?:u|users?|members?|memberlist|profiles?|people|authors?|autor|auteur)(?!\.html#)[/.?-]|[@~])"
    r"|(share|intent/|pin/create)"
    r"|((?:tags?|categor\w+|kategorie|topics|themen|thema|schlagwort|label)/))"
)
_ORIGIN = re.compile(r"(?:https?:)?//([^/?#]*)")
_HOME = re.compile(r"/?|/[a-z]{2}(?:[-_][a-zA-Z]{2})?/?|(?:/|(?:\.\./)+)index\.\w+")
_BY_GROUP = (0, _PERSON, _SHARING, _FILED)  # of that pattern

Shares = tuple[float, ...]  # in the order of `SHARES`


def kinds_of_link(href: str, site: str) -> int:
    """`site` is the page's host without its `www.`, if that is known."""
    kinds = LINK
    origin = _ORIGIN.match(href)
    if href.startswith("#"):
        kinds |= _INWARD
    elif origin and site and not origin[1].endswith(site):
        kinds |= _OUTWARD
    elif _HOME.fullmatch(href, origin.end() if origin else 0) and href:
        kinds |= _HOMEWARD
    target = _TARGETS.search(f"/{href}")
    if target:
        kinds |= _BY_GROUP[target.lastindex or 0]
    return kinds


def is_to_a_person(href: str) -> bool:
    return bool(kinds_of_link(href, "") & _PERSON)


def shares_of(pieces: list[str], kinds_of_pieces: list[int]) -> Shares:
    if len(pieces) == 1:
        return _shares_of_one(kinds_of_pieces[0])
    sizes: dict[int, int] = {}
    for piece, kinds in zip(pieces, kinds_of_pieces, strict=True):
        size = len(piece.strip())
        if size:
            sizes[kinds] = sizes.get(kinds, 0) + size
    if len(sizes) == 1:
        return _shares_of_one(*sizes)
    total = sum(sizes.values())
    shares = [0.0] * len(SHARES)
    for kinds, size in sizes.items():
        for bit in _bits_of(kinds):
            shares[bit] += size / total
    return tuple(shares)


@lru_cache(maxsize=1024)
def _shares_of_one(kinds: int) -> Shares:
    return tuple(kinds >> bit & 1 for bit in range(len(SHARES)))


@lru_cache(maxsize=1024)
def _bits_of(kinds: int) -> list[int]:
    return [bit for bit in range(len(SHARES)) if kinds >> bit & 1]
