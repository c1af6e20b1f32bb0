"""Playwright's methods that take a credential or name an origin, wrapped so that `Credentials` hears of it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial, wraps
from typing import Any

from pinned_http import URL, Refused

from .credentials import Audience, Audiences, Credentials, origin_in
from .playwright_apis import Method, result_of, wrap, wrap_goto

_REQUEST_METHODS = ("fetch", "get", "head", "post", "put", "patch", "delete")
_ROUTE_METHODS = ("continue_", "fallback", "fetch")
_BODIES = ("data", "form", "multipart", "post_data")


def watch_contexts(
    browser: Any, credentials: Credentials, listed: Sequence[URL], prepare: Callable[[Any], Awaitable[None]]
) -> None:
    """Cover each context that this browser makes from now on. The caller can make more, by `context.browser`."""

    async def make(original: Method, *, gives_a_tab: bool, **options: Any) -> Any:
        hooks = _ContextHooks(credentials, listed, options.get("base_url"))
        made = await original(**hooks.context_options(options))
        context = made.context if gives_a_tab else made
        hooks.watch(context)
        await prepare(context)
        return made

    wrap(browser, "new_context", partial(make, gives_a_tab=False))
    wrap(browser, "new_page", partial(make, gives_a_tab=True))


class _ContextHooks:
    """For one context. A `tab` of None stands for the whole context."""

    def __init__(self, credentials: Credentials, listed: Sequence[URL], base_url: str | None) -> None:
        self._credentials = credentials
        self._base = _parsed(base_url or "", None)
        if self._base is not None:
            credentials.give_url(self._base)
        self._audiences = Audiences([*listed, self._base] if self._base else listed)
        self._first = self._audiences.of()

    def context_options(self, options: dict[str, Any]) -> dict[str, Any]:
        self._give_logins(options.get("http_credentials"))
        if headers := options.get("extra_http_headers"):
            return {**options, "extra_http_headers": self._give_headers(None, headers)}
        return options

    def watch(self, context: Any) -> None:
        self._watch_headers_and_routes(context, None)
        if hasattr(context, "set_http_credentials"):  # from Playwright 1.66
            wrap(context, "set_http_credentials", self._set_http_credentials)
        for name in _REQUEST_METHODS:  # each tab's `request` is this same object
            wrap(context.request, name, self._request)
        for tab in context.pages:
            self._watch_tab(tab)
        context.on("page", lambda tab: self._watch_tab(tab))

    def _watch_tab(self, tab: Any) -> None:
        async def goto(original: Method, url: str, **options: Any) -> Any:
            self._name(url, tab)
            return await original(url=url, **options)

        wrap_goto(tab, goto)
        self._watch_headers_and_routes(tab, tab)

    def _watch_headers_and_routes(self, it: Any, tab: Any) -> None:
        routes: list[tuple[Any, Any, Any]] = []  # the pattern, the caller's handler, and the one that Playwright has

        async def set_headers(original: Method, headers: Mapping[str, str]) -> Any:
            return await original(headers=self._give_headers(tab, headers))

        async def route(original: Method, url: Any, handler: Any, **options: Any) -> Any:
            origin = origin_in(url)
            watched = self._watched(handler, Audience([origin]) if origin else self._audiences.of(tab))
            routes.append((url, handler, watched))
            return await original(url=url, handler=watched, **options)

        async def unroute(original: Method, url: Any, handler: Any = None) -> None:
            for entry in list(routes):
                pattern, given, watched = entry
                if pattern == url and handler in (None, given):
                    routes.remove(entry)
                    await original(url=url, handler=watched)
            await original(url=url, handler=handler)  # for those that Playwright made, as from a HAR file

        wrap(it, "set_extra_http_headers", set_headers)
        wrap(it, "route", route)
        wrap(it, "unroute", unroute)

    def _watched(self, handler: Callable[..., Any], audience: Audience) -> Callable[..., Any]:
        @wraps(handler, updated=())  # Playwright gives it as many arguments as the caller's handler takes
        def watched(*args: Any) -> Any:
            for route in args[:1]:
                for name in _ROUTE_METHODS:
                    vars(route).pop(name, None)  # a handler that fell back had an audience of its own
                    wrap(route, name, partial(self._pass_on, request=route.request, audience=audience))
            return handler(*args)

        return watched

    async def _set_http_credentials(self, original: Method, http_credentials: Any = None) -> Any:
        self._give_logins(http_credentials)
        return await original(http_credentials=http_credentials)

    async def _request(self, original: Method, **options: Any) -> Any:
        target = options.get("url", options.get("url_or_request"))
        if not isinstance(target, str):  # it is a page's request, so the page chose where it goes
            return await self._pass_on(original, request=target, audience=self._first, **options)
        self._name(target, None)
        if options.get("headers") or _has_body(options):
            url = URL.parse(target, self._base)
            options["headers"] = self._credentials.give_request(
                url, options.get("headers") or {}, Audience([url]), has_body=_has_body(options), own={}
            )
        return await original(**options)

    async def _pass_on(self, original: Method, *, request: Any, audience: Audience, **options: Any) -> Any:
        """For a page's request, which the caller may have changed. A new URL names no origin: it may be the page's."""
        if options.get("url") and (elsewhere := _parsed(options["url"], self._base)):
            self._credentials.give_url(elsewhere)
        if options.get("headers") or _has_body(options):
            url = URL.parse(options.get("url") or request.url, self._base)
            own = {**await result_of(request.all_headers()), **request.headers}
            headers = options.get("headers") or request.headers
            options["headers"] = self._credentials.give_request(
                url, headers, audience, has_body=_has_body(options), own=own
            )
        return await original(**options)

    def _give_headers(self, tab: Any, headers: Mapping[str, str]) -> dict[str, str]:
        return self._credentials.give_headers(tab or self, headers, self._audiences.of(tab))

    def _give_logins(self, given: Any) -> None:
        logins = [given] if isinstance(given, Mapping) else given or []
        self._credentials.give_logins(self, logins, self._audiences.of())

    def _name(self, text: str, tab: Any) -> None:
        if url := _parsed(text, self._base):
            self._credentials.give_url(url)
            self._audiences.name(url, tab)


def _parsed(text: str, base: URL | None) -> URL | None:
    try:
        return URL.parse(text, base)
    except Refused:  # such as about:blank, which has no origin
        return None


def _has_body(options: Mapping[str, Any]) -> bool:
    return any(options.get(name) is not None for name in _BODIES)
