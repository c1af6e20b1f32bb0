"""The upstream proxy and DNS over HTTPS, against scripted servers. The real ones are under tests/sealed."""

import os
import socket
import ssl
import threading
from contextlib import suppress
from types import SimpleNamespace

import pytest

from pinned_http import Client, ConfigError, ConnectError, Policy, ResolveError
from pinned_providers.replay import RecordingNetwork, ReplayNetwork
from pinned_providers.testing import Delay, LoopbackNetwork, reply
from tests.support.helpers import raises, typed
from tests.support.servers import answering

URL, PROXY = "https://www.example.com/", "http://me:p%40ssword1@proxy.example:3128"


@pytest.fixture
def behind(serve, certificate, ca_file):
    """A proxy that leads every CONNECT to one site, or else answers with `status`."""

    def start(status=200, tls=True):
        site = serve(answering(lambda head, body: reply(body or head.encode())), certificate if tls else None)

        def pump(source, sink):
            with suppress(OSError):
                while data := source.recv(1 << 16):
                    sink.sendall(data)
            with suppress(OSError):
                sink.shutdown(socket.SHUT_RDWR)

        def connect(peer):
            peer.head()
            peer.send(b"HTTP/1.0 %d x\r\n\r\n" % status)
            if status == 200:
                with socket.create_connection(("127.0.0.1", site.port)) as onward:
                    threading.Thread(target=pump, args=(onward, peer.sock), daemon=True).start()
                    pump(peer.sock, onward)

        proxy = serve(connect)
        routes = {"proxy.example": proxy.port, "alias.example": 1, "www.example.com": 1}
        return proxy, site, {"network": LoopbackNetwork(routes), "ca_file": ca_file, "proxy": PROXY}

    return start


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_connect_names_the_vetted_address_and_the_tunnel_is_pooled(session, behind, scheme):
    proxy, site, options = behind(tls=scheme == "https")
    web, body = session(**options), os.urandom(3_000_000)
    first = web.get(f"{scheme}://www.example.com/")
    assert web.post(f"{scheme}://www.example.com/", data=body).content == body and proxy.accepted == 1
    assert proxy.heads[0].startswith(f"CONNECT {first.hop.address}:{443 if scheme == 'https' else 80} ")
    assert "Basic bWU6cEBzc3dvcmQx" in proxy.heads[0] and "Proxy" not in first.text
    assert (first.hop.proxy, site.server_names) == (
        "http://proxy.example:3128",
        ["www.example.com"] * (scheme == "https"),
    )


def test_by_name(session, behind):
    proxy, _, options = behind()
    web = session(**options, proxy_by_name=True, policy=Policy(["api.example.com", "10.0.0.1", "db.internal"]))
    hop = web.get("https://api.example.com/").hop
    assert proxy.heads[0].startswith("CONNECT api.example.com:443 ") and (hop.resolved_by_proxy, hop.address) == (
        True,
        "",
    )
    for url in ("http://10.0.0.1/", "http://db.internal/"):
        with raises("private_or_internal_address"):
            web.get(url)
    for more in ({}, {"policy": Policy(["*"])}, {"policy": Policy(["a.example"]), "proxy": None}):
        with pytest.raises(ConfigError, match="allowlist"):
            session(**options | more, proxy_by_name=True)


def test_by_name_plain_http_is_forwarded_with_no_connect(session, serve):
    proxy = serve(answering(lambda head, body: reply(body, status=407 if "/shut" in head else 200)))
    options = {"network": LoopbackNetwork({"proxy.example": proxy.port}), "proxy": PROXY}
    web = session(**options, proxy_by_name=True, policy=Policy(["api.example.com"]))
    assert [web.post("http://api.example.com/a b?c", data=text).text for text in "12"] == ["1", "2"]
    for head in proxy.heads:
        assert head.startswith("POST http://api.example.com:80/a%20b?c HTTP/1.1") and "Basic bWU6cEBzc3dvcmQx" in head
    with raises("proxy_authentication"):
        web.get("http://api.example.com/shut")


def test_by_name_warns_that_denied_networks_are_not_seen(session):
    with pytest.warns(UserWarning, match="deny_networks does not apply to names"):
        session(proxy=PROXY, proxy_by_name=True, policy=Policy(["a.example"], deny_networks=["8.8.8.0/24"]))


@pytest.mark.parametrize(
    ("status", "reason", "says"),
    [(407, "proxy_authentication", "password"), (403, "proxy_refused", "proxy_by_name"), (503, "proxy_failed", "503")],
)
def test_a_proxys_no_says_what_to_change(session, behind, status, reason, says):
    with raises(reason, ConnectError) as caught:
        session(**behind(status)[2]).post(URL)
    assert says in caught.value.message and "ssword1" not in caught.value.message and not caught.value.sent


def test_no_url_reaches_the_proxy_and_nothing_goes_direct(session, net):
    net.dns("proxy.example", "10.0.0.5").dns("alias.example", "10.0.0.5").serve(URL, reply())
    web = session(proxy=PROXY, internal={"*:*": ["10.0.0.0/8"]})
    for host in ("proxy.example", "alias.example", "10.0.0.5"):
        with raises("proxy_as_destination"):
            web.get(f"http://{host}:3128/")
    net.fail("10.0.0.5", ConnectError("down"))
    with raises("proxy_unreachable"):
        web.get(URL)
    assert not net.connections


