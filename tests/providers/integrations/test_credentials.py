"""The credential rule under each real host library, however the credential got onto the request."""

import asyncio
import hashlib
import importlib
import ssl
import urllib.request
import warnings
from base64 import b64encode
from contextlib import closing
from http.cookiejar import Cookie, CookieJar

import pytest

from pinned_http import Error, Policy, Refused
from pinned_providers.integrations.urllib import build_opener
from pinned_providers.testing import reply
from tests.support.helpers import redirect

A, B = "https://www.a.example/", "https://b.example/"
OTHER_ORIGINS = [B, "https://api.a.example/", "https://www.a.example:8443/", "http://www.a.example/"]
KEY = "key-0123456789"
BASIC = "Basic " + b64encode(f"me:{KEY}".encode()).decode()


def ours(name):
    pytest.importorskip(name)
    return importlib.import_module(f"pinned_providers.integrations.{name}")


def by_requests(options, url=A, own=(), **call):
    with ours("requests").protect(importlib.import_module("requests").Session(), **options) as session:
        vars(session).update(own)
        session.request("POST" if "data" in call else "GET", url, **call)


def httpx_sender(name, client="PinnedClient"):
    def send(options, url=A, own=(), data=None, **call):
        made = getattr(ours(name), client)(follow_redirects=True, **options, **dict(own))
        method = "POST" if data else "GET"

        async def on_asyncio():
            async with made:
                await made.request(method, url, content=data, **call)

        if client.startswith("Async"):
            return asyncio.run(on_asyncio())
        with made:
            return made.request(method, url, content=data, **call)

    return send


def by_aiohttp(options, url=A, own=(), **call):
    connector, aiohttp = ours("aiohttp").PinnedConnector, importlib.import_module("aiohttp")

    async def send():
        given = own() if callable(own) else dict(own)
        async with aiohttp.ClientSession(connector=connector(**options), **given) as http:
            await (await http.request("POST" if "data" in call else "GET", url, **call)).read()

    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        asyncio.run(send())


def by_urllib(options, url=A, handlers=(), addheaders=(), **call):
    with closing(build_opener(*handlers, **options)) as opener:
        opener.addheaders = list(addheaders)
        opener.open(urllib.request.Request(url, **call)).close()


by_httpx = httpx_sender("httpx")
SENDERS = {
    "requests": by_requests, "httpx": by_httpx, "httpx-async": httpx_sender("httpx", "AsyncPinnedClient"),
    "httpx2": httpx_sender("httpx2"), "aiohttp": by_aiohttp, "urllib": by_urllib,
}  # fmt: skip


def sign(request):
    """A value that is new for each hop."""
    request.headers["X-Signature"] = f"{KEY}-{hashlib.sha256(str(request.url).encode()).hexdigest()}"


async def signing_middleware(request, handler):
    sign(request)
    return await handler(request)


class Signer(urllib.request.BaseHandler):
    def https_request(self, request):
        request.add_unredirected_header("Authorization", KEY)
        return request

    http_request = https_request


def aiohttp_login():
    return {"auth": importlib.import_module("aiohttp").BasicAuth("me", KEY)}


WAYS = {
    **{f"{name}: a header of the call": (send, {"headers": {"X-Api-Key": KEY}}) for name, send in SENDERS.items()},
    "requests: the session's headers": (by_requests, {"own": {"headers": {"Private-Token": KEY}}}),
    "requests: cookies=": (by_requests, {"cookies": {"sid": KEY}}),
    "requests: auth=": (by_requests, {"auth": ("me", KEY)}),
    "httpx: the client's headers": (by_httpx, {"own": {"headers": {"Private-Token": KEY}}}),
    "httpx: the client's cookies": (by_httpx, {"own": {"cookies": {"sid": KEY}}}),
    "httpx: a hook": (by_httpx, {"own": {"event_hooks": {"request": [sign]}}}),
    "aiohttp: the session's headers": (by_aiohttp, {"own": {"headers": {"Private-Token": KEY}}}),
    "aiohttp: the session's cookies": (by_aiohttp, {"own": {"cookies": {"sid": KEY}}}),
    "aiohttp: cookies=": (by_aiohttp, {"cookies": {"sid": KEY}}),
    "aiohttp: the session's auth": (by_aiohttp, {"own": aiohttp_login}),
    "aiohttp: a middleware": (by_aiohttp, {"middlewares": [signing_middleware]}),
    "urllib: Authorization in addheaders": (by_urllib, {"addheaders": [("Authorization", KEY)]}),
    "urllib: Cookie in addheaders": (by_urllib, {"addheaders": [("Cookie", f"sid={KEY}")]}),
    "urllib: a handler": (by_urllib, {"handlers": [Signer, urllib.request.HTTPBasicAuthHandler]}),
}


