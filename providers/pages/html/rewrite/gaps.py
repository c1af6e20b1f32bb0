"""Where the styles set two texts apart that touch in the source, a space is put between them."""

import re
from contextlib import suppress

from turbohtml import Text

from ..tree import BLOCKS, Element, ElementNode
from ..visibility.css.budget import OverBudget
from ..visibility.css.cascade import Cascade
from ..visibility.css.declarations import Style
from ..visibility.css.element_index import ElementIndex
from ..visibility.css.values import WIDTH, length

_NEVER_APART = BLOCKS | {"sup", "sub", "script", "style", "br", "wbr", "rt", "rp", "img", "svg", "math"}
# In code each token is an element, and in a formula each sign.
_PASSED_OVER = "html, head, head *, :empty, :is(pre, code, svg, math, .katex, .sig) *"
_ON_ITS_OWN = frozenset({"block", "flex", "grid", "list-item", "flow-root", "table", "table-row", "table-cell"})
_CURRENCIES = tuple("$€£¥₹₽")
_SEPARATOR = re.compile(r"""["'][ ,;|/·•–—\\]""")  # as the `content` of a `::before` or an `::after`
_SMALLEST_GAP = 2  # pixels
# Two characters that would be read as parts of one word or number. In "12.5" and "$12", they are.
_RUN_TOGETHER = re.compile(r"[\w)%!?+\]][\w$€£¥₹(#@]|[.,:;][^\W\d]")
# Utility classes, for when the sheet that defines them has not been read
_CLASS_OF_A_ROW = re.compile(r"(?:^|[\s:])(?:d-)?(?:inline-)?(?:flex|grid)(?:\s|$)")
_CLASS_OF_A_GAP = re.compile(r"(?:^|[\s:])(?:(?:d-)?block|m[lrxse]-[1-9][\d.]*)(?:\s|$)")


def insert(index: ElementIndex, cascade: Cascade) -> None:
    """Call it while the tree is as the page wrote it."""
    inline = [node for node in index.nodes if node.tag not in _NEVER_APART]
    for element in [Element(node) for node in inline if _touches_a_neighbour(node) and not node.matches(_PASSED_OVER)]:
        parent = element.getparent()
        if parent is None:
            continue
        previous = element.getprevious()
        if previous is None:
            if parent.text and _are_apart(parent.text, element, parent, cascade):
                parent.text += " "
        elif previous.tail:
            if _are_apart(previous.tail, element, parent, cascade):
                previous.tail += " "
        elif previous.tag not in _NEVER_APART and _are_apart(previous, element, parent, cascade):
            previous.tail = " "
            if parent.tag in ("td", "th") and cascade.known_style(element).get("display") == "block":
                element.addprevious(element.makeelement("br"))  # they are the items of a list
        if element.tail and _are_apart(element, element.tail, parent, cascade):
            element.tail = f" {element.tail}"


def _touches_a_neighbour(node: ElementNode) -> bool:
    """Speed: most have white space on both sides, or nothing."""
    before, after = node.previous_sibling, node.next_sibling
    if isinstance(after, Text) and not after.data[:1].isspace():
        return True
    if isinstance(before, Text):
        return not before.data[-1:].isspace()
    return isinstance(before, ElementNode) and before.tag not in _NEVER_APART


def _are_apart(left: Element | str, right: Element | str, parent: Element, cascade: Cascade) -> bool:
    if isinstance(right, str) and right[0].isspace():  # Speed: most are, and then no other text is needed
        return False
    before = _text_of(left)
    if before[-1:].isspace():
        return False
    after = _text_of(right)
    ends_a_price = before[-1:] in _CURRENCIES and before[:-1].rstrip()[-1:].isdigit()
    if not _RUN_TOGETHER.fullmatch(("0" if ends_a_price else before[-1:]) + after[:1]):
        return False
    # A single letter is a large initial, or one of a word whose letters move.
    if len(before.strip()) == 1 and before[-1].isalpha() and after[0].isalpha():
        is_a_chip = len(after.strip()) == 1 and all(_is_a_chip(part, cascade) for part in (left, right))
        if not is_a_chip and (after[0].islower() or len(after) == 1 or after[1].isupper()):
            return False
    if _has_class(parent, _CLASS_OF_A_ROW, cascade):
        return True
    display = cascade.known_style(parent).get("display", "")
    if "flex" in display or "grid" in display:
        return True
    if _is_set_off(left, "right", cascade) or _is_set_off(right, "left", cascade):
        return True
    return not isinstance(left, str) and not isinstance(right, str) and _has_a_separator(left, right, cascade)


def _is_a_chip(part: Element | str, cascade: Cascade) -> bool:
    """As the sizes S, M and L are."""
    style = {} if isinstance(part, str) else cascade.known_style(part)
    return style.get("display") == "block" or any(_is_a_gap(style, f"{it}-right") for it in ("margin", "padding"))


def _has_a_separator(left: Element, right: Element, cascade: Cascade) -> bool:
    with suppress(OverBudget, RecursionError):
        layers = (layer for element in (left, right) for layer in cascade.layers_of(element))
        return any(_SEPARATOR.match(layer.get("content", "")) for layer in layers)
    return False


def _text_of(part: Element | str) -> str:
    if isinstance(part, str):
        return part
    return part.text_content()


def _is_set_off(part: Element | str, side: str, cascade: Cascade) -> bool:
    if isinstance(part, str):
        return False
    if _has_class(part, _CLASS_OF_A_GAP, cascade):
        return True
    style = cascade.known_style(part)
    display = style.get("display", "inline")
    if display in _ON_ITS_OWN or style.get("float", "none") != "none" or style.get("position") == "absolute":
        return True
    # Padding alone may be that of a highlight, in the middle of a word.
    is_a_box = display != "inline" and (_is_a_gap(style, f"padding-{side}") or "width" in style or "min-width" in style)
    return is_a_box or _is_a_gap(style, f"margin-{side}")


def _is_a_gap(style: Style, name: str) -> bool:
    return (length(style.get(name, "0"), WIDTH) or 0) >= _SMALLEST_GAP


def _has_class(element: Element, pattern: re.Pattern[str], cascade: Cascade) -> bool:
    return cascade.has_unread_sheets and pattern.search(element.get("class", "")[:1000]) is not None
