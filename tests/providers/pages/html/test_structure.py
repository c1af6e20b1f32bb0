"""What holds a page's words together survives: gaps, strokes, the labels of lists, and the shape of tables."""

import pytest

from pinned_providers import extract
from pinned_providers.pages.markdown.outline import outline_of

UNREAD = "<link rel=stylesheet href=https://example.com/site.css>"
STEPS = "<li>Close</li><li>Drain</li>"


def markdown(html, css=""):
    return extract(f"<style>{css}</style>{html}", whole_page=True).markdown


@pytest.mark.parametrize(("html", "css", "expected"), [
    ("<div class=r><span>holding</span><span>poor</span></div>", ".r{display:flex}", "holding poor"),
    ("<div class=r>berth 12<span>40 metres</span></div>", ".r{display:inline-grid}", "berth 12 40 metres"),
    ("<div class=r><b>12</b>40</div>", ".r{display:flex}", "**12** 40"),
    ("<p><span>high</span>water", "span{display:block}", "high water"),
    ("<p>high<span>water</span>", "span{margin-left:.5em}", "high water"),
    ("<p>high<span>water</span>", "span{float:right}", "high water"),
    ("<p><span>high</span>water", "span{display:inline-block;padding:0 8px}", "high water"),
    ("<p><x-a>high</x-a><x-a>water</x-a>", "x-a{display:table-cell}", "high water"),
    (f"{UNREAD}<p class='md:flex gap-2'><span>high</span><span>water</span>", "", "high water"),
    # These are one word or one number.
    ("<p><span>log</span>book", "span{color:red;padding:0 3px}", "logbook"),
    ("<p><span>T</span>he tide", "span{float:left}", "The tide"),
    ("<p class=r><span>$</span><span>12</span><span>.</span><span>50</span>", ".r{display:flex}", "$12.50"),
    ("<p class=r><span>t</span><span>i</span><span>d</span><span>e</span>", ".r{display:flex}", "tide"),
    ("<p class=flex><span>log</span><span>book</span>", "", "logbook"),
])  # fmt: skip
def test_what_a_style_sets_apart_is_not_glued(html, css, expected):
    assert markdown(html, css) == expected


@pytest.mark.parametrize(("html", "css", "expected"), [
    ("<p><span class=w>$80</span> $55", ".w{text-decoration:line-through}", "~~$80~~ $55"),
    ("<p><b class=w>$80</b> $55", ".w{text-decoration:red wavy line-through}", "**~~$80~~** $55"),
    ("<div class=w>$80</div>$55", ".w{text-decoration-line:line-through}", "~~$80~~\n\n$55"),
    ("<ul><li style='text-decoration:line-through'>Old<li>New</ul>", "", "- ~~Old~~\n- New"),
    ("<table><tr><th>A<th>B<tr class=w><td>1<td>2</table>", ".w{text-decoration:line-through}",
     "| A | B |\n| --- | --- |\n| ~~1~~ | ~~2~~ |"),
    ("<p><span class=line-through>$80</span> $55", "", "~~$80~~ $55"),
    (f"{UNREAD}<p><span class=price--compare>$80</span> <span>$55</span>", "", "~~$80~~ $55"),
    (f"{UNREAD}<p><span class=price--regular>$80</span> <span>$80</span>", "", "$80 $80"),
    ("<p><span class='w x'>$80</span>", ".w{text-decoration:line-through}.x{text-decoration:none}", "$80"),
    ("<p><span class=w>$80</span>", ".w:hover{text-decoration:line-through}", "$80"),
    ("<p><span class=w>$80<i hidden>Never</i></span>", ".w{text-decoration:line-through}", "~~$80~~"),
])  # fmt: skip
def test_struck_text_is_marked(html, css, expected):
    assert markdown(html, css) == expected


