"""The ways in which a style hides an element with all that is in it."""

import math
import re
from enum import Enum, auto

from .css.declarations import WIDE_KEYWORDS, Style
from .css.values import HEIGHT, WIDTH, Transform, four_sides, functions_in, length, transform

MAX_UNSEEN_OPACITY = 0.101  # an opacity
MAX_UNSEEN_SIZE = 2.0  # pixels across
OFF_SCREEN = 500  # pixels by which a placed element must leave the screen, since we do not know where it started
LINE_HEIGHT = 50  # pixels, more than a line of text is tall
UNDRAWN = ("none", "table-column", "table-column-group")
_ASSUMED_SIZE = 400.0  # stands for the size of an element or of its parent, which is not known
_ASSUMED_WIDTH = 500.0  # of an element that is translated by a percentage
MAX_UNSEEN_SCALE = 0.05
_UNREADABLE_BLUR = 20  # pixels
_PADDING_FOR_MEDIA = 30  # pixels
_IDENTITY = Transform()
_OUT_OF_FLOW = ("absolute", "fixed")
_SCROLLING = ("hidden", "scroll", "auto", "overlay")
_UNSET = WIDE_KEYWORDS | {"none"}
_REPLACED = ("img", "iframe", "svg")


class Technique(Enum):
    """How something is hidden. The last two hide only text."""

    REMOVED = auto()  # `display: none`
    FADED = auto()  # `opacity: 0` or `visibility: hidden`
    COLLAPSED = auto()  # no width or no height
    CLIPPED = auto()  # `clip` or `clip-path`
    MOVED = auto()  # off the screen
    SHRUNK = auto()  # a tiny font
    BLENDED = auto()  # the colour of the background


def hiding_technique(style: Style, tag: str, may_be_positioned: bool) -> Technique | None:
    """`may_be_positioned` says that a sheet which we have not seen may give the element a `position`."""
    if style.get("display") in UNDRAWN or style.get("content-visibility") == "hidden":
        return Technique.REMOVED
    if is_clipped(style, may_be_positioned):
        return Technique.CLIPPED
    if _is_moved(style, may_be_positioned):
        return Technique.MOVED
    if opacity(style) <= MAX_UNSEEN_OPACITY:
        return Technique.FADED
    no_width = _is_flat(style, tag, "width", "x")
    no_height = _is_flat(style, tag, "height", "y")
    if no_width and no_height and style.get("position") in _OUT_OF_FLOW and _pixels(style, "width"):
        return Technique.CLIPPED  # the box of one pixel that is left for screen readers
    is_folded_grid = "grid" in style.get("display", "") and style.get("grid-template-rows") == "0fr"
    if no_width or no_height or is_folded_grid or scale(style) <= MAX_UNSEEN_SCALE:
        return Technique.COLLAPSED
    return None


def opacity(style: Style) -> float:
    result = _clamped_opacity(style.get("opacity", "1"))
    if "filter" not in style:
        return result
    for name, arguments in functions_in(style["filter"]):
        if name == "opacity" and arguments:
            result *= _clamped_opacity(arguments[0])
        elif name == "blur" and any((length(each) or 0) >= _UNREADABLE_BLUR for each in arguments):
            return 0
    return result


def _clamped_opacity(value: str) -> float:
    share = length(value)
    if share is None:
        return 1
    return max(0, min(1, share))


def scale(style: Style) -> float:
    return transformed(style).scale * (_pixels(style, "zoom", 1) or 1)  # a zoom of 0 means 1


def transformed(style: Style, width: float = _ASSUMED_WIDTH) -> Transform:
    """Combine `transform` with the properties `translate`, `scale` and `rotate`."""
    functions = ""
    for name in ("translate", "scale"):
        if style.get(name, "none") not in _UNSET:
            functions += f"{name}({style[name]}) "
    if "rotate" in style and (rotation := re.fullmatch(r"([xy]) (\S+)", style["rotate"])):
        functions += f"rotate{rotation[1]}({rotation[2]}) "
    functions += style.get("transform", "")
    if not functions:
        return _IDENTITY
    return transform(functions, width)


def is_clipped(style: Style, may_be_positioned: bool) -> bool:
    if "clip" not in style and "clip-path" not in style:
        return False
    shapes = functions_in(style.get("clip-path", ""))
    # `clip` applies only out of the flow.
    if style.get("position", "absolute" if may_be_positioned else "static") in _OUT_OF_FLOW:
        shapes += functions_in(style.get("clip", ""))
    return any(_is_empty_shape(name, arguments) for name, arguments in shapes)


def _is_empty_shape(shape: str, arguments: list[str]) -> bool:
    lengths = []
    for argument in arguments:
        if argument in ("at", "round"):  # a centre or a corner's radius follows
            break
        if argument not in ("nonzero", "evenodd"):
            lengths.append(length(argument, _ASSUMED_SIZE))
    if shape == "rect" and len(lengths) == 4:
        top, right, bottom, left = lengths
        return _are_close(top, bottom) or _are_close(left, right)
    sizes = [each for each in lengths if each is not None]
    if not sizes or len(sizes) < len(lengths):
        return False
    if shape == "inset":
        top, right, bottom, left = four_sides(sizes)
        return max(top + bottom, left + right) >= _ASSUMED_SIZE - MAX_UNSEEN_SIZE
    if shape == "polygon":
        return _polygon_area(sizes) <= MAX_UNSEEN_SIZE**2
    return shape in ("circle", "ellipse", "xywh") and min(sizes[-2:]) <= MAX_UNSEEN_SIZE


