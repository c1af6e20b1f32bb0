import pickle
from dataclasses import replace

import pytest

from pinned_http import URL, ConfigError, ConnectError, Policy, Refused
from pinned_providers.testing import reply
from tests.support.helpers import raises

PUBLIC, OTHER = "93.184.215.14", "93.184.215.15"


@pytest.mark.parametrize(
    ("host", "kind"),
    [
        *((host, "loopback") for host in ("127.0.0.1", "127.1", "2130706433", "0x7f.1", "[::1]")),
        ("169.254.169.254", "link_local"),
        ("0", "unspecified"),
        ("[::ffff:10.0.0.1]", "ipv4_embedded_private"),
        *((host, "local_name") for host in ("localhost", "LOCALHOST.", "a.localhost", "a.local", "local")),
        *((host, "local_name") for host in ("metadata.google.internal", "a.home.arpa", "ip6-loopback")),
        *((host, "local_name") for host in ("ip6-localhost", "localhost.localdomain")),
    ],
)
def test_refused_before_any_lookup_whatever_the_allowlist(client, net, host, kind):
    with raises("private_or_internal_address", Refused) as caught:
        client(policy=Policy(["*:*", host])).request("GET", f"http://{host}/")
    assert caught.value.detail["address_class"] == kind
    assert (caught.value.detail["address"] is None) == (kind == "local_name")
    assert "endpoint" in caught.value.detail["remedy"]
    assert net.lookups == net.connections == []


def test_one_blocked_address_refuses_the_answer_in_the_fixed_shape(client, net):
    net.dns("wiki.corp.example", [PUBLIC, "10.0.0.9"])
    with pytest.raises(Refused) as caught:
        client().request("GET", "https://me:pw@wiki.corp.example/path?query")
    refusal = pickle.loads(pickle.dumps(caught.value)).to_dict()
    remedy = refusal["detail"].pop("remedy")
    assert refusal == {
        "code": "provider_declined",
        "message": f"https://wiki.corp.example is at 10.0.0.9, which is not a public address (private); {remedy}",
        "detail": {
            "reason": "private_or_internal_address", "url": "https://wiki.corp.example",
            "host": "wiki.corp.example", "address": "10.0.0.9", "address_class": "private",
        },
    }  # fmt: skip
    assert net.connections == []


@pytest.mark.parametrize(("host", "blames_vpn"), [("a.example", True), ("198.18.0.5", False)])
def test_fake_ip_dns_is_named(client, net, host, blames_vpn):
    net.dns("a.example", "198.18.0.5")
    with pytest.raises(Refused) as caught:
        client().check(f"https://{host}")
    assert ("VPN" in caught.value.detail["remedy"]) == blames_vpn


def test_each_hop_is_resolved_once_and_afresh(client, net):
    net.serve("https://a.example/", reply("ok")).dns("a.example", PUBLIC, "127.0.0.1")
    http = client(reuse_for=0)
    assert http.request("GET", "https://a.example/").hop.address == PUBLIC
    assert net.lookups == ["a.example"]
    with raises("private_or_internal_address"):
        http.request("GET", "https://a.example/")
    assert len(net.requests) == 1


def test_resolve_ttl_reuses_only_a_vetted_answer(client, net):
    net.serve("https://a.example/", reply("ok")).dns("a.example", "10.0.0.1", PUBLIC, "10.0.0.1")
    http = client(resolve_ttl=60)
    with pytest.raises(Refused):
        http.check("https://a.example/")
    assert http.check("https://a.example/") == http.check("https://a.example/") == (PUBLIC,)
    assert len(net.lookups) == 2


def test_a_pooled_connection_must_be_in_this_hops_answer(client, net):
    net.serve("https://a.example/", reply("ok")).dns("a.example", PUBLIC, [OTHER, PUBLIC], OTHER)
    http = client(reuse_for=0)
    hops = [http.request("GET", "https://a.example/").hop for _ in range(3)]
    assert [(hop.address, hop.reused) for hop in hops] == [(PUBLIC, False), (PUBLIC, True), (OTHER, False)]


def test_names_at_one_address_share_no_connection(client, net):
    http = client()
    for url in ("https://a.example/", "https://b.example/", "http://a.example/", "https://a.example:8443/"):
        net.serve(url, reply("ok"))
        assert not http.request("GET", url).hop.reused


def test_a_network_that_strays_is_caught(client, net):
    connect = net.serve("https://a.example/", reply("ok")).connect
    net.connect = lambda _addresses, *rest: connect(["10.0.0.1"], *rest)
    with raises("unvetted_address"):
        client().request("GET", "https://a.example/")
    assert not net.requests and net.connections[0].closed


def test_each_vetted_address_is_tried(client, net):
    net.serve("https://a.example/", reply("ok")).dns("a.example", [PUBLIC, OTHER]).fail(PUBLIC, ConnectError("no"))
    assert client().request("GET", "https://a.example/").hop.address == OTHER


@pytest.mark.parametrize("port", [0, 22, 25, 6667, 10080])
def test_bad_ports(client, net, port):
    with raises("bad_port") as caught:
        client().check(f"http://a.example:{port}/")
    assert caught.value.detail["port"] == port and not net.lookups


@pytest.mark.parametrize(
    "url",
    [
        *(replace(URL.parse("http://a.example"), host=host) for host in ("127.1", "LOCALHOST", "0:0::1")),
        replace(URL.parse("http://a.example"), scheme="ftp"),
        *(f"http://{host}/" for host in ("a..example", "x" * 64 + ".example", "localhost..", "a." * 126 + "bc")),
    ],
    ids=range(8),
)
def test_a_host_that_could_be_read_two_ways(client, net, url):
    with raises("invalid_url"):
        client().check(url)
    assert not net.lookups


