"""One call's chain of hops. Every request that the provider layer makes is sent from here."""

import os
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import NamedTuple

from pinned_http import URL, ConfigError, Deadline, Headers, Policy

from ..rules import redirects
from ..rules.cookies import ChainCookies
from ..rules.credentials import HostCredentials, Pairs, basic, is_credential, overlay
from ..rules.forms import Data, Params, body_of, with_params
from ..rules.redirects import Step
from ..rules.secrets import Scrubber
from .drivers import Driver, HopClient, Reply
from .events import AuditFile, Call, Egress
from .settings import BACKEND_KEYS, Settings

FIXTURE_HOST = "fixture.invalid"
MAX_BYTES = 5 * 1024 * 1024

BeforeHop = Callable[[URL, Call], Awaitable[None]]


class Redirect(NamedTuple):
    status_code: int
    url: str
    headers: Headers

    def __repr__(self) -> str:
        return f"<Redirect {self.status_code} from {URL.parse(self.url).origin}>"


class Arrival(NamedTuple):
    """The end of a chain. Its body is still to be read."""

    url: URL
    reply: Reply
    history: tuple[Redirect, ...]


class Fetcher:
    def __init__(self, driver: Driver, settings: Settings) -> None:
        self.driver, self.settings = driver, settings
        self._host_credentials = HostCredentials(settings.credentials)
        self.egress = Egress(settings.on_egress, AuditFile(settings.audit_file) if settings.audit_file else None)
        self._clients: dict[tuple[Policy, URL | None, bool], HopClient] = {}
        self._closed = False
        self._main = self._client(settings.policy, settings.endpoint, packaged=False)
        secrets = [*settings.secrets.values(), *map(self.backend_secret, BACKEND_KEYS)]
        secrets += [*self._host_credentials.secret_values(), *self._credential_values(settings.headers)]
        self.scrubber = self._conceal(Scrubber(), secrets)

    def call(self, timeout: float | Deadline | None = None, *, streaming: bool = False) -> Call:
        if timeout is None and not streaming:
            timeout = self.settings.timeout
        return Call(self.egress, self.scrubber, Deadline.of(timeout, streaming=streaming))

    def parse(self, url: str | URL) -> URL:
        return URL.parse(url, self.settings.endpoint)

    def backend_secret(self, ref: str) -> str:
        """From the session's secrets, else from the environment; empty if neither has it."""
        return self.settings.secrets.get(ref) or os.environ.get(ref, "").strip()

    def step(
        self,
        call: Call,
        method: str,
        url: str | URL,
        *,
        params: Params | None = None,
        headers: Mapping[str, str] | Iterable[tuple[str, str]] | None = None,
        data: Data | None = None,
        json: object = None,
        body_length: int | None = None,
    ) -> Step:
        """The first request of a chain. From here on, `call` knows its credentials."""
        url, pairs, body = self.parse(url), self.settings.headers, None
        if url.username or url.password:
            pairs = overlay(pairs, (("Authorization", basic(url)),))
            call.scrubber = self._conceal(call.scrubber, [basic(url)])
            url = url.without_userinfo()
        if params is not None:
            url = with_params(url, params)
        if data is not None or json is not None:
            body, body_length, content_type = body_of(data, json, body_length)
            pairs = overlay(content_type, pairs)
        if headers:
            pairs = overlay(pairs, Headers.checked(headers).pairs)
        secrets = self._credential_values(pairs) if pairs else ()
        if secrets:
            call.scrubber = self._conceal(call.scrubber, secrets)
        return Step(method.upper() if isinstance(method, str) else method, url, pairs, body, body_length, bool(secrets))

    def anonymous(self, url: URL) -> Step:
        """A GET that carries no request credential, for a URL that the caller did not name."""
        forwarded = self.settings.forward_headers
        pairs = tuple(pair for pair in self.settings.headers if not is_credential(pair[0], forwarded))
        return Step("GET", url.without_userinfo(), pairs)

    async def check(self, call: Call, url: URL) -> tuple[str, ...]:
        return await self._client_for(url).check(url, timeout=call.deadline)

    async def open(
        self,
        call: Call,
        step: Step,
        max_bytes: int | None,
        *,
        follow: bool = True,
        decode: bool = True,
        before_hop: BeforeHop | None = None,
    ) -> Arrival:
        client = self._client_for(step.url)
        history: tuple[Redirect, ...] = ()
        cookies: ChainCookies | None = None
        while True:
            url = step.url
            if before_hop is not None:
                await before_hop(url, call)
            headers = overlay(self._host_credentials.for_url(url), step.headers)
            if cookies is not None:
                headers = _with_cookies(headers, cookies.for_url(url))
            reply = await client.stream(
                step.method, url, headers=headers, body=step.body, body_length=step.body_length,
                timeout=call.deadline, max_bytes=max_bytes, decode=decode, on_hop=call.add,
            )  # fmt: skip
            if not follow or reply.status_code not in redirects.STATUSES:
                return Arrival(url, reply, history)
            try:
                target = redirects.target_of(url, reply.headers)
            except BaseException:
                reply.close()
                raise
            if target is None:
                return Arrival(url, reply, history)
            reply.close()
            step = redirects.follow(
                step, reply.status_code, target, followed=len(history),
                limit=self.settings.max_redirects, has_allowlist=self.settings.policy.has_allowlist,
            )  # fmt: skip
            if hasattr(step.body, "rewind"):
                step.body.rewind()
            history += (Redirect(reply.status_code, str(url), reply.headers),)
            cookies = cookies or ChainCookies()
            for line in reply.headers.get_all("set-cookie"):
                cookies.take(url, line)

    async def ask_backend(self, call: Call, step: Step, *, bound: bool) -> tuple[Reply, bytes]:
        """One hop to a configured service. It is outside `allow_hosts`, and if `bound` it may be local."""
        policy, url = self.settings.policy, step.url
        endpoint = URL.parse(url.origin) if bound else None
        client = self._client(
            Policy(None, policy.deny_hosts, policy.deny_networks), endpoint, packaged=url.name == FIXTURE_HOST
        )
        agent = tuple(pair for pair in self.settings.headers if pair[0].lower() == "user-agent")
        headers = overlay(agent, Headers.checked(step.headers).pairs)
        call.scrubber = self._conceal(call.scrubber, [value for name, value in headers if is_credential(name)])
        reply = await client.stream(
            step.method, url, headers=headers, body=step.body,
            timeout=call.deadline, max_bytes=MAX_BYTES, on_hop=call.add,
        )  # fmt: skip
        return reply, await reply.read()

    def network_for(self, url: URL) -> object:
        return _packaged() if url.name == FIXTURE_HOST else self.settings.network

    async def aclose(self) -> None:
        self._closed = True
        for client in list(self._clients.values()):
            await client.aclose()

    def _client_for(self, url: URL) -> HopClient:
        if url.name == FIXTURE_HOST:
            return self._client(self.settings.policy, self.settings.endpoint, packaged=True)
        return self._main

    def _client(self, policy: Policy, endpoint: URL | None, *, packaged: bool) -> HopClient:
        if self._closed:
            raise ConfigError("the session is closed", reason="closed")
        key, settings = (policy, endpoint, packaged), self.settings
        if key in self._clients:
            return self._clients[key]
        if packaged:
            client = self.driver.client(policy=policy, endpoint=endpoint, network=_packaged())
        else:
            client = self.driver.client(
                policy=policy, endpoint=endpoint, network=settings.network, ca_file=settings.ca_file,
                client_cert=settings.client_cert, resolve_ttl=settings.resolve_ttl, retries=settings.retries,
            )  # fmt: skip
        return self._clients.setdefault(key, client)

    def _credential_values(self, pairs: Pairs) -> list[str]:
        return [value for name, value in pairs if is_credential(name, self.settings.forward_headers)]

    def _conceal(self, scrubber: Scrubber, values: Iterable[str]) -> Scrubber:
        """Add to what is scrubbed, and tell a recorder the same."""
        values = list(filter(None, values))
        if conceal := getattr(self.settings.network, "conceal", None):
            conceal(values, harmless_headers=self.settings.forward_headers)
        return scrubber.plus(values)


def _packaged() -> object:
    from ..replay.packaged import packaged_network

    return packaged_network()


def _with_cookies(headers: Pairs, cookies: list[str]) -> Pairs:
    """The chain's cookies join the caller's, and replace those of the same name."""
    if not cookies:
        return headers
    names = {cookie.partition("=")[0] for cookie in cookies}
    given = [part.strip() for name, value in headers if name.lower() == "cookie" for part in value.split(";")]
    kept = [part for part in given if part and part.partition("=")[0] not in names]
    return overlay(headers, (("Cookie", "; ".join(kept + cookies)),))
