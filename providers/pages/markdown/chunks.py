"""A page in parts of a bounded size, each of which says where it is from."""

import hashlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import quote

import msgspec

from pinned_http import ConfigError

from .outline import Heading
from .splitter import blocks, is_bare, pieces, sections, shares_the_next, standing_alone

_Path = tuple[Heading, ...]


@dataclass(frozen=True, slots=True)
class Chunk:
    """`id` stays the same for as long as the rest does. `headings` is the path down to it, and `url` opens at it."""

    id: str
    url: str
    headings: tuple[str, ...]
    text: str


CHUNK_LENGTH = 2000


def url_at(url: str, path: Sequence[Heading], page: int = 0) -> str:
    """Return the URL that opens a page at the last of these headings, or at the nearest above it that has an anchor.

    A PDF is opened at `page`.
    """
    anchor = f"page={page}" if page else next((heading.anchor for heading in reversed(path) if heading.anchor), None)
    fragment = "#" + quote(anchor, safe="!$&'*+,;=:@/?", errors="replace") if anchor else ""
    return url.partition("#")[0] + fragment


def chunks_of(
    url: str, markdown: str, outline: Sequence[Heading], page_starts: Sequence[int], max_length: int, salt: str = ""
) -> list[Chunk]:
    if not isinstance(max_length, int) or isinstance(max_length, bool) or max_length < 1:
        raise ConfigError(f"max_length must be a whole number, 1 or more, not {max_length!r}")
    chunks, seen = [], Counter[bytes]()
    for start, end, body, path in _spans(markdown, outline, page_starts):
        place, headings = url_at(url, path, bisect_right(page_starts, body)), tuple(heading.text for heading in path)
        for text in _packed(markdown, start, end, body, max_length):
            digest = hashlib.sha256(
                msgspec.json.encode([each.encode(errors="replace") for each in (place, *headings, text)])
            )
            seen[first := digest.digest()] += 1
            digest.update(f"{seen[first]}{salt}".encode())
            chunks.append(Chunk(digest.hexdigest()[:32], place, headings, text))
    return chunks


def _spans(text: str, outline: Sequence[Heading], page_starts: Sequence[int]) -> Iterator[tuple[int, int, int, _Path]]:
    """Give the start, the end, the last heading's place and the path. A bare heading goes with what is under it."""
    start, every = 0, list(sections(text, outline, page_starts))
    first: _Path = ()
    for section, following in zip(every, [*every[1:], None], strict=True):
        if shares_the_next(text, section) and following and len(following.path) == len(section.path):
            first = first or section.path
        elif not (following and is_bare(text, section) and len(following.path) > len(section.path)):
            yield start, section.end, section.start, first if len(first) == len(section.path) else section.path
            start, first = section.end, ()


def _packed(text: str, start: int, end: int, last_heading: int, limit: int) -> Iterator[str]:
    """Fill each chunk with whole blocks. A block that is too long leaves room for the headings just before it."""
    held: tuple[int, int] | None = None
    for at, stop in blocks(text, start, end):
        if held and len(text[held[0] : stop].rstrip()) <= limit:
            held = held[0], stop
            continue
        before = standing_alone(text[held[0] : held[1]]) if held else ""
        only_headings = bool(held and "\n" not in text[last_heading : held[1]].strip() and len(before) < limit // 4)
        if len(standing_alone(text[at:stop])) <= limit:
            yield from filter(None, [before])
            held = at, stop
            continue
        if not only_headings:
            yield from filter(None, [before])
        lead, held = f"{before}\n\n" if only_headings and before else "", None
        for piece in pieces(text, at, stop, limit - len(lead)):
            yield lead + piece.text
            lead = ""
    if held:
        yield from filter(None, [standing_alone(text[held[0] : held[1]])])
