"""One page of a PDF, as a person sees it."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from . import bidi
from .annotations import Targets, overlay_of
from .drawings import Drawings, drawings_of
from .fragments import Box, Fragment, lines_of
from .native import handle_of, pdfium
from .paper import looks_like_a_scan
from .ruled_tables import edges_of_tiles, level_rules, with_ruled_tables
from .spelling import UNREADABLE, as_typed
from .words import WordReader

MAX_CHARACTERS = 200_000
_TOO_SMALL = 1.5  # points
_A_CAPTION = 40  # characters. A scan may bear a stamp or a page number.
_MANY_STAMPS = 1500  # characters. A page with more is no scan.
_NEXT_TO_NO_TEXT = 5  # characters
_MANY_SHAPES = 20  # which may be letters that are drawn as outlines
_MAX_AREAS = 500
_MAX_BULLET_TESTS = 50_000
_SCAN_COVERS = 0.6  # of the page
_FIELD_FONT = 10  # points


@dataclass(slots=True)
class PdfPage:
    """What was read from a page, before it is laid out."""

    fragments: list[Fragment] = field(default_factory=list)
    turn: int = 0  # that of most of its text
    box: Box = field(default_factory=lambda: Box(0, 0, 1, 1))
    notes: list[str] = field(default_factory=list)
    characters: int = 0
    hidden: int = 0
    is_unread: bool = False  # it shows something, and has no text that can be read
    is_recognised: bool = False  # its text is from a picture
    draws_nothing: bool = False
    watermarks: list[str] = field(default_factory=list)
    rules: list[Box] = field(default_factory=list)  # those that run along its lines


def read_page(document: Any, number: int, reader: WordReader, targets: Targets, most: int) -> PdfPage:
    """No more than `most` characters are read."""
    with ExitStack() as stack:
        page = _load(document, number, stack)
        if not page:
            return PdfPage(is_unread=True)
        overlay = overlay_of(page)
        if overlay.is_drawn_on:  # its links belong to the list that flattening takes away
            overlay = overlay._replace(links=[(box, targets.mark_of(link)) for box, link in overlay.links])
            if pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY) == pdfium.FLATTEN_SUCCESS:
                page = _load(document, number, stack) or page
        text_page = pdfium.FPDFText_LoadPage(page)
        stack.callback(pdfium.FPDFText_ClosePage, text_page)
        box = _bounds_of(page)
        drawings = drawings_of(handle_of(page))
        strokes = [*drawings.rules, *overlay.strokes]
        by_ink, characters = reader.fragments(handle_of(text_page), min(most, MAX_CHARACTERS), strokes)

        fragments = _visible(by_ink, box, drawings)
        hidden = _count_hidden(by_ink, set(fragments))
        watermarks = _watermarks_among(fragments, by_ink, drawings)
        fragments = [each for each in fragments if each not in watermarks]
        fragments = _without_duplicates(fragments)
        text = "".join(["".join(each.words) for each in fragments])
        if _is_garbled(text):
            return PdfPage(characters=characters, is_unread=True)
        targets.mark_words(fragments, overlay.links)
        # A scanner that has read the page puts the text over it, with no ink.
        has_ocr = not set(by_ink["none"]).isdisjoint(fragments)
        if has_ocr or not _is_covered(box, drawings):
            is_unread = not overlay.texts and _shows_only_pictures(text, drawings)
        else:
            is_unread = len(text) < _A_CAPTION or (len(text) < _MANY_STAMPS and looks_like_a_scan(page, by_ink["seen"]))

    _add_bullets(fragments, drawings.dots)
    turn = _main_turn(fragments)
    fragments += [_written_at(area.turned(turn), words, turn) for area, words in overlay.texts]
    rules = [rule.turned(turn) for rule in drawings.rules]
    fragments = with_ruled_tables(fragments, rules, turn)
    if len(drawings.fills) > 3:
        fragments = with_ruled_tables(fragments, edges_of_tiles([fill.turned(turn) for fill in drawings.fills]), turn)
    if bidi.RIGHT_TO_LEFT.search(text):
        _reorder(fragments, bidi.is_mostly_right_to_left(text))
    notes = [" ".join(map(as_typed, note.split())) for note in overlay.notes]
    marks = [" ".join(word for each in watermarks for word in each.words)] if watermarks else []
    draws_nothing = not (drawings.objects or overlay.texts)
    return PdfPage(
        fragments, turn, box.turned(turn), notes, characters, hidden, is_unread,
        draws_nothing=draws_nothing, watermarks=marks, rules=level_rules(rules),
    )  # fmt: skip


def _load(document: Any, number: int, stack: ExitStack) -> Any:
    page = pdfium.FPDF_LoadPage(document, number)
    stack.callback(pdfium.FPDF_ClosePage, page)
    return page


def _bounds_of(page: Any) -> Box:
    rect = pdfium.FS_RECTF()
    pdfium.FPDF_GetPageBoundingBox(page, rect)
    return Box(rect.left, rect.bottom, rect.right, rect.top)


def _count_hidden(by_ink: dict[str, list[Fragment]], visible: set[Fragment]) -> int:
    return sum(len(" ".join(each.words)) for some in by_ink.values() for each in some if each not in visible)


def _is_garbled(text: str) -> bool:
    """Whether its fonts do not say which characters they draw."""
    tolerated = 0.3 * len(text)
    return tolerated > 5 and len(UNREADABLE.findall(text)) > tolerated


def _main_turn(fragments: list[Fragment]) -> int:
    words = Counter[int]()
    for each in fragments:
        words[each.turn] += len(each.words)
    return max(words, key=words.__getitem__, default=0)


def _shows_only_pictures(text: str, drawings: Drawings) -> bool:
    return len(text) < _NEXT_TO_NO_TEXT and bool(drawings.pictures or drawings.shapes > _MANY_SHAPES)


def _watermarks_among(visible: list[Fragment], by_ink: dict[str, list[Fragment]], drawings: Drawings) -> list[Fragment]:
    """Large text that is slanted, or is pale on white paper. If it is all that a page has, it is the page's text."""
    pale = [each for each in by_ink["pale"] if not _is_over(drawings.painted, each)]
    candidates = {*by_ink["slanted"], *pale}
    watermarks = [each for each in visible if each in candidates]
    return watermarks if len(watermarks) < len(visible) else []


