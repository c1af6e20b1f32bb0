"""The one owner of "no secret is shown". Results, errors, events, recordings and the proxy all ask a `Secrets`.

The operator's values are matched first, in the original text. Values that a stranger may have chosen, such as a URL's
password, are looked for only in what is left. So they cannot break up a match, nor reveal a secret by overlapping it,
and they never touch an origin or an error.

This stops an accident. A server that holds a secret and wants to leak it can always disguise it.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache
from itertools import accumulate
from typing import Any, TypeVar

from pinned_http import Deadline, Error, Headers, Hop, HttpStatus

from .credentials import is_secret
from .echoes import Echoes, Span, shortest_echo

T = TypeVar("T")
StandIn = Callable[[str], str]

REDACTED = "[redacted]"


def _redacted(_value: str) -> str:
    return REDACTED


class Secrets:
    __slots__ = ("_lasting", "foreign", "own")

    def __init__(self, own: Iterable[str] = (), foreign: Iterable[str] = ()) -> None:
        self.own, self.foreign = frozenset(filter(None, own)), frozenset(filter(None, foreign))
        self._lasting = self.own  # less those that `plus` adds, which last for one call

    def plus(self, own: Iterable[str] = (), foreign: Iterable[str] = ()) -> "Secrets":
        more = Secrets(self.own.union(own), self.foreign.union(foreign))
        more._lasting = self._lasting
        return more

    def plus_relayed(self, headers: Iterable[tuple[str, str]], harmless: Collection[str] = ()) -> "Secrets":
        """For headers that other code built. It makes Basic from a URL's userinfo, and Cookie from what servers set."""
        values = {(name.lower(), value) for name, value in headers if is_secret(name, harmless)}
        if not values:
            return self
        foreign = {value for name, value in values if name == "cookie" or value[:6].lower() == "basic "}
        return self.plus({value for _, value in values} - foreign, foreign)

    def finds(self, text: str) -> bool:
        return bool(self._spans(text))

    def text(self, text: str, stand_in: StandIn = _redacted) -> str:
        """`stand_in` is given the secret that was found."""
        return _replaced(text, self._spans(text), stand_in)

    def text_with_places(self, text: str) -> tuple[str, Callable[[int], int]]:
        """The scrubbed text, and a function from a place in the old text to that place in the new."""
        spans = self._spans(text)
        ends = [0, *(span.end for span in spans)]
        shifts = [0, *accumulate(len(REDACTED) - (span.end - span.start) for span in spans)]
        return _replaced(text, spans, _redacted), lambda at: at + shifts[bisect_right(ends, at) - 1]

    def origin(self, text: str, stand_in: StandIn = _redacted) -> str:
        """For text that says where a request went."""
        values = self.own
        # A signature is new with every call, and too long to be in an origin. Preparing a search for it would be waste.
        if values is not self._lasting and all(len(text) < _shortest(value) for value in values - self._lasting):
            values = self._lasting
        return _replaced(text, _echoes(values).spans(text), stand_in) if values else text

    def url(self, text: str, stand_in: StandIn = _redacted) -> str:
        origin = re.match(r"(?:[^/]*//)?[^/?#]*", text)
        return _replaced(text, self._spans(text, origin.end() if origin else 0), stand_in)

    def json(self, value: T, deadline: Deadline | None = None, keys: bool = False) -> T:
        """Scrub every string in lists and dictionaries; their `keys` too, where a server chose those."""

        def in_time(text: str) -> str:
            if deadline is not None:
                deadline.remaining()
            return self.text(text)

        return _walk(value, in_time, keys) if self else value

    def hop(self, hop: Hop) -> Hop:
        return hop._replace(origin=shown) if self.own and (shown := self.origin(hop.origin)) != hop.origin else hop

    def error(self, error: Error) -> None:
        if self and isinstance(error, HttpStatus):
            error.headers = Headers((name, self.text(value)) for name, value in _pairs(error.headers))
        if self.own:
            error.args, error.problem = (self.origin(error.message),), self.origin(error.problem)
            error.detail = {**_walk(error.detail, self.origin), "reason": error.reason}

    def split_settled(self, text: str) -> tuple[str, str]:
        """For a stream: the part that can be scrubbed now, and the end that must wait for what follows it."""
        echoes = _echoes(self.own | self.foreign)
        cut = echoes.undecided(text)
        if cut < len(text):
            cut = min([cut, *(span.start for span in echoes.spans(text) if span.end > cut)])
        return text[:cut], text[cut:]

    def _spans(self, text: str, foreign_from: int = 0) -> list[Span]:
        own = _echoes(self.own).spans(text) if self.own else []
        if not self.foreign:
            return own
        spans, at = [], foreign_from
        for span in [*own, Span(len(text), len(text), "")]:
            between = _echoes(self.foreign).spans(text[at : span.start])
            spans += [*(Span(at + start, at + end, value) for start, end, value in between), span]
            at = max(at, span.end)
        return spans[:-1]

    def __bool__(self) -> bool:
        return bool(self.own or self.foreign)

    def __repr__(self) -> str:
        return f"<Secrets of {len(self.own) + len(self.foreign)} values>"


_echoes = lru_cache(maxsize=64)(Echoes)
_shortest = lru_cache(maxsize=64)(shortest_echo)


def _pairs(headers: Mapping[str, str]) -> Iterable[tuple[str, str]]:
    return headers.pairs if isinstance(headers, Headers) else headers.items()


def _replaced(text: str, spans: list[Span], stand_in: StandIn) -> str:
    pieces, at = [], 0
    for start, end, value in spans:
        pieces += [text[at:start], stand_in(value)]
        at = end
    return "".join([*pieces, text[at:]])


def _walk(value: Any, scrub: Callable[[str], str], keys: bool = False) -> Any:
    if isinstance(value, dict):
        return {_walk(key, scrub) if keys else key: _walk(item, scrub, keys) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_walk(item, scrub, keys) for item in value]
    return scrub(value) if isinstance(value, str) else value
