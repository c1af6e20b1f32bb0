"""One call's chain of hops. Every request that the provider layer makes is sent from here."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from pinned_http import URL, Headers
from pinned_http.client.surface import Engine, Reply, Request, Scope, Transaction, byte_limit

from ..rules import redirects
from ..rules.cookies import ChainCookies
from ..rules.credentials import Pairs, overlay
from ..rules.redirects import Step
from .calls import Call
from .clients import denials_of

# It may refuse a hop, or give a step to send in its place. The chain goes on from the step as it was.
BeforeHop = Callable[[Call, Step], Awaitable[Step | None]]


class Redirect(NamedTuple):
    """One redirect of a response's `history`. `url` is where it came from."""

    status_code: int
    url: str
    headers: Headers

    def __repr__(self) -> str:
        return f"<Redirect {self.status_code}>"


class Arrival(NamedTuple):
    """The end of a chain. Its body is still to be read."""

    step: Step
    reply: Reply
    history: tuple[Redirect, ...]
    cookies: ChainCookies | None


class Departure(NamedTuple):
    """The next request of a chain, and what the chain has gathered."""

    step: Step
    history: tuple[Redirect, ...] = ()
    cookies: ChainCookies | None = None


async def open_chain(
    call: Call,
    start: Step | Departure,
    max_bytes: int,
    *,
    max_redirects: int | None = None,
    follow: bool = True,
    before_hop: BeforeHop | None = None,
) -> Arrival:
    step, history, cookies = (start, (), None) if isinstance(start, Step) else start
    while True:
        sent = (before_hop and await before_hop(call, step)) or step
        headers = sent.headers if sent.anonymous else overlay(call.settings.credentials.for_url(step.url), sent.headers)
        if cookies is not None:
            headers = cookies.added_to(headers, step.url)
        reply = await _send(call, call.scope, call.runtime.clients.main, step, headers, max_bytes)
        arrival = Arrival(step, reply, history, cookies)
        if not follow or reply.status not in redirects.STATUSES:
            return arrival
        try:
            target = redirects.target_of(step.url, reply.headers)
        except BaseException:
            reply.close()
            raise
        if target is None:
            return arrival
        reply.close()
        step, history, cookies = onward(call, arrival, target, max_redirects)


def onward(call: Call, arrival: Arrival, target: URL, max_redirects: int | None = None) -> Departure:
    """Under the redirect rules, whether it is a status or the page itself that sends us on."""
    (step, reply, history, cookies), settings = arrival, call.settings
    following = redirects.follow(
        step, reply.status, target,
        followed=len(history), limit=settings.max_redirects if max_redirects is None else max_redirects,
        has_allowlist=call.has_allowlist, forwarded=settings.forward_headers,
    )  # fmt: skip
    for line in reply.headers.get_all("set-cookie"):
        cookies = cookies or ChainCookies()
        cookies.take(step.url, line)
    return Departure(following, (*history, Redirect(reply.status, str(step.url), reply.headers)), cookies)


async def ask_service(call: Call, step: Step, *, bound: bool) -> tuple[Reply, bytes]:
    """One hop to a service that the operator configured. Of the session's headers it gets only the User-Agent."""
    agent = tuple(pair for pair in call.settings.headers if pair[0].lower() == "user-agent")
    engine = call.runtime.clients.for_service(step.url, bound=bound)
    # The operator chose the service, so `allow_hosts` does not apply. `https_only` does, where it protects a key.
    https_only = any(policy and policy.https_only for policy in (call.settings.policy, call.scope.policy))
    exposed = step.credentialed and step.url.scheme != "https"
    scope = Scope(
        call.scope.policy and denials_of(call.scope.policy), public_only=True, loopback_only=https_only and exposed
    )
    reply = await _send(call, scope, engine, step, overlay(agent, step.headers), byte_limit(None))
    return reply, await reply.read()


async def check(call: Call, url: URL) -> tuple[str, ...]:
    return (await call.runtime.clients.main.vet(url, call.deadline, call.scope, call.trail)).addresses


async def _send(call: Call, scope: Scope, engine: Engine, step: Step, headers: Pairs, max_bytes: int) -> Reply:
    request = Request(step.method, step.url, headers, step.body, step.body_length, step.idempotent, step.upgrade)
    transaction = Transaction(
        request, call.deadline, max_bytes, scope, call.trail, on_hop=call.add, on_retry=call.report,
        before_attempt=partial(call.begin, request.method), connecting=call.connecting, writing=call.writing,
    )  # fmt: skip
    reply = await engine.open(transaction)
    call.sent = True
    return reply
