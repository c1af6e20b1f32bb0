import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pinned_http import ConfigError
from pinned_providers import extract
from pinned_providers.pages.document.reading import Method
from pinned_providers.pages.page import Page
from pinned_providers.testing import reply

URL = "https://a.example/guide"
TEXT = "<p>The tide comes in over the rocks twice a day."
ROWS = "".join(f"<tr><td>row{n}<td>a value for the row" for n in range(40))
TABLE = f"<table><tr><th>Name<th>Value{ROWS}</table>"
CODE = "<pre class=language-python>" + "".join(f"    line{n} = {n}\n\n" for n in range(60)) + "</pre>"


def chunks(html, length=2000):
    return extract(html, f"{URL}#top", whole_page=True).chunks(length)


def letters(text):
    return re.sub(r"[\W_]", "", text)


def holds_in_order(parts, whole):
    rest = iter(letters("".join(parts)))
    return all(letter in rest for letter in letters(whole))


def test_each_chunk_has_its_headings_and_a_url_that_opens_at_it():
    found = chunks(
        f"{TEXT}<h1>Guide</h1><h2 id='tide é'>Tides</h2>{TEXT}<h3>Spring</h3>{TEXT}<h2 id=api>API</h2><dl>"
        "<dt id=low>low(day)<dt id=low2>low(day, place)<dd>The low tide.<dt id=high>high()<dd>The high tide.</dl>"
    )
    assert [(chunk.url.removeprefix(URL), chunk.headings) for chunk in found] == [
        ("", ()),
        ("#tide%20%C3%A9", ("Guide", "Tides")),
        ("#tide%20%C3%A9", ("Guide", "Tides", "Spring")),
        ("#low", ("Guide", "API", "low()")),
        ("#high", ("Guide", "API", "high()")),
    ]
    assert found[1].text.startswith("# Guide\n\n## Tides\n\nThe tide") and found[3].text.endswith("The low tide.")


@pytest.mark.parametrize("around", ["{}", "<ul><li>Item<ul><li>Inner{}</ul></ul>", "<blockquote>{}</blockquote>"])
def test_a_piece_of_a_table_or_of_code_is_valid_by_itself(around):
    for html, start, end, mark, count in (
        (TABLE, r"\| Name \| Value \|\n *>? *\| --- \| --- \|\n", r"row \|", r"row\d+", 40),
        (CODE, "```python\n", "\n(> | *)```", r"    line\d+ = \d+\n", 60),
    ):
        parts = [chunk.text for chunk in chunks(around.format(html), 200) if re.search(mark, chunk.text)]
        assert len(parts) > 4 and len(re.findall(mark, "".join(parts))) == count
        assert all(re.fullmatch(f"(?s)(> )?{start}.*{end}", part) and len(part) <= 200 for part in parts), parts


def test_a_row_longer_than_a_chunk_keeps_its_columns():
    words = [f"word{n}" for n in range(200)]
    parts = chunks(f"<table><tr><th>Name<th>Value<th>Unit<tr><td>long<td>{' '.join(words)}<td>m</table>", 300)
    rows = [[cell.strip() for cell in chunk.text.split("\n")[2].split("|")[1:-1]] for chunk in parts]
    names, values, units = zip(*rows, strict=True)
    assert (set(names), " ".join(values).split(), "".join(units)) == ({"long"}, words, "m")


def test_a_long_paragraph_is_cut_between_sentences():
    parts = chunks("<h2>Tides</h2><p>" + "See <a href=/x>the long name of a page</a>, as it says so. " * 50, 300)
    assert all(chunk.text.endswith("says so.") for chunk in parts) and parts[0].text.startswith("## Tides\n\nSee")


def test_links_stand_beside_the_words():
    html = "<h2>A</h2><p>See <a href=/x><b>this</b> page</a>.<pre>[a](b)</pre><h2>B</h2><table><tr><th>C<th>D<tr><td><a href=/y>e</a><td>f"
    first, second = chunks(html)
    assert first.text == "## A\n\nSee **this** page.\n\n```\n[a](b)\n```" and second.text.endswith("| e | f |")
    assert [[link.url for link in each.links] for each in (first, second)] == [
        ["https://a.example/x"],
        ["https://a.example/y"],
    ]


