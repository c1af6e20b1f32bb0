"""Finding a page's own headline among its blocks. What the page declares only helps to find it."""

import re

import numpy as np

from .measures import LONG_BLOCK, Floats, Mask, Measures
from .names import Within

_WORD = re.compile(r"[^\W_]+")
_SEPARATOR = re.compile(r"\s[-–—·•»«>/~:]+\s|\s?(?:[|｜]|::)\s?")
_LONGEST = 300  # characters
_MAX_CANDIDATES = 200
_BY_TAG = {"h1": 3.7, "h2": 1.5, "h3": 1.0, "h4": 0.7}
_OF_A_TITLE = frozenset("title headline subject heading".split())
_OF_A_BANNER = frozenset("logo brand branding sitename sitetitle blogtitle".split())
_ELSEWHERE = Within.NAV | Within.FOOTER | Within.ASIDE | Within.DIALOG
_GOOD_ENOUGH = 2.4


def key_of(text: str) -> str:
    """Two texts with the same key say the same."""
    return " ".join(_WORD.findall(text.casefold()))


def headline_of(page: Measures) -> int | None:
    titles = _Titles(page)
    own = page.own
    may_be = (page.tagged("h1", "h2") | (own["in_title"] > 0.6)) & (own["wordless"] == 0) & (own["homeward"] < 0.9)
    prose = page.size * (1 - own["linked"]) * (page.size > LONG_BLOCK) * ~page.inside(_ELSEWHERE | Within.FURNITURE)
    prose_before = (np.cumsum(prose) - prose) / (prose.sum() + 1)
    # Where the banner has taken the `h1`, a lone `h2` is the headline.
    is_content = page.inside(Within.MAIN | Within.ARTICLE)
    is_the_only_h2 = page.tagged("h2") & is_content
    h1s = page.tagged("h1").sum()
    is_the_only_h2 &= is_the_only_h2.sum() == 1 and h1s > 0
    # So is the `h2` that opens the content, if no `h1` has any words.
    if not (page.tagged("h1") & (own["wordless"] == 0)).any():
        is_the_only_h2 = page.tagged("h2") & is_content & (np.cumsum(is_content) == 1)
    has_headings = page.tagged("h1", "h2").any()
    is_a_section = _names_a_section(page, titles, prose_before)
    best, best_score = None, _GOOD_ENOUGH
    for block in np.flatnonzero(may_be)[:_MAX_CANDIDATES].tolist():
        text = page.layout.texts[block]
        if len(text) > _LONGEST or (page.about.path_depth > 0 and is_the_sites_name(text, page)):
            continue
        likeness = titles.likeness(key_of(text))
        score = likeness + _by_markup(page, block) + 0.6 * is_the_only_h2[block] - 2 * prose_before[block]
        score -= 6 * is_a_section[block]
        if likeness >= 3 and not has_headings:  # as where a page is laid out in tables
            score += 1
        # Unless the title bears it out, a link leads to another page, and one `h1` of many heads only a part.
        if likeness < 2:
            score -= 1.5 * own["linked"][block] + 0.8 * (h1s > 2)
        if score > best_score:
            best, best_score = block, score
    return best


def _names_a_section(page: Measures, titles: "_Titles", prose_before: Floats) -> Mask:
    """A short `h1` may name the site or a part of it. The real headline then follows, before any prose."""
    found = np.zeros(len(page.size), bool)
    first, *others = np.flatnonzero(page.tagged("h1", "h2") & (prose_before == 0))[:_MAX_CANDIDATES].tolist() or [0]
    key = key_of(page.layout.texts[first])
    if key.count(" ") > 2 or page.within[first] & Within.ARTICLE:
        return found
    for block in others:
        other = key_of(page.layout.texts[block])
        if other == key or page.own["linked"][block] or page.within[block] & (_ELSEWHERE | Within.HIDDEN):
            continue
        is_the_articles = page.tagged("h1")[block] and page.within[block] & Within.ARTICLE and other.count(" ") > 2
        is_after_the_menu = page.inside(Within.NAV)[first:block].any() and not page.within[first] & Within.MAIN
        is_a_title = titles.has_as_a_part(other) or _is_the_title_of_an_article(page, block)
        found[first] |= bool(is_the_articles or (is_after_the_menu and is_a_title))
    return found


def _is_the_title_of_an_article(page: Measures, block: int) -> bool:
    is_named_so = not _OF_A_TITLE.isdisjoint(page.names_of(block))
    return bool(is_named_so and page.within[block] & Within.ARTICLE) and page.layout.tags.count("article") == 1


