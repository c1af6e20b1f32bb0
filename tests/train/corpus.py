"""Saved pages with their main text, and the score that extraction gets on them."""

import gzip
import json
import re
import zlib
from collections import Counter, defaultdict
from statistics import mean
from urllib.parse import urlsplit

from tests.train.labels import words_of

FOLDS = 5
_HEADLINE = re.compile(r"\A\s*# .*")
_TARGET = re.compile(r"(?<=\])\((?:[^\s()]|\([^\s()]*\))*\)")


def pages_in(path):
    """Each line is a JSON object with `id`, `type`, `url`, `html` and `text`."""
    with gzip.open(path) as file:
        yield from map(json.loads, file)


def site_of(url):
    labels = (urlsplit(url).hostname or "").split(".")
    return ".".join(labels[-3 if len(labels) > 2 and len(labels[-2]) <= 3 and len(labels[-1]) == 2 else -2 :])


def fold_of(url):
    return zlib.crc32(site_of(url).encode()) % FOLDS


def without_targets(markdown):
    return _TARGET.sub("", markdown)


def f1(markdown, reference):
    """Labels disagree on whether a headline is main text, so the better score counts, with it or without."""
    return max(_f1(markdown, reference), _f1(_HEADLINE.sub("", markdown), reference))


def _f1(markdown, reference):
    """Of the two bags of words. A link's target is not a word."""
    found, wanted = Counter(words_of(without_targets(markdown))), Counter(words_of(reference))
    return 2 * (found & wanted).total() / (found.total() + wanted.total() or 1)


def summary(name, scored):
    """`scored` has each page's type and score."""
    by_type = defaultdict(list)
    for kind, score in scored:
        by_type[kind].append(score)
    cells = [f"{kind} {mean(scores):.3f}" for kind, scores in sorted(by_type.items())]
    return f"{name}: all {mean(score for _, score in scored):.4f}, " + ", ".join(cells)
