"""What is drawn over, around and between a PDF's words, and changes what they say."""

import pytest

from tests.support.pdfs import lines, pdf_of, showing

pytest.importorskip("pypdfium2", reason="needs the pdf extra")

PROSE = ["The hall may be hired by the hour on any day of the week, and the", "hirer must leave it clean and locked."]


def rule(x0, y0, x1, y1):
    return b"0.6 w %g %g m %g %g l S\n" % (x0, y0, x1, y1)


def cells(rows, top=700, xs=(72, 200, 300, 400), pitch=18):
    return b"".join(
        showing(text, x + 5, top - pitch * at - 13, size=10)
        for at, row in enumerate(rows)
        for x, text in zip(xs, row, strict=False)
        if text
    )


def grid(count, after=None, top=700, xs=(72, 200, 300, 400)):
    across = (rule(xs[0], top - 18 * at, xs[-1], top - 18 * at) for at in {0, *(after or range(count)), count})
    return b"".join([*across, *(rule(x, top, x, top - 18 * count) for x in xs)])


def rows_of(page):
    return [
        tuple(line[2:-2].split(" | ")) for line in page.markdown.splitlines() if line[:1] == "|" and "---" not in line
    ]


FEE = showing("The fee is 4055 pounds.", font="F")  # the 40 is from 127.4 to 140.7
STRIKE_OUT = b"/Annots[<</Subtype/StrikeOut/Rect[127 397 141 410]/QuadPoints[127 410 141 410 127 397 141 397]>>]"


@pytest.mark.parametrize(
    ("drawn", "annotations", "text"),
    [
        (rule(127, 403.5, 141, 403.5), b"", "The fee is ~~40~~ 55 pounds."),
        (b"127 403.2 14 0.6 re f\n", b"", "The fee is ~~40~~ 55 pounds."),
        (b"", STRIKE_OUT, "The fee is ~~40~~ 55 pounds."),
        (rule(72, 403.5, 200, 403.5), b"", "~~The fee is 4055 pounds.~~"),
        (rule(127, 398.5, 141, 398.5), b"", "The fee is 4055 pounds."),
        (rule(0, 403.5, 600, 403.5), b"", "The fee is 4055 pounds."),
    ],
    ids=["line", "bar", "annotation", "whole", "underline", "a chart's line"],
)
def test_struck_text_is_marked(extracted, drawn, annotations, text):
    assert extracted(pdf_of(FEE + drawn, page=annotations)).markdown == text


@pytest.mark.parametrize("how", ["0.7 0.7 -0.7 0.7 0 0 Tm", "0.85 g"])
def test_a_watermark_is_given_once_and_apart(extracted, how):
    page = extracted(pdf_of(lines(PROSE, y=400) + showing("DRAFT", 300, 200, "B", 80, how), pages=2))
    assert page.markdown.split("\n\n") == [" ".join(PROSE), "> Watermark: DRAFT", " ".join(PROSE)]
    assert (page.outline, page.omitted) == ((), 5)


@pytest.mark.parametrize("top", ["Article {}", "Invoice No. 2041{}", "Order {}", "Ticket {}", "§ {}"])
def test_a_number_that_goes_up_is_not_always_the_pages(extracted, top):
    page = extracted(
        pdf_of(*(showing(top.format(n), y=750) + lines(PROSE) + showing(f"Page {n}", y=40) for n in (1, 2, 3)))
    )
    assert all(top.format(n) in page.markdown for n in (1, 2, 3)) and "Page" not in page.markdown


@pytest.mark.parametrize("foot", ["{}", "- {} -", "Seite {} von 3", "Harbour rules | {}", "{} / 3"])
def test_a_pages_number_is_left_out(extracted, foot):
    page = extracted(pdf_of(*(lines(PROSE) + showing(foot.format(n), y=40) for n in (1, 2, 3))))
    assert page.markdown.split("\n\n") == [" ".join(PROSE)] * 3


def test_a_running_head_with_a_number_of_its_own_is_kept_once(extracted):
    assert extracted(pdf_of(showing("Invoice 20417", y=750) + lines(PROSE), pages=3)).markdown.count("20417") == 1


@pytest.mark.parametrize(("content", "unread"), [(b"", ()), (b"q Q", ()), (b"\x93\x01\xfe" * 50, (2,))])
def test_a_page_that_cannot_be_read_is_no_blank_one(extracted, content, unread):
    assert extracted(pdf_of(lines(PROSE), content, lines(PROSE))).unread_pages == unread


