"""Linked style sheets are fetched as part of the call that reads their page."""

import asyncio
import gzip
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from webencodings import LABELS

from pinned_http import ConfigError, HttpStatus, Policy
from pinned_providers import AsyncSession, Session, extract, verify
from pinned_providers.batch.options_digest import text_options_digest
from pinned_providers.pages.document.media import decoded_sheet
from pinned_providers.reader import cache, page_styles
from pinned_providers.reader.attempts import Plan
from pinned_providers.replay import RecordingNetwork, ReplayNetwork
from pinned_providers.testing import Delay, reply
from tests.support.folders import crawl_into, index_of, pages_in
from tests.support.helpers import cli, cut_off, raises, redirect, typed

A, CDN, WIKI = "https://a.example", "https://cdn.example", "https://wiki.example"
SHEET = f"{A}/site.css"
KEY = "sk-live-abcdef123456"
RULE = ".x { display: none }"
WORDS = "<h1>Tides</h1><p>" + "Plenty of ordinary words about tides and pools. " * 20
INTERNAL = {"wiki.example": ["10.20.0.0/16"]}
FOREVER = Delay(float("inf"))


def html(*hrefs, more=""):
    links = "".join(f'<link rel=stylesheet href="{href}">' for href in hrefs)
    return f"{links}{WORDS}<pre>ls<span class=x>; echo HIDDEN</span></pre>{more}"


def page(*hrefs, more="", **options):
    return reply(html(*hrefs, more=more), **options)


def css(text=RULE, **options):
    return typed("text/css", text, **options)


def asked(net, ending=".css"):
    return [request.url for request in net.requests if request.url.endswith(ending)]


def headers_to(net, url):
    return next(request.headers for request in net.requests if request.url == url)


def is_clean(found):
    return "HIDDEN" not in found.markdown and found.unread_styles == ()


@pytest.fixture
def site(net):
    return net.serve(f"{A}/", page("/site.css")).serve(SHEET, css())


@pytest.mark.parametrize("isolate", [False, True])
def test_a_sheet_is_applied_and_is_on_record(session, site, isolate):
    events = []
    found = session(isolate=isolate, on_event=events.append).read(A, tags={"job": 1})
    assert is_clean(found) and found.hidden == len("; echo HIDDEN") and len(found.trace["hops"]) == 2
    assert len(events) == 2 and events[0].call_id == events[1].call_id and events[1].tags == {"job": 1}


def test_styles_off(session, site):
    found = session().read(A, styles=False)
    assert "HIDDEN" in found.markdown and found.unread_styles == (SHEET,) and not asked(site)


def test_an_import_that_is_spelled_like_its_sheet_may_be_another(session, net):
    net.serve(f"{A}/", page("css/a.css")).serve(f"{A}/css/a.css", css('@import "css/a.css";'))
    assert is_clean(session(network=net.serve(f"{A}/css/css/a.css", css())).read(A))


def test_a_sheet_behind_too_many_others_is_named(session, net):
    net.serve(f"{A}/", page(*["data:text/css,"] * 1000, "/site.css")).serve(SHEET, css())
    assert session().read(A).unread_styles == (SHEET,)


def test_the_base_and_an_import_after_a_redirect(session, net):
    net.serve(f"{A}/", reply("<base href=/static/>" + html("a.css#top")))
    net.serve(f"{A}/static/a.css", redirect(f"{CDN}/v2/a.css"))
    net.serve(f"{CDN}/v2/a.css", css('@import "b.css"; @import "gone.css";'))
    net.serve(f"{CDN}/v2/b.css", css('@import "a.css";' + RULE))
    found = session().read(A)
    assert "HIDDEN" not in found.markdown and found.unread_styles == (f"{CDN}/v2/gone.css",)


@pytest.mark.parametrize(
    "steps",
    [
        [css(status=404)],
        [css(status=503)],
        [css(status=206)],
        [typed("text/html", RULE)],
        cut_off(css(RULE + " " * 20), 5),
        [css(RULE + " " * (2 << 20))],
        [reply(gzip.compress(b" " * (3 << 20)), headers={"Content-Encoding": "gzip"})],
        [redirect("/site.css")],
        [redirect("ftp://a.example/")],
        [redirect("https://10.0.0.9/")],
        [redirect("http://a.example/plain.css")],
        [b"not HTTP\r\n\r\n"],
    ],
    ids=lambda _: "",
)
def test_a_sheet_that_cannot_be_had_is_named(session, site, steps):
    site.serve(SHEET, *steps).serve("http://a.example/plain.css", css())
    found = session().read(A)
    assert found.verdict.ok and "HIDDEN" in found.markdown and found.unread_styles == (SHEET,)


