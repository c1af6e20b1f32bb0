"""From a column's lines to paragraphs, items of lists, code and tables."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain, pairwise, repeat

from .continued_tables import continued, goes_on_in_first_column, last_rows
from .fragments import STRUCK_WORDS, Line, unmarked
from .spelling import BULLETS, FIRST_CJK, LINE_END_HYPHENS

ITEM = re.compile(rf"(?:[{BULLETS}] ?|[*–-] )(?=[^.])|(?P<number>\d{{1,3}})[.)] ")
_SENTENCE_ENDS = tuple(".!?:。！？")
_MAX_INDENT = 200
_MAX_FOOTNOTES = 10  # blocks between the two parts of a paragraph
_MAX_CELL_LINES = 5  # that go on over the page
_SAME_SIZE = 0.4  # points
_FULL_LINE = 40  # characters


class Kind(Enum):
    TEXT = auto()
    CODE = auto()
    TABLE = auto()
    HEADING = auto()


@dataclass(slots=True, eq=False)
class Block:
    kind: Kind
    lines: list[Line]
    page: int
    level: int = 0
    title: str = ""  # of a heading that the page does not draw
    opens_column: bool = False


def line_pitch(columns: list[list[Line]], body_size: float) -> float:
    """Return the usual distance between two lines of a paragraph, as a multiple of their size."""
    pitches = Counter(
        round((below.y - above.y) / above.size, 1)
        for lines in columns
        for above, below in pairwise(lines)
        if abs(above.size - body_size) < 0.5 and len(above.text) > _FULL_LINE and below.text[:1].islower()
    )
    commonest = max(pitches, key=pitches.__getitem__, default=1.25)
    return min(max(commonest, 1.1), 2.5)


def blocks_of(lines: list[Line], page: int, pitch: float) -> list[Block]:
    blocks: list[Block] = []
    for run in _runs(lines, pitch):
        margin = max([line.x1 for line in run])
        for line in run:
            if line.fragments[0].table:
                blocks.append(Block(Kind.TABLE, [line], page))
            elif blocks and _belongs_to(blocks[-1], line, margin, starts_run=line is run[0]):
                blocks[-1].lines.append(line)
            elif _is_code(line):
                blocks.append(Block(Kind.CODE, [line], page))
            else:
                blocks.append(Block(Kind.TEXT, [line], page))
    if blocks:
        blocks[0].opens_column = True
    return blocks


def _belongs_to(block: Block, line: Line, margin: float, *, starts_run: bool) -> bool:
    if block.kind is Kind.CODE:
        return _is_more_code(block.lines[-1], line)
    if block.kind is not Kind.TEXT or starts_run or not _goes_on(block.lines, line, margin):
        return False
    return not _is_code(line) or _is_in_a_sentence(block.lines[-1], line)


def rejoined(blocks: list[Block]) -> list[Block]:
    """Put together a paragraph that runs on into the next column or page, past any footnotes."""
    kept: list[Block] = []
    for block in blocks:
        if block.opens_column and block.kind is Kind.TEXT:
            before = _last_before_footnotes(kept, block.lines[0].size)
            if before and _runs_on_into(before, block):
                before.lines += block.lines
                continue
        follows_a_table = block.kind is Kind.TABLE and kept and kept[-1].kind is Kind.TABLE
        if block.lines and (block.opens_column or follows_a_table):
            _go_on_with_table(_last_before_footnotes(kept, block.lines[0].size), block)
        elif block.kind is Kind.TABLE:
            _go_on_with_table(_table_of_a_cut_cell(kept), block)
        kept.append(block)
    return kept


def _last_before_footnotes(blocks: list[Block], size: float) -> Block | None:
    for block in reversed(blocks[-_MAX_FOOTNOTES - 1 :]):
        if not block.lines or block.lines[0].size > size - _SAME_SIZE:
            return block
    return None


def _table_of_a_cut_cell(blocks: list[Block]) -> Block | None:
    """Return the table before this column, if the column has had nothing so far but the rest of its last cell."""
    lines: list[Line] = []
    for at in reversed(range(len(blocks))[-_MAX_CELL_LINES:]):
        if blocks[at].kind is not Kind.TEXT:
            return None
        lines = blocks[at].lines + lines
        if blocks[at].opens_column:
            before = _last_before_footnotes(blocks[max(at - _MAX_FOOTNOTES - 1, 0) : at], lines[0].size)
            table = before.lines[0].fragments[0].table if before and before.kind is Kind.TABLE else None
            return before if table and goes_on_in_first_column(table, lines) else None
    return None


def _runs_on_into(before: Block, block: Block) -> bool:
    start = block.lines[0].plain
    if before.kind is not Kind.TEXT or before.page < block.page - 1 or ITEM.match(start):
        return False
    if abs(before.lines[-1].size - block.lines[0].size) >= _SAME_SIZE:
        return False
    end = before.lines[-1].text
    stops_mid_sentence = len(before.lines) > 1 and len(end) > 15 and not end.endswith(_SENTENCE_ENDS)
    if not (end[-1] in LINE_END_HYPHENS or stops_mid_sentence):
        return False
    return start[0].islower() or (start[0].isalpha() and not start[0].isupper())  # some scripts have no case


def _go_on_with_table(before: Block | None, block: Block) -> None:
    if before is None or before.kind is not Kind.TABLE or before.page < block.page - 1:
        return
    earlier, first = before.lines[0].fragments[0].table, block.lines[0].fragments[0]
    assert earlier is not None
    if first.table is not None:
        first.table = continued(earlier, first.table)
    elif block.kind is Kind.TEXT and (rest := last_rows(earlier, block.lines)):
        block.kind, block.lines = Kind.TABLE, [Line([rest.as_a_fragment()])]


def code_of(lines: list[Line]) -> str:
    """Each word in its column, and each blank line kept."""
    widths = sorted((right - left) / len(word) for line in lines[:20] for word, left, right in _placed(line)[:3])
    character_width = max(widths[len(widths) // 2], 1)
    edge = min(line.x0 for line in lines)
    closest = min((below.y - above.y for above, below in pairwise(lines)), default=1)
    pitch = max(closest, lines[0].size)
    texts = []
    for above, line in pairwise([lines[0], *lines]):
        if line.y - above.y > 1.4 * min(pitch, 1.4 * line.size):
            texts.append("")
        texts.append(_spaced(line, edge, character_width))
    code = STRUCK_WORDS.sub(r"~~\1~~", "\n".join(texts))  # code has no marks, so it is spelled out
    return re.sub(f"[{LINE_END_HYPHENS}]", "-", unmarked(code))


def _spaced(line: Line, edge: float, character_width: float) -> str:
    text = ""
    end = edge
    for word, left, right in _placed(line):
        spaces = round((left - end) / character_width)
        if text:
            spaces = max(spaces, 1)
        text += " " * min(spaces, _MAX_INDENT) + word
        end = right
    return text


def _placed(line: Line) -> list[tuple[str, float, float]]:
    """A right-to-left fragment may have more words than places."""
    placed: list[tuple[str, float, float]] = []
    for each in line.fragments:
        placed += zip(each.words, chain(each.lefts, repeat(each.x1)), chain(each.rights, repeat(each.x1)), strict=False)
    return placed


def _runs(lines: list[Line], pitch: float) -> list[list[Line]]:
    """Lines of one size with no space between them."""
    cuts = []
    spacing = 0.0  # of the run in hand, which may be set looser than the rest
    for at, (above, line) in enumerate(pairwise(lines), 1):
        gap = (line.y - above.y) / max(line.size, above.size)
        mid_sentence = line.text[:1].islower() and not above.text.endswith(_SENTENCE_ENDS)
        runs_on = mid_sentence and gap < 2.2 and len(above.text) > _FULL_LINE
        changes_size = abs(line.size - above.size) > 0.11 * line.size
        if changes_size or (not runs_on and gap > max(pitch * 1.1 + 0.06, spacing + 0.03)):
            cuts.append(at)
            spacing = 0
        elif runs_on and not (spacing or line.mono or above.mono):
            spacing = gap
    return [lines[start:end] for start, end in pairwise([0, *cuts, len(lines)])]


def _goes_on(lines: list[Line], line: Line, margin: float) -> bool:
    """Whether the line goes on with the paragraph that has these lines."""
    above = lines[-1]
    first = line.fragments[0]
    if above.text.count(" .") > 3 or "...." in above.text:  # an entry in a table of contents
        return False
    start = line.text if line.text < "\uffff" else line.plain  # Speed: few lines start with a link's mark
    mid_sentence = start[0].islower() and not above.text.endswith(_SENTENCE_ENDS)
    item = ITEM.match(start)
    # A number may also be the end of a sentence that has been wrapped.
    if item and (not item["number"] or above.text.endswith(_SENTENCE_ENDS) or ITEM.match(lines[0].text)):
        return False
    if above.text[-1] in LINE_END_HYPHENS:
        return True
    if above.bold != line.bold and not mid_sentence:
        return False
    # If the next word would have fitted on the line above, that line was ended on purpose.
    letters = len(first.words[0]) if start < FIRST_CJK else 2  # ideographs can be wrapped anywhere
    word_width = min(abs(first.rights[0] - first.lefts[0]), letters * line.size)
    if above.x1 + word_width + 1.2 * line.size < margin:
        return mid_sentence and len(above.text) > 25 and not line.fragments[0].starts_mono
    is_indented = line.x0 > above.x0 + 0.7 * line.size and (len(lines) > 1 or above.text.endswith(_SENTENCE_ENDS))
    is_outdented = line.x0 < above.x0 - 0.7 * line.size and len(lines) > 1
    hangs = len(lines) == 1 and ITEM.match(above.text)
    return mid_sentence or not (is_outdented or (is_indented and not hangs) or len(above.text) < 16)


def _is_code(line: Line) -> bool:
    """Its comment may be set in another font."""
    if not line.fragments[0].starts_mono:
        return False
    if line.mono > 0.85:
        return True
    words = line.text.split()
    comment = next((at for at, word in enumerate(words) if word in ("#", "##", "//", "/*")), len(words))
    return line.mono * len(words) >= comment


def _is_more_code(above: Line, line: Line) -> bool:
    is_commented = (
        line.fragments[0].starts_mono and line.y - above.y < 1.3 * line.size and (line.mono > 0.5 or "#" in line.text)
    )
    return line.y - above.y < 3.7 * line.size and (_is_code(line) or is_commented)


def _is_in_a_sentence(above: Line, line: Line) -> bool:
    return abs(line.x0 - above.x0) < 2 * line.size and len(above.text) > 50 and not above.text.endswith(_SENTENCE_ENDS)
