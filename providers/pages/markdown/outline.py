"""The places in a text of Markdown that a reader can go to."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .scanner import Scanner

DEEPEST_LEVEL = 6
_MAX_HEADINGS = 10_000
_LONGEST_HEADING = 500

# These are for the short outline, and all but the last count characters.
_SHORT_OUTLINE = 2000
_SHORT_HEADING = 80
_HEADING_OVERHEAD = 16
_TOO_FEW_HEADINGS = 3


@dataclass(frozen=True, slots=True)
class Heading:
    """`anchor` is the fragment that leads to it, if it has one. `offset` is where its line starts in `markdown`."""

    level: int
    text: str
    anchor: str | None
    offset: int


def outline_of(markdown: str) -> tuple[Heading, ...]:
    """Return the outline of a page that was served as Markdown. Each anchor is a slug of its heading's text."""
    outline = []
    uses = Counter[str]()
    for line in Scanner(markdown).headings()[:_MAX_HEADINGS]:
        text = line.text[:_LONGEST_HEADING].rstrip()
        if not text:
            continue
        slug = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
        anchor = slug
        if uses[slug]:
            anchor = f"{slug}-{uses[slug]}"
        uses[slug] += 1
        outline.append(Heading(line.level, text, anchor, line.start))
    return tuple(outline)


def short_outline(outline: Sequence[Heading]) -> tuple[Heading, ...]:
    """Return the upper levels, as far as they fit. A level is given in part only if there is little above it."""
    kept: list[Heading] = []
    room = _SHORT_OUTLINE
    for level in range(1, DEEPEST_LEVEL + 1):
        headings = [_shortened(heading) for heading in outline if heading.level == level]
        sizes = [len(heading.text) + _HEADING_OVERHEAD for heading in headings]
        if sum(sizes) > room and len(kept) > _TOO_FEW_HEADINGS:
            break
        for heading, size in zip(headings, sizes, strict=True):
            room -= size
            if room >= 0:
                kept.append(heading)
    return tuple(sorted(kept, key=lambda heading: heading.offset))


def _shortened(heading: Heading) -> Heading:
    anchor = heading.anchor or ""
    return replace(heading, text=heading.text[:_SHORT_HEADING], anchor=anchor[:_SHORT_HEADING] or None)
