"""The styles that an element has before the page's own: the browser's, and those of well-known class names."""

import re
from collections.abc import Container

from ...tree import Element
from .values import colour

_NONE, _FOR_SCREEN_READERS = "display:none", "position:absolute;clip:rect(0,0,0,0)"
_BY_CLASS = {
    **dict.fromkeys(("hidden", "hide", "d-none", "is-hidden"), _NONE),
    **dict.fromkeys(("sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text"), _FOR_SCREEN_READERS),
}
# The elements whose default style may hide them
MAY_HIDE = ", ".join([
    "[hidden], [popover], [color], [bgcolor], [text], dialog, noembed, noframes",
    *(f":is(img, iframe)[{side}='{size}']" for side in ("width", "height") for size in ("0", "1", "0px", "1px")),
    *(f".{name}" for name in _BY_CLASS),
])  # fmt: skip
_SHOWN_WHEN_WIDE = re.compile(
    r"(?:^|\s)(?:(?!max-|print:|dark:|2xl:)[^\s:]+:|d-(?:sm|md|lg|xl)-)!?(?:block|flex|grid|inline|table|contents|not-sr)"
)
_BY_TAG = {
    "noembed": _NONE, "noframes": _NONE, "mark": "color:black;background:yellow",
    "button": "color:black;background:#efefef",
}  # fmt: skip
_BY_ATTRIBUTE = {
    "font": {"color": "color"}, "body": {"text": "color", "bgcolor": "background-color"},
    **{tag: {"bgcolor": "background-color"} for tag in "table thead tbody tfoot tr td th marquee".split()},
    **{tag: {"width": "width", "height": "height"} for tag in ("img", "iframe")},
}  # fmt: skip


class DefaultStyles:
    """A class means what the page's rules say, if one defines it, or if all of the page's sheets have been read."""

    def __init__(self, defined: Container[str], *, guesses_classes: bool) -> None:
        self._defined = defined
        self._guesses_classes = guesses_classes

    def of(self, element: Element) -> str:
        tag = element.tag
        get = element.get
        styles = [_BY_TAG.get(tag, "")]
        if tag == "a" and get("href") is not None:
            styles.append("color:#00e")
        elif tag in _BY_ATTRIBUTE:
            for attribute, name in _BY_ATTRIBUTE[tag].items():
                if value := get(attribute):
                    styles.append(f"{name}:{_legacy(name, value)}")
            if get("background"):
                styles.append("background-image:url()")
        closed = get("open") is None if tag == "dialog" else get("popover") is not None
        if closed or get("hidden", "until-found").lower() != "until-found":
            styles.append(_NONE)
        classes = get("class")
        if classes and self._guesses_classes and _may_hide(classes) and not _SHOWN_WHEN_WIDE.search(classes):
            guessed = [name for name in classes.split() if name in _BY_CLASS and f".{name}" not in self._defined]
            styles += [_BY_CLASS[name] for name in guessed]
        return ";".join(styles)


def _may_hide(classes: str) -> bool:
    # Speed: looking for a part of each name is quicker than splitting.
    named = "hid" in classes or "d-none" in classes or "r-only" in classes or "-reader-" in classes
    return named and not _BY_CLASS.keys().isdisjoint(classes.split())


def _legacy(name: str, value: str) -> str:
    """An attribute may spell a colour without its `#`."""
    value = re.sub(r"[^#\w%.]", "", value[:40]).lower()
    return f"#{value}" if "color" in name and not colour(value) else value
