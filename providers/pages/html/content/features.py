"""What the model is told about each block. The same code makes the rows for training and for reading.

`measure` takes all that needs no learning. `rows` adds the scores of the word lists, and each block's surroundings.
Only those scores know any English. The rest is structure, so that a page in another language reads as well.
"""

import re
from array import array
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .cues import CUES, cues_in
from .layout import SHARES, Layout, Within

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]

_TAGS = (
    "p li td th dd dt pre blockquote figcaption h1 h2 h3 h4 h5 h6 summary ul ol tr table section article div".split()
)
_TAG_NUMBER = {tag: number for number, tag in enumerate(_TAGS)}
_DENSE = "\u2e80-\ud7ff\uf900-\ufaff"  # scripts in which one character is about a word
_WORD = re.compile(f"[{_DENSE}]|[^\\W{_DENSE}]+")
_ASCII_WORD = re.compile(r"\w+", re.ASCII)
_DENSE_RUN = re.compile(f"[{_DENSE}]+")
_STOP = re.compile(r"[.!?](?!\S)|[。！？।؟]")
_DIGITS = re.compile(r"\d+")
_PRICE = re.compile(r"[$€£¥₹] ?\d|\d ?[€円元₽]")
_DATE = re.compile(r"\d(?:(?<=[12])[09]\d\d\b|:\d\d|[./-]\d\d?[./-]\d\d)")
_MAX_WORDS, _MAX_FEATURES = 40, 350
_LEVELS, _PARTS = 4, (0.1, 0.35, 0.7)


class About(NamedTuple):
    """What the page says about itself."""

    title: str
    description: str
    linked_text: str  # the text in its JSON-LD
    hints: tuple[str, ...]  # its declared types, and the words of its path
    path_depth: int


class Scores(NamedTuple):
    """From the word lists. Each is a logit, but `kinds`, which are probabilities."""

    box: Floats  # what each box's names add to all blocks within it
    names: Floats
    words: Floats
    known: Floats  # the share of each block's words that are in the list
    kinds: Floats


@dataclass(slots=True)
class Measures:
    layout: Layout
    about: About
    words: list[list[str]]  # the first few of each block
    size: Floats
    own: dict[str, Floats]
    boxes: Ints
    parents: Ints
    starts: Ints
    ends: Ints
    looks: Ints  # for each box; those that are named alike share a number
    kin: Ints  # the same, for siblings of one look
    within: Ints  # for each block
    tags: NDArray[np.str_]  # the same

    def blocks_of(self, box: int) -> slice:
        return slice(self.layout.starts[box], self.layout.ends[box])

    def tagged(self, *tags: str) -> Mask:
        """Return the blocks that stand directly in an element of these tags."""
        return self.tags == tags[0] if len(tags) == 1 else np.isin(self.tags, tags)

    def named(self, names: frozenset[str]) -> Mask:
        """Return the boxes that have any of these names."""
        return np.array([not names.isdisjoint(each) for each in self.layout.names])

    def within_any(self, boxes: Mask) -> Mask:
        """Return the blocks that are inside any of these boxes."""
        return self.spread(boxes * 1.0) > 0.5

    def total(self, values: Floats | Mask) -> Floats:
        """For each box, the sum over its blocks."""
        running = np.concatenate([[0], np.cumsum(values)])
        totals: Floats = running[self.ends] - running[self.starts]
        return totals

    def spread(self, values: Floats) -> Floats:
        """For each block, the sum over the boxes around it."""
        count = len(self.size) + 1
        return np.cumsum(np.bincount(self.starts, values, count) - np.bincount(self.ends, values, count))[:-1]

    @property
    def page_words(self) -> set[str]:
        return {*self.about.hints, *(name for names in set(self.layout.names) for name in names)}


