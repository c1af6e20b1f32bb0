"""From a PDF's blocks, which are lines with their places, to the document model."""

import re
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from ..document import model
from ..document.links import Resolver
from ..document.model import MAX_LABEL, Run
from ..document.reading import page_anchor
from .bidi import is_mostly_right_to_left
from .blocks import ITEM, Block, Kind, code_of
from .fragments import MARKS, STRUCK_WORDS, Cell, Line, unmarked
from .spelling import Joiner

# The words in a row that start with one link's mark
_LINKED = re.compile(rf"([{MARKS}])[^ {MARKS}]*+(?: ?\1[^ {MARKS}]*+)*+")
# A link's area often covers the brackets and the punctuation around its text.
_AROUND_A_LINK = re.compile(r"(?s)([(\[“‘\"]*)(.*?)((?:[)\]”’\"]*[.,;:!?]*){0,2})")
_MAY_BE_NEGATIVE = re.compile(r"[–-] [$€£¥]?\d")  # so its dash stays in the text, whether or not it is a bullet
_OPENING = {")": "(", "]": "["}
_MAX_OPEN_LISTS = 9
_LONG_TABLE = 20  # rows


class _OpenList(NamedTuple):
    left: float  # where on the page its last item starts
    items: model.List


class DocumentBuilder:
    """`targets` gives the reference for each link's mark."""

    def __init__(self, joiner: Joiner, resolver: Resolver, targets: dict[str, str], with_links: bool) -> None:
        self._joiner, self._resolver, self._targets, self._with_links = joiner, resolver, targets, with_links
        self._urls: dict[str, str | None] = {}
        self._anchors: list[model.Block] = []  # of the pages that have begun since the last text
        self._open_lists: list[_OpenList] = []  # the outermost first
        self.blocks: list[model.Block] = []

    def start_page(self, number: int) -> None:
        self._anchors.append(model.Anchor(page_anchor(number)))

    def add(self, block: Block) -> None:
        if block.kind is Kind.CODE:
            self._add_code(block.lines)
        elif block.kind is Kind.TABLE:
            self._append(self._table(block.lines[0]))
        elif block.kind is Kind.HEADING:
            text = block.title or self._joined(block.lines)
            title = unmarked(text)[:MAX_LABEL]
            self._append(model.Heading(block.level, self._runs(text), title, page_anchor(block.page + 1)))
        else:
            self._add_text(block.lines)

    def add_remark(self, text: str) -> None:
        """It is in our own words."""
        self._append(model.Paragraph([text]))

    def add_note(self, text: str, kind: str = "Note") -> None:
        self._append(model.Quote([model.Paragraph([f"{kind}: ", *self._runs(text)])]))

    def _append(self, block: model.Block) -> None:
        self._open_lists = []
        self.blocks += self._after_anchors(block)

    def _after_anchors(self, block: model.Block) -> list[model.Block]:
        blocks = [*self._anchors, block]
        self._anchors = []
        return blocks

    def _add_text(self, lines: list[Line]) -> None:
        text = self._joined(lines)
        bullet = ITEM.match(text)
        if bullet is None or _MAY_BE_NEGATIVE.match(text):
            self._append(model.Paragraph(self._runs(text)))
            return
        label = ""
        if bullet["number"]:
            label = f"{bullet['number']}."
        paragraph = model.Paragraph(self._runs(text[bullet.end() :]))
        self._list_for(lines[0]).entries.append(model.Item(self._after_anchors(paragraph), label))

    def _list_for(self, line: Line) -> model.List:
        """An item belongs under the last one that starts clearly further to the left."""
        depth = sum(each.left < line.x0 - 0.6 * line.size for each in self._open_lists)
        depth = min(depth, _MAX_OPEN_LISTS - 1)
        if depth < len(self._open_lists):
            items = self._open_lists[depth].items
        else:
            items = model.List([])
            if self._open_lists:
                self._open_lists[-1].items.entries.append(items)
            else:
                self.blocks.append(items)
        self._open_lists[depth:] = [_OpenList(line.x0, items)]
        return items

    def _add_code(self, lines: list[Line]) -> None:
        """Code has no links, so the target of one is given after it, unless the code spells it out."""
        code = code_of(lines)
        self._append(model.CodeBlock(code))
        unspaced = "".join(code.split())
        for mark in dict.fromkeys(re.findall(f"[{MARKS}]", "".join(line.text for line in lines))):
            target = self._targets[mark]
            url = not target.startswith("#") and self._url_of(mark)
            if not url:
                continue
            is_spelled_out = target.removeprefix("mailto:").rstrip("/") in unspaced
            runs: list[Run] = []  # with none, it is only in the page's list of links
            if self._with_links and not is_spelled_out:
                runs = ["link"]
            self._append(model.Paragraph([model.Link(url, runs, target[:MAX_LABEL])]))

    def _table(self, line: Line) -> model.Table:
        table = line.fragments[0].table
        assert table is not None
        rows = table.rows
        header = "".join(line.text for cell in rows[0] for line in cell)
        is_mirrored = line.x0 < 0  # the whole page has been, since it is read from the right
        if is_mostly_right_to_left(header) and not is_mirrored:
            rows = [row[::-1] for row in rows]
        # The depth of a header is a guess, so its rows stay as they are drawn. But a long table will be cut into
        # chunks, each of which needs all of the header, and so it gets one row that names each column in full.
        header_rows = table.header_rows if len(rows) > _LONG_TABLE else min(table.header_rows, 1)
        return model.Table([self._row(rows, at) for at in range(len(rows))], header_rows)

    def _row(self, rows: list[list[Cell]], at: int) -> list[model.Cell]:
        """Return the cells that start in it."""
        cells, column = [], 0
        while column < len(rows[at]):
            cell = rows[at][column]
            width = 1 + _count_same(cell, rows[at][column + 1 :])
            if not (cell and at and rows[at - 1][column] is cell):
                depth = 1 + _count_same(cell, (rows[below][column] for below in range(at + 1, len(rows))))
                cells.append(model.Cell([model.Paragraph(self._runs(self._joined(cell)))], width, depth))
            column += width
        return cells

    def _joined(self, lines: list[Line]) -> str:
        return self._joiner.join([line.text for line in lines])

    def _runs(self, text: str) -> list[Run]:
        if text.isascii():  # Speed: it has no mark
            return [text]
        runs: list[Run] = []
        for at, part in enumerate(STRUCK_WORDS.split(text)):
            if at % 2:
                runs.append(model.Marked(model.Mark.STRUCK, [unmarked(part)]))
            else:
                runs += self._with_links_made(part)
        return runs

    def _with_links_made(self, text: str) -> list[Run]:
        runs: list[Run] = []
        done = 0
        for linked in _LINKED.finditer(text):
            mark = linked[1]
            runs += [text[done : linked.start()], *self._link(mark, linked[0].replace(mark, ""))]
            done = linked.end()
        return [*runs, text[done:]]

    def _link(self, mark: str, text: str) -> list[Run]:
        before, inner, after = _parts_of_a_link(text)
        url = self._url_of(mark)
        if not (url and inner):
            return [text]
        return [before, model.Link(url, [inner], inner[:MAX_LABEL]), after]

    def _url_of(self, mark: str) -> str | None:
        if mark not in self._urls:
            self._urls[mark] = self._resolver.link(self._targets[mark])
        return self._urls[mark]


def _count_same(cell: Cell, following: Iterable[Cell]) -> int:
    return sum(1 for _ in takewhile(lambda other: other is cell, following)) if cell else 0


def _parts_of_a_link(text: str) -> tuple[str, str, str]:
    """Return the punctuation before it, its own text, and the punctuation after it."""
    if len(text) >= MAX_LABEL:  # the pattern is not linear
        return "", text, ""
    parts = _AROUND_A_LINK.fullmatch(text)
    if parts is None:
        return "", text, ""
    before, inner, after = parts.groups()
    # A bracket that closes one of the link's own belongs to it, as in "print()".
    while after[:1] in _OPENING and inner.count(_OPENING[after[0]]) > inner.count(after[0]):
        inner, after = inner + after[0], after[1:]
    return before, inner, after
