"""The roots and the client certificate that a host library's caller gives with one request."""

from dataclasses import replace
from typing import Any

from pinned_http import Policy

from ...fetch.calls import Runtime
from ...fetch.settings import Path, Settings


class TlsVariants:
    """The adapter's own runtime, and one more for each other choice. All share the one record."""

    def __init__(self, main: Runtime) -> None:
        self._main = main
        self._others: dict[object, Runtime] = {}

    def runtime_for(self, roots: Path | bytes | None, client_cert: Any = None) -> Runtime:
        """What the adapter was given wins. Pass a certificate only for the origin that it was given for."""
        own = self._main.settings
        if own.roots:
            roots = None
        if own.client_cert:
            client_cert = None
        if not roots and not client_cert:
            return self._main
        key = roots, tuple(client_cert) if isinstance(client_cert, list) else client_cert
        if key not in self._others:
            self._others[key] = Runtime(self._main.driver, _with(own, *key), self._main.events)
        return self._others[key]

    def close_connections(self) -> None:
        for runtime in (self._main, *self._others.values()):
            runtime.clients.renew()


def _with(own: Settings, roots: Path | bytes | None, client_cert: Any) -> Settings:
    settings = replace(own, audit_file=None)  # the shared events have it
    if isinstance(roots, bytes):
        settings = replace(settings, roots_in_der=roots)
    elif roots:
        settings = replace(settings, ca_file=roots)
    if client_cert:
        checked = Settings.of({"client_cert": client_cert, "client_cert_hosts": "*:*"}, "send")
        settings = replace(settings, client_cert=checked.client_cert, client_cert_hosts=Policy())
    return settings
