"""What `read` and `extract` return."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Annotated, Any

import msgspec

from ..rules.as_json import AsJson
from ..rules.edits import Edit, edited, mover
from ..rules.taint import Taint, external
from ..rules.trace import Trace


class VerdictKind(StrEnum):
    OK = "ok"
    CHALLENGE = "challenge"
    BLOCKED = "blocked"
    RATE_LIMITED = "rate_limited"
    NEEDS_JAVASCRIPT = "needs_javascript"
    EMPTY = "empty"
    PARTIAL = "partial"
    HTTP_ERROR = "http_error"


@dataclass(frozen=True, slots=True)
class Verdict:
    """`evidence` is in our words, never the page's. `products` are the protection products, likeliest first."""

    kind: VerdictKind = VerdictKind.OK
    evidence: tuple[str, ...] = ()
    product: str | None = None
    products: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        """Whether this is the real page, with content."""
        return self.kind is VerdictKind.OK

    @property
    def turned_away(self) -> bool:
        """Whether the site sent a challenge, a block or a rate limit in place of the page."""
        return self.kind in (VerdictKind.CHALLENGE, VerdictKind.BLOCKED, VerdictKind.RATE_LIMITED)

    def explain(self) -> str:
        """Return the kind and the evidence, as one phrase."""
        by = f" by {self.product}" if self.product else ""
        return f"{self.kind}{by} ({'; '.join(self.evidence)})" if self.evidence else self.kind.value

    def __str__(self) -> str:
        return self.kind.value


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
class Heading:
    """`anchor` is the fragment that leads to it, if it has one. `offset` is where its line starts in `markdown`."""

    level: int
    text: str
    anchor: str | None
    offset: int


@dataclass(frozen=True, slots=True)
class Chunk:
    """`id` stays the same for as long as the rest does. `headings` is the path down to it, and `url` opens at it."""

    id: str
    url: str
    headings: tuple[str, ...]
    text: str


CHUNK_LENGTH = 2000


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Page:
    """A page or a document as Markdown, with what is known of it. Check `verdict` and `truncated` before you use it."""

    url: str
    markdown: str
    method: Method
    engine: str
    title: str | None = None
    links: tuple[Link, ...] = ()
    metadata: Metadata = Metadata()
    verdict: Verdict = Verdict()
    truncated: bool = False
    omitted: int = 0  # characters that a person would see, and that the selection left out
    hidden: int = 0  # characters that were left out because no person would see them
    outline: tuple[Heading, ...] = ()
    page_starts: tuple[int, ...] = ()  # of a PDF: where in `markdown` each of its pages starts
    unread_pages: tuple[int, ...] = ()  # of a PDF: those that show something and have no text, counted from 1
    structured: tuple[dict[str, Any], ...] = ()
    # The receipt. It is empty for `extract`, and for a page that a backend rendered or extracted elsewhere.
    status_code: int | None = None
    content_type: str | None = None
    byte_count: int | None = None
    body_sha256: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    source: str | None = None
    renderer: str | None = None
    screenshot: Annotated[bytes | None, AsJson()] = None
    trace: Annotated[Trace | None, AsJson()] = None
    taint: Annotated[Taint, AsJson()] = field(default_factory=lambda: external("read"))

    def chunks(self, max_length: int = CHUNK_LENGTH) -> list[Chunk]:
        """Split the text at its headings, and then between blocks, so that no part has more characters than this."""
        from .chunks import chunks_of

        return chunks_of(self.url, self.markdown, self.outline, self.page_starts, max_length)

    def to_dict(self) -> dict[str, Any]:
        """Return it as JSON data. A screenshot is in base64."""
        return msgspec.json.decode(msgspec.json.encode(self))  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"<Page {self.verdict}, {len(self.markdown)} characters>"


def much_omitted(page: Page) -> int:
    """Return `page.omitted` if it is worth a reader's notice, or else 0. Most pages lose a few menus."""
    return page.omitted if page.omitted >= max(1000, len(page.markdown) // 4) else 0


@dataclass(frozen=True, slots=True)
class ReadingOptions:
    """What a caller asks of whichever backend reads the page."""

    max_bytes: int | None = None
    selectors: tuple[str, ...] = ()
    screenshot: bool = False
    select: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    whole_page: bool = False
    images: bool = False
    links: bool = True
    all_links: bool = False  # for a crawl
    read_documents: bool = True
    text_only: bool = False  # nobody will look at its title, metadata or engine


@dataclass(frozen=True, slots=True)
class Extracted:
    """A page, and what its reader found besides. References are as the page wrote them, for the caller to resolve."""

    page: Page
    anchors: dict[str, int] = field(default_factory=dict)  # where in the Markdown each fragment leads
    base_href: str | None = None
    references: tuple[str, ...] = ()  # those that stand as marks in the page, because its URL was withheld
    all_hrefs: tuple[str, ...] = ()
    refresh: str = ""
    is_stub: bool = False  # it shows so little that a refresh is all that it is for

    def edited(self, edits: Sequence[Edit]) -> "Extracted":
        """Change the Markdown, and move what points into it."""
        moved, page = mover(edits), self.page
        outline = tuple(replace(heading, offset=moved(heading.offset)) for heading in page.outline)
        page = replace(
            page,
            markdown=edited(page.markdown, edits),
            outline=outline,
            page_starts=tuple(map(moved, page.page_starts)),
        )
        return replace(self, page=page, anchors={name: moved(at) for name, at in self.anchors.items()})
