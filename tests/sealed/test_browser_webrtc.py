"""A page in a remote browser sends nothing past the guard, even if its container has a network."""

import json
import socket
from contextlib import suppress
from urllib.parse import quote

import pytest

from pinned_providers import Session
from pinned_providers.testing import reply
from tests.sealed import playwright_server as far
from tests.support.helpers import raises, typed

pytest.importorskip("playwright", reason="needs the browser extra")
webrtc = pytest.importorskip("pinned_providers.reader.browser.webrtc")

WWW = "https://www.example.com"
UDP, TCP = 3478, 3479
IGNORED_HEADER = ("X-Ignored", "1")
CALL = f"""function call(where) {{
  try {{
    const servers = ['stun:{far.NEAR}:{UDP}', 'stun:stun.example.net', 'turn:{far.NEAR}:{TCP}?transport=tcp'];
    const Call = where.RTCPeerConnection || where.webkitRTCPeerConnection;
    const it = self.kept = new Call({{iceServers: servers.map(urls => ({{urls, username: 'a', credential: 'b'}}))}});
    it.createDataChannel('');
    it.setLocalDescription();
  }} catch {{}}
}}
function frame(fields) {{
  return document.documentElement.appendChild(Object.assign(document.createElement('iframe'), fields));
}}"""
CALLER = f"<script>{CALL}; call(window)</script>"
QUIC = f"try {{ new WebTransport('https://{far.NEAR}:{UDP}/').ready.catch(() => {{}}) }} catch {{}}"
# Each of these can reach the listener when nothing stops it.
FRAMES = {
    "the page": "call(window)",
    "a blank frame": "call(frame({}).contentWindow)",
    "a frame that is still loading": "call(frame({src: '/empty'}).contentWindow)",
    "srcdoc": "frame({srcdoc: CALLER})",
    "a sandboxed frame": "frame({srcdoc: CALLER, sandbox: 'allow-scripts'})",
    "a data frame": "frame({src: 'data:text/html,' + encodeURIComponent(CALLER)})",
    "a blob frame": "frame({src: URL.createObjectURL(new Blob([CALLER], {type: 'text/html'}))})",
    "a frame of another origin": "frame({src: 'https://other.example.org/caller'})",
    "a frame that allows it": f"frame({{src: '{WWW}/allowing'}})",
    "a frame with the proxy's own reply": "frame({src: '/broken', onload() { call(this.contentWindow) }})",
}
# They are tried apart, because with plain Playwright too a page may stall if it opens one while a frame loads.
POP_UPS = {"a blank pop-up": "call(open(''))", "a pop-up": f"open('{WWW}/caller', '', 'noopener')"}
WAYS = FRAMES | POP_UPS
NEIGHBOURS = f"""{QUIC}; new Worker('/worker.js'); new SharedWorker('/worker.js');
  for (const rel of ['dns-prefetch', 'preconnect', 'prefetch'])
    document.head.append(Object.assign(document.createElement('link'), {{rel, href: `https://${{rel}}.example.net/`}}))"""


def page_that(*scripts):
    caller = json.dumps(CALLER).replace("</", "<\\/")
    tries = "".join(f"try {{ {script} }} catch {{}}\n" for script in scripts)
    return f"<h1>Tried</h1><script>{CALL}; const CALLER = {caller}; {tries}</script>"


@pytest.fixture
def pages(sealed, site):
    pages = {
        "/empty": reply(""),
        "/caller": reply(CALLER),
        "/allowing": reply(CALLER, headers={"Connection-Allowlist": '("*://*:*");webrtc=allow'}),
        "/broken": b"not HTTP\r\n\r\n",
        "/worker.js": typed("text/javascript", f"{CALL}; call(self); {QUIC}"),
    }
    site(pages)
    return pages


@pytest.fixture
def leaks(sealed):
    """Gives what has come down the wire since it was last asked: to a STUN server, a TURN server or a name server."""
    with (
        socket.socket(type=socket.SOCK_DGRAM) as stun,
        socket.socket(type=socket.SOCK_DGRAM) as names,
        socket.create_server(("", TCP)) as turn,
    ):
        stun.bind(("", UDP))
        names.bind(("", 53))
        turn.setblocking(False)

        def since():
            found = []
            for listener in (stun, names):
                with suppress(BlockingIOError):
                    while True:
                        found.append(listener.recv(2000, socket.MSG_DONTWAIT))
            with suppress(BlockingIOError):
                turn.accept()[0].close()
                found.append(b"TCP")
            return found

        yield since


