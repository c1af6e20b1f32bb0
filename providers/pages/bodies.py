"""Any body to a `Page`, with no I/O. What goes in and comes out is plain data, so another process can do the work."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from itertools import islice
from typing import TypedDict, Unpack

from msgspec.structs import replace

from pinned_http import URL, ConfigError, __version__

from ..rules.options import checked
from .invisibles import without_invisibles
from .links import Location
from .markdown_links import links_in
from .media import Kind, decoded, kind_of, media_type, text_of
from .page import Extracted, Heading, Method, Page, ReadingOptions
from .signs import signs_among
from .verdicts import Seen, judge

ENGINE = f"pinned-http {__version__}"
_MAX_HEADINGS, _MAX_LINKS = 10_000, 50_000


@dataclass(frozen=True, slots=True, repr=False)
class Body:
    """All that the reader of a page is given."""

    location: Location
    content: bytes
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    truncated: bool = False
    reading: ReadingOptions = field(default_factory=ReadingOptions)


class ShapeOptions(TypedDict, total=False):
    select: str | Iterable[str] | None
    drop: str | Iterable[str] | None
    whole_page: bool
    images: bool
    links: bool


class _Success(TypedDict, total=False):
    success_selectors: Iterable[str]


def extract(
    html: str | bytes, url: str | URL | None = None, *, success_selectors: Iterable[str] = (),
    **shape: Unpack[ShapeOptions],
) -> Page:  # fmt: skip
    """The page that this HTML makes. `url` is what its links are relative to."""
    from .html import page_of

    shape = checked(shape, ShapeOptions, "extract")
    success_selectors = checked({"success_selectors": success_selectors}, _Success, "extract").get(
        "success_selectors", ()
    )
    if not isinstance(html, str | bytes | bytearray):
        raise TypeError(f"extract() takes the HTML as text or bytes, not {type(html).__name__}")
    encoding, text = (None, html) if isinstance(html, str) else decoded("text/html", html)
    location = Location.of(URL.parse(url).without_userinfo() if url else None)
    reading = reading_options(shape, success_selectors)
    return without_invisibles(page_of(text, location, 200, {}, reading, encoding=encoding)).page


def reading_options(shape: ShapeOptions, success_selectors: Iterable[str] = ()) -> ReadingOptions:
    return ReadingOptions(
        selectors=_checked("success_selectors", success_selectors), select=_checked("select", shape.get("select")),
        drop=_checked("drop", shape.get("drop")), whole_page=bool(shape.get("whole_page")),
        images=bool(shape.get("images")), links=bool(shape.get("links", True)),
    )  # fmt: skip


def _checked(option: str, selectors: Iterable[str] | None) -> tuple[str, ...]:
    given = (selectors,) if isinstance(selectors, str) else tuple(selectors or ())
    for selector in given:
        from cssselect import HTMLTranslator, SelectorError

        try:
            HTMLTranslator().css_to_xpath(selector)
        except (SelectorError, RecursionError) as error:
            raise ConfigError(f"{option}: {selector!r} is not a CSS selector: {error}") from None
    return given


def headers_to_read(headers: Mapping[str, str]) -> dict[str, str]:
    """Return only what reading a page needs to know of a reply's headers, since a server may echo a secret in any."""
    given = headers.get("content-type", "")
    content_type = "; ".join(
        [media_type(given), *re.findall(r"""(?i)\bcharset ?= ?["']?[\w.:-]{1,40}["']?""", given)[:8]]
    )
    return {"content-type": content_type, **signs_among(headers)}


def page_of_body(body: Body) -> Extracted:
    return without_invisibles(_read(body))


def _read(body: Body) -> Extracted:
    content_type, url = body.headers.get("content-type", ""), str(body.location.url or "")
    kind, hrefs = kind_of(content_type, body.content), tuple[str, ...]()
    if kind is Kind.HTML:
        from .html import page_of

        encoding, text = decoded(content_type, body.content)
        found = page_of(text, body.location, body.status, body.headers, body.reading, encoding=encoding)
        return replace(found, page=replace(found.page, truncated=found.page.truncated or body.truncated))
    if kind is Kind.PDF and body.reading.read_pdf and not body.truncated and find_spec("pypdf"):
        from . import pdf

        text, facts, cut = pdf.text_of_pdf(body.content)
        page = Page(
            url=url, markdown=text, method=Method.PDF_TEXT, engine=pdf.ENGINE,
            title=facts.title, metadata=facts, truncated=cut,
        )  # fmt: skip
    elif kind in (Kind.PDF, Kind.BINARY):
        text = describe(kind, content_type, len(body.content), body.truncated)
        page = Page(url=url, markdown=text, method=Method.DESCRIPTION, engine=ENGINE, truncated=body.truncated)
    else:
        text = text_of(content_type, body.content)
        outline: tuple[Heading, ...] = ()
        if kind is Kind.MARKDOWN or (body.location.path or "").endswith((".md", "llms.txt", "llms-full.txt")):
            outline = _outline_of(text)
            if body.reading.all_links:
                hrefs = tuple(link.url for link in islice(links_in(text), _MAX_LINKS))
        page = Page(
            url=url, markdown=text, method=Method.VERBATIM, engine=ENGINE, truncated=body.truncated, outline=outline
        )
    anchors = {heading.anchor or "": heading.offset for heading in reversed(page.outline)}
    verdict = judge(body.status, body.headers, Seen(page.markdown))
    return Extracted(replace(page, verdict=verdict), anchors, all_hrefs=hrefs)


def describe(kind: Kind, content_type: str, size: int, truncated: bool) -> str:
    name = "application/pdf" if kind is Kind.PDF else media_type(content_type) or "unknown type"
    remedy = ""
    if kind is Kind.PDF:
        remedy = "; read gives its text with pinned-http[pdf] installed and max_bytes above its size"
    return f"[binary content: {name}, {'more than ' if truncated else ''}{size} bytes{remedy}]"


def _outline_of(markdown: str) -> tuple[Heading, ...]:
    """Of a page that was served as Markdown."""
    found, fence, seen = [], "", Counter[str]()
    for line in islice(re.finditer(r"(?m)^(?:(```+|~~~+)|(#{1,6}) +(.{1,500}))", markdown), 4 * _MAX_HEADINGS):
        if line[1] and line[1].startswith(fence):
            fence = "" if fence else line[1]
        elif line[2] and not fence:
            text = line[3].strip()
            slug = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            found.append(Heading(len(line[2]), text, f"{slug}-{seen[slug]}" if seen[slug] else slug, line.start()))
            seen[slug] += 1
    return tuple(found[:_MAX_HEADINGS])
