"""Where in a URL a secret is. It stands apart from the scrubber, so that a worker need not import the client."""

from typing import NamedTuple


class Concealed(NamedTuple):
    """Which parts of a URL hold any of a secret."""

    origin: bool
    segments: frozenset[int]  # of the path, counted from 0
    query: bool  # or the fragment

    def __bool__(self) -> bool:
        return self.origin or bool(self.segments) or self.query
