"""What text inherits: its size, its colour and what is behind it."""

from dataclasses import dataclass, replace

from ..tree import SHADOW_ROOT, Element
from . import boxes
from .css.cascade import Cascade
from .css.declarations import FONT_SIZES, Style, flat_colour
from .css.values import BLACK, FONT_SIZE, WHITE, WIDTH, Colour, colour, length, words

_TINY_FONT = 3.01  # pixels
_OPAQUE = 0.9  # an alpha above which a colour covers what is behind it
_DARK_CANVAS = Colour(0.07, 0.07, 0.07)
_EFFECTS = frozenset({"transform", "scale", "zoom", "opacity", "filter"})
_TEXT_PROPERTIES = _EFFECTS | frozenset(
    "font-size color background-color background-image -webkit-text-fill-color text-shadow -webkit-text-stroke-width "
    "visibility text-indent mix-blend-mode".split()
)


@dataclass
class TextStyle:
    """The computed style of an element's text. Each element here is the nearest, on the way up, that sets the thing."""

    size: float = FONT_SIZE
    scale: float = 1.0
    opacity: float = 1.0
    colour: Colour = BLACK
    fill: Colour | None = None  # it is drawn in place of the colour
    background: Colour = WHITE
    shadow: tuple[str, ...] = ()  # its colours
    stroke: tuple[str, ...] = ()
    shows_background: bool = False  # the letters are filled with a background
    size_source: Element | None = None
    colour_source: Element | None = None
    background_source: Element | None = None
    image_source: Element | None = None  # a background image, that no colour has covered since
    hidden_by: Element | None = None  # `visibility: hidden`
    indented_by: Element | None = None  # an indent that is off the screen

    @property
    def is_tiny(self) -> bool:
        return self.size * self.scale < _TINY_FONT

    @property
    def is_clear(self) -> bool:
        return not self._is_decorated and (self.fill or self.colour).alpha * self.opacity <= boxes.MAX_UNSEEN_OPACITY

    @property
    def blends(self) -> bool:
        if self._is_decorated:
            return False
        drawn = (self.fill or self.colour).over(self.background, self.opacity)
        return drawn.is_near(self.background)

    @property
    def conceals(self) -> bool:
        return self.hidden_by is not None or self.indented_by is not None or self.is_tiny or self.blends

    @property
    def _is_decorated(self) -> bool:
        """Whether something makes the letters readable, even if they have the background's colour."""
        if not (self.shadow or self.stroke):
            return self.shows_background
        outlines = (_resolved_colour(value, self) for value in self.shadow + self.stroke)
        return self.shows_background or any(_stands_out(outline, self) for outline in outlines)


class TextStyles:
    def __init__(self, cascade: Cascade, root: Element) -> None:
        self._cascade = cascade
        self._root = root
        # What fills a slot is drawn with the colours of the shadow tree, which are not followed here.
        self._shadow_hosts = {each.getparent() for each in root.iter(SHADOW_ROOT)}
        self._known: dict[Element, TextStyle] = {}

    def of(self, element: Element) -> TextStyle:
        if element in self._known:
            return self._known[element]
        style = self._cascade.declared(element, for_text=True)
        parent = element.getparent()
        text = self._canvas(style) if parent is None else self.of(parent)
        if not _TEXT_PROPERTIES.isdisjoint(style):  # Speed: any other element shares its parent's
            text = TextStyle(**vars(text))
            self._set_size(text, style, element)
            _set_colour(text, style, element)
            _set_background(text, style, element)
            _set_decoration(text, style)
            _set_visibility(text, style, element)
        if self._has_backdrop(element, style):
            text = replace(text, image_source=element)
        self._known[element] = text
        return text

    def _has_backdrop(self, element: Element, style: Style) -> bool:
        """Say whether something other than its background may lie behind its text."""
        if "inset" in style.get("box-shadow", "") or "invert" in style.get("filter", ""):
            return True
        if style.get("border-image-source", "none") != "none" or style.get("backdrop-filter", "none") != "none":
            return True
        if element in self._shadow_hosts or self._cascade.may_be_painted_by_script(element):
            return True
        for layer in self._cascade.layers_of(element):
            is_placed = layer.get("position") in ("absolute", "fixed") or self._cascade.may_be_styled(element)
            if is_placed and paints(layer):
                return True
        return False

    def _canvas(self, style: Style) -> TextStyle:
        named = [each.get("content", "") for each in self._root.iter("meta") if each.get("name") == "color-scheme"]
        schemes = style.get("color-scheme", " ".join(named))
        if "dark" in schemes and "light" not in schemes:
            return TextStyle(colour=WHITE, background=_DARK_CANVAS)
        return TextStyle()

    def _set_size(self, text: TextStyle, style: Style, element: Element) -> None:
        value = style.get("font-size")
        if value:
            rem = FONT_SIZE if element is self._root else self.of(self._root).size
            if self._cascade.has_unread_sheets and (length(value, 0, 0, 1) or 0) > 0.11:
                rem = max(rem, 2 * FONT_SIZE)  # pages for telephones make a rem 100 pixels
            size = length(FONT_SIZES.get(value, value), text.size, text.size, rem)
            text.size = FONT_SIZE if size is None else size
            text.size_source = element
        if _EFFECTS.isdisjoint(style):
            return
        # An element that is hidden whole is judged as a whole, so what is in it starts afresh.
        scale = boxes.scale(style)
        if scale > boxes.MAX_UNSEEN_SCALE and scale != 1:
            text.scale *= scale
            text.size_source = element
        opacity = boxes.opacity(style)
        if opacity > boxes.MAX_UNSEEN_OPACITY:
            text.opacity *= opacity


