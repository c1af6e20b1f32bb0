"""Which URLs belong to a crawl."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from urllib.parse import unquote

from pinned_http import URL

from .suffixes import BINARY_SUFFIXES

_NO_PAGE = frozenset({*BINARY_SUFFIXES, "css", "js", "mjs", "map", "woff", "woff2", "ttf", "otf", "wasm", "inv"}) - {
    "pdf"
}


@dataclass(frozen=True, slots=True)
class Bounds:
    """A pattern is a path, or a whole URL, in which `*` stands for anything. One with no `*` is a prefix."""

    home: URL  # as the caller gave it. Its credentials go to no other origin, wherever `start` moves.
    start: URL
    include: tuple[str, ...]
    exclude: tuple[str, ...]

    @property
    def folder(self) -> str:
        return self.start.path.rpartition("/")[0] + "/"

    def holds(self, url: URL) -> bool:
        if any(self._matches(pattern, url, anywhere=True) for pattern in self.exclude):
            return False
        if self.include:
            return any(self._matches(pattern, url, anywhere=False) for pattern in self.include)
        return url.same_origin(self.start) and unquote(f"{url.path}/").startswith(unquote(self.folder))

    def pages_among(self, links: Iterable[URL]) -> list[URL]:
        return [url for url in links if url.path.rpartition(".")[2].lower() not in _NO_PAGE and self.holds(url)]

    def _matches(self, pattern: str, url: URL, *, anywhere: bool) -> bool:
        glob = re.sub(r"[\[?]", r"[\g<0>]", unquote(pattern)) + ("" if "*" in pattern else "*")
        if whole := re.match(r"(\w+://[^/]*)(.*)", glob):
            return fnmatchcase(
                url.origin, whole[1].lower().removesuffix("*") if "*" not in pattern else whole[1].lower()
            ) and fnmatchcase(unquote(url.target), whole[2] or "*")
        glob = glob if glob.startswith(("/", "*")) else unquote(self.folder) + glob
        return (anywhere or url.same_origin(self.start)) and fnmatchcase(unquote(url.target), glob)


def as_listed(url: URL) -> URL:
    """Return the URL as a crawl knows it: with no fragment, no userinfo and no empty query."""
    return URL(url.scheme, url.host, url.port, url.path, url.query or None)


def all_listed(urls: Iterable[URL | None]) -> tuple[URL, ...]:
    return tuple(dict.fromkeys(as_listed(url) for url in urls if url))
