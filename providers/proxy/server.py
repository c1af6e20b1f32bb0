"""The listener: who may ask, and what becomes of each request."""

import asyncio
import hmac
import os
import re
import secrets
from base64 import b64decode
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING
from urllib.parse import quote

import h11

from pinned_http import URL, ConfigError, Deadline, Error, Failed, Hop, Policy, Refused, Timeout
from pinned_http.client.engine import Engine
from pinned_http.client.hop import Route
from pinned_http.client.reply import Reply
from pinned_http.client.transaction import Transaction
from pinned_http.guard.scope import ANYWHERE, Scope
from pinned_http.net.drivers import ASYNCIO

from ..fetch.settings import Settings
from ..rules import redirects
from .decisions import Action, Decision
from .peer import Incoming, Peer
from .placeholders import Binding, Swap
from .relay import fields_of, forward, splice

if TYPE_CHECKING:
    from .authority import Authority

_FIRST_HEAD_SECONDS, _GRACE_SECONDS = 10, 2


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class ProxyOptions:
    on_decision: Callable[[Decision], object]
    host: str = "127.0.0.1"
    port: int = 0
    token: str = field(default_factory=lambda: secrets.token_hex(16))
    max_connections: int = 1024
    idle: float = 300
    bindings: Sequence[Binding] = ()
    bypass: Sequence[str] = ()
    authority: "Authority | None" = None
    intercept_all: bool = False
    scope: Scope = ANYWHERE
    one_chain: bool = False  # all requests come from one page, so none goes inside once one has been public


@asynccontextmanager
async def serving(settings: Settings, options: ProxyOptions) -> AsyncIterator[str]:
    """Yields the proxy's URL, token included. On leaving, open connections get a moment to finish."""
    if settings.endpoint is not None:
        raise ConfigError("the proxy carries requests from others, so it cannot be bound to an endpoint")
    with closing(Engine(ASYNCIO, replace(settings, retries=0))) as engine:
        proxy = _Proxy(engine, options, bool(settings.internal))
        try:
            server = await asyncio.get_running_loop().create_server(
                proxy.protocol, options.host, options.port, backlog=1024
            )
        except OSError as error:
            why = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise ConfigError(f"cannot listen on {options.host}:{options.port}: {why}") from None
        try:
            host, port = server.sockets[0].getsockname()[:2]
            host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
            yield f"http://pinned:{quote(options.token, safe='')}@{f'[{host}]' if ':' in host else host}:{port}"
        finally:
            server.close()
            await proxy.wind_down()
    await asyncio.sleep(0)  # transports close their sockets on the loop's next turn


