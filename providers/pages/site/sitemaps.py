"""The URLs in a sitemap, an index of sitemaps, an RSS or Atom feed, or an llms.txt. Any of them may be gzipped."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from urllib.parse import urljoin
from xml.parsers import expat

import msgspec

from pinned_http import Failed, decode_body

from ..document.reading import Link
from ..markdown.links import links_in

MAX_BYTES, MAX_URLS = 50 * 1024 * 1024, 50_000  # the sitemap protocol's own limits
NOT_A_LIST = "not_a_sitemap"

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
_PIECE, _LONGEST_URL = 64 * 1024, 4096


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


def listed_in(listing: Listing) -> Listed:
    content = listing.content
    if content.startswith(b"\x1f\x8b"):
        content = decode_body(content, "gzip", max_bytes=MAX_BYTES)
    content = content.removeprefix(b"\xef\xbb\xbf").lstrip()
    is_xml = re.match(rb"(?:<!--.{0,2000}?-->\s*+)?<(?!!--|https?:)|\xff\xfe<|\xfe\xff\0<", content, re.DOTALL)
    entries = _in_xml(content) if is_xml else _in_text(content.decode(errors="replace"))
    found: list[tuple[Link, bool]] = []
    fault = None
    try:
        for entry in islice(entries, listing.start, listing.end + 1):
            found.append(entry)
    except expat.ExpatError as error:
        fault = f"its XML is broken at line {error.lineno}: {expat.ErrorString(error.code)}"
    wanted = found[: listing.end - listing.start]
    pages, lists = (link for link, is_list in wanted if not is_list), (link.url for link, is_list in wanted if is_list)
    return Listed(tuple(pages), tuple(lists), len(found) > len(wanted), fault)


def _in_text(text: str) -> Iterator[tuple[Link, bool]]:
    return ((link, link.url.endswith(("llms.txt", "sitemap.xml"))) for link in links_in(text))


def _in_xml(content: bytes) -> Iterator[tuple[Link, bool]]:
    """Only as much is parsed as is asked for. No entity is declared, and nothing outside the file is read."""
    path: list[str] = []
    bases, text = [""], list[str]()
    found: list[tuple[Link, bool]] = []

    def opened(name: str, attributes: dict[str, str]) -> None:
        path.append(name.rpartition(":")[2])
        if path[0] not in _ROOTS:
            refuse()
        bases[len(path) :] = [_joined(bases[len(path) - 1], attributes.get("xml:base", ""))]
        href = attributes.get("href", "") if attributes.get("rel", "alternate") == "alternate" else ""
        text[:] = [href and _joined(bases[-1], href), "no link:" * (attributes.get("isPermaLink") == "false")]

    def closed(_name: str) -> None:
        if len(path) < 5 and "/".join(path) in _PLACES and 0 < len(url := "".join(text).strip()) <= _LONGEST_URL:
            is_a_link = path[-1] != "guid" or url.startswith(("http://", "https://"))
            found.extend([(Link(url, ""), path[0] == "sitemapindex")] if is_a_link else [])
        path.pop()

    def refuse(*_: object) -> None:
        raise Failed("it is not a sitemap, a feed or a list of links", reason=NOT_A_LIST)

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = opened, closed, text.append
    parser.EntityDeclHandler = refuse
    for piece in re.finditer(rb"(?s).{1,%d}[^<]*+" % _PIECE, content):
        # Sites leave the & of a query bare.
        mended = piece[0] if b"\0" in content[:4] else _BARE_AMPERSAND.sub(lambda it: it[1] or b"&amp;", piece[0])
        try:
            parser.Parse(mended, piece.end() == len(content))
        except expat.ExpatError:
            if not (path or found) and piece.start() == 0:
                refuse()
            yield from found
            raise
        yield from found
        found.clear()


def _joined(base: str, reference: str) -> str:
    with suppress(ValueError):
        return urljoin(base, reference)[: _LONGEST_URL + 1] if base and reference else base or reference
    return reference
