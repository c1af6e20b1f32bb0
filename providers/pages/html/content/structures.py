"""What only the tree can tell the selection: which boxes are one thing, and which are footnotes to which blocks."""

from typing import NamedTuple

import numpy as np
from lxml.html import HtmlElement

from ..tables import is_layout
from .features import Measures
from .layout import Places

_MAX_MARK, _MAX_FOOTNOTE = 5, 20  # in characters, and in blocks


class Structures(NamedTuple):
    solid: list[int]  # boxes that are kept or left out whole
    footnotes: list[tuple[int, int]]  # a block, and a box that it points to


def structures_of(page: Measures, places: Places) -> Structures:
    layout, solid, done = page.layout, [], 0
    for box, tag in enumerate(layout.tags):
        start, end = layout.starts[box], layout.ends[box]
        if start >= done and tag in ("table", "ul", "ol") and _is_one_thing(places.elements[box], end - start):
            solid.append(box)
            done = end
    return Structures(solid, _footnotes(page, places))


def _is_one_thing(element: HtmlElement, blocks: int) -> bool:
    """A table of data is, and so is a list of lines. Forums and shops also use these tags for posts and cards."""
    return not is_layout(element) if element.tag == "table" else blocks <= 1.5 * sum(1 for _ in element.iter("li"))


def _footnotes(page: Measures, places: Places) -> list[tuple[int, int]]:
    pointers = []
    for index in np.flatnonzero((page.own["inward"] > 0) & (page.own["inward"] < 0.5)).tolist():
        for element, _ in places.slots[index]:
            if element.tag in ("a", "sup", "span") and len(element.text or "") <= _MAX_MARK:
                link = element if element.tag == "a" else element.getparent()
                if link is not None and link.get("href", "")[:1] == "#" and len(link.text_content()) <= _MAX_MARK:
                    pointers.append((index, link.get("href", "")[1:]))
    short = np.flatnonzero(page.ends - page.starts < _MAX_FOOTNOTE).tolist() if pointers else []
    boxes = {places.elements[box].get("id"): box for box in short}
    return [(index, boxes[name]) for index, name in pointers if name in boxes]
