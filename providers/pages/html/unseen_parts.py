"""Which parts of a text of Markdown no person would see, as the reader of HTML judges it.

The parts are written as the page that a renderer would make, with a number on each text and each tag. What has lost its
number once `as_seen` has been through the page is hidden.
"""

import hashlib
import re
from collections import defaultdict
from html import escape
from itertools import accumulate
from typing import NamedTuple

from ..document.styles import LinkedSheets
from . import tree
from .annotations import Annotations
from .as_seen import as_seen
from .markdown_parts import Part, PartKind, Parts
from .tree import Element

# `as_seen` puts something else in the place of these, or nothing, although a person sees them.
_DRAWN = "svg math select textarea input embed source track meta link base wbr".split()
_WITH_A_FALLBACK = "iframe object video audio canvas".split()
_NEVER_SHOWN = ("script", "style", "template", "noscript")
_OF_A_TABLE = frozenset("table thead tbody tfoot tr td th".split())
# A page that shows next to nothing may be waiting for its script to show the rest. Markdown never is.
_ENOUGH_TO_SHOW = " and so on" * 30
_PRIVATE_USE = 0xF0000


class Unseen(NamedTuple):
    parts: list[Part]  # in order, and none inside another
    is_unsure: bool  # a limit was reached, so visible text may be among them


class _Judgement(NamedTuple):
    """Parts are known by their numbers."""

    shown_texts: set[int]
    hidden_tags: set[int]
    is_unsure: bool = False


def unseen_in(text: str, parts: Parts) -> Unseen:
    found = parts.found
    judgement = _judged(text, found)
    stays = _which_stay(parts, judgement)
    # How many of the parts before each have something to show
    shown_before = [
        0,
        *accumulate(
            stay and part.kind in (PartKind.TEXT, PartKind.DEFINITION) for part, stay in zip(found, stays, strict=True)
        ),
    ]
    end_tags = _end_tags(found)
    unseen = []
    number = 0
    while number < len(found):
        part = found[number]
        if not stays[number]:
            end_tag = end_tags.get(number, number)
            stays[end_tag] = False
            if shown_before[end_tag] == shown_before[number]:  # it goes whole, with the Markdown that is inside it
                part, number = part._replace(end=found[end_tag].end), end_tag
            unseen.append(part)
        number += 1
    return Unseen(unseen, judgement.is_unsure)


def _which_stay(parts: Parts, judgement: _Judgement) -> list[bool]:
    stays = []
    unused = set(parts.used_labels)
    for number, part in enumerate(parts.found):
        if part.kind is PartKind.TEXT:
            stays.append(number in judgement.shown_texts)
        elif part.kind is PartKind.START_TAG:
            stays.append(number not in judgement.hidden_tags)
        elif part.kind is PartKind.DEFINITION:
            stays.append(part.content in unused)
            unused.discard(part.content)  # of two with one label, the first counts
        else:
            stays.append(part.kind in (PartKind.END_TAG, PartKind.RENDERED))
    return stays


def _end_tags(parts: list[Part]) -> dict[int, int]:
    """Return the end tag of each start tag that has one."""
    end_tags = {}
    open_by_name: dict[str, list[int]] = defaultdict(list)
    for number, part in enumerate(parts):
        if part.kind is PartKind.START_TAG and part.name not in tree.VOID:
            open_by_name[part.name].append(number)
        elif part.kind is PartKind.END_TAG and open_by_name[part.name]:
            end_tags[open_by_name[part.name].pop()] = number
    return end_tags


def _judged(text: str, parts: list[Part]) -> _Judgement:
    if not any(part.kind in (PartKind.START_TAG, PartKind.END_TAG, PartKind.STYLE) for part in parts):
        return _Judgement(set(range(len(parts))), set())
    numbers = _Numbers(text)
    root, is_cut = tree.parse("<!doctype html><body>" + "".join(map(numbers.html_of, range(len(parts)), parts)))
    body = tree.body_of(root)
    elements = {int(each.get(numbers.attribute, "")): each for each in tree.select(body, f"[{numbers.attribute}]")}
    _make_plain(body)
    for number, element in elements.items():
        if _may_be_hidden_and_empty(element):  # only what has some text is judged
            element.text = numbers.in_text(number)
    # Styles that only make text pale or small leave its element where it is.
    own_texts = {
        number: numbers.found_in(_own_text(each)) for number, each in elements.items() if _may_be_blanked(each)
    }

    is_unsure = as_seen(root, Annotations(), LinkedSheets()).unsure
    shown = numbers.found_in(body.text_content())
    hidden = {number for number, part in enumerate(parts) if part.name in _NEVER_SHOWN}
    hidden |= {number for number, texts in own_texts.items() if texts and texts.isdisjoint(shown)}
    hidden |= {number for number, each in elements.items() if _has_been_emptied(each, numbers.attribute)}
    return _Judgement(shown, hidden, is_cut or is_unsure)


class _Numbers:
    """Their spelling comes from a digest of the text, so the text cannot hold one of its own."""

    def __init__(self, text: str) -> None:
        digest = hashlib.sha256(text.encode(errors="replace")).digest()
        self.attribute = f"data-{digest[:8].hex()}"
        # It is short, since the length of a text counts when it is judged.
        self._prefix = "".join(chr(_PRIVATE_USE + int.from_bytes(digest[at : at + 2])) for at in range(0, 8, 2))
        self._in_text = re.compile(f"{self._prefix}([0-9]+);")

    def in_text(self, number: int) -> str:
        return f"{self._prefix}{number};"

    def html_of(self, number: int, part: Part) -> str:
        if part.kind is PartKind.TEXT:
            return self.in_text(number) + escape(part.content, quote=False)
        if part.kind is PartKind.START_TAG:
            after_name = len("<") + len(part.name)
            return f'{part.content[:after_name]} {self.attribute}="{number}"{part.content[after_name:]}'
        if part.kind is PartKind.STYLE:
            return f"{part.content}</style>"
        if part.kind in (PartKind.END_TAG, PartKind.RENDERED):
            return part.content
        return ""

    def found_in(self, text: str) -> set[int]:
        return set(map(int, self._in_text.findall(text)))


def _make_plain(body: Element) -> None:
    """Leave `as_seen` no other reason to take something out than that it is hidden."""
    for element in list(body.iter(*_WITH_A_FALLBACK)):
        element.text = None
        for inner in element.iterdescendants():
            inner.text = inner.tail = None
    for element in list(body.iter(*_DRAWN, *_WITH_A_FALLBACK)):
        element.tag = "span"
    if len(body):
        body[-1].tail = (body[-1].tail or "") + _ENOUGH_TO_SHOW


def _may_be_hidden_and_empty(element: Element) -> bool:
    """Its attributes can hold words too."""
    is_empty = not len(element) and not (element.text or "").strip() and element.tag not in tree.VOID
    return is_empty and (element.get("hidden") is not None or "none" in element.get("style", ""))


def _own_text(element: Element) -> str:
    return "".join([element.text or "", *(child.tail or "" for child in element)])


def _may_be_blanked(element: Element) -> bool:
    """Without its tags, a cell would lose its place, and what is inside another element its styles."""
    return element.tag not in _OF_A_TABLE and not len(element)


def _has_been_emptied(element: Element, attribute: str) -> bool:
    """What is rewritten loses its attributes too, but has text."""
    return element.get(attribute) is None and not element.text and not len(element) and element.tag not in ("td", "th")
