"""A frame shows another page, which was not fetched. A link to it stands in its place."""

import re

from turbohtml import etree

from ..tree import Element, become

TAGS = ("frame", "iframe", "object", "embed")
_MAX_TITLE = 60
_NO_SIZE = re.compile(r"\s*[01](?:px)?\s*")
_NO_PAGE = re.compile(r"(?i)\s*(?:$|#|about:|javascript:|data:|blob:)")


def rewrite(body: Element) -> None:
    for frame in list(body.iter(*TAGS)):
        source = source_of(frame)
        if source is None:
            continue
        link = frame.makeelement("a", href=source)
        link.text = "Embedded page"
        title = " ".join(frame.get("title", "").split())
        if 0 < len(title) <= _MAX_TITLE:  # nobody sees a title, so it gets no room to say more
            link.text += f": {title}"
        holder = frame.makeelement("p", {"class": "frame"})
        holder.append(link)
        frame.addprevious(holder)
        become(frame, "span", None)


def has_size(frame: Element) -> bool:
    """One with no size is there to track or to load something."""
    return not any(_NO_SIZE.fullmatch(frame.get(side, "")) for side in ("width", "height"))


def source_of(frame: Element) -> str | None:
    """Return the URL of what it shows, as written."""
    if not has_size(frame):
        return None
    sources = (frame.get(name, "") for name in ("src", "data-src", "data-lazy-src", "data"))
    source = next((each for each in sources if not _NO_PAGE.match(each)), None)
    is_picture = frame.get("type", "").startswith("image/") or (source or "").endswith(".svg")
    if is_picture:
        return None
    return source


def fill(frame: Element, paragraphs: list[str]) -> None:
    """Put the text of a frame's `srcdoc` in its place. The frame keeps its attributes, since they may hide it."""
    frame.tag, frame.text = "span", None
    for text in paragraphs:
        etree.SubElement(frame, "p").text = text
