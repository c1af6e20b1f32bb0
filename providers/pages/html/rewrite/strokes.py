"""Text that a style strikes through, as an old price is, goes into an `s` element."""

import re
from contextlib import suppress

from ..prices import prices_in
from ..tree import Element, outermost, words
from ..visibility.css.budget import OverBudget
from ..visibility.css.cascade import Cascade
from ..visibility.css.element_index import ElementIndex

_LINE_THROUGH = re.compile("line-through")
_BY_UTILITY = (".line-through", ".text-decoration-line-through")
_OLD = "old was compare strike striked strikethrough crossed original previous before regular list rrp msrp".split()
_OF_A_PRICE = ("price", "compare", "strike", "was")  # parts of a class
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LONGEST_PRICE, _LONGEST_OFFER = 30, 120  # characters
_HOLD_NO_TEXT = ("table", "thead", "tbody", "tfoot", "tr", "ul", "ol", "dl")


def struck_in(index: ElementIndex, cascade: Cascade) -> list[Element]:
    """Call it while the tree is as the page wrote it."""
    found = [
        element
        for element in cascade.where_declared(_LINE_THROUGH, "text-decoration-line", "text-decoration")
        if "line-through" in cascade.known_style(element).get("text-decoration-line", "")
    ]
    guessed = [Element(node) for key in _BY_UTILITY for node in index.with_key(key)]
    prices = index.with_class_like(*_OF_A_PRICE) + index.select("[data-a-strike=true]")
    for price in filter(_is_an_old_price, dict.fromkeys(prices)):
        if cascade.has_unread_sheets or _may_have_a_drawn_line(price, cascade):
            guessed.append(price)
    return found + [element for element in guessed if "text-decoration-line" not in cascade.known_style(element)]


def _may_have_a_drawn_line(element: Element, cascade: Cascade) -> bool:
    """To get a slanted or a coloured stroke, a shop lays a box or a gradient over the price."""
    with suppress(OverBudget, RecursionError):
        has_a_layer = any(layer.get("position") == "absolute" for layer in cascade.layers_of(element))
        return has_a_layer or "gradient" in cascade.declared(element).get("background-image", "")
    return False


def _is_an_old_price(element: Element) -> bool:
    """Its class says so, and a lower price stands beside it. Shops use the same class where there is no sale."""
    names = {word.lower() for word in _WORD.findall(element.get("class", "")[:300])}
    if names.isdisjoint(_OLD) and "data-a-strike" not in element.attrib:
        return False
    text = words(element)
    own = set(prices_in(text[:_LONGEST_OFFER]))
    if len(text) > _LONGEST_PRICE or len(own) != 1:
        return False
    for outer in element.iterancestors():
        offer = " ".join(" ".join(outer.itertext()).split())
        if len(offer) > _LONGEST_OFFER:
            break
        others = set(prices_in(offer)) - own
        if others:
            return max(others) < min(own)
    return False


def rewrite(struck: list[Element]) -> None:
    for element in struck:
        holders = [element]
        if element.tag in _HOLD_NO_TEXT:
            holders = outermost(element.iter("td", "th", "li", "dt", "dd"))
        for holder in holders:
            if holder.tag not in ("s", "del", "pre", "code", "html"):
                _strike(holder)


def _strike(element: Element) -> None:
    if len(element) == 1 and element[0].tag == "s" and not element.text:  # it was in a struck row
        return
    stroke = element.makeelement("s")
    stroke.node.extend(list(element.node.children))
    element.append(stroke)