def copies_of_the_headline(page: Measures, keep: Mask) -> list[int]:
    """Pages repeat it in a breadcrumb, a bar that follows the reader, or a layout for telephones."""
    if page.headline is None:
        return []
    key = key_of(page.layout.texts[page.headline])
    is_above_the_text = np.cumsum(keep & (page.size > LONG_BLOCK)) == 0
    may_be = keep & (is_above_the_text | page.tagged("h1")) & ~page.tagged("pre", "dt", "td", "th")
    may_be &= abs(page.size - page.size[page.headline]) < 5
    may_be[page.headline] = False
    return [block for block in np.flatnonzero(may_be).tolist() if key_of(page.layout.texts[block]) == key]


def banners_of(page: Measures) -> list[int]:
    """Return the headings above the headline that are the site's name, and no part of the page."""
    headings = page.tagged("h1", "h2")[: page.headline]
    return [
        block
        for block in np.flatnonzero(headings)[:_MAX_CANDIDATES].tolist()
        if page.own["homeward"][block] > 0.9
        or _is_named_a_banner(page, block)
        or (page.headline is not None and _is_in_the_title(page, block))
    ]


def _is_in_the_title(page: Measures, block: int) -> bool:
    text = page.layout.texts[block]
    parts = (part for title in page.about.titles for part in _SEPARATOR.split(title))
    return is_the_sites_name(text, page) or key_of(text) in map(key_of, parts)


def _is_named_a_banner(page: Measures, block: int) -> bool:
    names = page.names_of(block)
    is_the_sites = "site" in names and not names.isdisjoint(("title", "name"))
    return not page.within[block] & Within.ARTICLE and (is_the_sites or not _OF_A_BANNER.isdisjoint(names))


def is_the_sites_name(text: str, page: Measures) -> bool:
    letters = key_of(text).replace(" ", "")
    site = page.about.site
    names = (*page.about.site_names, site, site.rpartition(".")[0])
    return any(letters == key_of(name).replace(" ", "") for name in names if name)


def _by_markup(page: Measures, block: int) -> float:
    box = page.boxes[block]
    within = int(page.within[block])
    score = _BY_TAG.get(page.layout.tags[box], 0) - 0.5 * page.own["linked"][block]
    if _is_named_a_banner(page, block):
        score -= 5
    elif not _OF_A_TITLE.isdisjoint(page.names_of(block)):
        score += 0.5
    if within & (Within.MAIN | Within.ARTICLE):
        score += 0.5
    elif within & Within.HEADER:
        score -= 0.8
    if within & _ELSEWHERE:
        score -= 2
    elif within & (Within.FURNITURE | Within.HIDDEN | Within.REMARKS | Within.TRIMMINGS):
        score -= 0.8
    if page.layout.tags[box] in ("li", "td", "th", "dt", "dd", "pre", "figcaption"):
        score -= 1.5
    return float(score)


class _Titles:
    """Most titles have the site's name at one end, after a separator."""

    def __init__(self, page: Measures) -> None:
        self._wholes: list[str] = []  # without the site's name, if that is known
        self._worth: dict[str, float] = {}  # of each part
        for title in page.about.titles:
            parts = [key_of(part) for part in _SEPARATOR.split(title)]
            own = [part for part in parts if part and not is_the_sites_name(part, page)]
            self._wholes.append(" ".join(own))
            for number, part in enumerate(own):
                worth = 1.0
                if part == max(own, key=len):
                    worth = 3.0
                elif number == 0:
                    worth = 2.5
                elif len(own) == len(parts) == number + 1:
                    worth = -1.5
                self._worth[part] = max(worth, self._worth.get(part, worth))

    def has_as_a_part(self, key: str) -> bool:
        return key in self._worth

    def likeness(self, key: str) -> float:
        if key in self._wholes and self._worth.get(key, 3) > 0:
            return 3.5 + (key.count(" ") > 1)
        if key in self._worth:
            return self._worth[key]
        words = set(key.split())
        best = 0.0
        for whole in self._wholes:
            if f" {key} " in f" {whole} " or (len(key) > 8 and key in whole):
                best = max(best, 0.8 + 2.5 * len(key) / len(whole))
            others = set(whole.split())
            shared = 2 * len(words & others) / (len(words) + len(others) + 1)
            best = max(best, 2 * shared + 2 * shared**4)
        return best
