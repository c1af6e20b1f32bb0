"""Changing the tree so that it has only the chosen content: the headline first, and each post under its byline."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from turbohtml import Node, etree

from ..annotations import Annotations
from ..tree import BLOCKS, Element, become, outermost
from .bylines import Byline, byline_of
from .discussions import Post
from .headline import banners_of, copies_of_the_headline
from .layout import Places
from .measures import Floats, Mask, Measures
from .names import Within
from .rules import Choice

_PARTS_OF_A_TABLE = ("table", "tbody", "tr")
# A heading in one of these would not start its line.
_SET_IN = ("li", "blockquote", "td", "th", "dd", "dt")


def present(page: Measures, places: Places, choice: Choice, annotations: Annotations) -> Mask:
    """Return the blocks whose text is kept, as it is or in a byline."""
    keep = choice.keep.copy()
    keep[banners_of(page) + copies_of_the_headline(page, keep)] = False
    if page.headline is not None:
        keep[page.headline] = True
    if not keep.any():  # the site's name is all that it says
        keep = choice.keep.copy()
    bylines = [byline_of(post, page, places, len(choice.posts)) for post in choice.posts]
    restated = np.zeros(len(keep), bool)
    restated[[block for byline in bylines for block in byline.sources if block != page.headline]] = True
    keep &= ~restated

    posts = [(post, byline) for post, byline in zip(choice.posts, bylines, strict=True) if keep[post.blocks].any()]
    kept = page.total(keep * page.size)
    _keep_only(page, places, keep, kept)
    posts = [(_in_what_is_left(post, page, kept), byline) for post, byline in posts]
    text_starts = next((block for block in np.flatnonzero(keep)[:2].tolist() if block != page.headline), 0)
    _unwrap([post for post, _ in posts], page, places, keep)
    for post, byline in posts:
        _open_post(_start_of(post, places), byline, annotations, is_first=text_starts in post.blocks)
    if page.headline is not None:
        _put_headline_first(page, places, page.headline, is_first=not keep[: page.headline].any() and not posts)
    return keep | restated


def _in_what_is_left(post: Post, page: Measures, kept: Floats) -> Post:
    """The box around an author's name is gone if one around it has been emptied. That one stands in its place."""
    box = post.box
    while box > 0 and not kept[page.parents[box]]:
        box = page.layout.parents[box]
    return replace(post, box=box)


def _unwrap(posts: list[Post], page: Measures, places: Places, keep: Mask) -> None:
    """Some forums mark each post up as a quotation, or as an item. A list is worth keeping only for its nesting."""
    is_quoted = page.inside(Within.QUOTE)
    are_all_quoted = all(is_quoted[post.blocks][keep[post.blocks]].any() for post in posts)
    are_nested = any(page.layout.ends[first.box] > page.layout.starts[second.box] for first, second in pairwise(posts))
    for post in posts:
        element = places.element(post.box)
        if are_all_quoted and post.has_a_box and len(posts) > 1:
            for quote in outermost(element.iter("blockquote")):
                quote.tag = "div"
        item = next((each for each in (element, *element.iterancestors()) if each.tag == "li"), None)
        items = None if item is None else item.getparent()
        if item is not None and items is not None and items.tag != "body" and not are_nested:
            item.tag = items.tag = "div"


def _start_of(post: Post, places: Places) -> Element:
    """Return the element at whose start the byline goes."""
    element = places.element(post.box)
    if element.tag in _PARTS_OF_A_TABLE:
        return next(element.iter("td", "th"), element)
    if post.has_a_box and element.tag not in ("ul", "ol"):
        return element
    before = element.makeelement("div")
    if element.tag in ("td", "th", "body"):
        _prepend(element, before)
    else:
        element.addprevious(before)
    return before


def _open_post(start: Element, byline: Byline, annotations: Annotations, *, is_first: bool) -> None:
    line = start.makeelement("p")
    details = " · ".join(byline.details)
    if byline.author:
        author = etree.SubElement(line, "strong")
        author.text = byline.author
        author.tail = details and f" · {details}"
    else:
        line.text = details
    _prepend(start, line)
    # The items of a list are apart already.
    if not is_first and start.tag != "li" and next(start.iterancestors("li"), None) is None:
        rule = start.makeelement("hr")
        annotations.dividers.add(rule)
        _prepend(start, rule)


def _prepend(parent: Element, child: Element) -> None:
    parent.node.insert(0, child.node)


def _put_headline_first(page: Measures, places: Places, block: int, *, is_first: bool) -> None:
    box = page.layout.boxes[block]
    element, body = places.element(box), places.element(0)
    holds_only_it = page.layout.ends[box] - page.layout.starts[box] == 1
    if not holds_only_it or element.tag in (*_SET_IN, "body", "pre", "caption"):
        _blank_block(places, block)
        heading = body.makeelement("h1")
        heading.text = page.layout.texts[block]
        _prepend(body, heading)
        return
    element.tag = "h1"
    for inner in element.iterdescendants(*BLOCKS):
        inner.tag = "div"
    # A link there leads to the page itself.
    if page.own["linked"][block] > 0.95:
        for link in (*element.iter("a"), *element.iterancestors("a")):
            link.tag = "span"
    if not is_first or next(element.iterancestors(*_SET_IN), None) is not None:
        element.addprevious(element.makeelement("div"))  # it still parts the texts around it
        _prepend(body, element)


def _keep_only(page: Measures, places: Places, keep: Mask, kept: Floats) -> None:
    """Blank all other text. A picture stays if most of the text in the box around it does. `kept` is by box."""
    for block in np.flatnonzero(~keep & (kept[page.boxes] > 0)).tolist():
        _blank_block(places, block)
    # A box of which nothing is kept is emptied at once, with all the boxes in it.
    for box in np.flatnonzero((kept == 0) & (kept[page.parents] > 0)).tolist():
        _empty_box(places.element(box), page.layout.tags[box])
    is_mostly_kept = kept > 0.5 * page.total(page.size)
    boxes: dict[Node, bool] = dict(zip(places.nodes, is_mostly_kept.tolist(), strict=True))
    for picture in places.pictures:
        if not _is_in_a_kept_box(picture, boxes):
            become(Element(picture), "span", None)


def _blank_block(places: Places, block: int) -> None:
    for text in places.texts[block]:
        text.decompose()


def _empty_box(element: Element, tag: str) -> None:
    if tag in ("td", "th"):
        # It still holds its place in the table.
        element.node.clear()
    elif tag == "li":
        become(element, "li", None)
    else:
        become(element, "div", None)


def _is_in_a_kept_box(picture: Node, boxes: dict[Node, bool]) -> bool:
    for outer in picture.ancestors:
        if outer in boxes:
            return boxes[outer]
    return False
