"""From a tree that says what a person sees to the document model. `to_runs.py` does what is within a line."""

import re
from itertools import groupby, islice
from typing import NamedTuple
from urllib.parse import unquote

from ..document import model
from ..document.links import Resolver
from ..document.model import MAX_LABEL, Block, Mark, Run, has_text, title_of
from ..document.numerals import Numbering, numeral
from . import tables
from .annotations import Annotations
from .to_runs import MARKS, RunBuilder, anchor_of
from .tree import BLOCKS, HEADINGS, Element, words

_ARGUMENTS = re.compile(r"(?<=\w)\(.*")
_SOURCE_LINK = "[source]"  # Sphinx puts it after a signature
_WHOLE_NUMBER = re.compile(r"\s*-?[0-9]{1,8}\s*")
# An item that spells its label out is in a list that draws none.
_OWN_LABEL = re.compile(r"\s*(?:\((?:[a-z]|[ivx]{1,5}|\d{1,3})\)|(?:[a-z]|[ivx]{1,5})\))\s")
_DEEPEST_LEVEL = 6
_MOST_WRAPPERS = 4
_BOXES = frozenset(("admonition", "note", "tip", "important", "caution", "warning"))


class _Within(NamedTuple):
    cell: bool = False
    struck: bool = False
    link: bool = False
    definitions: int = 0  # how many


def document_of(
    body: Element, annotations: Annotations, resolver: Resolver, *, links: bool = True, images: bool = False
) -> model.Document:
    builder = _Builder(annotations, RunBuilder(annotations, resolver, images=images), links)
    return model.Document(builder.blocks_in(body, _Within()))


