"""`Mirror`: a folder that a crawl has filled, and what its last refresh changed."""

import logging
import os
from collections import Counter
from collections.abc import Iterator

from pinned_http import URL, ConfigError

from ...fetch.calls import Runtime
from ...fetch.events import LOGGER
from ...pages.markdown.chunk import CHUNK_LENGTH, Chunk
from ...pages.markdown.chunks import require_a_length
from ...pages.site.searchable import BestPages
from ...reader.reader import Reader
from ..chunk_file import FOR_CHUNKS, chunks_of_item
from ..crawl.options import CrawlOptions
from .index_entry import Change, IndexEntry
from .refresh import Drive, refresh
from .report import Listener, Summary
from .search_index import SearchIndex, items_in

Folder = str | os.PathLike[str]

_REPORTED = (Change.NEW, Change.CHANGED, Change.GONE)


class MirrorOptions(CrawlOptions, total=False):
    chunk_length: int


class Mirror:
    """A folder of a site's pages. `Session.mirror` fills it, and returns one that also says what changed."""

    def __init__(self, folder: Folder, *, chunk_length: int = CHUNK_LENGTH) -> None:
        require_a_length(chunk_length)
        self.folder = os.path.abspath(folder)
        self._chunk_length = chunk_length
        self._index = SearchIndex(self.folder, chunk_length)
        self.changes: dict[str, Change] = {}  # the URL of each page that is new, changed or gone
        self.problems: dict[str, str] = {}  # what went wrong with a page, by its URL
        self.counts = Counter[Change]()
        self.warnings: list[str] = []
        self.added_chunks: list[Chunk] = []
        self.removed_chunk_ids: list[str] = []

    def find(self, words: str, limit: int = 5) -> list[Chunk]:
        """Return the chunks that best match these words, the best first. It uses no network."""
        if not isinstance(words, str):
            raise ConfigError(f"words must be text, not {type(words).__name__}")
        if not isinstance(limit, int) or isinstance(limit, bool) or limit < 1:
            raise ConfigError(f"limit must be a whole number, 1 or more, not {limit!r}")
        return self._index.find(words, limit)

    def best_pages(self, words: str, limit: int, under: str) -> BestPages | None:
        """Return the best chunk of each page whose URL starts so, or None if the mirror has only a part of those."""
        return self._index.best_pages(words, limit, under)

    def chunks(self) -> Iterator[Chunk]:
        """Yield the chunks of all of its pages, to fill a search index afresh."""
        for item in items_in(self.folder):
            yield from chunks_of_item(item, self._chunk_length)

    def __repr__(self) -> str:
        return f"<Mirror {self.folder!r}, {len(self.changes)} changes>"


async def refreshed(
    runtime: Runtime, reader: Reader, url: str | URL, folder: Folder, options: MirrorOptions, drive: Drive,
    listener: Listener | None = None,
) -> tuple[Mirror, Summary]:  # fmt: skip
    """With a `listener` of the caller's own, it is told of the changes, and the mirror is not."""
    length = options.get("chunk_length", CHUNK_LENGTH)
    mirror = Mirror(folder, chunk_length=length)
    listener = listener or _Changes(mirror, length)
    summary = await refresh(runtime, reader, url, options, os.fspath(folder), listener, drive)
    mirror.counts = +summary.changes
    if summary.limit:
        listener.limit(summary.limit)
    return mirror, summary


class _Changes(Listener):
    def __init__(self, mirror: Mirror, chunk_length: int) -> None:
        self._mirror, self._chunk_length = mirror, chunk_length

    def warning(self, words: str) -> None:
        self._mirror.warnings.append(words)
        logging.getLogger(LOGGER).warning("%s", words)

    def limit(self, words: str) -> None:
        self.warning(f"{words}; raise max_pages or max_depth for more")

    def finished(self, entry: IndexEntry, before: IndexEntry | None) -> None:
        if entry.facts.change in _REPORTED:
            self._mirror.changes[entry.item.url] = entry.facts.change
        if entry.facts.problem:
            self._mirror.problems[entry.item.url] = entry.facts.problem
        if before is not None and _what_chunks_are_of(before) == _what_chunks_are_of(entry):
            return
        old = (
            dict.fromkeys(chunk.id for chunk in chunks_of_item(before.item.json, self._chunk_length)) if before else {}
        )
        new = {chunk.id: chunk for chunk in chunks_of_item(entry.item.json, self._chunk_length)}
        self._mirror.added_chunks += (chunk for name, chunk in new.items() if name not in old)
        self._mirror.removed_chunk_ids += (name for name in old if name not in new)


def _what_chunks_are_of(entry: IndexEntry) -> list[object]:
    page = entry.item.json["page"] or {}
    return [page.get(name) for name in FOR_CHUNKS]
