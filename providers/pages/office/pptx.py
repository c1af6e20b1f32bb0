"""A PowerPoint deck. Each slide is a section, with the speaker's notes after it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..document import model
from ..document.body import Body
from ..document.model import Block, Mark, Run, label_of
from ..document.reading import Reading
from . import graphics
from .archive import (
    FALSE,
    TRUE,
    Archive,
    Element,
    all_text_in,
    children_of,
    damage_named,
    name_of,
    number_in,
    relation_id,
    value_of,
)  # fmt: skip
from .draft import Draft, heading, text_in
from .formulas import formula
from .list_numbers import spelled
from .lists import MAX_DEPTH, Paragraph, nested
from .metadata import office_metadata
from .symbols import drawn_in
from .tables import header_rows_of, table_or_its_blocks

# The roles of placeholders, which are the boxes that a slide's layout provides
_TITLES = ("title", "ctrTitle")
_BULLETED = ("body", "obj")
_MARGINS = ("sldNum", "dt", "ftr", "hdr", "sldImg")
_BULLETS = frozenset({"buChar", "buAutoNum", "buBlip"})
_MAX_SPAN = 1000
_SCHEME = re.compile("(alphaLc|alphaUc|romanLc|romanUc)(ParenBoth|ParenR|Period)")
_FORMS = {"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman"}
_PUNCTUATED = {"ParenBoth": "({}) ", "ParenR": "{}) ", "Period": "{}. "}
_SMALLEST_SEEN = 200  # hundredths of a point
# In the file's unit, of which an inch has 914,400
_BOUNDLESS = 1 << 40
_ONE_LINE = 100_000  # shapes whose tops are within one such band are read from left to right


class _Frame(NamedTuple):
    x: int = 0
    y: int = 0
    width: int = 0
    height: int = 0


def read(body: Body) -> Reading:
    with damage_named("PowerPoint deck"):
        archive, draft = Archive(body.content), Draft(body)
        name = archive.related("", "officeDocument") or "ppt/presentation.xml"
        root, relations = archive.tree(name), archive.relations(name)
        size = root.find("{*}sldSz")
        width, height = (number_in(value_of(size, side), _BOUNDLESS) for side in ("cx", "cy"))
        for number, entry in enumerate(root.iterfind("{*}sldIdLst/*"), 1):
            if draft.is_full():
                break
            part = relations[relation_id(entry)].target
            slide = _Slide(archive, draft, part, _Frame(0, 0, width, height), body.reading.whole_page)
            _add_slide(archive, draft, slide, number)
        return draft.finished(office_metadata(archive))


def _add_slide(archive: Archive, draft: Draft, slide: "_Slide", number: int) -> None:
    notes = None
    part = archive.related(slide.part, "notesSlide")
    if part:
        notes = _Slide(archive, draft, part, None, whole_page=False)
    if slide.root.get("show") in FALSE:
        draft.hide("".join(all_text_in(each.root) for each in (slide, notes) if each is not None))
        return
    blocks = slide.blocks()
    draft.add([*heading(1, slide.title or [f"Slide {number}"], f"slide-{number}"), *blocks])
    noted = notes and notes.blocks()
    if noted:
        draft.add([model.Quote([model.Paragraph(["Notes:"]), *noted])])
    comments = archive.related_tree(slide.part, "comments")
    if comments is not None:
        for comment in comments:
            text = comment.findtext("{*}text") or all_text_in(comment)
            draft.add([model.Quote([model.Paragraph([f"Comment: {text}"])])])


class _Slide:
    """One with no `area` is a page of notes."""

    def __init__(self, archive: Archive, draft: Draft, part: str, area: _Frame | None, whole_page: bool) -> None:
        self._archive, self._draft, self._area, self._whole_page = archive, draft, area, whole_page
        self._relations = archive.relations(part)
        self.part = part
        self.root = archive.tree(part)
        self.title: list[Run] = []  # `blocks` finds it
        self._links = 0  # how many have been met

    def blocks(self) -> list[Block]:
        trees = self.root.iterfind("{*}cSld/{*}spTree")
        return [block for tree in trees for block in self._shapes(tree, self._area)]

    def _shapes(self, group: Element, area: _Frame | None) -> Iterator[Block]:
        for shape in sorted(children_of(group), key=_place_in_reading):
            kind, text = name_of(shape), shape.find("{*}txBody")
            is_off_the_slide = area is not None and _is_outside(_frame_of(shape), area)
            if is_off_the_slide or value_of(shape.find("*/{*}cNvPr"), "hidden") in TRUE:
                self._draft.hide(all_text_in(shape))
            elif kind == "grpSp":
                yield from self._shapes(shape, area=None)  # in a group, places count from the group's own frame
            elif kind == "graphicFrame":
                for table in shape.iter("{*}tbl"):
                    yield from self._table(table)
                for graphic in shape.iter(*(f"{{*}}{tag}" for tag in graphics.TAGS)):
                    yield from graphics.blocks_of_graphic(graphic, self._archive, self._relations, self._draft)
            elif text is not None:
                yield from self._text_box(shape, text)

    def _text_box(self, shape: Element, text: Element) -> list[Block]:
        is_on_a_slide, role = self._area is not None, _role_of(shape)
        if role in _MARGINS and not self._whole_page:
            if is_on_a_slide:
                self._draft.omitted += len(all_text_in(text))
            return []
        if role in _TITLES and not self.title and all_text_in(text).strip():
            self.title = self._on_one_line(text.iterchildren("{*}p"))
            return []
        links_before = self._links
        blocks = nested(self._paragraphs(text, bulleted=role in _BULLETED and is_on_a_slide))
        if not blocks or self._links > links_before:  # a link in the text wins over the whole box's
            return blocks
        url = self._draft.url_of(self._target_of(shape.find("*/{*}cNvPr/{*}hlinkClick")))
        if url is None:
            return blocks
        return [model.LinkedBlocks(url, blocks, label_of(text_in(blocks)))]

    def _paragraphs(self, text: Element, *, bulleted: bool) -> Iterator[Paragraph]:
        numbers: dict[int, int] = {}  # of the last item at each depth
        for element in text.iterchildren("{*}p"):
            runs = self._runs(element)
            if all(isinstance(run, str) and not run.strip() for run in runs):
                continue
            style = element.find("{*}pPr")
            settings = {name_of(setting): setting for setting in element.iterfind("{*}pPr/*")}
            depth = min(max(number_in(value_of(style, "lvl")), 0), MAX_DEPTH)
            # Any other paragraph at its depth or above ends a numbered list.
            last = numbers.get(depth)
            numbers = {level: number for level, number in numbers.items() if level < depth}
            if "buAutoNum" in settings:
                numbers[depth] = number_in(value_of(settings["buAutoNum"], "startAt"), 1)
                if last is not None:
                    numbers[depth] = last + 1
            scheme = _SCHEME.fullmatch(value_of(settings.get("buAutoNum"), "type"))
            if scheme:
                label = _PUNCTUATED[scheme[2]].format(spelled(numbers[depth], _FORMS[scheme[1]]))
                yield Paragraph([model.Paragraph([label, *runs])], depth)
            elif "buNone" not in settings and (bulleted or not _BULLETS.isdisjoint(settings)):
                yield Paragraph([model.Paragraph(runs)], depth, numbers.get(depth))
            else:
                yield Paragraph([model.Paragraph(runs)])

    def _on_one_line(self, paragraphs: Iterator[Element]) -> list[Run]:
        runs: list[Run] = []
        for paragraph in paragraphs:
            runs += [" ", *self._runs(paragraph)]
        return runs[1:]

    def _runs(self, paragraph: Element) -> list[Run]:
        runs: list[Run] = []
        for child in paragraph:
            name = name_of(child)
            if name in ("r", "fld"):
                runs += self._run(child)
            elif name == "br":
                runs.append(model.LineBreak())
            else:
                for math in child.iter("{*}oMath"):
                    runs += formula(math)
        return runs

    def _run(self, element: Element) -> list[Run]:
        style = element.find("{*}rPr")
        text = drawn_in(value_of(element.find("{*}rPr/{*}latin"), "typeface"), element.findtext("{*}t") or "")
        # A symbol that was inserted is in a private area, and has a font of its own.
        symbols = value_of(element.find("{*}rPr/{*}sym"), "typeface")
        text = re.sub("[\uf020-\uf0ff]", lambda symbol: drawn_in(symbols, symbol[0]), text)
        has_no_ink = style is not None and style.find("{*}noFill") is not None and style.find("{*}ln") is None
        if not text or has_no_ink or number_in(value_of(style, "sz"), _SMALLEST_SEEN) < _SMALLEST_SEEN:
            self._draft.hide(text)
            return []
        run: Run = text
        if value_of(style, "b") in TRUE:
            run = model.Marked(Mark.STRONG, [run])
        if value_of(style, "i") in TRUE:
            run = model.Marked(Mark.EMPHASIS, [run])
        if value_of(style, "strike", "noStrike") != "noStrike":
            run = model.Marked(Mark.STRUCK, [run])
        rise = number_in(value_of(style, "baseline"))
        if rise:
            run = model.Script([run], is_raised=rise > 0)
        target = self._target_of(element.find("{*}rPr/{*}hlinkClick"))
        self._links += bool(target)
        return self._draft.linked([run], target)

    def _target_of(self, click: Element | None) -> str | None:
        """A click can also lead to another slide, or start a program."""
        relation = self._relations.get(relation_id(click))
        if relation is None or not relation.is_external:
            return None
        return relation.target

    def _table(self, table: Element) -> list[Block]:
        rows = []
        for row in table.iterchildren("{*}tr"):
            # The places that a merged cell covers have cells too.
            shown = [
                cell for cell in row.iterchildren("{*}tc") if not {cell.get("hMerge"), cell.get("vMerge")} & {*TRUE}
            ]
            rows.append(list(map(self._cell, shown)))
        return table_or_its_blocks(model.Table(rows, header_rows_of(rows)))

    def _cell(self, cell: Element) -> model.Cell:
        columns, rows = (min(max(number_in(cell.get(name, "")), 1), _MAX_SPAN) for name in ("gridSpan", "rowSpan"))
        lines = (nested(self._paragraphs(text, bulleted=False)) for text in cell.iterchildren("{*}txBody"))
        return model.Cell(next(lines, []), columns, rows)


def _role_of(shape: Element) -> str | None:
    placeholder = shape.find("*/{*}nvPr/{*}ph")
    if placeholder is None:
        return None
    return placeholder.get("type", "body")


def _place_in_reading(shape: Element) -> tuple[bool, int, int]:
    """Placeholders come in their own order, and then the other shapes from the top down."""
    if _role_of(shape) is not None:
        return False, 0, 0
    frame = _frame_of(shape)
    return True, frame.y // _ONE_LINE, frame.x


def _frame_of(shape: Element) -> _Frame:
    for path in ("{*}xfrm", "*/{*}xfrm"):
        frame = shape.find(path)
        if frame is not None:
            corner, size = frame.find("{*}off"), frame.find("{*}ext")
            values = value_of(corner, "x"), value_of(corner, "y"), value_of(size, "cx"), value_of(size, "cy")
            return _Frame(*map(number_in, values))
    return _Frame()


def _is_outside(frame: _Frame, area: _Frame) -> bool:
    return frame.x >= area.width or frame.y >= area.height or frame.x + frame.width < 0 or frame.y + frame.height < 0
