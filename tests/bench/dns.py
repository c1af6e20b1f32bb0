"""A DNS server that takes as long as one nearby would, and a command whose system resolver asks only that server."""

import socket
import subprocess
import threading
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingUDPServer
from tempfile import TemporaryDirectory
from time import sleep

from tests.bench.nginx import ADDRESS

DELAY = 0.005
_FILES = {"resolv.conf": "nameserver 127.0.0.1\n", "nsswitch.conf": "hosts: dns\n"}


class _Answer(BaseRequestHandler):
    def handle(self):
        query, sock = self.request
        question = query[12 : query.index(0, 12) + 5]
        wants_ipv4 = question[-3] == 1
        record = b"\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4" + socket.inet_aton(ADDRESS)
        sleep(DELAY)
        head = query[:2] + b"\x81\x80\0\1\0" + bytes([wants_ipv4]) + bytes(4)
        sock.sendto(head + question + record * wants_ipv4, self.client_address)


def beside_slow_server(command):
    with ThreadingUDPServer(("127.0.0.1", 53), _Answer) as server, TemporaryDirectory() as folder:
        for name, text in _FILES.items():
            Path(folder, name).write_text(text)
        covering = "".join(f"mount --bind {folder}/{name} /etc/{name}; " for name in _FILES)
        threading.Thread(target=server.serve_forever).start()
        try:
            subprocess.run(["unshare", "--mount", "sh", "-ec", covering + 'exec "$@"', "sh", *command], check=True)
        finally:
            server.shutdown()