class _Builder:
    """No block is made that shows nothing. So an empty list of blocks means that there was nothing to see."""

    def __init__(self, annotations: Annotations, runs: RunBuilder, links: bool) -> None:
        self._annotations, self._runs, self._with_links = annotations, runs, links
        self._entry: model.OutlineEntry | None = None  # it waits for the next text
        self._level = 0  # of the last heading

    def blocks_in(self, element: Element, within: _Within) -> list[Block]:
        blocks: list[Block] = []
        line: list[Run] = []
        self._flow(element, within, blocks, line)
        self._end_line(line, within, blocks)
        return blocks

    def _flow(self, element: Element, within: _Within, blocks: list[Block], line: list[Run]) -> None:
        """Text gathers in `line` until a block ends it."""
        if element.text:
            line.append(element.text)
        for child in element:
            tag = child.tag
            if tag in BLOCKS or (tag == "math" and child in self._annotations.displayed_formulas):
                self._end_line(line, within, blocks)
                if len(child) or tag == "hr" or (child.text and not child.text.isspace()):
                    self._runs.note_anchor(child)
                    self._add_block(child, within, blocks)
            elif len(child) and _holds_a_block(child):
                self._flow_through(child, within, blocks, line)
            else:
                self._runs.add(child, line)
            if child.tail:
                line.append(child.tail)

    def _flow_through(self, element: Element, within: _Within, blocks: list[Block], line: list[Run]) -> None:
        """For an inline element around blocks. Of its marks, only a stroke and a link matter enough to be kept."""
        self._runs.note_anchor(element)
        if MARKS.get(element.tag) is Mark.STRUCK:
            within = within._replace(struck=True)
        url = element.tag == "a" and self._runs.url_of(element)
        if not url:
            self._flow(element, within, blocks, line)
            return
        start = len(blocks)
        self._flow(element, within._replace(link=True), blocks, line)
        if self._with_links:  # or the text after it would become a part of the link
            self._end_line(line, within, blocks)
        # A link inside another ends that one, as it does in a browser. So there it counts even with no text.
        if len(blocks) > start or line or within.link:
            has_heading = any(map(words, element.iter(*HEADINGS)))
            blocks[start:] = [model.LinkedBlocks(url, blocks[start:], words(element)[:MAX_LABEL], has_heading)]

    def _end_line(self, line: list[Run], within: _Within, blocks: list[Block]) -> None:
        if line:
            if has_text(line):
                self._add(model.Paragraph(line[:], within.struck), blocks)
            line.clear()

    def _add(self, block: Block, blocks: list[Block]) -> None:
        """Add a block of text, and before it all that has been waiting for one."""
        if self._runs.anchors:
            blocks += map(model.Anchor, self._runs.anchors)
            self._runs.anchors.clear()
        if self._entry is not None:
            blocks.append(self._entry)
            self._entry = None
        blocks.append(block)

    def _add_block(self, element: Element, within: _Within, blocks: list[Block]) -> None:
        tag = element.tag
        if tag in HEADINGS and not within.cell and next(element.iter("pre", "table", "ul"), None) is None:
            self._add_heading(element, blocks)
        elif tag in ("ul", "ol"):
            self._add_list(element, within, blocks)
        elif tag == "table" and not within.cell and not tables.is_layout(element):
            self._add_table(element, within, blocks)
        elif tag == "tr" and within.cell:  # of a table inside a cell
            self._end_line(self._runs.inside(element), within, blocks)
        elif tag == "pre":
            self._add_code(element, blocks)
        elif tag == "math":
            self._add(model.Paragraph([model.Formula(element.text or "", is_displayed=True)]), blocks)
        elif element in self._annotations.dividers:
            blocks.append(model.Rule())
        elif tag == "hr":
            _add_rule(element, within, blocks)
        elif tag == "dt":
            self._add_term(element, within, blocks)
        elif tag == "dd":
            blocks += self.blocks_in(element, within._replace(definitions=within.definitions + 1))
        elif tag == "blockquote":
            quoted = self.blocks_in(element, within)
            if quoted:
                blocks.append(model.Quote(quoted))
        else:
            blocks += self.blocks_in(element, within)

    def _add_heading(self, element: Element, blocks: list[Block]) -> None:
        anchor = _anchor_of_heading(element, self._runs.anchors)
        runs = self._runs.inside(element)
        if not has_text(runs):
            return
        if _is_a_label(element):
            self._add(model.Paragraph([model.Marked(Mark.STRONG, runs)]), blocks)
            return
        self._level = int(element.tag[1])
        self._add(model.Heading(self._level, runs, title_of(words(element)), anchor), blocks)

    def _add_code(self, pre: Element, blocks: list[Block]) -> None:
        if pre.text and not pre.text.isspace():
            self._add(model.CodeBlock(pre.text, self._annotations.languages.get(pre, "")), blocks)

    def _add_term(self, term: Element, within: _Within, blocks: list[Block]) -> None:
        """A term that can be linked to, such as a function in a manual, is in the outline, below the last heading."""
        anchor = next(filter(None, map(anchor_of, islice(term.iter(), 5))), None)
        title = title_of(words(term)).removesuffix(_SOURCE_LINK).strip()
        if anchor and not within.cell and any(map(str.isalpha, title)):
            level = min(self._level + 1 + within.definitions, _DEEPEST_LEVEL)
            self._entry = model.OutlineEntry(level, _ARGUMENTS.sub("()", title, 1), anchor)
        if "sig" in term.get("class", "").split():
            self._add_signature(term, blocks)
        else:
            blocks += self.blocks_in(term, within)
        self._entry = None

    def _add_signature(self, term: Element, blocks: list[Block]) -> None:
        """Its parts are marked up one by one, and read better as one piece of code."""
        signature = words(term).removesuffix(_SOURCE_LINK)
        runs: list[Run] = [model.Code(signature)]
        for link in term.iterfind("a"):
            if words(link) == _SOURCE_LINK:
                runs.append(" ")
                self._runs.add(link, runs)
        if signature:
            self._add(model.Paragraph(runs), blocks)

    def _add_list(self, element: Element, within: _Within, blocks: list[Block]) -> None:
        step, first = 1, 1
        if element.get("reversed") is not None:
            step, first = -1, len(element.findall("li"))
        number = _number_in(element.get("start"), first)
        entries: list[model.Item | model.List | model.Paragraph] = []
        entries += _loose_text(element.text)
        for child in element:
            content = self._content_of_item(child, within)
            if child.tag in ("ul", "ol") and entries:  # it should have been inside the item before it
                entries += [block for block in content if isinstance(block, model.List)]
            elif content:
                number = _number_in(child.get("value"), number)
                entries.append(model.Item(content, self._label_of(number, child, element)))
            # An item that is empty, or was left out, still has its number.
            if content or child.tag == "li":
                number += step
            entries += _loose_text(child.tail)
        if entries:
            blocks.append(model.List(entries))

    def _label_of(self, number: int, item: Element, items: Element) -> str:
        numberings = self._annotations.numberings
        numbering = numberings.get(item) or numberings.get(items)
        if numbering is None and (items.tag == "ul" or _OWN_LABEL.match(item.text or "")):
            return ""
        return f"{numeral(number, numbering or Numbering.DECIMAL)}."

    def _content_of_item(self, child: Element, within: _Within) -> list[Block]:
        """Pages put all sorts of elements straight into a list."""
        self._runs.note_anchor(child)
        content: list[Block] = []
        if child.tag == "a" and not len(child):
            line: list[Run] = []
            self._runs.add(child, line)
            self._end_line(line, within, content)
        elif child.tag in BLOCKS:
            self._add_block(child, within, content)
        else:
            content = self.blocks_in(child, within)
        return content

    def _add_table(self, table: Element, within: _Within, blocks: list[Block]) -> None:
        for caption in table.iterchildren("caption"):
            blocks += self.blocks_in(caption, within)
        in_cell = within._replace(cell=True)
        source_rows = list(tables.rows_of(table))
        rows = []
        for _, group in groupby(source_rows, key=lambda row: row.group):
            rows_of_group = list(group)
            for number, row in enumerate(rows_of_group):
                rows_left = len(rows_of_group) - number  # no span reaches beyond its group
                rows.append([self._cell(cell, rows_left, in_cell) for cell in row.cells])
        if any(cell.blocks for row in rows for cell in row):
            blocks.append(model.Table(rows, tables.header_rows_among(source_rows)))

    def _cell(self, cell: Element, rows_left: int, within: _Within) -> model.Cell:
        column_span, row_span = tables.spans_of(cell)
        return model.Cell(self.blocks_in(cell, within), column_span, min(row_span, rows_left))


