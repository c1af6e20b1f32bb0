"""Against the real thing: tinyproxy, squid, dnsdist and nginx."""

import json
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from pinned_http import Policy
from pinned_providers.testing import reply
from tests.bench.nginx import nginx
from tests.support.helpers import cli, raises
from tests.support.servers import answering

WWW, PORT = "https://www.example.com/", 3128
MANUAL = Path("/usr/share/doc/python3.11/html")
CONFIGURATIONS = {
    "tinyproxy": ("-d -c {0}/conf", f"Port {PORT}\nListen 127.0.0.1\nBasicAuth me password1\nConnectPort 443\nConnectPort 8853\nLogLevel Critical\n"),
    "squid": (
        "-N -n pinned -f {0}/conf",
        f"http_port 127.0.0.1:{PORT}\npid_filename none\ncache_log /dev/null\naccess_log none\nshutdown_lifetime 0 seconds\n"
        "visible_hostname proxy\ndns_nameservers 127.0.0.1\npinger_enable off\n"
        "auth_param basic program /usr/lib/squid/basic_ncsa_auth {0}/users\nacl known proxy_auth REQUIRED\nacl secure port 443 8853\n"
        "http_access deny !secure\nhttp_access allow known\nhttp_access deny all\n",
    ),
    "squid with its stock rules": (
        "-N -n pinned -f {0}/conf",
        "include /etc/squid/squid.conf\npid_filename none\ncache_log /dev/null\naccess_log none\nshutdown_lifetime 0 seconds\n"
        "visible_hostname proxy\ndns_nameservers 127.0.0.1\npinger_enable off\n",
    ),
    "dnsdist": (
        "--supervised -C {0}/conf",
        'setSecurityPollSuffix("")\nsetLocal("127.0.0.1:5353")\nsetACL({{"0.0.0.0/0"}})\n'
        'addDOHLocal("93.184.215.14:8853", "{0}/server.pem", "{0}/server.pem", "/dns-query")\n'
        'addAction(QTypeRule(DNSQType.AAAA), RCodeAction(DNSRCode.NOERROR))\n'
        'addAction("only.example.com.", SpoofAction("93.184.215.14"))\naddAction("evil.example.com.", SpoofAction("10.0.0.1"))\n'
        "addAction(AllRule(), RCodeAction(DNSRCode.NXDOMAIN))\n",
    ),
}  # fmt: skip


@pytest.fixture
def start(program, certificate):
    with ExitStack() as stack:

        def run(name, address):
            folder = Path(stack.enter_context(TemporaryDirectory()))
            folder.chmod(0o755)
            arguments, text = (part.format(folder) for part in CONFIGURATIONS[name])
            (folder / "conf").write_text(text)
            hashed = subprocess.check_output([program("openssl"), "passwd", "-apr1", "password1"], text=True)
            (folder / "users").write_text(f"me:{hashed}")
            certificate.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
            server = stack.enter_context(subprocess.Popen([program(name.split()[0]), *arguments.split()]))
            stack.callback(server.terminate)
            for _ in range(500):
                with socket.socket() as sock:
                    if not sock.connect_ex(address):
                        return
                time.sleep(0.02)
            pytest.fail(f"{name} did not start")

        yield run


@pytest.mark.parametrize("name", ["tinyproxy", "squid"])
def test_through_a_real_proxy(session, site, start, ca_file, tmp_path, name):
    server, proxy = site({"/": reply("<p>through")}), f"http://me:password1@127.0.0.1:{PORT}"
    start(name, ("127.0.0.1", PORT))
    web = session(network=None, ca_file=ca_file, proxy=proxy)
    assert [web.get(WWW).hop.reused for _ in range(3)] == [False, True, True] and server.accepted == 1
    named = session(network=None, ca_file=ca_file, proxy=proxy, proxy_by_name=True, policy=Policy(["*.example.com"]))
    assert named.get(WWW).hop.resolved_by_proxy
    with raises("proxy_refused"):
        web.get("http://www.example.com/")
    for wrong in (proxy.replace("password1", "other"), f"127.0.0.1:{PORT}"):
        with raises("proxy_authentication"):
            session(network=None, proxy=wrong).get(WWW)
    flags = "--proxy", proxy, "--trust", ca_file
    for way in ("--record", "--replay"):
        assert cli("read", WWW, *flags, way, tmp_path / "run.json")[1] == "through\n"
    assert (
        cli("proxy", *flags, "--", "curl", "-sS", "--cacert", ca_file, WWW)[1] == "<p>through" and server.accepted == 4
    )


def test_plain_http_through_a_stock_squid(session, serve, start):
    server = serve(answering(lambda _, body: reply(body or b"plain")), address=("93.184.215.14", 80))
    start("squid with its stock rules", ("127.0.0.1", PORT))
    options = {"network": None, "proxy": f"http://127.0.0.1:{PORT}"}
    with raises("proxy_refused") as caught:
        session(**options).get("http://www.example.com/")
    assert "SSL_ports" in caught.value.message and "proxy_by_name=True with an allowlist" in caught.value.message
    web = session(**options, proxy_by_name=True, policy=Policy(["www.example.com"]))
    assert web.get("http://www.example.com/a").text == "plain" and server.heads[0].startswith("GET /a ")
    assert web.post("http://www.example.com/", data=bytes(1_000_000)).content == bytes(1_000_000)


@pytest.mark.parametrize("proxied", [False, True])
def test_a_real_resolver(session, start, ca_file, proxied):
    start("dnsdist", ("93.184.215.14", 8853))
    options = {"network": None, "ca_file": ca_file, "resolver": "https://api.example.com:8853/dns-query"}
    if proxied:
        start("tinyproxy", ("127.0.0.1", PORT))
    web = session(**options, proxy=f"http://me:password1@127.0.0.1:{PORT}" if proxied else None)
    assert web.check("https://only.example.com/") == ("93.184.215.14",)
    with raises("private_or_internal_address"):
        web.check("https://evil.example.com/")
    with raises("resolve_failed"):
        web.check(WWW)


def test_reading_and_crawling_the_python_manual(program, tmp_path):
    program("nginx")
    if not MANUAL.exists():
        pytest.skip("needs Debian's python3.11-doc")
    with nginx([], manual=MANUAL) as ca:
        status, out, _ = cli("read", f"{WWW}manual/library/zlib.html", "--trust", ca)
        assert status == 0 and out.startswith("# ") and "zlib.adler32" in out
        for run in range(2):
            assert (
                cli(
                    "crawl",
                    f"{WWW}manual/",
                    "-o",
                    tmp_path / "out",
                    "--trust",
                    ca,
                    "--pace",
                    "0",
                    "--audit",
                    tmp_path / str(run),
                )[0]
                == 0
            )
    statuses = [json.loads(line).get("status") for line in (tmp_path / "1").read_text().splitlines()]
    print(len(files := list((tmp_path / "out").rglob("*.md"))), "files;", statuses.count(304), "not downloaded again")
    assert len(files) >= 520 and 200 not in statuses
