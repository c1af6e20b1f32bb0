"""Who wrote a post and when, its votes, and whether it was accepted. All but the last are the page's own words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..tree import ElementNode
from .discussions import AUTHOR, Post
from .layout import Places, naming_of_inline
from .measures import Measures
from .names import Within
from .text_kinds import is_to_a_person

_LONGEST_LINE, _LONGEST_FACT = 120, 45  # characters
_MAX_LINES = 40  # of one post
_SMALL_BOX = 4  # blocks
_DATES = frozenset("<time date time timestamp relativetime age ago posted created published".split())
_VOTES = frozenset("vote votes voting upvote upvotes score points".split())
_LIKES = frozenset("like likes kudos".split())
_OF_THE_PERSON = frozenset("reputation rep karma badge badges flair extras stats".split())
_JOINING_WORDS = frozenset("by on at posted asked answered replied wrote von am par le por el".split())
_ACCEPTED = frozenset("accepted solution solved best".split())
_SAYS_ACCEPTED = re.compile(
    r"(?i)\W*(?:accepted(?: answer| solution)?|best answer|solution|marked as (?:the )?answer)\W*"
)
_COUNT = re.compile(r"([-+−]?\d[\d.,]*[kK]?)(?: (\w+))?")
_COUNTED = re.compile(r"(?i)(?:up)?votes?|points?|likes?|kudos")
_LOOKS_LIKE_A_DATE = re.compile(r"(?i)\d.*\d|\d ?[^\W\d]|yesterday|today|ago\b|day\b")
_FOR_MACHINES = re.compile(r"\d{4}-\d\d-\d\d.\d\d:\d\d:")
# These go with another date than the post's, or with another person than its author.
_EDITED = re.compile(r"(?i)\b(?:edited|modified|updated|bearbeitet|modifié|editado)\b")
_JOINED = re.compile(
    r"(?i)joined|founded|join date|member since|registered|last (?:seen|online|active)|dabei seit|registriert"
)


class Byline(NamedTuple):
    author: str
    details: list[str]
    sources: list[int]  # the blocks that say no more than this


class _Part(NamedTuple):
    """An element with a short text, in one of a post's own lines."""

    block: int
    text: str
    names: set[str]
    names_around: set[str]
    is_to_a_person: bool


def byline_of(post: Post, page: Measures, places: Places, posts: int) -> Byline:
    """`posts` is how many the page has."""
    texts = page.layout.texts
    lines = _lines_of(post, page)
    parts = [part for block in lines for part in _parts_of(block, post, page, places)]
    details, sources = [], []
    date = _date_among(parts, page)
    if date is not None:
        details.append(date.text)
        sources.append(date.block)
    for part in parts:
        if votes := _votes_in(part):
            details.append(votes)
            sources.append(part.block)
            break
    labels = [block for block in lines if not post.has_text(block) and _SAYS_ACCEPTED.fullmatch(texts[block])]
    if labels or _is_marked_accepted(post, page):
        details.append("accepted answer")

    # What every post has is a label or a button.
    may_be_names = [
        part
        for part in parts
        if (part.is_to_a_person or page.own["copies"][part.block] < max(posts, 3))
        and (date is None or date.text not in part.text)
    ]
    author = _author_among(may_be_names, post, page)
    name = ""
    if author is not None:
        name = author.text
        sources.append(author.block)
        if date is not None and name in date.text:  # as in "by Ann » Sat May 01"
            details[0] = date.text.partition(name)[2].strip(" »·•|,-–") or date.text
    # A short remark may have its author's name on its own line.
    said = set(" ".join([name, *details]).split())
    sources = [block for block in sources if not post.has_text(block) or _says_no_more(block, said, page)]
    return Byline(name, details, sources + labels)


def _says_no_more(block: int, said: set[str], page: Measures) -> bool:
    """Links such as "parent" and "next", and such words as "by", add nothing."""
    others = [word for word in page.layout.texts[block].split() if word not in said and any(map(str.isalnum, word))]
    are_links = page.own["linked"][block] > 0.8 and all(map(str.isalpha, others))
    return bool(are_links) or _JOINING_WORDS.issuperset(map(str.lower, others))


