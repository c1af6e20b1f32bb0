"""The words that a page draws, gathered into fragments.

Speed: PDFium is asked about the ends of each word, and about single characters only where a word is unusual.
"""

import ctypes
import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, compress, groupby, pairwise, repeat
from math import hypot
from operator import attrgetter, ne, sub
from statistics import quantiles
from typing import Any, NamedTuple

from .bidi import RIGHT_TO_LEFT
from .fragments import STRUCK, Box, Fragment
from .native import Handle, Records, bare, pdfium
from .spelling import ACCENTS, FIRST_CJK, UNUSUAL, as_typed
from .strokes import strikes, struck_words

WIDE_GAP = 0.9  # of the type's size. It parts cells or columns, and no longer words.
_SPACE = 0.18  # the narrowest. PDFium misses some, where the font changes.
_SPACES = " \t\r\n\xa0\u2000-\u200a\u202f\u3000"
_WORD = re.compile(f"[^{_SPACES}\x02\ufffe]+[\x02\ufffe]?|[\x02\ufffe]")
_WORDS = re.compile(f"(\\.(?: \\.){{3,}}+|{_WORD.pattern})")  # a row of dots counts as one
_INNER_NUMBER = re.compile(f"[0-9](?<=[^{_SPACES}].)[0-9]*+(?=[^{_SPACES}])")  # a number inside a word
_ACCENT = re.compile(f"[{''.join(ACCENTS)}]")
_MONO = re.compile(rb"(?i)mono(?!type)|courier|consol|menlo|monaco|typewriter|tt\d|txtt|NimbusMon|code|lucidaconsole")
_BOLD = re.compile(rb"(?i)bold|black|heavy|demi|-medi|bx|cmb\d")
_NO_POWER = re.compile(r"\d(?:st|nd|rd|th|er?|ème)|LA|.TM")  # the second is in the name LaTeX
_FILLED = 0  # this and the next are text rendering modes
_INVISIBLE = 3
_FIXED_PITCH = 1  # this and the next are a font's flags
_FORCE_BOLD = 1 << 18
INKS = ("seen", "white", "none", "pale", "slanted")  # only large text counts as one of the last two
_LARGE_IF_SLANTED, _LARGE_IF_PALE = 18, 36  # points
_SLANT = 0.25  # of a line's rise to its run
_MIN_SIZE = 0.01  # points
_MAX_SIZE = 1e5

_OBJECT = bare("FPDFText_GetTextObject", Handle)
_FONT = bare("FPDFTextObj_GetFont", Handle)
_SIZE = bare("FPDFText_GetFontSize", ctypes.c_double)
_MODE = bare("FPDFTextObj_GetTextRenderMode")
_TEXT = bare("FPDFText_GetText")
_UNICODE = bare("FPDFText_GetUnicode")
_FONT_NAME = bare("FPDFFont_GetBaseFontName")
_COUNT = bare("FPDFText_CountChars")
_FLAGS = bare("FPDFFont_GetFlags")


class Style(NamedTuple):
    y: float
    size: float
    turn: int
    mono: bool
    bold: bool
    ink: str  # one of `INKS`
    nameless: int | None  # its font, if that has no name to go by
    is_struck: bool


_GraphicsState = tuple[Any, ...]  # the arguments of `_appearance`
_Appearance = tuple[float, int, bool, bool, str, int | None, bool]  # a style, less its place


class _Words(NamedTuple):
    """One list for each fact, with an entry for each word."""

    texts: list[str]
    lefts: list[float]
    rights: list[float]
    styles: list[Style]


