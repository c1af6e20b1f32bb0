"""What the tools need of a mirror, whose folder is kept by a layer above them."""

from typing import NamedTuple, Protocol, runtime_checkable

from ..markdown.chunk import Chunk


class BestPages(NamedTuple):
    chunks: list[Chunk]  # the best of each page
    searched: int  # pages


@runtime_checkable
class Searchable(Protocol):
    def find(self, words: str, limit: int) -> list[Chunk]: ...

    def best_pages(self, words: str, limit: int, under: str) -> BestPages | None: ...
