"""Whether a picture that fills a page is a scan with a stamp on it, or is only the background of the page's text."""

from contextlib import closing
from ctypes import byref, c_int
from typing import Any

import pypdfium2

from .fragments import Box, Fragment
from .native import pdfium

_SIDE = 1100  # pixels
_DARK = bytes(grey < 170 for grey in range(256))
_MOSTLY_PAPER = 0.25  # the share of a scan that is dark, at most
_A_LINE_OF_TEXT = 200  # edges


def looks_like_a_scan(page: Any, own_text: list[Fragment]) -> bool:
    """It does if the page is mostly paper, and has more small marks outside its own text than within it."""
    with closing(pypdfium2.PdfBitmap.new_native(_SIDE, _SIDE, pdfium.FPDFBitmap_Gray)) as bitmap:
        pdfium.FPDFBitmap_FillRect(bitmap, 0, 0, _SIDE, _SIDE, 0xFFFFFFFF)
        pdfium.FPDF_RenderPageBitmap(bitmap, page, 0, 0, _SIDE, _SIDE, 0, 0)
        dark, stride = bytearray(bytes(bitmap.buffer).translate(_DARK)), bitmap.stride
    if dark.count(1) > _MOSTLY_PAPER * len(dark):
        return False
    in_all = dark.count(b"\0\1")
    for each in own_text:
        # Each turn is a mirror, so the same one leads back to the PDF's own space.
        area = Box(each.x0, each.y - each.size, each.x1, each.y + each.size / 3).turned(each.turn)
        (left, right), (top, bottom) = map(sorted, zip(_pixel(page, *area[:2]), _pixel(page, *area[2:]), strict=True))
        for row in range(top, bottom):
            dark[row * stride + left : row * stride + right] = bytes(right - left)
    outside = dark.count(b"\0\1")
    return outside > max(_A_LINE_OF_TEXT, in_all - outside)


def _pixel(page: Any, x: float, y: float) -> tuple[int, ...]:
    place = c_int(), c_int()
    pdfium.FPDF_PageToDevice(page, 0, 0, _SIDE, _SIDE, 0, x, y, *map(byref, place))
    return tuple(min(max(each.value, 0), _SIDE) for each in place)
