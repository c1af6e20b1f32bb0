"""Decisions are made on real URLs and real replies. Only what is shown is scrubbed."""

import copy
import gzip
import json
import pickle
import traceback

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pinned_http import Error, HttpStatus, Policy, ResponseFormat
from pinned_providers import Session, verify
from pinned_providers.reader import reader
from pinned_providers.replay import RecordingNetwork, ReplayNetwork
from pinned_providers.rules.secrets import Secrets
from pinned_providers.testing import FakeNetwork, reply
from tests.support.helpers import raises, redirect, typed

KEY, ACME = "sk-live-abcdef123456", "https://acme.example"
URL = f"{ACME}:8443/team/alpha/page?key={KEY}"
HREFS = [
    "",
    "#top",
    "?page=2",
    "next",
    "../up",
    "../../(a",
    "/root",
    "//other.example/x",
    "mailto:a@b.c",
    "javascript:x",
]


@given(
    st.lists(st.sampled_from(["acme", "team/alpha", "alpha", KEY, "8443", "https", "example:8443/team"]), min_size=1),
    st.lists(st.sampled_from(HREFS), min_size=1, max_size=4),
    st.sampled_from(["", "<base href=../other/>", "<base href=https://cdn.example/x/>"]),
)
def test_a_page_is_the_one_that_a_session_with_no_secrets_gets_scrubbed(concealed, hrefs, base):
    links = "".join(f'<p><a href="{href}">link {n}</a><h2>Part {n}</h2>' for n, href in enumerate(hrefs))
    html = (
        f'{base}<link rel=icon href="{hrefs[0] or "i.png"}"><meta property=og:image content=pic.png>{links}<img src=p>'
    )
    net, secrets = FakeNetwork().serve(URL, reply(html)), Secrets(concealed)
    plain, page = (
        Session(network=net, isolate=False, conceal=conceal).read(URL, whole_page=True, images=True)
        for conceal in ((), concealed)
    )
    assert page.markdown == secrets.text(plain.markdown)
    assert [link.url for link in page.links] == [secrets.text(link.url) for link in plain.links]
    assert [page.metadata.image, page.metadata.icon] == secrets.json([plain.metadata.image, plain.metadata.icon])
    assert all(page.markdown[each.offset :].startswith(f"## {each.text}") for each in page.outline) and page.outline


def test_the_worker_is_given_no_secret(session, net, monkeypatch):
    given, performed = [], reader.performed
    monkeypatch.setattr(reader, "performed", lambda task, body: given.append(body) or performed(task, body))
    headers = {"Server": f"cloudflare {KEY}", "Content-Type": f"text/html; key={KEY}; charset=latin-1", "Refresh": KEY}
    net.serve(URL, reply(b"<p>caf\xe9 <a href=next>on</a>", headers=headers))
    web = session(conceal=["acme", "alpha", KEY])
    assert web.read(URL).markdown == "café [on](https://[redacted].example:8443/team/[redacted]/next)"
    assert web.run("web.fetch", {"url": URL}).status == "ok" and len(given) == 2
    assert not any(word in pickle.dumps(given) for word in (b"acme", b"alpha", b"abcdef"))


@pytest.mark.parametrize("isolate", [False, True])
@pytest.mark.parametrize("by_header", [False, True])
def test_a_stub_leads_where_it_really_says(session, net, by_header, isolate):
    refresh = f"0; url=next?key={KEY}"
    stub = (
        reply("", headers={"Refresh": refresh})
        if by_header
        else reply(f'<meta http-equiv=refresh content="{refresh}">')
    )
    net.serve(f"{ACME}/docs/", stub).serve(f"{ACME}/docs/next?key={KEY}", reply("<p>Here"))
    page = session(headers={"X-Tenant": "acme"}, conceal=[KEY], isolate=isolate).read(f"{ACME}/docs/")
    assert (page.markdown, page.url) == ("Here", "https://[redacted].example/docs/next?key=[redacted]")


def test_a_secret_that_is_a_word_of_the_protocol_changes_nothing(session, net):
    web = session(headers={"X-Format": "html", "X-Kind": "challenge", "X-Wait": "3600"})
    assert web.read(net.serve(ACME, reply("<h1>Title</h1>")) and ACME).markdown == "# Title"
    net.serve(ACME, reply("", status=429, headers={"Retry-After": "3600", "CF-Mitigated": "challenge"}))
    with pytest.raises(HttpStatus) as caught:
        web.read(ACME)
    assert caught.value.retry_after == 3600 and caught.value.detail["verdict"]["product"] == "Cloudflare"


@pytest.mark.parametrize(
    ("concealed", "text"), [("acme", "on"), ("alpha", "on"), (KEY, f"[on]({ACME}:8443/team/alpha/next)")]
)
def test_a_receipt_with_a_scrubbed_url_verifies(session, net, concealed, text):
    result = session(network=net.serve(URL, reply("<a href=next>on</a>")), conceal=[concealed]).run(
        "web.fetch", {"url": URL}
    )
    checked = verify(result)
    assert result.output["derived"]["text"] == text and checked.ok and not checked.engine_changed


def test_a_receipt_whose_type_would_be_scrubbed_is_refused(session, net):
    result = session(network=net.serve(ACME, reply(json=1)), conceal=["json"]).run("web.fetch", {"url": ACME})
    assert result.refusal["detail"]["reason"] == "credential_echoed"


