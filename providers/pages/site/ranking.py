"""Ranking a site's pages for some words, by what its lists and links say of them. No page need have been read."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import log
from typing import NamedTuple
from urllib.parse import unquote

from pinned_http import Deadline

from ..markdown.terms import terms_of
from .relevance import COMMON, weight_of

_ENDINGS = ("", "s", "es", "e", "ed", "ing")
_SHORT_TERM = 3  # characters. So short a term counts only as a whole word.
_MANY_WORDS = 25  # In a text of so many, a match counts half.

# What a match is worth, where a whole word in the mention itself is worth 1.
_START_OF_A_WORD = 0.6
_INSIDE_A_WORD = 0.3
_AROUND = 0.6  # in the page's own name
_ELSEWHERE = 0.3  # in another place on the page

_EXACT = 1.7  # a factor for a text or an anchor that is just the words

_Matches = dict[str, float]  # how well a text matches each term that it has


class Mention(NamedTuple):
    """One thing that the site says of a page, or of a place in it."""

    page: str
    fragment: str
    text: str
    weight: float = 1


@dataclass(slots=True)
class _Page:
    in_name: _Matches  # in its URL, and in the mentions of the page as a whole
    anywhere: _Matches = field(default_factory=dict)
    mentions: list[tuple[Mention, _Matches]] = field(default_factory=list)


def best_mentions(mentions: Iterable[Mention], query: str, deadline: Deadline) -> list[tuple[float, Mention]]:
    """Give the best mention of each page that has any of the words, with its score, best first."""
    terms = terms_of(query)
    terms = [term for term in terms if term not in COMMON] or terms
    names = {name.strip(".") for name in re.findall(r"[\w.]+", query.lower())} - {""}
    pages = _pages_of(mentions, terms, deadline)
    rarity = {}
    for term in terms:
        pages_with_it = sum(term in page.anywhere for page in pages)
        rarity[term] = log(1 + len(pages) / (pages_with_it + 0.5))

    scored = []
    for page in pages:
        if not page.anywhere:
            continue
        for mention, matches in page.mentions:
            score = _relevance(page, mention, matches, rarity) * mention.weight * _factor(mention, terms, names)
            scored.append((score, mention))
    best: dict[str, tuple[float, Mention]] = {}
    for score, mention in sorted(scored, key=_order):
        best.setdefault(mention.page, (score, mention))
    return list(best.values())


def _order(scored: tuple[float, Mention]) -> tuple[float, bool, int, Mention]:
    """Of two that score alike, one with a text comes first, and then the one with the shorter URL."""
    score, mention = scored
    return -score, not mention.text, len(mention.page), mention


def _pages_of(mentions: Iterable[Mention], terms: list[str], deadline: Deadline) -> list[_Page]:
    pages: dict[str, _Page] = {}
    for mention in mentions:
        deadline.remaining()
        if mention.page not in pages:
            path = mention.page.split("/", 3)[-1]
            pages[mention.page] = _Page(in_name=_matches(terms, unquote(path)))
        page = pages[mention.page]
        matches = _matches(terms, f"{mention.text} {unquote(mention.fragment)}")
        if not mention.fragment:
            page.in_name = _best_of([page.in_name, matches])
        page.mentions.append((mention, matches))
    for page in pages.values():
        page.anywhere = _best_of([page.in_name, *(matches for _, matches in page.mentions)])
    return list(pages.values())


def _relevance(page: _Page, mention: Mention, matches: _Matches, rarity: dict[str, float]) -> float:
    own = page.in_name
    if mention.fragment:
        own = matches
    by_term = []
    for term, best_on_the_page in page.anywhere.items():
        direct = max(own.get(term, 0), _ELSEWHERE * best_on_the_page)
        around = _AROUND * page.in_name.get(term, 0)
        if term in own:
            around /= 2
        by_term.append(rarity[term] * (direct + around))
    # All mentions of a page as a whole score alike so far. This picks the one whose own text matches best.
    tie_breaker = sum(matches.values()) / 1000
    return sum(by_term) + tie_breaker


def _factor(mention: Mention, terms: list[str], names: set[str]) -> float:
    is_its_name = re.findall(r"\w+", mention.text.lower()) == re.findall(r"\w+", terms[0])
    # In a longer query, a plain word may be an anchor by chance. A name such as `os.path` is not.
    is_its_anchor = mention.fragment.lower() in names and (len(terms) < 3 or not mention.fragment.isalpha())
    return _EXACT ** (is_its_name + is_its_anchor) * weight_of(mention.page)


def _matches(terms: list[str], text: str) -> _Matches:
    """A whole word counts for more than the start of one, and a short text for more than a long one."""
    lower = text.lower()
    present = [term for term in terms if term in lower]
    if not present:
        return {}
    # A name such as `readPage` or `read_page` is a word, and so is each of its parts.
    parts = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    spaced = " ".join(["", *parts, *re.findall(r"\w+", lower), ""])
    brevity = 1 / (1 + len(set(parts)) / _MANY_WORDS)
    matches = {}
    for term in present:
        if not term.isascii() or any(f" {term}{ending} " in spaced for ending in _ENDINGS):
            matches[term] = brevity
        elif len(term) <= _SHORT_TERM:
            continue
        elif f" {term}" in spaced:
            matches[term] = brevity * _START_OF_A_WORD
        else:
            matches[term] = brevity * _INSIDE_A_WORD
    return matches


def _best_of(matches: list[_Matches]) -> _Matches:
    best: _Matches = {}
    for each in matches:
        for term, weight in each.items():
            best[term] = max(weight, best.get(term, 0))
    return best
