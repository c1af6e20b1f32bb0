"""A text with only the words of its links. Their addresses spoil a search, and cost tokens."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ...rules.edits import Edit, edited, mover
from ..document.invisible_characters import would_make_markup
from ..document.reading import Link
from .elements import Budget, LeafKind
from .scanner import MAX_STEPS

_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_MARKS = "*`~"
_LETTER = re.compile(r"[^\W\d_]")
_SENTENCE = re.compile(r"(?:[^\W\d_]{2,}+[ ,;]++){3}[^\n]{0,2000}?[.!?](?!\S)|(?:\w++[ ,;]++){9}|[。！？]")
_HEADING_OR_NUMERAL = re.compile(r"(?m)^#{1,6} .*|^[ >]*+\d++[.)] ")
_FIGURE = re.compile(r"(?<!\w)\d[\d.,:-]*+")
_WORD = re.compile(r"[^\W\d_]{2,}")
_WORDS_OF_A_STATEMENT = 4
_FEWEST_LINKS, _MANY_LINKS = 3, 500
# The share of the letters that are in links. A book's index has each term in plain words, before its links.
_MOSTLY, _OF_A_BOOKS_INDEX = 0.6, 0.4


class PlacedLink(NamedTuple):
    start: int  # of its words, in the plain text
    end: int
    link: Link


class Plain(NamedTuple):
    text: str
    links: list[PlacedLink]
    moved: Callable[[int], int]  # from a place in the Markdown to that place in `text`


def with_plain_links(markdown: str) -> Plain:
    """Past the scanner's budget, links stay as they are."""
    if "](" not in markdown:
        return Plain(markdown, [], lambda at: at)
    from .commonmark import leaves_of
    from .parser import parse_links

    edits, found, budget, done = [], [], Budget(2 * MAX_STEPS), 0
    for leaf in leaves_of(markdown, Budget(MAX_STEPS)).found:
        # The cells of a row all have the place of the row.
        if leaf.kind is not LeafKind.TEXT or leaf.start < done or markdown.find("](", leaf.start, leaf.end) < 0:
            continue
        done = leaf.end
        for link in parse_links(markdown[leaf.start : leaf.end], budget):
            end = leaf.start + link.end
            if link.label is None or link.start is None:
                continue
            start = leaf.start + link.start
            edits.append(
                Edit(start, end, _kept_apart(markdown[start - 1 : start], link.label, markdown[end : end + 1]))
            )
            found.append(Link(link.destination, _ESCAPE.sub(r"\1", link.label).strip(_MARKS)))
    moved = mover(edits)
    ends = (moved(edit.end) for edit in edits)
    links = [PlacedLink(end - len(edit.text), end, link) for edit, end, link in zip(edits, ends, found, strict=True)]
    return Plain(edited(markdown, edits), links, moved)


def _kept_apart(before: str, label: str, after: str) -> str:
    """What stood on either side of a bracket meets now, and must make no markup."""
    if would_make_markup(before, (label + after)[:1]):
        label = f" {label}"
    if would_make_markup(label[-1:], after):
        label = f"{label} "
    return label


def is_only_links(plain: Plain) -> bool:
    """As an index or a table of contents is. One sentence outside its links makes it a page to keep."""
    if len(plain.links) < _FEWEST_LINKS:
        return False
    rest = edited(plain.text, [Edit(link.start, link.end, " ") for link in plain.links])
    rest = _HEADING_OR_NUMERAL.sub("", rest)
    if _SENTENCE.search(rest) or "```" in rest:
        return False
    if len(plain.links) < _MANY_LINKS and _has_a_statement(plain):
        return False
    # Figures beside the links, such as prices, are what such a page is read for.
    if len(_FIGURE.findall(rest)) > len(plain.links) / 4:
        return False
    linked = sum(len(_LETTER.findall(each.link.text)) for each in plain.links)
    share = _OF_A_BOOKS_INDEX if len(plain.links) >= _MANY_LINKS else _MOSTLY
    return linked >= share * (linked + len(_LETTER.findall(rest)))


def _has_a_statement(plain: Plain) -> bool:
    """Whether a line or a link says something, though it is too short or too much of a link to pass for a sentence."""
    if any(each.link.text.endswith(".") and each.link.text.count(" ") >= 4 for each in plain.links):
        return True
    for line in edited(plain.text, [Edit(link.start, link.end, "\0") for link in plain.links]).splitlines():
        words = len(_WORD.findall(line))
        if words and line.endswith((".", "!")):
            return True
        if words >= _WORDS_OF_A_STATEMENT and "\0" not in line and not line.endswith(":") and not line.startswith("# "):
            return True
    return False
