import gzip
import json
import re
import zlib
from contextlib import suppress

import h11
from hypothesis import given
from hypothesis import strategies as st

from fuzz.strategies import in_pieces
from pinned_http import Client, ConfigError, Error, ProtocolError, Refused
from pinned_http.http1.chunks import MAX_CHUNK_LINE
from pinned_http.http1.tidy import tidy
from pinned_providers import Session
from pinned_providers.replay import player, recording
from pinned_providers.testing import CLOSE, RESET, FakeNetwork, reply
from tests.support.helpers import DATA

URL = "https://a.example/"
_LINES = [
    *(b"Content-Length: %b" % value for value in (b"2", b"2, 2", b"3", b"-1", b"+2", b"9" * 30, b"")),
    *(b"Transfer-Encoding: %b" % value for value in (b"chunked", b"identity", b"gzip, chunked", b"chunked, gzip")),
    *(b"Content-Encoding: %b" % value for value in (b"gzip", b"deflate", b"br", b"zstd", b"gzip, gzip", b"utf-8")),
    b"content-length : 2", b" folded", b"\tchunked", b"a/b: c", b"X: \0\r\x7f", b"Connection: close", b"no colon",
]  # fmt: skip
_STATUS = [
    b"HTTP/1.1 200 OK",
    b"HTTP/1.0 200",
    b"HTTP/1.1 100 On",
    b"HTTP/1.1 204 ",
    b"\r\nhttp/2 404",
    b"HTTP/1.1 101",
]

heads = st.builds(
    lambda status, lines, end: end.join([status, *lines, b"", b""]),
    st.sampled_from(_STATUS), st.lists(st.sampled_from(_LINES) | st.binary(max_size=12), max_size=4),
    st.sampled_from([b"\r\n", b"\n"]),
)  # fmt: skip


def chunked(data, cuts):
    return b"".join(b"%x\r\n%b\r\n" % (len(piece), piece) for piece in in_pieces(data, cuts)) + b"0\r\n\r\n"


cuts = st.lists(st.integers(0, 400), max_size=8)
_plain = st.binary(max_size=30) | st.sampled_from([b"ok", bytes(200)])
_coded = st.one_of(_plain, _plain.map(lambda data: gzip.compress(data, mtime=0)), _plain.map(zlib.compress))
_well_formed = st.builds(
    lambda data, marks: b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n"
    + chunked(gzip.compress(data, mtime=0) * 2, marks),
    _plain, cuts,
)  # fmt: skip


@st.composite
def damaged(draw, whole):
    data = bytearray(draw(whole))
    for _ in range(draw(st.integers(0, 2))):
        start = draw(st.integers(0, len(data)))
        data[start : start + draw(st.sampled_from([0, 1, 1000]))] = draw(st.binary(max_size=2))
    return bytes(data)


responses = damaged(
    _well_formed
    | st.builds(
        lambda some, body: b"".join(some) + body, st.lists(heads, min_size=1, max_size=2),
        _coded | st.builds(chunked, _coded, cuts),
    )
)  # fmt: skip


def outcome(pieces, end):
    with Client(network=FakeNetwork().serve(URL, *pieces, end)) as client:
        try:
            response = client.request("GET", URL, max_bytes=150)
        except Error as error:
            return type(error), error.reason
    return response.status_code, response.headers.pairs, response.content, response.hop.body_sha256


@given(responses, cuts, st.sampled_from([CLOSE, RESET]))
def test_the_outcome_does_not_depend_on_how_the_bytes_are_split(data, marks, end):
    one_by_one = in_pieces(data, range(len(data)))
    assert outcome([data], end) == outcome(in_pieces(data, marks), end) == outcome(one_by_one, end)


_CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
_sizes = st.integers(0, 4) | st.integers(MAX_CHUNK_LINE - 12, MAX_CHUNK_LINE + 4) | st.just(3 * MAX_CHUNK_LINE)
# The data and the trailers look like size lines.
_chunks = st.builds(
    lambda size, more: b"%x%b\r\n%b\r\n" % (size + 1, b";" + b"x" * more if more else b"", (b"0\r\n" * 9000)[: size + 1]),
    _sizes, st.just(0) | _sizes,
)  # fmt: skip
_trailers = st.lists(_sizes.map(lambda size: b"ffff: %b\r\n" % (b"x" * size)), max_size=2)
_long_chunked = st.builds(
    lambda chunks, trailers: b"".join([*chunks, b"0\r\n", *trailers, b"\r\n"]), st.lists(_chunks, max_size=4), _trailers
)


def h11_alone(body):
    """What h11 makes of a body when it never holds more than the longest line allowed."""
    parser, content = h11.Connection(h11.CLIENT, MAX_CHUNK_LINE), b""
    parser.send(h11.Request(method="GET", target="/", headers=[("Host", "a")]))
    parser.receive_data(_CHUNKED)
    try:
        while type(event := parser.next_event()) is not h11.EndOfMessage:
            content += getattr(event, "data", b"")
            if event is h11.NEED_DATA:
                if not body:
                    return "truncated"
                room = MAX_CHUNK_LINE + 1 - len(parser.trailing_data[0])
                parser.receive_data(body[:room])
                body = body[room:]
    except h11.RemoteProtocolError:
        return "malformed_chunk"
    return content


