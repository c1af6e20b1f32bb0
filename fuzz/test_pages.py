"""Generated HTML, with the parts that multiply: spans, nesting, long bases and many repeats."""

import re

from hypothesis import given
from hypothesis import strategies as st

from pinned_providers import extract

OPENERS = (
    "<table> <tr> <td> <th> <td/colspan=1000> <td/rowspan=0> <td/rowspan=60000/colspan=7> </table> <ul> <ol/start=99999999> "
    "<li> </ul> <blockquote> <pre> </pre> <code> <b> <i> </b> <del> <sup> <a/href=x> <a/href=#n/id=n> </a> <h2> </h2> <p> <br> "
    "<div> </div> <div/hidden> <div/role=tablist> <button/role=tab> <div/role=tabpanel> <math> <mfrac> <msup> <mmultiscripts> "
    "<span> <span/class=linenos> <dl> <dt/class=sig> <img/alt=x/src=y> <input/type=checkbox> <caption> <hr> <nav> <noscript>"
).split()
TEXTS = ["tide ", "1", "*", "_", "`", "|", "\n", "](", "&lt;b", "\\", "&#1;", "&#26;0&#27;", "[", "!", "é"]
runs = st.lists(
    st.sampled_from([opener.replace("/", " ") if opener[1] != "/" else opener for opener in OPENERS] + TEXTS * 2),
    max_size=10,
)
pages = st.lists(st.tuples(runs.map("".join), st.sampled_from([1, 1, 2, 40, 300])), max_size=5)


@given(pages, st.booleans())
def test_the_output_is_bounded_by_the_input(parts, images):
    html = "".join(text * count for text, count in parts)
    page = extract(html, "https://a.example/", images=images)
    # The worst is a line break inside twelve lists with nine-digit numbers.
    assert len(page.markdown) <= 125 * len(html)
    assert not re.search("[\0-\x08\x0e-\x1f]", page.markdown)
    assert all("#" in page.markdown[each.offset :].partition("\n")[0] for each in page.outline)


@given(pages)
def test_the_whole_page_loses_no_word(parts):
    html = "".join(text * count for text, count in parts)
    if not re.search("hidden|noscript|math|button", html):
        page = extract(html, "https://a.example/", whole_page=True)
        if "```diff" not in page.markdown:  # which has a changed line twice
            assert page.truncated or page.markdown.count("tide") == html.count("tide")
