"""What a person sees of a text or a deck, in every format that can hold it."""

from importlib.util import find_spec

import pytest

from pinned_http import ResponseFormat
from tests.support.documents import archive, converted, docx, epub, paragraph, part, relations, run, xls

needs_extra = pytest.mark.skipif(find_spec("anydoc") is None, reason="needs the documents extra")


def formats(*suffixes):
    return [suffixes[0], *(pytest.param(suffix, marks=needs_extra) for suffix in suffixes[1:])]


@pytest.mark.parametrize("suffix", formats("docx", "doc", "odt", "rtf"))
def test_a_text_reads_the_same_in_each_format(extracted, suffix):
    page = extracted(converted(suffix))
    assert page.markdown.split("\n\n")[:7] == [
        "# Tides",
        "One two three four five.",
        "The fee is ~~40~~55 for 10^3 litres of H_2O.",
        "Take 150 μg a day ✓ at the café, Καλημέρα 👍.",
        "White on blue and **bold**, with [a chart](https://example.com/chart).[1]",
        "- Article I Payment\n  - (a) Monthly\n  - (b) In advance\n- Article II Ending",
        "| Region | Depot | Vans |\n| --- | --- | --- |\n| North | Quay | 14 |\n| North | Quarry | 21 |",
    ]
    assert "Words in a box" in page.markdown and "# Footnotes\n\n[1] At low water.\n\n# Comments" in page.markdown
    assert page.markdown.endswith("Check the date") and "UNSEEN" not in page.markdown
    assert (page.hidden, page.omitted, page.verdict.ok) == (80, len("Running head"), True)
    assert extracted(converted(suffix), whole_page=True).markdown == page.markdown + "\n\nRunning head"


@pytest.mark.parametrize("suffix", formats("pptx", "ppt", "odp"))
def test_a_deck_reads_the_same_in_each_format(extracted, suffix):
    page = extracted(converted(suffix))
    assert page.markdown.split("\n\n") == [
        "# Slide 1", "Tides", "One two.", "Take 150 μg in 10^3 litres.", "1. Moor\n2. Pay", "> Notes:\n>\n> Speak slowly",
        "# Slide 3", "| Depot | Vans |\n| --- | --- |\n| Quay | 14 |",
    ]  # fmt: skip
    assert page.hidden == 55 and [heading.anchor for heading in page.outline] == ["slide-1", "slide-3"]


@needs_extra
@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"a {\v b }c", "a c"),
        (r"a \v b \v0 c", "a c"),
        (r"a \v b \plain c", "a c"),
        (r"a {\v \u1103?\'e9\tab }c", "a c"),
        (r"a {\cf1 b }{\cf1\highlight2 c}", "a c"),
        (r"a {\cf1 b}\par c", "a\n\nc"),
        (r"caf\'e9 \u1103? \uc2\u1103\'3f\'3f!", "café я я!"),
        (r"5 {\f1 \'6d}g {\f1\u-3987?}g", "5 μg μg"),
        (r"10{\super -12} {\striked1 9}8", "10^-12 ~~9~~8"),
        (r"m{\super 2} \u-8192?", "m^2 \ue000"),
        (r"10{\up8\fs14 6} m{\up1 a}", "10^6 ma"),
        (r"{\field{\*\fldinst FORMCHECKBOX {\*\formfield{\fftype1\ffres25\ffdefres1}}}{\fldrslt}} Yes", "☒ Yes"),
        (r"{\field{\*\fldinst FORMCHECKBOX {\*\formfield{\fftype1\ffres0\ffdefres1}}}{\fldrslt}} No", "☐ No"),
        (
            r"In {\field{\*\fldinst FORMDROPDOWN {\*\formfield{\fftype2\ffres1{\*\ffl May}{\*\ffl ao\'fbt}}}}{\fldrslt}}",
            "In août",
        ),
        (r"a {\pict\bin4 }}{{}c \{ \\", r"a c { \\"),
    ],
)
def test_rtf(extracted, source, text):
    head = r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}{\f1{\*\panose 05}Symbol;}}{\colortbl;\red255\green255\blue255;\red0\green0\blue0;}"
    assert extracted(f"{head}{source}}}".encode()).markdown == text


