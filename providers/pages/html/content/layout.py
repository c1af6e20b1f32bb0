"""A page as a row of blocks, each the text between two block boundaries, and the tree of boxes around them.

A box covers a range of blocks, so whatever is summed over a box is a difference of two running totals.
"""

import re
from dataclasses import dataclass, field
from enum import IntFlag
from functools import lru_cache
from itertools import accumulate, compress, islice

from lxml import etree
from lxml.html import HtmlElement

from ..annotations import Folds
from ..tree import BLOCKS, HEADINGS
from .cues import ENGLISH_NAMES

Slot = tuple[HtmlElement, bool]  # an element's tail if true, else its text


class Within(IntFlag):
    MAIN = 1
    ARTICLE = 2
    NAV = 4
    ASIDE = 8
    HEADER = 16
    FOOTER = 32
    FORM = 64
    LIST = 128
    TABLE = 256
    QUOTE = 512
    FIGURE = 1024
    HIDDEN = 2048
    DIALOG = 4096
    NOTE = 8192
    FURNITURE = 16384  # named as a menu, a cookie notice or the like
    DETAILS = 32768
    REMARKS = 65536  # named as readers' comments
    TRIMMINGS = 131072  # named as a teaser, a share bar, an author's box or the like


_BY_TAG = {
    "main": Within.MAIN, "article": Within.ARTICLE, "nav": Within.NAV, "aside": Within.ASIDE, "header": Within.HEADER,
    "footer": Within.FOOTER, "form": Within.FORM, "ul": Within.LIST, "ol": Within.LIST, "dl": Within.LIST,
    "table": Within.TABLE, "blockquote": Within.QUOTE, "figure": Within.FIGURE, "dialog": Within.DIALOG,
    "details": Within.DETAILS, "search": Within.NAV,
}  # fmt: skip
_BY_ROLE = {
    "main": Within.MAIN, "article": Within.ARTICLE, "complementary": Within.ASIDE, "banner": Within.HEADER,
    "contentinfo": Within.FOOTER, **dict.fromkeys(("navigation", "menu", "menubar", "search"), Within.NAV),
    **dict.fromkeys(("dialog", "alertdialog", "tooltip"), Within.DIALOG),
}  # fmt: skip
_NOTES = frozenset(
    "note notes warning caution danger important tip hint admonition callout footnote footnotes endnote endnotes "
    "sidenote marginnote seealso versionadded versionchanged deprecated".split()
)
_FURNITURE = frozenset(
    "nav navbar navigation menu footer breadcrumb breadcrumbs sidebar cookie cookies consent".split()
)
_TRIMMINGS = frozenset(
    "share shares sharing sharedaddy shariff social related relatedposts recommended recommendations teaser teasers "
    "promo newsletter subscribe signup bio authorbox tags pagination pager advert advertisement ads sponsored".split()
)
_BY_NAME = (
    (Within.NOTE, _NOTES), (Within.FURNITURE, _FURNITURE), (Within.TRIMMINGS, _TRIMMINGS),
    (Within.REMARKS, frozenset({"comment", "comments", "respond"})),
)  # fmt: skip
_NAMED = frozenset[str]().union(*(names for _, names in _BY_NAME))
_MARGINS, _MARGIN_NAMES = int(Within.FURNITURE | Within.TRIMMINGS), _FURNITURE | _TRIMMINGS
_LAYOUT_NAMES = frozenset({"sidebar", "nav", "navbar", "navigation", "menu"})
_MENUS, _MIN_MENU = int(Within.NAV | Within.HEADER | Within.FOOTER | Within.FURNITURE), 4
_PROSE = int(Within.MAIN | Within.ARTICLE)
_TEXTS, _LINK_TEXTS = (
    etree.XPath(f"descendant::{path}", smart_strings=False) for path in ("text()", "a/descendant::text()")
)
_CREDITS = frozenset(
    "<h1 <time <address author authors byline writer date published pubdate posted postdate dateline "
    "meta time timestamp created updated modified lastmod".split()
)
_CREDIT, _HIDDEN = 1 << 30, int(Within.HIDDEN)
_NO_CREDIT = int(Within.NAV | Within.DIALOG | Within.REMARKS | Within.ASIDE)
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_ABOUT = re.compile(r"(?<!\S)(?:category|tag|has|with|without|no)[-_]\S*")  # says what it is about, not what it is


@dataclass(slots=True)
class Layout:
    # For each block.
    texts: list[str] = field(default_factory=list)
    boxes: list[int] = field(default_factory=list)
    shares: list[tuple[float, ...]] = field(default_factory=list)  # in the order of `SHARES`
    pictures: list[int] = field(default_factory=list)  # since the block before
    inline_names: list[tuple[str, ...]] = field(default_factory=list)
    # For each box, in document order.
    tags: list[str] = field(default_factory=list)
    names: list[tuple[str, ...]] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    within: list[int] = field(default_factory=list)


