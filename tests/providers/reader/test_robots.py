import pytest

from pinned_providers.pages.robots import MAX_BYTES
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
