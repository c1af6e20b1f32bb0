"""markdown-it, set up for a stranger's text. Only `scanner.py` imports this, and only when it has something to parse.

It follows CommonMark, with GFM's tables, but for these points:

- A line that is only an HTML tag or comment hides nothing after it, and indented text is parsed like a list's item.
  Manuals in MDX nest their fences in tags and indent them, and a part of a text may start inside a list.
- A quote ends at the first line without a `>`. Lazy continuation lines take markdown-it quadratic time.
- Front matter is passed over, or else its last line would be an underlined heading.

The rules here note what they find as they go, and the tokens are thrown away, because those take much memory.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from markdown_it import MarkdownIt, rules_block
from markdown_it.helpers import parseLinkDestination, parseLinkLabel
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from .elements import UNDERLINE, Budget, BudgetSpent, Element, Fence, HeadingLine, InlineLink, Table

# A quote is one level and a list is two, so this is more than the writer ever nests.
_MAX_LEVEL = 40
_MAX_NESTED_BRACKETS = 20
_MAX_NESTED_PARENTHESES = 32  # markdown-it's own limit, in a link's destination
_CHARACTERS_IN_A_STEP = 50
_LINES_IN_A_STEP = 8

_TAG_LINE = re.compile(r"<[A-Za-z/!][^|\n]*>[ \t]*+$")
_FRONT_MATTER = re.compile(r"\ufeff?--- *\n(?:#.*\n){0,20}[\w\"'-]+ ?:.*\n(?:.*\n){0,1000}?(?:---|\.\.\.) *\n")
_INLINE_START = re.compile(r"[\\`\[]|!\[|(?P<url>https?://[^\s<>]{1,4096})")


@dataclass(slots=True)
class _Scan:
    """One run of the block parser over `text`, from `start` to `end`."""

    text: str
    start: int
    end: int
    budget: Budget
    may_underline: bool  # Speed: to look for an underline takes a second pass over each paragraph
    found: list[Element] = field(default_factory=list)

    def offset_of(self, state: StateBlock, line: int) -> int:
        """Where a line starts in the text. Quotes change markdown-it's starts of lines, but never their ends."""
        if line == 0:
            return self.start
        return min(self.start + state.eMarks[line - 1] + 1, self.end)

    def line(self, state: StateBlock, line: int) -> str:
        return self.text[self.offset_of(state, line) : self.offset_of(state, line + 1)].removesuffix("\n")


