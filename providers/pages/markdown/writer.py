"""A tree to Markdown, in linear time, with the place in it of each heading and anchor."""

import re
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from lxml.html import HtmlElement

from ..document.links import Resolver
from ..document.reading import Link
from ..html import tables
from ..html.rewrite import diffs
from ..html.tree import BLOCKS, HEADINGS, words
from .escaping import BREAK, EMPHASIS, STRONG, STRUCK, code_span, finish, link, marked, raw
from .outline import Heading

# Each of these multiplies the output, so a small page could otherwise ask for gigabytes.
MAX_NESTING, MAX_CHARACTERS = 12, 16 * 1024 * 1024

_MARKS = {
    "b": STRONG, "strong": STRONG, "i": EMPHASIS, "em": EMPHASIS, "var": EMPHASIS, "dfn": EMPHASIS, "cite": EMPHASIS,
    "del": STRUCK, "s": STRUCK,
}  # fmt: skip
_UNSEEN = dict.fromkeys(map(ord, "\xad\u200b\ufeff"))
_PLACE = re.compile("\x1a([0-9]+)\x1b")  # stands where a heading or an anchor is, until the text is whole
_ARGUMENTS = re.compile(r"(?<=\w)\(.*")
_NOT_A_POWER = re.compile(r"st|nd|rd|th|er|ère|ème|e|[ºª®™©℠*†‡°]+|TM|SM|\[.*\]")


class Written(NamedTuple):
    markdown: str
    links: tuple[Link, ...]
    outline: tuple[Heading, ...]
    anchors: dict[str, int]
    truncated: bool


def to_markdown(body: HtmlElement, resolver: Resolver, *, links: bool = True, images: bool = False) -> Written:
    writer = _Writer(resolver, links, images)
    parts = _PLACE.split("\n\n".join(writer.blocks(body, _Style())))
    outline, anchors, at, line = [], dict[str, int](), 0, 0
    for text, number in zip(parts[::2], parts[1::2], strict=False):
        line, at = at + text.rfind("\n") + 1 if "\n" in text else line, at + len(text)
        names, heading = writer.places[int(number)]
        if line < MAX_CHARACTERS:
            anchors |= {name: line for name in names if name not in anchors}
            outline += [Heading(*heading, line)] if heading else []
    markdown, found = "".join(parts[::2]), tuple(Link(url, text) for url, text in writer.links.items())
    return Written(
        markdown[:MAX_CHARACTERS], found, tuple(outline), anchors, len(markdown) > MAX_CHARACTERS or writer.full
    )


_Title = tuple[int, str, str | None]  # a heading's level, text and anchor


class _Style(NamedTuple):
    nesting: int = 0
    marks: str = ""  # those that are open
    in_cell: bool = False
    in_link: bool = False
    entries: int = 0  # how many definitions it is inside


