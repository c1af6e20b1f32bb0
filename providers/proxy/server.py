"""The listener: who may ask, and what becomes of each request."""

import asyncio
import hmac
import os
import re
import secrets
from base64 import b64decode
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

import h11

from pinned_http import URL, AsyncClient, ConfigError, Error, Failed, Hop, Policy, Refused, Timeout

from ..fetch.settings import Settings
from .peer import Peer
from .placeholders import Binding, Swap
from .relay import fields_of, forward, splice

if TYPE_CHECKING:
    from .authority import Authority

_FIRST_HEAD_SECONDS, _GRACE_SECONDS = 10, 2


class Decision(NamedTuple):
    """What became of one request. `hop` is there if it was sent, and `error` if it did not go well."""

    action: str  # tunnelled, intercepted, forwarded, refused or failed
    method: str | None = None
    origin: str | None = None
    hop: Hop | None = None
    error: Error | None = None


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


@asynccontextmanager
async def serving(settings: Settings, options: ProxyOptions) -> AsyncIterator[str]:
    """Yields the proxy's URL, token included. On leaving, open connections get a moment to finish."""
    if settings.endpoint is not None:
        raise ConfigError("the proxy carries requests from others, so it cannot be bound to an endpoint")
    async with AsyncClient(
        network=settings.network, policy=settings.policy, ca_file=settings.ca_file,
        client_cert=settings.client_cert, resolve_ttl=settings.resolve_ttl,
    ) as client:  # fmt: skip
        proxy = _Proxy(client, options)
        try:
            server = await asyncio.start_server(proxy.accept, options.host, options.port, backlog=1024)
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


class _Proxy:
    def __init__(self, client: AsyncClient, options: ProxyOptions) -> None:
        self._client, self._options, self._note = client, options, options.on_decision
        self._bypass = Policy(deny_hosts=options.bypass)
        self._open: set[asyncio.Task[None]] = set()

    def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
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

    def _bindings(self, url: URL) -> list[Binding]:
        return [binding for binding in self._options.bindings if url.name in binding.hosts]

    def _intercepts(self, url: URL) -> bool:
        wanted = self._options.intercept_all or bool(self._bindings(url))
        return wanted and url.scheme == "https" and not self._bypass.denies_host(url)

    async def _intercept(self, peer: Peer, url: URL) -> URL:
        assert self._options.authority is not None
        await self._client.check(url)
        await peer.skip_body()
        self._note(Decision("intercepted", "CONNECT", url.origin))
        context = self._options.authority.context_for(url.name)
        await peer.respond(200, [])
        await peer.writer.start_tls(context, ssl_handshake_timeout=_FIRST_HEAD_SECONDS)
        peer.start_over()
        return url

    async def _tunnel(self, peer: Peer, url: URL) -> None:
        await peer.skip_body()
        upstream = await self._client.tunnel(url.host, url.port)
        try:
            facts = upstream.facts
            hop = Hop(
                method="CONNECT", origin=url.origin, address=facts.address, status=None, tls_version=None,
                certificate_sha256=None, coding=None, body_sha256=None, byte_count=0, source=facts.source,
                reused=False, error=None, resolve_ms=0, connect_ms=0, first_byte_ms=None, total_ms=0,
            )  # fmt: skip
            self._note(Decision("tunnelled", "CONNECT", url.origin, hop))
            await peer.respond(200, [])
            await splice(peer, upstream)
        finally:
            upstream.close()

    async def _forward(self, peer: Peer, request: h11.Request, url: URL, bindings: list[Binding]) -> None:
        def sent(hop: Hop) -> None:
            self._note(Decision("forwarded", hop.method, url.origin, hop))

        try:
            await forward(self._client, peer, request, url, Swap(bindings) if bindings else None, sent)
        except h11.LocalProtocolError:
            raise Failed("the server's reply cannot be passed on as valid HTTP", reason="malformed_response") from None

    async def _decline(
        self, peer: Peer, status: int, error: Error, method: str | None = None, url: URL | None = None
    ) -> None:
        self._note(
            Decision(
                "refused" if isinstance(error, Refused) else "failed", method, url.origin if url else None, error=error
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
