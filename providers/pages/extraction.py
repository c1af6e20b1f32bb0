"""What `extract` makes of its arguments: a `Body`, with no request."""

import re
from collections.abc import Iterable
from dataclasses import replace

from pinned_http import URL

from .document.body import Body
from .document.links import Location
from .document.media import Kind, kind_of, starts_as_html, text_of
from .document.signatures import is_a_feed, is_a_mail, is_a_notebook
from .options import ShapeOptions, reading_options
from .page import Page
from .pipeline import page_from

_HTML = "text/html"
_TYPES = {
    "html": _HTML, "htm": _HTML, "xhtml": "application/xhtml+xml", "md": "text/markdown", "markdown": "text/markdown",
    "txt": "text/plain", "csv": "text/csv", "tsv": "text/tab-separated-values", "json": "application/json",
    "jsonl": "application/jsonl", "xml": "application/xml",
}  # fmt: skip
_TAG = re.compile(r"(?i)</[a-z][a-z0-9]*>|<(?:a|br|h[1-6]|img|li|meta|p|table)[\s/>]")
_LOOKED_AT = 64 * 1024  # bytes


class HtmlOptions(ShapeOptions, total=False):
    success_selectors: Iterable[str]


def empty_body(url: str | URL | None, options: HtmlOptions) -> Body:
    location = Location.of(URL.parse(url).without_userinfo()) if url else Location()
    return Body(location, b"", reading=reading_options(options, options.get("success_selectors", ())))


def page_of_html(html: str, body: Body) -> Page:
    from .html.reader import read_text

    return page_from(read_text(html, body), body).page


def with_html(body: Body, html: str) -> Body:
    headers = {"content-type": f"{_HTML}; charset=utf-8"}
    return replace(body, content=html.encode(errors="replace"), headers=headers, is_html=True)


def with_file(body: Body, content: bytes, name: str | None) -> Body:
    """`name` is that of the file on the disk, if it was there."""
    return replace(body, content=content, headers={"content-type": _type_of(content, name, body.location.path or "")})


def _type_of(content: bytes, name: str | None, path: str) -> str:
    """Return what a server would have said. Nothing has to be said of a format that its bytes show."""
    if kind_of("", content) not in (Kind.TEXT, Kind.HTML) or is_a_feed(content) or is_a_notebook(content):
        return ""
    start = text_of("", content[:_LOOKED_AT])
    if name is None and starts_as_html(start):  # a URL that ends in ".md" is often that of a page about such a file
        return _HTML
    by_name = _TYPES.get((name or path).rpartition(".")[2].lower())
    if by_name:
        return by_name
    if is_a_mail(content):
        return ""
    if starts_as_html(start) or (_TAG.search(start) and not start.lstrip().startswith(("{", "[", "<?xml"))):
        return _HTML
    return "text/plain"
