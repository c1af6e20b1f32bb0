import random
import subprocess
import sys
import zipfile
from importlib.util import find_spec

import pytest

from pinned_http import Error
from pinned_providers import Session
from pinned_providers.pages import formats
from pinned_providers.testing import FakeNetwork, reply
from tests.support.documents import (
    archive,
    compound,
    converted,
    docx,
    epub,
    ods,
    paragraph,
    pptx,
    row,
    run,
    shape,
    xls,
    xlsx,
)
from tests.support.helpers import raises, typed

needs_extra = pytest.mark.skipif(find_spec("xlrd") is None, reason="needs the documents extra")

A = "https://a.example/"
SAMPLES = {
    "docx": docx(paragraph("Tides")),
    "xlsx": xlsx({'name="Tides"': ""}),
    "xls": xls([]),
    "ods": ods('<table:table table:name="Tides"/>'),
    "pptx": pptx(shape("Tides", role="title")),
    "epub": epub({"a.xhtml": "<h1>Tides</h1>"}),
    **{suffix: converted(suffix) for suffix in ("doc", "odt", "rtf", "ppt", "odp")},
}
OF_THE_EXTRA = ("xls", "doc", "odt", "rtf", "ppt", "odp")
READABLE = [pytest.param(name, marks=needs_extra) if name in OF_THE_EXTRA else name for name in SAMPLES]


@pytest.fixture(scope="module")
def read():
    """In a real worker, and under a type that is wrong."""
    with Session(network=(net := FakeNetwork())) as web:
        yield lambda content, **options: net.serve(A, typed("text/html", content)) and web.read(A, **options)


