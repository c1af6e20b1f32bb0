"""A discussion is its posts. The model finds the long ones, and they show where each short one has its text."""

from collections import defaultdict

import numpy as np

from .features import Floats, Ints, Mask, Measures, innermost, settings_of
from .layout import Within

_AUTHOR = frozenset("author username user poster creator byline nick nickname member who fn".split())
_POST = frozenset("post comment message reply answer".split())
_MARGINS = Within.NAV | Within.ASIDE | Within.FOOTER
DECLARED = frozenset({"@discussionforumposting", "@qapage"})
_MAX_NAME = 80
_MAX_LOOKS = 30
_UNTHINKABLE = 0.003  # a chance that the page is a forum's


def posts_in(page: Measures, keep: Mask, chance: Floats, forum: float) -> Mask:
    """Return the author and the text of each post, or nothing if the page is no discussion."""
    found = np.zeros(len(keep), bool)
    if not DECLARED.isdisjoint(page.about.hints):
        forum = 1
    if forum < _UNTHINKABLE:
        return found
    names = _names_in(page)
    if (post := _post_of_each_block(page, keep * page.size, names, forum)) is None:
        return _unboxed_posts(page, keep, names)
    for box in _bodies(page, chance, post):
        found[page.blocks_of(box)] = True
    # What a post quotes, and its buttons, are left to the model.
    found &= (page.within & (Within.QUOTE | Within.NAV | Within.FOOTER) == 0) & (page.own["controls"] < 0.5)
    found &= (page.own["copies"] < 3) | (page.own["linked"] < 0.5)
    # A signed remark on a post is a post too.
    signed = (page.own["persons"] > 0) & (page.own["linked"] < 0.7)
    found |= signed & (post > 0) & (page.within & ~np.array(page.layout.within)[post] & Within.REMARKS > 0)
    order = np.argsort(post, kind="stable")
    for blocks in np.split(order, np.flatnonzero(np.diff(post[order])) + 1):
        if post[blocks[0]] and (found | keep)[blocks].any():
            # A link to a person is the best sign, unless it is in a remark on the post. With none, a post opens with
            # its author's name.
            own = page.within[blocks] & ~page.layout.within[post[blocks[0]]] & (Within.REMARKS | Within.QUOTE) == 0
            author = blocks[np.argmax(names[blocks] * (1 + 2 * own + (page.own["persons"][blocks] > 0.2)))]
            found[author] |= page.size[author] <= _MAX_NAME
    return found | (keep & (post > 0))


def _unboxed_posts(page: Measures, keep: Mask, names: Mask) -> Mask:
    """Where no box is around each post, a discussion shows as names that are each followed by text."""
    authors = names & (page.own["persons"] > 0.2) & ~np.roll(names, -1) & (page.within & _MARGINS == 0)
    said = np.roll(authors, 1)
    posts: Mask = (authors | said) & (authors.sum() > 2 and keep[said].mean() >= 0.5)
    return posts


def _names_in(page: Measures) -> Mask:
    """An avatar may show a single letter, which is no name."""
    named = page.named(_AUTHOR) & (page.ends - page.starts <= 2)
    inline = np.array([not _AUTHOR.isdisjoint(names) for names in page.layout.inline_names])
    marked = page.within_any(named) | inline | (page.own["persons"] > 0)
    names: Mask = marked & (page.size > 1) & (page.size <= _MAX_NAME)
    return names


def _post_of_each_block(page: Measures, kept: Floats, names: Mask, forum: float) -> Ints | None:
    """Posts are boxes of one look, each with a name and more, which hold most of what was kept between them."""
    layout, groups, with_name = page.layout, defaultdict(list), page.total(names) > 0
    for box in np.flatnonzero(page.ends - page.starts > 1).tolist():
        if box and (with_name[box] or not _POST.isdisjoint(layout.names[box])):
            # A second name may tell a post from a part of it, or only an odd post from an even one.
            for look in {layout.names[box][:2], layout.names[box][:3]}:
                groups[look].append(box)
    best, found, held = (0.1 if forum > 0.5 else 0.6) * kept.sum(), None, page.total(kept)
    for boxes in sorted(sorted(groups.values()), key=lambda each: -held[each].sum() * (len(each) > 1))[:_MAX_LOOKS]:
        post = innermost(page, np.isin(np.arange(len(held)), boxes))
        own = np.bincount(post, kept, len(held))[boxes]
        # An article among teasers is one box with all the text. Of two looks that hold as much, the commoner wins.
        worth = (own.sum() - own.max() * (forum < 0.5) * 0.5) * (1 + 0.05 * np.log1p((own > 0).sum()))
        worth *= 1 - 0.01 * (own == 0).mean()
        worth *= 1 if (named := (np.bincount(post, names, len(held))[boxes] > 0).mean() > 0.7) else 0.8
        if len(boxes) > 1 + (not named) and worth > best:
            best, found = worth, post
    return found


def _bodies(page: Measures, chance: Floats, post: Ints) -> list[int]:
    """Return the boxes of the look that holds the posts' text with the least else."""
    first, last = post[page.starts], post[page.ends - 1]
    inside = (first > 0) & (first == last) & (np.arange(len(first)) >= first)
    looks = settings_of(page)
    if not inside.any():
        return []
    gains = np.bincount(looks[inside], page.total((chance - 0.4) * page.size)[inside])
    return np.flatnonzero(inside & (looks == np.argmax(gains))).tolist() if gains.max() > 0 else []
