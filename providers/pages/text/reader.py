"""A body that is text already, such as Markdown, JSON or CSV. It is given as it is.

Markdown that may hide something is read by `html/served_markdown.py`.
"""

from ..document.body import Body
from ..document.invisible_characters import Cleaner
from ..document.media import is_data, text_of
from ..document.reading import Method, Reading, Verbatim
from ..markdown.links import hrefs_in
from ..markdown.live import is_live


def read(body: Body) -> Reading:
    served = text_of(body.content_type, body.content)
    is_markdown = body.is_markdown
    is_plain = not (is_markdown or is_data(body.content_type, body.location.path or "", served))
    cleaner = Cleaner(keeps_apart=not is_plain)
    text = cleaner.text(served)
    hrefs: tuple[str, ...] = ()
    if is_markdown and body.reading.all_links:
        hrefs = hrefs_in(served)
    content = Verbatim(text, is_markdown, needs_a_fence=is_plain and is_live(text))
    return Reading(content=content, method=Method.VERBATIM, hidden=cleaner.removed, all_hrefs=hrefs)