class WordReader:
    """For the pages of one document."""

    def __init__(self) -> None:
        self._page = Handle()
        self._text = ""
        self._styles: dict[int, Style] = {}  # by the address of a text object
        self._appearances: dict[_GraphicsState, _Appearance] = {}
        self._boxes = Records("FPDFText_GetLooseCharBox", "f", 4)  # left, top, right and bottom
        self._matrices = Records("FPDFText_GetMatrix", "f", 6)
        self._colours = Records("FPDFText_GetFillColor", "I", 4, apart=True)

    def fragments(self, text_page: Handle, most: int, lines: list[Box]) -> tuple[dict[str, list[Fragment]], int]:
        """Return them by their ink, and how many characters the page has. No more than `most` are read.

        `lines` are the thin lines that the page draws, which may strike some words through.
        """
        count = max(_COUNT(text_page), 0)
        self._page = text_page
        self._styles = {}
        self._appearances = {}
        text = self._characters(min(count, most), count)
        if text.count("\r") > text.count("\r\n"):  # TeX's older fonts have two glyphs at that code
            text = re.sub("c\r(?!\n)|\rc\\b", "© ", text)
            text = re.sub("\r(?=[a-z])", "\ufb02", text)
        self._text = text
        unusual = UNUSUAL.search(text)
        if unusual and RIGHT_TO_LEFT.search(text):
            words = self._by_character(0, len(text))
            for at in struck_words(lines, *words[1:]):
                words.styles[at] = words.styles[at]._replace(is_struck=True)
        else:
            words = self._by_word(lines)
        if unusual:
            for at in compress(range(len(words.texts)), map(UNUSUAL.search, words.texts)):
                words.texts[at] = as_typed(words.texts[at]) or "\ufffd"
        if lines:
            for at in compress(range(len(words.texts)), map(attrgetter("is_struck"), words.styles)):
                words.texts[at] = STRUCK + words.texts[at]
        if any(nameless for *_, nameless, _ in self._appearances.values()):
            _find_monospaced_fonts(words)
        return _fragments_of(words), count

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

    def _by_word(self, lines: list[Box]) -> _Words:
        parts = _WORDS.split(self._text)  # spaces and words in turn
        edges = list(accumulate(map(len, parts)))
        starts = edges[:-1:2]
        ends = edges[1::2]
        first_boxes = self._boxes.of(self._page, starts)
        last_boxes = self._boxes.of(self._page, [end - 1 for end in ends])
        objects, styles = self._styles_at(starts)
        words = _Words(parts[1::2], first_boxes[::4].tolist(), last_boxes[2::4].tolist(), styles)
        if any(style.turn for style in self._styles.values()):
            for at, style in enumerate(styles):
                if style.turn:
                    words.lefts[at] = _box(first_boxes, at).turned(style.turn).x0
                    words.rights[at] = _box(last_boxes, at).turned(style.turn).x1

        # A word may hold a power, an accent that was drawn by itself, or the start of something else.
        ends_differ_in_height = map(ne, first_boxes[3::4], last_boxes[3::4])
        doubtful = set(compress(range(len(starts)), ends_differ_in_height))
        doubtful |= self._words_with(_INNER_NUMBER, starts)
        struck = struck_words(lines, *words[1:]) if lines else {}
        to_reread = self._words_with(_ACCENT, starts) | struck.keys()
        for at in doubtful - to_reread:
            is_one_object = _OBJECT(self._page, ends[at] - 1) == objects[at]
            if not is_one_object and not self._is_plain(starts[at], ends[at], styles[at]):
                to_reread.add(at)
        for at in sorted(to_reread, reverse=True):  # from the end, since one word may become several
            for whole, part in zip(words, self._by_character(starts[at], ends[at], struck.get(at, ())), strict=True):
                whole[at : at + 1] = part  # type: ignore[index]
        return words

    def _words_with(self, pattern: re.Pattern[str], starts: list[int]) -> set[int]:
        return {bisect_right(starts, found.start()) - 1 for found in pattern.finditer(self._text)}

    def _is_plain(self, start: int, end: int, first: Style) -> bool:
        """Whether a word in several fonts keeps to one line, with no space in it."""
        boxes = self._boxes.of(self._page, range(start, end))
        heights = self._matrices.of(self._page, range(start, end))[5::6]
        gaps = map(sub, boxes[4::4], boxes[2::4])  # each left edge, less the right edge before it
        has_a_space = max(gaps) > _SPACE * first.size
        return not (first.turn or has_a_space or max(heights) - min(heights) > 0.5)

    def _by_character(self, start: int, end: int, strokes: Sequence[Box] = ()) -> _Words:
        places = [at for word in _WORD.finditer(self._text, start, end) for at in range(*word.span())]
        boxes = self._boxes.of(self._page, places)
        _, styles = self._styles_at(places)
        glyphs = []
        for number, (at, style) in enumerate(zip(places, styles, strict=True)):
            box = _box(boxes, number).turned(style.turn)
            if any(strikes(stroke, box.x0, box.x1, style) for stroke in strokes):
                style = style._replace(is_struck=True)
            glyphs.append(_Glyph(self._text[at], box.x0, box.x1, style, at))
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
        objects = list(map(_OBJECT, repeat(self._page), places))
        samples = dict(zip(objects, places, strict=True))
        new = {each: at for each, at in samples.items() if each not in self._styles}
        if new:
            self._read_styles(new)
        return objects, list(map(self._styles.__getitem__, objects))

    def _read_styles(self, samples: dict[int, int]) -> None:
        """`samples` has the place of one character for each text object."""
        handles = list(map(Handle, samples))
        places = list(samples.values())
        matrices = self._matrices.of(self._page, places)
        colours = self._colours.of(self._page, places)
        states = zip(
            map(_FONT, handles),
            map(_SIZE, repeat(self._page), places),
            map(_MODE, handles),
            *(matrices[at::6] for at in range(4)),
            *(colours[at::4] for at in range(4)),
            strict=True,
        )
        for text_object, state, x, y in zip(samples, states, matrices[4::6], matrices[5::6], strict=True):
            appearance = self._appearances.get(state)
            if appearance is None:
                appearance = self._appearances[state] = _appearance(*state)
            turn = appearance[1]
            baseline = (-y, x, y, -x)[turn] if turn else -y
            # Speed: this skips the constructor of a named tuple, which is written in Python.
            self._styles[text_object] = tuple.__new__(Style, (baseline, *appearance))