def measure(layout: Layout, about: About) -> Measures:
    title, description = (set(_WORD.findall(text.lower())) for text in (about.title, about.description))
    linked = set(pairwise(_WORD.findall(about.linked_text.lower())))
    counts, seen, starts, all_words, table = Counter(layout.texts), Counter[str](), set(), [], array("d")
    cues = np.zeros((len(CUES), len(layout.texts)))
    for at, text in enumerate(layout.texts):
        start = text[:300]
        words = (_ASCII_WORD if start.isascii() else _WORD).findall(start.lower())[:_MAX_WORDS]
        distinct, size = set(words), len(text)
        if not text.isascii():
            size += 2 * sum(map(len, _DENSE_RUN.findall(text)))
        shared, count = len(distinct & title), len(distinct) or 1
        seen[text], digits = seen.get(text, 0) + 1, sum(map(len, _DIGITS.findall(start)))
        table.extend((
            size, len(_STOP.findall(text)), text.count(",") + text.count("，") + text.count("、"), text[-1] in ".!。！",
            text[-1] in "?？", text[-1] in ":：", text.endswith(("…", "...", "…]", "...]")),
            digits / len(start), digits > 0 and _PRICE.search(start) is not None,
            digits > 0 and _DATE.search(start) is not None,
            start.isupper(), start.istitle(), start[0].islower(), not words,
            counts[text], seen[text], start[:40] in starts, shared / count, shared / (len(title) or 1),
            len(distinct & description) / count, len(distinct & description) / (len(description) or 1),
            len(linked.intersection(pairwise(words))) / max(len(words) - 1, 1) if linked else -1,
        ))  # fmt: skip
        for cue in cues_in(words, start):
            cues[cue, at] += 1 / len(words)
        starts.add(start[:40])
        all_words.append(["0" if word.isdigit() else word for word in words] if digits else words)
    names = (
        "size stops commas sentence question colon ellipsis digits price dated upper titled lower wordless copies "
        "copy started in_title of_title in_description of_description in_linked_data"
    )
    own = dict(zip(names.split(), np.array(table).reshape(len(all_words), -1).T, strict=True))
    own |= dict(zip(SHARES, np.array(layout.shares).T, strict=True)) | {"pictures": np.array(layout.pictures, float)}
    own |= dict(zip(CUES, cues, strict=True))
    # How much of a block's wording the page's long paragraphs share: a teaser is about something else.
    long = Counter(
        word for words, size in zip(all_words, own["size"], strict=True) if size > 120 for word in set(words)
    )
    topics = []
    for words, size in zip(all_words, own["size"].tolist(), strict=True):
        rare = [word for word in words if len(word) > 4]
        topics.append(sum([long[word] > 1 + (size > 120) for word in rare]) / len(rare) if rare else -1)
    own["on_topic"] = np.array(topics)
    boxes, parents, first, ends, within = map(
        np.array, (layout.boxes, layout.parents, layout.starts, layout.ends, layout.within)
    )
    numbers: dict[tuple[str, ...], int] = {}
    looks = np.array([numbers.setdefault(names[:4], len(numbers)) for names in layout.names])
    kin = np.unique(np.maximum(parents, 0) * len(looks) + looks, return_inverse=True)[1]
    tags = np.array(layout.tags)[boxes]
    return Measures(
        layout, about, all_words, own["size"], own, boxes, parents, first, ends, looks, kin, within[boxes], tags
    )


