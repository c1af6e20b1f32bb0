import html
import itertools
import json
from base64 import b64encode
from urllib.parse import quote

import pytest

from pinned_http import ConfigError, Policy
from pinned_providers import Session
from pinned_providers.testing import reply
from tests.support.helpers import SECRET, redirect, typed

A, B = "https://a.example/", "https://b.example/"
CREDENTIALS = {"A.example.": {"Authorization": f"Bearer {SECRET}", "Accept": "text/plain"}}


def test_host_credentials_go_to_that_host_over_https_on_port_443_only(session, net):
    chain = [B, A, "https://a.example:8443/", "http://a.example/", "https://sub.a.example/", "https://a.example./end"]
    for here, there in itertools.pairwise(chain):
        net.serve(here, redirect(there))
    session(credentials=CREDENTIALS).get(B)
    assert ["authorization" in sent.headers for sent in net.requests] == [False, True, False, False, False, True]


def test_host_credentials_for_another_port_go_to_that_port_alone(session, net):
    web = session(credentials={"a.example:8443": {"X-Key": "for 8443"}, "a.example:443": {"X-Key": "for 443"}})
    for url in ("https://a.example:8443/", A, "https://a.example:9443/", "http://a.example:8443/"):
        net.serve(url, reply())
        web.get(url)
    assert [sent.headers.get("x-key") for sent in net.requests] == ["for 8443", "for 443", None, None]


def test_a_callers_header_wins_and_the_rest_stay(session, net):
    net.serve(A, reply())
    session(credentials=CREDENTIALS, headers={"X-A": "1", "X-B": "1"}).get(
        A, headers={"AUTHORIZATION": "mine", "x-a": "2"}
    )
    assert [net.requests[0].headers[name] for name in ("authorization", "accept", "x-a", "x-b")] == [
        "mine",
        "text/plain",
        "2",
        "1",
    ]


@pytest.mark.parametrize(
    "key",
    ["https://a.example", "a.example:*", "a.example:70000", "*.example", "*", "", "a.example/x", "[x]", "hush@x@a"],
)
def test_a_key_names_one_host(key):
    with pytest.raises(ConfigError, match="name one host") as caught:
        Session(credentials={key: {"X-Key": SECRET}})
    assert "hush" not in caught.value.message and repr(key.rpartition("@")[2]) in caught.value.message


@pytest.mark.parametrize(
    "table",
    [
        {"a.example": {"X": f"{SECRET}\n1"}},
        {"a.example": SECRET},
        {"a.example": {"Host": "b"}},
        {"a.example:80": {"X": SECRET}},
        {"a.example": {}, "A.example": {}},
    ],
)
def test_bad_tables_do_not_show_the_secret(table):
    with pytest.raises(ConfigError, match=r"credentials for a\.example") as caught:
        Session(credentials=table)
    assert SECRET not in caught.value.message


def test_an_address_can_have_credentials(session, net):
    net.serve("https://[2606:4700::1]/", reply())
    session(credentials={"[2606:4700:0::1]": {"X-Key": SECRET}}).get("https://[2606:4700::1]/")
    assert net.requests[0].headers["x-key"] == SECRET


def test_userinfo_is_sent_as_basic_and_never_reported(session, net):
    net.serve(A, redirect("/next")).serve(A + "next", reply())
    web = session()
    response = web.get("https://m%C3%A9:p%40ss@a.example/")
    assert {sent.headers["authorization"] for sent in net.requests} == {
        "Basic " + b64encode("mé:p@ss".encode()).decode()
    }
    assert "@" not in f"{response!r} {response.url} {response.history[0].url} {web.egress}"


ECHOES = {
    "plain": SECRET,
    "upper case": SECRET.upper(),
    "in a URL": quote(SECRET, safe=""),
    "in JSON": json.dumps(SECRET).replace("/", "\\/").replace("+", "\\u002B"),
    "in HTML": html.escape(SECRET).replace("/", "&#x2F;").replace("+", "&#43;"),
    "in base64": b64encode(SECRET.encode()).decode(),
}


