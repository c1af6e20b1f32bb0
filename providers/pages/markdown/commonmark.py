"""markdown-it as a renderer runs it, with tables and raw HTML, but within a budget, and with the place of each thing.

`parser.py` is lenient, because it looks for a text's structure. This says what a chat window would make of the text.
markdown-it is slow to import, so this file is imported on first use.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Literal

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from .elements import Budget, BudgetSpent, Leaf, LeafKind, Leaves
from .scanner import MAX_LINES

_InlineRule = Callable[[StateInline, bool], bool]

# At its own limit, markdown-it passes over the rest in silence. Ours is lower, and ends the reading.
_MAX_LEVEL = 50
_MAX_NESTED_PARENTHESES = 32  # markdown-it's own limit, in a link's destination
_CHARACTERS_IN_A_STEP = 50
_COPIED_IN_A_STEP = 5000  # characters
_LINES_IN_A_STEP = 8

_UNUSUAL_DESTINATION = re.compile(r"\]\((?![^\s()]*+\))")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_MARGIN = re.compile(r"(?:[ \t>]|(?:[-+*]|[0-9]{1,9}[.)])[ \t])*+")  # what quotes and items put before a line
_KINDS = {
    "inline": LeafKind.TEXT, "html_block": LeafKind.HTML, "fence": LeafKind.FENCE, "code_block": LeafKind.INDENTED_CODE,
    "definition": LeafKind.DEFINITION,
}  # fmt: skip


def leaves_of(text: str, budget: Budget) -> Leaves:
    """Return the blocks that hold text, in order, as far as the budget goes."""
    end = _end_within_limits(text, budget)
    # These keep every offset as it is.
    source = text[:end].replace("\r\n", " \n").replace("\r", "\n").replace("\0", "\ufffd")
    state = _BlockState(source, budget)
    with suppress(BudgetSpent):
        _PARSER.block.tokenize(state, 0, state.lineMax)
        state.collect(state.lineMax)
        state.read_to = end
    return Leaves(state.leaves, state.read_to)


def _end_within_limits(text: str, budget: Budget) -> int:
    """markdown-it goes through every character before it takes its first step."""
    end = min(len(text), max(budget.left, 0) * _CHARACTERS_IN_A_STEP)
    most_lines = min(MAX_LINES, budget.left * _LINES_IN_A_STEP)
    while text.count("\n", 0, end) + text.count("\r", 0, end) - text.count("\r\n", 0, end) > max(most_lines, 0):
        end = end * 3 // 4
    if end == len(text):
        return end
    return text.rfind("\n", 0, end) + 1


class _BlockState(StateBlock):
    """It turns tokens into leaves as it goes, because tokens take much memory."""

    def __init__(self, source: str, budget: Budget) -> None:
        super().__init__(source, _PARSER, {}, [])
        self.budget = budget
        self.leaves: list[Leaf] = []
        self.read_to = 0
        self.definition_start: int | None = None  # while one is being tried
        self._tags: list[str] = []  # those since the last leaf
        self._row = (0, 0)
        self._cells: list[tuple[int, int]] = []  # those of the row that have had no token yet, the last first

    def push(self, ttype: str, tag: str, nesting: Literal[-1, 0, 1]) -> Token:
        if ttype == "inline":
            self.budget.spend(2)
        elif ttype == "tr_open":  # a table is one step of the parser, however long it is
            self._collect_tokens()
        return super().push(ttype, tag, nesting)

    def isEmpty(self, line: int) -> bool:
        if self.definition_start is not None:  # for each line of a definition, markdown-it copies all before it
            self.budget.spend(1 + (self.eMarks[line] - self.definition_start) // _COPIED_IN_A_STEP)
        return super().isEmpty(line)

    def collect(self, line: int) -> None:
        """All that is before this line has been read."""
        self._collect_tokens()
        self.read_to = self._start_of(line)

    def _collect_tokens(self) -> None:
        for token in self.tokens:
            if token.type == "tr_open":
                self._start_row(token)
            elif token.type == "tr_close":
                self._end_row()
            elif token.type == "inline" and self._tags[-1:] in (["<td>"], ["<th>"]):
                self._add_cell()
            elif token.type in _KINDS:
                self._add_block(token)
            if token.nesting or token.type == "hr":
                self._tags.append(f"<{'/' * (token.nesting < 0)}{token.tag}>")
        self.tokens.clear()

    def _add_block(self, token: Token) -> None:
        start, end = self._span_of(token)
        content = token.content
        if token.type == "definition":
            content = token.meta["id"]
        self._add(_KINDS[token.type], start, end, content, token.markup)

    def _start_row(self, token: Token) -> None:
        """markdown-it does not say where a cell is."""
        start, end = self._row = self._span_of(token)
        borders = [border.start() for border in _CELL_BORDER.finditer(self.src, start, end)]
        self._cells = list(zip([start, *(border + 1 for border in borders)], [*borders, end], strict=True))
        self._cells.reverse()
        if borders and _MARGIN.fullmatch(self.src, start, borders[0]):
            self._cells.pop()

    def _add_cell(self) -> None:
        if self._cells:
            start, end = self._cells.pop()
            self._add(LeafKind.TEXT, start, end, self.src[start:end].strip())

    def _end_row(self) -> None:
        """A renderer drops the cells that the header has no column for."""
        while self._cells:
            start, end = self._cells.pop()
            if self.src[start:end].strip():
                self._add(LeafKind.EXTRA_CELL, start, end, self.src[start:end].strip())
        self.read_to = self._row[1]

    def _add(self, kind: LeafKind, start: int, end: int, content: str, marker: str = "") -> None:
        self.leaves.append(Leaf(kind, start, end, content, "".join(self._tags), marker))
        self._tags.clear()

    def _span_of(self, token: Token) -> tuple[int, int]:
        assert token.map
        first, following = token.map
        return self._start_of(first), self._start_of(following)

    def _start_of(self, line: int) -> int:
        """Quotes change markdown-it's starts of lines, but never their ends."""
        if line == 0:
            return 0
        return min(self.eMarks[line - 1] + 1, len(self.src))


