import asyncio
import gzip
import json
import socket
import ssl
import sys
import threading
from base64 import b64decode, b64encode
from contextlib import ExitStack
from http.client import HTTPResponse
from types import SimpleNamespace

import pytest

from pinned_http import URL, Policy
from pinned_providers.fetch.settings import Settings
from pinned_providers.proxy.placeholders import Binding, Swap
from pinned_providers.proxy.server import ProxyOptions, serving
from pinned_providers.testing import reply
from tests.support.helpers import SECRET, cli
from tests.support.servers import answering

TOKEN = "Proxy-Authorization: Basic " + b64encode(b"pinned:token").decode()
KEY = Binding.of("KEY", SECRET, ["api.example.com"])


@pytest.fixture
def proxy(net):
    """Starts a proxy on a thread, with the fake network behind it unless told otherwise."""
    with ExitStack() as stack:

        def start(session=None, **options):
            state, ready = SimpleNamespace(decisions=[]), threading.Event()

            async def run():
                settings = Settings.of({"network": net, **(session or {})}, "proxy")
                given = ProxyOptions(on_decision=state.decisions.append, token="token", **options)
                async with serving(settings, given) as url:
                    stop, loop = asyncio.Event(), asyncio.get_running_loop()
                    state.url, state.stop = URL.parse(url), lambda: loop.call_soon_threadsafe(stop.set)
                    ready.set()
                    await stop.wait()

            (thread := threading.Thread(target=asyncio.run, args=(run(),))).start()
            assert ready.wait(10)
            stack.callback(thread.join)
            stack.callback(state.stop)
            state.keep = stack.enter_context
            state.dial = lambda: state.keep(socket.create_connection(("127.0.0.1", state.url.port), timeout=10))
            return state

        yield start


def ask(sock, line, *headers, body=b""):
    fields = [*headers] if any(text.startswith("Host") for text in headers) else ["Host: ignored", *headers]
    sock.sendall("\r\n".join([f"{line} HTTP/1.1", *fields, "", ""]).encode() + body)
    with HTTPResponse(sock) as response:
        response.begin()
        tunnel = line.startswith("CONNECT") and response.status == 200
        return response.status, response.headers, b"" if tunnel else response.read()


def tunnel(state, host, context):
    sock = state.dial()
    assert ask(sock, f"CONNECT {host}:443", TOKEN)[0] == 200
    return state.keep(context.wrap_socket(sock, server_hostname=host))


def test_plain_http_is_forwarded_without_the_token(proxy, net):
    net.serve("http://a.example/", lambda sent: reply(sent.body, headers={"X-A": "1", "Keep-Alive": "x"}))
    state = proxy()
    sock = state.dial()
    for framing, body in [("Content-Length: 2", b"ab"), ("Transfer-Encoding: chunked", b"2\r\nab\r\n0\r\n\r\n")]:
        status, headers, content = ask(sock, "POST http://a.example/?private", TOKEN, framing, body=body)
        assert (status, content, headers["X-A"], headers["Keep-Alive"]) == (200, b"ab", "1", None)
    assert net.requests[0].headers["host"] == "a.example" and "proxy-authorization" not in net.requests[0].headers
    sock.shutdown(socket.SHUT_WR)
    assert sock.recv(1) == b""  # a request is noted after its reply, so wait for the proxy to finish
    assert [decision[:3] for decision in state.decisions] == [("forwarded", "POST", "http://a.example")] * 2
    assert state.url.host == "127.0.0.1"


@pytest.mark.parametrize("line", ["GET http://a.example/", "CONNECT a.example:443"])
@pytest.mark.parametrize("token", ["X: none", TOKEN[:-4], "Proxy-Authorization: Basic Og==", "Proxy-Authorization: é"])
def test_the_token_is_always_demanded(proxy, net, line, token):
    status, headers, _ = ask(proxy().dial(), line, token)
    assert status == 407 and "Basic" in headers["Proxy-Authenticate"] and not net.lookups


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("CONNECT inside.example:443", "private_or_internal_address"),
        ("CONNECT 0x7f.1:443", "private_or_internal_address"),
        ("CONNECT [::ffff:10.0.0.1]:443", "private_or_internal_address"),
        ("GET http://inside.example/", "private_or_internal_address"),
        ("CONNECT a.example:25", "bad_port"),
        ("CONNECT denied.example:443", "host_denied"),
        ("CONNECT a.example:443@b.example:443", "invalid_url"),
        ("GET /", "invalid_url"),
        ("GET ftp://a.example/", "unsupported_scheme"),
    ],
)
def test_a_refusal_is_a_403_with_its_json(proxy, net, line, reason):
    net.dns("inside.example", ["93.184.215.14", "127.0.0.1"])
    state = proxy({"policy": Policy(deny_hosts=["denied.example"])})
    status, _, body = ask(state.dial(), line, TOKEN)
    assert (status, json.loads(body)["code"], json.loads(body)["detail"]["reason"]) == (
        403,
        "provider_declined",
        reason,
    )
    assert [decision.action for decision in state.decisions] == ["refused"] and not net.connections


