"""A text of Markdown as a row of parts: its tags, its comments, its definitions, and the stretches of text between."""

import re
from bisect import bisect_right
from enum import Enum, auto
from typing import NamedTuple

from markdown_it.token import Token

from ..markdown.commonmark import definitions, leaves_of, tokens_of
from ..markdown.elements import Budget, BudgetSpent, Leaf, LeafKind

# As HTML's tokenizer has them. What is never closed goes on to the end of the block, and from there into the next.
_HTML = re.compile(
    r"(?P<comment><!--(?:-?>|.*?--!?>))|(?P<open_comment><!--.*)"
    r"|(?P<bogus><(?:[!?]|/(?![A-Za-z]))[^>]*+(?:>|\Z))"
    r"""|<(?P<slash>/?)(?P<name>[A-Za-z][^\s/>]*+)(?:=\s*+"[^"]*+"?|=\s*+'[^']*+'?|[^>])*+>?""",
    re.DOTALL,
)
_END_OF_COMMENT = re.compile("--!?>")
# These hold no markup, and are never shown.
_END_OF_RAW_TEXT = {name: re.compile(rf"(?i)</{name}(?=[\s/>])[^>]*+>?") for name in ("script", "style")}
# MDX closes any element in its opening tag. Left open, one of these would take the rest of the text with it.
_NEXT_OF_ITS_NAME = {
    name: re.compile(rf"(?i)<(/?){name}(?=[\s/>])")
    for name in "script style template title textarea select iframe object video audio canvas noscript dialog".split()
}
_AFTER_A_WORD = re.compile(r"(?<=[\w,:] )")
_HAS_STYLES = re.compile("(?i)<style")
_LINE = re.compile(r"\S(?:[^\n]*\S)?")


class PartKind(Enum):
    TEXT = auto()
    START_TAG = auto()
    END_TAG = auto()
    COMMENT = auto()  # or a script, or anything else that is neither shown nor has an effect
    STYLE = auto()
    DEFINITION = auto()
    RENDERED = auto()  # the tags that a renderer makes of Markdown's own syntax. They have no place.


class Part(NamedTuple):
    kind: PartKind
    start: int
    end: int
    content: str = ""
    name: str = ""  # of a tag
    is_inner: bool = False  # its block starts on an earlier line


class Parts(NamedTuple):
    found: list[Part]
    used_labels: set[str]
    read_to: int  # it is before the text's end if a limit was reached


def parts_of(text: str, steps: int) -> Parts:
    leaves = leaves_of(text, Budget(steps))
    finder = _Finder(text, leaves.found, Budget(steps))
    read_to = leaves.read_to
    for leaf in leaves.found:
        try:
            finder.add(leaf)
        except BudgetSpent:
            read_to = leaf.start
            break
    return Parts(finder.finished(read_to), finder.used_labels, read_to)


class _Places:
    """Where each character of a leaf's content is in the text. Its lines have lost their margins."""

    def __init__(self, text: str, leaf: Leaf) -> None:
        self._in_content, self._in_text = [0], [leaf.start]
        searched = text[leaf.start : leaf.end].replace("\0", "\ufffd")
        at = 0
        for line in _LINE.finditer(leaf.content):
            at = searched.index(line[0], at)
            self._in_content.append(line.start())
            self._in_text.append(leaf.start + at)
            at += len(line[0])

    def of(self, offset: int) -> int:
        """For a character that is no white space."""
        line = bisect_right(self._in_content, offset) - 1
        return self._in_text[line] + offset - self._in_content[line]

    def is_inner(self, offset: int) -> bool:
        return bisect_right(self._in_content, offset) > 2


class _Unclosed(NamedTuple):
    """A comment, a script or a style sheet that is being read. It takes in all blocks until raw HTML ends it."""

    first: Part
    ending: re.Pattern[str]
    pieces: list[str]


