"""Fitting the word lists and the trees, and turning them into the arrays that the library reads."""

import zlib
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import chain

import lightgbm
import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from pinned_providers.pages.html.content.context_features import context_rows
from pinned_providers.pages.html.content.features import rows
from pinned_providers.pages.html.content.model import SURELY_NOT, feature_names
from pinned_providers.pages.html.content.trees import Trees
from pinned_providers.pages.html.content.word_lists import KINDS, Vocabulary, WordLists, array_of
from tests.train.examples import SEED

MIN_SITES = 8  # a word must be on this many sites to be listed, so that none stands for one site
HIDDEN_EVERY = 4  # one page in so many is shown with its words hidden, so that the trees do not lean on English
FORUM_WEIGHT = 2  # there are few forums, and what is content there is a comment anywhere else
TREES = {
    "objective": "cross_entropy", "num_leaves": 48, "max_depth": 8, "min_data_in_leaf": 100,
    "min_sum_hessian_in_leaf": 20, "lambda_l2": 50, "feature_fraction": 0.12, "max_bin": 63,
    "bin_construct_sample_cnt": 20_000,
    "seed": SEED, "deterministic": True, "force_col_wise": True, "num_threads": 1, "verbosity": -1,
}  # fmt: skip
STAGES = {
    "first": {"num_iterations": 90, "learning_rate": 0.13},
    "second": {"num_iterations": 150, "learning_rate": 0.07},
}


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
            self._by_hints[picked], [KINDS.index(self._examples[index].kind) for index in picked]
        )
        arrays = dict(zip(("around", "own", "inline"), np.split(by_names.coef_[0], 3), strict=True))
        arrays |= {"text": by_words.coef_[0], "kind": kinds.coef_}
        arrays["bias"] = np.concatenate([by_names.intercept_, by_words.intercept_, kinds.intercept_])
        arrays = {name: values.astype(np.float16) for name, values in arrays.items()}
        return arrays | {name: array_of(words) for name, words in self._all.items()}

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
    """Each stage learns from what the one before it says of sites that it has not seen, as it will on new pages.

    `lists_for(fold)` gives word lists that have not seen that fold.
    """
    lists = {fold: WordLists(lists_for(fold)) for fold in sorted({example.fold for example in examples})}
    pages = [without_words(each.page) if at % HIDDEN_EVERY == 0 else each.page for at, each in enumerate(examples)]
    tables = [rows(page, lists[each.fold].scores(page)).values.T for page, each in zip(pages, examples, strict=True)]
    firsts = [
        (table[each.chosen], each.labels, each.weights * (FORUM_WEIGHT if each.kind == "forum" else 1))
        for table, each in zip(tables, examples, strict=True)
    ]
    halves = [zlib.adler32(each.site.encode()) % 2 for each in examples]
    blind = [
        Trees(_fitted("first", [part for part, its in zip(firsts, halves, strict=True) if its != half]), "first")
        for half in (0, 1)
    ]
    seconds = []
    for each, table, half, (own, labels, weights) in zip(examples, tables, halves, firsts, strict=True):
        chances = blind[half].chances(table)
        both, asked = (
            np.hstack([own, context_rows(each.page, chances).values.T[each.chosen]]),
            chances[each.chosen] > SURELY_NOT,
        )
        seconds.append((both[asked], labels[asked], weights[asked]))
    return _fitted("first", firsts) | _fitted("second", seconds) | {"features": array_of(feature_names())}


def _fitted(stage, parts):
    table, labels, weights = map(np.concatenate, zip(*parts, strict=True))
    booster = lightgbm.train(TREES | STAGES[stage], lightgbm.Dataset(table, labels, weight=weights))
    return {f"{stage}_{name}": array for name, array in _as_arrays(booster).items()}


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
