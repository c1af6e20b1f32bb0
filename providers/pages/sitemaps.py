"""The URLs in a sitemap, an index of sitemaps, or an llms.txt. Any of them may be gzipped."""

import re
from html import unescape
from itertools import islice

import msgspec

from pinned_http import decode_body

MAX_BYTES, MAX_URLS = 50 * 1024 * 1024, 50_000  # the sitemap protocol's own limits
_LOCATION = re.compile(r"<(?!image:|video:)(?:\w{1,20}:)?loc>\s*+(?:<!\[CDATA\[([^<]{1,4096}?)\]\]>|([^<]{1,4096}+))")
_LINK = re.compile(r"(?m)\]\(<?([^\s()<>]{1,4096}+)|^(https?://\S{1,4096}+)")


class Listed(msgspec.Struct, frozen=True):
    pages: tuple[str, ...] = ()
    sitemaps: tuple[str, ...] = ()


def listed_in(content: bytes) -> Listed:
    if content.startswith(b"\x1f\x8b"):
        content = decode_body(content, "gzip", max_bytes=MAX_BYTES)
    text = content.decode("utf-8-sig", "replace").lstrip()
    if not text.startswith("<"):
        return Listed(tuple(match[1] or match[2] for match in islice(_LINK.finditer(text), MAX_URLS)))
    # Only an entity with its semicolon is one: sites leave the & of a query bare.
    urls = tuple(
        (match[1] or re.sub(r"&#?\w{1,8};", lambda entity: unescape(entity[0]), match[2])).strip()
        for match in islice(_LOCATION.finditer(text), MAX_URLS)
    )
    return Listed(sitemaps=urls) if "sitemapindex" in text[:2000] else Listed(urls)
