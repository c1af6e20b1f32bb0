"""CSS values as numbers: lengths, colours and transforms. What is not a valid value gives `None`."""

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import tinycss2
from tinycss2.color4 import parse_color

from ...text_cache import cached_by_text

T = TypeVar("T")
Node = Any  # one of tinycss2's component values

WIDTH, HEIGHT, FONT_SIZE = 1280.0, 720.0, 16.0  # of the one screen that every page is judged for

_INFINITY = 1e9  # stands for any larger number
_MAX_CACHED_LENGTH = 100  # characters
_NEAR = 0.101  # the difference in each channel, up to which two colours look the same

_VIEWPORT = {"vw": WIDTH, "vi": WIDTH, "vmax": WIDTH, "vh": HEIGHT, "vb": HEIGHT, "vmin": HEIGHT}
_UNITS = {
    "": 1.0, "px": 1.0, "pt": 4 / 3, "pc": 16.0, "in": 96.0, "cm": 96 / 2.54, "mm": 96 / 25.4, "q": 96 / 101.6,
    **{size + unit: whole / 100 for unit, whole in _VIEWPORT.items() for size in ("", "s", "l", "d")},
    **{f"cq{unit[1:]}": whole / 100 for unit, whole in _VIEWPORT.items()},
    "deg": 1.0, "turn": 360.0, "grad": 0.9, "rad": 180 / math.pi,
}  # fmt: skip
_EMS = {"em": 1.0, "ex": 0.5, "ch": 0.5, "cap": 0.7, "ic": 1.0, "lh": 1.2}
_NUMBER = re.compile(r"([-+]?(?:[0-9]*\.)?[0-9]++(?:e[-+]?[0-9]+)?)([a-z]*|%)")
_PUNCTUATION = re.compile(r"""[(,/"']""")
_PLAIN_PART = re.compile(r"[a-z-]++\([-\w.%#, ]*+\)(?![^ ,/])|[-\w.%#]++(?![^ ,/])|[,/]")
_PLAIN_PARTS = re.compile(rf"(?: *+(?:{_PLAIN_PART.pattern}))*+")
_HEX = re.compile(r"#[0-9a-f]{6}")
_RGB = re.compile(r"rgba?\((\d{1,3}), ?(\d{1,3}), ?(\d{1,3})(?:, ?(0?\.[0-9]+|[01]))?\)", re.ASCII)
_CONSTANTS = {"infinity": _INFINITY, "-infinity": -_INFINITY, "pi": math.pi, "e": math.e}
_FUNCTIONS: dict[str, Callable[[list[float]], float]] = {
    "calc": sum, "-webkit-calc": sum, "min": min, "max": max, "abs": lambda terms: abs(terms[0]),
    "clamp": lambda terms: max(terms[0], min(terms[1:])),
}  # fmt: skip
_SYSTEM_COLOURS = {
    **dict.fromkeys(("canvas", "field", "window"), "white"), "buttonface": "#efefef", "graytext": "gray",
    **dict.fromkeys(("canvastext", "fieldtext", "windowtext", "buttontext"), "black"), "linktext": "#00e",
}  # fmt: skip
_FROM_XYZ = {
    "xyz-d65": ((3.2410, -1.5374, -0.4986), (-0.9692, 1.8760, 0.0416), (0.0556, -0.2040, 1.0570)),
    "xyz-d50": ((3.1341, -1.6174, -0.4907), (-0.9788, 1.9163, 0.0334), (0.0720, -0.2290, 1.4054)),
}
_TO_XYZ = {
    **dict.fromkeys(("lab", "lch", "xyz-d50"), "xyz-d50"),
    **dict.fromkeys(("oklab", "oklch", "xyz", "xyz-d65"), "xyz-d65"),
}


class Colour(NamedTuple):
    red: float
    green: float
    blue: float
    alpha: float = 1.0

    def over(self, background: "Colour", opacity: float = 1.0) -> "Colour":
        share = self.alpha * opacity
        rest = 1 - share
        return Colour(
            share * self.red + rest * background.red,
            share * self.green + rest * background.green,
            share * self.blue + rest * background.blue,
        )

    def is_near(self, other: "Colour") -> bool:
        red, green, blue, _ = other
        return abs(self.red - red) <= _NEAR and abs(self.green - green) <= _NEAR and abs(self.blue - blue) <= _NEAR

    @property
    def lightness(self) -> float:
        return (self.red + self.green + self.blue) / 3


