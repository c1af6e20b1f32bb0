"""The one owner of "no secret is shown". Results, errors, events, recordings and the proxy all ask a `Secrets`.

The operator's values are matched first, in the original text. Values that a stranger may have chosen, such as a URL's
password, are looked for only in what is left. So they cannot break up a match, nor reveal a secret by overlapping it,
and they never touch an origin or an error.

Scrubbing is the last thing that happens to a value. A real URL is a `URL`, and what is shown of it is a `str`, from
which no request is made.

This stops an accident. A server that holds a secret and wants to leak it can always disguise it.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar

from pinned_http import URL, Deadline, Error, Headers, Hop, HttpStatus
from pinned_http.client.surface import basic_for

from .concealed import Concealed
from .credentials import is_secret
from .echoes import Echoes, Span, shortest_echo
from .edits import Edit, edited
from .statuses import BODY_CHARACTERS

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

    def plus_userinfo(self, url: URL) -> "Secrets":
        return self.plus(foreign=[basic_for(url)]) if url.username or url.password else self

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

    def edits(self, text: str) -> list[Edit]:
        """Return what `text` would replace, for a caller that has places in the text to move."""
        return [Edit(span.start, span.end, REDACTED) for span in self._spans(text)]

    def origin(self, text: str, stand_in: StandIn = _redacted) -> str:
        """For text that says where a request went."""
        values = self.own
        # Speed: a signature is new with every call, and too long to be in an origin. Searching costs a signed POST 30%.
        if values is not self._lasting and all(len(text) < _shortest(value) for value in values - self._lasting):
            values = self._lasting
        return _replaced(text, _echoes(values).spans(text), stand_in) if values else text

    def url(self, url: URL | str, stand_in: StandIn = _redacted) -> str:
        return _replaced(text := str(url), self._spans_in_url(text), stand_in)

    def concealed_in(self, url: URL) -> Concealed:
        spans, path_start = self._spans_in_url(str(url)), len(url.origin)
        path_end, segments = path_start + len(url.path), set[int]()
        for start, end, _ in spans:
            if start < path_end and end > path_start:
                first, last = (url.path.count("/", 1, max(at - path_start, 0)) for at in (start, end))
                segments.update(range(first, last + 1))
        return Concealed(
            any(span.start < path_start for span in spans),
            frozenset(segments),
            any(span.end > path_end for span in spans),
        )

    def headers(self, headers: Mapping[str, str]) -> Headers:
        pairs = headers.pairs if isinstance(headers, Headers) else headers.items()
        return Headers((self.text(name), self.text(value)) for name, value in pairs)

    def reply(self, headers: Mapping[str, str], body_start: str) -> tuple[Headers, str]:
        """Return what an error may show of a reply."""
        if self and len(body_start) >= BODY_CHARACTERS:  # the cut may have gone through a secret
            body_start = self.split_settled(body_start)[0]
        return self.headers(headers), self.text(body_start)

    def json(self, value: T, deadline: Deadline | None = None, keys: bool = False) -> T:
        """Scrub every string in lists and dictionaries; their `keys` too, where a server chose those."""

        def in_time(text: str) -> str:
            if deadline is not None:
                deadline.remaining()
            return self.text(text)

        return _walk(value, in_time, keys) if self else value

    def hop(self, hop: Hop) -> Hop:
        if not self.own:
            return hop
        proxy = hop.proxy and self.origin(hop.proxy)
        return hop._replace(origin=self.origin(hop.origin), address=self.origin(hop.address), proxy=proxy)

    def error(self, error: BaseException | None) -> None:
        """Scrub an error in place, and those of ours that led to it, which a traceback can show."""
        while self and isinstance(error, Error):
            if isinstance(error, HttpStatus):
                error.headers, error.body = self.reply(error.headers, error.body)
            error.args, error.problem = (self.origin(error.message),), self.origin(error.problem)
            error.detail = {**_walk(error.detail, self.origin), "reason": error.reason}
            error = error.__context__

    @contextmanager
    def scrubbing(self) -> Iterator[None]:
        """For work outside a call. A call scrubs its own errors."""
        try:
            yield
        except Error as error:
            self.error(error)
            raise

    def split_settled(self, text: str) -> tuple[str, str]:
        """For a stream: the part that can be scrubbed now, and the end that must wait for what follows it."""
        echoes = _echoes(self.own | self.foreign)
        cut = echoes.undecided(text)
        if cut < len(text):
            cut = min([cut, *(span.start for span in echoes.spans(text) if span.end > cut)])
        return text[:cut], text[cut:]

    def _spans_in_url(self, text: str) -> list[Span]:
        origin = re.match(r"(?:[^/]*//)?[^/?#]*", text)
        return self._spans(text, origin.end() if origin else 0)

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


def _replaced(text: str, spans: list[Span], stand_in: StandIn) -> str:
    return edited(text, [Edit(start, end, stand_in(value)) for start, end, value in spans]) if spans else text


def _walk(value: Any, scrub: Callable[[str], str], keys: bool = False) -> Any:
    if isinstance(value, dict):
        return {_walk(key, scrub) if keys else key: _walk(item, scrub, keys) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_walk(item, scrub, keys) for item in value]
    if isinstance(value, int | float | None):
        return value
    return value if (shown := scrub(text := str(value))) == text else shown
