import io

import pytest

from pinned_http import Policy, Refused
from pinned_providers.testing import reply
from tests.support.helpers import SECRET, raises, redirect

A, B = "https://a.example/", "https://b.example/"


@pytest.mark.parametrize(
    ("method", "status", "then"),
    [
        *(("POST", status, "GET") for status in (301, 302, 303)),
        *(("POST", status, "POST") for status in (307, 308)),
        *(("PUT", 301, "PUT"), ("PUT", 302, "PUT"), ("PUT", 303, "GET"), ("post", 302, "GET"), ("HEAD", 303, "HEAD")),
    ],
)
def test_method_and_body(session, net, method, status, then):
    net.serve(A, redirect("/next", status)).serve(A + "next", reply())
    response = session().request(method, A, json={"a": 1}, headers={"Accept": "x/y"})
    last, kept = net.requests[-1], then != "GET"
    assert (last.method, last.body, "content-type" in last.headers) == (then, b'{"a":1}' if kept else b"", kept)
    assert last.headers["accept"] == "x/y"
    assert (response.url, [(r.status_code, r.url) for r in response.history]) == (A + "next", [(status, A)])


def test_a_streamed_body_is_dropped_by_a_303(session, net):
    net.serve(A, redirect(B, 303)).serve(B, reply())
    session().post(A, data=iter([b"abc"]), body_length=3)
    assert "content-length" not in net.requests[1].headers


@pytest.mark.parametrize(("hosts", "sent"), [(None, False), (["*"], False), (["*.example"], True)])
def test_a_body_crosses_origins_only_under_an_allowlist(session, net, hosts, sent):
    net.serve(A, redirect(B, 307)).serve(B, reply())
    if sent:
        session(policy=Policy(hosts)).post(A, data=b"body")
        assert net.requests[1].body == b"body"
    else:
        with raises("cross_origin_body_redirect"):
            session(policy=Policy(hosts)).post(A, data=b"body")
        assert net.lookups == ["a.example"]


def test_a_file_is_sent_again_and_an_iterator_cannot_be(session, net):
    net.serve(A, redirect("/next", 307)).serve(A + "next", reply())
    file = io.BytesIO(b"skip body")
    file.seek(5)
    session().post(A, data=file)
    assert [sent.body for sent in net.requests] == [b"body", b"body"]
    with raises("unrepeatable_body"):
        session().post(A, data=iter([b"body"]))


@pytest.mark.parametrize(
    ("location", "url"),
    [
        ("/café".encode().decode("latin-1"), A + "caf%C3%A9#top"),
        ("/caf\xe9", A + "caf%E9#top"),
        ("/a b?c d", A + "a%20b?c%20d#top"),
        ("/a%2Fb#own", A + "a%2Fb#own"),
        ("https://user:pw@b.example", B + "#top"),
        ("//bücher.example".encode().decode("latin-1"), "https://xn--bcher-kva.example/#top"),
    ],
)
def test_locations(session, net, location, url):
    net.serve(A, redirect(location)).serve(url, reply("ok"))
    response = session().get(A + "#top")
    assert (response.url, response.text) == (url, "ok") and "authorization" not in net.requests[1].headers


@pytest.mark.parametrize(
    ("location", "reason", "code"),
    [
        ("file:///etc/passwd", "unsupported_redirect_scheme", "unsupported_redirect_scheme"),
        ("http://127.0.0.1/", "private_or_internal_address", "provider_declined"),
        ("http://inside.example/", "private_or_internal_address", "provider_declined"),
        ("https://fixture.invalid./article", "redirect_to_invalid", "provider_declined"),
        ("https://invalid/", "redirect_to_invalid", "provider_declined"),
        ("http://[oops/", "invalid_url", "provider_declined"),
    ],
)
def test_refused_targets(session, net, location, reason, code):
    net.serve(A, redirect(location)).dns("inside.example", "10.0.0.1")
    web = session()
    with raises(reason, Refused) as caught:
        web.get(A)
    assert caught.value.code == code and caught.value.detail["url"] in caught.value.message
    assert len(net.connections) == 1 and [hop.origin for hop in web.egress] == ["https://a.example"]
    assert not any("invalid" in name for name in net.lookups)


@pytest.mark.parametrize(("options", "requests"), [({}, 21), ({"max_redirects": 0}, 1)])
def test_the_limit(session, net, options, requests):
    with raises("redirect_limit") as caught:
        session(network=net.serve(A, redirect("/")), **options).get(A)
    assert len(net.requests) == requests and caught.value.code == "redirect_limit"


@pytest.mark.parametrize("answer", [reply("here", status=302), reply("here", status=302, headers={"Location": ""})])
def test_a_redirect_to_nowhere_is_the_response(session, net, answer):
    assert session(network=net.serve(A, answer)).get(A).text == "here"


def test_following_can_be_turned_off(session, net):
    assert session(network=net.serve(A, redirect(B))).get(A, follow_redirects=False).headers["location"] == B


def test_two_locations(session, net):
    net.serve(A, reply(status=302, headers=[("Location", "/x"), ("Location", "/y")]))
    with raises("ambiguous_location") as caught:
        session().get(A)
    assert caught.value.detail["url"] == "https://a.example"
    net.serve(A, reply(status=302, headers=[("Location", "/x")] * 2))
    assert session().get(A).url == A + "x"


@pytest.mark.parametrize("target", [B, "https://a.example:8443/", "http://a.example/", "https://sub.a.example/"])
@pytest.mark.parametrize("header", ["Authorization", "Cookie", "X-Anything", "X-Accept", "Ranger", None])
def test_a_request_credential_stays_at_its_origin(session, net, target, header):
    net.serve(A, redirect(target)).serve(target, reply())
    with raises("cross_origin_credentialed_redirect") as caught:
        session().get(A if header else "https://me:hunter2@a.example/", headers={header: SECRET} if header else None)
    assert len(net.requests) == 1
    detail = caught.value.detail
    assert (detail["url"], detail["location"] + "/") == ("https://a.example", target)
    assert detail["remedy"] in caught.value.message


@pytest.mark.parametrize(
    "header",
    ["Accept", "Accept-Language", "User-Agent", "Content-Language", "Range", "If-Match", "Cache-Control", "X-Trace"],
)
def test_harmless_headers_are_forwarded(session, net, header):
    net.serve(A, redirect(B)).serve(B, reply())
    session(forward_headers=["x-TRACE"], headers={header: "1"}).get(A)
    assert net.requests[1].headers[header] == "1"


@pytest.mark.parametrize(
    ("start", "target", "followed"),
    [
        ("http://a.example/", A, True),
        (A, "https://a.example./x", True),
        ("http://a.example/", B, False),
        ("http://a.example/", "https://a.example:8443/", False),
        ("http://a.example:8080/", A, False),
    ],
)
def test_upgrades(session, net, start, target, followed):
    net.serve(start, redirect(target)).serve(target, reply())
    if followed:
        session().get(start, headers={"X-Key": SECRET})
        assert net.requests[1].headers["x-key"] == SECRET
    else:
        with raises("cross_origin_credentialed_redirect"):
            session().get(start, headers={"X-Key": SECRET})
