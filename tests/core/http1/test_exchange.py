"""Replies as sloppy servers send them, and requests as careless callers make them."""

import copy
import gzip
import hashlib
import io
import pickle
import zlib
from types import SimpleNamespace

import brotli
import pytest

import pinned_http
from pinned_http import ConfigError, DecodingError, ProtocolError, Truncated, decode_body
from pinned_providers.testing import CLOSE, RESET, Delay, reply
from tests.support.helpers import raises

try:
    from compression import zstd
except ImportError:
    from backports import zstd

URL = "https://a.example/"
OK, LENGTH, CHUNKS = b"HTTP/1.1 200 OK\r\n", b"Content-Length: 2\r\n\r\nok", b"\r\n2\r\nok\r\n0\r\n\r\n"
CHUNKED = b"Transfer-Encoding: chunked\r\n"
BIG = b"\r\n10000\r\n" + bytes(0x10000) + b"\r\n"


def coded(coding, body):
    return reply(body, headers={"Content-Encoding": coding})


def pieces(data, size):
    return [data[at : at + size] for at in range(0, len(data), size)]


NEEDS_TIDYING = {
    "a name that is no token": OK + b"cache/forum.php: no\r\n" + LENGTH,
    "space before the colon": OK + b"X-A : 1\r\n" + LENGTH,
    "a line with no colon": OK + b"oops\r\n" + LENGTH,
    "an empty name": OK + b": x\r\n" + LENGTH,
    "NUL in a cookie": OK + b"Set-Cookie: a=b\0c\r\n" + LENGTH,
    "form feed in a cookie": OK + b"Set-Cookie: a=b\x0c\r\n" + LENGTH,
    "chunked twice": OK + CHUNKED + CHUNKED + CHUNKS,
    "chunked, chunked": OK + b"Transfer-Encoding: chunked, Chunked\r\n" + CHUNKS,
    "identity": OK + b"Transfer-Encoding: identity\r\n" + LENGTH,
    "chunked and a length": OK + CHUNKED + b"Content-Length: 99\r\n" + CHUNKS,
    "a blank line first": b"\r\n" + OK + LENGTH,
    "lower-case version": b"http/1.1  200  OK\r\n" + LENGTH,
    "a continuation first": OK + b" x\r\n" + LENGTH,
    "more than was declared": OK + LENGTH + b"HTTP/1.1 200 OK\r\n",
}
ORDINARY = {
    "bare line feeds": b"HTTP/1.1 200 OK\nContent-Length: 2\n\nok",
    "no reason": b"HTTP/1.1 200\r\n" + LENGTH,
    "control byte in a cookie": OK + b"Set-Cookie: a=b\x01c\r\n" + LENGTH,
    "a folded header": OK + b"X-A: 1\r\n 2\r\n" + LENGTH,
    "a 40 kB header": OK + b"X-A: " + b"a" * 40_000 + b"\r\n" + LENGTH,
    "the same length twice": OK + b"Content-Length: 2\r\n" + LENGTH,
    "the same length twice in one line": OK + b"Content-Length: 2 , 2\r\n\r\nok",
    "early hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 100 Continue\r\n\r\n" + OK + LENGTH,
    "extensions and trailers": OK + CHUNKED + b"\r\n2;x=y\r\nok\r\n0\r\nX-Sum: 1\r\n\r\n",
    "zlib deflate": coded("deflate", zlib.compress(b"ok")),
    "raw deflate": coded("deflate", zlib.compress(b"ok", wbits=-15)),
    "x-gzip": coded("X-GZIP", gzip.compress(b"ok")),
    "two gzip members": coded("gzip", gzip.compress(b"o") + gzip.compress(b"k")),
    "padding after gzip": coded("gzip", gzip.compress(b"ok") + b"\0\0\n"),
    "stacked": coded("gzip, identity, br", brotli.compress(gzip.compress(b"ok"))),
    "zstd": coded("zstd", zstd.compress(b"o") + zstd.compress(b"k")),
    **{f"coding {name}": coded(name, b"ok") for name in ("none", "identity", "UTF-8", "")},
}


