"""The one writer: a document to Markdown, in linear time, with the place in it of each heading and anchor.

This file writes the blocks. `runs.py` writes what is in a line, and `tables.py` writes tables.

What CommonMark reads back is the document, which `fuzz/test_writer.py` checks. So all that Markdown reads as one line
is escaped as one line, after its invisible characters have gone.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple, assert_never

from ..document import model
from ..document.model import Block, Mark
from ..document.reading import Link
from .escaping import (
    BREAK,
    as_text,
    code_span,
    fenced,
    finish_heading,
    finish_paragraph,
    has_link,
    is_blank,
    link,
    marked,
    raw,
)
from .outline import DEEPEST_LEVEL, Heading
from .places import CUT_PLACE, PLACE, place
from .runs import RunWriter
from .signs import defused
from .tables import in_one_line, write_table

# Each of these multiplies the output, so a small page could otherwise ask for gigabytes.
MAX_NESTING, MAX_CHARACTERS = 12, 16 * 1024 * 1024

_TWO_BREAKS = re.compile(f"{BREAK}\\s*{BREAK}")
_NUMBER = re.compile(r"[0-9]{1,9}\.")
_PLAIN_LABEL = re.compile(r"\(?-?[^\W_]+(?:\.[^\W_]+)*[.)]?")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_LANGUAGE = re.compile(r"[A-Za-z0-9_+#.-]*")
# Of a block that has been written, and that only counts as one at the start of a line
_NO_PARAGRAPH = re.compile(r"(?:\x1a[0-9]+\x1b)?(?:```|#+ |> |- |[0-9]+\. |\| |\*\*\*$)", re.MULTILINE)
# Only these lists can start on the line right after a paragraph (CommonMark, 5.3).
_INTERRUPTS_A_PARAGRAPH = re.compile(r"- |1\. ")
_LINE_THAT_IS_NOT_BLANK = re.compile(r"\n(?!\n)")


class Written(NamedTuple):
    markdown: str
    outline: tuple[Heading, ...]
    anchors: dict[str, int]  # where the line starts that each fragment leads to
    links: tuple[Link, ...] = ()
    truncated: bool = False
    hidden: int = 0  # the invisible characters that went


class _Place(NamedTuple):
    anchors: list[str]
    entry: model.Heading | model.OutlineEntry | None


class _Within(NamedTuple):
    nesting: int = 0  # how many lists and quotations
    cell: bool = False  # a cell is one line, so its blocks are only text, and are finished together


def write(document: model.Document, *, links: bool = True) -> Written:
    """With `links` off, a link is written as its text alone. It is still listed."""
    writer = _Writer(links)
    text_with_places = "\n\n".join(writer.blocks(document.blocks, _Within()))
    markdown, outline, anchors = _with_places_found(text_with_places, writer.places)
    listed = tuple(Link(url, label) for url, label in writer.runs.links.items())
    truncated = writer.is_full or len(markdown) > MAX_CHARACTERS
    return Written(_cut_to_size(markdown), outline, anchors, listed, truncated, writer.runs.cleaner.removed)


def _cut_to_size(markdown: str) -> str:
    if len(markdown) <= MAX_CHARACTERS:
        return markdown
    # The cut may go through a code span, whose start is then no longer code.
    last_line = markdown.rfind("\n", 0, MAX_CHARACTERS) + 1
    return (markdown[:last_line] + defused(markdown[last_line:MAX_CHARACTERS]))[:MAX_CHARACTERS]


def _with_places_found(text: str, places: list[_Place]) -> tuple[str, tuple[Heading, ...], dict[str, int]]:
    parts = PLACE.split(text)
    texts, numbers = parts[::2], parts[1::2]
    outline = []
    anchors: dict[str, int] = {}
    offset = line_start = 0
    for text_before, number in zip(texts, numbers, strict=False):
        if "\n" in text_before:
            line_start = offset + text_before.rindex("\n") + 1
        offset += len(text_before)
        if line_start >= MAX_CHARACTERS:
            break
        names, entry = places[int(number)]
        for name in names:
            anchors.setdefault(name, line_start)
        if entry is not None:
            outline.append(Heading(entry.level, entry.title, entry.anchor, line_start))
    return "".join(texts), tuple(outline), anchors


class _Writer:
    def __init__(self, links: bool) -> None:
        self.runs = RunWriter(writes_links=links)
        self.places: list[_Place] = []
        self.is_full = False
        # These wait for the next text.
        self._anchors: list[str] = []
        self._entry: model.Heading | model.OutlineEntry | None = None
        # Markdown cannot put a link around blocks, so it waits for their heading or their first text.
        self._waiting_link: model.LinkedBlocks | None = None

    def blocks(self, blocks: Sequence[Block], within: _Within) -> list[str]:
        """Return the Markdown of each block that shows anything."""
        written: list[str] = []
        for block in blocks:
            if isinstance(block, model.Paragraph):
                written += self._paragraph(block, within)
            elif isinstance(block, model.Anchor):
                self._anchors.append(block.name)
            elif isinstance(block, model.OutlineEntry):
                self._entry = block
            elif isinstance(block, model.Heading):
                written += self._heading(block, within)
            elif isinstance(block, model.List):
                written += self._list(block, within)
            elif isinstance(block, model.CodeBlock):
                written += self._code(block, within)
            elif isinstance(block, model.Table):
                written += self._table(block, within)
            elif isinstance(block, model.Quote):
                written += self._quote(block, within)
            elif isinstance(block, model.LinkedBlocks):
                written += self._linked(block, within)
            elif isinstance(block, model.Rule):
                rule = _rule(within)
                if written[-1:] != rule:
                    written += rule
            else:
                assert_never(block)
        return written

    def _paragraph(self, paragraph: model.Paragraph, within: _Within) -> list[str]:
        if paragraph.is_struck:
            whole = self.runs.write_inner(paragraph.runs, (Mark.STRUCK,), in_link=False)
        else:
            whole = self.runs.write(paragraph.runs)
        parts = [whole]
        if BREAK in whole:
            parts = _TWO_BREAKS.split(whole)
        written = []
        for part in parts:
            if paragraph.is_struck and not part.isspace():
                part = marked(part, Mark.STRUCK)
            line = self._line(part)
            if not within.cell:
                line = finish_paragraph(line)
            if line:
                written.append(self._place() + line)
        return written

    def _heading(self, heading: model.Heading, within: _Within) -> list[str]:
        if within.cell:
            return self._paragraph(model.Paragraph(heading.runs), within)
        # A heading is bold already.
        text = self.runs.write_inner(heading.runs, (Mark.STRONG,), in_link=False)
        line = finish_heading(self._line(text, is_heading=True))
        if not line:
            return []
        self._entry = heading
        return [f"{self._place()}{'#' * min(heading.level, DEEPEST_LEVEL)} {line}"]

    def _line(self, text: str, *, is_heading: bool = False) -> str:
        """Return it ready to be finished. It is empty if it shows nothing."""
        text = self.runs.visible(text)
        if is_blank(text):
            return ""
        waiting = self._waiting_link
        if waiting is not None and (is_heading or not waiting.has_heading) and not has_link(text):
            text = link(text, waiting.url)
            self._waiting_link = None
        return text

    def _linked(self, linked: model.LinkedBlocks, within: _Within) -> list[str]:
        self.runs.note_link(linked.url, linked.label)
        if self.runs.writes_links:
            self._waiting_link = linked
        written = self.blocks(linked.blocks, within)
        self._waiting_link = None
        return written

    def _code(self, code: model.CodeBlock, within: _Within) -> list[str]:
        text = self.runs.cleaner.text(code.text).replace("\r\n", "\n").replace("\r", "\n")
        if not text.strip():
            return []
        if within.cell:
            lines = [code_span(line.rstrip()) for line in text.split("\n") if line.strip()]
            return [raw("<br>").join(lines)]
        language = ""
        if _LANGUAGE.fullmatch(code.language):
            language = code.language
        return [self._place() + fenced(text, language)]

    def _quote(self, quote: model.Quote, within: _Within) -> list[str]:
        if within.cell or within.nesting >= MAX_NESTING:
            return self.blocks(quote.blocks, within)
        text = "\n\n".join(self.blocks(quote.blocks, _Within(within.nesting + 1)))
        if not text:
            return []
        quoted = "> " + text.replace("\n", "\n> ").replace("\n> \n", "\n>\n")
        return [self._within_limit(quoted)]

    def _list(self, items: model.List, within: _Within) -> list[str]:
        if within.cell or within.nesting >= MAX_NESTING:
            return self._flattened(items, within)
        inner = _Within(within.nesting + 1)
        written: list[str] = []
        in_a_row: list[tuple[str, list[str]]] = []  # the label and the blocks of each item since the last other text
        for entry in items.entries:
            if isinstance(entry, model.Item):
                blocks = self.blocks(entry.blocks, inner)
                if blocks:
                    in_a_row.append((self.runs.visible(entry.label), blocks))
            elif isinstance(entry, model.List) and in_a_row:
                _, blocks_of_the_last = in_a_row[-1]
                blocks_of_the_last += self._list(entry, inner)
            else:
                blocks = self.blocks([entry], inner)
                if blocks:
                    written += [*self._items(in_a_row), *blocks]
                    in_a_row = []
        return written + self._items(in_a_row)

    def _items(self, items: list[tuple[str, list[str]]]) -> list[str]:
        if not items:
            return []
        return ["\n".join(self._within_limit(_item(label, blocks)) for label, blocks in items)]

    def _flattened(self, items: model.List, within: _Within) -> list[str]:
        written = []
        for entry in items.entries:
            if not isinstance(entry, model.Item):
                written += self.blocks([entry], within)
                continue
            blocks = self.blocks(entry.blocks, within)
            if blocks and within.cell:
                label = self.runs.visible(entry.label).strip() or "•"
                blocks = [f"{label} {BREAK.join(blocks)}"]
            written += blocks
        if written and within.cell:  # there the labels part the items
            return [" ".join(written)]
        return written

    def _table(self, table: model.Table, within: _Within) -> list[str]:
        if not within.cell:
            return write_table(table, self._text_of_cell)
        lines = [in_one_line(list(map(self._text_of_cell, row))) for row in table.rows]
        return list(filter(None, lines))

    def _text_of_cell(self, cell: model.Cell) -> str:
        return BREAK.join(self.blocks(cell.blocks, _Within(cell=True)))

    def _place(self) -> str:
        """Return what stands for the anchors and the outline's entry that have been waiting for this text."""
        if not self._anchors and self._entry is None:
            return ""
        self.places.append(_Place(self._anchors, self._entry))
        self._anchors = []
        self._entry = None
        return place(len(self.places) - 1)

    def _within_limit(self, text: str) -> str:
        """Indenting many short lines many times over is the one way left to multiply the input."""
        limit = 2 * MAX_CHARACTERS  # the places are still in it
        if len(text) <= limit:
            return text
        self.is_full = True
        return CUT_PLACE.sub("", text[:limit])


