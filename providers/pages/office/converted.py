"""From anydoc's model of a document to ours. Only its local converter is called, and never its hosted OCR."""

from collections.abc import Iterator
from itertools import count, groupby
from typing import Literal, NamedTuple

import anydoc

from pinned_http import Refused

from ..document import model
from ..document.model import Block, Mark, Run, has_text, without_controls
from ..document.numerals import Numbering, numeral
from .archive import unreadable
from .draft import Draft, heading, text_in
from .lists import MAX_DEPTH, Paragraph, item, nested
from .notes import Citations, NoteKind, name_of_section, note_of
from .stand_ins import Opening, StandIns
from .tables import header_rows_of, table_or_its_blocks


def converted(content: bytes, suffix: Literal["doc", "odp", "odt", "rtf"], name: str) -> anydoc.Document:
    try:
        return anydoc.to_document(content, suffix)
    except anydoc.EncryptedError:
        raise unreadable(f"the {name} needs a password") from None
    except anydoc.ResourceLimitError:
        raise Refused(f"the {name} is too large or too deeply nested", reason="archive_too_large") from None
    except anydoc.ConvertError:
        raise unreadable(f"the {name} is damaged") from None
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # Rust's way to give up, which has no class to import
            raise unreadable(f"the {name} is damaged") from None
        raise


