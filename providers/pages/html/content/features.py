"""What the first trees are told about each block. The same code makes the rows for training and for reading.

To a block's own measures it adds the scores of the word lists, and the block's surroundings. Only those scores know any
English. The rest is structure, so that a page in another language reads as well.

The model stores the features' names in order, and will not load if they differ. So to add, remove, move or redefine a
feature, or to change a number here, train the model again.
"""

from typing import NamedTuple

import numpy as np

from .feature_table import FeatureTable, blocks_since, blocks_until, last_marked, neighbours
from .layout import Layout
from .measures import Floats, Ints, Mask, Measures, running_total
from .names import Within
from .word_lists import KINDS, Scores, chance_of

_TAGS = (
    "p li td th dd dt pre blockquote figcaption h1 h2 h3 h4 h5 h6 summary ul ol tr table section article div".split()
)
_TAG_NUMBER = {tag: number for number, tag in enumerate(_TAGS)}
_ONLY_FOR_RULES = frozenset({"homeward", "struck", "passed_on", "wordless"})
_CUES_NEARBY = ("teaser", "remarks", "subscription", "filed", "persons")
_ANCESTORS = 3
_PERCENTS_OF_THE_PAGE = (10, 35, 70)
_LONG_PROSE = 100  # characters outside links
_SMALL_BOX = 1200  # characters
_NO_HEADING_YET = 9  # a logit that is higher than any heading's


def rows(page: Measures, scores: Scores) -> FeatureTable:
    blocks = _Blocks(page, scores)
    boxes = _Boxes(page, scores, blocks)
    table = FeatureTable(blocks.count)
    _add_own(table, page, blocks, boxes)
    _add_ancestors(table, page, blocks, boxes)
    _add_large_parts(table, page, blocks, boxes)
    _add_repeated_boxes(table, page, blocks, boxes)
    _add_likely_regions(table, page, blocks, boxes)
    _add_markup_and_scores(table, page, blocks, scores)
    _add_position(table, page, blocks)
    _add_neighbours(table, page, blocks, boxes)
    _add_landmarks(table, page, blocks)
    _add_heading(table, page, blocks, scores)
    _add_peers(table, page, blocks)
    _add_whole_page(table, page, blocks, scores)
    _add_cues_nearby(table, page, blocks, boxes)
    return table


class _Blocks:
    """What several groups of features need to know of each block."""

    def __init__(self, page: Measures, scores: Scores) -> None:
        size = page.size
        own = page.own
        self.count = len(size)
        self.at = np.arange(self.count)
        self.total_size = size.sum()
        self.box_tags = np.array([_TAG_NUMBER.get(tag, len(_TAGS)) for tag in page.layout.tags])
        self.tag = self.box_tags[page.boxes]
        self.is_h1 = self.tag == _TAG_NUMBER["h1"]
        self.is_heading = (self.tag >= _TAG_NUMBER["h1"]) & (self.tag <= _TAG_NUMBER["h6"])
        self.heading = last_marked(self.is_heading)  # the one that it is under
        self.prose = size * (1 - own["linked"])
        self.long_prose = self.prose * (self.prose > _LONG_PROSE)
        # These are chances that it is content, before any tree has been asked.
        self.by_names = chance_of(scores.names)
        self.by_words = chance_of(scores.words)
        self.guess = chance_of(0.75 * scores.names + 0.75 * scores.words + 0.25 * np.log(size / 100))
        self.good = self.guess * size  # how much content it is expected to have
        # With no headline, the first likely paragraph stands in for it.
        self.title = int(np.argmax(self.long_prose * self.guess > _LONG_PROSE / 2))
        if page.headline is not None:
            self.title = page.headline


class _Lineage(NamedTuple):
    """For each box. One that only wraps another counts as one with it."""

    outermost: Ints  # of its wrappers, or else itself
    depth: Ints
    worst_score: Floats  # of its own names, and those of each box around it
    wrapped_score: Floats  # of its names and its wrappers' together


def _lineage(layout: Layout, scores: list[float]) -> _Lineage:
    starts = layout.starts
    ends = layout.ends
    outermost = [0]
    depth = [0]
    worst_score = [0.0]
    wrapped_score = [0.0]
    for box in range(1, len(scores)):
        parent = layout.parents[box]
        worst_score.append(min(worst_score[parent], scores[box]))
        if starts[box] == starts[parent] and ends[box] == ends[parent]:
            outermost.append(outermost[parent])
            depth.append(depth[parent])
            wrapped_score.append(scores[box] + wrapped_score[parent])
        else:
            outermost.append(box)
            depth.append(depth[parent] + 1)
            wrapped_score.append(scores[box])
    return _Lineage(np.array(outermost), np.array(depth), np.array(worst_score), np.array(wrapped_score))