def opendocument(kind, body, **more):
    spaces = {"office": "office", "text": "text", "table": "table", "draw": "drawing", "presentation": "presentation"}
    names = " ".join(f'xmlns:{it}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for it, name in spaces.items())

    def content(kind, inner):
        return f'<office:document-content {names} xmlns:xlink="http://www.w3.org/1999/xlink"><office:body><office:{kind}>{inner}</office:{kind}></office:body></office:document-content>'

    inner = {f"{name}/content.xml": content("spreadsheet", each) for name, each in more.items()}
    return archive(
        {"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content(kind, body), **inner}
    )


@needs_extra
def test_a_slide_has_its_title_and_its_embedded_sheet(extracted):
    rows = (
        "".join(f"<table:table-cell><text:p>{it}</text:p></table:table-cell>" for it in row) for row in ("ab", "12")
    )
    sheet = f"<table:table>{''.join(f'<table:table-row>{it}</table:table-row>' for it in rows)}</table:table>"
    title = '<draw:frame presentation:class="title"><draw:text-box><text:p>Tides</text:p></draw:text-box></draw:frame>'
    slide = f'<draw:page><draw:frame><draw:object xlink:href="./Sheet"/></draw:frame>{title}</draw:page>'
    page = extracted(opendocument("presentation", slide, Sheet=sheet))
    assert page.markdown == "# Tides\n\n| a | b |\n| --- | --- |\n| 1 | 2 |"


@needs_extra
@pytest.mark.parametrize(
    "hidden",
    [
        '<text:section text:display="none"><text:p>Unseen</text:p></text:section>',
        '<text:p><text:hidden-paragraph text:is-hidden="true"/>Unseen</text:p>',
        '<text:p><text:hidden-text text:is-hidden="true">Unseen</text:hidden-text></text:p>',
    ],
)
def test_what_an_opendocument_text_hides(extracted, hidden):
    page = extracted(opendocument("text", f"<text:p>Seen</text:p>{hidden}"))
    assert (page.markdown, page.hidden) == ("Seen", 6)


MHT = b"MIME-Version: 1.0\r\nContent-Type: text/html\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n<p>It l=\r\neaks."


@pytest.mark.parametrize(
    ("name", "chunk"),
    [
        ("a.html", b"<html><p>It leaks.<p hidden>No"),
        ("a.htm", "<p>It leaks.".encode("utf-16")),
        ("a.mht", MHT),
        ("a.txt", b"It leaks."),
        ("a.docx", docx(paragraph("It leaks."))),
        pytest.param("a.rtf", rb"{\rtf1 It leaks.{\v No}}", marks=needs_extra),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_chunk_is_read_in_its_place(extracted, name, chunk):
    body = paragraph("Before") + '<w:altChunk r:id="aFChunk"/>' + paragraph("After")
    parts = {"word/document.xml": part("w:document", f"<w:body>{body}</w:body>"), f"word/{name}": chunk}
    page = extracted(archive({**parts, "word/_rels/document.xml.rels": relations(aFChunk=name)}))
    assert (page.markdown, page.truncated) == ("Before\n\nIt leaks.\n\nAfter", False)


def test_emoji_and_a_symbol_from_a_style(extracted):
    emoji = '<w:r><mc:AlternateContent><mc:Choice><w:symEx w:char="1F44D"/></mc:Choice><mc:Fallback><w:t>👍</w:t></mc:Fallback></mc:AlternateContent></w:r>'
    styles = '<w:style w:styleId="G"><w:rPr><w:rFonts w:ascii="Symbol"/></w:rPr></w:style>'
    body = paragraph(run("m", '<w:rStyle w:val="G"/><w:rFonts w:cs="Arial"/>') + run("g") + emoji)
    assert extracted(docx(body, styles=styles)).markdown == "μg👍"


def test_cdata_in_a_book(extracted):
    page = extracted(epub({"a.xhtml": "<p><![CDATA[a <b> c]]></p><pre><![CDATA[if (a < b)]]></pre>"}))
    assert page.markdown == "a \\<b> c\n\n```\nif (a < b)\n```"


@needs_extra
def test_an_opendocument_list_goes_on_below_its_first_level(extracted):
    def items(inner, about=""):
        return f"<text:list {about}><text:list-item>{inner}</text:list-item></text:list>"

    level = '<text:list-level-style-number text:level="{0}" text:display-levels="{0}" text:num-format="1" text:num-suffix="."/>'
    style = f'<text:list-style text:name="L">{level.format(1)}{level.format(2)}</text:list-style>'
    first = items("<text:p>Rent</text:p>" + items("<text:p>Due</text:p>"), 'text:style-name="L"')
    rest = items(items("<text:p>Late</text:p>"), 'text:style-name="L" text:continue-numbering="true"')
    page = extracted(opendocument("text", f"{style}{first}<text:p>Between</text:p>{rest}"))
    assert page.markdown == "1. Rent\n   - 1.1. Due\n\nBetween\n\n- 1.2. Late"


@pytest.mark.parametrize("suffix", formats("docx", "doc", "odt"))
def test_a_form_gives_what_is_ticked_and_chosen(extracted, suffix):
    assert extracted(converted(suffix, "form")).markdown == "Insured: ☒ Yes ☐ No. Term: 60 days\n\nUp to 10^6 litres"


@needs_extra
@pytest.mark.parametrize(("suffix", "text"), [("doc", "The fee".encode("utf-16-le")), ("rtf", b"The fee")])
def test_a_file_with_a_hole_in_its_text_is_damaged(extracted, suffix, text):
    whole = converted(suffix)
    at = whole.index(text)
    with pytest.raises(ResponseFormat, match="damaged"):
        extracted(whole[:at] + bytes(128) + whole[at + 128 :])


@needs_extra
def test_so_is_a_workbook_with_a_hole_in_its_cells(extracted):
    whole = xls([[f"Row {n:04}"] for n in range(60)])
    at = whole.index(b"Row 0020") - 13  # each record has 21 bytes
    with pytest.raises(ResponseFormat, match="damaged"):
        extracted(whole[:at] + bytes(84) + whole[at + 84 :])