def carried(net):
    return [any(KEY in value or value == BASIC for _, value in sent.headers.pairs) for sent in net.requests]


@pytest.mark.parametrize("target", OTHER_ORIGINS)
@pytest.mark.parametrize("way", WAYS)
def test_a_credential_stays_with_its_origin_and_the_redirect_is_followed(net, way, target):
    send, given = WAYS[way]
    net.serve(A, redirect("/on")).serve(A + "on", redirect(target + "x"))
    net.serve(target + "x", redirect("/y")).serve(target + "y", reply())
    send({"network": net}, **given)
    assert carried(net) == [True, True, False, False]


@pytest.mark.parametrize("name", SENDERS)
def test_it_follows_an_upgrade_and_does_not_come_back_down(net, name):
    plain = "http://www.a.example/"
    net.serve(plain, redirect(A)).serve(A, redirect(plain + "down")).serve(plain + "down", reply())
    SENDERS[name]({"network": net}, plain, headers={"X-Api-Key": KEY})
    assert carried(net) == [True, True, False]


@pytest.mark.parametrize("name", SENDERS)
def test_harmless_and_forwarded_headers_cross(net, name):
    net.serve(A, redirect(B)).serve(B, reply())
    SENDERS[name]({"network": net, "forward_headers": ["x-api-key"]}, headers={"X-Api-Key": KEY, "Range": "bytes=0-"})
    assert carried(net) == [True, True] and net.requests[1].headers["range"] == "bytes=0-"


@pytest.mark.parametrize("status", [307, 308])
@pytest.mark.parametrize("name", [name for name in SENDERS if name != "urllib"])  # urllib never repeats a POST
def test_a_body_crosses_origins_only_under_an_allowlist(net, name, status):
    net.serve(A, redirect("/on", status)).serve(A + "on", redirect(B, status)).serve(B, reply())
    with pytest.raises(Refused) as caught:
        SENDERS[name]({"network": net}, data=b"card")
    assert (caught.value.reason, caught.value.sent) == ("cross_origin_body_redirect", True)
    assert [sent.url for sent in net.requests] == [A, A + "on"]
    SENDERS[name]({"network": net, "policy": Policy(["*.example"])}, data=b"card")
    assert (net.requests[-1].url, net.requests[-1].body) == (B, b"card")


@pytest.mark.parametrize("name", SENDERS)
def test_a_failure_after_a_redirect_says_that_the_request_was_sent(net, name):
    net.serve(A, redirect("https://nowhere.example/", 303))
    with pytest.raises(Error) as caught:
        SENDERS[name]({"network": net}, data=b"charge=1")
    assert (caught.value.reason, caught.value.sent) == ("resolve_failed", True)


@pytest.mark.parametrize("name", SENDERS)
def test_cookies_that_servers_set_go_where_they_belong(net, name):
    sibling, cookies = "https://login.a.example/", ["shared=1; Domain=a.example", "own=2"]
    net.serve(A, reply(status=302, headers=[("Location", "/on"), *(("Set-Cookie", each) for each in cookies)]))
    net.serve(A + "on", redirect(sibling)).serve(sibling, redirect(B)).serve(B, redirect("/on", Set_Cookie="b=3"))
    net.serve(B + "on", redirect(A + "back")).serve(A + "back", reply())
    SENDERS[name]({"network": net}, **({"handlers": [urllib.request.HTTPCookieProcessor]} if name == "urllib" else {}))
    got = [sorted(sent.headers.get("cookie", "").replace(";", "").split()) for sent in net.requests]
    assert got == [[], ["own=2", "shared=1"], ["shared=1"], [], ["b=3"], ["own=2", "shared=1"]]


