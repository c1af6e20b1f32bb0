"""Faults that are mended, each with what Chromium shows. `tests/sealed/test_chromium_judges.py` asks it again."""

import pytest

from pinned_providers import extract
from tests.judge.cases import CASES, page_with
from tests.support.helpers import typed


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
def test_what_is_seen_stays_and_what_is_not_goes(case):
    page = extract(page_with(case), whole_page=True)
    assert page.markdown.count("Seen") == case.count("Seen") and "Never" not in page.markdown and not page.truncated


def test_xhtml_closes_an_element_in_its_opening_tag(session, net):
    xhtml = "<html><head><title/><script src='a.js'/></head><body><p hidden=''/><p>Seen</p></body></html>"
    net.serve("https://a.example/", typed("application/xhtml+xml", xhtml))
    assert session().read("https://a.example/").markdown == "Seen"


def test_a_shadow_tree_puts_its_host_s_children_in_their_places():
    html = "<div><template shadowrootmode=open><p>One <slot name=b></slot> <slot></slot> four</template>three<b slot=b>two</b></div>"
    assert extract(html).markdown == "One **two** three four"


def test_what_the_caller_drops_still_counts_for_the_styles():
    html = "<style>.ad + p { display: none }</style><p>Seen.</p><div class=ad>Buy.</div><p>Never."
    assert extract(html, drop=".ad").markdown == "Seen."


def test_a_page_in_a_box_that_is_named_for_its_header_is_no_empty_shell():
    prose = "<p>The tide comes in over the rocks twice a day, and goes out again some six hours later.</p>" * 60
    html = (
        f"<div class=with-header>{prose}</div><div hidden>{'<p>Never, at some length, and more than once.' * 9}</div>"
    )
    assert "Never" not in extract(html, whole_page=True).markdown


def test_of_an_empty_shell_only_the_page_is_shown():
    page, notice = (
        "<p>" + f"{word} at some length, in a sentence or two. " * times for word, times in (("Seen", 60), ("Never", 7))
    )
    found = extract(f"<div hidden><h1>Tides</h1>{page}{page}</div><div hidden>{notice}<p>Or.</div>", whole_page=True)
    assert "Seen" in found.markdown and "Never" not in found.markdown


@pytest.mark.parametrize(
    "tag", ["div", "span", "b", "blockquote", "ul><li", "table><tr><td", "math><mrow", "pre><i", "h2><a"]
)
def test_any_depth_is_read(tag):
    page = extract(f"<p>one</p>{f'<{tag}>' * 3000}two<p hidden>Never</p><script>Never</script><style>Never</style>")
    assert "one" in page.markdown and "two" in page.markdown and "Never" not in page.markdown
