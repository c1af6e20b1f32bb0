"""A page that shows next to nothing may have its text in a `noscript`, or in a wrapper that a script will show."""

import re
from collections.abc import Container, Iterator

from ..tree import Element, words
from .disclosures import names_of

_LITTLE = 200  # characters
_CHROME_COUNTS_LESS = 20  # times
_NOT_PROSE = frozenset("a nav header footer aside button label script style template noscript svg select title".split())
_CHROME = frozenset("nav navbar menu header footer cookie cookies consent loader loading preloader spinner".split())
_NOTICE = re.compile(r"(?i)\bloading\b|please wait|javascript|cookies|©")
_PROSE_TAGS = frozenset({"p", "pre", "li", "td", "h1", "blockquote"})


class VisibleText:
    """What a page shows, apart from its links, its chrome and its requests to wait."""

    def __init__(self, body: Element, hidden: Container[Element]) -> None:
        self._size = 0
        self._tags = set[object]()
        for element, text, is_chrome in _texts(body, hidden):
            if is_chrome:  # it counts a little, since a whole page may be in a box that is named after its header
                self._size += len(text) // _CHROME_COUNTS_LESS
            elif len(text) > _LITTLE or not _NOTICE.search(text):
                self._size += len(text)
                self._tags |= {each.tag for each in (element, *element.iterancestors(*_PROSE_TAGS))}
            if self._size >= _LITTLE:
                break

    @property
    def is_scant(self) -> bool:
        return self._size < _LITTLE

    def is_placeholder_for(self, element: Element) -> bool:
        """Whether the element, and not what is shown, is the page."""
        if not self.is_scant:
            return False
        size = len(words(element))
        parts = sum(1 for _ in element.iter("p", "li", "tr", "br", "h2", "pre", "div"))
        if element.tag in ("p", "div"):  # it has counted itself
            parts -= 1
        if self._size < _LITTLE / 4 and self._tags.isdisjoint(_PROSE_TAGS):
            if _has_main_content(element) and parts > 0:
                return True
            return size > _LITTLE and (parts > 1 or element.tag == "noscript")
        # The page does say something, so the element needs stronger evidence.
        is_much_longer = size > max(_LITTLE, 10 * self._size)
        return _has_main_content(element) and parts > 2 and is_much_longer and "h1" not in self._tags


def _has_main_content(element: Element) -> bool:
    return next(element.iter("h1", "main", "article"), None) is not None


def _texts(
    element: Element, hidden: Container[Element], is_chrome: bool = False
) -> Iterator[tuple[Element, str, bool]]:
    if text := (element.text or "").strip():
        yield element, text, is_chrome
    for child in element:
        if not (child.tag in _NOT_PROSE or child in hidden):
            yield from _texts(child, hidden, is_chrome or _is_chrome(child))
        if text := (child.tail or "").strip():
            yield element, text, is_chrome


def _is_chrome(element: Element) -> bool:
    """A wrapper of the whole page may be named after its menu."""
    return not _CHROME.isdisjoint(names_of(element)) and not _has_main_content(element)
