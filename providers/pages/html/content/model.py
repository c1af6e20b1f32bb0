"""The learned part of selection: lists of weighted words, and then two sets of boosted trees.

The first trees judge each block. The second judge it again, knowing what the first made of all around it.
`model.npz` holds only arrays. It was trained on the dev split of WCXB by Murrough Foley (CC-BY-4.0), and on manuals
from Debian's packages. `python -m tests.train.run` makes it again.
"""

from collections.abc import Mapping
from functools import cache
from io import BytesIO
from itertools import zip_longest
from pkgutil import get_data
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .context_features import context_rows
from .features import rows
from .layout import Layout
from .measures import About, Floats, Measures, measure
from .text_kinds import SHARES
from .trees import Trees
from .word_lists import KINDS, Arrays, Scores, WordLists, words_from

SURELY_NOT = 0.04  # a block to which the first trees give less is spared the second
_BLOCKS_AT_ONCE = 1000


class Judgement(NamedTuple):
    chances: Floats  # for each block, that it is main content
    kinds: Mapping[str, float]  # that the page is of each of `KINDS`


class Model:
    def __init__(self, arrays: Arrays) -> None:
        _check_features(arrays)
        self._lists = WordLists(arrays)
        self._first = Trees(arrays, "first")
        self._second = Trees(arrays, "second")

    def judge(self, page: Measures) -> Judgement:
        scores = self._lists.scores(page)
        features = rows(page, scores).values.T
        chances = np.concatenate([self._first.chances(part) for part in _slices(features)])
        context = context_rows(page, chances).values.T
        for blocks in _slices(np.flatnonzero(chances > SURELY_NOT)):
            chances[blocks] = self._second.chances(np.hstack([features[blocks], context[blocks]]))
        return Judgement(chances, dict(zip(KINDS, scores.kinds.tolist(), strict=True)))


@cache
def shipped() -> Model:
    with np.load(BytesIO(get_data(__name__, "model.npz") or b""), allow_pickle=False) as arrays:
        return Model(arrays)


def feature_names() -> list[str]:
    """Return them in the order in which the trees count them. The first trees see only those of `rows`.

    A name is written only where its feature is computed, so this computes them all for a page of one word.
    """
    layout = Layout(
        texts=["word"],
        boxes=[0],
        shares=[(0.0,) * len(SHARES)],
        links=[0],
        pictures=[0],
        inline_names=[()],
        tags=["body"],
        names=[("<body",)],
        parents=[-1],
        starts=[0],
        ends=[1],
        within=[0],
    )
    page = measure(layout, About("", "", "", (), 0))
    zero = np.zeros(1)
    scores = Scores(box=zero, names=zero, words=zero, known=zero, kinds=np.zeros(len(KINDS)))
    return rows(page, scores).names + context_rows(page, np.ones(1)).names


def _check_features(arrays: Arrays) -> None:
    """With other features than it was trained on, the model would still answer, and be wrong."""
    trained_on = []
    if "features" in arrays:
        trained_on = words_from(arrays["features"])
    for number, (stored, computed) in enumerate(zip_longest(trained_on, feature_names())):
        if stored != computed:
            raise ValueError(
                f"the content model does not fit the code: its feature {number} is {stored!r}, "
                f"and the code's is {computed!r}; train it again with `python -m tests.train.run`"
            )


def _slices(blocks: NDArray[Any]) -> list[NDArray[Any]]:
    """The trees copy what they are given, so a long page is given in parts."""
    return [blocks[start : start + _BLOCKS_AT_ONCE] for start in range(0, len(blocks), _BLOCKS_AT_ONCE)]
