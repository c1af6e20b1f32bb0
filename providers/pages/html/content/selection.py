"""Finding the main content of a page, and taking the rest out of its tree."""

from collections.abc import Callable
from copy import deepcopy

import numpy as np
from lxml.html import HtmlElement

from ...document.reading import Method
from ..engine import trafilatura
from ..tree import become
from .features import Mask, Measures
from .layout import Places, Within
from .model import Judgement
from .rules import chosen
from .structures import structures_of

Judge = Callable[[Measures], Judgement]

SHORT_PAGE = 600  # characters outside the chrome. The model has seen few pages so short, and they are kept whole.
_NEXT_TO_NOTHING = 100
_FALLBACK_ELEMENTS, _FALLBACK_TEXT = 6000, 500_000  # trafilatura is not linear


def chrome_of(page: Measures) -> Mask:
    """Blocks that the markup itself calls a menu, a margin or a notice. Markup that says so of most prose is wrong."""
    prose, within = page.size * (1 - page.own["linked"]), page.within
    inside, note = (within & (Within.MAIN | Within.ARTICLE)) > 0, (within & (Within.NOTE | Within.QUOTE)) > 0
    chrome = ((within & Within.HEADER) > 0) & ~inside & (page.own["linked"] > 0.5)
    chrome &= ~page.tagged("h1") | (page.own["linked"] > 0.95)  # a site's name is all one link, and a title is not
    for flag in (Within.NAV, Within.FOOTER, Within.ASIDE, Within.DIALOG, Within.FURNITURE):
        marked = ((within & flag) > 0) & ~note
        if prose[marked].sum() < max(0.8 * prose.sum(), 200 if flag is Within.FURNITURE else 400):
            chrome |= marked
    return chrome | ((page.own["controls"] > 0.9) & (page.size < 25))


def main_content(page: Measures, places: Places, chrome: Mask, judge: Judge) -> tuple[Mask, Method]:
    short = page.size[~chrome].sum() < SHORT_PAGE
    # Much prose in the chrome may be the content after all, under a wrong name.
    if short and page.size[chrome & (page.size > 120) & (page.own["linked"] < 0.5)].sum() < SHORT_PAGE:
        return (~chrome if not chrome.all() else chrome), Method.WHOLE_PAGE
    keep = chosen(page, structures_of(page, places), chrome, judge(page)) | (short & ~chrome)
    if page.size[keep].sum() < _NEXT_TO_NOTHING:
        keep = keep | _found_by_trafilatura(page, places.elements[0])
    return (keep, Method.MAIN_CONTENT) if page.size[keep].sum() >= _NEXT_TO_NOTHING else (~chrome, Method.WHOLE_PAGE)


def keep_only(page: Measures, places: Places, keep: Mask) -> None:
    """Blank all other text. A picture stays if most of the text in the box around it does."""
    layout, kept = page.layout, page.total(keep * page.size)
    for index in np.flatnonzero(~keep & (kept[page.boxes] > 0)).tolist():
        for element, is_tail in places.slots[index]:
            if is_tail:
                element.tail = None
            else:
                element.text = None
    held = kept > 0.5 * page.total(page.size)
    boxes = dict(zip(places.elements, held.tolist(), strict=True))
    for box in np.flatnonzero((kept == 0) & (kept[page.parents] > 0)).tolist():
        if layout.tags[box] not in ("td", "th"):
            become(places.elements[box], "li" if layout.tags[box] == "li" else "div", None)
        else:  # it still holds its place in the table
            places.elements[box].text, places.elements[box][:] = None, []
    for picture in places.pictures:
        if not next((boxes[outer] for outer in picture.iterancestors() if outer in boxes), False):
            become(picture, "span", None)


def _found_by_trafilatura(page: Measures, body: HtmlElement) -> Mask:
    found = ""
    if body.xpath("count(.//*)") <= _FALLBACK_ELEMENTS and page.size.sum() <= _FALLBACK_TEXT:
        html = body.makeelement("html")
        html.extend([body.makeelement("head"), deepcopy(body)])
        if (document := trafilatura().bare_extraction(html, fast=True)) is not None:
            found = "".join("".join(map(str, document.body.itertext())).split())
    return np.array([len(text) > 20 and text.replace(" ", "")[:200] in found for text in page.layout.texts])
