"""Rare tags and great depth, brought into the form that the later stages know. The styles have been judged by now."""

import re

from ..tree import BLOCKS, SHADOW_ROOT, Element, has_depth

_RENAMED = {
    "xmp": "pre", "listing": "pre", "plaintext": "pre", "tt": "code", "strike": "s", "dir": "ul", "menu": "ul",
    SHADOW_ROOT: "span",
}  # fmt: skip
# The later stages are recursive. Plain containers give way first, so that tags which mean something have room.
_CONTAINERS = frozenset({"div", "span", "section", "font", "center", "b", "i", "u", "em", "strong", "blockquote"})
_CONTAINERS_UP_TO, _OTHERS_UP_TO = 120, 150


def rename(body: Element) -> None:
    for element in list(body.iter(*_RENAMED)):
        element.tag = _RENAMED[element.tag]
    for formula in list(body.iter("m:math")):  # MathML, as word processors write it
        for element in list(formula.iter()):
            element.tag = re.sub("[^a-z]", "", element.tag.removeprefix("m:")) or "mrow"


def limit_depth(body: Element) -> None:
    """What is deeper than a limit loses its tags, and keeps its text."""
    if not has_depth(body, _CONTAINERS_UP_TO):
        return
    too_deep = []
    waiting = [(body, 2)]
    while waiting:
        element, depth = waiting.pop()
        limit = _CONTAINERS_UP_TO if element.tag in _CONTAINERS else _OTHERS_UP_TO
        if depth > limit and (len(element) or element.tag in _CONTAINERS):
            too_deep.append(element)
        else:
            depth += 1
        waiting += [(child, depth) for child in element]
    for element in too_deep:
        if element.tag in BLOCKS:
            element.addprevious(element.makeelement("br"))
        element.drop_tag()