def item(text, depth, listed):
    return paragraph(text, f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{listed}"/></w:numPr>')


def test_a_word_document(read):
    def cell(text, look=""):
        return f"<w:tc><w:tcPr>{look}</w:tcPr>{paragraph(text)}</w:tc>"

    def field(kind):
        return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'

    span = '<w:gridSpan w:val="2"/>'
    box = f"<w:drawing><w:txbxContent>{paragraph('In a box')}</w:txbxContent></w:drawing>"
    body = [
        paragraph("Tides", '<w:pStyle w:val="Ours"/>'),
        paragraph(f'{run("Go ")}<w:hyperlink r:id="hyperlink">{run("now", "<w:b/>")}</w:hyperlink><w:r><w:footnoteReference w:id="7"/></w:r>'),
        paragraph(f'{field("begin")}<w:r><w:instrText>HYPERLINK "https://c.example/"</w:instrText></w:r>{field("separate")}{run("Maps")}{field("end")}{run(" &lt;b>")}'),
        item("One", 0, 1), item("Inner", 1, 1), paragraph("Between"), item("Two", 0, 1),
        f"<w:tbl><w:tr>{cell('a')}{cell('b')}{cell('c')}</w:tr><w:tr>{cell('wide', span)}{cell('3')}</w:tr></w:tbl>",
        paragraph(f"<w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r>"),
        paragraph(f"<w:ins>{run('New ')}</w:ins><m:oMath><m:sSup><m:e><m:t>x</m:t></m:e><m:sup><m:t>2</m:t></m:sup></m:sSup></m:oMath>"),
    ]  # fmt: skip
    levels = '<w:lvl w:ilvl="0"><w:start w:val="1"/><w:lvlText w:val="%1."/></w:lvl><w:lvl w:ilvl="1"><w:numFmt w:val="bullet"/></w:lvl>'
    page = read(docx(
        "".join(body), footnotes=f'<w:footnote w:id="7">{paragraph("At dawn.")}</w:footnote>',
        styles='<w:style w:styleId="Ours"><w:basedOn w:val="T"/></w:style><w:style w:styleId="T"><w:name w:val="heading 2"/></w:style>',
        numbering=f'<w:abstractNum w:abstractNumId="4">{levels}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="4"/></w:num>',
    ))  # fmt: skip
    assert page.markdown.split("\n\n") == [
        "## Tides", "Go [**now**](https://b.example/)[1]", "[Maps](https://c.example/) \\<b>", "1. One\n   - Inner",
        "Between", "2. Two", "| a | b | c |\n| --- | --- | --- |\n| wide |  | 3 |", "In a box", "New $x^{2}$",
        "# Footnotes", "[1] At dawn.",
    ]  # fmt: skip
    assert (page.method, page.verdict.ok, page.title) == ("document", True, "Tides")


def test_a_workbook(read):
    codes = {
        "yyyy\\-mm\\-dd": (46000, "2025-12-09"), "d/m/yy h:mm": (46000.75, "2025-12-09 18:00:00"), "0.0%": (0.075, "7.5%"),
        "[h]:mm": (1.5, "36:00:00"), "0.0 &quot;days&quot;": (0.1 + 0.2, "0.3 days"), "00000": (501, "00501"), "[Red]0": (7, "7"),
        "[$€-407]#,##0.00": (-1234.5, "-€1234.5"), "0.0,,&quot;M&quot;": (2e6, "2M"),
    }  # fmt: skip
    values = "".join(
        f'<row><c s="{at}" r="C{at + 4}"><v>{value}</v></c></row>' for at, (value, _) in enumerate(codes.values(), 1)
    )
    first = row(1, A="Report") + row(3, A="Day", B="Low", C="High") + row(4, A="Mon", C="3 | 4") + values
    first = f'<sheetData>{first}</sheetData><hyperlinks><hyperlink ref="A4" r:id="hyperlink"/></hyperlinks>'
    second = '<row><c t="s"><v>0</v></c><c t="e"><v>#DIV/0!</v></c></row>' + row(1048576, XFD="far")
    page = read(xlsx(
        {'name="Tides"': first, 'name="More"': second}, codes, sharedStrings="<si><r><t>Sha</t></r><r><t>red</t></r></si>",
        comments='<comment ref="C4"><text><t>Guessed</t></text></comment>',
    ))  # fmt: skip
    table = "| Day | Low | High |\n| --- | --- | --- |\n| [Mon](https://b.example/) |  | 3 \\| 4 |"
    assert page.markdown.split("\n\n") == [
        "# Tides", "Report", table + "".join(f"\n|  |  | {text} |" for _, text in codes.values()), "> Note on C4: Guessed",
        "# More", "| Shared | #DIV/0! |\n| --- | --- |", "far",
    ]  # fmt: skip
    assert [chunk.url for chunk in page.chunks()] == [A + "#sheet-1", A + "#sheet-2"]


def test_dates_from_1904(read):
    book = xlsx({'name="T"': '<row><c s="1"><v>1</v></c></row>'}, ["yyyy"], '<workbookPr date1904="1"/>')
    assert read(book).markdown == "# T\n\n1904-01-02"


def cells(*texts, about=""):
    inner = "".join(
        each if each.startswith("<") else f"<table:table-cell><text:p>{each}</text:p></table:table-cell>"
        for each in texts
    )
    return f"<table:table-row {about}>{inner}</table:table-row>"


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(xls([("Day", "Low", "High"), (46000, "", "3"), ("Unseen",)]), marks=needs_extra),
        ods(
            '<table:table table:name="Tides">' + cells("Day", "Low", "High")
            + cells('<table:table-cell office:value-type="date" office:date-value="2025-12-09"/>', "<table:table-cell/>", "3")
            + cells("Unseen", about='table:visibility="collapse"')
            + cells('<table:table-cell table:number-columns-repeated="16384"/>', about='table:number-rows-repeated="1048000"')
            + "</table:table>"
        ),
    ],
    ids=["xls", "ods"],
)  # fmt: skip
def test_the_other_spreadsheets(read, content):
    page = read(content)
    assert page.markdown == "# Tides\n\n| Day | Low | High |\n| --- | --- | --- |\n| 2025-12-09 |  | 3 |"
    assert (page.hidden, page.truncated) == (6, False)