@pytest.mark.parametrize(
    ("entry", "count", "after", "has_chunks"),
    [
        ("<a href=/{n}>Chapter on tides</a>", 9, "", False),
        ("a term of the art, <a href=/{n}>Chapter on tides</a>", 600, "", False),
        ("<a href=/{n}>Chapter on tides</a>", 9, "<p>Read these before you go.", True),
        ("<a href=/{n}>Chapter on tides</a>", 20, "<p>Read <a href=/s>the notice</a> first.", True),
        ("<a href=/{n}>Chapter on tides</a>", 20, "<p>Support ends in May 2026", True),
        ("<a href=/{n}>Fixed a crash at low tide.</a>", 20, "", True),
        ("<a href=/{n}>Waders for the shore</a> $55", 9, "", True),
    ],
)
def test_a_page_that_is_only_links_gives_none(entry, count, after, has_chunks):
    items = "".join(f"<li>{entry.format(n=n)}" for n in range(count))
    assert bool(chunks(f"<h1>Index</h1><ol>{items}</ol>{after}")) is has_chunks


def test_a_chunk_carries_what_its_page_declares():
    def chunk(price, modified):
        facts = f'{{"@type":"Product","dateModified":"{modified}","offers":{{"price":{price}}}}}'
        return chunks(
            f"<html lang=de><meta name=author content='Tide Office'><script type=application/ld+json>{facts}</script>{TEXT}"
        )[0]

    first = chunk(55, "2020-01-01")
    assert (first.author, first.language, first.declared) == ("Tide Office", "de", {"price": "55"})
    assert chunk(55, "2021-01-01").id == first.id != chunk(60, "2020-01-01").id


def test_a_box_in_a_section_of_a_book_is_under_that_section():
    title = "<div class=titlepage><div><div><h3>Locks</h3></div></div></div>"
    [chunk] = chunks(f"<div id=LOCKS>{title}{TEXT}<div class=note><h3>Note</h3>{TEXT}</div>{TEXT}</div>")
    assert (chunk.url, chunk.headings) == (f"{URL}#LOCKS", ("Locks",)) and "\n**Note**\n" in chunk.text


def test_an_id_stays_while_its_chunk_does():
    same = f"<h2 id=b>B</h2>{TEXT * 6}"
    before, after = (chunks(f"<h2 id=a>A</h2>{first}{same}", 60) for first in (TEXT, "<p>More words first." * 9))
    assert len({chunk.id for chunk in before}) == len(before) and before[1:] == after[-len(before) + 1 :]
    assert before[0].id not in {chunk.id for chunk in after}


@pytest.mark.parametrize("length", [0, -1, 1.5, "9", None, True])
def test_a_bad_length_is_named(length):
    with pytest.raises(ConfigError, match="max_length"):
        chunks(TEXT, length)


FRAGMENTS = [
    "\n", "\n", "\n\n", "\r\n", "```", "```py\n", "~~~\n", "| a | b |\n", "|---|---|\n", "| c \\| d ", "> ", "- ", "    ",
    "word ", "x" * 70, "[a b](c) ", "# h\n", "潮。", "|",
]  # fmt: skip


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=80).map("".join), st.integers(1, 150))
def test_any_markdown_is_all_there_and_within_the_limit(text, length):
    parts = [each.text for each in Page(url=URL, markdown=text, method=Method.VERBATIM, engine="").chunks(length)]
    assert all(0 < len(part) <= length for part in parts)
    is_only_links = not parts and text.count("](") >= 3
    assert is_only_links or holds_in_order(parts, text.replace("](c)", ""))


def test_a_passage_from_a_table_has_its_header_and_a_url(session, net):
    web = session(
        network=net.serve(URL, reply(f"<h2 id=t>Rows</h2>{TABLE.replace(ROWS, ROWS * 3 + '<tr><td>zebra<td>1')}"))
    )
    [passage] = web.run("read_page", {"url": URL, "find": "zebra"}).output["passages"]
    assert passage["url"] == f"{URL}#t" and passage["text"].startswith("| Name | Value |\n| --- | --- |\n| row")


def test_pythons_manual():
    path = Path("/usr/share/doc/python3.11/html/library/functions.html")
    if not path.exists():
        pytest.skip("needs Debian's python3.11-doc")
    found = (page := extract(path.read_bytes(), URL)).chunks()
    about = [chunk for chunk in found if "Iterate over several iterables in parallel" in chunk.text]
    assert [(chunk.url, chunk.headings[-1]) for chunk in about] == [(f"{URL}#zip", "zip()")]
    plain = extract(path.read_bytes(), URL, links=False).markdown
    assert holds_in_order([chunk.text for chunk in found], plain) and len(plain) < 0.8 * len(page.markdown)
    assert all(len(chunk.text) <= 2000 and chunk.text.count("```") % 2 == 0 for chunk in found)
