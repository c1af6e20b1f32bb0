"""A recording as a network. It opens no socket, and a request that was not recorded is an error."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from difflib import SequenceMatcher
from functools import cache
from itertools import chain, count
from typing import TypeVar

from pinned_http import AsyncNetwork, Deadline, Facts, Failed, ResolveError, Tls

from ..drivers import BLOCKING
from .digests import Digests
from .matching import Ignored, Index, Parts, described, differences, matches, parts_of, spellings
from .recording import Exchange, Fault, Recording, Request, from_blob, load
from .wire import destination, request_of, require_http

T = TypeVar("T")
_NOTHING = Ignored()


class ReplayMiss(Failed):
    """The request was not recorded. The message names the nearest one, and the part that differs."""

    reason = "not_recorded"


class Player:
    """Equal requests get their recorded answers in order, and the last answer repeats."""

    source = "replay"

    def __init__(self, recording: Recording, ignored: Ignored = _NOTHING) -> None:
        self._recording, self._ignored = recording, ignored
        self._turns: dict[object, Iterator[int]] = defaultdict(count)
        self._index = Index(parts_of(exchange.request, ignored) for exchange in recording.exchanges)
        self._digests = Digests(exchange.request for exchange in recording.exchanges)

    def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        """Return the name's next recorded answer."""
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
        """Return a stream that answers from the recording."""
        key = destination(addresses, port, tls)
        if fault := self._next(key, _under(key, self._recording.connections) or [None]):
            raise fault.error()
        return _Playback(self._answer, self.source, addresses, tls)

    def now(self) -> datetime:
        """The time that a search used when it was recorded."""
        return self._next("the clock", self._recording.clock or [datetime.now(UTC)])

    def as_async(self) -> AsyncNetwork:
        """Return the same network, for the asyncio classes."""
        return _AsyncPlayer(self)

    def routed(self, route: object) -> AsyncNetwork:
        """The proxy and the resolver had their say when the recording was made."""
        return BLOCKING.adopt(self)  # it never waits, so it blocks no event loop

    def _answer(self, request: Request) -> Exchange:
        sent, places = parts_of(self._digests.as_recorded(request), self._ignored), self._index.places
        alike = [each for it in spellings(sent) for each in self._index.near(it) if not self._differences(each, it)]
        # If it sends a placeholder that a reply gave it, it means that very one.
        alike = [each for each in alike if each == sent] or alike
        if found := [places[tuple(each.items())] for each in alike]:
            in_order = found[0] if len(found) == 1 else sorted(chain(*found))
            place = self._next(tuple(each[0] for each in found), in_order)
            return self._digests.restored(self._recording.exchanges[place])
        if not places:
            raise ReplayMiss("the recording has no requests")
        likeness = cache(lambda url: _likeness(url, sent["URL"]))
        nearest = max(map(dict, places), key=lambda it: (likeness(it["URL"]), -len(self._differences(it, sent))))
        how = ", ".join(described(name, nearest, sent) for name in self._differences(nearest, sent))
        which = f"{nearest['method']} {nearest['URL']}"
        raise ReplayMiss(f"this request was not recorded; the nearest is {which}, which differs in {how}")

    def _differences(self, recorded: Parts, sent: Parts) -> list[str]:
        return differences(recorded, sent)

    def _next(self, key: object, outcomes: Sequence[T]) -> T:
        return outcomes[min(next(self._turns[key]), len(outcomes) - 1)]

    def __reduce__(self) -> tuple[type["Player"], tuple[Recording, Ignored]]:
        return Player, (self._recording, self._ignored)


class ReplayNetwork(Player):
    """What is named as ignored may differ from the recording: keys of a query or a form, JSON fields and headers."""

    def __init__(
        self, path: str | os.PathLike[str], *, ignore_query: Iterable[str] = (), ignore_json: Iterable[str] = (),
        ignore_headers: Iterable[str] = (),
    ) -> None:  # fmt: skip
        query, fields, headers = (
            [it] if isinstance(it, str) else it for it in (ignore_query, ignore_json, ignore_headers)
        )
        super().__init__(load(path), Ignored(frozenset(query), frozenset(fields), frozenset(map(str.lower, headers))))


def _under(key: str, table: Mapping[str, T]) -> T | None:
    """A host that holds a secret was stored with a placeholder."""
    return table.get(key) or next((found for recorded, found in table.items() if matches(recorded, key)), None)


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