WHITE, BLACK = Colour(1, 1, 1), Colour(0, 0, 0)


class Transform(NamedTuple):
    scale: float = 1.0  # along the axis that is shrunk most
    x: float = 0.0
    y: float = 0.0


def nodes_of(text: str) -> list[Node]:
    return without_whitespace(tinycss2.parse_component_value_list(text))


def without_whitespace(nodes: Sequence[Node]) -> list[Node]:
    return [node for node in nodes if node.type not in ("whitespace", "comment")]


def split_at_commas(nodes: Sequence[Node]) -> list[list[Node]]:
    groups: list[list[Node]] = [[]]
    for node in without_whitespace(nodes):
        if node == ",":
            groups.append([])
        else:
            groups[-1].append(node)
    return groups


def words(value: str) -> list[str]:
    """Split a value into its parts. A function is one part, and so is a comma or a slash."""
    if not _PUNCTUATION.search(value):
        return value.split()
    if _PLAIN_PARTS.fullmatch(value):  # Speed: tinycss2 is slow
        return _PLAIN_PART.findall(value)
    return [node.serialize() for node in nodes_of(value)]


def four_sides(given: list[T]) -> list[T]:
    """Return top, right, bottom and left. A side that is left out is like the one opposite."""
    if len(given) == 3:
        return [*given, given[1]]
    return (given * 4)[:4]


@cached_by_text
def functions_in(value: str) -> tuple[tuple[str, list[str]], ...]:
    """Return the functions in a value, each with the parts of its arguments."""
    if "(" not in value:
        return ()
    functions = []
    for node in nodes_of(value):
        if node.type == "function":
            arguments = [part.serialize() for part in without_whitespace(node.arguments) if part != ","]
            functions.append((node.name, arguments))
    return tuple(functions)


def length(word: str, whole: float = 1.0, em: float = FONT_SIZE, rem: float = FONT_SIZE) -> float | None:
    """Return a length in pixels, an angle in degrees, or a plain number. A percentage is a share of `whole`."""
    if len(word) < _MAX_CACHED_LENGTH:
        return _cached_length(word, whole, em, rem)
    return _length(word, whole, em, rem)


def _length(word: str, whole: float, em: float, rem: float) -> float | None:
    def unit(name: str) -> float:
        if name in _UNITS:
            return _UNITS[name]
        if name == "%":
            return whole / 100
        if name in _EMS:
            return em * _EMS[name]
        return rem * _EMS[name.removeprefix("r")]

    try:
        if plain := _NUMBER.fullmatch(word):
            result = float(plain[1]) * unit(plain[2])
        elif word.endswith(")"):
            result = _sum(_parsed(word), unit)
        else:
            return None
    except (LookupError, ValueError, ArithmeticError):
        return None
    return max(-_INFINITY, min(_INFINITY, result))


_parsed = cached_by_text(nodes_of)
_cached_length = lru_cache(maxsize=4096)(_length)


def _sum(nodes: list[Node], unit: Callable[[str], float]) -> float:
    terms = [_term(nodes[0], unit)]
    for sign, node in zip(nodes[1::2], nodes[2::2], strict=True):
        term = _term(node, unit)
        if sign == "*":
            terms[-1] *= term
        elif sign == "/":
            terms[-1] *= 1 / term if term else _INFINITY
        elif sign == "+":
            terms.append(term)
        elif sign == "-":
            terms.append(-term)
        else:
            raise ValueError
    return sum(terms)


def _term(node: Node, unit: Callable[[str], float]) -> float:
    if node.type == "number":
        return float(node.value)
    if node.type == "percentage":
        return float(node.value) * unit("%")
    if node.type == "dimension":
        return float(node.value) * unit(node.unit)
    if node.type == "() block":
        return _sum(without_whitespace(node.content), unit)
    if node.type == "function":
        return _FUNCTIONS[node.name]([_sum(group, unit) for group in split_at_commas(node.arguments)])
    return _CONSTANTS[node.serialize()]


