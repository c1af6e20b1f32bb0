"""The way from bytes to a `Page`. What goes in and comes out is plain data, so another process can do the work."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from .document.body import Body
from .document.media import decoded, media_type
from .document.reading import Reading, Seen, Verbatim, page_anchor
from .document.sheet_urls import MAX_NAMED, SheetUrls
from .document.styles import SheetReference, SheetsWanted
from .formats import format_to_read
from .invisibles import with_clean_fields
from .markdown.escaping import fenced
from .markdown.outline import outline_of
from .markdown.writer import Written, write
from .page import Extracted, Page
from .verdicts.judge import judge
from .verdicts.markers import markers_among

_CHARSET = re.compile(r"""(?i)\bcharset ?= ?["']?[\w.:-]{1,40}["']?""")


@dataclass(frozen=True, slots=True)
class PageOrSheets:
    """The page, or else the style sheets that its reader wants first."""

    found: Extracted | None = None
    base_href: str | None = None
    wanted: tuple[SheetReference, ...] = ()
    encoding: str = ""  # the page's, as Python names it


def page_or_sheets(body: Body) -> PageOrSheets:
    try:
        return PageOrSheets(page_of_body(body))
    except SheetsWanted as stop:
        encoding, _ = decoded(body.content_type, body.content)
        return PageOrSheets(None, stop.base_href, stop.references, encoding)


def page_of_body(body: Body) -> Extracted:
    read = format_to_read(body).reader()
    return page_from(read(body), body)


def page_from(reading: Reading, body: Body) -> Extracted:
    """All that comes after the reader, which is the same for every format."""
    written = _written(reading, body)
    verdict = judge(body.status, body.headers, reading.seen or Seen(written.markdown), reading.shortfall)
    # A page with no text of its own starts where the next one does, or at the end.
    page_anchors = [page_anchor(number) for number in range(1, reading.page_count + 1)]
    anchors = dict.fromkeys(page_anchors, len(written.markdown)) | written.anchors
    page = Page(
        url=body.url,
        markdown=written.markdown,
        method=reading.method,
        engine=reading.engine,
        title=_title_of(reading, written),
        links=written.links,
        metadata=reading.metadata,
        verdict=verdict,
        truncated=body.truncated or reading.truncated or written.truncated,
        omitted=reading.omitted,
        hidden=reading.hidden + written.hidden,
        outline=written.outline,
        page_starts=tuple(anchors[name] for name in page_anchors),
        unread_pages=reading.unread_pages,
        ocr_pages=reading.ocr_pages,
        unread_styles=SheetUrls(body.location, reading.base_href).names_of(reading.unread_sheets),
        structured=reading.structured,
    )
    is_stub = reading.shows_next_to_nothing and not verdict.turned_away
    found = Extracted(page, anchors, reading.base_href, reading.references, reading.all_hrefs, reading.refresh, is_stub)
    found = replace(found, unread_sheets=reading.unread_sheets[:MAX_NAMED])
    if isinstance(reading.content, Verbatim) and reading.content.needs_a_fence:
        found = replace(found, fenced_length=len(reading.content.text))
    return with_clean_fields(found)


def _written(reading: Reading, body: Body) -> Written:
    content = reading.content
    if not isinstance(content, Verbatim):
        return write(content, links=body.reading.links)
    if content.needs_a_fence:
        return Written(fenced(content.text.removesuffix("\n")), (), {})
    if not content.is_markdown:
        return Written(content.text, (), {})
    outline = outline_of(content.text)
    # Of two headings with one anchor, the first counts.
    return Written(content.text, outline, {heading.anchor or "": heading.offset for heading in reversed(outline)})


def _title_of(reading: Reading, written: Written) -> str | None:
    if not reading.metadata.title and reading.first_heading_is_title and written.outline:
        return written.outline[0].text
    return reading.metadata.title


def headers_to_read(headers: Mapping[str, str]) -> dict[str, str]:
    """Return only what reading a page needs to know of a reply's headers, since a server may echo a secret in any."""
    given = headers.get("content-type", "")
    content_type = "; ".join([media_type(given), *_CHARSET.findall(given)[:8]])
    return {"content-type": content_type, **markers_among(headers)}
