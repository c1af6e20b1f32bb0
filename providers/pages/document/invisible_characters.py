"""Characters that draw nothing can spell a message that only a program reads. Those that shape real text stay.

What was on either side of one meets when it goes. So a text is cleaned before it is escaped, fenced or scanned.
"""

import re
import unicodedata

# Unicode's default ignorable code points, and the marks of an interlinear annotation.
_INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f"
    "\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
_RUN = re.compile(f"{_INVISIBLE.pattern}+")
_FLAGS = tuple("".join(chr(0xE0000 + ord(each)) for each in f"gb{land}\x7f") for land in ("eng", "sct", "wls"))
_JOINING = re.compile(
    "[\u0590-\u0dff\u0f00-\u109f\u1780-\u1cff\ua800-\uabff\ufb1d-\ufdff\ufe70-\ufefc\U00010a00-\U00011fff]"
)
_RIGHT_TO_LEFT = re.compile("[\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U0001e800-\U0001efff]")
_IDEOGRAPHS = (("\u3400", "\u9fff"), ("\uf900", "\ufaff"), ("\U00020000", "\U000323af"))
_UNSPACED = re.compile("[\u0e00-\u0fff\u1000-\u109f\u1780-\u17b3\u17b6-\u17ff]")
_EMOJI = re.compile("[©®‼⁉™ℹ\u2194-\u2bff〰〽㊗㊙\U0001f000-\U0001faff]")
# Two characters that make markup once they meet
_MARKUP = re.compile(r"!\[|\][(:]|``|~~|<[A-Za-z/!?]|\\[!-/:-@\[-`{-~]")
_DIRECTION_MARKS = ("\u200e", "\u200f", "\u061c")
_NEAR = 60  # characters, within which a direction mark has to have right-to-left text
_JOINER, _NON_JOINER = "\u200d", "\u200c"
_AS_TEXT, _AS_EMOJI = "\ufe0e", "\ufe0f"  # variation selectors
_BLACK_FLAG, _KEYCAP = "\U0001f3f4", "\u20e3"


class Cleaner:
    """`keeps_apart` is for text that nothing will escape: a space stays where markup would come together."""

    def __init__(self, *, keeps_apart: bool = False) -> None:
        self.removed = 0
        self._keeps_apart = keeps_apart

    def text(self, text: str) -> str:
        # Speed: one character is found much sooner than a run, and most texts have none.
        if text.isascii() or not _INVISIBLE.search(text):
            return text
        return _RUN.sub(self._replacement, text)

    def _replacement(self, run: re.Match[str]) -> str:
        text, start, end = run.string, run.start(), run.end()
        if run[0] in _DIRECTION_MARKS and _RIGHT_TO_LEFT.search(text, max(start - _NEAR, 0), end + _NEAR):
            return run[0]
        before, after = text[max(start - 1, 0) : start], text[end : end + 1]
        kept = _needed(before, run[0], after)
        self.removed += len(run[0]) - len(kept)
        if self._keeps_apart and not kept and would_make_markup(before, after):
            return " "
        return kept


def would_make_markup(before: str, after: str) -> bool:
    """Whether two characters of Markdown have to be kept apart when what is between them goes."""
    return _MARKUP.fullmatch(before + after) is not None


def _needed(before: str, run: str, after: str) -> str:
    """Return the start of a run, as far as it changes how the characters around it are drawn."""
    if before == _BLACK_FLAG and run.startswith(_FLAGS):
        return run[: len(_FLAGS[0])]
    if _EMOJI.match(before):
        if run in (_JOINER, _AS_EMOJI + _JOINER) and _EMOJI.match(after):
            return run
        if run[0] in (_AS_TEXT, _AS_EMOJI):
            return run[0]
    if run[0] in (_JOINER, _NON_JOINER) and _JOINING.search(before + after):
        if len(run) < 4:  # typists press the key twice
            return run[0]
        return ""
    if len(run) == 1 and _shapes_text(before, run, after):
        return run
    return ""


def _shapes_text(before: str, character: str, after: str) -> bool:
    if "\ufe00" <= character <= "\ufe0f" or character >= "\U000e0100":  # it selects a variant of a glyph
        is_symbol = character < "\ufe03" and before > "\x7f" and unicodedata.category(before) in ("Sm", "Po")
        is_keycap = character == _AS_EMOJI and after == _KEYCAP
        is_ideograph = any(low <= before <= high for low, high in _IDEOGRAPHS)
        return is_symbol or is_keycap or (is_ideograph and character < "\U000e0120")
    if character == "\xad":  # a soft hyphen
        return before.isalpha() and after.isalpha()
    if character == "\u200b":  # it parts words in scripts that have no spaces
        return _UNSPACED.match(before) is not None
    if "\u180b" <= character <= "\u180f":  # Mongolian's own selectors
        return "\u1820" <= before <= "\u18aa"
    return character == "\u034f" and _JOINING.match(before) is not None
