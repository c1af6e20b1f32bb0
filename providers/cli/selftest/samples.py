"""The small files that `selftest` reads. Whoever reads one rightly finds `SENTENCE` in it."""

import io
import zipfile

SENTENCE = "The tide leaves pools among the rocks."

# Its encoding and its link's host need modules that a worker imports only after it has been confined.
PAGE = f"""<meta charset="shift_jis"><title>潮</title><h1>潮</h1>
<p>{SENTENCE} There is more in <a href="http://海.example/">a book</a>.""".encode("shift_jis")

SCRIPTED_PAGE = f"""<title>Tides</title><p id="text"></p>
<script>text.textContent = {SENTENCE.split()}.join(" ")</script>""".encode()


def pdf() -> bytes:
    drawing = f"BT /F 12 Tf 72 400 Td ({SENTENCE}) Tj ET"
    fonts = "<</F <</Type/Font /Subtype/Type1 /BaseFont/Helvetica>>>>"
    objects = [
        "<</Type/Catalog /Pages 2 0 R>>",
        "<</Type/Pages /Kids[3 0 R] /Count 1>>",
        f"<</Type/Page /Parent 2 0 R /MediaBox[0 0 612 792] /Contents 4 0 R /Resources <</Font {fonts}>>>>",
        f"<</Length {len(drawing)}>>\nstream\n{drawing}\nendstream",
    ]
    size = len(objects) + 1
    body, offsets = "%PDF-1.4\n", f"xref\n0 {size}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        offsets += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{offsets}trailer\n<</Size {size} /Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n".encode()


def word_document() -> bytes:
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    text = f'<document xmlns="{namespace}"><body><p><r><t>{SENTENCE}</t></r></p></body></document>'
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", text)
    return file.getvalue()
