"""One hop, for both clients: vet the URL, get a connection to a vetted address, send, and retry where that is safe."""

from collections.abc import Callable
from functools import lru_cache
from time import monotonic, perf_counter
from typing import TypedDict

from ..deadline import Deadline
from ..errors import ConfigError, ConnectError, Error, Failed, Refused
from ..guard.policy import Policy
from ..guard.url import URL
from ..guard.vetting import Guard
from ..http1.headers import HeaderInput, Headers
from ..http1.request import Body, Request
from ..http1.retries import RETRY_STATUSES, pause_before
from ..net.seam import AsyncNetwork, AsyncStream, Tls
from ..net.tls import ClientCert, Path, context_source
from .hop import Hop
from .pool import Connection, Pool
from .reply import Call, Reply, Sleep

MAX_BYTES = 5 * 1024 * 1024
MAX_STREAM_BYTES = 1024 * 1024 * 1024
_MAX_ORIGINS = 1024


class ClientOptions(TypedDict, total=False):
    policy: Policy | None
    endpoint: str | URL | None
    ca_file: Path | None
    client_cert: ClientCert | None
    resolve_ttl: float
    retries: int


class RequestOptions(TypedDict, total=False):
    headers: HeaderInput | None
    body: Body | None
    body_length: int | None
    timeout: float | Deadline | None
    max_bytes: int | None
    decode: bool
    on_hop: Callable[[Hop], object] | None


class _Origin:
    """What the guard has said about one origin. Its verdicts depend on nothing but the origin and the answer."""

    __slots__ = ("last", "literal")

    def __init__(self, literal: tuple[str, ...] | None) -> None:
        self.literal = literal
        self.last: tuple[tuple[str, ...], tuple[str, ...], float] | None = None  # answer, vetted, expiry


class Engine:
    def __init__(
        self,
        network: AsyncNetwork,
        sleep: Sleep,
        *,
        policy: Policy | None = None,
        endpoint: str | URL | None = None,
        ca_file: Path | None = None,
        client_cert: ClientCert | None = None,
        resolve_ttl: float = 0,
        retries: int = 0,
    ) -> None:
        if not (resolve_ttl >= 0 and retries >= 0):
            raise ConfigError("resolve_ttl and retries must be 0 or more")
        self._network, self._sleep, self._ttl, self._retries = network, sleep, resolve_ttl, retries
        self._endpoint = None if endpoint is None else URL.parse(endpoint).without_userinfo()
        guard = self._guard = Guard(policy or Policy(), self._endpoint)
        self._origin = lru_cache(_MAX_ORIGINS)(
            lambda *key: _Origin(guard.before_lookup(URL(key[0], key[1], key[2], "/")))
        )
        self._context = context_source(ca_file, client_cert)
        self.pool = Pool()

    def parse(self, url: str | URL) -> URL:
        return URL.parse(url, self._endpoint)

    async def vet(self, url: URL, deadline: Deadline) -> tuple[str, ...]:
        """The only source of addresses for `connect`."""
        if self.pool.closed:
            raise ConfigError("the client is closed", reason="closed")
        origin = self._origin(url.scheme, url.host, url.port)
        if origin.literal is not None:
            return origin.literal
        last = origin.last
        if last is not None and monotonic() < last[2]:
            return last[1]
        try:
            answer = tuple(await self._network.resolve(url.host, deadline))
            vetted = last[1] if last is not None and answer == last[0] else self._guard.after_lookup(url, answer)
        except Error as error:
            raise error.at(url.origin) from None
        origin.last = answer, vetted, monotonic() + self._ttl
        return vetted

    async def connect(self, url: URL, vetted: tuple[str, ...], deadline: Deadline, *, raw: bool = False) -> AsyncStream:
        tls = Tls(url.name, self._context) if url.scheme == "https" and not raw else None
        try:
            stream = await self._network.connect(vetted, url.port, tls, deadline)
        except Error as error:
            raise error.at(url.origin) from None
        if stream.facts.address not in vetted:
            stream.close()
            raise Refused("the network connected to an unvetted address", reason="unvetted_address").at(url.origin)
        return stream

    def prepare(
        self,
        method: str,
        url: str | URL,
        streaming: bool,
        /,
        *,
        headers: HeaderInput | None = None,
        body: Body | None = None,
        body_length: int | None = None,
        timeout: float | Deadline | None = None,
        max_bytes: int | None = None,
        decode: bool = True,
        on_hop: Callable[[Hop], object] | None = None,
    ) -> Call:
        if max_bytes is None:
            max_bytes = MAX_STREAM_BYTES if streaming else MAX_BYTES
        elif not isinstance(max_bytes, int) or max_bytes < 0:
            raise ConfigError(f"max_bytes must be a whole number, 0 or more, not {max_bytes!r}")
        request = Request(method, self.parse(url), headers, body, body_length)
        return Call(request, Deadline.of(timeout, streaming=streaming), max_bytes, decode, on_hop)

    async def open(self, call: Call) -> Reply:
        for attempt in range(1, self._retries + 1 if call.request.repeatable else 0):
            try:
                reply = await self._attempt(call)
            except Failed as error:
                if not error.retryable or (pause := _pause(call, attempt, None)) is None:
                    raise
            else:
                if reply.status not in RETRY_STATUSES or (pause := _pause(call, attempt, reply.headers)) is None:
                    return reply
                reply.close()
            await self._sleep(pause)
        return await self._attempt(call)

    async def _attempt(self, call: Call) -> Reply:
        began, url = perf_counter(), call.request.url
        vetted = await self.vet(url, call.deadline)
        times, key = (began, perf_counter()), (url.scheme, url.host, url.port)
        if idle := self.pool.take(key, vetted):
            reply = Reply(call, idle, self.pool, self._sleep, times)
            try:
                await reply.start()
                return reply
            except ConnectError:
                # The server may have closed it just as we wrote. RFC 9112, 9.3.1 allows one more try.
                if not call.request.repeatable or reply.exchange.received:
                    raise
        fresh = Connection(key, await self.connect(url, vetted, call.deadline))
        reply = Reply(call, fresh, self.pool, self._sleep, times)
        await reply.start()
        return reply


def _pause(call: Call, attempt: int, headers: Headers | None) -> float | None:
    """None if the wait would outlast the deadline, in which case the caller gets the outcome in hand."""
    pause = pause_before(attempt, headers)
    return pause if call.deadline.allows(pause) else None
