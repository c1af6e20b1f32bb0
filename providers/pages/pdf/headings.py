"""Which lines are headings: those that the bookmarks name, or else those in larger or bolder type."""

import ctypes
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from .blocks import Block, Kind
from .native import handle_of, pdfium, text_from
from .spelling import typed

_MAX_BOOKMARKS, _MAX_LINES, _LONGEST = 10_000, 4, 200
_NUMBERING = r"(?:chapter|appendix|part|section|annex)?[a-z]?[\d]*|(?:chapter|part)?[ivxl]+"

_NO_LETTER = re.compile(r"[\W_]+")

_Look = tuple[float, bool]  # size, and whether it is bold


class Bookmark(NamedTuple):
    level: int
    title: str
    page: int
    y: float | None


def bookmarks_of(document: Any) -> Iterator[Bookmark]:
    """They may form a loop."""
    waiting, seen = [(pdfium.FPDFBookmark_GetFirstChild(document, None), 1)], set[int | None]()
    flags, values = [ctypes.c_int() for _ in range(3)], [ctypes.c_float() for _ in range(3)]
    while waiting and len(seen) < _MAX_BOOKMARKS:
        mark, level = waiting.pop()
        if not mark or handle_of(mark).value in seen:
            continue
        seen.add(handle_of(mark).value)
        waiting += [(pdfium.FPDFBookmark_GetNextSibling(document, mark), level)]
        waiting += [(pdfium.FPDFBookmark_GetFirstChild(document, mark), level + 1)]
        title = " ".join(map(typed, text_from(partial(pdfium.FPDFBookmark_GetTitle, mark))[:500].split()))
        if title and (place := pdfium.FPDFBookmark_GetDest(document, mark)):
            has_y = pdfium.FPDFDest_GetLocationInPage(place, *flags, *values) and flags[1].value
            yield Bookmark(
                min(level, 6),
                title,
                pdfium.FPDFDest_GetDestPageIndex(document, place),
                -values[1].value if has_y else None,
            )


def mark_headings(pages: list[list[Block]], bookmarks: list[Bookmark], body_size: float) -> None:
    looks: dict[_Look, Counter[int]] = defaultdict(Counter)
    bookmarks = [each for each in bookmarks if 0 <= each.page < len(pages)]
    undrawn = []
    for bookmark in bookmarks:
        if heading := _drawn(pages[bookmark.page], bookmark):
            looks[_look_of(heading)][bookmark.level] += 1
        else:
            undrawn.append(bookmark)
    large = [block for blocks in pages for block in blocks if _stands_out(block, body_size)]
    if sum(sum(levels.values()) for levels in looks.values()) >= 3:  # the bookmarks are in earnest
        levels = {look: found.most_common(1)[0][0] for look, found in looks.items() if look[0] > 1.1 * body_size}
        levels |= {
            _look_of(block): 1 for block in large if not block.page and _look_of(block) > max(looks)
        }  # the title
    else:
        ranked = sorted({_look_of(block) for block in large}, reverse=True)
        # Of a long document's first page, only the title is a heading, and not the authors or the date.
        if (later := {_look_of(block) for block in large if block.page}) and len(pages) > 3:
            ranked[1:] = [look for look in ranked[1:] if look in later]
        levels = {look: min(level, 6) for level, look in enumerate(ranked, 1)}
    for bookmark in undrawn:
        if not re.fullmatch(r"(?i)(page|slide|seite)? ?\d+|.*\.(pdf|jpe?g|png|tiff?)", bookmark.title):
            blocks = pages[bookmark.page]
            at = next(
                (
                    at
                    for at, it in enumerate(blocks)
                    if it.rows and bookmark.y is not None and it.rows[0].y >= bookmark.y
                ),
                0,
            )
            at += next((n for n, it in enumerate(blocks[at:]) if not it.title), len(blocks) - at)
            blocks.insert(at, Block(Kind.HEADING, [], bookmark.page, bookmark.level, bookmark.title))
    for block in large:
        if level := levels.get(_look_of(block)):
            block.kind, block.level = Kind.HEADING, level


def _drawn(blocks: list[Block], bookmark: Bookmark) -> Block | None:
    """Find the lines that say the bookmark's title, perhaps after a number, and make them a block of their own."""
    wanted, found = _folded(bookmark.title), []
    bare = re.sub(r"^(?:chapter|appendix|part|section)?\d+", "", wanted) or wanted
    lines = [
        (block, at) for block in blocks if block.kind in (Kind.TEXT, Kind.CODE) for at in range(min(len(block.rows), 2))
    ]
    folded, longest = cache(lambda row: _folded(row.plain)), 2 * len(bookmark.title) + 24
    for number, (block, at) in enumerate(lines[:400]):
        if len(block.rows[at].text) > longest:
            continue
        text, parts = "", []
        for later, place in lines[number : number + _MAX_LINES]:
            if len(later.rows[place].text) + len(text) > longest:
                break
            text += folded(later.rows[place])
            parts.append((later, place))
            head = text.removesuffix(bare)
            if (
                wanted
                and head != text
                and (text == wanted or re.fullmatch(_NUMBERING, head))
                and (at == 0 or block.rows[at].bold)
            ):
                row = block.rows[at]
                distance = 0 if bookmark.y is None else abs(row.y - bookmark.y) // 80
                found.append(((distance, -round(later.rows[place].size), text != wanted and not head, number), parts))
                break
            if text[-4:] not in wanted and len(text) > 16:
                break
    if not found:
        return None
    parts = min(found, key=lambda pair: pair[0])[1]
    heading = Block(Kind.HEADING, [block.rows[at] for block, at in parts], bookmark.page, bookmark.level)
    (first, start), place = parts[0], blocks.index(parts[0][0])
    before = [Block(first.kind, first.rows[:start], first.page, opens_column=first.opens_column)] if start else []
    for block in dict.fromkeys(block for block, _ in parts):
        block.rows, block.opens_column = block.rows[max(at for each, at in parts if each is block) + 1 :], False
    blocks[place:] = [*before, heading, *(block for block in blocks[place:] if block.rows or block.title)]
    return heading


def _stands_out(block: Block, body_size: float) -> bool:
    if (
        block.kind is not Kind.TEXT
        or len(block.rows) > 3
        or not (block.rows[0].bold or block.rows[0].size > 1.12 * body_size)
    ):
        return False
    text, row = " ".join(each.plain for each in block.rows), block.rows[0]
    if (
        len(text) > _LONGEST
        or sum(map(str.isalpha, text)) < 2
        or ". . ." in text
        or "...." in text
        or len(row.fragments) > 2
    ):
        return False
    is_bold_line = len(block.rows) == 1 and len(text) < 80 and row.size > body_size - 0.3 and text[-1] not in ".,;:"
    is_in_contents = len(row.fragments) == 2 and row.plain.rpartition(" ")[2].isdigit()
    return (row.size > 1.12 * body_size or is_bold_line) and not is_in_contents


def _look_of(block: Block) -> _Look:
    return round(block.rows[-1].size * 2) / 2, block.rows[-1].bold


def _folded(text: str) -> str:
    return _NO_LETTER.sub("", text.casefold())
