"""A session's one-hop clients: its own, and one for each service or recording that needs other rules."""

from dataclasses import replace
from typing import NamedTuple

from pinned_http import URL, AsyncNetwork, ConfigError, Network, Policy
from pinned_http.client.surface import ClientSettings, Engine

from ..drivers import Driver

FIXTURE_HOST = "fixture.invalid"


class _Key(NamedTuple):
    policy: Policy
    endpoint: URL | None
    packaged: bool


class Clients:
    def __init__(self, driver: Driver, settings: ClientSettings) -> None:
        self._driver, self._settings, self._closed = driver, settings, False
        self._engines: dict[_Key, Engine] = {}
        self._main = self._engine(_Key(settings.policy, settings.endpoint, packaged=False))

    def for_url(self, url: URL) -> Engine:
        if url.name == FIXTURE_HOST:
            return self._engine(_Key(self._settings.policy, self._settings.endpoint, packaged=True))
        return self._main

    def for_service(self, url: URL, *, bound: bool) -> Engine:
        """For a service that the operator configured. It is outside `allow_hosts`, and if `bound` it may be local."""
        policy = denials_of(self._settings.policy)
        return self._engine(_Key(policy, URL.parse(url.origin) if bound else None, url.name == FIXTURE_HOST))

    def network_for(self, url: URL) -> Network | AsyncNetwork | None:
        return _packaged() if url.name == FIXTURE_HOST else self._settings.network

    def close(self) -> None:
        self._closed = True
        for engine in list(self._engines.values()):
            engine.close()

    def renew(self) -> None:
        """Close the idle connections, and any in use once they are done with. New ones may still be made."""
        for engine in list(self._engines.values()):
            engine.close(for_good=False)

    def _engine(self, key: _Key) -> Engine:
        if self._closed:
            raise ConfigError("the session is closed", reason="closed")
        if key not in self._engines:
            base = ClientSettings(network=_packaged()) if key.packaged else self._settings
            self._engines.setdefault(key, Engine(self._driver, replace(base, policy=key.policy, endpoint=key.endpoint)))
        return self._engines[key]


def denials_of(policy: Policy) -> Policy:
    return Policy(None, policy.deny_hosts, policy.deny_networks)


def _packaged() -> Network:
    from ..replay.packaged import packaged_network

    return packaged_network()
