import json
import re
import signal
import socket
import subprocess
import sys
from base64 import b64encode
from contextlib import ExitStack

import pytest

from pinned_http import URL
from pinned_providers.testing import reply
from tests.support.helpers import COMMAND, SECRET, cli, redirect, resident_mib, typed

WWW = "https://www.example.com"


def test_the_command_follows_a_redirect_and_refuses_an_inward_one(site, inside, ca_file):
    server = site({
        "/old": redirect("https://other.example.org/new"),
        "/new": reply("<h1>Arrived</h1>"),
        "/in": redirect(f"http://inside.example:{inside.port}/"),
    })  # fmt: skip
    status, out, err = cli("read", "www.example.com/old", "--ca-file", ca_file)
    assert (status, out) == (0, "# Arrived\n") and err.startswith("https://other.example.org/new: 200")
    assert server.server_names == ["www.example.com", "other.example.org"]
    status, out, err = cli("read", f"{WWW}/in", "--ca-file", ca_file)
    assert (status, out) == (3, "") and "is at 127.0.0.1" in err
    assert cli("read", f"{WWW}/new")[0] == 1  # certifi's roots do not have this CA


CLIENTS = {
    "curl": ["curl", "-sSfL"],
    "httpx": [sys.executable, "-c", "import httpx, sys; print(httpx.get(sys.argv[1]).raise_for_status().text)"],
    "requests": [
        sys.executable,
        "-c",
        "import requests, sys; r = requests.get(sys.argv[1]); r.raise_for_status(); print(r.text)",
    ],
}


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("name", CLIENTS)
def test_clients_behind_the_proxy(site, inside, program, ca_file, tmp_path, name, scheme):
    program(CLIENTS[name][0])
    site({"/": reply("outside")})
    env = dict.fromkeys(["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"], ca_file)

    def run(url):
        quiet = ["sh", "-c", '"$@" 2>/dev/null', "-"]
        return cli("proxy", "--audit", tmp_path / "audit", "--", *quiet, *CLIENTS[name], url, env=env)

    assert run(f"{scheme}://www.example.com/")[1].strip() == "outside"
    assert run(f"{scheme}://inside.example:{inside.port}/")[0] != 0
    lines = map(json.loads, (tmp_path / "audit").read_text().splitlines())
    first, second = (line for line in lines if line["event"] != "closed")
    assert (first["address"], second["reason"]) == ("93.184.215.14", "private_or_internal_address")


def test_git_behind_the_proxy(site, inside, program, ca_file, tmp_path):
    git = [program("git"), "-c", "user.name=test", "-c", "user.email=test@example.com"]
    (origin := tmp_path / "origin").mkdir()
    (origin / "file").write_text("cloned")
    for args in ("init", "add .", "commit -m first", "update-server-info"):
        subprocess.run([*git, *args.split()], cwd=origin, check=True, capture_output=True)
    files = [path for path in (origin / ".git").rglob("*") if path.is_file()]
    site({f"/{path.relative_to(origin / '.git')}": typed("text/plain", path.read_bytes()) for path in files})
    assert cli("proxy", "--", *git, "clone", "-q", WWW, tmp_path / "copy", env={"GIT_SSL_CAINFO": ca_file})[0] == 0
    assert (tmp_path / "copy" / "file").read_text() == "cloned"
    status, _, err = cli("proxy", "--", *git, "ls-remote", f"https://inside.example:{inside.port}/")
    assert status != 0 and "private_or_internal_address" in err


@pytest.mark.parametrize("name", ["httpx", "requests"])
def test_adapters(site, inside, ca_file, name):
    library = pytest.importorskip(name)
    ours = pytest.importorskip(f"pinned_providers.integrations.{name}")
    site({"/": reply("outside"), "/in": redirect(f"http://inside.example:{inside.port}/")})
    if name == "httpx":
        client = library.Client(transport=ours.PinnedTransport(ca_file=ca_file), follow_redirects=True)
    else:
        client = ours.protect(library.Session(), ca_file=ca_file)
    with client:
        assert client.get(WWW).text == "outside"
        with pytest.raises(library.ConnectError if name == "httpx" else library.ConnectionError, match=r"127\.0\.0\.1"):
            client.get(f"{WWW}/in")


def test_curl_authenticates_with_a_placeholder(site, program, ca_file):
    server = site(
        {"/": lambda head: reply(("yes " if SECRET in head else "no ") + re.search("Bearer (.*)\r", head)[1])}
    )
    script = f'echo $KEY; for host in api www; do {program("curl")} -sS -w "\\n" -H "Authorization: Bearer $KEY" '
    script += "https://$host.example.com/; done"
    flags = "--ca-file", ca_file, "--placeholder", "KEY=api.example.com"
    status, out, _ = cli("proxy", *flags, "--", "sh", "-c", script, env={"KEY": SECRET})
    placeholder, bound, other = out.splitlines()
    assert (status, bound, other) == (0, f"yes {placeholder}", f"no {placeholder}")
    assert SECRET not in out and len(server.heads) == 2


def test_500_tunnels_hold_memory_flat_and_shutdown_is_clean(site, tmp_path):
    site({"/": reply(bytes(100_000))})
    args = [COMMAND, "proxy", "--audit", tmp_path / "audit"]
    with subprocess.Popen(args, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as proxy:
        try:
            url = URL.parse(re.search(r"http://[^'\s]+", proxy.stdout.readline())[0])
            sizes = [hold_tunnels(url, proxy.pid) for _ in range(6)]
        finally:
            proxy.send_signal(signal.SIGTERM)
        assert proxy.wait(10) == 0 and proxy.stderr.read().count("\n") == 1
    print(f"MiB with 500 tunnels open, round by round: {sizes}")
    assert sizes[-1] < sizes[1] + 8 and sizes[-1] < 120
    assert (tmp_path / "audit").read_text().count('"tunnelled"') == 3000


def hold_tunnels(url, pid):
    """Opens 500, moves 100 kB through each, and gives the proxy's size with all still open."""
    token, expected = b64encode(f"{url.username}:{url.password}".encode()), reply(bytes(100_000))
    with ExitStack() as stack:
        socks = [stack.enter_context(socket.create_connection((url.host, url.port), 20)) for _ in range(500)]
        for sock in socks:
            sock.sendall(
                b"CONNECT www.example.com:80 HTTP/1.1\r\nHost: a\r\nProxy-Authorization: Basic %b\r\n\r\n" % token
            )
        for sock in socks:
            assert sock.recv(1000).startswith(b"HTTP/1.1 200")
            sock.sendall(b"GET / HTTP/1.1\r\nHost: www.example.com\r\n\r\n")
        for sock in socks:
            with sock.makefile("rb") as file:
                assert file.read(len(expected)) == expected
        return int(resident_mib(pid))
