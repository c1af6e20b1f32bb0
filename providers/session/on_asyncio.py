"""`Session` on asyncio. Extraction runs in a thread, so it never holds up the event loop."""

from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Iterable, Mapping
from typing import Any, Self, Unpack

from pinned_http import URL, Deadline

from ..batch import on_asyncio
from ..batch.item import BatchItem
from ..batch.plan import BatchOptions
from ..fetch import transfers
from ..fetch.chain import Arrival
from ..fetch.drivers import AsyncDriver
from ..fetch.events import Call
from ..fetch.responses import AsyncStreamResponse, Response
from ..fetch.settings import Path
from ..fetch.transfers import Download, GetOptions, Progress, RequestOptions
from ..operations import table as running
from ..operations.results import Result
from ..pages.page import Page
from ..reader import attempts as reading
from ..search.types import SearchResults
from .base import BaseSession


class AsyncSession(BaseSession):
    """For one event loop. Its methods are those of `Session`."""

    _driver = AsyncDriver()

    async def request(self, method: str, url: str | URL, **options: Unpack[RequestOptions]) -> Response:
        return await transfers.request(self._fetcher, method, url, **options)

    async def get(self, url: str | URL, **options: Unpack[GetOptions]) -> Response:
        return await transfers.request(self._fetcher, "GET", url, **options)

    async def post(self, url: str | URL, **options: Unpack[RequestOptions]) -> Response:
        return await self.request("POST", url, **options)

    def stream(self, method: str, url: str | URL, **options: Unpack[RequestOptions]) -> "_Opening":
        """Use it in `async with`; or await it, and close the response yourself."""
        return _Opening(lambda: transfers.stream(self._fetcher, method, url, **options))

    async def download(
        self, url: str | URL, path: Path, *, sha256: str | None = None, progress: Progress | None = None,
        **options: Unpack[GetOptions],
    ) -> Download:  # fmt: skip
        return await transfers.download(self._fetcher, url, path, sha256=sha256, progress=progress, **options)

    async def check(self, url: str | URL, *, timeout: float | Deadline | None = None) -> tuple[str, ...]:
        return await self._check(url, timeout)

    async def read(self, url: str | URL, **options: Unpack[reading.ReadOptions]) -> Page:
        return await reading.read(self._fetcher, url, **options)

    def read_many(self, urls: Iterable[str], **options: Unpack[BatchOptions]) -> AsyncIterator[BatchItem]:
        return on_asyncio.read_many(self._fetcher, urls, options)

    async def search(
        self, query: str, *, limit: int = 10, max_age_hours: float | None = None, language: str = "en",
        timeout: float | Deadline | None = None,
    ) -> SearchResults:  # fmt: skip
        return await running.search(
            self._fetcher, timeout, query=query, limit=limit, max_age_hours=max_age_hours, language=language
        )

    async def run(
        self, operation: str, input: Mapping[str, Any] | None = None, *, timeout: float | Deadline | None = None
    ) -> Result:
        return await running.run(self._fetcher, operation, input, timeout)

    async def aclose(self) -> None:
        await self._fetcher.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc: object) -> None:
        await self.aclose()


class _Opening:
    def __init__(self, start: Callable[[], Coroutine[Any, Any, tuple[Call, Arrival]]]) -> None:
        self._start = start

    def __await__(self) -> Generator[Any, None, AsyncStreamResponse]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> AsyncStreamResponse:
        self._response = AsyncStreamResponse(*await self._start())
        return self._response

    async def __aexit__(self, *exc: object) -> None:
        self._response.close()
