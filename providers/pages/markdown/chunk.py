"""A part of a page. Speed: `chunks.py` makes them, and is loaded only when some are asked for."""

from dataclasses import dataclass, field

from ..document.reading import Link

CHUNK_LENGTH = 2000


@dataclass(frozen=True, slots=True)
class Chunk:
    """A part of a page. `headings` is the path down to it, and `url` opens at it.

    `text` has only the words of its links. The fields after `links` are what the page says of itself.
    `id` is a digest of all the others.
    """

    id: str
    url: str
    headings: tuple[str, ...]
    text: str
    links: tuple[Link, ...] = ()
    title: str | None = None
    author: str | None = None
    published: str | None = None
    language: str | None = None
    declared: dict[str, str] = field(default_factory=dict, hash=False)  # such as a price. They may not be shown.
