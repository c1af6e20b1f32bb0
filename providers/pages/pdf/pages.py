"""One page of a PDF, as a person sees it."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from . import bidi
from .annotations import Targets, overlay_of
from .drawings import Drawings, drawings_of
from .fragments import Box, Fragment, rows_of
from .native import handle_of, pdfium
from .ruled_tables import with_ruled_tables
from .spelling import UNREADABLE, typed
from .words import WordReader

MAX_CHARACTERS = 200_000
_TOO_SMALL = 1.5  # points
_A_CAPTION = 40  # characters. A scan may bear a stamp or a page number.


@dataclass(slots=True)
class Sheet:
    fragments: list[Fragment] = field(default_factory=list)
    turn: int = 0  # that of most of its text
    box: Box = field(default_factory=lambda: Box(0, 0, 1, 1))
    notes: list[str] = field(default_factory=list)
    characters: int = 0
    hidden: int = 0
    is_unread: bool = False  # it shows something, and has no text that can be read


def sheet_at(document: Any, number: int, reader: WordReader, targets: Targets, most: int) -> Sheet:
    with ExitStack() as stack:

        def loaded() -> Any:
            stack.callback(pdfium.FPDF_ClosePage, page := pdfium.FPDF_LoadPage(document, number))
            return page

        if not (page := loaded()):
            return Sheet(is_unread=True)
        overlay = overlay_of(page)
        if overlay.is_drawn_on:  # its links belong to the list that flattening takes away
            overlay = overlay._replace(links=[(box, targets.mark_of(link)) for box, link in overlay.links])
            if pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY) == pdfium.FLATTEN_SUCCESS:
                page = loaded() or page
        stack.callback(pdfium.FPDFText_ClosePage, text_page := pdfium.FPDFText_LoadPage(page))
        by_ink, characters = reader.fragments(handle_of(text_page), min(most, MAX_CHARACTERS))
        pdfium.FPDF_GetPageBoundingBox(page, rect := pdfium.FS_RECTF())
        box, drawings = Box(rect.left, rect.bottom, rect.right, rect.top), drawings_of(handle_of(page))
        seen = _seen(by_ink, box, drawings)
        shown = set(seen)
        hidden = sum(len(" ".join(each.words)) for some in by_ink.values() for each in some if each not in shown)
        seen = _once_each(seen)
        text = "".join(["".join(each.words) for each in seen])
        if len(UNREADABLE.findall(text)) > 0.3 * len(text) > 5:  # its fonts do not say which characters they draw
            return Sheet(characters=characters, is_unread=True)
        targets.mark_words(seen, overlay.links)
    _add_bullets(seen, drawings.dots)
    turns = Counter[int]()
    for each in seen:
        turns[each.turn] += len(each.words)
    turn = max(turns, key=turns.__getitem__, default=0)
    is_unread = (len(text) < _A_CAPTION and not by_ink["none"] and _is_a_scan(box, drawings)) or (
        len(text) < 5 and bool(drawings.pictures or drawings.shapes > 20)
    )
    seen += [_written_at(area.turned(turn), words, turn) for area, words in overlay.texts]
    seen = with_ruled_tables(seen, [rule.turned(turn) for rule in drawings.rules], turn)
    if bidi.RIGHT_TO_LEFT.search(text):
        _reorder(seen, bidi.is_mostly_right_to_left(text))
    notes = [" ".join(map(typed, note.split())) for note in overlay.notes]
    return Sheet(seen, turn, box.turned(turn), notes, characters, hidden, is_unread and not overlay.texts)


def _seen(by_ink: dict[str, list[Fragment]], page: Box, drawings: Drawings) -> list[Fragment]:
    """Text with no ink that lies over a picture is what the picture says, as a scanner has read it."""

    def over(areas: list[Box], each: Fragment) -> bool:
        x, y = (each.x0 + each.x1) / 2, each.y - each.size / 3
        return any(area.turned(each.turn).holds(x, y) for area in areas[:500])

    on_paint = [each for each in by_ink["white"] if over(drawings.painted, each)]
    of_scans = [each for each in by_ink["none"] if over(drawings.pictures, each)]
    bounds = [page.turned(turn) for turn in range(4)]
    return [
        each for each in by_ink["seen"] + on_paint + of_scans
        if each.size >= _TOO_SMALL and (it := bounds[each.turn]).y0 < each.y < it.y1 + each.size
        and it.x0 < each.x1 and each.x0 < it.x1
    ]  # fmt: skip


def _once_each(fragments: list[Fragment]) -> list[Fragment]:
    """Text is drawn twice to make it bold, or to give it a shadow."""
    earlier: dict[tuple[str, ...], list[Fragment]] = {}
    kept = []
    for each in fragments:
        same, near = earlier.setdefault(tuple(each.words), []), min(0.25 * each.size, 0.5 * (each.x1 - each.x0))
        if not (same and any(abs(each.x0 - it.x0) < near and abs(each.y - it.y) < near for it in same[-50:])):
            same.append(each)
            kept.append(each)
    return kept


def _add_bullets(fragments: list[Fragment], dots: list[Box]) -> None:
    """A browser draws them as shapes. Many dots are a plot."""
    for dot in dots if len(dots) * len(fragments) < 50_000 else ():
        x, y = dot.x1, -(dot.y0 + dot.y1) / 2
        for each in fragments:
            if not each.turn and 0.15 < (each.y - y) / each.size < 0.5 and 0 < each.x0 - x < 1.3 * each.size:
                each.words, each.lefts, each.rights = ["•", *each.words], [dot.x0, *each.lefts], [x, *each.rights]
                each.x0, each.starts_mono = dot.x0, False
                break


def _is_a_scan(page: Box, drawings: Drawings) -> bool:
    covered = sum((each.x1 - each.x0) * (each.y1 - each.y0) for each in drawings.pictures)
    return covered > 0.6 * (page.x1 - page.x0) * (page.y1 - page.y0)


def _written_at(box: Box, text: str, turn: int) -> Fragment:
    words, size = [typed(word) or "\ufffd" for word in text.split()], max(min(box.y1 - box.y0, 10), 1)
    step, y = (box.x1 - box.x0) / len(words), min((box.y0 + box.y1) / 2 + size / 3, box.y0 + 1.5 * size)
    lefts = [box.x0 + step * at for at in range(len(words))]
    # It is in reading order already, and is marked so by an order that nothing drawn has.
    return Fragment(words, lefts, [left + step for left in lefts], box.x0, box.x1, y, size, -1, turn)


def _reorder(fragments: list[Fragment], right_to_left: bool) -> None:
    """A page that reads from the right is mirrored, so that its columns and cells are found as on any other."""
    for each in fragments:
        for cells in each.cells or ():
            for cell in cells:
                inner = [fragment for row in cell for fragment in row.fragments]
                _reorder(inner, right_to_left)
                cell[:] = rows_of(inner)
            cells[:] = cells[::-1] if right_to_left else cells
        if each.order >= 0 and bidi.RIGHT_TO_LEFT.search(text := "".join(each.words)):
            mostly = bidi.is_mostly_right_to_left(text)
            ends = bidi.RIGHT_TO_LEFT.search(each.words[-1])
            bidi.put_in_reading_order(each, right_to_left=mostly or bool(right_to_left and ends))
        if right_to_left:
            each.x0, each.x1, each.starts_mono = -each.x1, -each.x0, False