def test_nor_is_one_that_cannot_be_unpacked(extracted):
    whole = pdf_of(lines(PROSE), lines(PROSE[:1]), lines(PROSE))
    second = whole.index(b"stream\nx\x9c", whole.index(b"stream\nx\x9c") + 1) + 9
    assert extracted(whole[:second] + b"\xff" * 8 + whole[second + 8 :]).unread_pages == (2,)


PARTS = [
    ("Part", "Count", "Amount"),
    *((f"Bolt {letter}", str(10 + at), f"{at}.50") for at, letter in enumerate("ABCDEFGHI")),
]
WORDS = [("Part", "Kind", "Store"), *((f"Bolt{letter}", "Steel", f"Shed{letter}") for letter in "ABCDEFGHI")]


@pytest.mark.parametrize("rows", [PARTS, WORDS], ids=["numbers", "words"])
@pytest.mark.parametrize("after", [(1,), (1, 4, 7), (1, 8, 9)])
def test_rows_between_two_rules_stay_apart(extracted, rows, after):
    assert rows_of(extracted(pdf_of(cells(rows) + grid(10, after)))) == rows


@pytest.mark.parametrize(("count", "ruled"), [(4, False), (4, True), (1, False)])
def test_a_table_keeps_its_columns_over_the_page(extracted, count, ruled):
    first = [
        ("Details", "Debit", "Credit"),
        *((f"Item {n}", f"{n}.10" * (n % 2), f"{n}.20" * (1 - n % 2)) for n in range(6)),
    ]
    rest = [(f"Refund {n}", "", f"{n}.30") for n in range(count)]
    page = extracted(pdf_of(cells(first) + grid(7) * ruled, cells(rest) + grid(count) * ruled))
    assert rows_of(page) == [*first, first[0], *rest]


@pytest.mark.parametrize("ruled", [False, True])
@pytest.mark.parametrize("lines", [1, 2])
def test_a_table_that_goes_on_with_the_rest_of_a_cell_keeps_its_header(extracted, lines, ruled):
    first = [("Details", "Debit", "Credit"), *((f"Item {n}", f"{n}.10", f"{n}.20") for n in range(6))]
    refunds = [(f"Refund {n}", f"{n}.40", f"{n}.30") for n in range(5)]
    rest = [("and its case", "", ""), ("with a strap", "", "")][:lines] + refunds
    ruling = grid(len(rest), range(lines, len(rest)))
    page = extracted(pdf_of(cells(first) + grid(7) * ruled, cells(rest) + ruling * ruled))
    rows = rows_of(page)
    assert rows[: len(first) + 1] == [*first, first[0]] and rows[-5:] == refunds
    assert "and its case" in page.markdown and rows.count(first[0]) == 2


def test_a_table_under_a_caption_at_the_top_of_a_page_is_a_new_one(extracted):
    first = [("Details", "Debit", "Credit"), *((f"Item {n}", f"{n}.10", f"{n}.20") for n in range(6))]
    other = [("Vans by depot", "", ""), *((f"Depot {n}", f"{n}.40", f"{n}.30") for n in range(5))]
    assert rows_of(extracted(pdf_of(cells(first), cells(other)))).count(first[0]) == 1


def test_a_merged_cell_is_on_all_of_its_rows(extracted):
    rows = [
        ("Region", "Depot", "Vans"),
        ("", "Quay", "1"),
        ("North", "Mill", "2"),
        ("", "Ford", "3"),
        ("South", "Park", "4"),
    ]
    inner = b"".join(rule(200, 700 - 18 * at, 400, 700 - 18 * at) for at in (2, 3))
    assert [row[0] for row in rows_of(extracted(pdf_of(cells(rows) + grid(5, (1, 4)) + inner)))] == [
        "Region",
        *["North"] * 3,
        "South",
    ]


@pytest.mark.parametrize(
    ("count", "header"),
    [
        (3, [("Site", *["Tonnes of sand, by year"] * 2), ("Site", "2025", "2026")]),
        (25, [("Site", "Tonnes of sand, by year / 2025", "Tonnes of sand, by year / 2026")]),
    ],
)
def test_a_title_over_two_columns_does_not_join_them(extracted, count, header):
    body = [(f"Pit {n}", f"{n}1", f"{n}2") for n in range(count)]
    drawn = showing("Tonnes of sand, by year", 210, 703, size=10) + cells([("Site", "2025", "2026"), *body], pitch=14)
    assert rows_of(extracted(pdf_of(drawn))) == header + body


def test_the_axes_of_a_chart_are_no_table(extracted):
    assert rows_of(extracted(pdf_of(cells([(str(n), "", str(n)) for n in range(500, 0, -100)])))) == []


