"""Where a download goes, and which bytes it is."""

import gzip
import hashlib
import io
import os
import random
import subprocess
import tempfile

import pytest

from pinned_providers.testing import CLOSE, reply
from tests.support.helpers import COMMAND, raises, redirect
from tests.support.servers import answering

A = "https://a.example/"
CONTENT = random.Random(1).randbytes(300_000)
PACKED = gzip.compress(CONTENT)


@pytest.mark.parametrize("by_name", [True, False])
def test_an_open_temporary_file_gets_the_bytes(session, net, tmp_path, by_name):
    web = session(network=net.serve(A, reply(CONTENT)))
    with tempfile.NamedTemporaryFile(dir=tmp_path) as file:
        saved = web.download(A, file.name if by_name else file)
        file.seek(0)
        assert file.read() == CONTENT and os.path.getsize(file.name) == saved.byte_count
        assert saved.path == (file.name if by_name else None)


def test_it_gets_a_second_and_shorter_download_too_and_no_failed_one(session, net, tmp_path):
    net.serve(A, reply(CONTENT)).serve(A + "short", reply(b"short")).serve(A + "cut", reply(CONTENT)[:-1], CLOSE)
    web = session()
    with tempfile.NamedTemporaryFile(dir=tmp_path) as file:
        web.download(A, file.name)
        web.download(A + "short", file.name)
        with raises("truncated"):
            web.download(A + "cut", file.name)
        assert file.read() == b"short"


def test_whoever_only_reads_the_old_file_is_not_disturbed(session, net, tmp_path):
    (path := tmp_path / "file").write_bytes(b"old")
    with path.open("rb") as reading:
        session(network=net.serve(A, reply(b"new"))).download(A, path)
        assert (reading.read(), path.read_bytes()) == (b"old", b"new")


def test_a_file_object_gets_nothing_of_a_download_that_fails(session, net):
    (file := io.BytesIO()).write(b"before ")
    web = session(network=net.serve(A, reply(b"whole")))
    with raises("digest_mismatch"):
        web.download(A, file, sha256="0" * 64)
    web.download(A, file)
    assert file.getvalue() == b"before whole"


def test_a_file_that_takes_a_little_at_a_time_gets_all(session, net):
    class Slow(io.BytesIO):
        def write(self, data):
            return super().write(data[:70_000])

    session(network=net.serve(A, reply(CONTENT))).download(A, file := Slow())
    assert file.getvalue() == CONTENT


def test_what_cannot_take_bytes_is_refused_before_any_request(session, net, tmp_path):
    (tmp_path / "file").touch()
    (closed := io.BytesIO()).close()
    with (tmp_path / "file").open("rb") as read_only:
        for target in (io.StringIO(), closed, read_only, 7, None):
            with raises("invalid_configuration"):
                session().download(A, target)
    assert not net.lookups


TAR, BYTES = {"Content-Type": "application/x-tar"}, {"Content-Type": "application/octet-stream"}


@pytest.mark.parametrize(
    ("path", "name", "headers", "sent", "saved"),
    [
        ("r.tar.gz", "out", TAR, PACKED, PACKED),
        ("r.TGZ?v=1", "out", BYTES, PACKED, PACKED),
        ("rows.csv.gz", "out", {"Content-Type": "text/csv"}, PACKED, PACKED),
        ("get?id=1", "r.tar.gz", BYTES, PACKED, PACKED),
        ("get?id=1", "out", {"Content-Disposition": 'attachment; filename="my r.tar.gz"'}, PACKED, PACKED),
        ("get?id=1", "out", {"Content-Type": "application/gzip"}, PACKED, PACKED),
        ("get?id=1", "out", TAR, PACKED, PACKED),
        ("r.tar.gz", "out", {**TAR, "Content-Encoding": "x-gzip"}, PACKED, PACKED),
        ("r.tar.gz", "out", TAR, gzip.compress(b""), gzip.compress(b"")),
        # Compressed for the journey
        ("r.tar.gz", "out", TAR, gzip.compress(PACKED), PACKED),
        ("r.tar.gz", "out", {**TAR, "Content-Encoding": "gzip, gzip"}, gzip.compress(PACKED), PACKED),
        ("r.tar", "out", TAR, PACKED, CONTENT),
        ("get?id=1", "out", {**TAR, "Vary": "Accept-Encoding"}, PACKED, CONTENT),
        ("notes.txt", "out", {"Content-Type": "text/plain"}, PACKED, CONTENT),
        ("r.zip", "out", {"Content-Type": "application/x-zip-compressed"}, PACKED, CONTENT),
        ("r.tar.xz", "out", TAR, PACKED, CONTENT),
    ],
    ids=range(16),
)
def test_a_file_is_saved_as_it_was_published(session, net, tmp_path, path, name, headers, sent, saved):
    whole = reply(sent, headers={"Content-Encoding": "gzip", **headers})
    head = len(whole) - len(sent)
    net.serve(A + path, whole[: head + 1], whole[head + 1 : head + 12], whole[head + 12 :])
    done = session().download(A + path, tmp_path / name, sha256=hashlib.sha256(saved).hexdigest())
    assert (tmp_path / name).read_bytes() == saved and done.byte_count == len(saved)


def test_the_name_counts_although_a_redirect_loses_it(session, net):
    net.serve(A + "r.tar.gz", redirect("/blob")).serve(A + "blob", reply(PACKED, headers={"Content-Encoding": "gzip"}))
    session().download(A + "r.tar.gz", file := io.BytesIO())
    assert file.getvalue() == PACKED


@pytest.mark.parametrize(
    ("sent", "reason"),
    [(gzip.compress(b"\x1f\x8b" + bytes(2_000_000)), "body_too_large"), (gzip.compress(PACKED)[:-9], "truncated")],
    ids=["a bomb", "cut"],
)
def test_the_journeys_layer_is_under_the_usual_limits(session, net, sent, reason):
    net.serve(A + "r.gz", reply(sent, headers={"Content-Encoding": "gzip"}))
    with raises(reason):
        session().download(A + "r.gz", io.BytesIO(), max_bytes=1_000_000)


def test_the_command_saves_and_pipes_the_published_file(serve, tmp_path):
    origin = f"http://127.0.0.1:{serve(answering(reply(PACKED, headers={'Content-Encoding': 'gzip'}))).port}"
    (config := tmp_path / "local.toml").write_text(f'endpoint = "{origin}"')
    get = [COMMAND, "get", f"{origin}/r.tar.gz", "--config", config]
    assert subprocess.run(get, capture_output=True, check=True).stdout == PACKED
    with tempfile.NamedTemporaryFile(dir=tmp_path) as file:
        subprocess.run([*get, "-o", file.name], capture_output=True, check=True)
        assert file.read() == PACKED