def test_failures_and_limits(proxy):
    state = proxy(idle=0.2)
    assert ask(state.dial(), "CONNECT unknown.example:443", TOKEN)[0] == 502
    assert ask(state.dial(), "GET http://a.example/", TOKEN, "X: " + "x" * 70_000)[0] == 431
    assert ask(state.dial(), "NOT A REQUEST")[0] == 400
    assert state.dial().recv(1) == b""
    state = proxy(max_connections=1)
    with state.dial():
        assert ask(state.dial(), "GET http://a.example/", TOKEN)[0] == 503


def test_an_idle_tunnel_is_closed(proxy, tls_site):
    state = proxy(tls_site(answering(reply()))[1], idle=0.3)
    assert ask(sock := state.dial(), "CONNECT www.example.com:443", TOKEN)[0] == 200
    assert sock.recv(1) == b""


@pytest.fixture
def vault(proxy, tls_site, ca_file, tmp_path):
    """A proxy that holds KEY, before a server that echoes the request's head, compressed."""
    authority = pytest.importorskip("pinned_providers.proxy.authority").Authority(tmp_path)

    def start(trusted=True, **options):
        def echo(head, _body):
            return reply(gzip.compress(head.encode()), headers={"Content-Encoding": "gzip", "X-Echo": SECRET})

        server, session = tls_site(answering(echo))
        state = proxy(session | ({} if trusted else {"ca_file": None}), bindings=[KEY], authority=authority, **options)
        state.server, state.real = server, ssl.create_default_context(cafile=ca_file)
        state.own = ssl.create_default_context(cadata=authority.certificate.decode())
        state.own.verify_flags |= ssl.VERIFY_X509_STRICT
        return state

    return start


def test_a_placeholder_becomes_the_secret_and_is_turned_back(vault, tmp_path):
    state = vault()
    sock, basic = tunnel(state, "api.example.com", state.own), b64encode(f"me:{KEY.placeholder}".encode()).decode()
    for value in (f"Bearer {KEY.placeholder}", f"Basic {basic}"):
        sent = ["Host: api.example.com", f"Authorization: {value}", f"User-Agent: {KEY.placeholder}"]
        status, headers, body = ask(sock, f"GET /{KEY.placeholder}", *sent)
        assert (status, headers["X-Echo"]) == (200, KEY.placeholder) and sent[1] in body.decode()
    bearer, encoded = (head.split("Authorization: ")[1].split()[1] for head in state.server.heads)
    assert (bearer, b64decode(encoded).decode()) == (SECRET, f"me:{SECRET}")
    assert state.server.heads[0].count(KEY.placeholder) == 2 and not list(tmp_path.iterdir())


@pytest.mark.parametrize(("host", "bypass"), [("other.example.org", []), ("api.example.com", ["*.example.com"])])
def test_other_hosts_are_tunnelled_untouched(vault, host, bypass):
    state = vault(bypass=bypass)
    assert ask(tunnel(state, host, state.real), "GET /", f"Authorization: {KEY.placeholder}")[0] == 200
    assert KEY.placeholder in state.server.heads[0] and state.decisions[0].action == "tunnelled"


def test_no_secret_goes_over_plain_http(proxy, net):
    net.serve("http://api.example.com/", reply())
    ask(proxy(bindings=[KEY]).dial(), "GET http://api.example.com/", TOKEN, f"Authorization: {KEY.placeholder}")
    assert net.requests[0].headers["authorization"] == KEY.placeholder


@pytest.mark.parametrize(
    ("target", "host"),
    [("/", "other.example.org"), ("https://other.example.org/", "api.example.com"), ("/", "api.example.com:444")],
)
def test_another_host_inside_the_tunnel_is_refused(vault, target, host):
    state = vault()
    status, _, body = ask(tunnel(state, "api.example.com", state.own), f"GET {target}", f"Host: {host}")
    assert (status, json.loads(body)["detail"]["reason"], state.server.accepted) == (403, "host_mismatch", 0)


def test_the_origin_is_verified_before_it_gets_a_secret(vault):
    state = vault(trusted=False)
    sock = tunnel(state, "api.example.com", state.own)
    assert ask(sock, "GET /", "Host: api.example.com", f"X-Key: {KEY.placeholder}")[0] == 502
    assert not state.server.heads


@pytest.mark.parametrize("size", [1, 2, 7, 100])
def test_an_echo_is_turned_back_however_it_is_split(size):
    swap, text = Swap([KEY]), f"a{SECRET}s3cr{SECRET}s3".encode()
    pieces = [swap.feed(text[start : start + size]) for start in range(0, len(text), size)]
    assert b"".join([*pieces, swap.feed(b"")]) == text.replace(SECRET.encode(), KEY.placeholder.encode())


def test_a_command_gets_the_proxy_and_no_secret():
    pytest.importorskip("cryptography")
    program = "import json, os; print(json.dumps(dict(os.environ))); open(os.environ['SSL_CERT_FILE']); exit(7)"
    env = {"KEY": SECRET, "COPY": f"Bearer {SECRET}", "NO_PROXY": "*"}
    status, out, _ = cli("proxy", "--placeholder", "KEY=api.example.com", "--", sys.executable, "-c", program, env=env)
    seen = json.loads(out)
    assert status == 7 and SECRET not in out and seen["COPY"] == f"Bearer {seen['KEY']}"
    assert URL.parse(seen["https_proxy"]).password and seen["NO_PROXY"] == ""
