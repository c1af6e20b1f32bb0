"""Reading a stream by lines and by counts, and as a file."""

import csv
import gzip
import hashlib
import io
import json
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pinned_providers import Session
from pinned_providers.rules.lines import LineSplitter
from pinned_providers.testing import CLOSE, Delay, reply
from tests.support.helpers import raises, typed

A = "https://a.example/"
EVENTS = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_an_event_is_given_before_the_next_one_comes(session, net, end):
    net.serve(A, EVENTS, b"data: 1" + end + end, Delay(60))
    with session().stream("GET", A, timeout=5) as response:
        lines = response.iter_lines()
        assert [next(lines), next(lines)] == ["data: 1", ""]
        lines.close()


@given(st.text("a\r\né\u2028\x0c😀"), st.booleans(), st.lists(st.integers(0, 40)))
def test_lines_are_those_of_a_text_file_wherever_the_body_is_cut(text, marked, cuts):
    data, splitter = text.encode("utf-8-sig" if marked else "utf-8"), LineSplitter("utf-8")
    pieces = [data[start:end] for start, end in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True)]
    for piece in [*filter(None, pieces), b""]:
        splitter.feed(piece)
    assert list(splitter.finished) == [
        line.removesuffix("\n") for line in io.TextIOWrapper(io.BytesIO(data), "utf-8-sig")
    ]


@pytest.mark.parametrize("charset", ["iso-8859-1", "utf-16"])
def test_lines_are_in_the_declared_encoding(session, net, charset):
    net.serve(A, typed(f"text/csv; charset={charset}", "café\nthé".encode(charset)))
    with session().stream("GET", A) as response:
        assert list(response.iter_lines()) == ["café", "thé"]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_reading_goes_on_where_the_lines_stopped(session, net, end):
    rows = [str(number) * (number % 700) for number in range(1500)]
    net.serve(A, reply(end.join(["head", "second", *rows]).encode()))
    for rest, expected in ((lambda it: list(it.iter_lines()), rows), (lambda it: it.read().decode(), end.join(rows))):
        with session().stream("GET", A) as response:
            assert [next(response.iter_lines()) for _ in range(2)] == ["head", "second"]
            assert rest(response) == expected


def test_half_a_line_of_a_cut_body_is_not_given(session, net):
    net.serve(A, reply(b"one\ntwo")[:-1], CLOSE)
    lines = []
    with session().stream("GET", A) as response, raises("truncated"):
        for line in response.iter_lines():
            lines.append(line)
    assert lines == ["one"]


def test_a_count_is_met_across_pieces_and_the_rest_is_kept(session, net):
    whole = reply(b"0123456789")
    net.serve(A, whole[:-8], whole[-8:-7], whole[-7:])
    with session().stream("GET", A) as response:
        assert [response.read(size) for size in (0, 4, 2)] == [b"", b"0123", b"45"] and response.sha256 is None
        assert (b"".join(response.iter_bytes()), response.read(5)) == (b"6789", b"")
        assert response.sha256 == f"sha256:{hashlib.sha256(b'0123456789').hexdigest()}"


def tar_of(content):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        (entry := tarfile.TarInfo("a")).size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def first_member(file):
    with tarfile.open(fileobj=file, mode="r|gz") as archive:
        return archive.extractfile(archive.next()).read()


@pytest.mark.parametrize(
    ("body", "parse", "parsed"),
    [
        (b'{"a": 1}', json.load, {"a": 1}),
        (b'a,"b\nc"\r\n', lambda file: list(csv.reader(io.TextIOWrapper(file, newline=""))), [["a", "b\nc"]]),
        (b"one\n" + b"x" * 5000 + b"\ntwo", list, [b"one\n", b"x" * 5000 + b"\n", b"two"]),
        (gzip.compress(b"tides"), lambda file: gzip.GzipFile(fileobj=file).read(), b"tides"),
        (tar_of(b"tides"), first_member, b"tides"),
    ],
    ids=["json", "csv", "lines", "gzip", "tar"],
)
def test_a_parser_takes_it_for_a_file(net, body, parse, parsed):
    whole = reply(body)
    with Session(network=net.serve(A, whole[:-3], whole[-3:])) as web, web.stream("GET", A) as response:
        assert parse(response) == parsed
    assert response.closed and len(web.egress) == 1
