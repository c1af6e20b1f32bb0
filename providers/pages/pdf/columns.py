"""The order in which a page is read: down each column, and then the next."""

from collections import Counter
from itertools import groupby, pairwise

from .fragments import Fragment, Row, rows_of

_MAX_DEPTH, _TRIES = 6, 5


def columns_of(rows: list[Row], depth: int = 0) -> list[list[Row]]:
    """Return the stretches of lines that are read straight down. What spans the columns is a stretch of its own."""
    for gutter in _gutters(rows) if depth < _MAX_DEPTH else ():
        found: list[list[Row]] = []
        plain: list[Row] = []
        for crosses, some in groupby(rows, lambda row: any(it.x0 < gutter < it.x1 for it in row.fragments)):  # noqa: B023
            for band in [list(some)] if crosses else _bands(list(some)):
                fragments = [each for row in band for each in row.fragments]
                left, right = [it for it in fragments if it.x1 <= gutter], [it for it in fragments if it.x0 >= gutter]
                if not crosses and _are_columns(left, right):
                    found += [
                        part for side in (plain, rows_of(left), rows_of(right)) for part in columns_of(side, depth + 1)
                    ]
                    plain = []
                else:
                    plain += band
        if found:
            return found + columns_of(plain, depth + 1)
    return [rows] if rows else []


def _gutters(rows: list[Row]) -> list[float]:
    """Just left of where many lines start, well inside the page. Those that the fewest lines cross come first."""
    if len(rows) < 2:
        return []
    left, right = min(row.x0 for row in rows), max(row.x1 for row in rows)
    starts = Counter(round(each.x0) for row in rows for each in row.fragments if each.x0 > left + 0.18 * (right - left))
    found = [x - 2.5 for x, count in starts.most_common(_TRIES) if count + starts[x - 1] + starts[x + 1] > 1]
    return sorted(found, key=lambda x: (sum(it.x0 < x < it.x1 for row in rows for it in row.fragments), x))


def _bands(rows: list[Row]) -> list[list[Row]]:
    """A wide space across the whole page ends all of its columns."""
    cuts = [
        at
        for at, (above, below) in enumerate(pairwise(rows), 1)
        if below.y - above.y > 4 * below.size and not above.fragments[0].cells
    ]
    bands = [rows[start:end] for start, end in pairwise([0, *cuts, len(rows)])]
    return [rows] if len(bands) > 1 and _changes([it for row in rows for it in row.fragments], bands) else bands


def _changes(fragments: list[Fragment], bands: list[list[Row]]) -> bool:
    """Whether the page was drawn from a lower band back up to a higher one, as columns are."""
    band_of = {each: at for at, band in enumerate(bands) for row in band for each in row.fragments}
    drawn = [band_of[each] for each in sorted(fragments, key=lambda each: each.order)]
    return any(before > after and min(len(bands[before]), len(bands[after])) > 1 for before, after in pairwise(drawn))


def _are_columns(left: list[Fragment], right: list[Fragment]) -> bool:
    """As against the cells of a table, or code with comments beside it."""
    if len(left) < 2 or len(right) < 2 or min(it.y for it in right) > max(it.y for it in left):
        return False
    sides = [side for _, side in sorted([*((it.order, 0) for it in left), *((it.order, 1) for it in right)])]
    drawn_apart = sum(one != other for one, other in pairwise(sides)) <= (1 if min(len(left), len(right)) < 5 else 3)
    prose = _is_prose(left), _is_prose(right)
    if not drawn_apart:
        return all(prose) and min(len(left), len(right)) > 2
    in_step = len({round(it.y) for it in left} & {round(it.y) for it in right}) > 0.8 * max(
        len(rows_of(left)), len(rows_of(right))
    )
    few, many = sorted((left, right), key=len)
    if (
        len(many) <= 25 and not any(prose) and sum(len(it.words) for it in left) <= 3 * len(left)
    ):  # labels, as on a form
        in_step |= sum(any(abs(it.y - other.y) < 0.6 * it.size for other in many) for it in few) > 0.7 * len(few)
    return any(prose) or not in_step or min(len(left), len(right)) > 25


def _is_prose(side: list[Fragment]) -> bool:
    long = [
        it
        for it in side
        if (len(it.words) > 3 or len("".join(it.words)) > 24) and it.x1 - it.x0 > 8 * it.size and not it.starts_mono
    ]
    return len(long) >= 0.6 * len(side)
