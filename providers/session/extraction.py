"""`extract`, with no session to keep. HTML that is given as text needs none, and so imports none."""

from typing import TYPE_CHECKING, Unpack, cast

from pinned_http import URL, run_inline

from ..pages.extraction import HtmlOptions, empty_body, page_of_html
from ..pages.page import Page
from ..rules.options import checked

if TYPE_CHECKING:
    from ..reader.files import Data, ExtractOptions


def extract(data: "Data", url: str | URL | None = None, **options: "Unpack[ExtractOptions]") -> Page:
    """Return the page that some HTML or a file makes, with no request. `url` is what its links are relative to.

    A `str` is HTML, and is read in this process unless it is given a `timeout` or `max_bytes`. Bytes or a
    `pathlib.Path` are a file of any format, and are read in a confined worker.
    """
    if isinstance(data, str) and options.keys().isdisjoint(("timeout", "max_bytes")):
        return page_of_html(data, empty_body(url, checked(cast(HtmlOptions, options), HtmlOptions, "extract")))

    from ..drivers import BLOCKING
    from ..fetch.calls import Runtime
    from ..fetch.settings import Settings
    from ..reader import files
    from ..reader.reader import Reader
    from ..reader.workers import shared_workers

    runtime = Runtime(BLOCKING, Settings())
    try:
        options = checked(options, files.ExtractOptions, "extract")
        return run_inline(files.extract(runtime, Reader(shared_workers()), data, url, options))
    finally:
        run_inline(runtime.aclose())
