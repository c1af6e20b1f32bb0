"""A page as a row of blocks, each the text between two block boundaries, and the tree of boxes around them.

A box covers a range of blocks, so whatever is summed over a box is a difference of two running totals.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, islice

from turbohtml import Node, Text

from ..annotations import Folds
from ..tree import BLOCKS, HEADINGS, Element, ElementNode, strings_at
from .names import MARGIN_NAMES, Names, Naming, Within, flags_of, naming_of
from .text_kinds import CODE, KINDS_BY_TAG, LINK, Shares, kinds_of_link, shares_of

# Speed: these are plain numbers, since arithmetic on the enum is slow.
_HIDDEN = int(Within.HIDDEN)
_MARGINS = int(Within.FURNITURE | Within.TRIMMINGS)
_MENUS = int(Within.NAV | Within.HEADER | Within.FOOTER | Within.FURNITURE)
_PROSE = int(Within.MAIN | Within.ARTICLE)
_NO_CREDIT = int(Within.NAV | Within.DIALOG | Within.REMARKS | Within.ASIDE)  # an author there is someone else

_LAYOUT_NAMES = frozenset({"sidebar", "nav", "navbar", "navigation", "menu"})
_WITH_MORE_THAN_A_CLASS = "[id], [role], [itemprop], [data-testid], [rel], [aria-hidden]"
_MIN_MENU = 4  # links
_MAX_CREDITS = 60
_MAX_WRAPPER_NAMES, _MAX_INLINE_NAMES = 30, 40
_SHORTEST_PROSE = 60  # characters of a block, outside its links


@dataclass(slots=True)
class Layout:
    # For each block.
    texts: list[str] = field(default_factory=list)
    boxes: list[int] = field(default_factory=list)
    shares: list[Shares] = field(default_factory=list)
    links: list[int] = field(default_factory=list)
    pictures: list[int] = field(default_factory=list)  # since the block before
    inline_names: list[Names] = field(default_factory=list)
    # For each box, in document order.
    tags: list[str] = field(default_factory=list)
    names: list[Names] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    within: list[int] = field(default_factory=list)


@dataclass(slots=True)
class Places:
    """Where a layout's parts are in the tree."""

    texts: list[list[Text]] = field(default_factory=list)  # for each block
    nodes: list[ElementNode] = field(default_factory=list)  # for each box
    pictures: list[ElementNode] = field(default_factory=list)
    credits: list[Element] = field(default_factory=list)  # what may hold the page's own title, author or date

    def element(self, box: int) -> Element:
        return Element(self.nodes[box])


def lay_out(body: Element, folds: Folds, site: str = "") -> tuple[Layout, Places]:
    walker = _Walker(body.node, folds, site)
    walker.box(body.node, body.tag, body.node.children, parent=-1, within=0, wrappers=(), kinds=0)
    _rename_wrappers(walker.layout)
    return walker.layout, walker.places


def _rename_wrappers(layout: Layout) -> None:
    """A class such as `sidebar-left` on a box around the page says what the page has, and not what the box is."""
    sizes = (len(text) * (1 - shares[0]) for text, shares in zip(layout.texts, layout.shares, strict=True))
    prose_before = [0, *accumulate(size * (size > _SHORTEST_PROSE) for size in sizes)]
    all_prose = prose_before[-1]
    around_the_page = _boxes_around_main_parts(layout)
    is_any_renamed = False
    for box, names in enumerate(layout.names):
        if not layout.within[box] & _MARGINS or MARGIN_NAMES.isdisjoint(names):
            continue
        share = (prose_before[layout.ends[box]] - prose_before[layout.starts[box]]) / (all_prose + 1)
        # Its size alone does not tell: a notice about cookies, or a row of teasers, can be longer than its page.
        may_be_a_wrapper = box in around_the_page or not _LAYOUT_NAMES.isdisjoint(names)
        if may_be_a_wrapper and share > 0.5 and share * all_prose > 300:
            layout.names[box] = tuple(name for name in names if name not in MARGIN_NAMES)
            is_any_renamed = True
    if is_any_renamed:
        _mark_margins_again(layout)


def _boxes_around_main_parts(layout: Layout) -> set[int]:
    around = set()
    for box, tag in enumerate(layout.tags):
        if tag in ("main", "h1", "article"):
            parent = layout.parents[box]
            while parent > 0 and parent not in around:
                around.add(parent)
                parent = layout.parents[parent]
    return around


def _mark_margins_again(layout: Layout) -> None:
    for box, names in enumerate(layout.names):
        margins = flags_of(names) & _MARGINS
        if box > 0:
            margins |= layout.within[layout.parents[box]] & _MARGINS
        layout.within[box] = layout.within[box] & ~_MARGINS | margins


def _text_of_menu(element: Element) -> str | None:
    """Speed: each block costs time, and menus have many. So a menu of nothing but links is taken as one block."""
    links = strings_at(element, "descendant::a/descendant::text()")
    if len(links) < _MIN_MENU or next(element.iter("h1", "main", "article"), None) is not None:
        return None
    text = " ".join(" ".join(element.itertext()).split())
    linked = " ".join(" ".join(links).split())
    if len(linked) > 0.8 * len(text):
        return text
    return None


def _naming_of_box(node: ElementNode, tag: str) -> Naming:
    name = node.attr("id") or ""
    # An id that is made from a heading says what the section is about, and not what it is.
    if name and (tag in HEADINGS or tag == "dt" or any(child.tag in HEADINGS for child in islice(Element(node), 2))):
        name = "headed"
    other = node.attr("itemprop") or node.attr("data-testid") or ""
    return naming_of(tag, node.attr("class") or "", name, node.attr("role") or "", other)


