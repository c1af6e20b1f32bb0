"""Each client as its users would write it. Each function gives a callable that does one round of the work."""

import asyncio
import compileall
import hashlib
import os
import socket
import ssl
import subprocess
import sys

import aiohttp
import h11
import httpx
import requests
import urllib3

from pinned_providers import AsyncSession, Session
from pinned_providers.integrations.httpx import PinnedTransport
from tests.bench.nginx import HOST
from tests.support.helpers import ROOT


def repeated(get, count, size=1000):
    def work():
        for _ in range(count):
            assert len(get()) == size

    return work


def getters(url, ca):
    ours, pool, session = Session(ca_file=ca), urllib3.PoolManager(ca_certs=ca), requests.Session()
    client = httpx.Client(verify=ssl.create_default_context(cafile=ca))
    return {
        "ours": lambda: ours.get(url).content,
        "urllib3": lambda: pool.request("GET", url, timeout=30).data,
        "httpx": lambda: client.get(url, timeout=30).content,
        "requests": lambda: session.get(url, verify=ca, timeout=30).content,
    }


def page_getters(url, ca):
    """nginx compresses the page as it sends it, and so sends it in chunks."""
    ours, pool, gzip = Session(ca_file=ca), urllib3.PoolManager(ca_certs=ca), {"Accept-Encoding": "gzip"}
    assert ours.get(url).hop.coding == "gzip"
    return {
        "ours": lambda: ours.get(url).content,
        "urllib3": lambda: pool.request("GET", url, headers=gzip, timeout=30).data,
    }


def webhook_senders(url, ca):
    ours, pool = Session(ca_file=ca), urllib3.PoolManager(ca_certs=ca)

    def signed():
        return {"json": {"event": "paid", "id": 7}, "headers": {"X-Signature": f"sha256={os.urandom(32).hex()}"}}

    return {
        "ours": lambda: ours.post(url, **signed()).content,
        "urllib3": lambda: pool.request("POST", url, timeout=30, **signed()).data,
    }


def through_httpx(url, ca):
    ours = httpx.Client(transport=PinnedTransport(ca_file=ca))
    return {"ours": lambda: ours.get(url, timeout=30).content, "httpx": getters(url, ca)["httpx"]}


def bare_h11(ca):
    """The floor for any client on h11: one open socket, and no URL, guard, pool, deadline or digest."""
    sock = ssl.create_default_context(cafile=ca).wrap_socket(
        socket.create_connection((HOST, 443)), server_hostname=HOST
    )
    parser = h11.Connection(h11.CLIENT)
    headers = [("Host", HOST), ("User-Agent", "h11"), ("Accept", "*/*"), ("Accept-Encoding", "gzip")]

    def get():
        sock.sendall(parser.send(h11.Request(method="GET", target="/1k", headers=headers)))
        parser.send(h11.EndOfMessage())
        body = b""
        while type(event := parser.next_event()) is not h11.EndOfMessage:
            if event is h11.NEED_DATA:
                parser.receive_data(sock.recv(65536))
            elif type(event) is h11.Data:
                body += event.data
        parser.start_next_cycle()
        return body

    return get


def concurrent(runner, stack, url, ca, each):
    async def connect():
        return aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=ca)))

    ours, theirs = AsyncSession(ca_file=ca), runner.run(connect())
    stack.callback(lambda: runner.run(theirs.close()))
    stack.callback(lambda: runner.run(ours.aclose()))

    async def by_ours():
        for _ in range(each):
            assert len((await ours.get(url)).content) == 1000

    async def by_aiohttp():
        for _ in range(each):
            async with theirs.get(url) as response:
                assert len(await response.read()) == 1000

    async def many(worker):
        await asyncio.gather(*(worker() for _ in range(64)))

    return {"ours": lambda: runner.run(many(by_ours)), "aiohttp": lambda: runner.run(many(by_aiohttp))}


def downloaders(url, ca, path, size):
    ours, pool = Session(ca_file=ca), urllib3.PoolManager(ca_certs=ca)
    expected = hashlib.sha256(bytes(size)).hexdigest()

    def by_ours():
        ours.download(url, path, sha256=expected)
        os.remove(path)

    def by_urllib3():
        digest = hashlib.sha256()
        with open(path, "wb") as file:
            for piece in pool.request("GET", url, preload_content=False, timeout=30).stream(1 << 16):
                digest.update(piece)
                file.write(piece)
        assert digest.hexdigest() == expected
        os.remove(path)

    return {"ours": by_ours, "urllib3": by_urllib3}


def python(code):
    return subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.PIPE, text=True).stdout


def compile_ours():
    """As pip does on installing, and has done for the peers."""
    for package in ("pinned_http", "providers"):
        compileall.compile_dir(ROOT / package, quiet=1)


def fresh_processes(url, ca):
    compile_ours()
    programs = {
        "ours": f"from pinned_providers import Session; Session(ca_file={ca!r}).get({url!r})",
        "urllib3": f"import urllib3; urllib3.PoolManager(ca_certs={ca!r}).request('GET', {url!r})",
    }
    return {name: lambda code=code: python(code) for name, code in programs.items()}


def peak_of_download(url, ca, path):
    """In MiB, of a whole process."""
    download = f"from pinned_providers import Session; Session(ca_file={ca!r}).download({url!r}, {path!r})"
    status = python(f"{download}; print(open('/proc/self/status').read())")
    os.remove(path)
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def into_memory(url, ca, size):
    ours, pool = Session(ca_file=ca), urllib3.PoolManager(ca_certs=ca)
    expected = hashlib.sha256(bytes(size)).hexdigest()

    def by_ours():
        assert ours.get(url, max_bytes=size).sha256 == f"sha256:{expected}"

    def by_urllib3():
        assert hashlib.sha256(pool.request("GET", url, timeout=30).data).hexdigest() == expected

    return {"ours": by_ours, "urllib3": by_urllib3}
