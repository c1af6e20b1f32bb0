"""Whether a saved page is what this run would make of the same bytes. Only then may the server say "not modified"."""

from functools import cache
from importlib.metadata import PackageNotFoundError, version

from pinned_http import __version__

from ...rules.credentials import Pairs
from ...rules.secrets import REDACTED
from .index_entry import IndexEntry


def would_be_read_the_same(saved: IndexEntry, options_digest: str) -> bool:
    if saved.facts.options_digest != options_digest:
        return False
    if saved.facts.partial or saved.page.truncated:
        return False
    return _is_installed(saved.page.engine)


def validators_of(saved: IndexEntry) -> Pairs:
    """Return the headers that ask whether the page has changed."""
    pairs = ("If-None-Match", saved.page.etag), ("If-Modified-Since", saved.page.last_modified)
    return tuple((name, value) for name, value in pairs if value and value.isprintable() and REDACTED not in value)


@cache
def _is_installed(engine: str) -> bool:
    """An engine is named as in "lxml 6.2.1; pinned-http 0.2.0"."""
    for part in engine.split("; "):
        name, _, number = part.partition(" ")
        if number != _installed_version(name):
            return False
    return True


def _installed_version(name: str) -> str | None:
    if name == "pinned-http":
        return __version__
    try:
        return version(name)
    except (PackageNotFoundError, ValueError):
        return None
