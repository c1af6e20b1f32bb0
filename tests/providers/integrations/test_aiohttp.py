"""The connector under the real aiohttp, and beside aiohttp's own."""

import asyncio
import gzip
import hashlib
import io
import os
import ssl

import pytest

from pinned_http import ConfigError, Error, Policy, Refused
from pinned_providers.testing import LoopbackNetwork, reply
from tests.support.faults import FAULTS, faulty
from tests.support.helpers import redirect
from tests.support.servers import answering

aiohttp = pytest.importorskip("aiohttp")

from aiohttp import web  # noqa: E402

from pinned_providers.integrations.aiohttp import PinnedConnector  # noqa: E402

A, B = "https://a.example/", "https://b.example/"


def fetch(url, method="GET", *, own=None, call=None, **options):
    """Gives the response, its body and the hops."""

    async def run():
        connector = PinnedConnector(**options)
        http = aiohttp.ClientSession(connector=connector, **own or {})
        async with http, http.request(method, url, **call or {}) as response:
            body = await response.read()
        return response, body, list(connector.session.egress)

    return asyncio.run(run())


@pytest.mark.parametrize("fault", [name for name in FAULTS if name not in ("never reads", "bad chunk")])
def test_each_fault_raises_what_the_stock_connector_raises(serve, fault):
    async def raised(connector):
        timeout = aiohttp.ClientTimeout(sock_connect=0.3, sock_read=0.3)
        async with aiohttp.ClientSession(connector=connector(), timeout=timeout) as http:
            with pytest.raises(aiohttp.ClientError) as caught:
                await (await http.post(url, data=body)).read()
        return caught.value

    with faulty(serve, fault) as (url, body):
        theirs, ours = (asyncio.run(raised(it)) for it in (aiohttp.TCPConnector, lambda: PinnedConnector(endpoint=url)))
    assert isinstance(ours, type(theirs)) and isinstance(ours, Error) and str(ours) and repr(ours)


@pytest.mark.parametrize("host", ["127.0.0.1", "[::1]", "169.254.169.254", "[::ffff:10.0.0.1]", "inside.example"])
def test_no_request_redirect_or_websocket_goes_inside(net, host):
    net.dns("inside.example", "10.0.0.1").serve(A, redirect(f"http://{host}/"))

    async def run():
        async with aiohttp.ClientSession(connector=PinnedConnector(network=net)) as http:
            for way in (http.get, http.ws_connect):
                for url in (f"http://{host}/", f"ws://{host}/", A):
                    with pytest.raises(aiohttp.ClientConnectorError) as caught:
                        await way(url)
                    assert isinstance(caught.value, Refused) and caught.value.reason == "private_or_internal_address"

    asyncio.run(run())
    assert [sent.url for sent in net.requests] == [A, A]


def test_redirects_are_on_record_and_leave_credentials_behind(net):
    net.serve(A, redirect("/on")).serve(A + "on", redirect(B)).serve(B, reply("there"))
    response, body, hops = fetch(A, network=net, headers={"X-Key": "secret"})
    assert (body, len(response.history), [hop.status for hop in hops]) == (b"there", 2, [302, 302, 200])
    assert [sent.headers.get("x-key") for sent in net.requests] == ["secret", "secret", None]
    with pytest.raises(Refused):
        fetch(A, network=net, policy=Policy(["a.example"]))


def test_nothing_goes_round_the_guard(net, monkeypatch):
    net.serve(A, reply("ok"))
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:1")
    assert fetch(A, network=net, own={"trust_env": True})[1] == b"ok"
    for call in ({"proxy": "http://127.0.0.1:2"}, {"ssl": ssl.create_default_context()}, {"server_hostname": "b"}):
        with pytest.raises(ConfigError, match="PinnedConnector"):
            fetch(A, network=net, call=call)
    assert len(net.connections) == 1


def test_verification_cannot_be_turned_off(tls_site):
    options = tls_site(answering(reply("ok")))[1]
    assert fetch("https://www.example.com/", **options)[1] == b"ok"
    with pytest.raises(aiohttp.ClientConnectorCertificateError):
        fetch("https://www.example.com/", network=options["network"], call={"ssl": False})


def test_bodies_are_decoded_within_the_limit(net):
    packed = gzip.compress(bytes(100_000))
    net.serve(A, reply(packed, headers={"Content-Encoding": "gzip"}))
    assert fetch(A, network=net)[1] == bytes(100_000)
    assert fetch(A, network=net, own={"auto_decompress": False})[1] == packed
    with pytest.raises(aiohttp.ClientPayloadError) as caught:
        fetch(A, network=net, max_bytes=99_999)
    assert caught.value.reason == "body_too_large"


@pytest.mark.parametrize("shape", ["bytes", "stream", "continue"])
def test_a_large_upload_arrives_whole(tls_site, shape):
    data, options = os.urandom(3_000_000), tls_site(answering(lambda _, body: reply(hashlib.sha256(body).digest())))[1]

    async def pieces():
        for at in range(0, len(data), 70_000):
            yield data[at : at + 70_000]

    call = {"data": pieces() if shape == "stream" else aiohttp.BytesIOPayload(io.BytesIO(data))}
    call["expect100"] = shape == "continue"
    assert fetch("https://www.example.com/", "PUT", call=call, **options)[1] == hashlib.sha256(data).digest()


def test_a_websocket_carries_messages_both_ways_and_is_on_record():
    async def echo(request):
        await (socket := web.WebSocketResponse()).prepare(request)
        async for message in socket:
            await socket.send_bytes(message.data[::-1])
        return socket

    async def run():
        (app := web.Application()).router.add_get("/", echo)
        await (runner := web.AppRunner(app)).setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        connector = PinnedConnector(network=LoopbackNetwork({"www.example.com": runner.addresses[0][1]}))
        async with aiohttp.ClientSession(connector=connector) as http:
            async with http.ws_connect("ws://www.example.com/", compress=15) as socket:
                for data in (b"tide", os.urandom(1_000_000)):
                    await socket.send_bytes(data)
                    assert await socket.receive_bytes() == data[::-1]
            assert socket.close_code == 1000 and [hop.status for hop in connector.session.egress] == [101]
        await runner.cleanup()

    asyncio.run(run())