class _Boxes:
    """What several groups of features need to know of each box."""

    def __init__(self, page: Measures, scores: Scores, blocks: _Blocks) -> None:
        self.lineage = _lineage(page.layout, scores.box.tolist())
        self.parent = np.maximum(page.parents[self.lineage.outermost], 0)  # past its wrappers
        self.size = page.total(page.size)
        self.blocks = (page.ends - page.starts).astype(float)
        self.lookalikes = np.bincount(page.kin)[page.kin]  # among its siblings, with itself
        self.good = page.total(blocks.good)
        self.long_prose = page.total(blocks.long_prose)
        self.has_title = (page.starts <= blocks.title) & (blocks.title < page.ends)
        self.traits = self._traits(page, blocks)
        self._names = list(self.traits)
        self._rows = np.array(list(self.traits.values()), np.float32)

    def _traits(self, page: Measures, blocks: _Blocks) -> dict[str, Floats | Ints | Mask]:
        own = page.own
        outermost = self.lineage.outermost
        declared = np.maximum(own["in_linked_data"], own["in_description"])

        def mean_by_size(values: Floats | Mask) -> Floats:
            return page.total(values * page.size) / self.size

        return {
            "share_of_text": self.size / blocks.total_size,
            "share_of_long_prose": self.long_prose / (blocks.long_prose.sum() + 1),
            "linked": 1 - page.total(blocks.prose) / self.size,
            "guess": self.good / self.size,
            "lookalikes": self.lookalikes[outermost],
            "names_score": self.lineage.wrapped_score,
            "blocks": self.blocks,
            "share_of_good": self.good / blocks.good.sum(),
            "by_words": mean_by_size(blocks.by_words),
            "block_size": self.size / self.blocks,
            "children": np.bincount(page.parents[1:], minlength=len(self.size)),
            "headings": page.total(blocks.is_heading) / self.blocks,
            "pictures": page.total(own["pictures"]) / self.blocks,
            "tag": blocks.box_tags[outermost],
            "prices": page.total(own["price"]),
            "declared": mean_by_size(declared),
            "on_topic": mean_by_size(own["on_topic"]),
            "repeated": mean_by_size(own["copy"] > 1),
        }

    def describe(self, table: FeatureTable, group: str, box: Ints, *, up_to: str) -> None:
        """Give each block the traits of its entry in `box`, from the first trait to the one that is named."""
        count = self._names.index(up_to) + 1
        table.add_rows(group, self._names[:count], self._rows[:count].take(box, axis=1))


def _add_own(table: FeatureTable, page: Measures, blocks: _Blocks, boxes: _Boxes) -> None:
    """The block itself, and the box that it stands directly in."""
    for name, values in page.own.items():
        if name not in _ONLY_FOR_RULES:
            table.add(f"own.{name}", values)
    lineage = boxes.lineage
    outermost = lineage.outermost[page.boxes]
    table.add("box.tag", blocks.tag)
    table.add("box.depth", lineage.depth[page.boxes])
    table.add("box.worst_names_score", lineage.worst_score[page.boxes])
    table.add("box.lookalikes", boxes.lookalikes[outermost])
    table.add("box.names_score", lineage.wrapped_score[page.boxes])
    table.add("box.wrapper_tag", blocks.box_tags[outermost])


def _add_ancestors(table: FeatureTable, page: Measures, blocks: _Blocks, boxes: _Boxes) -> None:
    """The nearest boxes that hold more than this block."""
    box = np.where(boxes.blocks[page.boxes] > 1, page.boxes, boxes.parent[page.boxes])
    for level in range(1, _ANCESTORS + 1):
        boxes.describe(table, f"ancestor{level}", box, up_to="repeated")
        table.add(f"ancestor{level}.position", (blocks.at - page.starts[box]) / boxes.blocks[box])
        box = boxes.parent[box]


def _add_large_parts(table: FeatureTable, page: Measures, blocks: _Blocks, boxes: _Boxes) -> None:
    """The nearest box that holds so much of the page's text."""
    for percent in _PERCENTS_OF_THE_PAGE:
        box = page.innermost(boxes.size >= percent / 100 * blocks.total_size)
        boxes.describe(table, f"part{percent}", box, up_to="share_of_good")
        table.add(f"part{percent}.position", (blocks.at - page.starts[box]) / boxes.blocks[box])