def _lines_of(post: Post, page: Measures) -> list[int]:
    """What it quotes, and the remarks on it, have authors and dates of their own."""
    others = ~page.layout.within[post.box] & (Within.REMARKS | Within.QUOTE)
    own = [block for block in post.blocks if not page.within[block] & others] or post.blocks
    short = [block for block in own if page.size[block] <= _LONGEST_LINE and not page.within[block] & Within.DIALOG]
    if len(short) > _MAX_LINES:
        return short[: _MAX_LINES // 2] + short[-_MAX_LINES // 2 :]
    return short


def _parts_of(block: int, post: Post, page: Measures, places: Places) -> Iterator[_Part]:
    """The innermost come first, and the whole line last."""
    boxes = [box for box in page.small_boxes_around(block, _SMALL_BOX) if box > post.box or not post.has_a_box]
    around = set[str]().union(*(page.layout.names[box] for box in boxes))
    holder = places.nodes[page.boxes[block]]
    inline: dict[ElementNode, None] = {}
    for piece in places.texts[block]:
        for each in piece.ancestors:
            if each == holder or not isinstance(each, ElementNode):
                break
            inline[each] = None
    for node in inline:
        text = " ".join(node.text.split())
        if 0 < len(text) <= _LONGEST_FACT:
            yield _Part(block, text, set(naming_of_inline(node).names), around, is_to_a_person(node.attr("href") or ""))
    text = page.layout.texts[block]
    if len(text) <= _LONGEST_FACT:
        wrappers = (page.layout.names[box] for box in page.small_boxes_around(block, 1))
        yield _Part(block, text, set[str]().union(*wrappers), around, is_to_a_person=False)


def _author_among(parts: list[_Part], post: Post, page: Measures) -> _Part | None:
    def likeness(part: _Part) -> float:
        if len(part.text) < 2 or not any(map(str.isalpha, part.text)):
            return 0
        if not part.names.isdisjoint(_DATES | _OF_THE_PERSON):
            return 0
        score = 3 * part.is_to_a_person + 2 * (not AUTHOR.isdisjoint(part.names))
        score += not AUTHOR.isdisjoint(part.names_around)
        # With no other sign, a post opens with its author's name.
        if part.block == post.blocks[0] and not post.has_text(part.block) and not _COUNT.fullmatch(part.text):
            score += 1
        if part.text.startswith("@"):
            score -= 1
        is_a_mention = post.has_text(part.block) and part.block != post.blocks[0]
        if is_a_mention or _follows(_EDITED, part.block, page):
            return score / 8
        return score

    best = max(parts, key=likeness, default=None)
    if best is None or likeness(best) < 0.5:
        return None
    return best


def _date_among(parts: list[_Part], page: Measures) -> _Part | None:
    def likeness(part: _Part) -> float:
        if not _LOOKS_LIKE_A_DATE.search(part.text) or part.text.isdecimal() or _follows(_JOINED, part.block, page):
            return 0
        score = 2.0 * ("<time" in part.names) + 2 * (not _DATES.isdisjoint(part.names))
        if part.text == page.layout.texts[part.block] and page.own["dated"][part.block]:
            score += page.own["digits"][part.block] > 0.2
        if _EDITED.search(page.layout.texts[part.block]):
            return score / 8
        # A date in the margin may be the day on which its author joined, and one for machines is a last resort.
        if page.within[part.block] & Within.ASIDE or _FOR_MACHINES.match(part.text):
            return score / 3
        return score

    best = max(parts, key=likeness, default=None)
    if best is None or likeness(best) < 1:
        return None
    return best


def _follows(label: re.Pattern[str], block: int, page: Measures) -> bool:
    """Whether the label is in the block, or just before it in the same small box."""
    boxes = page.small_boxes_around(block, _SMALL_BOX)
    first = max(block - 1, page.layout.starts[boxes[-1]]) if boxes else block
    if page.layout.tags[page.boxes[block]] == "dd":
        first = block - 1
    return any(map(label.search, page.layout.texts[first : block + 1]))


def _votes_in(part: _Part) -> str:
    count = _COUNT.fullmatch(part.text)
    names = part.names | part.names_around
    if count is None or not _OF_THE_PERSON.isdisjoint(names):
        return ""
    if count[2]:
        is_named = not part.names.isdisjoint(_VOTES | _LIKES)
        is_the_posts = _COUNTED.fullmatch(count[2]) and AUTHOR.isdisjoint(names)
        return part.text if is_named or is_the_posts else ""
    if not AUTHOR.isdisjoint(part.names):
        return ""
    plural = "s" * (count[1] != "1")
    if not _VOTES.isdisjoint(names):
        return f"{count[1]} vote{plural}"
    if not _LIKES.isdisjoint(names) and count[1] != "0":
        return f"{count[1]} like{plural}"
    return ""


def _is_marked_accepted(post: Post, page: Measures) -> bool:
    """A page shows that by a tick or a colour, which its names are there to draw."""
    layout = page.layout
    box = post.box
    while box > 0 and layout.ends[box] - layout.starts[box] <= layout.ends[post.box] - layout.starts[post.box] + 2:
        if not _ACCEPTED.isdisjoint(layout.names[box]) and "not" not in layout.names[box]:
            return True
        box = layout.parents[box]
    return False
