"""What a reader is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .links import Location
from .media import Kind, kind_of
from .styles import LinkedSheet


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
    styles: bool = True  # whether linked style sheets are fetched
    all_links: bool = False  # for a crawl
    read_documents: bool = True
    text_only: bool = False  # nobody will look at its title, metadata or engine


@dataclass(frozen=True, slots=True, repr=False)
class Body:
    """All that the reader of a page is given."""

    location: Location
    content: bytes
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    truncated: bool = False
    reading: ReadingOptions = field(default_factory=ReadingOptions)
    sheets: tuple[LinkedSheet, ...] = ()  # those that have been fetched or tried so far
    may_fetch_sheets: bool = False  # the reader may then raise `SheetsWanted`
    is_html: bool = False  # the caller has said so, and the bytes are not asked
    recognise_until: float | None = None  # by `time.monotonic`. Text in pictures is recognised only if this is set.

    @property
    def url(self) -> str:
        return str(self.location.url or "")

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")

    @property
    def is_markdown(self) -> bool:
        """Markdown is often served as plain text, so its name counts too."""
        path = self.location.path or ""
        is_named_so = path.endswith((".md", "llms.txt", "llms-full.txt"))
        return is_named_so or kind_of(self.content_type, self.content) is Kind.MARKDOWN