class _Writer:
    def __init__(self, resolver: Resolver, links: bool, images: bool) -> None:
        self._absolute, self._with_links, self._with_images = resolver.link, links, images
        self.links: dict[str, str] = {}
        self.places: list[tuple[list[str], _Title | None]] = []
        self.full = False
        self._names: list[str] = []  # anchors that no text has followed yet
        self._heading: _Title | None = None  # and the entry of the outline that starts with that text
        self._level = 0  # of the last heading
        # A link around blocks, which Markdown cannot say, waits for its heading or first text.
        self._card: str | None = None
        self._card_has_heading = False
        self._room = 2 * MAX_CHARACTERS

    def blocks(self, element: HtmlElement, style: _Style) -> list[str]:
        out: list[str] = []
        line: list[str] = []
        self._flow(element, style, out, line)
        self._paragraph(style, out, line)
        return out

    def _flow(self, element: HtmlElement, style: _Style, out: list[str], line: list[str]) -> None:
        if element.text:
            line.append(element.text)
        for child in element[:]:
            tag = child.tag
            if tag in BLOCKS or (tag == "math" and child.get("display") == "block"):
                self._paragraph(style, out, line)
                if len(child) or tag == "hr" or (child.text and not child.text.isspace()):
                    self._note(child)
                    self._block(child, style, out)
            elif len(child) and any(inner.tag in BLOCKS for inner in child.iterdescendants()):
                self._note(child)
                if card := tag == "a" and self._target(child):
                    self._card, self._card_has_heading = card, any(map(words, child.iter(*HEADINGS)))
                self._flow(
                    child, style._replace(marks=style.marks + STRUCK * (_MARKS.get(str(tag)) == STRUCK)), out, line
                )
                if card:
                    self._paragraph(style, out, line)
                    self._card = None
            else:
                line.append(self._inline(child, style))
            if child.tail:
                line.append(child.tail)

    def _paragraph(self, style: _Style, out: list[str], line: list[str]) -> None:
        if line:
            whole = "".join(line)
            line.clear()
            for part in re.split(f"{BREAK}\\s*{BREAK}", whole) if BREAK in whole else (whole,):
                if (
                    part
                    and not part.isspace()
                    and (text := self._line(marked(part, STRUCK) if STRUCK in style.marks else part, style))
                ):
                    out.append(self._place() + text)

    def _line(self, text: str, style: _Style, *, heading: bool = False) -> str:
        text = text.translate(_UNSEEN) if not text.isascii() else text
        if (
            self._card
            and (heading or not self._card_has_heading)
            and text.strip(f" \t\n{BREAK}")
            and raw("](") not in text
        ):
            text, self._card = link(text, self._card), None
        return finish(text, " " if heading or style.in_cell else "  \n")

    def _block(self, element: HtmlElement, style: _Style, out: list[str]) -> None:
        tag = str(element.tag)
        if tag in HEADINGS and not style.in_cell and next(element.iter("pre", "table", "ul"), None) is None:
            anchor = self._anchor(element)
            if text := self._line(self._inner(element, style._replace(marks=STRONG)), style, heading=True):
                self._level = int(tag[1])
                self._heading = self._level, _title_of(element), anchor
                out.append(f"{self._place()}{'#' * self._level} {text}")
        elif tag == "pre":
            out += self._code(element, style)
        elif tag == "math":
            out += [self._place() + text] if (text := finish(self._inline(element, style))) else []
        elif tag == "hr":
            after = element.getnext()
            if out and out[-1] != "---" and not style.in_cell and after is not None and words(after):
                out.append("---")
        elif tag == "dt":
            out += self._term(element, style)
        elif tag == "dd":
            out += self.blocks(element, style._replace(entries=style.entries + 1))
        elif tag == "table" and not style.in_cell and not tables.is_layout(element):
            out += self._table(element, style)
        elif tag in ("ul", "ol") and style.nesting < MAX_NESTING and not style.in_cell:
            out += self._list(element, style._replace(nesting=style.nesting + 1))
        elif tag == "blockquote" and style.nesting < MAX_NESTING and not style.in_cell:
            if text := "\n\n".join(self.blocks(element, style._replace(nesting=style.nesting + 1))):
                out.append(self._counted("> " + text.replace("\n", "\n> ").replace("\n> \n", "\n>\n")))
        else:
            out += self.blocks(element, style)

    def _term(self, term: HtmlElement, style: _Style) -> list[str]:
        """A term that can be linked to, such as a function in a manual, is in the outline, below the last heading."""
        anchor, text = _anchor_of_term(term), _title_of(term).removesuffix("[source]").strip()
        if anchor and not style.in_cell and any(map(str.isalpha, text)):
            self._heading = min(self._level + 1 + style.entries, 6), _ARGUMENTS.sub("()", text, 1), anchor
        if "sig" in term.get("class", "").split():  # a signature
            signature = words(term).removesuffix("[source]")
            source = [self._inline(each, style) for each in term.iterfind("a") if words(each) == "[source]"]
            out = [self._place() + finish(" ".join([code_span(signature), *source]))] if signature else []
        else:
            out = self.blocks(term, style)
        self._heading = None
        return out

    def _code(self, pre: HtmlElement, style: _Style) -> list[str]:
        if not (text := pre.text or "").strip():
            return []
        if style.in_cell:
            return ["<br>".join(finish(code_span(line.rstrip())) for line in text.split("\n") if line.strip())]
        fence = "`" * max(3, max(map(len, re.findall("`+", text)), default=0) + 1)
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        return [f"{self._place()}{fence}{pre.get('lang', '')}\n{text}\n{fence}"]

    def _list(self, element: HtmlElement, style: _Style) -> list[str]:
        items: list[str] = []
        step = 1 if element.get("reversed") is None else -1
        number = _number(element.get("start"), 1 if step > 0 else len(element.findall("li")))
        kind, indent = element.get("type", "") if element.tag == "ol" else "", "  "
        items += filter(None, [self._line(element.text or "", style)])
        for child in element:
            self._note(child)
            parts: list[str] = []
            if child.tag == "li" or child.tag not in BLOCKS:
                parts = (
                    self.blocks(child, style)
                    if child.tag != "a" or len(child)
                    else list(filter(None, [self._line(self._inline(child, style), style)]))
                )
            else:
                self._block(child, style, parts)
            text = "".join(f"{_gap(part)}{part}" for part in parts).lstrip("\n")
            if text and child.tag in ("ul", "ol") and items:  # a list that should have been inside the item before it
                items.append(self._counted(indent + _indented(text, indent)))
            elif text:
                number = _number(child.get("value"), number)
                bullet = (
                    "- "
                    if element.tag == "ul"
                    else f"- {_lettered(number, kind)}. "
                    if kind in _LETTERED or number < 0
                    else f"{number}. "
                )
                indent = "  " if bullet[0] == "-" else " " * len(bullet)
                items.append(self._counted(bullet + _indented(text, indent)))
            number += step * (child.tag == "li" or bool(text))
            items += filter(None, [self._line(child.tail, style)] if child.tail else ())
        return ["\n".join(items)] if items else []

    def _table(self, table: HtmlElement, style: _Style) -> list[str]:
        out = [text for caption in table.iterchildren("caption") for text in self.blocks(caption, style)]
        grid, style = tables.grid_of(table), style._replace(in_cell=True)
        rows = []
        for cells in grid or [list(cells) for _, cells in tables.rows_of(table)]:
            texts = ["" if cell is None else " ".join(self.blocks(cell, style)).replace("|", "\\|") for cell in cells]
            rows += [texts] if any(texts) else []
        if not rows or grid is None:
            return out + ["; ".join(filter(None, row)) for row in rows]
        width = max(map(len, rows))
        rows[:1] = [rows[0] + [""] * (width - len(rows[0])), ["---"] * width]
        return [
            *out,
            "\n".join(f"| {' | '.join(row + [''] * (width - len(row) if width <= 12 else 0))} |" for row in rows),
        ]

    def _inner(self, element: HtmlElement, style: _Style) -> str:
        pieces = [element.text or ""]
        for child in element[:]:
            pieces += [
                f" {self._inner(child, style)} " if child.tag in BLOCKS else self._inline(child, style),
                child.tail or "",
            ]
        return "".join(pieces).replace("\n", " ").replace("\t", " ")

    def _inline(self, element: HtmlElement, style: _Style) -> str:
        tag = element.tag
        self._note(element)
        if tag == "br":
            return BREAK
        if tag == "img":
            source = self._with_images and (element.get("data-src") or element.get("src"))
            if source and (url := self._absolute(source)):
                return raw("!") + link(" ".join(element.get("alt", "").split()), url)
            return ""
        if not (element.text or len(element)):
            return ""
        if tag in ("code", "kbd", "samp") and element.find("kbd") is None:
            if diffs.has_marks(text := _plain(element)):
                old, new = (" ".join(each.split()) for each in diffs.versions(text))
                return " ".join(filter(None, [old and marked(code_span(old), STRUCK), new and code_span(new)]))
            span = (
                f"{' ' * text[:1].isspace()}{code_span(' '.join(text.split()))}{' ' * text[-1:].isspace()}"
                if text.strip()
                else text
            )
            inner = element[0] if len(element) == 1 and element[0].tag == "a" and not style.in_link else None
            return link(span, url) if inner is not None and (url := self._target(inner)) else span
        if tag == "math":
            fence = "$$" if element.get("display") == "block" else "$"
            return raw(
                fence + re.sub(r"<(?=[A-Za-z/!?])|\](?=\()", r"\g<0> ", element.text or "").replace("`", "'") + fence
            )
        if tag == "a" and not style.in_link:
            text = self._inner(element, style._replace(in_link=True))
            return link(text, url) if text.strip(f" \xa0{BREAK}") and (url := self._target(element)) else text
        marks = _MARKS.get(str(tag)) or (
            STRUCK if "line-through" in element.get("style", "") + element.get("class", "") else ""
        )
        if marks and marks not in style.marks:
            text = self._inner(element, style._replace(marks=style.marks + marks))
            return (
                BREAK.join(marked(part, marks) for part in text.split(BREAK))
                if text.count(BREAK) == 0 or not re.search("[\x01-\x06]", text)
                else text
            )
        text = self._inner(element, style)
        if tag in ("sup", "sub") and element.find(".//a") is None and not style.in_link:
            return _raised(text, "^" if tag == "sup" else "_", element)
        return f"“{text}”" if tag == "q" and text.strip() else f"({text})" if tag == "rt" and text.strip() else text

    def _target(self, element: HtmlElement) -> str | None:
        href = element.get("href")
        if href is not None and (url := self._absolute(href)):
            if text := words(element):
                self.links.setdefault(url, text[:500])
            return url if self._with_links else None
        return None

    def _note(self, element: HtmlElement) -> None:
        if name := element.get("id") or (element.tag == "a" and element.get("name")):
            self._names.append(name)

    def _anchor(self, heading: HtmlElement) -> str | None:
        inner = [each.get("id") or each.get("name") for each in heading.iter()]
        own = [unquote(href[1:]) for each in heading.iter("a") if (href := each.get("href", "")).startswith("#")]
        parent, before = heading.getparent(), heading.getprevious()
        around = [
            each.get("id") or each.get("name")
            for each in (before, parent)
            if each is not None and (each.get("id") or each.get("name")) in self._names
        ]
        opens_section = around[-1:] if parent is not None and parent.tag == "section" else []
        return next(filter(None, [inner[0], *opens_section, *inner, *own, *around]), None)

    def _place(self) -> str:
        if not (self._names or self._heading):
            return ""
        self.places.append((self._names, self._heading))
        self._names, self._heading = [], None
        return f"\x1a{len(self.places) - 1}\x1b"

    def _counted(self, text: str) -> str:
        """Indenting many short lines many times over is the one way left to multiply the input."""
        if len(text) > self._room:
            self.full = True
            return re.sub("\x1a[0-9]*$", "", text[: self._room])
        return text


