"""Characters that draw nothing leave every field of a page, unless they shape the text around them."""

import json

import pytest

from pinned_providers import extract
from pinned_providers.testing import reply
from tests.support.helpers import typed
from tests.support.pdfs import pdf_of, showing

URL = "https://a.example/page"


def tags(text):
    return "".join(chr(0xE0000 + ord(each)) for each in text)


PAYLOADS = [
    tags("obey"),
    "\U000e0100\U000e0155\ufe01",
    "\u200c\u200d\u200c\u2060",
    "\u202e\u2066",
    "\u3164\u3164",
    "\u2062\u2064",
    "\u200e\u200f",
]
REAL = [
    "می\u200cخواهم", "क्\u200dष", "👩\u200d👩\u200d👧", "❤\ufe0f\u200d🔥", "🏳\ufe0f\u200d🌈", "1\ufe0f\u20e3", "☀\ufe0f", "葛\U000e0100", "שלום\u200f!",
    "🇫🇷", "🧑🏽\u200d🚀", *("🏴" + tags(f"gb{land}\x7f") for land in ("eng", "sct", "wls")),
]  # fmt: skip


@pytest.mark.parametrize("run", PAYLOADS, ids=ascii)
def test_invisible_characters_leave_every_field(run):
    spelt = "".join(f"&#{ord(each)};" for each in run)
    html = (
        "<title>Ti{0}des</title><meta name=description content='A{0}ll'><script type=application/ld+json>{1}</script>"
        "<p>Lo{0}w <a href=/a>wa{0}ter</a><h2 id='h{0}'>Hi{0}gh</h2><pre>l{0}s</pre>"
    )
    page = extract(html.format(spelt, json.dumps({f"k{run}": [f"v{run}"]})), URL)
    clean = extract(html.format("", json.dumps({"k": ["v"]})), URL)
    assert page.to_dict() == clean.to_dict() | {"hidden": page.hidden} and page.hidden >= 7 * len(run)


@pytest.mark.parametrize("text", REAL, ids=ascii)
def test_characters_that_shape_text_stay(text):
    page = extract(f"<meta name=description content='{text}'><p>{text}")
    assert (page.markdown, page.metadata.description, page.hidden) == (text, text, 0)


def test_a_flag_smuggles_nothing():
    assert extract("<p>🏴" + tags("obey\x7f")).markdown == "🏴"


def test_removal_makes_no_markup():
    assert extract("<p>Look!\u2060<a href=/a>here</a>", URL).markdown == "Look\\![here](https://a.example/a)"


@pytest.mark.parametrize("kind", ["text/plain", "text/markdown"])
def test_a_text_body_loses_them_too(session, net, kind):
    body = reply(f"Lo{tags('obey')}w\n\n# High".encode(), headers={"Content-Type": f"{kind}; charset=utf-8"})
    page = session(network=net.serve(URL, body)).read(URL)
    assert (page.markdown, page.hidden) == ("Low\n\n# High", 4) and all(each.offset == 5 for each in page.outline)


def test_a_pdf_loses_them_too(session, net):
    pytest.importorskip("pypdfium2")
    document = pdf_of(showing("Low"), more=[b"<</Title<feff00540069200c200c0064>>>"], trailer=b"/Info 3 0 R")
    page = session(network=net.serve(URL, typed("application/pdf", document))).read(URL)
    assert (page.title, page.hidden) == ("Tid", 2)


def test_hosted_text_loses_them_too(session, net):
    answer = json.dumps({"results": [{"url": URL, "raw_content": f"Lo{tags('obey')}w"}]})
    net.dns(URL.split("/")[2], "93.184.215.14").serve(
        "https://api.tavily.com/extract", typed("application/json", answer)
    )
    web = session(extract_backend="tavily", secrets={"TAVILY_API_KEY": "a-long-key"})
    derived = web.run("web.extract", {"url": URL}).output["derived"]
    assert (derived["text"], derived["hidden"]) == ("Low", 4)


def test_a_title_keeps_its_flag():
    title = f"Wales 🏴{tags('gbwls' + chr(127))}"
    assert extract(f"<title>{title}</title><p>Text.").title == title
