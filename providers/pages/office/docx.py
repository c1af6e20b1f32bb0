"""A Word document, as it reads with every tracked change accepted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from urllib.parse import unquote

from ..document import model
from ..document.body import Body
from ..document.containers import is_zip
from ..document.model import Block, Mark, Run, plain_text, title_of
from ..document.reading import Reading
from . import graphics
from .archive import (
    TRUE,
    Archive,
    Element,
    all_text_in,
    children_of,
    damage_named,
    holds_properties,
    name_of,
    number_in,
    relation_id,
    value_of,
)  # fmt: skip
from .chunks import blocks_of_chunk
from .draft import Draft, heading
from .formulas import formula
from .lists import MAX_DEPTH, Paragraph, item, nested
from .looks import rise_of
from .metadata import office_metadata
from .notes import Citations, NoteKind, name_of_section, note_of
from .symbols import drawn_in
from .tables import table_or_its_blocks
from .word_fields import OpenFields, target_in
from .word_numbering import Numbering
from .word_styles import Properties, Styles, is_on, properties_in
from .word_tables import table_of

_CHARACTERS: dict[str, Run] = {
    "tab": " ", "ptab": " ", "cr": model.LineBreak(), "br": model.LineBreak(), "noBreakHyphen": "-",
}  # fmt: skip
_REFERENCES = {f"{kind}Reference": kind for kind in NoteKind}
_MONOSPACED = re.compile(r"(?i)courier|consolas|\bmono\b|menlo|monaco")
_CODE_STYLE = re.compile(r"(source )?code( block)?|html preformatted|preformatted text|listing")
_NEARLY_WHITE = re.compile("(?i)(F[A-F]){3}")
_NO_SHADING = ("AUTO", "FFFFFF", "1")  # the last is what `properties_in` gives for one with no colour
_SMALLEST_SEEN = 4  # half points
_BODY_TEXT = 9  # the outline level of a paragraph that is no heading
_MAX_NESTING = 3  # of documents that are brought into one another


def read(body: Body) -> Reading:
    with damage_named("Word document"):
        archive, draft = Archive(body.content), Draft(body)
        document = _Document(archive, draft, _MAX_NESTING)
        document.add_body()
        document.add_notes()
        document.add_headers_and_footers()
        return draft.finished(office_metadata(archive))


@dataclass(slots=True)
class _Besides:
    """What is found among a paragraph's runs, besides its text."""

    bookmarks: list[str] = field(default_factory=list)
    fragments: list[str] = field(default_factory=list)  # of its links to places in the document
    floating: list[list[Block]] = field(default_factory=list)  # its boxes and charts, which are read after it
    could_be_code: bool = True  # all of its text is in a typewriter's font, and none is a link


