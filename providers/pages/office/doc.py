"""A Word 97 document ([MS-DOC]). anydoc reads it, once it has been made to say what a person sees.

Its text is a table of pieces, each of which points into the main stream. A character that anydoc would get wrong is
given a piece that points to a stand-in. Every other table counts characters, and so stays right.
"""

import re
import struct
from collections.abc import Iterator
from itertools import accumulate, count
from typing import NamedTuple

from ..document import model
from ..document.body import Body
from ..document.model import Block, has_text
from ..document.reading import Reading
from .archive import HOLE, unreadable
from .compound import Compound, compound_of, damage_to_records, number_at
from .converted import Builder, converted
from .doc_looks import Looks, Stretches, place_in_data
from .draft import MAX_CHARACTERS, Draft, heading
from .form_fields import form_field_at
from .looks import Look
from .notes import NoteKind, name_of_section
from .stand_ins import PRIVATE, StandIns

_NAME, _MAIN = "Word 97 document", "WordDocument"
# Places in the head of the main stream. Each of the last five has a table's offset, and then its size.
_VERSION, _FLAGS, _STORY_LENGTHS = 0x02, 0x0A, 0x4C
_STYLES, _LETTERS, _PARAGRAPHS, _FONTS, _PIECES = 0xA2, 0xFA, 0x102, 0x112, 0x1A2
_WORD_97, _IS_ENCRYPTED, _USES_TABLE_1 = 0xC0, 0x0100, 0x0200
_ONE_BYTE_EACH = 1 << 30  # in a piece's offset
_STORIES = ("body", "footnotes", "margins", "macros", "comments", "endnotes", "boxes", "boxes in margins")
# A field is a start, an instruction, a separator, the result that is shown, and an end.
_FIELD_MARK = re.compile("([\x13\x14\x15])")
_COMMENT_MARK = "\x05"  # where one is cited, and again at its start
_LETTERS_OR_MARK = re.compile("(?s)[^\0-\x1f]+|.")
_WINDOWS_1252 = {code: bytes([code]).decode("cp1252", "ignore") or chr(code) for code in range(0x80, 0xA0)}


class _Piece(NamedTuple):
    text: str  # a unit of UTF-16 for each character
    place: int
    width: int  # of a character, in bytes
    modifier: int = 0

    def part(self, start: int, end: int) -> "_Piece":
        return _Piece(self.text[start:end], self.place + start * self.width, self.width, self.modifier)


def read(body: Body) -> Reading:
    with damage_to_records(_NAME):
        compound, draft, stand_ins = Compound(body.content), Draft(body), StandIns()
        text = _Text(compound, draft, stand_ins)
        builder = Builder(converted(text.packed(), "doc", _NAME), draft, stand_ins)
        draft.add(builder.body())
        # anydoc leaves these out.
        draft.add(text.paragraphs_of("boxes"))
        draft.add(builder.notes())
        comments = text.paragraphs_of("comments")
        if comments:
            draft.add([*heading(1, [name_of_section(NoteKind.COMMENT)]), *comments])
        draft.add_margin(text.paragraphs_of("margins") + text.paragraphs_of("boxes in margins"))
        return draft.finished(compound.metadata(), "firecrawl-anydoc")


