"""An opener whose one way to open a URL is ours."""

import urllib.request as theirs
from functools import partial
from http.client import HTTPResponse
from typing import Any, Unpack

from pinned_http import URL, ConfigError, run_inline

from ...fetch.settings import SessionOptions
from ...rules.relayed import Chain
from ...session.base import known
from ...session.blocking import ExposedSession
from ..bridge.failures import RaisingAs
from ..bridge.hops import MAX_BYTES, HostRequest, Waits, chain_of, limit_of, require_no_proxy, send
from ..bridge.mocks import require_no_mock
from ..bridge.stores import cookies_for
from ..bridge.tls import TlsVariants
from .responses import before_the_body, response_of

Handler = theirs.BaseHandler | type[theirs.BaseHandler]

_USUAL = (theirs.UnknownHandler, theirs.HTTPDefaultErrorHandler, theirs.HTTPRedirectHandler, theirs.HTTPErrorProcessor)
_LOGIN_HANDLERS = (theirs.HTTPBasicAuthHandler, theirs.HTTPDigestAuthHandler)
_OPEN_NOTHING = ("do_open", "proxy_open", "unknown_open")


class _Visited(dict[str, int]):
    """urllib hands its count of redirects from each request to the next, and so this carries the chain."""

    def __init__(self, first: theirs.Request) -> None:
        super().__init__(vars(first).get("redirect_dict", ()))
        self.first_login = first.get_header("Authorization")
        self.chain: Chain | None = None


class _Handler(theirs.AbstractHTTPHandler):
    parent: "Opener"
    http_request = https_request = theirs.AbstractHTTPHandler.do_request_

    def __init__(self, runtimes: TlsVariants, max_bytes: int) -> None:
        super().__init__()
        self._runtimes, self._max_bytes = runtimes, max_bytes

    def http_open(self, request: theirs.Request) -> HTTPResponse:
        if not isinstance(visited := vars(request).get("redirect_dict"), _Visited):
            visited = vars(request)["redirect_dict"] = _Visited(request)
        wait = request.timeout if isinstance(request.timeout, int | float) else None
        url, runtime = request.full_url, self._runtimes.runtime_for(self.parent.roots)
        require_no_mock(runtime, "urllib", url)
        with RaisingAs(before_the_body):
            proxied = request.has_proxy() or vars(request).get("_tunnel_host")
            require_no_proxy(request.host if proxied else None, runtime.settings.proxy, "build_opener()")
            pairs = ("Accept-Encoding", "identity"), *request.headers.items(), *request.unredirected_hdrs.items()
            fields = {name.title(): _text(value) for name, value in pairs}
            given = HostRequest(
                request.get_method(), url, fields.items(), request.data, Waits(wait, wait, wait),
                chain_of(request, url, visited.chain), partial(self._stored_for, request, visited),
            )  # fmt: skip
            call, arrival = run_inline(send(runtime, given, self._max_bytes, partial(setattr, visited, "chain")))
        return response_of(call, arrival, request)

    https_open = http_open

    def _stored_for(self, request: theirs.Request, visited: _Visited, url: URL) -> set[str]:
        stored = set()
        login = request.unredirected_hdrs.get("Authorization")
        for handler in self.parent.handlers:
            if isinstance(handler, theirs.HTTPCookieProcessor):
                stored |= cookies_for(url, handler.cookiejar)
            # Such a handler looks its password up by the URL. A login that every request gets, the first one got too.
            elif isinstance(handler, _LOGIN_HANDLERS) and login and login != visited.first_login:
                stored.add(login)
        return stored


class Opener(theirs.OpenerDirector):
    handlers: list[theirs.BaseHandler]
    open = theirs.OpenerDirector.open  # as it is before `install_guard` replaces it

    def __init__(self, session: ExposedSession, runtimes: TlsVariants, max_bytes: int) -> None:
        super().__init__()
        self.session, self._runtimes = session, runtimes
        self.roots: bytes | None = None  # those of a caller's own `SSLContext`
        super().add_handler(_Handler(runtimes, max_bytes))

    def add_handler(self, handler: theirs.BaseHandler) -> None:
        if any(name.endswith("_open") and name not in _OPEN_NOTHING for name in dir(handler)):
            remedy = "for a proxy or roots of your own, pass proxy= or trust= to build_opener() or install_guard()"
            raise ConfigError(f"{type(handler).__name__} would open URLs round the guard; {remedy}")
        super().add_handler(handler)

    def add_with_the_usual(self, handlers: tuple[Handler, ...]) -> None:
        given = [each() if isinstance(each, type) else each for each in handlers]
        lacking = [usual() for usual in _USUAL if not any(isinstance(each, usual) for each in given)]
        for handler in (*lacking, *given):
            self.add_handler(handler)

    def close(self) -> None:
        """As with urllib's own, it may be used afterwards, and so may a response that is still open."""
        self._runtimes.close_connections()


def build_opener(
    *handlers: Handler, max_bytes: int | None = MAX_BYTES, **options: Unpack[SessionOptions]
) -> theirs.OpenerDirector:
    """Return a guarded opener.

    It takes handlers that open nothing, such as those for cookies and logins, and the options of `Session`.
    """
    session = ExposedSession(**known(options, "build_opener"))
    opener = Opener(session, TlsVariants(session.runtime), limit_of(max_bytes))
    opener.add_with_the_usual(handlers)
    return opener


def _text(value: Any) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)
