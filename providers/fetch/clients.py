"""A session's one-hop clients: its own, and one for each service that needs other rules."""

from dataclasses import replace
from typing import NamedTuple

from pinned_http import URL, ConfigError, Policy
from pinned_http.client.surface import ClientSettings, Engine

from ..drivers import Driver
from .fixtures import WithFixtures


class _Key(NamedTuple):
    policy: Policy
    endpoint: URL | None


class Clients:
    def __init__(self, driver: Driver, settings: ClientSettings) -> None:
        self._driver, self._closed, self.network = driver, False, WithFixtures(settings.network)
        self._settings = replace(settings, network=self.network)
        self._engines: dict[_Key, Engine] = {}
        self.main = self._engine(_Key(settings.policy, settings.endpoint))

    def for_service(self, url: URL, *, bound: bool) -> Engine:
        """For a service that the operator configured. It is outside `allow_hosts`, and if `bound` it may be local."""
        return self._engine(_Key(denials_of(self._settings.policy), URL.parse(url.origin) if bound else None))

    def require_open(self) -> None:
        if self._closed:
            raise ConfigError("the session is closed", reason="closed")

    def close(self) -> None:
        self._closed = True
        for engine in list(self._engines.values()):
            engine.close()

    def renew(self) -> None:
        """Close the idle connections, and any in use once they are done with. New ones may still be made."""
        for engine in list(self._engines.values()):
            engine.close(for_good=False)

    def _engine(self, key: _Key) -> Engine:
        self.require_open()
        if key not in self._engines:
            self._engines.setdefault(key, Engine(self._driver, replace(self._settings, **key._asdict())))
        return self._engines[key]


def denials_of(policy: Policy) -> Policy:
    return Policy(None, policy.deny_hosts, policy.deny_networks)
