"""What anydoc would lose is carried through it as characters of a private area, and is put back afterwards.

anydoc knows nothing of hidden text, superscripts or fonts of symbols. So each format's reader first changes the file.
"""

import re
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

from ..document.model import Run, without_controls
from .looks import Look, run_of
from .symbols import drawn_in

_FIRST, _LAST = "\ue000", "\uefff"  # fonts of symbols use the codes after these
PRIVATE = re.compile(f"[{_FIRST}-{_LAST}]")
_ONE_OR_OTHERS = re.compile(f"(?s){PRIVATE.pattern}|[^{_FIRST}-{_LAST}]+")
_NO_ROOM = "\ufffd"


class Opening(Enum):
    """It stands at the start of a note or a paragraph, and says what that really is."""

    COMMENT = auto()
    MARGIN = auto()  # a header or a footer
    SLIDE = auto()
    LABEL = auto()  # of an item. This one follows the label, and is no part of the text.


class _Character(NamedTuple):
    text: str
    look: Look


_NOTHING = _Character("", Look())


class StandIns:
    def __init__(self) -> None:
        self._codes: dict[_Character | Opening, str] = {}
        self._meanings: dict[str, _Character | Opening] = {}
        self.nothing = self._code_of(_NOTHING)
        self.openings = {opening: self._code_of(opening) for opening in Opening}

    def for_text(self, text: str, look: Look) -> str:
        """Return one character for each, for a format in which the places of the others must not move."""
        if look.is_hidden:
            return self.nothing * len(text)
        plain = Look(is_struck=look.is_struck, rise=look.rise)
        return "".join(self._code_of(_Character(each, plain)) for each in drawn_in(look.font, text))

    def for_words(self, text: str) -> str:
        """Return one character for all of them."""
        return self._code_of(_Character(text, Look()))

    def prepared(self, text: str, look: Look) -> str:
        """Return what anydoc is given for this text, in a format where its length may change."""
        if look.is_hidden:
            return ""
        drawn = drawn_in(look.font, text)
        if look.rise:
            return self.for_text(drawn, Look(rise=look.rise))
        return PRIVATE.sub(lambda own: self.for_text(own[0], Look()), drawn)

    def runs_of(self, text: str) -> list[Run]:
        if text.isascii() or not PRIVATE.search(text):
            return [without_controls(text)]
        meanings = (self._meanings.get(piece) or _Character(piece, Look()) for piece in _ONE_OR_OTHERS.findall(text))
        characters = [each for each in meanings if isinstance(each, _Character) and each.text]
        alike = groupby(characters, key=lambda each: each.look)
        return [run_of("".join(each.text for each in group), look) for look, group in alike]

    def _code_of(self, meaning: _Character | Opening) -> str:
        if meaning not in self._codes:
            code = chr(ord(_FIRST) + len(self._codes))
            if code > _LAST:
                return _NO_ROOM
            self._codes[meaning], self._meanings[code] = code, meaning
        return self._codes[meaning]
