import io
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pinned_http import HttpStatus
from pinned_providers import Session, verify
from pinned_providers.pages import formats
from pinned_providers.testing import FakeNetwork, reply
from tests.support.helpers import DATA, raises, typed
from tests.support.pdfs import SCAN, lines, pdf_of, showing, stream

pytest.importorskip("pypdfium2", reason="needs the pdf extra")

A = "https://a.example/"
PROSE = [
    "The tide comes in over the rocks twice a day, and it",
    "leaves many small pools in which the animals all wait.",
]


@pytest.fixture(scope="module")
def read():
    """In a real worker."""
    with Session(network=(net := FakeNetwork())) as web:

        def read(*streams, options=(), **parts):
            net.serve(A, typed("application/pdf", pdf_of(*streams, **parts)))
            return web.read(A, **dict(options))

        read.web = web
        yield read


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
    pypdf = pytest.importorskip("pypdf")
    writer, file = pypdf.PdfWriter(clone_from=io.BytesIO(small_pdf("Low tide"))), io.BytesIO()
    writer.encrypt("", "owner", algorithm="AES-256")
    writer.write(file)
    assert (
        session(network=net.serve(A, typed("application/pdf", file.getvalue())), isolate=True).read(A).markdown
        == "Low tide"
    )


def test_hyphens_at_line_ends_are_mended_and_a_words_own_are_kept(read):
    text = [
        "A long-term view shows how the water moves in the estu-",
        "ary, for the one who takes that sort of patient, long-",
        "term view of Anglo-",
        "Saxon shores.",
    ]
    assert re.search(r"the estuary, for .* long-term view of Anglo-Saxon shores\.$", read(lines(text)).markdown)


@pytest.mark.parametrize("drawn", ["by column", "by line", "from the end"])
def test_columns_are_read_in_order_however_they_were_drawn(read, drawn):
    left, right = ([f"{side} line {n} has words that go on and" for n in range(6)] for side in ("left", "right"))
    cells = [(x, 700 - 14 * n, text) for x, texts in ((72, left), (320, right)) for n, text in enumerate(texts)]
    cells = {"by column": cells, "by line": sorted(cells, key=lambda cell: -cell[1]), "from the end": cells[::-1]}[
        drawn
    ]
    page = read(
        showing("A title that runs across both of the columns", y=740, size=20)
        + b"".join(showing(text, x, y) for x, y, text in cells)
    )
    assert page.markdown == f"# A title that runs across both of the columns\n\n{' '.join(left + right)}"


def test_running_heads_are_left_out_and_chunks_know_their_page(read):
    def sheet(number):
        body = showing(f"Part {number}", y=720, size=18) + lines([*PROSE, f"Only here is word{number}."], y=690)
        return showing("Shore Notes", y=760, size=9) + body + showing(f"Page {number} of 3", 300, 40, size=9)

    page = read(*map(sheet, (1, 2, 3)))
    assert not re.search("Shore|Page", page.markdown) and page.omitted == 3 * len("Shore NotesPage 1 of 3")
    assert [(chunk.url, chunk.headings) for chunk in page.chunks()] == [
        (f"{A}#page={n}", (f"Part {n}",)) for n in (1, 2, 3)
    ]
    assert read.web.run("read_page", {"url": A, "find": "word2"}).output["passages"][0]["url"] == A + "#page=2"
    assert read.web.run("read_page", {"url": A + "#page=3&zoom=50"}).output["text"].startswith("# Part 3")
    assert read(*map(sheet, (1, 2, 3)), options={"whole_page": True}).markdown.count("Shore Notes") == 3


def test_a_tables_head_on_each_page_is_no_running_head(read):
    rows = [("Day", "Height"), ("Monday", "3"), ("Tuesday", "4"), *[("Later", "5")] * 9]
    table = b"".join(
        showing(text, 72 + 150 * at, 750 - 14 * n) for n, row in enumerate(rows) for at, text in enumerate(row)
    )
    assert read(table, pages=3).markdown.count("| Day | Height |\n| --- | --- |\n| Monday | 3 |") == 3


def test_headings_come_from_the_bookmarks_even_if_they_loop(read):
    marks = [
        b"<</First 4 0 R>>",
        b"<</Title(Tides)/Dest[0/Fit]/First 5 0 R>>",
        b"<</Title(Not drawn)/Dest[1/Fit]/Next 4 0 R>>",
    ]
    page = read(lines(["1 Tides", *PROSE]), lines(PROSE), catalog=b"/Outlines 3 0 R", more=marks)
    assert [(each.level, each.text, each.anchor) for each in page.outline] == [
        (1, "1 Tides", "page=1"),
        (2, "Not drawn", "page=2"),
    ]


