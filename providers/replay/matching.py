"""Whether a request is one that was recorded, and if not, which part of it differs. No I/O."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any
from urllib.parse import unquote_plus

from .fields import boundaries_in, boundary_of, name_of_part
from .recording import PLACEHOLDER, Request, text_of

Parts = dict[str, str]  # by the names that a miss shows
_Shape = tuple[tuple[str, int | None, int], ...]

_ANYTHING = "__secret_0__"
_ORDER = "the order, spelling or number of its keys"
_CHUNK = re.compile(r"([0-9a-f]{1,8})\r\n")
# Release 0.1.0 did not send these two fields, and its recordings must still match.
_TAVILY = "https://api.tavily.com/search"
_ADDED_FOR_TAVILY = re.compile(r',"include_published_date":true(,"language":"\w+")?')


@dataclass(frozen=True, slots=True)
class Ignored:
    query: frozenset[str] = frozenset()
    json: frozenset[str] = frozenset()
    headers: frozenset[str] = frozenset()


def parts_of(request: Request, ignored: Ignored) -> Parts:
    """Less what is new in every run: a multipart boundary, the sizes of chunks, and what is to be ignored."""
    path, mark, query = request.url.partition("?")
    kept = _without_keys(query, ignored.query)
    parts = {"method": request.method, "URL": path + (f"{mark}{kept}" if kept or not query else "")}
    for name, _, value in (line.partition(": ") for line in request.headers):
        key = f"header {name}"
        parts[key] = f"{parts[key]}\n{value}" if key in parts else value
    body, kind = unchunked(text_of(request.body)), parts.get("header content-type", "")
    if boundary := boundary_of(kind):
        parts["header content-type"] = kind.replace(boundary, "")
        body = "--".join(it for it in body.split(f"--{boundary}") if name_of_part(it) not in ignored.query)
        for inner in boundaries_in(body):
            body = body.replace(f"--{inner}", "--").replace(f"boundary={inner}", "").replace(f'boundary="{inner}"', "")
    elif "x-www-form-urlencoded" in kind:
        body = _without_keys(body, ignored.query)
    elif ignored.json:
        with suppress(ValueError, RecursionError):
            body = json.dumps(_without_fields(json.loads(body.encode("latin-1")), ignored.json), sort_keys=True)
    parts["body"] = _ANYTHING if request.cut_short else body
    return {name: value for name, value in parts.items() if name.partition("header ")[2] not in ignored.headers}


def spellings(sent: Parts) -> Iterator[Parts]:
    yield sent
    if sent["URL"] == _TAVILY and _ADDED_FOR_TAVILY.search(sent["body"]):
        yield sent | {"body": _ADDED_FOR_TAVILY.sub("", sent["body"])}


def matches(recorded: str, sent: str) -> bool:
    """A placeholder stands for any text. If it is a field's whole value, it stands for no further field."""
    pieces = re.split(PLACEHOLDER, recorded)
    if len(pieces) == 1:
        return recorded == sent
    if not sent.startswith(pieces[0]):
        return False
    at = len(pieces[0])
    for place, (before, after) in enumerate(pairwise(pieces), 2):
        is_last = place == len(pieces)
        end = len(sent) - len(after) if is_last else sent.find(after, at)
        if end < at or not sent.startswith(after, end) or _spans_fields(before, sent[at:end], after):
            return False
        at = end + len(after)
    return True


def _spans_fields(before: str, value: str, after: str) -> bool:
    if before.endswith("=") and after[:1] in ("&", ""):
        return "&" in value
    return before.endswith('"') and after.startswith('"') and '"' in re.sub(r"\\.", "", value)


def differences(recorded: Parts, sent: Parts) -> list[str]:
    both = (name for name in recorded.keys() & sent.keys() if matches(recorded[name], sent[name]))
    return sorted((recorded.keys() | sent.keys()) - set(both), key=lambda name: ("mUhb".index(name[0]), name))


def described(name: str, recorded: Parts, sent: Parts) -> str:
    """Only the recording is quoted: a value that was sent may be a credential."""
    then, now = recorded.get(name, ""), sent.get(name, "")
    if name == "URL" and matches(then.partition("?")[0], now.partition("?")[0]):
        return _named("query key", _keys(then.partition("?")[2]), _keys(now.partition("?")[2])) or _ORDER
    if name != "body":
        return name
    if "x-www-form-urlencoded" in sent.get("header content-type", ""):
        return _named("form field", _keys(then), _keys(now)) or _ORDER
    with suppress(ValueError, RecursionError):
        both = [json.loads(it.encode("latin-1")) for it in (then, now)]
        if fields := _ORDER if both[0] == both[1] else _named("JSON field", *(dict(_fields(it)) for it in both)):
            return fields
    at = next((at for at, pair in enumerate(zip(then, now, strict=False)) if len(set(pair)) > 1), len(now))
    return f"body, near where the recording has {then[max(at - 20, 0) : at + 30]!a}"


class Index:
    """Finds the recorded requests that a sent one could be, in a time that does not grow with their number."""

    def __init__(self, requests: Iterable[Parts]) -> None:
        self.places: dict[tuple[tuple[str, str], ...], list[int]] = defaultdict(list)  # of each distinct request
        for place, parts in enumerate(requests):
            self.places[tuple(parts.items())].append(place)
        self._by_shape: dict[_Shape, dict[object, list[Parts]]] = defaultdict(lambda: defaultdict(list))
        for parts in map(dict, self.places):
            pieces = {name: re.split(PLACEHOLDER, value) for name, value in parts.items()}
            shape = tuple(
                (name, len(it[0]) if it[1:] else None, len(it[-1]) * bool(it[1:])) for name, it in pieces.items()
            )
            self._by_shape[shape][_key(shape, parts)].append(parts)

    def near(self, sent: Parts) -> Sequence[Parts]:
        return [parts for shape, table in self._by_shape.items() for parts in table.get(_key(shape, sent), ())]


def _key(shape: _Shape, parts: Parts) -> object:
    """Of a part that has a placeholder, only the two ends are known."""
    values = ((parts.get(name, ""), start, end) for name, start, end in shape)
    return tuple((value[:start], value[len(value) - end :]) for value, start, end in values)


def unchunked(body: str) -> str:
    pieces, at = [], 0
    while body.endswith("0\r\n\r\n") and (size := _CHUNK.match(body, at)):
        pieces.append(body[size.end() : (at := size.end() + int(size[1], 16) + 2) - 2])
    return "".join(pieces) if pieces and at == len(body) else body


def _without_keys(query: str, names: frozenset[str]) -> str:
    return "&".join(pair for pair in query.split("&") if unquote_plus(pair.partition("=")[0]) not in names)


def _without_fields(value: Any, names: frozenset[str], path: str = "") -> Any:
    if isinstance(value, dict):
        kept = (key for key in value if key not in names and path + key not in names)
        return {key: _without_fields(value[key], names, f"{path}{key}.") for key in kept}
    return [_without_fields(each, names, path) for each in value] if isinstance(value, list) else value


def _keys(query: str) -> Parts:
    return {unquote_plus(key): value for key, _, value in (pair.partition("=") for pair in query.split("&") if pair)}


def _fields(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _fields(each, f"{path}.{key}" if path else key)
    elif path:
        yield path, json.dumps(value)


def _named(what: str, recorded: Parts, sent: Parts) -> str:
    odd = (
        key for key in recorded | sent if not (key in recorded and key in sent and matches(recorded[key], sent[key]))
    )
    return ", ".join(f"{what} {key[:60]!a}" for key in list(odd)[:5])
