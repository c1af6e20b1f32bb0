"""Servers that go wrong, for comparing an integration with the library that it goes under."""

import socket
import struct
from contextlib import contextmanager

from pinned_providers.testing import reply
from tests.support.servers import answering


def reset(peer):
    peer.request()
    peer.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


FAULTS = {
    "no reply": lambda peer: peer.request(),
    "reset": reset,
    "silence": lambda peer: peer.pause(5),
    "never reads": lambda peer: peer.pause(5),
    "stalled body": lambda peer: (peer.request(), peer.send(reply("whole")[:-1]), peer.pause(5)),
    "cut body": lambda peer: (peer.request(), peer.send(reply("whole")[:-1])),
    "junk": lambda peer: (peer.request(), peer.send(b"junk\r\n\r\n")),
    "bad chunk": lambda peer: (
        peer.request(),
        peer.send(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n"),
    ),
    "bad gzip": answering(reply(b"not gzip", headers={"Content-Encoding": "gzip"})),
    "closed port": None,
    "no accept": None,
}


@contextmanager
def faulty(serve, fault):
    """Gives a URL that has the fault, and a body to send to it."""
    with socket.create_server(("127.0.0.1", 0), backlog=0) as full, socket.create_connection(full.getsockname()):
        port = serve(FAULTS[fault]).port if FAULTS[fault] else full.getsockname()[1] if fault == "no accept" else 2
        yield f"http://127.0.0.1:{port}", bytes(30_000_000 if fault == "never reads" else 1)
