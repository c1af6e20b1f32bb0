"""The bounds on a page's tree, and HTML that is written anew to keep within them.

Great depth comes from the same few tags, left open again and again. Only such repeats are dissolved, so no text is lost
to depth, and an element that hides its text still holds it.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from html import escape

from lxml import etree

MAX_CHARACTERS = 16 * 1024 * 1024
MAX_ELEMENTS = 500_000
MAX_OPEN_ELEMENTS = 10_000  # the parser's work on each end tag grows with this
MAX_DEPTH = 180  # what reads the tree is recursive
MAX_ATTRIBUTES = 500  # of one element; building it takes time with their square

_PIECE = 256 * 1024
_CONTAINERS_UP_TO, _OTHERS_UP_TO = 120, 150
_CONTAINERS = frozenset({"div", "span", "section", "font", "center", "b", "i", "u", "em", "strong", "blockquote"})
_RAW_TEXT = frozenset({"script", "style", "xmp", "iframe", "noembed", "noframes", "plaintext"})
_VOID = frozenset("area base basefont br col frame hr img input link meta param".split())
_SPACE = r" \t\n\r\f\v"  # Speed: a class with `\s` in it is tested in several steps, and one of plain characters in one
_VALUE = rf""""[^"]*+"|'[^']*+'|[^{_SPACE}>]*+"""
_ATTRIBUTE = rf"[{_SPACE}/]*+[^{_SPACE}/>][^{_SPACE}/>=]*+(?:[{_SPACE}]*+=[{_SPACE}]*+(?:{_VALUE}))?+"
_MANY_ATTRIBUTES = re.compile(rf"<[a-zA-Z][^{_SPACE}/<>]*+(?:{_ATTRIBUTE}){{{MAX_ATTRIBUTES}}}".encode())

Look = tuple[str | None, ...]  # what a style sheet tells an element by


class _Full(Exception):
    pass


def may_be_too_large(data: bytes) -> bool:
    # Speed: most pages have fewer bytes than that, and need no counting.
    has_many_tags = len(data) > MAX_ELEMENTS and data.count(b"<") > MAX_ELEMENTS
    return has_many_tags or _MANY_ATTRIBUTES.search(data) is not None


def within_bounds(data: bytes, blocks: Collection[str]) -> tuple[bytes, bool]:
    """Return the HTML, and whether it is the whole page. A line break takes the place of one of `blocks`."""
    writer = _Writer(blocks, {name.decode() for name in re.findall(rb"#([\w-]+)", data)})
    parser = etree.HTMLParser(target=writer, encoding="utf-8", huge_tree=True)  # type: ignore[call-overload]
    try:
        for start in range(0, len(data), _PIECE):  # in pieces, because the parser stops only between them
            parser.feed(data[start : start + _PIECE])
        parser.close()
    except _Full:
        return "".join(writer.pieces).encode(), False
    return "".join(writer.pieces).encode(), True


class _Writer:
    """This is a target for lxml's parser."""

    def __init__(self, blocks: Collection[str], named_ids: Collection[str]) -> None:
        self._blocks, self._named_ids = blocks, named_ids
        self.pieces: list[str] = []
        self._open: list[Look | None] = []  # None for an element that was dissolved
        self._looks = Counter[Look]()
        self._depth = self._elements = 0
        self._in_raw_text = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._elements += 1
        name = attributes.get("id")
        if name not in self._named_ids:  # then no style sheet can tell it from the others by that
            name = None
        look = tag, *map(attributes.get, ("class", "style", "hidden")), name
        if self._elements > MAX_ELEMENTS or len(attributes) > MAX_ATTRIBUTES:
            raise _Full
        if len(self._open) > MAX_OPEN_ELEMENTS or self._depth >= MAX_DEPTH:
            raise _Full
        if self._is_too_deep(tag) and self._looks[look] > 0:
            self._open.append(None)
            if tag in self._blocks:
                self.pieces.append("<br>")
            return
        self._open.append(look)
        self._looks[look] += 1
        self._depth += 1
        self._in_raw_text = tag in _RAW_TEXT
        self.pieces += [f"<{tag}", *(f' {key}="{escape(value)}"' for key, value in attributes.items()), ">"]

    def _is_too_deep(self, tag: str) -> bool:
        """Plain containers give way first, so that the tags which mean something still have room."""
        if tag in _CONTAINERS:
            return self._depth >= _CONTAINERS_UP_TO
        return self._depth >= _OTHERS_UP_TO

    def end(self, tag: str) -> None:
        look = self._open and self._open.pop()
        if look:
            self._looks[look] -= 1
            self._depth -= 1
            self._in_raw_text = False
            if tag not in _VOID and tag != "plaintext":
                self.pieces.append(f"</{tag}>")

    def data(self, text: str) -> None:
        if not self._in_raw_text:
            text = escape(text, quote=False)
        self.pieces.append(text)

    def close(self) -> None:
        pass
