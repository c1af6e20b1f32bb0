"""The adapters beside the stock transports, against the same real servers."""

import asyncio
import gzip
import json
import pickle
from pathlib import Path

import pytest

import pinned_http
from pinned_providers.testing import CLOSE, reply
from tests.support.faults import FAULTS, faulty
from tests.support.helpers import redirect
from tests.support.servers import answering

httpx, requests, urllib3 = map(pytest.importorskip, ("httpx", "requests", "urllib3"))

from pinned_providers.integrations.httpx import AsyncPinnedClient, PinnedClient, PinnedTransport  # noqa: E402
from pinned_providers.integrations.requests import PinnedAdapter, protect  # noqa: E402

A, B = "https://a.example/", "https://b.example/"


@pytest.mark.parametrize("library", ["httpx", "requests"])
@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_raises_what_the_stock_transport_raises(serve, library, fault):
    with faulty(serve, fault) as (url, body):
        raised = []
        if library == "httpx":
            clients = httpx.Client(trust_env=False), PinnedClient(endpoint=url)
            options = {
                "content": body,
                "timeout": httpx.Timeout(0.3, read=None if fault in ("no accept", "never reads") else 0.3),
            }
        else:
            clients = requests.Session(), protect(requests.Session(), endpoint=url)
            options, clients[0].trust_env = (
                {"data": body, "timeout": (0.3, None if fault == "no accept" else 0.3)},
                False,
            )
        for client in clients:
            with client, pytest.raises((httpx.HTTPError, requests.RequestException)) as caught:
                client.post(url, **options)
            raised.append(caught.value)
    assert isinstance(raised[1], type(raised[0])) and raised[1].sent is (FAULTS[fault] is not None)
    assert isinstance(raised[1], httpx.ConnectError) is isinstance(raised[0], httpx.ConnectError)


@pytest.fixture(params=["httpx", "requests"])
def guarded(request, net):
    if request.param == "httpx":
        return lambda **options: httpx.Client(transport=PinnedTransport(network=net, **options), follow_redirects=True)
    return lambda **options: protect(requests.Session(), network=net, **options)


def test_the_adapters_own_credentials_stay_with_the_first_origin(guarded, net):
    net.serve(A, redirect("/on")).serve(A + "on", redirect(B)).serve(B, redirect("/on")).serve(
        B + "on", redirect(A + "back")
    )
    with guarded(headers={"Authorization": "Bearer secret", "X-Key": "secret"}) as client:
        client.get(A), client.get(B + "new")
    assert ["secret" in str(sent.headers.pairs) for sent in net.requests] == [True, True, False, False, False, True]


def test_no_redirect_leads_from_public_to_inside(guarded, net):
    net.serve(A, redirect(B)).serve(B, redirect("/admin")).dns("b.example", "10.0.0.1")
    with guarded(internal={"b.example": "10.0.0.0/8"}) as client:
        with pytest.raises(pinned_http.Refused, match="public server"):
            client.get(A)
        assert len(net.requests) == 1 and client.get(B).status_code == 404


def test_nor_to_an_endpoint_adapter_that_is_mounted_beside(net):
    with protect(requests.Session(), network=net.serve(A, redirect("http://10.0.0.1/admin"))) as session:
        session.mount("http://10.0.0.1/", PinnedAdapter(network=net, endpoint="http://10.0.0.1"))
        with pytest.raises(pinned_http.Refused, match="public server"):
            session.get(A)


def test_nothing_goes_round_the_guard_in_silence(net):
    with pickle.loads(pickle.dumps(protect(requests.Session()))) as session:
        assert session.get("https://fixture.invalid/article").ok
        for prefix in ("http://", "HTTPS://a.example", "h", ""):
            with pytest.raises(pinned_http.ConfigError, match="PinnedAdapter"):
                session.mount(prefix, requests.adapters.HTTPAdapter())
        session.mount("file://", requests.adapters.HTTPAdapter())
        with pytest.raises(pinned_http.ConfigError, match="proxy="):
            session.get("https://fixture.invalid/article", proxies={"https": "http://127.0.0.1:1"})
    for options in ({"mounts": {"all://": None}}, {"transport": object()}, {"verify": False}):
        with pytest.raises(pinned_http.ConfigError):
            PinnedClient(**options)
    with PinnedClient(proxy="http://proxy.example:1", network=net) as client, pytest.raises(pinned_http.Refused):
        client.get("http://10.0.0.1/")


def test_requests_raw_is_urllib3s(net):
    packed = gzip.compress(b"whole")
    net.serve(
        A, reply(packed, headers={"Content-Encoding": "gzip"}).replace(b"1.1 200 Scripted", b"1.0 200 Fine thanks")
    )
    with protect(requests.Session(), network=net) as session:
        raw = session.get(A, stream=True, timeout=urllib3.Timeout(total=5)).raw
        assert isinstance(raw, urllib3.HTTPResponse) and (raw.version, raw.reason) == (10, "Fine thanks")
        assert (raw.headers["content-encoding"], raw.read(amt=3), raw.read()) == ("gzip", packed[:3], packed[3:])
        assert (
            session.get(A, stream=True).raw.read(decode_content=True)
            == pickle.loads(pickle.dumps(session.get(A))).content
            == b"whole"
        )
    transport = PinnedTransport(network=net)
    for _ in range(2):
        with httpx.Client(transport=transport) as client:
            response = client.get(A)
        assert (response.http_version, response.reason_phrase) == ("HTTP/1.0", "Fine thanks")


