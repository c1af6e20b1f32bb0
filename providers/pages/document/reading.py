"""What a reader makes of a body."""

from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import Any

from pinned_http import __version__

from .model import Document
from .styles import SheetReference

ENGINE = f"pinned-http {__version__}"  # of a reader that stands on no library


class Method(StrEnum):
    MAIN_CONTENT = "main_content"
    WHOLE_PAGE = "whole_page"
    SELECTED = "selected"
    VERBATIM = "verbatim"
    PDF_TEXT = "pdf_text"
    DOCUMENT = "document"
    DESCRIPTION = "description"
    HOSTED = "hosted"


HTML_METHODS = (Method.MAIN_CONTENT, Method.WHOLE_PAGE, Method.SELECTED)


@dataclass(frozen=True, slots=True)
class Link:
    """A link's absolute URL, and its text."""

    url: str
    text: str


@dataclass(frozen=True, slots=True)
class Metadata:
    """What a page says of itself, as for a link preview. What it does not say is None."""

    title: str | None = None
    author: str | None = None
    published: str | None = None
    sitename: str | None = None
    language: str | None = None
    description: str | None = None
    image: str | None = None
    icon: str | None = None
    canonical: str | None = None


@dataclass(frozen=True, slots=True)
class Seen:
    """What a body shows. `text` is all that is visible, and `content` what is left of it without the chrome."""

    content: str
    text: str = ""
    title: str = ""
    source: str = ""
    noscript: str = ""
    selector_found: bool | None = None  # None if the caller gave no selectors
    only_links: bool = False  # all that it shows is chrome, or links as short as a menu's


class Coverage(Enum):
    NOTHING = auto()
    PART = auto()
    MOST = auto()


@dataclass(frozen=True, slots=True)
class Shortfall:
    """How much of what was asked for a reader has got, and why it has not got all."""

    coverage: Coverage
    why: str


@dataclass(frozen=True, slots=True)
class Verbatim:
    """Text that is given as it is, and is not written anew. Its reader has taken out the invisible characters."""

    text: str
    is_markdown: bool = False
    needs_a_fence: bool = False  # it is no Markdown, but some of it would be live if it were taken for that


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """What a reader returns. `Page` says what most of these fields mean."""

    content: Document | Verbatim
    method: Method
    engine: str = ENGINE
    metadata: Metadata = field(default_factory=Metadata)
    structured: tuple[dict[str, Any], ...] = ()
    first_heading_is_title: bool = False  # if the metadata has none
    truncated: bool = False
    omitted: int = 0
    hidden: int = 0

    # For the verdict
    seen: Seen | None = None  # with none, it is the Markdown that is judged
    shortfall: Shortfall | None = None

    # Of a format that has pages. The document has an anchor for each, which `page_anchor` names.
    page_count: int = 0
    unread_pages: tuple[int, ...] = ()
    ocr_pages: tuple[int, ...] = ()

    # For the caller, who knows the URL. These are as the body wrote them.
    base_href: str | None = None
    references: tuple[str, ...] = ()  # those that stand as marks in the document, because its URL was withheld
    all_hrefs: tuple[str, ...] = ()
    unread_sheets: tuple[SheetReference, ...] = ()
    refresh: str = ""
    shows_next_to_nothing: bool = False


def page_anchor(number: int) -> str:
    """As RFC 8118 has it for a PDF. Pages count from 1."""
    return f"page={number}"
