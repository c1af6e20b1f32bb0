"""Whether an `@container` holds for an element. Nothing is laid out, so often only a bound on a width is known."""

import re
from collections.abc import Callable

from ...tree import Element
from .conditions import holds_at_width
from .declarations import Style
from .values import WIDTH, length

_PRELUDE = re.compile(r"(?s)(?:(?!not\b)([\w-]++)(?!\())?\s*(.*)")
_NARROWEST = 100.0  # pixels, for a container whose width is not known


def holds_for(prelude: str, element: Element, style_of: Callable[[Element], Style]) -> bool | None:
    """It is `None` if that depends on the layout."""
    parts = _PRELUDE.match(prelude.lower())
    assert parts is not None
    name, condition = parts.groups()
    if "style(" in condition or "scroll-state(" in condition:
        return None
    around = [style_of(ancestor) for ancestor in reversed(list(element.iterancestors()))]
    while around and not _is_container(around[-1], name):
        around.pop()
    if not around:
        return False
    widest, is_exact = _width_of(around)
    widths = [widest]
    if not is_exact:
        widths += [_NARROWEST + (widest - _NARROWEST) * step / 8 for step in range(8)]
    answers = {holds_at_width(condition, width) for width in widths}
    return answers.pop() if len(answers) == 1 else None


def _is_container(style: Style, name: str | None) -> bool:
    has_name = name is None or name in style.get("container-name", "").split()
    return has_name and "size" in style.get("container-type", "")


def _width_of(path: list[Style]) -> tuple[float, bool]:
    """Follow the boxes from the root down. Return the widest that the last can be, and whether it is just so wide."""
    width, is_exact = WIDTH, True
    is_in_a_row = False
    for style in path:
        own = length(style.get("width", "auto"), width)
        if own is not None:
            is_exact = is_exact or "%" not in style["width"]
        elif is_in_a_row or style.get("float", "none") != "none" or style.get("position") in ("absolute", "fixed"):
            is_exact = False
        limit = length(style.get("max-width", "none"), width)
        width = min(width if own is None else own, WIDTH * 10 if limit is None else limit)
        is_in_a_row = any(word in style.get("display", "") for word in ("flex", "grid", "table", "inline"))
    return width, is_exact