def _appearance(font: int, size: float, mode: int, a: float, b: float, c: float, d: float, *colour: int) -> _Appearance:
    """`a` to `d` are the text's matrix. The colour is red, green, blue and alpha, each up to 255."""
    if abs(a) >= abs(b):
        turn = 0 if a * size >= 0 else 2
    else:
        turn = 1 if b * size > 0 else 3
    if mode == _INVISIBLE or (mode == _FILLED and colour[3] < 5):
        ink = "none"
    elif mode == _FILLED and min(colour[:3]) > 250:
        ink = "white"
    else:
        ink = "seen"
    height = abs(size * (a * d - b * c)) / (hypot(a, b) or 1)  # the area of a letter over its width
    if not _MIN_SIZE < height < _MAX_SIZE:
        height = _MIN_SIZE
    if ink == "seen" and height >= _LARGE_IF_SLANTED and min(abs(a), abs(b)) > _SLANT * max(abs(a), abs(b)):
        ink = "slanted"
    elif ink == "seen" and height >= _LARGE_IF_PALE and 255 - (255 - min(colour[:3])) * colour[3] / 255 > 160:
        ink = "pale"
    mono, bold, has_name = _traits(Handle(font))
    return height, turn, mono, bold, ink, None if has_name else font, False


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
    """Whether it is monospaced, is bold, and has a name. Few fonts declare the first two, so the name counts."""
    name = ctypes.create_string_buffer(256)
    _FONT_NAME(font, name, ctypes.c_size_t(len(name)))
    family = name.value.rpartition(b"+")[2]  # the name of a subset starts with a tag and a plus sign
    flags = max(_FLAGS(font), 0)
    is_named_mono = _MONO.search(family.replace(b"Unicode", b""))
    mono = is_named_mono or (flags & _FIXED_PITCH and _has_typewriter_widths(font))
    bold = _BOLD.search(family) or flags & _FORCE_BOLD
    return bool(mono), bool(bold), bool(family)


