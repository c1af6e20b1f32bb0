"""Finding the passages of a page's Markdown that hold some words. Its blocks are ranked by BM25."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from math import log
from typing import NamedTuple

import msgspec

from .elements import Budget
from .escaping import as_text
from .excerpts import Excerpts
from .live import UNKNOWN, live_in
from .outline import Heading
from .scanner import FEW_STEPS, Scanner
from .sections import PageText, sections, url_at
from .signs import defused
from .splitter import pieces
from .terms import terms_of

# These count characters.
_PASSAGE = 900
_SHORT_PASSAGE = 200
_LONG_BLOCK = 1500  # A longer block is split.
_LONGEST_HEADING = 120
_PASSAGE_OVERHEAD = 30  # for the line that says where a passage is from
_SHORT_TERM = 3

_MAX_HITS = 5000  # of one term
_MAX_BLOCKS = 200_000
_MAX_PASSAGES = 20

_SATURATION = 0.8  # The larger it is, the more a second hit in a block adds.
_TYPICAL_BLOCK = 1000
_PART_OF_A_WORD = 0.6
_NAMED_FOR_IT = 1.8
_LEAST_SHARE_OF_BEST = 0.25

_LINK_TARGET = re.compile(r"\]\([^\s()]*+\)")


class Passage(msgspec.Struct, frozen=True):
    heading: str | None
    offset: int
    text: str
    url: str


class _Block(NamedTuple):
    """A block, or a piece of a long one."""

    start: int
    text: str
    path: tuple[Heading, ...]
    whole: tuple[int, int]  # where the block is that it is a piece of


def best_passages(page: PageText, query: str, start: int, end: int, room: int) -> list[Passage]:
    """Return the passages between `start` and `end`, best first, as far as they fit in `room` characters."""
    index = _Index(page)
    excerpts = Excerpts(page.markdown, FEW_STEPS, is_data=page.is_data)
    passages: list[Passage] = []
    used: set[int] = set()
    for first in index.ranked(query, start, end):
        if first in used:
            continue
        numbers = index.passage_from(first, used, end)
        block = index.blocks[first]
        text = "\n\n".join(index.blocks[number].text for number in numbers)
        heading = None
        if block.path:
            heading = block.path[-1].text[:_LONGEST_HEADING]
        overhead = len(heading or "") + _PASSAGE_OVERHEAD
        # The best passage is given even if it has to be cut.
        if passages and len(text) + overhead > room:
            continue
        url = url_at(page.url, block.path, bisect_right(page.page_starts, block.start))
        fitting = max(room - overhead, 1)
        if excerpts.gains_markup(text[:fitting], block.whole[0], index.blocks[numbers[-1]].whole[1]):
            text = defused(text)
        passages.append(Passage(heading, block.start, text[:fitting], url))
        room -= len(text) + overhead
        used.update(numbers)
        if len(passages) == _MAX_PASSAGES:
            break
    return passages


def as_one_text(page: PageText, passages: list[Passage], room: int) -> str:
    """Return them in at most `room` characters, each under a line that says where it is from."""
    joined = "\n\n".join(f"{_label_of(passage)}\n{passage.text}" for passage in passages)[:room]
    if page.is_data:
        return joined
    # A passage may be read another way after a label, or after another passage.
    together = set(live_in(joined, Budget(FEW_STEPS)))
    budget = Budget(FEW_STEPS)
    apart = {each for passage in passages for each in live_in(passage.text, budget)}
    if together <= apart - {UNKNOWN}:
        return joined
    return defused(joined)[:room]


def _label_of(passage: Passage) -> str:
    if not passage.heading:
        return f"[at {passage.offset}]"
    return as_text(f"[at {passage.offset}, under {passage.heading}]")


class _Index:
    """A page's blocks, which are known by their numbers."""

    def __init__(self, page: PageText) -> None:
        self.blocks = list(islice(_blocks_of(page), _MAX_BLOCKS))
        self._starts = [block.start for block in self.blocks]
        self._ends = [*self._starts[1:], len(page.markdown)]
        self._searched = _searchable(page.markdown)
        self._heading_starts = {heading.offset for heading in page.outline}
        self._section_starts = self._heading_starts | set(page.page_starts)
        self._anchors_at: dict[int, list[str]] = defaultdict(list)
        for name, offset in page.anchors.items():
            self._anchors_at[offset].append(name.lower())

    def ranked(self, query: str, start: int, end: int) -> list[int]:
        """Return the blocks that match, best first, less those that are far behind the best."""
        scores: dict[int, float] = defaultdict(float)
        for term in terms_of(query):
            hits, has_whole_word = self._hits(term, start, end)
            rarity = log(1 + len(self.blocks) / (len(hits) + 0.5))
            for number, count in hits.items():
                length = self._ends[number] - self._starts[number]
                weight = count / (count + _SATURATION + length / _TYPICAL_BLOCK)
                if number not in has_whole_word:
                    weight *= _PART_OF_A_WORD
                score = rarity * weight
                if self._is_named_for(number, term):
                    score *= _NAMED_FOR_IT
                scores[number] += score
        least = _LEAST_SHARE_OF_BEST * max(scores.values(), default=0)
        good = [number for number, score in scores.items() if score >= least]
        return sorted(good, key=lambda number: (-scores[number], number))

    def passage_from(self, first: int, used: set[int], end: int) -> range:
        """Return this block and those after it that belong to its passage."""
        start = self._starts[first]
        for number in range(first + 1, len(self.blocks)):
            is_free = number not in used and self._ends[number] <= end
            if not (is_free and self._continues(start, number)):
                return range(first, number)
        return range(first, len(self.blocks))

    def _continues(self, passage_start: int, number: int) -> bool:
        block_start = self._starts[number]
        if block_start in self._section_starts:
            return False
        length = block_start - passage_start
        if length > _SHORT_PASSAGE and block_start in self._anchors_at:
            return False
        # A heading or a term says little alone, so it may take a longer block with it.
        limit = _PASSAGE
        if length < _SHORT_PASSAGE:
            limit = _LONG_BLOCK
        return self._ends[number] - passage_start <= limit

    def _hits(self, term: str, start: int, end: int) -> tuple[Counter[int], set[int]]:
        """Return how often each block has the term, and the blocks that have it as a whole word."""
        searched = self._searched
        hits = Counter[int]()
        has_whole_word = set()
        for match in islice(re.compile(re.escape(term)).finditer(searched, start, end), _MAX_HITS):
            before = searched[match.start() - 1 : match.start()]
            after = searched[match.end() : match.end() + 1]
            # A short term is inside many words by chance, so it counts only at the start of one.
            if len(term) <= _SHORT_TERM and before.isascii() and before.isalnum():
                continue
            number = bisect_right(self._starts, match.start()) - 1
            hits[number] += 1
            if not (before.isalnum() or after.isalnum()):
                has_whole_word.add(number)
        return hits, has_whole_word

    def _is_named_for(self, number: int, term: str) -> bool:
        """A heading that has the term, or a block whose anchor does, counts for more than one that mentions it."""
        start = self._starts[number]
        return start in self._heading_starts or any(term in name for name in self._anchors_at.get(start, ()))


def _blocks_of(page: PageText) -> Iterator[_Block]:
    scanner = Scanner(page.markdown, FEW_STEPS)
    for section in sections(page.markdown, page.outline, page.page_starts):
        for start, end in scanner.blocks(section.start, section.end):
            limit = _LONG_BLOCK
            if end - start > _LONG_BLOCK:
                limit = _PASSAGE
            for piece in pieces(scanner, start, end, limit):
                yield _Block(piece.start, piece.text, section.path, (start, end))


def _searchable(text: str) -> str:
    """Return it in lower case with every offset as it was. The targets of links are not the page's words."""
    text = _LINK_TARGET.sub(lambda target: " " * len(target[0]), text)
    # This is the one letter whose lower case is two characters.
    return text.replace("\u0130", "i").lower()
