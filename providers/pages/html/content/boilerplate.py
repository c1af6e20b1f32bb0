"""What a site sets in and around its articles: teasers, share bars, authors' boxes, credits and consent text.

These cost few words, so the model learns little of them. A reader still trips over each one.
"""

import re

import numpy as np

from ..tree import HEADINGS
from .discussions import declares_a_discussion
from .measures import LONG_BLOCK, Floats, Ints, Mask, Measures
from .names import Within

# A small box of these names goes, whatever the model thinks of it.
_NEVER = frozenset(
    "share sharing sharedaddy shariff newsletter bio authorbox relatedposts consent gdpr advert advertisement".split()
)
# In an article, these go unless the model is sure of them.
_SELDOM = frozenset(
    "author authors byline social subscribe signup related recommended teaser teasers promo cta credit credits tags "
    "comment comments respond cookie cookies".split()
)
_ARTICLES = frozenset({"og:article", "@article", "@newsarticle", "@blogposting"})
_POINTER = re.compile(r"(?!See )[^:：]{1,40}[:：]")
_OF_AN_EMBED = re.compile(r"(?i)cookie|куки|クッキー|v[ií]d[eé]o|видео|動画|extern|embed")
_SURE = 0.8  # a chance
_SMALL = 0.25  # a share of what is kept
# These count characters.
_SHORT_HEADING = 40
_SHORTEST_PROSE = 80
_SHORT = 200
_SHORTEST_ARTICLE = 400
_SOME_PROSE = 600
_WORDS_IN_A_DATELINE = 8
_BLOCKS_IN_A_NOTICE = 4
# The share of a short block's words that must be cues of one kind.
_CUED = {"sharing": 0.2, "advertising": 0.25, "byline": 0.1, "rights": 0.1, "remarks": 0.2, "subscription": 0.07}


def appendages_in(page: Measures, keep: Mask, forum: float) -> Mask:
    """Return the readers' comments and the teasers that follow an article, however much longer than it they are."""
    nothing = np.zeros(len(keep), bool)
    if declares_a_discussion(page):
        return nothing
    if _ARTICLES.isdisjoint(page.about.hints):
        # Unless the page says that it is an article, its comments may be a forum's posts, or be in code.
        if forum > 0.3 or page.own["coded"].any():
            return nothing
    elif forum > 0.98:
        return nothing
    remarks = page.inside(Within.REMARKS)
    prose = _prose_in(page, keep & ~remarks)
    is_after_the_article = np.cumsum(prose) - prose > _SHORTEST_ARTICLE
    return is_after_the_article & (remarks | _in_boxes_headed_as_appendages(page))


def _prose_in(page: Measures, blocks: Mask) -> Floats:
    prose: Floats = blocks * page.size * (1 - page.own["linked"]) * (page.size > _SHORTEST_PROSE)
    return prose


def _in_boxes_headed_as_appendages(page: Measures) -> Mask:
    """Such a box opens with a heading that says what it is, outside the `article` that has the title."""
    in_article = page.inside(Within.ARTICLE)
    has_cue = page.own["teaser"] + page.own["remarks"] > 0.24
    headings = page.tagged("h2", "h3", "h4") & has_cue & (page.size < _SHORT_HEADING) & ~in_article
    headings &= in_article[page.tagged("h1")].any()
    return page.within_any(headings[page.starts])


def trimmings_in(page: Measures, keep: Mask, chrome: Mask, chance: Floats, *, in_article: bool) -> Mask:
    own = page.own
    minor = _minor_boxes(page, keep)
    found = page.within_any(minor & page.named(_NEVER))
    paragraphs = keep & (page.size > LONG_BLOCK)
    if _prose_in(page, keep & ~chrome).sum() > _SOME_PROSE:
        # However many links a margin has, they do not make the page a list.
        found |= chrome & (own["linked"] > 0.5)
        found |= (own["passed_on"] > 0.3) & (own["sharing"] > 0)
        if in_article or not own["coded"].any():
            found |= _pointers(page) | _stand_ins(page, minor) | _next_stories(page, paragraphs)
    if in_article and paragraphs.any():
        unwanted = _doubtful_in_an_article(page, keep, paragraphs, minor) & (chance < _SURE)
        unwanted |= _portraits(page, paragraphs)
        found |= unwanted & ~page.tagged("pre") & ~_framed_or_captioned(page)
    return found


