"""Finding the main content. The model scores each block, and the rules here keep a page's structures whole.

They are for what training cannot see: a lost heading, warning or code block costs few words and much meaning.
"""

from collections.abc import Callable
from copy import deepcopy

import numpy as np
from lxml.html import HtmlElement
from numpy.typing import NDArray

from .dom import HEADINGS, become
from .engine import Document, bare_extraction
from .features import Floats, Measures
from .layout import Places, Within
from .page import Method
from .tables import is_layout

Mask = NDArray[np.bool_]

SHORT_PAGE = 600  # characters outside the chrome. The model has seen few pages so short, and they are kept whole.
_NEXT_TO_NOTHING = 100
_FALLBACK_ELEMENTS, _FALLBACK_TEXT = 6000, 500_000  # trafilatura is not linear
_PLAIN = frozenset({"p", "div", "section", "ul", "ol", "dl", "blockquote", "details", "table", "pre", *HEADINGS})


def chrome_of(page: Measures) -> Mask:
    """Blocks that the markup itself calls a menu, a margin or a notice. Markup that says so of most prose is wrong."""
    prose, within = page.size * (1 - page.own["linked"]), page.within
    inside, note = (within & (Within.MAIN | Within.ARTICLE)) > 0, (within & (Within.NOTE | Within.QUOTE)) > 0
    chrome = ((within & Within.HEADER) > 0) & ~inside & (page.own["linked"] > 0.5)
    for flag in (Within.NAV, Within.FOOTER, Within.ASIDE, Within.DIALOG, Within.FURNITURE):
        marked = ((within & flag) > 0) & ~note
        if prose[marked].sum() < max(0.8 * prose.sum(), 200 if flag is Within.FURNITURE else 400):
            chrome |= marked
    return chrome | ((page.own["controls"] > 0.9) & (page.size < 25))


def main_content(
    page: Measures, places: Places, chrome: Mask, chances: Callable[[Measures], Floats]
) -> tuple[Mask, Method]:
    if page.size[~chrome].sum() < SHORT_PAGE:
        return (~chrome if not chrome.all() else chrome), Method.WHOLE_PAGE
    keep = _chosen(page, places, chrome, chances(page))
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


def _chosen(page: Measures, places: Places, chrome: Mask, chance: Floats) -> Mask:
    layout, size = page.layout, page.size
    text, chance = page.total(size), chance.copy()
    mean, done = page.total(chance * size) / text, 0
    for box, tag in enumerate(layout.tags):
        start, end = layout.starts[box], layout.ends[box]
        if start >= done and tag in ("table", "ul", "ol") and _is_one_thing(places.elements[box], end - start):
            chance[start:end], done = mean[box], end
    keep = chance > _threshold(chance, size)
    share = page.total(keep * size) / text
    # A box is running text if paragraphs that were kept stand directly in it.
    paragraphs = np.array([tag in ("p", "pre", "dl") for tag in layout.tags]) * share * text
    running = (np.bincount(page.parents[1:], paragraphs[1:], len(text)) > 150) & (share > 0.5)
    linked = page.total(page.own["linked"] * size) / text
    headed = page.total(np.array([layout.tags[box] in HEADINGS for box in layout.boxes], float))
    in_text, plain_blocks = page.spread(running * 1.0) > 0.5, page.total(~chrome * 1.0) > 0
    for box, tag in enumerate(layout.tags):
        start, end, parent = layout.starts[box], layout.ends[box], layout.parents[box]
        if share[box] < 1 and in_text[start] and plain_blocks[box] and box:
            note = layout.within[box] & ~layout.within[parent] & Within.NOTE
            formula = end - start == 1 and any(name == "<math" for name in layout.inline_names[start])
            # An author's own text has no classes, and is not mostly links.
            bare = running[parent] and tag in _PLAIN and set(layout.names[box][1:]) <= {"headed", "<a"}
            unwanted = mean[box] < (0.1 if linked[box] > 0.6 else 0 if tag != "div" or headed[box] else 0.2)
            if note or formula or tag == "pre" or (tag == "table" and running[parent]) or (bare and not unwanted):
                keep[start:end] |= ~chrome[start:end]
    # The title stays, even if a byline or a row of buttons parts it from the text.
    first = int(np.argmax(keep))
    for index in range(max(first - 3, 0), first):
        keep[index] = layout.tags[layout.boxes[index]] == "h1" and not chrome[index]
    _add_footnotes(page, places, keep)
    for index in range(len(keep) - 2, -1, -1):
        box = layout.boxes[index]
        if keep[index + 1] and not chrome[index] and not keep[index]:
            leads = layout.tags[box] in HEADINGS or layout.tags[box] in ("dt", "summary", "caption")
            keep[index] = (leads and chance[index] > 0.03) or layout.names[box][1:3] == ("tab", "label")
    return keep


def _threshold(chance: Floats, size: Floats) -> float:
    """Half of the best F1 that these chances let us expect, which is where a further block stops paying."""
    order = np.argsort(-chance, kind="stable")
    expected = np.cumsum((chance * size)[order])
    return float(np.max(expected / (np.cumsum(size[order]) + expected[-1])))


def _is_one_thing(element: HtmlElement, blocks: int) -> bool:
    """A table of data, or a list of lines. Forums and shops also use these tags for posts and cards."""
    return not is_layout(element) if element.tag == "table" else blocks <= 1.5 * sum(1 for _ in element.iter("li"))


def _add_footnotes(page: Measures, places: Places, keep: Mask) -> None:
    """A footnote stays with the text that points to it, wherever on the page it is."""
    layout, pointed = page.layout, set()
    for index in np.flatnonzero(keep & (page.own["inward"] > 0) & (page.own["inward"] < 0.5)).tolist():
        for element, _ in places.slots[index]:
            if element.tag in ("a", "sup", "span") and len(element.text or "") < 6:
                link = element if element.tag == "a" else element.getparent()
                if link is not None and link.get("href", "").startswith("#") and len(link.text_content()) < 6:
                    pointed.add(link.get("href", "")[1:])
    for box, element in enumerate(places.elements if pointed else ()):
        if element.get("id") in pointed and layout.ends[box] - layout.starts[box] < 20:
            keep[layout.starts[box] : layout.ends[box]] = True


def _found_by_trafilatura(page: Measures, body: HtmlElement) -> Mask:
    found = ""
    if body.xpath("count(.//*)") <= _FALLBACK_ELEMENTS and page.size.sum() <= _FALLBACK_TEXT:
        html = body.makeelement("html")
        html.extend([body.makeelement("head"), deepcopy(body)])
        if isinstance(document := bare_extraction(html, fast=True), Document):
            found = "".join("".join(map(str, document.body.itertext())).split())
    return np.array([len(text) > 20 and text.replace(" ", "")[:200] in found for text in page.layout.texts])
