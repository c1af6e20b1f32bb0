"""No chunk, passage or part has live markup that its page lacks.

A cut can go through a code span or a fence, or follow a backslash, and what was text is then markup. Those who cut try
to avoid that. This is the check behind them: it renders the excerpt, and compares it with the place that it is from.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from .elements import Budget, Leaf, LeafKind, Leaves
from .live import UNKNOWN, Live, LiveKind, live_in, live_in_leaf
from .long_lines import cut_in_a_line
from .signs import SIGN, defused, room_before_defusing

# Speed: in a text of this form each `](` belongs to a link that is live, and no cut can make another of it.
_WORDS = r"[^`\\<\[\]]++|\\[^<!\[\]]|`[^`<\[\]\n]++`(?!`)"
_ONLY_PLAIN_LINKS = re.compile(rf"(?:{_WORDS}|\[(?:{_WORDS})*+\](?:\([^\s()`\[\]<\\]*+\)|(?![(:])))*+")
_NOT_OF_A_MARGIN = re.compile(r"[^>\t]")


class Part(NamedTuple):
    text: str
    end: int  # in the page


class _Source:
    """The leaves that some excerpts are from."""

    def __init__(self, text: str, leaves: list[Leaf], is_all_read: bool) -> None:
        self.leaves = leaves
        self.has_only_plain_links = is_all_read and all(_has_only_plain_links(text, leaf) for leaf in leaves)
        self.live: set[Live] | None = None  # once it has been needed


class Excerpts:
    """Past its budget, it takes each excerpt that has a sign of markup for one that has gained it.

    JSON and CSV are data, and their excerpts stay as they are.
    """

    def __init__(self, text: str, steps: int, *, is_data: bool = False) -> None:
        self._is_data = is_data
        self._text = text
        self._steps = steps
        self._budget = Budget(steps)
        self._sources: dict[tuple[int, int], _Source] = {}
        self._live_by_leaf: dict[int, set[Live]] = {}

    def gains_markup(self, excerpt: str, start: int, end: int) -> bool:
        """`excerpt` has been made of what is between `start` and `end`."""
        signs = set(SIGN.findall(excerpt))
        if self._is_data or not signs or excerpt == self._text or self._has_blocks_of_html:
            return False
        source = self._source(start, end)
        if signs == {"]("} and source.has_only_plain_links:
            return False
        found = set(live_in(excerpt, self._budget))
        if not found:
            return False
        if source.live is None:
            source.live = set().union(*map(self._live_in, source.leaves)) - {UNKNOWN}
        return not found <= source.live

    def inert(self, excerpt: str, start: int, end: int, limit: int) -> Iterator[str]:
        """Give it as it is, or else defused, in as many pieces as it then takes to keep within `limit`."""
        if not self.gains_markup(excerpt, start, end):
            yield excerpt
            return
        room = room_before_defusing(limit)
        while len(defused(excerpt)) > limit:
            cut = cut_in_a_line(excerpt, 0, room)
            if excerpt[:cut].strip():
                yield defused(excerpt[:cut])
            excerpt = excerpt[cut:]
        if excerpt.strip():
            yield defused(excerpt)

    def part(self, start: int, end: int, limit: int) -> Part:
        """Return the text from `start`. It ends before `end` if what makes it stand alone needs the room."""
        plain = self._text[start:end]
        if self._is_data or start >= end or len(plain) == len(self._text) or not SIGN.search(self._text):
            return Part(plain, end)
        part = self._with_fences(start, end, limit)
        if not self.gains_markup(part.text, start, part.end):
            return part
        if len(defused(plain)) > limit:
            end = cut_in_a_line(self._text, start, min(start + room_before_defusing(limit), end))
        return Part(defused(self._text[start:end]), end)

    def _with_fences(self, start: int, end: int, limit: int) -> Part:
        """Open a fence again if the part starts in one, and close one that it ends in."""
        opening = self._opening_at(start, end)
        stop = end
        for _ in range(3):  # to make room for a closing fence can move the end into another block
            closing = self._closing_at(start, stop)
            excess = len(opening) + stop - start + len(closing) - limit
            if excess <= 0:
                return Part(opening + self._text[start:stop] + closing, stop)
            if excess >= (stop - start) // 2:
                break
            stop = self._text.rfind("\n", (start + stop) // 2, stop - excess) + 1 or stop - excess - 1
        return Part(self._text[start:end], end)

    def _opening_at(self, start: int, end: int) -> str:
        fence = self._fence_around(start, start, end)
        if fence is None:
            return ""
        margin = self._margin_of(fence)
        if self._text[start - 1] == "\n":
            return f"{margin}{fence.marker}\n"
        return f"{margin}{fence.marker}\n{margin}"

    def _closing_at(self, start: int, end: int) -> str:
        fence = self._fence_around(end, start, end)
        if fence is None:
            return ""
        closing = self._margin_of(fence) + fence.marker
        if self._text[end - 1] == "\n":
            return closing
        return f"\n{closing}"

    def _fence_around(self, place: int, start: int, end: int) -> Leaf | None:
        """A fence does not matter if neither it nor the part has a sign of markup."""
        for leaf in self._source(place, place + 1).leaves:
            is_inside = leaf.kind is LeafKind.FENCE and self._text.find("\n", leaf.start, place) >= 0
            if is_inside and (SIGN.search(leaf.content) or SIGN.search(self._text, start, end)):
                return leaf
        return None

    def _margin_of(self, fence: Leaf) -> str:
        """An indent stands for a list's bullet."""
        return _NOT_OF_A_MARGIN.sub(" ", self._text[fence.start : self._text.index(fence.marker, fence.start)])

    @cached_property
    def _leaves(self) -> Leaves:
        from .commonmark import leaves_of

        return leaves_of(self._text, Budget(self._steps))

    @cached_property
    def _has_blocks_of_html(self) -> bool:
        """Then it was served as Markdown, and all that a cut could bring to life, its author could have written."""
        html = (leaf for leaf in self._leaves.found if leaf.kind is LeafKind.HTML)
        return any(each.kind is LiveKind.HTML for leaf in html for each in self._live_in(leaf))

    def _source(self, start: int, end: int) -> _Source:
        if (start, end) not in self._sources:
            leaves = self._leaves.found
            first = bisect_right(leaves, start, key=lambda leaf: leaf.end)
            following = bisect_left(leaves, end, key=lambda leaf: leaf.start)
            self._sources[start, end] = _Source(self._text, leaves[first:following], end <= self._leaves.read_to)
        return self._sources[start, end]

    def _live_in(self, leaf: Leaf) -> set[Live]:
        if leaf.start not in self._live_by_leaf:
            self._live_by_leaf[leaf.start] = set(live_in_leaf(leaf, self._budget))
        return self._live_by_leaf[leaf.start]


def _has_only_plain_links(text: str, leaf: Leaf) -> bool:
    if text.find("](", leaf.start, leaf.end) < 0:
        return True
    if leaf.kind is not LeafKind.TEXT or "![" in leaf.content:  # cut after its `!`, an image is a link
        return False
    return _ONLY_PLAIN_LINKS.fullmatch(leaf.content) is not None
