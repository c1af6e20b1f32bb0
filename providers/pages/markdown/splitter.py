"""Splitting a block of Markdown that is too long for a chunk or a passage.

The pieces hold all of the text, in order. Each is valid by itself, so a piece of a table has the header row and a piece
of a code block has the fence.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .elements import Fence, Table
from .long_lines import can_be_split_by_columns, cells_of, cut_in_a_line, narrow_tables, split_row
from .scanner import FEW_STEPS, Scanner

# A row with only its first cell filled. In a table of two columns, that is as likely a row that lacks its value.
_GROUP_LABEL = re.compile(r"(?m)^[ >]*+\| [^|\n]*[^|\s] \|(?: *+\|){2,}+\n")
_ROW_ENDING = 20  # characters, by which the end of a part of a row is found again in the source


class Piece(NamedTuple):
    """`text` is the source from `start` to `end`, with what it needs to stand alone."""

    start: int
    end: int
    text: str


def pieces(scanner: Scanner, start: int, end: int, limit: int) -> Iterator[Piece]:
    """Split one block. No piece's text is longer than `limit`, and none is empty."""
    whole = standing_alone(scanner.text[start:end])
    if len(whole) <= limit:
        if whole:
            yield Piece(start, end, whole)
        return
    for piece in _joined(scanner.text, _pieces_by_kind(scanner, start, end, limit), limit):
        text = standing_alone(piece.text)
        if text:
            yield piece._replace(text=text)


def standing_alone(text: str) -> str:
    """Take off the indent of its first line, which Markdown would take for code once the list around it is gone."""
    text = re.sub(r"\A\s*\n", "", text).rstrip()
    indent = len(text) - len(text.lstrip(" "))
    if not indent:
        return text
    return re.sub(rf"(?m)^ {{1,{indent}}}", "", text)


def cut_between_blocks(text: str, start: int, end: int) -> int:
    """Where to end a part instead of `end`. A block that fills over half of the room is cut at a line, or a word."""
    blocks = Scanner(text, FEW_STEPS).blocks(start, end)
    last_block = max((block_start for block_start, _ in blocks), default=start)
    last_line = text.rfind("\n", start, end) + 1
    last_word = text.rfind(" ", start, end) + 1
    for cut in (last_block, last_line, last_word):
        if cut > (start + end) // 2:
            return cut
    return end


def _joined(text: str, parts: Iterator[Piece], limit: int) -> Iterator[Piece]:
    """The lines, small tables and short code blocks of a long list go together, as far as they fit."""

    def is_verbatim(piece: Piece) -> bool:
        return piece.text == text[piece.start : piece.end]

    waiting = None
    for piece in parts:
        if waiting and is_verbatim(waiting) and is_verbatim(piece) and piece.end - waiting.start <= limit:
            waiting = _verbatim(text, waiting.start, piece.end)
            continue
        if waiting:
            yield waiting
        waiting = piece
    if waiting:
        yield waiting


def _verbatim(text: str, start: int, end: int) -> Piece:
    return Piece(start, end, text[start:end])


def _pieces_by_kind(scanner: Scanner, start: int, end: int, limit: int) -> Iterator[Piece]:
    text = scanner.text
    for element in scanner.fences_and_tables(start, end):
        yield from _pieces_of_prose(text, start, element.start, limit)
        if element.end - element.start <= limit:
            yield _verbatim(text, element.start, element.end)
        elif isinstance(element, Fence):
            yield from _pieces_of_code(text, element, limit)
        else:
            yield from _pieces_of_table(text, element, limit)
        start = element.end
    yield from _pieces_of_prose(text, start, end, limit)


def _end_of_whole_lines(text: str, start: int, end: int, room: int) -> int:
    """Return where the lines that fit in the room end. That is `start` if not even the first one fits."""
    if end - start <= room:
        return end
    return max(text.rfind("\n", start, start + room) + 1, start)


def _pieces_of_prose(text: str, start: int, end: int, limit: int) -> Iterator[Piece]:
    if start == end:
        yield _verbatim(text, start, end)
    while start < end:
        stop = _end_of_whole_lines(text, start, end, limit)
        if stop == start:
            stop = cut_in_a_line(text, start, start + limit)
        yield _verbatim(text, start, stop)
        start = stop