@pytest.mark.parametrize("host", ["x" * 63 + ".example", "a." * 126 + "b", "notlocal", "local.example"])
def test_names_at_the_edge_pass(client, net, host):
    assert client(network=net.dns(host, PUBLIC)).check(f"http://{host}/") == (PUBLIC,)


@pytest.mark.parametrize(
    ("pattern", "url", "add"),
    [
        ("example.com", "https://example.com./", None),
        ("Example.COM.", "http://example.com/", None),
        ("example.com", "https://example.com:8443/", "example.com:8443"),
        ("example.com", "https://www.example.com/", "www.example.com"),
        ("example.com:8443", "https://example.com:8443/", None),
        ("example.com:8443", "http://example.com/", "example.com"),
        ("example.com:65535", "https://example.com:65535/", None),
        ("example.com:*", "https://example.com:9000/", None),
        ("*.example.com", "https://a.b.example.com/", None),
        ("*.example.com", "https://example.com/", "example.com"),
        ("*.example.com", "https://badexample.com/", "badexample.com"),
        ("*", "https://any.example/", None),
        ("bücher.example", "https://xn--bcher-kva.example/", None),
        ("example.com", "https://[2606:4700::1]/", "[2606:4700::1]"),
    ],
)
def test_allow_patterns(client, net, pattern, url, add):
    http = client(policy=Policy([pattern]), network=net.dns(URL.parse(url).name, PUBLIC))
    if add is None:
        assert http.check(url) == (PUBLIC,)
        return
    with raises("host_not_allowed") as caught:
        http.check(url)
    assert f'add "{add}" to allow_hosts' in caught.value.message and not net.lookups
    assert client(policy=Policy([pattern, caught.value.detail["add"]])).check(url)


@pytest.mark.parametrize(
    ("rules", "url", "reason"),
    [
        ({"deny_hosts": ["a.example"]}, "https://a.example.:8443/", "host_denied"),
        ({"deny_hosts": ["*.example"]}, "https://a.example/", "host_denied"),
        ({"deny_hosts": [PUBLIC]}, "https://a.example/", "address_denied"),
        ({"deny_networks": ["93.184.0.0/16"]}, "https://a.example/", "address_denied"),
        ({"deny_networks": ["::ffff:93.184.215.0/120"]}, "https://a.example/", "address_denied"),
        ({"deny_networks": ["93.184.215.99/24"]}, "https://a.example/", "address_denied"),
        ({"deny_networks": ["::ffff:0.0.0.0/97"]}, "https://a.example/", "address_denied"),
        ({"deny_networks": ["64:ff9b::/96"]}, f"https://[64:ff9b::{PUBLIC}]/", "address_denied"),
        ({"deny_networks": [PUBLIC]}, f"https://[64:ff9b::{PUBLIC}]/", "address_denied"),
        ({"deny_networks": [PUBLIC]}, f"https://[::ffff:{PUBLIC}]/", "address_denied"),
    ],
)
def test_deny_rules_win(client, net, rules, url, reason):
    with raises(reason) as caught:
        client(policy=Policy(["*:*"], **rules), network=net.dns("a.example", PUBLIC)).check(url)
    assert caught.value.detail["remedy"] in caught.value.message
    assert reason == "host_denied" or caught.value.detail["address"] in caught.value.message


@pytest.mark.parametrize(
    "network", ["::ffff:0:0/96", "64:ff9b::/96", "::/96", "::/0", "2002:5db8:d700::/120", f"::ffff:{OTHER}"]
)
def test_an_ipv6_rule_denies_no_ipv4_address_that_it_does_not_name(client, network):
    assert client(policy=Policy(deny_networks=[network])).check(f"https://{PUBLIC}/") == (PUBLIC,)


@pytest.mark.parametrize(
    "pattern",
    ["https://a.example", "a.example/x", "a*.example", "", "a,b", "a:65536", "*.1.2.3.4", ".a.example", "me@hush@a"],
)
def test_bad_patterns(pattern):
    with pytest.raises(ConfigError, match="host pattern") as caught:
        Policy([pattern])
    assert caught.value.message.startswith(repr(pattern.removeprefix("me@hush@")))


def test_policy_basics():
    with pytest.raises(ConfigError, match="not a network"):
        Policy(deny_networks=["a.example"])
    assert [Policy(hosts).has_allowlist for hosts in (None, ["*"], ["a.example", "*:*"], [], "a.example")] == [
        0,
        0,
        0,
        1,
        1,
    ]
    assert pickle.loads(pickle.dumps(Policy(["a.example"], ["b.example"]))) == Policy(["a.example"], ["b.example"])


def test_an_endpoint_client_reaches_that_origin_alone(client, net):
    net.serve("http://127.0.0.1:6000/x", reply("ok")).dns("a.example", PUBLIC)
    http = client(endpoint="http://127.0.0.1:6000")
    assert http.request("GET", "/x").content == b"ok"
    for url in ("http://127.0.0.1:6001/", "https://127.0.0.1:6000/", "http://localhost:6000/", "//a.example/"):
        with raises("outside_endpoint") as caught:
            http.request("GET", url)
        assert "http://127.0.0.1:6000" in caught.value.message and caught.value.detail["remedy"]


def test_proxy_variables_are_ignored(client, net, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:9")
    client(network=net.serve("https://a.example/", reply("ok"))).request("GET", "https://a.example/")
    assert [(each.address, each.port) for each in net.connections] == [(PUBLIC, 443)]