@dataclass(slots=True)
class Places:
    """Where a layout's parts are in the tree."""

    slots: list[list[Slot]] = field(default_factory=list)  # for each block
    elements: list[HtmlElement] = field(default_factory=list)  # for each box
    pictures: list[HtmlElement] = field(default_factory=list)
    credits: list[HtmlElement] = field(default_factory=list)  # what may hold the page's own title, author or date


def lay_out(body: HtmlElement, folds: Folds) -> tuple[Layout, Places]:
    walker = _Walker(folds)
    walker.box(body, -1, 0, (), 0)
    _rename_wrappers(walker.layout)
    return walker.layout, walker.places


def _rename_wrappers(layout: Layout) -> None:
    """A class such as `sidebar-left` on a box around the page says what the page has, and not what the box is."""
    prose = (len(text) * (1 - shares[0]) for text, shares in zip(layout.texts, layout.shares, strict=True))
    before, mains = [0, *accumulate(size * (size > 60) for size in prose)], set()
    for box in (at for at, tag in enumerate(layout.tags) if tag in ("main", "h1", "article")):
        while (box := layout.parents[box]) > 0 and box not in mains:
            mains.add(box)
    renamed = False
    for box, names in enumerate(layout.names):
        if layout.within[box] & _MARGINS and not _MARGIN_NAMES.isdisjoint(names):
            share = (before[layout.ends[box]] - before[layout.starts[box]]) / (before[-1] + 1)
            # A notice about cookies, or a row of teasers, can be longer than the page that it is on.
            if share > 0.5 and (box in mains or not _LAYOUT_NAMES.isdisjoint(names)) and share * before[-1] > 300:
                layout.names[box], renamed = tuple(name for name in names if name not in _MARGIN_NAMES), True
    for box, names in enumerate(layout.names if renamed else ()):
        inherited = layout.within[layout.parents[box]] & _MARGINS if box else 0
        layout.within[box] = layout.within[box] & ~_MARGINS | inherited | _flags_of(names) & _MARGINS


def _flags_of(names: tuple[str, ...]) -> int:
    if names[0] == "<body" or _NAMED.isdisjoint(names):
        return 0
    return sum(int(flag) for flag, known in _BY_NAME if not known.isdisjoint(names))


@lru_cache(maxsize=4096)
def _words_of(names: str, *, of_classes: bool = False) -> list[str]:
    words = " ".join(_WORD.findall(_ABOUT.sub("", names) if of_classes else names)).lower().split()
    return list(map(ENGLISH_NAMES.get, words, words))


@lru_cache(maxsize=4096)
def _names(tag: str, classes: str, name: str, role: str, more: str) -> tuple[tuple[str, ...], int]:
    words = _words_of(f"{name[:80]} {role[:40]} {more[:100]}") + _words_of(classes, of_classes=True)
    found = (f"<{tag}", *islice(dict.fromkeys(words), 24))
    flags = _flags_of(found) | int(_BY_TAG.get(tag, 0)) | int(_BY_ROLE.get(role, 0))
    return found, flags | (0 if _CREDITS.isdisjoint(found) else _CREDIT)


# How much of a block's text is in links, in links to a place on this page, in bold, in buttons, in links to a person,
# in times, in code, in links that pass the page on, in links to a tag or a category, and in italics.
SHARES = "linked inward stressed controls persons timed coded passed_on filed slanted".split()
_LINK, _INWARD, _STRESS, _CONTROL, _PERSON, _TIME, _CODE, _SHARING, _FILED, _SLANT = (1 << at for at in range(10))
_MODES = {
    "b": _STRESS, "strong": _STRESS, "button": _CONTROL, "label": _CONTROL, "time": _TIME, "code": _CODE, "kbd": _CODE,
    "var": _CODE, "samp": _CODE, "em": _SLANT, "i": _SLANT,
}  # fmt: skip
_TARGETS = re.compile(
    r"/(?:((?:u|users?|members?|memberlist|profiles?|people|authors?|autor|auteur)[/.?]|@)"
    r"|(share|intent/|pin/create)"
    r"|((?:tags?|categor\w+|kategorie|topics|themen|thema|schlagwort|label)/))"
)
_BY_TARGET = (0, _PERSON, _SHARING, _FILED)


@lru_cache(maxsize=1024)
def _shares_of_one(mode: int) -> tuple[float, ...]:
    return tuple(mode >> at & 1 for at in range(len(SHARES)))


def _shares_of(pieces: list[tuple[str, int]]) -> tuple[float, ...]:
    sizes: dict[int, int] = {}
    for piece, mode in pieces:
        if size := len(piece.strip()):
            sizes[mode] = sizes.get(mode, 0) + size
    if len(sizes) == 1:
        return _shares_of_one(*sizes)
    total, shares = sum(sizes.values()), [0.0] * len(SHARES)
    for mode, size in sizes.items():
        for at in compress(range(len(SHARES)), _shares_of_one(mode)):
            shares[at] += size / total
    return tuple(shares)


