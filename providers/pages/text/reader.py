"""A body that is text already, such as Markdown, JSON or CSV. It is given as it is."""

from itertools import islice

from ..document.body import Body
from ..document.media import text_of
from ..document.reading import ENGINE, Method
from ..markdown.links import links_in
from ..markdown.outline import outline_of
from ..page import Extracted, Page
from ..verdicts.judge import Seen, judge

_MAX_LINKS = 50_000


def read(body: Body) -> Extracted:
    text = text_of(body.content_type, body.content)
    is_markdown = body.is_markdown
    outline = outline_of(text) if is_markdown else ()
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
