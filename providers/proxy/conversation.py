"""What becomes of each request that a peer makes. However a peer names its destination, the same engine vets it."""

import asyncio
import hmac
import math
import re
from base64 import b64decode
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import h11

from pinned_http import URL, AsyncStream, ConfigError, Deadline, Error, Failed, Hop, Policy, Refused, Timeout
from pinned_http.client.surface import Reply, Request, Trail, Transaction

from ..fetch.settings import Settings
from ..rules import redirects
from .decisions import Action, Decision, Traffic
from .engines import Engines, host_and_port
from .openings import ACCESS_DENIED, Opening
from .options import ProxyOptions
from .peer import Peer
from .placeholders import Binding, Swap
from .relay import fields_of, forward
from .tunnel import splice

if TYPE_CHECKING:
    from ssl import SSLContext

FIRST_HEAD_SECONDS = 10
_NO_LIMIT = 1 << 62  # the bytes pass through, and are never held
_HOST = re.compile(r"[^/\\?#@]+")


class Conversations:
    def __init__(self, engines: Engines, options: ProxyOptions, settings: Settings) -> None:
        self._engines, self._options, self._note = engines, options, options.on_decision
        self._tls_only = any(policy and policy.https_only for policy in (settings.policy, options.scope.policy))
        self._has_internal = bool(settings.internal)
        # In a sandbox, it connects to the server of the peer's own that a URL names, or returns None if it names none.
        self.own_server: Callable[[URL], Awaitable[AsyncStream | None]] | None = None
        self._bypass, self._scope = Policy(deny_hosts=options.bypass), options.scope
        self._inside: set[asyncio.Task[object] | None] = set()

    async def as_proxy(self, peer: Peer) -> None:
        await self._converse(peer, None, as_proxy=True)

    async def as_http_server(self, peer: Peer) -> None:
        await self._converse(peer, None, as_proxy=False)

    async def as_destination(self, url: URL, peer: Peer) -> None:
        """For a peer that has dialled a destination which the operator named."""
        await self._tunnel_unasked(url, peer, b"")

    async def as_service(self, origin: str, reach: Callable[[], Awaitable[AsyncStream]], peer: Peer) -> None:
        """For a peer that has dialled a service which the operator brought in."""
        peer.raw, peer.idle = True, Peer.NO_LIMIT
        try:
            self._options.require_record()
            with closing(await reach()) as upstream:
                await self._carry(peer, upstream, origin)
        except Error as error:
            self.note_problem(error, "CONNECT", origin)

    async def for_hello(self, name: str | None) -> tuple[Callable[[Peer], Awaitable[None]], "SSLContext | None"]:
        """For a peer that opens with TLS: how to go on, and the context to end its TLS with, if we are to."""
        if name is None or not _HOST.fullmatch(name) or ":" in name:
            raise Refused(
                "a TLS connection must name its host by SNI, or go through the proxy variables", reason="sni_mismatch"
            )
        return await self.for_server(URL.parse(f"https://{name}"))

    async def for_server(self, url: URL) -> tuple[Callable[[Peer], Awaitable[None]], "SSLContext | None"]:
        """For a peer that takes us for the server of this origin."""
        if url.scheme == "http":
            return partial(self._converse, inside=url, as_proxy=False), None
        if self._intercepts(url):
            return partial(self._converse, inside=url, as_proxy=False), await self._context_for(url)
        return partial(self._tunnel_unasked, url, refusal=ACCESS_DENIED), None

    async def decline(
        self, peer: Peer, status: int, error: Error, method: str | None = None, url: URL | None = None
    ) -> None:
        self.note_problem(error, method, url.origin if url else None)
        more = [("Proxy-Authenticate", 'Basic realm="pinned-http"')] if status == 407 else []
        problem, advice = error.to_dict(), self._options.advice(error)
        if advice is not None:
            problem["message"] = advice
        # Of a refused CONNECT, a program shows no more than the status line.
        await peer.decline(status, problem, *more, head_only=method == "HEAD", phrase=advice)

    def note_problem(self, error: Error, method: str | None, origin: str | None) -> None:
        action = Action.REFUSED if isinstance(error, Refused) else Action.FAILED
        with suppress(ConfigError):  # the peer is turned down all the same, and the line is owed
            self._note(Decision(action, method, origin, error=error))

    async def _converse(self, peer: Peer, inside: URL | None, *, as_proxy: bool) -> None:
        """`inside` is the one origin that the connection is for, once it is: as a rule, we are ending its TLS."""
        patience = min(FIRST_HEAD_SECONDS, peer.idle)
        while request := await peer.next_request(patience):
            method, url, patience = request.method.decode()[:20], None, peer.idle
            if as_proxy and inside is None and not self._has_token(request):
                error = Refused("the proxy needs its token; use the whole proxy URL", reason="proxy_token_required")
                return await self.decline(peer, 407, error, method)
            try:
                url = inside or (_target(request) if as_proxy else _host_of(request))
                if inside is not None or not as_proxy:
                    await self._forward(peer, request, _within(url, request), self._bindings(url) if inside else [])
                elif self.own_server is not None and (server := await self.own_server(url)):
                    return await _hand_over(peer, request, url, server)
                elif method != "CONNECT":
                    await self._forward(peer, request, url, [])
                elif self._intercepts(url):
                    # A CONNECT names no scheme, and browsers send one for ws:// too.
                    is_tls = await peer.intercept(request, await self._context_for(url), FIRST_HEAD_SECONDS)
                    inside = replace(url, scheme="https" if is_tls else "http")
                else:
                    await peer.skip_body()
                    return await self._tunnel(peer, url)
            except Error as error:
                status = 403 if isinstance(error, Refused) else 504 if isinstance(error, Timeout) else 502
                return await self.decline(peer, status, error, method, url)
        return None

    def _has_token(self, request: h11.Request) -> bool:
        if self._options.token is None:
            return True
        scheme, _, encoded = fields_of(request).get("proxy-authorization", "").partition(" ")
        try:
            user, _, password = b64decode(encoded).partition(b":")
        except ValueError:
            return False
        return scheme.lower() == "basic" and hmac.compare_digest(password or user, self._options.token.encode())

    def _trail(self) -> Trail:
        return self._options.trail or Trail()

    def _arrived(self, internal: bool) -> None:
        """Called before a peer is given any byte from a server."""
        if self._options.trail is None:
            return
        (self._inside.add if internal else self._inside.discard)(asyncio.current_task())
        while self._options.trail.been_public and self._inside:  # or a public page could use what is open already
            if task := self._inside.pop():
                task.cancel()

    def _bindings(self, url: URL) -> list[Binding]:
        return [each for each in self._options.bindings if each.is_for(url)]

    def _intercepts(self, url: URL) -> bool:
        wanted = self._options.intercept_all or bool(self._bindings(url))
        return wanted and not self._bypass.denies_host(url)

    async def _context_for(self, url: URL) -> "SSLContext":
        assert self._options.authority is not None
        await self._engines.for_url(url).vet(url, Deadline.of(None), self._scope, self._trail())
        self._note(Decision(Action.INTERCEPTED, "CONNECT", url.origin))
        return self._options.authority.context_for(url.name)

    async def _tunnel_unasked(self, url: URL, peer: Peer, refusal: bytes) -> None:
        peer.raw = True
        try:
            await self._tunnel(peer, url)
        except Error as error:
            self.note_problem(error, "CONNECT", self._origin_of(url))
            peer.writer.write(refusal)

    async def _tunnel(self, peer: Peer, url: URL) -> None:
        self._options.require_record()
        with peer.unless_gone():
            upstream, hop = await self._engines.for_url(url).tunnel(url, Deadline.of(None), self._scope, self._trail())
        with closing(upstream):
            self._arrived(hop.internal)
            is_named, origin = self._engines.is_for_any_protocol(url), self._origin_of(url)
            peer.idle = Peer.NO_LIMIT if is_named else peer.idle
            opening = None if is_named else Opening(url, tls_only=self._tls_only)
            await self._carry(peer, upstream, origin, hop._replace(origin=origin), opening)

    async def _carry(
        self, peer: Peer, upstream: AsyncStream, origin: str, hop: Hop | None = None, opening: Opening | None = None
    ) -> None:
        self._note(Decision(Action.TUNNELLED, "CONNECT", origin, hop, traffic=(traffic := Traffic())))
        try:
            peer.open_tunnel()
            await splice(peer, upstream, traffic, opening=opening)
        finally:
            self._note_closed("CONNECT", origin, traffic)

    def _note_closed(self, method: str, origin: str, traffic: Traffic) -> None:
        with suppress(ConfigError):  # the line is owed
            self._note(Decision(Action.CLOSED, method, origin, traffic=traffic))

    def _origin_of(self, url: URL) -> str:
        return f"tcp://{host_and_port(url)}" if self._engines.is_for_any_protocol(url) else url.origin

    async def _forward(self, peer: Peer, request: h11.Request, url: URL, bindings: list[Binding]) -> None:
        swap, switched = Swap(bindings, self._options.credential_headers) if bindings else None, False
        traffic = Traffic(url.path, placeholders=swap.used if swap else set())

        def sent(hop: Hop, _error: Error | None) -> None:
            nonlocal switched
            traffic.received, switched = traffic.received + hop.byte_count, hop.status == 101
            self._note(Decision(Action.FORWARDED, hop.method, url.origin, hop, traffic=traffic))

        async def send(outward: Request) -> Reply:
            self._options.require_record()
            deadline = Deadline(math.inf, silence=peer.idle)
            reply = await self._engines.for_url(url).open(
                Transaction(outward, deadline, _NO_LIMIT, self._scope, self._trail(), sent)
            )
            try:
                self._arrived(reply.internal)
                await self._check_redirect(url, reply)
            except BaseException:
                reply.close()
                raise
            return reply

        try:
            await forward(peer, request, url, swap, send, traffic, self._options.screen)
        except h11.LocalProtocolError:
            raise Failed("the server's reply cannot be passed on as valid HTTP", reason="malformed_response") from None
        finally:
            if switched:
                self._note_closed("GET", url.origin, traffic)

    async def _check_redirect(self, url: URL, reply: Reply) -> None:
        """The peer follows redirects itself, so it is not shown one from a public server to an internal one."""
        if self._has_internal and reply.status in redirects.STATUSES and not reply.internal:
            try:
                if target := redirects.target_of(url, reply.headers):
                    await self._engines.for_http().vet(target, Deadline.of(None), self._scope, Trail(been_public=True))
            except Error as error:
                if error.reason in ("redirect_to_internal", "ambiguous_location"):
                    raise


