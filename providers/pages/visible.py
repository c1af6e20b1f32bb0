"""The tree as a reader sees it. What only markup says is put into words, and what nobody sees is taken out."""

import re
from typing import NamedTuple

from lxml import etree
from lxml.html import HtmlElement

from . import code, formulas, pictures
from .dom import BLOCKS, become, outermost, words

_NOT_TEXT = "script style template svg iframe object canvas video audio select datalist textarea title rp".split()
_EMPTY = "embed source track input meta link base wbr".split()  # the parser may take what follows one to be inside it

_HIDING_STYLE = re.compile(r"(?i)(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)")
_HIDING_CLASS = re.compile(r"(?:^|\s)(?:hidden|hide|d-none|is-hidden)(?:\s|$)")
_SHOWN_WHEN_WIDE = re.compile(r"(?::|d-[a-z]{2,3}-)(?:block|flex|grid|inline|table|contents)")
_OPENS = re.compile(r"(?i)tab|accordion|collaps|panel|answer|faq|spoiler|toggle|more|expand|descr|detail|content")
_LENGTH = etree.XPath("string-length(normalize-space())")
_SHORT_NOTICE = 200
_SIDE_BY_SIDE = ("span", "a", "b", "strong", "i", "em", "small", "label", "time", "button", "s", "del", "ins", "data")
_APART = frozenset({"a", "label", "time", "button", "del", "s", "ins"})
_TAB_LISTS = ".//@role[. = 'tablist']/.. | (.//label | .//button)/parent::div[contains(@class, 'tab')]"


class Unseen(NamedTuple):
    noscript: str  # the text of the `noscript` elements that went
    hidden: int  # how many characters went because no person would see them


def reveal(root: HtmlElement) -> Unseen:
    """A `noscript` that outweighs the page is the page."""
    body = root[1]
    formulas.rewrite(body)
    pictures.rewrite(body)
    etree.strip_elements(body, *_NOT_TEXT, with_tail=False)
    etree.strip_tags(body, *_EMPTY)
    fallback = " ".join(map(words, outermost(body.iter("noscript"))))
    if len(fallback) > 300 and 2 * len(fallback) > _LENGTH(body):
        for element in body.iter("noscript"):
            element.tag = "div"
        fallback = ""
    etree.strip_elements(body, "noscript", with_tail=False)
    _label_tabs(body)
    code.rewrite(body)
    before = int(_LENGTH(body))
    _drop_hidden(body)
    hidden = before - int(_LENGTH(body))
    _part_neighbours(body)
    return Unseen(fallback, hidden)


def _hidden_in(body: HtmlElement) -> list[HtmlElement]:
    return [element for element in body.iterdescendants() if _is_hidden(element)]


def _is_hidden(element: HtmlElement) -> bool:
    for name, value in element.items():
        if name == "class":
            if (
                ("hid" in value or "d-none" in value)
                and _HIDING_CLASS.search(value)
                and not _SHOWN_WHEN_WIDE.search(value)
            ):
                return True
        elif (name == "hidden" and value != "until-found") or (name == "style" and _HIDING_STYLE.search(value)):
            return True
    return False


def show(element: HtmlElement) -> None:
    for name in ("hidden", "style", "aria-hidden"):
        element.attrib.pop(name, "")
    element.set("class", _HIDING_CLASS.sub(" ", element.get("class", "")))


def _label_tabs(body: HtmlElement) -> None:
    """Each label moves from the row of tabs to the top of its own panel."""
    by_id = None
    for row in body.xpath(_TAB_LISTS)[:1000]:
        labels, parent = row.xpath("(*|*/*)[@role='tab']") or row.xpath("label|button"), row.getparent()
        if not labels or parent is None:
            continue
        by_id = by_id or {each.get("id"): each for each in body.xpath(".//*[@id]")}
        panels = [by_id.get(label.get("aria-controls") or label.get("href", " ")[1:]) for label in labels]
        if None in panels:
            after = (row if row.getnext() is not None else parent).xpath(
                f"following-sibling::*[position() <= {len(labels) + 1}]"
            )
            inner = [each for each in after[0] if each.tag in BLOCKS] if after else []
            sets = [[each for each in group if each.get("role") == "tabpanel"] for group in (after, inner)]
            sets += [
                group for group in (inner, after) if all(next(each.iter("pre"), None) is not None for each in group)
            ]
            sets += [inner] if after and "tab" in after[0].get("class", "") else []
            panels = next((group for group in sets if len(group) == len(labels)), [])
        for label, panel in zip(labels, panels, strict=False):
            if panel is not None and panel not in (label, *label.iterancestors()) and (text := words(label)):
                heading = panel.makeelement("p", {"class": "tab-label"})
                etree.SubElement(heading, "strong").text = text
                if panel.tag == "pre":
                    panel.addprevious(heading)
                else:
                    heading.tail, panel.text = panel.text, None
                    panel.insert(0, heading)
                become(label, "span", None)
                show(panel)


def _drop_hidden(body: HtmlElement) -> None:
    """Pages hide what a click opens, and what is streamed in, as well as what nobody is meant to see."""
    hidden = _hidden_in(body)
    if not hidden:
        return
    sizes, total = {element: int(_LENGTH(element)) for element in hidden}, int(_LENGTH(body))
    seen = total - sum(sizes[element] for element in outermost(hidden))
    opened = set(map(str, body.xpath(".//@aria-controls")))
    for element, size in sizes.items():
        name = element.get("id", "")
        if (size > seen and (size > _SHORT_NOTICE or 4 * seen < size)) or not seen or re.fullmatch(r"S:\w+", name):
            show(element)
        elif (
            name in opened
            or element.get("role") in ("tabpanel", "region")
            or next(element.iter("pre"), None) is not None
            or (size > 40 and _OPENS.search(f"{name} {element.get('class', '')}"))
        ):
            element.set("aria-hidden", "true")  # the model decides
        else:
            become(
                element,
                element.tag if element.tag in ("td", "th") else "div" if element.tag in BLOCKS else "span",
                None,
            )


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