def test_a_host_cannot_claim_a_cookie_by_setting_one_of_its_name(net):
    net.serve(A, redirect(B)).serve(B, redirect("/on", Set_Cookie="sid=mine")).serve(B + "on", reply())
    by_requests({"network": net}, cookies={"sid": KEY})
    assert [sent.headers.get("cookie") for sent in net.requests] == [f"sid={KEY}", None, "sid=mine"]


def test_a_cookie_that_was_given_for_a_domain_goes_to_all_of_it(net):
    jar, sibling = CookieJar(), "https://login.a.example/"
    jar.set_cookie(
        Cookie(0, "sid", KEY, None, False, ".a.example", True, True, "/", True, False, None, True, "", "", {})
    )
    net.serve(A, redirect(sibling)).serve(sibling, redirect(B)).serve(B, reply())
    by_urllib({"network": net}, handlers=[urllib.request.HTTPCookieProcessor(jar)])
    assert carried(net) == [True, True, False]


@pytest.mark.parametrize(("send", "given"), [(by_requests, {}), (by_aiohttp, {"own": {"trust_env": True}})])
def test_a_login_in_netrc_goes_to_its_own_host(net, send, given, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text(f"machine b.example login me password {KEY}")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    send({"network": net.serve(A, redirect(B)).serve(B, reply())}, **given)
    assert carried(net) == [False, True]


def test_urllibs_login_for_the_second_host_goes_there(net):
    challenge = reply(status=401, headers={"WWW-Authenticate": 'Basic realm="r"'})
    net.serve(A, redirect(B)).serve(B, lambda sent: reply() if "authorization" in sent.headers else challenge)
    (login := urllib.request.HTTPBasicAuthHandler()).add_password("r", B, "me", KEY)
    by_urllib({"network": net}, handlers=[login])
    assert carried(net) == [False, False, True]


def test_another_origins_digest_challenge_gets_no_answer(net):
    challenge = reply(status=401, headers={"WWW-Authenticate": 'Digest realm="r", nonce="n", qop="auth"'})
    digest = pytest.importorskip("requests").auth.HTTPDigestAuth("me", KEY)
    by_requests({"network": net.serve(A, redirect(B)).serve(B, challenge)}, auth=digest)
    assert len(net.requests) > 1 and not any("authorization" in sent.headers for sent in net.requests)


def test_a_request_that_the_caller_sends_elsewhere_keeps_its_key_and_its_body(net):
    httpx = pytest.importorskip("httpx")
    net.serve(A, reply(status=503)).serve(B, reply())
    with ours("httpx").PinnedClient(network=net) as client:
        request = httpx.Request("POST", A, headers={"X-Api-Key": KEY}, content=b"card")
        client.send(request)
        request.url, request.headers["Host"] = httpx.URL(B), "b.example"
        client.send(request)
    assert carried(net) == [True, True] and net.requests[1].body == b"card"


def test_requests_cert_is_shown_to_its_origin_alone(tls_site, ca, tmp_path):
    shown = []

    def handler(peer):
        peer.request()
        shown.append(peer.sock.getpeercert() is not None)
        peer.send(reply() if shown[1:] else redirect("https://other.example.org/"))

    server, options = tls_site(handler, client_ca=ca)
    server.context.verify_mode = ssl.CERT_OPTIONAL
    ca.issue_cert("me.example").private_key_and_cert_chain_pem.write_to_path(mine := tmp_path / "me.pem")
    by_requests(options, "https://www.example.com/", cert=str(mine))
    assert shown == [True, False]
