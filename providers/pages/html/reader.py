"""HTML to a `Page`."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from lxml import etree
from lxml.cssselect import CSSSelector
from lxml.html import HtmlElement

from ..document.body import Body, ReadingOptions
from ..document.links import Location
from ..document.media import declared_encoding_of, decoded
from ..document.reading import Metadata, Method
from ..markdown.writer import to_markdown
from ..page import Extracted, Page
from ..verdicts.judge import Seen, judge
from ..verdicts.verdict import Verdict, VerdictKind
from . import tree
from .as_seen import as_seen
from .content import selection
from .content.layout import lay_out
from .content.measures import measure
from .content.model import shipped
from .engine import engine
from .metadata import Declared
from .queries import encode_queries
from .rewrite import frames

MAX_BLOCKS = 100_000  # the model's table takes over a kilobyte for each
_STUB_TEXT = 500


def read(body: Body) -> Extracted:
    encoding, text = decoded(body.content_type, body.content)
    return page_of(text, body.location, body.status, body.headers, body.reading, encoding=encoding)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Speed: a page makes many objects and next to no cycles, and looking for those took a tenth of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def page_of(
    html: str, location: Location, status: int, headers: Mapping[str, str], reading: ReadingOptions,
    model: selection.Judge | None = None, encoding: str | None = None,
) -> Extracted:  # fmt: skip
    """`model` stands in for the shipped one, when another is being scored. `encoding` is the one it came in."""
    root, truncated = tree.parse(html)
    _held = list(root.iter())  # Speed: or lxml would make each element's object again for each walk
    encode_queries(root, encoding or declared_encoding_of(html))
    body, declared = root[1], Declared(root, location)
    found = bool(_matching(root, reading.selectors)) if reading.selectors else None
    onward = _all_hrefs(root) if reading.all_links else ()
    for element in _matching(body, reading.drop):
        _drop(element)
    selected = _matching(body, reading.select)
    noscript, hidden, unsure = as_seen(root)
    layout, places = lay_out(body)
    text, content, only_links, method = " ".join(layout.texts), "", False, Method.WHOLE_PAGE
    whole = reading.whole_page or reading.select
    if len(layout.texts) > MAX_BLOCKS:
        content = text
    elif layout.texts:
        page = measure(layout, declared.about())
        chrome = selection.chrome_of(page)
        content = " ".join(block for block, left_out in zip(layout.texts, chrome.tolist(), strict=True) if not left_out)
        only_links = bool((((page.own["linked"] > 0.8) & (page.size < 25) | (page.own["wordless"] > 0)) | chrome).all())
        if not whole:
            keep, method = selection.main_content(page, places, chrome, model or shipped().judge)
    verdict = judge(status, headers, Seen(content, text, declared.title, html, noscript, found, only_links))
    facts, made_by = (Metadata(), "") if reading.text_only else (declared.metadata(places.credits), engine())
    omitted = 0
    if reading.select:
        body, method = _holding(selected, body), Method.SELECTED
        omitted = max(sum(map(len, layout.texts)) - sum(map(len, lay_out(body)[0].texts)), 0)
        if not selected and verdict.ok:
            verdict = Verdict(VerdictKind.EMPTY, ("select matches nothing",))
    elif not whole and 0 < len(layout.texts) <= MAX_BLOCKS:
        selection.keep_only(page, places, keep)
        omitted = sum(len(block) for block, kept in zip(layout.texts, keep.tolist(), strict=True) if not kept)
    written = to_markdown(body, declared.resolver, links=reading.links, images=reading.images)
    result = Page(
        url=str(location.url or ""), markdown=written.markdown, method=method, engine=made_by, title=facts.title,
        links=written.links, metadata=facts, verdict=verdict, outline=written.outline,
        truncated=truncated or unsure or written.truncated,
        structured=tuple(declared.structured), omitted=omitted, hidden=hidden,
    )  # fmt: skip
    return Extracted(
        result, written.anchors, declared.base_href, tuple(declared.resolver.marked), onward, declared.refresh,
        is_stub=len(text) < _STUB_TEXT and not verdict.turned_away,
    )  # fmt: skip


def _matching(root: HtmlElement, selectors: Sequence[str]) -> list[HtmlElement]:
    return tree.outermost(CSSSelector(", ".join(selectors), translator="html")(root)) if selectors else []


def _drop(element: HtmlElement) -> None:
    """Its style sheets stay, or what they hide would come to light."""
    if element.tag != "style":
        sheets = element.xpath(".//style[not(ancestor::noscript or ancestor::template)]")
        tree.become(element, element.tag if element.tag in ("body", "td", "th") else "span", None)
        for sheet in sheets:
            sheet.tail = None
            element.append(sheet)


def _holding(elements: list[HtmlElement], body: HtmlElement) -> HtmlElement:
    holder = body.makeelement("div")
    for element in elements:
        element.tail = None
        etree.SubElement(holder, "div").append(element)
    return holder


def _all_hrefs(root: HtmlElement) -> tuple[str, ...]:
    hrefs = root.xpath("//a/@href|//area/@href|//link[@rel='next' or @rel='prev']/@href")
    hrefs += filter(None, map(frames.source_of, root.iter(*frames.TAGS)))
    return tuple(dict.fromkeys(str(href).partition("#")[0] for href in hrefs))
