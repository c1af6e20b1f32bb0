"""`browser()` and warm renders, on the local browser and on a real Playwright server."""

import asyncio
import os
import re
import signal
import subprocess
import sys
import threading
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import sha1
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from pinned_http import ConfigError, Failed, Policy, Refused
from pinned_http.client.surface import Engine
from pinned_providers import AsyncSession, Session
from pinned_providers.replay import RecordingNetwork, ReplayNetwork
from pinned_providers.testing import FakeNetwork, reply
from tests.sealed import playwright_server as far
from tests.support.helpers import SECRET, children, cli, gone, raises, redirect, typed, wait_until
from tests.support.servers import answering

playwright = pytest.importorskip("playwright.sync_api", reason="needs the browser extra")

WWW = "https://www.example.com"
FORM = "<h1>Log in</h1><form method=post action=/in><input name=user><button>Go</button></form>"


@pytest.fixture(params=["local", "remote"])
def options(request, sealed, program, ca_file):
    program("chromium")
    if request.param == "local":
        yield {"ca_file": ca_file, "isolate": False}
    else:
        with far.playwright_server():
            yield {"ca_file": ca_file, "isolate": False, "browser_server": far.URL}


@pytest.fixture
def club(site, inside):
    def private(head):
        wall = f"<img src=http://inside.example:{inside.port}/>"
        return reply(f"<h1>Low at noon</h1>{wall}") if "member=yes" in head else reply("<h1>No</h1>", status=403)

    welcome = reply(status=303, headers={"Set-Cookie": "member=yes", "Location": "/home"})
    return site({"/": reply(FORM), "/in": welcome, "/home": reply("<a href=/tides>Tides</a>"), "/tides": private})


def browsers(pid="self"):
    """The first process of each Chromium below this one."""
    try:
        if "chrom" in Path(f"/proc/{pid}/comm").read_text():
            return [pid] if b"--remote-debugging-pipe" in Path(f"/proc/{pid}/cmdline").read_bytes() else []
        return [each for child in children(pid) for each in browsers(child)]
    except OSError:
        return []


def test_logging_in_through_a_form(options, club):
    with Session(**options, credentials={"www.example.com": {"X-Key": SECRET}}) as web, web.browser() as browser:
        tab = browser.context.new_page()
        assert isinstance(browser.context, playwright.BrowserContext) and tab.goto(f"{WWW}/tides").status == 403
        assert browser.read(tab).status_code == 403
        tab.goto(WWW)
        tab.fill("[name=user]", "me")
        tab.click("button")
        tab.click("text=Tides")
        tab.wait_for_url("**/tides")
        page = browser.read(tab)
        assert (page.url, page.markdown, page.status_code) == (f"{WWW}/tides", "# Low at noon", 200)
        assert ("POST", 303) in [(hop.method, hop.status) for hop in web.egress]
        assert "noon" in tab.request.get(f"{WWW}/tides", max_retries=2).text()
    assert SECRET not in str(club.heads)
    wait_until(lambda: not browsers())


def test_logging_in_on_asyncio(options, club):
    async def run():
        async with AsyncSession(**options) as web, web.browser(locale="fr-FR") as browser:
            tab = await browser.context.new_page()
            await tab.goto(WWW)
            await tab.click("button")
            await tab.click("text=Tides")
            await tab.wait_for_url("**/tides")
            with raises("unsupported_scheme"):
                await tab.goto("file:///etc/passwd")
            return await browser.read(tab, select="h1")

    assert asyncio.run(run()).markdown == "# Low at noon" and "fr-FR" in club.heads[0]


def test_no_part_of_a_context_gets_inside_and_each_is_on_record(options, site, inside):
    tries = f"fetch('http://%s.example:{inside.port}/', {{mode: 'no-cors'}}).catch(() => {{}})"
    page = f"""<iframe src=http://127.0.0.1:{inside.port}/></iframe><script>
        window.open('http://localhost:{inside.port}/');
        new WebSocket('ws://inside.example:{inside.port}/');
        new Worker('/worker.js'); new SharedWorker('/shared.js');</script>"""
    scripts = {f"/{name}.js": typed("text/javascript", tries % name) for name in ("worker", "shared")}
    site({"/": reply(page), **scripts})
    events = []
    policy = Policy(deny_hosts=["worker.example", "shared.example"])
    with Session(**options, on_event=events.append) as web, web.browser(policy=policy, tags={"a": 1}) as browser:
        # With plain Playwright too, a remote browser may never finish a frame that loads while a pop-up opens.
        (tab := browser.context.new_page()).goto("http://www.example.com/", wait_until="domcontentloaded")
        wanted = {"127.0.0.1", "localhost", "inside.example", "worker.example", "shared.example"}
        for _ in range(100):
            tab.wait_for_timeout(50)
            if (refused := {it.error.detail.get("host") for it in events if it.kind == "refusal"}) >= wanted:
                break
        assert refused >= wanted and all(event.tags == {"a": 1} for event in events)