class _Finder:
    def __init__(self, text: str, leaves: list[Leaf], budget: Budget) -> None:
        self._text, self._budget = text, budget
        self._labels = definitions(leaves)
        # A style sheet can hide what Markdown's own emphasis, links and code become.
        self._has_styles = _HAS_STYLES.search(text) is not None
        self._parts: list[Part] = []
        self._unclosed: _Unclosed | None = None
        self.used_labels: set[str] = set()

    def finished(self, read_to: int) -> list[Part]:
        """What has not been read is one text, which goes if it is inside something hidden."""
        if self._unclosed is not None:
            self._close(len(self._text))
        elif read_to < len(self._text):
            self._parts.append(Part(PartKind.TEXT, read_to, len(self._text), "unread"))
        return self._parts

    def add(self, leaf: Leaf) -> None:
        self._add_rendered(leaf.tags_before)
        if leaf.kind is LeafKind.HTML:
            self._add_html(leaf.content, 0, len(leaf.content), _Places(self._text, leaf))
        elif leaf.kind in (LeafKind.TEXT, LeafKind.EXTRA_CELL):
            self._add_inline(leaf)
        elif self._unclosed is None:
            self._add_whole(leaf)

    def _add_whole(self, leaf: Leaf) -> None:
        lines = self._text[leaf.start : leaf.end].rstrip("\r\n")
        end = leaf.start + len(lines)
        if leaf.kind is LeafKind.DEFINITION:
            self._parts.append(Part(PartKind.DEFINITION, leaf.start + lines.index("["), end, leaf.content))
            return
        self._add_rendered("<pre><code>")
        self._parts.append(Part(PartKind.TEXT, leaf.start, end, leaf.content))
        self._add_rendered("</code></pre>")

    def _add_inline(self, leaf: Leaf) -> None:
        content = leaf.content
        tokens: list[Token] = []
        if "<" in content or self._has_styles or (self._labels and "[" in content):  # Speed: most have none
            tokens = tokens_of(content, self._budget, self._labels)
        places = _Places(self._text, leaf)
        at = 0
        for token in tokens:
            self._note_labels(token)
            if token.type == "html_inline":
                self._add_text(content, at, token.meta["start"], places)
                at = token.meta["end"]
                self._add_html(content, token.meta["start"], at, places)
            elif self._has_styles and token.tag and "start" in token.meta:
                at = self._add_styled(token, content, at, places)
        self._add_text(content, at, len(content), places)

    def _note_labels(self, token: Token) -> None:
        if "label" in token.meta:
            self.used_labels.add(token.meta["label"])
        for child in token.children or ():
            self._note_labels(child)

    def _add_styled(self, token: Token, content: str, at: int, places: _Places) -> int:
        """Return where the text goes on. The characters that spell an element count as part of its text."""
        if token.nesting >= 0:
            start = max(token.meta["start"], at)
            self._add_text(content, at, start, places)
            self._add_rendered(f"<{_stand_in_for(token)}>")
            at = start
        if token.nesting <= 0:
            end = max(token.meta["end"], at)
            self._add_text(content, at, end, places)
            self._add_rendered(f"</{_stand_in_for(token).split()[0]}>")
            at = end
        return at

    def _add_html(self, content: str, at: int, end: int, places: _Places) -> None:
        while at < end:
            if self._unclosed is not None:
                at = self._add_to_unclosed(content, at, end, places)
                continue
            found = _HTML.search(content, at, end)
            if found is None:
                self._add_text(content, at, end, places)
                return
            self._add_text(content, at, found.start(), places)
            self._add_markup(found, places)
            at = found.end()

    def _add_markup(self, found: re.Match[str], places: _Places) -> None:
        part = _part(PartKind.COMMENT, found.string, found.start(), found.end(), places)
        name = (found["name"] or "").lower()
        if found["open_comment"]:
            self._unclosed = _Unclosed(part, _END_OF_COMMENT, [])
        elif not name:
            self._parts.append(part)
        elif found["slash"]:
            self._parts.append(part._replace(kind=PartKind.END_TAG, name=name))
        elif self._closes_itself(part, name):
            self._parts.append(part._replace(kind=PartKind.START_TAG, name=name))
            self._parts.append(Part(PartKind.END_TAG, part.end, part.end, f"</{name}>", name))
        elif name == "style":
            self._unclosed = _Unclosed(part._replace(kind=PartKind.STYLE), _END_OF_RAW_TEXT[name], [part.content])
        elif name == "script":
            self._unclosed = _Unclosed(part, _END_OF_RAW_TEXT[name], [])
        else:
            self._parts.append(part._replace(kind=PartKind.START_TAG, name=name))

    def _closes_itself(self, tag: Part, name: str) -> bool:
        # Prose names a tag, as in "set the <title> tag", and the usual renderers then show what follows.
        is_named_in_prose = tag.content.lower() == f"<{name}>" and _AFTER_A_WORD.match(self._text, tag.start)
        if not (tag.content.endswith("/>") or is_named_in_prose) or name not in _NEXT_OF_ITS_NAME:
            return False
        following = _NEXT_OF_ITS_NAME[name].search(self._text, tag.end)
        return following is None or not following[1]

    def _add_to_unclosed(self, content: str, at: int, end: int, places: _Places) -> int:
        assert self._unclosed
        ending = self._unclosed.ending.search(content, at, end)
        if ending is None:
            self._unclosed.pieces.append(content[at:end])
            return end
        self._unclosed.pieces.append(content[at : ending.start()])
        self._close(_part(PartKind.COMMENT, content, ending.start(), ending.end(), places).end)
        return ending.end()

    def _close(self, end: int) -> None:
        assert self._unclosed
        first, _, pieces = self._unclosed
        self._parts.append(first._replace(end=end, content="".join(pieces)))
        self._unclosed = None

    def _add_text(self, content: str, start: int, end: int, places: _Places) -> None:
        if self._unclosed is not None:
            self._unclosed.pieces.append(content[start:end])
        elif content[start:end].strip():
            self._parts.append(_part(PartKind.TEXT, content, start, end, places))
        else:
            self._add_rendered(content[start:end])

    def _add_rendered(self, html: str) -> None:
        if html and self._unclosed is None:
            self._parts.append(Part(PartKind.RENDERED, 0, 0, html))


def _part(kind: PartKind, content: str, start: int, end: int, places: _Places) -> Part:
    """Its place leaves out the white space at its edges."""
    whole = content[start:end]
    first = end - len(whole.lstrip())
    last = start + len(whole.rstrip()) - 1
    return Part(kind, places.of(first), places.of(last) + 1, whole, is_inner=places.is_inner(first))


def _stand_in_for(token: Token) -> str:
    """An image's words are its text, so it needs an element that can hold some."""
    if token.tag == "a":
        return 'a href="/"'
    if token.tag == "img":
        return "span"
    return token.tag
