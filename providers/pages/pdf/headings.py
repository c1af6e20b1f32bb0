"""Which lines are headings: those that the bookmarks name, or else those in larger or bolder type."""

import ctypes
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from .blocks import Block, Kind
from .native import handle_of, pdfium, text_from
from .spelling import as_typed

_MAX_BOOKMARKS = 10_000
_MAX_LINES = 4  # of one heading
_MAX_STARTS = 400  # lines of a page that are tried as the start of a bookmark's title
_LONGEST = 200  # characters
_DEEPEST = 6
_LARGER = 1.12  # times the size of the body
_ENOUGH_BOOKMARKS = 3  # that match a line, to show that the bookmarks are the outline
_NO_TITLE = re.compile(r"(?i)(page|slide|seite)? ?\d+|.*\.(pdf|jpe?g|png|tiff?)")
_NUMBERING = r"(?:chapter|appendix|part|section|annex)?[a-z]?[\d]*|(?:chapter|part)?[ivxl]+"

_NO_LETTER = re.compile(r"[\W_]+")

_Font = tuple[float, bool]  # size, and whether it is bold
_Place = tuple[Block, int]  # of a line


class Bookmark(NamedTuple):
    level: int
    title: str
    page: int
    y: float | None


def bookmarks_of(document: Any) -> Iterator[Bookmark]:
    """They may form a loop."""
    waiting = [(pdfium.FPDFBookmark_GetFirstChild(document, None), 1)]
    seen = set[int | None]()
    while waiting and len(seen) < _MAX_BOOKMARKS:
        mark, level = waiting.pop()
        if not mark or handle_of(mark).value in seen:
            continue
        seen.add(handle_of(mark).value)
        waiting.append((pdfium.FPDFBookmark_GetNextSibling(document, mark), level))
        waiting.append((pdfium.FPDFBookmark_GetFirstChild(document, mark), level + 1))
        title = " ".join(map(as_typed, text_from(partial(pdfium.FPDFBookmark_GetTitle, mark))[:500].split()))
        if title and (destination := pdfium.FPDFBookmark_GetDest(document, mark)):
            page = pdfium.FPDFDest_GetDestPageIndex(document, destination)
            yield Bookmark(min(level, _DEEPEST), title, page, _y_of(destination))


def _y_of(destination: Any) -> float | None:
    has_x, has_y, has_zoom = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    x, y, zoom = ctypes.c_float(), ctypes.c_float(), ctypes.c_float()
    if pdfium.FPDFDest_GetLocationInPage(destination, has_x, has_y, has_zoom, x, y, zoom) and has_y.value:
        return -y.value
    return None


def mark_headings(pages: list[list[Block]], bookmarks: Sequence[Bookmark], body_size: float) -> None:
    bookmarked: dict[_Font, Counter[int]] = defaultdict(Counter)  # how often each font has each level
    undrawn = []
    for bookmark in bookmarks:
        if not 0 <= bookmark.page < len(pages):
            continue
        places = _find_title(pages[bookmark.page], bookmark)
        if places:
            heading = _split_off_heading(pages[bookmark.page], places, bookmark)
            bookmarked[_font_of(heading)][bookmark.level] += 1
        else:
            undrawn.append(bookmark)

    large = [block for blocks in pages for block in blocks if _stands_out(block, body_size)]
    if sum(counts.total() for counts in bookmarked.values()) >= _ENOUGH_BOOKMARKS:
        levels = _levels_by_bookmarks(bookmarked, large, body_size)
    else:
        levels = _levels_by_size(large, len(pages))
    for bookmark in undrawn:
        if not _NO_TITLE.fullmatch(bookmark.title):
            _insert_heading(pages[bookmark.page], bookmark)
    for block in large:
        if level := levels.get(_font_of(block)):
            block.kind = Kind.HEADING
            block.level = level


def _levels_by_bookmarks(
    bookmarked: dict[_Font, Counter[int]], large: list[Block], body_size: float
) -> dict[_Font, int]:
    levels = {}
    for (size, bold), counts in bookmarked.items():
        if size > 1.1 * body_size:
            levels[size, bold] = counts.most_common(1)[0][0]
    for block in large:
        if block.page == 0 and _font_of(block) > max(bookmarked):  # the title
            levels[_font_of(block)] = 1
    return levels


