import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pinned_providers.pages.document.body import Body
from pinned_providers.pages.document.links import Location
from pinned_providers.pages.formats import format_to_read
from pinned_providers.pages.markdown import scanner
from pinned_providers.pages.markdown.chunks import chunks_of
from pinned_providers.pages.markdown.links import links_in
from pinned_providers.pages.markdown.outline import outline_of
from pinned_providers.pages.markdown.scanner import Scanner
from pinned_providers.pages.markdown.sections import PageText

PROBE = "# Probe\n\n[probe](url)\n"


def blocks(text):
    return [text[start:end] for start, end in Scanner(text).blocks(0, len(text))]


def chunks(text, length):
    return [chunk.text for chunk in chunks_of(PageText("", text, ()), length)]


@pytest.mark.parametrize(
    ("before", "is_code"),
    [
        ("```\n", True),
        ("  ```\n", True),
        ("text\r\n~~~\r\n", True),
        ("```\n```python\n", True),  # A closing fence has no language.
        ("````\n```\n", True),
        ("```\n~~~\n", True),
        ("```\n    ```\n", True),  # It is indented too far to close the fence.
        ("```\n> ```\n", True),
        ("<details>\n```\n", True),
        ("```\n  ```\n", False),
        ("```\r\n```\r\n", False),
        ("```code``` in a line\n", False),
        ("- ```\n  code\n  ```\n", False),
        ("- ```\n  it ends with its item\n", False),
        ("> ```\n> it ends with its quote\n", False),
        ("    ~~~~^^^\n", False),
        ("- " * 100 + "deep\n", False),
    ],
)
def test_the_outline_the_blocks_and_the_links_agree_on_what_is_code(before, is_code):
    text = before + PROBE
    seen = [bool(outline_of(text)), blocks(text)[-1] == "[probe](url)\n", bool(list(links_in(text)))]
    assert seen == [not is_code] * 3


def test_a_fence_that_is_indented_within_tags_is_one_block():
    text = "<Tabs>\n    <Tab>\n        ```sh\n        a\n\n        curl https://a.example\n        ```\n    </Tab>\n</Tabs>\n"
    assert blocks(text) == [text] and not list(links_in(text))


def test_anchors_are_made_from_headings_as_they_are_written():
    text = "---\ntitle: x\n---\n# A `b()`!\r\n## A b\n###\tTab\n## Closed ##\n#\n#no\n> # Quoted\n\n    # Code\n"
    assert [(each.level, each.anchor, text[each.offset]) for each in outline_of(text)] == [
        (1, "a-b", "#"), (2, "a-b-1", "#"), (3, "tab", "#"), (2, "closed", "#"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("head", "row", "is_table"),
    [
        ("| a | b |\n|---|---|\n", "| c | d |\n", True),
        ("a | b\n--|--\n", "a row with no bar\n", True),
        ("| a | b |\n|---|\n", "| c | d |\n", False),
        ("| a | b |\n|---|---|\n", "- c | d\n", False),
    ],
)
def test_only_the_rows_of_a_table_get_its_head(head, row, is_table):
    assert chunks(head + row * 20, 80)[-1].startswith(head) == is_table


def test_a_comment_ends_a_table():
    text = "| a |\n|---|\n| b |\n<!-- end -->\n"
    [table] = Scanner(text).fences_and_tables(0, len(text))
    assert text[table.end :] == "<!-- end -->\n"


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("- [A](a.md): about it", [("a.md", "A: about it")]),
        ('[A](<a b> "title")[B](b_(c)\\_&amp;é)', [("a b", "A"), ("b_(c)_&é", "B")]),
        ("[![badge](picture)](a) ![only](picture)", [("a", "![badge](picture): !")]),
        (f"[![badge]({'p' * 600})](a)", [("a", f"![badge]({'p' * 491}")]),
        ("[A]: a", [("a", "A")]),
        ("[A]:\thttps://a.example", [("https://a.example", "")]),
        ("[^1]: https://a.example", [("https://a.example", "")]),
        ("(See https://a.example/b_(c)).", [("https://a.example/b_(c)", "")]),
        ("https://a.example/b.", [("https://a.example/b.", "")]),
        ("`[A](a)` ``a ` [B](b)`` \\[C](c) [D]()", []),
        ("[" * 50 + " [A](a)", [("a", "A")]),
    ],
)
def test_links(line, found):
    assert [(link.url, link.text) for link in links_in(f"text\n{line}\r\nmore")] == found


@pytest.mark.parametrize("unit", [">", "- ", "[", "![", "[a](", "|", "`", "a\n", "> # a\nb\n", ">" * 30 + "a\nb\n"])
def test_what_follows_a_long_run_is_still_found(unit):
    text = f"```\n```\n{unit * 3000} ]( `\n\n{PROBE}"
    assert outline_of(text)[-1].text == "Probe" and list(links_in(text))[-1].url == "url"


def test_past_a_bound_nothing_is_found_and_no_text_is_lost(monkeypatch):
    text = "# A\n\n```\nb\n```\n\n[C](c)\n\n" * 60
    assert 0 < len(Scanner(text, steps=100).headings()) < 60 and 0 < len(list(links_in(text, steps=100))) < 60
    monkeypatch.setattr(scanner, "MAX_LINES", 80)
    words = " ".join(chunks(text, 50)).replace("[C](c)", "C").split()
    assert len(outline_of(text)) == 10 and words == text.replace("[C](c)", "C").split()


FRAGMENTS = ["\n", "\r\n", "\r", "\0", "\t", "    ", ">", "- ", "1. ", "```", "~~~", "#", "a", "|a|", "|-|", "<a>", "[", "](", ")", "]: ", "\\", "!"]  # fmt: skip


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=60).map("".join))
def test_what_is_found_is_in_order_and_within_the_text(text):
    offsets = [0]
    for element in Scanner(text).fences_and_tables(0, len(text)):
        offsets += [element.start, element.body_start, element.end]
    assert [*offsets, len(text)] == sorted([*offsets, len(text)])
    assert "".join(blocks(text)) == text and all(link.url for link in links_in(text))


@pytest.mark.parametrize(
    ("content_type", "lines", "isolated"),
    [("text/markdown", 100, False), ("text/markdown", 10_000, True), ("text/plain", 10_000, False)],
)
def test_long_markdown_is_scanned_in_a_worker(content_type, lines, isolated):
    body = Body(Location.of(None), b"# Tides\n" * lines, headers={"content-type": content_type})
    assert format_to_read(body).isolated == isolated


def test_the_parser_is_imported_on_first_use_or_before_a_lasting_worker_is_confined():
    code = """
import sys
from pinned_providers.pages import formats, page
formats.load(formats.FormatFamily.HTML, text_only=True)
print("markdown_it" in sys.modules)
formats.load(formats.FormatFamily.HTML)
print("markdown_it" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False", "True"]