def _has_typewriter_widths(font: Handle) -> bool:
    typed_font = ctypes.cast(font, pdfium.FPDF_FONT)
    width = ctypes.c_float()
    widths = set()
    for letter in "iml.":
        is_known = pdfium.FPDFFont_GetGlyphWidth(typed_font, ord(letter), 1000, width)
        widths.add(round(width.value) if is_known else 0)
    return len(widths) == 1 and 510 <= min(widths) <= 620


def _find_monospaced_fonts(words: _Words) -> None:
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
        if lines and _share_a_line(lines[-1][-1].style, glyph.style):
            lines[-1].append(glyph)
        else:
            lines.append([glyph])
    return lines


def _share_a_line(one: Style, other: Style) -> bool:
    reach = min(0.7 * max(one.size, other.size), 1.1 * min(one.size, other.size))
    return abs(one.y - other.y) < reach and one.turn == other.turn and one.ink == other.ink


def _from_the_left(line: list[_Glyph]) -> list[_Glyph]:
    """PDFium has reordered such a line in its own way. The letters of one ligature are made to read from the right."""
    units = []
    for (left, right), same in groupby(line, lambda glyph: (glyph.left, glyph.right)):
        unit = list(same)
        letters = "".join(glyph.text for glyph in unit)
        if letters[0] == "ل" and letters[1:] in ("ا", "أ", "إ", "آ"):
            unit.reverse()
        is_a_mark = len(unit) == 1 and unicodedata.combining(letters[0])
        units.append((left if is_a_mark else (left + right) / 2, unit))
    return [glyph for _, unit in sorted(units, key=lambda pair: pair[0]) for glyph in unit]


def _words_of(line: list[_Glyph], by_place: bool) -> list[list[_Glyph]]:
    words = [[line[0]]]
    edge = line[0].right
    for before, glyph in pairwise(line):
        gap = (glyph.left - edge) / glyph.style.size
        if by_place:
            starts_word = gap > 0.15
        else:
            follows_a_space = glyph.at > before.at + 1
            widest_gap = WIDE_GAP if glyph.style == before.style else _SPACE
            starts_word = follows_a_space or not -3 < gap < widest_gap
        if starts_word or glyph.style.is_struck != before.style.is_struck:
            words.append([])
            edge = glyph.right
        words[-1].append(glyph)
        edge = max(edge, glyph.right)
    return words


def _spelled(word: list[_Glyph], main: Style) -> str:
    """Mark what is raised or lowered, where that matters: 10² must not read as 102."""
    letters = zip(word, _with_accents(word), strict=True)
    spelled = ""
    for sign, run in groupby(letters, lambda pair: _script_sign(pair[0].style, main)):
        part = "".join(text for _, text in run)
        if not spelled:
            spelled = part
            if sign == "^" and len(word) > len(part) + 1:  # as a footnote's number, before its first word
                spelled += " "
        elif _needs_sign(sign, spelled[-1], part):
            spelled += sign + part
        else:
            spelled += part
    return spelled.rstrip()


def _with_accents(word: list[_Glyph]) -> list[str]:
    """Return each glyph's text. An accent goes on the letter that it is drawn over."""
    texts = [glyph.text for glyph in word]
    for at, glyph in enumerate(word):
        if glyph.text not in ACCENTS:
            continue
        middle = (glyph.left + glyph.right) / 2
        for near in (at + 1, at - 1):
            if 0 <= near < len(word) and word[near].left < middle < word[near].right:
                texts[near] = unicodedata.normalize("NFC", texts[near].replace("ı", "i") + ACCENTS[glyph.text])
                texts[at] = ""
                break
    return texts


def _script_sign(style: Style, main: Style) -> str:
    """Return `^` for a superscript and `_` for a subscript."""
    if style.size >= 0.9 * main.size:
        return ""
    rise = (main.y - style.y) / main.size
    if rise > 0.15:
        return "^"
    if rise < -0.08:
        return "_"
    return ""