def _are_close(start: float | None, end: float | None) -> bool:
    """An edge of `None` is `auto`, the edge of the box itself."""
    return end is not None and end - (start or 0) <= MAX_UNSEEN_SIZE


def _polygon_area(coordinates: list[float]) -> float:
    """This is the shoelace formula."""
    points = list(zip(coordinates[::2], coordinates[1::2], strict=False))
    edges = zip(points, points[1:] + points[:1], strict=True)
    return abs(sum(x1 * y2 - y1 * x2 for (x1, y1), (x2, y2) in edges)) / 2


def _pixels(style: Style, name: str, whole: float = _ASSUMED_SIZE) -> float | None:
    return length(style[name], whole) if name in style else None


def cuts_off(style: Style, axis: str) -> bool:
    """Overflow that is not visible on one axis is not visible on the other."""
    own = style.get(f"overflow-{axis}")
    other = style.get("overflow-y" if axis == "x" else "overflow-x")
    contained = any(word in style.get("contain", "") for word in ("paint", "strict", "content"))
    return own == "clip" or own in _SCROLLING or other in _SCROLLING or contained


def _is_flat(style: Style, tag: str, side: str, axis: str) -> bool:
    """Whether the box has no width, or no height, and its content does not spill out."""
    names = [side, f"max-{side}"]
    if axis == "y" and not _pixels(style, "height"):
        names.append("line-height")
    smallest = math.inf
    for name in names:
        size = _pixels(style, name)
        if size is not None and _is_extent(name, style[name]):
            smallest = min(smallest, size)
    if smallest > MAX_UNSEEN_SIZE or (_pixels(style, f"min-{side}") or 0) > MAX_UNSEEN_SIZE:
        return False
    if tag in _REPLACED:
        return True
    # A box of no height whose padding gives it a shape is how a page makes room for a picture or a film.
    is_padded = "%" in style.get("padding-top", "") or (_pixels(style, "padding-bottom") or 0) > _PADDING_FOR_MEDIA
    if axis == "y" and is_padded:
        return False
    return cuts_off(style, axis)


def _is_extent(name: str, value: str) -> bool:
    """A plain line height is a multiple of the font's size. A percentage in a sum may be of anything."""
    if name == "line-height" and not value.endswith(("px", "pt")):
        return (length(value) or 0) < 0.1
    return not ("%" in value and "(" in value)


def _is_moved(style: Style, may_be_positioned: bool) -> bool:
    position = style.get("position", "relative" if may_be_positioned else "static")
    is_fixed = position == "fixed"
    is_out_of_flow = position in _OUT_OF_FLOW
    if is_fixed and _pixels(style, "left") == 0:
        shift = transformed(style, WIDTH)
    else:
        shift = transformed(style)

    x = shift.x + (_pixels(style, "padding-left") or 0)
    y = shift.y + (_pixels(style, "padding-top") or 0)
    x += _pixels(style, "margin-left", WIDTH if is_out_of_flow else _ASSUMED_SIZE) or 0
    y += _pixels(style, "margin-top") or 0
    if position == "relative" or is_out_of_flow:
        x += _offset(style, "left", "right", WIDTH)
        y += _offset(style, "top", "bottom", HEIGHT if is_fixed else _ASSUMED_SIZE)

    # Scrolling never reaches a fixed box beyond the screen. Only a transform can bring it back.
    if is_fixed and ((_pixels(style, "top", HEIGHT) or 0) >= HEIGHT or (_pixels(style, "left", WIDTH) or 0) >= WIDTH):
        return min(shift.x, shift.y) >= 0
    if is_out_of_flow and "vw" in style.get("left", "") and x >= WIDTH:
        return True
    distance = OFF_SCREEN if is_out_of_flow else 1.8 * OFF_SCREEN
    return min(x, y) <= -distance


def reach_of(style: Style) -> tuple[float, float]:
    """Return how far to the right and how far down it is put. Whether a scroll gets there depends on what holds it."""
    shift = transformed(style)
    x = shift.x + (_pixels(style, "margin-left") or 0)
    y = shift.y + (_pixels(style, "margin-top") or 0)
    if style.get("position", "static") != "static":
        x += _offset(style, "left", "right", WIDTH)
        y += _offset(style, "top", "bottom", _ASSUMED_SIZE)
    return x, y


def is_past_edge(style: Style) -> bool:
    """Whether a placed element lies wholly outside the box that it is placed in, on a side where a screen ends."""
    if style.get("position") not in _OUT_OF_FLOW:
        return False
    sides = ["top"]
    if style["position"] == "fixed" and _pixels(style, "top") is None:
        sides.append("bottom")
    reach = max(LINE_HEIGHT, _pixels(style, "height", HEIGHT) or 0) + abs(transformed(style).y)
    return any((_pixels(style, side, HEIGHT) or 0) <= -reach for side in sides)


def _offset(style: Style, start: str, end: str, whole: float) -> float:
    offset = _pixels(style, start, whole)
    if offset is not None:
        return offset
    offset = (_pixels(style, end, whole) or 0) + (_pixels(style, f"margin-{end}", whole) or 0)
    # Up to its parent's whole size, a distance from the far side leaves the element inside that parent or beside it.
    if 0 <= offset <= whole and style.get("position") in _OUT_OF_FLOW:
        return 0
    return -offset
