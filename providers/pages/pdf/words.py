"""The words that a page draws, gathered into fragments.

Speed: PDFium is asked about the ends of each word, and about single characters only where a word is unusual.
"""

import ctypes
import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, compress, groupby, pairwise, repeat
from math import hypot
from operator import ne, sub
from statistics import quantiles
from typing import Any, NamedTuple

from .bidi import RIGHT_TO_LEFT
from .fragments import Box, Fragment
from .native import Handle, Records, bare, pdfium
from .spelling import ACCENTS, UNUSUAL, typed

WIDE_GAP = 0.9  # of the type's size. It parts cells or columns, and no longer words.
_SPACE = 0.18  # the narrowest. PDFium misses some, where the font changes.
_SPACES = " \t\r\n\xa0\u2000-\u200a\u202f\u3000"
_WORD = re.compile(f"[^{_SPACES}\x02\ufffe]+[\x02\ufffe]?|[\x02\ufffe]")
_WORDS = re.compile(f"(\\.(?: \\.){{3,}}+|{_WORD.pattern})")  # a row of dots counts as one
_ODD = re.compile(f"[0-9](?<=[^{_SPACES}].)[0-9]*+(?=[^{_SPACES}])")  # a number inside a word
_ACCENT = re.compile(f"[{''.join(ACCENTS)}]")
_MONO = re.compile(rb"(?i)mono(?!type)|courier|consol|menlo|monaco|typewriter|tt\d|txtt|NimbusMon|code|lucidaconsole")
_BOLD = re.compile(rb"(?i)bold|black|heavy|demi|-medi|bx|cmb\d")
_NO_POWER = re.compile(r"\d(?:st|nd|rd|th|er?|ème)|LA|.TM")  # the second is in the name LaTeX
_INVISIBLE = 3  # the text rendering mode

_OBJECT, _FONT = bare("FPDFText_GetTextObject", Handle), bare("FPDFTextObj_GetFont", Handle)
_SIZE, _MODE = bare("FPDFText_GetFontSize", ctypes.c_double), bare("FPDFTextObj_GetTextRenderMode")
_TEXT, _UNICODE, _FONT_NAME = bare("FPDFText_GetText"), bare("FPDFText_GetUnicode"), bare("FPDFFont_GetBaseFontName")
_COUNT, _FLAGS = bare("FPDFText_CountChars"), bare("FPDFFont_GetFlags")


class Style(NamedTuple):
    y: float
    size: float
    turn: int
    mono: bool
    bold: bool
    ink: str  # "seen", "white" or "none"
    nameless: int | None  # its font, if that has no name to go by


_Drawn = tuple[Any, ...]  # the arguments of `_look`
_Look = tuple[float, int, bool, bool, str, int | None]  # a style, less its place


class _Words(NamedTuple):
    """One list for each fact, with an entry for each word."""

    texts: list[str]
    lefts: list[float]
    rights: list[float]
    styles: list[Style]


