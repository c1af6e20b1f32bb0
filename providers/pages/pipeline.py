"""Any body to a `Page`, with no I/O. What goes in and comes out is plain data, so another process can do the work."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypedDict, Unpack

from pinned_http import URL, ConfigError

from .document.body import Body, ReadingOptions
from .document.links import Location
from .document.media import decoded, media_type
from .formats import format_to_read
from .invisibles import without_invisibles
from .libraries import require_libraries
from .page import Extracted, Page
from .verdicts.markers import signs_among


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
    require_libraries()
    from ..rules.options import checked  # it brings the client, which a worker has no use for
    from .html.reader import page_of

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
    require_libraries()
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
    found = format_to_read(body).reader()(body)
    return without_invisibles(
        replace(found, page=replace(found.page, truncated=found.page.truncated or body.truncated))
    )
