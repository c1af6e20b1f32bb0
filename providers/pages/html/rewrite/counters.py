"""How each list counts, by its styles and its attributes."""

import re

from ...document.numerals import Numbering
from ..tree import Element, select
from ..visibility.css.cascade import Cascade

_BY_TYPE = {
    "1": Numbering.DECIMAL, "a": Numbering.LOWER_ALPHA, "A": Numbering.UPPER_ALPHA, "i": Numbering.LOWER_ROMAN,
    "I": Numbering.UPPER_ROMAN,
}  # fmt: skip
_BY_NAME = {numbering.value: numbering for numbering in Numbering} | {
    "lower-latin": Numbering.LOWER_ALPHA, "upper-latin": Numbering.UPPER_ALPHA, "upper-armenian": Numbering.ARMENIAN,
    "decimal-leading-zero": Numbering.DECIMAL, "cjk-decimal": Numbering.DECIMAL,
}  # fmt: skip
_NAME = re.compile(rf"(?<![\w-])(?:{'|'.join(_BY_NAME)})(?![\w-])")


def numberings_in(body: Element, cascade: Cascade) -> dict[Element, Numbering]:
    """Return those of the lists and the items that have one of their own. Call it before the tree is changed."""
    found = {}
    for element in select(body, "ol[type], ol > li[type]"):
        if element.get("type") in _BY_TYPE:
            found[element] = _BY_TYPE[element.get("type", "")]
    for element in cascade.where_declared(_NAME, "list-style-type", "list-style"):
        numbering = _named_in(cascade.known_style(element).get("list-style-type", ""))
        if numbering and element.tag in ("ol", "ul", "li"):
            found[element] = numbering
    for items in body.iter("ol", "ul"):
        numbering = _of_counter(items, cascade)
        if numbering:
            found[items] = numbering
    return found


def _of_counter(items: Element, cascade: Cascade) -> Numbering | None:
    """To get brackets around its letters, a page draws them before each item by itself."""
    first = items.find("li")
    if first is None:
        return None
    return _named_in(cascade.generated_text(first, "before", "marker"))


def _named_in(value: str) -> Numbering | None:
    name = _NAME.search(value)
    if name is None:
        return None
    return _BY_NAME[name[0]]