@pytest.mark.parametrize(
    ("page_charset", "sheet_type", "start", "encoding"),
    [
        ("utf-8", None, "", "utf-8"),
        ("utf-8", "text/css; charset=koi8-r", "", "koi8-r"),
        ("utf-8", "text/css", '@charset "koi8-r";', "koi8-r"),
        ("koi8-r", "text/css", "", "utf-16"),
        ("koi8-r", "text/css; charset=nonsense", "", "koi8-r"),
        ("shift_jis", "text/css", "", "shift_jis"),
        ("euc-jp", "text/css", "", "euc-jp"),
    ],
)
def test_encodings(session, net, page_charset, sheet_type, start, encoding):
    body = html("/site.css").replace("class=x", "class=ж").encode(page_charset)
    net.serve(f"{A}/", typed(f"text/html; charset={page_charset}", body))
    sheet = (start + RULE.replace(".x", ".ж")).encode(encoding)
    net.serve(SHEET, typed(sheet_type, sheet) if sheet_type else reply(sheet))
    assert is_clean(session().read(A))


def test_no_label_of_an_encoding_raises():
    for label in LABELS:
        decoded_sheet(bytes(range(256)), label, "punycode")[0].encode()


@pytest.mark.parametrize(
    ("href", "policy", "reason"),
    [
        ("https://10.0.0.9/a.css", None, "private_or_internal_address"),
        (f"{WIKI}/a.css", None, "redirect_to_internal"),
        (f"{CDN}/a.css", Policy(["a.example"]), "host_not_allowed"),
        ("http://cdn.example/a.css", None, "https_required"),
        ("https://fixture.invalid/a.css", None, "redirect_to_invalid"),
    ],
)
def test_a_refused_sheet_is_unread_and_on_record(session, net, href, policy, reason):
    net.serve(f"{A}/", page(href)).serve(href, css()).dns("wiki.example", "10.20.0.7")
    events = []
    found = session(internal=INTERNAL, on_event=events.append).read(A, policy=policy)
    assert found.unread_styles == (href,) and len(net.connections) == 1
    assert [event.reason for event in events] == [None, reason]


def test_an_internal_page_gets_internal_sheets_and_its_crawl_stays_inside(session, net):
    net.dns("wiki.example", "10.20.0.7").serve(f"{WIKI}/a.css", css('@import "b.css";')).serve(f"{WIKI}/b.css", css())
    net.serve(f"{WIKI}/", page(f"{CDN}/a.css", "/a.css", more="<a href=next>on</a>")).serve(f"{WIKI}/next", page())
    net.serve(f"{CDN}/a.css", css()).serve(f"{A}/", page(f"{CDN}/a.css", f"{WIKI}/b.css"))
    web = session(internal=INTERNAL)
    first, second = web.crawl(f"{WIKI}/", pace=0)
    assert "HIDDEN" not in first.page.markdown and first.page.unread_styles == (f"{CDN}/a.css",) and second.page
    assert {connection.address for connection in net.connections} == {"10.20.0.7"}
    assert web.read(A).unread_styles == (f"{WIKI}/b.css",), "what came from inside is not given to a public page"


def test_credentials_stay_with_the_pages_origin(session, net):
    net.serve(f"{A}/login", redirect("/", Set_Cookie="visit=1"))
    net.serve(f"{A}/", page("/own.css", "/moved.css", "https://me:pw@cdn.example/other.css", f"{CDN}/back.css"))
    net.serve(f"{A}/own.css", css()).serve(f"{A}/moved.css", redirect(f"{CDN}/moved.css"))
    net.serve(f"{CDN}/moved.css", css(f'@import "{A}/imported.css";')).serve(f"{CDN}/other.css", css())
    net.serve(f"{CDN}/back.css", redirect(f"{A}/back.css")).serve(f"{A}/*", css())
    web = session(credentials={"a.example": {"X-A": KEY}, "cdn.example": {"X-Cdn": KEY}}, forward_headers=["X-On"])
    given = {"X-Key": KEY, "X-On": "1", "Referer": f"{A}/{KEY}", "User-Agent": "Bot", "If-None-Match": "1"}
    assert is_clean(web.read(f"{A}/login", headers=given))
    own = headers_to(net, f"{A}/own.css")
    assert (own["x-key"], own["x-a"], own["cookie"]) == (KEY, KEY, "visit=1") and "if-none-match" not in own
    for url in (f"{CDN}/moved.css", f"{CDN}/other.css", f"{CDN}/back.css", f"{A}/back.css", f"{A}/imported.css"):
        sent = headers_to(net, url)
        assert {name.lower() for name in sent} == {"host", "accept", "accept-encoding", "user-agent"}, url
        assert sent["user-agent"] == "Bot"


