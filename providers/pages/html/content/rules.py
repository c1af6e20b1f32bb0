"""From the model's chances to the blocks that are kept.

The rules are for what training cannot see: a lost heading, warning or code block costs few words and much meaning.
"""

from typing import NamedTuple

import numpy as np

from ..rewrite.operations import OPERATION
from ..tree import HEADINGS
from .boilerplate import appendages_in, trimmings_in
from .discussions import Post, posts_in
from .manuals import is_a_manual, whole_region
from .measures import LONG_BLOCK, Floats, Mask, Measures, running_total
from .model import Judgement
from .names import Within
from .products import facts_of_a_product
from .structures import Structures

_PLAIN = frozenset({"p", "div", "section", "ul", "ol", "dl", "blockquote", "details", "table", "pre", *HEADINGS})
_RUNNING_TEXT, _LONGEST_TIME = 150, 40  # characters
# These count blocks or boxes.
_NEARBY = 3
_LONG_ROW = 12
_MANY_KEPT = 50
_OPERATION_BOX = 3
_POSSIBLE_LEAD = 0.03  # the least chance at which a block may stay for the sake of what follows it


class Choice(NamedTuple):
    keep: Mask
    posts: list[Post]


def chosen(page: Measures, structures: Structures, chrome: Mask, judged: Judgement) -> Choice:
    box_chance = page.total(judged.chances * page.size) / page.total(page.size)
    chance = judged.chances.copy()
    for box in structures.solid:
        chance[page.blocks_of(box)] = box_chance[box]
    keep = chance > _threshold(chance, page.size)
    if not keep.any():
        return Choice(keep, [])

    keep |= _in_running_text(page, keep, box_chance) & ~chrome
    keep |= _like_siblings(page, keep) & ~chrome
    posts = _apply_kind_of_page(page, keep, chrome, chance, judged)
    keep |= operations_in(page) | _times_of_entries(page, keep)
    _complete_structures(page, keep, structures)
    keep |= facts_of_a_product(page, judged.kinds["product"])
    _add_leads(page, keep, chrome, chance)
    return Choice(keep, posts)


def operations_in(page: Measures) -> Mask:
    """Return each method and path of an API, with its summary. They look like buttons, and often are."""
    found = np.zeros(len(page.size), bool)
    for block, text in enumerate(page.layout.texts):
        if OPERATION.match(text):
            found[block] = True
            for box in page.small_boxes_around(block, _OPERATION_BOX):
                found[block : page.layout.ends[box]] = True
    return found & ~page.inside(Within.NAV | Within.ASIDE | Within.FOOTER | Within.FURNITURE)


def _threshold(chance: Floats, size: Floats) -> float:
    """Half of the best F1 that these chances let us expect, which is where a further block stops paying."""
    order = np.argsort(-chance, kind="stable")
    expected = np.cumsum((chance * size)[order])
    return float(np.max(expected / (np.cumsum(size[order]) + expected[-1])))


def _apply_kind_of_page(page: Measures, keep: Mask, chrome: Mask, chance: Floats, judged: Judgement) -> list[Post]:
    """A discussion keeps its posts, a manual keeps its whole region, and an article loses what is set around it."""
    kinds = judged.kinds
    appended = appendages_in(page, keep, kinds["forum"])
    keep &= ~appended
    is_manual = is_a_manual(page, keep, kinds)
    posts = [post for post in posts_in(page, keep, chance, kinds["forum"]) if not appended[post.blocks].all()]
    in_posts = np.zeros(len(keep), bool)
    for post in posts:
        in_posts[post.blocks] = keep[post.blocks]
        in_posts[list(post.text)] = True
    if is_manual:
        keep |= whole_region(page, keep, chrome, chance) & ~appended
    keep |= in_posts
    # A plain page with no code, which the model takes for a manual, is an article too.
    is_article = not (is_manual or posts) and kinds["article"] + kinds["documentation"] > 0.5
    keep &= in_posts | ~trimmings_in(page, keep, chrome, chance, in_article=is_article)
    return posts


def _complete_structures(page: Measures, keep: Mask, structures: Structures) -> None:
    for box in structures.solid:
        keep[page.blocks_of(box)] = keep[page.blocks_of(box)].any()
    for block, box in structures.footnotes:
        keep[page.blocks_of(box)] |= keep[block]


