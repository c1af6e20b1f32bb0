"""The libraries that extraction stands on, and their versions, which a receipt names."""

import warnings
from importlib.metadata import version

from pinned_http import __version__

with warnings.catch_warnings():
    # trafilatura's downloader, which is never used here, warns at import that it cannot speak SOCKS.
    warnings.filterwarnings("ignore", "SOCKS support in urllib3")
    from trafilatura import bare_extraction, extract_metadata
    from trafilatura.settings import Document

_LIBRARIES = (f"{name} {version(name)}" for name in ("trafilatura", "lxml", "tinycss2"))
ENGINE = "; ".join([*_LIBRARIES, f"pinned-http {__version__}"])

__all__ = ["ENGINE", "Document", "bare_extraction", "extract_metadata"]