@cached_by_text
def colour(word: str) -> Colour | None:
    """`currentcolor` is for the caller to look up."""
    # Speed: most colours have one of these two forms, and tinycss2 is slow.
    if _HEX.fullmatch(word):
        red, green, blue = bytes.fromhex(word[1:])
        return Colour(red / 255, green / 255, blue / 255)
    if rgb := _RGB.fullmatch(word):
        return Colour(_channel(rgb[1]), _channel(rgb[2]), _channel(rgb[3]), float(rgb[4] or 1))
    try:
        (node,) = nodes_of(word)
        return _colour(node)
    except (LookupError, ValueError, ArithmeticError, AttributeError, TypeError):  # tinycss2 raises several of these
        return None


def _channel(digits: str) -> float:
    return min(int(digits) / 255, 1)


def _colour(node: Node) -> Colour:
    if node.type == "function":
        groups = split_at_commas(node.arguments)
        if node.name == "light-dark":
            return _colour(groups[0][0])
        if node.name == "color-mix":
            return _mixed(*groups[-2:])
        if groups[0][0].serialize() == "from":
            return _derived(*groups[0][1:])
        node.arguments = [_calculated(each) if each.type == "function" else each for each in node.arguments]
    found = parse_color(_SYSTEM_COLOURS.get(node.value, node) if node.type == "ident" else node)
    if space := _TO_XYZ.get(found.space):
        xyz = (found if found.space == "xyz" else found.to(space)).coordinates
        channels = [_gamma(sum(a * (b or 0) for a, b in zip(row, xyz, strict=True))) for row in _FROM_XYZ[space]]
    else:  # the other RGB spaces are near enough to sRGB
        channels = (found.to("srgb") if found.space in ("hsl", "hwb") else found).coordinates
    red, green, blue = (max(0.0, min(1.0, channel or 0)) for channel in channels)
    return Colour(red, green, blue, found.alpha)


def _calculated(node: Node) -> Node:
    text = node.serialize()
    unit = "%" if "%" in text else ""
    return nodes_of(f"{length(text, 100)}{unit}")[0]


def _gamma(linear: float) -> float:
    return 12.92 * linear if linear < 0.0031308 else 1.055 * math.pow(linear, 1 / 2.4) - 0.055


def _derived(origin: Node, *channels: Node) -> Colour:
    """Of a relative colour, only a change of alpha is understood."""
    if any(channel.type != "ident" for channel in channels[:3]):
        raise ValueError
    alpha = length(channels[-1].serialize())
    return _colour(origin) if alpha is None else _colour(origin)._replace(alpha=max(0, min(1, alpha)))


def _mixed(*sides: list[Node]) -> Colour:
    first, second = (_colour(next(node for node in side if node.type != "percentage")) for side in sides)
    given = [next((node.value / 100 for node in side if node.type == "percentage"), None) for side in sides]
    if given[0] is not None:
        share = given[0]
    elif given[1] is not None:
        share = 1 - given[1]
    else:
        share = 0.5
    alpha = share * first.alpha + (1 - share) * second.alpha
    red, green, blue, _ = first.over(second, share / alpha if alpha else 0)
    return Colour(red, green, blue, alpha)


def transform(value: str, width: float) -> Transform:
    """`width` is a guess at the element's own, which a percentage refers to."""
    scale_x = scale_y = 1.0
    x = y = 0.0
    for name, arguments in functions_in(value):
        whole = width if "translate" in name else 1
        numbers = [length(each, whole) or 0 for each in arguments] or [1]
        first = numbers[0]
        if name == "matrix3d" and len(numbers) == 16:
            name = "matrix"
            numbers = [numbers[at] for at in (0, 1, 4, 5, 12, 13)]  # those that act in the plane
        if name == "matrix" and len(numbers) == 6:
            a, b, c, d, shift_x, shift_y = numbers
            # The area over the longer side gives how thin the box has become.
            longest = max(math.hypot(a, b), math.hypot(c, d))
            scale_x *= abs(a * d - b * c) / longest if longest else 0
            x += shift_x
            y += shift_y
        elif name == "translatey":
            y += first
        elif name.startswith("translate") and name != "translatez":
            x += first
            if len(numbers) > 1:
                y += numbers[1]
        elif name in ("scale", "scale3d"):
            scale_x *= first
            scale_y *= numbers[1] if len(numbers) > 1 else first
        elif name == "scalex":
            scale_x *= first
        elif name == "scaley":
            scale_y *= first
        elif name == "rotatey":
            scale_x *= math.cos(math.radians(first))
        elif name == "rotatex":
            scale_y *= math.cos(math.radians(first))
    return Transform(min(abs(scale_x), abs(scale_y)), x, y)
