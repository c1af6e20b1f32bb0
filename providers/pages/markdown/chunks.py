"""A page in parts of a bounded size, each of which says where it is from."""

import hashlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

import msgspec

from pinned_http import ConfigError

from .excerpts import Excerpts
from .outline import Heading
from .scanner import MAX_STEPS, Scanner
from .sections import is_bare, is_one_heading, sections, shares_the_next, url_at
from .splitter import Piece, pieces, standing_alone

CHUNK_LENGTH = 2000
_ID_LENGTH = 32


@dataclass(frozen=True, slots=True)
class Chunk:
    """`id` stays the same for as long as the rest does. `headings` is the path down to it, and `url` opens at it."""

    id: str
    url: str
    headings: tuple[str, ...]
    text: str


class _Span(NamedTuple):
    """A section, with the bare headings before it. No chunk has text of two spans."""

    start: int
    end: int
    last_heading: int  # where the section itself starts
    path: tuple[Heading, ...]


def chunks_of(
    url: str, markdown: str, outline: Sequence[Heading], page_starts: Sequence[int], max_length: int, salt: str = "",
    *, is_data: bool = False,
) -> list[Chunk]:  # fmt: skip
    """`is_data` is for JSON and CSV, which are cut and never escaped."""
    if not isinstance(max_length, int) or isinstance(max_length, bool) or max_length < 1:
        raise ConfigError(f"max_length must be a whole number, 1 or more, not {max_length!r}")
    scanner = Scanner(markdown)
    excerpts = Excerpts(markdown, MAX_STEPS, is_data=is_data)
    chunks = []
    copies = Counter[bytes]()
    for span in _spans(markdown, outline, page_starts):
        pdf_page = bisect_right(page_starts, span.last_heading)
        place = url_at(url, span.path, pdf_page)
        headings = tuple(heading.text for heading in span.path)
        for text in _texts_of(span, scanner, excerpts, max_length):
            fields = [each.encode(errors="replace") for each in (place, *headings, text)]
            digest = hashlib.sha256(msgspec.json.encode(fields))
            # Chunks that are alike in all else are told apart by their number.
            content = digest.digest()
            copies[content] += 1
            digest.update(f"{copies[content]}{salt}".encode())
            chunks.append(Chunk(digest.hexdigest()[:_ID_LENGTH], place, headings, text))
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


def _texts_of(span: _Span, scanner: Scanner, excerpts: Excerpts, limit: int) -> Iterator[str]:
    for piece in _packed(scanner, span, limit):
        yield from excerpts.inert(piece.text, piece.start, piece.end, limit)


def _packed(scanner: Scanner, span: _Span, limit: int) -> Iterator[Piece]:
    """Fill each chunk with whole blocks. A block that is too long leaves room for the headings just before it.

    A piece's place is that of all the blocks that it has something of.
    """
    text = scanner.text
    held_start = span.start  # The blocks from here to the one in hand are not yet in a chunk.
    for start, end in scanner.blocks(span.start, span.end):
        if held_start < start and len(text[held_start:end].rstrip()) <= limit:
            continue
        held = standing_alone(text[held_start:start])
        if len(standing_alone(text[start:end])) <= limit:
            if held:
                yield Piece(held_start, start, held)
            held_start = start
            continue
        only_headings = is_one_heading(text[span.last_heading : start][:limit])
        lead = ""
        if held and only_headings and len(held) < limit // 4:
            lead = f"{held}\n\n"
        elif held:
            yield Piece(held_start, start, held)
        for piece in pieces(scanner, start, end, limit - len(lead)):
            yield Piece(held_start, end, lead + piece.text)
            lead = ""
        held_start = end
    rest = standing_alone(text[held_start : span.end])
    if rest:
        yield Piece(held_start, span.end, rest)
