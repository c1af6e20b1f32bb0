"""Which servers are shown the client certificate."""

import ssl

import pytest

from pinned_http import ConfigError, Failed, Policy
from pinned_providers.testing import reply
from tests.support.helpers import redirect
from tests.support.servers import path_of

WWW, OTHER = "https://www.example.com/", "https://other.example.org/"


@pytest.fixture
def site(tls_site, ca, tmp_path):
    """A server that asks for a certificate. Gives the options, and whether each request came with one."""
    shown = []

    def handler(peer):
        head = peer.request()[0]
        shown.append(peer.sock.getpeercert() is not None)
        peer.send(redirect(OTHER, Connection="close") if path_of(head) == "/away" else reply("ok"))

    server, options = tls_site(handler, client_ca=ca)
    server.context.verify_mode = ssl.CERT_OPTIONAL
    ca.issue_cert("me.example").private_key_and_cert_chain_pem.write_to_path(mine := tmp_path / "me.pem")
    return {**options, "client_cert": mine}, shown, server


@pytest.mark.parametrize(
    ("named", "to_www", "to_other"),
    [
        ({"client_cert_hosts": ["www.example.com"]}, True, False),
        ({"client_cert_hosts": "*.example.org"}, False, True),
        ({"client_cert_hosts": ["www.example.com:8443"]}, False, False),
        ({"client_cert_hosts": ["*"]}, True, True),
        ({"policy": Policy(["www.example.com", "other.example.org"])}, True, True),
        ({"policy": Policy(["*.example.com", "*.example.org"]), "client_cert_hosts": "*.example.com"}, True, False),
        ({"internal": {"wiki.example.com": ["10.0.0.0/8"]}}, False, False),
    ],
)
def test_only_a_host_that_was_named_is_shown_it(session, site, named, to_www, to_other):
    options, shown, _ = site
    assert session(**options, **named).get(WWW + "away").text == "ok"
    assert shown == [to_www, to_other]


@pytest.mark.parametrize("policy", [None, Policy(["*"])])
def test_with_no_host_named_nobody_is_shown_it_and_the_operator_is_told(client, site, policy):
    options, shown, _ = site
    with pytest.warns(UserWarning, match="client_cert_hosts"):
        http = client(**options, policy=policy)
    assert http.request("GET", WWW).content == b"ok" and shown == [False]


def test_an_endpoint_and_an_internal_host_are_shown_it(client, site, ca):
    options, shown, server = site
    ca.issue_cert("127.0.0.1").configure_cert(server.context)
    url, options = f"https://127.0.0.1:{server.port}", {**options, "network": None}
    client(**options, endpoint=url).request("GET", url)
    client(**options, internal={f"127.0.0.1:{server.port}": "127.0.0.1/32"}).request("GET", url)
    assert shown == [True, True]


def test_a_server_that_insists_is_not_reached_without_it(client, site):
    options, shown, server = site
    server.context.verify_mode = ssl.CERT_REQUIRED
    http = client(**options, client_cert_hosts="www.example.com")
    with pytest.raises(Failed):
        http.request("GET", OTHER)
    assert http.request("GET", WWW).content == b"ok" and shown == [True]


def test_a_bad_pattern_is_named(client):
    with pytest.raises(ConfigError, match="not a host pattern"):
        client(client_cert_hosts=["https://www.example.com"])
