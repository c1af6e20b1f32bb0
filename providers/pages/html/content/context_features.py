"""What the second trees are told about a block: how the first ones judged all that stands with it.

A block alone can mislead. Its region, its neighbours and the blocks that look like it seldom do.
As in `features.py`, any change here needs the model to be trained again.
"""

import numpy as np

from .feature_table import FeatureTable, blocks_since, blocks_until, neighbours
from .measures import NOT_KNOWN, Floats, Ints, Measures, running_total

_WIDER_BOXES = 4


def context_rows(page: Measures, chance: Floats) -> FeatureTable:
    judged = _Judged(page, chance)
    table = FeatureTable(len(chance))
    _add_totals(table, page, judged)
    _add_wider_boxes(table, page, judged)
    _add_regions(table, page, judged)
    _add_lookalikes(table, page, judged)
    _add_neighbours(table, page, judged)
    return table


class _Judged:
    def __init__(self, page: Measures, chance: Floats) -> None:
        # For each block.
        self.chance = chance
        self.at = np.arange(len(chance))
        self.good = chance * page.size  # how much content it is expected to have
        # For each box.
        self.box_size = page.total(page.size)
        self.box_blocks = page.ends - page.starts
        self.box_good = page.total(self.good)
        self.mean_by_size = self.box_good / self.box_size
        self.mean_by_count = page.total(chance) / self.box_blocks


def _add_totals(table: FeatureTable, page: Measures, judged: _Judged) -> None:
    good = judged.good
    total = good.sum()
    so_far = np.cumsum(good)
    table.add("judged.chance", judged.chance)
    table.add("judged.position_by_good", so_far / total)
    table.add("judged.page_good", total)
    table.add("judged.page_mean", total / page.size.sum())
    table.add("judged.good_before", so_far - good)
    table.add("judged.good_after", total - so_far)
    table.add("judged.page_sureness", np.average(judged.chance, weights=good))


def _add_wider_boxes(table: FeatureTable, page: Measures, judged: _Judged) -> None:
    box = page.boxes
    for level in range(1, _WIDER_BOXES + 1):
        box = _wider(page, box)
        table.add(f"wider{level}.mean_by_size", judged.mean_by_size[box])
        table.add(f"wider{level}.mean_by_count", judged.mean_by_count[box])
        table.add(f"wider{level}.share_of_good", judged.box_good[box] / judged.good.sum())
        table.add(f"wider{level}.others_good", (judged.box_good[box] - judged.good) / judged.box_size[box])


def _add_regions(table: FeatureTable, page: Measures, judged: _Judged) -> None:
    """Four guesses at the box that holds the content."""
    weight = judged.good * judged.chance
    regions = {
        "region60": page.region_of(weight, 0.6),
        "region85": page.region_of(weight, 0.85),
        "region97": page.region_of(weight, 0.97),
        "best_region": int(np.argmax(judged.box_good - 0.4 * judged.box_size)),
    }
    for name, region in regions.items():
        table.add(f"{name}.distance", page.distance_outside(region))
        table.add(f"{name}.mean_by_size", judged.mean_by_size[region])
        table.add(f"{name}.mean_by_count", judged.mean_by_count[region])
        table.add(f"{name}.blocks_left", page.ends[region] - judged.at)
        # The part of the region that the block is in: a section, a table, or a box at the article's foot.
        part = page.innermost(page.parents == region)
        table.add(f"{name}.part_mean", np.where(part > 0, judged.mean_by_size[part], NOT_KNOWN))
        table.add(f"{name}.part_blocks", np.where(part > 0, judged.box_blocks[part], NOT_KNOWN))
    region = regions["region85"]
    for name in ("coded", "linked", "persons"):
        table.add(f"region85.{name}", page.total(page.own[name] * page.size)[region] / judged.box_size[region])


def _add_lookalikes(table: FeatureTable, page: Measures, judged: _Judged) -> None:
    """What was made of the other blocks that look like this one."""
    groups = {
        "others_of_look": page.looks[page.boxes],
        "others_of_nested_look": page.nested_looks[page.boxes],
        "others_of_wider_look": page.nested_looks[_wider(page, page.boxes)],
    }
    for name, group in groups.items():
        count = np.bincount(group)[group] - 1
        size = np.bincount(group, page.size)[group] - page.size
        good = np.bincount(group, judged.good)[group] - judged.good
        chances = np.bincount(group, judged.chance)[group] - judged.chance
        table.add(f"{name}.mean_by_size", good / (size + 1))
        table.add(f"{name}.mean_by_count", np.where(count > 0, chances / np.maximum(count, 1), NOT_KNOWN))


def _add_neighbours(table: FeatureTable, page: Measures, judged: _Judged) -> None:
    chance = judged.chance
    at = judged.at
    for shift in (-2, -1, 1, 2):
        table.add(f"neighbour{shift:+}.chance", chance[neighbours(len(at), shift)])
    running = running_total(chance)
    for reach in (5, 20):
        table.add(f"previous{reach}.chances", running[at] - running[np.maximum(at - reach, 0)])
        table.add(f"next{reach}.chances", running[np.minimum(at + 1 + reach, len(at))] - running[at + 1])
    is_sure = (chance > 0.8) & (page.size > 60)
    since = blocks_since(is_sure)
    until = blocks_until(is_sure)
    table.add("sure.blocks_since", since)
    table.add("sure.blocks_until", until)
    table.add("sure.blocks_to_farther", np.maximum(since, until))


def _wider(page: Measures, boxes: Ints) -> Ints:
    """For each box, return the nearest one around it that holds more."""
    blocks = page.ends - page.starts
    parents = np.maximum(page.parents, 0)
    wider = parents[boxes]
    while True:
        only_wraps = (blocks[wider] == blocks[boxes]) & (wider > 0)
        if not only_wraps.any():
            return wider
        wider[only_wraps] = parents[wider[only_wraps]]
