"""The engines behind a proxy. What a sandbox may reach can change while it runs, and they change with it."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from pinned_http import URL, ConfigError, Policy
from pinned_http.client.surface import Engine

from ..drivers import ASYNCIO
from ..fetch.settings import Settings


class Reach(NamedTuple):
    hosts: tuple[str, ...] = ()  # they are added to the allowlist
    tcp: tuple[URL, ...] = ()  # destinations for any protocol, whatever the allowlist says


def host_and_port(url: URL) -> str:
    return f"[{url.name}]:{url.port}" if ":" in url.name else f"{url.name}:{url.port}"


class Engines:
    """One guard judges all. The destinations for any protocol have it with a list of their own."""

    def __init__(self, settings: Settings, reach: Callable[[], Reach]) -> None:
        self._settings, self._reach = replace(settings, retries=0), reach
        self._made: dict[tuple[Policy, bool], Engine] = {}  # an old one may still carry a request
        self._renew(reach())

    def for_http(self) -> Engine:
        self._keep_up()
        return self._http

    def for_url(self, url: URL) -> Engine:
        return self._tcp if self.is_for_any_protocol(url) else self._http

    def is_for_any_protocol(self, url: URL) -> bool:
        self._keep_up()
        return (url.name, url.port) in self._destinations

    def close(self) -> None:
        for engine in self._made.values():
            engine.close()

    def _keep_up(self) -> None:
        reach = self._reach()
        if reach != self._current:
            self._renew(reach)

    def _renew(self, reach: Reach) -> None:
        policy = self._settings.policy
        denied = policy.deny_hosts, policy.deny_networks
        if reach.hosts and policy.allow_hosts is not None:
            policy = Policy([*policy.allow_hosts, *reach.hosts], *denied, https_only=policy.https_only)
        if self._settings.proxy_by_name and not policy.has_allowlist:
            raise ConfigError("proxy_by_name cannot be used while * is allowed; run: pinned-http allow --remove '*'")
        self._http = self._tcp = self._engine(policy, any_port=False)
        if reach.tcp:
            self._tcp = self._engine(Policy(map(host_and_port, reach.tcp), *denied), any_port=True)
        self._destinations = {(url.name, url.port) for url in reach.tcp}
        self._current = reach

    def _engine(self, policy: Policy, *, any_port: bool) -> Engine:
        if (policy, any_port) not in self._made:
            self._made[policy, any_port] = Engine(ASYNCIO, replace(self._settings, policy=policy), any_port)
        return self._made[policy, any_port]
