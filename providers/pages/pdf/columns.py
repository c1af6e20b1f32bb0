"""The order in which a page is read: down each column, and then the next."""

from collections import Counter
from itertools import groupby, pairwise

from .figures import is_a_figure
from .fragments import Fragment, Line, lines_of

_MAX_DEPTH = 6  # of columns inside columns
_MAX_GUTTERS = 5  # that are tried
_NARROWEST_COLUMN = 0.18  # of the text's width
_MANY_FRAGMENTS = 25  # on one side of a gutter


def columns_of(lines: list[Line], depth: int = 0) -> list[list[Line]]:
    """Return the stretches of lines that are read straight down. What spans the columns is a stretch of its own."""
    if not lines:
        return []
    if depth < _MAX_DEPTH:
        for gutter in _gutters(lines):
            if columns := _split_at(gutter, lines, depth + 1):
                return columns
    return [lines]


def _split_at(gutter: float, lines: list[Line], depth: int) -> list[list[Line]]:
    """Return nothing if there are no columns beside this gutter."""
    columns: list[list[Line]] = []
    unsplit: list[Line] = []
    for crosses, group in groupby(lines, lambda line: any(each.x0 < gutter < each.x1 for each in line.fragments)):
        if crosses:
            unsplit += group
            continue
        for band in _bands(list(group)):
            fragments = [each for line in band for each in line.fragments]
            left = [each for each in fragments if each.x1 <= gutter]
            right = [each for each in fragments if each.x0 >= gutter]
            if _are_columns(left, right):
                for part in (unsplit, lines_of(left), lines_of(right)):
                    columns += columns_of(part, depth)
                unsplit = []
            else:
                unsplit += band
    if not columns:
        return []
    return columns + columns_of(unsplit, depth)


def _gutters(lines: list[Line]) -> list[float]:
    """Just left of where many lines start, well inside the page. Those that the fewest lines cross come first."""
    if len(lines) < 2:
        return []
    left = min(line.x0 for line in lines)
    right = max(line.x1 for line in lines)
    inside = left + _NARROWEST_COLUMN * (right - left)
    fragments = [each for line in lines for each in line.fragments]
    starts = Counter(round(each.x0) for each in fragments if each.x0 > inside)
    gutters = [x - 2.5 for x, count in starts.most_common(_MAX_GUTTERS) if count + starts[x - 1] + starts[x + 1] > 1]
    return sorted(gutters, key=lambda x: (sum(each.x0 < x < each.x1 for each in fragments), x))


def _bands(lines: list[Line]) -> list[list[Line]]:
    """A wide space across the whole page ends all of its columns."""
    cuts = [
        at
        for at, (above, below) in enumerate(pairwise(lines), 1)
        if below.y - above.y > 4 * below.size and not above.fragments[0].table
    ]
    bands = [lines[start:end] for start, end in pairwise([0, *cuts, len(lines)])]
    if len(bands) > 1 and _is_drawn_upwards(bands):
        return [lines]
    return bands


def _is_drawn_upwards(bands: list[list[Line]]) -> bool:
    """Whether the page was drawn from a lower band back up to a higher one, as columns are."""
    band_of = {each: at for at, band in enumerate(bands) for line in band for each in line.fragments}
    drawn = [band_of[each] for each in sorted(band_of, key=lambda each: each.order)]
    return any(before > after and min(len(bands[before]), len(bands[after])) > 1 for before, after in pairwise(drawn))


def _are_columns(left: list[Fragment], right: list[Fragment]) -> bool:
    """As against the cells of a table, or code with comments beside it."""
    fewest = min(len(left), len(right))
    if fewest < 2 or min(each.y for each in right) > max(each.y for each in left):
        return False
    if len(lines_of(right[:_MANY_FRAGMENTS])) == 1:  # they are the rest of a row
        return False
    if _is_figures(right) and _stand_level(left, right):
        return False
    if not _are_drawn_apart(left, right):
        return fewest > 2 and _is_prose(left) and _is_prose(right)
    if fewest > _MANY_FRAGMENTS or _is_prose(left) or _is_prose(right):
        return True
    return not (_share_baselines(left, right) or _are_labels_and_values(left, right))


def _are_drawn_apart(left: list[Fragment], right: list[Fragment]) -> bool:
    """Columns are drawn one after the other, and a table is drawn row by row."""
    drawn = sorted([(each.order, "left") for each in left] + [(each.order, "right") for each in right])
    switches = sum(one != other for (_, one), (_, other) in pairwise(drawn))
    allowed = 1 if min(len(left), len(right)) < 5 else 3
    return switches <= allowed


def _is_figures(side: list[Fragment]) -> bool:
    return sum(map(is_a_figure, side)) > 0.6 * len(side)


def _stand_level(left: list[Fragment], right: list[Fragment]) -> bool:
    """Whether nearly each line on the right has one on the left."""
    baselines = {round(each.y) + slack for each in left for slack in (-1, 0, 1)}
    return sum(round(each.y) in baselines for each in right) > 0.75 * len(right)


def _share_baselines(left: list[Fragment], right: list[Fragment]) -> bool:
    shared = {round(each.y) for each in left} & {round(each.y) for each in right}
    return len(shared) > 0.8 * max(len(lines_of(left)), len(lines_of(right)))


def _are_labels_and_values(left: list[Fragment], right: list[Fragment]) -> bool:
    """As on a form, where a value may stand a little off its label's baseline."""
    few, many = sorted((left, right), key=len)
    if len(many) > _MANY_FRAGMENTS or sum(len(each.words) for each in left) > 3 * len(left):
        return False
    paired = sum(any(abs(each.y - other.y) < 0.6 * each.size for other in many) for each in few)
    return paired > 0.7 * len(few)


def _is_prose(side: list[Fragment]) -> bool:
    long = 0
    for each in side:
        has_many_words = len(each.words) > 3 or len("".join(each.words)) > 24
        if has_many_words and each.x1 - each.x0 > 8 * each.size and not each.starts_mono:
            long += 1
    return long >= 0.6 * len(side)
