"""Digits that are raised or lowered. 10³ must not read as 103, nor a price of 19⁹⁹ as 1999."""

import re

from ..prices import has_a_price
from ..tree import BLOCKS, Element, words
from ..visibility.css.cascade import Cascade
from ..visibility.css.element_index import ElementIndex

_SET_OFF = re.compile("super|sub")
_OF_CENTS = ("cent", "fraction", "decimal")  # parts of a class
_CENTS = re.compile(r"\d\d")
_NEAR = 30  # characters


def scripts_in(body: Element, cascade: Cascade) -> dict[Element, str]:
    """Return the tag that each stands for, by its styles. Call it while the tree is as the page wrote it."""
    found = {}
    for element in cascade.where_declared(_SET_OFF, "vertical-align"):
        place = cascade.known_style(element).get("vertical-align")
        if place in ("super", "sub") and element.tag in ("span", "small", "font") and len(words(element)) < _NEAR:
            found[element] = place[:3]
    return found


def rewrite(body: Element, index: ElementIndex, scripts: dict[Element, str]) -> None:
    for element, tag in scripts.items():
        if element.tag not in ("code", "math"):  # or an earlier stage has made something else of it
            element.tag = tag
    for element in dict.fromkeys([*body.iter("sup"), *index.with_class_like(*_OF_CENTS)]):
        if _CENTS.fullmatch(element.text or "") and not len(element) and element.tag not in BLOCKS:
            _join_as_cents(element)


def _join_as_cents(element: Element) -> None:
    parent, previous = element.getparent(), element.getprevious()
    if parent is None:
        return
    before = parent.text or ""
    if previous is not None:
        before = previous.text_content() + (previous.tail or "")
    line = words(parent)
    # In a sentence, a raised number after a price is the mark of a note.
    if not re.search(r"\d[.,]?\Z", before[-2:]) or len(line) > _NEAR or not has_a_price(line):
        return
    if not re.search(r"[.,]\d\d?\Z", before[-3:]):  # or it has its cents already
        point = "," if re.search(r"\.\d{3}\Z", before[-4:]) else "."
        element.tag, element.text = "span", point * before[-1].isdigit() + (element.text or "")