def _add_repeated_boxes(table: FeatureTable, page: Measures, blocks: _Blocks, boxes: _Boxes) -> None:
    kin = page.kin
    rank = _rank_among(kin)
    depth = boxes.lineage.depth

    # The card, post or row that it is in, if that has look-alikes.
    card = page.innermost((boxes.lookalikes >= 3) & (boxes.blocks > 1))
    size_of_kin = np.bincount(kin, boxes.size)[kin]
    boxes.describe(table, "card", card, up_to="blocks")
    table.add("card.blocks_before", blocks.at - page.starts[card])
    table.add("card.kin_share_of_text", size_of_kin[card] / blocks.total_size)
    table.add("card.rank", rank[card])
    table.add("card.relative_rank", rank[card] / boxes.lookalikes[card])

    # The largest such thing that it is in: a whole post, where the smallest is its row of buttons.
    kin_hold_much = np.bincount(kin, boxes.good)[kin] > 0.4 * blocks.good.sum()
    post = page.innermost((boxes.lookalikes >= 2) & (boxes.blocks > 2) & kin_hold_much)
    boxes.describe(table, "post", post, up_to="lookalikes")
    table.add("post.rank", rank[post])
    table.add("post.blocks_before", blocks.at - page.starts[post])
    table.add("post.blocks_left", page.ends[post] - blocks.at)
    table.add("post.depth_within", depth[page.boxes] - depth[post])


def _rank_among(kin: Ints) -> Floats:
    """For each box, how many of its kin come before it."""
    order = np.argsort(kin, kind="stable")
    first_of_kin = np.searchsorted(kin[order], kin[order])
    rank = np.empty(len(kin))
    rank[order] = np.arange(len(kin)) - first_of_kin
    return rank


def _add_likely_regions(table: FeatureTable, page: Measures, blocks: _Blocks, boxes: _Boxes) -> None:
    """The box that it shares with the title, and three guesses at the box that holds the content."""
    share_of_text = boxes.traits["share_of_text"]
    depth = boxes.lineage.depth
    titled = page.innermost(boxes.has_title)
    table.add("title_box.share_of_text", share_of_text[titled])
    table.add("title_box.share_of_good", boxes.traits["share_of_good"][titled])
    table.add("title_box.depth_within", depth[page.boxes] - depth[titled])
    gains = {
        "good_region": boxes.good - 0.5 * boxes.size,
        "prose_region": boxes.long_prose - 0.5 * boxes.size,
        "paragraphs_parent": np.bincount(boxes.parent[page.boxes], blocks.long_prose, len(boxes.size)),
    }
    for name, gain in gains.items():
        best = int(np.argmax(gain))
        table.add(f"{name}.distance", page.distance_outside(best))
        table.add(f"{name}.share_of_text", share_of_text[best])


def _add_markup_and_scores(table: FeatureTable, page: Measures, blocks: _Blocks, scores: Scores) -> None:
    for name, flag in Within.__members__.items():
        table.add(f"within.{name.lower()}", page.inside(flag))
    table.add("score.names", scores.names)
    table.add("score.words", scores.words)
    table.add("score.known_words", scores.known)
    table.add("score.guess", blocks.guess)
    table.add("score.names_above_mean", blocks.by_names - np.average(blocks.by_names, weights=page.size))


def _add_position(table: FeatureTable, page: Measures, blocks: _Blocks) -> None:
    text_before = np.cumsum(page.size) - page.size
    text_from_title = text_before - text_before[blocks.title]
    good_so_far = np.cumsum(blocks.good)
    table.add("position.by_blocks", blocks.at / blocks.count)
    table.add("position.by_text", text_before / blocks.total_size)
    table.add("position.blocks_from_title", blocks.at - blocks.title)
    table.add("position.share_from_title", text_from_title / blocks.total_size)
    table.add("position.text_from_title", text_from_title)
    table.add("position.by_good", good_so_far / blocks.good.sum())
    table.add("position.by_long_prose", np.cumsum(blocks.long_prose) / (blocks.long_prose.sum() + 1))
    table.add("position.own_share_of_text", page.size / blocks.total_size)
    table.add("position.good_so_far", good_so_far)
    after_title = blocks.at > blocks.title
    table.add("since_title.doubtful_text", np.cumsum((page.size - blocks.good) * after_title))
    table.add("since_title.links", np.cumsum((page.own["linked"] > 0.8) & after_title))
    table.add("since_title.headings", np.cumsum(blocks.is_heading & after_title))