def test_verify_as_a_path_or_a_folder(tls_site, ca_file):
    with protect(requests.Session(), network=tls_site(answering(reply("ok")))[1]["network"]) as session:
        for verify in (Path(ca_file), str(Path(ca_file).parent)):
            assert session.get("https://www.example.com/", verify=verify).text == "ok"
        with pytest.raises(OSError, match="absent") as caught:
            session.get("https://www.example.com/", verify="absent.pem")
        assert isinstance(caught.value, pinned_http.ConfigError)


def test_max_retries(net):
    answers = iter([reply(status=503), reply("ok"), *[reply(status=503)] * 2])
    net.serve(A, lambda _: next(answers))
    with protect(requests.Session(), network=net, max_retries=urllib3.Retry(1, status_forcelist=[503])) as session:
        assert session.get(A).text == "ok"
        with pytest.raises(requests.exceptions.RetryError):
            session.get(A)
        with pytest.raises(requests.ConnectionError):
            session.get("https://unknown.example/")
    assert net.lookups.count("unknown.example") == 2


def test_under_trio_it_says_so(net):
    async def run():
        async with AsyncPinnedClient(network=net) as client:
            await client.get(A)

    with pytest.raises(pinned_http.ConfigError, match="Trio"):
        pytest.importorskip("trio").run(run)


STREAMS = {
    "openai": [*({"choices": [{"index": 0, "delta": {"content": text}}]} for text in ("Low ", "tide")), "[DONE]"],
    "anthropic": [
        *(
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}}
            for text in ("Low ", "tide")
        ),
        {"type": "message_stop"},
    ],
}


@pytest.mark.parametrize("name", STREAMS)
def test_the_real_sdks_stream(tls_site, flavour, name):
    sdk = pytest.importorskip(name)
    library = "httpx" if issubclass(sdk.DefaultHttpxClient, httpx.Client) else "httpx2"
    ours = pytest.importorskip(f"pinned_providers.integrations.{library}")

    def handler(peer):
        while peer.request():
            peer.send(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n")
            for data in STREAMS[name]:
                kind = f"event: {data['type']}\n" if name == "anthropic" else ""
                event = f"{kind}data: {data if isinstance(data, str) else json.dumps(data)}\n\n".encode()
                peer.send(b"%x\r\n%b\r\n" % (len(event), event))
            peer.send(b"0\r\n\r\n")

    options, prefix = tls_site(handler)[1], "Async" * (flavour == "asyncio")
    http = getattr(ours, f"{prefix}PinnedClient")(**options)
    client = getattr(sdk, prefix + {"openai": "OpenAI", "anthropic": "Anthropic"}[name])(
        api_key="key", base_url="https://api.example.com", http_client=http
    )
    create = (client.chat.completions if name == "openai" else client.messages).create
    asked = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "?"}], "stream": True}

    async def on_asyncio():
        async with client:
            return [event async for event in await create(**asked)]

    if prefix:
        events = asyncio.run(on_asyncio())
    else:
        with client:
            events = list(create(**asked))
    assert "".join(e.choices[0].delta.content if name == "openai" else e.delta.text for e in events[:2]) == "Low tide"
    assert [hop.status for hop in http.session.egress] == [200]


def test_a_retry_by_requests_does_not_go_inside_after_public(net):
    net.dns("a.example", "93.184.215.14", "10.0.0.1").serve("https://a.example/", reply(status=503), CLOSE)
    retry = requests.adapters.Retry(2, status_forcelist=[503])
    with protect(requests.Session(), network=net, internal={"a.example": "10.0.0.0/8"}, max_retries=retry) as web:
        with pytest.raises(requests.ConnectionError) as caught:
            web.get("https://a.example/")
        assert caught.value.reason == "redirect_to_internal" and len(net.requests) == 1


@pytest.mark.parametrize("url", ["example.com/x", "file:///x", "ftp://a.example/", "/x"])
def test_a_url_that_is_not_http_is_an_unsupported_protocol(net, url):
    for client in (httpx.Client(trust_env=False), PinnedClient(network=net)):
        with client, pytest.raises(httpx.UnsupportedProtocol) as caught:
            client.get(url)
    assert isinstance(caught.value, httpx.ConnectError) and isinstance(caught.value, pinned_http.Refused)


def test_httpxs_extensions_change_nothing(tls_site):
    (server, options), traced = tls_site(answering(reply("ok"))), []
    extensions = {"sni_hostname": "other.example.org", "target": b"/other", "trace": lambda *it: traced.append(it)}
    with PinnedClient(**options) as client:
        assert client.get("https://www.example.com/path", extensions=extensions).text == "ok"
    assert server.server_names == ["www.example.com"] and server.heads[0].startswith("GET /path ") and not traced


def test_trust_wins_over_verify(tls_site, ca_file):
    network = tls_site(answering(reply("ok")))[1]["network"]
    session = protect(requests.Session(), network=network, trust=["certifi"])
    with session, pytest.raises(requests.exceptions.SSLError):
        session.get("https://www.example.com/", verify=ca_file)
