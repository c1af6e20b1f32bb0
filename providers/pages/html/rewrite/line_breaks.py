"""Text whose style keeps its line breaks, as sites give what their users have typed. Each break becomes a `br`."""

import re

from turbohtml import Text

from ..tree import BLOCKS, Element, ElementNode
from ..visibility.css.cascade import Cascade
from ..visibility.css.element_index import ElementIndex

_KEEPS_BREAKS = re.compile(r"pre|break-spaces")
_JOINS_LINES = re.compile("normal|nowrap")
_BY_UTILITY = (".whitespace-pre-line", ".whitespace-pre-wrap", ".whitespace-break-spaces")
_PASSED_OVER = frozenset({"pre", "code", "math", "table"})
MAX_BREAKS = 100_000  # for a page. The rest are read as spaces.


def keepers_in(index: ElementIndex, cascade: Cascade) -> dict[Element, bool]:
    """Return whether each element keeps them, if it does not inherit that. Call it before the tree is changed."""
    found = {}
    if cascade.has_unread_sheets:
        found = {Element(node): True for key in _BY_UTILITY for node in index.with_key(key)}
    declared = cascade.where_declared(_KEEPS_BREAKS, "white-space")
    if declared or found:
        for element in declared + cascade.where_declared(_JOINS_LINES, "white-space"):
            if value := cascade.known_style(element).get("white-space"):
                found[element] = _KEEPS_BREAKS.match(value) is not None
    return found


def rewrite(keepers: dict[Element, bool]) -> None:
    room = MAX_BREAKS
    waiting = [each for each, keeps in keepers.items() if keeps and next(each.iterancestors("pre"), None) is None]
    while waiting:
        element = waiting.pop()
        if element.tag in _PASSED_OVER:
            continue
        waiting += (child for child in element if child not in keepers)
        for text in list(element.node.children):
            if isinstance(text, Text) and "\n" in text.data and not _is_beside_a_block(text):
                *lines, text.data = text.data.split("\n", room)
                room -= len(lines)
                for line in lines:
                    text.insert_before(Text(line), ElementNode("br"))


def _is_beside_a_block(text: Text) -> bool:
    """White space there is only the indent of the page's source."""
    neighbours = text.previous_sibling, text.next_sibling
    return text.data.isspace() and any(isinstance(each, ElementNode) and each.tag in BLOCKS for each in neighbours)
