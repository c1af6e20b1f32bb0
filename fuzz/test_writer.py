"""What markdown-it-py reads back is the document that was written: its text, blocks, links and images, and no more.

Both are spelled out as one string, in which control characters stand for the structure. These losses are meant:

- White space counts only in the last test. Invisible characters go, and a block that shows nothing is left out.
- Emphasis and the language of code are left out where they cannot be written. No character gains a mark, though, and none loses its stroke.
- A script gains `^` or `_`, and perhaps parentheses. A formula gains its dollars.
- Rules in a row are one. Lists in a row run together, so only their items are compared. A label that is no number is the item's first text.
- A cell is one line, so the blocks in it are only text. `<br>` parts the lines of its code, a label or `•` its items, and `;` its other lines.
- A link in a link is text, and so is one with no words. A link around blocks goes to at most one of their lines.
"""

import re
from urllib.parse import unquote

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from fuzz.documents import CARD, INVISIBLE, broken, documents, paragraphs, stressed, texts
from pinned_providers.pages.document import model
from pinned_providers.pages.document.model import Mark
from pinned_providers.pages.markdown.writer import write

PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
MARKS = {"em": Mark.EMPHASIS, "strong": Mark.STRONG, "s": Mark.STRUCK}
UNSEEN = re.compile(rf"[\s{''.join(INVISIBLE)}]")


def sign(name):
    return f"\x01{name}\x02"


def seen(text):
    return UNSEEN.sub("", text)


def target(url):
    return sign(unquote(url).encode().hex())


def read_back(markdown):
    env = {}
    spelled = []
    in_cell = False
    for token in PARSER.parse(markdown, env):
        if token.type == "inline":
            spelled.append(inline_read_back(token.children, in_cell))
        elif token.type == "fence":
            spelled.append(sign("code") + seen(token.content) + sign("/code"))
        elif token.tag in ("th", "td"):
            in_cell = token.nesting > 0
            spelled.append(sign("cell") * in_cell)
        elif token.type == "list_item_open":
            spelled.append(sign(f"li{token.info}"))
        elif token.tag not in ("ul", "ol", "thead", "tbody"):
            spelled.append(
                sign("/" * (token.nesting < 0) + (token.tag if token.nesting or token.tag == "hr" else token.type))
            )
    assert not env.get("references"), markdown
    return "".join(spelled)


def inline_read_back(tokens, in_cell=False):
    spelled = []
    url = None
    for token in tokens or ():
        if token.type in ("text", "text_special", "code_inline"):
            spelled.append(seen(token.content))
        elif token.type == "image":
            spelled.append(sign("img") + inline_read_back(token.children) + target(token.attrs["src"]))
        elif token.type == "link_open":
            url = token.attrs["href"]
            spelled.append(sign("a") * (url != CARD))
        elif token.type == "link_close":
            spelled.append(target(url) * (url != CARD))
        elif token.type == "html_inline" and not (in_cell and token.content == "<br>"):
            spelled.append(sign("html"))
    return "".join(spelled)


def pattern_of_runs(runs, in_link=False):
    parts = []
    for run in runs:
        if isinstance(run, str | model.Code):
            parts.append(re.escape(seen(model.plain_text([run]))))
        elif isinstance(run, model.Formula):
            dollars = "$" * (1 + run.is_displayed)
            parts.append(re.escape(dollars + seen(run.tex) + dollars))
        elif isinstance(run, model.Image):
            parts.append(sign("img") + re.escape(seen(run.description)) + target(run.url))
        elif isinstance(run, model.Marked):
            parts.append(pattern_of_runs(run.runs, in_link))
        elif isinstance(run, model.Script):
            parts.append(rf"[\^_]?\(?{pattern_of_runs(run.runs, in_link)}\)?")
        elif isinstance(run, model.Link):
            inner = pattern_of_runs(run.runs, in_link=True)
            parts.append(inner if in_link or not shows(inner) else sign("a") + inner + target(run.url))
        else:
            parts.append(NEW_PARAGRAPH)
    return "".join(parts)


NEW_PARAGRAPH = f"(?:{sign('/p')}{sign('p')}|;)?"


def shows(pattern):
    return re.fullmatch(pattern, "") is None


def within(name, pattern, closing=None):
    return f"{sign(name)}{pattern}{sign('/' + (closing or name))}" if shows(pattern) else ""


def pattern_of(blocks, in_cell=False):
    if in_cell:
        return ";?".join(map(pattern_in_a_cell, blocks))
    return "".join(map(pattern_of_block, blocks))


