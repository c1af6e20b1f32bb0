"""All that can be measured of a page's blocks with no learning, and the sums over its boxes.

`layout.py` says what blocks and boxes are. Box 0 is the whole page, and a box comes before those inside it.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..prices import has_a_price
from .cues import CUES, cues_in
from .layout import Layout
from .names import Within
from .text_kinds import SHARES

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]

_DENSE = "\u2e80-\ud7ff\uf900-\ufaff"  # scripts in which one character is about a word
_WORD = re.compile(f"[{_DENSE}]|[^\\W{_DENSE}]+")
# Speed: ASCII text is split into the same words much sooner, once this table has made a space of all else.
_ONLY_WORDS = bytes(byte if _WORD.match(chr(byte)) else ord(" ") for byte in range(256))
_DENSE_RUN = re.compile(f"[{_DENSE}]+")
_OTHER_STOP = re.compile("[。！？।؟]")  # unlike ".", "!" and "?", these count even inside a word
_DIGITS = re.compile(r"\d+")
_ASCII_DIGITS = b"0123456789"
_DATE = re.compile(r"\d(?:(?<=[12])[09]\d\d\b|:\d\d|[./-]\d\d?[./-]\d\d)")

LONG_BLOCK = 120  # A block of a greater size is taken for a paragraph.
_OPENING = 300  # characters. Most measures look only at the opening of a block.
_SAME_START = 40  # characters
_MAX_WORDS = 40
_COMMON_WORD = 4  # letters. A word that is no longer says little of a topic.
_NAMES_IN_A_LOOK = 4
NOT_KNOWN = -1  # for a share of nothing


class About(NamedTuple):
    """What the page says about itself."""

    title: str
    description: str
    linked_text: str  # the text in its JSON-LD
    hints: tuple[str, ...]  # its declared types, and the words of its path
    path_depth: int
    titles: tuple[str, ...] = ()  # all that it gives as its title or its headline
    site: str = ""  # its host, without a `www.`
    site_names: tuple[str, ...] = ()
    prices: tuple[float, ...] = ()  # of the product that it offers
    is_in_stock: bool | None = None


@dataclass(slots=True)
class Measures:
    layout: Layout
    about: About
    # For each block.
    words: list[list[str]]  # the first few, with "0" for any number
    size: Floats  # in characters, of which a dense script's count three times
    own: dict[str, Floats]  # each measure of the block itself, by its name
    boxes: Ints  # the box that it stands directly in
    within: Ints  # that box's `Within` flags
    tags: NDArray[np.str_]  # that box's tag
    # For each box.
    parents: Ints
    starts: Ints
    ends: Ints
    looks: Ints  # Boxes that are named alike share a number.
    kin: Ints  # Siblings of one look share a number.
    nested_looks: Ints  # Boxes of one look, in parents of one look, share a number.
    headline: int | None = None  # a block, which `headline.py` finds

    def blocks_of(self, box: int) -> slice:
        return slice(self.layout.starts[box], self.layout.ends[box])

    def tagged(self, *tags: str) -> Mask:
        """Return the blocks that stand directly in an element of these tags."""
        found: Mask = self.tags == tags[0]
        for tag in tags[1:]:
            found |= self.tags == tag
        return found

    def inside(self, flags: Within) -> Mask:
        """Return the blocks that have any of these flags."""
        return (self.within & int(flags)) > 0

    def names_of(self, block: int) -> set[str]:
        """Those of its own box, and of the inline elements in it."""
        return {*self.layout.names[self.boxes[block]], *self.layout.inline_names[block]}

    def small_boxes_around(self, block: int, most_blocks: int) -> list[int]:
        """The innermost comes first."""
        boxes = []
        box = self.layout.boxes[block]
        while box > 0 and self.layout.ends[box] - self.layout.starts[box] <= most_blocks:
            boxes.append(box)
            box = self.layout.parents[box]
        return boxes

    def names_near(self, block: int, most_blocks: int) -> set[str]:
        """Its own, and those of the small boxes around it."""
        around = (self.layout.names[box] for box in self.small_boxes_around(block, most_blocks))
        return set(self.layout.inline_names[block]).union(*around)

    def named(self, names: frozenset[str]) -> Mask:
        """Return the boxes that have any of these names."""
        return np.array([not names.isdisjoint(each) for each in self.layout.names])

    def within_any(self, boxes: Mask) -> Mask:
        """Return the blocks that are inside any of these boxes."""
        return self.spread(boxes.astype(float)) > 0.5

    def innermost(self, boxes: Mask) -> Ints:
        """For each block, the innermost of these boxes that it is in, or else box 0."""
        found = np.zeros(len(self.size), np.intp)
        starts = self.layout.starts
        ends = self.layout.ends
        for box in np.flatnonzero(boxes).tolist():
            found[starts[box] : ends[box]] = box
        return found

    def region_of(self, weight: Floats, share: float) -> int:
        """Return the innermost box that holds this share of the weight, which must be more than half."""
        return int(np.flatnonzero(self.total(weight) >= share * weight.sum() - 1e-9)[-1])

    def total(self, values: Floats | Mask) -> Floats:
        """For each box, the sum over its blocks."""
        running = running_total(values)
        totals: Floats = running[self.ends] - running[self.starts]
        return totals

    def spread(self, values: Floats) -> Floats:
        """For each block, the sum over the boxes around it."""
        count = len(self.size) + 1
        return np.cumsum(np.bincount(self.starts, values, count) - np.bincount(self.ends, values, count))[:-1]

    def distance_outside(self, box: int) -> Ints:
        """For each block, how many blocks it is after the box. That is negative before it, and 0 inside it."""
        at = np.arange(len(self.size))
        distance: Ints = np.minimum(at - self.starts[box], 0) + np.maximum(at + 1 - self.ends[box], 0)
        return distance

    @property
    def page_words(self) -> set[str]:
        return {*self.about.hints, *(name for names in set(self.layout.names) for name in names)}


def running_total(values: Floats | Mask) -> Floats:
    """It starts with 0, so the sum of any range is the difference of two entries."""
    running = np.zeros(len(values) + 1)
    running[1:] = values.cumsum()
    return running


def measure(layout: Layout, about: About) -> Measures:
    texts = layout.texts
    openings = [text[:_OPENING] for text in texts]
    words = [_first_words(opening) for opening in openings]
    digits = [_digits_in(opening) for opening in openings]
    plain_words = _with_numbers_alike(words, digits)
    sizes = [_size_of(text) for text in texts]
    # The model's first features are these, in this order.
    columns = {
        "size": sizes,
        **_punctuation(texts),
        **_numbers(openings, digits),
        **_letters(openings, words),
        **_repeats(texts),
        **_likeness_to_page(words, about),
    }
    own: dict[str, Floats] = {name: np.array(column, float) for name, column in columns.items()}
    own.update(zip(SHARES, np.array(layout.shares).T, strict=True))
    own["links"] = np.array(layout.links, float)
    own["pictures"] = np.array(layout.pictures, float)
    own.update(zip(CUES, _cue_shares(openings, words), strict=True))
    own["on_topic"] = _on_topic(plain_words, sizes)

    boxes = np.array(layout.boxes)
    parents = np.array(layout.parents)
    looks = _looks_of(layout)
    parents_looks = looks[np.maximum(parents, 0)]
    return Measures(
        layout=layout,
        about=about,
        words=plain_words,
        size=own["size"],
        own=own,
        boxes=boxes,
        within=np.array(layout.within)[boxes],
        tags=np.array(layout.tags)[boxes],
        parents=parents,
        starts=np.array(layout.starts),
        ends=np.array(layout.ends),
        looks=looks,
        kin=_numbered(np.maximum(parents, 0) * len(looks) + looks),
        nested_looks=_numbered(looks * len(looks) + parents_looks),
    )


_Columns = dict[str, Sequence[float] | Floats]  # measures by name, each with a value for every block


def _first_words(opening: str) -> list[str]:
    if opening.isascii():
        spaced = opening.lower().encode().translate(_ONLY_WORDS).decode()
        return spaced.split()[:_MAX_WORDS]
    return _WORD.findall(opening.lower())[:_MAX_WORDS]


def _digits_in(opening: str) -> int:
    if opening.isascii():  # Speed: a pattern would ask Unicode's tables about each character
        without_digits = opening.encode().translate(None, delete=_ASCII_DIGITS)
        return len(opening) - len(without_digits)
    return sum(map(len, _DIGITS.findall(opening)))


def _with_numbers_alike(words: list[list[str]], digits: list[int]) -> list[list[str]]:
    alike = list(words)
    for block in np.flatnonzero(digits).tolist():
        alike[block] = ["0" if word.isdigit() else word for word in words[block]]
    return alike


def _size_of(text: str) -> int:
    if text.isascii():
        return len(text)
    return len(text) + 2 * sum(map(len, _DENSE_RUN.findall(text)))


def _stops_in(text: str) -> int:
    """A block's only white space is the plain space, so a word ends there or with the block."""
    stops = text.count(". ") + text.count("! ") + text.count("? ")
    if text[-1] in ".!?":
        stops += 1
    if not text.isascii():
        stops += len(_OTHER_STOP.findall(text))
    return stops