def test_a_deck(read):
    inner = '<a:p><a:pPr lvl="1"/><a:r><a:rPr><a:hlinkClick r:id="hyperlink"/></a:rPr><a:t>Maps</a:t></a:r></a:p>'
    first = (
        shape("Lower", at=(0, 500_000))
        + shape("Upper")
        + shape("Low", inner, role="body")
        + shape("Tides", role="title")
    )
    first += '<p:graphicFrame><p:xfrm><a:off y="900000"/></p:xfrm><chart r:id="chart"/></p:graphicFrame>'
    chart = (
        '<ser><tx><v>Metres</v></tx><cat><pt idx="0"><v>Mon</v></pt></cat><val><pt idx="0"><v>3</v></pt></val></ser>'
    )
    page = read(
        pptx(first + shape("1", role="sldNum"), shape("Last"), notes=shape("Speak up", role="body"), chart=chart)
    )
    assert page.markdown.split("\n\n") == [
        "# Tides", "- Low\n  - [Maps](https://b.example/)", "Upper", "Lower", "|  | Metres |\n| --- | --- |\n| Mon | 3 |",
        "> Notes:\n>\n> Speak up", "# Slide 2", "Last",
    ]  # fmt: skip


def test_a_book(read):
    first = '<?xml version="1.0"?><html><head><title/></head><body><h1 id="top">One</h1><a id="x"/><p><a href="ch%202.xhtml#top">On</a>'
    page = read(
        epub({"a.xhtml": first, "ch 2.xhtml": '<h1 id="top">Two</h1><p><a href="../../etc/passwd">Out</a></p>'})
    )
    assert (page.title, page.markdown) == ("Book", f"# One\n\n[On]({A}#top-2)\n\n# Two\n\nOut")
    assert [heading.anchor for heading in page.outline] == ["top", "top-2"]


@pytest.mark.parametrize(
    "content",
    [
        *(docx(paragraph(run("Seen") + run("Unseen", look))) for look in ("<w:vanish/>", '<w:color w:val="FFFFFF"/>', '<w:sz w:val="2"/>')),
        docx(paragraph("Seen") + paragraph("Unseen", '<w:pStyle w:val="S"/>'), styles='<w:style w:styleId="S"><w:rPr><w:vanish/></w:rPr></w:style>'),
        docx(paragraph(run("Seen") + "<w:del><w:r><w:delText>Unseen</w:delText></w:r></w:del>")),
        *(xlsx({'name="Seen"': "", f'name="S" state="{state}"': row(1, A="Unseen")}) for state in ("hidden", "veryHidden")),
        xlsx({'name="Seen"': row(1, 'hidden="1"', A="Unseen")}),
        xlsx({'name="Seen"': '<cols><col min="2" max="3" hidden="true"/></cols>' + row(1, C="Unseen")}),
        ods(
            f'<table:table table:name="Seen"/><table:table table:style-name="s">{cells("Unseen")}</table:table>',
            '<style:style style:name="s"><style:table-properties table:display="false"/></style:style>',
        ),
        pptx(shape("Seen", role="title"), shape("Unseen"), hidden=[1]),
        pptx(shape("Seen", role="title") + shape("Unseen", about='hidden="1"')),
        pptx(shape("Seen", role="title") + shape("Unseen", at=(9_500_000, 0))),
        epub({"a.xhtml": '<link rel="stylesheet" href="s.css"/><p>Seen</p><p class="x">Unseen</p>'}, **{"b/s.css": ".x {display: none}"}),
    ],
    ids=lambda _: "",
)  # fmt: skip
def test_what_no_person_sees_is_hidden(read, content):
    page = read(content)
    assert (page.markdown.removeprefix("# "), page.hidden) == ("Seen", 6)