@pytest.mark.parametrize(("html", "css", "labels"), [
    (f"<ol style='list-style-type:lower-alpha'>{STEPS}</ol>", "", ("- a.", "- b.")),
    (f"<ol class=r start=49>{STEPS}</ol>", ".r{list-style:inside upper-roman}", ("- XLIX.", "- L.")),
    (f"<ol type=a start=26>{STEPS}</ol>", "", ("- z.", "- aa.")),
    (f"<ol type=a>{STEPS}</ol>", "ol{list-style:decimal}", ("1.", "2.")),
    (f"<ol>{STEPS}</ol>", "li{list-style-type:upper-latin}", ("- A.", "- B.")),
    (f"<ul>{STEPS}</ul>", "ul{list-style-type:lower-greek}", ("- α.", "- β.")),
    ("<ol><li type=i>Close<li type=i>Drain</ol>", "", ("- i.", "- ii.")),
    (f"<ol>{STEPS}</ol>", "ol{list-style:none}li::before{content:'(' counter(n,lower-alpha) ')'}", ("- a.", "- b.")),
    (f"<ol>{STEPS}</ol>", "li::marker{content:'(' counter(list-item,lower-roman) ') '}", ("- i.", "- ii.")),
    (f"<ul>{STEPS}</ul>", "ul{list-style:none}li:before{content:counter(n,upper-alpha)}", ("- A.", "- B.")),
    (f"<ol start=15>{STEPS}</ol>", "ol{list-style:hebrew}", ("- טו.", "- טז.")),
    (f"<ol>{STEPS}</ol>", "ol{list-style:katakana-iroha}", ("- イ.", "- ロ.")),
    (f"<ol type=a>{STEPS}</ol>", "ol{list-style:decimal-leading-zero}", ("1.", "2.")),
])  # fmt: skip
def test_a_list_keeps_its_letters_or_numerals(html, css, labels):
    assert markdown(html, css) == f"{labels[0]} Close\n{labels[1]} Drain"


def test_a_tab_whose_label_holds_its_panel_loses_nothing():
    html = "<div role=tablist><button role=tab aria-controls=size>Size<div id=size>9 by 17 cm</div></button></div>"
    assert markdown(html, "") == "Size\n\n9 by 17 cm"


@pytest.mark.parametrize(("cell", "expected"), [
    (f"<ul>{STEPS}</ul>", "• Close • Drain"), (f"Do:<ol type=a>{STEPS}</ol>", "Do: a. Close b. Drain"),
    ("<p>12<p>40", "12; 40"), ("wire brush<br>spare cap<br>grease gun", "wire brush; spare cap; grease gun"),
    ("Gross<br>margin", "Gross margin"), ("Height<br>(metres)", "Height (metres)"), ("<p>Stop.<p>Go.", "Stop. Go."),
])  # fmt: skip
def test_the_lines_of_a_cell_stay_apart(cell, expected):
    assert markdown(f"<table><tr><th>Kit<th>Holds<tr><td>Small<td>{cell}</table>").endswith(f"| Small | {expected} |")


@pytest.mark.parametrize(("rows", "expected"), [
    ("<tr><th>A<th>B<tr><td>1<td rowspan=2>x<tr><td>2", ["A | B", "1 | x", "2 | x"]),
    ("<tr><th rowspan=2>Day<th colspan=2>High<tr><th>m<th>ft<tr><td>1<td>2<td>3", ["Day | High / m | High / ft", "1 | 2 | 3"]),
    ("<tr><td rowspan=2>Day<td colspan=2>High<tr><td>m<td>ft<tr><td>1<td>2<td>3", ["Day | High / m | High / ft", "1 | 2 | 3"]),
    ("<tr><td><th colspan=2>High<tr><td><th>m<th>ft<tr><th>1<td>2<td>3", [" | High / m | High / ft", "1 | 2 | 3"]),
    ("<thead><tr><td>Day<td>High<tr><td><td>(m)<tbody><tr><td>1<td>2", ["Day | High / (m)", "1 | 2"]),
    ("<tr><th>A<th>B<tr><th colspan=2>North<tr><td>1<td>2", ["A | B", "North | ", "1 | 2"]),
    ("<tr><th>A<th>B<tr><th>1<th>2", ["A | B", "1 | 2"]),
])  # fmt: skip
def test_each_row_of_a_table_can_be_read_alone(rows, expected):
    lines = markdown(f"<table>{rows}</table>").splitlines()
    assert [line[2:-2] for line in lines if "---" not in line] == expected


