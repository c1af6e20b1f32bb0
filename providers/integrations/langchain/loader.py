"""A batch or a crawl as a document loader."""

import logging
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator
from contextlib import aclosing, closing
from typing import Any

from langchain_core.document_loaders import BaseLoader
from langchain_core.documents import Document

from pinned_http import ConfigError
from pinned_http.client.surface import options as checks

from ...batch.crawl.options import CrawlOptions
from ...batch.item import BatchItem
from ...batch.scheduler import BatchOptions
from ...fetch.events import LOGGER
from ...fetch.settings import SessionOptions
from ...pages.markdown.chunk import CHUNK_LENGTH
from ...pages.page import Page
from ...rules.routes import without_anchor
from ...session.blocking import Session
from ...session.on_asyncio import AsyncSession

_Placed = tuple[tuple[int, int], list[Document]]
_RECEIPT = "title status_code content_type byte_count body_sha256 etag last_modified engine truncated omitted hidden"


class PinnedLoader(BaseLoader):
    """Takes the options of `Session`, and those of `read_many`, or of `crawl` if each URL is the start of one.

    By default, a URL that was given raises if it fails. One that a crawl found is logged, and listed in `failures`.
    """

    def __init__(
        self, urls: str | Iterable[str], *, crawl: bool = False, chunks: bool = False, chunk_length: int = CHUNK_LENGTH,
        continue_on_failure: bool | None = None, **options: Any,
    ) -> None:  # fmt: skip
        of_session, of_call = (
            SessionOptions.__optional_keys__,
            (CrawlOptions if crawl else BatchOptions).__optional_keys__,
        )
        checks.require_known(options, of_session | of_call, "PinnedLoader")
        if not (isinstance(chunks, bool) and isinstance(chunk_length, int) and chunk_length > 0):
            raise ConfigError("chunks is True or False, and chunk_length is a number of characters above 0")
        self._urls, self._crawl = [urls] if isinstance(urls, str) else list(urls), crawl
        self._length = chunk_length if chunks else None
        self._goes_on = continue_on_failure
        self._session: Any = {name: value for name, value in options.items() if name in of_session}
        self._call: Any = {name: value for name, value in options.items() if name not in of_session}
        self.failures: list[BatchItem] = []

    def lazy_load(self) -> Iterator[Document]:
        for _, documents in self._loaded():
            yield from documents

    async def alazy_load(self) -> AsyncIterator[Document]:
        async with aclosing(self._aloaded()) as loaded:
            async for _, documents in loaded:
                for document in documents:
                    yield document

    def load(self) -> list[Document]:
        """In the order of the URLs. The lazy methods give each page as it finishes."""
        return _in_order(list(self._loaded()))

    async def aload(self) -> list[Document]:
        return _in_order([each async for each in self._aloaded()])

    def _loaded(self) -> Iterator[_Placed]:
        self.failures, seen = [], set[int]()
        with Session(**self._session) as web:
            for number, start in enumerate(self._urls if self._crawl else [""]):
                run = web.crawl(start, **self._call) if self._crawl else web.read_many(self._urls, **self._call)
                with closing(run):
                    yield from (((number, item.index), self._documents(item, seen)) for item in run)

    async def _aloaded(self) -> AsyncGenerator[_Placed, None]:
        self.failures, seen = [], set[int]()
        async with AsyncSession(**self._session) as web:
            for number, start in enumerate(self._urls if self._crawl else [""]):
                run: Any = web.crawl(start, **self._call) if self._crawl else web.read_many(self._urls, **self._call)
                async with aclosing(run):
                    async for item in run:
                        yield (number, item.index), self._documents(item, seen)

    def _documents(self, item: BatchItem, seen: set[int]) -> list[Document]:
        if item.error is not None:
            if not (self._crawl and item.index > 0 if self._goes_on is None else self._goes_on):
                raise item.error
            self.failures.append(item)
            logging.getLogger(LOGGER).warning("%r was not loaded: %s", item.url, item.error.message)
        if item.error is not None or (page := item.page) is None:
            return []
        if (key := hash((without_anchor(page.url), page.markdown))) in seen:
            return []
        seen.add(key)
        metadata = _metadata(page)
        if self._length is None:
            return [Document(page.markdown, metadata=metadata)]
        return [
            Document(it.text, id=it.id, metadata=metadata | {"url": it.url, "headings": " > ".join(it.headings)})
            for it in page.chunks(self._length)
        ]


def _metadata(page: Page) -> dict[str, Any]:
    """Flat, and with no None, as vector stores need."""
    found = {
        "source": page.url,
        "verdict": str(page.verdict),
        **{name: getattr(page, name) for name in _RECEIPT.split()},
        **{name: getattr(page.metadata, name) for name in ("author", "published", "language")},
        "unread_styles": " ".join(page.unread_styles) or None,
    }
    return {name: value for name, value in found.items() if value is not None}


def _in_order(placed: list[_Placed]) -> list[Document]:
    return [document for _, documents in sorted(placed, key=lambda each: each[0]) for document in documents]
