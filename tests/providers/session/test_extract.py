"""Reading what the caller already has, and the limit on a document's size."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from pinned_providers import extract
from pinned_providers.reader import retrieval
from pinned_providers.testing import reply
from tests.support.documents import archive, docx, paragraph, part
from tests.support.helpers import children, raises, typed

A = "https://a.example/"
WORD = docx(paragraph("Tides"))


@pytest.mark.parametrize("given", [bytes, bytearray, memoryview])
def test_bytes_are_a_file_and_go_to_a_worker(session, given):
    others = set(children())
    assert session(isolate=True).extract(given(WORD)).markdown == extract(given(WORD)).markdown == "Tides"
    assert set(children()) - others


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("a.docx", WORD, "Tides"),
        ("a.txt", WORD, "Tides"),
        ("a", b"Go <b>now</b>", "Go **now**"),
        ("a.html", "<p>Marée".encode("utf-16"), "Marée"),
        ("a", b"<meta charset=latin1><p>Mar\xe9e", "Marée"),
        ("a.md", b"<p>Seen</p>\n\n# Tides<!-- no -->", "<p>Seen</p>\n\n# Tides"),
        ("a.csv", b"a,<b>c</b>\r\n", "a,<b>c</b>\r\n"),
        ("a", b"two  spaces\nand a line", "two  spaces\nand a line"),
    ],
    ids=range(8),
)
def test_a_path_is_a_file(session, tmp_path, name, content, text):
    (tmp_path / name).write_bytes(content)
    assert session().extract(tmp_path / name).markdown == text


def test_text_never_names_a_file(session, tmp_path):
    (tmp_path / "a").write_text("Secret")
    web, name = session(), str(tmp_path / "a")
    for page in extract(name), web.extract(name), web.extract(name.encode()), web.extract("%PDF-1.4 {\\rtf1 x}"):
        assert "Secret" not in page.markdown and page.verdict.ok
    for url in name, f"file://{name}":
        assert web.run("read_page", {"url": url}).status == "refused"


def test_the_url_and_the_options_count(session):
    page = session().extract(b"<p>Go <a href=now>now</a><p class=x>Not", A, drop=".x")
    assert (page.markdown, page.url) == (f"Go [now]({A}now)", A)


def test_a_file_past_the_limit_is_refused(session):
    with raises("body_too_large"):
        session().extract(WORD, max_bytes=100)
    if Path("/dev/zero").exists():
        with raises("body_too_large"):
            extract(Path("/dev/zero"))


def test_a_document_has_a_limit_of_its_own(session, net, monkeypatch):
    parts = {"word/document.xml": part("w:document", paragraph("Tides")), "word/media/a": bytes(6 << 20)}
    large = archive(parts, method=0)
    web = session(
        network=net.serve(A, typed("application/octet-stream", large)).serve(A + "t", reply(b"a " * (3 << 20)))
    )
    assert web.read(A).markdown == web.run("read_page", {"url": A}).output["text"] == "Tides"
    assert (web.read(A + "t").byte_count, web.read(A + "t").truncated) == (5 << 20, True)
    assert web.read(A, max_bytes=5 << 20).truncated
    monkeypatch.setattr(retrieval, "MAX_DOCUMENT_BYTES", 6 << 20)
    assert "raise max_bytes" in web.read(A).markdown


def command(*arguments, **options):
    start = [sys.executable, "-c", "from pinned_providers.cli import main; main()"]
    return subprocess.run([*start, *arguments], capture_output=True, **options)


def test_the_command(tmp_path):
    (tmp_path / "a.docx").write_bytes(WORD)
    (tmp_path / "cut.docx").write_bytes(WORD[:-30])
    assert command("extract", "-", input=WORD).stdout == b"Tides\n"
    done = command("extract", "--json", "cut.docx", "none", "a.docx", cwd=tmp_path)
    lines = list(map(json.loads, done.stdout.splitlines()))
    assert [(line["file"], line.get("markdown")) for line in lines] == [
        ("cut.docx", None),
        ("none", None),
        ("a.docx", "Tides"),
    ]
    assert done.returncode == 1 and b"cut.docx: the Word document is damaged" in done.stderr


@pytest.mark.parametrize("path", ["./a.docx", "a.docx", "/etc/hosts", "../a"])
def test_read_says_where_a_file_goes(path):
    done = command("read", path)
    assert done.returncode == 2 and b"pinned-http extract" in done.stderr