@pytest.mark.parametrize("isolate", [False, True])
def test_nothing_that_it_points_to_is_opened(session, net, tmp_path, isolate):
    (secret := tmp_path / "secret").write_text("Secret")
    prolog = f'<!DOCTYPE d SYSTEM "{A}dtd" [<!ENTITY e SYSTEM "file://{secret}">]>'
    net.serve(A, reply(docx(paragraph("Tides &e;") + '<w:altChunk r:id="hyperlink"/>', prolog)))
    page = session(isolate=isolate).read(A)
    assert page.markdown == "Tides\n\n[A part that another file brings in here could not be read.]"
    assert page.truncated and len(net.requests) == 1


@pytest.mark.parametrize(
    ("parts", "says"),
    [
        (lambda: {str(number): "" for number in range(10_001)}, "10,000 entries"),
        (lambda: {"a": bytes(20 << 20)}, "200 times"),
        (lambda: {str(number): bytes(26 << 20) for number in range(10)}, "256 MiB"),
    ],
)
def test_an_archive_past_a_limit_is_refused(read, parts, says):
    with raises("archive_too_large") as caught:
        read(archive({**parts(), "word/document.xml": "<a/>"}))
    assert says in caught.value.message and caught.value.to_dict()["code"] == "provider_declined"


def test_a_small_file_that_repeats_itself_is_cut_short(read):
    many = (
        '<table:table-cell table:number-columns-repeated="16000"><text:p>' + "x" * 900 + "</text:p></table:table-cell>"
    )
    page = read(ods(f"""<table:table>{cells(many, about='table:number-rows-repeated="999999999"')}</table:table>"""))
    assert page.truncated and len(page.markdown) <= 16 << 20


