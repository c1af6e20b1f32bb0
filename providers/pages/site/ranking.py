"""Ranking a site's pages for some words, by what its lists and links say of them. No page need have been read."""

import re
from collections import defaultdict
from collections.abc import Iterable
from math import log
from typing import NamedTuple
from urllib.parse import unquote

from pinned_http import Deadline

from ..markdown.terms import terms_of

_COMMON = frozenset(
    "a an and are be by can do does for from how i in is it my of on or the to use what when with".split()
)
_AROUND, _ELSEWHERE = 0.6, 0.3  # for a word in the page's own name, and in another of its places
_EXACT, _HISTORY = 1.7, 0.7  # for a text that is just the words, and for release notes, which mention everything
_OF_HISTORY = re.compile(r"(?i)/(whats-?new|change-?log|release[-_]?notes)\b")


class Mention(NamedTuple):
    """One thing that the site says of a page, or of a place in it."""

    page: str
    fragment: str
    text: str
    weight: float = 1


def best_mentions(mentions: Iterable[Mention], query: str, deadline: Deadline) -> list[Mention]:
    """Give the best mention of each page that has any of the words, best first."""
    terms = terms_of(query)
    terms = [term for term in terms if term not in _COMMON] or terms
    names = {name.strip(".") for name in re.findall(r"[\w.]+", query.lower())} - {""}
    by_page: dict[str, list[tuple[Mention, dict[str, float]]]] = defaultdict(list)
    named: dict[str, dict[str, float]] = {}
    for mention in mentions:
        deadline.remaining()
        if mention.page not in named:
            named[mention.page] = _matches(terms, unquote(mention.page.split("/", 3)[-1]))
        found = _matches(terms, f"{mention.text} {unquote(mention.fragment)}")
        if not mention.fragment:
            named[mention.page] = _best_of([named[mention.page], found])
        by_page[mention.page].append((mention, found))
    anywhere = {page: _best_of([named[page], *(found for _, found in each)]) for page, each in by_page.items()}
    rarity = {term: log(1 + len(by_page) / (sum(term in each for each in anywhere.values()) + 0.5)) for term in terms}

    def score(mention: Mention, found: dict[str, float]) -> float:
        name, others = named[mention.page], anywhere[mention.page]
        own = found if mention.fragment else name
        total = sum(
            rarity[term]
            * (max(own.get(term, 0), _ELSEWHERE * others[term]) + _AROUND * name.get(term, 0) / (1 + (term in own)))
            for term in others
        )
        is_its_name = re.findall(r"\w+", mention.text.lower()) == re.findall(r"\w+", terms[0])
        is_its_anchor = mention.fragment.lower() in names and (len(terms) < 3 or not mention.fragment.isalpha())
        factor = _EXACT ** (is_its_name + is_its_anchor) * (_HISTORY if _OF_HISTORY.search(mention.page) else 1)
        return (total + sum(found.values()) / 1000) * mention.weight * factor

    scored = ((score(*pair), pair[0]) for page, each in by_page.items() if anywhere[page] for pair in each)
    best: dict[str, Mention] = {}
    for _, mention in sorted(scored, key=lambda pair: (-pair[0], not pair[1].text, len(pair[1].page), pair[1])):
        best.setdefault(mention.page, mention)
    return list(best.values())


def _matches(terms: list[str], text: str) -> dict[str, float]:
    """A whole word counts for more than the start of one, and a short text for more than a long one."""
    lower = text.lower()
    if not (present := [term for term in terms if term in lower]):
        return {}
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    spaced, brevity = " ".join(["", *words, *re.findall(r"\w+", lower), ""]), 1 / (1 + len(set(words)) / 25)
    found = {}
    for term in present:
        whole = any(f" {term}{ending} " in spaced for ending in ("", "s", "es", "e", "ed", "ing")) or not term.isascii()
        if whole or len(term) > 3:
            found[term] = brevity * (1 if whole else 0.6 if f" {term}" in spaced else 0.3)
    return found


def _best_of(matches: list[dict[str, float]]) -> dict[str, float]:
    best: dict[str, float] = {}
    for each in matches:
        for term, weight in each.items():
            best[term] = max(weight, best.get(term, 0))
    return best
