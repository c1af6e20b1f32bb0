import asyncio
import gzip
import json
import socket
import ssl
import subprocess
import sys
import threading
import time
from base64 import b64decode, b64encode
from contextlib import ExitStack, suppress
from http.client import HTTPResponse
from types import SimpleNamespace

import pytest

from pinned_http import URL, Policy
from pinned_providers.fetch.settings import Settings
from pinned_providers.proxy.options import ProxyOptions
from pinned_providers.proxy.placeholders import Binding, Swap
from pinned_providers.proxy.server import serving
from pinned_providers.testing import Delay, reply
from tests.support.helpers import SECRET, cli, redirect, wait_until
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


@pytest.mark.parametrize("host", ["a.example:80", "a.example:8080"])
def test_plain_http_in_an_intercepted_tunnel_is_seen_request_by_request(proxy, net, tmp_path, host):
    authority = pytest.importorskip("pinned_providers.proxy.authority").Authority(tmp_path)
    net.serve(f"http://{host}/", reply("Plain"))
    state = proxy(intercept_all=True, authority=authority)
    assert ask(sock := state.dial(), f"CONNECT {host}", TOKEN)[0] == 200
    assert ask(sock, "GET /", f"Host: {host}")[2] == b"Plain"
    wait_until(lambda: [each.action for each in state.decisions] == ["intercepted", "forwarded"])


def test_no_secret_goes_over_plain_http_in_a_tunnel_to_its_port(proxy, net, tmp_path):
    authority = pytest.importorskip("pinned_providers.proxy.authority").Authority(tmp_path)
    net.serve("http://api.example.com:443/", reply())
    sock = proxy(bindings=[KEY], authority=authority).dial()
    assert ask(sock, "CONNECT api.example.com:443", TOKEN)[0] == 200
    ask(sock, "GET /", "Host: api.example.com:443", f"Authorization: {KEY.placeholder}")
    assert net.requests[0].headers["authorization"] == KEY.placeholder


@pytest.mark.parametrize(("bound", "port", "swapped"), [
    ("api.example.com", 443, True), ("api.example.com", 8443, False),
    ("api.example.com:8443", 8443, True), ("api.example.com:8443", 443, False),
])  # fmt: skip
def test_a_placeholder_is_for_one_port(proxy, tls_site, ca_file, tmp_path, bound, port, swapped):
    authority = pytest.importorskip("pinned_providers.proxy.authority").Authority(tmp_path)
    key, (server, session) = Binding.of("KEY", SECRET, [bound]), tls_site(answering(reply()))
    state = proxy(session, bindings=[key], authority=authority)
    (trust := ssl.create_default_context(cafile=ca_file)).load_verify_locations(cadata=authority.certificate.decode())
    assert ask(sock := state.dial(), f"CONNECT api.example.com:{port}", TOKEN)[0] == 200
    sock = state.keep(trust.wrap_socket(sock, server_hostname="api.example.com"))
    assert ask(sock, "GET /", f"Host: api.example.com:{port}", f"X-Key: {key.placeholder}")[0] == 200
    assert (SECRET in server.heads[0], key.placeholder in server.heads[0]) == (swapped, not swapped)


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


def test_the_child_keeps_no_variable_behind_a_secret(tmp_path):
    (tmp_path / "c.toml").write_text('[headers]\nX-A = { env = "ONE", prefix = "id:" }\nX-B = { env = "TWO" }')
    env = {"ONE": "first-secret", "TWO": "4711", "BRAVE_API_KEY": "third-secret", "OTHER": "kept 4711"}
    out = cli("proxy", "--config", tmp_path / "c.toml", "--", "env", env=env)[1]
    assert {line.partition("=")[0] for line in out.splitlines()} & set(env) == {"OTHER"}


@pytest.mark.parametrize(
    "echo", [SECRET.replace("/", "%2f"), SECRET.replace("+", "\\u002B"), SECRET.replace("/", "&#x2F;")]
)
def test_an_escaped_echo_is_turned_back(echo):
    swap = Swap([KEY])
    assert (
        b"".join([*(swap.feed(char.encode()) for char in f"<{echo}>"), swap.feed(b"")])
        == f"<{KEY.placeholder}>".encode()
    )
    assert swap.feed(b"data: an event\n\n") == b"data: an event\n\n"


