"""A network that passes everything on and keeps a copy. Each connection carries one exchange, so none is reused."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, Literal, Self, TypeVar

import pinned_http
from pinned_http import AsyncNetwork, AsyncStream, ConfigError, Deadline, Error, Facts, Network, Stream, Tls

from .concealer import Concealer
from .recording import FORMAT, Exchange, Fault, Recording, save, to_blob
from .wire import destination, request_of, require_http

T = TypeVar("T")

_HEAD_END = re.compile(rb"\n\r?\n")


class RecordingNetwork:
    """Use it in `with`, or call `save`. `network` is what it records; by default the system's."""

    def __init__(self, path: str | os.PathLike[str], network: Network | AsyncNetwork | None = None) -> None:
        if os.path.isdir(path) or not os.path.isdir(os.path.dirname(os.path.abspath(path))):
            raise ConfigError(f"cannot record to {path}: it is a folder, or its folder does not exist")
        self._path, self._given = os.path.abspath(path), network
        self._inner: Any = network or pinned_http.SystemNetwork()
        self._answers: dict[str, list[list[str] | Fault]] = {}
        self._attempts: dict[str, list[Fault | None]] = {}
        self._captures: list[_Capture] = []
        self._clock: list[datetime] = []
        self._secrets: set[str] = set()
        self._harmless: set[str] = set()

    def conceal(self, values: Iterable[str], *, harmless_headers: Iterable[str] = ()) -> None:
        """Keep these values out of the file. A session calls this with every credential that it knows."""
        self._secrets.update(values)
        self._harmless.update(harmless_headers)

    def now(self) -> datetime:
        self._clock.append(now := datetime.now(UTC).replace(microsecond=0))
        return now

    def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        with _noting(self._answers.setdefault(host, [])):
            answer = list(self._inner.resolve(host, deadline))
        self._answers[host].append(answer)
        return answer

    def connect(self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline) -> Stream:
        with _noting(attempts := self._attempts.setdefault(destination(addresses, port, tls), [])):
            stream = _Recorded(self._inner.connect(addresses, port, tls, deadline), tls)
        attempts.append(None)
        self._captures.append(stream)
        return stream

    def as_async(self) -> AsyncNetwork:
        inner: Any = self._given or pinned_http.AsyncSystemNetwork()
        return _AsyncRecorder(self, inner.as_async() if hasattr(inner, "as_async") else inner)

    def save(self) -> None:
        captured = [capture.exchange() for capture in list(self._captures) if capture.sent]
        captured.sort(key=lambda exchange: (exchange.request.url, exchange.request.method))
        concealer = Concealer(captured, self._secrets, self._harmless)
        recording = Recording(
            format=FORMAT,
            exchanges=[concealer.exchange(exchange) for exchange in captured],
            resolver={concealer.text(host): _settled(seen) for host, seen in sorted(self._answers.items()) if seen},
            connections={
                concealer.text(key): _settled(seen) for key, seen in sorted(self._attempts.items()) if any(seen)
            },
            clock=self._clock,
        )
        save(recording, self._path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self.save()

    def __reduce__(self) -> str:
        raise ConfigError("a run cannot be recorded across processes; leave out the executor")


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


class _Capture:
    def __init__(self, stream: Any, tls: Tls | None) -> None:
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

    def _sending(self, data: bytes) -> None:
        if not self.sent:
            require_http(data)
        self.sent += data

    def _wrote(self, interrupted: bool) -> bool:
        self._interrupted = interrupted
        return interrupted

    def _got(self, data: bytes, deadline: Deadline) -> bytes:
        self._received += data
        self._deadline = deadline
        if not data:
            self._ends.append("closed")
        return data


class _Recorded(_Capture):
    def write(self, data: bytes, deadline: Deadline) -> bool:
        self._sending(data)
        with _noting(self._write_faults):
            return self._wrote(self._stream.write(data, deadline))

    def read(self, deadline: Deadline) -> bytes:
        with _noting(self._ends):
            return self._got(self._stream.read(deadline), deadline)


class _AsyncRecorded(_Capture):
    async def write(self, data: bytes, deadline: Deadline) -> bool:
        self._sending(data)
        with _noting(self._write_faults):
            return self._wrote(await self._stream.write(data, deadline))

    async def read(self, deadline: Deadline) -> bytes:
        with _noting(self._ends):
            return self._got(await self._stream.read(deadline), deadline)


class _AsyncRecorder:
    def __init__(self, recorder: RecordingNetwork, inner: AsyncNetwork) -> None:
        self._recorder, self._inner = recorder, inner

    async def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        with _noting(answers := self._recorder._answers.setdefault(host, [])):
            answer = list(await self._inner.resolve(host, deadline))
        answers.append(answer)
        return answer

    async def connect(self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline) -> AsyncStream:
        with _noting(attempts := self._recorder._attempts.setdefault(destination(addresses, port, tls), [])):
            stream = _AsyncRecorded(await self._inner.connect(addresses, port, tls, deadline), tls)
        attempts.append(None)
        self._recorder._captures.append(stream)
        return stream
