"""Running a set of boosted trees on many blocks at once."""

import numpy as np
from numpy.typing import NDArray

from .measures import Floats, Ints
from .word_lists import Arrays, chance_of

_WALKS_AT_ONCE = 12_000  # through a tree, so that they stay in the processor's cache
_EARLY_TREES = 0.3  # a share of them
_CLEAR_LOGIT = 2.6


class Trees:
    """All nodes are in one table. A right child follows its left one, and a leaf leads to itself."""

    def __init__(self, arrays: Arrays, stage: str) -> None:
        self._roots = arrays[f"{stage}_roots"].astype(np.intp)
        self._depth = int(arrays[f"{stage}_depth"])
        # For each node.
        self._feature = arrays[f"{stage}_feature"].astype(np.intp)
        self._threshold = arrays[f"{stage}_threshold"]
        self._left = arrays[f"{stage}_left"].astype(np.intp)
        self._value = arrays[f"{stage}_value"].astype(float)

    def chances(self, blocks: NDArray[np.float32]) -> Floats:
        """`blocks` has a row for each block. Speed: the later trees only refine, so a clear case is spared them."""
        blocks = np.ascontiguousarray(blocks)
        early = int(len(self._roots) * _EARLY_TREES)
        logits = self._sum(blocks, self._roots[:early])
        unclear = np.abs(logits) < _CLEAR_LOGIT
        logits[unclear] += self._sum(blocks[unclear], self._roots[early:])
        return chance_of(logits)

    def _sum(self, blocks: NDArray[np.float32], roots: Ints) -> Floats:
        logits = np.zeros(len(blocks))
        step = _WALKS_AT_ONCE // len(roots)
        for start in range(0, len(blocks), step):
            leaves = self._leaves(blocks[start : start + step], roots)
            logits[start : start + step] = self._value.take(leaves).sum(1)
        return logits

    def _leaves(self, blocks: NDArray[np.float32], roots: Ints) -> Ints:
        """Walk each block down each tree, one level at a time."""
        # `take` counts through the rows as if they were one.
        row_starts = np.arange(len(blocks))[:, None] * blocks.shape[1]
        # Speed: all blocks start at the same roots, so the first level looks up whole columns.
        goes_right = blocks.take(self._feature[roots], axis=1) > self._threshold[roots]
        node: Ints = self._left[roots] + goes_right
        for _ in range(self._depth - 1):
            value = blocks.take(self._feature.take(node) + row_starts)
            goes_right = value > self._threshold.take(node)
            node = self._left.take(node) + goes_right
        return node