@pytest.mark.parametrize("size", [1, 1400, 1 << 20])
@pytest.mark.parametrize("name", [*NEEDS_TIDYING, *ORDINARY])
def test_gives_ok(client, net, name, size):
    net.serve(URL, *pieces((NEEDS_TIDYING | ORDINARY)[name], size))
    http = client()
    assert http.request("GET", URL).content == b"ok"
    second = http.request("GET", URL)
    assert second.content == b"ok"
    assert not (name in NEEDS_TIDYING and second.hop.reused)


BROKEN = {
    "two lengths": (ProtocolError, OK + b"Content-Length: 3\r\n" + LENGTH),
    "two lengths, one spaced": (ProtocolError, OK + b"Content-Length : 3\r\n" + LENGTH),
    "a negative length": (ProtocolError, OK + b"Content-Length: -2\r\n\r\nok"),
    "an unknown transfer coding": (ProtocolError, OK + b"Transfer-Encoding: rot13\r\n\r\nok"),
    "not HTTP": (ProtocolError, b"SSH-2.0-OpenSSH\r\n"),
    "no status": (ProtocolError, b"HTTP/1.1 OK\r\n\r\n"),
    "a switch of protocol": (ProtocolError, b"HTTP/1.1 101 Switching\r\nUpgrade: x\r\n\r\n"),
    "a huge head": (ProtocolError, OK + b"X-A: " + b"a" * 300_000),
    "a bad chunk": (ProtocolError, OK + CHUNKED + b"\r\nzz\r\n"),
    "a huge chunk line": (ProtocolError, OK + CHUNKED + b"\r\n1;" + b" " * 100_000),
    "a huge line behind a large chunk": (ProtocolError, OK + CHUNKED + BIG + b"1;" + b"x" * 9000 + b"\r\nx" + CHUNKS),
    "huge trailers that look like a chunk": (
        ProtocolError,
        OK + CHUNKED + BIG + b"0\r\n" + b"ffff: x\r\n" * 1000 + b"\r\n",
    ),
    "a cut head": (Truncated, OK, CLOSE),
    "a reset head": (Truncated, OK, RESET),
    "a short body": (Truncated, OK + LENGTH[:-1], CLOSE),
    "no last chunk": (Truncated, OK + CHUNKED + b"\r\n2\r\nok\r\n", CLOSE),
    "a reset body": (Truncated, OK + b"\r\nok", RESET),
    "unfinished gzip": (Truncated, coded("gzip", gzip.compress(b"ok")[:-4])),
    "unfinished brotli": (Truncated, coded("br", brotli.compress(bytes(range(256)))[:-4])),
    "not gzip": (DecodingError, coded("gzip", b"plain text")),
    "an unknown coding": (DecodingError, coded("compress", b"ok")),
    "four codings": (DecodingError, coded("gzip, gzip, gzip, gzip", b"ok")),
}


@pytest.mark.parametrize("name", BROKEN)
def test_is_a_typed_error_that_names_only_the_origin(client, net, name):
    kind, *steps = BROKEN[name]
    hops = []
    with pytest.raises(kind) as caught:
        client(network=net.serve(URL + "*", *steps)).request("GET", URL + "hidden?hidden", on_hop=hops.append)
    assert "https://a.example" in caught.value.message and "hidden" not in str(caught.value.to_dict())
    assert [hop.error for hop in hops] == [caught.value.reason]
    assert net.connections[0].closed


@pytest.mark.parametrize(
    "answer",
    [
        reply(b"x" * 101),
        OK + b"\r\n" + b"x" * 101,
        coded("gzip", gzip.compress(b"x" * 101)),
        coded("br", brotli.compress(b"x" * 10**6)),
        coded("zstd", zstd.compress(b"x" * 10**6)),
    ],
    ids=range(5),
)
def test_max_bytes(client, net, answer):
    http = client(network=net.serve(URL, answer, CLOSE))
    with raises("body_too_large"):
        http.request("GET", URL, max_bytes=100)
    with http.stream("GET", URL, max_bytes=100) as response:
        assert response.read_part() == (b"x" * 100, True)
    assert http.request("GET", URL, max_bytes=10**6).content.startswith(b"x" * 101)


