"""What an element's tag, classes, id and role say that it is."""

import re
from enum import IntFlag
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from ..text_cache import cached_by_text
from .cues import ENGLISH_NAMES

Names = tuple[str, ...]  # its tag after a "<", and then the words of its attributes


class Within(IntFlag):
    """What a box is, or is inside."""

    MAIN = 1
    ARTICLE = 2
    NAV = 4
    ASIDE = 8
    HEADER = 16
    FOOTER = 32
    FORM = 64
    LIST = 128
    TABLE = 256
    QUOTE = 512
    FIGURE = 1024
    HIDDEN = 2048
    DIALOG = 4096
    NOTE = 8192
    FURNITURE = 16384  # named as a menu, a cookie notice or the like
    DETAILS = 32768
    REMARKS = 65536  # named as readers' comments
    TRIMMINGS = 131072  # named as a teaser, a share bar, an author's box or the like


_BY_TAG = {
    "main": Within.MAIN, "article": Within.ARTICLE, "nav": Within.NAV, "aside": Within.ASIDE, "header": Within.HEADER,
    "footer": Within.FOOTER, "form": Within.FORM, "ul": Within.LIST, "ol": Within.LIST, "dl": Within.LIST,
    "table": Within.TABLE, "blockquote": Within.QUOTE, "figure": Within.FIGURE, "dialog": Within.DIALOG,
    "details": Within.DETAILS, "search": Within.NAV,
}  # fmt: skip
_BY_ROLE = {
    "main": Within.MAIN, "article": Within.ARTICLE, "complementary": Within.ASIDE, "banner": Within.HEADER,
    "contentinfo": Within.FOOTER, **dict.fromkeys(("navigation", "menu", "menubar", "search"), Within.NAV),
    **dict.fromkeys(("dialog", "alertdialog", "tooltip"), Within.DIALOG),
}  # fmt: skip
_NOTES = frozenset(
    "note notes warning caution danger important tip hint admonition callout footnote footnotes endnote endnotes "
    "factbox sidenote marginnote seealso versionadded versionchanged deprecated".split()
)
_FURNITURE = frozenset(
    "nav navbar navigation menu footer breadcrumb breadcrumbs sidebar cookie cookies consent".split()
)
_TRIMMINGS = frozenset(
    "share shares sharing sharedaddy shariff social related relatedposts recommended recommendations teaser teasers "
    "promo newsletter subscribe signup bio authorbox tags pagination pager advert advertisement ads sponsored".split()
)
_BY_NAME = (
    (Within.NOTE, _NOTES), (Within.FURNITURE, _FURNITURE), (Within.TRIMMINGS, _TRIMMINGS),
    (Within.REMARKS, frozenset({"comment", "comments", "respond"})),
)  # fmt: skip
_NAMED = frozenset[str]().union(*(names for _, names in _BY_NAME))
MARGIN_NAMES = _FURNITURE | _TRIMMINGS
# An element with one of these may hold the page's own title, author or date.
_CREDITS = frozenset(
    "<h1 <time <address author authors byline writer date published pubdate posted postdate dateline "
    "meta time timestamp created updated modified lastmod".split()
)
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
# A class that starts so says what an element is about, and not what it is.
_ABOUT = tuple(f"{word}{sign}" for word in ("category", "tag", "has", "with", "without", "no") for sign in "-_")
_MAX_WORDS = 24
# So many characters of each attribute count. A page may put whole styles or data in one.
_MAX_CLASSES, _MAX_ID, _MAX_ROLE, _MAX_OTHER = 300, 80, 40, 100


class Naming(NamedTuple):
    names: Names
    within: int  # flags of `Within`. Speed: arithmetic on the enum itself is slow.
    may_be_a_credit: bool


def naming_of(tag: str, classes: str, name: str = "", role: str = "", other: str = "") -> Naming:
    return _naming_of(tag, classes[:_MAX_CLASSES], name[:_MAX_ID], role[:_MAX_ROLE], other[:_MAX_OTHER])


def flags_of(names: Names) -> int:
    """The classes of a `body` say what the page has, and not what all of it is."""
    if names[0] == "<body" or _NAMED.isdisjoint(names):
        return 0
    return sum(int(flag) for flag, known in _BY_NAME if not known.isdisjoint(names))


# Speed: a site uses the same few classes again and again.
@lru_cache(maxsize=4096)
def _naming_of(tag: str, classes: str, name: str, role: str, other: str) -> Naming:
    words = [*_words_of(f"{name} {role} {other}")] if name or role or other else []
    for each in classes.split():
        words += _words_of_class(each)
    names = (f"<{tag}", *islice(dict.fromkeys(words), _MAX_WORDS))
    within = flags_of(names) | int(_BY_TAG.get(tag, 0)) | int(_BY_ROLE.get(role, 0))
    return Naming(names, within, not _CREDITS.isdisjoint(names))


def _words_of(text: str) -> Names:
    words = " ".join(_WORD.findall(text)).lower().split()
    return tuple(map(ENGLISH_NAMES.get, words, words))


@cached_by_text
def _words_of_class(name: str) -> Names:
    return () if name.startswith(_ABOUT) else _words_of(name)
