import pytest

from pinned_providers.pages.site.robots import MAX_BYTES
from pinned_providers.testing import CLOSE, reply
from tests.support.helpers import redirect, typed

A = "https://a.example/"


def allowed(session, net, *steps, path="page", **options):
    net.serve(A + "*", reply("<p>x")).serve(A + "robots.txt", *steps)
    result = session(**options).run("fetch", {"url": A + path})
    assert result.status == "ok" or result.refusal["detail"]["reason"] == "robots_disallowed"
    return result.status == "ok"


@pytest.mark.parametrize(
    ("text", "agent", "expected"),
    [
        ("User-agent: mybot\nDisallow: /", "MyBot/1.0", False),
        ("User-agent: MyBot/2.0\nDisallow: /", "Mozilla/5.0 (compatible; MyBot/1.0; +https://b.example)", False),
        ("User-agent: mybot\nAllow: /\nUser-agent: *\nDisallow: /", "MyBot/1.0", True),
        ("User-agent: mybot\nDisallow:\n\nUser-agent: *\nDisallow: /", "MyBot", True),
        ("User-agent: pinned-http\nDisallow: /", "MyBot/1.0", False),
        *((f"User-agent: {name}\nDisallow: /", None, True) for name in ("pin", "http", "pinned-http2", "mybot", "")),
        ("User-agent: pin\nAllow: /\nUser-agent: *\nDisallow: /", None, False),
        ("user-agent : a\rSitemap: /s\rUSER-AGENT:PINNED-HTTP # us\rdisallow : /p*e$ # no", None, False),
        ("User-agent: *\nDisallow: /x\nUser-agent: b\nAllow: /\nUser-agent: *\nDisallow: /page", None, False),
        ("Disallow: /\nUser-agent: *\nDisallow: /\nAllow: /page", None, True),
    ],
)
def test_groups(session, net, text, agent, expected):
    assert allowed(session, net, typed("text/plain", text), headers=agent and {"User-Agent": agent}) is expected


def test_a_file_that_was_cut_off_allows_nothing(session, net):
    assert not allowed(session, net, typed("text/plain", "User-agent: *\nDisallow: /page")[:-15], CLOSE)


def test_the_size_limit_cuts_at_a_line(session, net):
    text = "User-agent: *\nDisallow: /\n".ljust(MAX_BYTES - len("\nAllow: /"), "#") + "\nAllow: /public\n"
    assert not allowed(session, net, typed("text/plain", text))


def test_its_redirects_are_followed_whatever_the_sessions_limit(session, net):
    net.serve("https://b.example/r", typed("text/plain", "User-agent: *\nDisallow: /"))
    assert not allowed(session, net, redirect("https://b.example/r"), max_redirects=0)


def test_many_agents_before_many_rules(session, net):
    text = "".join(f"User-agent: b{n}\n" for n in range(14_000)) + "User-agent: *\n"
    text += "".join(f"Disallow: /p{n}\n" for n in range(14_000))
    assert not allowed(session, net, typed("text/plain", text), path="p13999", isolate=True)


@pytest.mark.parametrize(
    ("rules", "path", "expected"),
    [
        ("Disallow: /a\nAllow: /a/b", "a/bc", True), ("Allow: /a\nDisallow: /a/b", "a/bc", False),
        ("Disallow: /a\nAllow: /a", "a", True), ("Disallow: /A", "a", True), ("Disallow: /*.pdf$", "x.pdf", False),
        ("Disallow: /*.pdf$", "x.pdf?y", True), ("Disallow: /a*a$", "a", True), ("Disallow: /*b*c", "cb", True),
        ("Disallow: /*?s=", "x?s=1", False), ("Disallow: /é", "%c3%a9", False), ("Disallow: /%7Ea", "~a", False),
        ("Disallow: /a%2Fb", "a/b", True), ("Disallow: /a%2fb", "a%2Fb", False), ("Disallow: /a%2A", "ab", True),
        ("Disallow: /a%3Fb", "a?b", True), ("Disallow: /a?b", "a%3Fb", True), ("Disallow: /a%3fb", "a%3Fb", False),
        ("Disallow: /a$b", "a$b", False), ("Disallow: /a b", "a%20b", False), ("Disallow: /$", "", False),
        ("Disallow: /\nAllow: /d/index.html", "d/", True), ("Disallow: /\nAllow: /d/index.html", "d/x", False),
        ("Disallow: /", "robots.txt", True), ("Dissallow /a", "a", False), ("Crawl-delay: nan\nDisallow:", "a", True),
    ],
)  # fmt: skip
def test_paths(session, net, rules, path, expected):
    text = typed("text/plain", f"User-agent: *\n{rules}")
    assert allowed(session, net, text, path=path) is expected


def test_matching_ends_by_the_deadline(session, net):
    net.serve(A + "robots.txt", typed("text/plain", "User-agent: *\n" + "Disallow: /*aab\n" * 30_000))
    web = session()
    web.run("fetch", {"url": A})
    assert web.run("fetch", {"url": A + "a" * 60_000}, timeout=0.02).error["kind"] == "Timeout"
    assert len(net.requests) == 2


def test_a_kept_file_binds_a_call_as_if_it_had_fetched_it(session, net):
    net.dns("a.example", "10.0.0.1").serve(A + "*", reply("<p>x")).serve(
        A + "robots.txt", redirect("https://b.example/r")
    )
    web = session(network=net.serve("https://b.example/r", reply(b"")), internal={"a.example": "10.0.0.0/8"})
    for _ in range(2):
        refusal = web.run("fetch", {"url": A}).refusal
        assert refusal["detail"]["reason"] == "redirect_to_internal" and "ignore_robots" in refusal["message"]
    assert len(net.requests) == 2 and next(iter(web.read_many([A], ignore_robots=True))).page


def test_a_file_from_inside_does_not_answer_a_call_that_has_been_public(session, net):
    net.dns("a.example", "10.0.0.1").serve(A + "robots.txt", typed("text/plain", "User-agent: *\nDisallow: /x"))
    web = session(network=net.serve("https://b.example/x", redirect(A + "x")), internal={"a.example": "10.0.0.0/8"})
    reasons = [web.run("fetch", {"url": url}).refusal["detail"]["reason"] for url in (A + "x", "https://b.example/x")]
    assert reasons == ["robots_disallowed", "redirect_to_internal"]
