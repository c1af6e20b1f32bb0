"""`extract`: the page that some HTML makes, with no request."""

from collections.abc import Iterable
from typing import TypedDict, Unpack

from pinned_http import URL

from ..rules.options import checked
from .document.body import Body
from .document.links import Location
from .document.media import decoded
from .libraries import require_libraries
from .options import ShapeOptions, reading_options
from .page import Page
from .pipeline import page_from


class _Success(TypedDict, total=False):
    success_selectors: Iterable[str]


def extract(
    html: str | bytes, url: str | URL | None = None, *, success_selectors: Iterable[str] = (),
    **shape: Unpack[ShapeOptions],
) -> Page:  # fmt: skip
    """The page that this HTML makes. `url` is what its links are relative to."""
    require_libraries()
    from .html.reader import read_text

    shape = checked(shape, ShapeOptions, "extract")
    success = checked({"success_selectors": success_selectors}, _Success, "extract")
    if not isinstance(html, str | bytes | bytearray):
        raise TypeError(f"extract() takes the HTML as text or bytes, not {type(html).__name__}")
    encoding = None
    if not isinstance(html, str):
        encoding, html = decoded("text/html", html)
    location = Location()
    if url:
        location = Location.of(URL.parse(url).without_userinfo())
    body = Body(location, b"", reading=reading_options(shape, success.get("success_selectors", ())))
    return page_from(read_text(html, body, encoding), body).page
