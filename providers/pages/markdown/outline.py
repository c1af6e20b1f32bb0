"""The places in a text of Markdown that a reader can go to."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Heading:
    """`anchor` is the fragment that leads to it, if it has one. `offset` is where its line starts in `markdown`."""

    level: int
    text: str
    anchor: str | None
    offset: int
