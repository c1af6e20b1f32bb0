"""A page's references as absolute URLs.

The reader of a page is not told a URL that holds a secret. It then writes a numbered mark for each reference, and
`with_links_resolved` puts the real ones in, back where the URL is known. No made-up URL ever stands in a result.
"""

import re
from contextlib import suppress
from urllib.parse import quote

import msgspec

from pinned_http import URL, Deadline, Refused

from ...rules.concealed import Concealed

MAX_LINK_CHARACTERS = 8 * 1024 * 1024  # a long base multiplies the output, so a small page could ask for gigabytes

MARK = re.compile("\x08[0-9]+\x08")  # the parser lets no page have this character
_NOT_FOR_THE_WEB = re.compile(r"(?i)\s*(mailto|tel|ftp):")  # these are given as they are
_WITH_A_PLAIN_ANCHOR = re.compile(r"([!\"$-~]*+)(#[A-Za-z0-9_.-]{0,200}+)")
_ANY_BASE = URL.parse("https://base.invalid/")  # only to tell whether a reference is one


class Location(msgspec.Struct, frozen=True):
    """What the reader of a page is told of its URL. With `withheld`, `url` and `path` are only hints."""

    url: URL | None = None
    path: str | None = None
    withheld: bool = False

    @classmethod
    def of(cls, url: URL | None) -> "Location":
        if url is None:
            return cls()
        return cls(url, url.path)

    @classmethod
    def without(cls, url: URL, concealed: Concealed) -> "Location":
        if not concealed:
            return cls.of(url)
        bare = None
        if not (concealed.origin or concealed.segments):  # the secret is only in its query
            bare = URL(url.scheme, url.host, url.port, url.path)
        segments = url.path[1:].split("/")
        for index in range(len(segments)):
            if index in concealed.segments:
                segments[index] = ""
        return cls(bare, "/" + "/".join(segments), withheld=True)


class Resolver:
    """Resolves references within a bound on their total length. `base_href` is that of the page's `<base>`."""

    def __init__(self, location: Location, base_href: str | None) -> None:
        self.base, self._withheld = location.url, location.withheld
        if location.withheld:
            self.base = _ANY_BASE
        if base_href is not None:
            with suppress(Refused):
                self.base = URL.parse(base_href, self.base)
        self._base_length, self._room = len(str(self.base)), MAX_LINK_CHARACTERS
        self._written: dict[str, str | None] = {}
        self.marked: dict[str, int] = {}

    def url(self, href: str) -> URL | None:
        return self._parsed(href) if self._has_room_for(href) else None

    def web_link(self, href: str) -> str | None:
        """Return an http or https URL, or the mark that stands for it."""
        if not self._has_room_for(href):
            return None
        # Speed: a manual has many links to places in a few pages.
        with_anchor = _WITH_A_PLAIN_ANCHOR.fullmatch(href)
        page, anchor = with_anchor.groups() if with_anchor else (href, "")
        if page not in self._written:
            url = self._parsed(page)
            self._written[page] = None if url is None else str(url)
        written = self._written[page]
        if written is None:
            return None
        if self._withheld:
            return mark_for(self.marked.setdefault(href, len(self.marked)))
        return written + anchor

    def _has_room_for(self, href: str) -> bool:
        self._room -= len(href) + self._base_length
        return self._room > 0

    def _parsed(self, href: str) -> URL | None:
        try:
            return URL.parse(href, self.base)
        except Refused:
            return None

    def link(self, href: str) -> str | None:
        if _NOT_FOR_THE_WEB.match(href):
            return quote(href.strip(), safe="%/:?#@!$&'*+,;=")
        return self.web_link(href)


def resolved(hrefs: tuple[str, ...], url: URL, base_href: str | None, deadline: Deadline) -> list[URL | None]:
    resolver = Resolver(Location.of(url), base_href)
    return [resolver.url(href) for href in hrefs if deadline.remaining()]


def mark_for(number: int) -> str:
    return f"\x08{number}\x08"
