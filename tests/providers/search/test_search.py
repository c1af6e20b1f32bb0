"""Each outcome is recorded from a scripted service and then replayed."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from pinned_http import Policy
from pinned_providers import verify
from pinned_providers.replay import RecordingNetwork, ReplayNetwork
from pinned_providers.testing import reply
from tests.support.helpers import DATA, SECRET, redirect, typed

LOCAL = "http://127.0.0.1:8888/searx"
URLS = {
    "searxng": f"{LOCAL}/search",
    "brave": "https://api.search.brave.com/res/v1/web/search",
    "tavily": "https://api.tavily.com/search",
}
SECRETS = {"BRAVE_API_KEY": SECRET, "TAVILY_API_KEY": SECRET, "search.web.instance_credential": f"Bearer {SECRET}"}


def asked(sent):
    return {name: value for name, [value] in parse_qs(urlsplit(sent.url).query).items()}


@pytest.fixture
def search(replayed, net):
    def run(backend, *answers, as_of=None, secrets=SECRETS, **fields):
        pages = iter(answers)
        net.serve(URLS[backend], lambda _: next(pages, searx()))
        settings = {"backend": backend, "instance_url": LOCAL if backend == "searxng" else None, "as_of": as_of}
        options = {
            "search": settings,
            "secrets": secrets,
            "policy": Policy(["a.example"]),
            "headers": {"X-Mine": "private"},
        }
        result = replayed("search.web", {"query": "cats", **fields}, **options)
        assert not result.output or (verify(result).ok and verify(result.capture()).ok)
        assert not any("x-mine" in sent.headers for sent in net.requests)
        return result

    return run


def searx(*results, failed=()):
    rows = [{"url": f"https://a.example/{row}"} if isinstance(row, int) else row for row in results]
    return reply(json={"results": rows, "unresponsive_engines": failed})


def brave(*numbers, more=False, **headers):
    results = [
        {"url": f"https://a.example/{n}", "title": "It&#x27;s", "description": "<strong>a</strong> &lt;b&gt;"}
        for n in numbers
    ]
    return reply(
        json={"type": "search", "query": {"more_results_available": more}, "web": {"results": results}}, headers=headers
    )


def brave_error(status, code, **headers):
    return reply(
        json={"type": "ErrorResponse", "error": {"code": code, "detail": "why"}}, status=status, headers=headers
    )


def test_a_real_searxng_answer(search, net):
    sample = (DATA / "searxng-response.json").read_bytes()
    results = search("searxng", typed("application/json", sample)).output["derived"]["results"]
    assert [hit["rank"] for hit in results] == list(range(1, len(results) + 1)) and len(results) > 1
    assert results[0]["url"] == json.loads(sample)["results"][0]["url"] and results[0]["taint"]["trust"] == "external"
    sent = net.requests[0]
    assert asked(sent) == {"q": "cats", "format": "json", "language": "en", "pageno": "1"}
    assert sent.headers["authorization"] == f"Bearer {SECRET}" and sent.headers["accept-language"]


def test_results_are_normalised_and_filtered_against_as_of(search):
    dates = ["2026-03-04T05:06:07", "2026-03-04T02:00:00.5+02:00", "2026-03-03T23:59:59Z", None, "soon"]
    rows = [{"url": f"https://a.example/{n}", "publishedDate": date} for n, date in enumerate(dates)]
    rows += [{"url": url} for url in (None, "javascript:x", "http://A.example/0/#again")]
    rows += [{"url": "https://me:pw@bücher.example", "title": " a < b\n& \x1b<div> ", "content": None, "engine": "e"}]
    derived = search("searxng", searx(*rows), as_of="2026-03-05T00:00:00Z", max_age_hours=24).output["derived"]
    assert [hit["published"] for hit in derived["results"]] == [
        "2026-03-04T05:06:07Z",
        "2026-03-04T00:00:00Z",
        None,
        None,
        None,
    ]
    assert (derived["dropped_by_recency"], derived["as_of"]) == (1, "2026-03-05T00:00:00Z")
    assert [derived["results"][-1][name] for name in ("url", "title", "engine")] == [
        "https://xn--bcher-kva.example/",
        "a < b & <div>",
        "e",
    ]


@pytest.mark.parametrize(
    ("backend", "pages", "count", "requests", "warns"),
    [
        ("searxng", [searx(1, 2), searx(2, 3), searx(4, 5, 6)], 5, 3, False),
        ("searxng", [searx(1, 2), searx(1, 2), searx(3)], 2, 2, False),
        ("searxng", [searx(1), reply(status=429)], 1, 2, True),
        ("searxng", [searx(*range(9), failed=[["e", "timeout"]])], 5, 1, True),
        ("searxng", [searx()], 0, 1, False),
        ("brave", [brave(1, 2, more=True), brave(2, 3)], 3, 2, False),
        ("brave", [brave(1, more=True, **{"X-RateLimit-Remaining": "0, 9", "X-RateLimit-Reset": "60, 9"})], 1, 1, True),
        ("brave", [reply(json={"type": "search", "web": None})], 0, 1, False),
        ("tavily", [reply(json={"query": "cats"})], 0, 1, False),
    ],
    ids=range(9),
)
def test_paging_and_empty_replies(search, net, backend, pages, count, requests, warns):
    derived = search(backend, *pages, limit=5).output["derived"]
    assert (len(derived["results"]), len(net.requests), bool(derived["warnings"])) == (count, requests, warns)
    assert len({sent.url for sent in net.requests}) == requests


@pytest.mark.parametrize(
    ("backend", "answer", "reason", "says"),
    [
        ("searxng", reply("<h1>Forbidden", status=403), "json_disabled", "search.formats"),
        ("searxng", reply("Too Many Requests", status=429), "rate_limited", "pass_ip"),
        ("searxng", reply(status=401), "bad_key", "instance_credential"),
        ("searxng", redirect("https://a.example/"), "http_status", "not followed"),
        ("searxng", reply(json={"error": "Invalid value"}, status=400), "http_status", "Invalid value"),
        ("searxng", reply("<html>"), "unexpected_format", "instance_url"),
        ("searxng", reply(json={"results": 1}), "unexpected_format", "results"),
        ("searxng", searx(failed=[["one", "CAPTCHA"], ["two", "timeout"]]), "engines_failed", "one (CAPTCHA), two"),
        ("brave", brave_error(422, "SUBSCRIPTION_TOKEN_INVALID"), "bad_key", "BRAVE_API_KEY"),
        ("brave", brave_error(422, "VALIDATION"), "http_status", "why"),
        (
            "brave",
            brave_error(429, "RATE_LIMITED", **{"X-RateLimit-Remaining": "0, 0", "X-RateLimit-Limit": "1, 0"}),
            "rate_limited",
            "1 s",
        ),
        ("brave", brave_error(429, "RATE_LIMITED", **{"X-RateLimit-Remaining": "1, 0"}), "quota_spent", "quota"),
        ("brave", brave_error(429, "QUOTA_LIMITED"), "quota_spent", "quota"),
        ("brave", reply(status=402), "quota_spent", "quota"),
        ("brave", reply(), "unexpected_format", "Brave"),
        ("tavily", reply(json={"detail": {"error": "no"}}, status=401), "bad_key", "TAVILY_API_KEY"),
        ("tavily", reply(status=429, headers={"Retry-After": "7"}), "rate_limited", "7 s"),
        *(("tavily", reply(status=status), "quota_spent", "limit") for status in (432, 433)),
        *(
            ("tavily", reply(json={"detail": said}, status=400), "http_status", "odd")
            for said in ("odd", ["odd"], {"error": "odd"})
        ),
    ],
    ids=range(22),
)
def test_errors(search, net, backend, answer, reason, says):
    error = search(backend, answer).error
    assert error["detail"]["reason"] == reason and says in error["message"] and len(net.requests) == 1


@pytest.mark.parametrize(
    ("backend", "fields", "reason"),
    [
        *((name, {"secrets": {}}, "unresolved_secret_ref") for name in ("brave", "tavily")),
        *(
            ("searxng", fields, "invalid_input")
            for fields in ({"query": " "}, {"limit": 51}, {"instance_url": LOCAL}, {"language": ""})
        ),
    ],
)
def test_refused_before_any_request(search, net, backend, fields, reason):
    assert search(backend, **fields).refusal["detail"]["reason"] == reason and not net.requests


@pytest.mark.parametrize(
    ("query", "sent"),
    [
        ("!!g cats", '"!!g" cats'),
        ("css :has selector <3", 'css ":has" selector "<3"'),
        ("min 1 2", '"min" 1 2'),
        ("random string", '"random" string'),
        ("random forest", "random forest"),
        ('"a != b" x <= y ::', '"a != b" x <= y ::'),
        ('"color: red !important now" !g', '"color: red" "!important now" "!g"'),
        ("max planck a<b c! &format=html", "max planck a<b c! &format=html"),
    ],
)
def test_the_query_stays_text(search, net, query, sent):
    search("searxng", query=query, language="ZH_hans")
    assert (asked(net.requests[0])["q"], asked(net.requests[0])["language"]) == (sent, "zh-CN")


def test_brave_and_tavily_requests(search, net, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", SECRET)
    [hit] = search("brave", brave(1), secrets={}, language="ja-JP", max_age_hours=48).output["derived"]["results"]
    assert (hit["title"], hit["snippet"], net.requests[0].headers["x-subscription-token"]) == ("It's", "a <b>", SECRET)
    assert (
        asked(net.requests[0]).items() >= {"search_lang": "jp", "freshness": "pw", "offset": "0", "count": "10"}.items()
    )
    row = {"url": "https://a.example/", "title": "t", "content": "c", "published_date": "Tue, 11 Mar 2025 17:00:00 GMT"}
    [hit] = search("tavily", reply(json={"results": [row]}), limit=50).output["derived"]["results"]
    assert hit["published"] == "2025-03-11T17:00:00Z" and json.loads(net.requests[1].body) == {
        "query": "cats",
        "max_results": 20,
        "include_published_date": True,
        "language": "en",
    }


def test_snippets_keep_a_query_string_and_scripts_keep_their_language(search, net):
    text = "see ?a=1&region=us&copy=2"
    for backend, data in (
        ("tavily", {"results": [{"url": LOCAL, "content": text}]}),
        ("brave", {"type": "search", "web": {"results": [{"url": LOCAL, "description": text}]}}),
    ):
        assert (
            search(backend, reply(json=data), language="zh-Hant-TW").output["derived"]["results"][0]["snippet"] == text
        )
    assert asked(net.requests[-1])["search_lang"] == "zh-hant"


@pytest.mark.parametrize(
    ("backend", "answer"),
    [
        (
            "tavily",
            reply(json={"detail": {"error": "Query is too long. Max query length is 400 characters."}}, status=400),
        ),
        (
            "brave",
            reply(
                json={"error": {"code": "VALIDATION", "meta": {"errors": [{"type": "string_too_long"}]}}}, status=422
            ),
        ),
    ],
)
def test_the_service_judges_a_querys_length(search, net, backend, answer):
    assert search(backend, answer, query="a " * 300).refusal["detail"]["reason"] == "query_too_long" and net.requests


def test_a_tavily_search_that_an_earlier_release_recorded_still_replays(session):
    network = ReplayNetwork(DATA / "tavily-recording-0.1.0.json")
    web = session(network=network, search={"backend": "tavily"}, secrets=SECRETS)
    assert [hit.url for hit in web.search("cats")] == ["https://a.example/"]


def test_hosted_backends_are_guarded_and_echoes_refused(session, net):
    web = session(search={"backend": "brave"}, secrets=SECRETS, network=net.dns("api.search.brave.com", "10.0.0.1"))
    assert web.run("search", {"query": "cats"}).refusal["detail"]["address_class"] == "private"
    web = session(
        search={"instance_url": LOCAL}, secrets=SECRETS, network=net.serve(URLS["searxng"], searx({"url": SECRET}))
    )
    assert web.run("search", {"query": "cats"}).refusal["detail"]["reason"] == "credential_echoed"
    assert web.run("get", {"url": URLS["searxng"]}).refusal["detail"]["address_class"] == "loopback"


@pytest.mark.parametrize(
    ("backend", "says"), [(None, "[search]"), ("none", "[search]"), ("bing", "searxng"), ("searxng", "instance_url")]
)
def test_no_usable_backend(session, backend, says):
    result = session(search={"backend": backend}).run("search.web", {"query": "cats"})
    assert says in (result.refusal or result.error)["message"]


PLUGIN = """
from pinned_providers.search import BackendRequest, Hit, HitPage