class _Document:
    def __init__(self, archive: Archive, draft: Draft, nesting: int) -> None:
        self._archive, self._draft, self._nesting = archive, draft, nesting
        self._name = archive.related("", "officeDocument") or "word/document.xml"
        self._relations = archive.relations(self._name)  # of the part that is being read
        self._styles = Styles(archive.related_tree(self._name, "styles"))
        self._numbering = Numbering(archive.related_tree(self._name, "numbering"), self._styles)
        self._citations = Citations()
        self._fields = OpenFields()
        self._on_white = True

    def add_body(self) -> None:
        self._draft.add(self._body())

    def _body(self) -> list[Block]:
        root = self._archive.tree(self._name)
        self._on_white = root.find("{*}background") is None
        return self._blocks(root)

    def add_notes(self) -> None:
        for kind, labels in self._citations.sections():
            part = self._archive.related(self._name, f"{kind}s")
            if not part:
                continue
            self._relations = self._archive.relations(part)
            notes = {value_of(note, "id"): note for note in self._archive.tree(part)}
            self._draft.add(heading(1, [name_of_section(kind)]))
            for note_id, label in labels:
                self._draft.add(self._note(notes.get(note_id), label))

    def add_headers_and_footers(self) -> None:
        relations = self._archive.relations(self._name).values()
        parts = {relation.target for relation in relations if relation.kind in ("header", "footer")}
        for part in sorted(part for part in parts if part in self._archive):
            self._relations = self._archive.relations(part)
            self._draft.add_margin(self._blocks(self._archive.tree(part)))

    def _note(self, note: Element | None, label: str) -> list[Block]:
        if note is None:
            return [model.Paragraph([label])]
        if value_of(note, "author"):
            label += f" {value_of(note, 'author')}:"
        return note_of(label, self._blocks(note))

    # Blocks

    def _blocks(self, parent: Element) -> list[Block]:
        return _with_code_joined(nested(self._paragraphs(parent)))

    def _painted(self, parent: Element) -> list[Block]:
        """A cell or a box may have a colour of its own, so white text in it counts as seen."""
        was_on_white, self._on_white = self._on_white, False
        blocks = self._blocks(parent)
        self._on_white = was_on_white
        return blocks

    def _paragraphs(self, parent: Element) -> Iterator[Paragraph]:
        for child in children_of(parent):
            name = name_of(child)
            if name == "p":
                besides = _Besides()
                yield self._paragraph(child, besides)
                yield from map(Paragraph, besides.floating)
            elif name == "tbl":
                yield Paragraph(self._table(child))
            elif name == "altChunk":
                yield Paragraph(self._brought_in(child))
            elif not holds_properties(child):
                yield from self._paragraphs(child)

    def _brought_in(self, chunk: Element) -> list[Block]:
        """Word puts another file's content in this place as it opens the document."""
        relation = self._relations.get(relation_id(chunk))
        if relation is not None and not relation.is_external and relation.target in self._archive:
            content = self._archive.read(relation.target)
            if not is_zip(content):
                blocks = blocks_of_chunk(relation.target, content, self._draft)
                if blocks is not None:
                    return blocks
            elif self._nesting > 0:
                return _Document(self._archive.inner(content), self._draft, self._nesting - 1)._body()
        self._draft.truncated = True
        return [model.Paragraph(["[A part that another file brings in here could not be read.]"])]

    def _paragraph(self, element: Element, besides: _Besides) -> Paragraph:
        own = properties_in(element.find("{*}pPr"))
        style_id = own.get("pStyle", self._styles.default)
        properties = self._styles.of(style_id, "pPr") | own
        style = properties.get("name", style_id.lower())
        inherited = self._styles.of(style_id, "rPr")
        if "shd" in properties:  # the paragraph's shading is behind its runs too
            inherited = inherited | {"shd": properties["shd"]}
        runs = self._runs(element, inherited, besides)
        anchors: list[Block] = list(map(model.Anchor, besides.bookmarks))

        has_text = bool(plain_text(runs).strip())
        list_id, depth = properties.get("numId", ""), number_in(properties.get("ilvl", "0"))
        if "ilvl" not in own:
            depth = self._numbering.level_of_style(list_id, style_id) or depth
        depth = min(max(depth, 0), MAX_DEPTH)
        label = None
        if has_text or not self._is_gone(element, inherited):  # an empty item takes a number too
            label = self._numbering.next(list_id, depth)
        if not (has_text or runs):
            label = None
        level = _outline_level(style, properties)
        if has_text and 0 <= level < _BODY_TEXT:
            runs = [f"{label or ''} ", *runs]
            # A heading that is a link within the document is, as a rule, one to itself.
            anchor = next(filter(None, [*besides.bookmarks, *besides.fragments]), None)
            return Paragraph([*anchors, model.Heading(min(level + 1, 6), runs, title_of(plain_text(runs)), anchor)])
        if label is not None:
            if depth == 0 and style.startswith("list "):  # such as "list bullet 2"
                depth = number_in(style[-1:], 1) - 1
            return item([*anchors, model.Paragraph(runs)], depth, label)
        if _CODE_STYLE.fullmatch(style) or (has_text and besides.could_be_code):
            return Paragraph([model.CodeBlock(plain_text(runs, line_break="\n"))])
        if not (runs or anchors):
            return Paragraph([])
        if style.endswith("quote"):
            return Paragraph([model.Quote([*anchors, model.Paragraph(runs)])])
        return Paragraph([*anchors, model.Paragraph(runs)])

    def _is_gone(self, paragraph: Element, inherited: Properties) -> bool:
        """Whether its own end is deleted or hidden, or it is only there to end a section."""
        end = properties_in(paragraph.find("{*}pPr/{*}rPr"))
        is_deleted = "del" in end or "moveFrom" in end
        return is_deleted or is_on(inherited | end, "vanish") or paragraph.find("{*}pPr/{*}sectPr") is not None

    def _table(self, table: Element) -> list[Block]:
        return table_or_its_blocks(table_of(table, self._painted, self._draft))

    # Runs

    def _runs(self, parent: Element, inherited: Properties, besides: _Besides) -> list[Run]:
        runs: list[Run] = []
        # The runs of a field that is a link stand beside its marks, and not inside an element. They gather here.
        field_target = ""
        field_runs: list[Run] = []
        for child in children_of(parent):
            name = name_of(child)
            if name == "r":
                own = self._run(child, inherited, besides)
                if self._fields.target != field_target:
                    runs += self._linked(field_runs, field_target, besides)
                    field_target, field_runs = self._fields.target, []
                if field_target:
                    field_runs += own
                else:
                    runs += own
            elif name in ("hyperlink", "fldSimple"):
                runs += self._linked(self._runs(child, inherited, besides), self._target_of(child), besides)
                besides.could_be_code = False
            elif name in ("del", "moveFrom"):
                self._draft.hide("".join(piece.text or "" for piece in child.iter("{*}delText")))
            elif name == "oMath":
                runs += formula(child)
                besides.could_be_code = False
            elif name == "bookmarkStart":
                besides.bookmarks.append(value_of(child, "name"))
            elif not holds_properties(child):
                runs += self._runs(child, inherited, besides)
        return runs + self._linked(field_runs, field_target, besides)

    def _linked(self, runs: list[Run], target: str, besides: _Besides) -> list[Run]:
        if runs:
            besides.could_be_code = False
            if target.startswith("#"):
                besides.fragments.append(unquote(target[1:]))
        return self._draft.linked(runs, target)

    def _target_of(self, link: Element) -> str:
        target = ""
        if relation_id(link) in self._relations:
            target = self._relations[relation_id(link)].target
        if value_of(link, "anchor"):
            target += f"#{value_of(link, 'anchor')}"
        return target or target_in(value_of(link, "instr"))

    def _run(self, run: Element, inherited: Properties, besides: _Besides) -> list[Run]:
        direct: Properties = {}
        if len(run) and name_of(run[0]) == "rPr":
            direct = properties_in(run[0])
        if "rStyle" in direct:
            direct = self._styles.of(direct["rStyle"], "rPr") | direct
        properties = inherited | direct
        if self._is_hidden(properties):
            self._draft.hide(all_text_in(run))
            return []

        font = properties.get("rFonts", "")
        pieces = (self._piece(child, font, besides) for child in children_of(run))
        runs = [piece for piece in pieces if piece != ""]
        if not runs:
            return []
        runs = _with_marks(runs, direct, properties)
        is_a_space = all(isinstance(piece, str) and piece.isspace() for piece in runs)
        if not (is_a_space or _MONOSPACED.search(font)):
            besides.could_be_code = False
        return runs

    def _is_hidden(self, properties: Properties) -> bool:
        if is_on(properties, "vanish") or number_in(properties.get("sz", ""), _SMALLEST_SEEN) < _SMALLEST_SEEN:
            return True
        is_shaded = properties.get("shd", "auto").upper() not in _NO_SHADING or is_on(properties, "highlight")
        return self._on_white and not is_shaded and _NEARLY_WHITE.fullmatch(properties.get("color", "")) is not None

    def _piece(self, element: Element, font: str, besides: _Besides) -> Run:
        """Return what one child of a run shows, which may be no text."""
        name = name_of(element)
        if name == "t":
            return drawn_in(font, element.text or "")
        if name == "sym" and re.fullmatch("[0-9A-Fa-f]{4}", value_of(element, "char")):
            character = chr(int(value_of(element, "char"), 16))
            return model.without_controls(drawn_in(value_of(element, "font"), character))
        if name == "symEx" and re.fullmatch("[0-9A-Fa-f]{4,5}", value_of(element, "char")):  # an emoji
            return model.without_controls(chr(int(value_of(element, "char"), 16)))
        if name == "fldChar":
            return self._fields.mark(element)
        if name == "ruby":  # a word with its reading above it
            return "".join(piece.text or "" for piece in element.iterfind("{*}rubyBase//{*}t"))
        if name in _REFERENCES:
            return self._citations.label_of(_REFERENCES[name], value_of(element, "id"))
        if name == "instrText":
            self._fields.instruct(element.text or "")
        elif name in ("drawing", "pict", "object"):
            self._add_floating(element, besides)
        return _CHARACTERS.get(name, "")

    def _add_floating(self, element: Element, besides: _Besides) -> None:
        if any(value_of(facts, "hidden") in TRUE for facts in element.iterchildren("{*}docPr", "{*}cNvPr")):
            self._draft.hide(all_text_in(element))
            return
        for child in children_of(element):
            if name_of(child) == "txbxContent":
                besides.floating.append(self._painted(child))
            elif name_of(child) in graphics.TAGS:
                besides.floating.append(graphics.blocks_of_graphic(child, self._archive, self._relations, self._draft))
            else:
                self._add_floating(child, besides)