async def _hand_over(peer: Peer, request: h11.Request, url: URL, server: AsyncStream) -> None:
    """Join a peer to a server of its own. Nothing leaves the sandbox, so nothing is judged or put on record."""
    with closing(server):
        if request.method == b"CONNECT":
            await peer.skip_body()
            peer.open_tunnel()
        else:
            peer.raw = True
            # The peer's next request may be for another host, so this connection takes only one.
            is_upgrade = "upgrade" in fields_of(request)
            lines = [b"%b %b HTTP/%b" % (request.method, url.target.encode(), request.http_version)]
            lines.append(b"Connection: upgrade" if is_upgrade else b"Connection: close")
            for name, value in request.headers.raw_items():
                if not name.lower().startswith((b"proxy-", b"connection")):
                    lines.append(b"%b: %b" % (name, value))
            head = b"\r\n".join([*lines, b"", b""])
            while await server.write(head, Deadline(math.inf)):
                head = b""
        peer.idle = Peer.NO_LIMIT
        await splice(peer, server, Traffic())


def _target(request: h11.Request) -> URL:
    target = request.target.decode()
    if request.method != b"CONNECT":
        return URL.parse(target)
    if not re.fullmatch(r"[^/\\?#@]+:[0-9]+", target):
        raise Refused("CONNECT takes a host and a port, and nothing else", reason="invalid_url")
    return URL.parse(f"{'http' if target.endswith(':80') else 'https'}://{target}")


def _host_of(request: h11.Request) -> URL:
    if not _HOST.fullmatch(host := fields_of(request).get("host", "")):
        raise Refused("the request has no Host that names a host", reason="invalid_url")
    return URL.parse(f"http://{host}")


def _within(origin: URL, request: h11.Request) -> URL:
    """A request that was sent as if to the server itself goes to that server, and may name no other."""
    target, host = request.target.decode(), fields_of(request).get("host", origin.authority)
    url = URL.parse(origin.origin + target if target.startswith("/") else target)
    if not (
        url.same_origin(origin) and _HOST.fullmatch(host) and URL.parse(f"{origin.scheme}://{host}").same_origin(origin)
    ):
        raise Refused(f"a request on the connection to {origin.origin} names another host", reason="host_mismatch")
    return url
