"""From a column's lines to paragraphs, items of lists, code and tables."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain, pairwise, repeat

from .fragments import Row, unmarked
from .spelling import BULLETS, LINE_END_HYPHENS

ITEM = re.compile(rf"(?:[{BULLETS}] ?|[*–-] )(?=[^.])|(?P<number>\d{{1,3}})[.)] ")
_ENDS = tuple(".!?:。！？")
_MAX_INDENT = 200


class Kind(Enum):
    TEXT = auto()
    CODE = auto()
    TABLE = auto()
    HEADING = auto()


@dataclass(slots=True, eq=False)
class Block:
    kind: Kind
    rows: list[Row]
    page: int
    level: int = 0
    title: str = ""  # of a heading that the page does not draw
    opens_column: bool = False


def line_pitch(columns: list[list[Row]], body_size: float) -> float:
    """Return the usual distance between two lines of a paragraph, as a multiple of their size."""
    pitches = Counter(
        round((below.y - above.y) / above.size, 1)
        for rows in columns for above, below in pairwise(rows)
        if abs(above.size - body_size) < 0.5 and len(above.text) > 40 and below.text[:1].islower()
    )  # fmt: skip
    return min(max(max(pitches, key=pitches.__getitem__, default=1.25), 1.1), 2.5)


def blocks_of(rows: list[Row], page: int, pitch: float) -> list[Block]:
    blocks: list[Block] = []
    for run in _runs(rows, pitch):
        margin, above = max([row.x1 for row in run]), None
        for row in run:
            last = blocks[-1] if blocks else None
            goes_on = bool(above and last and last.kind is Kind.TEXT and _goes_on(last.rows, row, margin))
            if row.fragments[0].cells:
                blocks.append(Block(Kind.TABLE, [row], page))
            elif last and last.kind is Kind.CODE and _is_more_code(last.rows[-1], row):
                last.rows.append(row)
            elif _is_code(row) and not (goes_on and last and _is_in_a_sentence(last.rows[-1], row)):
                blocks.append(Block(Kind.CODE, [row], page))
            elif goes_on and last:
                last.rows.append(row)
            else:
                blocks.append(Block(Kind.TEXT, [row], page))
            above = row
    for first in blocks[:1]:
        first.opens_column = True
    return blocks


def rejoined(blocks: list[Block]) -> list[Block]:
    """Put together a paragraph that runs on into the next column or page, past any footnotes."""
    kept: list[Block] = []
    for block in blocks:
        if block.opens_column and block.kind is Kind.TEXT and not ITEM.match(start := block.rows[0].plain):
            size = block.rows[0].size
            before = next((each for each in kept[:-12:-1] if not each.rows or each.rows[0].size > size - 0.4), None)
            if (
                before
                and before.kind is Kind.TEXT
                and abs(before.rows[-1].size - size) < 0.4
                and before.page >= block.page - 1
            ):
                end = before.rows[-1].text
                is_cut = end[-1] in LINE_END_HYPHENS or (
                    len(before.rows) > 1 and len(end) > 15 and not end.endswith(_ENDS)
                )
                if is_cut and (start[0].islower() or (start[0].isalpha() and not start[0].isupper())):
                    before.rows += block.rows
                    continue
        if block.opens_column and block.kind is Kind.TABLE and kept and kept[-1].kind is Kind.TABLE:
            _carry_header(kept[-1].rows[0], block.rows[0])
        kept.append(block)
    return kept


def _carry_header(before: Row, rest: Row) -> None:
    """For a table that goes on over the page."""
    earlier, cells = before.fragments[0].cells or [], rest.fragments[0].cells or []
    header, first = ([[line.plain for line in cell] for cell in table[0]] for table in (earlier, cells))
    if len(header) == len(first) and header[0] != first[0] and abs(before.x0 - rest.x0) < rest.size:
        cells.insert(0, earlier[0])


def code_of(rows: list[Row]) -> str:
    """Each word in its column, and each blank line kept."""
    widths = sorted((right - left) / len(word) for row in rows[:20] for word, left, right in _placed(row)[:3])
    width, edge = max(widths[len(widths) // 2], 1), min(row.x0 for row in rows)
    pitch = max(min((below.y - above.y for above, below in pairwise(rows)), default=1), rows[0].size)
    lines = []
    for above, row in zip([rows[0], *rows], rows, strict=False):
        line, end = "", edge
        for word, left, right in _placed(row):
            line += " " * min(max(round((left - end) / width), bool(line)), _MAX_INDENT) + word
            end = right
        lines += [""] * (row.y - above.y > 1.4 * min(pitch, 1.4 * row.size)) + [line]
    return re.sub(f"[{LINE_END_HYPHENS}]", "-", unmarked("\n".join(lines)))


def _placed(row: Row) -> list[tuple[str, float, float]]:
    """A right-to-left fragment may have more words than places."""
    placed: list[tuple[str, float, float]] = []
    for each in row.fragments:
        placed += zip(each.words, chain(each.lefts, repeat(each.x1)), chain(each.rights, repeat(each.x1)), strict=False)
    return placed


def _runs(rows: list[Row], pitch: float) -> list[list[Row]]:
    """Lines of one size with no space between them."""
    cuts, spacing = [], 0.0  # of the run in hand, which may be set looser than the rest
    for at, (above, row) in enumerate(pairwise(rows), 1):
        gap = (row.y - above.y) / max(row.size, above.size)
        runs_on = gap < 2.2 and len(above.text) > 40 and row.text[0:1].islower() and not above.text.endswith(_ENDS)
        if abs(row.size - above.size) > 0.11 * row.size or (
            gap > max(pitch * 1.1 + 0.06, spacing + 0.03) and not runs_on
        ):
            cuts.append(at)
            spacing = 0
        elif runs_on and not (spacing or row.mono or above.mono):
            spacing = gap
    return [rows[start:end] for start, end in pairwise([0, *cuts, len(rows)])]


def _goes_on(lines: list[Row], row: Row, margin: float) -> bool:
    above, first = lines[-1], row.fragments[0]
    if row.fragments[0].cells or above.text.count(" .") > 3 or "...." in above.text:
        return False
    start = row.text if row.text < "\uffff" else row.plain
    mid_sentence = start[0].islower() and not above.text.endswith(_ENDS)
    if (item := ITEM.match(start)) and (not item["number"] or above.text.endswith(_ENDS) or ITEM.match(lines[0].text)):
        return False
    if above.text[-1] in LINE_END_HYPHENS:
        return True
    if above.bold != row.bold and not mid_sentence:
        return False
    # If the next word would have fitted on the line above, that line was ended on purpose.
    word = min(abs(first.rights[0] - first.lefts[0]), (len(first.words[0]) if start < "\u2e80" else 2) * row.size)
    if above.x1 + word + 1.2 * row.size < margin:
        return mid_sentence and len(above.text) > 25 and not row.fragments[0].starts_mono
    is_indented = row.x0 > above.x0 + 0.7 * row.size and (len(lines) > 1 or above.text.endswith(_ENDS))
    is_outdented = row.x0 < above.x0 - 0.7 * row.size and len(lines) > 1
    hangs = len(lines) == 1 and ITEM.match(above.text)
    return mid_sentence or not (is_outdented or (is_indented and not hangs) or len(above.text) < 16)


def _is_code(row: Row) -> bool:
    """Its comment may be set in another font."""
    if not row.fragments[0].starts_mono or row.mono > 0.85:
        return row.fragments[0].starts_mono
    words = row.text.split()
    comment = next((at for at, word in enumerate(words) if word in ("#", "##", "//", "/*")), len(words))
    return row.mono * len(words) >= comment


def _is_more_code(above: Row, row: Row) -> bool:
    is_commented = (
        row.fragments[0].starts_mono and row.y - above.y < 1.3 * row.size and (row.mono > 0.5 or "#" in row.text)
    )
    return row.y - above.y < 3.7 * row.size and (_is_code(row) or is_commented)


def _is_in_a_sentence(above: Row, row: Row) -> bool:
    return abs(row.x0 - above.x0) < 2 * row.size and len(above.text) > 50 and not above.text.endswith(_ENDS)