def _count_block_step(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """This comes before all other rules, so it sees each step that the parser takes."""
    assert isinstance(state, _BlockState)
    if not silent:
        if state.tokens and state.tokens[-1].type == "blockquote_open":
            # A quote has gone through all of its lines before it asks about the first.
            state.budget.spend(end_line - line)
        state.collect(line)
    state.budget.spend(1 + (state.eMarks[line] - state.bMarks[line]) // _CHARACTERS_IN_A_STEP)
    if state.level >= _MAX_LEVEL:
        raise BudgetSpent
    return False


def _definition(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    assert isinstance(state, _BlockState)
    state.definition_start = state.bMarks[line]
    is_definition = rules_block.reference(state, line, end_line, silent)
    state.definition_start = None
    return is_definition


def tokens_of(content: str, budget: Budget, labels: Mapping[str, Any] | None = None) -> list[Token]:
    """Return the tokens of a leaf's text, or raise `BudgetSpent`. All but text have `start` and `end` in their `meta`.

    `labels` is what `definitions` gives, if links by reference are to be found.
    """
    # Each destination that is never closed is read to the end, or until it has too many parentheses.
    passes = min(len(_UNUSUAL_DESTINATION.findall(content)), _MAX_NESTED_PARENTHESES)
    budget.spend(1 + passes * len(content) // _CHARACTERS_IN_A_STEP)
    env: dict[str, Any] = {"budget": budget}
    if labels:
        env["references"] = labels
    return _PARSER.inline.parse(content, _PARSER, env, [])


def definitions(leaves: list[Leaf]) -> dict[str, Any]:
    """A link or an image that uses one has its `label` in its `meta`, as `Leaf.content` spells it."""
    labels = (leaf.content for leaf in leaves if leaf.kind is LeafKind.DEFINITION)
    return {label: {"href": "", "title": ""} for label in labels}


def _count_inline_step(state: StateInline, silent: bool) -> bool:
    # A label is gone through again for each bracket that is open around it.
    state.env["budget"].spend(1 + state.level // 8)
    if state.level >= _MAX_LEVEL:
        raise BudgetSpent
    return False


def _placed(rule: _InlineRule) -> _InlineRule:
    def with_places(state: StateInline, silent: bool) -> bool:
        start, first = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        for token in state.tokens[first:]:
            token.meta.setdefault("start", start)
            token.meta.setdefault("end", state.pos)
        return True

    return with_places


class _Parser(MarkdownIt):
    """Renderers differ in the destinations that they refuse, so here any makes a link."""

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link

    def validateLink(self, url: str) -> bool:
        return True


def _parser() -> MarkdownIt:
    parser = _Parser("commonmark", {"maxNesting": 2 * _MAX_LEVEL, "inline_definitions": True, "store_labels": True})
    # A character reference is only text.
    parser.enable(["table", "strikethrough"]).disable("entity")
    blocks, inline = parser.block.ruler, parser.inline.ruler
    blocks.before("table", "bounds", _count_block_step, {"alt": ["paragraph", "blockquote", "list"]})
    blocks.at("reference", _definition)
    inline.before("text", "bounds", _count_inline_step)
    inline.at("backticks", _placed(rules_inline.backtick))
    inline.at("strikethrough", _placed(rules_inline.strikethrough.tokenize))
    inline.at("emphasis", _placed(rules_inline.emphasis.tokenize))
    inline.at("link", _placed(rules_inline.link))
    inline.at("image", _placed(rules_inline.image))
    inline.at("autolink", _placed(rules_inline.autolink))
    inline.at("html_inline", _placed(rules_inline.html_inline))
    for ruler in (blocks, inline, parser.inline.ruler2):
        ruler.getRules("")  # This fills a cache, which two threads must not do at once.
    return parser


_PARSER = _parser()
