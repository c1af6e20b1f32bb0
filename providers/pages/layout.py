"""A page as a row of blocks, each the text between two block boundaries, and the tree of boxes around them.

A box covers a range of blocks, so whatever is summed over a box is a difference of two running totals.
"""

import re
from dataclasses import dataclass, field
from enum import IntFlag
from functools import lru_cache

from lxml.html import HtmlElement

from .dom import BLOCKS, HEADINGS
from .visible import is_hidden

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
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_ABOUT = re.compile(r"(?<!\S)(?:category|tag|has|with|without|no)[-_]\S*")  # says what it is about, not what it is


@dataclass(slots=True)
class Layout:
    # For each block.
    texts: list[str] = field(default_factory=list)
    boxes: list[int] = field(default_factory=list)
    linked: list[float] = field(default_factory=list)  # the share of its text that is in links
    inward: list[float] = field(default_factory=list)  # and in links to a place on this page
    stressed: list[float] = field(default_factory=list)
    controls: list[float] = field(default_factory=list)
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
    pictures: list[tuple[HtmlElement, int]] = field(default_factory=list)  # each with the block that it is in or before


def lay_out(body: HtmlElement) -> tuple[Layout, Places]:
    walker = _Walker()
    walker.box(body, -1, 0, (), 0)
    return walker.layout, walker.places


@lru_cache(maxsize=4096)
def _names(tag: str, classes: str, rest: str) -> tuple[tuple[str, ...], int]:
    found = dict.fromkeys(map(str.lower, _WORD.findall(f"{rest} {_ABOUT.sub('', classes)}")))
    flags = (0 if _NOTES.isdisjoint(found) else Within.NOTE) | (0 if _FURNITURE.isdisjoint(found) else Within.FURNITURE)
    return (f"<{tag}", *list(found)[:24]), int(flags)


_LINK, _INWARD, _STRESS, _CONTROL = 1, 2, 4, 8
_MODES = {"b": _STRESS, "strong": _STRESS, "button": _CONTROL, "label": _CONTROL}


class _Walker:
    def __init__(self) -> None:
        self.layout, self.places = Layout(), Places()
        self._pieces: list[tuple[str, int]] = []
        self._slots: list[Slot] = []
        self._inline: list[str] = []
        self._pictures = 0

    def box(self, element: HtmlElement, parent: int, within: int, wrappers: tuple[str, ...], mode: int) -> None:
        layout, get, tag = self.layout, element.get, str(element.tag)
        role = get("role", "")
        # An id that is made from a heading says what the section is about.
        name = get("id", "")
        if name and (tag in HEADINGS or tag == "dt" or any(child.tag in HEADINGS for child in element[:2])):
            name = "headed"
        names, flags = _names(
            tag,
            get("class", "")[:300],
            f"{name[:80]} {role[:40]} {get('itemprop', '')[:40]} {get('data-testid', '')[:60]}",
        )
        flags = (0 if parent < 0 else flags) | int(_BY_TAG.get(tag, 0)) | int(_BY_ROLE.get(role, 0))
        if parent >= 0 and (get("aria-hidden") == "true" or is_hidden(element)):
            flags |= int(Within.HIDDEN)
        index = len(layout.tags)
        layout.tags.append(tag)
        layout.names.append(names + wrappers)
        layout.parents.append(parent)
        layout.starts.append(len(layout.texts))
        layout.ends.append(0)
        layout.within.append(within := within | flags)
        self.places.elements.append(element)
        self._content(element, index, within, (), mode)
        self._flush(index)
        layout.ends[index] = len(layout.texts)
        if layout.starts[index] == len(layout.texts) and parent >= 0:
            for column in (layout.tags, layout.names, layout.parents, layout.starts, layout.ends, layout.within):
                column.pop()
            self.places.elements.pop()

    def _content(self, element: HtmlElement, box: int, within: int, wrappers: tuple[str, ...], mode: int) -> None:
        if text := element.text:
            self._pieces.append((text, mode))
            self._slots.append((element, False))
            if wrappers and len(self._inline) < 40 and not text.isspace():
                self._inline += wrappers
        for child in element:
            if (tag := str(child.tag)) in BLOCKS:
                self._flush(box)
                self.box(child, box, within, wrappers, mode)
            elif tag == "br":
                self._pieces.append((" ", 0))
            elif tag == "img":
                self._pictures += 1
                self.places.pictures.append((child, len(self.layout.texts)))
            elif len(child) or child.text:
                inner = mode | _MODES.get(tag, 0)
                if tag == "a" and (href := child.get("href")) is not None:
                    inner |= _LINK | _INWARD if href.startswith("#") else _LINK
                names = _names(tag, child.get("class", "")[:300], child.get("itemprop", "")[:40])[0]
                self._content(child, box, within, (*names, *wrappers)[:30], inner)
            if text := child.tail:
                self._pieces.append((text, mode))
                self._slots.append((child, True))

    def _flush(self, box: int) -> None:
        if not (pieces := self._pieces):
            return
        if text := " ".join("".join([piece for piece, _ in pieces]).split()):
            layout, sizes = self.layout, [(len(piece.strip()), mode) for piece, mode in pieces]
            total, modes = sum([size for size, _ in sizes]), [(size, mode) for size, mode in sizes if mode]
            layout.texts.append(text)
            layout.boxes.append(box)
            columns = layout.linked, layout.inward, layout.stressed, layout.controls
            for column, bit in zip(columns, (_LINK, _INWARD, _STRESS, _CONTROL), strict=True):
                column.append(sum([size for size, mode in modes if mode & bit]) / total if modes else 0)
            layout.pictures.append(self._pictures)
            layout.inline_names.append(tuple(dict.fromkeys(self._inline)))
            self.places.slots.append(self._slots)
            self._pictures = 0
        self._pieces, self._slots, self._inline = [], [], []
