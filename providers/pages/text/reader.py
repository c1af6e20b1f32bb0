"""A body that is text already, such as Markdown, JSON or CSV. It is given as it is."""

import re
from collections import Counter
from itertools import islice

from ..document.body import Body
from ..document.media import Kind, kind_of, text_of
from ..document.reading import ENGINE, Method
from ..markdown.links import links_in
from ..markdown.outline import Heading
from ..page import Extracted, Page
from ..verdicts.judge import Seen, judge

_MAX_HEADINGS, _MAX_LINKS = 10_000, 50_000


def read(body: Body) -> Extracted:
    text, path = text_of(body.content_type, body.content), body.location.path or ""
    is_markdown = kind_of(body.content_type, body.content) is Kind.MARKDOWN or path.endswith(
        (".md", "llms.txt", "llms-full.txt")
    )
    outline = _outline_of(text) if is_markdown else ()
    links = islice(links_in(text), _MAX_LINKS) if is_markdown and body.reading.all_links else ()
    page = Page(
        url=body.url,
        markdown=text,
        method=Method.VERBATIM,
        engine=ENGINE,
        outline=outline,
        verdict=judge(body.status, body.headers, Seen(text)),
    )
    anchors = {heading.anchor or "": heading.offset for heading in reversed(outline)}
    return Extracted(page, anchors, all_hrefs=tuple(link.url for link in links))


def _outline_of(markdown: str) -> tuple[Heading, ...]:
    """Of a page that was served as Markdown."""
    found, fence, seen = [], "", Counter[str]()
    for line in islice(re.finditer(r"(?m)^(?:(```+|~~~+)|(#{1,6}) +(.{1,500}))", markdown), 4 * _MAX_HEADINGS):
        if line[1] and line[1].startswith(fence):
            fence = "" if fence else line[1]
        elif line[2] and not fence:
            text = line[3].strip()
            slug = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            found.append(Heading(len(line[2]), text, f"{slug}-{seen[slug]}" if seen[slug] else slug, line.start()))
            seen[slug] += 1
    return tuple(found[:_MAX_HEADINGS])
