"""Weighing what is known of a site's pages: what its links, its lists and its index say, and their own text."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from math import log
from typing import NamedTuple

from pinned_http import Deadline

from ..markdown.outline import Heading
from ..markdown.sections import sections, url_at
from .ranking import Mention, best_mentions
from .relevance import Scorer, of_a_page, stem_of, weight_of, words_of
from .search_indexes import Found

# The best page by each kind of evidence gets so much, and the others their share of that.
_BY_MENTIONS, _BY_MENTIONS_BESIDE_AN_INDEX, _BY_THE_INDEX, _BY_THE_TEXT = 1.0, 0.3, 1.0, 1.5
_BY_ITS_NAME = 2.5
_OUTSIDE_THE_FOLDER = 0.5
_MOST_TEXT = 400_000  # characters of one page
_LINK = re.compile(r"\[[^\[\]]{0,500}+\]\([^\s()]*+\)")
_LIST_OF_LINKS = re.compile(rf"(?m)^[ >*\d.|-]*+(?:{_LINK.pattern}[ ,;|·]*+)++$")
_TARGET = re.compile(r"\]\([^\s()]*+\)")


class SectionText(NamedTuple):
    fragment: str
    heading: str
    place: str  # the headings above it
    text: str


def sections_in(markdown: str, outline: Sequence[Heading], title: str) -> tuple[SectionText, ...]:
    """A menu or a table of contents says what other pages are about, so such lines are left out."""
    found = []
    for start, end, path in sections(markdown, outline):
        if start < _MOST_TEXT:
            *above, heading = [each.text for each in path] or [title]
            text = _TARGET.sub(" ", _LIST_OF_LINKS.sub("", markdown[start : min(end, _MOST_TEXT)]))
            found.append(SectionText(url_at("", path)[1:], heading, " ".join(above), text))
    return tuple(found)


class Evidence:
    def __init__(self, words: str) -> None:
        self._words = words
        self._by_the_index: list[tuple[float, Mention]] = []
        self._named: list[tuple[float, Mention]] = []
        self._rarities: dict[str, float] = {}
        self._texts: dict[str, Sequence[SectionText]] = {}
        self.searched = 0  # pages, by the index

    def add_index(self, found: list[tuple[str, Found]], rarities: dict[str, float], searched: int, folder: str) -> None:
        self._rarities, self.searched = rarities, searched
        for url, each in found:
            worth = each.worth * (1 if url.startswith(folder) else _OUTSIDE_THE_FOLDER)
            if each.is_named:
                self._named.append((each.worth, Mention(url, each.anchor, each.title)))
            else:
                self._by_the_index.append((worth, Mention(url, each.anchor, each.title)))

    def add_text(self, page: str, own: Sequence[SectionText]) -> None:
        self._texts[page] = own

    def best(self, mentions: list[Mention], deadline: Deadline, as_shown: Callable[[str], str] = str) -> list[Mention]:
        """Give each page that has any of the words, at its best section, the best first.

        If the mentions have been scrubbed, `as_shown` does the same to a page's URL.
        """

        def alike(scored: list[tuple[float, Mention]]) -> list[tuple[float, Mention]]:
            return [(score, mention._replace(page=as_shown(mention.page))) for score, mention in scored]

        kinds = [
            (_BY_ITS_NAME * max((worth for worth, _ in self._named), default=0), alike(self._named)),
            (_BY_THE_TEXT, alike(self._by_the_text(deadline))),
            (_BY_THE_INDEX, alike(self._by_the_index)),
            (
                _BY_MENTIONS_BESIDE_AN_INDEX if self.searched else _BY_MENTIONS,
                best_mentions(mentions, self._words, deadline),
            ),
        ]
        totals: dict[str, float] = {}
        places: dict[str, tuple[float, Mention]] = {}
        for weight, scored in kinds:
            highest = max((score for score, _ in scored), default=0) or 1
            for score, mention in scored:
                share = weight * score / highest
                totals[mention.page] = totals.get(mention.page, 0) + share
                if mention.page not in places or share > places[mention.page][0]:
                    places[mention.page] = share, mention
        return [places[page][1] for page in sorted(totals, key=lambda page: -totals[page])]

    def _by_the_text(self, deadline: Deadline) -> list[tuple[float, Mention]]:
        scorer, scored = Scorer(self._rarities or self._rarities_in_the_texts(deadline)), []
        for page, own in self._texts.items():
            deadline.remaining()
            worths = [scorer.worth_of(*each[1:]) for each in own]
            if any(worths):
                best = own[worths.index(max(worths))]
                scored.append((of_a_page(worths) * weight_of(page), Mention(page, best.fragment, best.heading)))
        return scored

    def _rarities_in_the_texts(self, deadline: Deadline) -> dict[str, float]:
        stems = dict.fromkeys(map(stem_of, words_of(self._words)), 1.0)
        counter, every = Scorer(stems), [each for own in self._texts.values() for each in own]
        counts = Counter(stem for each in every if deadline.remaining() for stem in counter.counts_in(each.text))
        return {stem: log(2 + len(every) / (counts[stem] + 0.5)) for stem in stems}
