"""The styles that an element has before the page's own: the browser's, and those of well-known class names."""

import re
from collections.abc import Callable, Iterator

from ...tree import ElementNode
from .element_index import ElementIndex
from .values import colour

_NONE, _FOR_SCREEN_READERS = "display:none", "position:absolute;clip:rect(0,0,0,0)"
_BY_CLASS = {
    **dict.fromkeys(("hidden", "hide", "d-none", "is-hidden"), _NONE),
    **dict.fromkeys(("sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text"), _FOR_SCREEN_READERS),
}
_BY_ANY_TAG = "[hidden], [popover], [color], [bgcolor], [text]"
_OF_NO_SIZE = ", ".join(f"[{side}='{size}']" for side in ("width", "height") for size in ("0", "1", "0px", "1px"))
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

    def __init__(self, index: ElementIndex, is_defined: Callable[[str], bool], *, guesses_classes: bool) -> None:
        used = [name for name in _BY_CLASS if guesses_classes and index.with_key(f".{name}")]
        self._classes = [name for name in used if not is_defined(f".{name}")]
        nodes = index.document.select(_BY_ANY_TAG)
        nodes += (node for tag in ("dialog", "noembed", "noframes") for node in index.with_key(tag))
        nodes += (node for tag in ("img", "iframe") for node in index.with_key(tag) if node.matches(_OF_NO_SIZE))
        nodes += (node for name in self._classes for node in index.with_key(f".{name}"))
        # The elements whose default style may hide them, in the order of the page
        self.may_hide = dict.fromkeys(filter(set(nodes).__contains__, index.nodes))

    def of(self, node: ElementNode) -> str:
        tag = node.tag
        get = node.attr
        styles = [_BY_TAG.get(tag, "")]
        if tag == "a" and get("href") is not None:
            styles.append("color:#00e")
        elif tag in _BY_ATTRIBUTE:
            for attribute, name in _BY_ATTRIBUTE[tag].items():
                if value := get(attribute):
                    styles.append(f"{name}:{_legacy(name, value)}")
            if get("background"):
                styles.append("background-image:url()")
        if node in self.may_hide:
            styles += self._ways_of_hiding(node)
        return ";".join(styles)

    def _ways_of_hiding(self, node: ElementNode) -> Iterator[str]:
        is_closed = node.attr("open") is None if node.tag == "dialog" else node.attr("popover") is not None
        hidden = node.attr("hidden")
        if is_closed or (hidden is not None and hidden.lower() != "until-found"):
            yield _NONE
        classes = node.attr("class") or ""
        if not _SHOWN_WHEN_WIDE.search(classes):
            yield from (_BY_CLASS[name] for name in classes.split() if name in self._classes)


def _legacy(name: str, value: str) -> str:
    """An attribute may spell a colour without its `#`."""
    value = re.sub(r"[^#\w%.]", "", value[:40]).lower()
    return f"#{value}" if "color" in name and not colour(value) else value
