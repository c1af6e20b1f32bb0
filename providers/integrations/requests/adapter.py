"""A requests adapter. It verifies certificates whatever `verify` says, and never goes round the guard in silence."""

import os
from collections import OrderedDict
from collections.abc import Mapping
from functools import partial
from typing import Any, Unpack

import requests
import urllib3
from requests.adapters import BaseAdapter, HTTPAdapter
from requests.exceptions import RetryError
from requests.utils import rewind_body, select_proxy
from urllib3.exceptions import ConnectTimeoutError, HTTPError, MaxRetryError, ProtocolError

from pinned_http import URL, ConfigError, Failed, run_inline

from ...fetch.calls import Runtime
from ...fetch.settings import SessionOptions
from ...rules.relayed import Chain
from ...session.base import known
from ...session.blocking import ExposedSession
from ..bridge.failures import RaisingAs
from ..bridge.hops import CHAIN, MAX_BYTES, HostRequest, Waits, chain_of, limit_of, require_no_proxy, send
from ..bridge.mocks import require_no_mock
from ..bridge.stores import cookies_for, netrc_logins_for
from ..bridge.tls import TlsVariants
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
        self._tls = TlsVariants(self.session.runtime)

    def send(
        self, request: requests.PreparedRequest, stream: bool = False, timeout: Any = None,
        verify: bool | str = True, cert: Any = None, proxies: Mapping[str, str] | None = None,
    ) -> requests.Response:  # fmt: skip
        waits, url = _waits(timeout), str(request.url)
        require_no_mock(self.session.runtime, "requests", url)
        with RaisingAs(before_the_body, request=request, response=None):
            require_no_proxy(select_proxy(url, proxies), self.session.runtime.settings.proxy, "protect()")
            raw = self._with_retries(self._runtime_for(request, verify, cert), request, waits)
        return self.build_response(request, raw)

    def close(self) -> None:
        """As with requests' own, it may be used afterwards, and so may a response that is still open."""
        self._tls.close_connections()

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
        stored_for = partial(_stored_for, request)
        given = HostRequest(
            str(request.method), str(request.url), fields, request.body, waits, _chain_of(request), stored_for
        )

        def hand_on(chain: Chain) -> None:
            hooks: dict[str, Any] = {**request.hooks, CHAIN: chain}
            request.hooks = hooks

        return Raw(*run_inline(send(runtime, given, self._max_bytes, hand_on)), request)

    def _runtime_for(self, request: requests.PreparedRequest, verify: object, cert: Any) -> Runtime:
        url, chain = str(request.url), _chain_of(request)
        if not url.lower().startswith("https:"):
            return self.session.runtime
        if cert and chain is not None and not chain.on_to(URL.parse(url), ()).is_home:
            cert = None  # it is a credential, and stays with its origin like any other
        return self._tls.runtime_for(verify if isinstance(verify, str | os.PathLike) else None, cert)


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


def _chain_of(request: requests.PreparedRequest) -> Chain | None:
    hooks: dict[str, Any] = request.hooks  # the one attribute that requests hands on to the next request as it is
    return chain_of(request, str(request.url), hooks.get(CHAIN))


def _stored_for(request: requests.PreparedRequest, url: URL) -> set[str]:
    # requests has no public name for a request's jar. Without it, fewer cookies follow a redirect, and never more.
    return cookies_for(url, vars(request).get("_cookies") or ()) | netrc_logins_for(url)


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
