"""Running heads, feet and page numbers: the lines at a page's edge that come again, or that count the pages."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator

from .fragments import Box, Line

_EDGE = 0.13  # of the page's height
_NUMBER_EDGE = 0.2  # the same, for a number alone
_MOST_LINES = 3  # at each edge
_NUMERALS = {"i": 1, "v": 5, "x": 10, "l": 50}
_NUMBER = re.compile(r"(?<![\w.])(?:\d{1,5}|[ivxl]{1,7})(?![\w.])")


def running_lines(pages: list[tuple[Box, list[Line]]], body_size: float) -> set[Line]:
    heads = [list(_edge(box, lines, body_size)) for box, lines in pages]
    feet = [list(_edge(box, lines[::-1], body_size)) for box, lines in pages]
    repeated = _repeated(
        [head + foot for head, foot in zip(heads, feet, strict=True)],
        pages_with_text=sum(bool(lines) for _, lines in pages),
    )
    running = set[Line]()
    for (_, lines), head, foot in zip(pages, heads, feet, strict=True):
        found = {*_running_part(head, lines, repeated), *_running_part(foot, lines[::-1], repeated)}
        if len(found) == len(lines):  # the page would be left empty, so only its number goes
            found = {line for line in found if _NUMBER.fullmatch(line.plain)}
        running |= found
    return running


def _repeated(edges: list[list[Line]], pages_with_text: int) -> set[Line]:
    """Given the lines at the edges of each page, return those that come on enough pages."""
    keys: dict[Line, list[Hashable]] = {}
    pages_with = Counter[Hashable]()
    for page, lines in enumerate(edges):
        for line in lines:
            keys[line] = _keys(line, page)
        pages_with.update({key for line in lines for key in keys[line]})
    needed = 3 if pages_with_text >= 3 else 2
    return {line for line in keys if any(pages_with[key] >= needed for key in keys[line])}


def _running_part(edge: list[Line], lines: list[Line], repeated: set[Line]) -> list[Line]:
    """`lines` are all of the page's, from this edge inwards."""
    count = 0
    for at, line in enumerate(edge):
        if line not in repeated:
            break
        if at + 1 == len(lines):
            return edge
        # The head of a table comes again too, but has columns under it, or stands close to what it heads.
        inner = lines[at + 1]
        if min(len(line.fragments), len(inner.fragments)) > 2:
            break
        if abs(inner.y - line.y) > 1.7 * line.size:
            count = at + 1
    return edge[:count]


def _edge(box: Box, lines: list[Line], body_size: float) -> Iterator[Line]:
    for line in lines[:_MOST_LINES]:
        inward = min(line.y - box.y0, box.y1 - line.y) / (box.height or 1)
        limit = _NUMBER_EDGE if line.text.isdigit() else _EDGE
        if inward > limit or line.fragments[0].cells or line.size > 1.2 * body_size:
            return
        yield line


def _keys(line: Line, page: int) -> list[Hashable]:
    """Two lines with a key in common are the same running line."""
    text = line.plain
    place = round(line.y / 4)
    keys: list[Hashable] = [(place, text)]
    for number in _NUMBER.finditer(text[:300]):
        offset = _value(number[0]) - page  # it is the same on each page, if the number counts them
        keys.append((place, offset, text[: number.start()], text[number.end() :]))
        is_apart = number[0] in (" ".join(line.fragments[0].words), " ".join(line.fragments[-1].words))
        if is_apart and len(line.fragments) < 4:  # the words beside it change with the chapter
            keys.append(offset)
    return keys


def _value(number: str) -> int:
    if number.isdigit():
        return int(number)
    values = [_NUMERALS[letter] for letter in number]
    return sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))
