"""Rare tags and great depth, brought into the form that the later stages know. The styles have been judged by now."""

import re
from itertools import islice, pairwise

from ..tree import BLOCKS, HEADINGS, SHADOW_ROOT, Element, has_depth, select, words

_RENAMED = {
    "xmp": "pre", "listing": "pre", "plaintext": "pre", "tt": "code", "strike": "s", "dir": "ul", "menu": "ul",
    SHADOW_ROOT: "span",
}  # fmt: skip
_BY_ROLE = {
    "table": "table", "grid": "table", "rowgroup": "tbody", "row": "tr", "cell": "td", "gridcell": "td",
    "columnheader": "th", "rowheader": "th",
}  # fmt: skip
_INSIDE = {"table": ("tbody", "tr"), "tbody": ("tr",), "tr": ("td", "th")}
_MOST_WRAPPERS = 5  # around a table
# The later stages are recursive. Plain containers give way first, so that tags which mean something have room.
_CONTAINERS = frozenset({"div", "span", "section", "font", "center", "b", "i", "u", "em", "strong", "blockquote"})
_CONTAINERS_UP_TO, _OTHERS_UP_TO = 120, 150


def rename(body: Element) -> None:
    for element in list(body.iter(*_RENAMED)):
        element.tag = _RENAMED[element.tag]
    for table in select(body, "div[role=table], div[role=grid]"):
        _as_a_table(table)
    for head, rows in pairwise(list(body.iter("table"))):
        _join_with_its_rows(head, rows)
    for heading in select(body, ":is(div, p)[role=heading][aria-level]"):
        if (tag := f"h{heading.get('aria-level')}") in HEADINGS:
            heading.tag = tag
    for formula in list(body.iter("m:math")):  # MathML, as word processors write it
        for element in list(formula.iter()):
            element.tag = re.sub("[^a-z]", "", element.tag.removeprefix("m:")) or "mrow"


def _as_a_table(table: Element) -> None:
    """Its roles say that it is one. It is left as it is unless all of its text is in cells."""
    parts = [table]
    for part in parts:
        for child in part if _BY_ROLE[part.get("role", "")] not in ("td", "th") else ():
            role = child.get("role", "")
            if _BY_ROLE.get(role) in _INSIDE[_BY_ROLE[part.get("role", "")]]:
                parts.append(child)
            elif words(child):
                return
            if (part.text or "").strip() or (child.tail or "").strip():
                return
    for part in parts if len(parts) > 1 else ():
        part.tag = _BY_ROLE[part.get("role", "")]


def _join_with_its_rows(head: Element, table: Element) -> None:
    """To hold a header still while the rows scroll, a page gives it a table of its own."""
    header = head.find("thead")
    first_row = table.find("tbody/tr")
    if header is None or first_row is None or head.find("*/tr/td") is not None or table.find("thead") is not None:
        return
    # It may have one cell more, above the scroll bar.
    if not len(header) or len(header[-1]) - len(first_row) not in (0, 1):
        return
    around_the_rows = set(islice(table.iterancestors(), _MOST_WRAPPERS))
    both = next((each for each in islice(head.iterancestors(), _MOST_WRAPPERS) if each in around_the_rows), None)
    if both is None:
        return
    # The two must be neighbours, with no text between them.
    first = next(each for each in (head, *head.iterancestors()) if each.getparent() is both)
    second = first.getnext()
    if second is None or (first.tail or "").strip() or second not in (table, *around_the_rows):
        return
    if words(first) == words(head) and words(second).startswith(words(table)):
        table.insert(0, header)


def limit_depth(body: Element) -> None:
    """What is deeper than a limit loses its tags, and keeps its text."""
    if not has_depth(body, _CONTAINERS_UP_TO):
        return
    too_deep = []
    waiting = [(body, 2)]
    while waiting:
        element, depth = waiting.pop()
        limit = _CONTAINERS_UP_TO if element.tag in _CONTAINERS else _OTHERS_UP_TO
        if depth > limit and (len(element) or element.tag in _CONTAINERS):
            too_deep.append(element)
        else:
            depth += 1
        waiting += [(child, depth) for child in element]
    for element in too_deep:
        if element.tag in BLOCKS:
            element.addprevious(element.makeelement("br"))
        element.drop_tag()
