"""PDF files, written out object by object."""

import zlib
from contextlib import closing


def pdf_of(
    *streams,
    pages=None,
    filter_name="FlateDecode",
    trailer=b"",
    page=b"",
    catalog=b"",
    more=(),
    letters="",
    resources=b"",
):
    """A page for each stream of instructions; or `pages` pages that all show the first.

    The fonts are /F, /B (bold), /M (a typewriter's) and /U, in which the codes from A on stand for `letters`.
    `more` are objects, numbered from 3. `page` and `catalog` are more entries for those.
    """
    pairs = b"".join(
        b"<%02x><%b>" % (65 + at, each.encode("utf-16-be").hex().encode()) for at, each in enumerate(letters)
    )
    more = [*more, stream(b"begincmap %d beginbfchar %b endbfchar endcmap" % (len(letters), pairs))]
    names = {
        b"F": b"Helvetica",
        b"B": b"Helvetica-Bold",
        b"M": b"Courier",
        b"U": b"Helvetica/ToUnicode %d 0 R" % (2 + len(more)),
    }
    font = (
        b"/Resources<<"
        + resources
        + b"/Font<<%b>>>>"
        % b"".join(
            b"/%b<</Type/Font/Subtype/Type1/BaseFont/%b/Encoding/WinAnsiEncoding>>" % pair for pair in names.items()
        )
    )
    shown, first = [0] * pages if pages else range(len(streams)), 3 + len(more)
    kids = b" ".join(b"%d 0 R" % (first + len(streams) + number) for number in range(len(shown)))
    objects = [b"<</Type/Catalog/Pages 2 0 R%b>>" % catalog, b"<</Type/Pages/Kids[%b]/Count %d>>" % (kids, len(shown))]
    objects += [*more, *(stream(zlib.compress(each), b"/Filter/" + filter_name.encode()) for each in streams)]
    objects += [
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents %d 0 R%b%b>>" % (first + at, font, page)
        for at in shown
    ]
    data, table = bytearray(b"%PDF-1.4\n"), b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    return b"%b%btrailer<</Size %d/Root 1 0 R%b>>\nstartxref\n%d\n%%%%EOF" % (
        data,
        table,
        len(objects) + 1,
        trailer,
        len(data),
    )


def stream(data, entries=b""):
    return b"<</Length %d%b>>stream\n%b\nendstream" % (len(data), entries, data)


def showing(text, x=72, y=400, font="F", size=12, how=""):
    return b"q BT %b /%b %g Tf %g %g Td (%b) Tj ET Q\n" % (
        how.encode(),
        font.encode(),
        size,
        x,
        y,
        text.encode("cp1252"),
    )


def lines(texts, x=72, y=700, **options):
    return b"".join(showing(text, x, y - 14 * number, **options) for number, text in enumerate(texts))


SCAN = b"q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \x80 EI Q\n"


def slow_pdf():
    """Small, within every limit, and many seconds of work."""
    return pdf_of(b"".join(showing("x", n % 500, n % 700) for n in range(20_000)), pages=300)


def pictures_of(pdf, numbers=(0,)):
    """Yield those pages in grey, at 200 dots to the inch. It needs Pillow."""
    import pypdfium2

    with closing(pypdfium2.PdfDocument(pdf)) as document:
        for number in numbers:
            yield document[number].render(scale=200 / 72, grayscale=True).to_pil().copy()


def scan_of(pdf, numbers=(0,), stamp=b"", change=lambda picture: picture):
    """Return a PDF that has those pages as pictures, with `stamp` drawn over each."""
    pictures = [change(picture) for picture in pictures_of(pdf, numbers)]
    about = b"/Subtype/Image/ColorSpace/DeviceGray/BitsPerComponent 8/Filter/FlateDecode/Width %d/Height %d"
    images = [stream(zlib.compress(each.tobytes(), 1), about % each.size) for each in pictures]
    names = b"".join(b"/S%d %d 0 R" % (at, 3 + at) for at in range(len(images)))
    drawn = [
        b"q %g 0 0 %g 0 0 cm /S%d Do Q\n%b" % (each.width * scale, each.height * scale, at, stamp)
        for at, each in enumerate(pictures)
        for scale in [min(612 / each.width, 792 / each.height)]
    ]
    return pdf_of(*drawn, more=images, resources=b"/XObject<<%b>>" % names)
