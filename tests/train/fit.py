"""Fitting the word lists and the trees, and turning them into the arrays that the library reads."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import chain

import lightgbm
import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from pinned_http import URL
from pinned_providers.pages import dom, selection
from pinned_providers.pages.features import Measures, measure, rows
from pinned_providers.pages.html import as_seen
from pinned_providers.pages.layout import Within, lay_out
from pinned_providers.pages.links import Location
from pinned_providers.pages.metadata import Declared
from pinned_providers.pages.model import Vocabulary, WordLists
from tests.train.corpus import fold_of, site_of
from tests.train.labels import label, words_of

SEED = 1
MIN_SITES = 8  # a word must be on this many sites to be listed, so that none stands for one site
MAX_ROWS = 600  # of one page; the rest are sampled
HIDDEN_EVERY = 6  # one page in so many is shown with its words hidden, so that the trees do not lean on English
FORUM_WEIGHT = 4  # there are few forums, and what is content there is a comment anywhere else
TREES = {
    "objective": "cross_entropy", "num_iterations": 600, "learning_rate": 0.03, "num_leaves": 48, "max_depth": 8,
    "min_data_in_leaf": 100, "min_sum_hessian_in_leaf": 20, "lambda_l2": 50, "feature_fraction": 0.12, "max_bin": 63,
    "seed": SEED, "deterministic": True, "force_col_wise": True, "verbosity": -1,
}  # fmt: skip


@dataclass
class Example:
    page: Measures
    labels: np.ndarray
    weights: np.ndarray
    chosen: np.ndarray  # the blocks to learn from
    kind: str
    site: str
    fold: int


def example_of(saved):
    root, _ = dom.parse(saved["html"])
    declared = Declared(root, Location.of(URL.parse(saved["url"]) if saved["url"] else None))
    as_seen(root)
    layout, _ = lay_out(root[1])
    if not layout.texts:
        return None
    page = measure(layout, declared.about())
    doubtful = selection.chrome_of(page) | ((page.within & Within.HIDDEN) > 0) | (page.own["inward"] > 0.8)
    labels = label(layout.texts, saved["text"], doubtful.tolist())
    counts, wanted = np.array([len(words_of(text)) for text in layout.texts]), len(words_of(saved["text"]))
    if (labels * counts).sum() < 0.3 * wanted or not wanted:  # its text is not in its HTML
        return None
    # The score is a mean over pages, and what a page can lose is bounded.
    weights = np.minimum((counts + 1) / (wanted + 100), 0.15) * 300
    weights *= min(1, 900 / weights.sum()) ** 0.5
    odds = np.minimum(1, np.maximum(weights / weights.sum() * MAX_ROWS, 0.05))
    chosen = np.flatnonzero(np.random.default_rng([SEED, len(counts)]).random(len(counts)) < odds)
    return Example(
        page,
        labels[chosen],
        (weights / odds)[chosen],
        chosen,
        saved["type"],
        site_of(saved["url"]),
        fold_of(saved["url"]),
    )


def without_words(page):
    """As if it were in a language that the lists have never met. Numbers look the same in all."""
    return replace(page, words=[[word if word == "0" else "?" for word in words] for words in page.words])


class ListFitter:
    def __init__(self, examples):
        self._examples = examples
        self._groups = {
            "names": [set(chain(*e.page.layout.names, *e.page.layout.inline_names)) for e in examples],
            "words": [{word for words in e.page.words for word in words} for e in examples],
            "hints": [e.page.page_words for e in examples],
        }
        self._all = {name: self._common(name, range(len(examples))) for name in self._groups}
        names, words, hints = (Vocabulary(self._all[name]) for name in ("names", "words", "hints"))
        self._by_names = [self._name_rows(example, names) for example in examples]
        self._by_words = [_matrix(words, example.page.words)[example.chosen] for example in examples]
        self._by_hints = _matrix(hints, [sorted(group) for group in self._groups["hints"]])

    def fit(self, folds):
        picked = [index for index, example in enumerate(self._examples) if example.fold in folds]
        labels = np.concatenate([self._examples[index].labels for index in picked]) > 0.5
        weights = np.concatenate([self._examples[index].weights for index in picked])
        by_names, by_words = (
            LogisticRegression(C=strength, max_iter=400, tol=3e-4).fit(
                sparse.vstack([table[index] for index in picked]), labels, weights
            )
            for table, strength in ((self._by_names, 0.03), (self._by_words, 0.1))
        )
        kinds = LogisticRegression(C=30, max_iter=300).fit(
            self._by_hints[picked], [self._examples[index].kind for index in picked]
        )
        arrays = dict(zip(("around", "own", "inline"), np.split(by_names.coef_[0], 3), strict=True))
        arrays |= {"text": by_words.coef_[0], "kind": kinds.coef_}
        arrays["bias"] = np.concatenate([by_names.intercept_, by_words.intercept_, kinds.intercept_])
        arrays = {name: values.astype(np.float16) for name, values in arrays.items()}
        return arrays | {name: np.frombuffer("\n".join(words).encode(), np.uint8) for name, words in self._all.items()}

    def _common(self, name, picked):
        sites = defaultdict(set)
        for index in picked:
            sites[self._examples[index].site] |= self._groups[name][index]
        counts = Counter(word for words in sites.values() for word in words if "\n" not in word)
        return sorted(word for word, count in counts.items() if count >= MIN_SITES)

    @staticmethod
    def _name_rows(example, vocabulary):
        page, chosen = example.page, example.chosen
        boxes = _matrix(vocabulary, page.layout.names)
        around = sparse.csr_matrix((page.starts <= chosen[:, None]) & (chosen[:, None] < page.ends), dtype=float)
        inline = _matrix(vocabulary, page.layout.inline_names)
        return sparse.hstack([around @ boxes, boxes[page.boxes[chosen]], inline[chosen]]).tocsr()


def _matrix(vocabulary, groups):
    row, column, value = vocabulary.encode(groups)
    return sparse.csr_matrix((value, (row, column)), (len(groups), len(vocabulary.numbers)))


def fit_trees(examples, lists_for):
    """`lists_for(fold)` gives word lists that have not seen that fold, as the shipped ones will meet new pages."""
    lists = {fold: WordLists(lists_for(fold)) for fold in sorted({example.fold for example in examples})}
    tables = []
    for number, example in enumerate(examples):
        page = without_words(example.page) if number % HIDDEN_EVERY == 0 else example.page
        tables.append(rows(page, lists[example.fold].scores(page)).T[example.chosen])
    labels = np.concatenate([example.labels for example in examples])
    weights = np.concatenate([e.weights * (FORUM_WEIGHT if e.kind == "forum" else 1) for e in examples])
    return _as_arrays(lightgbm.train(TREES, lightgbm.Dataset(np.concatenate(tables), labels, weight=weights)))


def _as_arrays(booster):
    nodes, roots, columns = [], [], defaultdict(list)
    for tree in booster.dump_model()["tree_info"]:
        roots.append(at := len(nodes))
        nodes.append(tree["tree_structure"])
        while at < len(nodes):
            node, leaf = nodes[at], "leaf_value" in nodes[at]
            columns["left"].append(at if leaf else len(nodes))
            columns["feature"].append(0 if leaf else node["split_feature"])
            columns["threshold"].append(np.inf if leaf else min(node["threshold"], 1e30))
            columns["value"].append(node["leaf_value"] if leaf else 0)
            nodes += [] if leaf else [node["left_child"], node["right_child"]]
            at += 1
    types = {"left": np.int32, "feature": np.int16, "threshold": np.float32, "value": np.float16}
    arrays = {name: np.array(columns[name], kind) for name, kind in types.items()}
    return arrays | {"roots": np.array(roots, np.int32), "depth": np.array(TREES["max_depth"])}
