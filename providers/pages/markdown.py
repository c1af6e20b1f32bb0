"""A tree to Markdown, in linear time. html-to-markdown writes it; this puts the tree in the shape that it needs."""

import re
from contextlib import suppress
from urllib.parse import quote

import html_to_markdown
from lxml import etree
from lxml.html import HtmlElement

from pinned_http import URL, Refused

from .dom import BLOCKS, HEADINGS, words
from .page import Link

# Each of these multiplies the output, so a small page could otherwise ask for gigabytes.
MAX_NESTING, MAX_SPAN, MAX_LINK_CHARACTERS = 12, 20, 16 * 1024 * 1024

_OPTIONS = html_to_markdown.ConversionOptions(
    bullets="-",
    compact_tables=True,
    autolinks=False,
    extract_metadata=False,
    newline_style="spaces",
    preprocessing=html_to_markdown.PreprocessingOptions(enabled=False),
)
_INLINE = frozenset("a b strong i em code kbd samp del s br".split())
_NESTING = frozenset({"ul", "ol", "blockquote"})
_WRITTEN = (
    _INLINE | _NESTING | HEADINGS | frozenset("p hr li dl dt dd table caption thead tbody tfoot tr td th".split())
)
_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush:\s*|sourceCode\s+)([\w+#.-]{1,30})")
_NO_LANGUAGE = ("default", "none", "text", "plain", "plaintext", "notranslate")
_LINE_NUMBERS = re.compile(r"(?:^|\s)(?:linenos?|gutter|line-numbers?|lnt?)(?:\s|$)")
# Text that Markdown would read as a tag or a link. It is marked here, and escaped once the Markdown is written.
_LIVE, _ESCAPE = re.compile(r"<(?=[A-Za-z/!?])|(?<=\])\("), "\ufdd0"


def to_markdown(body: HtmlElement, base: URL | None) -> tuple[str, tuple[Link, ...]]:
    """Uses up `body`."""
    shaper = _Shaper(base)
    shaper.shape(body, nesting=0, literal=False)
    etree.strip_tags(body, "span")
    html = etree.tostring(body, method="html", encoding="unicode", with_tail=False)
    markdown = (html_to_markdown.convert(html, _OPTIONS).content or "").replace(_ESCAPE, "\\")
    return markdown.strip("\n"), tuple(Link(url, text) for url, text in shaper.links.items())


class _Shaper:
    def __init__(self, base: URL | None) -> None:
        self._base, self._room = base, MAX_LINK_CHARACTERS
        self._base_length = len(str(base))
        self.links: dict[str, str] = {}

    def shape(self, element: HtmlElement, *, nesting: int, literal: bool) -> bool:
        """Leave only the tags and attributes that Markdown can say. Returns whether any text is left."""
        tag = element.tag
        if tag == "pre":
            return _shape_code(element)
        if tag == "table" and _is_layout(element):
            for part in [element, *element.xpath("*|*/tr|*/td|*/th|*/tr/td|*/tr/th")]:
                part.tag = "div" if part.tag in ("table", "thead", "tbody", "tfoot", "tr", "td", "th") else part.tag
        elif tag == "a":
            self._shape_link(element)
        elif tag in _NESTING and (nesting := nesting + 1) > MAX_NESTING:
            element.tag = "div"
        elif tag in ("sup", "sub") and not len(element) and (text := (element.text or "").strip()).isalnum():
            element.text = ("^" if tag == "sup" else "_") + text  # 10<sup>2</sup> must not read as 102
        literal = literal or tag in ("code", "kbd", "samp")
        has_text = _escape(element, "text", literal)
        for child in element:
            has_text |= self.shape(child, nesting=nesting, literal=literal)
            has_text |= _escape(child, "tail", literal)
        tag = element.tag
        kept = {name: value for name, value in element.items() if name in ("href", "start", "colspan", "rowspan")}
        element.attrib.clear()
        for name, value in kept.items():
            if name == "href" or (value.isascii() and value.isdigit() and len(value) < 7):
                element.set(name, str(min(int(value), MAX_SPAN)) if name.endswith("span") else value)
        if tag not in _WRITTEN or not (has_text or tag in ("br", "td", "th")):
            element.tag = "div" if tag in BLOCKS else "span"
            if not has_text and tag in BLOCKS:
                element.clear(keep_tail=True)
        return has_text

    def _shape_link(self, link: HtmlElement) -> None:
        href, text = link.get("href"), words(link)
        link.attrib.clear()
        if href and "#" in href and text in ("¶", "#", "§", "🔗", "\u200b"):
            link.clear(keep_tail=True)  # a heading's link to itself
        elif href is not None and text and (url := self._absolute(href)):
            self.links.setdefault(url, text[:500])
            # Markdown cannot put blocks in a link, so the link moves to the card's heading or first text.
            inner = [
                block for block in link.iterdescendants(*BLOCKS) if block.tag != "pre" and block.text_content().strip()
            ]
            leaves = (block for block in inner if next(block.iterdescendants(*BLOCKS), None) is None)
            target = next((block for block in inner if block.tag in HEADINGS), next(leaves, None))
            if target is None:
                link.set("href", url)
                return
            moved = link.makeelement("a", href=url)
            moved.text, target.text = target.text, None
            moved.extend(list(target))
            target.append(moved)
        link.tag = "span"

    def _absolute(self, href: str) -> str | None:
        self._room -= len(href) + self._base_length
        if self._room > 0:
            if re.match(r"\s*(mailto|tel|ftp):", href, re.IGNORECASE):
                return quote(href.strip(), safe="%/:?#@!$&'*+,;=")
            with suppress(Refused):
                return str(URL.parse(href, self._base))
        return None


def _escape(element: HtmlElement, slot: str, literal: bool) -> bool:
    text = getattr(element, slot)
    if not text or text.isspace():
        return False
    if _ESCAPE in text or (not literal and ("<" in text or "](" in text)):
        text = text.replace(_ESCAPE, "")
        setattr(element, slot, text if literal else _LIVE.sub(rf"{_ESCAPE}\g<0>", text))
    return True


def _is_layout(table: HtmlElement) -> bool:
    """A Markdown cell is one line, so a table that holds more would lose its structure."""
    if table.get("role") == "presentation" or table.xpath("count(tr/*|*/tr/*)") < 2:
        return True
    return next(table.iterdescendants("table", "pre", "blockquote", "h1", "h2"), None) is not None


def _shape_code(pre: HtmlElement) -> bool:
    holders = [*pre[:1], pre, *list(pre.iterancestors())[:3]]
    if any(_LINE_NUMBERS.search(holder.get("class", "")) for holder in holders) and not re.search(
        r"[^\d\s]", words(pre)
    ):
        pre.clear(keep_tail=True)
    names = (name for holder in holders for name in _languages(holder) if name not in _NO_LANGUAGE)
    language = next(names, None)
    text = "".join(_code_lines(pre, [])).removeprefix("\n").replace(_ESCAPE, "")
    pre.clear(keep_tail=True)
    if text.strip():
        etree.SubElement(pre, "code", {"class": f"language-{language}"} if language else {}).text = text
    else:
        pre.tag = "div"
    return bool(text.strip())


def _languages(element: HtmlElement) -> list[str]:
    named = element.get("data-language") or element.get("data-lang") or (element.tag == "pre" and element.get("lang"))
    return _LANGUAGE.findall(f"{element.get('class', '')} language-{named or ''}")


def _code_lines(element: HtmlElement, pieces: list[str]) -> list[str]:
    """The text as a browser shows it: highlighters end lines with `br`, or put each in a `div`."""
    pieces += filter(None, [element.text])
    for child in element:
        gutter = _LINE_NUMBERS.search(child.get("class", "")) and words(child).isdigit()
        if child.tag != "button" and not gutter:
            _code_lines(child, pieces)
        ended = (pieces and pieces[-1].endswith("\n")) or (child.tail or "").startswith("\n")
        if child.tag == "br" or (child.tag in BLOCKS and not ended):
            pieces.append("\n")
        pieces += filter(None, [child.tail])
    return pieces
