"""Mail, saved pages, feeds and notebooks."""

import json
from email.message import EmailMessage

import pytest

from tests.support.helpers import raises, typed

A = "https://a.example/"


def mail(text="Closed.", **how):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "office@example.com", "all@example.com", "Marée"
    message["Date"] = "Mon, 02 Mar 2026 09:00:00 +0000"
    message.set_content(text, **how)
    return message


def body_of(page):
    return page.markdown.split("\n\n", 2)[2]


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf", b"From someone Mon Mar  2 09:00:00 2026\n"])
@pytest.mark.parametrize("how", [{}, {"cte": "base64"}, {"cte": "quoted-printable", "charset": "iso-8859-1"}])
def test_a_mail(extracted, start, how):
    page = extracted(start + mail("Fermé.\n\n> Why ![a](//b.example/)?", **how).as_bytes())
    assert body_of(page) == "Fermé.\n\n> Why ![a]\\(//b.example/)?" and "From: office@example.com" in page.markdown
    assert (page.title, page.metadata.author, page.metadata.published) == ("Marée", "office@example.com", "2026-03-02")


def test_a_mail_gives_the_version_that_is_shown_and_names_its_attachments(extracted):
    message = mail("Only a program reads this.")
    message.add_alternative('<p>Closed.<span style="display:none">Unseen</span>', subtype="html")
    message.add_attachment(b"%PDF-", "application", "pdf", filename="fees.pdf")
    message.add_attachment(mail("Forwarded."))
    page = extracted(message.as_bytes())
    assert body_of(page).startswith("Closed.\n\n[Attachment, not read: fees.pdf]\n\n> ## Marée")
    assert page.markdown.endswith("> Forwarded.") and (page.hidden, page.truncated) == (6, False)
    assert extracted(message.as_bytes()[:-40]).truncated


SAVED = b"""From: <Saved by Blink>
Subject: Tides
MIME-Version: 1.0
Content-Type: multipart/related; type="text/html"; boundary="B"

--B
Content-Type: text/html
Content-Location: https://b.example/guide/

<title>Tides</title><link rel=stylesheet href="s.css"><link rel=stylesheet href="cid:two">
<p>Go <a href=now>now</a>.<i class=a>Unseen</i><i class=b>Unseen</i>
--B
Content-Type: text/css
Content-Location: https://b.example/guide/s.css

.a {display: none}
--B
Content-Type: text/css
Content-Location: cid:two

.b {display: none}
--B--
"""


def test_a_saved_page_is_read_with_its_sheets(extracted):
    page = extracted(SAVED)
    assert (page.markdown, page.title) == ("Go [now](https://b.example/guide/now).", "Tides")
    assert (page.hidden, page.unread_styles) == (12, ())


RSS = b"""<?xml version="1.0"?><rss xmlns:c="http://purl.org/rss/1.0/modules/content/"><channel><title>Tides</title>
<item><title>Fish & chips&nbsp;</title><link>/1</link><author>Clerk</author><pubDate>Mon, 02 Mar 2026 09:00:00 GMT</pubDate>
<description>Short</description><c:encoded><![CDATA[<h1>Low</h1><p>A &amp; B<i hidden>No</i>]]></c:encoded></item></channel></rss>"""
ATOM = b"""<feed xmlns="http://www.w3.org/2005/Atom"><title>Tides</title><entry><title type="html">Fish &amp;amp; chips</title>
<link rel="self" href="/x"/><link href="/1"/><author><name>Clerk</name></author><updated>2026-03-02T09:00:00+00:00</updated>
<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><h1>Low</h1><p>A &amp; B<i hidden="">No</i></p></div></content></entry></feed>"""


@pytest.mark.parametrize("feed", [RSS, ATOM, b"\xef\xbb\xbf\n" + RSS, ATOM.decode().encode("utf-16")], ids=range(4))
def test_a_feed_is_a_list_of_entries(session, net, feed):
    web = session(network=net.serve(A, typed("text/xml", feed)))
    assert web.read(A).markdown.split("\n\n") == [
        "# Tides", f"## [Fish & chips]({A}1)", "Clerk · 2026-03-02T09:00:00+00:00", "### Low", "A & B",
    ]  # fmt: skip
    assert "<title>Tides</title>" in web.run("web.fetch", {"url": A}).output["derived"]["text"]


def test_a_feed_that_is_cut_gives_its_first_entries(session, net):
    page = session(network=net.serve(A, typed("text/xml", RSS))).read(A, max_bytes=len(RSS) - 12)
    assert page.truncated and "Fish & chips" in page.markdown


def notebook(*cells):
    return json.dumps({"cells": cells, "metadata": {"language_info": {"name": "python"}}, "nbformat": 4}).encode()


def test_a_notebook(extracted):
    table = {"text/plain": "a b", "text/html": ["<table><tr><th>a<th>b", "<tr><td>1<td>2</table>"]}
    outputs = [
        {"text": ["\x1b[31m3\x1b[0m\n"]},
        {"data": table},
        {"data": {"image/png": "AAAA"}},
        {"ename": "E", "evalue": "no"},
    ]
    page = extracted(notebook(
        {"cell_type": "markdown", "source": ["# Tides\n", "<!-- Unseen -->\n", "```\nopen"]},
        {"cell_type": "code", "source": "1 + 2", "outputs": outputs},
    ))  # fmt: skip
    assert page.markdown.split("\n\n")[1:] == [
        "```\nopen\n```", "```python\n1 + 2\n```", "```output\n3\n```", "| a | b |\n| --- | --- |\n| 1 | 2 |",
        "\\[A picture]", "```output\nE: no\n```",
    ]  # fmt: skip
    assert page.title == "Tides" and "Unseen" not in page.markdown


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (RSS[:-12], "feed is damaged"),
        (notebook({"cell_type": "code", "source": "1"})[:-9], "notebook is damaged"),
        (notebook({"cell_type": "code", "source": 1}), "notebook is damaged"),
        (SAVED.replace(b"--B", b"--C"), "mail is damaged"),
        (SAVED.replace(b"multipart/related", b"multipart/encrypted"), "encrypted"),
    ],
    ids=range(5),
)
def test_a_damaged_one_says_so(extracted, content, says):
    with raises("unreadable_document") as caught:
        extracted(content)
    assert says in caught.value.message


def test_text_that_only_looks_like_one_stays_as_it_is(session, net):
    for content_type, text in ("text/plain", mail().as_string()), ("application/json", '{"cells": [1], "nbformat": 4}'):
        assert session(network=net.serve(A, typed(content_type, text.encode()))).read(A).method == "verbatim"
