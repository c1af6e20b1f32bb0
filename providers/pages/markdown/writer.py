"""The one writer: a document to Markdown, in linear time, with the place in it of each heading and anchor.

This file writes the blocks. `runs.py` writes what is in a line, and `tables.py` writes tables.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple, assert_never

from ..document import model
from ..document.model import Block, Mark, without_zero_width
from ..document.reading import Link
from .escaping import BREAK, HARD_BREAK, backticks_around, code_span, finish, has_link, link, marked
from .outline import Heading
from .runs import RunWriter
from .tables import write_table

# Each of these multiplies the output, so a small page could otherwise ask for gigabytes.
MAX_NESTING, MAX_CHARACTERS = 12, 16 * 1024 * 1024

# Offsets are known only once the text is whole. Until then, this stands where a heading or an anchor is.
_PLACE = re.compile("\x1a([0-9]+)\x1b")
_CUT_PLACE = re.compile("\x1a[0-9]*$")
_TWO_BREAKS = re.compile(f"{BREAK}\\s*{BREAK}")
_NUMBER = re.compile(r"\d+\.")
# Only these lists can start on the line right after a paragraph (CommonMark, 5.3).
_INTERRUPTS_A_PARAGRAPH = re.compile(r"- |1\. ")
_LINE_THAT_IS_NOT_BLANK = re.compile(r"\n(?!\n)")


class Written(NamedTuple):
    markdown: str
    outline: tuple[Heading, ...]
    anchors: dict[str, int]  # where the line starts that each fragment leads to
    links: tuple[Link, ...] = ()
    truncated: bool = False


class _Place(NamedTuple):
    anchors: list[str]
    entry: model.Heading | model.OutlineEntry | None


class _Within(NamedTuple):
    nesting: int = 0  # how many lists and quotations
    cell: bool = False  # a cell is one line, so no block in it can be written as such


def write(document: model.Document, *, links: bool = True) -> Written:
    """With `links` off, a link is written as its text alone. It is still listed."""
    writer = _Writer(links)
    text_with_places = "\n\n".join(writer.blocks(document.blocks, _Within()))
    markdown, outline, anchors = _with_places_found(text_with_places, writer.places)
    listed = tuple(Link(url, label) for url, label in writer.runs.links.items())
    truncated = writer.is_full or len(markdown) > MAX_CHARACTERS
    return Written(markdown[:MAX_CHARACTERS], outline, anchors, listed, truncated)


def _with_places_found(text: str, places: list[_Place]) -> tuple[str, tuple[Heading, ...], dict[str, int]]:
    parts = _PLACE.split(text)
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
                written += write_table(block, self._cell)
            elif isinstance(block, model.Quote):
                written += self._quote(block, within)
            elif isinstance(block, model.LinkedBlocks):
                written += self._linked(block, within)
            elif isinstance(block, model.Rule):
                written.append("---")
            else:
                assert_never(block)
        return written

    def _paragraph(self, paragraph: model.Paragraph, within: _Within) -> list[str]:
        if paragraph.is_struck:
            whole = self.runs.write(paragraph.runs, (Mark.STRUCK,))
        else:
            whole = self.runs.write(paragraph.runs)
        parts = [whole]
        if BREAK in whole:
            parts = _TWO_BREAKS.split(whole)
        written = []
        for part in parts:
            if paragraph.is_struck and not part.isspace():
                part = marked(part, Mark.STRUCK)
            line = self._line(part, within)
            if line:
                written.append(self._place() + line)
        return written

    def _heading(self, heading: model.Heading, within: _Within) -> list[str]:
        if within.cell:
            return self._paragraph(model.Paragraph(heading.runs), within)
        # A heading is bold already.
        line = self._line(self.runs.write_inner(heading.runs, (Mark.STRONG,), in_link=False), within, is_heading=True)
        if not line:
            return []
        self._entry = heading
        return [f"{self._place()}{'#' * heading.level} {line}"]

    def _line(self, text: str, within: _Within, *, is_heading: bool = False) -> str:
        if not text.isascii():
            text = without_zero_width(text)
        waiting = self._waiting_link
        if waiting is not None and (is_heading or not waiting.has_heading):
            if text.strip(f" \t\n{BREAK}") and not has_link(text):
                text = link(text, waiting.url)
                self._waiting_link = None
        if is_heading or within.cell:
            return finish(text, line_break=" ")
        return finish(text, HARD_BREAK)

    def _linked(self, linked: model.LinkedBlocks, within: _Within) -> list[str]:
        self.runs.note_link(linked.url, linked.label)
        if self.runs.writes_links:
            self._waiting_link = linked
        written = self.blocks(linked.blocks, within)
        self._waiting_link = None
        return written

    def _code(self, code: model.CodeBlock, within: _Within) -> list[str]:
        if not code.text.strip():
            return []
        if within.cell:
            lines = [finish(code_span(line.rstrip())) for line in code.text.split("\n") if line.strip()]
            return ["<br>".join(lines)]
        fence = backticks_around(code.text, at_least=3)
        text = code.text.replace("\r\n", "\n").replace("\r", "\n")
        return [f"{self._place()}{fence}{code.language}\n{text}\n{fence}"]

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
        lines: list[str] = []
        indent = "  "  # of what is under the last item
        for entry in items.entries:
            if isinstance(entry, model.Paragraph):
                line = self._line(self.runs.write(entry.runs), inner)
            elif isinstance(entry, model.List):
                line = "".join(self._list(entry, inner))
                if line:
                    line = indent + _indented(line, indent)
            else:
                line = _joined(self.blocks(entry.blocks, inner))
                if line:
                    bullet, indent = _bullet_and_indent(entry.label)
                    line = bullet + _indented(line, indent)
            if line:
                lines.append(self._within_limit(line))
        if not lines:
            return []
        return ["\n".join(lines)]

    def _flattened(self, items: model.List, within: _Within) -> list[str]:
        written = []
        for entry in items.entries:
            if isinstance(entry, model.Item):
                written += self.blocks(entry.blocks, within)
            else:
                written += self.blocks([entry], within)
        return written

    def _cell(self, cell: model.Cell) -> str:
        return " ".join(self.blocks(cell.blocks, _Within(cell=True)))

    def _place(self) -> str:
        """Return what stands for the anchors and the outline's entry that have been waiting for this text."""
        if not self._anchors and self._entry is None:
            return ""
        self.places.append(_Place(self._anchors, self._entry))
        self._anchors = []
        self._entry = None
        return f"\x1a{len(self.places) - 1}\x1b"

    def _within_limit(self, text: str) -> str:
        """Indenting many short lines many times over is the one way left to multiply the input."""
        limit = 2 * MAX_CHARACTERS  # the places are still in it
        if len(text) <= limit:
            return text
        self.is_full = True
        return _CUT_PLACE.sub("", text[:limit])


def _bullet_and_indent(label: str) -> tuple[str, str]:
    if _NUMBER.fullmatch(label):
        return f"{label} ", " " * (len(label) + 1)
    if label:  # Markdown numbers its lists only with digits
        return f"- {label} ", "  "
    return "- ", "  "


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
