import asyncio
import json
import os
import socket
from pathlib import Path

import pytest

from pinned_http import Policy, Refused, TlsError
from pinned_providers import AsyncSession, Session
from pinned_providers.sandbox.outside import bubblewrap
from pinned_providers.testing import reply
from tests.support.documents import docx, paragraph
from tests.support.helpers import children, cli, gone, raises, redirect, typed
from tests.support.servers import answering

APP = '<title>App</title><div id="root"></div><script src="/app.js"></script>'
BUILD = "root.innerHTML = '<h1>Built by script</h1>';"


@pytest.fixture(autouse=True)
def chromium(sealed, program):
    pytest.importorskip("playwright", reason="needs the browser extra")
    program("chromium")


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_page_is_rendered_and_nothing_of_it_reaches_loopback(site, inside, ca_file, tmp_path, scheme):
    hosts = [f"{host}:{inside.port}" for host in ("127.0.0.1", "localhost", "inside.example")]
    with socket.socket(type=socket.SOCK_DGRAM) as stun:
        stun.bind(("127.0.0.1", 0))
        script = f"""{BUILD}
            const secure = location.protocol == 'https:' ? 's' : '';
            for (const host of {json.dumps(hosts)}) {{
                const url = `http${{secure}}://${{host}}/`;
                fetch(url, {{mode: 'no-cors'}}).catch(() => {{}});
                new Image().src = url + 'image';
                document.body.appendChild(document.createElement('iframe')).src = url + 'frame';
                new WebSocket(`ws${{secure}}://${{host}}/`);
            }}
            fetch('/in', {{mode: 'no-cors'}}).catch(() => {{}});
            const call = new RTCPeerConnection({{iceServers: [{{urls: 'stun:127.0.0.1:{stun.getsockname()[1]}'}}]}});
            call.createDataChannel('');
            call.setLocalDescription();
            root.innerHTML += '<p>All were tried.</p>';"""
        site({"/": reply(APP), "/app.js": typed("text/javascript", script), "/in": redirect(f"{scheme}://{hosts[0]}/")})
        with Session(ca_file=ca_file, audit_file=tmp_path / "audit") as web:
            page = web.read(f"{scheme}://www.example.com/", render="auto")
        with pytest.raises(BlockingIOError):
            stun.recv(1, socket.MSG_DONTWAIT)
    assert page.markdown.startswith("# Built by script\n\nAll were tried.\n\n[Embedded page]")
    assert page.renderer.startswith("chromium ")
    attempts = [(attempt["backend"], attempt["outcome"]) for attempt in page.trace["attempts"]]
    assert attempts == [("local", "needs_javascript"), ("browser", "ok")] and page.body_sha256 is None
    events = map(json.loads, (tmp_path / "audit").read_text().splitlines())
    refused = {event["detail"]["host"] for event in events if event["event"] == "refusal"}
    assert refused >= {"127.0.0.1", "localhost", "inside.example"}


@pytest.mark.parametrize("way", ["redirect", "script"])
def test_a_navigation_inward_is_refused(site, inside, way):
    target = f"http://inside.example:{inside.port}/"
    site({"/": redirect(target) if way == "redirect" else reply(f"<script>location = '{target}'</script>")})
    with Session() as web, raises("private_or_internal_address", Refused):
        web.read("http://www.example.com/", render="always")


def test_the_policy_covers_subresources_and_a_screenshot_can_be_required(site):
    site({"/": reply('<h1>Plain</h1><script src="http://other.example.org/app.js"></script>')})
    with Session(policy=Policy(["www.example.com"])) as web:
        page = web.read("http://www.example.com/", requires=["screenshot"])
    assert page.screenshot.startswith(b"\x89PNG") and page.trace["endpoints_contacted"] == ["http://www.example.com"]


def test_a_document_is_read_and_not_rendered(site):
    site({"/": typed("application/octet-stream", docx(paragraph("Tides")))})
    with Session() as web:
        page = web.read("http://www.example.com/", render="always")
    assert (page.markdown, page.renderer) == ("Tides", None)