def pattern_of_block(block):
    if isinstance(block, model.Paragraph):
        return within("p", pattern_of_runs(block.runs))
    if isinstance(block, model.Heading):
        return within(f"h{block.level}", pattern_of_runs(block.runs))
    if isinstance(block, model.CodeBlock):
        return within("code", re.escape(seen(block.text)))
    if isinstance(block, model.Quote):
        return within("blockquote", pattern_of(block.blocks))
    if isinstance(block, model.LinkedBlocks):
        return pattern_of(block.blocks)
    if isinstance(block, model.List):
        return pattern_of_list(block)
    if isinstance(block, model.Table):
        width = max(map(len, block.rows))
        rows = [[pattern_of(cell.blocks, in_cell=True) for cell in row] for row in block.rows]
        filling = f"(?:{sign('cell')}){{0,{width}}}"
        shown = [row for row in rows if any(map(shows, row))]
        return within("table", "".join(within("tr", sign("cell") + sign("cell").join(row) + filling) for row in shown))
    return f"(?:{sign('hr')}|(?<={sign('hr')}))" * isinstance(block, model.Rule)


def pattern_of_list(block):
    entries = []  # the label, or None for what is in no item, and the pattern
    for entry in block.entries:
        pattern = pattern_of(entry.blocks if isinstance(entry, model.Item) else [entry])
        if isinstance(entry, model.List) and entries and entries[-1][0] is not None:
            entries[-1][1] += pattern
        elif shows(pattern):
            entries.append([getattr(entry, "label", None), pattern])
    return "".join(pattern if label is None else pattern_of_item(label, pattern) for label, pattern in entries)


def pattern_of_item(label, pattern):
    if re.fullmatch(r"[0-9]{1,9}\.", re.sub(f"[{''.join(INVISIBLE)}]", "", label)):
        return within(f"li{seen(label)[:-1]}", pattern, "li")
    label = re.escape(seen(label))
    if label and pattern.startswith(sign("p")):
        return within("li", sign("p") + label + NEW_PARAGRAPH + pattern.removeprefix(sign("p")))
    return within("li", within("p", label) + pattern)


def pattern_in_a_cell(block):
    if isinstance(block, model.Paragraph | model.Heading):
        return pattern_of_runs(block.runs)
    if isinstance(block, model.CodeBlock):
        return re.escape(seen(block.text))
    if isinstance(block, model.Table):
        return ";?".join(pattern_of(cell.blocks, in_cell=True) for row in block.rows for cell in row)
    inner = pattern_of(getattr(block, "blocks", getattr(block, "entries", [])), in_cell=True)
    if isinstance(block, model.Item) and shows(inner):
        return re.escape(seen(block.label) or "•") + inner
    return inner


def check(document):
    markdown = write(document).markdown
    assert re.fullmatch(pattern_of(document.blocks), read_back(markdown)), markdown
    assert markdown.count(CARD) <= sum(isinstance(each, model.LinkedBlocks) for each in model.walk(document.blocks))


@given(documents)
def test_a_document_is_read_back_as_it_was_written(document):
    check(document)


@given(st.one_of(paragraphs, stressed, broken))
def test_a_paragraph_is_read_back_as_it_was_written(paragraph):
    check(model.Document([paragraph]))


def marks_by_character(runs, marks=frozenset()):
    for run in runs:
        if isinstance(run, model.Marked):
            yield from marks_by_character(run.runs, marks | {run.mark})
        elif isinstance(run, str):
            yield from [marks] * len(seen(run))


@given(st.one_of(stressed, broken))
def test_no_character_gains_a_mark_or_loses_its_stroke(paragraph):
    markdown = write(model.Document([paragraph])).markdown
    found, open_marks = [], []
    for token in (child for block in PARSER.parse(markdown) for child in block.children or ()):
        if token.nesting > 0:
            open_marks.append(MARKS[token.tag])
        elif token.nesting < 0:
            open_marks.pop()
        else:
            found += [set(open_marks)] * len(seen(token.content))
    for read, written in zip(found, marks_by_character(paragraph.runs), strict=True):
        assert read <= written and (Mark.STRUCK in read) == (Mark.STRUCK in written), markdown


@given(st.lists(st.one_of(texts, st.builds(model.Code, texts)), max_size=5))
def test_words_that_were_apart_stay_apart(runs):
    markdown = write(model.Document([model.Paragraph(runs)])).markdown
    read = "".join(child.content for block in PARSER.parse(markdown) for child in block.children or ())
    written = re.sub(f"[{''.join(INVISIBLE)}]", "", model.plain_text(runs))
    pattern = r"\s+".join(r"\s*".join(map(re.escape, word)) for word in written.split())
    assert re.fullmatch(pattern, read.strip()), markdown