class Builder:
    """`slides` are the numbers of those that a deck shows."""

    def __init__(
        self, document: anydoc.Document, draft: Draft, stand_ins: StandIns, slides: list[int] | None = None
    ) -> None:
        self._document, self._draft, self._stand_ins = document, draft, stand_ins
        self._is_a_deck, self._slides = slides is not None, iter(slides or ())
        self._notes = {note.id: note for note in document.notes}
        self._citations = Citations()
        self._margins: dict[str, None] = {}  # the ids of the notes that are really headers and footers

    def body(self) -> list[Block]:
        return self._blocks(self._document.blocks)

    def notes(self) -> list[Block]:
        """Call it after `body`, which finds those that are cited."""
        blocks: list[Block] = []
        for kind, labels in self._citations.sections():
            blocks += heading(1, [name_of_section(kind)])
            for note_id, label in labels:
                blocks += note_of(label, self._blocks(self._notes[note_id].blocks))
        return blocks

    def margins(self) -> list[Block]:
        """A file has the same header for odd, even and first pages, and again in each section."""
        margins = [self._blocks(self._notes[note_id].blocks) for note_id in list(self._margins)]
        return [block for blocks in {text_in(blocks): blocks for blocks in margins}.values() for block in blocks]

    def _blocks(self, blocks: list[anydoc.Block] | None) -> list[Block]:
        return nested(paragraph for block in blocks or () for paragraph in self._paragraphs(block, depth=0))

    def _paragraphs(self, block: anydoc.Block, depth: int) -> Iterator[Paragraph]:
        listed = block.list
        if listed is None:
            yield Paragraph(self._block(block))
            return
        for number, entry in zip(count(listed.start), listed.items):
            label = without_controls(entry.marker_label or "") or _label_of(number, listed.marker)
            own = [each for each in entry.blocks if each.kind != "list"]
            blocks = self._blocks(own)
            if own and self._opens_with(Opening.LABEL, own[0]):
                label = self._take_label(own[0], blocks)
            if blocks and isinstance(blocks[-1], model.Heading):  # a list is also how headings get their numbers
                yield Paragraph(item(blocks, 0, f"{label} " * bool(label)).blocks)
            else:
                yield item(blocks, min(depth, MAX_DEPTH), label)
            for inner in entry.blocks:
                if inner.kind == "list":
                    yield from self._paragraphs(inner, depth + 1)

    def _take_label(self, source: anydoc.Block, blocks: list[Block]) -> str:
        """Take it out of the item's text, where the format's reader has put it."""
        text = "".join(inline.text or "" for inline in source.content or ())
        label = text.partition(self._stand_ins.openings[Opening.LABEL])[0]
        first = blocks[0] if blocks else None
        if isinstance(first, model.Paragraph) and isinstance(first.runs[0], str) and first.runs[0].startswith(label):
            first.runs[0] = first.runs[0].removeprefix(label)
            return label
        return ""

    def _block(self, block: anydoc.Block) -> list[Block]:
        if block.table is not None:
            return self._table(block.table)
        if block.kind == "block_quote":
            inner = self._blocks(block.blocks)
            if inner and self._is_a_deck:
                inner.insert(0, model.Paragraph(["Notes:"]))
            return [model.Quote(inner)] if inner else []
        if block.kind == "code_block":
            text = model.plain_text(self._stand_ins.runs_of(block.text or ""))
            return [model.CodeBlock(text)] if text.strip() else []
        if block.kind == "math":
            return [model.Paragraph([model.Formula(without_controls(block.text or ""), is_displayed=True)])]
        if block.kind == "rule":
            return [model.Rule()]
        return self._text(block)

    def _text(self, block: anydoc.Block) -> list[Block]:
        content = block.content or []
        runs = self._runs(content)
        if self._opens_with(Opening.SLIDE, block):
            number = next(self._slides, 0)
            return heading(1, runs if has_text(runs) else [f"Slide {number}"], f"slide-{number}")
        anchors: list[Block] = [model.Anchor(each.anchor) for each in content if each.anchor]
        if not has_text(runs):
            return anchors
        if block.kind == "heading":
            return [*anchors, *heading(block.level or 1, runs, block.anchor)]
        return [*anchors, model.Paragraph(runs)]

    def _table(self, table: anydoc.Table) -> list[Block]:
        rows = []
        for slots in table.grid:
            cells = [slot.cell for slot in slots if slot.cell is not None]
            rows.append([model.Cell(self._blocks(cell.blocks), cell.col_span, cell.row_span) for cell in cells])
        if table.kind == "layout":
            return [block for row in rows for cell in row for block in cell.blocks]
        return table_or_its_blocks(model.Table(rows, max(table.header_rows, header_rows_of(rows))))

    def _runs(self, content: list[anydoc.Inline] | None) -> list[Run]:
        """A power may come a digit at a time, so texts of one style are taken together."""
        runs: list[Run] = []
        for style, group in groupby(content or (), _style_of):
            if style is None:
                runs += (run for inline in group for run in self._run(inline))
            else:
                runs += _styled(self._stand_ins.runs_of("".join(inline.text or "" for inline in group)), style)
        return runs

    def _run(self, inline: anydoc.Inline) -> list[Run]:
        kind = inline.kind
        if inline.target is not None:
            runs = self._runs(inline.content)
            target = "#" * (inline.target.kind == "anchor") + inline.target.value
            return self._draft.linked(runs, target) if has_text(runs) else []
        if kind == "note_ref" and inline.note_id in self._notes:
            return [self._cite(self._notes[inline.note_id])]
        if kind == "math":
            return [model.Formula(without_controls(inline.text or ""))]
        if kind == "checkbox":
            return ["☒" if inline.checked else "☐"]
        return [model.LineBreak()] if kind == "line_break" else []

    def _cite(self, note: anydoc.Note) -> str:
        first = next(iter(note.blocks), None)
        if self._opens_with(Opening.MARGIN, first):
            self._margins[note.id] = None
            return ""
        kind = NoteKind.COMMENT if self._opens_with(Opening.COMMENT, first) else NoteKind(note.kind)
        return self._citations.label_of(kind, note.id)

    def _opens_with(self, opening: Opening, block: anydoc.Block | None) -> bool:
        content = (block and block.content) or []
        return any(self._stand_ins.openings[opening] in (inline.text or "") for inline in content[:2])


def _label_of(number: int, marker: str) -> str:
    if marker == "bullet":
        return ""
    return numeral(number, Numbering(marker.replace("_", "-"))) + "."


class _Style(NamedTuple):
    is_bold: bool = False
    is_italic: bool = False
    is_struck: bool = False
    is_code: bool = False


def _style_of(inline: anydoc.Inline) -> _Style | None:
    """It is None for anything but text."""
    style = inline.style
    if inline.kind != "text":
        return None
    return _Style(style.bold, style.italic, style.strike, style.code) if style else _Style()


def _styled(runs: list[Run], style: _Style) -> list[Run]:
    if not has_text(runs):
        return runs
    if style.is_code and all(isinstance(run, str) for run in runs):
        runs = [model.Code(model.plain_text(runs))]
    for is_on, mark in ((style.is_bold, Mark.STRONG), (style.is_italic, Mark.EMPHASIS), (style.is_struck, Mark.STRUCK)):
        if is_on:
            runs = [model.Marked(mark, runs)]
    return runs