def _add_neighbours(table: FeatureTable, page: Measures, blocks: _Blocks, boxes: _Boxes) -> None:
    parent = boxes.parent[page.boxes]
    for shift in (-2, -1, 1, 2):
        other = neighbours(blocks.count, shift)
        group = f"neighbour{shift:+}"
        table.add(f"{group}.guess", blocks.guess[other])
        if abs(shift) > 1:
            continue
        table.add(f"{group}.size", page.size[other])
        table.add(f"{group}.tag", blocks.tag[other])
        table.add(f"{group}.linked", page.own["linked"][other])
        table.add(f"{group}.same_parent", parent[other] == parent)
    at = blocks.at
    running_good = running_total(blocks.good)
    running_size = running_total(page.size)
    for reach in (4, 15):
        windows = {
            f"previous{reach}": (np.maximum(at - reach, 0), at),
            f"next{reach}": (at + 1, np.minimum(at + 1 + reach, blocks.count)),
        }
        for group, (start, end) in windows.items():
            size = running_size[end] - running_size[start]
            table.add(f"{group}.guess", (running_good[end] - running_good[start]) / (size + 1))
            table.add(f"{group}.size", size)


def _add_landmarks(table: FeatureTable, page: Measures, blocks: _Blocks) -> None:
    """How far it is from a likely paragraph, from a link to a person, and from a date."""
    is_paragraph = (blocks.long_prose > 0) & (blocks.guess > 0.5)
    table.add("paragraph.blocks_since", blocks_since(is_paragraph))
    table.add("paragraph.blocks_until", blocks_until(is_paragraph))
    for name in ("persons", "dated"):
        marked = page.own[name] > 0
        table.add(f"{name}.blocks_since", blocks_since(marked))
        table.add(f"{name}.blocks_until", blocks_until(marked))
        table.add(f"{name}.count", marked.sum())


def _add_heading(table: FeatureTable, page: Measures, blocks: _Blocks, scores: Scores) -> None:
    heading = blocks.heading
    table.add("heading.blocks_since", blocks.at - heading)
    table.add("heading.words_score", scores.words[heading])
    table.add("heading.tag", blocks.tag[heading])
    for name in ("linked", "in_title"):
        table.add(f"heading.{name}", page.own[name][heading])
    below_title = blocks.is_heading & (blocks.at > blocks.title)
    heading_scores = np.where(below_title, scores.words, _NO_HEADING_YET)
    table.add("heading.worst_since_title", np.minimum.accumulate(heading_scores))


def _add_peers(table: FeatureTable, page: Measures, blocks: _Blocks) -> None:
    """All blocks under the same heading, and all that look the same."""
    amounts = {
        "guess": blocks.good,
        "by_words": blocks.by_words * page.size,
        "prose": blocks.prose,
        "sentences": page.own["sentence"] * page.size,
    }
    for name, group in (("section", blocks.heading), ("same_look", page.nested_looks[page.boxes])):
        size = np.bincount(group, page.size)[group]
        table.add(f"{name}.blocks", np.bincount(group)[group])
        table.add(f"{name}.share_of_text", size / blocks.total_size)
        for kind, amount in amounts.items():
            table.add(f"{name}.{kind}", np.bincount(group, amount)[group] / size)


def _add_whole_page(table: FeatureTable, page: Measures, blocks: _Blocks, scores: Scores) -> None:
    own = page.own
    total = blocks.total_size
    table.add("page.size", total)
    table.add("page.blocks", blocks.count)
    table.add("page.long_prose", blocks.long_prose.sum() / total)
    table.add("page.good", blocks.good.sum())
    table.add("page.prose", blocks.prose.sum() / total)
    table.add("page.prices", own["price"].sum())
    table.add("page.has_headline", page.headline is not None)
    table.add("page.h1s", blocks.is_h1.sum())
    table.add("page.in_main", page.size[page.inside(Within.MAIN)].sum() / total)
    table.add("page.in_article", page.size[page.inside(Within.ARTICLE)].sum() / total)
    table.add("page.path_depth", page.about.path_depth)
    for kind, chance in zip(KINDS, scores.kinds, strict=True):
        table.add(f"page.is_{kind}", chance)
    table.add("page.coded", (own["coded"] * page.size).sum() / total)
    table.add("page.inward", (own["inward"] > 0).mean())
    table.add("page.terms", (blocks.tag == _TAG_NUMBER["dt"]).mean())


def _add_cues_nearby(table: FeatureTable, page: Measures, blocks: _Blocks, boxes: _Boxes) -> None:
    """A cue in a heading, or anywhere in a small box, speaks for all that is under it or beside it."""
    small_box = page.innermost((boxes.blocks > 1) & (boxes.size < _SMALL_BOX))
    is_in_one = small_box > 0
    for name in _CUES_NEARBY:
        table.add(f"heading.{name}", page.own[name][blocks.heading])
        table.add(f"small_box.{name}", page.total(page.own[name])[small_box] * is_in_one)
