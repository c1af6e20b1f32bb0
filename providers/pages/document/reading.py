"""What a reader makes of a body."""

from dataclasses import dataclass
from enum import StrEnum

from pinned_http import __version__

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