def test_a_websocket_works(options, serve, certificate):
    def greet(peer):
        if "websocket" not in (head := peer.head()).lower():
            peer.send(reply("<h1>Chat</h1>"))
            return
        key = next(line.split()[1] for line in head.splitlines() if line.lower().startswith("sec-websocket-key"))
        accept = b64encode(sha1(f"{key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode()).digest())
        peer.send(
            b"HTTP/1.1 101 x\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: %b\r\n\r\n" % accept
        )
        peer.send(b"\x81\x02hi")
        peer.pause(10)

    serve(greet, certificate, ("93.184.215.14", 443))
    with Session(**options) as web, web.browser() as browser:
        (tab := browser.context.new_page()).goto(WWW)
        hear = "new Promise(ok => { const it = new WebSocket('wss://www.example.com/'); it.onmessage = it.onerror = e => ok(e.data) })"
        assert tab.evaluate(hear) == "hi" and 101 in [hop.status for hop in web.egress]


def test_after_public_a_context_never_goes_inside(options, site, serve):
    site({"/": reply("<h1>Public</h1>")})
    wiki = serve(answering(reply("<h1>Wiki</h1>")))
    url, internal = f"http://inside.example:{wiki.port}/", {f"inside.example:{wiki.port}": "127.0.0.1"}
    policy = Policy(["www.example.com", f"inside.example:{wiki.port}"])
    with Session(**options, internal=internal, policy=policy) as web, web.browser() as browser:
        (tab := browser.context.new_page()).goto(url)
        assert browser.read(tab).markdown == "# Wiki"
        tab.goto(WWW)
        asked = len(wiki.heads)
        tab.goto(url + "again")
        with raises("redirect_to_internal"):
            browser.read(tab)
        assert len(wiki.heads) == asked and web.read(url, render="always").markdown == "# Wiki"


def test_files_and_the_browsers_own_pages_are_refused(options, site):
    site({"/": reply("<iframe></iframe>")})
    with Session(**options) as web, web.browser() as browser:
        (tab := browser.context.new_page()).goto(WWW)
        with tab.expect_popup() as opened:
            tab.evaluate("window.open('/')")
        for url in ("file:///etc/passwd", " FI\tLE:/etc", "chrome://version", "about:version", "view-source:file:///"):
            for it in (tab, opened.value, *tab.frames):
                with raises("unsupported_scheme", Refused):
                    it.goto(url)
        with tab.expect_event("close"), suppress(playwright.Error):
            browser.context.new_cdp_session(tab).send("Page.navigate", {"url": "file:///etc/passwd"})
        for name in ("proxy", "ignore_https_errors"):
            with pytest.raises(ConfigError, match="round the guard"):
                web.browser(**{name: True})


def test_reading_a_tab_says_why_it_has_no_page(options, site):
    site({"/": reply("<h1>Stuck</h1>"), "/out": redirect("https://10.0.0.1/")})
    with Session(**options | {"ca_file": None}) as web, web.browser() as browser:
        for url, reason in (
            (WWW, "certificate_rejected"),
            ("http://www.example.com/out", "private_or_internal_address"),
        ):
            tab = browser.context.new_page()
            with suppress(playwright.Error):
                tab.goto(url)
            with raises(reason):
                browser.read(tab)
        with raises("browser_failed"):
            browser.read(tab := browser.context.new_page())
        tab.goto("http://www.example.com/")
        tab.evaluate("setTimeout(() => { while (true) {} })")
        with raises("timeout"):
            browser.read(tab, timeout=1)


def test_a_crash_is_typed_and_the_next_use_starts_a_new_browser(options, site):
    site({"/": reply("<h1>Up</h1>"), "/kill": lambda _: [os.kill(it, signal.SIGKILL) for it in browsers()] and reply()})
    with Session(**options) as web:
        with raises("browser_crashed", Failed), web.browser() as browser:
            (tab := browser.context.new_page()).goto(WWW)
            with suppress(playwright.Error):
                tab.goto(f"{WWW}/kill")
            with raises("browser_crashed"):
                browser.read(tab)
            tab.goto(WWW)
        with raises("browser_crashed"):
            web.read(f"{WWW}/kill", render="always")
        assert web.read(WWW, render="always").markdown == "# Up"
        os.kill(browsers()[0], signal.SIGKILL)
        assert web.read(WWW, render="always").markdown == "# Up"


def test_renders_share_a_browser_and_nothing_else(options, session, site):
    script = "<h1></h1><script>document.body.append(document.cookie || localStorage.a || 'New'); document.cookie = localStorage.a = 'a=1'</script>"
    site({"/": reply(script)})
    web, seen = session(**options, network=None), set()
    for _ in range(3):
        assert web.read(WWW, render="always").markdown == "New"
        seen |= set(browsers())
    web.close()
    assert len(seen) == 1 and gone(seen.pop())


def test_renders_at_once_each_keep_to_their_own_policy(options, site):
    site(
        {
            "/": reply("<h1>Page</h1><script src=https://other.example.org/a.js></script>"),
            "/a.js": typed("text/javascript", "document.write('Ran')"),
        }
    )
    policies = [None, Policy(["www.example.com"])] * 2
    with Session(**options) as web, ThreadPoolExecutor(4) as pool:
        pages = list(pool.map(lambda policy: web.read(WWW, render="always", policy=policy, timeout=90), policies))
    assert ["Ran" in page.markdown for page in pages] == [True, False] * 2
    assert ["https://other.example.org" in page.trace["endpoints_contacted"] for page in pages] == [True, False] * 2


def test_closing_the_session_ends_open_blocks(program, site):
    program("chromium")
    threads = threading.active_count()
    web = Session()
    first, second = web.browser().__enter__(), web.browser().__enter__()
    started = browsers()
    assert first.context is not second.context and len(started) == 2
    web.close()
    assert all(map(gone, started))
    wait_until(lambda: threading.active_count() <= threads)
    with raises("closed"):
        web.browser().__enter__()


@pytest.mark.parametrize(
    "use",
    [
        "Session().read(U, render='always')",
        "asyncio.run(AsyncSession().read(U, render='always'))",
        "(web := Session()).read(U, render='always')",
    ],
)
def test_a_program_that_closes_nothing_ends_cleanly(program, site, tmp_path, use):
    program("chromium")
    site({"/": reply("<h1>Up</h1>")})
    script = f"import asyncio; from pinned_providers import *; U = 'http://www.example.com/'; print({use}.markdown)"
    with TemporaryDirectory() as folder:
        ran = subprocess.run(
            [sys.executable, "-c", script], capture_output=True, timeout=60, env=os.environ | {"TMPDIR": folder}
        )
        assert (ran.stdout, ran.stderr) == (b"# Up\n", b"")
        wait_until(lambda: not os.listdir(folder))


@pytest.mark.parametrize("length", [49, 50, 64])
def test_chromium_starts_where_the_temporary_folder_has_a_long_name(program, site, length):
    program("chromium")
    site({"/": reply("<h1>Up</h1>")})
    script = "from pinned_providers import read; print(read('http://www.example.com/', render='always').markdown)"
    with TemporaryDirectory(dir="/tmp", prefix="x" * (length - 13)) as folder:
        assert len(folder) == length
        assert subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"TMPDIR": folder}) == b"# Up\n"


