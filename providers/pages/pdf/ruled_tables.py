"""Tables whose cells have lines between them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

from .aligned_tables import rows_by_line
from .fragments import Box, Fragment, lines_of

_NEAR = 2.5  # points, within which two rules touch
_SHORTEST_RULE = 6  # points
_MAX_RULES = 400
_MAX_CELL_LINES = 30


class _Rule(NamedTuple):
    """A horizontal or vertical line."""

    place: float
    start: float
    end: float


class _Grid(NamedTuple):
    across: set[_Rule]
    down: list[_Rule]


def with_ruled_tables(fragments: list[Fragment], rules: list[Box], turn: int) -> list[Fragment]:
    """Put one fragment in place of all those of each table."""
    across = _merged([((y0 + y1) / 2, x0, x1) for x0, y0, x1, y1 in rules if x1 - x0 > y1 - y0])
    down = _merged([((x0 + x1) / 2, y0, y1) for x0, y0, x1, y1 in rules if x1 - x0 <= y1 - y0])
    if len(across) < 2 or not down or max(len(across), len(down)) > _MAX_RULES:
        return fragments
    for grid in _grids(across, down):
        xs = _borders(grid.down, grid.across)
        ys = _borders(grid.across, grid.down)
        if len(xs) <= 2:
            continue
        box = Box(xs[0], ys[0], xs[-1], ys[-1])
        inside = [
            each
            for each in fragments
            if each.turn == turn and not each.cells and box.holds((each.x0 + each.x1) / 2, each.y - each.size / 3)
        ]
        if inside and (table := _table(inside, xs, ys, grid.down)):
            taken = set(inside)
            fragments = [*(each for each in fragments if each not in taken), table]
    return fragments


def _borders(rules: Collection[_Rule], crossing: Collection[_Rule]) -> list[float]:
    """A table may have no frame, so the ends of the crossing rules count too."""
    ends = [min(rule.start for rule in crossing), max(rule.end for rule in crossing)]
    return _places([rule.place for rule in rules] + ends)


def _merged(pieces: list[tuple[float, float, float]]) -> list[_Rule]:
    """A rule is often drawn a cell at a time."""
    places = _places([place for place, _, _ in pieces])
    by_place = defaultdict(list)
    for place, start, end in pieces:
        by_place[places[bisect_right(places, place) - 1]].append((start, end))
    merged: list[_Rule] = []
    for place, parts in by_place.items():
        for start, end in sorted(parts):
            if merged and merged[-1].place == place and start <= merged[-1].end + _NEAR:
                merged[-1] = _Rule(place, merged[-1].start, max(end, merged[-1].end))
            else:
                merged.append(_Rule(place, start, end))
    return [rule for rule in merged if rule.end - rule.start > _SHORTEST_RULE]


def _places(values: list[float]) -> list[float]:
    places: list[float] = []
    for value in sorted(values):
        if not places or value - places[-1] > _NEAR:
            places.append(value)
    return places


def _grids(across: list[_Rule], down: list[_Rule]) -> list[_Grid]:
    """The groups of rules that touch one another."""
    grids: list[_Grid] = []
    for rule in down:
        x, top, bottom = rule
        met = {
            each
            for each in across
            if top - _NEAR <= each.place <= bottom + _NEAR and each.start - _NEAR <= x <= each.end + _NEAR
        }
        if not met:
            continue
        joined = _Grid(set(met), [rule])
        apart = []
        for grid in grids:
            if met.isdisjoint(grid.across):
                apart.append(grid)
            else:
                joined.across.update(grid.across)
                joined.down.extend(grid.down)
        grids = [*apart, joined]
    return grids


def _table(inside: list[Fragment], xs: list[float], ys: list[float], down: list[_Rule]) -> Fragment | None:
    rows = _ruled_rows(inside, xs, ys, down)
    # Where only the head is ruled off, each line of the body is a row.
    if len(rows) <= 3:
        rows = [row for band in rows for row in (rows_by_line(band) if _has_many_rows(band) else [band])]
    used_columns = [at for at in range(len(xs) - 1) if any(row[at] for row in rows)]
    cells = [[lines_of(row[at]) for at in used_columns] for row in rows]
    filled = [sum(map(bool, row)) for row in cells]
    if sum(count > 1 for count in filled) < 2 or sum(filled) < 0.3 * len(cells) * len(used_columns):
        return None  # a frame, or a chart
    if max(len(cell) for row in cells for cell in row) > _MAX_CELL_LINES:
        return None  # the page's columns have a line between them
    first = min(inside, key=lambda each: each.y)
    order = min(each.order for each in inside)
    return Fragment([], [], [], xs[0], xs[-1], first.y, first.size, order, first.turn, cells=cells)


def _ruled_rows(
    inside: list[Fragment], xs: list[float], ys: list[float], down: list[_Rule]
) -> list[list[list[Fragment]]]:
    """Put the fragments in their cells, cutting each where a rule crosses it. Empty rows are left out."""
    rows: list[list[list[Fragment]]] = [[[] for _ in xs[1:]] for _ in ys[1:]]
    for each in inside:
        y = each.y - each.size / 3
        row = rows[_interval_of(y, ys)]
        walls = sorted(x for x, top, bottom in down if top <= y <= bottom)  # a cell may span columns
        middles = [(left + right) / 2 for left, right in zip(each.lefts, each.rights, strict=True)]
        cuts = {0, len(middles), *(bisect_left(middles, wall) for wall in walls)}
        for start, end in pairwise(sorted(cuts)):
            walls_before = bisect_right(walls, middles[start])
            left_wall = walls[walls_before - 1] if walls_before else xs[0]
            row[_interval_of(left_wall + _NEAR, xs)].append(each.part(start, end))
    return [row for row in rows if any(row)]


def _interval_of(value: float, borders: list[float]) -> int:
    """A value beyond the borders belongs to the first interval or the last."""
    return min(max(bisect_right(borders, value) - 1, 0), len(borders) - 2)


def _has_many_rows(band: list[list[Fragment]]) -> bool:
    counts = [len(lines_of(cell)) for cell in band if cell]
    return len(counts) > 1 and min(counts[:2]) > 1 and (counts[0] == counts[1] or min(counts[:2]) > 2)
