"""From the glyphs that a PDF draws to the text that a person would type."""

import re
import unicodedata
from collections import Counter
from functools import cached_property
from itertools import repeat

from .fragments import MARKS, STRUCK, unmarked

LINE_END_HYPHENS = "\x02\ufffe\xad"  # PDFium puts one of the first two for a hyphen that ends a line
_HYPHENS = f"{LINE_END_HYPHENS}-\u2010"
ACCENTS = dict(
    zip("´¨ˆ˜¯˘˙˚˝ˇ¸˛`", "\u0301\u0308\u0302\u0303\u0304\u0306\u0307\u030a\u030b\u030c\u0327\u0328\u0300", strict=True)
)
UNUSUAL = re.compile("[^\n\r -~\xa1-\xac\xae-\u02ff\u0370-\u058f\u2010-\u2027\x02\ufffe]")
UNREADABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd\uffff]")
FIRST_CJK = "\u2e80"
BULLETS = "•◦▪▫■□●○‣⁃∙·➢➤►▶✓✔❖◆"

# Ligatures, the shapes that Arabic letters take, and the radicals that some fonts put for ideographs.
_SHAPES = re.compile("[\u2f00-\u2fdf\ufb00-\ufdff\ufe70-\ufefc]+")
# TeX's older fonts name no character for a glyph, and have their ligatures, quotes and dashes at these codes.
_IN_A_WORD = dict(zip("\x0b\x0c\x0e\x0f\x1b\x1c\x1d\x1e\x1f", "ff fi ffi ffl ff fi fl ffi ffl".split(), strict=True))
_BY_TEX = re.compile("[\x0b\x0c\x0e\x0f\x1b-\x1f](?=[a-z])|(?<=[A-Za-z])[\x0b\x1b]")
_OTHERS = {0x10: "“", 0x11: "”", 0x15: "–", 0x16: "—", 0x88: "•", 0x640: None}
_OTHERS |= dict.fromkeys((0xF0B7, 0xF0A7, 0xF0D8, 0xF0FC, 0xF076, 0xF06E, 0xF0A8), "•")  # Symbol's and Wingdings'
_NO_CHARACTER = re.compile(f"[\x00\x01\x03-\x1f\x7f-\x9f\uffff{MARKS}{STRUCK}]")
_UNSPACED = re.compile("[\u0e00-\u0eff\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")
_PUNCTUATION = "\"'“”‘’()[]{}.,;:!?"


def as_typed(word: str) -> str:
    if word.isascii() and word.isprintable():
        return word
    # PDFium gives a character beyond U+FFFF as two surrogates.
    word = word.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    word = _BY_TEX.sub(_ligature, word).translate(_OTHERS)
    word = _NO_CHARACTER.sub("\ufffd", word)
    word = _SHAPES.sub(lambda shapes: unicodedata.normalize("NFKC", shapes[0]), word)
    return unicodedata.normalize("NFC", word)


def _ligature(code: re.Match[str]) -> str:
    """Other fonts use the same codes in their own order. No word has "fl" before a consonant, so that is "fi"."""
    letters, following = _IN_A_WORD[code[0]], code.string[code.end() : code.end() + 1]
    return "fi" if letters.endswith("l") and following not in "aeiouy" else letters


class Joiner:
    """Puts lines together. It knows the document's words, by which it tells a word's own hyphen from a line's."""

    def __init__(self, texts: list[str]) -> None:
        self._texts = texts

    @cached_property
    def _words(self) -> Counter[str]:
        text = " ".join(map(unmarked, self._texts))  # Speed: most lines are ASCII, and so have no mark
        return Counter(map(str.strip, text.lower().split(), repeat(_PUNCTUATION)))

    def join(self, lines: list[str]) -> str:
        parts = lines[:1]
        for line in lines[1:]:
            last = parts[-1]
            if last[-1:] in _HYPHENS and last[-2:-1].strip():
                head = unmarked(last[:-1].rpartition(" ")[2])
                tail = unmarked(line.partition(" ")[0])
                parts[-1] = last[:-1] + self._between(head, tail, soft=last[-1] == "\xad")
            elif _needs_a_space(last, line):
                parts.append(" ")
            parts.append(line)
        text = "".join(parts)
        if text.isascii() and "\x02" not in text:
            return text
        return re.sub("[\x02\ufffe]", "-", text).replace("\xad", "")

    def _between(self, head: str, tail: str, *, soft: bool) -> str:
        if soft:
            return ""
        if tail in ("and", "or", "to", "und", "oder"):  # as in "pre- and post-war"
            return "- "
        is_a_word = head[-1:].isalpha() and (tail[:1].islower() or (head.isupper() and tail.isupper()))
        if not is_a_word or "/" in head:
            return "-"
        head = head.lstrip(_PUNCTUATION).lower()
        tail = tail.rstrip(_PUNCTUATION).lower()
        joined = self._words[head + tail]
        hyphenated = self._words[f"{head}-{tail}"]
        if joined or hyphenated:
            return "" if joined >= hyphenated else "-"
        # The tail has been counted once already, at the start of its line.
        both_are_words = self._words[head] and self._words[tail] > 1 and min(len(head), len(tail)) > 3
        if both_are_words or "-" in head + tail or len(head) == 1 or head in ("self", "non", "well"):
            return "-"
        return ""


def _needs_a_space(above: str, below: str) -> bool:
    end = above[-1:]
    if end > "\u0dff" and _UNSPACED.match(end) and _UNSPACED.match(unmarked(below[:2])):
        return False
    word = above.rpartition(" ")[2]
    if "//" in word:  # a URL may have been wrapped
        is_same_link = word[0] > "\uffff" and word[0] == below[:1]
        if is_same_link or word.endswith("//"):
            return False
    ends_in_closed_dash = end in "—–" and above[-2:-1].strip()
    return not ends_in_closed_dash
