"""Tables whose cells have lines between them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import pairwise

from .aligned_tables import rows_by_line
from .fragments import Box, Fragment, rows_of

_NEAR, _MAX_LINES = 2.5, 400

_Line = tuple[float, float, float]  # where it is, and from where to where it runs


def with_ruled_tables(fragments: list[Fragment], rules: list[Box], turn: int) -> list[Fragment]:
    """Put one fragment in place of all those of each table."""
    across = _merged([((b.y0 + b.y1) / 2, b.x0, b.x1) for b in rules if b.x1 - b.x0 > b.y1 - b.y0])
    down = _merged([((b.x0 + b.x1) / 2, b.y0, b.y1) for b in rules if b.x1 - b.x0 <= b.y1 - b.y0])
    if len(across) < 2 or not down or max(len(across), len(down)) > _MAX_LINES:
        return fragments
    for own_across, own_down in _grids(across, down):
        xs = _places([x for x, _, _ in own_down] + [min(it[1] for it in own_across), max(it[2] for it in own_across)])
        ys = _places([y for y, _, _ in own_across] + [min(it[1] for it in own_down), max(it[2] for it in own_down)])
        box = Box(xs[0], ys[0], xs[-1], ys[-1])
        inside = [
            it
            for it in fragments
            if it.turn == turn and not it.cells and box.holds((it.x0 + it.x1) / 2, it.y - it.size / 3)
        ]
        if len(xs) > 2 and inside and (table := _table(inside, xs, ys, own_down)):
            taken = set(inside)
            fragments = [*(each for each in fragments if each not in taken), table]
    return fragments


def _merged(lines: list[_Line]) -> list[_Line]:
    """A line is often drawn a cell at a time."""
    places, by_place = _places([place for place, _, _ in lines]), defaultdict(list)
    for place, start, end in lines:
        by_place[places[bisect_right(places, place) - 1]].append((start, end))
    merged: list[_Line] = []
    for place, parts in by_place.items():
        for start, end in sorted(parts):
            if merged and merged[-1][0] == place and start <= merged[-1][2] + _NEAR:
                merged[-1] = place, merged[-1][1], max(end, merged[-1][2])
            else:
                merged.append((place, start, end))
    return [line for line in merged if line[2] - line[1] > 6]


def _places(values: list[float]) -> list[float]:
    places: list[float] = []
    for value in sorted(values):
        places += [value] if not places or value - places[-1] > _NEAR else []
    return places


def _grids(across: list[_Line], down: list[_Line]) -> list[tuple[set[_Line], list[_Line]]]:
    """The groups of lines that touch one another."""
    grids: list[tuple[set[_Line], list[_Line]]] = []
    for line in down:
        x, top, bottom = line
        met = {it for it in across if top - _NEAR <= it[0] <= bottom + _NEAR and it[1] - _NEAR <= x <= it[2] + _NEAR}
        joined = [grid for grid in grids if not met.isdisjoint(grid[0])]
        grids = [grid for grid in grids if met.isdisjoint(grid[0])]
        grids += (
            [(met.union(*(grid[0] for grid in joined)), [line, *(it for grid in joined for it in grid[1])])]
            if met
            else []
        )
    return grids


def _table(inside: list[Fragment], xs: list[float], ys: list[float], down: list[_Line]) -> Fragment | None:
    bands: list[list[list[Fragment]]] = [[[] for _ in xs[1:]] for _ in ys[1:]]
    for each in inside:
        y = each.y - each.size / 3
        band = bands[min(max(bisect_right(ys, y) - 1, 0), len(bands) - 1)]
        walls = sorted(x for x, top, bottom in down if top <= y <= bottom)  # a cell may span columns
        middles = [(left + right) / 2 for left, right in zip(each.lefts, each.rights, strict=True)]
        for start, end in pairwise(sorted({0, len(middles), *(bisect_left(middles, wall) for wall in walls)})):
            wall = walls[at - 1] if (at := bisect_right(walls, middles[start])) else xs[0]
            band[min(max(bisect_right(xs, wall + _NEAR) - 1, 0), len(band) - 1)].append(each.part(start, end))
    bands = [band for band in bands if any(band)]
    # Where only the head is ruled off, each line of the body is a row.
    if len(bands) <= 3:
        bands = [row for band in bands for row in (rows_by_line(band) if _has_many_rows(band) else [band])]
    used = [at for at in range(len(xs) - 1) if any(band[at] for band in bands)]
    cells = [[rows_of(band[at]) for at in used] for band in bands]
    filled = [sum(map(bool, row)) for row in cells]
    if (
        sum(count > 1 for count in filled) < min(2, len(cells))
        or len(cells) < 2
        or sum(filled) < 0.3 * len(cells) * len(used)
    ):
        return None  # a frame, or a chart
    if max(len(cell) for row in cells for cell in row) > 30:  # the page's columns have a line between them
        return None
    first = min(inside, key=lambda each: each.y)
    return Fragment(
        [], [], [], xs[0], xs[-1], first.y, first.size, min(it.order for it in inside), first.turn, cells=cells
    )


def _has_many_rows(band: list[list[Fragment]]) -> bool:
    counts = [len(rows_of(cell)) for cell in band if cell]
    return len(counts) > 1 and min(counts[:2]) > 1 and (counts[0] == counts[1] or min(counts[:2]) > 2)