def _rule(within: _Within) -> list[str]:
    if within.cell:
        return []
    if within.nesting:  # with the dash of an item before them, dashes would be a rule in place of the item
        return ["***"]
    return ["---"]


def _item(label: str, blocks: list[str]) -> str:
    if _NUMBER.fullmatch(label):
        return f"{label} " + _indented(_joined(blocks), " " * (len(label) + 1))
    # Markdown numbers its lists only with digits, so any other label is text.
    if label.strip():
        first, *rest = blocks
        if _NO_PARAGRAPH.match(first):
            blocks = [_label_as_text(label), *blocks]
        else:
            blocks = [f"{_label_as_text(label)} {first}", *rest]
    return "- " + _indented(_joined(blocks), "  ")


def _label_as_text(label: str) -> str:
    """The item's text has been escaped without it, so it may have nothing that could pair with that."""
    if _PLAIN_LABEL.fullmatch(label):
        return as_text(label)
    return _PUNCTUATION.sub(r"\\\g<0>", " ".join(label.split()))


def _joined(blocks_of_an_item: list[str]) -> str:
    """A nested list follows its item's text directly, unless Markdown would not see it start there."""
    pieces = []
    for text in blocks_of_an_item:
        if _INTERRUPTS_A_PARAGRAPH.match(text):
            pieces += ["\n", text]
        else:
            pieces += ["\n\n", text]
    return "".join(pieces[1:])


def _indented(text: str, indent: str) -> str:
    return _LINE_THAT_IS_NOT_BLANK.sub(f"\n{indent}", text)
