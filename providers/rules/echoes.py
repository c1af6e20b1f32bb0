"""Finding given values in text, as a server might echo them: in any case, and escaped for JSON, URLs, HTML or Markdown.

Nothing is compiled from a value, and the time is linear in the text whatever the values are. The text is searched as it
stands, and again with the escapes of its punctuation undone.
"""

import re
from base64 import b64decode, b64encode
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

# Anything shorter would match ordinary text all the time. Below WHOLE_WORD, only a word on its own counts.
SHORTEST, WHOLE_WORD = 4, 8
_FEW = 64  # up to this many needles, looking for each is faster than an index
_LONGEST_ESCAPE = 12

# These are compiled on first use, by `re`'s own cache.
_SIGNATURE = re.compile(r"(?:[a-z0-9]++=)?([0-9a-fA-F]{32,})")
_ESCAPE = (
    r"%(?:25)*([0-9a-f]{2})|\\++(?:u([0-9a-f]{4}))?|&(?:amp;)*(?:#0*([0-9]{1,7})|#x0*([0-9a-f]{1,6})|([a-z]{2,6}));"
)
_UNFINISHED_ESCAPE = r"(?:%(?:25){0,3}[0-9a-f]?|\\{1,8}(?:u[0-9a-f]{0,3})?|&(?:amp;)?#?[a-z0-9]{0,8})\Z"
_ENTITIES = {
    "amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'", "sol": "/", "plus": "+", "equals": "=", "colon": ":",
}  # fmt: skip


class Span(NamedTuple):
    start: int
    end: int
    value: str  # the value that this is an echo of


class _Needle(NamedTuple):
    text: str
    value: str
    anchor: str  # its longest run of letters and digits, which every spelling of it has