class Lines:
    base_url, secret = "https://lines.example/", "LINES_KEY"
    def request(self, query, secret):
        return BackendRequest("find", {"q": query.text, "key": secret})
    def parse(self, reply):
        return HitPage([Hit(url) for url in reply.body.decode().split()])
"""


def test_a_third_party_backend(session, net, tmp_path, monkeypatch):
    (tmp_path / "lines_backend.py").write_text(PLUGIN)
    (info := tmp_path / "lines-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: lines\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[pinned_http.search]\nlines = lines_backend:Lines\n")
    monkeypatch.syspath_prepend(tmp_path)
    net.serve("https://lines.example/find", reply("https://a.example/"))
    web = session(search={"backend": "lines"}, secrets={"LINES_KEY": SECRET})
    assert [(hit.url, hit.engine) for hit in web.search("cats")] == [("https://a.example/", "lines")]
    assert (
        web.run("web.fetch", {"url": "https://a.example/", "credential_ref": "LINES_KEY"}).refusal["code"]
        == "unresolved_secret_ref"
    )
    monkeypatch.setenv("LINES_KEY", SECRET)
    with RecordingNetwork(tmp_path / "run.json", net) as recorder:
        result = session(search={"backend": "lines"}, network=recorder).run("search.web", {"query": "cats"})
    assert result.status == "ok" and "0123456789" not in result.to_json() + (tmp_path / "run.json").read_text()
    net.serve("https://lines.example/find", reply(b"\xff"))
    assert "UnicodeDecodeError" in web.run("search.web", {"query": "cats"}).error["message"]


@pytest.mark.parametrize("whose", ["session", "call"])
@pytest.mark.parametrize(
    ("instance", "address", "secret", "sent"),
    [
        ("http://s.example", "10.0.0.5", "Bearer a-key", False), ("http://me:pw@s.example", "93.184.215.14", None, False),
        ("http://s.example", "10.0.0.5", None, True), ("http://s.example", "127.0.0.1", "Bearer a-key", True),
        ("http://s.example", "::1", "Bearer a-key", True), ("https://s.example", "10.0.0.5", "Bearer a-key", True),
    ],
)  # fmt: skip
def test_under_https_only_no_credential_crosses_a_network_in_the_clear(
    session, net, instance, address, secret, sent, whose
):
    net.dns("s.example", address).serve(f"{instance}/search", reply(json={"results": []}))
    policy = {"policy": Policy(https_only=True)}
    options = {"search": {"instance_url": instance}, "secrets": secret and {"search.web.instance_credential": secret}}
    web = session(**options, **policy if whose == "session" else {})
    result = web.run("search.web", {"query": "tides"}, **policy if whose == "call" else {})
    assert bool(net.connections) is sent and (
        result.status == "ok" if sent else result.refusal["detail"]["reason"] == "https_required"
    )
