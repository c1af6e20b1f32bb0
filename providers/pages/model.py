"""The learned part of selection: lists of weighted words, and then boosted trees. `model.npz` holds only arrays.

It was trained on the dev split of WCXB by Murrough Foley (CC-BY-4.0). `python -m tests.train.run` makes it again.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .features import Floats, Ints, Measures, Scores, chance_of, rows

Arrays = Mapping[str, NDArray[Any]]

_AT_ONCE = 12_000  # walks through a tree, so that they stay in the processor's cache
_FIRST_TREES, _SURELY_NOT = 120, -3.0


class Vocabulary:
    def __init__(self, words: Iterable[str]) -> None:
        self.numbers = {word: number for number, word in enumerate(words)}

    def encode(self, groups: Sequence[Iterable[str]]) -> tuple[Ints, Ints, Floats]:
        """A sparse matrix with a row for each group: rows, columns and values. Each row has length 1, or is empty."""
        numbers = self.numbers
        known = [[numbers[word] for word in group if word in numbers] for group in groups]
        counts = np.array(list(map(len, known)))
        row = np.repeat(np.arange(len(known)), counts)
        return row, np.array([number for group in known for number in group], np.intp), counts[row] ** -0.5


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

    def __init__(self, arrays: Arrays) -> None:
        self._roots, self._feature, self._left = (arrays[name].astype(np.intp) for name in ("roots", "feature", "left"))
        self._threshold, self._value, self._depth = (
            arrays["threshold"],
            arrays["value"].astype(float),
            int(arrays["depth"]),
        )

    def chances(self, table: NDArray[np.float32]) -> Floats:
        """The later trees only refine, so a block that the first ones are sure against is spared them."""
        blocks = np.ascontiguousarray(table.T)
        logits = self._sum(blocks, self._roots[:_FIRST_TREES])
        open_cases = logits > _SURELY_NOT
        logits[open_cases] += self._sum(blocks[open_cases], self._roots[_FIRST_TREES:])
        return chance_of(logits)

    def _sum(self, blocks: NDArray[np.float32], roots: Ints) -> Floats:
        logits, step = np.zeros(len(blocks)), _AT_ONCE // len(roots)
        for start in range(0, len(blocks), step):
            part = blocks[start : start + step]
            offsets, node = np.arange(len(part))[:, None] * part.shape[1], np.tile(roots, (len(part), 1))
            for _ in range(self._depth):
                node = self._left.take(node) + (
                    part.take(self._feature.take(node) + offsets) > self._threshold.take(node)
                )
            logits[start : start + step] = self._value.take(node).sum(1)
        return logits


class Model:
    def __init__(self, arrays: Arrays) -> None:
        self._lists, self._trees = WordLists(arrays), Trees(arrays)

    def chances(self, page: Measures) -> Floats:
        """For each block, how likely it is to be main content."""
        return self._trees.chances(rows(page, self._lists.scores(page)))


@cache
def shipped() -> Model:
    with np.load(BytesIO(files(__package__).joinpath("model.npz").read_bytes()), allow_pickle=False) as arrays:
        return Model(arrays)
