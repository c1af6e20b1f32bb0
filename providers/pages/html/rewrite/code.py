"""Code as it would be copied from the page: one `pre` of plain text, with its language and without its line numbers."""

import re
from itertools import islice

from ..annotations import Annotations, Folds
from ..text_cache import cached_by_text
from ..tree import BLOCKS, Element, ElementNode, become, elements_at, outermost, select, words
from ..visibility.css.cascade import Cascade
from . import diffs

_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush:\s*|sourceCode\s+)([\w+#.-]{1,30})")
_NO_LANGUAGE = ("default", "none", "text", "plain", "plaintext", "notranslate")
# A gutter is the column of line numbers beside the code.
_GUTTER = re.compile(
    r"(?i)line[-_]?(?:no|num)|gutter|(?:^|[\s_-])(?:lnt?|gl|blob-num|nums|lnum|numbers|numbering)(?:[\s_-]|$)"
)
_UNSELECTABLE = re.compile(r"user-select:\s*none|select-none")
_NUMBERS = re.compile(r"[\d\s.:|]*")
_NOT_CODE = re.compile(r"(?i)copy|tooltip|popup|toolbar")
_MORE_THAN_A_TOKEN = ":not(span, code, a, b, i, em, strong), [style], [data-diff], [aria-hidden]"
_DISPLAYS_OF_A_LINE = ("block", "flex", "table-row")
_BOX_OF_CODE = re.compile(r"(?i)code|fragment|highlight|listing|cm-content")
_TABLE_OF_CODE = re.compile("(?i)code|line|highlight|hljs")
_LINE = re.compile(r"(?:cm-)?line(?: |$)")
_STYLED_AS_A_BLOCK = re.compile(r"white-space:\s*pre|display:\s*block")
_STYLED_AS_PRE = re.compile(r"(?is)(?=.*white-space:\s*pre)(?=.*mono|.*courier|.*consol)")
# How far above a `pre` its language is looked for, and a sign that it is only a gutter
_LANGUAGE_WITHIN, _GUTTER_WITHIN = 6, 2


def mark_lines(body: Element, cascade: Cascade) -> None:
    """Where code has no line breaks of its own, a style may make a line of each element."""
    for pre in body.iter("pre"):
        holder = pre
        if len(pre) == 1:
            holder = pre[0]
        if len(holder) < 2 or any(child.tail for child in holder) or "\n" in holder.text_content().strip():
            continue
        is_grid = cascade.known_style(holder).get("display") == "grid"
        for child in holder.iterchildren("span"):
            is_a_line = is_grid or "data-line" in child.attrib
            if is_a_line or cascade.known_style(child).get("display") in _DISPLAYS_OF_A_LINE:
                child.tag = "div"


def rewrite(body: Element, annotations: Annotations) -> None:
    """First all that is drawn as a block of code becomes a `pre`. Then each `pre` becomes plain text."""
    for table in list(body.iter("table")):
        _unwrap_numbered(table, annotations)
    for code in body.iter("code"):
        has_lines = len(code) and next(code.iter("br", "div"), None) is not None
        if (has_lines or _STYLED_AS_A_BLOCK.search(code.get("style", ""))) and _stands_alone(code):
            code.tag = "pre"
    for holder in select(body, "div[style*=white-space i], div:has(> div[class*=line]:first-child)"):
        style = holder.get("style")
        if style and _STYLED_AS_PRE.match(style[:1000]):
            holder.tag = "pre"
        elif len(holder) and holder[0].tag == "div" and _is_a_line(holder[0]):
            _gather_lines(holder, annotations.folds)
    for pre in outermost(body.iter("pre")):
        _make_plain(pre, annotations)


def _make_plain(pre: Element, annotations: Annotations) -> None:
    folds = annotations.folds
    above = list(islice(pre.iterancestors(), _LANGUAGE_WITHIN))
    named = [name for element in (*pre[:1], pre, *above) for name in _languages_of(element)]
    if pre in annotations.languages:  # it was a table, whose cells had the name
        named.insert(0, annotations.languages.pop(pre))
    language = next((name for name in named if name not in _NO_LANGUAGE), None)

    _drop_if_a_gutter(pre.getprevious(), folds)
    _drop_if_a_gutter(pre.getnext(), folds)
    text = ""
    if not any(_is_gutter(element, folds) for element in (pre, *above[:_GUTTER_WITHIN])):
        text = _text_of(pre, folds).lstrip("\n")
    if diffs.has_marks(text):
        text = diffs.unified(text)
        language = "diff"
    become(pre, "pre", text.replace("\xa0", " ").replace("\u200b", "").rstrip("\n"))
    folds.unfold(pre)
    if language:
        annotations.languages[pre] = language


def _is_a_line(element: Element) -> bool:
    return _LINE.match(element.get("class", "")) is not None


def _gather_lines(holder: Element, folds: Folds) -> None:
    """A box that is named for code, with a `div` for each line, is a code block. What else is in it is not."""
    if not _BOX_OF_CODE.search(holder.get("class", "")) or holder.xpath(".//pre|ancestor::pre"):
        return
    _drop_if_a_gutter(holder.getprevious(), folds)
    pre = holder.makeelement("pre")
    lines = list(filter(_is_a_line, holder))
    lines[0].addprevious(pre)
    for line in lines:
        line.tail = None
        pre.append(line)


def _stands_alone(code: Element) -> bool:
    parent = code.getparent()
    if parent is None or len(parent) > 1:
        return False
    return not ((parent.text or "").strip() or (code.tail or "").strip())


def _drop_if_a_gutter(element: Element | None, folds: Folds) -> None:
    if element is not None and _is_gutter(element, folds):
        become(element, "span", None)


def _is_gutter(element: Element, folds: Folds) -> bool:
    marks = f"{element.get('class', '')} {element.get('style', '')}"
    is_marked = _marks_a_gutter(marks) or folds.is_folded(element.node)
    if is_marked and _NUMBERS.fullmatch(element.text_content()):
        return True
    return _counts_lines(element)


# Speed: a highlighter gives the same few classes to thousands of tokens.
@cached_by_text
def _marks_a_gutter(marks: str) -> bool:
    return bool(_GUTTER.search(marks) or _UNSELECTABLE.search(marks))


def _counts_lines(element: Element) -> bool:
    """Whatever its name, a list of 1, 2, 3 that stands beside the code, with an item for each line, numbers it."""
    if element.tag not in ("ul", "ol", "div") or not len(element) or words(element[0]) != "1":
        return False
    beside = (each for each in (element.getprevious(), element.getnext()) if each is not None)
    lengths = [each.text_content().strip("\n").count("\n") + 1 for each in beside if each.tag in ("code", "pre")]
    return len(element) in lengths and all(words(item) == str(number) for number, item in enumerate(element, 1))


def _unwrap_numbered(table: Element, annotations: Annotations) -> None:
    """Highlighters set the numbers in one column and the code in the next: in one row, or in a row for each line."""
    rows = [[cell for cell in row if cell.tag in ("td", "th")] for row in elements_at(table, "tr|tbody/tr")]
    if not _is_numbered_code(table, rows, annotations.folds):
        return
    holders = [*rows[0][-1].iter("code", "pre"), table]
    language = next((name for holder in holders for name in _languages_of(holder)), None)
    text = "\n".join(_line_in(row[-1], annotations.folds) for row in rows)
    if diffs.has_marks(text):
        text = diffs.unified(text)
        language = "diff"
    become(table, "pre", text)
    annotations.folds.unfold(table)
    if language:
        annotations.languages[table] = language


def _is_numbered_code(table: Element, rows: list[list[Element]], folds: Folds) -> bool:
    if not rows or any(len(row) not in (2, 3) for row in rows):  # a diff has two columns of numbers
        return False
    if len(rows) == 1 and len(rows[0]) == 2 and all(cell.find(".//pre") is not None for cell in rows[0]):
        if _counts_up(words(rows[0][0]).split()):
            return True
    is_named = _TABLE_OF_CODE.search(f"{table.get('class')} {rows[0][-1].get('class')}")
    if not is_named and table.find(".//pre") is None:
        return False
    return all(_is_gutter(cell, folds) for row in rows for cell in row[:-1])


def _counts_up(texts: list[str]) -> bool:
    if not texts or not all(text.isdecimal() and len(text) < 9 for text in texts):
        return False
    return all(int(text) == number for number, text in enumerate(texts, int(texts[0])))


def _line_in(cell: Element, folds: Folds) -> str:
    text = _text_of(cell, folds).strip("\n")
    sign = diffs.sign_of(cell) or diffs.sign_of(cell.getparent())
    if sign:
        return diffs.marked(text, sign)
    return text


def _languages_of(element: Element) -> list[str]:
    named = element.get("data-language") or element.get("data-lang")
    if not named and element.tag == "pre":  # on any other element, `lang` is a human language
        named = element.get("lang")
    return _LANGUAGE.findall(f"{element.get('class', '')} language-{named or ''}")


def _text_of(element: Element, folds: Folds) -> str:
    """Return the text as a browser shows it. Highlighters end lines with `br`, or put each in a block of its own."""
    if _has_only_tokens(element.node, folds):  # Speed: most highlighted code does, by the thousand
        return element.text_content()
    pieces: list[str] = []
    _add_text(element, pieces, folds)
    return "".join(pieces)


def _has_only_tokens(code: ElementNode, folds: Folds) -> bool:
    """Whether no element in it can be a line, a gutter, a control or a change."""
    if code.select_one(_MORE_THAN_A_TOKEN) is not None:
        return False
    inner = code.select("*")
    return all(map(_names_a_token, {node.attr("class") or "" for node in inner})) and not folds.has_any_of(inner)


@cached_by_text
def _names_a_token(classes: str) -> bool:
    return not (
        "line" in classes or _NOT_CODE.search(classes) or _marks_a_gutter(f"{classes} ") or diffs.sign_in(classes)
    )


def _add_text(element: Element, pieces: list[str], folds: Folds) -> None:
    # Between blocks, white space is only the layout of the HTML itself.
    is_of_blocks = len(element) > 0 and element.tag != "pre" and all(child.tag in BLOCKS for child in element)
    if element.text and not (is_of_blocks and element.text.isspace()):
        pieces.append(element.text)
    for child in element:
        if not (_is_a_control(child) or _is_gutter(child, folds)):
            start = len(pieces)
            _add_text(child, pieces, folds)
            sign = diffs.sign_of(child)
            if sign:
                pieces[start:] = [diffs.marked("".join(pieces[start:]), sign)]
            if _needs_a_line_end(child, pieces[max(start, len(pieces) - 1) :], is_of_blocks):
                pieces.append("\n")
        if child.tail and not (is_of_blocks and child.tail.isspace()):
            pieces.append(child.tail)


def _is_a_control(element: Element) -> bool:
    """Such as the button that copies the code."""
    if element.tag == "button":
        return True
    is_named = element.tag != "code" and _NOT_CODE.search(element.get("class", ""))
    return bool(is_named) and "\n" not in element.text_content()


def _needs_a_line_end(element: Element, last_piece: list[str], is_among_blocks: bool) -> bool:
    """`last_piece` is the end of its text, if it has any."""
    if element.tag == "br":
        return True
    classes = element.get("class", "")
    if element.tag not in BLOCKS:
        if element.tail or "line" not in classes.split():
            return False
        following = element.getnext()
        if following is None or following.tag == "br":
            return False
    if last_piece and last_piece[0].endswith("\n"):
        return False
    if not is_among_blocks and (element.tail or "").startswith("\n"):
        return False
    return bool(last_piece) or "line" in classes