def _text_of_menu(element: HtmlElement) -> str | None:
    """Speed: each block costs time, and menus have many. So a menu of nothing but links is taken as one block."""
    links = _LINK_TEXTS(element)
    if len(links) < _MIN_MENU or next(element.iter("h1", "main", "article"), None) is not None:
        return None
    text = " ".join(" ".join(_TEXTS(element)).split())
    return text if len(" ".join(" ".join(links).split())) > 0.8 * len(text) else None


class _Walker:
    def __init__(self, folds: Folds) -> None:
        self._is_folded = folds.is_folded
        self.layout, self.places = Layout(), Places()
        self._pieces: list[tuple[str, int]] = []
        self._slots: list[Slot] = []
        self._inline: list[str] = []
        self._pictures = 0

    def box(self, element: HtmlElement, parent: int, within: int, wrappers: tuple[str, ...], mode: int) -> None:
        layout, tag = self.layout, str(element.tag)
        get = dict(element.items()).get  # Speed: one call into lxml, in place of one for each attribute
        # An id that is made from a heading says what the section is about.
        name = get("id", "")[:80]
        if name and (tag in HEADINGS or tag == "dt" or any(child.tag in HEADINGS for child in element[:2])):
            name = "headed"
        names, flags = _names(
            tag, get("class", "")[:300], name, get("role", "")[:40], (get("itemprop") or get("data-testid", ""))[:100]
        )
        if parent >= 0 and self._is_folded(element):
            flags |= _HIDDEN
        if flags & _CREDIT:
            flags ^= _CREDIT
            self._credit(element, 0 if tag == "h1" else within | flags)
        index = len(layout.tags)
        layout.tags.append(tag)
        layout.names.append(names + wrappers)
        layout.parents.append(parent)
        layout.starts.append(len(layout.texts))
        layout.ends.append(0)
        layout.within.append(within := within | flags)
        self.places.elements.append(element)
        if within & _MENUS and tag in ("nav", "ul") and not within & _PROSE and (menu := _text_of_menu(element)):
            self._pieces = [(menu, _LINK)]
        else:
            self._content(element, index, within, (), mode | _CODE if tag == "pre" else mode)
        self._flush(index)
        layout.ends[index] = len(layout.texts)
        if layout.starts[index] == len(layout.texts) and parent >= 0:
            for column in (layout.tags, layout.names, layout.parents, layout.starts, layout.ends, layout.within):
                column.pop()
            self.places.elements.pop()

    def _content(self, element: HtmlElement, box: int, within: int, wrappers: tuple[str, ...], mode: int) -> None:
        if (text := element.text) and (self._pieces or not text.isspace()):
            self._pieces.append((text, mode))
            self._slots.append((element, False))
            if wrappers and len(self._inline) < 40 and not text.isspace():
                self._inline += wrappers
        for child in element[:]:  # Speed: lxml makes a list sooner than an iterator
            if (tag := str(child.tag)) in BLOCKS:
                self._flush(box)
                if len(child) or child.text:
                    self.box(child, box, within, wrappers, mode)
            elif tag == "br":
                self._pieces.append((" ", 0))
            elif tag == "img":
                self._pictures += 1
                self.places.pictures.append(child)
            elif len(child) or child.text:
                inner, get = mode | _MODES.get(tag, 0), dict(child.items()).get
                if tag == "a" and (href := get("href")) is not None:
                    inner |= _LINK | _INWARD if href.startswith("#") else _LINK
                    inner |= _BY_TARGET[target.lastindex or 0] if (target := _TARGETS.search(f"/{href}")) else 0
                names, flags = _names(tag, get("class", "")[:300], "", "", (get("itemprop") or get("rel", ""))[:100])
                if flags & _CREDIT:
                    self._credit(child, within | flags)
                self._content(child, box, within, (*names, *wrappers)[:30], inner)
            if (text := child.tail) and (self._pieces or not text.isspace()):
                self._pieces.append((text, mode))
                self._slots.append((child, True))

    def _credit(self, element: HtmlElement, within: int) -> None:
        if len(self.places.credits) < 60 and not within & _NO_CREDIT:
            self.places.credits.append(element)

    def _flush(self, box: int) -> None:
        if not (pieces := self._pieces):
            return
        if text := " ".join((pieces[0][0] if len(pieces) == 1 else "".join([piece for piece, _ in pieces])).split()):
            layout = self.layout
            layout.shares.append(_shares_of_one(pieces[0][1]) if len(pieces) == 1 else _shares_of(pieces))
            layout.texts.append(text)
            layout.boxes.append(box)
            layout.pictures.append(self._pictures)
            layout.inline_names.append(tuple(dict.fromkeys(self._inline)))
            self.places.slots.append(self._slots)
            self._pictures = 0
        self._pieces, self._slots, self._inline = [], [], []
