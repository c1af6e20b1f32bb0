"""The ways in which a style hides an element with all that is in it."""

import math
import re
from enum import Enum, auto

from .css.declarations import WIDE_KEYWORDS, Style
from .css.values import HEIGHT, WIDTH, Transform, calls, length, transform

FAINT = 0.101  # an opacity
SPECK = 2.0  # pixels across
FAR = 500  # pixels by which a placed element must leave the screen, since we do not know where it started
LINE = 50  # pixels, more than a line of text is tall
UNDRAWN = ("none", "table-column", "table-column-group")
_SIZE = 400.0  # stands for the size of an element or of its parent, which is not known
_PLACED = ("absolute", "fixed")
_SCROLLING = ("hidden", "scroll", "auto", "overlay")
_UNSET = WIDE_KEYWORDS | {"none"}
_REPLACED = ("img", "iframe", "svg")


class Way(Enum):
    REMOVED = auto()
    FADED = auto()
    COLLAPSED = auto()
    CLIPPED = auto()
    MOVED = auto()
    SHRUNK = auto()  # this and the next hide only text
    BLENDED = auto()


def hiding(style: Style, tag: str, may_be_placed: bool) -> Way | None:
    """`may_be_placed` says that a sheet which we have not seen may give the element a `position`."""
    if style.get("display") in UNDRAWN or style.get("content-visibility") == "hidden":
        return Way.REMOVED
    if is_clipped(style):
        return Way.CLIPPED
    if _is_moved(style, may_be_placed):
        return Way.MOVED
    if opacity(style) <= FAINT:
        return Way.FADED
    flat = [_is_flat(style, tag, "width", "x"), _is_flat(style, tag, "height", "y")]
    if all(flat) and style.get("position") in _PLACED and _pixels(style, "width"):
        return Way.CLIPPED  # the box of one pixel that is left for screen readers
    return Way.COLLAPSED if any(flat) or scale(style) <= 0.05 else None


def opacity(style: Style) -> float:
    shares = [style.get("opacity", "1")]
    for name, arguments in calls(style["filter"]) if "filter" in style else ():
        smeared = name == "blur" and any((length(each) or 0) >= 20 for each in arguments)
        shares += arguments[:1] if name == "opacity" else ["0"] * smeared
    return math.prod(1 if (share := length(each)) is None else max(0, min(1, share)) for each in shares)


def scale(style: Style) -> float:
    return transformed(style).scale * (_pixels(style, "zoom", 1) or 1)  # a zoom of 0 means 1


def transformed(style: Style, width: float = _SIZE * 1.25) -> Transform:
    functions = [f"{name}({style[name]})" for name in ("translate", "scale") if style.get(name, "none") not in _UNSET]
    if turn := re.fullmatch(r"([xy]) (\S+)", style.get("rotate", "")):
        functions.append(f"rotate{turn[1]}({turn[2]})")
    value = " ".join([*functions, style.get("transform", "")]) if functions else style.get("transform")
    return transform(value, width) if value else Transform()


def is_clipped(style: Style) -> bool:
    if "clip" not in style and "clip-path" not in style:
        return False
    shapes = calls(style.get("clip-path", ""))
    shapes += calls(style.get("clip", "")) if style.get("position") not in ("static", "relative") else ()
    return any(_is_empty(name, arguments) for name, arguments in shapes)


def _is_empty(shape: str, arguments: list[str]) -> bool:
    end = next((at for at, each in enumerate(arguments) if each in ("at", "round")), None)
    found = [length(each, _SIZE) for each in arguments[:end] if each not in ("nonzero", "evenodd")]
    if shape == "rect" and len(found) == 4:
        top, right, bottom, left = found
        return any(end is not None and end - (start or 0) <= SPECK for start, end in ((top, bottom), (left, right)))
    sizes = [each for each in found if each is not None]
    if not sizes or len(sizes) < len(found):
        return False
    if shape == "inset":
        top, right, bottom, left = [*sizes, sizes[1]] if len(sizes) == 3 else (sizes * 4)[:4]
        return max(top + bottom, left + right) >= _SIZE - SPECK
    if shape == "polygon":
        points = list(zip(sizes[::2], sizes[1::2], strict=False))
        turns = [x * v - y * u for (x, y), (u, v) in zip(points, points[1:] + points[:1], strict=True)]
        return abs(sum(turns)) <= 2 * SPECK**2
    return shape in ("circle", "ellipse", "xywh") and min(sizes[-2:]) <= SPECK


