"""Finding a place in a page's Markdown: a section by its name, or the passages that hold some words."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, pairwise
from math import log
from urllib.parse import unquote

import msgspec

from ..page import Extracted, Page
from .chunks import url_at
from .outline import Heading
from .splitter import Piece, blocks, pieces, sections, shares_the_next
from .terms import terms_of

_PASSAGE, _LONG_BLOCK = 900, 1500
_MAX_HITS, _MAX_BLOCKS, _MAX_PASSAGES = 5000, 200_000, 20
_OUTLINE_CHARACTERS = 2000


class Passage(msgspec.Struct, frozen=True):
    heading: str | None
    offset: int
    text: str
    url: str


def section_of(found: Extracted, name: str) -> tuple[int, int] | None:
    """By anchor, or else by the heading's text: all of it, or a part. It ends at the next heading that is no deeper."""
    outline, text = found.page.outline, found.page.markdown
    if found.page.page_starts and (page := re.search(r"(?:^#?|&)(page=\d+)(?:&|$)", name.strip())):  # RFC 8118
        start = found.anchors.get(page[1])
        return None if start is None else (start, next((at for at in found.page.page_starts if at > start), len(text)))
    if (start := _start_of(found, name.strip())) is None:
        return None
    level = next((heading.level for heading in outline if heading.offset == start), 6)
    for section, following in pairwise(each for each in sections(text, outline) if each.end > start):
        if following.path[-1].level <= level and not (section.start >= start and shares_the_next(text, section)):
            return start, section.end
    return start, len(text)


def _start_of(found: Extracted, name: str) -> int | None:
    anchor, wanted = unquote(name.removeprefix("#")), _folded(name)
    for each in (anchor, f"user-content-{anchor}", anchor.partition("(")[0]):
        if each and each in found.anchors:
            return found.anchors[each]
    outline = found.page.outline if wanted else ()
    titles = [(_folded(each.text), each.offset) for each in outline]
    # An entry may stand after its module, its class or its type.
    entries = [each for each in outline if found.page.markdown[each.offset] != "#" or name.endswith("()")]
    names = [(f" {_folded(text or '')}", each.offset) for each in entries for text in (each.text, each.anchor)]
    ways = [
        (offset for title, offset in titles if title == wanted),
        (offset for title, offset in names if title.endswith(f" {wanted}")),
        (offset for title, offset in titles if title.startswith(wanted)),
        (offset for title, offset in titles if wanted in title),
    ]
    return next(chain(*ways), None)


def short_outline(outline: tuple[Heading, ...]) -> tuple[Heading, ...]:
    """The upper levels, as far as they fit."""
    kept: list[Heading] = []
    room = _OUTLINE_CHARACTERS
    for level in range(1, 7):
        these = [
            replace(each, text=each.text[:80], anchor=(each.anchor or "")[:80] or None)
            for each in outline
            if each.level == level
        ]
        sizes = [len(each.text) + 16 for each in these]
        if sum(sizes) > room and len(kept) > 3:
            break
        kept += [each for each, size in zip(these, sizes, strict=True) if (room := room - size) >= 0]
    return tuple(sorted(kept, key=lambda heading: heading.offset))


def best_passages(found: Extracted, query: str, start: int, end: int, room: int) -> list[Passage]:
    """BM25 over the blocks, best first. A block that is named for a word counts for more than one that mentions it."""
    text, outline = found.page.markdown, found.page.outline
    # Link targets are not the page's words.
    searched = re.sub(r"\]\([^\s()]*+\)", lambda target: " " * len(target[0]), text).replace("\u0130", "i").lower()
    parts = list(islice(_pieces_of(found.page), _MAX_BLOCKS))
    starts = [piece.start for piece, _ in parts]
    edges, named = [*starts, len(text)], defaultdict(list)
    for name, at in found.anchors.items():
        named[at].append(name.lower())
    titled, scores = {heading.offset for heading in outline}, Counter[int]()
    ends = titled | set(found.page.page_starts)
    for term in terms_of(query):
        hits, whole = Counter[int](), set()
        for match in islice(re.compile(re.escape(term)).finditer(searched, start, end), _MAX_HITS):
            before, after = searched[match.start() - 1 : match.start()], searched[match.end() : match.end() + 1]
            if len(term) > 3 or not (before.isascii() and before.isalnum()):
                hits[block := bisect_right(starts, match.start()) - 1] += 1
                whole |= set() if before.isalnum() or after.isalnum() else {block}
        rarity = log(1 + len(starts) / (len(hits) + 0.5))
        for block, count in hits.items():
            weight = count / (count + 0.8 + (edges[block + 1] - edges[block]) / 1000) * (1 if block in whole else 0.6)
            defines = starts[block] in titled or any(term in name for name in named.get(starts[block], ()))
            scores[block] += rarity * weight * (1.8 if defines else 1)  # type: ignore[assignment]
    passages: list[Passage] = []
    ranked, used = sorted(scores, key=lambda block: (-scores[block], block)), set[int]()
    for block in ranked:
        if block in used or scores[block] < 0.25 * scores[ranked[0]] or len(passages) == _MAX_PASSAGES:
            continue
        last = block + 1
        while last < len(starts) and last not in used and starts[last] not in ends and edges[last + 1] <= end:
            size = edges[last] - edges[block]
            if edges[last + 1] - edges[block] > (_LONG_BLOCK if size < 200 else _PASSAGE) or (
                starts[last] in named and size > 200
            ):
                break
            last += 1
        path, words = parts[block][1], "\n\n".join(piece.text for piece, _ in parts[block:last])
        heading = path[-1].text[:120] if path else None
        overhead = len(heading or "") + 30
        if len(words) + overhead <= room or not passages:
            passages.append(
                Passage(
                    heading,
                    starts[block],
                    words[: max(room - overhead, 1)],
                    url_at(found.page.url, path, bisect_right(found.page.page_starts, starts[block])),
                )
            )
            room -= len(words) + overhead
            used.update(range(block, last))
    return passages


def _pieces_of(page: Page) -> Iterator[tuple[Piece, tuple[Heading, ...]]]:
    for section in sections(text := page.markdown, page.outline, page.page_starts):
        for start, end in blocks(text, section.start, section.end):
            for piece in pieces(text, start, end, _PASSAGE if end - start > _LONG_BLOCK else _LONG_BLOCK):
                yield piece, section.path


def _folded(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))
