"""What lies over a page: its links, the values in its form, and its notes. No action or script is run."""

import ctypes
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from .fragments import FIRST_MARK, Box, Fragment
from .native import pdfium, text_from

_MAX_ANNOTATIONS, _MAX_TARGETS = 2000, 60_000
_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_WRITTEN_ON = (pdfium.FPDF_ANNOT_WIDGET, pdfium.FPDF_ANNOT_FREETEXT, pdfium.FPDF_ANNOT_STAMP)
_PASSWORD = 1 << 13


class Overlay(NamedTuple):
    links: list[tuple[Box, Any]]
    texts: list[tuple[Box, str]]  # that the viewer is left to draw
    notes: list[str]
    is_drawn_on: bool  # it has text that the page would hold if it were flattened


class Targets:
    """The document's links' targets, as it wrote them. Each has a mark."""

    def __init__(self, document: Any) -> None:
        self._document = document
        self.marks: dict[str, str] = {}

    def mark_words(self, fragments: list[Fragment], links: list[tuple[Box, Any]]) -> None:
        """Each link is PDFium's, or its mark."""
        by_line = sorted(fragments, key=attrgetter("y"))
        lines, turns = [each.y for each in by_line], {each.turn for each in fragments}
        for box, link, turn in ((box.turned(turn), link, turn) for box, link in links for turn in turns):
            for fragment in by_line[bisect_left(lines, box.y0 + 1) : bisect_right(lines, box.y1 + 2)][:200]:
                if fragment.turn == turn and fragment.x0 < box.x1 and box.x0 < fragment.x1:
                    self._mark(fragment, box, link)

    def _mark(self, fragment: Fragment, box: Box, link: Any) -> None:
        # A line of the contents or the index says its page already.
        end = "".join(fragment.words[-3:])
        inner = ". . ." not in end and "...." not in end and fragment.words[-3:-1] != [".", "."]
        if not (mark := link if isinstance(link, str) else self.mark_of(link, inner=inner)):
            return
        for at in range(bisect_right(fragment.rights, box.x0), bisect_left(fragment.lefts, box.x1)):
            left, right = fragment.lefts[at], fragment.rights[at]
            overlap = min(right, box.x1) - max(left, box.x0)
            if overlap > 0.5 * min(right - left, box.x1 - box.x0) and ord(fragment.words[at][0]) < FIRST_MARK:
                fragment.words[at] = mark + fragment.words[at]

    def mark_of(self, link: Any, *, inner: bool = True) -> str:
        action, target = pdfium.FPDFLink_GetAction(link), ""
        if action and pdfium.FPDFAction_GetType(action) == pdfium.PDFACTION_URI:
            target = text_from(partial(pdfium.FPDFAction_GetURIPath, self._document, action), "utf-8").strip()
            target = f"https://{target}" if target.startswith("www.") else target
        elif inner and (not action or pdfium.FPDFAction_GetType(action) == pdfium.PDFACTION_GOTO):
            place = pdfium.FPDFLink_GetDest(self._document, link)
            if place and (page := pdfium.FPDFDest_GetDestPageIndex(self._document, place)) >= 0:
                target = f"#page={page + 1}"
        if not target or len(self.marks) >= _MAX_TARGETS:
            return ""
        return self.marks.setdefault(target, chr(FIRST_MARK + len(self.marks)))


def overlay_of(page: Any) -> Overlay:
    found, drawn_on = Overlay([], [], [], False), False
    if not (count := min(pdfium.FPDFPage_GetAnnotCount(page), _MAX_ANNOTATIONS)):
        return found
    found.links.extend(_links(page))
    for number in range(count if count > len(found.links) else 0):
        if not (each := pdfium.FPDFPage_GetAnnot(page, number)):
            continue
        kind, rect = pdfium.FPDFAnnot_GetSubtype(each), pdfium.FS_RECTF()
        if (
            kind not in (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP)
            and not pdfium.FPDFAnnot_GetFlags(each) & _UNSEEN
        ):
            text = _string(each, b"V" if kind == pdfium.FPDF_ANNOT_WIDGET else b"Contents")
            if kind not in _WRITTEN_ON:
                found.notes.extend([text] if text else [])
            elif (state := _string(each, b"AS")) and pdfium.FPDFAnnot_GetRect(each, rect):  # a box to tick
                found.texts.append((_box(rect), "☐" if state == "Off" else "☒"))
                pdfium.FPDFAnnot_SetFlags(each, _UNSEEN)
            elif pdfium.FPDFAnnot_GetAP(each, 0, None, 0) > 2:
                drawn_on = True
            elif text and text != "Off" and not _is_a_password(each) and pdfium.FPDFAnnot_GetRect(each, rect):
                found.texts.append((_box(rect), text))
        pdfium.FPDFPage_CloseAnnot(each)
    return found._replace(is_drawn_on=drawn_on)


def _links(page: Any) -> Iterator[tuple[Box, Any]]:
    place, rect, quad = ctypes.c_int(0), pdfium.FS_RECTF(), pdfium.FS_QUADPOINTSF()
    while place.value < _MAX_ANNOTATIONS and pdfium.FPDFLink_Enumerate(page, place, link := pdfium.FPDF_LINK()):
        if (quads := pdfium.FPDFLink_CountQuadPoints(link)) > 1:  # it runs over several lines
            for _ in filter(None, (pdfium.FPDFLink_GetQuadPoints(link, at, quad) for at in range(min(quads, 20)))):
                xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
                yield Box(min(xs), min(ys), max(xs), max(ys)), link
        elif pdfium.FPDFLink_GetAnnotRect(link, rect):
            yield _box(rect), link


def _box(rect: Any) -> Box:
    (x0, x1), (y0, y1) = sorted((rect.left, rect.right)), sorted((rect.top, rect.bottom))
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