def _minor_boxes(page: Measures, keep: Mask) -> Mask:
    """Return the boxes that may be left out for their names alone."""
    kept = keep * page.size
    is_small = page.total(kept) < _SMALL * kept.sum()
    # On a page about consent or newsletters, those are the content.
    has_the_title = page.total(page.own["of_title"] > 0.6) > 0
    # A manual may have an entry for `share()`.
    has_code = page.total(page.own["coded"]) != 0
    minor: Mask = is_small & ~has_the_title & ~has_code
    return minor


def _doubtful_in_an_article(page: Measures, keep: Mask, paragraphs: Mask, minor: Mask) -> Mask:
    own = page.own
    word_count = np.array([len(words) for words in page.words])
    is_heading = page.tagged(*HEADINGS)
    doubtful = page.within_any(minor & page.named(_SELDOM))
    consent_cues = own["consent"] * word_count
    doubtful |= consent_cues > 1.5
    is_short_text = (page.size < _SHORT) & ~is_heading
    for cue, least in _CUED.items():
        doubtful |= is_short_text & (own[cue] >= least)
    doubtful |= (own["linked"] > 0.9) & page.tagged("p", "div")
    # The date stands above the first paragraph, and links to other articles below the last.
    is_dateline = (own["dated"] > 0) & (word_count <= _WORDS_IN_A_DATELINE) & ~page.tagged("h1")
    doubtful |= is_dateline & (np.cumsum(paragraphs) == 0)
    doubtful |= _count_from_here(keep & (own["linked"] < 0.7) & ~is_heading) == 0
    return doubtful


def _portraits(page: Measures, paragraphs: Mask) -> Mask:
    """Return a picture with a link to a person, at the foot of an article of some length."""
    is_at_the_foot = (_count_from_here(paragraphs) <= 1) & (paragraphs.sum() > 3)
    portraits: Mask = (page.own["persons"] > 0) & (page.own["pictures"] > 0) & is_at_the_foot
    return portraits


def _stand_ins(page: Measures, minor: Mask) -> Mask:
    """Return what holds the place of an advertisement, or of a film that waits for consent. The model may be sure."""
    own = page.own
    is_only_a_label = (own["advertising"] > 0.9) & page.tagged("p", "div")
    # An answer about privacy may have a button too, but that is its question, and comes first.
    is_a_button = (own["controls"] > 0.9) & (page.size < _SHORT_HEADING)
    asks = np.zeros(len(page.size), bool)
    for block in np.flatnonzero(own["consent"]).tolist():
        asks[block] = _OF_AN_EMBED.search(page.layout.texts[block]) is not None
    asks_consent = (
        is_a_button[page.ends - 1] & (page.total(asks) > 0) & (page.ends - page.starts <= _BLOCKS_IN_A_NOTICE)
    )
    found: Mask = is_only_a_label | page.within_any(asks_consent & minor)
    return found


def _next_stories(page: Measures, paragraphs: Mask) -> Mask:
    """A site that scrolls without end puts other articles beside the page's own, each with its own `h1`."""
    is_story = np.array([tag == "article" for tag in page.layout.tags]) & (page.total(page.tagged("h1")) > 0)
    own = 0 if page.headline is None else page.innermost(is_story)[page.headline]
    if not own or page.own["in_title"][page.headline] < 0.6 or page.total(paragraphs)[own] < 2:
        return np.zeros(len(paragraphs), bool)
    return page.within_any(is_story & (page.starts >= page.ends[own]))


def _count_from_here(marked: Mask) -> Ints:
    """For each block, how many are marked from it to the page's end."""
    return np.cumsum(marked[::-1], dtype=np.intp)[::-1]


def _pointers(page: Measures) -> Mask:
    """Return such lines as "Read more: ...", which an editor has typed among the paragraphs."""
    found = (page.size < _SHORT) & (page.own["teaser"] > 0) & (page.own["linked"] > 0.5) & page.tagged("p", "div")
    for block in np.flatnonzero(found).tolist():
        found[block] = _POINTER.match(page.layout.texts[block]) is not None
    return found


def _framed_or_captioned(page: Measures) -> Mask:
    boxes = [names[0] == "<figcaption" or "caption" in names or names[1:2] == ("frame",) for names in page.layout.names]
    # A caption that opens with such a word as "Photo" may be only a credit.
    shown: Mask = page.within_any(np.array(boxes)) & (page.own["rights"] < 0.25)
    return shown
