"""An API's reference sets each method beside its path. They become one line, with a space between them."""

import re
from itertools import islice, pairwise

from ..tree import BLOCKS, Element, become, elements_at, select, words

_METHODS = "GET POST PUT PATCH DELETE DEL HEAD OPTIONS TRACE".split()
_PATH = r"(?:/|https?://|\{\w+\}/)"
OPERATION = re.compile(rf"(?:{'|'.join(_METHODS)}) {_PATH}")
_STARTS_A_PATH = re.compile(_PATH)
# Many pages write it in lower case, and have a style make capitals of that.
_SPELLINGS = " ".join([*_METHODS, *map(str.lower, _METHODS), *map(str.title, _METHODS)])
_BADGES = (
    "descendant::*[not(*)][string-length() < 60][string-length(normalize-space()) > 2]"
    f"[contains(' {_SPELLINGS} ', concat(' ', normalize-space(), ' '))][not(ancestor::pre or ancestor::code)]"
)
# Speed: a page's text is first searched backwards, from each slash or brace, since those are few and its letters many.
_BACKWARDS = re.compile(rf"[/{{](?::s?ptth)?\s*+(?i:{'|'.join(method[::-1] for method in _METHODS)})")
_PICTURES = ", ".join(f"img[alt={method} i]" for method in _METHODS)
_LONGEST_PATH = 200
_WRAPPERS = 3  # around a method, at most
_CELLS = ("td", "th", "li", "dt", "dd")


def name_badges(body: Element) -> None:
    """A method may be a picture. Call this before pictures are dropped."""
    for picture in select(body, _PICTURES):
        if _STARTS_A_PATH.match((picture.tail or "").strip() or "".join(map(words, islice(picture.itersiblings(), 1)))):
            become(picture, "span", picture.get("alt"))


def rewrite(body: Element) -> None:
    if not _BACKWARDS.search(body.text_content()[::-1]):
        return
    for badge in elements_at(body, _BADGES):
        method = words(badge).upper()
        if method in _METHODS:
            _join(badge, method)


def _join(badge: Element, method: str) -> None:
    for _ in range(_WRAPPERS + 1):
        following, parent = badge.getnext(), badge.getparent()
        if badge.tag in _CELLS or parent is None or words(badge).upper() != method:
            return
        if badge.tail and not badge.tail.isspace():
            if _STARTS_A_PATH.match(badge.tail):
                badge.tail = f" {badge.tail}"
            return
        if following is not None:
            if _STARTS_A_PATH.match(words(following)):
                become(badge, "span", None)
                _join_segments(following)
                _put_before_the_text(following, f"{method} ")
            return
        badge = parent


def _join_segments(path: Element) -> None:
    """Each part of a path, and each slash, may be a box of its own."""
    parts = [text.strip() for text in path.itertext() if text.strip()]
    is_parted = all(left.endswith("/") or right.startswith("/") for left, right in pairwise(parts))
    if len(parts) > 2 and is_parted and " " not in "".join(parts) and sum(map(len, parts)) < _LONGEST_PATH:
        for inner in path.iterdescendants(*BLOCKS):
            inner.tag = "span"
        for inner in path.iter():
            inner.text = (inner.text or "").strip()
            if inner != path:
                inner.tail = (inner.tail or "").strip()


def _put_before_the_text(element: Element, text: str) -> None:
    """It goes into the innermost box, so that it is on the line of that text."""
    while len(element) and not (element.text or "").strip() and element.tag not in ("code", "a", "pre"):
        element = next((child for child in element if words(child)), element[0])
    element.text = text + (element.text or "").lstrip()
