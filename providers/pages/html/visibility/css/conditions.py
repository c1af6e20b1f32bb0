"""Whether `@media` and `@supports` hold, for one desktop screen in light mode."""

import operator
import re
from collections.abc import Callable

import tinycss2

from .declarations import is_supported
from .values import HEIGHT, WIDTH, Node, length, nodes_of, remembered, separated, solid

_NUMBERS = {
    "width": WIDTH, "height": HEIGHT, "aspect-ratio": WIDTH / HEIGHT, "resolution": 1, "pixel-ratio": 1, "color": 8,
    "monochrome": 0, "color-index": 0, "grid": 0, "inline-size": WIDTH, "block-size": HEIGHT, "transform-3d": 1,
}  # fmt: skip
_KEYWORDS = {
    "orientation": "landscape", "prefers-color-scheme": "light", "hover": "hover", "any-hover": "hover",
    "pointer": "fine", "any-pointer": "fine", "scripting": "enabled", "display-mode": "browser", "update": "fast",
    "forced-colors": "none", "inverted-colors": "none", "color-gamut": "srgb", "dynamic-range": "standard",
    "overflow-block": "scroll", "overflow-inline": "scroll", "prefers-contrast": "no-preference",
    "prefers-reduced-motion": "no-preference", "prefers-reduced-transparency": "no-preference",
}  # fmt: skip
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_RESOLUTIONS = {"dppx": 1, "x": 1, "dpi": 96, "dpcm": 96 / 2.54}

Answer = bool | None  # what is not understood is `None`, and stays so under `not`


@remembered
def media_holds(query: str) -> bool:
    return not query.strip() or any(_holds(each, _feature) for each in separated(nodes_of(query.lower())))


@remembered
def is_true_of_browser(condition: str) -> bool:
    return bool(_holds(nodes_of(condition.lower()), _declaration))


def _holds(nodes: list[Node], test: Callable[[str], Answer]) -> Answer:
    keywords = [node.value if node.type == "ident" else "" for node in nodes]
    if keywords[:1] in (["not"], ["only"]):
        answer = _holds(nodes[1:], test)
        return answer if answer is None or keywords[0] == "only" else not answer
    joints, answers = set(keywords[1::2]), [_operand(node, test) for node in nodes[::2]]
    if "not" in keywords[2:3]:  # as in "screen and not (hover)"
        return answers[0] and _holds(nodes[2:], test)
    if len(nodes) % 2 == 0 or not (joints <= {"and"} or joints == {"or"}):
        return None
    deciding = "or" in joints
    return deciding if deciding in answers else None if None in answers else not deciding


def _operand(node: Node, test: Callable[[str], Answer]) -> Answer:
    if node.type == "ident":
        return node.value in ("all", "screen")
    if node.type != "() block":
        return True if node.type == "function" and node.name == "selector" else None
    inner = solid(node.content)
    nested = any(each.type == "() block" for each in inner[:2])
    return _holds(inner, test) if nested else test(tinycss2.serialize(node.content))


def _declaration(text: str) -> Answer:
    name, colon, value = text.partition(":")
    return bool(colon) and is_supported(name.strip(), value.strip())


def _feature(text: str) -> Answer:
    name, colon, value = (part.strip() for part in re.sub("-webkit-|device-", "", text).partition(":"))
    if name in _KEYWORDS:
        return _KEYWORDS[name] == value if colon else _KEYWORDS[name] not in ("none", "no-preference")
    if colon:
        sign = {"min-": ">=", "max-": "<="}.get(name[:4], "=")
        name = f"{name if sign == '=' else name[4:]}{sign}{value}"
    parts = re.split("([<>]=?|=)", name)
    numbers = [number for part in parts[::2] if (number := _number(part.strip())) is not None]
    if 2 * len(numbers) < len(parts):
        return None
    compared = [_COMPARISONS[sign](*numbers[at : at + 2]) for at, sign in enumerate(parts[1::2])]
    return all(compared) if compared else bool(numbers[0])


def _number(text: str) -> float | None:
    if text in _NUMBERS:
        return _NUMBERS[text]
    if dots := re.fullmatch(r"([0-9.]+)(dppx|x|dpi|dpcm)", text):
        return length(f"calc({dots[1]} / {_RESOLUTIONS[dots[2]]})")
    return length(f"calc({text})" if "/" in text else text)
