"""Which of a table's lines make one row, where no rule says so."""

from itertools import pairwise
from statistics import median

from .figures import is_a_figure
from .fragments import Fragment, Line, Span, lines_of, unmarked

Row = list[list[Fragment]]  # those of each column


def rows_by_line(columns: Row, spans: list[Span]) -> list[Row]:
    column_of = {fragment: at for at, column in enumerate(columns) for fragment in column}
    lines = lines_of(column_of)
    rows: list[Row] = []
    for line, starts_a_row in zip(lines, _starts(lines, column_of, spans), strict=True):
        if starts_a_row:
            rows.append([[] for _ in columns])
        for each in line.fragments:
            rows[-1][column_of[each]].append(each)
    return rows


def _starts(lines: list[Line], column_of: dict[Fragment, int], spans: list[Span]) -> list[bool]:
    cells = [{column_of[each]: each for each in line.fragments} for line in lines]
    pitches = [0, *(below.y - above.y for above, below in pairwise(lines))]  # from the line above
    has_figures = [any(column and is_a_figure(each) for column, each in own.items()) for own in cells]
    if sum(has_figures) > 1 and 3 * sum(has_figures) > len(lines):
        return _starts_by_figures(cells, pitches, has_figures, spans)

    with_first_cell = [at for at, own in enumerate(cells) if 0 in own]
    usual_pitch = median([pitches[at] for at in with_first_cell if at > 0] or [0])
    known = _starts_above_first_cells(with_first_cell, pitches)
    wide_pitch = sorted(pitches)[len(pitches) * 4 // 5]
    starts, above = [], dict[int, Fragment]()
    for at, (line, own) in enumerate(zip(lines, cells, strict=True)):
        is_closer_than_a_row = pitches[at] < 0.85 * usual_pitch and len(own) < len(spans)
        is_wrapped = _is_wrapped(own, above, has_room=pitches[at] < 0.85 * wide_pitch)
        goes_on = is_closer_than_a_row or pitches[at] < 0.75 * line.size or is_wrapped
        starts.append(at == 0 or known.get(at, not goes_on))
        above = own if starts[-1] else above | own
    return starts


def _starts_by_figures(
    cells: list[dict[int, Fragment]], pitches: list[float], has_figures: list[bool], spans: list[Span]
) -> list[bool]:
    """A number is never wrapped, so each line with one is a row. Another goes with a neighbour, or heads a group."""
    starts = [True] * len(cells)
    if len(cells) > 1 and not has_figures[0] and 0 not in cells[0] and cells[0].keys() <= cells[1].keys():
        starts[1] = len(cells) > 2 and pitches[1] >= max(pitches[2:6])
    for at in range(1, len(cells)):
        above, own = cells[at - 1], cells[at]
        first = next(iter(own.values()))
        if not starts[at]:
            continue
        if pitches[at] < 0.78 * first.size and above.keys().isdisjoint(own):  # one of them is halfway down its row
            starts[at] = False
        elif has_figures[at] and has_figures[at - 1]:
            continue
        elif not has_figures[at] and 0 not in own:
            following = pitches[at + 1] if at + 1 < len(cells) else pitches[at]
            # In a spreadsheet, the values stand at the foot of a cell of several lines.
            is_a_top = at + 1 < len(cells) and pitches[at] > 1.03 * following
            starts[at] = is_a_top
            if starts[at]:
                starts[at + 1] = False
        elif 0 in own and 0 in above and pitches[at] < 1.45 * first.size:
            below = cells[at + 1].get(0) if at + 1 < len(cells) else None
            starts[at] = not _label_goes_on(above[0], first, below, spans[0][1], ends_its_row=has_figures[at - 1])
    return starts


def _label_goes_on(above: Fragment, own: Fragment, below: Fragment | None, edge: float, *, ends_its_row: bool) -> bool:
    if bool(above.bold) != bool(own.bold) or above.words[-1].endswith(":"):
        return False
    start = unmarked(own.words[0])[:1]
    is_indented = own.x0 > above.x0 + 0.3 * own.size
    had_no_room = above.x1 + own.rights[0] - own.lefts[0] > edge
    if start.islower() or start == "(":
        return (is_indented or had_no_room or not unmarked(above.words[0])[:1].islower()) and own.x0 > above.x0 - 1
    is_a_group = below is not None and below.x0 > own.x0 - 0.3 * own.size
    return had_no_room and is_indented and not is_a_group and (ends_its_row or len(above.words) > 2)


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


def _is_wrapped(own: dict[int, Fragment], above: dict[int, Fragment], *, has_room: bool) -> bool:
    """`has_room` says that other lines stand further apart, as rows would."""
    if not own.keys() <= above.keys():
        return False
    goes_on = [unmarked(each.words[0])[:1].islower() for each in own.values()]
    is_under_prose = all(len(above[column].words) > 2 for column in own)
    if 0 not in own:
        return is_under_prose or all(goes_on)
    goes_on_from_a_capital = len(above[0].words) > 1 and not unmarked(above[0].words[0])[:1].islower()
    return goes_on[0] and ((len(own) == 1 and is_under_prose) or (goes_on_from_a_capital and has_room))


def holds_several_rows(band: Row, spans: list[Span]) -> bool:
    """For what is between two rules. Its lines are rows unless they are the wrapped text of one."""
    cells = [(lines_of(cell), span) for cell, span in zip(band, spans, strict=True) if cell]
    if len(cells) < 2 or len(cells[0][0]) < 2:
        return False
    labels = cells[0][0]
    for lines, _ in cells[1:]:
        values = [line for line in lines if is_a_figure(line.fragments[0]) and line.plain[0] not in "(["]
        level = [line for line in values if any(abs(line.y - label.y) < line.size / 2 for label in labels)]
        if len(level) > 1 and len(values) > len(lines) / 2 and not values[0].plain.endswith(("-", "–", "/")):
            return True
    if any(len(lines) != len(labels) for lines, _ in cells) or len(labels) < 3:
        return False
    return not any(_is_a_paragraph(lines, span) for lines, span in cells)


def _is_a_paragraph(lines: list[Line], span: Span) -> bool:
    """Whether at some line's end there was no room for the next word."""
    room = span[1] - span[0] - lines[0].size
    for above, below in pairwise(lines):
        first = below.fragments[0]
        if " " in above.text and above.x1 - above.x0 + first.rights[0] - first.lefts[0] > room:
            return True
    return False
