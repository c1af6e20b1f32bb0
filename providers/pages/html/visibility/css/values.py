"""CSS values as numbers: lengths, colours and transforms. What is not a valid value gives `None`."""

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache, wraps
from typing import Any, NamedTuple, TypeVar

import tinycss2
from tinycss2.color4 import parse_color

T = TypeVar("T")
Node = Any  # one of tinycss2's component values

WIDTH, HEIGHT, FONT_SIZE = 1280.0, 720.0, 16.0  # of the one screen that every page is judged for

_VIEWPORT = {"vw": WIDTH, "vi": WIDTH, "vmax": WIDTH, "vh": HEIGHT, "vb": HEIGHT, "vmin": HEIGHT}
_UNITS = {
    "": 1.0, "px": 1.0, "pt": 4 / 3, "pc": 16.0, "in": 96.0, "cm": 96 / 2.54, "mm": 96 / 25.4, "q": 96 / 101.6,
    **{size + unit: whole / 100 for unit, whole in _VIEWPORT.items() for size in ("", "s", "l", "d")},
    **{f"cq{unit[1:]}": whole / 100 for unit, whole in _VIEWPORT.items()},
    "deg": 1.0, "turn": 360.0, "grad": 0.9, "rad": 180 / math.pi,
}  # fmt: skip
_EMS = {"em": 1.0, "ex": 0.5, "ch": 0.5, "cap": 0.7, "ic": 1.0, "lh": 1.2}
_NUMBER = re.compile(r"([-+]?(?:[0-9]*\.)?[0-9]++(?:e[-+]?[0-9]+)?)([a-z]*|%)")
_CONSTANTS = {"infinity": 1e9, "-infinity": -1e9, "pi": math.pi, "e": math.e}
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

    def over(self, ground: "Colour", opacity: float = 1.0) -> "Colour":
        share = self.alpha * opacity
        return Colour(*(share * mine + (1 - share) * its for mine, its in zip(self[:3], ground, strict=False)))

    def is_near(self, other: "Colour") -> bool:
        return max(abs(self.red - other.red), abs(self.green - other.green), abs(self.blue - other.blue)) <= 0.101

    @property
    def lightness(self) -> float:
        return (self.red + self.green + self.blue) / 3


WHITE, BLACK = Colour(1, 1, 1), Colour(0, 0, 0)


class Transform(NamedTuple):
    scale: float = 1.0  # along the axis that is shrunk most
    x: float = 0.0
    y: float = 0.0


def remembered(function: Callable[..., T]) -> Callable[..., T]:
    """Cache a function of texts. Long ones are left out, because the cache outlives the page."""
    cached = lru_cache(maxsize=4096)(function)

    @wraps(function)
    def either(*texts: str) -> T:
        return (cached if len(texts[-1]) < 300 else function)(*texts)

    return either


def nodes_of(text: str) -> list[Node]:
    return solid(tinycss2.parse_component_value_list(text))


def solid(nodes: Sequence[Node]) -> list[Node]:
    return [node for node in nodes if node.type not in ("whitespace", "comment")]


def separated(nodes: Sequence[Node]) -> list[list[Node]]:
    """Split at the commas."""
    groups: list[list[Node]] = [[]]
    for node in solid(nodes):
        if node == ",":
            groups.append([])
        else:
            groups[-1].append(node)
    return groups


def words(value: str) -> list[str]:
    """Split a value into its parts. A function is one part, and so is a comma or a slash."""
    return [node.serialize() for node in nodes_of(value)] if re.search(r"""[(,/"']""", value) else value.split()


@remembered
def calls(value: str) -> tuple[tuple[str, list[str]], ...]:
    """Return the functions in a value, each with the parts of its arguments."""
    functions = [node for node in nodes_of(value) if node.type == "function"] if "(" in value else []
    return tuple((each.name, [part.serialize() for part in solid(each.arguments) if part != ","]) for each in functions)


