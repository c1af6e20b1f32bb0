"""A recording as a network. It opens no socket, and a request that was not recorded is an error."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from difflib import SequenceMatcher
from itertools import count
from typing import TypeVar

from pinned_http import AsyncNetwork, Deadline, Facts, Failed, ResolveError, Tls

from ..drivers import BLOCKING
from .recording import PLACEHOLDER, Exchange, Fault, Recording, Request, from_blob, load
from .wire import destination, request_of, require_http

T = TypeVar("T")

# Release 0.1.0 did not send these two fields, and its recordings must still match.
_TAVILY = "https://api.tavily.com/search"
_ADDED_FOR_TAVILY = re.compile(r',"include_published_date":true(,"language":"\w+")?')


class ReplayMiss(Failed):
    reason = "not_recorded"


class Player:
    """Equal requests get their recorded answers in order, and the last answer repeats."""

    source = "replay"

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._turns: dict[object, Iterator[int]] = defaultdict(count)
        self._by_url: dict[str, list[int]] = defaultdict(list)
        for index, exchange in enumerate(recording.exchanges):
            self._by_url["" if re.search(PLACEHOLDER, exchange.request.url) else exchange.request.url].append(index)

    def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        if (answers := _under(host, self._recording.resolver)) is None:
            nearest = max(self._recording.resolver, key=lambda name: _likeness(name, host), default="no other")
            raise ResolveError(
                f"the recording does not have this host; the nearest is {nearest}", reason="not_recorded"
            )
        answer = self._next(host, answers)
        if isinstance(answer, Fault):
            raise answer.error()
        return answer

    def connect(self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline) -> "_Playback":
        key = destination(addresses, port, tls)
        if fault := self._next(key, _under(key, self._recording.connections) or [None]):
            raise fault.error()
        return _Playback(self._answer, self.source, addresses, tls)

    def now(self) -> datetime:
        """The time that a search used when it was recorded."""
        return self._next("the clock", self._recording.clock or [datetime.now(UTC)])

    def as_async(self) -> AsyncNetwork:
        return _AsyncPlayer(self)

    def routed(self, route: object) -> AsyncNetwork:
        """The proxy and the resolver had their say when the recording was made."""
        return BLOCKING.adopt(self)  # it never waits, so it blocks no event loop

    def _answer(self, request: Request) -> Exchange:
        exchanges = self._recording.exchanges
        candidates = sorted([*self._by_url.get(request.url, ()), *self._by_url.get("", ())])
        if matches := tuple(index for index in candidates if not self._differences(exchanges[index].request, request)):
            chosen: int = self._next(matches, matches)
            return exchanges[chosen]
        if not exchanges:
            raise ReplayMiss("the recording has no requests")
        nearest = max(
            (exchange.request for exchange in exchanges),
            key=lambda other: (_likeness(other.url, request.url), -len(self._differences(other, request))),
        )
        how = ", ".join(self._differences(nearest, request))
        raise ReplayMiss(
            f"this request was not recorded; the nearest is {nearest.method} {nearest.url}, which differs in {how}"
        )

    def _differences(self, recorded: Request, sent: Request) -> list[str]:
        """Names only: a value that was sent may be a credential."""
        found = ["method"] if recorded.method != sent.method else []
        found += [] if _matches(recorded.url, sent.url) else ["URL"]
        odd = [line for line in recorded.headers if not any(_matches(line, other) for other in sent.headers)]
        odd += [line for line in sent.headers if not any(_matches(other, line) for other in recorded.headers)]
        found += sorted({f"header {line.partition(':')[0]}" for line in odd})
        then, now = (from_blob(request.body).decode("latin-1") for request in (recorded, sent))
        if recorded.url == _TAVILY and not _ADDED_FOR_TAVILY.search(then):
            now = _ADDED_FOR_TAVILY.sub("", now)
        return found + ([] if recorded.cut_short or _matches(then, now) else ["body"])

    def _next(self, key: object, outcomes: Sequence[T]) -> T:
        return outcomes[min(next(self._turns[key]), len(outcomes) - 1)]

    def __reduce__(self) -> tuple[type["Player"], tuple[Recording]]:
        return Player, (self._recording,)


class ReplayNetwork(Player):
    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(load(path))


def _matches(recorded: str, sent: str) -> bool:
    """A placeholder stands for any text."""
    first, *rest = re.split(PLACEHOLDER, recorded)
    if not rest:
        return recorded == sent
    at = len(first)
    for part in rest[:-1]:
        if (at := sent.find(part, at)) < 0:
            return False
        at += len(part)
    return sent.startswith(first) and sent[at:].endswith(rest[-1])


def _under(key: str, table: Mapping[str, T]) -> T | None:
    """A host that holds a secret was stored with a placeholder."""
    return table.get(key) or next((found for recorded, found in table.items() if _matches(recorded, key)), None)


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one[:300], other[:300]).ratio()


class _Playback:
    """One exchange. The client sends all of a request before it reads, so the first read picks the answer."""

    def __init__(
        self, answer: Callable[[Request], Exchange], source: str, addresses: Sequence[str], tls: Tls | None
    ) -> None:
        self._answer, self._addresses, self._tls = answer, addresses, tls
        self._sent = bytearray()
        self._exchange: Exchange | None = None
        self.facts = Facts(addresses[0], source=source)

    def write(self, data: bytes, deadline: Deadline) -> bool:
        if not self._sent:
            require_http(data)
        self._sent += data
        return False

    def read(self, deadline: Deadline) -> bytes:
        if self._exchange is None:
            require_http(bytes(self._sent[: 1 << 17]))
            found = self._exchange = self._answer(request_of(bytes(self._sent), self._tls))
            address = found.address if found.address in self._addresses else self.facts.address
            self.facts = Facts(address, found.tls_version, found.certificate_sha256, self.facts.source)
            if data := from_blob(found.head) + from_blob(found.body):
                return data
        if isinstance(self._exchange.end, Fault):
            raise self._exchange.end.error()
        if self._exchange.end == "open":
            raise ReplayMiss("the recorded run stopped reading here, so the rest of this reply is not in the recording")
        return b""

    def usable(self) -> bool:
        return False

    def close(self) -> None:
        pass


class _AsyncPlayer:
    def __init__(self, player: Player) -> None:
        inline = BLOCKING.adopt(player)
        self.resolve, self.connect, self.now, self.routed = inline.resolve, inline.connect, player.now, player.routed
