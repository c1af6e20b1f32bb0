"""The blocking session. It decides nothing: each method runs the coroutine that `AsyncSession` awaits."""

from collections.abc import Generator, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self, Unpack, cast

from pinned_http import URL, run_inline

from ..drivers import BLOCKING
from ..fetch import transfers
from ..fetch.calls import CallOptions, Runtime
from ..fetch.responses import Response
from ..fetch.settings import Settings
from ..fetch.steps import GetOptions, RequestOptions
from ..rules.options import checked
from .base import BaseSession, Exposed

if TYPE_CHECKING:
    from ..batch.crawl.options import CrawlOptions
    from ..batch.item import BatchItem
    from ..batch.mirror.mirror import Folder, Mirror, MirrorOptions
    from ..batch.mirror.report import Listener, Summary
    from ..batch.scheduler import BatchOptions
    from ..fetch.downloads import Download, Progress, Target
    from ..fetch.streams import StreamResponse
    from ..operations.results import Result
    from ..operations.table import RunOptions
    from ..pages.page import Page
    from ..reader.attempts import ReadOptions
    from ..reader.browser_sessions import Browser
    from ..reader.files import Data, ExtractOptions
    from ..search.types import SearchResults


class Session(BaseSession):
    """Follows redirects, keeps credentials to their origin, and digests what came back. Threads may share one."""

    _driver, _name = BLOCKING, "Session"

    def request(self, method: str, url: str | URL, **options: Unpack[RequestOptions]) -> Response:
        """Send a request, follow its redirects, and return the whole response, whatever its status.

        It raises `Refused` if a rule says no, and `Failed` if an attempt goes wrong.
        """
        return self._request(method, url, options, "Session.request")

    def _request(self, method: str, url: str | URL, options: GetOptions, caller: str) -> Response:
        given = cast(RequestOptions, checked(options, RequestOptions, caller))
        return run_inline(transfers.request(self._runtime, method, url, given))

    def get(self, url: str | URL, **options: Unpack[GetOptions]) -> Response:
        """GET a URL, following redirects. Call `raise_for_status` on the response to insist on a 2xx."""
        return self._request("GET", url, options, "Session.get")

    def head(self, url: str | URL, **options: Unpack[GetOptions]) -> Response:
        """Send HEAD, following redirects."""
        return self._request("HEAD", url, options, "Session.head")

    def post(self, url: str | URL, **options: Unpack[RequestOptions]) -> Response:
        """Send POST. The body is `data`, `json` or `files`. The rest is as for `request`."""
        return self._request("POST", url, options, "Session.post")

    def put(self, url: str | URL, **options: Unpack[RequestOptions]) -> Response:
        """Send PUT. The body is `data`, `json` or `files`. The rest is as for `request`."""
        return self._request("PUT", url, options, "Session.put")

    def patch(self, url: str | URL, **options: Unpack[RequestOptions]) -> Response:
        """Send PATCH. The body is `data`, `json` or `files`. The rest is as for `request`."""
        return self._request("PATCH", url, options, "Session.patch")

    def delete(self, url: str | URL, **options: Unpack[RequestOptions]) -> Response:
        """Send DELETE. The rest is as for `request`."""
        return self._request("DELETE", url, options, "Session.delete")

    def stream(self, method: str, url: str | URL, **options: Unpack[RequestOptions]) -> "StreamResponse":
        """As `request`, but the body is still to be read. Use it in `with`."""
        from ..fetch.streams import StreamResponse

        options = checked(options, RequestOptions, "Session.stream")
        return run_inline(transfers.stream(self._runtime, method, url, options, StreamResponse))

    def download(
        self, url: str | URL, path: "Target", *, sha256: str | None = None, progress: "Progress | None" = None,
        method: str = "GET", **options: Unpack[RequestOptions],
    ) -> "Download":  # fmt: skip
        """Save a 2xx body to a path, or to a binary file that is open.

        Nothing is written there until all of it has come, and has the digest if one is given.
        """
        from ..fetch.downloads import download

        options = checked(options, RequestOptions, "Session.download")
        return run_inline(download(self._runtime, method, url, path, options, sha256, progress))

    def check(self, url: str | URL, **options: Unpack[CallOptions]) -> tuple[str, ...]:
        """Return the vetted addresses, or raise `Refused`. It does not connect to them."""
        return run_inline(self._check(url, options))

    def read(self, url: str | URL, **options: "Unpack[ReadOptions]") -> "Page":
        """Return a page or a document as Markdown. Anything but a 2xx raises; look at `verdict` for the rest."""
        return self._read(url, options, text_only=False)

    def _read(self, url: str | URL, options: "ReadOptions", *, text_only: bool) -> "Page":
        from ..reader.attempts import ReadOptions, read

        options = checked(options, ReadOptions, "Session.read")
        return run_inline(read(self._runtime, self._reader, url, options, text_only=text_only))

    def extract(self, data: "Data", url: str | URL | None = None, **options: "Unpack[ExtractOptions]") -> "Page":
        """Read HTML (a `str`) or a file of any format (bytes or a `Path`) on the session's workers, with no request."""
        from ..reader.files import ExtractOptions, extract

        options = checked(options, ExtractOptions, "Session.extract")
        return run_inline(extract(self._runtime, self._reader, data, url, options))

    def read_many(self, urls: Iterable[str], **options: "Unpack[BatchOptions]") -> Generator["BatchItem", None, None]:
        """Read many URLs, and yield an item for each as it finishes. A bad URL is an item too."""
        from ..batch.blocking import items_of
        from ..batch.lists.list_batch import ListBatch
        from ..batch.scheduler import BatchOptions

        return items_of(
            ListBatch(self._runtime, self._reader, urls, checked(options, BatchOptions, "Session.read_many"))
        )

    def crawl(self, url: str | URL, **options: "Unpack[CrawlOptions]") -> Generator["BatchItem", None, None]:
        """Yield an item for each page under the URL's folder. If a limit ends it early, a warning is logged."""
        from ..batch.blocking import items_of
        from ..batch.crawl.crawl import Crawl
        from ..batch.crawl.options import CrawlOptions

        return items_of(Crawl(self._runtime, self._reader, url, checked(options, CrawlOptions, "Session.crawl")))

    def mirror(self, url: str | URL, folder: "Folder", **options: "Unpack[MirrorOptions]") -> "Mirror":
        """Bring a folder up to date with a site, and return it with what changed. It takes the options of `crawl`."""
        return self._mirror(url, folder, options)[0]

    def _mirror(
        self, url: str | URL, folder: "Folder", options: "MirrorOptions", listener: "Listener | None" = None
    ) -> "tuple[Mirror, Summary]":
        from ..batch.blocking import run_to_the_end
        from ..batch.mirror.mirror import MirrorOptions, refreshed

        options = checked(options, MirrorOptions, "Session.mirror")
        return run_inline(refreshed(self._runtime, self._reader, url, folder, options, run_to_the_end, listener))

    def browser(self, **options: Any) -> "Browser":
        """Open a guarded browser. Use it in `with`.

        It takes `policy`, `tags`, `requires`, `credential_origins`, and the options of Playwright's `new_context`.
        """
        from ..reader.browser_sessions import Browser

        return Browser(self._runtime, self._reader, options)

    def search(
        self, query: str, *, limit: int = 10, max_age_hours: float | None = None, language: str = "en",
        **options: Unpack[CallOptions],
    ) -> "SearchResults":  # fmt: skip
        """Search the web, through the session's search backend."""
        from ..operations.table import search

        options = checked(options, CallOptions, "Session.search")
        return run_inline(search(self._runtime, query, limit, max_age_hours, language, options))

    def run(self, operation: str, input: Mapping[str, Any] | None = None, **options: "Unpack[RunOptions]") -> "Result":
        """Run an operation on JSON input from a model or a workflow. A refusal or a failure is a `Result` too."""
        from ..operations.table import RunOptions, run

        return run_inline(
            run(self._runtime, self._reader, operation, input, checked(options, RunOptions, "Session.run"))
        )

    def close(self) -> None:
        """Close the connections, the workers and the browser."""
        run_inline(self._close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self.close()


class ExposedSession(Exposed, Session):
    pass


def get(url: str | URL, **options: Unpack[GetOptions]) -> Response:
    """GET one URL behind the guard, with no session to keep. It takes the options of `Session.get`."""
    with Session() as session:
        return session.get(url, **checked(options, RequestOptions, "get"))


def read(url: str | URL, **options: "Unpack[ReadOptions]") -> "Page":
    """Read one page as Markdown, with no session to keep. It takes the options of `Session.read`."""
    from ..reader.attempts import ReadOptions, read
    from ..reader.reader import Reader
    from ..reader.workers import shared_workers

    runtime = Runtime(BLOCKING, Settings())
    try:
        return run_inline(read(runtime, Reader(shared_workers()), url, checked(options, ReadOptions, "read")))
    finally:
        run_inline(runtime.aclose())