def _punctuation(texts: list[str]) -> _Columns:
    return {
        "stops": [_stops_in(text) for text in texts],
        "commas": [text.count(",") + text.count("，") + text.count("、") for text in texts],
        "sentence": [text[-1] in ".!。！" for text in texts],
    }


def _numbers(openings: list[str], digits: list[int]) -> _Columns:
    shares, has_price, has_date = np.zeros((3, len(openings)))
    for block in np.flatnonzero(digits).tolist():
        opening = openings[block]
        shares[block] = digits[block] / len(opening)
        has_price[block] = has_a_price(opening)
        has_date[block] = _DATE.search(opening) is not None
    return {"digits": shares, "price": has_price, "dated": has_date}


def _letters(openings: list[str], words: list[list[str]]) -> _Columns:
    return {
        "lower": [opening[0].islower() for opening in openings],
        "wordless": [not each for each in words],
    }


def _repeats(texts: list[str]) -> _Columns:
    """How many blocks have the same text, which of them this is, and whether an earlier block starts the same."""
    copies: dict[str, int] = {}
    starts = set()
    copy = []
    started = []
    for text in texts:
        copies[text] = copies.get(text, 0) + 1
        copy.append(copies[text])
        start = text[:_SAME_START]
        started.append(start in starts)
        starts.add(start)
    return {"copies": [copies[text] for text in texts], "copy": copy, "started": started}


