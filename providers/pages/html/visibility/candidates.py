"""The elements to which a declaration applies that could hide something. Only their styles are worked out."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from lxml.html import HtmlElement

from . import boxes
from .css.budget import OverBudget
from .css.cascade import Cascade
from .css.declarations import FONT_SIZES, flat_colour
from .css.values import BLACK, FONT_SIZE, WHITE, WIDTH, Colour, colour, length

# What a declaration may hide. Those after the first two hide text only together with others around them.
_BOX, _TEXT, _MILD, _LIGHT_INK, _DARK_INK, _LIGHT_GROUND, _DARK_GROUND = (1 << bit for bit in range(7))
_INKS, _GROUNDS = ("color", "-webkit-text-fill-color"), ("background-color", "background-image")
_EFFECTS = ("opacity", "filter", "transform", "scale", "zoom", "translate", "rotate")
_FLAGS = {
    **dict.fromkeys("display content-visibility clip clip-path width height max-width max-height".split(), _BOX),
    **dict.fromkeys("line-height left right top bottom margin-left margin-right margin-top".split(), _BOX),
    **dict.fromkeys(_EFFECTS, _BOX | _TEXT | _MILD),
    **dict.fromkeys(("visibility", "text-indent"), _TEXT),
    **dict.fromkeys(_INKS, _LIGHT_INK),
    **dict.fromkeys(_GROUNDS, _LIGHT_GROUND | _DARK_GROUND),
    "font-size": _TEXT | _MILD,
}
_MAX_PALETTE = 100
SENTENCES = frozenset({"p", "li", "dd", "td", "pre", "code", "blockquote"})
AMID = 150  # characters of other text, among which a stretch of the background's colour is not a banner


def suspects(cascade: Cascade, root: HtmlElement) -> Iterator[tuple[HtmlElement, bool, bool, bool]]:
    """Yield each with whether it may be hidden whole, whether its text may be, and whether only by colour."""
    found = cascade.suspects(_Suspicion(cascade, root))
    any_flags = 0
    for flags in set(found.values()):
        any_flags |= flags
    for element, flags in found.items():
        text = flags & (_TEXT | _LIGHT_INK) or (flags & _DARK_GROUND and not cascade.is_partial)
        partners = _LIGHT_INK * bool(flags & _LIGHT_GROUND) | _DARK_GROUND * bool(flags & _DARK_INK)
        partners |= _DARK_INK * bool(flags & _DARK_GROUND)
        if not text and (partners & any_flags or flags & _MILD):
            around = [flags, *(found[each] for each in element.iterancestors() if each in found)]
            shrunk = sum(2 if each & _TEXT else 1 for each in around if each & _MILD) if flags & _MILD else 0
            text = shrunk > 2 or any(each & partners for each in around)
        if text and cascade.is_partial and _has_unknown_ground(element, found):
            text = False
        if text or flags & _BOX:
            yield element, bool(flags & _BOX), bool(text), not flags & (_TEXT | _MILD)


def _has_unknown_ground(element: HtmlElement, flags: dict[HtmlElement, int]) -> bool:
    """Speed: most pale text is a button's or a menu's, where an outside sheet may give the backdrop. It stays."""
    parent, grounds = element.getparent(), _LIGHT_GROUND | _DARK_GROUND
    if flags[element] & (_TEXT | _MILD | grounds) or parent is None:
        return False
    if element.tag in ("a", "button"):
        return True
    if "class" not in parent.attrib or flags.get(parent, 0) & grounds or parent.tag in SENTENCES:
        return False
    return len(parent) < 9 and len(parent.text_content()) - len(element.text_content()) <= AMID


class _Suspicion:
    """A colour is suspect if the page has both text and a background that are near it."""

    def __init__(self, cascade: Cascade, root: HtmlElement) -> None:
        self._has_small_rem = True
        with suppress(OverBudget, RecursionError):
            rem = length(cascade.declared(root).get("font-size", ""), FONT_SIZE)
            self._has_small_rem = rem is not None and rem < 6
        self._inks, self._grounds = {BLACK, WHITE}, {WHITE}
        for name, value in cascade.values_of(*_INKS, *_GROUNDS, "background"):
            if found := _colour_in(name, value):
                (self._inks if name in _INKS else self._grounds).add(found.over(WHITE))
        self._known: dict[tuple[str, str], int] = {}

    def __call__(self, name: str, value: str | None) -> int:
        if name not in _FLAGS or value is None or len(value) > 300:
            return _FLAGS.get(name, 0)
        if name == "font-size" and self._has_small_rem and "rem" in value:
            return _TEXT
        if name not in _INKS and name not in _GROUNDS:
            return _of_number(name, value)
        if (name, value) not in self._known:
            self._known[name, value] = self._of_colour(name, value)
        return self._known[name, value]

    def _of_colour(self, name: str, value: str) -> int:
        is_ink = name in _INKS
        if (found := _colour_in(name, value)) is None:
            return _TEXT * (value == "currentcolor" and not is_ink)
        if found.alpha < 0.5:
            return _TEXT * is_ink
        others = self._grounds if is_ink else self._inks
        if len(others) <= _MAX_PALETTE and not any(found.over(each).is_near(each) for each in others):
            return 0
        # The two ranges overlap, so that colours which are alike fall in the same one.
        light, dark = (_LIGHT_INK, _DARK_INK) if is_ink else (_LIGHT_GROUND, _DARK_GROUND)
        return light * (found.lightness > 0.55) | dark * (found.lightness < 0.7)


def _colour_in(name: str, value: str) -> Colour | None:
    if name == "background-image":
        return colour(flat) if "gradient" in value and (flat := flat_colour(value)) else None
    return colour(value) if name in _INKS or name in _GROUNDS else None


@lru_cache(maxsize=8192)
def _of_number(name: str, value: str) -> int:
    style = {name: value}
    if name in _EFFECTS:
        share, shift = min(boxes.opacity(style), boxes.scale(style)), boxes.transformed(style, WIDTH)
        moved = max(abs(shift.x), abs(shift.y)) >= boxes.FAR / 2
        return _BOX * (moved or share <= boxes.FAINT) | _shrinking(share) * (share > 0.05)
    if name == "font-size":
        size = length(value := FONT_SIZES.get(value, value), FONT_SIZE)
        is_absolute = size == length(value, 0, 0)
        return 0 if size is None or (size >= 9 and is_absolute) else _shrinking(size / FONT_SIZE)
    if name.startswith("clip"):
        return _BOX * boxes.is_clipped(style)
    if (size := length(value, WIDTH)) is None:
        return _FLAGS[name] * (value in (*boxes.UNDRAWN, "hidden", "collapse") and not name.startswith("max"))
    if name.endswith(("width", "height")):
        return _BOX * (size < 0.1 if name == "line-height" and value[-1] not in "xt" else size <= 2 * boxes.SPECK)
    if name in ("top", "bottom") and size <= -boxes.LINE:
        return _BOX
    far = WIDTH + (name not in ("top", "left", "text-indent")) if value.endswith("%") else boxes.FAR
    return _FLAGS[name] * (size <= -boxes.FAR / 2 or size >= far)


def _shrinking(share: float) -> int:
    return _TEXT | _MILD if share < 0.6 else _MILD if share < 1 else 0
