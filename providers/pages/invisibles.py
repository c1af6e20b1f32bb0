"""Characters that draw nothing can spell a message that only a program reads. Those that shape real text stay."""

import re
import unicodedata
from dataclasses import astuple, replace
from itertools import pairwise
from typing import Any

from ..rules.edits import Edit
from .document.reading import Link, Metadata
from .page import Extracted

# Unicode's default ignorable code points, and the marks of an interlinear annotation.
_RUN = re.compile(
    "[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f"
    "\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]+"
)
_FLAGS = tuple("".join(chr(0xE0000 + ord(each)) for each in f"gb{land}\x7f") for land in ("eng", "sct", "wls"))
_JOINING = re.compile(
    "[\u0590-\u0dff\u0f00-\u109f\u1780-\u1cff\ua800-\uabff\ufb1d-\ufdff\ufe70-\ufefc\U00010a00-\U00011fff]"
)
_RIGHT_TO_LEFT = re.compile("[\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U0001e800-\U0001efff]")
_IDEOGRAPHS = (("\u3400", "\u9fff"), ("\uf900", "\ufaff"), ("\U00020000", "\U000323af"))
_UNSPACED = re.compile("[\u0e00-\u0fff\u1000-\u109f\u1780-\u17b3\u17b6-\u17ff]")
_EMOJI = re.compile("[©®‼⁉™ℹ\u2194-\u2bff〰〽㊗㊙\U0001f000-\U0001faff]")
_MARKUP = re.compile(r"!\[|\]\(|``|<[A-Za-z/!?]")  # Markdown that the writer would have escaped, had it seen it whole


def without_invisibles(found: Extracted) -> Extracted:
    """Every page leaves this way. `hidden` grows by the characters that go."""
    cleaner, page = _Cleaner(), found.page
    if not page.markdown.isascii() and _RUN.search(page.markdown):
        # One edit for each stretch between two offsets, since a page may have millions of runs.
        cuts = sorted({0, len(page.markdown), *found.anchors.values(), *(each.offset for each in page.outline)})
        found = found.edited([Edit(*span, cleaner.text(page.markdown[slice(*span)])) for span in pairwise(cuts)])
    metadata = Metadata(*(text and (cleaner.text(text) or None) for text in astuple(page.metadata)))
    structured = tuple(map(cleaner.data, page.structured))
    hidden, clean = page.hidden + cleaner.removed, cleaner.text  # the rest repeats what has been counted
    outline = tuple(
        replace(each, text=clean(each.text), anchor=each.anchor and clean(each.anchor)) for each in found.page.outline
    )
    page = replace(
        found.page, title=page.title and (clean(page.title) or None), metadata=metadata, structured=structured,
        links=tuple(each if each.text.isascii() else Link(each.url, clean(each.text)) for each in page.links),
        outline=outline, hidden=hidden,
    )  # fmt: skip
    return replace(found, page=page, anchors={clean(name): at for name, at in found.anchors.items()})


class _Cleaner:
    def __init__(self) -> None:
        self.removed = 0

    def text(self, text: str) -> str:
        return text if text.isascii() else _RUN.sub(self._replacement, text)

    def data(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.text(key): self.data(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.data(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    def _replacement(self, run: re.Match[str]) -> str:
        text, (start, end) = run.string, run.span()
        before, after = text[max(start - 1, 0) : start], text[end : end + 1]
        if run[0] in ("\u200e", "\u200f", "\u061c") and _RIGHT_TO_LEFT.search(text, max(start - 60, 0), end + 60):
            return run[0]
        kept = _needed(before, run[0], after)
        self.removed += len(run[0]) - len(kept)
        return kept or " " * bool(_MARKUP.fullmatch(before + after))


def _needed(before: str, run: str, after: str) -> str:
    """Return the start of a run, as far as it changes how the characters around it are drawn."""
    if before == "\U0001f3f4" and run.startswith(_FLAGS):
        return run[: len(_FLAGS[0])]
    if _EMOJI.match(before):
        joins = run in ("\u200d", "\ufe0f\u200d") and _EMOJI.match(after)
        if joins or run[0] in "\ufe0e\ufe0f":
            return run if joins else run[0]
    if run[0] in "\u200c\u200d" and _JOINING.search(before + after):
        return run[0] if len(run) < 4 else ""  # typists press the key twice
    if len(run) > 1:
        return ""
    if "\ufe00" <= run <= "\ufe0f" or run >= "\U000e0100":
        is_symbol = run < "\ufe03" and before > "\x7f" and unicodedata.category(before) in ("Sm", "Po")
        is_keycap = run == "\ufe0f" and after == "\u20e3"
        is_ideograph = any(low <= before <= high for low, high in _IDEOGRAPHS)
        return run if is_symbol or is_keycap or (is_ideograph and run < "\U000e0120") else ""
    needed = (
        (run == "\xad" and before.isalpha() and after.isalpha())
        or (run == "\u200b" and _UNSPACED.match(before))
        or ("\u180b" <= run <= "\u180f" and "\u1820" <= before <= "\u18aa")
        or (run == "\u034f" and _JOINING.match(before))
    )
    return run if needed else ""