class WordReader:
    """For the pages of one document."""

    def __init__(self) -> None:
        self._page, self._text = Handle(), ""
        self._styles: dict[int, Style] = {}
        self._looks: dict[_Drawn, _Look] = {}
        self._boxes = Records("FPDFText_GetLooseCharBox", "f", 4)  # left, top, right and bottom
        self._matrices = Records("FPDFText_GetMatrix", "f", 6)
        self._colours = Records("FPDFText_GetFillColor", "I", 4, apart=True)

    def fragments(self, text_page: Handle, most: int) -> tuple[dict[str, list[Fragment]], int]:
        """Return them by their ink, and how many characters the page has. No more than `most` are read."""
        count = max(_COUNT(text_page), 0)
        self._page, self._styles, self._looks = text_page, {}, {}
        self._text = text = self._characters(min(count, most), count)
        if text.count("\r") > text.count("\r\n"):  # TeX's older fonts have two glyphs at that code
            self._text = text = re.sub("\r(?=[a-z])", "\ufb02", re.sub("c\r(?!\n)|\rc\\b", "© ", text))
        unusual = UNUSUAL.search(text)
        words = self._by_character(0, len(text)) if unusual and RIGHT_TO_LEFT.search(text) else self._by_word()
        if unusual:
            for at in compress(range(len(words.texts)), map(UNUSUAL.search, words.texts)):
                words.texts[at] = typed(words.texts[at]) or "\ufffd"
        if any(look[-1] for look in self._looks.values()):
            _find_typewriters(words)
        return _gathered(words), count

    def _characters(self, wanted: int, count: int) -> str:
        """One for each of PDFium's. The quick way leaves some control characters out, which would shift the rest."""
        buffer = ctypes.create_string_buffer(2 * wanted + 2)
        if wanted == count and _TEXT(self._page, 0, count, buffer) == count + 1:
            text = buffer.raw[: 2 * count].decode("utf-16-le", "surrogatepass")
            if len(text) == count:
                return text
        return "".join(
            chr(code) if 0 <= code < 0x110000 else "\0" for code in map(_UNICODE, repeat(self._page), range(wanted))
        )

    def _by_word(self) -> _Words:
        text, known, page = self._text, self._styles, self._page
        parts = _WORDS.split(text)
        edges = list(accumulate(map(len, parts)))
        starts, ends = edges[:-1:2], edges[1::2]
        first, last = self._boxes.of(page, starts), self._boxes.of(page, [end - 1 for end in ends])
        objects, styles = self._styles_at(starts)
        words = _Words(parts[1::2], first[::4].tolist(), last[2::4].tolist(), styles)
        if any(style.turn for style in known.values()):
            for at, style in enumerate(words.styles):
                if style.turn:
                    words.lefts[at] = _box(first, at).turned(style.turn).x0
                    words.rights[at] = _box(last, at).turned(style.turn).x1
        # A word may hold a power, an accent that was drawn by itself, or the start of something else.
        odd = set(compress(range(len(starts)), map(ne, first[3::4], last[3::4])))
        odd.update(bisect_right(starts, found.start()) - 1 for found in _ODD.finditer(text))
        accented = {bisect_right(starts, found.start()) - 1 for found in _ACCENT.finditer(text)}
        mixed = {at for at in odd if _OBJECT(page, ends[at] - 1) != objects[at]} - accented
        for at in sorted(
            accented | {at for at in mixed if not self._is_plain(starts[at], ends[at], styles[at])}, reverse=True
        ):
            for whole, part in zip(words, self._by_character(starts[at], ends[at]), strict=True):
                whole[at : at + 1] = part  # type: ignore[index]
        return words

    def _is_plain(self, start: int, end: int, first: Style) -> bool:
        """Whether a word in several fonts keeps to one line, with no space in it."""
        boxes, heights = (
            self._boxes.of(self._page, range(start, end)),
            self._matrices.of(self._page, range(start, end))[5::6],
        )
        has_a_space = max(map(sub, boxes[4::4], boxes[2::4])) > _SPACE * first.size
        return not (first.turn or has_a_space or max(heights) - min(heights) > 0.5)

    def _by_character(self, start: int, end: int) -> _Words:
        places = [at for word in _WORD.finditer(self._text, start, end) for at in range(*word.span())]
        boxes, styles = self._boxes.of(self._page, places), self._styles_at(places)[1]
        glyphs = [
            _Glyph(self._text[at], *_box(boxes, number).turned(style.turn)[::2], style, at)
            for number, (at, style) in enumerate(zip(places, styles, strict=True))
        ]
        words = _Words([], [], [], [])
        for line in _lines_of(glyphs):
            by_place = any(RIGHT_TO_LEFT.match(glyph.text) for glyph in line)
            for word in _words_of(_from_the_left(line) if by_place else line, by_place):
                style = max((glyph.style for glyph in word), key=lambda each: each.size)
                words.texts.append(_spelled(word, style))
                words.lefts.append(min(glyph.left for glyph in word))
                words.rights.append(max(glyph.right for glyph in word))
                words.styles.append(style)
        return words

    def _styles_at(self, places: Sequence[int]) -> tuple[list[int], list[Style]]:
        """Return the text object of each of these characters, and its style."""
        page, known, looks = self._page, self._styles, self._looks
        objects = list(map(_OBJECT, repeat(page), places))
        if new := {each: at for each, at in dict(zip(objects, places, strict=True)).items() if each not in known}:
            handles, samples = list(map(Handle, new)), list(new.values())
            matrices, colours = self._matrices.of(page, samples), self._colours.of(page, samples)
            facts = map(_FONT, handles), map(_SIZE, repeat(page), samples), map(_MODE, handles)
            drawn = zip(
                *facts, *(matrices[at::6] for at in range(4)), *(colours[at::4] for at in range(4)), strict=True
            )
            for each, how, x, y in zip(new, drawn, matrices[4::6], matrices[5::6], strict=True):
                look = looks.get(how) or looks.setdefault(how, _look(*how))
                known[each] = tuple.__new__(Style, ((-y, x, y, -x)[look[1]] if look[1] else -y, *look))
        return objects, list(map(known.__getitem__, objects))


