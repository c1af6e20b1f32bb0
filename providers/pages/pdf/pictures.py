"""A picture that is given as the document. It is read as a scanned page is, and a TIFF file as several."""

from contextlib import suppress
from dataclasses import replace
from io import BytesIO

from PIL import Image, ImageOps

from pinned_http import Refused, ResponseFormat

from ..document.body import Body
from ..document.reading import Reading
from . import ocr
from .fragments import Box
from .pages import PdfPage
from .reader import MAX_PAGES, Parts, reading_of

_FORMATS = ("BMP", "GIF", "JPEG", "PNG", "TIFF", "WEBP")
_MAX_PIXELS = 50_000_000
_POINTS_FOR_A_PIXEL = 72 / 200
_TALLEST = 2  # times its width. A longer picture, such as that of a whole web page, is read in parts.

Image.init()  # now, since a confined worker cannot load a decoder


def read(body: Body) -> Reading:
    try:
        with Image.open(BytesIO(body.content), formats=_FORMATS) as picture:
            count = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
            pages = [PdfPage(is_unread=True) for _ in range(min(count, MAX_PAGES))]
            with suppress(ocr.OutOfTime):
                for number in range(len(pages)):
                    picture.seek(number)
                    pages[number] = _recognised(_as_shown(picture), body.recognise_until)
    except Image.DecompressionBombError:
        raise _too_large() from None
    except (OSError, SyntaxError, ValueError, EOFError, TypeError):  # Pillow's decoders differ in what they raise
        raise ResponseFormat("the picture is damaged", reason="unreadable_document") from None
    return replace(reading_of(Parts(pages, is_cut=count > MAX_PAGES), body), engine=ocr.ENGINE)


def _too_large() -> Refused:
    return Refused(f"the picture has over {_MAX_PIXELS:,} pixels", reason="picture_too_large")


def _as_shown(picture: Image.Image) -> Image.Image:
    """Turned as the camera was, and on white."""
    picture.draft("RGB", (ocr.LONGEST_SIDE, ocr.LONGEST_SIDE))  # a JPEG file can be decoded at a smaller size
    if picture.width * picture.height > _MAX_PIXELS:
        raise _too_large()
    shown = ImageOps.exif_transpose(picture)
    if shown.mode.startswith("I"):  # it has 16 bits for each pixel
        shown = shown.convert("I").point(lambda grey: grey / 256)
    if shown.has_transparency_data:
        shown = Image.alpha_composite(Image.new("RGBA", shown.size, "white"), shown.convert("RGBA"))
    return shown.convert("L" if shown.mode in ("1", "L", "I") else "RGB")


def _recognised(picture: Image.Image, until: float | None) -> PdfPage:
    page, top = PdfPage(), 0.0
    for part in _parts_of(picture):
        points = _POINTS_FOR_A_PIXEL * max(max(part.size) / ocr.LONGEST_SIDE, 1)
        part.thumbnail((ocr.LONGEST_SIDE, ocr.LONGEST_SIDE))
        found = ocr.recogniser().text_in(part, points, until)
        for fragment in found.fragments:
            fragment.y += top
            fragment.order = len(page.fragments)
            page.fragments.append(fragment)
        top += found.height
        page.box = Box(0, 0, found.width, top)
    page.is_recognised, page.is_unread = bool(page.fragments), not page.fragments
    return page


def _parts_of(picture: Image.Image) -> list[Image.Image]:
    """Each ends at the emptiest row of pixels near its end, so that no line is cut in two."""
    parts, top = [], 0
    step = max(picture.width, 1000)
    while picture.height - top > _TALLEST * step:
        near_the_end = range(top + step, top + step + step // 5)
        end = min(near_the_end, key=lambda y: picture.crop((0, y, picture.width, y + 1)).entropy())
        parts.append(picture.crop((0, top, picture.width, end)))
        top = end
    return [*parts, picture.crop((0, top, picture.width, picture.height))]
