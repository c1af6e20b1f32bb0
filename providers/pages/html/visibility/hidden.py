"""The tree as a reader sees it. What only markup says is put into words, and what nobody sees is taken out."""

import re
from copy import deepcopy
from itertools import islice
from typing import NamedTuple

from lxml import etree
from lxml.html import HtmlElement

from ..rewrite import code, formulas, icons
from ..tree import BLOCKS, become, outermost, words
from . import tabs
from .boxes import Way
from .concealments import Concealment, concealments
from .css.cascade import Cascade, is_shadow_root
from .css.element_index import Inventory
from .disclosures import Disclosures, Shown
from .empty_shells import Shell

_NOT_TEXT = "script style template svg iframe object canvas video audio select datalist textarea title rp".split()
_EMPTY = "embed source track input meta link base wbr".split()  # the parser may take what follows one to be inside it
_FALLBACKS = "template noscript object canvas video audio datalist meter progress".split()  # never drawn inside
_LABELS = ("alt", "title", "aria-label", "src", "data-src", "value", "datetime", "class")

_UNTIL_LOADED = (Way.REMOVED, Way.FADED, Way.COLLAPSED)
_SHORT_LABEL = 40
_SIDE_BY_SIDE = ("span", "a", "b", "strong", "i", "em", "small", "label", "time", "button", "s", "del", "ins", "data")
_APART = frozenset({"a", "label", "time", "button", "del", "s", "ins"})


class Unseen(NamedTuple):
    noscript: str  # the text of the `noscript` elements that went
    hidden: int  # how many characters went because no person would see them
    unsure: bool  # the styles were too costly to work out, so visible text may be among them


def reveal(root: HtmlElement) -> Unseen:
    """Styles are judged first, because selectors must meet the tree that a browser would have."""
    body, page = root[1], Inventory(root)
    rows = tabs.tabs_of(page)
    hidden = _never_shown(page, cascade := Cascade(page), rows)
    code.mark_lines(body, cascade.display_of)
    for template in filter(is_shadow_root, list(body.iter("template"))):
        template.tag = "span"
    hidden = _with_stand_ins(body, hidden)
    fallback = " ".join(map(_text_of, outermost(body.iter("noscript"))))
    for element in list(body.iter(*_FALLBACKS)):
        _empty(element)
    # A formula's hidden twin is not dropped: it leaves the tree when the formula is rewritten.
    count = sum(_drop(each, body) for each in hidden if formulas.is_part(each.element))
    formulas.rewrite(body, page.by_classes)
    count += sum(_drop(each, body) for each in hidden)
    icons.rewrite(body)
    etree.strip_elements(body, "noscript", *_NOT_TEXT, with_tail=False)
    etree.strip_tags(body, *_EMPTY)
    tabs.label(rows)
    code.rewrite(body)
    _part_neighbours(body)
    return Unseen(fallback, count, cascade.budget.left < 0 and count > 0)


def _never_shown(page: Inventory, cascade: Cascade, rows: list[tabs.Tab]) -> list[Concealment]:
    found = concealments(page, cascade)
    disclosures = Disclosures(page, cascade, found, rows)
    judged = [(each, disclosures.shown(each)) for each in found]
    for each, shown in judged:
        if shown is Shown.BY_CLICK:
            each.element.set("aria-hidden", "true")  # the model decides
        elif shown and each.way is Way.REMOVED:
            each.element.attrib.pop("aria-hidden", "")
    return [each for each, shown in judged if not (shown or _names_cell(each))]


def _names_cell(hidden: Concealment) -> bool:
    """Whether it is a label for screen readers beside an icon, and all that its table cell says."""
    label = hidden.element
    cell = next(label.iterancestors("td", "th"), None) if hidden.way in (Way.CLIPPED, Way.MOVED) else None
    if cell is None or len(inner := list(islice(cell.iterdescendants(), 50))) == 50:
        return False
    icons = [each for each in inner if each.tag in ("svg", "img") or (each.get("class") and not words(each))]
    text = words(label)
    return bool(icons) and len(text) <= _SHORT_LABEL and text == _text_of(cell)


