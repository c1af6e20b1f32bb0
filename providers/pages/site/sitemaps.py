"""The URLs in a sitemap, an index of sitemaps, an RSS or Atom feed, or an llms.txt. Any of them may be gzipped."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, NoReturn
from urllib.parse import urljoin
from xml.parsers import expat

import msgspec

from pinned_http import Failed, decode_body

from ..document.reading import Link
from ..markdown.links import links_in

# These are the sitemap protocol's own limits.
MAX_BYTES = 50 * 1024 * 1024
MAX_URLS = 50_000

NOT_A_LIST = "not_a_sitemap"

# The elements that hold a URL.
_PLACES = {
    "urlset/url/loc",
    "sitemapindex/sitemap/loc",
    "rss/channel/item/link",
    "rss/channel/item/guid",
    "RDF/item/link",
    "feed/entry/link",
}
_ROOTS = {place.partition("/")[0] for place in _PLACES}
_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[[^<]*+)|&(?!(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});)")
_DEEPEST_PLACE = 4
_LONGEST_URL = 4096

_GZIP = b"\x1f\x8b"
_UTF8_MARK = b"\xef\xbb\xbf"
# A tag, in UTF-8 or UTF-16. Markdown may start with a comment too, or with a URL in angle brackets.
_XML_START = re.compile(rb"(?s)(?:<!--.{0,2000}?-->\s*+)?<(?!!--|https?:)|\xff\xfe<|\xfe\xff\0<")
# About 64 KiB. It ends before a tag, so that no entity is cut in two.
_PIECE = re.compile(rb"(?s).{1,65536}[^<]*+")


class Listing(msgspec.Struct, frozen=True):
    """A list, and the part of its entries that is wanted."""

    content: bytes
    start: int = 0
    end: int = MAX_URLS


class Listed(msgspec.Struct, frozen=True):
    pages: tuple[Link, ...] = ()
    sitemaps: tuple[str, ...] = ()
    more: bool = False
    fault: str | None = None  # what stopped it short


class _Entry(NamedTuple):
    link: Link
    is_list: bool


def listed_in(listing: Listing) -> Listed:
    found = []
    fault = None
    try:
        # One more is read than is wanted, to learn whether there are more.
        for entry in islice(_entries_in(listing.content), listing.start, listing.end + 1):
            found.append(entry)
    except expat.ExpatError as error:
        fault = f"its XML is broken at line {error.lineno}: {expat.ErrorString(error.code)}"
    wanted = found[: listing.end - listing.start]
    return Listed(
        pages=tuple(entry.link for entry in wanted if not entry.is_list),
        sitemaps=tuple(entry.link.url for entry in wanted if entry.is_list),
        more=len(found) > len(wanted),
        fault=fault,
    )


def _entries_in(content: bytes) -> Iterator[_Entry]:
    if content.startswith(_GZIP):
        content = decode_body(content, "gzip", max_bytes=MAX_BYTES)
    content = content.removeprefix(_UTF8_MARK).lstrip()
    if _XML_START.match(content):
        return _in_xml(content)
    return _in_text(content.decode(errors="replace"))


def _in_text(text: str) -> Iterator[_Entry]:
    for link in links_in(text):
        yield _Entry(link, is_list=link.url.endswith(("llms.txt", "sitemap.xml")))


def _in_xml(content: bytes) -> Iterator[_Entry]:
    """Only as much is parsed as is asked for. No entity is declared, and nothing outside the file is read."""
    handler = _XmlHandler()
    parser = expat.ParserCreate()
    parser.StartElementHandler = handler.opened
    parser.EndElementHandler = handler.closed
    parser.CharacterDataHandler = handler.text.append
    parser.EntityDeclHandler = _refuse
    is_utf16 = b"\0" in content[:4]
    for piece in _PIECE.finditer(content):
        xml = piece[0]
        if not is_utf16:
            # Sites leave the & of a query bare.
            xml = _BARE_AMPERSAND.sub(lambda match: match[1] or b"&amp;", xml)
        try:
            parser.Parse(xml, piece.end() == len(content))
        except expat.ExpatError:
            if piece.start() == 0 and not (handler.path or handler.found):
                _refuse()
            yield from handler.found
            raise
        yield from handler.found
        handler.found.clear()


class _XmlHandler:
    def __init__(self) -> None:
        self.found: list[_Entry] = []
        self.path: list[str] = []  # the elements that are open, less their prefixes
        self.text: list[str] = []  # since the last one was opened
        self._bases = [""]  # the `xml:base` outside the root, and then within each open element

    def opened(self, name: str, attributes: dict[str, str]) -> None:
        self.path.append(name.rpartition(":")[2])
        if self.path[0] not in _ROOTS:
            _refuse()
        base = _joined(self._bases[-1], attributes.get("xml:base", ""))
        self._bases.append(base)
        self.text.clear()
        # Atom has the URL in an attribute.
        if attributes.get("href") and attributes.get("rel", "alternate") == "alternate":
            self.text.append(_joined(base, attributes["href"]))
        # RSS marks a `guid` that only looks like a URL. With this before it, it no longer does.
        if attributes.get("isPermaLink") == "false":
            self.text.append("no link:")

    def closed(self, _name: str) -> None:
        if len(self.path) <= _DEEPEST_PLACE and "/".join(self.path) in _PLACES:
            url = "".join(self.text).strip()
            is_a_link = self.path[-1] != "guid" or url.startswith(("http://", "https://"))
            if is_a_link and 0 < len(url) <= _LONGEST_URL:
                self.found.append(_Entry(Link(url, ""), is_list=self.path[0] == "sitemapindex"))
        self.path.pop()
        self._bases.pop()


def _refuse(*_: object) -> NoReturn:
    raise Failed("it is not a sitemap, a feed or a list of links", reason=NOT_A_LIST)


def _joined(base: str, reference: str) -> str:
    if not (base and reference):
        return base or reference
    try:
        # Nested bases could grow without end. One character over the limit is enough to have the URL left out.
        return urljoin(base, reference)[: _LONGEST_URL + 1]
    except ValueError:
        return reference
