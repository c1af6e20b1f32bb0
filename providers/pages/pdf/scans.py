"""A PDF whose scanned pages are recognised, from the first on, for as long as there is time."""

from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

import pypdfium2

from ..document.body import Body
from ..document.reading import Reading
from . import ocr, reader
from .fragments import Box
from .pages import PdfPage

_MOST_PIXELS_FOR_A_POINT = 300 / 72


def read(body: Body) -> Reading:
    def recognise(document: Any, pdf_pages: list[PdfPage]) -> None:
        with suppress(ocr.OutOfTime):
            for number, pdf_page in enumerate(pdf_pages):
                if pdf_page.is_unread:
                    with suppress(pypdfium2.PdfiumError):
                        pdf_pages[number] = _recognised(document, number, pdf_page, body.recognise_until)

    reading = reader.read(body, recognise)
    return replace(reading, engine=ocr.ENGINE) if reading.ocr_pages else reading


def _recognised(document: Any, number: int, pdf_page: PdfPage, until: float | None) -> PdfPage:
    """The page is drawn whole, so a stamp on it is recognised with the rest."""
    with closing(document[number]) as page:
        scale = min(ocr.LONGEST_SIDE / max(*page.get_size(), 1), _MOST_PIXELS_FOR_A_POINT)
        found = ocr.recogniser().text_in(page.render(scale=scale).to_pil(), 1 / scale, until)
    if not found.fragments:
        return pdf_page
    box = Box(0, 0, found.width, found.height)
    return PdfPage(found.fragments, 0, box, pdf_page.notes, hidden=pdf_page.hidden, is_recognised=True)