def rows(page: Measures, scores: Scores) -> NDArray[np.float32]:
    """One column for each block, one row for each feature."""
    layout, size, own, count = page.layout, page.size, page.own, len(page.size)
    at, total = np.arange(count), size.sum()
    box_tag = np.array([_TAG_NUMBER.get(tag, len(_TAGS)) for tag in layout.tags])
    tag = box_tag[page.boxes]
    heading, h1 = (tag >= _TAG_NUMBER["h1"]) & (tag <= _TAG_NUMBER["h6"]), tag == _TAG_NUMBER["h1"]
    prose = size * (1 - own["linked"])
    long = prose * (prose > 100)
    by_names, by_words = chance_of(scores.names), chance_of(scores.words)
    guess = chance_of(0.75 * scores.names + 0.75 * scores.words + 0.25 * np.log(size / 100))
    good = guess * size
    title = int(np.argmax(h1 + 1.5 * own["of_title"] * own["in_title"] + 0.4 * heading + 0.5 * by_names))

    # A box that only wraps another counts as one with it.
    outer, depth, lowest, chain = _lineage(layout, scores.box.tolist())
    kin = page.kin
    up = np.maximum(page.parents[outer], 0)
    text, blocks = page.total(size), (page.ends - page.starts).astype(float)
    like, children = np.bincount(kin)[kin], np.bincount(page.parents[1:], minlength=len(text))
    box_good, box_long = page.total(good), page.total(long)
    declared = np.maximum(own["in_linked_data"], own["in_description"])
    of_box = np.array([
        text / total, box_long / (long.sum() + 1), 1 - page.total(prose) / text, box_good / text, like[outer],
        chain, blocks, box_good / good.sum(), page.total(by_words * size) / text, text / blocks, children,
        (page.starts <= title) & (title < page.ends), page.total(heading * 1.0) / blocks,
        page.total(own["pictures"]) / blocks, box_tag[outer], page.total(own["price"]),
        *(page.total(values * size) / text for values in (declared, own["on_topic"], own["copy"] > 1)),
        page.total(own["ellipsis"]),
    ])  # fmt: skip
    columns = Table(count)
    columns += [*own.values(), tag, depth[page.boxes], lowest[page.boxes]]
    columns += [like[outer[page.boxes]], chain[page.boxes], box_tag[outer[page.boxes]], blocks[page.boxes]]
    box = np.where(blocks[page.boxes] > 1, page.boxes, up[page.boxes])
    for _ in range(_LEVELS):
        columns += [*of_box[:, box], (at - page.starts[box]) / blocks[box]]
        box = up[box]
    for share in _PARTS:
        box = innermost(page, text >= share * total)
        columns += [*of_box[:8, box], (at - page.starts[box]) / blocks[box]]
    # The card, post or row that it is in, if it has look-alikes.
    box = innermost(page, (like >= 3) & (blocks > 1))
    columns += [*of_box[:7, box], at - page.starts[box], (np.bincount(kin, text)[kin] / total)[box]]
    order = np.argsort(kin, kind="stable")
    rank = np.empty(len(kin))
    rank[order] = np.arange(len(kin)) - np.searchsorted(kin[order], kin[order])
    columns += [rank[box], rank[box] / like[box]]
    # The largest such thing that it is in: a whole post, where the smallest is its row of buttons.
    box = innermost(page, (like >= 2) & (blocks > 2) & (np.bincount(kin, box_good)[kin] > 0.4 * good.sum()))
    columns += [*of_box[:5, box], rank[box], at - page.starts[box], page.ends[box] - at, depth[page.boxes] - depth[box]]
    box = innermost(page, of_box[11] > 0)
    columns += [of_box[0, box], of_box[7, box], depth[page.boxes] - depth[box]]
    for gain in (box_good - 0.5 * text, box_long - 0.5 * text, np.bincount(up[page.boxes], long, len(text))):
        best = int(np.argmax(gain))
        columns += [np.minimum(at - page.starts[best], 0) + np.maximum(at + 1 - page.ends[best], 0), of_box[0, best]]

    columns += [(page.within & flag) > 0 for flag in Within]
    columns += [scores.names, scores.words, scores.known, guess, by_names - np.average(by_names, weights=size)]
    before = np.cumsum(size) - size
    columns += [at / count, before / total, at - title, (before - before[title]) / total, before - before[title]]
    columns += [np.cumsum(good) / good.sum(), np.cumsum(long) / (long.sum() + 1), size / total]
    columns += [np.cumsum(good)]
    since = np.cumsum((size - good) * (at > title))
    columns += [since, np.cumsum((own["linked"] > 0.8) * (at > title)), np.cumsum(heading * (at > title))]
    for shift in (-2, -1, 1, 2):
        other = np.clip(at + shift, 0, count - 1)
        columns += [
            size[other],
            guess[other],
            tag[other],
            own["linked"][other],
            up[page.boxes[other]] == up[page.boxes],
        ]
    running_good, running_size = (np.concatenate([[0], np.cumsum(values)]) for values in (good, size))
    for reach in (4, 15):
        for low, high in ((np.maximum(at - reach, 0), at), (at + 1, np.minimum(at + 1 + reach, count))):
            near = running_size[high] - running_size[low]
            columns += [(running_good[high] - running_good[low]) / (near + 1), near]
    strong = (long > 0) & (guess > 0.5)
    columns += [at - last_marked(strong), at[::-1] - last_marked(strong[::-1])[::-1]]
    for name in ("persons", "dated"):
        marked = own[name] > 0
        columns += [at - last_marked(marked), at[::-1] - last_marked(marked[::-1])[::-1], marked.sum()]
    head = last_marked(heading)
    columns += [
        at - head,
        scores.words[head],
        tag[head],
        own["linked"][head],
        own["in_title"][head],
        own["question"][head],
    ]
    columns += [np.minimum.accumulate(np.where(heading & (at > title), scores.words, 9))]
    look = settings_of(page)[page.boxes]
    for group in (head, look):
        sizes = np.bincount(group, size)[group]
        columns += [np.bincount(group)[group], sizes / total]
        columns += [
            np.bincount(group, values)[group] / sizes
            for values in (good, by_words * size, prose, own["sentence"] * size)
        ]
    columns += [total, count, long.sum() / total, good.sum(), prose.sum() / total, own["price"].sum(), h1.sum()]
    columns += [size[(page.within & flag) > 0].sum() / total for flag in (Within.MAIN, Within.ARTICLE)]
    columns += [page.about.path_depth, *scores.kinds]
    columns += [(own["coded"] * size).sum() / total, (own["inward"] > 0).mean(), (tag == _TAG_NUMBER["dt"]).mean()]
    # A cue in a heading, or anywhere in a small box, speaks for all that is under it or beside it.
    small = innermost(page, (blocks > 1) & (text < 1200))
    for name in (*CUES, "passed_on", "filed", "persons"):
        columns += [own[name][head], page.total(own[name])[small] * (small > 0)]
    return columns.filled