def test_a_host_that_holds_a_secret_replays(session, net, tmp_path):
    with RecordingNetwork(tmp_path / "run.json", net.serve(ACME, reply("hello"))) as recorder:
        session(network=recorder, conceal=["acme"]).get(ACME)
    assert "acme" not in (tmp_path / "run.json").read_text()
    assert session(network=ReplayNetwork(tmp_path / "run.json")).get(ACME).text == "hello"


def told(error):
    return repr(
        [traceback.format_exception_only(error), error.to_dict(), vars(error), dict(getattr(error, "headers", {}))]
    )


def test_a_responses_fields_are_raw_and_its_errors_are_not(session, net):
    net.serve(ACME, reply("no", status=500, headers={"X": KEY, KEY: "x", "Content-Type": f"text/{KEY}"}))
    response = session(conceal=[KEY, "acme"]).get(ACME)
    assert (response.url, response.headers["x"]) == (f"{ACME}/", KEY)
    for each in (response, pickle.loads(pickle.dumps(response)), copy.copy(response)):
        for method in (each.raise_for_status, each.json):
            with pytest.raises((HttpStatus, ResponseFormat)) as caught:
                method()
            assert "abcdef" not in told(caught.value) and "acme" not in told(caught.value) and each == response


def test_a_pickled_response_does_not_take_the_sessions_secrets_along(session, net):
    assert b"abcdef" not in pickle.dumps(session(network=net.serve(ACME, reply()), conceal=[KEY]).get(ACME))


@pytest.mark.parametrize(
    "act",
    [
        lambda web: web(ca_file=f"/nowhere/{KEY}"), lambda web: web(audit_file=f"/nowhere/{KEY}/audit"),
        lambda web: web(internal={KEY: "nonsense"}), lambda web: web(retries=KEY), lambda web: web(timeout=KEY),
        lambda web: web().read(ACME, select=f"{KEY}["), lambda web: web().read(ACME, requires=[KEY]),
        lambda web: web().crawl(f"{KEY}://x"), lambda web: web().get(ACME, max_bytes=KEY),
        lambda web: web().download(ACME, f"/nowhere/{KEY}"), lambda web: web().check(f"http://{KEY}.internal/"),
    ],
)  # fmt: skip
def test_no_method_shows_a_secret_in_its_error(session, act):
    with pytest.raises(Error) as caught:
        act(lambda **options: session(conceal=[KEY], **options))
    assert "abcdef" not in told(caught.value)


@pytest.mark.parametrize("padding", range(180, 200, 3))
def test_a_services_complaint_is_not_cut_inside_the_key(session, net, padding):
    net.serve("https://api.tavily.com/search", reply(json={"detail": f"{'x' * padding} {KEY}"}, status=400))
    with raises("http_status") as caught:
        session(search={"backend": "tavily"}, secrets={"TAVILY_API_KEY": KEY}).search("tides")
    assert "sk-" not in caught.value.message


def test_tags_and_allowed_hosts_are_scrubbed(session, net, tmp_path):
    web = session(conceal=["acme"], policy=Policy(["acme.example"]), audit_file=tmp_path / "audit")
    web.get(net.serve(ACME, redirect("")) and ACME, tags={"acme": tmp_path / "acme"})
    assert "acme" not in (tmp_path / "audit").read_text() + json.dumps(web.run("allowed_hosts").output)


def test_robots_txt_judges_the_real_path_whatever_its_size(session, net):
    rules = "User-agent: *\n" + "Disallow: /other\n" * 2000 + f"Disallow: /*{KEY}"
    net.serve(f"{ACME}/robots.txt", typed("text/plain", rules)).serve(f"{ACME}/*", reply("<p>x"))
    result = session(conceal=[KEY], isolate=True).run("fetch", {"url": f"{ACME}/?key={KEY}"})
    assert result.refusal["detail"]["reason"] == "robots_disallowed"


def test_a_urls_password_is_not_shown_where_an_error_quotes_the_server(session, net):
    net.serve(ACME, typed(f"application/{KEY}", b"x"))
    result = session().run("web.fetch", {"url": f"https://me:{KEY}@acme.example", "expected_format": "json"})
    assert result.error["kind"] == "ResponseFormat" and "abcdef" not in result.to_json()


def test_a_body_that_cannot_be_searched_for_secrets_is_not_recorded(session, net, tmp_path):
    net.serve(ACME, reply(f"sealed: {KEY[::-1]}", headers={"Content-Encoding": "backwards"}))
    with RecordingNetwork(tmp_path / "run.json", net) as recorder, raises("unsupported_coding"):
        session(network=recorder, conceal=[KEY]).get(ACME)
    assert "sealed" not in (tmp_path / "run.json").read_text()


def test_a_recording_keeps_the_words_without_which_it_could_not_be_read(session, net, tmp_path):
    body = gzip.compress(b"<h1>Title</h1>").ljust(1000, b"\0")
    net.serve(ACME, reply(body, headers={"Content-Type": "text/html", "Content-Encoding": "gzip", "X-Echo": "gzip"}))
    with RecordingNetwork(tmp_path / "run.json", net) as recorder:
        session(network=recorder, conceal=["1000", "gzip", "html"]).read(ACME)
    web = session(network=ReplayNetwork(tmp_path / "run.json"))
    assert web.read(ACME).markdown == "# Title" and web.get(ACME).headers["x-echo"].startswith("__secret_")


def test_a_secret_is_found_with_its_spaces_joined_and_as_an_operations_name(session, net):
    web = session(network=net.serve(ACME, reply("<p>two  words here")), conceal=["two  words here"])
    assert web.read(ACME).markdown == web.run("two  words here").operation == "[redacted]"
