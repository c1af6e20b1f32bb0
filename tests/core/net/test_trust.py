import gzip
import socket
import ssl

import pytest
from cryptography.hazmat.primitives import serialization

from pinned_http import ConfigError, TlsError
from pinned_providers.testing import reply
from tests.support.helpers import raises
from tests.support.servers import answering

URL, OK = "https://www.example.com/", answering(reply("ok"))


def test_trust_takes_files_folders_and_the_two_names(client, tls_site, ca, ca_file, tmp_path, monkeypatch):
    network = tls_site(OK)[1]["network"]
    (tmp_path / "corp.cer").write_bytes(ssl.PEM_cert_to_DER_cert(ca.cert_pem.bytes().decode()))
    (tmp_path / "key.pem").write_text("no certificate")
    monkeypatch.setenv("SSL_CERT_FILE", ca_file)
    for trust in (["certifi", ca_file], ca_file, [tmp_path], [tmp_path / "corp.cer"], ["system"]):
        assert client(network=network, trust=trust).request("GET", URL).content == b"ok"
    with raises("certificate_rejected"):
        client(network=network, trust=["certifi"]).request("GET", URL)
    (tmp_path / "corp.cer").unlink()
    with pytest.raises(ConfigError, match="holds no certificate"):
        client(trust=[tmp_path])


def test_a_client_key_with_a_password(client, tls_site, ca, tmp_path):
    options, mine = tls_site(OK, client_ca=ca)[1], ca.issue_cert("me.example")
    cert, key = tmp_path / "me.pem", tmp_path / "me.key"
    mine.cert_chain_pems[0].write_to_path(cert)
    with pytest.raises(ConfigError, match=r"client key .*me\.key: No such file"):
        client(client_cert=(cert, key))
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.BestAvailableEncryption(b"open")
    key.write_bytes(serialization.load_pem_private_key(mine.private_key_pem.bytes(), None).private_bytes(*form))
    assert (
        client(**options, client_cert=(cert, key, "open"), client_cert_hosts="*").request("GET", URL).content == b"ok"
    )
    for given, says in (((cert, key), "it is encrypted"), ((cert, key, "shut"), "password is wrong")):
        with pytest.raises(ConfigError, match=says):
            client(client_cert=given)


def test_an_incomplete_chain_is_named(client, tls_site, ca):
    alone = ca.create_child_ca().issue_cert("www.example.com")
    del alone.cert_chain_pems[1:]
    alone.private_key_and_cert_chain_pem = type(alone.private_key_pem)(
        alone.private_key_pem.bytes() + alone.cert_chain_pems[0].bytes()
    )
    with pytest.raises(TlsError, match="incomplete chain"):
        client(**tls_site(OK, alone)[1]).request("GET", URL)


def test_no_shared_cipher_is_named(client, tls_site):
    server, options = tls_site(OK)
    server.context.maximum_version = ssl.TLSVersion.TLSv1_2
    server.context.set_ciphers("AES128-SHA")
    with pytest.raises(TlsError, match="no shared cipher"):
        client(**options).request("GET", URL)


@pytest.mark.parametrize(
    ("rest", "lenient", "whole"),
    [
        (b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(b"ok"), False, True),
        (b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(b"ok")[:-1], True, False),
        (b"Content-Encoding: gzip\r\n\r\n", False, False),
        (b"\r\nok", False, False), (b"\r\nok", True, True), (b"Content-Length: 3\r\n\r\nok", True, False),
    ],
)  # fmt: skip
def test_a_body_that_ends_with_no_close_notify(client, tls_site, rest, lenient, whole):
    def handler(peer):
        peer.head()
        peer.send(b"HTTP/1.1 200 OK\r\n" + rest)
        socket.socket.shutdown(peer.sock, socket.SHUT_WR)

    http = client(**tls_site(handler)[1], lenient_close=lenient)
    if whole:
        assert http.request("GET", URL).content == b"ok"
    else:
        with raises("truncated"):
            http.request("GET", URL)


def test_an_intermediate_ca_may_be_the_only_root(client, tls_site, ca, tmp_path):
    (middle := ca.create_child_ca()).cert_pem.write_to_path(tmp_path / "middle.pem")
    own, other = (tls_site(OK, each.issue_cert("www.example.com"))[1]["network"] for each in (middle, ca))
    assert client(network=own, trust=tmp_path / "middle.pem").request("GET", URL).content == b"ok"
    with raises("certificate_rejected"):
        client(network=other, trust=tmp_path / "middle.pem").request("GET", URL)


def test_a_damaged_certificate_in_a_bundle_is_named(client, ca, tmp_path):
    whole = ca.cert_pem.bytes()
    (tmp_path / "bundle.pem").write_bytes(whole + whole[:100] + whole[165:] + whole)
    with pytest.raises(ConfigError, match="a certificate in it is damaged"):
        client(trust=tmp_path / "bundle.pem")
