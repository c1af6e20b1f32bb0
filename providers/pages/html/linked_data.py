"""The JSON-LD in a page's scripts."""

import json
import re
from collections.abc import Iterator
from typing import Any

_MAX_DEPTH = 30
_LARGEST_NUMBER = 2**63
# Pages wrap their scripts in a comment or in CDATA, for the sake of old browsers.
_WRAPPING = re.compile(r"^(?:<!--|(?://|/\*)?\s*<!\[CDATA\[(?:\s*\*/)?)")


def objects_in(script: str) -> list[dict[str, Any]]:
    """Return the object itself, the items of a list, or those of its `@graph`. A broken script has none."""
    text = _WRAPPING.sub("", script.strip()).lstrip()
    try:
        # Pages put raw line ends in strings, and more after the value.
        value, _ = json.JSONDecoder(strict=False).raw_decode(text)
        value = _as_plain_data(value, 0)
    except (ValueError, RecursionError):
        return []
    if not isinstance(value, list):
        value = [value]
    objects = []
    for item in _only_objects(value):
        if isinstance(item.get("@graph"), list):
            objects += _only_objects(item["@graph"])
        else:
            objects.append(item)
    return objects


def strings_in(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Yield each string and number at any depth, with the key that it stands under."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, int | float):
        yield key, f"{value:.2f}"
    elif isinstance(value, list):
        for item in value:
            yield from strings_in(item, key)
    elif isinstance(value, dict):
        for name, item in value.items():
            if key == "image" and name == "url":  # an image is a URL, or an object that has one
                name = key
            yield from strings_in(item, name)


def _only_objects(items: list[Any]) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)]


def _as_plain_data(value: Any, depth: int) -> Any:
    """Return what any JSON writer takes: no half characters, no endless numbers, no great depth."""
    if depth > _MAX_DEPTH:
        raise ValueError
    if isinstance(value, dict):
        return {_as_plain_data(key, 0): _as_plain_data(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_plain_data(item, depth + 1) for item in value]
    if isinstance(value, str) and not value.isascii():
        return value.encode(errors="replace").decode()
    if isinstance(value, int | float) and not abs(value) < _LARGEST_NUMBER:  # NaN is not less than anything
        return str(value)
    return value
