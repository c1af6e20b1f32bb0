"""Tables with no lines, whose cells only stand under one another."""

import re
from bisect import bisect_right
from itertools import pairwise

from .fragments import Fragment, Line, lines_of, unmarked
from .spelling import BULLETS

_LABEL = re.compile(rf"[{BULLETS}*–—-]|[(\[]?(?:\d{{1,3}}|[a-zA-Z]|[ivx]{{1,4}})[.)\]]|\[\w+\]")
_MAX_LOOSE_LINES = 8  # in a row, that show no columns
_LONG_LIST = 8  # lines

_Span = tuple[float, float]


def with_aligned_tables(lines: list[Line]) -> list[Line]:
    """Put one line in place of all those of each table."""
    done = []
    at = 0
    while at < len(lines):
        step = 1
        if len(lines[at].fragments) > 1:
            end, columns = _extent(lines, at)
            if end > at + 1 and (table := _table(lines[at:end], columns)):
                done.append(Line([table]))
                at = end
                continue
            if end - at > _LONG_LIST:  # Speed: or it would be tried from each of its lines
                step = end - at - 1
        done += lines[at : at + step]
        at += step
    return done


def rows_by_line(columns: list[list[Fragment]]) -> list[list[list[Fragment]]]:
    """Split some columns into rows. A line with nothing in its first column may go on with the row above."""
    column_of = {fragment: at for at, column in enumerate(columns) for fragment in column}
    lines = lines_of(column_of)
    pitches = [0, *(below.y - above.y for above, below in pairwise(lines))]  # from the line above
    with_first_cell = [at for at, line in enumerate(lines) if column_of[line.fragments[0]] == 0]
    row_pitches = sorted(pitches[at] for at in with_first_cell if at > 0)
    usual_pitch = row_pitches[len(row_pitches) // 2] if row_pitches else 0
    starts_row = _starts_above_first_cells(with_first_cell, pitches)

    rows: list[list[list[Fragment]]] = []
    for at, line in enumerate(lines):
        if not rows:
            is_new_row = True
        elif at in starts_row:
            is_new_row = starts_row[at]
        else:
            is_closer_than_a_row = pitches[at] < 0.85 * usual_pitch and len(line.fragments) < len(columns)
            overlaps = pitches[at] < 0.75 * line.size
            is_new_row = not (is_closer_than_a_row or overlaps or _is_wrapped_prose(line, rows[-1], column_of))
        if is_new_row:
            rows.append([[] for _ in columns])
        for each in line.fragments:
            rows[-1][column_of[each]].append(each)
    return rows


def _starts_above_first_cells(with_first_cell: list[int], pitches: list[float]) -> dict[int, bool]:
    """A first cell may stand halfway down its row, which then starts at the widest space since the last one.

    Return, for the lines from there down to the cell, whether each starts a row.
    """
    starts_row = {}
    for last, own in pairwise([0, *with_first_cell]):
        start = max(range(own, last, -1), key=pitches.__getitem__, default=own)
        if start < own and pitches[start] > 1.1 * max(pitches[start + 1 : own + 1]):
            for at in range(start, own + 1):
                starts_row[at] = at == start
    return starts_row


def _is_wrapped_prose(line: Line, row_above: list[list[Fragment]], column_of: dict[Fragment, int]) -> bool:
    for each in line.fragments:
        cell_above = row_above[column_of[each]]
        if not cell_above or len(cell_above[-1].words) <= 2:
            return False
    first = line.fragments[0]
    if column_of[first] > 0:
        return True
    return len(line.fragments) == 1 and unmarked(first.words[0])[:1].islower()


def _extent(lines: list[Line], start: int) -> tuple[int, list[_Span]]:
    """Take lines for as long as they keep to the same columns. Return where they end, and the columns."""
    columns = _widened([], lines[start])
    end = start + 1
    columns_at_end = columns
    for at in range(start + 1, len(lines)):
        line = lines[at]
        above = lines[at - 1]
        pitch = line.y - above.y
        if line.fragments[0].cells or pitch > 3.2 * line.size or at - end > _MAX_LOOSE_LINES:
            break
        wider = _widened(columns, line)
        if len(wider) < len(columns) or not 0.75 < line.size / above.size < 1.2 or _spans_columns(columns, line):
            break
        columns = wider
        is_wrapped = at == end and line.x0 > columns[0][1] and pitch < 1.5 * line.size
        if len(line.fragments) > 1 or is_wrapped:
            end = at + 1
            columns_at_end = columns
    return end, columns_at_end


def _widened(columns: list[_Span], line: Line) -> list[_Span]:
    merged: list[_Span] = []
    for x0, x1 in sorted([*columns, *((each.x0, each.x1) for each in line.fragments)]):
        if merged and x0 < merged[-1][1] + 0.4 * line.size:
            merged[-1] = merged[-1][0], max(x1, merged[-1][1])
        else:
            merged.append((x0, x1))
    return merged


def _spans_columns(columns: list[_Span], line: Line) -> bool:
    return any(sum(x0 < each.x1 and each.x0 < x1 for x0, x1 in columns) > 1 for each in line.fragments)


def _table(lines: list[Line], spans: list[_Span]) -> Fragment | None:
    full = [line for line in lines if len(line.fragments) > 1]
    needed = 2 if len(spans) > 2 else 3
    if len(spans) < 2 or len(full) < needed:
        return None
    if 2 * sum(line.mono > 0.9 for line in full) > len(full):  # it is mostly code
        return None
    starts = [x0 for x0, _ in spans]
    columns = [list[Fragment]() for _ in spans]
    for line in lines:
        for each in line.fragments:
            columns[bisect_right(starts, each.x0) - 1].append(each)
    if _only_looks_like_a_table(lines, columns):
        return None
    cells = [[lines_of(cell) for cell in row] for row in rows_by_line(columns)]
    if len(cells) < 2:
        return None
    first = lines[0].fragments[0]
    return Fragment([], [], [], starts[0], spans[-1][1], first.y, first.size, first.order, cells=cells)


def _only_looks_like_a_table(lines: list[Line], columns: list[list[Fragment]]) -> bool:
    is_a_list = len(columns) == 2 and all(_LABEL.fullmatch(unmarked(" ".join(each.words))) for each in columns[0])
    is_contents = any(". . ." in line.text or "...." in line.text for line in lines)
    is_code = all(line.fragments[0].starts_mono for line in lines)
    is_commented_code = is_code and any(each.words[0][0] in "#/" for each in columns[-1])
    is_sparse = sum(len(column) > 1 for column in columns) < max(2, len(columns) / 2)
    return is_a_list or is_contents or is_commented_code or is_sparse