@pytest.mark.parametrize("name", ECHOES)
def test_an_echo_is_scrubbed_for_agents_and_refused_by_web_fetch(session, net, name):
    web = session(credentials=CREDENTIALS, network=net.serve(A, typed("text/plain", f"you sent {ECHOES[name]}.")))
    for text in (web.read(A).markdown, web.run("get", {"url": A}).output["body"]):
        assert text.startswith("you sent ") and "[redacted]" in text and "0123456789" not in text
    result = web.run("web.fetch", {"url": A})
    assert result.refusal["detail"]["reason"] == "credential_echoed" and "0123456789" not in result.to_json()


@pytest.mark.parametrize(
    ("options", "url", "echo", "left"),
    [
        ({}, "https://me:hunter2@a.example/", "hunter2 me", "[redacted] me"),
        ({}, "https://apikey123456:X@a.example/", "apikey123456 X", "[redacted] X"),
        ({"headers": {"Cookie": "a=1; sid=0123456789ab"}}, A, "0123456789ab a=1", "[redacted] a=1"),
        ({"headers": {"X-Pin": "4711"}}, A, "4711 147110", "[redacted] 147110"),
        ({"headers": {"X-Version": "1"}}, A, "1", "1"),
        ({"credentials": CREDENTIALS}, A, "text/plain Bearer", "text/plain Bearer"),
    ],
)
def test_what_counts_as_an_echo(session, net, options, url, echo, left):
    assert session(network=net.serve(A, typed("text/plain", echo)), **options).read(url).markdown == left


@pytest.mark.parametrize("operation", ["web.fetch", "web.extract", "get", "read_page", "fetch"])
@pytest.mark.parametrize("location", ["/end?key={}", "https://{}.b.example/", "https://{}.localhost/", "{}://x"])
def test_an_echo_in_a_redirect_or_header_is_in_no_result(session, net, tmp_path, operation, location):
    key = "key0123456789abcdef"
    page = reply('<title>t</title><a href="#x">here</a>', headers={"ETag": key, "Content-Type": f"text/html; k={key}"})
    net.serve(A, redirect(location.format(key))).serve(A + "end", page).serve(f"https://{key}.b.example/", page)
    web = session(credentials={"a.example": {"X-Key": key}}, audit_file=tmp_path / "audit")
    assert key not in web.run(operation, {"url": A}).to_json() + (tmp_path / "audit").read_text() + str(web.egress)


def cookies_sent(session, net, set_cookie, target, start="https://a.example/dir/start", **options):
    lines = [("Location", target), *(("Set-Cookie", line) for line in set_cookie)]
    net.serve(start, reply(status=302, headers=lines)).serve(target, reply())
    session().get(start, **options)
    return net.requests[-1].headers.get("cookie")


@pytest.mark.parametrize(
    ("set_cookie", "target", "sent"),
    [
        (["a=1"], A + "dir/x", "a=1"),
        (["a=1"], A + "dir", "a=1"),
        (["a=1"], A + "directory", None),
        (["a=1; Path=relative"], A + "x", None),
        (["a=1; path=/", " b = x=y ; Path=/dir/"], A + "dir/x", "b=x=y; a=1"),
        (["a=1; Path=/; Domain=example"], B, None),
        (["a=1; Path=/; Domain=a.example"], "https://sub.a.example/", None),
        (["a=1; Path=/; Secure", "b=2; Path=/"], "http://a.example/", "b=2"),
        (["a=1; Secure", "a=2; Secure"], A + "dir/x", "a=2"),
        (
            ["a=1", "a=; Max-Age=0", "b=1; Max-Age=-1", "c=1; Max-Age=10; Expires=1 Jan 1990 00:00 GMT"],
            A + "dir/",
            "c=1",
        ),
        (["a=1; Expires=Thu, 01-Jan-1970 00:00:01 GMT", "b=1; Expires=never"], A + "dir/", "b=1"),
        (
            ["a=1; Expires=Fri, 01 Jan 2999 00:00:00 GMT", "b=1; Expires=1 Jan 99999999999 00:00 GMT"],
            A + "dir/",
            "a=1; b=1",
        ),
        (["novalue", "=noname", "a=\x01", "big=" + "x" * 4093], A + "dir/", None),
        ([f"c{n}=1" for n in range(60)], A + "dir/", "; ".join(f"c{n}=1" for n in range(50))),
        ([f"{n}=" + "x" * 4094 for n in range(5)], A + "dir/", "; ".join(f"{n}=" + "x" * 4094 for n in range(4))),
    ],
    ids=range(15),
)
def test_cookies_of_one_chain(session, net, set_cookie, target, sent):
    assert cookies_sent(session, net, set_cookie, target) == sent