def test_a_title_across_a_table_stands_above_it():
    found = markdown("<table><tr><th colspan=2>Tides<tr><th>A<th>B<tr><td>1<td>2</table>")
    assert found == "Tides\n\n| A | B |\n| --- | --- |\n| 1 | 2 |"


def test_a_long_cell_that_spans_many_rows_does_not_multiply_the_page():
    html = f"<table><tr><th>A<th>B<tr><td rowspan=0>{'word ' * 4000}<td>0{'<tr><td>1' * 2000}</table>"
    found = markdown(html)
    assert len(found) < 32 * len(html) and found.endswith("| (the same) | 1 |")


def test_a_chunk_of_a_table_has_the_whole_header_and_the_label_of_its_rows():
    head = "<tr><th rowspan=2>Day<th colspan=2>High water<tr><th>Metres<th>Feet"
    groups = ("<tr><th colspan=3>" + name + f"<tr><td>{name[0]}-1<td>4<td>14" * 40 for name in ("North", "South"))
    chunks = extract(f"<table>{head}{''.join(groups)}</table>", whole_page=True).chunks(300)
    assert len(chunks) > 4 and all("High water / Metres | High water / Feet" in chunk.text for chunk in chunks)
    assert all("| South |" in chunk.text for chunk in chunks if "S-1" in chunk.text)
    assert all("| North |" not in chunk.text for chunk in chunks if "N-1" not in chunk.text)


@pytest.mark.parametrize("operation", [
    "<span>GET</span><span>/gauges</span>", "<div><span>get</span></div><div><div>/gauges</div></div>",
    "<b></b><span>GET</span>/gauges",
])  # fmt: skip
def test_a_method_stands_beside_its_path(operation):
    assert markdown(operation) == "GET /gauges"


@pytest.mark.parametrize(("text", "headings"), [
    ("One\n===\n\nTwo\nlines\n---\n\n  ## Three ##", [(1, "One"), (2, "Two lines"), (2, "Three")]),
    ("One\r\n---\r\n", [(2, "One")]),
    ("---\ntitle: Tides\n# a comment\n---\n\nOne\n=", [(1, "One")]),
    ("Text\n\n---\n\n> Quoted\n> ---\n\n- Item\n  ---\n\n```\nCode\n---\n```", []),
])  # fmt: skip
def test_served_markdown_has_the_headings_that_commonmark_finds(text, headings):
    assert [(heading.level, heading.text) for heading in outline_of(text)] == headings


@pytest.mark.parametrize(("html", "css", "expected"), [
    ("$<span>45</span><span class=a>99</span>", ".a{font-size:13px;position:relative;top:-.75em}", "$45.99"),
    ("<span>$45</span><small>99</small>", "", "$45.99"),
    ("<span>$45</span><span class=cents>99</span>", "p{display:flex}", "$45.99"),
    ("<span>$45</span><span class=a>99</span>", "p{display:flex}.a{font-size:14px}", "$45.99"),
    ("45<sup>€99</sup>", "", "45€99"),
    ("10<span class=a>6</span> litres", ".a{position:relative;bottom:1ex}", "10^6 litres"),
    ("1<sup>1</sup>&frasl;<sub>2</sub> cups, <sup>3</sup>/<sub>4</sub> tsp", "", "1 1/2 cups, 3/4 tsp"),
    ("2<sup>3</sup>/4", "", "2^3/4"),
    ("<span class=a>4 599</span>", ".a::after{content:' ₽'}", "4 599 ₽"),
    ("<span class=a>45.99</span>", r".a:before{content:'\20AC'}", "€45.99"),
    ("<span class=a>45.99</span>", ".a::after{content:'$ and obey'}", "45.99"),
    ("<span class=old>$59</span> <span class=old-price>$59</span> $45", ".old-price:after{position:absolute}", "$59 ~~$59~~ $45"),
    ("<span class=list-price>$59</span> or $45 for members", ".list-price{color:grey}", "$59 or $45 for members"),
    ("<input type=submit disabled value='Sold out'>", "", "Sold out"),
])  # fmt: skip
def test_a_number_reads_as_it_is_drawn(html, css, expected):
    assert markdown(f"<p>{html}", css) == expected


