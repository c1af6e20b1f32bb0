import asyncio
import gzip
import importlib
import pickle
from contextlib import ExitStack

import pytest

import pinned_http
from pinned_providers.testing import CLOSE, Delay, reply
from tests.support.helpers import redirect
from tests.support.servers import answering

A = "https://a.example/"


class Host:
    """One host library, behind the few calls that they spell differently."""

    def __init__(self, name, net, stack):
        self.name, self.library, self._net, self._stack = name, pytest.importorskip(name), net, stack
        self.ours = importlib.import_module(f"pinned_providers.integrations.{name}")

    def open(self, verify=True, **options):
        options = {"network": self._net, **options}
        if self.name == "requests":
            client = self.ours.protect(self.library.Session(), **options)
            client.verify, self.session = verify, client.get_adapter(A).session
        else:
            transport = self.ours.PinnedTransport(**options)
            client = self.library.Client(transport=transport, verify=verify, follow_redirects=True)
            self.session = transport.session
        return self._stack.enter_context(client)

    def error(self, in_httpx, in_requests):
        return (
            getattr(self.library.exceptions, in_requests)
            if self.name == "requests"
            else getattr(self.library, in_httpx)
        )


@pytest.fixture(params=["httpx", "httpx2", "requests"])
def host(request, net):
    with ExitStack() as stack:
        yield Host(request.param, net, stack)


def test_each_hop_is_sent_and_recorded(host, net):
    net.serve(A, redirect("/next", 307, set_cookie="a=1"))
    net.serve(A + "next", reply(gzip.compress(b'{"a": 1}'), headers={"Content-Encoding": "gzip"}))
    response = host.open().post(A, json=[1], headers={"X-Key": "value"})
    assert (response.json(), len(response.history), str(response.url)) == ({"a": 1}, 1, A + "next")
    last = net.requests[-1]
    assert (last.body, last.headers["cookie"], last.headers["x-key"]) == (b"[1]", "a=1", "value")
    assert [hop.status for hop in host.session.egress] == [307, 200] and len(net.connections) == 1


def test_uploads(host, net):
    client = host.open()
    net.serve(A, reply())
    client.post(A, files={"f": ("name.txt", b"content")})
    client.put(A, **{"data" if host.name == "requests" else "content": iter([b"a", b"b"])})
    assert b'filename="name.txt"' in net.requests[0].body and net.requests[1].body == b"ab"


@pytest.mark.parametrize(
    ("steps", "ours", "in_httpx", "in_requests"),
    [
        ([redirect("https://inside.example/")], pinned_http.Refused, "ConnectError", "ConnectionError"),
        ([reply(bytes(2000))], pinned_http.Refused, "TransportError", "RequestException"),
        (
            [reply(gzip.compress(bytes(2000)), headers={"Content-Encoding": "gzip"})],
            pinned_http.Refused,
            "TransportError",
            "RequestException",
        ),
        ([Delay(5)], pinned_http.Timeout, "TimeoutException", "Timeout"),
        ([reply("whole")[:-1], CLOSE], pinned_http.Truncated, "RemoteProtocolError", "ChunkedEncodingError"),
        ([b"nonsense\r\n\r\n"], pinned_http.ProtocolError, "RemoteProtocolError", "ConnectionError"),
    ],
)
def test_errors_are_ours_and_theirs(host, net, steps, ours, in_httpx, in_requests):
    net.serve(A, *steps).dns("inside.example", "10.0.0.9")
    client = host.open(max_bytes=1000)
    with pytest.raises(host.error(in_httpx, in_requests)) as caught:
        client.get(A, timeout=0.05)
    assert isinstance(caught.value, ours) and caught.value.request is not None and caught.value.reason
    assert [connection.address for connection in net.connections] == ["93.184.215.14"]
    client.close()
    assert all(connection.closed for connection in net.connections)


def test_a_joined_error_pickles(host):
    with pytest.raises(pinned_http.Refused) as caught:
        host.open().get("http://localhost/")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert type(copy) is type(caught.value) and copy.detail == caught.value.detail


def test_streaming(host, net):
    client = host.open()
    net.serve(A, b"HTTP/1.1 200 OK\r\n\r\nfirst", Delay(60))
    with client.get(A, stream=True) if host.name == "requests" else client.stream("GET", A) as response:
        assert next(response.iter_content(1000) if host.name == "requests" else response.iter_bytes()) == b"first"
    assert net.connections[0].closed


def test_proxy_variables_are_ignored(host, net, serve, monkeypatch):
    proxy = serve(answering(reply("proxied")))
    for name in ("http_proxy", "HTTPS_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, f"http://user:password@127.0.0.1:{proxy.port}")
    net.serve("http://a.example/", redirect(A)).serve(A, reply("direct"))
    assert host.open().get("http://a.example/").text == "direct" and not proxy.accepted
    assert not any("proxy-authorization" in sent.headers for sent in net.requests)


def test_verify_false_weakens_nothing(host, tls_site):
    server, options = tls_site(answering(reply("ok")))
    with pytest.raises(host.error("ConnectError", "SSLError")) as caught:
        host.open(verify=False, network=options["network"]).get("https://www.example.com/")
    assert caught.value.reason == "certificate_rejected" and not server.heads
    assert host.open(**options).get("https://www.example.com/").text == "ok"


def test_a_foreign_host_header_is_refused(host, net):
    with pytest.raises(pinned_http.Refused):
        host.open().get(A, headers={"Host": "inside.example"})
    assert not net.lookups


@pytest.mark.parametrize("name", ["httpx", "httpx2"])
def test_asyncio(name, net):
    host = Host(name, net, None)
    net.serve(A, lambda sent: reply(sent.body)).serve(A + "in", redirect("http://10.0.0.9/"))

    async def pieces():
        yield b"a"
        yield b"b"

    async def drive():
        transport = host.ours.AsyncPinnedTransport(network=net)
        async with host.library.AsyncClient(transport=transport, follow_redirects=True) as client:
            async with client.stream("POST", A, content=pieces()) as response:
                assert [piece async for piece in response.aiter_bytes()] == [b"ab"]
            assert b"content" in (await client.post(A, files={"f": b"content"})).content
            with pytest.raises(host.library.ConnectError) as caught:
                await client.get(A + "in")
            assert caught.value.reason == "private_or_internal_address"

    asyncio.run(drive())
    assert all(connection.closed for connection in net.connections)
