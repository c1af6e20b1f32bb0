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


class Parsed(NamedTuple):
    root: HtmlElement
    truncated: bool  # a limit was reached, and the rest of the page is not in the tree


def body_of(root: HtmlElement) -> HtmlElement:
    return root[1]


def words(element: HtmlElement) -> str:
    """Return its text on one line."""
    if len(element):
        return " ".join(element.text_content().split())
    return " ".join((element.text or "").split())  # Speed: most elements have no children


def become(element: HtmlElement, tag: str, text: str | None) -> None:
    """Put one plain element in its place."""
    element.clear(keep_tail=True)
    element.tag = tag
    element.text = text


def outermost(elements: Iterable[HtmlElement]) -> list[HtmlElement]:
    """Of elements in document order, return those that are inside none of the others."""
    kept: dict[HtmlElement, None] = {}
    for element in elements:
        if kept.keys().isdisjoint(element.iterancestors()):
            kept[element] = None
    return list(kept)


def parse(html: str) -> Parsed:
    data = html[: bounds.MAX_CHARACTERS].lstrip("\ufeff").encode(errors="replace").translate(_NO_CONTROLS)
    data = _CONTROL_REFERENCE.sub(b"&#32;", data)
    if b"\xbf" in data:  # Speed: one byte is looked for much sooner than a pattern
        data = _NO_CHARACTER.sub(b" ", data)
    root, is_whole = _tree_within_bounds(data)
    etree.strip_tags(root, *_STROKES)
    for element in root.iter(*_RENAMED):
        element.tag = _RENAMED[str(element.tag)]
    if b"<m:m" in data:  # MathML, as word processors write it
        for element in root.iter():
            if str(element.tag).startswith("m:m"):
                element.tag = re.sub("[^a-z]", "", str(element.tag).removeprefix("m:"))
    return Parsed(root, truncated=len(html) > bounds.MAX_CHARACTERS or not is_whole)


def _tree_within_bounds(data: bytes) -> tuple[HtmlElement, bool]:
    """Return the tree, and whether it is the whole page."""
    if not bounds.may_be_too_large(data):
        root = _tree_of(data)
        if not _TOO_DEEP(root):
            return root, True
    data, is_whole = bounds.within_bounds(data, BLOCKS)
    return _tree_of(data), is_whole


def _tree_of(data: bytes) -> HtmlElement:
    """lxml makes as many heads and bodies as the page has tags for. A browser makes one of each."""
    parser = HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False)
    parser.set_element_class_lookup(etree.ElementDefaultClassLookup(_Element))  # lxml.html's own runs in Python
    # Speed: the parsed root is kept, since a move to another document is costly.
    root: HtmlElement | None = etree.fromstring(data or b" ", parser)
    if root is None:
        root = parser.makeelement("html")
    head, body = root.makeelement("head"), root.makeelement("body")
    body.text, root.text = root.text, None
    body.extend([*root, *root.itersiblings()])  # what follows `</html>` has its own root
    ours = {"html": root, "body": body}
    for element in list(body.iterdescendants(*ours)):
        _add_attributes(element, to=ours[str(element.tag)])
    etree.strip_tags(body, "html", "head", "body")
    _move_what_opens(body, to=head)
    root.extend([head, body])
    return root


def _add_attributes(element: HtmlElement, *, to: HtmlElement) -> None:
    for name, value in element.items():
        # lxml would take a name in braces for one with a namespace.
        if not name.startswith("{") and to.get(name) is None:
            to.set(name, value)


def _move_what_opens(body: HtmlElement, *, to: HtmlElement) -> None:
    """The head ends at the first text, or at the first element that cannot be in one."""
    if (body.text or "").strip():
        return
    for element in list(takewhile(lambda each: each.tag in _HEAD, body)):
        body.text, element.tail = element.tail, None
        to.append(element)
        if body.text and not body.text.isspace():
            break