class _Proxy:
    def __init__(self, engine: Engine, options: ProxyOptions, has_internal: bool) -> None:
        self._has_internal = has_internal
        self._engine, self._options, self._note = engine, options, options.on_decision
        self._bypass = Policy(deny_hosts=options.bypass)
        self._scope = options.scope
        self._inside: set[asyncio.Task[object] | None] = set()
        self._open: set[asyncio.Task[None]] = set()

    def protocol(self) -> asyncio.StreamReaderProtocol:
        reader = Incoming()
        return asyncio.StreamReaderProtocol(reader, lambda _, writer: self._accept(reader, writer))

    def _accept(self, reader: Incoming, writer: asyncio.StreamWriter) -> None:
        if len(self._open) >= self._options.max_connections + 64:  # there is not even room to say no
            writer.transport.abort()
            return
        full = len(self._open) >= self._options.max_connections
        task = asyncio.create_task(self._attend(Peer(reader, writer, self._options.idle), full))
        self._open.add(task)
        task.add_done_callback(self._open.discard)
        task.add_done_callback(lambda _: writer.transport.abort())

    async def wind_down(self) -> None:
        if self._open:
            for task in (await asyncio.wait(self._open, timeout=_GRACE_SECONDS))[1]:
                task.cancel()
            await asyncio.gather(*self._open, return_exceptions=True)

    async def _attend(self, peer: Peer, full: bool) -> None:
        with suppress(OSError, h11.LocalProtocolError):  # the peer left, timed out, or failed its handshake
            try:
                if full:
                    await self._decline(peer, 503, Refused("the proxy is full", reason="too_many_connections"))
                else:
                    await self._converse(peer)
            except h11.RemoteProtocolError as error:  # its message may quote a credential
                why = "its head is over 64 KiB" if error.error_status_hint == 431 else "it is not valid HTTP"
                await self._decline(peer, error.error_status_hint, Refused(f"bad request: {why}", reason="bad_request"))
            peer.writer.close()
            async with asyncio.timeout(peer.idle):
                await peer.writer.wait_closed()

    async def _converse(self, peer: Peer) -> None:
        inside: URL | None = None  # the host of the CONNECT, once we are ending its TLS
        patience = min(_FIRST_HEAD_SECONDS, peer.idle)
        while request := await peer.next_request(patience):
            method, url, patience = request.method.decode()[:20], None, peer.idle
            if inside is None and not self._has_token(request):
                error = Refused("the proxy needs its token; use the whole proxy URL", reason="proxy_token_required")
                return await self._decline(peer, 407, error, method)
            try:
                url = inside or _target(request)
                if inside is not None:
                    await self._forward(peer, request, _within(inside, request), self._bindings(inside))
                elif method != "CONNECT":
                    await self._forward(peer, request, url, [])
                elif self._intercepts(url):
                    inside = await self._intercept(peer, url)
                else:
                    return await self._tunnel(peer, url)
            except Error as error:
                status = 403 if isinstance(error, Refused) else 504 if isinstance(error, Timeout) else 502
                return await self._decline(peer, status, error, method, url)
        return None

    def _has_token(self, request: h11.Request) -> bool:
        scheme, _, encoded = fields_of(request).get("proxy-authorization", "").partition(" ")
        try:
            user, _, password = b64decode(encoded).partition(b":")
        except ValueError:
            return False
        return scheme.lower() == "basic" and hmac.compare_digest(password or user, self._options.token.encode())

    def _arrived(self, route: Route) -> None:
        """Called before a peer is given any byte from a server."""
        if not self._options.one_chain:
            return
        if route.internal:
            self._inside.add(asyncio.current_task())
        else:
            self._inside.discard(asyncio.current_task())
        self._scope = self._scope.after(route.internal)
        while self._scope.reach and self._inside:  # or a public page could use what is open already
            if task := self._inside.pop():
                task.cancel()

    def _bindings(self, url: URL) -> list[Binding]:
        return [binding for binding in self._options.bindings if url.name in binding.hosts]

    def _intercepts(self, url: URL) -> bool:
        wanted = self._options.intercept_all or bool(self._bindings(url))
        return wanted and url.scheme == "https" and not self._bypass.denies_host(url)

    async def _intercept(self, peer: Peer, url: URL) -> URL:
        assert self._options.authority is not None
        await self._engine.vet(url, Deadline.of(None), self._scope)
        await peer.skip_body()
        self._note(Decision(Action.INTERCEPTED, "CONNECT", url.origin))
        context = self._options.authority.context_for(url.name)
        await peer.respond(200, [])
        await peer.writer.start_tls(context, ssl_handshake_timeout=_FIRST_HEAD_SECONDS)
        peer.start_over()
        return url

    async def _tunnel(self, peer: Peer, url: URL) -> None:
        await peer.skip_body()
        with peer.unless_gone():
            upstream, route = await self._engine.tunnel(url, Deadline.of(None), self._scope)
        try:
            self._arrived(route)
            facts = upstream.facts
            hop = Hop(
                "CONNECT", url.origin, "" if route.by_name else facts.address, None, None, None, None, None, 0,
                facts.source, False, None, 0, 0, None, 0, *route,
            )  # fmt: skip
            self._note(Decision(Action.TUNNELLED, "CONNECT", url.origin, hop))
            await peer.respond(200, [])
            await splice(peer, upstream)
        finally:
            upstream.close()

    async def _forward(self, peer: Peer, request: h11.Request, url: URL, bindings: list[Binding]) -> None:
        def sent(hop: Hop) -> None:
            self._note(Decision(Action.FORWARDED, hop.method, url.origin, hop))

        async def send(call: Transaction) -> Reply:
            reply = await self._engine.open(replace(call, on_hop=sent, scope=self._scope))
            try:
                self._arrived(reply.connection.route)
                await self._check_redirect(url, reply)
            except BaseException:
                reply.close()
                raise
            return reply

        try:
            await forward(peer, request, url, Swap(bindings) if bindings else None, send)
        except h11.LocalProtocolError:
            raise Failed("the server's reply cannot be passed on as valid HTTP", reason="malformed_response") from None

    async def _check_redirect(self, url: URL, reply: Reply) -> None:
        """The peer follows redirects itself, so it is not shown one from a public server to an internal one."""
        if self._has_internal and reply.status in redirects.STATUSES and not reply.connection.route.internal:
            try:
                if target := redirects.target_of(url, reply.headers):
                    await self._engine.vet(target, Deadline.of(None), self._scope.after(internal=False))
            except Error as error:
                if error.reason in ("redirect_to_internal", "ambiguous_location"):
                    raise

    async def _decline(
        self, peer: Peer, status: int, error: Error, method: str | None = None, url: URL | None = None
    ) -> None:
        self._note(
            Decision(
                Action.REFUSED if isinstance(error, Refused) else Action.FAILED,
                method,
                url.origin if url else None,
                error=error,
            )
        )
        more = [("Proxy-Authenticate", 'Basic realm="pinned-http"')] if status == 407 else []
        await peer.decline(status, error.to_dict(), *more, head_only=method == "HEAD")


def _target(request: h11.Request) -> URL:
    target = request.target.decode()
    if request.method != b"CONNECT":
        return URL.parse(target)
    if not re.fullmatch(r"[^/\\?#@]+:[0-9]+", target):
        raise Refused("CONNECT takes a host and a port, and nothing else", reason="invalid_url")
    return URL.parse(f"{'http' if target.endswith(':80') else 'https'}://{target}")


def _within(tunnel: URL, request: h11.Request) -> URL:
    """A request inside a tunnel goes to the tunnel's host, and may name no other."""
    target, host = request.target.decode(), fields_of(request).get("host", tunnel.authority)
    url = URL.parse(tunnel.origin + target if target.startswith("/") else target)
    if not (
        url.same_origin(tunnel)
        and re.fullmatch(r"[^/\\?#@]+", host)
        and URL.parse(f"https://{host}").same_origin(tunnel)
    ):
        raise Refused(f"a request inside the tunnel to {tunnel.origin} names another host", reason="host_mismatch")
    return url
