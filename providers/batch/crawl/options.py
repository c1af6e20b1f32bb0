"""What a crawl takes beyond the options of any batch."""

from collections.abc import Iterable

from ..scheduler import BatchOptions

MAX_PAGES = 1000
MAX_DEPTH = 25  # in links from the start


class CrawlOptions(BatchOptions, total=False):
    max_pages: int
    max_depth: int
    include: str | Iterable[str] | None
    exclude: str | Iterable[str] | None
