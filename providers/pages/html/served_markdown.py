"""A body of Markdown, less what a renderer would not show. All the rest stays as it was served, byte for byte."""

import re
from typing import NamedTuple

from ...rules.edits import Edit, edited
from ..document.body import Body
from ..document.invisible_characters import Cleaner, would_make_markup
from ..document.media import text_of
from ..document.reading import Method, Reading, Verbatim
from ..markdown.links import hrefs_in
from ..markdown.scanner import MAX_STEPS
from .markdown_parts import Part, parts_of
from .unseen_parts import unseen_in

STEPS = 2 * MAX_STEPS  # this runs in a worker
# To take something out changes how the rest is read, and may leave a definition unused. So the text is read again.
MAX_ROUNDS = 5

_MAY_HIDE = re.compile(r"<[A-Za-z/!?]|\]:")
_REST_OF_A_LINE = re.compile(r"[ \t]*+(?:\r\n?|\n)")
_LONGEST_MARGIN = 200


class Shown(NamedTuple):
    text: str
    hidden: int
    truncated: bool


def read(body: Body) -> Reading:
    served = text_of(body.content_type, body.content)
    shown = shown_of(served)
    hrefs: tuple[str, ...] = ()
    if body.reading.all_links:
        hrefs = hrefs_in(served)
    content = Verbatim(shown.text, is_markdown=True)
    return Reading(
        content=content, method=Method.VERBATIM, hidden=shown.hidden, truncated=shown.truncated, all_hrefs=hrefs
    )


def shown_of(text: str) -> Shown:
    cleaner = Cleaner(keeps_apart=True)
    hidden, truncated = 0, False
    for _ in range(MAX_ROUNDS):
        text = cleaner.text(text)
        if not _MAY_HIDE.search(text):
            return Shown(text, hidden + cleaner.removed, truncated)
        parts = parts_of(text, STEPS)
        unseen = unseen_in(text, parts)
        truncated |= unseen.is_unsure
        if not unseen.parts:
            checked = _as_far_as_it_is_sure(text, parts.read_to)
            return Shown(checked, hidden + cleaner.removed, truncated or len(checked) < len(text))
        hidden += sum(part.end - part.start for part in unseen.parts)
        text = edited(text, _removals(text, unseen.parts))
    text = cleaner.text(text)
    checked = _as_far_as_it_is_sure(text, 0)
    return Shown(checked, hidden + cleaner.removed, truncated or len(checked) < len(text))


def _as_far_as_it_is_sure(text: str, read_to: int) -> str:
    """Past a limit, the text ends before the first line that might hide something."""
    sign = _MAY_HIDE.search(text, read_to)
    if sign is None:
        return text
    return text[: text.rfind("\n", 0, sign.start()) + 1]


def _removals(text: str, parts: list[Part]) -> list[Edit]:
    touching: list[Part] = []
    for part in parts:
        if touching and part.start <= touching[-1].end:
            touching[-1] = touching[-1]._replace(end=max(part.end, touching[-1].end))
        else:
            touching.append(part)
    return [_removal(text, part) for part in touching]


def _removal(text: str, part: Part) -> Edit:
    start, end = part.start, part.end
    rest = _REST_OF_A_LINE.match(text, end)
    if part.is_inner and rest:
        # A line that is left blank would end the block that it is in.
        line_start = text.rfind("\n", max(start - _LONGEST_MARGIN, 0), start) + 1
        if line_start and not text[line_start:start].strip(" \t>"):
            return Edit(line_start, rest.end(), "")
    if would_make_markup(text[max(start - 1, 0) : start], text[end : end + 1]):
        return Edit(start, end, " ")
    return Edit(start, end, "")
