"""Title, author and the like, read by trafilatura from a bounded part of the page."""

import re
from copy import deepcopy

from lxml.html import HtmlElement

from .dom import words
from .engine import extract_metadata
from .page import Metadata

_MAX_TAGS, _MAX_LINKED_DATA, _MAX_ELEMENTS, _MAX_TEXT, _MAX_FIELD = 300, 100_000, 3000, 200_000, 1000
# The default upper bound is today, which would make the result depend on the day.
_DATES = {"original_date": True, "extensive_search": False, "max_date": "2199-12-31"}


def declarations(root: HtmlElement) -> HtmlElement:
    """A `head` with what the page says about itself, wherever it says it. Call this before scripts are stripped."""
    head, room = root.makeelement("head"), _MAX_LINKED_DATA
    query = "(//title[not(ancestor::svg)])[1]|//meta|//link[@rel='canonical']|//script[@type='application/ld+json']"
    for element in root.xpath(query)[:_MAX_TAGS]:
        size = len(element.text or "") + sum(map(len, element.values()))
        if size <= room:
            room -= size
            head.append(root.makeelement(element.tag, dict(element.attrib)))
            head[-1].text = element.text
    return head


def title_of(head: HtmlElement) -> str:
    return next(map(words, head.iter("title")), "")


def declares_one_subject(head: HtmlElement) -> bool:
    """Whether the page says, in Open Graph or schema.org terms, that it is one product or one article."""
    linked = " ".join(script.text or "" for script in head.iter("script"))
    one = re.search(r'"@type"\s*:\s*"(Product(Group)?|NewsArticle|Review)"', linked) and '"ItemList"' not in linked
    return bool(one or head.xpath("meta[@property='og:type' and @content='product' or @property='article:author']"))


def metadata_of(head: HtmlElement, body: HtmlElement, url: str | None, language: str) -> Metadata:
    page = head.makeelement("html")
    small = body.xpath("count(.//*)") <= _MAX_ELEMENTS and body.xpath("string-length()") <= _MAX_TEXT
    page.extend([head, deepcopy(body) if small else head.makeelement("body")])
    found = extract_metadata(page, url, date_config=dict(_DATES), extensive=False)
    title = found.title or title_of(head) or next(map(words, body.iter("h1")), "")
    fields = [
        text[:_MAX_FIELD].rstrip(" ¶") if text else None for text in (title, found.author, found.date, found.sitename)
    ]
    return Metadata(
        fields[0], fields[1], fields[2], fields[3], language if re.fullmatch(r"[A-Za-z0-9_-]{2,35}", language) else None
    )
