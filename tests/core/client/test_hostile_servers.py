import gzip
import json
import subprocess
import sys
import zlib
from functools import cache
from itertools import chain, repeat

import pytest

from pinned_providers.testing import reply
from tests.support.helpers import ROOT
from tests.support.servers import path_of

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = b"Transfer-Encoding: chunked\r\n\r\n"
CHUNK = b"4000\r\n" + bytes(0x4000) + b"\r\n"


@cache
def bomb():
    """A gigabyte of zeros. After a full flush, a block can be repeated."""
    packer = zlib.compressobj(9, wbits=31)
    first, block = (packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + block * 1023


def coded(coding, body):
    return [reply(body, headers={"Content-Encoding": coding})]


# For each case: the outcome, and what the server does after the request's head. A number is a pause.
CASES = {
    "dripped-head": ("Timeout timeout", lambda: chain([OK], *zip(repeat(b"x", 99), repeat(0.2)))),
    "dripped-body": ("Timeout timeout", lambda: chain([OK + b"\r\n"], *zip(repeat(b"x", 99), repeat(0.2)))),
    "stalled-handshake": ("Timeout timeout", None),
    "hanging-resolver": ("Timeout timeout", None),
    "never-reads": ("Timeout timeout", lambda: [30]),
    "endless-100": ("ProtocolError too_many_1xx", lambda: repeat(b"HTTP/1.1 100 Continue\r\n\r\n", 10**6)),
    "endless-103": ("ProtocolError too_many_1xx", lambda: repeat(b"HTTP/1.1 103 Hints\r\nLink: </a>\r\n\r\n", 10**6)),
    "endless-chunks": ("Refused body_too_large", lambda: chain([OK + CHUNKED], repeat(CHUNK, 10**5))),
    "one-byte-chunks": ("Timeout timeout", lambda: [OK + CHUNKED + b"1\r\nx\r\n" * 10**6, 30]),
    "gzip-bomb": ("Refused body_too_large", lambda: coded("gzip", bomb())),
    "nested-bomb": ("Refused body_too_large", lambda: coded("gzip, gzip", gzip.compress(bomb()))),
    "stacked-codings": ("DecodingError too_many_codings", lambda: coded("gzip, " * 999 + "gzip", bomb())),
    "short-length": ("Truncated truncated", lambda: [reply("whole")[:-1]]),
    "unfinished-gzip": ("Truncated truncated", lambda: coded("gzip", gzip.compress(b"whole")[:-6])),
    "no-close-notify": ("Truncated truncated", lambda: [OK + b"\r\npart"]),
    "endless-redirect": (
        "ok",
        lambda: chain([b"HTTP/1.1 302 Go\r\nLocation: /end\r\n" + CHUNKED], repeat(CHUNK, 10**5)),
    ),
}


def hostile(peer):
    case = path_of(peer.head())[1:]
    for step in [reply("ok")] if case == "end" else CASES[case][1]():
        (peer.send if isinstance(step, bytes) else peer.pause)(step)


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_each_ends_on_time_with_a_typed_error(flavour, serve, certificate, ca_file):
    ports = dict.fromkeys(CASES, serve(hostile, certificate).port)
    ports["stalled-handshake"] = serve(lambda peer: peer.pause(30)).port
    # That the process ends at all shows that the hanging look-up does not hold it.
    command = [sys.executable, "-m", "tests.support.victim", flavour, ca_file, json.dumps(ports)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, timeout=90)
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert {case: outcome for case, outcome, _ in rows} == {case: row[0] for case, row in CASES.items()}, done.stderr
    assert [case for case, _, seconds in rows if seconds > 3] == []
