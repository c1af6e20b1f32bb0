"""A PowerPoint 97 deck ([MS-PPT]). Each slide is a section, with the speaker's notes after it.

anydoc is not used. It gives hidden slides, runs all slides together, and gives a table's cells as loose lines.
"""

import re
import struct
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, repeat
from typing import NamedTuple

from ..document import model
from ..document.body import Body
from ..document.model import Block, Mark, Run, has_text
from ..document.reading import Reading
from .archive import unreadable
from .compound import Compound, damage_to_records, number_at
from .draft import Draft, heading, text_in
from .list_numbers import spelled
from .lists import MAX_DEPTH, Paragraph, item, nested
from .looks import SMALLEST_SEEN, Look, run_of
from .ppt_records import Fields, Objects, Record, formats_in, numberings_in
from .tables import header_rows_of, table_or_its_blocks

_NAME = "PowerPoint 97 deck"
# The kinds of record (2.13.24)
_DOCUMENT_FACTS, _ENVIRONMENT, _FONTS, _FONT, _LISTING, _ENTRY = 0x03E9, 0x03F2, 0x07D5, 0x0FB7, 0x0FF0, 0x03F3
_SLIDE_FACTS, _SHOW_FACTS, _DRAWING, _PLACEHOLDER = 0x03EF, 0x03F9, 0x040C, 0x0BC3
_TEXT_HEAD, _WIDE_TEXT, _NARROW_TEXT, _FORMATS, _TEXT_REFERENCE = 0x0F9F, 0x0FA0, 0x0FA8, 0x0FA1, 0x0F9E
_LINKS, _LINK, _LINK_FACTS, _STRING, _CLICK, _CLICK_FACTS, _CLICK_RANGE = (
    0x0409,
    0x0FD7,
    0x0FD3,
    0x0FBA,
    0x0FF2,
    0x0FF3,
    0x0FDF,
)
_FACTS, _TAGS, _TAG, _TAG_DATA = 0x07D0, 0x1388, 0x138A, 0x138B
_NUMBERINGS, _LISTED_NUMBERINGS, _NUMBERINGS_HEAD = 0x0FAC, 0x0FAE, 0x0FAF
_SHAPES, _GROUP, _SHAPE, _OPTIONS, _MORE_OPTIONS = 0xF002, 0xF003, 0xF004, 0xF00B, 0xF122
_TEXT_BOX, _PLACE_IN_A_GROUP, _PLACE, _SHAPE_DATA = 0xF00D, 0xF00F, 0xF010, 0xF011
_OF_SLIDES, _OF_NOTES = 0, 2  # listings
_TITLES, _BULLETED = (0, 6), (1, 7, 8)  # kinds of text
_MARGINS = range(7, 11)  # kinds of placeholder: the date, the number, the footer and the header
_IS_A_TABLE, _SWITCHES, _IS_HIDDEN = 0x039F, 0x03BF, 0x00020002  # a shape's options, and bits of the last
_SLIDE_IS_HIDDEN = 4
_ONE_LINE = 60  # in the file's unit, of which an inch has 576
_SCHEMES = {
    0: ("lowerLetter", "{}."), 1: ("upperLetter", "{}."), 4: ("lowerRoman", "({})"), 5: ("lowerRoman", "{})"),
    6: ("lowerRoman", "{}."), 7: ("upperRoman", "{}."), 8: ("lowerLetter", "({})"), 9: ("lowerLetter", "{})"),
    10: ("upperLetter", "({})"), 11: ("upperLetter", "{})"), 12: ("decimal", "({})"), 14: ("upperRoman", "({})"),
    15: ("upperRoman", "{})"),
}  # fmt: skip


class _Frame(NamedTuple):
    left: int = 0
    top: int = 0
    right: int = 0
    bottom: int = 0


class _Text(NamedTuple):
    records: list[Record]  # its head, and those that follow
    numberings: Record | None = None


@dataclass(slots=True)
class _Slide:
    record: Record
    texts: list[_Text]  # those that the listing keeps for it
    title: list[Run] | None = None


