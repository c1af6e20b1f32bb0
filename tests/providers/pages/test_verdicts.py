import gzip
import json

import pytest

from pinned_http import ConfigError, HttpStatus
from pinned_providers import extract
from pinned_providers.testing import reply
from tests.support.helpers import corpus

A = "https://a.example/"
LONG = "<p>" + "A captcha asks you to enable JavaScript. Just a moment... Access denied. " * 40


@pytest.mark.parametrize(
    ("status", "headers", "html", "kind", "product"),
    [
        (403, {"cf-mitigated": "challenge"}, LONG, "challenge", "Cloudflare"),
        (200, {}, "<script>window._cf_chl_opt={}</script>", "challenge", "Cloudflare"),
        (403, {}, "<title>Attention Required! | Cloudflare</title>", "blocked", "Cloudflare"),
        (202, {"x-amzn-waf-action": "challenge"}, "", "challenge", "AWS WAF"),
        (429, {"x-vercel-mitigated": "challenge"}, "", "challenge", "Vercel"),
        (403, {"x-vercel-mitigated": "deny"}, "", "blocked", "Vercel"),
        (200, {}, "<script id='anubis_challenge'>{}</script><p>Un instant", "challenge", "Anubis"),
        (200, {}, "<img src=/.within.website/x/cmd/anubis/static/img/reject.webp><p>Oh noes!", "blocked", "Anubis"),
        (403, {}, "<title>Access Denied</title>Reference&#32;&#35;18&#46;1", "blocked", "Akamai"),
        (200, {}, "<div id=sec-if-cpt-container></div>", "challenge", "Akamai"),
        (
            403,
            {"server": "cloudflare"},
            "<script>var dd={host:'geo.captcha-delivery.com'}</script>",
            "challenge",
            "DataDome",
        ),
        (200, {}, "<title>Request Rejected</title>The requested URL was rejected.", "blocked", "F5"),
        (200, {}, "<script>window['bobcmn']='/TSPD/'</script>", "challenge", "F5"),
        (200, {}, "<iframe src=x>Incapsula incident ID: 1</iframe>", "blocked", "Imperva"),
        (200, {}, "<script src=/_Incapsula_Resource?a></script>", "challenge", "Imperva"),
        (200, {}, '<div id="px-captcha"></div>Press and hold', "challenge", "HUMAN"),
        (403, {"cf-ray": "1"}, "<p>No", "blocked", "Cloudflare"),
        (429, {}, "<p>Slow down", "rate_limited", None),
        (200, {}, "<nav><a href=/>Home</a></nav><p>Loading…</p><script src=x></script>", "needs_javascript", None),
        (200, {}, "<h1>Shop</h1><div id='root'> </div><script src=x></script>", "needs_javascript", None),
        (
            200,
            {},
            "<h1>Shop</h1><noscript>Please enable JavaScript</noscript><script src=x></script>",
            "needs_javascript",
            None,
        ),
        (200, {}, "<div id=root></div><script src=x></script>", "needs_javascript", None),
        (200, {}, "<p> </p>", "empty", None),
        (200, {}, "", "empty", None),
        (200, {"server": "cloudflare", "x-datadome": "protected"}, LONG + "<div id='px-captcha'>", "ok", None),
        (200, {"cf-ray": "1"}, "<p>Solve the captcha<script src=/cdn-cgi/challenge-platform/x></script>", "ok", None),
        (200, {}, "<p>Look for <code>_cf_chl_opt</code> in the page.", "ok", None),
    ],
    ids=range(27),
)
def test_verdicts(session, net, status, headers, html, kind, product):
    web = session(network=net.serve(A, reply(html, status=status, headers=headers)))
    verdict = web.run("read_page", {"url": A}).output["verdict"]
    assert (verdict["kind"], verdict["product"], bool(verdict["evidence"])) == (kind, product, kind != "ok")
    assert (web.run("web.fetch", {"url": A}).status == "error") == (kind in ("challenge", "blocked", "rate_limited"))
    if status >= 300:
        with pytest.raises(HttpStatus) as caught:
            web.read(A)
        assert caught.value.detail["verdict"]["kind"] == kind


def test_success_selectors():
    html = "<title>Just a moment...</title><p data-price=1>A song of that name"
    assert extract(html, A, success_selectors=["#no", "p[data-price]"]).verdict.ok
    assert extract(html, A, success_selectors="#no").verdict.kind == "challenge"
    assert extract("<p>Text", A, success_selectors=["#no"]).verdict.kind == "empty"
    with pytest.raises(ConfigError, match="not a CSS selector"):
        extract(html, A, success_selectors=["p["])


def test_of_the_sample_pages_only_the_challenge_is_called_one():
    with gzip.open(corpus("pages.jsonl.gz")) as file:
        pages = map(json.loads, file)
        assert [page["id"] for page in pages if extract(page["html"], page["url"]).verdict.turned_away] == ["0551"]