def test_a_server_that_is_down_is_named_and_no_local_browser_starts(site):
    server = site({"/": reply("<h1>Up</h1>")})
    with Session(browser_server="ws://me:hunter2@127.0.0.1:3001/secret-path") as web:
        for use in (
            lambda: web.read(WWW, render="always"),
            lambda: web.read(WWW, requires=["remote"]),
            web.browser().__enter__,
        ):
            with raises("browser_server_unavailable") as caught:
                use()
            assert "127.0.0.1:3001" in str(caught.value) and not re.search("hunter2|secret-path", str(caught.value))
    assert not (browsers() or server.heads)
    with Session() as web, raises("backend_unavailable") as caught:
        web.read(WWW, requires=["remote"])
    assert "browser_server" in caught.value.message


def test_the_command_renders_remotely_in_a_namespace_with_no_way_out(program, site):
    program("chromium")
    site({"/": reply("<script>document.write('Far')</script>")})
    with far.playwright_server() as server:
        assert Path(f"/proc/{server.pid}/net/route").read_text().count("\n") == 2  # its heading, and the one wire
        assert cli("read", "http://www.example.com/", "--render", "always", "--browser-server", far.URL)[1] == "Far\n"


def test_requests_that_playwright_makes_itself_are_all_served(options, site):
    site({"/": reply("<h1>Up</h1>")})
    with Session(**options) as web, web.browser() as browser:
        assert all(browser.context.request.get(WWW, max_retries=2).ok for _ in range(60)) and len(web.egress) >= 60


def test_a_script_that_moves_on_leaves_the_status_behind(options, site):
    site({"/": reply("<h1>Tides</h1>", status=404)})
    with Session(**options) as web, web.browser() as browser:
        (tab := browser.context.new_page()).goto(WWW)
        tab.evaluate("location.hash = 'a'")
        assert browser.read(tab).status_code == 404
        tab.evaluate("history.pushState(null, '', '/on')")
        assert ((page := browser.read(tab)).url, page.status_code) == (f"{WWW}/on", 200)


@pytest.mark.parametrize("given_as", ["an option", "the plugin's stand-in"])
def test_a_render_over_https_is_faked_recorded_and_replayed(options, tmp_path, monkeypatch, given_as):
    def render(network, url=WWW):
        if given_as == "the plugin's stand-in":
            monkeypatch.setattr(Engine, "stand_in", network)
            network = None
        with Session(**options | {"ca_file": None}, network=network) as web:
            return web.read(url, render="always", timeout=30).markdown

    fake = FakeNetwork().serve(WWW, reply("<script src=/app.js></script>"))
    fake.serve(f"{WWW}/app.js", typed("text/javascript", "document.write('Drawn')"))
    assert render(fake) == "Drawn"
    with RecordingNetwork(tmp_path / "tape.json", fake) as recorder:
        assert render(recorder) == "Drawn"
    assert render(ReplayNetwork(tmp_path / "tape.json")) == "Drawn"
    with raises("not_recorded"):
        render(ReplayNetwork(tmp_path / "tape.json"), f"{WWW}/other")
