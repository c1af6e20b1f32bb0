"""Any body to a `Page`, with no I/O. What goes in and comes out pickles, so another process can do the work."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec

from msgspec.structs import replace

from pinned_http import URL, ConfigError, __version__

from .media import Kind, kind_of, media_type, text_of
from .page import Method, Page
from .verdicts import Seen, judge

ENGINE = f"pinned-http {__version__}"


@dataclass(frozen=True, slots=True, repr=False)
class Body:
    url: URL
    content: bytes
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    truncated: bool = False
    selectors: tuple[str, ...] = ()
    read_pdf: bool = True


def extract(html: str | bytes, url: str | URL | None = None, *, success_selectors: Iterable[str] = ()) -> Page:
    """The page that this HTML makes. `url` is what its links are relative to."""
    from .html import page_of

    text = html if isinstance(html, str) else text_of("text/html", html)
    return page_of(text, URL.parse(url).without_userinfo() if url else None, 200, {}, checked(success_selectors))


def checked(selectors: Iterable[str]) -> tuple[str, ...]:
    given = (selectors,) if isinstance(selectors, str) else tuple(selectors)
    for selector in given:
        from cssselect import HTMLTranslator, SelectorError

        try:
            HTMLTranslator().css_to_xpath(selector)
        except SelectorError as error:
            raise ConfigError(f"success_selectors: {selector!r} is not a CSS selector: {error}") from None
    return given


def page_of_body(body: Body) -> Page:
    content_type, url = body.headers.get("content-type", ""), str(body.url)
    kind = kind_of(content_type, body.content)
    if kind is Kind.HTML:
        from .html import page_of

        page = page_of(text_of(content_type, body.content), body.url, body.status, body.headers, body.selectors)
        return replace(page, truncated=page.truncated or body.truncated)
    if kind is Kind.PDF and body.read_pdf and not body.truncated and find_spec("pypdf"):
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
        page = Page(url=url, markdown=text, method=Method.VERBATIM, engine=ENGINE, truncated=body.truncated)
    return replace(page, verdict=judge(body.status, body.headers, Seen(page.markdown)))


def describe(kind: Kind, content_type: str, size: int, truncated: bool) -> str:
    name = "application/pdf" if kind is Kind.PDF else media_type(content_type) or "unknown type"
    remedy = ""
    if kind is Kind.PDF:
        remedy = "; read gives its text with pinned-http[pdf] installed and max_bytes above its size"
    return f"[binary content: {name}, {'more than ' if truncated else ''}{size} bytes{remedy}]"