def _holds_a_block(element: Element) -> bool:
    return any(inner.tag in BLOCKS for inner in element.iterdescendants())


def _add_rule(rule: Element, within: _Within, blocks: list[Block]) -> None:
    """A rule counts only between two texts. At the edge of its box it is a border."""
    following = rule.getnext()
    if within.cell or not blocks or isinstance(blocks[-1], model.Rule):
        return
    if following is not None and words(following):
        blocks.append(model.Rule())


def _loose_text(text: str | None) -> list[model.Paragraph]:
    if text and has_text([text]):
        return [model.Paragraph([text])]
    return []


def _anchor_of_heading(heading: Element, waiting: list[str]) -> str | None:
    """Return the best fragment to link to it by. `waiting` are the anchors that stand directly before it."""

    def name_of(element: Element | None) -> str | None:
        if element is None:
            return None
        return element.get("id") or element.get("name")

    if name_of(heading):
        return name_of(heading)
    parent = heading.getparent()
    around = name_of(parent) or name_of(_beyond_its_wrappers(heading))
    before_it = [name for name in (name_of(heading.getprevious()), around) if name in waiting]
    choices: list[str | None] = []
    if parent is not None and parent.tag == "section":
        choices += before_it[-1:]
    choices += map(name_of, heading.iterdescendants())
    hrefs = (link.get("href", "") for link in heading.iter("a"))
    choices += (unquote(href[1:]) for href in hrefs if href.startswith("#"))
    choices += before_it
    return next(filter(None, choices), None)


def _beyond_its_wrappers(heading: Element) -> Element | None:
    """DocBook has three `div`s between a heading and the section that has its anchor."""
    for around in islice(heading.iterancestors(), _MOST_WRAPPERS + 1):
        if len(around) > 1 and around[1].tag != "hr":
            return around
    return None


def _is_a_label(heading: Element) -> bool:
    """As "Note" on a box is. It begins no section, since the text after the box goes on under the heading before."""
    box = heading.getparent()
    if box is None or heading.tag in ("h1", "h2") or heading.getprevious() is not None:
        return False
    return box.get("role") == "note" or not _BOXES.isdisjoint(box.get("class", "").split())


def _number_in(text: str | None, default: int) -> int:
    if text and _WHOLE_NUMBER.fullmatch(text):
        return int(text)
    return default