def _look(font: int, size: float, mode: int, a: float, b: float, c: float, d: float, *colour: int) -> _Look:
    turn = (0 if a * size >= 0 else 2) if abs(a) >= abs(b) else 1 if b * size > 0 else 3
    is_filled = mode == 0
    ink = (
        "none"
        if mode == _INVISIBLE or (is_filled and colour[3] < 5)
        else "white"
        if is_filled and min(colour[:3]) > 250
        else "seen"
    )
    size, (mono, bold, has_name) = abs(size * (a * d - b * c)) / (hypot(a, b) or 1), _traits(Handle(font))
    return size if 0.01 < size < 1e5 else 0.01, turn, mono, bold, ink, None if has_name else font


class _Glyph(NamedTuple):
    text: str
    left: float
    right: float
    style: Style
    at: int


def _box(flat: Sequence[float], at: int) -> Box:
    left, top, right, bottom = flat[4 * at : 4 * at + 4]
    return Box(left, bottom, right, top)


def _traits(font: Handle) -> tuple[bool, bool, bool]:
    """Whether it is a typewriter's, is bold, and has a name. Few fonts declare the first two, so the name counts."""
    _FONT_NAME(font, name := ctypes.create_string_buffer(256), ctypes.c_size_t(256))
    typed_font, width, widths = ctypes.cast(font, pdfium.FPDF_FONT), ctypes.c_float(), set()
    flags, family = max(_FLAGS(font), 0), name.value.rpartition(b"+")[2]
    for letter in "iml." if flags & 1 else ():
        widths.add(round(width.value) if pdfium.FPDFFont_GetGlyphWidth(typed_font, ord(letter), 1000, width) else 0)
    mono = bool(_MONO.search(family.replace(b"Unicode", b"")) or (len(widths) == 1 and 510 <= min(widths) <= 620))
    return mono, bool(_BOLD.search(family) or flags & 1 << 18), bool(family)


def _find_typewriters(words: _Words) -> None:
    """In such a font, a word's width depends only on its length."""
    widths = defaultdict(list)
    for text, left, right, style in zip(*words, strict=True):
        if style.nameless and len(text) > 3 and not text[1:-1].isdigit():
            widths[style.nameless].append((right - left) / len(text) / style.size)
    spreads = {font: quantiles(each, n=5) for font, each in widths.items() if len(each) > 4}
    fonts = {font for font, (low, *_, high) in spreads.items() if high < 1.045 * low}
    changed = {style: style._replace(mono=True) for style in words.styles if style.nameless in fonts}
    words.styles[:] = [changed.get(style, style) for style in words.styles]


def _lines_of(glyphs: list[_Glyph]) -> list[list[_Glyph]]:
    lines: list[list[_Glyph]] = []
    for glyph in glyphs:
        last, own = lines[-1][-1].style if lines else None, glyph.style
        near = last and abs(own.y - last.y) < min(0.7 * max(own.size, last.size), 1.1 * min(own.size, last.size))
        if last and near and own.turn == last.turn and own.ink == last.ink:
            lines[-1].append(glyph)
        else:
            lines.append([glyph])
    return lines


def _from_the_left(line: list[_Glyph]) -> list[_Glyph]:
    """PDFium has reordered such a line in its own way. The letters of one ligature are made to read from the right."""
    units = []
    for (left, right), same in groupby(line, lambda glyph: (glyph.left, glyph.right)):
        unit = list(same)
        letters = "".join(glyph.text for glyph in unit)
        if letters[0] == "ل" and letters[1:] in ("ا", "أ", "إ", "آ"):
            unit.reverse()
        units.append((left if unicodedata.combining(letters[0]) and len(unit) == 1 else (left + right) / 2, unit))
    return [glyph for _, unit in sorted(units, key=lambda pair: pair[0]) for glyph in unit]


