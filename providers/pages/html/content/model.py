"""The learned part of selection: lists of weighted words, and then two sets of boosted trees.

The first trees judge each block. The second judge it again, knowing what the first made of all around it.
`model.npz` holds only arrays. It was trained on the dev split of WCXB by Murrough Foley (CC-BY-4.0), and on manuals
from Debian's packages. `python -m tests.train.run` makes it again.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from io import BytesIO
from itertools import chain, repeat
from pkgutil import get_data
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .context_features import context_rows
from .features import Floats, Ints, Measures, Scores, chance_of, rows

Arrays = Mapping[str, NDArray[Any]]

_AT_ONCE = 12_000  # walks through a tree, so that they stay in the processor's cache
_EARLY, _CLEAR = 0.3, 2.6  # a share of the trees, and a logit
SURELY_NOT = 0.04  # a block to which the first trees give less is spared the second
KINDS = ("article", "collection", "documentation", "forum", "listing", "product", "service")


class Judgement(NamedTuple):
    chances: Floats  # for each block, that it is main content
    kinds: Mapping[str, float]  # that the page is of each of `KINDS`


class Vocabulary:
    def __init__(self, words: Iterable[str]) -> None:
        self.numbers = {word: number for number, word in enumerate(words)}

    def encode(self, groups: Sequence[Sequence[str]]) -> tuple[Ints, Ints, Floats]:
        """A sparse matrix with a row for each group: rows, columns and values. Each row has length 1, or is empty."""
        numbers = self.numbers
        every = np.fromiter(map(numbers.get, chain.from_iterable(groups), repeat(-1)), np.intp)
        row = np.repeat(np.arange(len(groups)), list(map(len, groups)))[every >= 0]
        return row, every[every >= 0], np.bincount(row)[row] ** -0.5


class WordLists:
    def __init__(self, arrays: Arrays) -> None:
        self._weights = {
            name: arrays[name].astype(float) for name in ("around", "own", "inline", "text", "kind", "bias")
        }
        self.names, self.words, self.hints = (
            Vocabulary(arrays[name].tobytes().decode().split("\n")) for name in ("names", "words", "hints")
        )

    def scores(self, page: Measures) -> Scores:
        layout, weights, count = page.layout, self._weights, len(page.size)

        def weighed(encoded: tuple[Ints, Ints, Floats], name: str, length: int) -> Floats:
            row, column, value = encoded
            return np.bincount(row, value * weights[name][column], length).astype(float)

        names, words = self.names.encode(layout.names), self.words.encode(page.words)
        box = weighed(names, "around", len(layout.names))
        by_names = page.spread(box) + weighed(names, "own", len(box))[page.boxes]
        by_names += weighed(self.names.encode(layout.inline_names), "inline", count) + weights["bias"][0]
        known = np.bincount(words[0], minlength=count) / np.maximum(list(map(len, page.words)), 1)
        _, column, value = self.hints.encode([sorted(page.page_words)])
        odds = np.exp((weights["kind"][:, column] * value).sum(1) + weights["bias"][2:])
        return Scores(box, by_names, weighed(words, "text", count) + weights["bias"][1], known, odds / odds.sum())


class Trees:
    """All nodes are in one table. A right child follows its left one, and a leaf leads to itself."""

    def __init__(self, arrays: Arrays, name: str) -> None:
        parts = (arrays[f"{name}_{part}"].astype(np.intp) for part in ("roots", "feature", "left"))
        (self._roots, self._feature, self._left), self._depth = parts, int(arrays[f"{name}_depth"])
        self._threshold, self._value = arrays[f"{name}_threshold"], arrays[f"{name}_value"].astype(float)

    def chances(self, blocks: NDArray[np.float32]) -> Floats:
        """`blocks` has a row for each block. Speed: the later trees only refine, so a clear case is spared them."""
        blocks, early = np.ascontiguousarray(blocks), int(len(self._roots) * _EARLY)
        logits = self._sum(blocks, self._roots[:early])
        unclear = np.abs(logits) < _CLEAR
        logits[unclear] += self._sum(blocks[unclear], self._roots[early:])
        return chance_of(logits)

    def _sum(self, blocks: NDArray[np.float32], roots: Ints) -> Floats:
        logits, step = np.zeros(len(blocks)), _AT_ONCE // len(roots)
        for start in range(0, len(blocks), step):
            part = blocks[start : start + step]
            offsets, node = np.arange(len(part))[:, None] * part.shape[1], np.tile(roots, (len(part), 1))
            for _ in range(self._depth):
                value = part.take(self._feature.take(node) + offsets)
                node = self._left.take(node) + (value > self._threshold.take(node))
            logits[start : start + step] = self._value.take(node).sum(1)
        return logits


class Model:
    def __init__(self, arrays: Arrays) -> None:
        self._lists, self._first, self._second = WordLists(arrays), Trees(arrays, "first"), Trees(arrays, "second")

    def judge(self, page: Measures) -> Judgement:
        scores = self._lists.scores(page)
        table = rows(page, scores).T
        chances = np.concatenate([self._first.chances(part) for part in _slices(table)])
        context = context_rows(page, chances).T
        for cases in _slices(np.flatnonzero(chances > SURELY_NOT)):
            chances[cases] = self._second.chances(np.hstack([table[cases], context[cases]]))
        return Judgement(chances, dict(zip(KINDS, scores.kinds.tolist(), strict=True)))


def _slices(blocks: NDArray[Any]) -> list[NDArray[Any]]:
    """The trees copy what they are given, so a long page is given in parts."""
    return [blocks[start : start + 1000] for start in range(0, len(blocks), 1000)]


@cache
def shipped() -> Model:
    with np.load(BytesIO(get_data(__name__, "model.npz") or b""), allow_pickle=False) as arrays:
        return Model(arrays)
