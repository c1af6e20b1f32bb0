"""The elements to which a declaration applies that could hide something. Only their styles are worked out."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple, cast

from ..tree import Element, ElementNode
from . import boxes
from .css.budget import OverBudget
from .css.cascade import Cascade
from .css.declarations import FONT_SIZES, Style, flat_colour
from .css.values import BLACK, FONT_SIZE, WHITE, WIDTH, Colour, colour, length

# Flags for what a declaration may hide. Those after the first two hide text only together with others around them.
_BOX = 1  # the element with all that is in it
_TEXT = 2
_PARTLY = 4  # it shrinks or fades text a little
_LIGHT_TEXT = 8
_DARK_TEXT = 16
_LIGHT_BACKGROUND = 32
_DARK_BACKGROUND = 64
_ANY_BACKGROUND = _LIGHT_BACKGROUND | _DARK_BACKGROUND

_TEXT_COLOURS = ("color", "-webkit-text-fill-color")
_BACKGROUNDS = ("background-color", "background-image")
_EFFECTS = ("opacity", "filter", "transform", "scale", "zoom", "translate", "rotate")
# The worst that each property can do, whatever its value.
_FLAGS = {
    **dict.fromkeys("display content-visibility clip clip-path width height max-width max-height".split(), _BOX),
    **dict.fromkeys("line-height left right top bottom margin-left margin-right margin-top".split(), _BOX),
    "grid-template-rows": _BOX,
    **dict.fromkeys(_EFFECTS, _BOX | _TEXT | _PARTLY),
    **dict.fromkeys(("visibility", "text-indent"), _TEXT),
    **dict.fromkeys(_TEXT_COLOURS, _LIGHT_TEXT),
    **dict.fromkeys(_BACKGROUNDS, _ANY_BACKGROUND),
    "font-size": _TEXT | _PARTLY,
}
_MAX_PALETTE = 100  # colours, beyond which any colour is taken to have a match
_MAX_VALUE = 300  # characters, beyond which a value is taken to do its worst
_SMALL_REM = 6  # pixels
_READABLE_FONT = 9  # pixels
_FEW_CHILDREN = 8
PROSE_TAGS = frozenset({"p", "li", "dd", "td", "pre", "code", "blockquote"})
SURROUNDING_TEXT = 150  # characters of other text, among which a stretch of the background's colour is not a banner


class Candidate(NamedTuple):
    element: Element
    may_hide_box: bool
    may_hide_text: bool
    only_by_colour: bool


def candidates(cascade: Cascade, root: Element) -> Iterator[Candidate]:
    flagged = cascade.flag_elements(_DeclarationFlags(cascade, root))
    page_flags = 0
    for flags in set(flagged.values()):
        page_flags |= flags
    for node, flags in flagged.items():
        if (
            cascade.has_unread_sheets
            and not flags & (_TEXT | _PARTLY | _ANY_BACKGROUND)
            and node.tag in ("a", "button")
        ):
            may_hide_text = False  # Speed: most pale text is here, where an external sheet may give the background
        elif flags & (_TEXT | _LIGHT_TEXT) or (flags & _DARK_BACKGROUND and not cascade.has_unread_sheets):
            may_hide_text = True  # the default colours, black on white, are enough to complete it
        else:
            may_hide_text = _hides_text_with_ancestors(node, flagged, page_flags)
        if may_hide_text and cascade.has_unread_sheets and _has_unknown_background(node, flagged):
            may_hide_text = False
        if may_hide_text or flags & _BOX:
            yield Candidate(Element(node), bool(flags & _BOX), may_hide_text, not flags & (_TEXT | _PARTLY))


def _hides_text_with_ancestors(node: ElementNode, flagged: dict[ElementNode, int], page_flags: int) -> bool:
    """Whether a colour meets its match on the way up, or several small reductions add up."""
    flags = flagged[node]
    matching = _matching_colours(flags)
    if not (matching & page_flags or flags & _PARTLY):
        return False
    around = [flags, *filter(None, map(flagged.get, cast(Iterator[ElementNode], node.ancestors)))]
    if flags & _PARTLY:
        reductions = sum(2 if each & _TEXT else 1 for each in around if each & _PARTLY)
        if reductions > 2:
            return True
    return any(each & matching for each in around)


def _matching_colours(flags: int) -> int:
    matching = 0
    if flags & _LIGHT_BACKGROUND:
        matching |= _LIGHT_TEXT
    if flags & _DARK_BACKGROUND:
        matching |= _DARK_TEXT
    if flags & _DARK_TEXT:
        matching |= _DARK_BACKGROUND
    return matching


def _has_unknown_background(node: ElementNode, flagged: dict[ElementNode, int]) -> bool:
    """Speed: pale text in a small box with a class is a menu's, where an external sheet may give the background."""
    parent = node.parent
    if flagged[node] & (_TEXT | _PARTLY | _ANY_BACKGROUND) or not isinstance(parent, ElementNode):
        return False
    if parent.attr("class") is None or flagged.get(parent, 0) & _ANY_BACKGROUND or parent.tag in PROSE_TAGS:
        return False
    if len(Element(parent)) > _FEW_CHILDREN:
        return False
    return len(parent.text) - len(node.text) <= SURROUNDING_TEXT