def read(body: Body) -> Reading:
    with damage_to_records(_NAME):
        compound, draft = Compound(body.content), Draft(body)
        objects = Objects(compound.stream("PowerPoint Document"), number_at(compound.stream("Current User"), 16, 4))
        if objects.is_encrypted:
            raise unreadable(f"the {_NAME} needs a password")
        _Deck(objects, draft).add_slides()
        return draft.finished(compound.metadata())


class _Deck:
    def __init__(self, objects: Objects, draft: Draft) -> None:
        self._objects, self._draft = objects, draft
        self._document = objects[objects.document_id]
        [facts] = self._document.children(_DOCUMENT_FACTS)
        self._width, self._height = facts.number(0), facts.number(4)
        fonts = self._document.first(_ENVIRONMENT, _FONTS)
        self._fonts = {font.instance: font.text().partition("\0")[0] for font in _children(fonts, _FONT)}
        self._targets = {}
        for link in _children(self._document.first(_LINKS), _LINK):
            for link_facts in link.children(_LINK_FACTS):
                self._targets[link_facts.number(0)] = "".join(
                    s.text() for s in link.children(_STRING) if s.instance == 1
                )

    def add_slides(self) -> None:
        notes = self._listed(_OF_NOTES)
        for number, slide in enumerate(self._listed(_OF_SLIDES).values(), 1):
            if self._draft.is_full():
                return
            [facts] = slide.record.children(_SLIDE_FACTS)
            blocks = self._blocks(slide)
            noted = self._blocks(notes.pop(facts.number(16)), on_a_slide=False) if facts.number(16) in notes else []
            if any(show.number(10, 2) & _SLIDE_IS_HIDDEN for show in slide.record.children(_SHOW_FACTS)):
                self._draft.hide(text_in([model.Paragraph(slide.title or []), *blocks, *noted]))
                continue
            self._draft.add([*heading(1, slide.title or [f"Slide {number}"], f"slide-{number}"), *blocks])
            if noted:
                self._draft.add([model.Quote([model.Paragraph(["Notes:"]), *noted])])

    def _listed(self, instance: int) -> dict[int, _Slide]:
        """Return the slides or the pages of notes, in their order and by their ids."""
        numberings, key = {}, (0, 0)
        for record in _children(_extension(self._document.first(_FACTS), _LISTED_NUMBERINGS)):
            if record.kind == _NUMBERINGS_HEAD:
                key = record.number(0), record.instance
            else:
                numberings[key] = record
        slides: dict[int, _Slide] = {}
        listings = (listing for listing in self._document.children(_LISTING) if listing.instance == instance)
        slide_id, texts = 0, list[_Text]()
        for record in (record for listing in listings for record in listing.children()):
            if record.kind == _ENTRY:
                slide_id, texts = record.number(12), []
                slides[slide_id] = _Slide(self._objects[record.number(0)], texts)
            elif record.kind == _TEXT_HEAD:
                texts.append(_Text([record], numberings.get((slide_id, len(texts)))))
            elif texts:
                texts[-1].records.append(record)
        return slides

    def _blocks(self, slide: _Slide, *, on_a_slide: bool = True) -> list[Block]:
        shapes = slide.record.first(_DRAWING, _SHAPES, _GROUP)
        if shapes is None or not self._draft.may_repeat(len(shapes.data) // 100):
            return []
        return list(self._shapes(shapes, slide, is_outermost=on_a_slide))

    def _shapes(self, group: Record, slide: _Slide, *, is_outermost: bool = False) -> Iterator[Block]:
        for shape in sorted(group.children(_SHAPE, _GROUP), key=_place_in_reading):
            own = _own_record(shape)
            if shape.kind == _SHAPE:
                blocks = self._text_box(shape, slide, may_be_the_title=is_outermost)
            elif _options_of(own).get(_IS_A_TABLE, 0) & 1 or _is_a_grid(shape):
                blocks = self._table(shape, slide)
            else:
                blocks = list(self._shapes(shape, slide))
            left, top, right, bottom = _frame_of(own)
            is_off_the_slide = is_outermost and (left >= self._width or top >= self._height or min(right, bottom) < 0)
            if is_off_the_slide or _options_of(own).get(_SWITCHES, 0) & _IS_HIDDEN == _IS_HIDDEN:
                self._draft.hide(text_in(blocks))
            elif _role_of(shape) in _MARGINS and not self._draft.options.whole_page:
                self._draft.omitted += len(text_in(blocks))
            else:
                yield from blocks

    def _table(self, group: Record, slide: _Slide) -> list[Block]:
        cells = sorted(_boxes_in(group), key=lambda shape: _frame_of(shape)[1::-1])
        frames = list(map(_frame_of, cells))
        lefts, tops = sorted({frame.left for frame in frames}), sorted({frame.top for frame in frames})
        rows: list[list[model.Cell]] = [[] for _ in tops]
        for shape, (left, top, right, bottom) in zip(cells, frames, strict=True):
            # The edges of two cells may differ by one, from rounding.
            columns = bisect_left(lefts, right - 2) - bisect_left(lefts, left)
            row = bisect_left(tops, top)
            spans = max(columns, 1), max(bisect_left(tops, bottom - 2) - row, 1)
            rows[row].append(model.Cell(self._text_box(shape, slide), *spans))
        return table_or_its_blocks(model.Table(rows, header_rows_of(rows)))

    def _text_box(self, shape: Record, slide: _Slide, *, may_be_the_title: bool = False) -> list[Block]:
        records = list(_children(shape.first(_TEXT_BOX)))
        if not records:
            return []
        text = _Text(records, _extension(shape.first(_SHAPE_DATA), _NUMBERINGS))
        if records[0].kind == _TEXT_REFERENCE:
            text = slide.texts[records[0].number(0)]
        kind = text.records[0].number(0)
        paragraphs = list(self._paragraphs(text, bulleted=kind in _BULLETED))
        if may_be_the_title and kind in _TITLES and not slide.title:
            lines = [_runs_in(block) for paragraph in paragraphs for block in paragraph.blocks]
            slide.title = [run for line in lines for run in (" ", *line)][1:]
            return []
        return nested(paragraphs)

    def _paragraphs(self, text: _Text, *, bulleted: bool) -> Iterator[Paragraph]:
        units = _units_of(text.records)
        if not self._draft.may_repeat(len(units)):
            return
        styles = b"".join(record.data for record in text.records if record.kind == _FORMATS)
        of_paragraphs, of_letters = (_for_each(stretches, len(units)) for stretches in formats_in(styles, len(units)))
        targets = self._targets_of(text.records, len(units))
        numberings = numberings_in(bytes(text.numberings.data)) if text.numberings else []
        numbers: dict[int, int] = {}  # of the last item at each depth
        for line in re.finditer("[^\r]+", units):
            runs: list[Run] = []
            for (fields, target), places in groupby(range(*line.span()), lambda at: (of_letters[at], targets[at])):
                runs += self._draft.linked(self._runs("".join(units[at] for at in places), fields), target)
            if not has_text(runs):
                continue
            own = of_paragraphs[line.start()]
            depth = min(own.get("depth", 0), MAX_DEPTH)
            last = numbers.get(depth)
            numbers = {level: number for level, number in numbers.items() if level < depth}
            if not (own["bullet"] & 1 if own.get("mask", 0) & 1 else bulleted):
                yield Paragraph([model.Paragraph(runs)])
                continue
            which = of_letters[line.start()].get("style", 0) >> 10 & 0xF
            numbering, label = numberings[which] if which < len(numberings) else {}, ""
            if numbering.get("is_numbered"):
                numbers[depth] = numbering.get("start", 1) if last is None else last + 1
                form, pattern = _SCHEMES.get(numbering.get("scheme", -1), ("decimal", "{}."))
                label = pattern.format(spelled(numbers[depth], form))
            yield item([model.Paragraph(runs)], depth, label)

    def _runs(self, units: str, fields: Fields) -> list[Run]:
        text = units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if fields.get("size", SMALLEST_SEEN) < SMALLEST_SEEN:
            self._draft.hide(text)
            return []
        runs: list[Run] = []
        # A symbol that was inserted is in a private area, and has a font of its own.
        for piece in filter(None, re.split("(\x0b|[\uf020-\uf0ff]+)", text)):
            font = fields.get("symbols" if "\uf020" <= piece <= "\uf100" and "symbols" in fields else "font", -1)
            look = Look(self._fonts.get(font, ""), rise=fields.get("rise", 0))
            runs.append(model.LineBreak() if piece == "\x0b" else run_of(piece, look))
        for bit, mark in ((1, Mark.STRONG), (2, Mark.EMPHASIS), (0x100, Mark.STRUCK)):
            if fields.get("style", 0) & fields.get("mask", 0) & bit:
                runs = [model.Marked(mark, runs)]
        return runs

    def _targets_of(self, records: list[Record], length: int) -> list[str]:
        targets, target = [""] * length, ""
        for record in records:
            if record.kind == _CLICK:
                target = "".join(self._targets.get(facts.number(4), "") for facts in record.children(_CLICK_FACTS))
            elif record.kind == _CLICK_RANGE and self._draft.may_repeat(length // 100):
                places = range(length)[record.number(0) : record.number(4)]
                targets[places.start : places.stop] = repeat(target, len(places))
        return targets


def _children(record: Record | None, *kinds: int) -> Iterator[Record]:
    return record.children(*kinds) if record else iter(())


def _extension(holder: Record | None, kind: int) -> Record | None:
    """What later versions added is kept in tags, which the first version passes over."""
    tags = _children(holder and holder.first(_TAGS), _TAG)
    return next((record for tag in tags for record in _children(tag.first(_TAG_DATA), kind)), None)


def _units_of(records: list[Record]) -> str:
    """Formats count units of UTF-16, so a pair of them stays two characters here."""
    for record in records:
        if record.kind == _WIDE_TEXT:
            return "".join(map(chr, struct.unpack_from(f"<{len(record.data) // 2}H", record.data)))
        if record.kind == _NARROW_TEXT:
            return bytes(record.data).decode("latin-1")
    return ""


def _for_each(stretches: list[tuple[int, Fields]], length: int) -> list[Fields]:
    each: list[Fields] = []
    for count, fields in [*stretches, (length, {})]:
        each += repeat(fields, min(count, length - len(each)))
    return each


def _runs_in(block: Block) -> list[Run]:
    return block.runs if isinstance(block, model.Paragraph) else []


def _own_record(shape: Record) -> Record:
    """A group's first shape stands for the group."""
    return (shape.kind == _GROUP and shape.first(_SHAPE)) or shape


def _options_of(shape: Record) -> dict[int, int]:
    options = {}
    for table in shape.children(_OPTIONS, _MORE_OPTIONS):
        for at in range(table.instance):
            options[table.number(6 * at, 2) & 0x3FFF] = table.number(6 * at + 2)
    return options


def _role_of(shape: Record) -> int | None:
    placeholder = shape.first(_SHAPE_DATA, _PLACEHOLDER)
    return placeholder.number(4, 1) if placeholder else None


def _frame_of(shape: Record) -> _Frame:
    for place in shape.children(_PLACE, _PLACE_IN_A_GROUP):
        first, second, right, bottom = struct.unpack_from("<4h" if len(place.data) == 8 else "<4i", place.data)
        return _Frame(second, first, right, bottom) if place.kind == _PLACE else _Frame(first, second, right, bottom)
    return _Frame()


def _boxes_in(group: Record) -> list[Record]:
    """Less the group's own shape, and its lines."""
    boxes = []
    for shape in list(group.children(_SHAPE))[1:]:
        left, top, right, bottom = _frame_of(shape)
        if min(right - left, bottom - top) > 2:
            boxes.append(shape)
    return boxes


def _is_a_grid(group: Record) -> bool:
    frames = list(map(_frame_of, _boxes_in(group)))
    columns, rows = len({frame.left for frame in frames}), len({frame.top for frame in frames})
    return min(columns, rows) > 1 and columns * rows == len(frames)


def _place_in_reading(shape: Record) -> tuple[bool, int, int]:
    """Placeholders come in their own order, and then the other shapes from the top down."""
    if _role_of(shape) is not None:
        return False, 0, 0
    frame = _frame_of(_own_record(shape))
    return True, frame.top // _ONE_LINE, frame.left
