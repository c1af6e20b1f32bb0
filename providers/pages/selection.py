"""Finding the main content. trafilatura says where it is; the page's own markup there is kept, so structure survives.

Each run of text gets a mark of its own in a copy of the page. The marks that come back give the span to keep.
"""

import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field

from lxml.html import HtmlElement

from .chrome import names_of
from .dom import BLOCKS, HEADINGS
from .engine import Document, bare_extraction

# trafilatura is not linear. Past these sizes the whole page is given.
MAX_ELEMENTS, MAX_TEXT = 6000, 500_000
_SHORT_PAGE = 1000
# Main content is thin below this share of the text. A page about one thing is expected to carry much else.
_THIN, _THIN_FOR_ONE_SUBJECT = 0.35, 0.12

_FIRST_MARK = 0x20000  # a block of 42,720 rare ideographs: they are printable, so no cleaning step drops them
_MARK = re.compile("[\U00020000-\U0002a6df]")
_STRUCTURE = HEADINGS | {"pre", "ul", "ol", "dl", "table"}
_REMARKS = frozenset({"review", "reviews", "rating", "comments"})


@dataclass(slots=True)
class _Run:
    """The text between two block boundaries. Each piece is an element's `text` or `tail`."""

    block: HtmlElement
    pieces: list[tuple[HtmlElement, str]] = field(default_factory=list)
    length: int = 0


def keep_main_content(body: HtmlElement, *, one_subject: bool) -> bool:
    """Blank all text but the main content's. False, with nothing changed, if the whole page serves better."""
    if body.xpath("count(.//*)") > MAX_ELEMENTS:
        return False
    runs = _runs(body)
    total = sum(run.length for run in runs)
    if not _SHORT_PAGE < total <= MAX_TEXT:
        return False
    found = _found_by_trafilatura(body, runs)
    if sum(runs[index].length for index in found) < total * (_THIN_FOR_ONE_SUBJECT if one_subject else _THIN):
        return False
    first, last = min(found), max(found)
    container = _common_ancestor(runs[first].block, runs[last].block)
    remarks = _remarks(runs, found, total)
    while first and runs[first - 1].block.tag in HEADINGS:
        first -= 1
    section = None  # the element around the last heading kept, whose paragraphs stay with it
    for index, run in enumerate(runs):
        within = _is_structure_within(container, run.block)
        if within and run.block.tag in HEADINGS:
            section = run.block.getparent()
        beneath = run.block.tag == "p" and run.block.getparent() is section
        wanted = first <= index <= last or run.block.tag == "h1" or within or beneath
        if not wanted or index in remarks:
            for element, slot in run.pieces:
                setattr(element, slot, None)
    return True


def _runs(body: HtmlElement) -> list[_Run]:
    runs = [_Run(body)]

    def add(element: HtmlElement, slot: str) -> None:
        if text := (getattr(element, slot) or "").strip():
            runs[-1].pieces.append((element, slot))
            runs[-1].length += len(text)

    def walk(element: HtmlElement, block: HtmlElement) -> None:
        add(element, "text")
        for child in element:
            if child.tag in BLOCKS and block.tag != "pre":
                runs.append(_Run(child))
                walk(child, child)
                runs.append(_Run(block))
            else:
                walk(child, block)
            add(child, "tail")

    walk(body, body)
    return [run for run in runs if run.pieces]


def _found_by_trafilatura(body: HtmlElement, runs: list[_Run]) -> set[int]:
    originals = []
    for index, run in enumerate(runs):
        element, slot = max(run.pieces, key=lambda piece: len(getattr(*piece).strip()))
        text = getattr(element, slot)
        originals.append((element, slot, text))
        end = len(text.rstrip())
        setattr(element, slot, text[:end] + chr(_FIRST_MARK + index) + text[end:])
    page = body.makeelement("html")
    page.extend([body.makeelement("head"), deepcopy(body)])
    for element, slot, text in originals:
        setattr(element, slot, text)
    document = bare_extraction(page, fast=True)
    text = "".join(map(str, document.body.itertext())) if isinstance(document, Document) else ""
    # A page's own use of such an ideograph can only widen the span.
    return {index for mark in _MARK.findall(text) if (index := ord(mark) - _FIRST_MARK) < len(runs)}


def _remarks(runs: list[_Run], found: set[int], total: int) -> set[int]:
    """Readers' reviews and comments that trafilatura passed over, unless they are most of the page."""
    blocks = runs[0].block.getroottree().iter("div", "section", "ul", "ol")
    named = {element for element in blocks if not _REMARKS.isdisjoint(names_of(element))}
    inside: dict[HtmlElement, list[int]] = {}
    for index, run in enumerate(runs if named else ()):
        for element in named.intersection(_lineage(run.block)):
            inside.setdefault(element, []).append(index)
    return {
        index
        for indexes in inside.values()
        if found.isdisjoint(indexes) and 2 * sum(runs[index].length for index in indexes) < total
        for index in indexes
    }


def _lineage(element: HtmlElement) -> Iterator[HtmlElement]:
    yield element
    yield from element.iterancestors()


def _common_ancestor(first: HtmlElement, last: HtmlElement) -> HtmlElement:
    shared = set(_lineage(last))
    inner = _STRUCTURE | {"p", "li", "dd", "td", "tr", "tbody"}
    return next(element for element in _lineage(first) if element in shared and element.tag not in inner)


def _is_structure_within(container: HtmlElement, block: HtmlElement) -> bool:
    """Headings, code, lists and tables at either end of the content are what trafilatura most often drops."""
    structure = False
    for element in _lineage(block):
        if element is container:
            return structure
        structure = structure or element.tag in _STRUCTURE
    return False
