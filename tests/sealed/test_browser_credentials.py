"""However a credential is given to a browser, it goes only to the origin that it was given for."""

import asyncio
from base64 import b64encode
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

import pytest

from conftest import SEALED
from pinned_http import ConfigError, Policy
from pinned_providers import AsyncSession, Session
from pinned_providers.testing import FakeNetwork, reply
from tests.sealed import playwright_server as far
from tests.support.helpers import typed

playwright = pytest.importorskip("playwright.sync_api", reason="needs the browser extra")

HOME, API, OTHER = "https://www.example.com", "https://api.example.com", "https://other.example.org"
ELSEWHERE = [OTHER, "https://www.example.com:8443", "http://www.example.com", "http://www.example.com:8080"]
KEY = "sk-live-abcdef123456"
HEADERS = {"X-Key": KEY, "X-Request-Id": "request-4711"}  # a secret, and a credential that is none
LOGIN = {"username": "me", "password": KEY}
BASIC = "Basic " + b64encode(f"me:{KEY}".encode()).decode()
OPEN = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*"}
WORKER = "onfetch = event => event.respondWith(new Response(JSON.stringify([...event.request.headers])))"
SPREAD = """async origins => {
  for (const origin of origins) {
    open(`${origin}/pop-up`, '', 'noopener');
    await fetch(`${origin}/fetch`, {mode: 'no-cors'}).catch(() => {});
    const worker = `fetch('${origin}/worker', {mode: 'no-cors'})`;
    new Worker(URL.createObjectURL(new Blob([worker])));
    try { new WebSocket(`${origin.replace('http', 'ws')}/socket`) } catch {}
    document.body.appendChild(document.createElement('iframe')).src = `${origin}/frame`;
    new Image().src = `https://www.example.com/go?to=${origin}/image`;
    await fetch(`https://www.example.com/go?to=${origin}/cors`).catch(() => {});
  }
}"""


class Sites(FakeNetwork):
    def __init__(self):
        super().__init__()
        for origin in (HOME, API, *ELSEWHERE):
            self.serve(f"{origin}/*", self._answer)

    def _answer(self, sent):
        parts = urlsplit(sent.url)
        query = {name: values[0] for name, values in parse_qs(parts.query).items()}
        if sent.method == "OPTIONS":
            return reply(headers=OPEN)
        if parts.path == "/go":
            return reply(status=307, headers={"Location": query["to"], **OPEN})
        if parts.path == "/login":
            return reply(status=303, headers={"Set-Cookie": "member=yes", "Location": "/"})
        if parts.path == "/worker.js":
            return typed("text/javascript", WORKER)
        if "challenge" in query and "authorization" not in sent.headers:
            return reply("No", status=401, headers={"WWW-Authenticate": f'{query["challenge"]} realm="a", nonce="b"'})
        echo = sent.headers.get("x-key") or sent.headers.get("authorization")
        return reply(f"<h1>Got {echo}</h1>", headers=OPEN)

    def origins_with(self, name):
        """Those that were sent this header. No server may have been sent a placeholder or a label."""
        requests = list(self.requests)
        assert not [sent for sent in requests if "pinned" in str(sent.headers.pairs).lower()]
        return {"/".join(sent.url.split("/")[:3]) for sent in requests if name in sent.headers}

    def last(self, url):
        return next(sent for sent in reversed(self.requests) if sent.url == url)


@pytest.fixture
def sites():
    return Sites()


@pytest.fixture(scope="module", params=["local", "remote"])
def server(request):
    if request.param == "local" or not SEALED:
        yield None
    else:
        with far.playwright_server():
            yield far.URL


@pytest.fixture
def options(sealed, program, server, sites):
    program("chromium")
    return {"network": sites, "isolate": False, "browser_server": server}


@pytest.fixture
def web(options):
    with Session(**options) as session:
        yield session


def add_by(method):
    def handler(route):
        headers = {**route.request.headers, **HEADERS}
        with suppress(playwright.Error):  # the block has ended
            if method == "fetch":
                route.fulfill(response=route.fetch(headers=headers))
            else:
                getattr(route, method)(headers=headers)

    return handler


GIVERS = {
    "the option": None,
    "the context": lambda tab: tab.context.set_extra_http_headers(HEADERS),
    "the tab": lambda tab: tab.set_extra_http_headers(headers=HEADERS),
    "continue_": lambda tab: tab.context.route("**/*", add_by("continue_")),
    "fallback": lambda tab: tab.route("**/*", add_by("fallback")),
    "fetch": lambda tab: tab.route("**/*", add_by("fetch")),
}


