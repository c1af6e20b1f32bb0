"""A body that is text already, such as Markdown, JSON or CSV. It is given as it is."""

from itertools import islice

from ..document.body import Body
from ..document.media import text_of
from ..document.reading import Method, Reading, Verbatim
from ..markdown.links import links_in

_MAX_LINKS = 50_000


def read(body: Body) -> Reading:
    text = text_of(body.content_type, body.content)
    hrefs: tuple[str, ...] = ()
    if body.is_markdown and body.reading.all_links:
        hrefs = tuple(link.url for link in islice(links_in(text), _MAX_LINKS))
    return Reading(content=Verbatim(text, body.is_markdown), method=Method.VERBATIM, all_hrefs=hrefs)