def _outline_level(style: str, properties: Properties) -> int:
    """It counts from 0."""
    if style == "title":
        return 0
    usual = _BODY_TEXT
    if re.fullmatch(r"heading\d", style):  # the file lacks the style, and this is its id
        usual = int(style[-1]) - 1
    return number_in(properties.get("outlineLvl", ""), usual)


def _with_marks(runs: list[Run], direct: Properties, properties: Properties) -> list[Run]:
    # Bold or italics that a whole paragraph's style gives stress nothing. A stroke counts wherever it comes from.
    if is_on(direct, "b"):
        runs = [model.Marked(Mark.STRONG, runs)]
    if is_on(direct, "i"):
        runs = [model.Marked(Mark.EMPHASIS, runs)]
    if is_on(properties, "strike") or is_on(properties, "dstrike"):
        runs = [model.Marked(Mark.STRUCK, runs)]
    position = properties.get("vertAlign")
    if rise_of(number_in(properties.get("position", "0")), number_in(properties.get("sz", ""), 20)):
        position = "superscript"
    if position in ("superscript", "subscript"):
        runs = [model.Script(runs, is_raised=position == "superscript")]
    return runs


def _with_code_joined(blocks: list[Block]) -> list[Block]:
    """Each line of code is a paragraph of its own."""
    joined: list[Block] = []
    for is_code, group in groupby(blocks, key=lambda block: isinstance(block, model.CodeBlock)):
        if is_code:
            joined.append(model.CodeBlock("\n".join(line.text for line in group if isinstance(line, model.CodeBlock))))
        else:
            joined += group
    return joined
