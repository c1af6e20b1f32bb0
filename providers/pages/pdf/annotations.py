"""What lies over a page: its links, the values in its form, and its notes. No action or script is run."""

import ctypes
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import product
from operator import attrgetter
from typing import Any, NamedTuple

from .fragments import FIRST_MARK, Box, Fragment
from .native import pdfium, text_from

_MAX_ANNOTATIONS = 2000
_MAX_TARGETS = 60_000  # there are not many more marks
_MAX_LINK_FRAGMENTS = 200
_MAX_LINK_LINES = 20
_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_WRITTEN_ON = (pdfium.FPDF_ANNOT_WIDGET, pdfium.FPDF_ANNOT_FREETEXT, pdfium.FPDF_ANNOT_STAMP)
_PASSWORD = 1 << 13  # among a field's flags


class Overlay(NamedTuple):
    links: list[tuple[Box, Any]]
    texts: list[tuple[Box, str]]  # that the viewer is left to draw
    notes: list[str]
    strokes: list[Box]
    is_drawn_on: bool  # it has text that the page would hold if it were flattened


class Targets:
    """The document's links' targets, as it wrote them. Each has a mark."""

    def __init__(self, document: Any) -> None:
        self._document = document
        self.marks: dict[str, str] = {}

    def mark_words(self, fragments: list[Fragment], links: list[tuple[Box, Any]]) -> None:
        """Each link is PDFium's, or its mark."""
        by_line = sorted(fragments, key=attrgetter("y"))
        baselines = [each.y for each in by_line]
        turns = {each.turn for each in fragments}
        for (area, link), turn in product(links, turns):
            box = area.turned(turn)
            level_with_it = by_line[bisect_left(baselines, box.y0 + 1) : bisect_right(baselines, box.y1 + 2)]
            for fragment in level_with_it[:_MAX_LINK_FRAGMENTS]:
                if fragment.turn == turn and fragment.x0 < box.x1 and box.x0 < fragment.x1:
                    self._mark(fragment, box, link)

    def _mark(self, fragment: Fragment, box: Box, link: Any) -> None:
        # A line of the contents or the index says its page already.
        end = "".join(fragment.words[-3:])
        inner = ". . ." not in end and "...." not in end and fragment.words[-3:-1] != [".", "."]
        mark = link if isinstance(link, str) else self.mark_of(link, inner=inner)
        if not mark:
            return
        for at in range(bisect_right(fragment.rights, box.x0), bisect_left(fragment.lefts, box.x1)):
            left, right = fragment.lefts[at], fragment.rights[at]
            overlap = min(right, box.x1) - max(left, box.x0)
            if overlap > 0.5 * min(right - left, box.x1 - box.x0) and ord(fragment.words[at][0]) < FIRST_MARK:
                fragment.words[at] = mark + fragment.words[at]

    def mark_of(self, link: Any, *, inner: bool = True) -> str:
        """Without `inner`, a link to a page of this document gets no mark."""
        action = pdfium.FPDFLink_GetAction(link)
        target = ""
        if action and pdfium.FPDFAction_GetType(action) == pdfium.PDFACTION_URI:
            target = text_from(partial(pdfium.FPDFAction_GetURIPath, self._document, action), "utf-8").strip()
            if target.startswith("www."):
                target = f"https://{target}"
        elif inner and (not action or pdfium.FPDFAction_GetType(action) == pdfium.PDFACTION_GOTO):
            place = pdfium.FPDFLink_GetDest(self._document, link)
            if place and (page := pdfium.FPDFDest_GetDestPageIndex(self._document, place)) >= 0:
                target = f"#page={page + 1}"
        if not target or len(self.marks) >= _MAX_TARGETS:
            return ""
        return self.marks.setdefault(target, chr(FIRST_MARK + len(self.marks)))


def overlay_of(page: Any) -> Overlay:
    overlay = Overlay([], [], [], [], is_drawn_on=False)
    count = min(pdfium.FPDFPage_GetAnnotCount(page), _MAX_ANNOTATIONS)
    if not count:
        return overlay
    overlay.links.extend(_links(page))
    if count <= len(overlay.links):  # Speed: they are all links
        return overlay
    for number in range(count):
        annotation = pdfium.FPDFPage_GetAnnot(page, number)
        if annotation:
            overlay = _with_annotation(overlay, annotation)
            pdfium.FPDFPage_CloseAnnot(annotation)
    return overlay


