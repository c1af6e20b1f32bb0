"""A page in parts of a bounded size, each of which says where it is from."""

import hashlib
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import msgspec

from pinned_http import ConfigError

from ..document.reading import Link
from .chunk import Chunk
from .excerpts import Excerpts
from .outline import Heading
from .plain_links import Plain, is_only_links, with_plain_links
from .scanner import MAX_STEPS, Scanner
from .sections import PageText, is_bare, is_one_heading, sections, shares_the_next, url_at
from .splitter import Piece, pieces, standing_alone

_ID_LENGTH = 32


class _Span(NamedTuple):
    """A section, with the bare headings before it. No chunk has text of two spans."""

    start: int
    end: int
    last_heading: int  # where the section itself starts
    path: tuple[Heading, ...]


def require_a_length(max_length: int) -> None:
    if not isinstance(max_length, int) or isinstance(max_length, bool) or max_length < 1:
        raise ConfigError(f"max_length must be a whole number, 1 or more, not {max_length!r}")


def chunks_of(page: PageText, max_length: int, salt: str = "") -> list[Chunk]:
    """JSON and CSV are only cut. A page that is only a list of links gives none."""
    require_a_length(max_length)
    plain = Plain(page.markdown, [], lambda at: at) if page.is_data else with_plain_links(page.markdown)
    if is_only_links(plain):
        return []
    outline = [replace(heading, offset=plain.moved(heading.offset)) for heading in page.outline]
    page_starts = list(map(plain.moved, page.page_starts))
    scanner = Scanner(plain.text)
    excerpts = Excerpts(plain.text, MAX_STEPS, is_data=page.is_data)
    chunks = []
    copies = Counter[bytes]()
    for span in _spans(plain.text, outline, page_starts):
        pdf_page = bisect_right(page_starts, span.last_heading)
        place = url_at(page.url, span.path, pdf_page)
        headings = tuple(heading.text for heading in span.path)
        for text, links in _texts_of(span, scanner, excerpts, plain, max_length):
            parts = place, *headings, text, *(link.url for link in links)
            digest = hashlib.sha256(msgspec.json.encode([each.encode(errors="replace") for each in parts]))
            # Chunks that are alike in all else are told apart by their number.
            content = digest.digest()
            copies[content] += 1
            digest.update(f"{copies[content]}{salt}".encode())
            chunks.append(Chunk(digest.hexdigest()[:_ID_LENGTH], place, headings, text, links))
    return chunks


def _spans(text: str, outline: Sequence[Heading], page_starts: Sequence[int]) -> Iterator[_Span]:
    """A bare heading goes with what is under it. Entries that share a definition go under the first one's name."""
    every = list(sections(text, outline, page_starts))
    start = 0
    first_entry: tuple[Heading, ...] = ()
    for section, following in zip_longest(every, every[1:]):
        depth = len(section.path)
        if following and len(following.path) == depth and shares_the_next(text, section):
            first_entry = first_entry or section.path
            continue
        if following and len(following.path) > depth and is_bare(text, section):
            continue
        path = section.path
        if len(first_entry) == depth:
            path = first_entry
        yield _Span(start, section.end, section.start, path)
        start = section.end
        first_entry = ()


def _texts_of(
    span: _Span, scanner: Scanner, excerpts: Excerpts, plain: Plain, limit: int
) -> Iterator[tuple[str, tuple[Link, ...]]]:
    for piece, own_start, own_end in _packed(scanner, span, limit):
        first, end = (bisect_left(plain.links, at, key=lambda each: each.start) for at in (own_start, own_end))
        links = tuple(dict.fromkeys(each.link for each in plain.links[first:end]))
        for text in excerpts.inert(piece.text, piece.start, piece.end, limit):
            yield text, links
            links = ()


def _packed(scanner: Scanner, span: _Span, limit: int) -> Iterator[tuple[Piece, int, int]]:
    """Fill each chunk with whole blocks. A block that is too long leaves room for the headings just before it.

    A piece's place is that of all the blocks that it has something of. With it comes the place of its own text.
    """
    text = scanner.text
    held_start = span.start  # The blocks from here to the one in hand are not yet in a chunk.
    for start, end in scanner.blocks(span.start, span.end):
        if held_start < start and len(text[held_start:end].rstrip()) <= limit:
            continue
        held = standing_alone(text[held_start:start])
        if len(standing_alone(text[start:end])) <= limit:
            if held:
                yield Piece(held_start, start, held), held_start, start
            held_start = start
            continue
        only_headings = is_one_heading(text[span.last_heading : start][:limit])
        lead = ""
        if held and only_headings and len(held) < limit // 4:
            lead = f"{held}\n\n"
        elif held:
            yield Piece(held_start, start, held), held_start, start
        for piece in pieces(scanner, start, end, limit - len(lead)):
            yield Piece(held_start, end, lead + piece.text), held_start if lead else piece.start, piece.end
            lead = ""
        held_start = end
    rest = standing_alone(text[held_start : span.end])
    if rest:
        yield Piece(held_start, span.end, rest), held_start, span.end
