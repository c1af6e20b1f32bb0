"""Pooling, retries, TLS and dialling, mostly over real sockets."""

import asyncio
import errno
import hashlib
import os
import socket
import ssl
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import count

import pytest
import trustme

import pinned_http
from pinned_http import AsyncClient, Client, ConfigError, Deadline, Error, TlsError
from pinned_providers.testing import CLOSE, RESET, reply
from tests.support.helpers import descriptors, raises, wait_until
from tests.support.servers import answering, path_of

URL = "https://www.example.com/"
echo_path = answering(lambda head, _body: reply(path_of(head)))


def test_sni_and_host_carry_the_name(client, tls_site, certificate):
    server, options = tls_site(echo_path)
    hop = client(**options).request("GET", "https://WWW.example.com./").hop
    assert server.server_names == ["www.example.com"] and "Host: www.example.com.\r\n" in server.heads[0]
    der = ssl.PEM_cert_to_DER_cert(certificate.cert_chain_pems[0].bytes().decode())
    assert (hop.tls_version, hop.certificate_sha256) == ("TLSv1.3", f"sha256:{hashlib.sha256(der).hexdigest()}")


@pytest.mark.parametrize(
    ("issue", "says"),
    [
        (lambda ca: ca.issue_cert("wrong.example"), "mismatch"),
        (lambda ca: ca.issue_cert("www.example.com", not_after=datetime(2020, 1, 1)), "expired"),
        (lambda _: trustme.CA().issue_cert("www.example.com"), "issuer"),
    ],
)
def test_bad_certificates(client, tls_site, ca, issue, says):
    server, options = tls_site(echo_path, issue(ca))
    with raises("certificate_rejected", TlsError) as caught:
        client(**options).request("GET", URL)
    assert says in caught.value.message and not server.heads


