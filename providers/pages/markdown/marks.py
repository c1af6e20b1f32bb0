"""Which marks of a line can be written. Markdown takes a delimiter for a mark only in some places (CommonMark, 6.2).

A mark is spelled with a pair of control characters until the line is finished. No mark is inside one of its own kind,
none is empty, and none has a space at its edge.
"""

import re
import unicodedata
from dataclasses import dataclass

from ..document.model import Mark

# For each mark, the characters that open and close it
SPELLED = {Mark.EMPHASIS: ("\x01", "\x02"), Mark.STRONG: ("\x03", "\x04"), Mark.STRUCK: ("\x05", "\x06")}
DELIMITERS = {"\x01": "*", "\x02": "*", "\x03": "**", "\x04": "**", "\x05": "~~", "\x06": "~~"}
ANY_MARK = re.compile("[\x01-\x06]")

_OPENING_OF = {closing: opening for opening, closing in SPELLED.values()}
_STARS = re.compile("[\x01-\x04]+")
_STROKE = re.compile("\x05([^\x06]*)\x06")
# Speed: most marks start after a space, and end before a space or a stop. Those need no closer look.
_IN_DOUBT = re.compile(r"[\x01-\x06](?:(?<=\S[\x01\x03\x05])|(?<=[\x02\x04\x06])[^\s.,:;)\0])")
_BOTH = 3  # the stars of emphasis and strong emphasis together


@dataclass(slots=True)
class _Stars:
    """A run of stars, which may close some marks and open others."""

    can_open: bool
    can_close: bool
    length: int = 0  # of those that are kept
    closes: bool = False


@dataclass(slots=True)
class _Pair:
    start: int
    first: _Stars
    stars: int
    end: int = 0
    last: _Stars | None = None


def with_writable_marks(line: str) -> str:
    """Leave out the emphasis that would not be read as such, as in `**Note:**this`. A stroke is given room instead."""
    line = _merged(line)
    if not _IN_DOUBT.search(line):
        return line
    line = _without_unwritable_stars(line)
    if "\x05" in line:
        # To merge strokes that have only now met would give the stars inside them new neighbours.
        line = _STROKE.sub(_with_room, line.replace("\x06\x05", "\x06 \x05"))
    return line


def _merged(line: str) -> str:
    """Where one mark closes and the next of its kind opens, they are one."""
    for opening, closing in SPELLED.values():
        line = line.replace(closing + opening, "")
    return line


def _without_unwritable_stars(line: str) -> str:
    left_out = []
    open_pairs: list[_Pair] = []
    for pair in _pairs_in(line):
        while open_pairs and open_pairs[-1].end < pair.start:
            open_pairs.pop()
        assert pair.last
        if pair.first.can_open and pair.last.can_close and not _is_ambiguous(pair, open_pairs):
            open_pairs.append(pair)
            pair.first.length += pair.stars
            pair.last.length += pair.stars
            pair.last.closes = True
        else:
            left_out += [pair.start, pair.end]
    left_out.sort()
    starts = [0, *(place + 1 for place in left_out)]
    return "".join(line[start:end] for start, end in zip(starts, [*left_out, len(line)], strict=True))


def _is_ambiguous(pair: _Pair, around: list[_Pair]) -> bool:
    """Stars that could both open and close are told apart only by their number (rules 9 and 10)."""
    if pair.first.closes:
        return pair.first.length + pair.stars != _BOTH
    if around and pair.first.can_close and around[-1].first is not pair.first:
        return around[-1].first.length + pair.stars != _BOTH
    return False


def _pairs_in(line: str) -> list[_Pair]:
    """Return them in the order in which they open."""
    pairs = []
    waiting: dict[str, _Pair] = {}
    for run in _STARS.finditer(line):
        before, after = _neighbours(run)
        stars = _Stars(can_open=_flanks(after, before), can_close=_flanks(before, after))
        for place, character in enumerate(run[0], run.start()):
            if character in _OPENING_OF:
                pair = waiting.pop(_OPENING_OF[character])
                pair.end, pair.last = place, stars
            else:
                waiting[character] = _Pair(place, stars, len(DELIMITERS[character]))
                pairs.append(waiting[character])
    return pairs


def _with_room(stroke: re.Match[str]) -> str:
    """Without its stroke, the text would say the opposite."""
    inner = stroke[1]
    before, after = _neighbours(stroke)
    written = f"\x05{inner}\x06"
    if not _flanks(inner[0], before):
        written = f" {written}"
    if not _flanks(inner[-1], after):
        written = f"{written} "
    return written


def _neighbours(match: re.Match[str]) -> tuple[str, str]:
    before = match.string[max(match.start() - 1, 0) : match.start()]
    after = match.string[match.end() : match.end() + 1]
    return before or " ", after or " "


def _flanks(inside: str, outside: str) -> bool:
    return outside.isspace() or _is_punctuation(outside) or not _is_punctuation(inside)


def _is_punctuation(character: str) -> bool:
    """Each control character stands for some punctuation of our own markup."""
    return character < " " or unicodedata.category(character)[0] in "PS"