STATEMENT = [
    ("Date", "Details", "Paid out", "Paid in"),
    *(("1 Mar" * (n % 3 == 0), f"Shop {n}", f"{n}.10" * (n % 2), f"{n}.20" * (1 - n % 2)) for n in range(1, 13)),
]


def test_rows_that_lack_their_first_cell_are_no_header(extracted):
    page = extracted(pdf_of(cells(STATEMENT[:7], pitch=13), cells(STATEMENT[7:], pitch=13)))
    assert rows_of(page) == [*STATEMENT[:7], STATEMENT[0], *STATEMENT[7:]]


def test_a_table_keeps_its_header_after_a_gap(extracted):
    page = extracted(pdf_of(cells(PARTS[:5], pitch=13) + cells(PARTS[5:], top=590, pitch=13)))
    assert rows_of(page) == [*PARTS[:5], PARTS[0], *PARTS[5:]]


@pytest.mark.parametrize("forms", [("Account 1111", "Account 2222"), ("Amounts in thousands", "Amounts in millions")])
def test_a_running_head_is_kept_each_time_that_it_changes(extracted, forms):
    heads = [forms[0]] * 2 + [forms[1]] * 3 + [forms[0]] * 2
    text = extracted(pdf_of(*(showing(head, y=750) + lines(PROSE) for head in heads))).markdown
    assert [line for line in text.splitlines() if line in forms] == [*forms, forms[0]]


def test_the_heads_of_facing_pages_are_no_changes(extracted):
    heads = ["The harbour", "The tides"] * 3
    assert "The tides" not in extracted(pdf_of(*(showing(head, y=750) + lines(PROSE) for head in heads))).markdown


@pytest.mark.parametrize(
    ("line", "text"), [("– 445.00", "– 445.00"), ("- $20 fee", "\\- $20 fee"), ("– Rope", "- Rope")]
)
def test_a_dash_before_an_amount_stays_in_the_text(extracted, line, text):
    assert extracted(pdf_of(lines(PROSE) + showing(line, y=300))).markdown.endswith(f"\n\n{text}")


def test_clauses_at_several_depths_are_no_table(extracted):
    clauses = [(72, "I.1", "First"), (108, "(a)", "Monthly"), (144, "(i)", "In advance"), (108, "(b)", "By cheque")]
    drawn = b"".join(
        showing(label, x, 700 - 15 * at) + showing(text, x + 36, 700 - 15 * at)
        for at, (x, label, text) in enumerate(clauses)
    )
    assert extracted(pdf_of(drawn)).markdown.split() == "I.1 First (a) Monthly (i) In advance (b) By cheque".split()


def test_a_currency_at_the_left_of_its_column_goes_with_its_own_amount(extracted):
    rows = [
        ("", "", "2024", "", "2023"),
        ("Revenue", "$", "12,400", "$", "11,050"),
        ("Costs", "", "(7,100)", "", "(6,900)"),
    ]
    rows += [("Taxes", "", "(1,200)", "", "(1,000)"), ("Income", "$", "14,100", "$", "13,150")]
    found = rows_of(extracted(pdf_of(cells(rows, xs=(72, 270, 300, 337, 370)))))
    assert found[1:3] == [("Revenue", "$12,400", "$11,050"), ("Costs", "(7,100)", "(6,900)")]


def test_a_sentence_parts_two_tables(extracted):
    first = [
        ("Details of each charge that was made", "Debit", "Credit"),
        *((f"Item {n}", f"{n}.10", f"{n}.20") for n in range(4)),
    ]
    second = [("Part", "Count", "Price"), *((f"Bolt {n}", f"{n}1", f"{n}.30") for n in range(4))]
    page = extracted(pdf_of(cells([*first, ("The parts are as follows.",), *second], xs=(72, 300, 400))))
    assert rows_of(page) == [*first, *second] and "\n\nThe parts are as follows.\n\n" in page.markdown


def test_names_at_the_left_go_with_numbers_at_the_right(extracted):
    rows = [("North", "", "South", ""), *(("", f"{n}06", "", f"{n}07") for n in range(1, 6))]
    assert rows_of(extracted(pdf_of(cells(rows, xs=(72, 130, 190, 250)))))[:2] == [("North", "South"), ("106", "107")]


def test_letters_that_are_drawn_one_by_one_are_a_word(extracted):
    digits = b"".join(showing(digit, 72 + 6.672 * at, 700) for at, digit in enumerate("20417"))
    # On a page that is fuller from top to bottom than across, PDFium takes each for a line of its own.
    column = b"".join(showing("Rope", 400, 680 - 10 * at) for at in range(40))
    assert extracted(pdf_of(digits + column)).markdown.startswith("20417\n")