def _is_over(areas: list[Box], fragment: Fragment) -> bool:
    x = (fragment.x0 + fragment.x1) / 2
    y = fragment.y - fragment.size / 3
    return any(area.turned(fragment.turn).holds(x, y) for area in areas[:_MAX_AREAS])


def _visible(by_ink: dict[str, list[Fragment]], page: Box, drawings: Drawings) -> list[Fragment]:
    """Text with no ink that lies over a picture is what the picture says, as a scanner has read it."""
    on_paint = [each for each in by_ink["white"] if _is_over(drawings.painted, each)]
    of_scans = [each for each in by_ink["none"] if _is_over(drawings.pictures, each)]
    bounds = [page.turned(turn) for turn in range(4)]
    visible = []
    for each in by_ink["seen"] + by_ink["pale"] + by_ink["slanted"] + on_paint + of_scans:
        left, top, right, bottom = bounds[each.turn]
        is_on_page = top < each.y < bottom + each.size and left < each.x1 and each.x0 < right
        if is_on_page and each.size >= _TOO_SMALL:
            visible.append(each)
    return visible


def _without_duplicates(fragments: list[Fragment]) -> list[Fragment]:
    """Text is drawn twice to make it bold, or to give it a shadow."""
    earlier: dict[tuple[str, ...], list[Fragment]] = {}
    kept = []
    for each in fragments:
        same = earlier.setdefault(tuple(each.words), [])
        near = min(0.25 * each.size, 0.5 * (each.x1 - each.x0))
        if not (same and any(abs(each.x0 - other.x0) < near and abs(each.y - other.y) < near for other in same[-50:])):
            same.append(each)
            kept.append(each)
    return kept


def _add_bullets(fragments: list[Fragment], dots: list[Box]) -> None:
    """A browser draws them as shapes. Many dots are a plot."""
    if len(dots) * len(fragments) >= _MAX_BULLET_TESTS:
        return
    for dot in dots:
        y = -(dot.y0 + dot.y1) / 2
        for each in fragments:
            if not each.turn and 0.15 < (each.y - y) / each.size < 0.5 and 0 < each.x0 - dot.x1 < 1.3 * each.size:
                each.words = ["•", *each.words]
                each.lefts = [dot.x0, *each.lefts]
                each.rights = [dot.x1, *each.rights]
                each.x0 = dot.x0
                each.starts_mono = False
                break


def _is_covered(page: Box, drawings: Drawings) -> bool:
    covered = sum(each.width * each.height for each in drawings.pictures)
    return covered > _SCAN_COVERS * page.width * page.height


def _written_at(box: Box, text: str, turn: int) -> Fragment:
    """Spread the words of a form's field or an annotation evenly over its box."""
    words = [as_typed(word) or "\ufffd" for word in text.split()]
    size = max(min(box.height, _FIELD_FONT), 1)
    step = box.width / len(words)
    y = min((box.y0 + box.y1) / 2 + size / 3, box.y0 + 1.5 * size)
    lefts = [box.x0 + step * at for at in range(len(words))]
    # It is in reading order already, and is marked so by an order that nothing drawn has.
    return Fragment(words, lefts, [left + step for left in lefts], box.x0, box.x1, y, size, -1, turn)


def _reorder(fragments: list[Fragment], right_to_left: bool) -> None:
    """A page that reads from the right is mirrored, so that its columns and cells are found as on any other."""
    for each in fragments:
        if each.table is not None:
            for cell in {id(cell): cell for row in each.table.rows for cell in row}.values():
                inner = [fragment for line in cell for fragment in line.fragments]
                _reorder(inner, right_to_left)
                cell[:] = lines_of(inner)
            if right_to_left:
                each.table.rows = [row[::-1] for row in each.table.rows]
                each.table.columns = [(-right, -left) for left, right in reversed(each.table.columns)]
        text = "".join(each.words)
        if each.order >= 0 and bidi.RIGHT_TO_LEFT.search(text):
            follows_page = right_to_left and bidi.RIGHT_TO_LEFT.search(each.words[-1]) is not None
            bidi.put_in_reading_order(each, right_to_left=follows_page or bidi.is_mostly_right_to_left(text))
        if right_to_left:
            each.x0, each.x1 = -each.x1, -each.x0
            each.starts_mono = False