class Table:
    """Each feature is written into it at once, so that a long page's are never all held in double precision."""

    def __init__(self, blocks: int) -> None:
        self._rows, self._count = np.empty((_MAX_FEATURES, blocks), np.float32), 0

    def __iadd__(self, features: list[ArrayLike]) -> Self:
        for feature in features:
            self._rows[self._count] = feature
            self._count += 1
        return self

    @property
    def filled(self) -> NDArray[np.float32]:
        return self._rows[: self._count]


def _lineage(layout: Layout, added: list[float]) -> tuple[Ints, Ints, Floats, Floats]:
    """For each box: its outermost wrapper, its depth, the worst score above it, and its wrappers' score."""
    outer, depth, lowest, chain, starts, ends = [0], [0], [0.0], [0.0], layout.starts, layout.ends
    for box in range(1, len(added)):
        parent = layout.parents[box]
        wrapped = starts[box] == starts[parent] and ends[box] == ends[parent]
        outer.append(outer[parent] if wrapped else box)
        depth.append(depth[parent] + (not wrapped))
        lowest.append(min(lowest[parent], added[box]))
        chain.append(added[box] + chain[parent] * wrapped)
    return np.array(outer), np.array(depth), np.array(lowest), np.array(chain)


def settings_of(page: Measures) -> Ints:
    """Number the boxes so that those of one look, in parents of one look, share a number."""
    return np.unique(page.looks * len(page.looks) + page.looks[np.maximum(page.parents, 0)], return_inverse=True)[1]


def innermost(page: Measures, chosen: Mask) -> Ints:
    found = np.zeros(len(page.size), np.intp)
    for box in np.flatnonzero(chosen).tolist():
        found[page.layout.starts[box] : page.layout.ends[box]] = box
    return found


def last_marked(marked: Mask) -> Ints:
    return np.maximum.accumulate(np.where(marked, np.arange(len(marked)), 0))


def chance_of(logits: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-np.clip(logits, -20, 20)))
    return chances
