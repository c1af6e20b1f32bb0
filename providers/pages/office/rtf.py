"""A document in Rich Text Format. anydoc reads it, once it has been made to say what a person sees."""

import re
from dataclasses import dataclass, replace

from ..document.body import Body
from ..document.reading import Metadata, Reading
from .archive import HOLE, unreadable
from .converted import Builder, converted
from .draft import Draft
from .form_fields import FormField
from .looks import SMALLEST_SEEN, Look, is_white, rise_of
from .stand_ins import PRIVATE, Opening, StandIns
from .symbols import is_of_symbols

_NAME = "RTF document"
_MAX_DEPTH = 500
_LONGEST_CHOICE = 4000  # as it is spelled
_TOKEN = re.compile(
    r"(?s)(?P<star>\\\*\s*)?\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?"
    r"|\\'(?P<byte>[0-9a-fA-F]{2})|\\(?P<sign>.)|(?P<text>[^\\{}\r\n]+)|[\r\n]+|."
)
# The text of these groups is a setting, which anydoc never gives as the document's.
_SETTINGS = frozenset(
    "fonttbl colortbl stylesheet info pict objdata fldinst listtable listoverridetable revtbl sn sv bkmkstart bkmkend "
    "themedata datastore latentstyles generator atnid atnref atrfstart atrfend atndate".split()
)
_AS_NOTES = {"annotation": Opening.COMMENT} | dict.fromkeys(
    "header headerl headerr headerf footer footerl footerr footerf".split(), Opening.MARGIN
)
_CHARACTERS = {
    "tab": "\t", "line": "\n", "par": "\n", "emdash": "—", "endash": "–", "bullet": "•", "lquote": "‘", "rquote": "’",
    "ldblquote": "“", "rdblquote": "”", "emspace": " ", "enspace": " ",
}  # fmt: skip
_SIGNS = {"\n": "\n", "\r": "\n", "\\": "\\", "{": "{", "}": "}", "~": "\xa0", "_": "-"}
_RISES = {"super": 1, "sub": -1, "nosupersub": 0}
_SHADINGS = ("cb", "chcbpat", "highlight")


@dataclass(slots=True)
class _Letters:
    """What `\\plain` resets."""

    font: int | None = None
    half_points: int = 24
    colour: int = 0
    shading: int = 0
    rise: int = 0
    lift: int = 0  # in half points
    is_hidden: bool = False
    is_deleted: bool = False


@dataclass(slots=True)
class _Group:
    letters: _Letters
    setting: str = ""  # the name of the group that it is in, if that holds no text
    fallback_length: int = 1  # how many characters follow `\u`, for programs that know no Unicode
    is_in_a_cell: bool = False
    paragraph_shading: int = 0
    is_in_a_box: bool = False
    is_in_a_field: bool = False


def read(body: Body) -> Reading:
    draft = Draft(body)
    builder = builder_of(body.content, draft)
    draft.add(builder.body())
    draft.add(builder.notes())
    draft.add_margin(builder.margins())
    return draft.finished(Metadata(), "firecrawl-anydoc")


def builder_of(content: bytes, draft: Draft) -> Builder:
    stand_ins = StandIns()
    # Latin-1 keeps each byte as it is. Which characters they stand for is for anydoc to say.
    source = content[content.index(b"{") :].decode("latin-1")
    prepared = _Preparer(draft, stand_ins).prepared(source)
    return Builder(converted(prepared.encode("latin-1"), "rtf", _NAME), draft, stand_ins)


