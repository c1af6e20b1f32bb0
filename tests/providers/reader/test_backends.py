"""Choosing a backend, escalating, and variants. The real browser is tested under tests/sealed."""

import json
from dataclasses import replace

import pytest

from pinned_http import ConfigError, Policy
from pinned_providers import extract
from pinned_providers.pages.page import Extracted
from pinned_providers.reader import backends
from pinned_providers.reader.received import Fetched
from pinned_providers.testing import reply
from tests.support.helpers import SECRET, raises

A, TAVILY = "https://a.example/", "https://api.tavily.com/extract"
SHELL = reply("<div id=root></div><script src=x></script>")


@pytest.fixture
def rendered(monkeypatch):
    """Puts a stand-in for the browser behind one that is not installed, and lists what it is given."""
    urls = []

    async def read(reader, call, step, reading):
        urls.append(str(step.url))
        return Fetched(step.url, {}, Extracted(extract("<p>Built", step.url)))

    local, browser, _, tavily = backends.BACKENDS
    absent, ready = (
        replace(browser, missing=lambda _: "x"),
        replace(browser, name="stand-in", missing=lambda _: None, read=read),
    )
    monkeypatch.setattr(backends, "BACKENDS", [local, absent, ready, tavily])
    return urls


@pytest.mark.parametrize(
    ("answer", "options", "attempts"),
    [
        (SHELL, {}, ["local needs_javascript"]),
        (SHELL, {"render": "auto"}, ["local needs_javascript", "stand-in ok"]),
        (reply(""), {"render": "auto"}, ["local empty", "stand-in ok"]),
        (reply("<p>Text"), {"render": "auto"}, ["local ok"]),
        (reply("<title>Just a moment...</title>"), {"render": "auto", "try_variants": True}, ["local challenge"]),
        (SHELL, {"render": "always"}, ["stand-in ok"]),
        (SHELL, {"requires": ["screenshot"]}, ["stand-in ok"]),
    ],
    ids=range(7),
)
def test_escalation(session, net, rendered, answer, options, attempts):
    page = session(network=net.serve(A, answer)).read(A, **options)
    assert [f"{attempt['backend']} {attempt['outcome']}" for attempt in page.trace["attempts"]] == attempts


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("https://inside.example/", "private_or_internal_address"),
        ("https://denied.example/", "host_denied"),
        ("https://me:pw@a.example/", "credentialed_hand_off"),
        (f"https://a.example/?key={SECRET}", "credentialed_hand_off"),
    ],
)
def test_every_url_is_vetted_before_it_is_handed_on(session, net, rendered, url, reason):
    net.dns("inside.example", "10.0.0.1").serve(A, SHELL).serve(TAVILY, reply(json={}))
    web = session(
        policy=Policy(deny_hosts=["denied.example"]), extract_backend="tavily", secrets={"TAVILY_API_KEY": SECRET}
    )
    with raises(reason):
        web.read(url, render="always")
    assert web.run("web.extract", {"url": url}).refusal["detail"]["reason"] == reason
    assert not rendered and not net.connections


def test_when_none_fits_the_error_says_what_to_install(session, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("pinned_providers.reader.browser.backend.find_spec", lambda _: None)
    with raises("backend_unavailable") as caught:
        session().read(A, render="always")
    assert "pinned-http[browser] and Chromium" in caught.value.message
    for options in ({"render": True}, {"requires": ["magic"]}):
        with pytest.raises(ConfigError):
            session().read(A, **options)


def test_variants_are_guarded_traced_and_carry_no_credential(session, net):
    net.serve(A + "p", reply(status=404)).dns("www.a.example", "10.0.0.1").serve(
        "https://m.a.example/p?q", reply("<p>Mobile")
    )
    web = session(headers={"X-Key": SECRET, "Accept-Language": "de"})
    page = web.read("https://me:pw@a.example/p?q", try_variants=True)
    assert page.markdown == "Mobile" and set(net.requests[-1].headers) == {
        "host",
        "user-agent",
        "accept",
        "accept-encoding",
        "accept-language",
    }
    assert [attempt["outcome"] for attempt in page.trace["attempts"]] == [
        "http_status",
        "private_or_internal_address",
        "ok",
    ]
    with raises("http_status") as caught:
        session(policy=Policy(["a.example"])).read(A + "p", try_variants=True)
    assert [attempt["outcome"] for attempt in caught.value.detail["attempts"][1:]] == ["host_not_allowed"] * 2


def test_web_extract_locally_or_not_at_all(session, net):
    net.serve(A, reply("<h1>Hi</h1>"))
    assert session().run("web.extract", {"url": A}).output["derived"]["text"] == "# Hi"
    for name, says in (("none", "[extract]"), ("tavily", "TAVILY_API_KEY")):
        assert says in session(extract_backend=name).run("web.extract", {"url": A}).refusal["message"]


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (reply(json={"results": [{"url": A, "raw_content": "# Hi"}], "failed_results": []}), "# Hi"),
        (
            reply(json={"results": [], "failed_results": [{"url": A, "error": "Failed to fetch url"}]}),
            "extraction_failed",
        ),
        (reply(json={}), "extraction_failed"),
        (reply(json={"detail": {"error": "no"}}, status=401), "bad_key"),
    ],
    ids=range(4),
)
def test_web_extract_through_tavily(replayed, net, answer, outcome):
    net.dns("a.example", "93.184.215.14").serve(TAVILY, answer)
    options = {"extract_backend": "tavily", "secrets": {"TAVILY_API_KEY": SECRET}, "policy": Policy(["a.example"])}
    result = replayed("web.extract", {"url": A + "#private"}, **options)
    assert (result.output["derived"]["text"] if result.output else result.error["detail"]["reason"]) == outcome
    [sent] = net.requests
    assert (json.loads(sent.body)["urls"], sent.headers["authorization"]) == ([A], f"Bearer {SECRET}")
