"""Our proxy and tinyproxy, each with a password and a log, and a client that tunnels through them."""

import os
import socket
import subprocess
import threading
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.bench.nginx import ADDRESS, HOST
from tests.support.helpers import COMMAND

PORTS, SINK, TOKEN = {"ours": 3128, "tinyproxy": 3129}, 8080, "0123456789abcdef"
_CONNECT = f"CONNECT {HOST}:%d HTTP/1.1\r\nHost: {HOST}\r\nProxy-Authorization: Basic %s\r\n\r\n"
_PASSWORD = b64encode(f"pinned:{TOKEN}".encode()).decode()


@contextmanager
def proxies(folder):
    Path(folder, "tiny.conf").write_text(
        f"Port {PORTS['tinyproxy']}\nListen 127.0.0.1\nMaxClients 1024\nBasicAuth pinned {TOKEN}\n"
        f'LogFile "{folder}/tiny.log"\nLogLevel Connect\n'
    )
    commands = (
        [COMMAND, "proxy", "--listen", f"127.0.0.1:{PORTS['ours']}", "--audit", f"{folder}/audit.jsonl"],
        ["tinyproxy", "-d", "-c", f"{folder}/tiny.conf"],
    )
    with ExitStack() as stack:
        for command, port in zip(commands, PORTS.values(), strict=True):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            child = subprocess.Popen(command, env=os.environ | {"PINNED_HTTP_PROXY_TOKEN": TOKEN}, **quiet)
            stack.callback(child.wait)
            stack.callback(child.terminate)
            for _ in range(500):
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.02)
        yield PORTS


def tunnel(proxy, port):
    sock = socket.create_connection(("127.0.0.1", proxy), timeout=30)
    sock.sendall((_CONNECT % (port, _PASSWORD)).encode())
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        head += sock.recv(4096) or b" closed\r\n\r\n"
    assert head.split()[1] == b"200", head
    return sock


def open_many(proxy, threads, each):
    """Each tunnel carries one request."""

    def one(_):
        with tunnel(proxy, 80) as sock:
            sock.sendall(f"GET /1k HTTP/1.1\r\nHost: {HOST}\r\n\r\n".encode())
            assert sock.recv(4096).startswith(b"HTTP/1.1 200")

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(one, range(threads * each)))


def upload(proxy, size):
    def swallow():
        with listener.accept()[0] as sock:
            room, left = bytearray(1 << 20), size
            while left > 0 and (count := sock.recv_into(room)):
                left -= count
            sock.sendall(b"done")

    with socket.create_server((ADDRESS, SINK)) as listener, tunnel(proxy, SINK) as sock:
        (sink := threading.Thread(target=swallow)).start()
        piece = bytes(10**6)
        for _ in range(size // len(piece)):
            sock.sendall(piece)
        assert sock.recv(4) == b"done"
        sink.join()
