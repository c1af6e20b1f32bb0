"""`Session` on asyncio."""

from collections.abc import AsyncIterator, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self, Unpack, cast

from pinned_http import URL
from pinned_http.client.surface import Opening

from ..batch.crawl.crawl import Crawl
from ..batch.crawl.options import CrawlOptions
from ..batch.item import BatchItem
from ..batch.lists.list_batch import ListBatch
from ..batch.mirror.mirror import Folder, Mirror, MirrorOptions, refreshed
from ..batch.on_asyncio import items_of, run_to_the_end
from ..batch.scheduler import BatchOptions
from ..drivers import ASYNCIO
from ..fetch import transfers
from ..fetch.calls import CallOptions
from ..fetch.downloads import Download, Progress, Target, download
from ..fetch.responses import Response
from ..fetch.steps import GetOptions, RequestOptions
from ..fetch.streams import AsyncStreamResponse
from ..operations import table
from ..operations.results import Result
from ..pages.page import Page
from ..reader.attempts import ReadOptions, read
from ..reader.files import Data, ExtractOptions, extract
from ..rules.options import checked
from ..search.types import SearchResults
from .base import BaseSession, Exposed

if TYPE_CHECKING:
    from ..reader.browser_sessions import AsyncBrowser


class AsyncSession(BaseSession):
    """For one event loop. Its methods are those of `Session`."""

    _driver, _name = ASYNCIO, "AsyncSession"

    async def request(self, method: str, url: str | URL, **options: Unpack[RequestOptions]) -> Response:
        """Send a request, follow its redirects, and return the whole response, whatever its status.

        It raises `Refused` if a rule says no, and `Failed` if an attempt goes wrong.
        """
        return await transfers.request(
            self._runtime, method, url, checked(options, RequestOptions, "AsyncSession.request")
        )

    async def get(self, url: str | URL, **options: Unpack[GetOptions]) -> Response:
        """GET a URL, following redirects. Call `raise_for_status` on the response to insist on a 2xx."""
        options = checked(options, RequestOptions, "AsyncSession.get")
        return await transfers.request(self._runtime, "GET", url, cast(RequestOptions, options))

    async def head(self, url: str | URL, **options: Unpack[GetOptions]) -> Response:
        """Send HEAD, following redirects."""
        return await self.request("HEAD", url, **checked(options, RequestOptions, "AsyncSession.head"))

    async def post(self, url: str | URL, **options: Unpack[RequestOptions]) -> Response:
        """Send POST. The body is `data`, `json` or `files`. The rest is as for `request`."""
        return await self.request("POST", url, **checked(options, RequestOptions, "AsyncSession.post"))

    async def put(self, url: str | URL, **options: Unpack[RequestOptions]) -> Response:
        """Send PUT. The body is `data`, `json` or `files`. The rest is as for `request`."""
        return await self.request("PUT", url, **checked(options, RequestOptions, "AsyncSession.put"))

    async def patch(self, url: str | URL, **options: Unpack[RequestOptions]) -> Response:
        """Send PATCH. The body is `data`, `json` or `files`. The rest is as for `request`."""
        return await self.request("PATCH", url, **checked(options, RequestOptions, "AsyncSession.patch"))

    async def delete(self, url: str | URL, **options: Unpack[RequestOptions]) -> Response:
        """Send DELETE. The rest is as for `request`."""
        return await self.request("DELETE", url, **checked(options, RequestOptions, "AsyncSession.delete"))

    def stream(self, method: str, url: str | URL, **options: Unpack[RequestOptions]) -> Opening[AsyncStreamResponse]:
        """Use it in `async with`; or await it, and close the response yourself."""
        options = checked(options, RequestOptions, "AsyncSession.stream")
        return Opening(lambda: transfers.stream(self._runtime, method, url, options, AsyncStreamResponse))

    async def download(
        self, url: str | URL, path: Target, *, sha256: str | None = None, progress: Progress | None = None,
        method: str = "GET", **options: Unpack[RequestOptions],
    ) -> Download:  # fmt: skip
        """Save a 2xx body to a path, or to a binary file that is open.

        Nothing is written there until all of it has come, and has the digest if one is given.
        """
        options = checked(options, RequestOptions, "AsyncSession.download")
        return await download(self._runtime, method, url, path, options, sha256, progress)

    async def check(self, url: str | URL, **options: Unpack[CallOptions]) -> tuple[str, ...]:
        """Return the vetted addresses, or raise `Refused`. It does not connect to them."""
        return await self._check(url, options)

    async def read(self, url: str | URL, **options: Unpack[ReadOptions]) -> Page:
        """Return a page or a document as Markdown. Anything but a 2xx raises; look at `verdict` for the rest."""
        return await read(self._runtime, self._reader, url, checked(options, ReadOptions, "AsyncSession.read"))

    async def extract(self, data: Data, url: str | URL | None = None, **options: Unpack[ExtractOptions]) -> Page:
        """Read HTML (a `str`) or a file of any format (bytes or a `Path`) on the session's workers, with no request."""
        options = checked(options, ExtractOptions, "AsyncSession.extract")
        return await extract(self._runtime, self._reader, data, url, options)

    def read_many(self, urls: Iterable[str], **options: Unpack[BatchOptions]) -> AsyncIterator[BatchItem]:
        """Read many URLs, and yield an item for each as it finishes. A bad URL is an item too."""
        options = checked(options, BatchOptions, "AsyncSession.read_many")
        return items_of(ListBatch(self._runtime, self._reader, urls, options))

    def crawl(self, url: str | URL, **options: Unpack[CrawlOptions]) -> AsyncIterator[BatchItem]:
        """Yield an item for each page under the URL's folder. If a limit ends it early, a warning is logged."""
        return items_of(Crawl(self._runtime, self._reader, url, checked(options, CrawlOptions, "AsyncSession.crawl")))

    async def mirror(self, url: str | URL, folder: Folder, **options: Unpack[MirrorOptions]) -> Mirror:
        """Bring a folder up to date with a site, and return it with what changed. It takes the options of `crawl`."""
        options = checked(options, MirrorOptions, "AsyncSession.mirror")
        mirror, _ = await refreshed(self._runtime, self._reader, url, folder, options, run_to_the_end)
        return mirror

    def browser(self, **options: Any) -> "AsyncBrowser":
        """Open a guarded browser. Use it in `async with`.

        It takes `policy`, `tags`, `requires`, `credential_origins`, and the options of Playwright's `new_context`.
        """
        from ..reader.browser_sessions import AsyncBrowser

        return AsyncBrowser(self._runtime, self._reader, options)

    async def search(
        self, query: str, *, limit: int = 10, max_age_hours: float | None = None, language: str = "en",
        **options: Unpack[CallOptions],
    ) -> SearchResults:  # fmt: skip
        """Search the web, through the session's search backend."""
        options = checked(options, CallOptions, "AsyncSession.search")
        return await table.search(self._runtime, query, limit, max_age_hours, language, options)

    async def run(
        self, operation: str, input: Mapping[str, Any] | None = None, **options: Unpack[table.RunOptions]
    ) -> Result:
        """Run an operation on JSON input from a model or a workflow. A refusal or a failure is a `Result` too."""
        options = checked(options, table.RunOptions, "AsyncSession.run")
        return await table.run(self._runtime, self._reader, operation, input, options)

    async def aclose(self) -> None:
        """Close the connections, the workers and the browser."""
        await self._close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc: object) -> None:
        await self.aclose()


class ExposedAsyncSession(Exposed, AsyncSession):
    pass
