"""The charts and diagrams of Word and PowerPoint: a chart as a table of its numbers, and a diagram as a list."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from ..document import model
from ..document.model import Block
from .archive import Archive, Element, Relation, all_text_in, name_of, number_in, relation_id
from .draft import Draft, size_of
from .lists import MAX_DEPTH, Paragraph, nested
from .number_formats import shown
from .tables import cell_of

TAGS = ("chart", "relIds")  # the second is a diagram's
_MAX_SERIES, _MAX_LEVELS = 100, 5


def blocks_of_graphic(graphic: Element, archive: Archive, relations: dict[str, Relation], draft: Draft) -> list[Block]:
    is_chart = name_of(graphic) == "chart"
    # A diagram has several parts, and `dm` names that of its data.
    relation = relations.get(relation_id(graphic, "id" if is_chart else "dm"))
    if relation is None or relation.is_external or relation.target not in archive:
        return []
    root = archive.tree(relation.target)
    if is_chart:
        blocks = [*_labels_in(root), *_table_of(root)]
    else:
        blocks = nested(_points_of_diagram(root))
    if not draft.may_repeat(size_of(blocks)):
        return []
    return blocks


def _labels_in(element: Element) -> list[Block]:
    return [model.Paragraph([text]) for text in map(all_text_in, element.iter("{*}p")) if text.strip()]


def _points_of_diagram(diagram: Element) -> Iterator[Paragraph]:
    """The file lists its points in any order. Its connections say which is under which, and in what order."""
    points = {point.get("modelId"): point for point in diagram.iter("{*}pt")}
    connections = [each for each in diagram.iter("{*}cxn") if each.get("type", "parOf") == "parOf"]
    children = defaultdict(list)
    for connection in sorted(connections, key=lambda each: number_in(each.get("srcOrd", ""))):
        children[connection.get("srcId")].append(connection.get("destId"))
    inner = {connection.get("destId") for connection in connections}
    # Those that are under another come last, for the case of a circle.
    waiting = [(name, 0) for name in sorted(points, key=inner.__contains__)][::-1]
    while waiting:
        name, depth = waiting.pop()
        if name in points:
            labels = _labels_in(points.pop(name))
            yield Paragraph(labels, min(depth, MAX_DEPTH))
            waiting += [(child, depth + bool(labels)) for child in reversed(children[name])]


def _table_of(chart: Element) -> list[Block]:
    all_series = list(chart.iter("{*}ser"))[:_MAX_SERIES]
    rows: dict[tuple[int, str], dict[int, str]] = {}  # for each point's index and category, its value in each series
    for column, series in enumerate(all_series):
        categories = _points(series, "cat", "xVal")
        for index, value in _points(series, "val", "yVal").items():
            category = categories.get(index, str(index + 1))
            rows.setdefault((index, category), {})[column] = value
    if not rows:
        return []
    texts = [["", *map(_title_of, all_series)]]
    for (_, category), values in sorted(rows.items()):
        texts.append([category, *(values.get(column, "") for column in range(len(all_series)))])
    return [model.Table([list(map(cell_of, row)) for row in texts], header_rows=1)]


def _title_of(series: Element) -> str:
    return "".join(value.text or "" for value in series.iterfind("{*}tx//{*}v")) or "Value"


def _points(series: Element, *names: str) -> dict[int, str]:
    """Return the text of each point, by its index."""
    points: dict[int, str] = {}
    for data in series.iterchildren(*(f"{{*}}{name}" for name in names)):
        code = data.findtext(".//{*}formatCode")
        # Categories may be in groups. The first level has the categories, and each further one has their groups.
        for level in data.findall(".//{*}lvl")[:_MAX_LEVELS] or [data]:
            own = {number_in(point.get("idx", "")): _value_of(point, code) for point in level.iter("{*}pt")}
            points = _in_groups(points, own) or own
    return points


def _in_groups(points: dict[int, str], groups: dict[int, str]) -> dict[int, str]:
    """A group is named only at the point where it starts."""
    starts = sorted(groups)
    named = {}
    for index, text in points.items():
        earlier = bisect_right(starts, index)
        if earlier:
            text = f"{groups[starts[earlier - 1]]} {text}"
        named[index] = text.strip()
    return named


def _value_of(point: Element, code: str | None) -> str:
    value = point.findtext("{*}v") or ""
    if code:
        with suppress(ValueError):  # it is text
            return shown(float(value), code)
    return value