@pytest.mark.parametrize("giver", GIVERS)
def test_headers_go_only_to_the_first_origin_that_is_named(web, sites, giver):
    give = GIVERS[giver]
    with web.browser(extra_http_headers=None if give else HEADERS) as browser:
        tab = browser.context.new_page()
        if give:
            give(tab)
        tab.goto("about:blank")
        tab.goto(HOME)
        assert sites.last(f"{HOME}/").headers["x-key"] == KEY and browser.read(tab).markdown == "# Got [redacted]"
        for origin in ELSEWHERE:
            tab.goto(f"{HOME}/go?to={origin}/moved")
            assert sites.last(f"{origin}/moved")
        tab.goto("http://www.example.com/")  # from here, a page may load from any of them
        tab.evaluate(SPREAD, ELSEWHERE)
        wanted = {
            f"{origin}/{part}" for origin in ELSEWHERE for part in "pop-up fetch cors worker socket frame image".split()
        }
        for _ in range(300):
            if not (missing := wanted - {sent.url for sent in sites.requests}):
                break
            tab.wait_for_timeout(50)
        assert not missing
    assert sites.origins_with("x-key") == sites.origins_with("x-request-id") == {HOME}


def test_a_request_call_keeps_its_headers_and_its_body_to_its_origin(options, sites):
    events = []
    with Session(**options, on_event=events.append) as web, web.browser() as browser:
        tab = browser.context.new_page()
        tab.goto(f"{OTHER}/login")
        for requests in (browser.context.request, tab.request):
            for origin in ELSEWHERE:
                assert requests.get(f"{HOME}/go?to={origin}/moved", headers=HEADERS | {"Cookie": "own=1"}).ok
                assert "own" not in sites.last(f"{origin}/moved").headers.get("cookie", "")
            assert sites.last(f"{OTHER}/moved").headers["cookie"] == "member=yes"
            assert sites.origins_with("x-key") == {HOME}
        assert KEY in tab.request.fetch(f"http://www.example.com/go?to={HOME}/", headers=HEADERS).text()
        assert tab.request.post(f"{HOME}/go?to=/kept", data="body").ok and sites.last(f"{HOME}/kept").body == b"body"
        for body in ({"data": "body"}, {"form": {"a": "b"}}, {"multipart": {"a": "b"}}):
            assert tab.request.post(f"{HOME}/go?to={OTHER}/taken", **body).status == 403
        tab.goto(HOME)
        tab.route(lambda url: "/go?" in url, lambda route: route.continue_(post_data="body"))
        tab.evaluate("url => fetch(url, {method: 'POST', body: 'own'}).catch(() => {})", f"/go?to={OTHER}/taken")
        assert not [sent for sent in sites.requests if sent.url == f"{OTHER}/taken"]
        with suppress(playwright.Error):  # there is no such host, and the event names it
            tab.request.get(f"http://{KEY}.example.com/")
    assert [event.reason for event in events].count("cross_origin_body_redirect") == 4
    assert any("[redacted]" in str(event.origin) for event in events) and KEY not in str(events)


def test_forward_headers_and_an_allowlist_say_otherwise(options, sites):
    policy = Policy(["www.example.com", "other.example.org"])
    with (
        Session(**options, forward_headers=["X-Key", "X-Call"], policy=policy) as web,
        web.browser(extra_http_headers=HEADERS) as browser,
    ):
        browser.context.request.post(f"{HOME}/go?to={OTHER}/", data="body", headers={"X-Call": "1"})
    sent = sites.last(f"{OTHER}/")
    assert (sent.body, sent.headers["x-key"], sent.headers["x-call"]) == (b"body", KEY, "1")
    assert "x-request-id" not in sent.headers


@pytest.mark.parametrize("given", ["option", "always", "method", "url"])
def test_a_login_answers_only_its_own_origin(web, sites, given):
    if given == "method" and not hasattr(playwright.BrowserContext, "set_http_credentials"):
        pytest.skip("needs Playwright 1.66")
    logins = {"option": LOGIN, "always": LOGIN | {"send": "always"}}
    with web.browser(http_credentials=logins.get(given)) as browser:
        if given == "method":
            browser.context.set_http_credentials(LOGIN)
        home = HOME.replace("//", f"//me:{KEY}@") if given == "url" else HOME
        tab = browser.context.new_page()
        tab.goto(f"{home}/?challenge=Basic")
        assert sites.last(f"{HOME}/?challenge=Basic").headers["authorization"] == BASIC
        assert browser.read(tab).markdown == "# Got [redacted]" and KEY not in str(browser.read(tab).to_dict())
        for target in (f"{origin}/?challenge={scheme}" for origin in ELSEWHERE for scheme in ("Basic", "Digest")):
            with suppress(playwright.Error):
                browser.context.new_page().goto(f"{home}/go?to={target}")
            assert sites.last(target) and tab.request.get(f"{home}/go?to={target}").status == 401
        assert tab.request.get(f"{OTHER}/").ok
    assert sites.origins_with("authorization") == {HOME}


