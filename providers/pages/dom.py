"""HTML to a tree of bounded size and depth. What is nested too deep is lifted, so no text is lost to depth."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from lxml import etree
from lxml.html import HtmlElement, HTMLParser

MAX_CHARACTERS = 16 * 1024 * 1024
MAX_ELEMENTS = 500_000
MAX_OPEN_ELEMENTS = 10_000  # the parser's work on each end tag grows with this
_KEPT_DEPTH = 120

BLOCKS = frozenset(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li main menu nav ol p pre section summary table "
    "search tbody td tfoot th thead tr ul".split()
)
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_HEAD = frozenset({"title", "meta", "link", "base", "script", "style"})
_CONTAINERS = frozenset({"div", "span", "section", "font", "center", "b", "i", "u", "em", "strong", "blockquote"})
# Those that we or trafilatura read. Each one kept costs time on every element.
_ATTRIBUTES = frozenset(
    "id class role href rel name property itemprop itemtype content type lang title datetime http-equiv style hidden "
    "aria-hidden aria-label aria-controls aria-labelledby aria-checked colspan rowspan start reversed value max alt "
    "src data-src checked encoding alttext display open close linethickness notation mathvariant data-latex data-lang "
    "data-language data-title data-testid data-component".split()
)
_NAME = re.compile(r"[a-z_][a-z0-9_.-]*")
_STROKES = frozenset("path g use circle rect polygon polyline line ellipse stop defs clippath lineargradient".split())
_DATA_SCRIPT = re.compile(r"(?i)\s*(?:application/ld\+json|math/tex)")
_PREFIXED_MATH = re.compile("m:m[a-z]+")
_RENAMED = {
    "xmp": "pre", "listing": "pre", "plaintext": "pre", "tt": "code", "strike": "s", "dir": "ul", "menu": "ul",
    **{tag: tag for tag in "a div span li p img path svg ul script meta link".split()},  # the commonest need no check
}  # fmt: skip
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


_NO_CONTROLS = bytes(32 if byte < 32 and byte not in b"\t\n\r" else byte for byte in range(256))


class Document(NamedTuple):
    root: HtmlElement
    truncated: bool  # a limit was reached, and the rest of the page is not in the tree


class _Full(Exception):
    pass


def words(element: HtmlElement) -> str:
    """Its text on one line."""
    return " ".join(element.text_content().split())


def become(element: HtmlElement, tag: str, text: str | None) -> None:
    """Put one plain element in its place."""
    element.clear(keep_tail=True)
    element.tag, element.text = tag, text


def outermost(elements: Iterable[HtmlElement]) -> list[HtmlElement]:
    """Of elements in document order, those that are inside none of the others."""
    kept: dict[HtmlElement, None] = {}
    for element in elements:
        if kept.keys().isdisjoint(element.iterancestors()):
            kept[element] = None
    return list(kept)


def parse(html: str, more_attributes: Iterable[str] = ()) -> Document:
    builder = _Builder(_ATTRIBUTES.union(filter(_NAME.fullmatch, more_attributes)))
    parser = etree.HTMLParser(target=builder, encoding="utf-8", huge_tree=True)  # type: ignore[call-overload]
    data = html[:MAX_CHARACTERS].lstrip("\ufeff").encode(errors="replace").translate(_NO_CONTROLS) or b" "
    truncated = len(html) > MAX_CHARACTERS
    try:
        for start in range(0, len(data), 1 << 18):  # in pieces, because the parser stops only between them
            parser.feed(data[start : start + (1 << 18)])
        parser.close()
    except _Full:
        truncated = True
    return Document(builder.finish(), truncated)


class _Builder:
    """A parser target. Everything visible ends up in one `body`, as in a browser, whatever follows `</html>`."""

    def __init__(self, attributes: frozenset[str]) -> None:
        self._attributes = attributes
        maker = HTMLParser()
        maker.set_element_class_lookup(etree.ElementDefaultClassLookup(HtmlElement))  # lxml.html's own runs in Python
        self._root = maker.makeelement("html")
        self._head, self._body = etree.SubElement(self._root, "head"), etree.SubElement(self._root, "body")
        self._open = [self._body]
        self._kept: list[bool] = []  # for each element that the parser holds open, whether it is in `_open`
        self._lifted = 0
        self._last: etree._Element | None = None  # the element whose tail the next text is
        self._text: list[str] = []
        self.data = self._text.append
        self._started = False
        self._elements = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._elements += 1
        if self._elements > MAX_ELEMENTS or len(self._kept) > MAX_OPEN_ELEMENTS:
            raise _Full
        if tag in _STROKES:
            self._kept.append(False)
            return
        kept = {}
        if attributes:
            for name, value in attributes.items():
                if name in self._attributes:
                    kept[name] = value if value.isprintable() else _NOT_XML.sub(" ", value)
        if tag in ("html", "head", "body"):
            {"html": self._root, "head": self._head, "body": self._body}[tag].attrib.update(kept)
            self._kept.append(False)
            return
        if self._text:
            self._flush()
        # Past the kept depth, containers are dissolved; a little deeper, everything is.
        depth = len(self._open) - _KEPT_DEPTH
        if depth >= 30 or (depth >= 0 and tag in _CONTAINERS):
            if tag in BLOCKS:
                self._last = etree.SubElement(self._open[-1], "br")
            if tag not in ("script", "style"):
                self._kept.append(False)
                return
        parent = self._open[-1]
        if parent is self._body:
            self._started = self._started or tag not in _HEAD
            parent = parent if self._started else self._head
        name = _RENAMED.get(tag) or (
            tag if _NAME.fullmatch(tag) else tag[2:] if _PREFIXED_MATH.fullmatch(tag) else "span"
        )
        self._open.append(etree.SubElement(parent, name, kept))
        self._kept.append(True)
        self._last = None

    def end(self, tag: str) -> None:
        if self._kept and self._kept.pop():
            if self._text:
                if tag == "style" or (tag == "script" and not _DATA_SCRIPT.match(self._open[-1].get("type", ""))):
                    self._text.clear()
                self._flush()
            ended = self._open.pop()
            self._last = ended if self._started or len(self._open) > 1 else None

    def close(self) -> None:
        pass

    def finish(self) -> HtmlElement:
        self._flush()
        return self._root

    def _flush(self) -> None:
        if not self._text:
            return
        text = _NOT_XML.sub(" ", "".join(self._text))  # a character reference can spell what the source may not
        self._text.clear()
        if not self._started and len(self._open) == 1:
            if text.isspace():
                return
            self._started = True
        if self._last is None:
            self._open[-1].text = (self._open[-1].text or "") + text
        else:
            self._last.tail = (self._last.tail or "") + text
