import io
import pickle
import subprocess

import pypdf
import pytest

from pinned_providers.pages import pdf
from pinned_providers.testing import CLOSE, reply
from tests.support.helpers import raises, typed
from tests.support.pdfs import pdf_of, showing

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
        ("image/png", b"\x89PNG\r\n", "[binary content: image/png, 6 bytes]"),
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
    assert (page.markdown, page.method, page.taint["trust"]) == (text, "verbatim", "external")


def test_part_of_a_body_is_marked(session, net):
    net.serve(A, reply("<p>one two")).serve(A + "cut", reply("<p>one two")[:-4], CLOSE)
    for page in (session().read(A, max_bytes=6), session().read(A + "cut")):
        assert (page.markdown, page.truncated) == ("one", True)


def small_pdf(*pages, **options):
    return pdf_of(*map(showing, pages), **options)


@pytest.mark.parametrize(
    ("content_type", "body", "method"),
    [
        ("application/pdf", b"\n<!doctype html><p>Low tide", "whole_page"),
        ("image/png", b"<html><p>Low tide", "whole_page"),
        ("text/html", small_pdf("Low tide"), "pdf_text"),
        ("text/html", b"\r\n" + small_pdf("Low tide"), "pdf_text"),
        ("application/pdf", small_pdf("Low tide", trailer=b"/Info 7"), "pdf_text"),
        ("application/pdf", small_pdf("Low tide", trailer=b"/Info<</Title[1]/Author 99 0 R>>"), "pdf_text"),
    ],
)
def test_the_bytes_decide_the_type_and_a_bad_info_loses_no_text(session, net, capfd, content_type, body, method):
    page = session(network=net.serve(A, typed(content_type, body))).read(A)
    assert (page.markdown, page.method, capfd.readouterr().err) == ("Low tide", method, "")


def test_a_pdf_that_is_encrypted_with_an_empty_password(session, net):
    writer, file = pypdf.PdfWriter(clone_from=io.BytesIO(small_pdf("Low tide"))), io.BytesIO()
    writer.encrypt("", "owner", algorithm="AES-256")
    writer.write(file)
    assert (
        session(network=net.serve(A, typed("application/pdf", file.getvalue())), isolate=True).read(A).markdown
        == "Low tide"
    )


def test_a_pdfs_text_is_bounded(session, net, monkeypatch):
    monkeypatch.setattr(pdf, "MAX_CHARACTERS", 2500)
    page = session(network=net.serve(A, typed("application/pdf", small_pdf("x" * 1000, pages=50)))).read(A)
    assert (len(page.markdown), page.truncated) == (2500, True)


def test_a_pdf_starts_no_program(session, net, monkeypatch):
    started = []
    monkeypatch.setattr(subprocess, "run", lambda *args, **_: started.append(args))
    net.serve(A, typed("application/pdf", small_pdf("x", filter_name="JBIG2Decode")))
    with pypdf.apply_configuration(jbig2dec_binary="/bin/true"), raises("unreadable_pdf"):
        session().read(A)
    assert not started


def test_pdf(session, net, monkeypatch):
    web = session(network=net.serve(A, typed("application/octet-stream", small_pdf("Low tide", "High tide"))))
    assert (web.read(A).markdown, web.read(A).method) == ("Low tide\n\nHigh tide", "pdf_text")
    assert "max_bytes" in web.read(A, max_bytes=99).markdown
    monkeypatch.setattr(pdf, "MAX_OPERATORS", 7)
    assert (web.read(A).markdown, web.read(A).truncated) == ("Low tide", True)
    monkeypatch.setattr("pinned_providers.pages.bodies.find_spec", lambda _: None)
    assert "pinned-http[pdf]" in web.read(A).markdown


def test_a_damaged_pdf(session, net):
    with raises("unreadable_pdf"):
        session(network=net.serve(A, typed("application/pdf", b"%PDF-1.4 and no more"))).read(A)
