"""Office formats have no lists, but paragraphs that each know their depth."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ..document import model
from ..document.model import Block

MAX_DEPTH = 8
_PLAIN_NUMBER = re.compile(r"(?:0|[1-9][0-9]{0,7})[.)]")


class Paragraph(NamedTuple):
    blocks: list[Block]
    depth: int | None = None  # None if it is in no list
    number: int | None = None  # None for a bullet


class _OpenList(NamedTuple):
    depth: int
    is_numbered: bool
    items: model.List
    last_item: list[Block]


def item(blocks: list[Block], depth: int, label: str) -> Paragraph:
    """Markdown counts only in digits. Any other label, such as "(b)" or "Article IV", opens the item's text."""
    if _PLAIN_NUMBER.fullmatch(label):
        return Paragraph(blocks, depth, int(label[:-1]))
    first = next((block for block in blocks if isinstance(block, model.Paragraph | model.Heading)), None)
    if label and first is not None:
        first.runs.insert(0, f"{label} ")
    return Paragraph(blocks, depth)


def nested(paragraphs: Iterable[Paragraph]) -> list[Block]:
    blocks: list[Block] = []
    open_lists: list[_OpenList] = []  # the outermost first
    for paragraph in paragraphs:
        if not paragraph.blocks:  # an empty paragraph does not end a list
            continue
        if paragraph.depth is None:
            open_lists.clear()
            blocks += paragraph.blocks
            continue
        depth, is_numbered = paragraph.depth, paragraph.number is not None
        items = _close_deeper_lists(open_lists, depth, is_numbered)
        if items is None:
            items = model.List([])
            if open_lists:
                open_lists[-1].last_item.append(items)
            else:
                blocks.append(items)
        label = ""
        if is_numbered:
            label = f"{paragraph.number}."
        item = model.Item(list(paragraph.blocks), label)
        items.entries.append(item)
        open_lists.append(_OpenList(depth, is_numbered, items, item.blocks))
    return blocks


def _close_deeper_lists(open_lists: list[_OpenList], depth: int, is_numbered: bool) -> model.List | None:
    """Leave open only those above this depth. Return the list that such an item goes on with, if there is one."""
    while open_lists and open_lists[-1].depth >= depth:
        closed = open_lists.pop()
        if closed.depth == depth and closed.is_numbered == is_numbered:
            return closed.items
    return None
