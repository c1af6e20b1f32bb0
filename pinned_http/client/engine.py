"""One hop, for both clients: vet the URL, get a connection to a vetted address, send, and retry where that is safe."""

import os
from dataclasses import replace
from functools import lru_cache
from time import monotonic, perf_counter

from ..deadline import Deadline
from ..errors import ConfigError, ConnectError, Error, Failed, Refused, ResolveError, Timeout
from ..guard.policy import Policy
from ..guard.scope import ANYWHERE, Scope
from ..guard.url import URL
from ..guard.vetting import Guard, Vetted
from ..http1.codings import accept_encoding
from ..http1.headers import Headers
from ..http1.request import Request
from ..http1.retries import RETRY_STATUSES, pause_before
from ..net.drivers import Driver
from ..net.seam import AsyncNetwork, AsyncStream, Interposes, Network, Tls
from ..net.trust import context_source
from .hop import Route
from .pool import Connection, Key, Pool
from .reply import Reply
from .settings import ClientSettings
from .transaction import Transaction

_REMEMBERED, _MAX_ADDRESSES = 1024, 16
_PROXY_VARIABLES = ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy")


class _Answers:
    """What the resolver has lately said about one origin."""

    __slots__ = ("last", "reusable")

    def __init__(self, _key: Key) -> None:
        self.last: tuple[tuple[str, ...], float] | None = None  # the answer, and when it expires
        self.reusable: dict[str, float] = {}  # until when an open connection to each vetted address needs no look-up


