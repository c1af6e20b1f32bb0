import pytest

from pinned_http import ConnectError, Policy
from pinned_providers.testing import CLOSE, reply
from tests.support.helpers import SECRET, redirect, typed

A, B = "https://a.example/", "https://b.example/"


@pytest.mark.parametrize(("tool", "field"), [("get", "body"), ("read_page", "text"), ("fetch", "text")])
def test_paging_gives_all_of_the_scrubbed_text(session, net, tool, field):
    text = "é" * 99_990 + SECRET + "z" * 110_000
    web = session(network=net.serve(A, typed("text/plain", text)), secrets={"k": SECRET})
    parts, start = [], 0
    while start is not None:
        output = web.run(tool, {"url": A, "start_index": start, "max_length": 999_999}).output
        parts.append(output[field])
        start = output["next_start_index"]
        assert output["truncated"] == (start is not None)
    assert "".join(parts) == text.replace(SECRET, "[redacted]") and max(map(len, parts)) == 100_000


@pytest.mark.parametrize("steps", [[typed("text/plain", "x" * (5 * 2**20 + 1))], [reply("part of it")[:-1], CLOSE]])
def test_a_body_that_is_not_whole_says_so(session, net, steps):
    output = session(network=net.serve(A, *steps)).run("get", {"url": A, "start_index": 5 * 2**20 - 1}).output
    assert (output["truncated"], output["next_start_index"]) == (True, None)


def test_request(session, net):
    web = session(network=net.serve(A, lambda sent: typed(sent.headers["content-type"], sent.body, status=409)))
    fields = {"method": "PATCH", "url": A, "body": "é", "content_type": "text/plain; charset=utf-8"}
    assert web.run("request", fields).output == {
        "url": A, "status": 409, "content_type": fields["content_type"], "body": "é",
        "truncated": False, "next_start_index": None,
    }  # fmt: skip
    for bad in ({"method": "TRACE"}, {"start_index": 1}, {"content_type": "a\r\nb: c"}):
        assert web.run("request", fields | bad).status == "refused"
    assert len(net.requests) == 1


def test_read_page_and_binary_bodies(session, net):
    net.serve(A, reply("<title>T</title><p>See <a href=/x>this</a>")).serve(A + "x", typed("image/png", b"\x89PNG\0"))
    output = session().run("read_page", {"url": A}).output
    assert (output["title"], output["links"], output["verdict"]["kind"]) == (
        "T",
        [{"url": A + "x", "text": "this"}],
        "ok",
    )
    assert session().run("get", {"url": A + "x"}).output["body"] == "[binary content: image/png, 5 bytes]"


def test_allowed_hosts(session):
    assert session().run("allowed_hosts").output["hosts"] == ["*:*"]
    assert session(policy=Policy(["a.example"])).run("allowed_hosts").output["hosts"] == ["a.example"]


@pytest.mark.parametrize(
    ("robots", "allowed"),
    [
        (typed("text/plain", "\ufeffUser-agent: *\r\nDisallow: /"), False),
        (typed("text/plain", "User-agent: pinned-http\nAllow: /\n\nUser-agent: *\nDisallow: /"), True),
        *((reply(status=status), status == 404) for status in (401, 403, 404, 503)),
        (redirect("/robots.txt"), True),
    ],
    ids=range(7),
)
def test_fetch_asks_robots_txt_on_every_hop(session, net, robots, allowed):
    net.serve(A, redirect(B)).serve(B, reply("<h1>Hi</h1>")).serve(B + "robots.txt", robots)
    result = session().run("fetch", {"url": A})
    assert (B in [sent.url for sent in net.requests]) == allowed
    assert result.output["text"] == "# Hi" if allowed else result.refusal["detail"]["reason"] == "robots_disallowed"
    assert session(ignore_robots=True).run("fetch", {"url": A, "raw": True}).output["text"] == "<h1>Hi</h1>"


def test_fetch_failures(session, net):
    net.serve(A, reply(status=500)).dns("b.example", "93.184.215.15").fail("93.184.215.15", ConnectError("no"))
    assert [session().run("fetch", {"url": url}).error["kind"] for url in (A, B)] == ["HttpStatus", "ConnectError"]