def test_the_caller_can_name_the_origins(web, sites):
    with web.browser(extra_http_headers=HEADERS, base_url=HOME, credential_origins=[API]) as browser:
        tab = browser.context.new_page()
        for url in (OTHER, "/", API):
            tab.goto(url)
        assert sites.origins_with("x-key") == {HOME, API}
        handler = add_by("continue_")
        browser.context.set_extra_http_headers({})
        tab.close()
        tab = browser.context.new_page()
        sites.requests.clear()
        tab.route(f"{OTHER}/**", handler)
        tab.goto(f"{OTHER}/go?to={HOME}/")
        assert sites.origins_with("x-key") == {OTHER}
        tab.unroute(f"{OTHER}/**", handler)
        tab.goto(f"{OTHER}/after")
        assert "x-key" not in sites.last(f"{OTHER}/after").headers


def test_each_tab_and_each_context_has_its_own_origin_and_a_page_names_none(web, sites):
    with web.browser() as browser:
        first, second = browser.context.new_page(), browser.context.new_page()
        first.goto(HOME)
        first.set_extra_http_headers({"X-Key": KEY})
        second.set_extra_http_headers({"X-Second": KEY})
        with first.expect_navigation():
            first.evaluate(f"location = '{OTHER}'")
        second.goto(API)
        first.goto(f"{HOME}/go?to={API}/")
        assert sites.origins_with("x-second") == {API}
        assert sites.origins_with("x-key") == {HOME}
        first.close()
        sites.requests.clear()
        third = browser.context.browser.new_page(extra_http_headers=HEADERS, ignore_https_errors=True)
        third.goto(f"{API}/go?to={OTHER}/")
        assert sites.origins_with("x-key") == {API}


@pytest.mark.parametrize("on_the_tab", [False, True])
def test_a_key_that_is_set_again_does_not_move_to_the_next_site(web, sites, on_the_tab):
    with web.browser(extra_http_headers=HEADERS) as browser:
        tab = browser.context.new_page()
        tab.goto(HOME)
        (tab if on_the_tab else browser.context).set_extra_http_headers({**HEADERS, "Accept-Language": "de"})
        tab.goto(OTHER)
    assert sites.origins_with("x-key") == {HOME}


def test_a_pages_own_headers_and_cookies_go_where_the_page_sends_them(web, sites):
    with web.browser(extra_http_headers={"X-Extra": KEY}) as browser:
        tab = browser.context.new_page()
        tab.route("**/*", add_by("continue_"))
        tab.goto(HOME)
        tab.goto(f"{OTHER}/login")
        tab.evaluate("url => fetch(url, {headers: {'X-Key': 'its own', 'X-Page': '1'}})", f"{API}/own")
        assert [sites.last(f"{API}/own").headers.get(name) for name in ("x-key", "x-page")] == ["its own", "1"]
        tab.goto(f"{HOME}/go?to={OTHER}/back")
        assert sites.last(f"{OTHER}/back").headers["cookie"] == "member=yes"


def test_a_cookie_header_stays_too(web, sites):
    with web.browser(extra_http_headers={"Cookie": f"own={KEY}"}) as browser:
        tab = browser.context.new_page()
        tab.request.get(f"{HOME}/go?to={OTHER}/")
        tab.goto(f"{HOME}/go?to={OTHER}/")
        tab.request.get(OTHER)
        assert sites.origins_with("cookie") == {HOME}


def test_another_sites_service_worker_cannot_read_a_secret(sealed, program, sites):
    program("chromium")
    with Session(network=sites) as web, web.browser(extra_http_headers=HEADERS, base_url=HOME) as browser:
        (tab := browser.context.new_page()).goto(OTHER)
        tab.evaluate("navigator.serviceWorker.register('/worker.js').then(() => navigator.serviceWorker.ready)")
        seen = tab.goto(OTHER).text() + tab.evaluate("fetch('/').then(it => it.text())")
    assert "x-key" in seen and KEY not in seen


def test_on_asyncio(options, sites):
    async def add(route, request):
        await route.continue_(headers={**await request.all_headers(), "X-Routed": KEY})

    async def run():
        async with AsyncSession(**options) as web, web.browser(http_credentials=LOGIN) as browser:
            tab = await browser.context.new_page()
            await tab.set_extra_http_headers(HEADERS)
            await tab.route("**/*", add)
            await tab.goto(f"{HOME}/?challenge=Basic")
            markdown = (await browser.read(tab)).markdown
            await tab.goto(f"{HOME}/go?to={OTHER}/?challenge=Basic")
            await tab.goto(OTHER)
            await tab.request.get(f"{HOME}/go?to={OTHER}/", headers={"X-Call": KEY})
            return markdown

    assert asyncio.run(run()) == "# Got [redacted]"
    for name in ("x-key", "x-routed", "x-call", "authorization"):
        assert sites.origins_with(name) == {HOME}


@pytest.mark.parametrize(
    "origin", ["api.example.com", "https://*.example.com", f"{API}/v1", "https://a:b@c.example", 1]
)
def test_a_listed_origin_is_one_whole_origin(origin):
    with Session() as web, pytest.raises(ConfigError, match="credential_origins"):
        web.browser(credential_origins=[origin])