class _DeclarationFlags:
    """Says what one declaration may hide. A colour counts if the page has both text and a background near it."""

    def __init__(self, cascade: Cascade, root: Element) -> None:
        self._has_small_rem = True
        with suppress(OverBudget, RecursionError):
            rem = length(cascade.declared(root).get("font-size", ""), FONT_SIZE)
            self._has_small_rem = rem is not None and rem < _SMALL_REM
        self._text_colours = {BLACK, WHITE}
        self._backgrounds = {WHITE}
        for name, value in cascade.values_of(*_TEXT_COLOURS, *_BACKGROUNDS, "background"):
            if found := _colour_in(name, value):
                palette = self._text_colours if name in _TEXT_COLOURS else self._backgrounds
                palette.add(found.over(WHITE))
        self._known: dict[tuple[str, str], int] = {}

    def __call__(self, name: str, value: str | None) -> int:
        if name not in _FLAGS:
            return 0
        if value is None or len(value) > _MAX_VALUE:
            return _FLAGS[name]
        if name == "font-size" and self._has_small_rem and "rem" in value:
            return _TEXT
        if name not in _TEXT_COLOURS and name not in _BACKGROUNDS:
            return _layout_flags(name, value)
        if (name, value) not in self._known:
            self._known[name, value] = self._colour_flags(name, value)
        return self._known[name, value]

    def _colour_flags(self, name: str, value: str) -> int:
        is_text = name in _TEXT_COLOURS
        found = _colour_in(name, value)
        if found is None:
            return _TEXT if value == "currentcolor" and not is_text else 0
        if found.alpha < 0.5:
            return _TEXT if is_text else 0
        others = self._backgrounds if is_text else self._text_colours
        if len(others) <= _MAX_PALETTE and not any(found.over(each).is_near(each) for each in others):
            return 0
        # The two ranges overlap, so that colours which are alike fall in the same one.
        flags = 0
        if found.lightness > 0.55:
            flags |= _LIGHT_TEXT if is_text else _LIGHT_BACKGROUND
        if found.lightness < 0.7:
            flags |= _DARK_TEXT if is_text else _DARK_BACKGROUND
        return flags


def _colour_in(name: str, value: str) -> Colour | None:
    if name == "background-image":
        if "gradient" in value and (flat := flat_colour(value)):
            return colour(flat)
        return None
    if name in _TEXT_COLOURS or name in _BACKGROUNDS:
        return colour(value)
    return None


@lru_cache(maxsize=8192)
def _layout_flags(name: str, value: str) -> int:
    """The bounds here are looser than those in `boxes`, since several declarations may add up."""
    if name in _EFFECTS:
        return _effect_flags({name: value})
    if name == "font-size":
        return _font_size_flags(FONT_SIZES.get(value, value))
    if name == "grid-template-rows":
        may_hide = value == "0fr"
    elif name.startswith("clip"):
        may_hide = boxes.is_clipped({name: value}, may_be_positioned=True)
    else:
        may_hide = _may_hide(name, value)
    return _FLAGS[name] if may_hide else 0


def _effect_flags(style: Style) -> int:
    share = min(boxes.opacity(style), boxes.scale(style))
    shift = boxes.transformed(style, WIDTH)
    flags = 0
    if max(abs(shift.x), abs(shift.y)) >= boxes.OFF_SCREEN / 2 or share <= boxes.MAX_UNSEEN_OPACITY:
        flags |= _BOX
    if share > boxes.MAX_UNSEEN_SCALE:
        flags |= _reduction_flags(share)
    return flags


def _font_size_flags(value: str) -> int:
    size = length(value, FONT_SIZE)
    is_absolute = size == length(value, 0, 0)
    if size is None or (size >= _READABLE_FONT and is_absolute):
        return 0
    return _reduction_flags(size / FONT_SIZE)


def _may_hide(name: str, value: str) -> bool:
    """Judge a keyword, a size or an offset."""
    size = length(value, WIDTH)
    if size is None:
        return value in (*boxes.UNDRAWN, "hidden", "collapse") and not name.startswith("max")
    if name == "line-height" and value[-1] not in "xt":  # it is not in px or pt
        return size < 0.1
    if name.endswith(("width", "height")):
        return size <= 2 * boxes.MAX_UNSEEN_SIZE
    if name in ("top", "bottom") and size <= -boxes.LINE_HEIGHT:
        return True
    if size <= -boxes.OFF_SCREEN / 2:
        return True
    if not value.endswith("%"):
        return size >= boxes.OFF_SCREEN
    if name in ("top", "left", "text-indent"):
        return size >= WIDTH
    return size >= WIDTH + 1


def _reduction_flags(share: float) -> int:
    if share < 0.6:
        return _TEXT | _PARTLY
    if share < 1:
        return _PARTLY
    return 0