@pytest.mark.parametrize("ruled", [False, True])
def test_a_table_keeps_its_empty_cells(read, ruled):
    rows = [("Day", "Low", "High"), ("Mon", "", "3 | 4"), ("Tue", "0.2", ""), ("Wed", "0.1", "5")]
    drawn = b"".join(
        showing(text, 76 + 90 * at, 700 - 20 * n) + b"%d %d 90 20 re S\n" % (72 + 90 * at, 694 - 20 * n) * ruled
        for n, row in enumerate(rows) for at, text in enumerate(row)
    )  # fmt: skip
    assert (
        read(drawn).markdown
        == "| Day | Low | High |\n| --- | --- | --- |\n| Mon |  | 3 \\| 4 |\n| Tue | 0.2 |  |\n| Wed | 0.1 | 5 |"
    )


def test_code_stays_in_lines_and_text_stays_text(read):
    code = ["def low(day):", "    return day.tide   # ```", "", "low(today)"]
    page = read(
        lines(["# no heading, <b>no</b> [link](x)"]) + lines(code, y=660, font="M") + lines(["• one", "• two"], y=560)
    )
    assert (
        page.markdown
        == "\\# no heading, \\<b>no\\</b> [link]\\(x)\n\n````\n" + "\n".join(code) + "\n````\n\n- one\n- two"
    )


@pytest.mark.parametrize(
    ("drawn", "letters", "text"),
    [
        ("ABCDEFGHIJK", "notiﬁcation", "notification"),
        ("ABCD 250 EFG", "םולשדוע", "עוד 250 שלום"),
        ("12.5% ABC", "ﻢﺳﺍ", "اسم 12.5%"),
        ("%15 ABC", "ﻢﺳﺍ", "اسم 15%"),
        ("ABC", ["م", "لا", "س"], "سلام"),
        ("ABCD ABCD EFG 25 GFE ABCD", "wordדוע", "word word דוע 25 עוד word"),
        ("A B", "😀⼀", "😀 一"),
    ],
)
def test_text_is_as_a_person_would_type_it(read, drawn, letters, text):
    assert read(showing(drawn, font="U"), letters=letters).markdown == text


@pytest.mark.parametrize(
    ("drawing", "text"),
    [
        (showing("Bold") + showing("Bold", 72.4) + showing("Bold", 73.5, 398.5), "Bold"),
        (b"BT /F 12 Tf 72 400 Td [(caf\xb4) 450 (e)] TJ ( isn\xb4s) Tj ET", "café isn´s"),
        (showing("10") + showing("2", 85.4, 405, size=8) + showing(",", 90), "10^2,"),
        (b"0 1 -1 0 600 0 cm " + lines(PROSE, y=300), " ".join(PROSE)),
        (
            SCAN + showing("Read by a scanner, and so what the picture says", how="3 Tr"),
            "Read by a scanner, and so what the picture says",
        ),
        (b"60 390 200 30 re f " + showing("White on black", how="1 g"), "White on black"),
    ],
)
def test_what_is_seen_is_given_once(read, drawing, text):
    assert read(drawing).markdown == text


@pytest.mark.parametrize("how", [{"how": "3 Tr"}, {"how": "1 g"}, {"size": 0.5}, {"x": 700}, {"y": -50}])
def test_what_no_person_sees_is_hidden(read, how):
    page = read(showing("Seen", y=600) + showing("Unseen", **how))
    assert (page.markdown, page.hidden) == ("Seen", 6)


def test_links_fields_and_notes(read):
    link = b"<</Subtype/Link/Rect[%d 395 %d 412]/A<</S/URI/URI(%b)>>>>"
    notes = [
        link % (95, 150, b"https://b.example/t?a=1"), link % (70, 94, b"javascript:x"),
        b"<</Subtype/Widget/FT/Tx/Rect[72 300 200 315]/V(Typed in)>>",
        b"<</Subtype/Widget/FT/Btn/AS/Yes/Rect[72 250 82 260]>>",
        b"<</Subtype/FreeText/Rect[72 200 200 215]/AP<</N 3 0 R>>>>",
        b"<</Subtype/Text/Rect[0 0 9 9]/Contents(Check this)>>", b"<</Subtype/Text/F 2/Contents(Unseen)>>",
    ]  # fmt: skip
    form = b"/Subtype/Form/BBox[0 0 128 15]/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    page = read(
        showing("See tide tables."),
        page=b"/Annots[%b]" % b"".join(notes),
        more=[stream(showing("Drawn on", 2, 3), form)],
    )
    assert (
        page.markdown
        == "See [tide tables](https://b.example/t?a=1).\n\nTyped in\n\n☒\n\nDrawn on\n\n> Note: Check this"
    )
    assert [link.url for link in page.links] == ["https://b.example/t?a=1"]


