"""PDF files, written by hand."""

import zlib


def pdf_of(*streams, pages=None, filter_name="FlateDecode", trailer=b""):
    """A page for each stream of instructions; or `pages` pages that all show the first."""
    font = b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>"
    shown = [0] * pages if pages else range(len(streams))
    kids = b" ".join(b"%d 0 R" % (3 + len(streams) + number) for number in range(len(shown)))
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"<</Type/Pages/Kids[%b]/Count %d>>" % (kids, len(shown))]
    for packed in map(zlib.compress, streams):
        objects.append(b"<</Length %d/Filter/%b>>stream\n%b\nendstream" % (len(packed), filter_name.encode(), packed))
    objects += [b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents %d 0 R%b>>" % (3 + at, font) for at in shown]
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


def showing(text):
    return b"BT /F 12 Tf 9 9 Td (%b) Tj ET\n" % text.encode()


def slow_pdf():
    """Small, within every limit, and many seconds of work."""
    return pdf_of(showing("x") * 20_000, pages=100)
