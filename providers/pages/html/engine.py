"""The libraries that extraction stands on, and their versions, which a receipt names."""

import warnings
from functools import cache
from types import ModuleType

from pinned_http import __version__


@cache
def trafilatura() -> ModuleType:
    """Speed: it takes as long to import as the rest of the reader, and a page's text alone seldom needs it."""
    with warnings.catch_warnings():
        # Its downloader, which is never used here, warns at import that it cannot speak SOCKS.
        warnings.filterwarnings("ignore", "SOCKS support in urllib3")
        import trafilatura
    return trafilatura


@cache
def engine() -> str:
    from importlib.metadata import version

    libraries = (f"{name} {version(name)}" for name in ("trafilatura", "lxml", "tinycss2"))
    return "; ".join([*libraries, f"pinned-http {__version__}"])