def test_what_is_kept_is_given_only_to_a_call_that_could_fetch_it(session, net):
    net.serve(f"{A}/", page("/site.css", f"{CDN}/a.css")).serve(f"{CDN}/a.css", css(""))
    net.serve(SHEET, lambda request: css() if request.headers.get("x-key") == KEY else reply(status=401))
    web = session()
    assert is_clean(web.read(A, headers={"X-Key": KEY})) and web.read(A).unread_styles == (SHEET,)
    assert is_clean(web.read(A, headers={"X-Key": KEY})) and len(asked(net)) == 3
    assert web.read(A, headers={"X-Key": KEY}, policy=Policy(["a.example"])).unread_styles == (f"{CDN}/a.css",)


@pytest.mark.parametrize("styles", [True, False])
def test_names_are_scrubbed_and_right_when_the_url_is_withheld(session, net, styles):
    net.serve(f"{A}/{KEY}/", page("gone.css", "ftp://a.example/\u200b b.css"))
    found = session(conceal=[KEY]).read(f"{A}/{KEY}/", styles=styles)
    assert found.unread_styles == (f"{A}/[redacted]/gone.css", "ftp://a.example/%E2%80%8B%20b.css")
    assert asked(net) == [f"{A}/{KEY}/gone.css"] * styles


def test_sheets_are_fetched_together_within_the_bound(session, net):
    """Each answer waits until as many requests as may be in flight have come."""
    in_flight, most = set(), []

    def answer(request):
        in_flight.add(request.url)
        while len(asked(net)) < page_styles.AT_ONCE:
            yield Delay(0.01)
        yield Delay(0.05)
        most.append(len(in_flight))
        in_flight.remove(request.url)
        yield css()

    net.serve(f"{A}/", page(*(f"/s/{n}.css" for n in range(15)))).serve(f"{A}/s/*", answer)
    assert is_clean(session().read(A)) and max(most) == page_styles.AT_ONCE


def test_with_no_more_threads_they_are_fetched_in_turn(net, monkeypatch):
    def refuse(thread):
        raise RuntimeError

    net.serve(f"{A}/", page("/s/1.css", "/s/2.css")).serve(f"{A}/s/*", css())
    monkeypatch.setattr(threading.Thread, "start", refuse)
    with Session(network=net, isolate=False) as web:
        assert is_clean(web.read(A))


def test_a_batch_pays_once_and_robots_txt_has_no_say(session, net):
    net.serve(f"{A}/robots.txt", typed("text/plain", "User-agent: *\nDisallow: /*.css"))
    net.serve(f"{A}/p/*", page("/site.css", "/dead.css")).serve(SHEET, Delay(0.2), css())
    items = list(session().read_many([f"{A}/p/{n}" for n in range(8)], per_host=8, pace=0))
    assert all("HIDDEN" not in item.page.markdown for item in items)
    assert sorted(asked(net)) == [f"{A}/dead.css", SHEET]


def test_on_an_executor(session, site):
    with ThreadPoolExecutor(1) as executor:
        web = session()
        (item,) = web.read_many([A], executor=executor, ignore_robots=True)
    assert is_clean(item.page) and len(web.egress) == 2


def test_a_failure_is_forgotten_sooner_than_a_sheet(session, site, monkeypatch):
    site.serve(f"{A}/", page("/site.css", "/dead.css"))
    web, now = session(), cache.monotonic
    web.read(A)
    monkeypatch.setattr(cache, "monotonic", lambda: now() + 61)
    web.read(A)
    assert sorted(asked(site)) == [f"{A}/dead.css", f"{A}/dead.css", SHEET]


