"""One hop, for both clients: vet the URL, get a connection to a vetted address, send, and retry where that is safe.

The invariant: **`_connect` is given only what `vet` returned, and the pool is asked only for addresses that passed the
guard for this very call.** There is no other way to a socket.
"""

import os
from dataclasses import replace
from itertools import count
from time import monotonic, perf_counter
from typing import ClassVar

from ..deadline import Deadline
from ..errors import ConfigError, ConnectError, Error, Failed, Refused, ResolveError, Timeout
from ..guard.policy import Policy
from ..guard.scope import Scope
from ..guard.trail import Trail
from ..guard.url import URL
from ..guard.verdicts import REMEMBERED, Origin, VerdictCache, origin_of
from ..guard.vetting import Guard, Vetted
from ..http1.codings import accept_encoding
from ..http1.request import Request
from ..http1.retries import RETRY_STATUSES, pause_before
from ..net.drivers import AsyncioDriver, BlockingDriver
from ..net.seam import AsyncNetwork, AsyncStream, ForPlainHttp, Interposes, Network, Tls
from .connection import Connection, Times
from .hop import Hop
from .pool import Pool
from .reply import Reply
from .settings import ClientSettings
from .transaction import Transaction

_PROXY_VARIABLES = ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy")


class Engine:
    # For a test fixture: while it is set, it serves every client that was given no network, whenever that was made.
    stand_in: ClassVar[Network | AsyncNetwork | Interposes | None] = None

    def __init__(
        self, driver: BlockingDriver | AsyncioDriver, settings: ClientSettings, any_port: bool = False
    ) -> None:
        self._driver, self._settings, self._pool = driver, settings, Pool()
        self._anonymous_tls = self._identified_tls = settings.tls_context()
        if settings.client_cert is not None:
            self._identified_tls = settings.tls_context(with_client_cert=True)
        accept_encoding()  # imports the decompressors now, since a request may find no descriptor left to do it with
        self._endpoint = settings.endpoint and settings.endpoint.without_userinfo()
        self._resolver: Engine | None = None
        self._network, self._routed_for = self._route(settings.network), Engine.stand_in
        guard = Guard(
            settings.policy, self._endpoint, settings.internal, settings.proxy, settings.proxy_by_name, any_port
        )
        self._guard = VerdictCache(guard)
        # Under `resolve_ttl`, each origin's answer and when it expires. It is not trusted: each use is judged again.
        self._answers: dict[Origin, tuple[tuple[str, ...], float]] = {}

    def parse(self, url: str | URL) -> URL:
        return URL.parse(url, self._endpoint)

    async def vet(self, url: URL, deadline: Deadline, scope: Scope, trail: Trail) -> Vetted:
        """Return the addresses at which the URL may be reached, or refuse it."""
        if self._pool.closed:
            raise ConfigError("the client is closed", reason="closed")
        self._heed_stand_in()
        # The name is judged first, because even a look-up tells a stranger's name server something.
        vetted = self._guard.before_lookup(origin_of(url), scope) or await self._look_up(url, deadline, scope)
        trail.admit(url, vetted.inside)
        return vetted

    async def tunnel(self, url: URL, deadline: Deadline, scope: Scope, trail: Trail) -> tuple[AsyncStream, Hop]:
        """Open a raw stream to a vetted address. The caller closes it."""
        began, vetted, resolved = perf_counter(), await self.vet(url, deadline, scope, trail), perf_counter()
        connection = await self._connect(url, vetted, None, deadline, trail)
        return connection.stream, connection.hop("CONNECT", url, Times(began, resolved, perf_counter()))

    async def open(self, transaction: Transaction) -> Reply:
        """Send the request, and return the reply, read as far as its head."""
        retries, sent = self._settings.retries if transaction.request.repeatable else 0, False
        self._heed_stand_in()
        for attempt in count(1):
            # If a pause would outlast the deadline, the caller gets the outcome that is in hand.
            try:
                if transaction.before_attempt is not None:
                    transaction.before_attempt()
                reply = await self._attempt(transaction)
            except Error as error:
                error.sent = sent = sent or error.sent
                again = attempt <= retries and isinstance(error, Failed) and error.retryable
                if not (again and transaction.deadline.allows(pause := pause_before(attempt, {}))):
                    raise
                if transaction.on_retry is not None:
                    transaction.on_retry(error)
            else:
                again, sent = attempt <= retries and reply.status in RETRY_STATUSES, True
                if not (again and transaction.deadline.allows(pause := pause_before(attempt, reply.headers))):
                    break
                reply.close()
            await self._driver.sleep(pause)
        return reply

    def close(self, *, for_good: bool = True) -> None:
        """Close the idle connections, and those in use once they are done with."""
        pool = self._pool
        if not (for_good or pool.closed):
            self._pool = Pool()
        pool.close()
        if self._resolver is not None:
            self._resolver.close(for_good=for_good)

    def _heed_stand_in(self) -> None:
        if self._routed_for is not Engine.stand_in:
            self.close(for_good=False)
            self._network, self._routed_for, self._answers = self._route(self._settings.network), Engine.stand_in, {}

    async def _look_up(self, url: URL, deadline: Deadline, scope: Scope) -> Vetted:
        answer, expires = self._answers.get(origin := origin_of(url), ((), 0))
        if monotonic() < expires:
            return self._guard.after_lookup(origin, answer, scope)
        try:
            answer = tuple(await self._network.resolve(url.host, deadline))
            vetted = self._guard.after_lookup(origin, answer, scope)
        except Error as error:
            raise self._explained(error, url) from None
        if len(self._answers) >= REMEMBERED:
            self._answers.clear()
        self._answers[origin] = answer, monotonic() + self._settings.resolve_ttl
        return vetted

    async def _attempt(self, transaction: Transaction) -> Reply:
        began, url, scope, trail = perf_counter(), transaction.request.url, transaction.scope, transaction.trail
        deadline, vetted = transaction.connecting or transaction.deadline, None
        if not (idle := self._pool.take(origin_of(url), lambda each: self._is_still_vetted(each, url, scope, trail))):
            addresses = (vetted := await self.vet(url, deadline, scope, trail)).addresses
            if idle := self._pool.take(origin_of(url), lambda each: each.stream.facts.address in addresses):
                idle.vetted_at = monotonic()
        resolved = perf_counter()

        def reply_on(connection: Connection) -> Reply:
            times = Times(began, resolved, perf_counter())
            return Reply(transaction, connection, times, self._pool, self._driver.sleep, self._settings.lenient_close)

        if idle:
            trail.note(public=not idle.internal)
            try:
                return await (reply := reply_on(idle)).start()
            except ConnectError:
                # The server may have closed it just as we wrote. RFC 9112, 9.3.1 allows one more try.
                if not transaction.request.repeatable or reply.heard_from_server:
                    raise
        try:
            vetted = vetted or await self.vet(url, deadline, scope, trail)  # a new connection always follows a look-up
            tls = self._tls_for(url, vetted)
            plain = vetted.by_name and not (tls or transaction.request.upgrade)
            connection = await self._connect(url, vetted, tls, deadline, trail, ForPlainHttp if plain else tuple)
        except Error as error:
            error.sent = idle is not None
            raise
        return await reply_on(connection).start()

    def _tls_for(self, url: URL, vetted: Vetted) -> Tls | None:
        if url.scheme != "https":
            return None
        # With one public address in the answer, the connection may go to that one.
        inside = len(vetted.inside) == len(vetted.addresses)
        shown = self._settings.shows_client_cert(url, inside=inside)
        return Tls(url.name, self._identified_tls if shown else self._anonymous_tls)

    def _is_still_vetted(self, idle: Connection, url: URL, scope: Scope, trail: Trail) -> bool:
        """Say whether its address was in an answer lately enough, and the guard admits it for this call too.

        No look-up is needed, because a changed answer cannot move a connection that is already open.
        """
        if monotonic() - idle.vetted_at >= self._settings.reuse_for:
            return False
        try:
            vetted = self._guard.before_lookup(idle.origin, scope)
            trail.admit(
                url, (vetted or self._guard.after_lookup(idle.origin, (idle.stream.facts.address,), scope)).inside
            )
        except Refused:
            return False  # the look-up that follows will say why
        return True

    async def _connect(
        self, url: URL, vetted: Vetted, tls: Tls | None, deadline: Deadline, trail: Trail, kind: type = tuple
    ) -> Connection:
        vetted_at = monotonic()
        try:
            stream = await self._network.connect(kind(vetted.addresses), url.port, tls, deadline)
        except Error as error:
            # A server can choose to fail. Where an answer has addresses of both kinds, only a handshake shows one.
            by_a_server = not vetted.inside or not isinstance(error, ConnectError)
            trail.note(public=by_a_server and len(vetted.inside) < len(vetted.addresses))
            raise self._explained(error, url) from None
        try:
            # A network that looked the name up again would undo the guard, so it has to say where it is.
            if (address := stream.facts.address) not in vetted.addresses:
                raise Refused("the network connected to an unvetted address", reason="unvetted_address").at(url.origin)
            trail.admit(url, vetted.inside & {address})  # another request of this call may have gone public meanwhile
        except Refused:
            stream.close()
            raise
        trail.note(public=address not in vetted.inside)
        through = None
        if (proxy := self._settings.proxy) and stream.facts.source == "network":  # a recording goes through none
            from ..net.upstream import goes_through

            through = proxy.origin if goes_through(proxy, address) else None
        return Connection(origin_of(url), stream, address in vetted.inside, through, vetted.by_name, vetted_at)

    def _explained(self, error: Error, url: URL) -> Error:
        if self._settings.proxy is None and isinstance(error, ConnectError | ResolveError | Timeout):
            for name in [name for name in _PROXY_VARIABLES if os.environ.get(name)][:1]:
                error.advise(f"{name} is set, and is ignored; to go through that proxy, pass it as proxy= or --proxy")
        return error.at(url.origin)

    def _route(self, given: Network | AsyncNetwork | Interposes | None) -> AsyncNetwork:
        """Return the network, behind the upstream proxy and the resolver if there are any."""
        if isinstance(given := given or Engine.stand_in, Interposes):
            return given.routed(self._route)
        settings, network = self._settings, self._driver.adopt(given)
        if proxy := settings.proxy:
            from ..net.upstream import ProxiedNetwork

            tls = Tls(proxy.name, self._identified_tls) if proxy.scheme == "https" else None
            network = ProxiedNetwork(network, proxy, tls)
        if (url := settings.resolver) is None:
            return network
        from ..net import doh

        # The resolver's own client is bound to it. Where there is no outside DNS, only the proxy can look up its name.
        own = replace(settings, network=given, endpoint=url, resolver=None, policy=Policy(), proxy_by_name=bool(proxy))
        # It has no need to know who we are.
        resolver = self._resolver = Engine(self._driver, replace(own, retries=0, client_cert=None))

        async def post(message: bytes, deadline: Deadline) -> tuple[int, bytes]:
            headers = dict.fromkeys(("Accept", "Content-Type"), doh.MEDIA_TYPE)
            request = Request("POST", url, headers, message, None, idempotent=True)
            reply = await resolver.open(Transaction(request, deadline, doh.MAX_BYTES, Scope(), Trail()))
            return reply.status, await reply.read()

        return doh.DohNetwork(network, post, lambda host: bool(self._endpoint) or settings.internal.spells_out(host))
