"""Which letters have a line through them. A line of a table or a chart that happens to cross some does not count."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol

from .fragments import Box

# Above the baseline, in sizes of the type. An underline is lower, and a bar over a letter is higher.
_LOWEST, _HIGHEST = 0.14, 0.52
_OVERHANG = 1.5  # sizes, by which a stroke may pass the text at each end
_MOSTLY = 0.5  # of a longer stroke has to lie on text
_MAX_TESTS = 200_000


class Placed(Protocol):
    @property
    def y(self) -> float: ...
    @property
    def size(self) -> float: ...
    @property
    def turn(self) -> int: ...


def struck_words(
    lines: list[Box], lefts: Sequence[float], rights: Sequence[float], styles: Sequence[Placed]
) -> dict[int, list[Box]]:
    """Return the strokes that cross each word, by the word's number."""
    crossed: dict[Box, list[int]] = defaultdict(list)
    places = {(style.y, style.size, style.turn) for style in set(styles)}
    level = {turn: _level_lines(lines, turn) for turn in {turn for *_, turn in places}}
    heights = {turn: list(map(_height_of, strokes)) for turn, strokes in level.items()}
    through = {}
    for y, size, turn in places:
        first, last = bisect_left(heights[turn], y - _HIGHEST * size), bisect_right(heights[turn], y - _LOWEST * size)
        if first < last:
            through[y, size, turn] = level[turn][first:last]
    room = _MAX_TESTS
    for at, style in enumerate(styles if through else ()):
        strokes = through.get((style.y, style.size, style.turn), ())
        room -= len(strokes)
        for stroke in strokes if room > 0 else ():
            if stroke.x0 < rights[at] and lefts[at] < stroke.x1 and stroke.height < 0.25 * style.size:
                crossed[stroke].append(at)

    struck: dict[int, list[Box]] = defaultdict(list)
    for stroke, words in crossed.items():
        overhang = max(min(lefts[at] for at in words) - stroke.x0, stroke.x1 - max(rights[at] for at in words))
        on_text = sum(min(rights[at], stroke.x1) - max(lefts[at], stroke.x0) for at in words)
        is_a_whole_row = len(words) > 2 and overhang < stroke.width / 4
        if overhang < _OVERHANG * styles[words[0]].size or on_text > _MOSTLY * stroke.width or is_a_whole_row:
            for at in words:
                struck[at].append(stroke)
    return struck


def strikes(stroke: Box, left: float, right: float, style: Placed) -> bool:
    """For one letter. A fraction's bar is level with the letters around it, but not with those above and below it."""
    return (
        stroke.x0 < (left + right) / 2 < stroke.x1
        and _LOWEST <= (style.y - _height_of(stroke)) / style.size <= _HIGHEST
    )


def _level_lines(lines: list[Box], turn: int) -> list[Box]:
    turned = (line.turned(turn) for line in lines)
    return sorted((line for line in turned if line.width > 2 * line.height), key=_height_of)


def _height_of(line: Box) -> float:
    return (line.y0 + line.y1) / 2