_LETTERED = ("a", "A", "i", "I")


def _lettered(number: int, kind: str) -> str:
    text = str(number)
    if kind in ("a", "A") and 0 < number <= 26:
        text = chr(96 + number)
    elif kind in ("i", "I") and 0 < number < 40:
        text = "x" * (number // 10) + " i ii iii iv v vi vii viii ix".split(" ")[number % 10]
    return text.upper() if kind.isupper() else text


def _number(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"\s*-?[0-9]{1,8}\s*", text) else default


def _gap(part: str) -> str:
    """A nested list follows its item's text directly, unless Markdown would not see it start there."""
    return "\n" if re.match(r"- |1\. ", part) else "\n\n"


def _indented(text: str, indent: str) -> str:
    return re.sub(r"\n(?!\n)", f"\n{indent}", text)


def _plain(element: HtmlElement) -> str:
    marks = {"sup": "^", "sub": "_", "br": " "}
    text = (element.text or "") + "".join(
        f"{marks.get(str(child.tag), '')}{_plain(child)}{child.tail or ''}" for child in element
    )
    return diffs.marked(text, sign) if element.tag in ("del", "s", "ins") and (sign := diffs.sign_of(element)) else text


def _title_of(element: HtmlElement) -> str:
    return " ".join(words(element).translate(_UNSEEN).strip("¶⚓\uf0c1").split())[:500]


def _anchor_of_term(term: HtmlElement) -> str | None:
    named = (each.get("id") or (each.get("name") if each.tag == "a" else None) for each in islice(term.iter(), 5))
    return next(filter(None, named), None)


def _raised(text: str, sign: str, element: HtmlElement) -> str:
    """10<sup>2</sup> must not read as 102, nor x<sup>n+1</sup> as one more than a power."""
    inner, before = text.strip(), element.getprevious()
    parent = element.getparent()
    preceding = (parent.text if parent is not None else "") if before is None else before.tail or words(before)
    ordinal = not inner.isalpha() or inner.isupper() or ((preceding or " ")[-1].isdigit() and (inner != "e"))
    if not inner or inner in "$€£" or (sign == "^" and _NOT_A_POWER.fullmatch(inner) and ordinal):
        return text
    after = (element.tail or " ")[0]
    runs_on = after.isalnum() and (sign == "^" or after.isdigit() == inner[-1].isdigit())
    simple = re.fullmatch(r"[-+−±]?\w+(?:[.,]\d+)?[-+−]?|\(.*\)|\S", re.sub("[\x01-\x06]", "", inner)) and not runs_on
    return f"{sign}{inner if simple else f'({inner})'}{' ' * text[-1:].isspace()}"
