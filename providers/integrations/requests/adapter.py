"""A requests adapter. It verifies certificates whatever `verify` says, and never goes round the guard in silence."""

import os
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

import requests
import urllib3
from requests.adapters import BaseAdapter, HTTPAdapter
from requests.exceptions import RetryError
from requests.utils import rewind_body, select_proxy
from urllib3.exceptions import ConnectTimeoutError, HTTPError, MaxRetryError, ProtocolError

from pinned_http import ConfigError, Failed, run_inline

from ...fetch.calls import Runtime
from ...fetch.settings import SessionOptions, Settings
from ...session.base import known
from ...session.blocking import ExposedSession
from ..bridge.failures import RaisingAs
from ..bridge.hops import CHAIN, MAX_BYTES, Chain, HostRequest, Waits, limit_of, require_no_proxy, send
from .errors import before_the_body
from .raw import Raw


class PinnedAdapter(HTTPAdapter):
    """Takes the options of `Session`. `timeout` and `max_bytes` bound each hop; `session.egress` lists them."""

    def __init__(
        self,
        *,
        max_bytes: int | None = MAX_BYTES,
        max_retries: int | urllib3.Retry = 0,
        **options: Unpack[SessionOptions],
    ) -> None:
        super().__init__(max_retries=max_retries)
        self._options, self._max_bytes = options, limit_of(max_bytes)
        self.session = ExposedSession(**known(options, "PinnedAdapter"))
        self._by_tls: dict[object, Runtime] = {}

    def send(
        self, request: requests.PreparedRequest, stream: bool = False, timeout: Any = None,
        verify: bool | str = True, cert: Any = None, proxies: Mapping[str, str] | None = None,
    ) -> requests.Response:  # fmt: skip
        waits = _waits(timeout)
        with RaisingAs(before_the_body, request=request, response=None):
            require_no_proxy(select_proxy(str(request.url), proxies), self.session.runtime.settings.proxy, "protect()")
            runtime = self._runtime_for(verify, cert) if str(request.url).lower().startswith("https:") else None
            raw = self._with_retries(runtime or self.session.runtime, request, waits)
        return self.build_response(request, raw)

    def close(self) -> None:
        """As with requests' own, it may be used afterwards, and so may a response that is still open."""
        for runtime in (self.session.runtime, *self._by_tls.values()):
            runtime.clients.renew()

    def __getstate__(self) -> dict[str, Any]:
        return {**self._options, "max_bytes": self._max_bytes, "max_retries": self.max_retries}

    def __setstate__(self, state: dict[str, Any]) -> None:
        PinnedAdapter.__init__(self, **state)

    def _with_retries(self, runtime: Runtime, request: requests.PreparedRequest, waits: Waits) -> Raw:
        retry, method = self.max_retries, str(request.method)
        repeatable = isinstance(request.body, bytes | str | None) or isinstance(
            vars(request).get("_body_position"), int
        )
        while True:
            raw = None
            try:
                raw = self._once(runtime, request, waits)
                if not (repeatable and retry.is_retry(method, raw.status, "retry-after" in raw.headers)):
                    return raw
                retry = retry.increment(method, raw.url, response=raw)
                raw.close()
            except Failed as error:
                try:
                    retry = retry.increment(method, error=ProtocolError() if error.sent else ConnectTimeoutError())
                except HTTPError:
                    raise error from None
                if error.sent and not repeatable:
                    raise
            except MaxRetryError as error:
                assert raw is not None
                if not retry.raise_on_status:
                    return raw
                raw.close()
                raise RetryError(error, request=request) from None
            retry.sleep(raw)
            if repeatable and not isinstance(request.body, bytes | str | None):
                rewind_body(request)

    def _once(self, runtime: Runtime, request: requests.PreparedRequest, waits: Waits) -> Raw:
        fields = [(_text(name), _text(value)) for name, value in request.headers.items()]
        hooks: dict[str, Any] = request.hooks  # the one attribute that requests hands on to the next request as it is
        given = HostRequest(str(request.method), str(request.url), fields, request.body, waits, hooks.get(CHAIN))

        def hand_on(chain: Chain) -> None:
            request.hooks = {**hooks, CHAIN: chain}

        return Raw(*run_inline(send(runtime, given, self._max_bytes, hand_on)), request)

    def _runtime_for(self, verify: object, cert: Any) -> Runtime:
        """A caller's own roots or certificate are honoured, unless the adapter was given some."""
        main, own = self.session.runtime, self.session.runtime.settings
        roots = verify if isinstance(verify, str | os.PathLike) and not own.roots else None
        key = roots, None if own.client_cert else tuple(cert) if isinstance(cert, list) else cert or None
        if key == (None, None):
            return main
        if key not in self._by_tls:
            given = Settings.of({"ca_file": key[0], "client_cert": key[1]}, "send")
            settings = replace(
                own,
                ca_file=own.ca_file or given.ca_file,
                client_cert=own.client_cert or given.client_cert,
                audit_file=None,
            )
            self._by_tls[key] = Runtime(main.driver, settings, main.events)
        return self._by_tls[key]


class _GuardedAdapters(OrderedDict[str, BaseAdapter]):
    def __setitem__(self, prefix: str, adapter: BaseAdapter) -> None:
        web = any(start.startswith(prefix.lower()[: len(start)]) for start in ("http://", "https://"))
        if web and not isinstance(adapter, PinnedAdapter):
            message = f"mounting {type(adapter).__name__} would take the guard off; mount a PinnedAdapter, which takes"
            raise ConfigError(f"{message} max_retries too")
        super().__setitem__(prefix, adapter)


def protect(
    session: requests.Session, *, max_bytes: int | None = MAX_BYTES, max_retries: int | urllib3.Retry = 0,
    **options: Unpack[SessionOptions],
) -> requests.Session:  # fmt: skip
    """Replace all of the session's adapters, and refuse any later one that would win over ours."""
    adapter = PinnedAdapter(max_bytes=max_bytes, max_retries=max_retries, **known(options, "protect"))
    session.close()
    session.adapters = _GuardedAdapters()
    for prefix in ("https://", "http://"):
        session.mount(prefix, adapter)
    return session


def _waits(timeout: Any) -> Waits:
    """urllib3 checks the values, and gives the connect timeout to writing as well."""
    if isinstance(timeout, tuple) and len(timeout) != 2:
        raise ValueError(f"Invalid timeout {timeout}: give one number, or (connect, read)")
    if not isinstance(timeout, urllib3.Timeout):
        connect, read = timeout if isinstance(timeout, tuple) else (timeout, timeout)
        timeout = urllib3.Timeout(connect=connect, read=read)
    timeout = timeout.clone()
    timeout.start_connect()
    connect, read = (
        wait if isinstance(wait, int | float) else None for wait in (timeout.connect_timeout, timeout.read_timeout)
    )
    return Waits(connect, connect, read)


def _text(value: str | bytes) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else value