def test_a_stream_that_is_closed_at_its_limit_has_no_digest(client, net):
    with client(network=net.serve(URL, OK + CHUNKED + CHUNKS)).stream("GET", URL, max_bytes=1) as response:
        assert response.read_chunk() == b"o"
    assert (response.hop.body_sha256, response.hop.byte_count) == (None, 1)


def test_a_body_at_the_limit_is_whole(client, net):
    with client(network=net.serve(URL, reply(b"x" * 100))).stream("GET", URL, max_bytes=100) as response:
        assert response.read_part() == (b"x" * 100, False)


@pytest.mark.parametrize(("method", "status"), [("HEAD", 200), ("GET", 204), ("GET", 304)])
def test_bodiless_replies_ignore_length_and_coding(client, net, method, status):
    net.serve(URL, reply(status=status, headers={"Content-Length": "99999999", "Content-Encoding": "gzip"}))
    assert client().request(method, URL).content == b""


def test_the_hop_digests_the_bytes_as_sent(client, net):
    packed = gzip.compress(b"ok")
    response = client(network=net.serve(URL, coded("x-gzip", packed))).request("GET", URL, decode=False)
    assert response.content == packed and decode_body(packed, "gzip", max_bytes=2) == b"ok"
    assert response.hop.body_sha256 == f"sha256:{hashlib.sha256(packed).hexdigest()}"
    assert (response.hop.coding, response.hop.to_dict()["status"]) == ("gzip", 200)


@pytest.mark.parametrize("cut", range(len(BIG) - 3, len(BIG) + 8))
def test_a_large_chunk_comes_in_one_piece_wherever_its_size_line_is_cut(client, net, cut):
    body = BIG + BIG[2:] + b"0\r\n\r\n"
    with client(network=net.serve(URL, OK + CHUNKED + body[:cut], Delay(0.001), body[cut:])).stream("GET", URL) as got:
        sizes = [len(piece) for piece in got.iter_bytes()]
    assert sum(sizes) == 0x20000 and len(sizes) <= 3


def test_streams(client, net):
    net.serve(URL, OK + CHUNKED + b"\r\n1\r\na\r\n", Delay(0.01), b"1\r\nb\r\n0\r\n\r\n")
    http = client()
    with http.stream("GET", URL) as response:
        assert list(response.iter_bytes()) == [b"a", b"b"] and response.hop.byte_count == 2
    with http.stream("GET", URL) as response:
        assert response.read_chunk() == b"a"
    with raises("closed"):
        response.read()
    assert response.hop.body_sha256 is None and net.connections[0].closed


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        *(
            ({"headers": {"X-A": value}}, "invalid_header")
            for value in ("hush\r\nX: y", "hush\n", "\0hush", "hush€", 1)
        ),
        *(({"headers": {name: "1"}}, "invalid_header") for name in ("X A", "X:", "", "X\n", None)),
        *(({"headers": {name: "1"}}, "reserved_header") for name in ("Host", "content-LENGTH", "Transfer-Encoding")),
        *(({"method": method}, "invalid_method") for method in ("GET / HTTP/1.1\r\n", "", "connect")),
        *(({"body": body}, "invalid_body") for body in (7, {"a": 1})),
    ],
)
def test_a_bad_request_is_refused_before_any_lookup(client, net, options, reason):
    with raises(reason) as caught:
        client().request(**{"method": "POST", "url": URL, **options})
    assert not net.lookups and "hush" not in caught.value.message


def test_an_empty_brotli_body_is_one_byte():
    assert len(brotli.compress(b"")) == 1 and decode_body(brotli.compress(b""), "br", max_bytes=10) == b""


def test_a_coding_that_is_not_installed_names_the_extra(monkeypatch):
    monkeypatch.setattr("pinned_http.http1.codings._installed", lambda coding: coding != "br")
    with raises("unsupported_coding") as caught:
        decode_body(brotli.compress(b"ok"), "br", max_bytes=10)
    assert "pinned-http[compression]" in caught.value.message