def _likeness_to_page(words: list[list[str]], about: About) -> _Columns:
    """`in_title` is the share of a block's words that the title has, and `of_title` the share of the title's."""
    title = set(_WORD.findall(about.title.lower()))
    description = set(_WORD.findall(about.description.lower()))
    distinct, with_title, with_description = [], [], []
    for its_words in words:
        its_set = set(its_words)
        distinct.append(len(its_set) or 1)
        with_title.append(len(its_set & title))
        with_description.append(len(its_set & description))
    columns: _Columns = {
        "in_title": np.divide(with_title, distinct),
        "of_title": np.divide(with_title, len(title) or 1),
        "in_description": np.divide(with_description, distinct),
        "of_description": np.divide(with_description, len(description) or 1),
    }
    pairs = set(pairwise(_WORD.findall(about.linked_text.lower())))
    if pairs:
        columns["in_linked_data"] = [len(pairs.intersection(pairwise(each))) / max(len(each) - 1, 1) for each in words]
    else:
        columns["in_linked_data"] = [NOT_KNOWN] * len(words)
    return columns


def _cue_shares(openings: list[str], words: list[list[str]]) -> Floats:
    """For each kind of cue, the share of each block's words that are of that kind."""
    shares = np.zeros((len(CUES), len(words)))
    for block, (opening, its_words) in enumerate(zip(openings, words, strict=True)):
        for cue in cues_in(its_words, opening):
            shares[cue, block] += 1 / len(its_words)
    return shares


def _on_topic(words: list[list[str]], sizes: list[int]) -> Floats:
    """How much of a block's wording the page's long paragraphs share: a teaser is about something else."""
    paragraphs = (set(its_words) for its_words, size in zip(words, sizes, strict=True) if size > LONG_BLOCK)
    paragraphs_with = Counter(chain.from_iterable(paragraphs))
    shares: list[float] = []
    for its_words, size in zip(words, sizes, strict=True):
        # Two paragraphs must have the word, apart from this block.
        least = 2
        if size > LONG_BLOCK:
            least = 3
        telling = shared = 0
        for word in its_words:
            if len(word) > _COMMON_WORD:
                telling += 1
                if paragraphs_with.get(word, 0) >= least:
                    shared += 1
        if telling:
            shares.append(shared / telling)
        else:
            shares.append(NOT_KNOWN)
    return np.array(shares, float)


def _looks_of(layout: Layout) -> Ints:
    numbers: dict[tuple[str, ...], int] = {}
    return np.array([numbers.setdefault(names[:_NAMES_IN_A_LOOK], len(numbers)) for names in layout.names])


def _numbered(keys: Ints) -> Ints:
    """Number the keys from 0, so that equal ones share a number."""
    return np.unique(keys, return_inverse=True)[1]
