"""Tables with no lines, whose cells only stand under one another."""

import re
from bisect import bisect_right
from itertools import pairwise

from .fragments import Fragment, Row, rows_of, unmarked
from .spelling import BULLETS

_LABEL = re.compile(rf"[{BULLETS}*–—-]|[(\[]?(?:\d{{1,3}}|[a-zA-Z]|[ivx]{{1,4}})[.)\]]|\[\w+\]")
_Span = tuple[float, float]


def with_aligned_tables(rows: list[Row]) -> list[Row]:
    """Put one row in place of all those of each table."""
    done, at = [], 0
    while at < len(rows):
        end, columns = _extent(rows, at) if len(rows[at].fragments) > 1 else (at, [])
        if end > at + 1 and (table := _table(rows[at:end], columns)):
            done.append(Row([table]))
            at = end
        else:
            step = max(end - at - 1, 1) if end - at > 8 else 1  # or a long list would be tried from each of its lines
            done += rows[at : at + step]
            at += step
    return done


def rows_by_line(cells: list[list[Fragment]]) -> list[list[list[Fragment]]]:
    """Split some columns into rows. A line with nothing in its first column may go on with the row above."""
    columns = {fragment: at for at, cell in enumerate(cells) for fragment in cell}
    lines = rows_of(columns)
    pitches = [below.y - above.y for above, below in pairwise(lines)]
    between_rows = [pitch for pitch, line in zip(pitches, lines[1:], strict=True) if columns[line.fragments[0]] == 0]
    usual = sorted(between_rows)[len(between_rows) // 2] if between_rows else 0
    rows: list[list[list[Fragment]]] = []
    # A first cell may stand halfway down its row, which then starts at the widest space since the last one.
    firsts = [at for at, line in enumerate(lines) if columns[line.fragments[0]] == 0]
    early: dict[int, bool] = {}  # whether the line starts a row
    for last, own in pairwise([0, *firsts]):
        start = max(range(own, last, -1), key=lambda at: pitches[at - 1], default=own)
        if start < own and pitches[start - 1] > 1.1 * max(pitches[start:own]):
            early |= {at: at == start for at in range(start, own + 1)}
    for at, (line, pitch) in enumerate(zip(lines, [0, *pitches], strict=False)):
        starts = [unmarked(each.words[0])[:1] for each in line.fragments]
        lacks_first, is_alone = columns[line.fragments[0]] > 0, len(line.fragments) == 1
        after_prose = bool(rows) and all(
            (above := rows[-1][columns[each]]) and len(above[-1].words) > 2 for each in line.fragments
        )
        goes_on = pitch < 0.85 * usual and len(line.fragments) < len(cells)
        goes_on |= pitch < 0.75 * line.size or ((lacks_first or (is_alone and starts[0].islower())) and after_prose)
        if not rows or early.get(at, not goes_on):
            rows.append([[] for _ in cells])
        for each in line.fragments:
            rows[-1][columns[each]].append(each)
    return rows


def _extent(rows: list[Row], start: int) -> tuple[int, list[_Span]]:
    """Take rows for as long as they keep to the same columns."""
    columns = _with([], rows[start])
    end, sure = start + 1, columns
    for at in range(start + 1, len(rows)):
        row, above = rows[at], rows[at - 1]
        wider = _with(columns, row)
        if row.fragments[0].cells or row.y - above.y > 3.2 * row.size or len(wider) < len(columns) or at - end > 8:
            break
        if not 0.75 < row.size / above.size < 1.2 or _merges(columns, row):
            break
        columns, is_wrapped = wider, row.x0 > wider[0][1] and row.y - above.y < 1.5 * row.size and at == end
        if len(row.fragments) > 1 or is_wrapped:
            end, sure = at + 1, columns
    return end, sure


def _with(columns: list[_Span], row: Row) -> list[_Span]:
    merged: list[_Span] = []
    for x0, x1 in sorted([*columns, *((each.x0, each.x1) for each in row.fragments)]):
        if merged and x0 < merged[-1][1] + 0.4 * row.size:
            merged[-1] = merged[-1][0], max(x1, merged[-1][1])
        else:
            merged.append((x0, x1))
    return merged


def _merges(columns: list[_Span], row: Row) -> bool:
    return any(sum(x0 < each.x1 and each.x0 < x1 for x0, x1 in columns) > 1 for each in row.fragments)


def _table(rows: list[Row], columns: list[_Span]) -> Fragment | None:
    full = [row for row in rows if len(row.fragments) > 1]
    if (
        len(columns) < 2
        or len(full) < (2 if len(columns) > 2 else 3)
        or 2 * sum(row.mono > 0.9 for row in full) > len(full)
    ):
        return None
    starts, cells = [x0 for x0, _ in columns], [list[Fragment]() for _ in columns]
    for each in (each for row in rows for each in row.fragments):
        cells[bisect_right(starts, each.x0) - 1].append(each)
    is_a_list = len(columns) == 2 and all(_LABEL.fullmatch(unmarked(" ".join(each.words))) for each in cells[0])
    is_contents = any(". . ." in row.text or "...." in row.text for row in rows)
    is_commented_code = all(row.fragments[0].starts_mono for row in rows) and any(
        each.words[0][0] in "#/" for each in cells[-1]
    )
    if is_a_list or is_contents or is_commented_code or sum(len(cell) > 1 for cell in cells) < max(2, len(cells) / 2):
        return None
    table = [[rows_of(cell) for cell in row] for row in rows_by_line(cells)]
    first = rows[0].fragments[0]
    return (
        Fragment([], [], [], starts[0], columns[-1][1], first.y, first.size, first.order, cells=table)
        if len(table) > 1
        else None
    )
