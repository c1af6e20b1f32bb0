"""HTML to the tree that a browser would build of it, with one head and one body."""

import re
from collections.abc import Iterable
from html import escape
from itertools import islice
from typing import NamedTuple, cast

import turbohtml
from turbohtml.etree import ElementView

from ..document.model import CONTROL

# An element as in ElementTree, with its `text` before its first child and its `tail` after it.
Element = ElementView
# The parser's own form of it, whose children are elements and texts. Speed: it is far cheaper to make and to ask.
ElementNode = turbohtml.Element

MAX_CHARACTERS = 16 * 1024 * 1024
MAX_ELEMENTS = 500_000
MAX_DEPTH = 512  # the parser's, and Chromium's. An element that would be deeper stands beside its parent.

BLOCKS = frozenset(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li main menu nav ol p pre section summary table "
    "search tbody td tfoot th thead tr ul".split()
)
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
# It holds a shadow tree, as the first child of its host. No page can write this tag, since a tag starts with a letter.
SHADOW_ROOT = "_shadow"

VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())
_SHADOW_HOSTS = HEADINGS | frozenset("article aside blockquote body div footer header main nav p section span".split())
# Speed: a drawing has thousands of these, and no text.
_STROKES = "svg :is(path, circle, rect, polygon, polyline, line, ellipse, stop):empty"
_START_TAG = re.compile("<[a-zA-Z]")
# The document model spells its own markup with control characters. A reference can name one too.
_CONTROL_BYTES = bytes(byte for byte in range(32) if byte not in b"\t\n\r")
_CONTROL_REFERENCE = re.compile(
    r"&#(?i:0*+(?:[1-8]|1[124-9]|2[0-9]|3[01]|6553[45])(?![0-9])|x0*+(?:[1-8bcef]|1[0-9a-f]|fff[ef])(?![0-9a-f]))"
)
# XHTML may close any element in its opening tag, which HTML does not.
_SELF_CLOSED = re.compile(r"""<(?!br\b)([a-zA-Z][\w:.-]*+)((?:[^<>"'/]++|"[^"<]*+"|'[^'<]*+')*+)/>""")
_CDATA = re.compile(
    r"(?s)<!--.*?(?:-->|\Z)|<(?P<raw>script|style)\b[^<>]*+(?<!/)>.*?(?:</(?P=raw)|\Z)"
    r"|<!\[CDATA\[(?P<text>.*?)(?:\]\]>|\Z)"
)


class Parsed(NamedTuple):
    root: Element
    truncated: bool  # a limit was reached, and the rest of the page is not in the tree


def body_of(root: Element) -> Element:
    return root[1]


def words(element: Element) -> str:
    """Return its text on one line."""
    return " ".join(element.text_content().split())


def select(element: Element, selector: str) -> list[Element]:
    """Return the elements inside this one that a CSS selector matches."""
    return list(map(Element, element.node.select(selector)))


def elements_at(element: Element, xpath: str) -> list[Element]:
    return cast(list[Element], element.xpath(xpath))


def strings_at(element: Element, xpath: str) -> list[str]:
    return cast(list[str], element.xpath(xpath))


def has_depth(element: Element, depth: int) -> bool:
    """Whether its page has elements that are nested so deep."""
    return bool(element.xpath(f"boolean({'/*' * depth})"))


def become(element: Element, tag: str, text: str | None) -> None:
    """Put one plain element in its place."""
    element.clear(keep_tail=True)
    element.tag = tag
    element.text = text


def outermost(elements: Iterable[Element]) -> list[Element]:
    """Of elements in document order, return those that are inside none of the others."""
    kept: dict[Element, None] = {}
    for element in elements:
        if kept.keys().isdisjoint(element.iterancestors()):
            kept[element] = None
    return list(kept)


def html_of_xhtml(xhtml: str) -> str:
    if "<![CDATA[" in xhtml:
        xhtml = _CDATA.sub(_text_of_cdata, xhtml)
    return _SELF_CLOSED.sub(r"<\1\2></\1>", xhtml)


def _text_of_cdata(found: re.Match[str]) -> str:
    if found["text"] is not None:
        return escape(found["text"], quote=False)
    if found["raw"] is not None:  # HTML reads no references in a script or a style
        return found[0].replace("<![CDATA[", "").replace("]]>", "")
    return found[0]


