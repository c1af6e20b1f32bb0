"""Documents whose every text tries to be markup."""

from hypothesis import strategies as st

from pinned_providers.pages.document import model

CARD = "https://card.example/"  # of a link around blocks
# None of these shapes a text, so all are to go.
INVISIBLE = ["\u200b", "\u2060", "\ufeff", "\U000e0041"]
PIECES = [
    *"[]()!<>&`\\|$*_~#-+=:.;\"'@/", *"[]!<`\\*_ ", "a", "b", "a", "word", "1", "é", "€", "。", " ", " ", "\n", "\t",
    "\r", "\xa0", "\u2003", "\u2028", "\x85", "![", "](", "]:", "[a]", "[a]: ", "[a]: //e.example", "(//e.example)",
    "![a](//e.example)", "<img src=//e.example>", "img src=x>", "<!--", "-->", "<div", "<?", "<http://e.example>",
    "<1@e.example>", "1@e.example>", "&amp;", "amp;", "&#42;", "```", "``", "~~", "~~~", "**", "__", "***", "---",
    "===", "- ", "+ ", "* ", "1. ", "2) ", "# ", " #", "> ", "    ", "|-|", "-|-", ":-", *INVISIBLE,
]  # fmt: skip

texts = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)
words = st.sampled_from(["a", "b", "a.", "(a)", " a ", "a b"])
urls = st.one_of(st.just(""), texts).map("https://a.example/".__add__)
marks = st.sampled_from(model.Mark)


def _around(inner):
    some = st.lists(inner, min_size=1, max_size=4)
    marked = st.builds(model.Marked, marks, some)
    return st.one_of(
        marked,
        marked.map(lambda same: same),
        st.builds(model.Link, urls, some, st.just("")),
        st.builds(model.Script, some, st.booleans()),
    )


_leaves = st.one_of(
    texts, texts.map(str), words, st.builds(model.Code, texts), st.builds(model.Formula, texts, st.booleans()),
    st.builds(model.Image, urls, texts), st.just(model.LineBreak()),
)  # fmt: skip
_run = st.one_of(_leaves, _around(st.one_of(_leaves, _around(st.one_of(_leaves, _around(words))))))


@st.composite
def _runs(draw):
    """Speed: this keeps hypothesis from describing the whole of it at each use."""
    return draw(st.lists(_run, min_size=1, max_size=5))


runs = _runs()
paragraphs = st.builds(model.Paragraph, runs, st.sampled_from([False, False, False, True]))

# Marks that touch, inside a word and beside punctuation
_stressed = st.recursive(
    words, lambda inner: st.builds(model.Marked, marks, st.lists(inner, min_size=1, max_size=4)), max_leaves=8
)
stressed = st.builds(model.Paragraph, st.lists(st.one_of(_stressed, st.sampled_from("*_~\\!")), min_size=1, max_size=5))
# Short lines, any of which may start a block
_lines = st.lists(st.one_of(texts, st.just(model.LineBreak())), min_size=1, max_size=7)
broken = st.builds(model.Paragraph, _lines)


def _containers(inner):
    blocks = st.lists(inner, min_size=1, max_size=3)
    labels = st.one_of(st.sampled_from(["", "", "1.", "3.", "10.", "b.", "1)", "-1.", "1234567890.", "٣."]), texts)
    items = st.builds(model.Item, blocks, labels)
    flat = st.builds(model.List, st.lists(items, min_size=1, max_size=3))
    cells = st.builds(model.Cell, blocks)
    return st.one_of(
        flat,
        st.builds(model.List, st.lists(st.one_of(items, flat, broken), min_size=1, max_size=3)),
        st.builds(model.Quote, blocks),
        st.builds(model.Table, st.lists(st.lists(cells, min_size=1, max_size=2), min_size=1, max_size=2)),
        st.builds(model.LinkedBlocks, st.just(CARD), blocks, st.just(""), st.booleans()),
    )


_simple = st.one_of(
    paragraphs, stressed, broken, st.builds(model.Heading, st.integers(1, 6), runs, st.just("")),
    st.builds(model.CodeBlock, st.lists(texts, max_size=3).map("\n".join), texts),
    st.sampled_from([model.Rule(), model.Anchor("a")]),
)  # fmt: skip
documents = st.builds(
    model.Document, st.lists(st.recursive(_simple, _containers, max_leaves=6), min_size=1, max_size=3)
)