def parse_blocks(text: str, start: int, end: int, budget: Budget) -> list[Element]:
    """Return the fences, tables and headings in order, as far as the budget goes."""
    scan = _Scan(text, start, end, budget, may_underline=UNDERLINE.search(text, start, end) is not None)
    # A space in place of the carriage return keeps every offset as it is.
    source = text[start:end].replace("\r\n", " \n")
    if not source.endswith("\n"):
        source += "\n"
    with suppress(BudgetSpent):
        budget.spend(source.count("\n") // _LINES_IN_A_STEP)
        _BLOCKS.block.parse(source, _BLOCKS, {"scan": scan}, [])
    return scan.found


# Each of markdown-it's block rules is asked whether its block starts at `line`. If `silent` is set, it only answers.
# If not, it also moves `state.line` past the block.


def _keep_within_bounds(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """This comes before all other rules, so it sees each step that the parser takes."""
    budget: Budget = state.env["scan"].budget
    budget.spend(1 + (state.eMarks[line] - state.bMarks[line]) // _CHARACTERS_IN_A_STEP)
    if silent:
        return state.parentType == "blockquote"
    if state.tokens and state.tokens[-1].type == "blockquote_open":
        # A quote has gone through all of its lines before it asks about the first.
        budget.spend(end_line - line)
    state.tokens.clear()
    if state.level < _MAX_LEVEL:
        return False
    # At its own limit, markdown-it would pass over all the rest of the text. This passes over one line.
    state.line = line + 1
    return True


def _indented(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    if not state.is_code_block(line):
        return False
    outer_indent = state.blkIndent
    state.blkIndent = state.sCount[line]
    state.level += 1
    state.md.block.tokenize(state, line, end_line)
    state.level -= 1
    state.blkIndent = outer_indent
    return True


def _tag_line(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    if not _TAG_LINE.match(state.src, state.bMarks[line] + state.tShift[line], state.eMarks[line]):
        return False
    if not silent:
        state.line = line + 1
    return True


def _fence(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    is_fence = rules_block.fence(state, line, end_line, silent)
    if is_fence and not silent:
        scan: _Scan = state.env["scan"]
        token = state.tokens[-1]
        margin, marker, info = scan.line(state, line).partition(token.markup)
        fence = Fence(
            start=scan.offset_of(state, line),
            body_start=scan.offset_of(state, line + 1),
            body_end=scan.offset_of(state, line + 1 + token.content.count("\n")),
            end=scan.offset_of(state, state.line),
            margin=margin,
            marker=marker,
            info=info,
        )
        scan.found.append(fence)
    return is_fence


def _table(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """Speed: markdown-it only recognises the head. For the body it would make three tokens of every cell."""
    is_table = rules_block.table(state, line, end_line, True)
    if is_table and not silent:
        scan: _Scan = state.env["scan"]
        state.line = _end_of_rows(state, line + 2, end_line)
        table = Table(
            start=scan.offset_of(state, line),
            body_start=scan.offset_of(state, line + 2),
            end=scan.offset_of(state, state.line),
            header=scan.line(state, line),
            delimiter=scan.line(state, line + 1),
        )
        scan.found.append(table)
    return is_table


def _end_of_rows(state: StateBlock, line: int, end_line: int) -> int:
    """A table ends at a blank line, with the list item that it is in, or where a block would interrupt a quote."""
    interrupting = state.md.block.ruler.getRules("blockquote")
    outer_type = state.parentType
    state.parentType = "table"
    while line < end_line and not state.isEmpty(line) and state.sCount[line] >= state.blkIndent:
        if state.is_code_block(line) or any(rule(state, line, end_line, True) for rule in interrupting):
            break
        line += 1
    state.parentType = outer_type
    return line


def _heading(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    is_heading = rules_block.heading(state, line, end_line, silent)
    if is_heading and not silent:
        _note_heading(state, line)
    return is_heading


def _underlined_heading(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    is_heading = state.env["scan"].may_underline and rules_block.lheading(state, line, end_line, silent)
    if is_heading:
        _note_heading(state, line)
    return is_heading


def _note_heading(state: StateBlock, line: int) -> None:
    """One that is in a quote or a list starts no section of the page."""
    if state.level == 0:
        scan: _Scan = state.env["scan"]
        text, closing = state.tokens[-2:]
        level = int(closing.tag.removeprefix("h"))
        scan.found.append(HeadingLine(scan.offset_of(state, line), level, " ".join(text.content.split())))


def _front_matter(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    matter = line == 0 and state.env["scan"].start == 0 and _FRONT_MATTER.match(state.src)
    if not matter:
        return False
    state.line = matter[0].count("\n")
    return True


def _block_parser() -> MarkdownIt:
    parser = MarkdownIt("zero", {"maxNesting": 2 * _MAX_LEVEL})
    rules = parser.block.ruler
    # `alt` names the blocks that a rule's own block can interrupt.
    rules.before("table", "bounds", _keep_within_bounds, {"alt": ["paragraph", "blockquote"]})
    rules.at("table", _table, {"alt": ["paragraph"]})
    rules.at("code", _indented)
    rules.at("fence", _fence, {"alt": ["paragraph", "blockquote", "list"]})
    rules.at("html_block", _tag_line, {"alt": ["paragraph", "blockquote"]})
    rules.at("heading", _heading, {"alt": ["paragraph", "blockquote"]})
    rules.at("lheading", _underlined_heading)
    rules.before("table", "front_matter", _front_matter)
    rules.enable(["table", "code", "fence", "blockquote", "hr", "list", "html_block", "heading", "lheading"])
    rules.getRules("")  # This fills a cache, which two threads must not do at once.
    return parser


def parse_links(line: str, budget: Budget) -> list[InlineLink]:
    """Return the links, the definition and the bare URLs in one line, as far as the budget goes."""
    state = StateInline(line, _INLINE, {"budget": budget}, [])
    links: list[InlineLink] = []
    with suppress(BudgetSpent):
        # Each destination that is never closed is read to the line's end, or until it has too many parentheses.
        passes = min(line.count("]("), _MAX_NESTED_PARENTHESES)
        budget.spend(1 + passes * len(line) // _CHARACTERS_IN_A_STEP)
        definition = _definition(state)
        if definition:
            links.append(definition)
            state.pos = definition.end
        while mark := _INLINE_START.search(line, state.pos):
            link = _read_past(state, mark)
            if link:
                links.append(link)
    return links


def _definition(state: StateInline) -> InlineLink | None:
    """Read `[label]: destination` at the line's start. With `[^`, it is a footnote."""
    line = state.src
    start = len(line) - len(line.lstrip())
    if "]: " not in line or not line.startswith("[", start) or line.startswith(("[^", "[]"), start):
        return None
    label_end = parseLinkLabel(state, start)
    if label_end < 0 or not line.startswith("]: ", label_end):
        return None
    destination, end = _destination(line, label_end + len("]: "))
    if not destination:
        return None
    return InlineLink(destination, line[start + 1 : label_end], end)


def _read_past(state: StateInline, mark: re.Match[str]) -> InlineLink | None:
    """Move past the escape, code span, picture, link or URL that starts at the mark, or else past one character."""
    if mark["url"]:
        # CommonMark has no bare URLs, but a sitemap in plain text has nothing else.
        state.env["budget"].spend(1)
        state.pos = mark.end()
        return InlineLink(mark["url"], None, mark.end())
    start = mark.start()
    state.pos = start
    _INLINE.inline.skipToken(state)
    if state.pos > len(state.src):
        # Where brackets are nested too deeply, markdown-it gives up on the rest of the line.
        state.pos = start + 1
    is_link = mark[0] == "[" and state.pos > start + 1
    if not is_link:
        return None
    label_end = parseLinkLabel(state, start)
    destination, _ = _destination(state.src, label_end + len("]("))
    if label_end < 0 or not destination:
        return None
    return InlineLink(destination, state.src[start + 1 : label_end], state.pos, start)


def _destination(line: str, start: int) -> tuple[str, int]:
    """Return it with its escapes undone, and where it ends. It is empty if there is none."""
    while line.startswith((" ", "\t"), start):
        start += 1
    found = parseLinkDestination(line, start, len(line))
    return found.str, found.pos


def _count_inline_step(state: StateInline, silent: bool) -> bool:
    state.env["budget"].spend(1)
    return False


class _InlineParser(MarkdownIt):
    """It takes any destination as it is written. Whoever follows a link parses and vets its URL."""

    def normalizeLink(self, url: str) -> str:
        return url

    def validateLink(self, url: str) -> bool:
        return True


def _inline_parser() -> MarkdownIt:
    parser = _InlineParser("zero", {"maxNesting": _MAX_NESTED_BRACKETS})
    rules = parser.inline.ruler
    rules.before("text", "bounds", _count_inline_step)
    rules.enable(["escape", "backticks", "link", "image"])
    rules.getRules("")  # This fills a cache, which two threads must not do at once.
    return parser


_BLOCKS = _block_parser()
_INLINE = _inline_parser()
