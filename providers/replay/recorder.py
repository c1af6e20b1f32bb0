"""A network that passes everything on and keeps a copy. Each connection carries one exchange, so none is reused."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, Self, TypeVar

from pinned_http import AsyncNetwork, AsyncStream, ConfigError, Deadline, Error, Facts, Network, SystemNetwork, Tls

from ..drivers import ASYNCIO
from ..rules.options import texts
from .concealer import Concealer
from .fields import fields_of_url, with_values
from .layer import Layer
from .recording import FORMAT, Exchange, Fault, Recording, save, to_blob
from .wire import destination, request_of, require_http

T = TypeVar("T")

_HEAD_END = re.compile(rb"\n\r?\n")


@dataclass(slots=True)
class _Notes:
    answers: dict[str, list[list[str] | Fault]] = field(default_factory=dict)
    attempts: dict[str, list[Fault | None]] = field(default_factory=dict)
    captures: list["_Capture"] = field(default_factory=list)


class RecordingNetwork(Layer):
    """Use it in `with`, or call `save`. `network` is what it records; by default the system's.

    The values of a query or a body are not stored in clear, but for a few harmless names and those in `keep_fields`.
    """

    def __init__(
        self, path: str | os.PathLike[str], network: Network | AsyncNetwork | None = None, *,
        keep_fields: Iterable[str] = (),
    ) -> None:  # fmt: skip
        if os.path.isdir(path) or not os.path.isdir(os.path.dirname(os.path.abspath(path))):
            raise ConfigError(f"cannot record to {path}: it is a folder, or its folder does not exist")
        super().__init__(network)
        self._path, self._notes = os.path.abspath(path), _Notes()
        self._clock: list[datetime] = []
        self._secrets: set[str] = set()
        self._harmless: set[str] = set()
        self._kept = frozenset(texts(keep_fields))

    def conceal(self, values: Iterable[str], *, harmless_headers: Iterable[str] = ()) -> None:
        """Keep these values out of the file. A session calls this with every credential that it knows."""
        self._secrets.update(values)
        self._harmless.update(harmless_headers)

    def now(self) -> datetime:
        """Return the time for a search, and note it, so that the replay has the same."""
        self._clock.append(now := datetime.now(UTC).replace(microsecond=0))
        return now

    def save(self) -> None:
        """Write the file. The end of a `with` block does this too."""
        answers, attempts = sorted(self._notes.answers.items()), sorted(self._notes.attempts.items())
        captured = [capture.exchange() for capture in list(self._notes.captures) if capture.sent]
        concealer = Concealer(captured, self._secrets, self._harmless, self._kept)
        captured.sort(key=_place_in_the_file)
        recording = Recording(
            format=FORMAT,
            exchanges=[concealer.exchange(exchange) for exchange in captured],
            resolver={concealer.host(host): _settled(seen) for host, seen in answers if seen},
            connections={concealer.host(key): _settled(seen) for key, seen in attempts if any(seen)},
            clock=self._clock,
        )
        save(recording, self._path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self.save()

    def routed(self, route: Callable[[Network | AsyncNetwork | None], AsyncNetwork]) -> AsyncNetwork:
        """The client calls this to put its proxy and its resolver beneath the recorder."""
        return self._over(route(self._inner or _System()))

    def _over(self, inner: AsyncNetwork) -> AsyncNetwork:
        return _Recorder(self, self._notes, inner)

    def __reduce__(self) -> str:
        raise ConfigError("a run cannot be recorded across processes; leave out the executor")


def _place_in_the_file(exchange: Exchange) -> tuple[str, str]:
    """Requests that differ only in a secret are told apart by their order, so a secret has no say in it."""
    url = exchange.request.url
    secrets = [field for field in fields_of_url(url) if field.is_secret]
    return with_values(url, secrets, lambda _: ""), exchange.request.method


def _settled(outcomes: list[T]) -> list[T]:
    end = len(outcomes)
    while end > 1 and outcomes[end - 1] == outcomes[end - 2]:
        end -= 1
    return outcomes[:end]


@contextmanager
def _noting(outcomes: list[Any]) -> Iterator[None]:
    try:
        yield
    except Error as error:
        outcomes.append(Fault.of(error))
        raise


class _System(SystemNetwork):
    """It is named outright, because a client that is given no network may be given this very recorder."""

    def as_async(self) -> AsyncNetwork:
        return ASYNCIO.adopt(None)


class _Capture:
    def __init__(self, stream: AsyncStream, tls: Tls | None) -> None:
        self._stream, self._tls = stream, tls
        self.facts: Facts = stream.facts
        self.sent, self._received = bytearray(), bytearray()
        self._write_faults: list[Fault] = []
        self._ends: list[Literal["closed"] | Fault] = []
        self._interrupted = False
        self._deadline: Deadline | None = None

    def usable(self) -> bool:
        return False

    def close(self) -> None:
        # The client also gives up between reads, when a slow reply has used up its time.
        if self._deadline is not None and not self._deadline.allows(0):
            self._ends.append(Fault.of(self._deadline.expired()))
        self._deadline = None
        self._stream.close()

    def exchange(self) -> Exchange:
        request, data, at = request_of(bytes(self.sent), self._tls), bytes(self._received), 0
        request.cut_short = self._interrupted or bool(self._write_faults)
        while True:  # informational heads count as part of the head
            informational = re.match(rb"\s*HTTP/\S+ +1", data[at : at + 64], re.IGNORECASE)
            at = end.end() if (end := _HEAD_END.search(data, at + 2)) else len(data)
            if not informational:
                break
        ends = self._ends or self._write_faults
        return Exchange(
            request=request, address=self.facts.address, tls_version=self.facts.tls_version,
            certificate_sha256=self.facts.certificate_sha256, head=to_blob(data[:at]), body=to_blob(data[at:]),
            end=ends[0] if ends else "open",
        )  # fmt: skip

    async def write(self, data: bytes, deadline: Deadline) -> bool:
        if not self.sent:
            require_http(data)
        self.sent += data
        with _noting(self._write_faults):
            self._interrupted = await self._stream.write(data, deadline)
        return self._interrupted

    async def read(self, deadline: Deadline) -> bytes:
        with _noting(self._ends):
            data = await self._stream.read(deadline)
        self._received += data
        self._deadline = deadline
        if not data:
            self._ends.append("closed")
        return data


class _Recorder:
    def __init__(self, owner: RecordingNetwork, notes: _Notes, inner: AsyncNetwork) -> None:
        self._notes, self._inner, self.conceal, self.now = notes, inner, owner.conceal, owner.now
        self.routed = owner.routed

    async def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        with _noting(answers := self._notes.answers.setdefault(host, [])):
            answer = list(await self._inner.resolve(host, deadline))
        answers.append(answer)
        return answer

    async def connect(self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline) -> AsyncStream:
        with _noting(attempts := self._notes.attempts.setdefault(destination(addresses, port, tls), [])):
            stream = _Capture(await self._inner.connect(addresses, port, tls, deadline), tls)
        attempts.append(None)
        self._notes.captures.append(stream)
        return stream
