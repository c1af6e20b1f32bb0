"""HTML to a `Reading`. `read_text` lists the stages."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from turbohtml import etree

from ...rules.routes import without_anchor
from ..document.body import Body, ReadingOptions
from ..document.media import declared_encoding_of, decoded, media_type
from ..document.reading import Coverage, Metadata, Method, Reading, Seen, Shortfall
from ..document.styles import FetchedSheets, LinkedSheets
from . import tree
from .annotations import Annotations
from .as_seen import as_seen
from .content import selection
from .content.headline import headline_of
from .content.layout import Layout, Places, lay_out
from .content.measures import About, Measures, measure
from .content.model import shipped
from .content.presentation import present
from .content.rules import Choice
from .engine import engine
from .metadata import Declared
from .queries import encode_queries
from .rewrite import frames
from .to_document import document_of
from .tree import Element

MAX_BLOCKS = 100_000  # the model's table takes over a kilobyte for each
_STUB_TEXT = 500  # characters. A page with fewer may be there only to send its reader on.


class Saved(NamedTuple):
    """What was saved with a page."""

    url: str  # where it came from
    sheets: LinkedSheets


class _Content(NamedTuple):
    """What a page's blocks come to."""

    text: str  # of those that are no menu, margin or notice
    only_links: bool = False
    page: Measures | None = None
    choice: Choice | None = None  # if only the main content is to be kept
    method: Method = Method.WHOLE_PAGE


def read(body: Body) -> Reading:
    encoding, html = decoded(body.content_type, body.content)
    if media_type(body.content_type) == "application/xhtml+xml":
        html = tree.html_of_xhtml(html)
    return read_text(html, body, encoding)


def read_text(
    html: str, body: Body, encoding: str | None = None, judge: selection.Judge | None = None, saved: Saved | None = None
) -> Reading:
    """`encoding` is the one that it came in. `judge` stands in for the shipped model, when another is being scored."""
    options = body.reading
    root, is_cut = tree.parse(html)
    shown = tree.body_of(root)
    encode_queries(root, encoding or declared_encoding_of(html))

    # These need the tree as the page wrote it.
    declared = Declared(root, body.location, saved.url if saved else None)
    selector_found = _has_any(root, options.selectors)
    all_hrefs = _all_hrefs(root, options)
    unwanted = _matching(shown, options.drop)
    selected = _matching(shown, options.select)

    annotations = Annotations()
    sheets: LinkedSheets = FetchedSheets(body.sheets, declared.base_href, may_fetch=body.may_fetch_sheets)
    if saved is not None:
        sheets = saved.sheets
    unseen = as_seen(root, annotations, sheets, unwanted)
    layout, places = lay_out(shown, annotations.folds, declared.site)
    content = _content_of(layout, places, declared.about(), options, judge)
    metadata, made_by = Metadata(), ""
    if not options.text_only:  # the byline may be among what is left out next
        metadata, made_by = declared.metadata(places.credits, content.page), engine()

    method, omitted, shortfall = content.method, 0, None
    if options.select:
        shown, method = _holding(selected, shown), Method.SELECTED
        omitted = max(_size_of(layout) - _size_of(lay_out(shown, annotations.folds)[0]), 0)
        if not selected:
            shortfall = Shortfall(Coverage.NOTHING, "select matches nothing")
    elif content.page is not None and content.choice is not None:
        kept = present(content.page, places, content.choice, annotations)
        omitted = sum(map(len, compress(layout.texts, (~kept).tolist())))
    document = document_of(shown, annotations, declared.resolver, links=options.links, images=options.images)

    text = " ".join(layout.texts)
    return Reading(
        content=document,
        method=method,
        engine=made_by,
        metadata=metadata,
        structured=tuple(declared.structured),
        truncated=is_cut or unseen.unsure,
        omitted=omitted,
        hidden=unseen.hidden,
        seen=Seen(content.text, text, declared.title, html, unseen.noscript, selector_found, content.only_links),
        shortfall=shortfall,
        base_href=declared.base_href,
        references=tuple(declared.resolver.marked),
        all_hrefs=all_hrefs,
        unread_sheets=tuple(sheets.unread),
        refresh=declared.refresh,
        shows_next_to_nothing=len(text) < _STUB_TEXT,
    )


def _content_of(
    layout: Layout, places: Places, about: About, options: ReadingOptions, judge: selection.Judge | None
) -> _Content:
    if not 0 < len(layout.texts) <= MAX_BLOCKS:
        return _Content(" ".join(layout.texts))
    page = measure(layout, about)
    page.headline = headline_of(page)
    chrome = selection.chrome_of(page)
    text = " ".join(compress(layout.texts, (~chrome).tolist()))
    is_like_a_menu = ((page.own["linked"] > 0.8) & (page.size < 25)) | (page.own["wordless"] > 0)
    only_links = bool((is_like_a_menu | chrome).all())
    if options.whole_page or options.select:
        return _Content(text, only_links, page)
    choice, method = selection.main_content(page, places, chrome, judge or shipped().judge)
    return _Content(text, only_links, page, choice, method)


def _size_of(layout: Layout) -> int:
    return sum(map(len, layout.texts))


def _matching(root: Element, selectors: Sequence[str]) -> list[Element]:
    if not selectors:
        return []
    selector_list = ", ".join(selectors)
    if root.node.matches(selector_list):
        return [root]
    return tree.outermost(tree.select(root, selector_list))


def _has_any(root: Element, selectors: Sequence[str]) -> bool | None:
    if not selectors:
        return None
    return bool(_matching(root, selectors))


def _holding(elements: list[Element], body: Element) -> Element:
    """Return a new element with these in it, each as a block."""
    holder = body.makeelement("div")
    for element in elements:
        element.tail = None
        etree.SubElement(holder, "div").append(element)
    return holder


def _all_hrefs(root: Element, options: ReadingOptions) -> tuple[str, ...]:
    if not options.all_links:
        return ()
    hrefs = tree.strings_at(root, "//a/@href|//area/@href|//link[@rel='next' or @rel='prev']/@href")
    hrefs += filter(None, map(frames.source_of, root.iter(*frames.TAGS)))
    return tuple(dict.fromkeys(map(without_anchor, hrefs)))
