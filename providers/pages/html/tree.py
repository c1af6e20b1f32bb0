"""HTML to a tree with one head and one body, in which all that is visible stands, as in a browser."""

import re
from collections.abc import Iterable
from itertools import takewhile
from typing import Any, NamedTuple

from lxml import etree
from lxml.html import HtmlElement, HTMLParser

from . import bounds

BLOCKS = frozenset(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li main menu nav ol p pre section summary table "
    "search tbody td tfoot th thead tr ul".split()
)
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_HEAD = frozenset({"title", "meta", "link", "base", "script", "style"})
_RENAMED = {
    "xmp": "pre", "listing": "pre", "plaintext": "pre", "tt": "code", "strike": "s", "dir": "ul", "menu": "ul",
}  # fmt: skip
_STROKES = "path g circle rect polygon polyline line ellipse stop".split()  # a drawing has thousands, and no text
_TOO_DEEP = etree.XPath(f"boolean({'/*' * bounds.MAX_DEPTH})")
# A tree cannot hold these characters, and we spell our own markup with them. A reference can name one too.
_NO_CONTROLS = bytes(32 if byte < 32 and byte not in b"\t\n\r" else byte for byte in range(256))
_CONTROL_REFERENCE = re.compile(
    rb"&#(?i:0*+(?:[1-8]|1[124-9]|2[0-9]|3[01]|6553[45])(?![0-9])|x0*+(?:[1-8bcef]|1[0-9a-f]|fff[ef])(?![0-9a-f]));?"
)
_NO_CHARACTER = re.compile(b"\xef\xbf[\xbe\xbf]")


class _Element(HtmlElement):
    def text_content(self) -> Any:
        """Speed: lxml.html's own runs an XPath."""
        return etree.tostring(self, method="text", encoding=str, with_tail=False)


class Document(NamedTuple):
    root: HtmlElement
    truncated: bool  # a limit was reached, and the rest of the page is not in the tree


def words(element: HtmlElement) -> str:
    """Its text on one line."""
    return " ".join((element.text_content() if len(element) else element.text or "").split())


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


def parse(html: str) -> Document:
    data = html[: bounds.MAX_CHARACTERS].lstrip("\ufeff").encode(errors="replace").translate(_NO_CONTROLS)
    data = _NO_CHARACTER.sub(b" ", _CONTROL_REFERENCE.sub(b"&#32;", data))
    whole = True
    if bounds.may_be_too_large(data) or _TOO_DEEP(root := _tree_of(data)):
        data, whole = bounds.within_bounds(data, BLOCKS)
        root = _tree_of(data)
    etree.strip_tags(root, *_STROKES)
    for element in root.iter(*_RENAMED):
        element.tag = _RENAMED[str(element.tag)]
    for element in root.iter() if b"<m:m" in data else ():  # MathML, as word processors write it
        if str(element.tag).startswith("m:m"):
            element.tag = re.sub("[^a-z]", "", str(element.tag)[2:])
    return Document(root, len(html) > bounds.MAX_CHARACTERS or not whole)


def _tree_of(data: bytes) -> HtmlElement:
    parser = HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False)
    parser.set_element_class_lookup(etree.ElementDefaultClassLookup(_Element))  # lxml.html's own runs in Python
    first: HtmlElement | None = etree.fromstring(data or b" ", parser)
    root = parser.makeelement("html") if first is None else first  # Speed: a move to another document is costly
    head, body = map(root.makeelement, ("head", "body"))
    body.text, root.text = root.text, None
    body.extend([*root, *root.itersiblings()])  # what follows `</html>` has its own root
    for element in list(body.iterdescendants("html", "body")):
        ours = root if element.tag == "html" else body
        for name, value in element.items():
            if name[:1] != "{" and ours.get(name) is None:
                ours.set(name, value)
    etree.strip_tags(body, "html", "head", "body")
    if not (body.text or "").strip():
        for element in list(takewhile(lambda each: each.tag in _HEAD, body)):
            body.text, element.tail = element.tail, None
            head.append(element)
            if body.text and not body.text.isspace():
                break
    root.extend([head, body])
    return root
