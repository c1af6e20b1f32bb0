"""What comes after the writer brings no text to life: cuts of any size, fences around plain text, and removals."""

import re

from hypothesis import given
from hypothesis import strategies as st

from fuzz.documents import PIECES, documents
from pinned_providers.pages.document.body import Body
from pinned_providers.pages.document.links import Location
from pinned_providers.pages.markdown.chunks import chunks_of
from pinned_providers.pages.markdown.excerpts import Excerpts
from pinned_providers.pages.markdown.passages import as_one_text, best_passages
from pinned_providers.pages.markdown.scanner import FEW_STEPS
from pinned_providers.pages.markdown.sections import PageText
from pinned_providers.pages.markdown.writer import write
from pinned_providers.pages.pipeline import page_of_body
from tests.support.rendering import RENDERER, live

limits = st.integers(1, 120)
plain_texts = st.lists(st.sampled_from([*PIECES, *["\n", "\n\n", "\r\n"] * 4]), max_size=25).map("".join)


def read(content_type, text):
    return page_of_body(
        Body(Location(), text.encode(), headers={"content-type": f"{content_type}; charset=utf-8"})
    ).page


def check_cuts(markdown, outline, limit, start):
    page = PageText("", markdown, outline)
    passages = best_passages(page, "a example", 0, len(markdown), limit)
    cuts = [chunk.text for chunk in chunks_of(page, limit)]
    cuts += [as_one_text(page, passages, limit), *(passage.text for passage in passages)]
    excerpts = Excerpts(markdown, FEW_STEPS)
    while start < len(markdown):
        part = excerpts.part(start, min(start + limit, len(markdown)), limit)
        assert part.end > start
        cuts.append(part.text)
        start = part.end
    whole = live(markdown)
    for cut in cuts:
        assert len(cut) <= limit and live(cut) <= whole, (markdown, cut)


@given(documents, limits, st.integers(0, 20))
def test_no_cut_of_a_document_gains_markup(document, limit, start):
    written = write(document)
    check_cuts(written.markdown, written.outline, limit, start)


@given(plain_texts, limits, st.integers(0, 20))
def test_plain_text_and_its_cuts_are_inert(text, limit, start):
    page = read("text/plain", f"Note\n\n{text}")
    assert {kind for kind, _ in live(page.markdown)} <= {"autolink"}
    assert page.hidden or f"Note\n\n{text}" in page.markdown
    check_cuts(page.markdown, (), limit, start)


MARKUP = [
    "<!-- SECRET -->", "<span hidden>SECRET</span>", "<div hidden>", "</div>", "<b>", "</b>", "<script>", "</script>", "<style>", "<td>",
    "</style>", "em{display:none}", "<template>", "<p title='", "<a\n", "\0", "\n", "\n\n", "\r\n", "\n> ", "\n- ", "\n|a|b|\n|-|-|\n",
]  # fmt: skip


@given(st.lists(st.one_of(st.sampled_from(PIECES), st.sampled_from(MARKUP)), max_size=25).map("".join))
def test_served_markdown_renders_with_no_comment_and_nothing_hidden(text):
    text = f"Note\n\n{text}"
    page = read("text/markdown", text)
    html = RENDERER.render(page.markdown)
    if (
        "'" not in text and '"' not in text and "<a\n" not in text and not re.search("<div(?! hidden)", text)
    ):  # in a tag, it is no comment
        assert not re.search("<!--|<span hidden|<script", html), page.markdown
    assert page.hidden or page.markdown == text