def _in_running_text(page: Measures, keep: Mask, box_chance: Floats) -> Mask:
    """Return what an author put among the paragraphs that were kept: code, notes, captions, frames and plain text."""
    layout = page.layout
    box_size = page.total(page.size)
    kept_share = page.total(keep * page.size) / box_size
    linked = page.total(page.own["linked"] * page.size) / box_size
    headings = page.total(page.tagged(*HEADINGS))

    # A box is running text if paragraphs that were kept stand directly in it.
    is_paragraph = np.array([tag in ("p", "pre", "dl") for tag in layout.tags])
    kept_paragraphs = is_paragraph * kept_share * box_size
    directly_inside = np.bincount(page.parents[1:], kept_paragraphs[1:], len(box_size))
    is_running = (directly_inside > _RUNNING_TEXT) & (kept_share > 0.5)
    in_text = page.within_any(is_running)

    def is_the_authors(box: int) -> bool:
        parent = layout.parents[box]
        if layout.within[box] & ~layout.within[parent] & Within.NOTE:
            return True
        if layout.within[box] & (Within.HIDDEN | Within.DETAILS) and linked[box] < 0.3:
            return True
        if not is_running[parent]:
            return False
        tag = layout.tags[box]
        if tag == "table":
            return True
        # An author's own text has no classes, and is not mostly links.
        is_bare = tag in _PLAIN and set(layout.names[box][1:]) <= {"headed", "<a"}
        return is_bare and box_chance[box] >= _least_chance(tag, linked[box], has_heading=headings[box] > 0)

    found: Mask = in_text & np.array(["<math" in names for names in layout.inline_names])
    is_amid_text = (in_text | _between(keep, _NEARBY))[page.starts]
    for box in np.flatnonzero((kept_share < 1) & is_amid_text & (page.parents >= 0)).tolist():
        is_shown = layout.tags[box] == "pre" or _is_caption_or_frame(page, box)
        if is_shown or (in_text[layout.starts[box]] and is_the_authors(box)):
            found[page.blocks_of(box)] = True
    return found


def _least_chance(tag: str, linked: float, *, has_heading: bool) -> float:
    """What the model must give a box with no classes, for it to stay in running text."""
    if linked > 0.6:
        return 0.1
    if tag == "div" and not has_heading:
        return 0.2
    return 0


def _is_caption_or_frame(page: Measures, box: int) -> bool:
    names = page.layout.names[box]
    start = page.layout.starts[box]
    if int(page.within[start]) & (Within.TRIMMINGS | Within.REMARKS):
        return False
    if names[:2] == ("<p", "frame"):
        return True
    is_caption = names[0] == "<figcaption" or ("caption" in names and page.ends[box] - start <= 2)
    # A teaser's caption is a link.
    return bool(is_caption and page.own["linked"][start] < 0.9)


def _between(keep: Mask, reach: int) -> Mask:
    """Return the blocks that have a kept one within reach on each side."""
    at = np.arange(len(keep))
    kept = running_total(keep)
    before = kept[at] - kept[np.maximum(at - reach, 0)]
    after = kept[np.minimum(at + 1 + reach, len(keep))] - kept[at + 1]
    return (before > 0) & (after > 0)


def _like_siblings(page: Measures, keep: Mask) -> Mask:
    """In a long row of boxes of one look, most of which were kept, the others belong too.

    The longer the row, the less of it need have been kept: the model has seen few very long pages.
    """
    kept_share = page.total(keep * page.size) / page.total(page.size)
    row_length = np.bincount(page.kin)[page.kin]
    kept_in_row = np.bincount(page.kin, kept_share)[page.kin]
    row_belongs = (row_length >= _LONG_ROW) & ((kept_in_row > 0.7 * row_length) | (kept_in_row > _MANY_KEPT))
    return page.within_any((kept_share == 0) & row_belongs)


def _times_of_entries(page: Measures, keep: Mask) -> Mask:
    """If one entry of a live blog keeps its time and the next does not, both read as written at the first time."""
    is_time = np.array(["<time" in names for names in page.layout.inline_names]) & (page.size < _LONGEST_TIME)
    if not (is_time & keep).any() or keep[is_time].all():
        return np.zeros(len(keep), bool)
    is_entry = (page.total(is_time) == 1) & (page.total(keep * page.size * (page.size > LONG_BLOCK)) > 0)
    rows = page.kin[is_entry & (page.total(is_time & keep) > 0)]
    is_in_such_a_row = np.isin(page.kin, rows) & (np.bincount(page.kin, is_entry)[page.kin] > 2)
    found: Mask = is_time & page.within_any(is_entry & is_in_such_a_row)
    return found


def _add_leads(page: Measures, keep: Mask, chrome: Mask, chance: Floats) -> None:
    """A heading, a term or a tab's label stays with what follows it."""
    leads = page.tagged(*HEADINGS, "dt", "summary", "caption") & (chance > _POSSIBLE_LEAD)
    is_tab_label = np.array([names[1:3] == ("tab", "label") for names in page.layout.names])
    leads |= is_tab_label[page.boxes]
    left_out = np.flatnonzero((leads & ~chrome & ~keep)[:-1]).tolist()
    # Going backwards keeps several headings in a row.
    for block in reversed(left_out):
        keep[block] = keep[block + 1]