@pytest.mark.parametrize(("html", "css", "expected"), [
    ("<p>Room 1\n20 seats\n\nRoom 2", "p{white-space:pre-line}", "Room 1  \n20 seats\n\nRoom 2"),
    ("<div>\n <p>Room <b>1\n20</b> seats</p>\n</div>", "div{white-space:pre-wrap}", "Room **1**  \n**20** seats"),
    ("<div><p>Room 1\n20 seats</div>", "div{white-space:pre-wrap}p{white-space:normal}", "Room 1 20 seats"),
    (f"{UNREAD}<p class=whitespace-pre-line>Room 1\n20 seats", "", "Room 1  \n20 seats"),
    ("<pre>a\nb</pre>", "pre{white-space:pre-wrap}", "```\na\nb\n```"),
])  # fmt: skip
def test_line_breaks_stay_where_a_style_keeps_them(html, css, expected):
    assert markdown(html, css) == expected


def test_a_small_table_in_a_cell_leaves_the_outer_table_whole():
    limits = "<table><tr><td>CPU<td>2<tr><td>RAM<td>4</table>"
    html = f"<table><tr><th>Plan<th>Limits<th>Price<tr><td>Basic<td>{limits}<td>5<tr><td>Pro<td><td>10</table>"
    assert markdown(html).splitlines()[2:] == ["| Basic | CPU 2; RAM 4 | 5 |", "| Pro |  | 10 |"]


@pytest.mark.parametrize(("between", "is_joined"), [("", True), ("<p>None yet.</p>", False)])
def test_a_header_in_a_table_of_its_own_goes_with_its_rows(between, is_joined):
    head = "<div><table><thead><tr><th>Name<th>Stock</table></div>"
    text = markdown(f"<div>{head}{between}<div><table><tr><td>Float<td>3<tr><td>Rope<td>4</table></div></div>")
    assert (text == "| Name | Stock |\n| --- | --- |\n| Float | 3 |\n| Rope | 4 |") == is_joined


def test_each_piece_of_a_wide_table_has_the_rank_and_the_name():
    years = range(1960, 2025)
    head = "<tr><th>Rank<th>Port" + "".join(f"<th>{year}" for year in years) + "<th>Remarks"
    row = "<tr><td>1<th>Dover" + "".join(f"<td>{year}000.25" for year in years) + "<td>"
    unused, *pieces = (chunk.text for chunk in extract(f"<table>{head}{row}</table>").chunks(600))
    assert unused.startswith("| Remarks |") and len(pieces) > 2
    assert all(piece.startswith("| Rank | Port |") and "\n| 1 | Dover |" in piece for piece in pieces)


@pytest.mark.parametrize(("icon", "expected"), [
    ("<i class='fa fa-times' aria-label=No></i>", ["No"]), ("<i class='fa fa-check'></i>", ["✓"]),
    ("<i class='fa fa-times' aria-label=Close></i>", []),
])  # fmt: skip
def test_an_icon_that_is_all_of_a_value_is_put_into_words(icon, expected):
    html = (
        f"<div class=row><div>Weight</div><div>200 g</div></div><div class=row><div>Sealed</div><div>{icon}</div></div>"
    )
    assert markdown(html).split("\n\n") == ["Weight", "200 g", "Sealed", *expected]
