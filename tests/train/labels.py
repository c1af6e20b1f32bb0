"""Which blocks of a page are in its reference text. Each word of the reference is used up once it is matched."""

import re
from collections import defaultdict

import numpy as np

GRAM = 4
NEAR = 40  # how far from its neighbour's words, in the reference, a short block is looked for


def words_of(text):
    return re.findall(r"\w+", text.lower())


def label(texts, reference, doubtful):
    """The share of each block's words that is content. Where two say the same, one that is `doubtful` loses."""
    truth, blocks = words_of(reference), [words_of(text) for text in texts]
    free, grams = [True] * len(truth), defaultdict(list)
    for at in range(len(truth) - GRAM + 1):
        grams[tuple(truth[at : at + GRAM])].append(at)
    shares, spans = np.zeros(len(blocks)), {}

    def take(index, places):
        for place in places:
            free[place] = False
        shares[index], spans[index] = len(places) / len(blocks[index]), (min(places), max(places) + 1)

    def by_grams(index):
        words, found, at = blocks[index], set(), 0
        while at <= len(words) - GRAM:
            best = range(0)
            for start in [place for place in grams.get(tuple(words[at : at + GRAM]), ()) if free[place]][:20]:
                size = 0
                while at + size < len(words) and (place := start + size) < len(truth):
                    if not free[place] or place in found or truth[place] != words[at + size]:
                        break
                    size += 1
                best = max(best, range(start, start + size), key=len)
            found.update(best if len(best) >= GRAM else ())
            at += len(best) if len(best) >= GRAM else 1
        if len(found) > 0.4 * len(words):
            take(index, found)

    def exactly(index, starts):
        words = blocks[index]
        for start in starts:
            if start >= 0 and truth[start : start + len(words)] == words and all(free[start : start + len(words)]):
                return take(index, range(start, start + len(words)))
        return None

    def beside_neighbours(reach):
        for order in (range(len(blocks)), range(len(blocks) - 1, -1, -1)):
            last = None
            for index in order:
                if index not in spans and blocks[index] and last is not None and abs(index - last) <= 12:
                    start, end = spans[last]
                    before = start - len(blocks[index])
                    exactly(index, range(end, end + reach) if order.step > 0 else range(before, before - reach, -1))
                last = index if index in spans else last

    ranked = sorted(range(len(blocks)), key=lambda index: (doubtful[index], -len(blocks[index])))
    for index in ranked:
        if len(blocks[index]) >= 12:
            by_grams(index)
    beside_neighbours(2)
    lines, at = defaultdict(list), 0
    for words in map(words_of, reference.splitlines()):
        lines[tuple(words)].append(at)
        at += len(words)
    for least in (GRAM, 1):
        for index in ranked:
            if index not in spans and len(blocks[index]) >= least and (least > 1 or not doubtful[index]):
                by_grams(index) if least > 1 else exactly(index, lines.get(tuple(blocks[index]), ()))
        beside_neighbours(2)
        beside_neighbours(NEAR)
    # A block with no words, such as a table's dash, goes with the block before it.
    for index in range(1, len(blocks)):
        shares[index] = shares[index] if blocks[index] else shares[index - 1]
    return np.where(shares > 0.8, 1.0, shares)
