"""One URL of a batch, from start to outcome. Nothing that goes wrong with it stops the others."""

from dataclasses import dataclass
from typing import Any, Literal

from msgspec.structs import replace

from pinned_http import Error, Failed, Refused

from ..fetch.chain import Fetcher
from ..pages.page import Page
from ..reader.retrieval import Extractor, fetch_body, page_with_receipt, require_2xx, require_content
from ..reader.robots import Robots


@dataclass(frozen=True, slots=True, repr=False)
class Job:
    index: int
    url: str


@dataclass(frozen=True, slots=True)
class BatchItem:
    """`index` is the URL's place in the input. One of `page` and `error` is set; a challenge is an error."""

    index: int
    url: str
    page: Page | None = None
    error: Error | None = None

    @property
    def status(self) -> Literal["ok", "refused", "error"]:
        return "ok" if self.error is None else "refused" if isinstance(self.error, Refused) else "error"

    def to_dict(self) -> dict[str, Any]:
        problem = self.error and self.error.to_dict()
        return {
            "format": 1, "url": self.url, "status": self.status, "page": self.page and self.page.to_dict(),
            "refusal": problem if self.status == "refused" else None,
            "error": problem if self.status == "error" else None,
        }  # fmt: skip


@dataclass(frozen=True, slots=True)
class Reading:
    robots: bool
    timeout: float | None
    max_bytes: int | None


def shown(fetcher: Fetcher, url: str) -> str:
    """As it was given, less any credential. It need not be a valid URL."""
    before, slashes, rest = url.partition("//") if "//" in url else ("", "", url)
    authority, slash, path = rest.partition("/")
    text = before + slashes + authority.rpartition("@")[2] + slash + path
    return fetcher.scrubber.text(text.encode(errors="replace").decode())


def failed(fetcher: Fetcher, job: Job, error: Exception) -> BatchItem:
    if not isinstance(error, Error):
        error = Failed(f"reading the page raised {type(error).__name__}", reason="internal_error")
    return BatchItem(job.index, shown(fetcher, str(job.url)), error=error.with_traceback(None))


async def read_one(fetcher: Fetcher, robots: Robots, job: Job, how: Reading, extractor: Extractor | None) -> BatchItem:
    try:
        with fetcher.call(how.timeout) as call:
            leave = robots.require_leave if how.robots else None
            step = fetcher.step(call, "GET", job.url)
            body = await fetch_body(fetcher, call, step, max_bytes=how.max_bytes, before_hop=leave)
            page = await page_with_receipt(fetcher, call, body, extractor)
            require_2xx(page)
            require_content(page)
    except Exception as error:
        return failed(fetcher, job, error)
    return BatchItem(job.index, shown(fetcher, job.url), replace(page, trace=call.trace()))
