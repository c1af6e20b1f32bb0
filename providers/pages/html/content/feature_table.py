"""The table that the trees read, and the measures of distance that both sets of features use."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .measures import Floats, Ints, Mask

_MAX_FEATURES = 350


class FeatureTable:
    """A row for each feature, and a column for each block. The trees know a feature only by its place.

    Each feature is written into it at once, so that a long page's are never all held in double precision.
    """

    def __init__(self, blocks: int) -> None:
        self.names: list[str] = []
        self._rows = np.empty((_MAX_FEATURES, blocks), np.float32)

    def add(self, name: str, values: ArrayLike) -> None:
        """A single value is a feature of the whole page, and is given to every block."""
        self._rows[len(self.names)] = values
        self.names.append(name)

    def add_rows(self, group: str, names: Sequence[str], rows: Floats) -> None:
        first = len(self.names)
        self._rows[first : first + len(names)] = rows
        self.names += [f"{group}.{name}" for name in names]

    @property
    def values(self) -> NDArray[np.float32]:
        return self._rows[: len(self.names)]


def last_marked(marked: Mask) -> Ints:
    """For each block, the last marked one that is not after it, or else block 0."""
    return np.maximum.accumulate(np.where(marked, np.arange(len(marked)), 0))


def blocks_since(marked: Mask) -> Ints:
    return np.arange(len(marked)) - last_marked(marked)


def blocks_until(marked: Mask) -> Ints:
    return blocks_since(marked[::-1])[::-1]


def neighbours(blocks: int, shift: int) -> Ints:
    """For each block, the one that is so many further on. At the page's edges, that is the first or the last."""
    return np.minimum(np.maximum(np.arange(shift, blocks + shift), 0), blocks - 1)