def length(word: str, whole: float = 1.0, em: float = FONT_SIZE, rem: float = FONT_SIZE) -> float | None:
    """Return a length in pixels, an angle in degrees, or a plain number. A percentage is a share of `whole`."""
    return (_remembered_length if len(word) < 100 else _length)(word, whole, em, rem)


def _length(word: str, whole: float, em: float, rem: float) -> float | None:
    def unit(name: str) -> float:
        if name in _UNITS:
            return _UNITS[name]
        return whole / 100 if name == "%" else em * _EMS[name] if name in _EMS else rem * _EMS[name.removeprefix("r")]

    try:
        if plain := _NUMBER.fullmatch(word):
            return max(-1e9, min(1e9, float(plain[1]) * unit(plain[2])))
        return max(-1e9, min(1e9, _sum(_parsed(word), unit))) if word.endswith(")") else None
    except (LookupError, ValueError, ArithmeticError):
        return None


_parsed, _remembered_length = remembered(nodes_of), lru_cache(maxsize=4096)(_length)


def _sum(nodes: list[Node], unit: Callable[[str], float]) -> float:
    terms = [_term(nodes[0], unit)]
    for sign, node in zip(nodes[1::2], nodes[2::2], strict=True):
        term = _term(node, unit)
        if sign in ("*", "/"):
            terms[-1] *= term if sign == "*" else 1 / term if term else 1e9
        elif sign in ("+", "-"):
            terms.append(term if sign == "+" else -term)
        else:
            raise ValueError
    return sum(terms)


def _term(node: Node, unit: Callable[[str], float]) -> float:
    if node.type in ("number", "percentage", "dimension"):
        return float(node.value) * unit(node.unit if node.type == "dimension" else "%" * (node.type == "percentage"))
    if node.type == "() block":
        return _sum(solid(node.content), unit)
    if node.type == "function":
        return _FUNCTIONS[node.name]([_sum(group, unit) for group in separated(node.arguments)])
    return _CONSTANTS[node.serialize()]


@remembered
def colour(word: str) -> Colour | None:
    """`currentcolor` is for the caller to look up."""
    try:
        (node,) = nodes_of(word)
        return _colour(node)
    except (LookupError, ValueError, ArithmeticError, AttributeError, TypeError):  # tinycss2 raises several of these
        return None


def _colour(node: Node) -> Colour:
    if node.type == "function":
        groups = separated(node.arguments)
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
    return nodes_of(f"{length(text, 100)}{'%' * ('%' in text)}")[0]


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
    share = given[0] if given[0] is not None else 0.5 if given[1] is None else 1 - given[1]
    alpha = share * first.alpha + (1 - share) * second.alpha
    red, green, blue, _ = first.over(second, share / alpha if alpha else 0)
    return Colour(red, green, blue, alpha)


def transform(value: str, width: float) -> Transform:
    """`width` is a guess at the element's own, which a percentage refers to."""
    across, down, x, y = 1.0, 1.0, 0.0, 0.0
    for name, arguments in calls(value):
        first, *rest = [length(each, width if "translate" in name else 1) or 0 for each in arguments] or [1]
        if name == "matrix3d" and len(rest) == 15:
            name, rest = "matrix", [rest[at] for at in (0, 3, 4, 11, 12)]
        if name == "matrix" and len(rest) == 5:
            longest = max(math.hypot(first, rest[0]), math.hypot(*rest[1:3]))
            across *= abs(first * rest[2] - rest[0] * rest[1]) / longest if longest else 0
            x, y = x + rest[3], y + rest[4]
        elif name.startswith("translate") and name != "translatez":
            x, y = (x, y + first) if name == "translatey" else (x + first, y + sum(rest[:1]))
        elif name in ("scale", "scale3d"):
            across, down = across * first, down * (rest[0] if rest else first)
        elif name in ("scalex", "rotatey"):
            across *= first if name == "scalex" else math.cos(math.radians(first))
        elif name in ("scaley", "rotatex"):
            down *= first if name == "scaley" else math.cos(math.radians(first))
    return Transform(min(abs(across), abs(down)), x, y)
