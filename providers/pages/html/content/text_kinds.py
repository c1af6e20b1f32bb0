"""The kinds of text in a block, such as linked or bold, and how much of the block is of each."""

import re
from functools import lru_cache

# Text in links, in links to a place on this page, in bold, in buttons, in links to a person, in times, in code, in
# links that pass the page on, in links to a tag or a category, and in italics. A piece of text has a bit for each.
SHARES = "linked inward stressed controls persons timed coded passed_on filed slanted".split()
LINK, _INWARD, _STRESS, _CONTROL, _PERSON, _TIME, CODE, _SHARING, _FILED, _SLANT = (1 << bit for bit in range(10))
KINDS_BY_TAG = {
    "b": _STRESS, "strong": _STRESS, "button": _CONTROL, "label": _CONTROL, "time": _TIME, "code": CODE, "kbd": CODE,
    "var": CODE, "samp": CODE, "em": _SLANT, "i": _SLANT,
}  # fmt: skip
_TARGETS = re.compile(
    r"/(?:((?:u|users?|members?|memberlist|profiles?|people|authors?|autor|auteur)[/.?]|@)"
    r"|(share|intent/|pin/create)"
    r"|((?:tags?|categor\w+|kategorie|topics|themen|thema|schlagwort|label)/))"
)
_BY_GROUP = (0, _PERSON, _SHARING, _FILED)  # of that pattern

Shares = tuple[float, ...]  # in the order of `SHARES`


def kinds_of_link(href: str) -> int:
    kinds = LINK
    if href.startswith("#"):
        kinds |= _INWARD
    target = _TARGETS.search(f"/{href}")
    if target:
        kinds |= _BY_GROUP[target.lastindex or 0]
    return kinds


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