def _with_annotation(overlay: Overlay, annotation: Any) -> Overlay:
    kind = pdfium.FPDFAnnot_GetSubtype(annotation)
    if kind in (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP) or pdfium.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
        return overlay
    text = _string(annotation, b"V" if kind == pdfium.FPDF_ANNOT_WIDGET else b"Contents")
    if kind == pdfium.FPDF_ANNOT_STRIKEOUT:
        overlay.strokes.extend(_strokes_of(annotation))
    if kind not in _WRITTEN_ON:
        if text:
            overlay.notes.append(text)
        return overlay
    rect = pdfium.FS_RECTF()
    state = _string(annotation, b"AS")
    if state and pdfium.FPDFAnnot_GetRect(annotation, rect):  # a box to tick
        overlay.texts.append((_box(rect), "☐" if state == "Off" else "☒"))
        pdfium.FPDFAnnot_SetFlags(annotation, _UNSEEN)  # so that flattening does not draw it too
    elif pdfium.FPDFAnnot_GetAP(annotation, 0, None, 0) > 2:  # it has an appearance. An empty one takes two bytes.
        return overlay._replace(is_drawn_on=True)
    elif text and text != "Off" and not _is_a_password(annotation) and pdfium.FPDFAnnot_GetRect(annotation, rect):
        overlay.texts.append((_box(rect), text))
    return overlay


def _links(page: Any) -> Iterator[tuple[Box, Any]]:
    place = ctypes.c_int(0)
    rect = pdfium.FS_RECTF()
    quad = pdfium.FS_QUADPOINTSF()
    while place.value < _MAX_ANNOTATIONS:
        link = pdfium.FPDF_LINK()
        if not pdfium.FPDFLink_Enumerate(page, place, link):
            return
        quads = pdfium.FPDFLink_CountQuadPoints(link)
        if quads > 1:  # it runs over several lines
            for at in range(min(quads, _MAX_LINK_LINES)):
                if pdfium.FPDFLink_GetQuadPoints(link, at, quad):
                    yield _box_around(quad), link
        elif pdfium.FPDFLink_GetAnnotRect(link, rect):
            yield _box(rect), link


def _strokes_of(annotation: Any) -> Iterator[Box]:
    """It gives the area of each line of text, through whose middle the viewer draws."""
    quad, rect = pdfium.FS_QUADPOINTSF(), pdfium.FS_RECTF()
    count = min(pdfium.FPDFAnnot_CountAttachmentPoints(annotation), _MAX_ANNOTATIONS)
    areas = [_box_around(quad) for at in range(count) if pdfium.FPDFAnnot_GetAttachmentPoints(annotation, at, quad)]
    if not areas and pdfium.FPDFAnnot_GetRect(annotation, rect):
        areas = [_box(rect)]
    for x0, y0, x1, y1 in areas:
        yield Box(x0, (y0 + y1) / 2, x1, (y0 + y1) / 2)


def _box_around(quad: Any) -> Box:
    xs = (quad.x1, quad.x2, quad.x3, quad.x4)
    ys = (quad.y1, quad.y2, quad.y3, quad.y4)
    return Box(min(xs), min(ys), max(xs), max(ys))


def _box(rect: Any) -> Box:
    x0, x1 = sorted((rect.left, rect.right))
    y0, y1 = sorted((rect.top, rect.bottom))
    return Box(x0, y0, x1, y1)


def _string(annotation: Any, key: bytes) -> str:
    return text_from(partial(pdfium.FPDFAnnot_GetStringValue, annotation, key), unit=pdfium.FPDF_WCHAR).strip()


def _is_a_password(field: Any) -> bool:
    flags = ctypes.c_float()
    return bool(
        pdfium.FPDFAnnot_GetNumberValue(field, b"Ff", flags)
        and 0 < flags.value < 2**31
        and int(flags.value) & _PASSWORD
    )