@pytest.mark.parametrize(
    ("pages", "verdict", "unread", "named"),
    [("TSSS", "partial", (2, 3, 4), "pages 2–4"), ("SS", "empty", (1, 2), "pages 1–2"), ("TBTS", "ok", (4,), "page 4")],
)
def test_pages_with_no_text_are_named(read, pages, verdict, unread, named):
    page = read(*({"T": lines(PROSE), "S": SCAN + showing("7", y=30), "B": b""}[kind] for kind in pages))
    assert (page.verdict.kind, page.unread_pages) == (verdict, unread)
    assert named in page.verdict.evidence[0] and f"[No text could be read on {named}.]" in page.markdown
    [item] = read.web.read_many([A], ignore_robots=True)
    assert item.status == ("error" if verdict == "empty" else "ok")


@pytest.mark.parametrize("limit", [("MAX_PAGES", 2), ("MAX_CHARACTERS", 250)])
def test_its_size_is_bounded(session, net, monkeypatch, limit):
    monkeypatch.setattr(f"pinned_providers.pages.pdf.reader.{limit[0]}", limit[1])
    page = session(network=net.serve(A, reply(pdf_of(lines(PROSE), pages=9)))).read(A)
    assert page.truncated and 200 < len(page.markdown) < 270


def test_one_that_is_cut_damaged_or_lacks_its_extra_says_which(session, net, monkeypatch):
    web = session(network=net.serve(A, reply(small_pdf("Low tide"))).serve(A + "bad", reply(b"%PDF-1.4 and no more")))
    cut = web.read(A, max_bytes=99)
    assert cut.truncated and not cut.verdict.ok and "raise max_bytes" in cut.markdown and "install" not in cut.markdown
    assert web.run("read_page", {"url": A}, max_bytes=99).output["truncated"]
    with raises("unreadable_pdf") as caught:
        web.read(A + "bad")
    assert "damaged" in caught.value.message
    monkeypatch.setattr(formats, "find_spec", lambda _: None)
    assert "install pinned-http[pdf]" in web.read(A).markdown


@pytest.mark.parametrize("status", [304, 404])
def test_a_reply_with_no_body_is_no_damaged_pdf(session, net, status):
    web = session(network=net.serve(A, reply(status=status, headers={"Content-Type": "application/pdf"})))
    with pytest.raises(HttpStatus) as caught:
        web.read(A)
    assert caught.value.status_code == status


def test_threads_may_read_pdfs_in_one_process(net):
    with (
        Session(network=net.serve(A, reply(pdf_of(lines(PROSE), pages=30))), isolate=False) as web,
        ThreadPoolExecutor(8) as pool,
    ):
        assert len({page.markdown for page in pool.map(web.read, [A] * 24)}) == 1


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_pdf_that_a_release_stored_still_verifies(release):
    assert verify((DATA / f"pdf-result-{release}.json").read_text()).ok


def test_the_introduction_to_r():
    if not (path := Path("/usr/share/R/doc/manual/R-intro.pdf")).exists():
        pytest.skip("needs Debian's r-doc-pdf")
    with Session(network=FakeNetwork().serve(A, reply(path.read_bytes()))) as web:
        page = web.read(A)
    assert len(page.outline) >= 140 and "| binomial | binom | size, prob |" in page.markdown
    assert "```\n> seq(-5, 5, by=.2) -> s3\n```" in page.markdown and "Chapter 2: Simple" not in page.markdown
    text = " ".join(each.extract_text() for each in pytest.importorskip("pypdf").PdfReader(path).pages)
    theirs, ours = (Counter(re.findall(r"\w+", each)) for each in (text, page.markdown))
    assert (theirs & ours).total() >= 0.9 * theirs.total()


def table_of(rows, y=750, pitch=24):
    return b"".join(
        showing(text, 72 + 150 * at, y - pitch * n) for n, row in enumerate(rows) for at, text in enumerate(row)
    )


@pytest.mark.parametrize("repeated", [False, True])
def test_a_table_has_its_header_on_each_page(read, repeated):
    def sheet(number):
        rows = [("Day", "Debit", "Credit")] * (repeated or not number)
        return table_of(rows + [(f"day{number}{n}", f"{n}{number}.5", "0.0") for n in range(5)])

    assert [chunk.text[:24] for chunk in read(*map(sheet, range(3))).chunks()] == ["| Day | Debit | Credit |"] * 3


def test_cells_that_stand_halfway_down_their_rows(read):
    cells = [
        ("Drug", 0, 0),
        ("Note", 1, 0),
        ("Dose", 2, 0),
        ("Take it with", 1, 18),
        ("Aspirin", 0, 25),
        ("75", 2, 25),
        ("Food", 1, 32),
    ]
    cells += [("Codeine", 0, 50), ("Drowsy", 1, 50), ("30", 2, 50)]
    page = read(b"".join(showing(text, 72 + 150 * at, 600 - down) for text, at, down in cells))
    assert page.markdown.endswith("| Aspirin | Take it with Food | 75 |\n| Codeine | Drowsy | 30 |")


def test_bullets_that_are_drawn_as_shapes(read):
    assert read(lines(["apples", "pears"]) + b"62 702 4 4 re f 62 688 4 4 re f").markdown == "- apples\n- pears"