def _needs_sign(sign: str, before: str, part: str) -> bool:
    if sign == "^":
        return any(map(str.isalnum, part)) and not _NO_POWER.fullmatch(before + part)
    return before.isdigit() and part[:1].isdigit()


def _fragments_of(words: _Words) -> dict[str, list[Fragment]]:
    """Join runs of words that follow one another on a line. Speed: it is one loop, since a page has many runs."""
    texts, lefts, rights, styles = words
    by_ink: dict[str, list[Fragment]] = {ink: [] for ink in INKS}
    last = None
    last_ink = ""
    longest_run = 0  # of the last fragment, which has that run's baseline and size
    for start, end in _runs(words):
        y, size, turn, mono, bold, ink, _, _ = styles[start]
        mono = mono and texts[start] < FIRST_CJK  # ideographs are of one width in any font
        count = end - start
        left = lefts[start]
        if last and ink == last_ink and turn == last.turn and _continues(last, left, y, size):
            # PDFium takes a step up or down for a new line, and so breaks a word there.
            touches = left - last.x1 < 0.06 * size
            is_struck = STRUCK in (texts[start][0], last.words[-1][0])
            # It may also do so after a letter that is drawn by itself.
            is_a_lone_letter = left - last.x1 > -0.04 * size and 1 in (len(texts[start]), len(texts[start - 1]))
            is_cut = abs(y - styles[start - 1].y) > 1 or texts[start][0] in ",.;:)" or is_a_lone_letter
            if touches and not is_struck and is_cut:
                if y < last.y - 1 and size < 0.9 * last.size and texts[start][0].isdigit():
                    last.words[-1] += "^"
                last.words[-1] += texts[start]
                last.rights[-1] = rights[start]
                start += 1
                count -= 1
            last.words += texts[start:end]
            last.lefts += lefts[start:end]
            last.rights += rights[start:end]
            last.x1 = rights[end - 1]
            if mono:
                last.mono += count
            if bold:
                last.bold += count
            if count > longest_run or (count == longest_run and size > last.size):
                last.y = y
                last.size = size
                longest_run = count
            continue

        if last and len(last.words) == 1 and _is_a_drop_cap(last, left, y, size):
            by_ink[last_ink].pop()
            texts[start] = last.words[0] + texts[start]
            lefts[start] = last.x0
        last = Fragment(
            texts[start:end], lefts[start:end], rights[start:end], lefts[start], rights[end - 1], y, size, start, turn
        )
        if mono:
            last.mono = count
            last.starts_mono = True
        if bold:
            last.bold = count
        by_ink[ink].append(last)
        last_ink = ink
        longest_run = count
    return by_ink


def _runs(words: _Words) -> Iterable[tuple[int, int]]:
    """Return the start and end of each run of words that have one style and no wide gap."""
    texts, lefts, rights, styles = words
    if not texts:
        return []
    neighbours = zip(range(1, len(texts)), styles, styles[1:], rights, lefts[1:], strict=False)
    cuts = [
        at
        for at, style, next_style, right, next_left in neighbours
        if style is not next_style or not -1 < next_left - right < WIDE_GAP * style.size
    ]
    return pairwise([0, *cuts, len(texts)])


def _continues(fragment: Fragment, x: float, y: float, size: float) -> bool:
    if not abs(y - fragment.y) < 0.55 * max(size, fragment.size):
        return False
    is_near = -0.3 * size < x - fragment.x1 < WIDE_GAP * min(size, fragment.size)
    return is_near and size < 2 * fragment.size < 4.5 * size


def _is_a_drop_cap(letter: Fragment, x: float, y: float, size: float) -> bool:
    if len(letter.words[0]) != 1:
        return False
    beside = -size < x - letter.x1 < size and letter.y - letter.size < y <= letter.y
    return beside and letter.size >= 2 * size and letter.words[0].isupper()