def _pieces_of_code(text: str, fence: Fence, limit: int) -> Iterator[Piece]:
    # A list's bullet is given once, and an indent stands for it in the later pieces.
    margin = re.sub(r"[^>\t]", " ", fence.margin)
    opening = text[fence.start : fence.body_start]
    later_opening = f"{margin}{fence.marker}{fence.info}\n"
    closing = f"{margin}{fence.marker}\n"
    overhead = len(later_opening) + len(closing)
    if overhead > limit // 2:  # There is no room to be valid.
        yield from _pieces_of_prose(text, fence.start, fence.end, limit)
        return
    room = limit - overhead - len("\n")
    piece_start = fence.start
    at = fence.body_start
    while at < fence.body_end:
        # The rest of a line that was cut has no margin in the source.
        added_margin = ""
        if text[at - 1] != "\n":
            added_margin = margin[: room // 2]
        stop = _end_of_whole_lines(text, at, fence.body_end, room - len(added_margin))
        if stop == at:
            stop = cut_in_a_line(text, at, at + max(room - len(added_margin), 1))
        code = text[at:stop].removesuffix("\n")
        piece_end = stop
        if stop == fence.body_end:
            piece_end = fence.end
        yield Piece(piece_start, piece_end, f"{opening}{added_margin}{code}\n{closing}")
        opening = later_opening
        piece_start = piece_end
        at = stop


def _pieces_of_table(text: str, table: Table, limit: int) -> Iterator[Piece]:
    header = _header_without_bullet(table)
    head = text[table.start : table.body_start]
    later_head = f"{header}\n{table.delimiter}\n"
    longest_head = limit - limit // 4
    if len(later_head) > longest_head and can_be_split_by_columns(header, limit):
        yield from _pieces_by_columns(text, table, header, limit)
        return
    if len(later_head) > longest_head:
        # The header is given once, as a row, and the pieces have a blank one.
        blank_header = re.sub(r"[-:]+", "", table.delimiter).replace("  ", " ")
        head = later_head = f"{blank_header}\n{table.delimiter}\n"
        if len(head) <= limit // 2:
            for row in split_row(header, limit - len(head)):
                yield Piece(table.start, table.start, head + row)
    overhead = max(len(head), len(later_head))
    if overhead > longest_head:  # There is no room to be valid.
        yield from _pieces_of_prose(text, table.start, table.end, limit)
        return
    for rows in _pieces_of_rows(text, table, limit - overhead):
        yield rows._replace(text=head + rows.text)
        head = later_head


def _pieces_by_columns(text: str, table: Table, header: str, limit: int) -> Iterator[Piece]:
    """A wide table is given a row at a time, as narrow tables that each have their own names."""
    names = cells_of(header.lstrip(" >"))
    piece_start, at = table.start, table.body_start
    # The name of a column that is empty all the way down would be in no piece, so such names are given first.
    is_filled = [False] * len(names)
    for row in text[at : table.end].splitlines():
        for column, cell in enumerate(cells_of(row.strip().lstrip(" >"))[: len(names)]):
            is_filled[column] |= bool(cell)
    unused = [name for name, filled in zip(names, is_filled, strict=True) if not filled]
    for part in narrow_tables(unused, [""] * len(unused), limit, with_empty_cells=True):
        yield Piece(piece_start, piece_start, part)
    while at < table.end:
        stop = text.find("\n", at, table.end) + 1 or table.end
        for part in narrow_tables(names, cells_of(text[at:stop].strip().lstrip(" >")), limit):
            yield Piece(piece_start, stop, part)
            piece_start = stop
        at = stop


def _header_without_bullet(table: Table) -> str:
    """If the table opens a list's item, give its header the margin of the row below in place of the bullet."""
    width = len(table.delimiter) - len(table.delimiter.lstrip(" >"))
    if "|" in table.header[:width]:
        return table.header
    return table.delimiter[:width] + table.header[width:]


def _pieces_of_rows(text: str, table: Table, room: int) -> Iterator[Piece]:
    """These have no head yet, but the first one's place in the source takes in the table's."""
    piece_start = table.start
    at = table.body_start
    label = ""  # the row that names the group of rows in hand
    while at < table.end:
        if _GROUP_LABEL.match(text, at, table.end):
            label = ""
        stop = _end_of_whole_lines(text, at, table.end, room - len(label))
        if stop > at:
            parts = [label + text[at:stop]]
        else:
            stop = text.find("\n", at, table.end) + 1 or table.end
            parts = [label + part for part in split_row(text[at:stop].rstrip(), room - len(label))]
        for found in _GROUP_LABEL.findall(text, at, stop):
            label = found if len(found) <= room // 3 else ""
        # The rows that one row has become share its place in the source, each about as far as its text goes.
        for part in parts[:-1]:
            ending = part.strip(" >|")[-_ROW_ENDING:]
            piece_end = min(text.find(ending, piece_start, stop) + _ROW_ENDING, stop)
            piece_end = max(piece_end, piece_start)
            yield Piece(piece_start, piece_end, part)
            piece_start = piece_end
        if parts:
            yield Piece(piece_start, stop, parts[-1])
            piece_start = stop
        at = stop