class _Text:
    def __init__(self, compound: Compound, draft: Draft, stand_ins: StandIns) -> None:
        self._draft, self._stand_ins = draft, stand_ins
        self._main = compound.stream(_MAIN)
        flags = number_at(self._main, _FLAGS, 2)
        if flags & _IS_ENCRYPTED:
            raise unreadable(f"the {_NAME} needs a password")
        if number_at(self._main, _VERSION, 2) < _WORD_97:
            raise unreadable("the document is from a Word before 97; save it in a newer format")
        self._table_name = "1Table" if flags & _USES_TABLE_1 else "0Table"
        self._tables = compound.stream(self._table_name)
        ends = list(accumulate(struct.unpack_from(f"<{len(_STORIES)}I", self._main, _STORY_LENGTHS), initial=0))
        self._stories = {name: (ends[at], ends[at + 1]) for at, name in enumerate(_STORIES)}

        self._shared, pieces = _pieces_in(self._table(_PIECES), self._main)
        self._looks = Looks(self._table(_STYLES), self._table(_FONTS), self._shared)
        self._letters = Stretches(self._main, self._table(_LETTERS), of_paragraphs=False)
        self._paragraphs = Stretches(self._main, self._table(_PARAGRAPHS), of_paragraphs=True)
        self._added = bytearray(len(self._main) % 2 + 2)  # it goes after the main stream
        self._open_fields: list[bool] = []  # for each, whether its instruction is being read
        self._position = self._comments = 0
        self._data = compound.stream("Data") if "Data" in compound else b""
        self._is_of_a_form, self._form_state = False, ""  # of the field in hand
        self._pieces = [part for piece in pieces for part in self._prepared(piece) if part.text]

    def packed(self) -> bytes:
        starts = accumulate((len(piece.text) for piece in self._pieces), initial=0)
        listing = bytearray().join(struct.pack("<I", start) for start in starts)
        for piece in self._pieces:
            place = piece.place if piece.width == 2 else 2 * piece.place | _ONE_BYTE_EACH
            listing += struct.pack("<HIH", 0, place, piece.modifier)
        shared = b"".join(struct.pack("<BH", 1, len(each)) + each for each in self._shared)
        table = shared + struct.pack("<BI", 2, len(listing)) + listing
        main = bytearray(self._main) + self._added
        struct.pack_into("<II", main, _PIECES, len(self._tables), len(table))
        streams = {_MAIN: bytes(main), self._table_name: self._tables + table}
        if self._data:  # it has the properties that are too long for a page
            streams["Data"] = self._data
        return compound_of(streams)

    def paragraphs_of(self, story: str) -> list[Block]:
        start, end = self._stories[story]
        text = "".join(piece.text for piece in self._pieces)[start:end]
        shown, open_fields = [], list[bool]()
        for part in _FIELD_MARK.split(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")):
            _note_field_mark(part, open_fields)
            if not any(open_fields):
                shown.append(part)
        numbers = count(1)
        labelled = re.sub(_COMMENT_MARK, lambda _: f"{_label_of(next(numbers))} ", "".join(shown))
        lines = re.split("[\r\x07]", labelled)
        if "margins" in story:  # a header is there for each kind of page
            lines = list(dict.fromkeys(lines))
        return [model.Paragraph(runs) for runs in map(self._stand_ins.runs_of, lines) if has_text(runs)]

    def _table(self, where: int) -> bytes:
        start, size = struct.unpack_from("<II", self._main, where)
        if start + size > len(self._tables):
            raise EOFError
        return self._tables[start : start + size]

    def _prepared(self, piece: _Piece) -> Iterator[_Piece]:
        """Give the piece in parts, with stand-ins for those that need them."""
        done = start = 0
        while start < len(piece.text):
            place = piece.place + start * piece.width
            (letters, letters_end), (paragraph, paragraph_end) = self._letters.at(place), self._paragraphs.at(place)
            end = start + max((min(letters_end, paragraph_end) - place) // piece.width, 1)
            # A box may have a colour of its own, so white text in it counts as seen.
            on_white = self._position + start < self._stories["boxes"][0]
            look, symbol, is_gone = self._looks.of(letters, paragraph, piece.modifier, on_white)
            for found in _LETTERS_OR_MARK.finditer(piece.text, start, end):
                text = found[0]
                _note_field_mark(text, self._open_fields)
                is_structure = text < " " and not (text == "\r" and is_gone and self._is_inside_the_body(found.end()))
                is_changed = (
                    look.changes_text or look.is_struck or symbol or (not text.isascii() and PRIVATE.search(text))
                )
                stand_in = self._in_a_form_field(text, letters, look)
                if text == _COMMENT_MARK and self._is_inside_the_body(found.start()):
                    self._comments += 1
                    stand_in = self._stand_ins.for_words(_label_of(self._comments))
                elif stand_in is None and is_changed and not is_structure and not any(self._open_fields):
                    if look.is_hidden:
                        self._draft.hide(text)
                    stand_in = self._stand_ins.for_text(symbol * len(text) or text, look)
                if stand_in is not None:
                    yield piece.part(done, found.start())
                    yield self._piece_of(stand_in)
                    done = found.end()
            start = end
        yield piece.part(done, len(piece.text))
        self._position += len(piece.text)

    def _in_a_form_field(self, text: str, letters: bytes, look: Look) -> str | None:
        """A box or a list shows no result. So its field is ended at the mark for its data, and its state follows."""
        if self._form_state and text == "\x14":
            return self._stand_ins.nothing
        if self._form_state and text == "\x15":
            state, self._form_state = self._form_state, ""
            return self._stand_ins.for_words(state)
        if text == "\x01" and self._open_fields[-1:] == [True] and self._is_of_a_form and not look.is_hidden:
            place = place_in_data(letters)
            if place is not None and self._data:
                self._form_state = form_field_at(self._data, place).shown
                return "\x15" if self._form_state else None
        if text >= " " and text.strip():
            self._is_of_a_form = text.rstrip().endswith(("CHECKBOX", "DROPDOWN"))
        return None

    def _is_inside_the_body(self, offset: int) -> bool:
        return self._position + offset < self._stories["body"][1]

    def _piece_of(self, text: str) -> _Piece:
        piece = _Piece(text, len(self._main) + len(self._added), width=2)
        self._added += text.encode("utf-16-le")
        return piece


def _label_of(comment: int) -> str:
    return f"[comment {comment}]"


def _note_field_mark(text: str, open_fields: list[bool]) -> None:
    if text == "\x13":
        open_fields.append(True)
    elif text == "\x14" and open_fields:
        open_fields[-1] = False
    elif text == "\x15" and open_fields:
        open_fields.pop()


def _pieces_in(table: bytes, main: bytes) -> tuple[list[bytes], list[_Piece]]:
    """Return the properties that pieces share, and the pieces (2.9.38)."""
    shared, at = [], 0
    while table[at] == 1:
        size = number_at(table, at + 1, 2)
        shared.append(table[at + 3 : at + 3 + size])
        at += 3 + size
    total = (number_at(table, at + 1, 4) - 4) // 12
    starts = struct.unpack_from(f"<{total + 1}I", table, at + 5)
    if starts[-1] > MAX_CHARACTERS or list(starts) != sorted(starts):
        raise ValueError
    pieces = []
    for number in range(total):
        place, modifier = struct.unpack_from("<IH", table, at + 5 + 4 * (total + 1) + 8 * number + 2)
        length = starts[number + 1] - starts[number]
        if place & _ONE_BYTE_EACH:
            place = (place ^ _ONE_BYTE_EACH) // 2
            text = main[place : place + length].decode("latin-1").translate(_WINDOWS_1252)
            pieces.append(_Piece(text, place, 1, modifier))
        else:
            text = "".join(map(chr, struct.unpack_from(f"<{length}H", main, place)))
            pieces.append(_Piece(text, place, 2, modifier))
        if len(text) < length or HOLE in text:
            raise EOFError
    return shared, pieces