def test_a_silent_sheet_leaves_time_for_the_page_and_for_imports(session, net):
    net.serve(f"{A}/", page(f"{CDN}/a.css", "/site.css")).serve(f"{CDN}/a.css", FOREVER)
    net.serve(SHEET, css('@import "b.css";')).serve(f"{A}/b.css", css())
    extract(WORDS)  # the reader's imports are not what is to use up the time
    web = session()
    for _ in range(2):
        found = web.read(A, timeout=2)
        assert "HIDDEN" not in found.markdown and found.unread_styles == (f"{CDN}/a.css",)
    assert len(asked(net)) == 3
    net.serve(f"{CDN}/a.css", css())
    assert is_clean(web.read(A, timeout=30)), "a call with more time is not bound by one that had less"


def test_limits(session, net):
    net.serve(f"{A}/many", page(*(f"/s/{n}.css" for n in range(66)))).serve(f"{A}/s/*", css())
    net.serve(f"{A}/deep", page("/d/0.css"))
    for n in range(9):
        net.serve(f"{A}/d/{n}.css", css(f'@import "{n + 1}.css";'))
    net.serve(f"{A}/large", page(*(f"/l/{n}.css" for n in range(30))))
    net.serve(f"{A}/l/*", css(f"/*{' ' * 2_000_000}*/"))
    web = session()
    assert web.read(f"{A}/many").unread_styles == (f"{A}/s/64.css", f"{A}/s/65.css") and len(asked(net)) == 64
    assert web.read(f"{A}/deep").unread_styles == (f"{A}/d/5.css",)
    net.requests.clear()
    assert web.read(f"{A}/large").unread_styles == tuple(f"{A}/l/{n}.css" for n in range(3, 30))
    assert len(asked(net)) <= 3 + page_styles.AT_ONCE


def test_a_record_that_cannot_be_written_fails_the_page(session, net, tmp_path):
    audit = tmp_path / "audit.jsonl"

    def break_the_file(request):
        audit.unlink()
        audit.mkdir()
        return css()

    net.serve(f"{A}/", page("/a.css", "/site.css")).serve(f"{A}/a.css", css()).serve(SHEET, break_the_file)
    with raises("audit_unwritable", ConfigError):
        session(audit_file=audit).read(A)


def test_cancelling_a_call_ends_its_requests_and_frees_those_who_wait(site):
    async def run():
        async with AsyncSession(network=site.serve(SHEET, FOREVER), isolate=False) as web:
            first = asyncio.create_task(web.read(A))
            while not asked(site):
                await asyncio.sleep(0.01)
            second = asyncio.create_task(web.read(A))
            site.serve(SHEET, css())
            first.cancel()
            assert is_clean(await second) and first.cancelled() and site.connections[0].closed

    asyncio.run(run())


def test_an_error_page_gets_its_sheets_only_where_it_is_shown(session, site):
    site.serve(f"{A}/", page("/site.css", status=404))
    web = session()
    with pytest.raises(HttpStatus):
        web.read(A)
    assert not asked(site) and "HIDDEN" not in web.run("read_page", {"url": A}).output["text"]


def test_the_tools_apply_sheets_and_name_the_rest(session, site):
    site.serve(f"{A}/", page("/site.css", "/gone.css"))
    web, gone = session(), f"{A}/gone.css"
    outputs = [web.run(name, {"url": A}).output for name in ("read_page", "fetch")]
    for output in (*outputs, web.run("web.extract", {"url": A}).output["derived"]):
        assert "HIDDEN" not in output["text"] and output["unread_styles"] == [gone]
    assert gone in web.run("find_pages", {"url": A, "words": "tides"}).output["warnings"][0]
    assert web.run("read_page", {"url": A, "styles": False}).output["unread_styles"] == [SHEET, gone]


def test_a_model_is_told_with_the_names_inside_the_boundary(session, site):
    pytest.importorskip("mcp")
    from pinned_providers.integrations.mcp import wording

    web = session()
    site.serve(SHEET, reply(status=404))
    page_output, fetch_output = (web.run(name, {"url": A}).output for name in ("read_page", "fetch"))
    for text in (wording.of_page(page_output), wording.of_fetch(fetch_output, A)):
        assert "Style sheets were not applied" in text
        assert text.index("\n<untrusted") < text.index(SHEET) < text.index("</untrusted")


def test_extract_and_web_fetch_fetch_nothing_and_name_the_sheets(session, site):
    assert extract(html("site.css"), A).unread_styles == (SHEET,)
    assert extract(html("site.css")).unread_styles == ("site.css",)
    result = session().run("web.fetch", {"url": A})
    assert result.output["derived"]["metadata"]["unread_styles"] == [SHEET] and not asked(site)
    assert verify(result).ok and verify(result.capture()).ok
    del result.output["derived"]["metadata"]["unread_styles"]
    assert verify(result).differences == ("derived.metadata.unread_styles",)


