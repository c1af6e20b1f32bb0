"""What a site sets in and around its articles: teasers, share bars, authors' boxes, credits and consent text.

These cost few words, so the model learns little of them. A reader still trips over each one.
"""

import numpy as np

from .dom import HEADINGS
from .features import Floats, Mask, Measures

# A small box of these names goes, whatever the model thinks of it.
_NEVER = frozenset(
    "share sharing sharedaddy shariff newsletter bio authorbox relatedposts consent gdpr advert advertisement".split()
)
# In an article, these go unless the model is sure of them.
_SELDOM = frozenset(
    "author authors byline social subscribe signup related recommended teaser teasers promo cta credit credits tags "
    "comment comments respond cookie cookies".split()
)
_SURE, _SMALL = 0.8, 0.25
_SHORT, _SOME_PROSE = 200, 600  # characters
# The share of a short block's words that must be cues of one kind.
_CUED = {"sharing": 0.2, "advertising": 0.25, "byline": 0.1, "rights": 0.1, "remarks": 0.2, "subscription": 0.07}


def trimmings_in(page: Measures, keep: Mask, chrome: Mask, chance: Floats, *, in_article: bool) -> Mask:
    own, kept, count = page.own, keep * page.size, np.array(list(map(len, page.words)))
    # On a page about consent or newsletters, those are the content.
    small = (page.total(kept) < _SMALL * kept.sum()) & (page.total(own["of_title"] > 0.6) == 0)
    found = _named(page, _NEVER, small)
    if (kept * ~chrome * (1 - own["linked"]) * (page.size > 80)).sum() > _SOME_PROSE:
        found |= chrome & (own["linked"] > 0.5)  # however many links a margin has, they do not make the page a list
    if not in_article:
        return found
    short, shown = page.size < _SHORT, page.tagged("pre") | _framed_or_captioned(page)
    doubtful = _named(page, _SELDOM, small) | (own["consent"] * count > 1.5)
    for cue, least in _CUED.items():
        doubtful |= short & (own[cue] >= least) & ~page.tagged(*HEADINGS)
    doubtful |= (own["linked"] > 0.9) & page.tagged("p", "div")
    # The date stands above the first paragraph, and links to other articles below the last.
    long, text = keep & (page.size > 120), keep & (own["linked"] < 0.7) & ~page.tagged(*HEADINGS)
    doubtful |= (np.cumsum(long) == 0) & (own["dated"] > 0) & (count < 9) & ~page.tagged("h1")
    doubtful |= np.cumsum(text[::-1])[::-1] == 0
    # Such as "Read also: ...", which an editor has typed among the paragraphs.
    pointer = short & (own["teaser"] > 0) & (own["linked"] > 0.5) & page.tagged("p", "div")
    pointer &= np.array([":" in text[:40] or "：" in text[:40] for text in page.layout.texts])
    return found | (((doubtful & (chance < _SURE)) | pointer) & ~shown) if long.any() else found


def _named(page: Measures, names: frozenset[str], small: Mask) -> Mask:
    return page.within_any(small & np.array([not names.isdisjoint(each) for each in page.layout.names]))


def _framed_or_captioned(page: Measures) -> Mask:
    boxes = [names[0] == "<figcaption" or "caption" in names or names[1:2] == ("frame",) for names in page.layout.names]
    # A caption that opens with such a word as "Photo" may be only a credit.
    shown: Mask = page.within_any(np.array(boxes)) & (page.own["rights"] < 0.25)
    return shown
