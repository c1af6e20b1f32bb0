"""What only the tree can tell the selection: which boxes are one thing, and which are footnotes to which blocks."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from turbohtml import Text

from ..tables import is_layout
from ..tree import Element, ElementNode
from .layout import Places
from .measures import Measures

_MAX_MARK = 5  # characters
_MAX_FOOTNOTE = 20  # blocks
_BLOCKS_IN_AN_ITEM = 1.5  # at most, on average, in a list of lines


class Structures(NamedTuple):
    solid: list[int]  # boxes that are kept or left out whole
    footnotes: list[tuple[int, int]]  # a block, and a box that it points to


def structures_of(page: Measures, places: Places) -> Structures:
    return Structures(_solid_boxes(page, places), _footnotes(page, places))


def _solid_boxes(page: Measures, places: Places) -> list[int]:
    """Of those that are inside one another, only the outermost is given."""
    layout = page.layout
    solid = []
    end_of_last = 0
    for box, tag in enumerate(layout.tags):
        if tag not in ("table", "ul", "ol") or layout.starts[box] < end_of_last:
            continue
        if _is_one_thing(places.element(box), layout.ends[box] - layout.starts[box]):
            solid.append(box)
            end_of_last = layout.ends[box]
    return solid


def _is_one_thing(element: Element, blocks: int) -> bool:
    """A table of data is, and so is a list of lines. Forums and shops also use these tags for posts and cards."""
    if element.tag == "table":
        return not is_layout(element)
    items = sum(1 for _ in element.iter("li"))
    return blocks <= _BLOCKS_IN_AN_ITEM * items


def _footnotes(page: Measures, places: Places) -> list[tuple[int, int]]:
    marks = list(_footnote_marks(page, places))
    if not marks:
        return []
    short_boxes = np.flatnonzero(page.ends - page.starts < _MAX_FOOTNOTE).tolist()
    box_by_id = {places.nodes[box].attr("id"): box for box in short_boxes}
    return [(block, box_by_id[target]) for block, target in marks if target in box_by_id]


def _footnote_marks(page: Measures, places: Places) -> Iterator[tuple[int, str]]:
    """Give each very short link to a place on this page, as its block and the id that it leads to."""
    inward = page.own["inward"]
    for block in np.flatnonzero((inward > 0) & (inward < 0.5)).tolist():
        for text in places.texts[block]:
            link = None if len(text.data) > _MAX_MARK else _link_around(text)
            if link is not None and (href := link.attr("href") or "").startswith("#") and len(link.text) <= _MAX_MARK:
                yield block, href.removeprefix("#")


def _link_around(text: Text) -> ElementNode | None:
    for outer in islice(text.ancestors, 2):
        if not isinstance(outer, ElementNode) or outer.tag not in ("a", "sup", "span"):
            return None
        if outer.tag == "a":
            return outer
    return None
