"""The formats that a body can have. Each is read in a worker, unless its row says that it need not be."""

import re
from collections.abc import Callable
from enum import StrEnum
from importlib import import_module
from importlib.util import find_spec
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

from .engine import engine, trafilatura
from .media import Kind, kind_of, text_of

if TYPE_CHECKING:
    from .bodies import Body
    from .page import Extracted

_MARKS_WITHIN = 64 * 1024


class Kit(StrEnum):
    """The libraries that one worker loads."""

    HTML = "html"
    PDF = "pdf"
    DOCUMENTS = "documents"


class Format(NamedTuple):
    """`module` has the function `read`. It is one of this package's, and is imported on first use."""

    name: str
    module: str
    kit: Kit = Kit.DOCUMENTS
    isolated: bool = True

    @property
    def is_document(self) -> bool:
        return self.kit is not Kit.HTML

    @property
    def missing_extra(self) -> str | None:
        return self.kit.value if self.is_document and find_spec(_LIBRARIES[self.kit]) is None else None

    def reader(self) -> "Callable[[Body], Extracted]":
        return import_module(f".{self.module}", __package__).read  # type: ignore[no-any-return]


_LIBRARIES = {Kit.PDF: "pypdfium2", Kit.DOCUMENTS: "xlrd"}  # each is installed by the extra of its kit's name

HTML = Format("HTML", "html", Kit.HTML)
TEXT = Format("text", "plain", Kit.HTML, isolated=False)  # it is only decoded, which is quick and linear
BINARY = Format("binary", "binary", Kit.HTML, isolated=False)  # it is only described
PDF = Format("PDF", "pdf.document", Kit.PDF)
DOCX = Format("Word document", "documents.docx")
XLSX = Format("Excel workbook", "documents.xlsx")
XLS = Format("Excel 97 workbook", "documents.xls")
ODS = Format("OpenDocument spreadsheet", "documents.ods")
PPTX = Format("PowerPoint deck", "documents.pptx")
EPUB = Format("EPUB book", "documents.epub")
LOCKED = Format("locked Office file", "documents.locked")
FORMATS = (HTML, TEXT, BINARY, PDF, DOCX, XLSX, XLS, ODS, PPTX, EPUB, LOCKED)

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


def load(kit: Kit, *, text_only: bool = False) -> None:
    """Import all that its formats need. A confined worker can import more Python, but no library of the system's."""
    for each in FORMATS:
        if each.kit is kit or not each.isolated:
            each.reader()
    if kit is not Kit.PDF:
        text_of("", b"")
    if kit is Kit.HTML:
        import_module(".model", __package__).shipped()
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
