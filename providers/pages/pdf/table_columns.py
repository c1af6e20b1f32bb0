"""The columns that the gaps in some lines show. A few fragments may cross them, as a title over several does."""

from bisect import bisect_left, bisect_right
from collections import Counter
from itertools import pairwise

from .figures import is_a_figure, is_a_value
from .fragments import Fragment, Line, Span

_WIDER_THAN_A_SPACE = 0.42  # of the type's size


def columns_in(lines: list[Line]) -> list[Span]:
    """Only lines with several fragments count."""
    rows = [line.fragments for line in lines if len(line.fragments) > 1]
    fragments = [each for row in rows for each in row]
    gaps = Counter((round(one.x1), round(other.x0)) for row in rows for one, other in pairwise(row))
    places = Counter((round(each.x0), round(each.x1)) for each in fragments)
    starts, ends = sorted(each.x0 for each in fragments), sorted(each.x1 for each in fragments)

    def count_across(x0: float, x1: float) -> int:
        """Return how many fragments reach over the whole of this gap, or nearly."""
        return min(bisect_left(starts, x) - bisect_right(ends, x) for x in (x0 + 1.5, (x0 + x1) / 2, x1 - 1.5))

    def crosses_columns(left: int, right: int) -> bool:
        inner = [gap for gap in gaps if left < gap[0] and gap[1] < right]
        for x0, x1 in inner:
            lines_with_it = sum(gaps[other] for other in inner if other[0] < x1 and x0 < other[1])
            if lines_with_it > 1 and lines_with_it >= count_across(x0, x1):
                return True
        return False

    crossing = {place for place in places if crosses_columns(*place)}
    columns = _merged([(each.x0, each.x1) for each in fragments if (round(each.x0), round(each.x1)) not in crossing])
    return _without_bridges(columns, fragments)


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for x0, x1 in sorted(spans):
        if merged and x0 < merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(x1, merged[-1][1])
        else:
            merged.append((x0, x1))
    return merged


def _without_bridges(columns: list[Span], fragments: list[Fragment]) -> list[Span]:
    """A title may stand over the gap between two columns, and touch both or neither. It makes no column of its own."""
    kept: list[Span] = []
    for left, right in columns:
        inside = [each for each in fragments if left <= each.x0 and each.x1 <= right]
        top = min(each.y for each in fragments)
        first_value = min((each.y for each in inside if is_a_value(each.words[0])), default=top)
        below = [each for each in inside if each.y >= first_value]
        parts = _merged([(each.x0, each.x1) for each in below])
        is_parted = len(parts) > 1 and sum(one.y == other.y for one, other in pairwise(below)) > 1
        kept += parts if is_parted else [(left, right)]
    return kept


def columns_under(fragment: Fragment, columns: list[Span]) -> range:
    """Return those that it reaches into, or else the nearest."""
    touched = [at for at, (left, right) in enumerate(columns) if left + 1 < fragment.x1 and fragment.x0 < right - 1]
    if touched:
        return range(touched[0], touched[-1] + 1)
    nearest = min(range(len(columns)), key=lambda at: max(columns[at][0] - fragment.x1, fragment.x0 - columns[at][1]))
    return range(nearest, nearest + 1)


def cut_at_columns(fragment: Fragment, columns: list[Span]) -> list[Fragment]:
    """Cells that stand close together have been taken for one fragment. A title over several stays whole."""
    under = columns_under(fragment, columns)
    if len(under) == 1 or len(fragment.lefts) != len(fragment.words):
        return [fragment]
    words, lefts, rights = fragment.words, fragment.lefts, fragment.rights
    cuts, missed = [], 0
    for (_, end), (start, _) in pairwise(columns[under.start : under.stop]):
        between = [at for at in range(1, len(words)) if rights[at - 1] < start + 1 and end - 1 < lefts[at]]
        if between:
            cuts.append(max(between, key=lambda at: lefts[at] - rights[at - 1]))
        else:
            missed += 1
    is_sure = not missed and len(cuts) > 2
    cuts = [
        at
        for at in cuts
        if is_sure
        or lefts[at] - rights[at - 1] > _WIDER_THAN_A_SPACE * fragment.size * (1 + bool(fragment.mono))
        or (is_a_value(words[at]) and is_a_value(words[at - 1]))
    ]
    return [fragment.part(start, end) for start, end in pairwise(sorted({0, *cuts, len(words)}))]


def is_aligned(cells: list[list[Fragment]], columns: list[Span]) -> bool:
    """As against lines of prose whose spaces have been stretched, so that some gaps happen to meet."""
    fragments = [each for column in cells for each in column]
    if 4 * sum(len(columns_under(each, columns)) > 1 for each in fragments) > len(fragments):
        return False
    filled = [column for column in cells[1:] if column]
    return bool(filled) and 2 * sum(_keeps_an_edge(column, 2 + (len(columns) == 2)) for column in filled) > len(filled)


def _keeps_an_edge(column: list[Fragment], fewest: int) -> bool:
    if 2 * sum(map(is_a_figure, column)) >= len(column):
        return True
    edges = [[each.x0 for each in column], [(each.x0 + each.x1) / 2 for each in column]]
    if all(len(each.words) < 4 for each in column):  # stretched prose keeps its right edge too
        edges.append([each.x1 for each in column])
    counts = [Counter(round(x) + slack for x in edge for slack in (-1, 0, 1)) for edge in edges]
    most = max(max(count.values()) for count in counts)
    return 2 * most > len(column) and (most >= fewest or len(column) == 1)