@given(damaged(_long_chunked), st.lists(st.integers(0, 60_000) | _sizes, max_size=8))
def test_chunks_near_the_line_limit_come_to_what_h11_makes_of_them_a_little_at_a_time(body, marks):
    with Client(network=FakeNetwork().serve(URL, _CHUNKED, *in_pieces(body, marks), CLOSE)) as client:
        try:
            found = client.request("GET", URL).content
        except Error as error:
            found = error.reason
    assert found == h11_alone(body)


@given(damaged(heads) | st.binary().map(b"HTTP/1.1 200 OK\r\n".__add__) | st.binary())
def test_the_tidier_gives_one_head_with_one_framing_or_a_typed_error(data):
    head = re.match(rb"(?s).*?\n\r?\n", data + b"\r\n\r\n")[0]
    with suppress(ProtocolError):
        clean = tidy(head)
        assert tidy(clean) == clean and clean.find(b"\r\n\r\n") == len(clean) - 4
        assert not (b"\ncontent-length:" in clean.lower() and b"\ntransfer-encoding:" in clean.lower())
        parser = h11.Connection(h11.CLIENT)
        parser.send(h11.Request(method="GET", target="/", headers=[("Host", "a")]))
        parser.receive_data(clean)
        try:
            event = parser.next_event()
        except h11.RemoteProtocolError as error:  # real ambiguity is left for h11 to refuse
            assert "Content-Length" in str(error) or b" 101" in clean[:12]
            assert outcome([head], CLOSE)[0] is ProtocolError
            return
        # The client shows h11 only some of the fields. It must come to what h11 makes of them all.
        if event.status_code >= 200:
            with Client(network=FakeNetwork().serve(URL, head)) as client, client.stream("GET", URL) as response:
                ours = [(name.lower().encode(), value.encode("latin-1")) for name, value in response.headers.pairs]
                assert (response.status_code, sorted(ours)) == (event.status_code, sorted(event.headers))


class Tapped(FakeNetwork):
    """Keeps the bytes that were written, as they were written."""

    sent = b""

    def connect(self, *args):
        connection = super().connect(*args)

        def write(data, deadline, passed_on=connection.write):
            self.sent += data
            return passed_on(data, deadline)

        connection.write = write
        return connection


_TRICKS = [*"\r\n\0 :\t\x0b\x85\u2028\u010a\u010d", "\r\n", "%0d%0a", "X-Added: 1", "GET / HTTP/1.1", "a"]
_hostile = st.lists(st.sampled_from(_TRICKS) | st.characters(), min_size=1, max_size=5).map("".join)


@given(st.sampled_from(["method", "user", "path", "param", "name", "value"]), _hostile)
def test_no_callers_text_adds_a_header_or_a_request_line(place, text):
    part = {"method": "GET", "user": "u", "path": "p", "param": "q", "name": "X-A", "value": "v"}
    part[place] += text
    net = Tapped().serve(URL + "*", reply())
    with Session(network=net) as web:
        try:
            url = f"https://{re.sub('[/?#]', '', part['user']).replace(chr(92), '')}@a.example/{part['path']}"
            web.request(part["method"], url, params={"a": part["param"]}, headers={part["name"]: part["value"]})
        except Refused:
            assert not net.sent
            return
    first, *fields, blank, end = net.sent.split(b"\r\n")
    assert re.fullmatch(rb"[!-~]+ /[!-~]* HTTP/1\.1", first) and blank == end == b""
    expected = ["Host", "User-Agent", "Accept", "Accept-Encoding", "Authorization", part["name"]]
    assert [re.fullmatch(rb"([!-9;-~]+): [^\0\r\n]*", field)[1].decode() for field in fields] == expected


_STORED = (DATA / "recording-format-1.json").read_bytes()
_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8) | st.sampled_from(["__secret_1__", "\udc80"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["base64", "kind"]), inner),
    max_leaves=3,
)


@st.composite
def altered_recordings(draw):
    """Still JSON, with one value anywhere in it changed."""
    whole = node = json.loads(_STORED)
    while True:
        key = draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key] and draw(st.integers(0, 5))):
            node[key] = draw(_values)
            return json.dumps(whole).encode()
        node = node[key]


@given(st.binary() | damaged(st.just(_STORED)) | altered_recordings())
def test_any_bytes_give_a_recording_that_plays_or_a_clear_error(data):
    try:
        network = player.Player(recording.parse(data, "the file"))
    except ConfigError as error:
        assert error.reason in ("damaged_recording", "newer_recording") and "the file" in error.message
        return
    with Session(network=network, secrets={"key": "some-secret"}) as web:
        for host in ("a", "broken", "cut", "unknown"):
            result = web.run(
                "web.fetch", {"url": f"https://{host}.example/", "credential_ref": "key", "extract": False}
            )
            assert json.loads(result.to_json())["status"] in ("ok", "refused", "error")
