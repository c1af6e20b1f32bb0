"""An opener whose one way to open a URL is ours."""

import urllib.request as theirs
from functools import partial
from http.client import HTTPResponse
from typing import Any, Unpack
from weakref import ref

from pinned_http import URL, ConfigError, run_inline

from ...fetch.settings import SessionOptions
from ...session.base import known
from ...session.blocking import ExposedSession
from ..bridge.failures import RaisingAs
from ..bridge.hops import MAX_BYTES, Chain, HostRequest, Waits, is_at_home, limit_of, require_no_proxy, send
from .responses import before_the_body, response_of

_USUAL = (theirs.UnknownHandler, theirs.HTTPDefaultErrorHandler, theirs.HTTPRedirectHandler, theirs.HTTPErrorProcessor)
_OPEN_NOTHING = ("do_open", "proxy_open", "unknown_open")
_FOR_ONE_ORIGIN = ("Authorization", "Cookie")


class _Visited(dict[str, int]):
    """urllib hands its count of redirects from each request to the next, and so this carries the chain."""

    def __init__(self, first: theirs.Request) -> None:
        super().__init__(vars(first).get("redirect_dict", ()))
        self.first = ref(first)
        self.chain: Chain | None = None


class _Handler(theirs.AbstractHTTPHandler):
    http_request = https_request = theirs.AbstractHTTPHandler.do_request_

    def __init__(self, session: ExposedSession, max_bytes: int) -> None:
        super().__init__()
        self._runtime, self._max_bytes = session.runtime, max_bytes

    def http_open(self, request: theirs.Request) -> HTTPResponse:
        if not isinstance(visited := vars(request).get("redirect_dict"), _Visited):
            visited = vars(request)["redirect_dict"] = _Visited(request)
        wait = request.timeout if isinstance(request.timeout, int | float) else None
        with RaisingAs(before_the_body):
            proxied = request.has_proxy() or vars(request).get("_tunnel_host")
            require_no_proxy(request.host if proxied else None, self._runtime.settings.proxy, "build_opener()")
            url, chain, headers = URL.parse(request.full_url), visited.chain, request.headers
            if chain is not None and request is visited.first():  # it is being sent again
                chain = chain._replace(home=url)
            if not is_at_home(chain, url):  # urllib itself would send these on to any host
                headers = {name: value for name, value in headers.items() if name.title() not in _FOR_ONE_ORIGIN}
            pairs = ("Accept-Encoding", "identity"), *headers.items(), *request.unredirected_hdrs.items()
            fields = {name.title(): _text(value) for name, value in pairs}
            given = HostRequest(
                request.get_method(), request.full_url, fields.items(), request.data, Waits(wait, wait, wait), chain
            )
            call, arrival = run_inline(send(self._runtime, given, self._max_bytes, partial(setattr, visited, "chain")))
        return response_of(call, arrival, request)

    https_open = http_open


class _Opener(theirs.OpenerDirector):
    def __init__(self, session: ExposedSession, max_bytes: int) -> None:
        super().__init__()
        self.session = session
        super().add_handler(_Handler(session, max_bytes))

    def add_handler(self, handler: theirs.BaseHandler) -> None:
        if any(name.endswith("_open") and name not in _OPEN_NOTHING for name in dir(handler)):
            remedy = "for a proxy or roots of your own, pass proxy= or trust= to build_opener()"
            raise ConfigError(f"{type(handler).__name__} would open URLs round the guard; {remedy}")
        super().add_handler(handler)

    def close(self) -> None:
        """As with urllib's own, it may be used afterwards, and so may a response that is still open."""
        self.session.runtime.clients.renew()


def build_opener(
    *handlers: theirs.BaseHandler | type[theirs.BaseHandler], max_bytes: int | None = MAX_BYTES,
    **options: Unpack[SessionOptions],
) -> theirs.OpenerDirector:  # fmt: skip
    """Takes handlers that open nothing, such as those for cookies and logins, and the options of `Session`."""
    opener = _Opener(ExposedSession(**known(options, "build_opener")), limit_of(max_bytes))
    given = [each() if isinstance(each, type) else each for each in handlers]
    for handler in (*(usual() for usual in _USUAL if not any(isinstance(each, usual) for each in given)), *given):
        opener.add_handler(handler)
    return opener


def _text(value: Any) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)