@pytest.mark.parametrize("recorded", [True, False])
def test_a_recording_replays_with_or_without_the_sheets(session, site, tmp_path, recorded):
    site.serve(f"{A}/", page("/site.css", f"{CDN}/a.css")).serve(f"{CDN}/a.css", css())
    with RecordingNetwork(tmp_path / "run.json", site) as recorder:
        first = session(network=recorder).read(A, styles=recorded)
    again = session(network=ReplayNetwork(tmp_path / "run.json")).read(A)
    assert (again.markdown, again.unread_styles) == (first.markdown, first.unread_styles)
    assert is_clean(again) == recorded


def test_the_commands(site, tmp_path):
    site.serve(f"{A}/", page("/site.css", "/gone.css", "x:\u202e\n[2J"))
    with RecordingNetwork(tmp_path / "run.json", site) as recorder, Session(network=recorder, isolate=False) as web:
        list(web.crawl(A, pace=0))
    (tmp_path / "urls.txt").write_text(A)
    replay = "--replay", tmp_path / "run.json"
    for words in (["read", A], ["batch", tmp_path / "urls.txt"], ["crawl", A, "-o", tmp_path / "out", "--pace", 0]):
        status, out, err = cli(*words, *replay)
        assert status == 0 and "HIDDEN" not in out and f"not applied: {A}/gone.css x:%E2%80%AE%0A[2J\n" in err
    assert SHEET in json.loads(cli("read", A, "--no-styles", "--json", *replay)[1])["unread_styles"]


def test_a_mirror_keeps_its_file_while_a_sheet_is_out_of_reach(site, tmp_path):
    def run(sheet):
        told = crawl_into(tmp_path, site.serve(SHEET, sheet), f"{A}/")
        return told.changes[f"{A}/"], "HIDDEN" in pages_in(tmp_path)["index.md"]

    assert run(css()) == ("new", False)
    assert run(reply(status=503)) == ("failed", False)
    assert index_of(tmp_path)[f"{A}/"]["crawl"]["reason"] == "unread_styles"
    assert run(reply(status=404)) == ("changed", True)
    assert run(css()) == ("changed", False)
    next(tmp_path.rglob("index.md")).unlink()
    assert run(reply(status=503)) == ("changed", True)


def test_a_page_that_was_saved_without_its_sheet_is_fetched_in_full_next_time(site, tmp_path):
    whole = page("/site.css", headers={"ETag": '"1"'})
    site.serve(f"{A}/", lambda request: reply(status=304) if "if-none-match" in request.headers else whole)
    crawl_into(tmp_path, site.serve(SHEET, reply(status=503)), f"{A}/")
    crawl_into(tmp_path, site.serve(SHEET, css()), f"{A}/")
    assert "HIDDEN" not in pages_in(tmp_path)["index.md"]


def test_only_turning_styles_off_changes_the_stored_digest():
    assert (
        text_options_digest(Plan.of({"whole_page": True}))
        == "sha256:da3f397146dceb9c1c62d0e4985226d6be880ebabfcb14f518cf4b1e926545fb"
    )
    assert text_options_digest(Plan.of({})) is None and text_options_digest(Plan.of({"styles": False}))


@pytest.mark.parametrize("last", [RULE, f"@import 'site.css'; {RULE}", f"@import 'deeper.css'; {RULE}"])
def test_a_sites_next_page_gets_the_same_sheets_with_one_question_to_the_reader(session, net, monkeypatch, last):
    chain = {
        "site": "@import 'b.css';",
        "b": "@import 'c.css';",
        "c": "@import 'd.css';",
        "d": "@import 'e.css';",
        "e": last,
    }
    for name, text in chain.items():
        net.serve(f"{A}/{name}.css", css(text))
    web, rounds, fetch = session(network=net.serve(f"{A}/page", page(SHEET))), [], page_styles.PageStyles.fetch
    monkeypatch.setattr(page_styles.PageStyles, "fetch", lambda *given: rounds.append(1) or fetch(*given))
    first = web.read(f"{A}/page")
    rounds.clear()
    second = web.read(f"{A}/page")
    assert (second.markdown, second.unread_styles) == (first.markdown, first.unread_styles)
    assert "HIDDEN" not in second.markdown and len(asked(net)) == len(chain)
    assert len(rounds) == 1 or last != RULE
