"""From the model's chances to the blocks that are kept.

The rules are for what training cannot see: a lost heading, warning or code block costs few words and much meaning.
"""

import numpy as np

from ..tree import HEADINGS
from .boilerplate import appendages_in, trimmings_in
from .discussions import posts_in
from .features import Floats, Mask, Measures
from .layout import Within
from .manuals import is_a_manual, whole_region
from .model import Judgement
from .structures import Structures

_PLAIN = frozenset({"p", "div", "section", "ul", "ol", "dl", "blockquote", "details", "table", "pre", *HEADINGS})
_LONG_ROW = 12


def chosen(page: Measures, structures: Structures, chrome: Mask, judged: Judgement) -> Mask:
    mean, chance = page.total(judged.chances * page.size) / page.total(page.size), judged.chances.copy()
    for box in structures.solid:
        chance[page.blocks_of(box)] = mean[box]
    keep = chance > _threshold(chance, page.size)
    if not keep.any():
        return keep
    keep |= _in_running_text(page, keep, mean) & ~chrome
    keep |= _like_siblings(page, keep) & ~chrome
    _add_title(page, keep, chrome, chance)
    kinds = judged.kinds
    appended = appendages_in(page, keep, kinds["forum"])
    keep &= ~appended
    manual, posts = is_a_manual(page, keep, kinds), posts_in(page, keep, chance, kinds["forum"])
    posts &= ~appended
    keep |= posts | (whole_region(page, keep, chrome, chance) & ~appended if manual else False)
    # A plain page with no code, which the model takes for a manual, is an article too.
    is_article = not (manual or posts.any()) and kinds["article"] + kinds["documentation"] > 0.5
    keep &= posts | ~trimmings_in(page, keep, chrome, chance, in_article=is_article)
    for box in structures.solid:
        keep[page.blocks_of(box)] = keep[page.blocks_of(box)].any()
    for block, box in structures.footnotes:
        keep[page.blocks_of(box)] |= keep[block]
    _add_leads(page, keep, chrome, chance)
    return keep


def _threshold(chance: Floats, size: Floats) -> float:
    """Half of the best F1 that these chances let us expect, which is where a further block stops paying."""
    order = np.argsort(-chance, kind="stable")
    expected = np.cumsum((chance * size)[order])
    return float(np.max(expected / (np.cumsum(size[order]) + expected[-1])))


def _in_running_text(page: Measures, keep: Mask, mean: Floats) -> Mask:
    """Return what an author put among the paragraphs that were kept: code, notes, captions, frames and plain text."""
    layout, size, text = page.layout, page.size, page.total(page.size)
    share, found = page.total(keep * size) / text, np.zeros(len(keep), bool)
    # A box is running text if paragraphs that were kept stand directly in it.
    paragraphs = np.array([tag in ("p", "pre", "dl") for tag in layout.tags]) * share * text
    running = (np.bincount(page.parents[1:], paragraphs[1:], len(text)) > 150) & (share > 0.5)
    linked, headed = page.total(page.own["linked"] * size) / text, page.total(page.tagged(*HEADINGS) * 1.0)
    in_text = page.within_any(running)
    for box in np.flatnonzero((share < 1) & (in_text | _between(keep, 3))[page.starts] & (page.parents >= 0)).tolist():
        tag, start, parent = layout.tags[box], layout.starts[box], layout.parents[box]
        wanted = tag == "pre" or _is_caption_or_frame(page, box)
        if in_text[start] and not wanted:
            note = bool(layout.within[box] & ~layout.within[parent] & Within.NOTE)
            opens = bool(layout.within[box] & (Within.HIDDEN | Within.DETAILS)) and linked[box] < 0.3
            # An author's own text has no classes, and is not mostly links.
            bare = running[parent] and tag in _PLAIN and set(layout.names[box][1:]) <= {"headed", "<a"}
            unwanted = mean[box] < (0.1 if linked[box] > 0.6 else 0 if tag != "div" or headed[box] else 0.2)
            wanted = note or opens or (tag == "table" and running[parent]) or (bare and not unwanted)
        if wanted:
            found[page.blocks_of(box)] = True
    found |= in_text & np.array(["<math" in names for names in layout.inline_names])
    return found


def _is_caption_or_frame(page: Measures, box: int) -> bool:
    names, start = page.layout.names[box], page.starts[box]
    if page.within[start] & (Within.TRIMMINGS | Within.REMARKS):
        return False
    is_caption = names[0] == "<figcaption" or ("caption" in names and page.ends[box] - start <= 2)
    return names[:2] == ("<p", "frame") or (is_caption and page.own["linked"][start] < 0.9)  # a teaser's is a link


def _between(keep: Mask, reach: int) -> Mask:
    """Return the blocks that have a kept one within reach on each side."""
    at, count = np.arange(len(keep)), np.concatenate([[0], np.cumsum(keep)])
    before, after = count[at] - count[np.maximum(at - reach, 0)], count[np.minimum(at + 1 + reach, len(keep))]
    between: Mask = (before > 0) & (after > count[at + 1])
    return between


def _like_siblings(page: Measures, keep: Mask) -> Mask:
    """In a long row of boxes of one look, most of which were kept, the others belong too.

    The longer the row, the less of it need have been kept: the model has seen few very long pages.
    """
    kin, share = page.kin, page.total(keep * page.size) / page.total(page.size)
    count, kept = np.bincount(kin)[kin], np.bincount(kin, share)[kin]
    return page.within_any((share == 0) & (count >= _LONG_ROW) & ((kept > 0.7 * count) | (kept > 50)))


def _add_title(page: Measures, keep: Mask, chrome: Mask, chance: Floats) -> None:
    """The title stays, and a summary below it, even if a byline or a row of buttons parts them from the text."""
    first = int(np.argmax(keep))
    for index in range(max(first - 3, 0), first):
        is_summary = keep[index - 1] and page.own["sentence"][index] and chance[index] > 0.25
        keep[index] = (page.tags[index] == "h1" or is_summary) and not chrome[index]


def _add_leads(page: Measures, keep: Mask, chrome: Mask, chance: Floats) -> None:
    """A heading, a term or a tab's label stays with what follows it."""
    layout = page.layout
    leads = page.tagged(*HEADINGS, "dt", "summary", "caption") & (chance > 0.03)
    leads |= np.array([names[1:3] == ("tab", "label") for names in layout.names])[page.boxes]
    for index in np.flatnonzero((leads & ~chrome & ~keep)[:-1])[::-1].tolist():
        keep[index] = keep[index + 1]