def test_a_peer_that_hangs_up_frees_its_slot(proxy, net):
    net.serve("http://a.example/slow", Delay(60)).serve("http://a.example/", reply())
    state = proxy(max_connections=1)
    with state.dial() as sock:
        sock.sendall(f"GET http://a.example/slow HTTP/1.1\r\nHost: a\r\n{TOKEN}\r\n\r\n".encode())
        wait_until(lambda: net.requests)
    wait_until(lambda: net.connections[0].closed)
    assert ask(state.dial(), "GET http://a.example/", TOKEN)[0] == 200


def hello_for(name):
    out = ssl.MemoryBIO()
    with pytest.raises(ssl.SSLWantReadError):
        ssl.create_default_context().wrap_bio(ssl.MemoryBIO(), out, server_hostname=name).do_handshake()
    return out.read()


def in_records(hello, size):
    parts = [hello[at : at + size] for at in range(5, len(hello), size)]
    return b"".join(hello[:3] + len(part).to_bytes(2) + part for part in parts)


@pytest.mark.parametrize(
    ("opening", "reason"),
    [
        (hello_for("WWW.example.com"), None), (in_records(hello_for("www.example.com"), 3), None), (b"SSH-2.0-x\r\n", None),
        (hello_for("api.example.com"), "sni_mismatch"), (in_records(hello_for("api.example.com"), 50), "sni_mismatch"),
        (hello_for("127.0.0.1"), "sni_mismatch"), (b"\x15\3\3\0\2\1\x5a" + hello_for("api.example.com"), "sni_mismatch"),
        (b"\r\nGET / HTTP/1.1\r\nhost:api.example.com\r\n\r\n", "host_mismatch"),
        (b"PROPFIND / HTTP/1.1\r\nHost: api.example.com\r\n\r\n", "host_mismatch"), (b"PRI * HTTP/2.0\r\n\r\n", "host_mismatch"),
        (b"get / HTTP/1.1\r\nHost: api.example.com\r\n\r\n", "host_mismatch"), (b"LOCK / HTTP/1.1\r\nHost: www.example.com\r\n\r\n", None),
        (b"GET http://api.example.com/ HTTP/1.1\r\nHost: www.example.com\r\n\r\n", "host_mismatch"),
    ],
)  # fmt: skip
def test_a_tunnel_carries_only_the_vetted_name_and_passes_on_a_half_close(proxy, tls_site, opening, reason):
    def echo_at_the_end(peer):
        peer.send(b"".join(iter(lambda: peer.sock.recv(9999), b"")))

    state = proxy(tls_site(echo_at_the_end, None)[1])
    assert ask(sock := state.dial(), "CONNECT www.example.com:443", TOKEN)[0] == 200
    sock.sendall(opening[:7]), time.sleep(0.02)
    with suppress(OSError):
        sock.sendall(opening[7:]), sock.shutdown(socket.SHUT_WR)
    with suppress(ConnectionResetError):
        assert b"".join(iter(lambda: sock.recv(9999), b"")) == (b"" if reason else opening)
    assert [decision.error.reason for decision in state.decisions if decision.error] == [reason] * bool(reason)


@pytest.mark.parametrize("opening", [b"GET / HTTP/1.1\r\nHost: www.example.com\r\n\r\n", b"SSH-2.0-x\r\n"])
def test_https_only_holds_in_a_tunnel_to_any_port(proxy, tls_site, opening):
    options = tls_site(lambda peer: peer.send(peer.sock.recv(99)), None)[1]
    state = proxy({**options, "policy": Policy(https_only=True)})
    assert ask(sock := state.dial(), "CONNECT www.example.com:8080", TOKEN)[0] == 200
    sock.sendall(opening)
    with suppress(ConnectionResetError):
        assert not sock.recv(99)
    assert state.decisions[-1].error.reason == "https_required"


@pytest.mark.parametrize(("name", "named", "swapped"), [
    ("Authorization", [], True), ("X-Api-Key", [], True), ("Cookie", [], True), ("X-Custom", ["x-custom"], True),
    ("User-Agent", [], False), ("X-Custom", [], False), ("X-Author", [], False), ("Content-Type", [], False),
])  # fmt: skip
def test_a_placeholder_is_swapped_only_in_a_credentials_header(name, named, swapped):
    swap = Swap([KEY], named)
    assert (swap.outward(name, KEY.placeholder), swap.used) == (
        (SECRET, {"KEY"}) if swapped else (KEY.placeholder, set())
    )


