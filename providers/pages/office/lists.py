"""Office formats have no lists, but paragraphs that each know their depth."""

from collections.abc import Iterable
from typing import NamedTuple


class Paragraph(NamedTuple):
    html: str
    depth: int | None = None  # None if it is in no list
    number: int | None = None  # None for a bullet


def nested(paragraphs: Iterable[Paragraph]) -> str:
    parts, opened = [], list[tuple[int, str]]()
    for html, depth, number in [*filter(lambda each: each.html, paragraphs), Paragraph("")]:
        own = (-1 if depth is None else depth, "ul" if number is None else "ol")
        while opened and opened[-1][0] >= own[0] and opened[-1] != own:
            parts.append(f"</li></{opened.pop()[1]}>")
        if depth is None:
            parts.append(html)
            continue
        is_open = bool(opened) and opened[-1] == own
        opened += [] if is_open else [own]
        parts.append(f"{'</li>' if is_open else f'<{own[1]}>'}<li{'' if number is None else f' value={number}'}>{html}")
    return "".join(parts)