def test_the_default_roots_do_not_come_from_the_environment(client, tls_site, ca_file, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", ca_file)
    with raises("certificate_rejected"):
        client(network=tls_site(echo_path)[1]["network"]).request("GET", URL)


def test_a_resolver_that_changes_its_answer_is_not_asked_again(client, tls_site):
    _, options = tls_site(echo_path)
    network, asked = options["network"], []
    honest = network.resolve
    network.resolve = lambda *args: asked.append(1) or (honest(*args) if len(asked) == 1 else ["127.0.0.1"])
    assert client(**options).request("GET", URL).status_code == 200
    assert asked == [1]


@pytest.mark.parametrize("option", ["ca_file", "client_cert"])
@pytest.mark.parametrize("content", [None, "not a certificate"])
def test_unreadable_certificate_files(client, tmp_path, option, content):
    if content:
        (tmp_path / "file.pem").write_text(content)
    with raises("unreadable_certificate", ConfigError) as caught:
        client(**{option: tmp_path / "file.pem"})
    assert "file.pem" in caught.value.message


@pytest.mark.parametrize("says", [b"HTTP/1.1 400 Bad Request\r\n\r\n", b""])
def test_a_server_that_does_not_speak_tls(client, tls_site, says):
    with pytest.raises(TlsError):
        client(**tls_site(lambda peer: (peer.sock.recv(9999), peer.send(says)), None)[1]).request("GET", URL)


def test_a_close_delimited_tls_body_with_close_notify_is_whole(client, tls_site):
    def handler(peer):
        peer.head()
        peer.send(b"HTTP/1.0 200 OK\r\n\r\nok")
        peer.sock.unwrap()

    assert client(**tls_site(handler)[1]).request("GET", URL).content == b"ok"


def test_large_bodies_both_ways(client, tls_site):
    body = os.urandom(12_000_000)
    http = client(**tls_site(answering(lambda _head, got: reply(got)))[1])
    assert http.request("POST", URL, body=body, max_bytes=len(body)).content == body


@pytest.mark.parametrize("lingers", [False, True])
def test_an_early_reply_is_read(client, tls_site, lingers):
    def handler(peer):
        peer.head()
        peer.send(reply("too much", status=413))
        peer.pause(30 if lingers else 0.05)

    response = client(**tls_site(handler)[1]).request(
        "POST", URL, body=(bytes(1 << 16) for _ in range(4000)), timeout=10
    )
    assert (response.status_code, response.content) == (413, b"too much")


def test_a_connection_closed_while_idle_is_not_used(client, tls_site):
    server, options = tls_site(lambda peer: (peer.request(), peer.send(reply("ok"))))
    http = client(**options)
    for number in range(3):
        assert http.request("POST", URL).content == b"ok"
        wait_until(lambda number=number: len(server.ended) > number)
    assert server.accepted == 3


@pytest.mark.parametrize("end", [CLOSE, RESET])
@pytest.mark.parametrize(("method", "sent"), [("GET", 3), ("PUT", 3), ("POST", 2)])
def test_one_retry_when_a_reused_connection_dies(client, net, method, sent, end):
    turn = count()
    http = client(network=net.serve(URL, lambda _: end if next(turn) == 1 else reply("ok")))
    http.request("GET", URL)
    if method == "POST":
        with raises("no_reply"):
            http.request(method, URL)
    else:
        assert http.request(method, URL).content == b"ok"
    assert len(net.requests) == sent


@pytest.mark.parametrize(
    ("method", "first", "retries", "status"),
    [
        ("GET", reply(status=503, headers={"Retry-After": "0"}), 1, 200),
        ("GET", reply(status=429, headers={"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}), 1, 200),
        ("GET", reply(status=503, headers={"Retry-After": "soon"}), 1, 200),
        ("GET", CLOSE, 1, 200),
        ("GET", reply(status=503, headers={"Retry-After": "3600"}), 1, 503),
        ("GET", reply(status=503), 0, 503),
        ("GET", reply(status=501), 1, 501),
        ("POST", reply(status=503, headers={"Retry-After": "0"}), 1, 503),
    ],
    ids=range(8),
)
def test_opt_in_retries(client, net, method, first, retries, status):
    answers = iter([first, reply("ok")])
    net.serve(URL, lambda _: next(answers))
    assert client(retries=retries).request(method, URL).status_code == status


def test_retry_after_is_waited_for_and_lasting_errors_are_not_retried(client, net):
    answers = iter([reply(status=429, headers={"Retry-After": "1"}), b"junk\r\n"])
    began = time.monotonic()
    with raises("malformed_response"):
        client(network=net.serve(URL, lambda _: next(answers)), retries=5).request("GET", URL)
    assert time.monotonic() - began >= 1 and len(net.requests) == 2


def test_the_pool_is_bounded_and_closes(client, net):
    http = client()
    for number in range(200):
        net.serve(f"https://h{number}.example/", reply("ok"))
        http.request("GET", f"https://h{number}.example/")
    assert sum(not each.closed for each in net.connections) == 128
    http.close()
    assert all(each.closed for each in net.connections)
    with raises("closed"):
        http.request("GET", "https://h0.example/")


def test_threads_get_their_own_responses(tls_site):
    server, options = tls_site(echo_path)
    with Client(**options) as http, ThreadPoolExecutor(8) as threads:
        got = list(threads.map(lambda n: http.request("GET", f"{URL}{n}").content, range(400)))
    assert got == [b"/%d" % n for n in range(400)] and server.accepted <= 8


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_shares_no_connection_or_resolver_thread(serve):
    script = f"""
import os, pinned_http
http = pinned_http.Client(endpoint="http://localhost:{serve(echo_path).port}")
http.request("GET", "/")
if not os.fork():
    print(http.request("GET", "/child", timeout=5).hop.reused, flush=True)
    os._exit(0)
os.wait()
print(http.request("GET", "/parent").hop.reused)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split() == [
        "False",
        "True",
    ]


def connect(flavour, addresses, port, seconds):
    if flavour == "blocking":
        stream = pinned_http.SystemNetwork().connect(addresses, port, None, Deadline(seconds))
        stream.close()
        return stream.facts.address

    async def run():
        stream = await pinned_http.AsyncSystemNetwork().connect(addresses, port, None, Deadline(seconds))
        stream.close()
        await asyncio.sleep(0.01)
        return stream.facts.address

    return asyncio.run(run())


@pytest.mark.skipif(sys.platform != "linux", reason="needs all of 127/8, and a full backlog that drops")
def test_a_dead_address_does_not_use_up_the_deadline(flavour, serve):
    port = serve(echo_path).port
    with socket.create_server(("127.0.0.2", port), backlog=0), socket.create_connection(("127.0.0.2", port)):
        before = descriptors()
        with raises("timeout"):
            connect(flavour, ["127.0.0.2"], port, 0.3)
        with raises("connect_failed"):
            connect(flavour, ["127.0.0.3", "127.0.0.4"], port, 2)
        assert descriptors() == before
        assert connect(flavour, ["127.0.0.2", "127.0.0.3", "127.0.0.1"], port, 2) == "127.0.0.1"


@pytest.mark.parametrize("fails_in", ["__init__", "connect"])
def test_an_address_family_that_this_machine_lacks_is_passed_over(flavour, serve, monkeypatch, fails_in):
    port, real = serve(echo_path).port, getattr(socket.socket, fails_in)

    def without_ipv6(sock, first=-1, *rest, **options):
        if first == socket.AF_INET6 or (isinstance(first, tuple) and first[0] == "::1"):
            raise OSError(errno.EAFNOSUPPORT, "no IPv6")
        return real(sock, first, *rest, **options)

    monkeypatch.setattr(socket.socket, fails_in, without_ipv6)
    before = descriptors()
    with raises("connect_failed") as caught:
        connect(flavour, ["::1"], port, 2)
    assert os.strerror(errno.EAFNOSUPPORT) in caught.value.message and descriptors() == before
    assert connect(flavour, ["::1", "127.0.0.1"], port, 2) == "127.0.0.1"


def test_a_server_cannot_flood_a_client_that_is_still_uploading(client, tls_site):
    def handler(peer):
        peer.head()
        peer.send(b"HTTP/1.1 200 OK\r\n\r\n")
        for _ in range(1000):
            peer.send(bytes(1 << 16))

    with raises("body_too_large"):
        client(**tls_site(handler)[1]).request("POST", URL, body=bytes(1 << 26), max_bytes=1000, timeout=20)


def test_cancelling_at_any_await_leaks_nothing(tls_site):
    _, options = tls_site(echo_path)

    async def run():
        cancelled = 0
        async with AsyncClient(**options) as warm:
            for turns in range(60):
                async with AsyncClient(**options) as cold:
                    for http in (cold, warm):
                        task = asyncio.create_task(http.request("POST", f"{URL}cancelled", body=b"x" * 300_000))
                        for _ in range(turns):
                            await asyncio.sleep(0.0002 if turns % 2 else 0)
                        cancelled += task.cancel()
                        await asyncio.wait([task])
                        assert (await http.request("GET", f"{URL}{turns}")).content == b"/%d" % turns
        await asyncio.sleep(0.3)
        return cancelled

    before = descriptors()
    assert asyncio.run(run()) > 10
    assert descriptors() <= before


def test_tunnel_and_async_bodies(serve, net):
    port = serve(answering(lambda _head, body: reply(body))).port

    async def body():
        yield b"ab"

    async def run():
        async with AsyncClient(endpoint=f"http://127.0.0.1:{port}") as http:
            async with http.stream("POST", "/", body=body()) as response:
                assert await response.read() == b"ab"
            stream = await http.tunnel("127.0.0.1", port)
            await stream.write(b"GET / HTTP/1.1\r\n\r\n", Deadline(5))
            assert (await stream.read(Deadline(5))).startswith(b"HTTP/1.1 200")
            stream.close()
        for host in ("::1", "127.1", "localhost", "a.example@127.0.0.1"):
            with pytest.raises(Error):
                await AsyncClient(network=net).tunnel(host, 443)

    asyncio.run(run())
    assert not net.connections


def test_the_wrong_kind_of_network_or_option(net):
    for make in (
        lambda: Client(network=net.as_async()),
        lambda: AsyncClient(network=pinned_http.SystemNetwork()),
        lambda: Client(retries=-1),
        lambda: pinned_http.run_inline(asyncio.sleep(0)),
    ):
        with pytest.raises(ConfigError):
            make()


def test_imports_stay_light():
    script = "import sys, pinned_providers; pinned_providers.Session(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    unwanted = {"asyncio", "trafilatura", "lxml", "click", "idna", "msgspec", "json", "logging"}
    assert "h11" in loaded and not unwanted & set(loaded)


def test_each_call_on_a_reused_connection_has_its_own_deadline(client, tls_site):
    def answer(head, _body):
        time.sleep(float(path_of(head)[1:]))
        return reply("done")

    web = client(**tls_site(answering(answer))[1])
    web.request("GET", f"{URL}0.01", timeout=1)
    assert web.request("GET", f"{URL}1.2", timeout=30).hop.reused
    with raises("timeout"):
        web.request("GET", f"{URL}2", timeout=0.3)


@pytest.mark.parametrize(
    ("scheme", "told"),
    [
        ("http", "could not connect: Too many open files failure"),
        ("https", "cannot use the CA file certifi: Too many open files"),  # an error of settings is no event
    ],
)
def test_a_process_out_of_descriptors_gets_a_typed_error(scheme, told):
    script = """
import resource, sys
from pinned_http import Error
from pinned_providers import Session
events = []
web = Session(endpoint=sys.argv[1], conceal=["some-secret"], on_event=events.append)
resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))
try:
    web.get("/")
except Error as error:
    print(error.message, *(event.kind for event in events))
"""
    done = subprocess.run([sys.executable, "-c", script, f"{scheme}://127.0.0.1:1"], capture_output=True, text=True)
    assert done.stdout == f"{scheme}://127.0.0.1:1: {told}\n", done.stderr
