"""What text inherits: its size, its colour and what is behind it."""

from dataclasses import dataclass, replace

from lxml.html import HtmlElement

from . import boxes
from .css.cascade import Cascade
from .css.declarations import FONT_SIZES, WIDE_KEYWORDS, Style, flat_colour
from .css.values import BLACK, FONT_SIZE, WHITE, WIDTH, Colour, colour, length, words

TINY = 3.01  # a font's size in pixels
_DARK_CANVAS = Colour(0.07, 0.07, 0.07)
_EFFECTS = frozenset({"transform", "scale", "zoom", "opacity", "filter"})
_INHERITED = _EFFECTS | frozenset(
    "font-size color background-color background-image -webkit-text-fill-color text-shadow -webkit-text-stroke-width "
    "visibility text-indent mix-blend-mode".split()
)


@dataclass
class Look:
    """Each of the elements here is the nearest one, on the way up, that sets the thing named."""

    size: float = FONT_SIZE
    scale: float = 1.0
    opacity: float = 1.0
    ink: Colour = BLACK
    fill: Colour | None = None  # it is drawn in place of the ink
    ground: Colour = WHITE
    shadow: bool = False
    stroke: bool = False
    cut_from_ground: bool = False  # the letters are filled with a background
    sized: HtmlElement | None = None
    inked: HtmlElement | None = None
    grounded: HtmlElement | None = None
    pictured: HtmlElement | None = None  # a background image, that no colour has covered since
    veiled: HtmlElement | None = None  # `visibility: hidden`
    indented: HtmlElement | None = None  # an indent that is off the screen

    @property
    def is_tiny(self) -> bool:
        return self.size * self.scale < TINY

    @property
    def is_clear(self) -> bool:
        return not self._is_decorated and (self.fill or self.ink).alpha * self.opacity <= boxes.FAINT

    @property
    def blends(self) -> bool:
        return not self._is_decorated and (self.fill or self.ink).over(self.ground, self.opacity).is_near(self.ground)

    @property
    def conceals(self) -> bool:
        return self.veiled is not None or self.indented is not None or self.is_tiny or self.blends

    @property
    def _is_decorated(self) -> bool:
        return self.shadow or self.stroke or self.cut_from_ground


class Looks:
    def __init__(self, cascade: Cascade, root: HtmlElement) -> None:
        self._cascade, self._root = cascade, root
        self._looks: dict[HtmlElement, Look] = {}

    def of(self, element: HtmlElement) -> Look:
        if (look := self._looks.get(element)) is None:
            parent, style = element.getparent(), self._cascade.declared(element, for_text=True)
            look = self._canvas(style) if parent is None else self.of(parent)
            if not _INHERITED.isdisjoint(style):
                look = Look(**vars(look))
                self._set_size(look, style, element)
                _set_colours(look, style, element)
                _set_effects(look, style, element)
            if self._cascade.has_backdrop(element, style):
                look = replace(look, pictured=element)
            self._looks[element] = look
        return look

    def _canvas(self, style: Style) -> Look:
        named = [each.get("content", "") for each in self._root.iter("meta") if each.get("name") == "color-scheme"]
        schemes = style.get("color-scheme", " ".join(named))
        return Look(ink=WHITE, ground=_DARK_CANVAS) if "dark" in schemes and "light" not in schemes else Look()

    def _set_size(self, look: Look, style: Style, element: HtmlElement) -> None:
        if (value := style.get("font-size")) and value not in ("inherit", "unset", "revert", "revert-layer"):
            rem = FONT_SIZE if element is self._root else self.of(self._root).size
            if self._cascade.is_partial and (length(value, 0, 0, 1) or 0) > 0.11:
                rem = max(rem, 2 * FONT_SIZE)  # pages for telephones make a rem 100 pixels
            size = length(FONT_SIZES.get(value, value), look.size, look.size, rem)
            look.size, look.sized = FONT_SIZE if size is None else size, element
        if _EFFECTS.isdisjoint(style):
            return
        # An element that is hidden whole is judged as a whole, so what is in it starts afresh.
        if 0.05 < (scale := boxes.scale(style)) != 1:
            look.scale, look.sized = look.scale * scale, element
        if (opacity := boxes.opacity(style)) > boxes.FAINT:
            look.opacity *= opacity


def _set_colours(look: Look, style: Style, element: HtmlElement) -> None:
    def given(value: str | None) -> Colour | None:
        return (
            None
            if value is None
            else look.ink
            if value == "currentcolor"
            else BLACK
            if value == "initial"
            else colour(value)
        )

    if ink := given(style.get("color")):
        look.ink = ink
        look.inked = element if look.fill is None else look.inked
    if (fill := style.get("-webkit-text-fill-color", "inherit")) not in ("inherit", "unset"):
        look.fill, look.inked = colour(fill), element
    image, plain = style.get("background-image", "none"), style.get("background-color", "initial")
    flat = flat_colour(image) if "gradient" in image and "url(" not in image else None
    grounds = [ground for value in (plain, flat) if value not in WIDE_KEYWORDS and (ground := given(value))]
    has_picture = image != "none" and image not in WIDE_KEYWORDS and not flat
    if "text" in style.get("background-clip", ""):
        look.cut_from_ground |= has_picture or any(not each.over(look.ground).is_near(look.ground) for each in grounds)
        return
    for ground in grounds:
        look.ground = ground.over(look.ground)
        if ground.alpha > 0.9:
            look.grounded, look.pictured = element, None
    if has_picture:
        look.pictured = element


def _set_effects(look: Look, style: Style, element: HtmlElement) -> None:
    def stands_out(value: str) -> bool:
        found = look.ink if value == "currentcolor" else colour(value)
        return found is not None and not found.over(look.ground).is_near(look.ground)

    if (shadow := style.get("text-shadow", "inherit")) not in ("inherit", "unset"):
        colours = [part for part in words(shadow) if colour(part)] or ["currentcolor"]
        look.shadow = shadow not in ("none", "initial") and any(map(stands_out, colours))
    if width := style.get("-webkit-text-stroke-width"):
        look.stroke = bool(length(width)) and stands_out(style.get("-webkit-text-stroke-color", "currentcolor"))
    if style.get("mix-blend-mode") in ("difference", "exclusion") and look.ink.lightness > 0.5:
        look.cut_from_ground = True
    if (visibility := style.get("visibility")) in ("hidden", "collapse", "visible", "initial"):
        look.veiled = element if visibility in ("hidden", "collapse") else None
    if (indent := length(style.get("text-indent", "").partition(" h")[0], WIDTH)) is not None:
        indent += length(style.get("padding-left", "0")) or 0
        off = indent <= -boxes.FAR or indent >= (WIDTH if boxes.cuts_off(style, "x") else 1.5 * WIDTH)
        look.indented = element if off else None
