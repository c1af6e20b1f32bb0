"""The model's first stage: lists of weighted words, for the names of boxes, for text, and for the kind of page."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .measures import Floats, Ints, Measures
from .names import Names

Arrays = Mapping[str, NDArray[Any]]  # as in `model.npz`

KINDS = ("article", "collection", "documentation", "forum", "listing", "product", "service")
_UNLISTED = -1
_LARGEST_LOGIT = 20


class Scores(NamedTuple):
    box: Floats  # for each box, the logit that its names add to all blocks within it
    names: Floats  # for each block, a logit that it is content, by the names of the elements around it and in it
    words: Floats  # the same, by its words
    known: Floats  # the share of each block's words that are in the list
    kinds: Floats  # the chance that the page is of each of `KINDS`


class SparseRows(NamedTuple):
    """A matrix, as the place and the value of each entry that is not 0."""

    row: Ints
    column: Ints
    value: Floats

    def dot(self, weights: Floats, rows: int) -> Floats:
        return np.bincount(self.row, self.value * weights[self.column], rows).astype(float)


class Vocabulary:
    def __init__(self, words: Iterable[str]) -> None:
        self.numbers = {word: number for number, word in enumerate(words)}

    def encode(self, groups: Sequence[Sequence[str]]) -> SparseRows:
        """Give a row for each group of words, and a column for each listed word. A row has length 1, or is empty."""
        column = np.fromiter(map(self.numbers.get, chain.from_iterable(groups), repeat(_UNLISTED)), np.intp)
        is_listed = column != _UNLISTED
        row = np.repeat(np.arange(len(groups)), list(map(len, groups)))[is_listed]
        return SparseRows(row, column[is_listed], np.bincount(row)[row] ** -0.5)


class WordLists:
    def __init__(self, arrays: Arrays) -> None:
        self._names = Vocabulary(words_from(arrays["names"]))
        self._words = Vocabulary(words_from(arrays["words"]))
        self._hints = Vocabulary(words_from(arrays["hints"]))
        # A name has one weight on any box around a block, one on the block's own box, and one inside the block.
        self._around_weights = arrays["around"].astype(float)
        self._own_weights = arrays["own"].astype(float)
        self._inline_weights = arrays["inline"].astype(float)
        self._word_weights = arrays["text"].astype(float)
        self._kind_weights = arrays["kind"].astype(float)
        bias = arrays["bias"].astype(float)
        self._names_bias = bias[0]
        self._words_bias = bias[1]
        self._kinds_bias = bias[2:]

    def scores(self, page: Measures) -> Scores:
        blocks = len(page.size)
        # Speed: many boxes have the same names.
        numbers: dict[Names, int] = {}
        kind_of_box = np.array([numbers.setdefault(names, len(numbers)) for names in page.layout.names])
        box_names = self._names.encode(list(numbers))
        inline_names = self._names.encode(page.layout.inline_names)
        by_box = box_names.dot(self._around_weights, len(numbers))[kind_of_box]
        by_names = page.spread(by_box) + box_names.dot(self._own_weights, len(numbers))[kind_of_box[page.boxes]]
        by_names += inline_names.dot(self._inline_weights, blocks) + self._names_bias

        words = self._words.encode(page.words)
        by_words = words.dot(self._word_weights, blocks) + self._words_bias
        known = np.bincount(words.row, minlength=blocks) / np.maximum(list(map(len, page.words)), 1)
        return Scores(by_box, by_names, by_words, known, self._kinds(page))

    def _kinds(self, page: Measures) -> Floats:
        hints = self._hints.encode([sorted(page.page_words)])
        odds = np.exp((self._kind_weights[:, hints.column] * hints.value).sum(1) + self._kinds_bias)
        chances: Floats = odds / odds.sum()
        return chances


def chance_of(logits: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-np.clip(logits, -_LARGEST_LOGIT, _LARGEST_LOGIT)))
    return chances


def words_from(array: NDArray[np.uint8]) -> list[str]:
    """A list of words is stored as lines of UTF-8."""
    return array.tobytes().decode().split("\n")


def array_of(words: Iterable[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join(words).encode(), np.uint8)