def naming_of_inline(node: ElementNode) -> Naming:
    return naming_of(node.tag, node.attr("class") or "", other=node.attr("itemprop") or node.attr("rel") or "")


class _Walker:
    """`wrappers` are the names of the inline elements around a place, and `kinds` those of its text."""

    def __init__(self, body: ElementNode, folds: Folds, site: str) -> None:
        self._site = site
        self._is_folded = folds.is_folded
        self.layout, self.places = Layout(), Places()
        # Speed: most elements are known by their tag and their class alone, which many share.
        self._unusual = {body, *body.select(_WITH_MORE_THAN_A_CLASS), *folds.judged}
        self._namings: dict[tuple[str, str | None], Naming] = {}
        # Of the block in hand
        self._pieces: list[str] = []
        self._kinds: list[int] = []  # for each piece
        self._texts: list[Text] = []
        self._inline_names: list[str] = []
        self._pictures = self._links = 0

    def box(
        self,
        node: ElementNode,
        tag: str,
        children: Sequence[Node],
        parent: int,
        within: int,
        wrappers: Names,
        kinds: int,
    ) -> None:
        layout = self.layout
        if node in self._unusual:
            names, own_flags, may_be_a_credit = _naming_of_box(node, tag)
            if parent >= 0 and self._is_folded(node):
                within |= _HIDDEN
        else:
            names, own_flags, may_be_a_credit = self._usual_naming(node, tag)
        within |= own_flags
        if may_be_a_credit and (tag == "h1" or not within & _NO_CREDIT):
            self._add_credit(node)

        index, start = len(layout.tags), len(layout.texts)
        layout.tags.append(tag)
        layout.names.append(names + wrappers)
        layout.parents.append(parent)
        layout.starts.append(start)
        layout.ends.append(start)
        layout.within.append(within)
        self.places.nodes.append(node)

        menu = within & _MENUS and tag in ("nav", "ul") and not within & _PROSE and _text_of_menu(Element(node))
        if menu:
            self._pieces, self._kinds = [menu], [LINK]
            self._links = len(node.select("a"))
        else:
            self._content(children, index, within, (), kinds | CODE if tag == "pre" else kinds)
        if self._pieces:
            self._end_block(index)

        end = layout.ends[index] = len(layout.texts)
        if end == start and parent >= 0:  # it has no text, and so those inside it have gone already
            del layout.tags[index], layout.names[index], layout.parents[index], layout.within[index]
            del layout.starts[index], layout.ends[index], self.places.nodes[index]

    def _content(self, children: Sequence[Node], box: int, within: int, wrappers: Names, kinds: int) -> None:
        is_first = True
        for child in children:
            if isinstance(child, Text):
                text = child.data
                if text and (self._pieces or not text.isspace()):
                    self._pieces.append(text)
                    self._kinds.append(kinds)
                    self._texts.append(child)
                    if wrappers and is_first and len(self._inline_names) < _MAX_INLINE_NAMES and not text.isspace():
                        self._inline_names += wrappers
            elif isinstance(child, ElementNode):
                is_first = False
                tag = child.tag
                if tag in BLOCKS:
                    if self._pieces:
                        self._end_block(box)
                    if inner := child.children:
                        self.box(child, tag, inner, box, within, wrappers, kinds)
                elif tag == "br":
                    self._pieces.append(" ")
                    self._kinds.append(0)
                elif tag == "img":
                    self._pictures += 1
                    self.places.pictures.append(child)
                elif inner := child.children:
                    self._inline(child, tag, inner, box, within, wrappers, kinds)

    def _inline(
        self, node: ElementNode, tag: str, children: Sequence[Node], box: int, within: int, wrappers: Names, kinds: int
    ) -> None:
        if tag != "a":
            kinds |= KINDS_BY_TAG.get(tag, 0)
        elif (href := node.attr("href")) is not None:
            kinds |= kinds_of_link(href, self._site)
            self._links += 1
        naming = naming_of_inline(node) if node in self._unusual else self._usual_naming(node, tag)
        names, own_flags, may_be_a_credit = naming
        if may_be_a_credit and not (within | own_flags) & _NO_CREDIT:
            self._add_credit(node)
        if wrappers:
            names = (names + wrappers)[:_MAX_WRAPPER_NAMES]
        self._content(children, box, within, names, kinds)

    def _usual_naming(self, node: ElementNode, tag: str) -> Naming:
        key = tag, node.attr("class")
        naming = self._namings.get(key)
        if naming is None:
            naming = self._namings[key] = naming_of(tag, key[1] or "")
        return naming

    def _add_credit(self, node: ElementNode) -> None:
        if len(self.places.credits) < _MAX_CREDITS:
            self.places.credits.append(Element(node))

    def _end_block(self, box: int) -> None:
        text = " ".join("".join(self._pieces).split())
        if text:
            layout = self.layout
            layout.texts.append(text)
            layout.shares.append(shares_of(self._pieces, self._kinds))
            layout.boxes.append(box)
            layout.links.append(self._links)
            layout.pictures.append(self._pictures)
            layout.inline_names.append(tuple(dict.fromkeys(self._inline_names)) if self._inline_names else ())
            self.places.texts.append(self._texts)
            self._pictures = self._links = 0
        self._pieces, self._kinds, self._texts, self._inline_names = [], [], [], []