def paints(style: Style) -> bool:
    background = colour(style.get("background-color", "transparent"))
    has_colour = background is None or background.alpha > boxes.MAX_UNSEEN_OPACITY
    return has_colour or style.get("background-image", "none") != "none"


def _resolved_colour(value: str | None, text: TextStyle) -> Colour | None:
    if value is None:
        return None
    if value == "currentcolor":
        return text.colour
    if value == "initial":
        return BLACK
    return colour(value)


def _stands_out(paint: Colour | None, text: TextStyle) -> bool:
    return paint is not None and not paint.over(text.background).is_near(text.background)


def _set_colour(text: TextStyle, style: Style, element: Element) -> None:
    declared = _resolved_colour(style.get("color"), text)
    if declared:
        text.colour = declared
        if text.fill is None:
            text.colour_source = element
    if fill := style.get("-webkit-text-fill-color"):
        text.fill = colour(fill)
        text.colour_source = element


def _set_background(text: TextStyle, style: Style, element: Element) -> None:
    image = style.get("background-image", "none")
    gradient_colour = None
    # With a size of its own, a gradient may be only a line under the text.
    is_whole = style.get("background-size", "auto") in ("auto", "cover", "contain", "100%", "100% 100%")
    if "gradient" in image and "url(" not in image and is_whole:
        gradient_colour = flat_colour(image)
    has_image = image != "none" and not gradient_colour
    layers = []
    for value in (style.get("background-color"), gradient_colour):
        if layer := _resolved_colour(value, text):
            layers.append(layer)

    if "text" in style.get("background-clip", ""):  # it is painted inside the letters, and not behind them
        text.shows_background |= has_image or any(_stands_out(layer, text) for layer in layers)
        return
    for layer in layers:
        text.background = layer.over(text.background)
        if layer.alpha > _OPAQUE:
            text.background_source = element
            text.image_source = None
    if has_image:
        text.image_source = element


def _set_decoration(text: TextStyle, style: Style) -> None:
    if shadow := style.get("text-shadow"):
        text.shadow = tuple(part for part in words(shadow) if colour(part)) or ("currentcolor",)
        if shadow in ("none", "initial"):
            text.shadow = ()
    if width := style.get("-webkit-text-stroke-width"):
        text.stroke = (style.get("-webkit-text-stroke-color", "currentcolor"),) if length(width) else ()
    if style.get("mix-blend-mode") in ("difference", "exclusion") and text.colour.lightness > 0.5:
        text.shows_background = True


def _set_visibility(text: TextStyle, style: Style, element: Element) -> None:
    visibility = style.get("visibility")
    if visibility in ("hidden", "collapse"):
        text.hidden_by = element
    elif visibility in ("visible", "initial"):
        text.hidden_by = None

    without_hanging = style.get("text-indent", "").partition(" h")[0]
    indent = length(without_hanging, WIDTH)
    if indent is not None:
        indent += length(style.get("padding-left", "0")) or 0
        right_edge = WIDTH if boxes.cuts_off(style, "x") else 1.5 * WIDTH
        is_off_screen = indent <= -boxes.OFF_SCREEN or indent >= right_edge
        text.indented_by = element if is_off_screen else None
