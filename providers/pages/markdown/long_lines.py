"""Cutting one line that is longer than a piece may be: a paragraph, a line of code or a table's row."""

import re
from collections.abc import Iterator

_SENTENCE_ENDS = (". ", "? ", "! ", "。")
# This only steers a cut away from what looks like a link or a code span. Nothing is lost where it is wrong.
_UNBROKEN = re.compile(r"\[[^\[\]]{0,300}+\]\([^\s()]*+\)?|`[^`]{1,200}+`")
_LOOKAHEAD = 400  # characters, to see the end of a link that starts before the cut
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_LEAST_ROOM_FOR_CELLS = 8
_BORDERS = 12  # characters that a column adds to a table of one row
_LONGEST_NAME = 60  # of a column, for it to be repeated with each value


def cut_in_a_line(text: str, start: int, end: int) -> int:
    """Cut after a sentence, or else a word, and not inside a link if that can be helped."""
    fitting = text[start:end]
    masked = _UNBROKEN.sub(lambda whole: "x" * len(whole[0]), text[start : end + _LOOKAHEAD])[: len(fitting)]
    after_sentence = max(masked.rfind(mark) + len(mark) for mark in _SENTENCE_ENDS)
    after_word = masked.rfind(" ") + 1
    after_word_in_link = fitting.rfind(" ") + 1
    too_short = max(len(fitting) // 3, 2)
    for length in (after_sentence, after_word, after_word_in_link):
        if length > too_short:
            return start + length
    return end


def split_row(row: str, room: int) -> Iterator[str]:
    """Give a long row as several, in which each cell's text stays in its column."""
    margin = row[: len(row) - len(row.lstrip(" >"))]
    cells = cells_of(row.removeprefix(margin))
    borders = len(" | ") * len(cells) + 1
    room_for_cells = room - len(margin) - borders
    if room_for_cells < _LEAST_ROOM_FOR_CELLS:
        for at in range(0, len(row), room):
            yield row[at : at + room]
        return
    for part in _split_cells(cells, room_for_cells):
        yield f"{margin}| {' | '.join(part)} |"


def can_be_split_by_columns(header: str, limit: int) -> bool:
    return max(map(len, cells_of(header.lstrip(" >")))) <= min(limit // 8, _LONGEST_NAME) and limit > 10 * _BORDERS


def narrow_tables(names: list[str], cells: list[str], limit: int, *, with_empty_cells: bool = False) -> Iterator[str]:
    """Give one row as tables of a few columns. Each starts with the row's label."""
    pairs = [(name, cell) for name, cell in zip(names, cells, strict=False) if cell or with_empty_cells]
    label = [pairs.pop(0)] if len(pairs) > 1 and 0 < len(cells[0]) <= limit // 8 else []
    # After a rank or another number comes the row's name.
    is_numbered = label and len(pairs) > 1 and not _has_letters(cells[0])
    if is_numbered and _has_letters(cells[1]) and len(cells[1]) <= limit // 8:
        label.append(pairs.pop(0))
    groups, left = [list(label)], limit // 2
    for name, cell in pairs:
        size = len(name) + len(cell) + _BORDERS
        if size > left and len(groups[-1]) > len(label):
            groups.append(list(label))
            left = limit // 2
        groups[-1].append((name, cell))
        left -= size
    for group in filter(None, groups):
        head, row = (f"| {' | '.join(texts)} |" for texts in zip(*group, strict=True))
        head += f"\n|{' --- |' * len(group)}\n"
        for part in [row] if len(head + row) <= limit else split_row(row, limit - len(head)):
            yield head + part


def _has_letters(cell: str) -> bool:
    return any(map(str.isalpha, cell))


def cells_of(row: str) -> list[str]:
    cells = [cell.strip() for cell in _CELL_BORDER.split(row.removeprefix("|"))]
    if len(cells) > 1 and not cells[-1]:
        cells.pop()
    return cells


def _split_cells(cells: list[str], room: int) -> Iterator[list[str]]:
    blank = [""] * len(cells)
    first_column = 0
    # Short first cells are repeated, so that each part says which row it is of.
    for_labels = room // 4
    while first_column < min(len(cells) - 1, 2) and len(cells[first_column]) <= for_labels:
        if first_column and not _has_letters(cells[first_column]):
            break
        blank[first_column] = cells[first_column]
        room -= len(cells[first_column])
        for_labels -= len(cells[first_column])
        first_column += 1
    part = list(blank)
    left = room
    for column in range(first_column, len(cells)):
        cell = cells[column]
        at = 0
        while at < len(cell):
            if len(cell) - at > left and left < room // 2:
                yield part
                part = list(blank)
                left = room
            stop = _end_of_what_fits(cell, at, left)
            part[column] = cell[at:stop].strip()
            if stop == len(cell):
                left -= stop - at
            else:
                left = 0
            at = stop
    yield part


def _end_of_what_fits(cell: str, start: int, room: int) -> int:
    if len(cell) - start <= room:
        return len(cell)
    stop = cut_in_a_line(cell, start, start + room)
    # Parted from its backslash, a bar would end the cell.
    if cell[stop - 1 : stop + 1] == "\\|":
        return stop - 1
    return stop