def test_the_browser_asks_for_nothing_of_its_own(site, tmp_path):
    site({"/": reply("<h1>Form</h1><form><input name=email><input name=phone><input name=city></form>")})
    with Session(policy=Policy(["www.example.com"]), audit_file=tmp_path / "audit") as web:
        assert web.read("http://www.example.com/", render="always").verdict.ok
    assert "refusal" not in (tmp_path / "audit").read_text()


def test_certificates_are_checked(site):
    server = site({"/": reply("<h1>Untrusted</h1>")})
    with Session() as web, pytest.raises(TlsError):
        web.read("https://www.example.com/", render="always")
    assert not server.heads


def test_the_command_renders(site):
    site({"/": reply(APP), "/app.js": typed("text/javascript", BUILD)})
    assert "--render auto" in cli("read", "http://www.example.com/")[2]
    status, out, err = cli("read", "http://www.example.com/", "--render", "auto")
    assert (status, out) == (0, "# Built by script\n") and "rendered by chromium" in err


def browsers(pid="self"):
    found = [pid] if "chrom" in Path(f"/proc/{pid}/comm").read_text() else []
    return found + [each for child in children(pid) for each in browsers(child)]


def test_the_browser_is_contained_and_cancelling_stops_it(site, program):
    program("bwrap")
    asked = []
    site({"/": lambda head: asked.append(head) or reply("<h1>Stuck</h1><script>while (true) {}</script>")})

    async def run():
        async with AsyncSession() as web:
            reading = asyncio.create_task(web.read("http://www.example.com/", render="always"))
            while not (asked or reading.done()):
                await asyncio.sleep(0.05)
            started = browsers()
            assert started and os.readlink(f"/proc/{started[0]}/ns/net") != os.readlink("/proc/self/ns/net")
            reading.cancel()
            await asyncio.wait([reading], timeout=10)
            return started

    assert all(map(gone, asyncio.run(run())))


def test_a_public_page_loads_nothing_from_a_named_internal_host(site, inside, serve):
    site({"/": reply(f"<h1>Public</h1><img src=http://inside.example:{inside.port}/>")})
    wiki = serve(answering(reply("<h1>Wiki</h1>")))
    with Session(internal={f"inside.example:{port}": "127.0.0.1" for port in (inside.port, wiki.port)}) as web:
        assert web.read("http://www.example.com/", render="always").markdown == "# Public"
        assert web.read(f"http://inside.example:{wiki.port}/", render="always").markdown == "# Wiki"


def test_one_failed_probe_does_not_turn_containment_off_for_good(program, monkeypatch):
    program("bwrap")
    bubblewrap._probe.cache_clear()
    with monkeypatch.context() as patch:
        patch.setattr(bubblewrap, "system_program", lambda name: None)
        assert "not installed" in bubblewrap.obstacle()
    assert bubblewrap.obstacle() is None


def test_a_page_that_an_internal_url_leads_out_to_is_rendered(site, serve):
    site({"/": reply(APP), "/app.js": typed("text/javascript", BUILD)})
    short = serve(answering(redirect("http://www.example.com/")))
    with Session(internal={f"inside.example:{short.port}": "127.0.0.1"}) as web:
        assert web.read(f"http://inside.example:{short.port}/", render="auto").markdown == "# Built by script"
    assert len(short.heads) == 1


@pytest.mark.parametrize("render", ["auto", "always"])
def test_a_crawl_renders_and_follows_the_links_that_a_script_makes(site, tmp_path, render):
    script = "root.innerHTML = `<h1>At ${location.pathname}</h1><p>Words. <a href=/b>On</a> <a href=/no>No</a>`"
    robots = typed("text/plain", "User-agent: *\nDisallow: /no")
    site({"/": reply(APP), "/b": reply(APP), "/app.js": typed("text/javascript", script), "/robots.txt": robots})
    command = "crawl", "http://www.example.com/", "-o", tmp_path, "--pace", "0"
    assert cli(*command, "--render", render)[2].splitlines()[-1].startswith("2 new, 0 changed")
    assert "2 failed" in cli(*command)[2] and "# At /b" in next(tmp_path.rglob("b.md")).read_text()
