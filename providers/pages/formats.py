"""The formats that a body can have. Each is read in a worker, unless its row says that it need not be."""

import re
from collections.abc import Callable
from enum import StrEnum
from importlib import import_module
from importlib.util import find_spec
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

from .document.body import Body
from .document.media import Kind, kind_of, text_of
from .html.engine import engine, trafilatura

if TYPE_CHECKING:
    from .page import Extracted

_MARKS_WITHIN = 64 * 1024
_SHORT_MARKDOWN = 32 * 1024  # bytes. Whatever they hold, scanning them takes a fraction of a second.


class FormatFamily(StrEnum):
    """Formats that need the same libraries, and so can share a worker."""

    HTML = "html"
    PDF = "pdf"
    DOCUMENTS = "documents"


class Format(NamedTuple):
    """`module` has the function `read`. It is one of this package's, and is imported on first use."""

    name: str
    module: str
    family: FormatFamily = FormatFamily.DOCUMENTS
    isolated: bool = True

    @property
    def is_document(self) -> bool:
        return self.family is not FormatFamily.HTML

    @property
    def missing_extra(self) -> str | None:
        return self.family.value if self.is_document and find_spec(_MODULE_OF_EXTRA[self.family]) is None else None

    def reader(self) -> "Callable[[Body], Extracted]":
        return import_module(f".{self.module}", __package__).read  # type: ignore[no-any-return]


_MODULE_OF_EXTRA = {
    FormatFamily.PDF: "pypdfium2",
    FormatFamily.DOCUMENTS: "xlrd",
}  # each is installed by the extra of its family's name

HTML = Format("HTML", "html.reader", FormatFamily.HTML)
TEXT = Format("text", "text.reader", FormatFamily.HTML, isolated=False)  # it is only decoded, which is quick and linear
LONG_MARKDOWN = Format("Markdown", "text.reader", FormatFamily.HTML)
BINARY = Format("binary", "binary", FormatFamily.HTML, isolated=False)  # it is only described
PDF = Format("PDF", "pdf.reader", FormatFamily.PDF)
DOCX = Format("Word document", "office.docx")
XLSX = Format("Excel workbook", "office.xlsx")
XLS = Format("Excel 97 workbook", "office.xls")
ODS = Format("OpenDocument spreadsheet", "office.ods")
PPTX = Format("PowerPoint deck", "office.pptx")
EPUB = Format("EPUB book", "office.epub")
LOCKED = Format("locked Office file", "office.locked")
FORMATS = (HTML, TEXT, LONG_MARKDOWN, BINARY, PDF, DOCX, XLSX, XLS, ODS, PPTX, EPUB, LOCKED)

# A ZIP archive has its entries' names in plain bytes, and a compound file has its streams' names in UTF-16.
_ZIP, _COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_ENTRIES = {
    b"META-INF/container.xml": EPUB, b"ppt/presentation.xml": PPTX, b"ppt/slides/": PPTX, b"xl/workbook.xml": XLSX,
    b"xl/worksheets/": XLSX, b"word/document": DOCX, b"word/_rels/": DOCX,
}  # fmt: skip
_MIMETYPES = {b"application/epub+zip": EPUB, b"application/vnd.oasis.opendocument.spreadsheet": ODS}
_STREAMS = {
    "EncryptedPackage": LOCKED,
    "WordDocument": BINARY,
    "PowerPoint Document": BINARY,
    "Workbook": XLS,
    "Book": XLS,
}
_SAID = {
    "wordprocessingml": DOCX, "spreadsheetml": XLSX, "presentationml": PPTX, "opendocument.spreadsheet": ODS,
    "epub": EPUB, "ms-excel": XLS,
}  # fmt: skip


def format_of(content_type: str, content: bytes, *, whole: bool = True) -> Format:
    """The bytes decide, and nothing is parsed. The declared type counts only if the telling bytes may have been cut."""
    if content.startswith((_ZIP, _COMPOUND)):
        found = _of_archive(content) if content.startswith(_ZIP) else _of_compound(content)
        said = (each for word, each in _SAID.items() if word in content_type and not whole)
        return found or next(said, BINARY)
    return {Kind.HTML: HTML, Kind.PDF: PDF, Kind.BINARY: BINARY}.get(kind_of(content_type, content), TEXT)


def format_to_read(body: Body) -> Format:
    """A document that is cut, or is not to be read, is only described."""
    found = format_of(body.content_type, body.content, whole=not body.truncated)
    if found is TEXT and len(body.content) > _SHORT_MARKDOWN and body.is_markdown:
        return LONG_MARKDOWN
    unread = found.is_document and (body.truncated or not body.reading.read_documents or found.missing_extra)
    return BINARY if unread else found


def load(family: FormatFamily, *, text_only: bool = False) -> None:
    """Import all that its formats need. A confined worker can import more Python, but no library of the system's."""
    for each in FORMATS:
        if each.family is family or not each.isolated:
            each.reader()
    if family is not FormatFamily.PDF:
        text_of("", b"")
    if family is FormatFamily.HTML:
        import_module(".html.content.model", __package__).shipped()
        import_module(".markdown.parser", __package__)
        if not text_only:
            trafilatura()
            engine()


def _of_archive(content: bytes) -> Format | None:
    """The list of entries is at the end. If that is missing, each entry's own head has its name."""
    signature, gap, start = _ZIP, 30, 0
    if (end := content.rfind(b"PK\x05\x06", -_MARKS_WITHIN - 22)) >= 0:
        size = int.from_bytes(content[end + 12 : end + 16], "little") + 76 * content.startswith(b"PK\x06\x07", end - 20)
        signature, gap, start = b"PK\x01\x02", 46, max(end - size, 0)

    def has(name: bytes) -> bool:
        return (at := content.find(name, start)) >= gap and content.startswith(signature, at - gap)

    named = (found for name, found in _MIMETYPES.items() if name in content[:_MARKS_WITHIN] and has(b"mimetype"))
    return next(chain(named, (found for name, found in _ENTRIES.items() if has(name))), None)


def _of_compound(content: bytes) -> Format | None:
    """An entry of its directory starts at a multiple of 128 bytes. The file's own come before an embedded one's."""
    places = []
    for name, found in _STREAMS.items():
        wanted = f"{name}\0".encode("utf-16-le")
        places += [(it.start(), found) for it in islice(re.finditer(wanted, content), 100) if not it.start() % 128]
    return min(places, key=lambda pair: pair[0])[1] if places else None
