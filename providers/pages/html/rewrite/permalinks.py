"""The mark that a page puts beside a heading, so that one can link to it, is no part of the heading."""

import re

from ..tree import HEADINGS, Element, elements_at, words

_MARKS = frozenset("¶#§🔗⚓\uf0c1")
_NAMED = re.compile(r"(?i)anchor|permalink|header-?link|hash|editsection")
_SAYS_SO = re.compile(r"(?i)\W*(?:(?:perma(?:nent )?)?link(?: to .*| for .*)?|anchor|edit|edit source)?\W*")


def remove(body: Element) -> None:
    """The emptied link stays, because its target may be the heading's only anchor."""
    for heading in body.iter(*HEADINGS, "dt"):
        for inner in list(heading.iterdescendants("a", "span", "button")):
            if _is_permalink(inner, heading):
                _empty(inner)
    for link in elements_at(body, "descendant::a[contains(@href, '#')][string-length() < 9]"):
        if words(link).strip("\u200b") in _MARKS and next(link.iterancestors("code", "pre"), None) is None:
            _empty(link)


def _is_permalink(element: Element, heading: Element) -> bool:
    if _NAMED.search(element.get("class", "")):
        text = words(element)[:200]
        # Some pages make the whole heading the link, and a heading may be "Link" or "Edit".
        return _SAYS_SO.fullmatch(text) is not None and text != words(heading)
    # In a signature, an operator can be a link to its definition.
    if heading.tag == "dt" or not (element.tag == "button" or element.get("href", "").startswith("#")):
        return False
    is_icon = len(element) == 1 and "material-" in element[0].get("class", "") and words(element) == words(element[0])
    return is_icon or re.fullmatch(r"[^\w\x00-\x7f]{1,3}|\[?[#¶]+\]?", words(element)) is not None


def _empty(element: Element) -> None:
    element.text = None
    for inner in element.iterdescendants():
        inner.text = inner.tail = None
