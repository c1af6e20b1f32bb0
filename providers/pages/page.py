"""What `read` and `extract` return."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import msgspec

from ..rules.as_json import AsJson
from ..rules.edits import Edit, edited, mover
from ..rules.taint import Taint, external
from ..rules.trace import Trace
from .document.media import is_data
from .document.reading import Link, Metadata, Method
from .document.styles import SheetReference
from .markdown.chunk import CHUNK_LENGTH, Chunk
from .markdown.live import repairs_after
from .markdown.outline import Heading
from .verdicts.verdict import Verdict


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Page:
    """A page or a document as Markdown, with what is known of it. Check `verdict` and `truncated` before you use it."""

    url: str
    markdown: str
    method: Method
    engine: str
    title: str | None = None
    links: tuple[Link, ...] = ()
    metadata: Metadata = field(default_factory=Metadata)
    verdict: Verdict = field(default_factory=Verdict)
    truncated: bool = False
    omitted: int = 0  # characters that a person would see, and that the selection left out
    hidden: int = 0  # characters that were left out because no person would see them
    outline: tuple[Heading, ...] = ()
    page_starts: tuple[int, ...] = ()  # of a PDF: where in `markdown` each of its pages starts
    unread_pages: tuple[int, ...] = ()  # of a PDF: those that show something and have no text, counted from 1
    ocr_pages: tuple[int, ...] = ()  # those whose text was recognised from a picture, and so may have mistakes
    unread_styles: tuple[str, ...] = ()  # the linked style sheets that were not applied, so hidden text may remain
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
        return chunks_of_page(self, max_length)

    def to_dict(self) -> dict[str, Any]:
        """Return it as JSON data. A screenshot is in base64."""
        return msgspec.json.decode(msgspec.json.encode(self))  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"<Page {self.verdict}, {len(self.markdown)} characters>"


def chunks_of_page(page: Page, max_length: int, salt: str = "") -> list[Chunk]:
    from .document.facts import facts_in
    from .markdown.chunks import chunks_of
    from .markdown.sections import PageText

    text = PageText(page.url, page.markdown, page.outline, page.page_starts, is_data=holds_data(page))
    about, declared = page.metadata, facts_in(page.structured)
    # An index must not keep an old price, so all these count in each id. A date of editing would change every id.
    declared.pop("dateModified", None)
    salt += ascii([page.title, about.author, about.published, about.language, sorted(declared.items())])
    return [
        replace(
            chunk, title=page.title, author=about.author, published=about.published, language=about.language,
            declared=dict(declared),
        )
        for chunk in chunks_of(text, max_length, salt)
    ]  # fmt: skip


def holds_data(page: Page) -> bool:
    """Whether its `markdown` is JSON or CSV, in which nothing may be escaped."""
    return page.method == Method.VERBATIM and is_data(page.content_type or "", page.url, page.markdown)


def much_omitted(page: Page) -> int:
    """Return `page.omitted` if it is worth a reader's notice, or else 0. Most pages lose a few menus."""
    return page.omitted if page.omitted >= max(1000, len(page.markdown) // 4) else 0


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
    unread_sheets: tuple[SheetReference, ...] = ()
    fenced_length: int | None = None  # of plain text that has been put in a fence

    def unfenced(self) -> Page:
        """Return the page as it was read, with plain text out of the fence that it was given."""
        if self.fenced_length is None:
            return self.page
        start = self.page.markdown.index("\n") + 1
        return replace(self.page, markdown=self.page.markdown[start : start + self.fenced_length])

    def edited(self, edits: Sequence[Edit]) -> "Extracted":
        """Replace some of the text. That makes no markup, as `[redacted]` would between `!` and `(`."""
        changed = self.with_edits(edits)
        if not edits or holds_data(self.page):
            return changed
        return changed.with_edits(repairs_after(edits, self.page.markdown, changed.page.markdown))

    def with_edits(self, edits: Sequence[Edit]) -> "Extracted":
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