def parse(html: str) -> Parsed:
    within_limits = _within_limits(html)
    data = within_limits.lstrip("\ufeff").encode(errors="replace")  # half of a surrogate pair cannot be sent or stored
    # People browse with scripts on, where a `noscript` holds only text, and cannot take the rest of the page with it.
    document = turbohtml.parse(
        data, encoding="utf-8", positions=False, scripting=True, allow_declarative_shadow_roots=False
    )
    root = Element(cast(turbohtml.Element, document.root))
    body_of(root).tag = "body"  # it may be a `frameset`

    _open_noscripts(root)
    _drop_comments(root)
    _settle_templates(root)
    root.node.remove(_STROKES)
    _fill_deepest(root)
    if _may_have_controls(within_limits, data):
        _replace_controls(root)
    return Parsed(root, truncated=len(within_limits) < len(html))


def _within_limits(html: str) -> str:
    html = html[:MAX_CHARACTERS]
    if (
        len(html) > len("<a>") * MAX_ELEMENTS and html.count("<") > MAX_ELEMENTS
    ):  # Speed: counting is much quicker than searching
        first_too_many = next(islice(_START_TAG.finditer(html), MAX_ELEMENTS, None), None)
        if first_too_many is not None:
            return html[: first_too_many.start()]
    return html


def _open_noscripts(root: Element) -> None:
    """Parse what each holds. Its links count for a crawl, and it may be the page, if that shows nothing else."""
    for noscript in list(root.iter("noscript")):
        if len(noscript):  # it is in a drawing or a formula, where the parser knows no such tag
            continue
        content = turbohtml.parse_fragment(noscript.text or "", positions=False)
        noscript.text = None
        noscript.node.extend(list(content.children))
    head, body = root[0], body_of(root)
    for noscript in reversed(select(head, ":scope > noscript:has(> :not(link, meta, style, img, iframe))")):
        body.node.insert(0, noscript.node)


def _drop_comments(root: Element) -> None:
    comments = root.node.xpath("//comment() | //processing-instruction()")
    for comment in cast(list[turbohtml.Node], comments):
        comment.decompose()
    root.node.normalize()


def _settle_templates(root: Element) -> None:
    """A template is never shown, unless it declares a shadow tree. Inner ones are done first."""
    for template in reversed(list(root.iter("template"))):
        content = next(iter(template.node.children), None)
        if not isinstance(content, turbohtml.DocumentFragment):  # it is in a drawing or a formula
            continue
        children = list(content.children)
        if _declares_shadow_tree(template):
            shadow_root = turbohtml.Element(SHADOW_ROOT)
            cast(turbohtml.Element, template.node.parent).insert(0, shadow_root)
            shadow_root.extend(children)
            template.node.decompose()
        else:
            for child in children:
                child.decompose()


def _declares_shadow_tree(template: Element) -> bool:
    """A host has only one, which is the first."""
    host = template.getparent()
    if host is None or not (host.tag in _SHADOW_HOSTS or "-" in host.tag):
        return False
    modes = ":is([shadowrootmode=open i], [shadowrootmode=closed i])"
    return template.node.matches(f"{modes}:not(template{modes} ~ *)")


def _fill_deepest(root: Element) -> None:
    """At the limit of depth, the parser leaves an element empty, with its text after it. Chromium puts it inside."""
    if not has_depth(root, 100):
        return
    level = [root]
    for _ in range(MAX_DEPTH - 1):
        level = [child for element in level for child in element]
    for element in level:
        if not (element.text or len(element) or element.tag in VOID):
            element.text, element.tail = element.tail, None


def _may_have_controls(html: str, data: bytes) -> bool:
    """Speed: each of these tests is quicker than one search for the characters."""
    if len(data.translate(None, _CONTROL_BYTES)) < len(data) or "\ufffe" in html or "\uffff" in html:
        return True
    return _CONTROL_REFERENCE.search(html) is not None


def _replace_controls(root: Element) -> None:
    """In an attribute, a space in its place could make two classes of one. A style sheet is never shown."""
    for element in root.iter():
        if element.text and element.tag != "style":
            element.text = CONTROL.sub(" ", element.text)
        if element.tail:
            element.tail = CONTROL.sub(" ", element.tail)
        for name, value in element.items():
            if CONTROL.search(value):
                element.node.attrs[name] = CONTROL.sub("\ufffd", value.replace("\f", " "))