@pytest.mark.parametrize(
    ("content", "says"),
    [
        *((SAMPLES[name][:-30], "is damaged") for name in ("docx", "xlsx", "ods", "pptx", "epub")),
        pytest.param(compound("Workbook", b"no records"), "is damaged", marks=needs_extra),
        *(
            pytest.param(SAMPLES[it][:-3000], "is damaged", marks=needs_extra)
            for it in ("doc", "odt", "rtf", "ppt", "odp")
        ),
        pytest.param(
            compound("WordDocument", b"\xec\xa5\xc1" + bytes(8) + b"\1"), "needs a password", marks=needs_extra
        ),
        pytest.param(compound("WordDocument", b"\xec\xa5\x65"), "before 97", marks=needs_extra),
        (docx("<w:p>"), "is damaged"),
        (archive({"word/document.xml": "<a/>"}, zipfile.ZIP_BZIP2), "packed in a way"),
        (compound("EncryptedPackage"), "needs a password"),
        pytest.param(xls([], locked=True), "needs a password", marks=needs_extra),
        (epub({"a": ""}, **{"META-INF/encryption.xml": '<e><CipherReference URI="b/a"/></e>'}), "is locked"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_or_locked_file_says_so(read, content, says):
    with raises("unreadable_document") as caught:
        read(content)
    assert says in caught.value.message


@pytest.mark.parametrize("name", READABLE)
def test_one_that_is_cut_or_lacks_its_extra_says_which(session, net, monkeypatch, name):
    web = session(network=net.serve(A, typed("application/octet-stream", SAMPLES[name])))
    assert "Tides" in web.read(A).markdown
    cut = web.read(A, max_bytes=len(SAMPLES[name]) - 40)
    assert cut.truncated and not cut.verdict.ok and "raise max_bytes" in cut.markdown
    monkeypatch.setattr(formats, "find_spec", lambda _: None)
    page = web.read(A)
    assert page.verdict.ok == (name not in OF_THE_EXTRA)
    assert ("install pinned-http[documents]" in page.markdown) == (name in OF_THE_EXTRA)


def test_a_word_document_needs_no_extra(tmp_path):
    (tmp_path / "a.docx").write_bytes(SAMPLES["docx"])
    code = """
import sys
sys.modules.update(xlrd=None, anydoc=None, olefile=None)  # so that no import finds them
from pinned_providers.pages import formats, pipeline
from pinned_providers.pages.document.body import Body, Location
formats.load(formats.FormatFamily.DOCUMENTS)
print(pipeline.page_of_body(Body(Location(), open("a.docx", "rb").read())).page.markdown)
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "Tides\n"


@pytest.mark.parametrize("name", READABLE)
def test_any_damage_gives_a_page_or_an_error_that_names_it(session, net, name):
    web, chance = session(), random.Random(name)
    for _ in range(40):
        content = bytearray(SAMPLES[name])
        filled = [at for at in range(8, len(content), 1 + len(content) // 20_000) if content[at]]
        for at in chance.sample(filled, 3):
            content[at] = chance.randrange(256)
        net.serve(A, reply(bytes(content)))
        try:
            assert web.read(A).method in ("document", "description")
        except Error as error:
            assert error.reason in ("unreadable_document", "archive_too_large"), error.__cause__


def test_the_type_of_an_embedded_file_is_not_the_archive_s(read):
    kind = "application/vnd.oasis.opendocument."
    files = {"mimetype": f"{kind}graphics", "Object 1/mimetype": f"{kind}spreadsheet"}
    assert read(archive(files, zipfile.ZIP_STORED)).method == "description"


def test_other_archives_are_described(read):
    inner = archive({"notes.docx": SAMPLES["docx"]}, zipfile.ZIP_STORED)
    pages = [read(each) for each in (archive({"a.txt": "a"}), inner, compound("Letters"), b"\0\1" * 50)]
    assert {(page.method, page.verdict.kind) for page in pages} == {("description", "empty")}


@needs_extra
def test_a_crawl_reads_the_documents_that_it_finds(session, net):
    net.serve(A + "*", reply(status=404)).serve(
        A, reply("<h1>Files</h1>" + "".join(f"<a href=a.{it}>a</a>" for it in SAMPLES))
    )
    for name, content in SAMPLES.items():
        net.serve(f"{A}a.{name}", reply(content))
    assert sum("Tides" in item.page.markdown for item in session().crawl(A, pace=0)) == len(SAMPLES)


def test_symbols_and_choices_in_a_word_document(read):
    field = '<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{}</w:ffData></w:fldChar><w:fldChar w:fldCharType="end"/></w:r>'
    runs = [
        run("5 "), run("m", '<w:rFonts w:ascii="Symbol"/>'), run("g "), '<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>',
        field.format('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>'),
        field.format('<w:ddList><w:result w:val="1"/><w:listEntry w:val="No"/><w:listEntry w:val="Yes"/></w:ddList>'),
    ]  # fmt: skip
    assert read(docx(paragraph("".join(runs)))).markdown == "5 μg ✓☒Yes"


def test_a_charts_groups_and_formats(read):
    def points(*texts):
        return "".join(f'<pt idx="{at}"><v>{text}</v></pt>' for at, text in enumerate(texts) if text)

    names = f"<cat><lvl>{points('Q1', 'Q2', 'Q1')}</lvl><lvl>{points('2023', '', '2024')}</lvl></cat>"
    chart = f"<ser>{names}<val><formatCode>0%</formatCode>{points(0.25, 0.5, 1)}</val></ser>"
    page = read(pptx('<p:graphicFrame><chart r:id="chart"/></p:graphicFrame>', chart=chart))
    assert page.markdown.endswith("| 2023 Q1 | 25% |\n| 2023 Q2 | 50% |\n| 2024 Q1 | 100% |")


def test_without_anydoc_only_the_formats_that_it_reads_are_missing(monkeypatch):
    monkeypatch.setattr(formats, "find_spec", lambda name: name != "anydoc")
    missing = {each for each in formats.FORMATS if each.missing_extra}
    assert missing == {formats.DOC, formats.RTF, formats.ODT, formats.ODP}