@pytest.mark.parametrize("late", [0, 0.2])
def test_the_hello_of_a_node_agent_is_not_answered_at_once(vault, late):
    state = vault()
    sock = state.dial()
    assert ask(sock, "CONNECT api.example.com:443", TOKEN, "Proxy-Connection: close")[0] == 200
    time.sleep(late)
    began = time.monotonic()
    sock = state.keep(state.own.wrap_socket(sock, server_hostname="api.example.com"))
    assert time.monotonic() - began >= 0.045
    assert ask(sock, "GET /", "Host: api.example.com")[0] == 200


def test_a_node_agent_that_sends_no_hello_is_dropped(vault, monkeypatch):
    monkeypatch.setattr("pinned_providers.proxy.conversation.FIRST_HEAD_SECONDS", 1)
    sock = vault().dial()
    assert ask(sock, "CONNECT api.example.com:443", TOKEN, "Proxy-Connection: close")[0] == 200
    assert sock.recv(1) == b""


def test_a_websocket_message_past_the_limit_closes_with_1009(proxy, tls_site, tmp_path):
    authority = pytest.importorskip("pinned_providers.proxy.authority").Authority(tmp_path)

    def handler(peer):
        peer.head()
        peer.send(
            b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n\x82\x7f" + (17 << 20).to_bytes(8)
        )
        peer.pause(10)

    state = proxy(tls_site(handler)[1], bindings=[KEY], authority=authority)
    sock = tunnel(state, "api.example.com", ssl.create_default_context(cadata=authority.certificate.decode()))
    sock.sendall(b"GET / HTTP/1.1\r\nHost: api.example.com\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n")
    assert b"".join(iter(lambda: sock.recv(9999), b"")).endswith(b"\r\n\r\n\x88\2" + (1009).to_bytes(2))
    wait_until(lambda: state.decisions[-1].error)
    assert [each.action for each in state.decisions] == ["intercepted", "forwarded", "closed", "refused"]
    assert state.decisions[-1].error.reason == "message_too_large"


@pytest.mark.parametrize(("command", "why"), [("proxy", "does not run on Windows"), ("sandbox", "only on Linux")])
def test_on_windows_it_says_that_it_cannot_run(command, why):
    code = "import asyncio, sys; from pinned_providers.cli import main; import pinned_providers.cli.commands.proxy; sys.platform = 'win32'; main()"
    done = subprocess.run([sys.executable, "-c", code, command, "--", "true"], capture_output=True, text=True)
    assert done.returncode == 2 and why in done.stderr


def test_a_websocket_to_a_placeholder_host(proxy, tls_site, tmp_path):
    authority = pytest.importorskip("pinned_providers.proxy.authority").Authority(tmp_path)

    def handler(peer):
        peer.head()
        peer.send(b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: x\r\n\r\n")
        peer.send(b"\x01\x05" + SECRET[:5].encode() + b"\x89\0\x80" + bytes([len(SECRET) - 5]) + SECRET[5:].encode())
        peer.send(b"\x82\2" + peer.sock.recv(2))

    server, options = tls_site(handler)
    state = proxy(options, bindings=[KEY], authority=authority)
    sock = tunnel(state, "api.example.com", ssl.create_default_context(cadata=authority.certificate.decode()))
    fields = f"Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Extensions: permessage-deflate\r\nX-Key: {KEY.placeholder}"
    sock.sendall(f"GET / HTTP/1.1\r\nHost: api.example.com\r\n{fields}\r\n\r\n".encode())
    head = sock.recv(9999)
    sock.sendall(b"hi")
    head, _, frames = (head + b"".join(iter(lambda: sock.recv(9999), b""))).partition(b"\r\n\r\n")
    assert (
        head.startswith(b"HTTP/1.1 101")
        and b"Accept: x" in head
        and SECRET in server.heads[0]
        and "deflate" not in server.heads[0]
    )
    assert frames == b"\x89\0\x81" + bytes([len(KEY.placeholder)]) + KEY.placeholder.encode() + b"\x82\2hi"


def test_a_public_redirect_to_an_internal_host_is_not_passed_on(proxy, net):
    net.serve("http://a.example/", redirect("http://wiki.example/")).serve("http://wiki.example/", reply()).dns(
        "wiki.example", "10.0.0.1"
    )
    state = proxy({"internal": {"wiki.example": "10.0.0.0/8"}})
    assert [ask(state.dial(), f"GET http://{host}.example/", TOKEN)[0] for host in ("wiki", "a")] == [200, 403]


def test_without_bubblewrap_the_command_is_not_run(tmp_path):
    status, out, err = cli("proxy", "--contain", "--", "/bin/echo", "ran", env={"PATH": str(tmp_path)})
    assert (status, out) == (2, "") and "not run" in err and ("install" in err or "only on Linux" in err)