@pytest.fixture
def web(sealed, ca_file):
    with (
        far.playwright_server(routed=True),
        Session(ca_file=ca_file, isolate=False, browser_server=far.URL) as session,
    ):
        yield session


def test_each_way_leaks_when_nothing_stops_it(web, pages, leaks, monkeypatch):
    async def trusting(browser):
        return True

    monkeypatch.setattr(webrtc, "BLOCKING_HEADER", IGNORED_HEADER)
    monkeypatch.setattr(webrtc, "REMOVING_SCRIPT", ";")
    monkeypatch.setattr(webrtc, "can_be_stopped", trusting)
    seen = []
    with web.browser() as browser:
        for way, script in WAYS.items():
            pages["/"] = reply(page_that(script))
            (tab := browser.context.new_page()).goto(WWW, wait_until="commit")
            for _ in range(200):
                tab.wait_for_timeout(50)
                if found := leaks():
                    break
            assert found, way
            for each in browser.context.pages:
                each.close()
            browser.context.new_page().wait_for_timeout(300)
            seen += found + leaks()
    assert any(b"\x04stun\x07example" in each for each in seen), "no look-up was seen"


def test_no_way_leaks_from_a_render_or_a_block(web, pages, leaks):
    for ways in (FRAMES, POP_UPS):
        pages["/"] = reply(page_that(*ways.values(), NEIGHBOURS))
        with web.browser() as browser:
            (tab := browser.context.new_page()).goto(WWW, wait_until="domcontentloaded")
            tab.wait_for_timeout(2000)
            assert browser.read(tab).markdown.startswith("# Tried")
        assert web.read(WWW, render="always").markdown.startswith("# Tried")
        assert not leaks()


def test_the_browser_stops_each_way_without_the_script(web, pages, leaks, monkeypatch):
    from playwright.sync_api import Error

    monkeypatch.setattr(webrtc, "REMOVING_SCRIPT", ";")
    with web.browser() as browser:
        clock = browser.context.new_page()
        for way, script in WAYS.items():
            pages["/"] = reply(page_that(script))
            with suppress(Error):  # Chromium kills a page that tries it in a blank frame
                browser.context.new_page().goto(WWW, wait_until="domcontentloaded")
            clock.wait_for_timeout(700)
            assert not leaks(), way


@pytest.mark.parametrize("ways", [FRAMES, POP_UPS], ids=["frames", "pop-ups"])
def test_a_document_that_no_server_sent_has_no_webrtc(web, pages, leaks, ways):
    html = page_that(*ways.values())
    with web.browser() as browser:
        browser.context.route("**/made", lambda route: route.fulfill(content_type="text/html", body=html))
        tabs = [browser.context.new_page() for _ in range(3)]
        tabs[0].goto(f"data:text/html,{quote(html)}", wait_until="domcontentloaded")
        tabs[1].set_content(html, wait_until="domcontentloaded")
        tabs[2].goto(f"{WWW}/made", wait_until="domcontentloaded")
        tabs[0].wait_for_timeout(2000)
        assert [tab.inner_text("h1") for tab in tabs] == ["Tried"] * 3 and not leaks()


def test_a_chromium_that_ignores_the_header_is_refused(web, pages, leaks, monkeypatch):
    monkeypatch.setattr(webrtc, "BLOCKING_HEADER", IGNORED_HEADER)
    for use in (lambda: web.read(WWW, render="always"), web.browser().__enter__):
        with raises("browser_server_unavailable") as caught:
            use()
        assert "WebRTC" in caught.value.message and not caught.value.retryable
    assert not leaks()


def test_such_a_chromium_is_stopped_by_flags_where_the_server_takes_them(pages, leaks, ca_file, monkeypatch):
    monkeypatch.setattr(webrtc, "BLOCKING_HEADER", IGNORED_HEADER)
    monkeypatch.setattr(webrtc, "REMOVING_SCRIPT", ";")
    pages["/"] = reply(page_that(*FRAMES.values(), NEIGHBOURS))
    with (
        far.playwright_server("--unsafe", routed=True),
        Session(ca_file=ca_file, isolate=False, browser_server=far.URL) as web,
        web.browser() as browser,
    ):
        (tab := browser.context.new_page()).goto(WWW, wait_until="domcontentloaded")
        tab.wait_for_timeout(2000)
        assert tab.inner_text("h1") == "Tried" and not leaks()