def _pixels(style: Style, name: str, whole: float = _SIZE) -> float | None:
    return length(style[name], whole) if name in style else None


def cuts_off(style: Style, axis: str) -> bool:
    """Overflow that is not visible on one axis is not visible on the other."""
    own, other = style.get(f"overflow-{axis}"), style.get("overflow-y" if axis == "x" else "overflow-x")
    contained = any(word in style.get("contain", "") for word in ("paint", "strict", "content"))
    return own == "clip" or own in _SCROLLING or other in _SCROLLING or contained


def _is_flat(style: Style, tag: str, side: str, axis: str) -> bool:
    names = [side, f"max-{side}", *(["line-height"] if axis == "y" and not _pixels(style, "height") else [])]
    sizes = [size for name in names if (size := _pixels(style, name)) is not None and _is_extent(name, style[name])]
    if not sizes or max(min(sizes), _pixels(style, f"min-{side}") or 0) > SPECK:
        return False
    # A box of no height whose padding gives it a shape is how a page makes room for a picture or a film.
    padded = axis == "y" and ("%" in style.get("padding-top", "") or (_pixels(style, "padding-bottom") or 0) > 30)
    return tag in _REPLACED or (cuts_off(style, axis) and not padded)


def _is_extent(name: str, value: str) -> bool:
    """A plain line height is a multiple of the font's size. A percentage in a sum may be of anything."""
    if name == "line-height" and not value.endswith(("px", "pt")):
        return (length(value) or 0) < 0.1
    return not ("%" in value and "(" in value)


def _is_moved(style: Style, may_be_placed: bool) -> bool:
    position = style.get("position", "relative" if may_be_placed else "static")
    fixed = position == "fixed"
    shift = transformed(style, WIDTH if fixed and _pixels(style, "left") == 0 else _SIZE * 1.25)
    x, y = shift.x + (_pixels(style, "padding-left") or 0), shift.y + (_pixels(style, "padding-top") or 0)
    x += _pixels(style, "margin-left", WIDTH if position in _PLACED else _SIZE) or 0
    y += _pixels(style, "margin-top") or 0
    if position == "relative" or position in _PLACED:
        x += _offset(style, "left", "right", WIDTH)
        y += _offset(style, "top", "bottom", HEIGHT if fixed else _SIZE)
    if fixed and ((_pixels(style, "top", HEIGHT) or 0) >= HEIGHT or (_pixels(style, "left", WIDTH) or 0) >= WIDTH):
        return min(shift.x, shift.y) >= 0
    if position in _PLACED and "vw" in style.get("left", "") and x >= WIDTH:
        return True
    near = FAR if position in _PLACED else 1.8 * FAR
    return min(x, y) <= -near or x >= 1.5 * WIDTH or y >= 10 * HEIGHT


def is_past_edge(style: Style) -> bool:
    """Whether a placed element lies wholly outside the box that it is placed in, on a side where a screen ends."""
    if style.get("position") not in _PLACED:
        return False
    sides = ["top", "bottom"] if style["position"] == "fixed" and _pixels(style, "top") is None else ["top"]
    reach = max(LINE, _pixels(style, "height", HEIGHT) or 0) + abs(transformed(style).y)
    return any((_pixels(style, side, HEIGHT) or 0) <= -reach for side in sides)


def _offset(style: Style, start: str, end: str, whole: float) -> float:
    if (offset := _pixels(style, start, whole)) is not None:
        return offset
    offset = (_pixels(style, end, whole) or 0) + (_pixels(style, f"margin-{end}", whole) or 0)
    # Up to its parent's whole size, a distance from the far side leaves the element inside that parent or beside it.
    return 0 if 0 <= offset <= whole and style.get("position") in _PLACED else -offset