class Echoes:
    def __init__(self, values: Iterable[str]) -> None:
        found: dict[str, _Needle] = {}
        for value in sorted(values, key=lambda value: (len(value), value)):
            for form in _forms(value):
                folded = _fold(form)
                for text in (folded, _unescaped(folded)):
                    if len(text) >= SHORTEST and text not in found:
                        found[text] = _Needle(text, value, max(re.findall("[a-z0-9]*", text), key=len))
        self._needles = list(found.values())
        self._index: dict[str, list[_Needle]] = defaultdict(list)
        self._unindexed = self._needles
        if len(found) > _FEW:
            self._unindexed = [needle for needle in self._needles if not self._add_to_index(needle)]

    def spans(self, text: str) -> list[Span]:
        """In order. Each value is found in the original text by itself, and spans that overlap are joined."""
        folded = _fold(text)
        needles = [needle for needle in self._candidates(folded) if needle.anchor in folded]
        found = [span for needle in needles for span in _occurrences(needle, folded)]
        needles = [needle for needle in needles if needle.text != needle.anchor or len(needle.text) < WHOLE_WORD]
        if needles and (plain := _unescaped(folded)) != folded:
            escaped = [span for needle in needles for span in _occurrences(needle, plain)]
            places = _Places(folded if escaped else "")
            found += [Span(places.original(start), places.original(end), value) for start, end, value in escaped]
        joined: list[Span] = []
        for span in sorted(found, key=lambda span: (span.start, -span.end)):
            if not joined or span.start >= joined[-1].end:
                joined.append(span)
            elif span.end > joined[-1].end:
                joined[-1] = joined[-1]._replace(end=span.end)
        return joined

    def undecided(self, text: str) -> int:
        """Where the end of `text` starts that more text could turn into an echo; its length if there is no such end."""
        reach = max((len(needle.text) for needle in self._needles), default=0)
        offset = max(0, len(text) - _LONGEST_ESCAPE * (reach + 1))
        tail = _fold(text[offset:])
        unfinished = re.search(_UNFINISHED_ESCAPE, tail)
        whole = tail[: unfinished.start()] if unfinished else tail
        plain, places = _unescaped(whole), _Places(whole)
        starts = [len(whole)]
        for needle in self._needles:
            starts += [len(tail) - size for size in _overlaps(tail, needle.text)]
            starts += [places.original(len(plain) - size) for size in _overlaps(plain, needle.text)]
        return offset + min(starts)

    def _add_to_index(self, needle: _Needle) -> bool:
        """Eight characters hold a whole five that starts at a multiple of four, wherever in the text they stand."""
        anchor = needle.anchor
        if len(anchor) < 8:
            return False
        # Values often share a start or an end, so the window that the fewest others use is taken.
        at = min({0, (len(anchor) - 8) // 2, len(anchor) - 8}, key=lambda at: len(self._index[anchor[at : at + 5]]))
        for start in range(at, at + 4):
            self._index[anchor[start : start + 5]].append(needle)
        return True

    def _candidates(self, folded: str) -> Iterable[_Needle]:
        if not self._index:
            return self._unindexed
        seen = self._index.keys() & (folded[at : at + 5] for at in range(0, len(folded), 4))
        return sorted({*self._unindexed, *(needle for key in seen for needle in self._index[key])})


def shortest_echo(value: str) -> int:
    """No text shorter than this holds an echo of `value`. It costs far less than an `Echoes`."""
    if signature := _SIGNATURE.fullmatch(value):  # Speed: it has no escape, and no other part
        return len(signature[1])
    return min(len(_unescaped(_fold(part))) for part in _parts(value))


class _Places:
    """From a place in the unescaped text to the same place in the text as it stands."""

    def __init__(self, text: str) -> None:
        self._after, self._shifts, shift = [0], [0], 0
        for match in re.finditer(_ESCAPE, text):
            size = len(_meaning(match))
            # A backslash means nothing by itself, and goes with the character after it.
            self._after.append(match.start() - shift + max(size, 1))
            self._shifts.append(shift := shift + len(match[0]) - size)

    def original(self, at: int) -> int:
        return at + self._shifts[bisect_right(self._after, at) - 1]


def _forms(value: str) -> Iterator[str]:
    for part in _parts(value):
        data = part.encode(errors="replace")
        yield from (part, data.decode("latin-1"))
        if len(part) >= WHOLE_WORD:
            yield b64encode(data).decode().rstrip("=")
            # Inside a longer base64 text: at each alignment, less the digits that depend on its neighbours.
            for shift, first in ((0, 0), (1, 2), (2, 3)):
                yield b64encode(bytes(shift) + data).decode()[first : (shift + len(data)) * 4 // 3]


def _parts(value: str) -> Iterator[str]:
    """The value, and each part of it that is as good as the whole."""
    yield from dict.fromkeys([value, " ".join(value.split())])  # the reader of a page joins spaces
    if match := re.fullmatch(r"([A-Za-z-]++) ++(\S+)", value):
        yield match[2]
        if match[1].lower() == "basic":
            try:
                user, _, password = b64decode(match[2]).decode("latin-1").partition(":")
            except ValueError:
                return
            # Many services take the key as the user name, with a filler such as "X" for a password.
            for part in (f"{user}:{password}", password if len(password) >= SHORTEST else user):
                yield from (part, part.encode("latin-1").decode(errors="replace"))
    yield from re.findall(rf'=\s*+"?([^\s;,"]{{{WHOLE_WORD},}})', value)


def _fold(text: str) -> str:
    """The same length as `text`: U+0130 is the one letter whose lower case is longer. A form spells a space `+`."""
    return text.replace("\u0130", "i").lower().replace("+", " ")


def _unescaped(text: str) -> str:
    return re.sub(_ESCAPE, _meaning, text)


def _meaning(match: re.Match[str]) -> str:
    byte, unit, decimal, hexadecimal, name = match.groups()
    if name:
        return _fold(_ENTITIES.get(name, match[0]))
    code = int(decimal) if decimal else int(byte or unit or hexadecimal or "5c", 16)
    if code > 0x10FFFF or (code < 128 and chr(code).isalnum()):  # no encoder escapes a letter or a digit
        return match[0]
    return "" if code == 0x5C else _fold(chr(code))


def _occurrences(needle: _Needle, text: str) -> Iterator[Span]:
    size, at = len(needle.text), 0
    while (at := text.find(needle.text, at)) >= 0:
        beside = text[max(at - 1, 0) : at] + text[at + size : at + size + 1]
        if size < WHOLE_WORD and any(char.isascii() and char.isalnum() for char in beside):
            at += 1
        else:
            yield Span(at, at + size, needle.value)
            at += size


def _overlaps(text: str, needle: str) -> list[int]:
    """The lengths of the starts of `needle` that `text` ends with."""
    return [size for size in range(1, len(needle)) if text.endswith(needle[:size])]