def _levels_by_size(large: list[Block], page_count: int) -> dict[_Font, int]:
    ranked = sorted({_font_of(block) for block in large}, reverse=True)
    # Of a long document's first page, only the title is a heading, and not the authors or the date.
    on_later_pages = {_font_of(block) for block in large if block.page}
    if on_later_pages and page_count > 3:
        ranked[1:] = [font for font in ranked[1:] if font in on_later_pages]
    return {font: min(level, _DEEPEST) for level, font in enumerate(ranked, 1)}


def _insert_heading(blocks: list[Block], bookmark: Bookmark) -> None:
    """Put it where the bookmark points, or else at the top, after any that were put there before."""
    at = 0
    if bookmark.y is not None:
        for number, block in enumerate(blocks):
            if block.lines and block.lines[0].y >= bookmark.y:
                at = number
                break
    while at < len(blocks) and blocks[at].title:
        at += 1
    blocks.insert(at, Block(Kind.HEADING, [], bookmark.page, bookmark.level, bookmark.title))


def _find_title(blocks: list[Block], bookmark: Bookmark) -> list[_Place]:
    """Find the lines that say the bookmark's title, perhaps after a number."""
    wanted = _folded(bookmark.title)
    if not wanted:
        return []
    unnumbered = re.sub(r"^(?:chapter|appendix|part|section)?\d+", "", wanted) or wanted
    longest = 2 * len(bookmark.title) + 24
    folded = cache(lambda line: _folded(line.plain))
    texts = [block for block in blocks if block.kind in (Kind.TEXT, Kind.CODE)]
    places = [(block, at) for block in texts for at in range(min(len(block.lines), 2))]
    matches = []
    for number, (first_block, first_at) in enumerate(places[:_MAX_STARTS]):
        first = first_block.lines[first_at]
        if len(first.text) > longest or (first_at > 0 and not first.bold):
            continue
        text = ""
        for count, (block, at) in enumerate(places[number : number + _MAX_LINES], 1):
            line = block.lines[at]
            if len(line.text) + len(text) > longest:
                break
            text += folded(line)
            numbering = text.removesuffix(unnumbered)
            if numbering != text and (text == wanted or re.fullmatch(_NUMBERING, numbering)):
                # The best match is near where the bookmark points, then large, then numbered as the title is.
                distance = 0 if bookmark.y is None else abs(first.y - bookmark.y) // 80
                lacks_number = text != wanted and not numbering
                rank = (distance, -round(line.size), lacks_number, number)
                matches.append((rank, places[number : number + count]))
                break
            if text[-4:] not in wanted and len(text) > 16:  # it has strayed from the title
                break
    if not matches:
        return []
    return min(matches, key=lambda match: match[0])[1]


def _split_off_heading(blocks: list[Block], places: list[_Place], bookmark: Bookmark) -> Block:
    """Make these lines a block of their own."""
    heading = Block(Kind.HEADING, [block.lines[at] for block, at in places], bookmark.page, bookmark.level)
    first, start = places[0]
    position = blocks.index(first)
    before = []
    if start:
        before.append(Block(first.kind, first.lines[:start], first.page, opens_column=first.opens_column))
    last_taken = dict(places)
    for block, at in last_taken.items():
        block.lines = block.lines[at + 1 :]
        block.opens_column = False
    after = [block for block in blocks[position:] if block.lines or block.title]
    blocks[position:] = [*before, heading, *after]
    return heading


def _stands_out(block: Block, body_size: float) -> bool:
    if block.kind is not Kind.TEXT or len(block.lines) > 3:
        return False
    first = block.lines[0]
    is_larger = first.size > _LARGER * body_size
    if not (is_larger or first.bold) or len(first.fragments) > 2:
        return False
    text = " ".join(line.plain for line in block.lines)
    if len(text) > _LONGEST or sum(map(str.isalpha, text)) < 2:
        return False
    ends_in_page_number = len(first.fragments) == 2 and first.plain.rpartition(" ")[2].isdigit()
    if ends_in_page_number or ". . ." in text or "...." in text:  # an entry in a table of contents
        return False
    if is_larger:
        return True
    return len(block.lines) == 1 and len(text) < 80 and first.size > body_size - 0.3 and text[-1] not in ".,;:"


def _font_of(block: Block) -> _Font:
    return round(block.lines[-1].size * 2) / 2, block.lines[-1].bold


def _folded(text: str) -> str:
    return _NO_LETTER.sub("", text.casefold())