def test_http_cannot_set_a_secure_cookie(session, net):
    assert cookies_sent(session, net, ["a=1; Secure", "b=2"], A, start="http://a.example/start") == "b=2"


def test_the_chains_cookies_join_the_callers(session, net):
    assert cookies_sent(session, net, ["a=new"], A + "dir/", headers={"Cookie": "a=old; b=2"}) == "b=2; a=new"


def test_a_cookie_gate_opens_and_the_cookie_is_then_forgotten(session, net):
    net.serve(A, lambda sent: reply("ok") if "cookie" in sent.headers else redirect(A, Set_Cookie="seen=1"))
    web = session()
    assert [len(web.get(A).history) for _ in range(2)] == [1, 1]


TOOLS = {
    "get": {}, "request": {"method": "POST"}, "read_page": {}, "fetch": {}, "find_pages": {"words": "tides"},
    "web.fetch": {}, "web.extract": {},
}  # fmt: skip


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("policy", [None, Policy(["*"]), Policy(deny_hosts=["b.example"])])
def test_a_key_in_the_sessions_headers_goes_to_no_host_that_run_input_names(session, net, tool, policy):
    web = session(network=net.serve(A, reply("hello")), headers={"X-Key": SECRET}, policy=policy)
    refusal = web.run(tool, {"url": A, **TOOLS[tool]}).refusal
    assert refusal["detail"]["reason"] == "unbound_secret" and not net.lookups
    assert all(word in refusal["message"] for word in ("X-Key", "credentials", "allow_hosts"))


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize(
    ("options", "call"),
    [
        ({"headers": {"X-Key": SECRET}, "policy": Policy(["a.example"])}, {}),
        ({"headers": {"X-Key": SECRET}}, {"policy": Policy(["a.example"])}),
        ({"headers": {"X-Key": SECRET}, "forward_headers": ["X-Key"]}, {}),
        ({"credentials": {"a.example": {"X-Key": SECRET}}, "headers": {"Referer": B}}, {}),
    ],
)
def test_once_the_key_is_bound_run_input_may_use_it(session, net, tool, options, call):
    web = session(network=net.serve(A, reply("<h1>Tides</h1><p>The tide comes in.")), **options)
    assert web.run(tool, {"url": A, **TOOLS[tool]}, **call).status == "ok"
    assert next(sent for sent in net.requests if sent.url == A).headers["x-key"] == SECRET


@pytest.mark.parametrize("header", ["authorization", "User-Agent", "Referer"])
def test_a_named_secret_needs_an_allowlist(session, net, header):
    web = session(network=net.serve(A, reply("hello")), secrets={"key": SECRET})
    asked = {"url": A, "credential_ref": "key", "credential_header": header}
    refusal = web.run("web.fetch", asked).refusal
    assert refusal["detail"]["reason"] == "unbound_secret" and "allow_hosts" in refusal["message"] and not net.lookups
    assert web.run("web.fetch", asked, policy=Policy(["a.example"])).status == "ok"
    assert net.requests[0].headers[header] == SECRET
