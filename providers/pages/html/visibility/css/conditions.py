"""Whether `@media`, `@supports` and `@container` hold, for one desktop screen in light mode."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache

import tinycss2

from ...text_cache import cached_by_text
from .declarations import is_supported
from .values import HEIGHT, WIDTH, Node, length, nodes_of, split_at_commas, without_whitespace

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


@cached_by_text
def media_holds(query: str) -> bool:
    return not query.strip() or any(_holds(each, _feature) for each in split_at_commas(nodes_of(query.lower())))


@lru_cache(maxsize=256)
def holds_at_width(condition: str, width: float) -> bool:
    """Judge the condition of an `@container`."""
    sized = re.sub(r"(min-|max-)?(?:width|inline-size)\s*(:?)", lambda found: _as_range(found, width), condition)
    return bool(_holds(nodes_of(sized), _comparison))


def _as_range(feature: re.Match[str], width: float) -> str:
    """Write `min-width:` as `400px >=`, for a width of 400."""
    sign = {"min-": ">=", "max-": "<=", None: "="}[feature[1]] if feature[2] else ""
    return f"{width}px {sign}"


@cached_by_text
def is_true_of_browser(condition: str) -> bool:
    return bool(_holds(nodes_of(condition.lower()), _declaration))


def _holds(nodes: list[Node], test: Callable[[str], Answer]) -> Answer:
    keywords = [node.value if node.type == "ident" else "" for node in nodes]
    if keywords[:1] == ["only"]:
        return _holds(nodes[1:], test)
    if keywords[:1] == ["not"]:
        answer = _holds(nodes[1:], test)
        return None if answer is None else not answer
    # Operands and operators take turns.
    answers = [_operand(node, test) for node in nodes[::2]]
    operators = set(keywords[1::2])
    if "not" in keywords[2:3]:  # as in "screen and not (hover)"
        return answers[0] and _holds(nodes[2:], test)
    if len(nodes) % 2 == 0 or not (operators <= {"and"} or operators == {"or"}):
        return None
    deciding = "or" in operators  # one true operand decides an `or`, and one false operand an `and`
    if deciding in answers:
        return deciding
    if None in answers:
        return None
    return not deciding


def _operand(node: Node, test: Callable[[str], Answer]) -> Answer:
    if node.type == "ident":
        return node.value in ("all", "screen")
    if node.type == "function" and node.name == "selector":
        return True
    if node.type != "() block":
        return None
    inner = without_whitespace(node.content)
    if any(each.type == "() block" for each in inner[:2]):
        return _holds(inner, test)
    return test(tinycss2.serialize(node.content))


def _declaration(text: str) -> Answer:
    name, colon, value = text.partition(":")
    return bool(colon) and is_supported(name.strip(), value.strip())


def _feature(text: str) -> Answer:
    name, colon, value = (part.strip() for part in re.sub("-webkit-|device-", "", text).partition(":"))
    if name in _KEYWORDS:
        if colon:
            return _KEYWORDS[name] == value
        return _KEYWORDS[name] not in ("none", "no-preference")
    if not colon:
        return _comparison(name)
    if name.startswith("min-"):
        return _comparison(f"{name[4:]}>={value}")
    if name.startswith("max-"):
        return _comparison(f"{name[4:]}<={value}")
    return _comparison(f"{name}={value}")


def _comparison(text: str) -> Answer:
    """Judge a range such as `400px < width <= 700px`. A feature alone holds unless it is zero."""
    parts = re.split("([<>]=?|=)", text)
    numbers = []
    for part in parts[::2]:
        number = _number(part.strip())
        if number is None:
            return None
        numbers.append(number)
    if len(numbers) == 1:
        return bool(numbers[0])
    return all(_COMPARISONS[sign](numbers[at], numbers[at + 1]) for at, sign in enumerate(parts[1::2]))


def _number(text: str) -> float | None:
    if text in _NUMBERS:
        return _NUMBERS[text]
    if dots := re.fullmatch(r"([0-9.]+)(dppx|x|dpi|dpcm)", text):
        return length(f"calc({dots[1]} / {_RESOLUTIONS[dots[2]]})")
    return length(f"calc({text})" if "/" in text else text)
