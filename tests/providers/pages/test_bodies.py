import pickle

import pytest

from pinned_providers.testing import CLOSE, reply
from tests.support.helpers import typed

A = "https://a.example/"


@pytest.mark.parametrize(
    ("content_type", "body", "text"),
    [
        ("text/html", "<meta charset=Shift_JIS><p>潮だまり".encode("shift_jis"), "潮だまり"),
        ("text/html; charset=GBK", "<p>潮汐".encode("gbk"), "潮汐"),
        ("text/html", "<p>café".encode(), "café"),
        ("text/html; charset=iso-8859-1", b"<p>\x93caf\xe9\x94", "“café”"),
        ("text/html; charset=nonsense", "<p>café".encode("utf-16"), "café"),
        ("TEXT/HTML, text/html;charset=utf-8", b"<p>text", "text"),
        ("", b" <!DOCTYPE html><p>text", "text"),
        (
            "application/xhtml+xml",
            b"<?xml version='1.0'?><html><head><title/><script src='x'/></head><p>text</p></html>",
            "text",
        ),
        ("application/json; charset=latin-1", '{"a": "é"}'.encode(), '{"a": "é"}'),
        ("audio/ogg", b"OggS\0\2", "[binary content: audio/ogg, 6 bytes]"),
        ("application/octet-stream", b"\0\1\2", "[binary content: application/octet-stream, 3 bytes]"),
        ("text/plain", bytes(20), "[binary content: text/plain, 20 bytes]"),
    ],
    ids=range(12),
)
def test_text(session, net, content_type, body, text):
    assert session(network=net.serve(A, typed(content_type, body))).read(A).markdown == text


@pytest.mark.parametrize(
    "content_type",
    [
        "application/json",
        "application/ld+json",
        "text/xml",
        "application/rss+xml",
        "text/csv",
        "text/plain",
        "text/markdown",
        "",
    ],
)
def test_data_comes_back_verbatim(session, net, content_type):
    text = ' a;"b\r\nc"\t<p>é &amp;</p>\r\r\n\n  '
    page = pickle.loads(pickle.dumps(session(network=net.serve(A, typed(content_type, text.encode()))).read(A)))
    if content_type in ("text/xml", "application/rss+xml", "text/plain", ""):  # its tag would be live
        text = f"```\n{text}\n```"
    assert (page.markdown, page.method, page.taint["trust"]) == (text, "verbatim", "external")


def test_part_of_a_body_is_marked(session, net):
    net.serve(A, reply("<p>one two")).serve(A + "cut", reply("<p>one two")[:-4], CLOSE)
    for page in (session().read(A, max_bytes=6), session().read(A + "cut")):
        assert (page.markdown, page.truncated) == ("one", True)
