"""Running heads, feet and page numbers: the lines at a page's edge that come again, or that count the pages."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator

from .fragments import Box, Row

_EDGE, _NUMBER_EDGE, _MOST_LINES = 0.13, 0.2, 3
_NUMERALS = {"i": 1, "v": 5, "x": 10, "l": 50}
_NUMBER = re.compile(r"(?<![\w.])(?:\d{1,5}|[ivxl]{1,7})(?![\w.])")


def running_lines(pages: list[tuple[Box, list[Row]]], body_size: float) -> set[Row]:
    edges = [[list(_edge(box, rows[::step], body_size)) for step in (1, -1)] for box, rows in pages]
    keys = {row: _keys(row, number) for number, both in enumerate(edges) for edge in both for row in edge}
    counts = Counter(key for both in edges for key in {key for edge in both for row in edge for key in keys[row]})
    needed, running = max(2, min(3, sum(bool(rows) for _, rows in pages))), set[Row]()
    for (_, rows), both in zip(pages, edges, strict=True):
        own = set()
        for edge, ordered in zip(both, (rows, rows[::-1]), strict=True):
            for at, row in enumerate(edge):
                if all(counts[key] < needed for key in keys[row]):
                    break
                # The head of a table comes again too, but has columns under it, or stands close to what it heads.
                if at + 1 < len(ordered) and min(len(row.fragments), len(ordered[at + 1].fragments)) > 2:
                    break
                if at + 1 == len(ordered) or abs(ordered[at + 1].y - row.y) > 1.7 * row.size:
                    own.update(edge[: at + 1])
        running |= own if len(own) < len(rows) else {row for row in own if _NUMBER.fullmatch(row.plain)}
    return running


def _edge(box: Box, rows: list[Row], body_size: float) -> Iterator[Row]:
    for row in rows[:_MOST_LINES]:
        inward = min(row.y - box.y0, box.y1 - row.y) / (box.y1 - box.y0 or 1)
        if (
            row.fragments[0].cells
            or row.size > 1.2 * body_size
            or inward > (_NUMBER_EDGE if row.text.isdigit() else _EDGE)
        ):
            return
        yield row


def _keys(row: Row, page: int) -> list[Hashable]:
    """Two lines with a key in common are the same running line."""
    text, place = row.plain, round(row.y / 4)
    keys: list[Hashable] = [(place, text)]
    for number in _NUMBER.finditer(text[:300]):
        offset = _value(number[0]) - page
        keys.append((place, offset, text[: number.start()], text[number.end() :]))
        is_apart = number[0] in (" ".join(row.fragments[0].words), " ".join(row.fragments[-1].words))
        keys += [offset] if is_apart and len(row.fragments) < 4 else []  # the words beside it change with the chapter
    return keys


def _value(number: str) -> int:
    if number.isdigit():
        return int(number)
    values = [_NUMERALS[letter] for letter in number]
    return sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))
