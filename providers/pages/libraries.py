"""The libraries that reading needs, which a small install leaves out."""

from functools import cache
from importlib.util import find_spec

from pinned_http import ConfigError

_NEEDED = ("lxml", "markdown_it", "numpy", "tinycss2", "trafilatura", "turbohtml", "w3lib")


@cache
def require_libraries() -> None:
    missing = [name for name in _NEEDED if find_spec(name) is None]
    if missing:
        remedy = "install pinned-http again without --no-deps: pip install pinned-http"
        raise ConfigError(f"reading pages needs {', '.join(missing)}; {remedy}", reason="missing_extra")