class Engine:
    def __init__(self, driver: Driver, settings: ClientSettings) -> None:
        self._driver, self._settings, self._pool = driver, settings, Pool()
        self._context = context_source(settings.roots, settings.client_cert)
        accept_encoding()  # imports the decompressors now, since a request may find no descriptor left to do it with
        self._endpoint = settings.endpoint and settings.endpoint.without_userinfo()
        self._resolver: Engine | None = None
        network = settings.network
        beneath = isinstance(network, Interposes) and (settings.proxy or settings.resolver)
        self._network = network.routed(self._route) if beneath else self._route(network)  # type: ignore[union-attr]
        guard = Guard(settings.policy, self._endpoint, settings.internal, settings.proxy, settings.proxy_by_name)
        remembered = lru_cache(_REMEMBERED)
        self._before = remembered(lambda key, scope: guard.before_lookup(_root(key), scope))
        self._after = remembered(lambda key, answer, scope: guard.after_lookup(_root(key), answer, scope))
        self._answers, self._reuse_for = remembered(_Answers), settings.reuse_seconds

    def parse(self, url: str | URL) -> URL:
        return URL.parse(url, self._endpoint)

    async def vet(self, url: URL, deadline: Deadline, scope: Scope = ANYWHERE) -> Vetted:
        """The only source of addresses for `_connect`."""
        if self._pool.closed:
            raise ConfigError("the client is closed", reason="closed")
        if vetted := self._before(key := (url.scheme, url.host, url.port), scope):
            return vetted
        answers = self._answers(key)
        if (last := answers.last) is not None and monotonic() < last[1]:
            return self._after(key, last[0], scope)
        try:
            answer = tuple(await self._network.resolve(url.host, deadline))
            vetted = self._after(key, answer, scope)
        except Error as error:
            raise self._explained(error, url) from None
        now = monotonic()
        answers.last = answer, now + (self._settings.resolve_ttl or 0)
        if self._reuse_for:
            earlier = [(address, until) for address, until in answers.reusable.items() if now < until][-_MAX_ADDRESSES:]
            answers.reusable = dict(earlier) | dict.fromkeys(vetted.addresses[:_MAX_ADDRESSES], now + self._reuse_for)
        return vetted

    async def tunnel(self, url: URL, deadline: Deadline, scope: Scope = ANYWHERE) -> tuple[AsyncStream, Route]:
        return await self._connect(url, await self.vet(url, deadline, scope), None, deadline)

    async def open(self, call: Transaction) -> Reply:
        """The reply, read as far as its head."""
        try:
            for attempt in range(1, self._settings.retries + 1 if call.request.repeatable else 0):
                try:
                    reply = await self._attempt(call)
                except Failed as error:
                    if not error.retryable or (pause := _pause(call, attempt, None)) is None:
                        raise
                    if call.on_retry is not None:
                        call.on_retry(error)
                else:
                    if reply.status not in RETRY_STATUSES or (pause := _pause(call, attempt, reply.headers)) is None:
                        return reply
                    reply.close()
                await self._driver.sleep(pause)
            return await self._attempt(call)
        except Error as error:
            error.sent = call.sent
            raise

    def close(self, *, for_good: bool = True) -> None:
        """Close the idle connections, and those in use once they are done with."""
        pool = self._pool
        if not (for_good or pool.closed):
            self._pool = Pool()
        pool.close()
        if self._resolver is not None:
            self._resolver.close(for_good=for_good)

    async def _attempt(self, call: Transaction) -> Reply:
        began, url, sleep = perf_counter(), call.request.url, self._driver.sleep
        deadline = call.phases.connecting if call.phases else call.deadline
        key, vetted = (url.scheme, url.host, url.port), None
        if not (self._reuse_for and (idle := self._pool.take(key, self._still_vetted(key, call.scope)))):
            vetted = await self.vet(url, deadline, call.scope)
            idle = self._pool.take(key, vetted.addresses)
        times = began, perf_counter()
        if idle:
            reply = Reply(call, idle, self._pool, sleep, times)
            try:
                await reply.start()
                return reply
            except ConnectError:
                # The server may have closed it just as we wrote. RFC 9112, 9.3.1 allows one more try.
                if not call.request.repeatable or reply.exchange.received:
                    raise
        vetted = vetted or await self.vet(url, deadline, call.scope)  # a new connection always follows a look-up
        tls = Tls(url.name, self._context) if url.scheme == "https" else None
        stream, route = await self._connect(url, vetted, tls, deadline)
        reply = Reply(call, Connection(key, stream, route, self._settings.lenient_close), self._pool, sleep, times)
        await reply.start()
        return reply

    def _still_vetted(self, key: Key, scope: Scope) -> list[str]:
        """The addresses that were in a vetted answer lately enough, and that the guard admits for this call too."""
        found: list[str] = []
        now = monotonic()
        for address, until in self._answers(key).reusable.items():
            try:
                if now < until and self._before(key, scope) is None:
                    found += self._after(key, (address,), scope).addresses
            except Refused:
                pass  # the look-up that follows will say so
        return found

    async def _connect(
        self, url: URL, vetted: Vetted, tls: Tls | None, deadline: Deadline
    ) -> tuple[AsyncStream, Route]:
        try:
            stream = await self._network.connect(vetted.addresses, url.port, tls, deadline)
        except Error as error:
            raise self._explained(error, url) from None
        if (address := stream.facts.address) not in vetted.addresses:
            stream.close()
            raise Refused("the network connected to an unvetted address", reason="unvetted_address").at(url.origin)
        through = None
        if proxy := self._settings.proxy:
            from ..net.upstream import goes_through

            through = proxy.origin if goes_through(proxy, address) else None
        return stream, Route(address in vetted.inside, through, vetted.by_name)

    def _explained(self, error: Error, url: URL) -> Error:
        if self._settings.proxy is None and isinstance(error, ConnectError | ResolveError | Timeout):
            for name in [name for name in _PROXY_VARIABLES if os.environ.get(name)][:1]:
                error.advise(f"{name} is set, and is ignored; to go through that proxy, pass it as proxy= or --proxy")
        return error.at(url.origin)

    def _route(self, given: Network | AsyncNetwork | None) -> AsyncNetwork:
        """The network, behind the upstream proxy and the resolver if there are any."""
        settings, network = self._settings, self._driver.adopt(given)
        if proxy := settings.proxy:
            from ..net.upstream import ProxiedNetwork

            network = ProxiedNetwork(
                network, proxy, Tls(proxy.name, self._context) if proxy.scheme == "https" else None
            )
        if (url := settings.resolver) is None:
            return network
        from ..net import doh

        # Where there is no outside DNS, only the proxy can look up the resolver's own name.
        own = replace(settings, network=given, endpoint=url, resolver=None, policy=Policy(), proxy_by_name=bool(proxy))
        resolver = self._resolver = Engine(self._driver, replace(own, retries=0))

        async def post(message: bytes, deadline: Deadline) -> tuple[int, bytes]:
            request = Request(
                "POST", url, dict.fromkeys(("Accept", "Content-Type"), doh.MEDIA_TYPE), message, None, True
            )
            reply = await resolver.open(Transaction(request, deadline, doh.MAX_BYTES))
            return reply.status, await reply.read()

        return doh.DohNetwork(network, post, lambda host: bool(self._endpoint) or settings.internal.spells_out(host))


def _root(key: Key) -> URL:
    return URL(*key, "/")


def _pause(call: Transaction, attempt: int, headers: Headers | None) -> float | None:
    """None if the wait would outlast the deadline, in which case the caller gets the outcome in hand."""
    pause = pause_before(attempt, headers)
    return pause if call.deadline.allows(pause) else None
