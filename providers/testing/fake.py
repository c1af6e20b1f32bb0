"""A scripted internet. Addresses are only data here, so even a broken guard reaches nothing."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Self

import h11

from pinned_http import (
    URL,
    AsyncNetwork,
    AsyncStream,
    Deadline,
    Error,
    Facts,
    Headers,
    ResolveError,
    Stream,
    Tls,
)
from pinned_http.client.surface import Cut, truncated_by

from .script import CLOSE, Delay, End, Handler, SentRequest, Step, reply

PUBLIC_ADDRESS = "93.184.215.14"

Answer = str | Sequence[str] | Error


class FakeNetwork:
    """A scripted internet, to give to a client or a session as `network`. It opens no socket.

    `lookups`, `connections` and `requests` list what it was asked, in order.
    """

    def __init__(self) -> None:
        self.lookups: list[str] = []
        self.connections: list[FakeConnection] = []
        self.requests: list[SentRequest] = []
        self._answers: dict[str, list[Answer]] = {}
        self._scripts: dict[str, tuple[Step | Handler, ...]] = {}
        self._faults: dict[str, Error] = {}

    def dns(self, host: str, *answers: Answer) -> Self:
        """Successive answers: each an address, a list of them, or an error to raise. The last one repeats."""
        self._answers[host.removesuffix(".")] = list(answers)
        return self

    def serve(self, url: str, *steps: Step | Handler) -> Self:
        """Answer this URL; with no query, whatever its query; ending in `*`, all that start so. Others get a 404.

        A step may be a function of the request that gives further steps. A new host resolves to a public address.
        """
        parsed = URL.parse(url)
        self._answers.setdefault(parsed.name, [PUBLIC_ADDRESS])
        self._scripts[parsed.origin + parsed.target] = steps
        return self

    def fail(self, address: str, error: Error) -> Self:
        """Connecting to this address raises `error`."""
        self._faults[address] = error
        return self

    def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        """Return the host's next answer, as `dns` or `serve` set it. Raise `ResolveError` if it has none."""
        self.lookups.append(host)
        answers = self._answers.get(host.removesuffix(".")) or [ResolveError("the fake network has no such name")]
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        if isinstance(answer, Error):
            raise _fresh(answer)
        return [answer] if isinstance(answer, str) else list(answer)

    def connect(self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline) -> "FakeConnection":
        """Open a fake connection to the first of the addresses that `fail` has not named."""
        working = [address for address in addresses if address not in self._faults]
        if not working:
            raise _fresh(self._faults[addresses[-1]])
        self.connections.append(connection := FakeConnection(self._steps, working[0], port, tls))
        return connection

    def as_async(self) -> AsyncNetwork:
        """Return the same network for asyncio. An async client or session calls this by itself."""
        return _OnTheLoop(self)

    def _steps(self, request: SentRequest) -> Iterator[Step]:
        self.requests.append(request)
        keys = [request.url, request.url.partition("?")[0]]
        keys += sorted(
            (key for key in self._scripts if key.endswith("*") and request.url.startswith(key[:-1])), reverse=True
        )
        script = next((self._scripts[key] for key in keys if key in self._scripts), (reply(status=404),))
        for step in script:
            steps = step(request) if callable(step) else step
            yield from [steps] if isinstance(steps, bytes | Delay | End) else steps


def _fresh(error: Error) -> Error:
    return type(error)(error.message, retryable=error.retryable, **error.detail)


class FakeConnection:
    """One connection to a fake server. After its last step, the server keeps the connection open and says no more."""

    def __init__(
        self, script: Callable[[SentRequest], Iterator[Step]], address: str, port: int, tls: Tls | None
    ) -> None:
        self.address, self.port, self.server_name, self.closed = address, port, tls and tls.server_name, False
        self.facts = Facts(address, "TLSv1.3" if tls else None)
        self._script, self._unread = script, bytearray()
        self._steps: Iterator[Step] = iter(())
        self._ahead: Step | None = None

    def write(self, data: bytes, deadline: Deadline) -> bool:
        """Take bytes of a request. Return False, since none are ever left to send."""
        self._unread += data
        return False

    def read(self, deadline: Deadline) -> bytes:
        """Return the script's next bytes, after any `Delay`. They are empty once the server has closed."""
        while (seconds := self.delay(deadline)) is not None:
            time.sleep(seconds)
        step = self._ahead
        if isinstance(step, bytes):
            self._ahead = None
            return step
        if step is not CLOSE:
            raise truncated_by(Cut.RESET)
        return b""

    def usable(self) -> bool:
        """Return whether it can carry another request: it is open, and its script has ended."""
        self._ahead = self._ahead or next(self._steps, None)
        return not self.closed and self._ahead is None

    def close(self) -> None:
        """Set `closed`, which a test can look at."""
        self.closed = True

    def delay(self, deadline: Deadline) -> float | None:
        """The seconds to wait before asking again; None once `read` would not wait."""
        if self._unread:
            self._steps = filter(None, self._script(self._request()))
        step, self._ahead = self._ahead or next(self._steps, None) or Delay(float("inf")), None
        if step is _TOO_LATE:
            raise deadline.expired()
        if isinstance(step, Delay):
            if step.seconds >= (left := deadline.remaining()):
                self._ahead = _TOO_LATE
            return float(min(step.seconds, left))
        self._ahead = step
        return None

    def _request(self) -> SentRequest:
        parser = h11.Connection(h11.SERVER, max_incomplete_event_size=1 << 20)
        parser.receive_data(bytes(self._unread))
        self._unread.clear()
        head, body = parser.next_event(), bytearray()
        assert isinstance(head, h11.Request), "the fake network speaks only HTTP"
        while isinstance(event := parser.next_event(), h11.Data):
            body += event.data
        headers = Headers((name.decode(), value.decode("latin-1")) for name, value in head.headers.raw_items())
        url = f"{'https' if self.server_name else 'http'}://{headers['host']}{head.target.decode()}"
        return SentRequest(head.method.decode(), url, headers, bytes(body), self.address)


_TOO_LATE = Delay(0)


class _OnTheLoop:
    """The same network, whose delays pass on the event loop."""

    def __init__(self, network: FakeNetwork) -> None:
        self._network = network

    async def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        return self._network.resolve(host, deadline)

    async def connect(self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline) -> AsyncStream:
        return _StreamOnTheLoop(self._network.connect(addresses, port, tls, deadline))


class _StreamOnTheLoop:
    def __init__(self, stream: Stream) -> None:
        self._stream, self.usable, self.close, self.facts = stream, stream.usable, stream.close, stream.facts

    async def read(self, deadline: Deadline) -> bytes:
        await asyncio.sleep(0)
        while isinstance(self._stream, FakeConnection) and (seconds := self._stream.delay(deadline)) is not None:
            await asyncio.sleep(seconds)
        return self._stream.read(deadline)

    async def write(self, data: bytes, deadline: Deadline) -> bool:
        return self._stream.write(data, deadline)
