"""Finding the grids that a page's lines make. `grid_cells.py` fills them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection

from .fragments import Box, Fragment
from .grid_cells import NEAR, Grid, Rule, table_in

_SHORTEST_RULE = 6  # points
_MAX_RULES, _MAX_TILES, _MAX_CELLS = 400, 400, 10_000


def with_ruled_tables(fragments: list[Fragment], rules: list[Box], turn: int) -> list[Fragment]:
    """Put one fragment in place of all those of each table."""
    across = _across(rules)
    down = _merged([((x0 + x1) / 2, y0, y1) for x0, y0, x1, y1 in rules if x1 - x0 <= y1 - y0])
    if len(across) < 2 or not down or max(len(across), len(down)) > _MAX_RULES:
        return fragments
    for grid in _grids(across, down):
        xs = _borders(grid.down, grid.across)
        ys = _borders(grid.across, grid.down)
        if len(xs) <= 2 or len(xs) * len(ys) > _MAX_CELLS:
            continue
        box = Box(xs[0], ys[0], xs[-1], ys[-1])
        inside = [
            each
            for each in fragments
            if each.turn == turn and not each.table and box.holds((each.x0 + each.x1) / 2, each.y - each.size / 3)
        ]
        if inside and (table := table_in(inside, xs, ys, grid)):
            taken = set(inside)
            fragments = [*(each for each in fragments if each not in taken), table.as_a_fragment()]
    return fragments


def level_rules(rules: list[Box]) -> list[Box]:
    return [Box(start, y, end, y) for y, start, end in _across(rules)[:_MAX_RULES]]


def edges_of_tiles(fills: list[Box]) -> list[Box]:
    """Cells that are painted need no lines. A painted area counts as one if others adjoin it both ways."""
    if len(fills) > _MAX_TILES:
        return []
    outer = [one for one in set(fills) if not any(other != one and _covers(other, one) for other in fills)]
    edges = []
    for x0, y0, x1, y1 in outer:
        is_in_a_row = any(
            abs(y0 - top) + abs(y1 - bottom) < NEAR and _adjoin(x0, x1, left, right)
            for left, top, right, bottom in outer
        )
        is_in_a_column = any(
            abs(x0 - left) + abs(x1 - right) < NEAR and _adjoin(y0, y1, top, bottom)
            for left, top, right, bottom in outer
        )
        if is_in_a_row and is_in_a_column:
            edges += [Box(x0, y0, x1, y0), Box(x0, y1, x1, y1), Box(x0, y0, x0, y1), Box(x1, y0, x1, y1)]
    return edges


def _covers(outer: Box, inner: Box) -> bool:
    return outer.holds(inner.x0 + 0.5, inner.y0 + 0.5) and outer.holds(inner.x1 - 0.5, inner.y1 - 0.5)


def _adjoin(start: float, end: float, other_start: float, other_end: float) -> bool:
    return min(abs(other_start - end), abs(start - other_end)) < NEAR


def _across(rules: list[Box]) -> list[Rule]:
    return _merged([((y0 + y1) / 2, x0, x1) for x0, y0, x1, y1 in rules if x1 - x0 > y1 - y0])


def _borders(rules: Collection[Rule], crossing: Collection[Rule]) -> list[float]:
    """A table may have no frame, so the ends of the crossing rules count too."""
    ends = [min(rule.start for rule in crossing), max(rule.end for rule in crossing)]
    return _places([rule.place for rule in rules] + ends)


def _merged(pieces: list[tuple[float, float, float]]) -> list[Rule]:
    """A rule is often drawn a cell at a time."""
    places = _places([place for place, _, _ in pieces])
    by_place = defaultdict(list)
    for place, start, end in pieces:
        by_place[places[bisect_right(places, place) - 1]].append((start, end))
    merged: list[Rule] = []
    for place, parts in by_place.items():
        for start, end in sorted(parts):
            if merged and merged[-1].place == place and start <= merged[-1].end + NEAR:
                merged[-1] = Rule(place, merged[-1].start, max(end, merged[-1].end))
            else:
                merged.append(Rule(place, start, end))
    return [rule for rule in merged if rule.end - rule.start > _SHORTEST_RULE]


def _places(values: list[float]) -> list[float]:
    places: list[float] = []
    for value in sorted(values):
        if not places or value - places[-1] > NEAR:
            places.append(value)
    return places


def _grids(across: list[Rule], down: list[Rule]) -> list[Grid]:
    """The groups of rules that touch one another."""
    grids: list[Grid] = []
    for rule in down:
        x, top, bottom = rule
        met = {
            each
            for each in across
            if top - NEAR <= each.place <= bottom + NEAR and each.start - NEAR <= x <= each.end + NEAR
        }
        if not met:
            continue
        joined = Grid(set(met), [rule])
        apart = []
        for grid in grids:
            if met.isdisjoint(grid.across):
                apart.append(grid)
            else:
                joined.across.update(grid.across)
                joined.down.extend(grid.down)
        grids = [*apart, joined]
    return grids