class _Preparer:
    def __init__(self, draft: Draft, stand_ins: StandIns) -> None:
        self._draft, self._stand_ins = draft, stand_ins
        self._group = _Group(_Letters())
        self._fonts: dict[int | None, str] = {}
        self._colours = [dict[str, int]()]  # the last is being read. The first is left empty, for the usual colour.
        self._default_font: int | None = None
        self._on_white = True
        self._form = FormField()  # of the field in hand
        self._to_pass_over = 0  # characters of a fallback, whose `\u` has been written anew

    def prepared(self, source: str) -> str:
        pieces, outer, at = [], [], 0
        while token := _TOKEN.match(source, at):
            at = token.end()
            if token[0] == "{":
                outer.append(self._group)
                self._group = replace(self._group, letters=replace(self._group.letters))
                self._to_pass_over = 0
                pieces.append("{")
                if len(outer) > _MAX_DEPTH:
                    break
            elif token[0] == "}":
                ends_a_field = self._group.is_in_a_field and not outer[-1].is_in_a_field
                self._group, self._to_pass_over = outer.pop(), 0
                pieces.append("}")
                if ends_a_field:
                    pieces.append(self._chosen_in_form())
                if not outer:
                    return "".join(pieces)
            elif HOLE in token[0]:
                break
            elif token["word"] == "bin":  # raw bytes follow, which are a picture's
                at += max(int(token["number"] or 0), 0)
            elif self._group.setting == "ffl":  # a choice of a list. It is kept as it is spelled, for later.
                self._add_to_choice(self._in_place_of(token))
            else:
                pieces.append(self._in_place_of(token))
        raise unreadable(f"the {_NAME} is damaged")

    def _add_to_choice(self, spelled: str) -> None:
        choices = self._form.choices
        if choices and len(choices[-1]) < _LONGEST_CHOICE:
            choices[-1] += spelled

    def _chosen_in_form(self) -> str:
        shown, self._form = self._form.shown, FormField()
        if not shown or self._look().is_hidden:
            return ""
        return "{" + (_spelled(shown) if shown in "☒☐" else shown) + "}"

    def _in_place_of(self, token: re.Match[str]) -> str:
        word, number = token["word"], int(token["number"] or 1)
        if word == "u":
            self._to_pass_over = self._group.fallback_length
            return self._for_character(chr(number % 0x10000))
        if word in _AS_NOTES:
            self._group.letters = _Letters()
            return "\\footnote " + _spelled(self._stand_ins.openings[_AS_NOTES[word]])
        if word and word not in _CHARACTERS:
            self._note(word, number)
            if word in ("rtf", "uc"):  # every fallback is taken out
                return token[0] * (word == "rtf") + "\\uc0 "
            if word == "striked":  # anydoc knows only a single line
                return "\\strike " if number else "\\strike0 "
            # It ends in a space, in case what followed it is taken out.
            return token[0].removesuffix(" ") + " "
        self._note_text(token["text"] or "")
        return self._for_text(token)

    def _for_text(self, token: re.Match[str]) -> str:
        text = token["text"] or _CHARACTERS.get(token["word"]) or _SIGNS.get(token["sign"], "")
        if token["byte"]:
            text = chr(int(token["byte"], 16))
        passed_over = min(self._to_pass_over, len(text))
        self._to_pass_over -= passed_over
        if passed_over == len(text) > 0:
            return ""
        text, source = text[passed_over:], token[0][passed_over:]
        look = self._look()
        if look.is_hidden and text:
            # The end of a paragraph is seen unless it is marked as hidden or deleted.
            if token["word"] == "par" and not (self._group.letters.is_hidden or self._group.letters.is_deleted):
                return source
            self._draft.hide(text)
            return ""
        # Other bytes depend on a code page. So they stay as they are, even if they are raised.
        if text and text.isprintable() and (is_of_symbols(look.font) or (look.rise and text.isascii())):
            return _spelled(self._stand_ins.prepared(text, look))
        return source

    def _for_character(self, character: str) -> str:
        look = self._look()
        if look.is_hidden:
            self._draft.hide(character)
            return ""
        is_half_a_pair = "\ud800" <= character <= "\udfff"
        if not is_half_a_pair and (look.changes_text or PRIVATE.match(character)):
            character = self._stand_ins.prepared(character, look)
        return _spelled(character)

    def _note(self, word: str, number: int) -> None:
        group, letters = self._group, self._group.letters
        if word in ("panose", "falt", "fname"):  # in the table of fonts, these are not the font's name
            group.setting = word
        elif word == "field":
            group.is_in_a_field = True
        elif word.startswith("ff"):
            self._note_form(word, number)
        elif word in _SETTINGS:
            group.setting = group.setting or word
        elif word == "plain":
            group.letters = _Letters()
        elif word == "pard":
            group.is_in_a_cell, group.paragraph_shading = False, 0
        elif word in _RISES:
            letters.rise = _RISES[word]
        elif word in ("up", "dn"):
            letters.lift = number if word == "up" else -number
        elif word in _SHADINGS:
            letters.shading = number
        elif word in ("red", "green", "blue"):
            self._colours[-1][word] = number
        elif word == "f":
            letters.font = number
        elif word == "deff":
            self._default_font = number
        elif word == "fs":
            letters.half_points = number
        elif word == "cf":
            letters.colour = number
        elif word == "v":
            letters.is_hidden = number != 0
        elif word == "deleted":
            letters.is_deleted = number != 0
        elif word == "uc":
            group.fallback_length = max(number, 0)
        elif word == "intbl":
            group.is_in_a_cell = True
        elif word == "cbpat":
            group.paragraph_shading = number
        elif word == "shptxt":
            group.is_in_a_box, group.setting = True, ""
        elif word == "background":
            self._on_white = False

    def _note_form(self, word: str, number: int) -> None:
        if word == "fftype":
            self._form.kind = number
        elif word == "ffres":
            self._form.result = number
        elif word == "ffdefres":
            self._form.default = number
        elif word == "ffl":
            self._group.setting = word
            self._form.choices.append("")

    def _note_text(self, text: str) -> None:
        if self._group.setting == "fonttbl" and text.strip("; "):
            self._fonts.setdefault(self._group.letters.font, text.strip("; "))
        elif self._group.setting == "colortbl":
            self._colours += ({} for _ in range(text.count(";")))

    def _look(self) -> Look:
        group, letters = self._group, self._group.letters
        if group.setting:
            return Look()
        is_shaded = any(shade and not self._is_white(shade) for shade in (letters.shading, group.paragraph_shading))
        on_white = self._on_white and not (is_shaded or group.is_in_a_cell or group.is_in_a_box)
        is_faint = letters.half_points < 2 * SMALLEST_SEEN or (on_white and self._is_white(letters.colour))
        font = self._fonts.get(self._default_font if letters.font is None else letters.font, "")
        rise = letters.rise or rise_of(letters.lift, letters.half_points)
        return Look(font, rise=rise, is_hidden=letters.is_hidden or letters.is_deleted or is_faint)

    def _is_white(self, number: int) -> bool:
        if not 0 <= number < len(self._colours):
            return False
        return is_white(*(self._colours[number].get(name, 0) for name in ("red", "green", "blue")))


def _spelled(text: str) -> str:
    """As RTF spells any character: by its units in UTF-16, here with no fallback."""
    units = text.encode("utf-16-be", "surrogatepass")
    numbers = (int.from_bytes(units[at : at + 2], signed=True) for at in range(0, len(units), 2))
    return "".join(f"\\u{number} " for number in numbers)
