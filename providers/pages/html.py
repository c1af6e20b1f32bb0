"""HTML to a `Page`."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from lxml.cssselect import CSSSelector

from pinned_http import URL, Refused

from . import chrome, dom, metadata
from .engine import ENGINE
from .markdown import to_markdown
from .page import Method, Page
from .selection import keep_main_content
from .verdicts import Seen, judge


def page_of(html: str, url: URL | None, status: int, headers: Mapping[str, str], selectors: Sequence[str]) -> Page:
    root, truncated = dom.parse(html, re.findall(r"\[\s*([\w-]+)", " ".join(selectors).lower()))
    body, base = root[1], url
    found = any(CSSSelector(selector, translator="html")(root) for selector in selectors) if selectors else None
    for href in root.xpath("(//base/@href)[1]"):
        with suppress(Refused):
            base = URL.parse(str(href), url)
    head = metadata.declarations(root)
    title = metadata.title_of(head)
    noscript = chrome.strip_scripts(body)
    text = dom.words(body)
    chrome.strip_chrome(body)
    verdict = judge(status, headers, Seen(dom.words(body), text, title, html, noscript, found))
    one_subject = metadata.declares_one_subject(head)
    facts = metadata.metadata_of(head, body, str(url) if url else None, root.get("lang", "").strip())
    method = Method.MAIN_CONTENT if keep_main_content(body, one_subject=one_subject) else Method.WHOLE_PAGE
    markdown, links = to_markdown(body, base)
    return Page(
        url=str(url or ""), markdown=markdown, method=method, engine=ENGINE, title=facts.title,
        links=links, metadata=facts, verdict=verdict, truncated=truncated,
    )  # fmt: skip
