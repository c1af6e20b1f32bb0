"""A discussion is its posts. The model finds the long ones, and they show where each short one has its text.

Here `post` gives, for each block, the box of the post that it is in, or else 0.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..tree import HEADINGS
from .measures import Floats, Ints, Mask, Measures
from .names import Within

AUTHOR = frozenset("author username user poster creator byline nick nickname member who fn".split())
_POST = frozenset("post comment message reply answer".split())
_DECLARED = frozenset({"@discussionforumposting", "@qapage"})
_MARGINS = Within.NAV | Within.ASIDE | Within.FOOTER
_STOPS = tuple(".?!。？！")
_MAX_NAME = 80
_NAMES_IN_A_POST = 5
_BESIDE_A_POST = 25  # blocks
_MAX_LOOKS = 30
_UNTHINKABLE = 0.003  # a chance that the page is a forum's
_MOSTLY_LINKS = 0.8
_PERSON = 0.2  # With a greater share of its text in links to a person, a block names one.


@dataclass(frozen=True, slots=True)
class Post:
    box: int  # around it, or else around its author's name
    blocks: list[int]  # without those of the replies inside it
    text: frozenset[int]  # those of them that are surely what it says
    has_a_box: bool = True

    def has_text(self, block: int) -> bool:
        return block in self.text


def declares_a_discussion(page: Measures) -> bool:
    return not _DECLARED.isdisjoint(page.about.hints)


def posts_in(page: Measures, keep: Mask, chance: Floats, forum: float) -> list[Post]:
    """Return those that say anything, in order. A page that is no discussion has none."""
    if declares_a_discussion(page):
        forum = 1
    if forum < _UNTHINKABLE:
        return []
    kept = keep * page.size
    if forum < 0.5 and (kept * page.own["linked"]).sum() > _MOSTLY_LINKS * kept.sum():  # an index, with nothing said
        return []
    names = _names_in(page)
    post = _post_of_each_block(page, kept, names, forum)
    if post is None:
        return _unboxed_posts(page, keep, names)
    if forum < 0.5 and _are_teasers(page, post):
        return []
    is_text = _texts_of_posts(page, chance, post)
    # A box of the same look that says nothing, such as an author's card, is no post.
    is_said = is_text | (keep & ~names & ((page.size > _MAX_NAME) | (page.own["sentence"] > 0) | ~is_text.any()))
    post = _widened(page, np.unique(post[(post > 0) & is_said]))
    posts = _opening_post(page, keep, names, post)
    order = np.argsort(post, kind="stable")
    for blocks in np.split(order, np.flatnonzero(np.diff(post[order])) + 1):
        box = int(post[blocks[0]])
        if box:
            posts.append(Post(box, blocks.tolist(), frozenset(blocks[is_text[blocks]].tolist())))
    return posts


def _opening_post(page: Measures, keep: Mask, names: Mask, post: Ints) -> list[Post]:
    """A question often has another look than its answers. It stands between the headline and the first of them."""
    if page.headline is None or not post.any():
        return []
    between = np.zeros(len(post), bool)
    between[page.headline + 1 : np.flatnonzero(post)[0]] = True
    between &= ~page.inside(_MARGINS | Within.FURNITURE | Within.TRIMMINGS | Within.HIDDEN | Within.FORM)
    is_a_sentence = np.array([text.endswith(_STOPS) for text in page.layout.texts]) | (page.own["sentence"] > 0)
    is_said = between & ~names & is_a_sentence & (page.own["linked"] < 0.5)
    authors = np.flatnonzero(between & names)
    if not (len(authors) and is_said.any()) or between.sum() > _BESIDE_A_POST + keep[between].sum():
        return []
    # Its box is the smallest that has both the name and what is said, and it may have no other post.
    parts = np.zeros(len(post))
    parts[[authors[0], np.argmax(is_said * page.size)]] = 1
    box = page.region_of(parts, 1)
    blocks = np.arange(page.starts[box], page.ends[box])
    if post[blocks].any():
        return []
    blocks = blocks[between[blocks]]
    return [Post(box, blocks.tolist(), frozenset(blocks[is_said[blocks]].tolist()))]


def _widened(page: Measures, boxes: Ints) -> Ints:
    """A post's author and date may stand beside the box that has its text, in one that is around no other post."""
    layout = page.layout
    posts_before = np.searchsorted(page.starts[boxes], np.arange(len(page.size) + 1))
    is_a_post = np.zeros(len(page.starts), bool)
    for first in boxes.tolist():
        box = first
        while (parent := layout.parents[box]) > 0:
            start, end = layout.starts[parent], layout.ends[parent]
            has_the_headline = page.headline is not None and start <= page.headline < end
            added = end - start - (layout.ends[first] - layout.starts[first])
            if posts_before[end] - posts_before[start] > 1 or has_the_headline or added > _BESIDE_A_POST:
                break
            box = parent
        is_a_post[box] = True
    return page.innermost(is_a_post)


def _are_teasers(page: Measures, post: Ints) -> bool:
    """A list of articles has authors and dates too. But each of its entries has a headline that is a link."""
    is_headline = page.tagged(*HEADINGS) & (page.own["linked"] > 0.8) & (page.own["persons"] == 0) & (page.size > 20)
    headed = np.unique(post[is_headline & (page.own["copies"] == 1)])
    return len(headed) > 0.6 * len(np.unique(post))


