"""What the second trees are told about a block: how the first ones judged all that stands with it.

A block alone can mislead. Its region, its neighbours and the blocks that look like it seldom do.
"""

import numpy as np
from numpy.typing import NDArray

from .features import Floats, Ints, Measures, Table, innermost, last_marked, settings_of

_LEVELS = 4


def region_of(page: Measures, weight: Floats, share: float) -> int:
    """Return the innermost box that holds this share of the weight, which must be more than half."""
    return int(np.flatnonzero(page.total(weight) >= share * weight.sum() - 1e-9)[-1])


def context_rows(page: Measures, chance: Floats) -> NDArray[np.float32]:
    """One column for each block, one row for each feature."""
    size, at = page.size, np.arange(len(chance))
    good, text, blocks = chance * size, page.total(size), page.ends - page.starts
    box_good = page.total(good)
    by_size, by_count = box_good / text, page.total(chance) / blocks
    columns = Table(len(at))
    columns += [chance, np.cumsum(good) / good.sum(), good.sum(), good.sum() / size.sum()]
    columns += [np.cumsum(good) - good, good.sum() - np.cumsum(good), np.average(chance, weights=good)]

    box = page.boxes
    for _ in range(_LEVELS):
        box = _wider(page, box)
        columns += [by_size[box], by_count[box], box_good[box] / good.sum(), (box_good[box] - good) / text[box]]
    regions = [region_of(page, good * chance, share) for share in (0.6, 0.85, 0.97)]
    for region in (*regions, int(np.argmax(box_good - 0.4 * text))):
        start, end = page.starts[region], page.ends[region]
        # The part of the region that the block is in: a section, a table, or a box at the article's foot.
        part = innermost(page, page.parents == region)
        columns += [np.minimum(at - start, 0) + np.maximum(at + 1 - end, 0), by_size[region], by_count[region]]
        columns += [end - at, np.where(part > 0, by_size[part], -1), np.where(part > 0, blocks[part], -1)]
    for name in ("coded", "linked", "persons"):
        columns += [page.total(page.own[name] * size)[regions[1]] / text[regions[1]]]

    own, paired = page.looks, settings_of(page)
    for group in (own[page.boxes], paired[page.boxes], paired[_wider(page, page.boxes)]):
        count = np.bincount(group)[group]
        columns += [(np.bincount(group, good)[group] - good) / (np.bincount(group, size)[group] - size + 1)]
        columns += [np.where(count > 1, (np.bincount(group, chance)[group] - chance) / np.maximum(count - 1, 1), -1)]
    columns += [chance[np.clip(at + shift, 0, len(at) - 1)] for shift in (-2, -1, 1, 2)]
    running = np.concatenate([[0], np.cumsum(chance)])
    for reach in (5, 20):
        columns += [running[at] - running[np.maximum(at - reach, 0)]]
        columns += [running[np.minimum(at + 1 + reach, len(at))] - running[at + 1]]
    sure = (chance > 0.8) & (size > 60)
    before, after = at - last_marked(sure), at[::-1] - last_marked(sure[::-1])[::-1]
    columns += [before, after, np.maximum(before, after)]
    return columns.filled


def _wider(page: Measures, boxes: Ints) -> Ints:
    """For each box, return the nearest one around it that holds more."""
    blocks, parents = page.ends - page.starts, np.maximum(page.parents, 0)
    wider = parents[boxes]
    while (same := (blocks[wider] == blocks[boxes]) & (wider > 0)).any():
        wider[same] = parents[wider[same]]
    return wider