def _words_of(line: list[_Glyph], by_place: bool) -> list[list[_Glyph]]:
    words, edge = [[line[0]]], line[0].right
    for before, glyph in pairwise(line):
        gap = (glyph.left - edge) / glyph.style.size
        if (
            gap > 0.15
            if by_place
            else glyph.at > before.at + 1 or not -3 < gap < (WIDE_GAP if glyph.style is before.style else _SPACE)
        ):
            words.append([])
            edge = glyph.right
        words[-1].append(glyph)
        edge = max(edge, glyph.right)
    return words


def _spelled(word: list[_Glyph], main: Style) -> str:
    """An accent goes on the letter that it is drawn over, and 10² must not read as 102."""
    texts = [glyph.text for glyph in word]
    for at, glyph in enumerate(word):
        for near in (at + 1, at - 1) if glyph.text in ACCENTS else ():
            if 0 <= near < len(word) and word[near].left < (glyph.left + glyph.right) / 2 < word[near].right:
                texts[near] = unicodedata.normalize("NFC", texts[near].replace("ı", "i") + ACCENTS[glyph.text])
                texts[at] = ""
                break

    def sign(pair: tuple[_Glyph, str]) -> str:
        rise = (main.y - pair[0].style.y) / main.size if pair[0].style.size < 0.9 * main.size else 0
        return "^" if rise > 0.15 else "_" if rise < -0.08 else ""

    spelled = ""
    for mark, run in groupby(zip(word, texts, strict=True), sign):
        part = "".join(text for _, text in run)
        if mark == "^":
            needed = any(map(str.isalnum, part)) and not _NO_POWER.fullmatch(spelled[-1:] + part)
        else:
            needed = spelled[-1:].isdigit() and part[:1].isdigit()
        spelled += (
            (mark if needed and spelled else "")
            + part
            + " " * (mark == "^" and not spelled and len(word) > len(part) + 1)
        )
    return spelled.rstrip()


def _gathered(words: _Words) -> dict[str, list[Fragment]]:
    texts, lefts, rights, styles = words
    found: dict[str, list[Fragment]] = {"seen": [], "white": [], "none": []}
    steps = zip(range(1, len(texts)), styles, styles[1:], rights, lefts[1:], strict=False)
    cuts = [
        at
        for at, style, after, right, left in steps
        if style is not after or not -1 < left - right < WIDE_GAP * style[1]
    ]
    last, ink, longest = None, "", 0
    for start, end in pairwise([0, *cuts, len(texts)] if texts else ()):
        y, size, turn, mono, bold, own_ink, _ = styles[start]
        mono, count = mono and texts[start] < "\u2e80", end - start
        if last and ink == own_ink and last.turn == turn and abs(y - last.y) < 0.55 * max(size, last.size) and (
            -0.3 * size < lefts[start] - last.x1 < WIDE_GAP * min(size, last.size) and size < 2 * last.size < 4.5 * size
        ):  # fmt: skip
            # PDFium takes a step up or down for a new line.
            if lefts[start] - last.x1 < 0.06 * size and (
                abs(y - styles[start - 1].y) > 1 or texts[start][0] in ",.;:)"
            ):
                is_a_power = y < last.y - 1 and size < 0.9 * last.size and texts[start][0].isdigit()
                last.words[-1] += "^" * is_a_power + texts[start]
                last.rights[-1], start, count = rights[start], start + 1, count - 1
            last.words += texts[start:end]
            last.lefts += lefts[start:end]
            last.rights += rights[start:end]
            last.x1, last.mono, last.bold = rights[end - 1], last.mono + mono * count, last.bold + bold * count
            if count > longest or (count == longest and size > last.size):
                last.y, last.size, longest = y, size, count
            continue
        if last and len(last.words) == 1 == len(last.words[0]) and _is_a_drop_cap(last, lefts[start], y, size):
            texts[start], lefts[start] = found[ink].pop().words[0] + texts[start], last.x0
        ink, longest = own_ink, count
        last = Fragment(
            texts[start:end], lefts[start:end], rights[start:end], lefts[start], rights[end - 1], y, size, start, turn,
            mono * count, bold * count, mono,
        )  # fmt: skip
        found[ink].append(last)
    return found


def _is_a_drop_cap(letter: Fragment, x: float, y: float, size: float) -> bool:
    beside = -size < x - letter.x1 < size and letter.y - letter.size < y <= letter.y
    return beside and letter.size >= 2 * size and letter.words[0].isupper()
