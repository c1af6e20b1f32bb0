"""Digits that are raised or lowered. 10³ must not read as 103, a price of 19⁹⁹ as 1999, nor a fraction as a power."""

import re
from typing import NamedTuple

from ..prices import has_a_price
from ..tree import BLOCKS, Element, words
from ..visibility.css.cascade import Cascade
from ..visibility.css.element_index import ElementIndex
from ..visibility.css.values import length

_SET_OFF = re.compile("super|sub")
_PLAIN_INLINE = ("span", "small", "font")
_OF_CENTS = ("cent", "fraction", "decimal")  # parts of a class
_CENTS = re.compile(r"€?\d\d")
_NEAR = 30  # characters


class Scripts(NamedTuple):
    tags: dict[Element, str]  # the tag that each stands for, by its styles
    maybe_cents: list[Element]


def scripts_in(index: ElementIndex, cascade: Cascade) -> Scripts:
    """Call it while the tree is as the page wrote it."""
    tags = {}
    for element in cascade.where_declared(_SET_OFF, "vertical-align"):
        place = cascade.known_style(element).get("vertical-align")
        if place in ("super", "sub") and element.tag in _PLAIN_INLINE and len(words(element)) < _NEAR:
            tags[element] = place[:3]
    maybe_cents = index.with_class_like(*_OF_CENTS)
    for element in _numbers_after_a_number(index):
        style = cascade.known_style(element)
        if style.get("position") == "relative" and _is_moved_up(style.get("top"), style.get("bottom")):
            tags[element] = "sup"
        elif "font-size" in style or element.tag == "small":
            maybe_cents.append(element)
    return Scripts(tags, maybe_cents)


def _numbers_after_a_number(index: ElementIndex) -> list[Element]:
    """Return the short ones that are an element of their own, with no space before it."""
    found = []
    for tag in _PLAIN_INLINE:
        for node in index.with_key(tag):
            before = node.previous_sibling
            if before is not None and len(children := node.children) == 1:
                text = children[0].text
                if len(text) <= 2 and text.isdecimal() and before.text[-1:].isdecimal():
                    found.append(Element(node))
    return found


def _is_moved_up(top: str | None, bottom: str | None) -> bool:
    return (length(top or "0") or 0) - (length(bottom or "0") or 0) < -2


def rewrite(body: Element, scripts: Scripts) -> None:
    for element, tag in scripts.tags.items():
        if element.tag not in ("code", "math"):  # or an earlier stage has made something else of it
            element.tag = tag
    raised = list(body.iter("sup"))
    for element in raised:
        _join_as_a_fraction(element)
    for element in dict.fromkeys([*raised, *scripts.maybe_cents]):
        if _CENTS.fullmatch(element.text or "") and not len(element) and element.tag not in BLOCKS:
            _join_as_cents(element)


def _join_as_a_fraction(above: Element) -> None:
    below = above.getnext()
    if (above.tail or "").strip() not in ("/", "⁄") or below is None or below.tag != "sub":
        return
    if words(above).isdecimal() and words(below).isdecimal():
        above.tag = below.tag = "span"
        above.tail = "/"
        if _text_before(above)[-1:].isdecimal():
            above.text = f" {above.text or ''}"


def _text_before(element: Element) -> str:
    parent, previous = element.getparent(), element.getprevious()
    if previous is not None:
        return previous.text_content() + (previous.tail or "")
    return "" if parent is None else parent.text or ""


def _join_as_cents(element: Element) -> None:
    parent, previous = element.getparent(), element.getprevious()
    if parent is None:
        return
    before = _text_before(element).rstrip()
    if not re.search(r"\d[.,]?\Z", before[-2:]):
        return
    if (element.text or "").startswith("€"):  # as in 45€99, where it stands for the comma
        element.tag = "span"
        return
    # In a sentence, a raised number after a price is the mark of a note.
    line = words(parent)
    has_its_cents = re.search(r"[.,]\d\d?\Z", before[-3:])
    if has_its_cents or len(line) > _NEAR or not has_a_price(line):
        return
    if previous is None:
        parent.text = before
    else:
        previous.tail = (previous.tail or "").rstrip()
    point = "," if re.search(r"\.\d{3}\Z", before[-4:]) else "."
    element.tag, element.text = "span", point * before[-1].isdigit() + (element.text or "")
