"""Code as it would be copied from the page: one `pre` of plain text, with its language and without its line numbers."""

import re
from collections.abc import Callable
from itertools import islice

from lxml.html import HtmlElement

from ..tree import BLOCKS, become, outermost, words
from . import diffs

_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush:\s*|sourceCode\s+)([\w+#.-]{1,30})")
_NO_LANGUAGE = ("default", "none", "text", "plain", "plaintext", "notranslate")
_GUTTER = re.compile(
    r"(?i)line[-_]?(?:no|num)|gutter|(?:^|[\s_-])(?:lnt?|gl|blob-num|nums|lnum|numbers|numbering)(?:[\s_-]|$)"
)
_UNSELECTABLE = re.compile(r"user-select:\s*none|select-none")
_NOT_CODE = re.compile(r"(?i)copy|tooltip|popup|toolbar")
_AS_LINE = ("block", "flex", "table-row")
_OF_CODE, _LINE = re.compile(r"(?i)code|fragment|highlight|listing|cm-content"), re.compile(r"(?:cm-)?line(?: |$)")
_PREFORMATTED = re.compile(r"(?is)(?=.*white-space:\s*pre)(?=.*mono|.*courier|.*consol)")
_NUMBERS = re.compile(r"[\d\s.:|]*")


def mark_lines(body: HtmlElement, display_of: Callable[[HtmlElement], str]) -> None:
    """Where code has no line breaks of its own, a style may make a line of each element."""
    for pre in body.iter("pre"):
        holder = pre[0] if len(pre) == 1 else pre
        if len(holder) > 1 and not any(child.tail for child in holder) and "\n" not in holder.text_content().strip():
            is_grid = display_of(holder) == "grid"
            for child in holder:
                if child.tag == "span" and (is_grid or "data-line" in child.attrib or display_of(child) in _AS_LINE):
                    child.tag = "div"


def rewrite(body: HtmlElement) -> None:
    for table in list(body.iter("table")):
        _unwrap_numbered(table)
    for code in body.iter("code"):
        lines = len(code) and next(code.iter("br", "div"), None) is not None
        if (lines or re.search(r"white-space:\s*pre|display:\s*block", code.get("style", ""))) and _stands_alone(code):
            code.tag = "pre"
    for holder in list(body.iter("div")):
        if _PREFORMATTED.match(holder.get("style", "")[:1000]):
            holder.tag = "pre"
        elif len(holder) and holder[0].tag == "div" and _LINE.match(holder[0].get("class", "")):
            _gather_lines(holder)
    for pre in outermost(body.iter("pre")):
        holders = [*pre[:1], pre, *islice(pre.iterancestors(), 6)]
        language = next((name for each in holders for name in _languages(each) if name not in _NO_LANGUAGE), None)
        for beside in (pre.getprevious(), pre.getnext()):
            if beside is not None and _is_gutter(beside):
                become(beside, "span", None)
        text = "" if any(map(_is_gutter, holders[len(pre[:1]) :][:3])) else "".join(_lines(pre, [])).removeprefix("\n")
        if diffs.has_marks(text):
            text, language = diffs.unified(text), "diff"
        become(pre, "pre", text.replace("\xa0", " ").replace("\u200b", "").rstrip("\n"))
        if language:
            pre.set("lang", language)


def _gather_lines(holder: HtmlElement) -> None:
    """A box that is named for code, with a `div` for each line, is a code block. What else is in it is not."""
    if _OF_CODE.search(holder.get("class", "")) and not holder.xpath(".//pre|ancestor::pre"):
        if (beside := holder.getprevious()) is not None and _is_gutter(beside):
            become(beside, "span", None)
        pre = holder.makeelement("pre")
        lines = [child for child in holder if _LINE.match(child.get("class", ""))]
        lines[0].addprevious(pre)
        for line in lines:
            line.tail = None
            pre.append(line)


def _stands_alone(code: HtmlElement) -> bool:
    parent = code.getparent()
    return parent is not None and len(parent) == 1 and not (parent.text or "").strip() + (code.tail or "").strip()


def _is_gutter(element: HtmlElement) -> bool:
    marks = f"{element.get('class', '')} {element.get('style', '')}"
    named = _GUTTER.search(marks) or _UNSELECTABLE.search(marks) or element.get("aria-hidden") == "true"
    return bool(named and _NUMBERS.fullmatch(element.text_content())) or _counts_lines(element)


def _counts_lines(element: HtmlElement) -> bool:
    """Whatever its name, a list of 1, 2, 3 that stands beside the code, with an item for each line, numbers it."""
    if element.tag not in ("ul", "ol", "div") or not len(element) or words(element[0]) != "1":
        return False
    beside = (each for each in (element.getprevious(), element.getnext()) if each is not None)
    lines = [each.text_content().strip("\n").count("\n") + 1 for each in beside if each.tag in ("code", "pre")]
    return len(element) in lines and all(words(item) == str(at + 1) for at, item in enumerate(element))


def _unwrap_numbered(table: HtmlElement) -> None:
    """Highlighters set the numbers in one column and the code in the next: in one row, or in a row for each line.

    A diff has two columns of numbers.
    """
    rows = [[cell for cell in row if cell.tag in ("td", "th")] for row in table.xpath("tr|tbody/tr")]
    if not rows or any(len(row) not in (2, 3) for row in rows):
        return
    counted = len(rows) == 1 and [cell.find(".//pre") is not None for cell in rows[0]] == [True, True]
    numbers = words(rows[0][0]).split() if counted else []
    counted = bool(numbers) and all(number.isdecimal() and len(number) < 9 for number in numbers)
    counted = counted and list(map(int, numbers)) == list(range(int(numbers[0]), int(numbers[0]) + len(numbers)))
    of_code = re.search("(?i)code|line|highlight|hljs", f"{table.get('class')} {rows[0][-1].get('class')}")
    gutters = (cell for row in rows for cell in row[:-1])
    if counted or ((of_code or table.find(".//pre") is not None) and all(map(_is_gutter, gutters))):
        inner = next((each for each in rows[0][-1].iter("code", "pre") if _languages(each)), table)
        language, classes = _languages(inner), table.get("class", "")
        text = "\n".join(_line_of(row[-1]) for row in rows)
        if diffs.has_marks(text):
            text, language = diffs.unified(text), ["diff"]
        become(table, "pre", text)
        table.set("class", f"language-{language[0]}" if language else _GUTTER.sub(" ", classes))


def _line_of(cell: HtmlElement) -> str:
    text = "".join(_lines(cell, [])).strip("\n")
    return next((diffs.marked(text, sign) for each in (cell, cell.getparent()) if (sign := diffs.sign_of(each))), text)


def _languages(element: HtmlElement) -> list[str]:
    named = element.get("data-language") or element.get("data-lang") or (element.tag == "pre" and element.get("lang"))
    return _LANGUAGE.findall(f"{element.get('class', '')} language-{named or ''}")


def _lines(element: HtmlElement, pieces: list[str]) -> list[str]:
    """The text as a browser shows it: highlighters end lines with `br`, or put each in a block of its own."""
    of_blocks = len(element) and element.tag != "pre" and all(child.tag in BLOCKS for child in element)
    if element.text and not (of_blocks and element.text.isspace()):
        pieces.append(element.text)
    for child in element:
        classes, count = child.get("class", ""), len(pieces)
        skipped = child.tag == "button" or (
            child.tag != "code" and _NOT_CODE.search(classes) and "\n" not in child.text_content()
        )
        if not (skipped or _is_gutter(child)):
            _lines(child, pieces)
            if sign := diffs.sign_of(child):
                pieces[count:] = [diffs.marked("".join(pieces[count:]), sign)]
            ended = (len(pieces) > count and pieces[-1].endswith("\n")) or (
                not of_blocks and (child.tail or "").startswith("\n")
            )
            touches = not child.tail and (after := child.getnext()) is not None and after.tag != "br"
            line = child.tag in BLOCKS or (touches and "line" in classes.split())
            if child.tag == "br" or (line and not ended and (len(pieces) > count or "line" in classes)):
                pieces.append("\n")
        if child.tail and not (of_blocks and child.tail.isspace()):
            pieces.append(child.tail)
    return pieces
