"""Which URLs belong to a crawl."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from urllib.parse import unquote

from pinned_http import URL

from .routes import route_in
from .suffixes import may_be_a_page

OUTSIDE, NOT_A_PAGE = "outside_crawl", "not_a_page"


@dataclass(frozen=True, slots=True)
class Bounds:
    """A pattern is a path, or a whole URL, in which `*` stands for anything. One with no `*` is a prefix."""

    home: URL  # as the caller gave it. Its credentials go to no other origin, wherever `start` moves.
    start: URL
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    start_is_a_folder: bool = False  # although its path has no slash at the end

    def begun_at(self, start: URL, links: Iterable[URL] | None) -> "Bounds":
        """`/docs` is a folder if its `links` lead under it, or else one page among others. They may be unknown."""
        under = replace(self, start=start, include=(), exclude=(), start_is_a_folder=True)
        if links is None:
            is_a_folder = "." not in start.path.rpartition("/")[2]
        else:
            inner = (url for url in map(under.upgraded, links) if url.path.rstrip("/") != start.path)
            is_a_folder = any(under.why_not(url) is None for url in inner)
        return replace(self, start=start, start_is_a_folder=is_a_folder and not start.path.endswith("/"))

    @property
    def folder(self) -> str:
        """That of the start. But a redirect that only leads further into the caller's folder does not narrow it."""
        given = re.sub(r"/(index\.\w+)?$", "", self.home.path) + "/"
        same_site = self.home.name.removeprefix("www.") == self.start.name.removeprefix("www.")
        if same_site and self.start.path.startswith(given):
            return given
        if self.start_is_a_folder:
            return self.start.path + "/"
        return self.start.path.rpartition("/")[0] + "/"

    def describe(self) -> str:
        taken = (
            ", ".join(self.include) + f" from {self.start.origin}" if self.include else self.start.origin + self.folder
        )
        return taken + (f", less {', '.join(self.exclude)}" if self.exclude else "")

    def upgraded(self, url: URL) -> URL:
        """A site that has moved to https often still writes its own URLs with http."""
        start = self.start
        outdated = (url.scheme, url.port, url.host, start.scheme, start.port) == ("http", 80, start.host, "https", 443)
        return replace(url, scheme="https", port=443) if outdated else url

    def excludes(self, url: URL) -> bool:
        return any(self._matches(pattern, url, anywhere=True) for pattern in self.exclude)

    def holds(self, url: URL) -> bool:
        if self.excludes(url):
            return False
        if self.include:
            return any(self._matches(pattern, url, anywhere=False) for pattern in self.include)
        return url.same_origin(self.start) and unquote(f"{url.path}/").startswith(unquote(self.folder))

    def why_not(self, url: URL) -> str | None:
        """Return the reason for which a link is not followed, if it is not."""
        if not self.holds(url):
            return "excluded" if self.excludes(url) else OUTSIDE
        return None if may_be_a_page(url) else NOT_A_PAGE

    def usual_lists(self) -> list[URL]:
        """Return robots.txt, and then where else a site lists its pages, if it does."""
        paths = [folder + name for folder in (self.folder, "/") for name in ("llms.txt", "sitemap.xml")]
        return [
            replace(self.start, path=path, query=None, fragment=None) for path in dict.fromkeys(["/robots.txt", *paths])
        ]

    def _matches(self, pattern: str, url: URL, *, anywhere: bool) -> bool:
        glob = re.sub(r"[\[?]", r"[\g<0>]", unquote(pattern)) + ("" if "*" in pattern else "*")
        if whole := re.match(r"(\w+://[^/]*)(.*)", glob):
            return fnmatchcase(
                url.origin, whole[1].lower().removesuffix("*") if "*" not in pattern else whole[1].lower()
            ) and fnmatchcase(unquote(url.target), whole[2] or "*")
        glob = glob if glob.startswith(("/", "*")) else unquote(self.folder) + glob
        return (anywhere or url.same_origin(self.start)) and fnmatchcase(unquote(url.target), glob)


def as_listed(url: URL) -> URL:
    """Return the URL as a crawl knows it: with no anchor, no userinfo and no empty query."""
    return URL(url.scheme, url.host, url.port, url.path, url.query or None, fragment=route_in(url.fragment))


def all_listed(urls: Iterable[URL | None]) -> tuple[URL, ...]:
    return tuple(dict.fromkeys(as_listed(url) for url in urls if url))