def _with_stand_ins(body: HtmlElement, hidden: list[Concealment]) -> list[Concealment]:
    """Show what holds the page, if it shows next to nothing else. Return what stays hidden."""
    wrappers = [each for each in hidden if each.way in _UNTIL_LOADED and each.element.tag != "dialog"]
    fallbacks = outermost(body.iter("noscript"))
    if not (wrappers or fallbacks) or not (shell := Shell(body, {each.element for each in hidden})).is_bare:
        return hidden
    for element in filter(shell.waits_for, fallbacks):
        element.tag = "div"
    candidates = {each.element for each in wrappers}
    outer = set(filter(shell.waits_for, (each for each in candidates if _is_only_wrapped(each, candidates))))
    for element in outer:
        element.attrib.pop("aria-hidden", "")
    return [each for each in hidden if each.element not in outer or each.way not in _UNTIL_LOADED]


def _is_only_wrapped(element: HtmlElement, hidden: set[HtmlElement]) -> bool:
    """Whether nothing hidden is around it, or at most an element that holds nothing else."""
    around = [each for each in element.iterancestors() if each in hidden]
    return not around or (
        around == [element.getparent()] and len(around[0]) == 1 and not (around[0].text or "").strip()
    )


def _text_of(element: HtmlElement) -> str:
    """Return its text on one line, without that of scripts and the like."""
    if element.tag in _NOT_TEXT:
        return ""
    if next(element.iter(*_NOT_TEXT), None) is not None:
        element = deepcopy(element)
        etree.strip_elements(element, *_NOT_TEXT, with_tail=False)
    return words(element)


def _drop(hidden: Concealment, body: HtmlElement) -> int:
    """Take it out, and return how many characters of text that was."""
    count = 0
    for element in hidden.texts or [hidden.element]:
        around = [element, *element.iterancestors()]
        if body not in around:
            continue
        if hidden.texts:
            text = _blank(element, hidden.way is Way.FADED)
        else:
            text = _text_of(element)
            _empty(element)
            become(
                element,
                element.tag if element.tag in ("td", "th", "body") else "div" if element.tag in BLOCKS else "span",
                None,
            )
        count += len(text) if text and not any(each.tag in _NOT_TEXT for each in around) else 0
    return count


def _blank(element: HtmlElement, with_labels: bool) -> str:
    """Take out the element's own text, and return it. Its children may be visible."""
    text = " ".join("".join([element.text or "", *(child.tail or "" for child in element)]).split())
    element.text = _gap(element.text)
    for child in element:
        child.tail = _gap(child.tail)
    if with_labels and element.tag in ("svg", "iframe", "img", "input"):
        become(element, "span", None)
    for name in _LABELS if with_labels else ():
        element.attrib.pop(name, "")
    return text


def _gap(text: str | None) -> str | None:
    """Hidden words still part the lines and the words around them."""
    return text if not text or text.isspace() else "\n" if "\n" in text else " " if text != text.strip() else None


def _empty(element: HtmlElement) -> None:
    """Clear each descendant too, since a caller's `select` may be holding one."""
    element.text = None
    for inner in list(element.iterdescendants()):
        inner.clear()


def _part_neighbours(body: HtmlElement) -> None:
    """A style sheet sets `<span>4</span><span>12 reviews</span>` apart. It leaves one word in two colours together."""
    for left in body.iter(*_SIDE_BY_SIDE):
        if left.tail or (right := left.getnext()) is None or right.tag not in _SIDE_BY_SIDE:
            continue
        before, after = left.text_content(), right.text_content()
        touching = before[-1:].strip() and after[:1].strip()
        if touching and _are_apart(left, right, before, after) and next(left.iterancestors("code", "dt"), None) is None:
            left.tail = " "


def _are_apart(left: HtmlElement, right: HtmlElement, before: str, after: str) -> bool:
    end, start = before[-1], after[0]
    if not (start.isalnum() or start in "$€£¥(#@") or max(end, start) > "\u2e7f":  # those scripts have no spaces
        return False
    if not end.isalnum():
        return (end in ":%)" and not (end == ":" and before[-2:-1].isdigit())) or (
            end in ".!?" and start.isupper() and " " in before
        )
    if not start.isalnum() or (
        left.tag in _APART and right.tag in _APART and left.get("href", 0) != right.get("href", 1)
    ):
        return start != "(" or after[1:2].isdigit()
    if start.islower():
        return end.isdigit() and re.match(r"[^\W\d]{3}", after) is not None
    parent, earlier = left.getparent(), left.getprevious()
    around = right.tail, earlier.tail if earlier is not None else parent.text if parent is not None else None
    in_sentence = any(text and not text.isspace() for text in around)
    phrase = " " in before.strip() or " " in after.strip()
    if end.isupper() and start.isupper():
        return len(before) > 1 and after[1:2].islower()
    styled = left.get("style") or right.get("style") or len(before) == len(after) == 1 or in_sentence
    return phrase or not styled