def test_a_run_through_a_proxy_records_and_replays(session, behind, tmp_path):
    proxy, _, options = behind()
    with RecordingNetwork(tmp_path / "run.json", options["network"]) as recorder:
        first = session(**options | {"network": recorder}).get(URL)
    for more in (options, {}):
        assert session(**more | {"network": ReplayNetwork(tmp_path / "run.json")}).get(URL).content == first.content
    assert proxy.accepted == 1 and "bWU6" not in (tmp_path / "run.json").read_text()


@pytest.mark.parametrize(
    "text", ["socks5://me:hunter2@p", "http://me:hunter2/x@p:1", "http://me:1/hunter2@p", "http://p/pac"]
)
def test_a_bad_proxy_url_is_not_shown(text):
    with pytest.raises(ConfigError, match="write it like") as caught:
        Client(proxy=text)
    assert "hunter2" not in caught.value.message


def test_a_proxy_variable_is_ignored_and_named_when_a_connection_fails(client, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://me:hunter2@proxy.example")
    with raises("resolve_failed") as caught:
        client().request("GET", URL)
    assert "proxy=" in caught.value.detail["remedy"] and "hunter2" not in caught.value.message


RESOLVER = "https://dns.example/dns-query"


def zone(records):
    message, rrset = pytest.importorskip("dns.message"), pytest.importorskip("dns.rrset")

    def answer(sent):
        response = message.make_response(query := message.from_wire(sent.body))
        name = str(query.question[0].name)
        if name not in records:
            response.set_rcode(3)
        response.answer += [
            rrset.from_text(owner, 60, "IN", kind, value) for owner, kind, value in records.get(name, ())
        ]
        return typed("application/dns-message", response.to_wire())

    return answer


def test_a_resolvers_answers_are_vetted_like_any(client, net):
    records = {
        "www.example.com.": [("www.example.com.", "CNAME", "edge.example."), ("edge.example.", "A", "8.8.8.8"), ("stray.example.", "A", "8.8.4.4")],
        "evil.example.": [("evil.example.", "A", "8.8.8.8"), ("evil.example.", "AAAA", "::1")],
    }  # fmt: skip
    net.serve(RESOLVER, zone(records)).dns("dns.example", "198.18.0.1").dns("wiki.example", "10.0.0.1")
    http = client(resolver=RESOLVER, internal={"wiki.example": "10.0.0.0/8"})
    assert (http.check(URL), http.check("https://wiki.example/")) == (("8.8.8.8",), ("10.0.0.1",))
    with raises("private_or_internal_address"):
        http.check("https://evil.example/")
    with pytest.raises(ResolveError, match="NXDOMAIN"):
        http.check("https://nowhere.example/")
    assert set(net.lookups) == {"dns.example", "wiki.example"}


@pytest.mark.parametrize("answer", [reply("<p>a portal"), reply(status=404), reply(bytes(12))])
def test_a_resolver_that_is_none_is_named(client, net, answer):
    pytest.importorskip("dns")
    with raises("resolver_failed", ResolveError):
        client(network=net.serve(RESOLVER, answer), resolver=RESOLVER).check(URL)


ONE_NAME = {"www.example.com.": [("www.example.com.", "A", "8.8.8.8")]}


def test_a_slow_aaaa_does_not_hold_up_a_good_a(client, net):
    answer = zone(ONE_NAME)
    net.serve(RESOLVER, lambda sent: [Delay(60)] if sent.body.endswith(b"\0\x1c\0\1") else answer(sent))
    assert client(resolver=RESOLVER).check(URL) == ("8.8.8.8",) and len(net.requests) == 2


@pytest.mark.parametrize(
    ("status", "retryable", "says"),
    [(429, True, "later"), (505, False, "HTTP/2"), (400, False, "HTTP/2"), (200, True, "cut short")],
)
def test_what_a_resolver_says_is_passed_on(client, net, status, retryable, says):
    pytest.importorskip("dns")
    net.serve(RESOLVER, lambda sent: reply(b"\0\0\x83\x80" + sent.body[4:], status=status))  # with the TC bit
    with raises("resolver_failed", ResolveError) as caught:
        client(resolver=RESOLVER).check(URL)
    assert caught.value.retryable is retryable and says in caught.value.message


def test_a_resolvers_template_is_expanded(client, net):
    net.serve(RESOLVER, zone(ONE_NAME))
    assert client(resolver=RESOLVER + "{?dns}").check(URL) and net.requests[0].url == RESOLVER


def test_the_resolver_is_shown_no_client_certificate(client, tls_site, ca, tmp_path):
    answer, shown = zone(ONE_NAME), []

    def resolver(peer):
        shown.append(peer.sock.getpeercert())
        answering(lambda _, body: answer(SimpleNamespace(body=body)))(peer)

    server, options = tls_site(resolver, client_ca=ca)
    server.context.verify_mode = ssl.CERT_OPTIONAL
    ca.issue_cert("me.example").private_key_and_cert_chain_pem.write_to_path(mine := tmp_path / "me.pem")
    http = client(**options, client_cert=mine, resolver="https://api.example.com/dns-query")
    assert http.check(URL) == ("8.8.8.8",) and shown == [None]