def _names_in(page: Measures) -> Mask:
    """Return the blocks that may be a person's name."""
    named_boxes = page.named(AUTHOR) & (page.ends - page.starts <= 2)
    named_inline = np.array([not AUTHOR.isdisjoint(names) for names in page.layout.inline_names])
    marked = page.within_any(named_boxes) | named_inline | (page.own["persons"] > 0)
    # An avatar may show a single letter, which is no name.
    names: Mask = marked & (page.size > 1) & (page.size <= _MAX_NAME)
    return names


def _unboxed_posts(page: Measures, keep: Mask, names: Mask) -> list[Post]:
    """Where no box is around each post, a discussion shows as names that are each followed by text."""
    next_is_a_name = np.roll(names, -1)
    is_author = names & (page.own["persons"] > _PERSON) & ~next_is_a_name & ~page.inside(_MARGINS)
    authors = np.flatnonzero(is_author[:-1]).tolist()
    if len(authors) < 3 or keep[np.add(authors, 1)].mean() < 0.5:
        return []
    return [Post(page.layout.boxes[at], [at, at + 1], frozenset({at + 1}), has_a_box=False) for at in authors]


def _post_of_each_block(page: Measures, kept: Floats, names: Mask, forum: float) -> Ints | None:
    """Posts are boxes of one look, each with a name and more, which hold most of what was kept between them."""
    box_count = len(page.starts)
    best_post = None
    best_worth = 0.6 * kept.sum()
    if forum > 0.5:
        best_worth = 0.1 * kept.sum()
    for boxes in _candidates(page, kept, names):
        if len(boxes) < 2:  # one post is no discussion
            continue
        is_a_post = np.zeros(box_count, bool)
        is_a_post[boxes] = True
        post = page.innermost(is_a_post)
        names_in_each = np.bincount(post, names, box_count)[boxes]
        has_name = names_in_each > 0
        worth = _worth(np.bincount(post, kept, box_count)[boxes].astype(float), forum)
        # One box with nearly all of many names is around the whole discussion.
        if names_in_each.max() > max(0.7 * names.sum(), _NAMES_IN_A_POST):
            worth *= 0.6
        fewest_posts = 2
        if has_name.mean() <= 0.7:
            worth *= 0.8
            fewest_posts = 3
        if len(boxes) >= fewest_posts and worth > best_worth:
            best_worth = worth
            best_post = post
    return best_post


def _candidates(page: Measures, kept: Floats, names: Mask) -> list[list[int]]:
    """Return the groups of boxes that could be the posts. Those that hold the most come first."""
    has_name = page.total(names) > 0
    groups = defaultdict(list)
    for box in np.flatnonzero(page.ends - page.starts > 1).tolist():
        box_names = page.layout.names[box]
        if box and (has_name[box] or not _POST.isdisjoint(box_names)):
            # A second name may tell a post from a part of it, or only an odd post from an even one.
            for look in {box_names[:2], box_names[:3]}:
                groups[look].append(box)
    box_kept = page.total(kept)

    def order(boxes: list[int]) -> tuple[float, list[int]]:
        if len(boxes) == 1:
            return 0, boxes
        return -box_kept[boxes].sum(), boxes

    return sorted(groups.values(), key=order)[:_MAX_LOOKS]


def _worth(kept_in_each: Floats, forum: float) -> float:
    worth = kept_in_each.sum()
    if forum < 0.5:
        # An article among teasers is one box with all the text.
        worth -= 0.5 * kept_in_each.max()
    elif len(kept_in_each) > 3 and kept_in_each.max() > 0.9 * worth:  # it is around the others, which are no posts
        worth *= 0.6
    # Of two looks that hold as much, the commoner wins, and then the one with fewer empty boxes.
    worth *= 1 + 0.05 * np.log1p((kept_in_each > 0).sum())
    worth *= 1 - 0.01 * (kept_in_each == 0).mean()
    return float(worth)


def _texts_of_posts(page: Measures, chance: Floats, post: Ints) -> Mask:
    own = page.own
    found = np.zeros(len(post), bool)
    for box in _bodies(page, chance, post):
        found[page.blocks_of(box)] = True
    # What a post quotes, and its buttons, are left to the model.
    found &= ~page.inside(Within.QUOTE | Within.NAV | Within.FOOTER) & (own["controls"] < 0.5)
    found &= (own["copies"] < 3) | (own["linked"] < 0.5)
    # A signed remark on a post is a post too.
    is_signed = (own["persons"] > 0) & (own["linked"] < 0.7)
    flags_within_post = page.within & ~np.array(page.layout.within)[post]
    found |= is_signed & (post > 0) & (flags_within_post & Within.REMARKS > 0)
    return found


def _bodies(page: Measures, chance: Floats, post: Ints) -> list[int]:
    """Return the boxes of the look that holds the posts' text with the least else."""
    post_at_start = post[page.starts]
    post_at_end = post[page.ends - 1]
    # A box with a lower number than its post is a wrapper around it.
    is_in_a_post = (post_at_start > 0) & (post_at_start == post_at_end) & (np.arange(len(page.starts)) >= post_at_start)
    if not is_in_a_post.any():
        return []
    looks = page.nested_looks
    box_gains = page.total((chance - 0.4) * page.size)
    gains = np.bincount(looks[is_in_a_post], box_gains[is_in_a_post])
    if gains.max() <= 0:
        return []
    return np.flatnonzero(is_in_a_post & (looks == np.argmax(gains))).tolist()
