"""Whether a text may lie on some other box than its ancestors. Nothing is laid out, so a neighbour is enough."""

from itertools import islice

from ..tree import Element
from . import boxes
from .css.cascade import Cascade
from .css.declarations import Style
from .css.values import WIDTH, Colour, colour, length
from .text_appearance import TextStyle, paints

PICTURES = ("img", "picture", "video", "svg", "canvas", "iframe")
_OF_CODE = ("pre", "code")  # what hides in code is pasted with it, so no layer outside excuses it
_MAX_CHILDREN = 20  # of one element, among which layers are looked for
_MAX_INSIDE = 10  # elements of a neighbour, among which one that paints is looked for
_SMALLEST_SHIFT = 25  # pixels, which take a line of text onto its neighbour

Paint = Colour | None  # a picture has no one colour


class Layers:
    def __init__(self, cascade: Cascade) -> None:
        self._cascade = cascade
        self._among_children: dict[Element, list[Paint]] = {}
        self._paints: dict[Element, list[Paint]] = {}

    def may_lie_behind(self, element: Element, text: TextStyle) -> bool:
        """Whether, inside the box that gives the background, another box of another colour may share its place."""
        is_displaced = False
        for inner in (element, *element.iterancestors()):
            behind = self._layers_among_children(inner)
            is_last = inner is text.background_source or inner.tag in _OF_CODE
            is_displaced = is_displaced or _is_displaced(self._cascade.declared(inner))
            if is_displaced and not is_last:
                behind = behind + self._paints_of(inner.getprevious()) + self._paints_of(inner.getnext())
            if any(paint is None or not paint.is_near(text.background) for paint in behind):
                return True
            if is_last:
                return False
        return False

    def _layers_among_children(self, element: Element) -> list[Paint]:
        """Return the paints of those that their siblings may lie on."""
        if element not in self._among_children:
            is_grid = "grid" in self._cascade.declared(element).get("display", "")
            found = []
            for child in islice(element, _MAX_CHILDREN):
                style = self._cascade.declared(child)
                pulls_the_next = _pixels(style, "margin-bottom") <= -_SMALLEST_SHIFT
                if is_grid or pulls_the_next or style.get("position") in ("absolute", "fixed"):
                    found += self._paints_of(child)
            self._among_children[element] = found
        return self._among_children[element]

    def _paints_of(self, box: Element | None) -> list[Paint]:
        if box is None or box.tag == "head" or boxes.hiding_technique(self._cascade.declared(box), box.tag, False):
            return []
        if box not in self._paints:
            found: list[Paint] = []
            for element in islice(box.iter(), _MAX_INSIDE):
                for style in (self._cascade.declared(element), *self._cascade.layers_of(element)):
                    if element.tag in PICTURES or style.get("background-image", "none") != "none":
                        found.append(None)
                    elif paints(style):
                        found.append(colour(style.get("background-color", "")))
            self._paints[box] = found
        return self._paints[box]


def _is_displaced(style: Style) -> bool:
    if style.get("position") in ("absolute", "fixed") or _pixels(style, "margin-top") <= -_SMALLEST_SHIFT:
        return True
    shift = boxes.transformed(style).y
    if style.get("position") == "relative":
        shift += _pixels(style, "top") - _pixels(style, "bottom")
    return abs(shift) >= _SMALLEST_SHIFT


def _pixels(style: Style, name: str) -> float:
    return length(style.get(name, "0"), WIDTH) or 0
