"""The libraries that extraction stands on, and their versions, which a receipt names."""

import warnings
from functools import cache
from types import ModuleType

from ..document.engines import engine_of


@cache
def trafilatura() -> ModuleType:
    """Speed: it takes as long to import as the rest of the reader, and a page's text alone seldom needs it."""
    with warnings.catch_warnings():
        # Its downloader, which is never used here, warns at import that it cannot speak SOCKS.
        warnings.filterwarnings("ignore", "SOCKS support in urllib3")
        import trafilatura
    return trafilatura


def engine() -> str:
    return engine_of("trafilatura", "turbohtml", "tinycss2")
