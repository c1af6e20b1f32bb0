"""Finding the main content of a page, and taking the rest out of its tree.

A page's chrome is what its site puts around every page: menus, margins and notices.
"""

from collections.abc import Callable

import numpy as np

from ...document.reading import Method
from ..engine import trafilatura
from ..for_trafilatura import lxml_page
from ..tree import Element, become
from .layout import Places
from .measures import LONG_BLOCK, Mask, Measures
from .model import Judgement
from .names import Within
from .rules import chosen
from .structures import structures_of

Judge = Callable[[Measures], Judgement]

SHORT_PAGE = 600  # characters outside the chrome. The model has seen few pages so short, and they are kept whole.
_NEXT_TO_NOTHING = 100
_LONGEST_BUTTON = 25
# Each kind of chrome, and the characters of prose that it may have even if the page has little else.
_CHROME = {Within.NAV: 400, Within.FOOTER: 400, Within.ASIDE: 400, Within.DIALOG: 400, Within.FURNITURE: 200}
_MOST_OF_THE_PROSE = 0.8

# trafilatura takes more than linear time, so it is not asked about a larger page.
_FALLBACK_ELEMENTS = 6000
_FALLBACK_TEXT = 500_000
# A block is looked for in trafilatura's text by its start. A very short one would be found by chance.
_SHORTEST_MATCH = 20
_LONGEST_MATCH = 200


def chrome_of(page: Measures) -> Mask:
    """Blocks that the markup itself calls a menu, a margin or a notice. Markup that says so of most prose is wrong."""
    linked = page.own["linked"]
    prose = page.size * (1 - linked)
    chrome = page.inside(Within.HEADER) & ~page.inside(Within.MAIN | Within.ARTICLE) & (linked > 0.5)
    # A site's name is all one link, and a title is not.
    chrome &= ~page.tagged("h1") | (linked > 0.95)
    is_note = page.inside(Within.NOTE | Within.QUOTE)
    for flag, allowed in _CHROME.items():
        marked = page.inside(flag) & ~is_note
        if prose[marked].sum() < max(_MOST_OF_THE_PROSE * prose.sum(), allowed):
            chrome |= marked
    is_button = (page.own["controls"] > 0.9) & (page.size < _LONGEST_BUTTON)
    return chrome | is_button


def main_content(page: Measures, places: Places, chrome: Mask, judge: Judge) -> tuple[Mask, Method]:
    is_short = page.size[~chrome].sum() < SHORT_PAGE
    # Much prose in the chrome may be the content after all, under a wrong name.
    prose_in_chrome = chrome & (page.size > LONG_BLOCK) & (page.own["linked"] < 0.5)
    if is_short and page.size[prose_in_chrome].sum() < SHORT_PAGE:
        if chrome.all():
            return chrome, Method.WHOLE_PAGE
        return ~chrome, Method.WHOLE_PAGE

    keep = chosen(page, structures_of(page, places), chrome, judge(page))
    if is_short:
        keep |= ~chrome
    if page.size[keep].sum() < _NEXT_TO_NOTHING:
        keep |= _found_by_trafilatura(page, places.elements[0])
    if page.size[keep].sum() < _NEXT_TO_NOTHING:
        return ~chrome, Method.WHOLE_PAGE
    return keep, Method.MAIN_CONTENT


def keep_only(page: Measures, places: Places, keep: Mask) -> None:
    """Blank all other text. A picture stays if most of the text in the box around it does."""
    kept = page.total(keep * page.size)
    for block in np.flatnonzero(~keep & (kept[page.boxes] > 0)).tolist():
        _blank_block(places, block)
    # A box of which nothing is kept is emptied at once, with all the boxes in it.
    for box in np.flatnonzero((kept == 0) & (kept[page.parents] > 0)).tolist():
        _empty_box(places.elements[box], page.layout.tags[box])
    is_mostly_kept = kept > 0.5 * page.total(page.size)
    boxes = dict(zip(places.elements, is_mostly_kept.tolist(), strict=True))
    for picture in places.pictures:
        if not _is_in_a_kept_box(picture, boxes):
            become(picture, "span", None)


def _blank_block(places: Places, block: int) -> None:
    for element, is_tail in places.slots[block]:
        if is_tail:
            element.tail = None
        else:
            element.text = None


def _empty_box(element: Element, tag: str) -> None:
    if tag in ("td", "th"):
        # It still holds its place in the table.
        element.node.clear()
    elif tag == "li":
        become(element, "li", None)
    else:
        become(element, "div", None)


def _is_in_a_kept_box(picture: Element, boxes: dict[Element, bool]) -> bool:
    for outer in picture.iterancestors():
        if outer in boxes:
            return boxes[outer]
    return False


def _found_by_trafilatura(page: Measures, body: Element) -> Mask:
    nothing = np.zeros(len(page.size), bool)
    if len(list(body.iter())) > _FALLBACK_ELEMENTS or page.size.sum() > _FALLBACK_TEXT:
        return nothing
    html = lxml_page(body.makeelement("head"), body)
    document = trafilatura().bare_extraction(html, fast=True)
    if document is None:
        return nothing
    extracted = "".join(map(str, document.body.itertext()))
    unspaced = "".join(extracted.split())
    return np.array(
        [
            len(text) > _SHORTEST_MATCH and text.replace(" ", "")[:_LONGEST_MATCH] in unspaced
            for text in page.layout.texts
        ]
    )