@pytest.mark.parametrize("options", [{"timeout": 0}, {"timeout": "1"}, {"timeout": float("nan")}, {"max_bytes": -1}])
def test_bad_limits(client, options):
    with pytest.raises(ConfigError):
        client().request("GET", URL, **options)


@pytest.mark.parametrize(
    ("body", "length", "framing"),
    [
        (lambda: "é!".encode(), None, "3"),
        (lambda: "é!", None, "3"),
        (lambda: io.BytesIO("é!".encode()), None, "3"),
        (lambda: SimpleNamespace(read=io.BytesIO("é!".encode()).read), None, "chunked"),
        (lambda: iter([b"\xc3", b"", b"\xa9!"]), None, "chunked"),
        (lambda: iter([b"\xc3", b"\xa9!"]), 3, "3"),
    ],
)
def test_request_bodies(client, net, body, length, framing):
    client(network=net.serve(URL, reply())).request("put", URL, body=body(), body_length=length)
    [sent] = net.requests
    assert (sent.method, sent.body) == ("PUT", "é!".encode())
    assert framing in (sent.headers.get("content-length"), sent.headers.get("transfer-encoding"))


def unreadable():
    yield b"a"
    raise OSError(5, "Input/output error")


def test_a_file_that_is_open_only_for_writing_is_named_as_the_cause(client, net, tmp_path):
    with open(tmp_path / "out", "wb") as file, raises("invalid_body") as caught:
        client(network=net.serve(URL, reply())).request("PUT", URL, body=file, body_length=3)
    assert "could not be read (read)" in caught.value.message


@pytest.mark.parametrize("body", [lambda: [b"toolong"], lambda: [b"a"], lambda: [1], unreadable])
def test_a_body_that_is_not_as_declared(client, net, body):
    with raises("invalid_body"):
        client(network=net.serve(URL, reply())).request("PUT", URL, body=body(), body_length=3)
    assert net.connections[0].closed


def test_default_headers(client, net):
    response = client(network=net.serve(URL, reply(headers=[("A", "1"), ("a", "2")]))).request(
        "GET", "https://u:p@a.example"
    )
    sent = net.requests[0].headers
    assert sent["user-agent"].startswith("pinned-http/") and "authorization" not in sent
    assert sent["accept-encoding"] == "gzip, deflate, br, zstd"
    assert (response.headers["A"], response.headers.get_all("a"), len(response.headers)) == ("1, 2", ["1", "2"], 2)
    assert (repr(response), repr(response.headers)) == (
        "<Response 200 from https://a.example>",
        "<Headers a, content-length>",
    )


def test_many_empty_gzip_members_decode_and_can_be_stopped():
    body = gzip.compress(b"") * 200_000 + gzip.compress(b"end")
    assert pinned_http.decode_body(body, "gzip", max_bytes=9) == b"end"
    with raises("timeout"):
        pinned_http.decode_body(body, "gzip", max_bytes=9, deadline=pinned_http.Deadline(1e-4))


@pytest.mark.parametrize("body", [None, b"x", [b"x"]])
@pytest.mark.parametrize(
    ("asked", "head", "reused"),
    [
        ({}, OK, True),
        ({}, OK + b"CONNECTION: Keep-Alive\r\n", True),
        ({"Connection": "close"}, OK, False),
        ({}, OK + b"CONNECTION: Keep-Alive, Close\r\n", False),
        ({}, b"HTTP/1.0 200 OK\r\n", False),
    ],
)
def test_a_connection_is_kept_unless_either_side_says_otherwise(client, net, body, asked, head, reused):
    net.serve(URL, head + LENGTH)
    http = client()
    hops = [http.request("POST", URL, headers=asked, body=body).hop for _ in range(2)]
    assert [hop.reused for hop in hops] == [False, reused]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_headers_that_nobody_has_read_can_be_copied(client, net, duplicate):
    net.serve(URL, OK + b"X-A: 1\r\nx-a: 2\r\n" + LENGTH)
    headers = duplicate(client().request("GET", URL).headers)
    assert headers == {"x-a": "1, 2", "content-length": "2"} and headers.pairs[:2] == (("X-A", "1"), ("x-a", "2"))
