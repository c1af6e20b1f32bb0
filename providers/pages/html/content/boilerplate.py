"""What a site sets in and around its articles: teasers, share bars, authors' boxes, credits and consent text.

These cost few words, so the model learns little of them. A reader still trips over each one.
"""

import re

import numpy as np

from ..tree import HEADINGS
from .discussions import DECLARED
from .features import Floats, Mask, Measures
from .layout import Within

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
_SURE, _SMALL = 0.8, 0.25
_SHORT, _SOME_PROSE = 200, 600  # characters
# The share of a short block's words that must be cues of one kind.
_CUED = {"sharing": 0.2, "advertising": 0.25, "byline": 0.1, "rights": 0.1, "remarks": 0.2, "subscription": 0.07}


def appendages_in(page: Measures, keep: Mask, forum: float) -> Mask:
    """Return the readers' comments and the teasers that follow an article, however much longer than it they are."""
    own, hints, remarks = page.own, page.about.hints, page.within & Within.REMARKS > 0
    prose = keep * ~remarks * page.size * (1 - own["linked"]) * (page.size > 80)
    is_declared = not _ARTICLES.isdisjoint(hints)
    if forum > (0.98 if is_declared else 0.3) or not DECLARED.isdisjoint(hints):
        return np.zeros(len(keep), bool)
    after = np.cumsum(prose) - prose > _SOME_PROSE / 1.5
    # A box whose heading says what it is, outside the `article` that has the title.
    cued = page.tagged("h2", "h3", "h4") & (own["teaser"] + own["remarks"] > 0.24) & (page.size < 40)
    cued &= (page.within & Within.ARTICLE == 0) & (page.within[page.tagged("h1")] & Within.ARTICLE).any()
    found: Mask = after & (remarks | page.within_any(cued[page.starts]))
    return found & (is_declared or not own["coded"].any())  # code has comments too


def trimmings_in(page: Measures, keep: Mask, chrome: Mask, chance: Floats, *, in_article: bool) -> Mask:
    own, kept, count = page.own, keep * page.size, np.array(list(map(len, page.words)))
    # On a page about consent or newsletters, those are the content.
    small = (page.total(kept) < _SMALL * kept.sum()) & (page.total(own["of_title"] > 0.6) == 0)
    small &= page.total(own["coded"]) == 0  # a manual may have an entry for `share()`
    found = page.within_any(small & page.named(_NEVER))
    if (kept * ~chrome * (1 - own["linked"]) * (page.size > 80)).sum() > _SOME_PROSE:
        # However many links a margin has, they do not make the page a list.
        found |= chrome & (own["linked"] > 0.5)
        found |= (own["passed_on"] > 0.3) & (own["sharing"] > 0)
        found |= _pointers(page) & (in_article or not own["coded"].any())
    if not in_article:
        return found
    short, shown = page.size < _SHORT, page.tagged("pre") | _framed_or_captioned(page)
    doubtful = page.within_any(small & page.named(_SELDOM)) | (own["consent"] * count > 1.5)
    for cue, least in _CUED.items():
        doubtful |= short & (own[cue] >= least) & ~page.tagged(*HEADINGS)
    doubtful |= (own["linked"] > 0.9) & page.tagged("p", "div")
    # The date stands above the first paragraph, and links to other articles below the last.
    long, text = keep & (page.size > 120), keep & (own["linked"] < 0.7) & ~page.tagged(*HEADINGS)
    doubtful |= (np.cumsum(long) == 0) & (own["dated"] > 0) & (count < 9) & ~page.tagged("h1")
    doubtful |= np.cumsum(text[::-1])[::-1] == 0
    portrait = (own["persons"] > 0) & (own["pictures"] > 0) & (np.cumsum(long[::-1])[::-1] <= 1) & (long.sum() > 3)
    return found | (((doubtful & (chance < _SURE)) | portrait) & ~shown) if long.any() else found


def _pointers(page: Measures) -> Mask:
    """Return such lines as "Read more: ...", which an editor has typed among the paragraphs."""
    found = (page.size < _SHORT) & (page.own["teaser"] > 0) & (page.own["linked"] > 0.5) & page.tagged("p", "div")
    for index in np.flatnonzero(found).tolist():
        found[index] = re.match(r"(?!See )[^:：]{1,40}[:：]", page.layout.texts[index]) is not None
    return found


def _framed_or_captioned(page: Measures) -> Mask:
    boxes = [names[0] == "<figcaption" or "caption" in names or names[1:2] == ("frame",) for names in page.layout.names]
    # A caption that opens with such a word as "Photo" may be only a credit.
    shown: Mask = page.within_any(np.array(boxes)) & (page.own["rights"] < 0.25)
    return shown
