"""The table of formats, and how a body's bytes tell which it has.

To add a format, write a module with a function `read(body: Body) -> Reading`, give it a row in `FORMATS`, and say in
the tables below that how its bytes show it. `docs/architecture.md` has all the steps.
"""

import re
from collections.abc import Callable
from enum import StrEnum
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

from .document import containers
from .document.body import Body
from .document.engines import version_of
from .document.media import Kind, kind_of, text_of
from .document.reading import Reading
from .html.engine import engine, trafilatura

_SHORT_TEXT = 32 * 1024  # bytes. Whatever they hold, scanning them takes a fraction of a second.
# HTML or a definition, even with invisible characters in it
_MAY_HIDE_TEXT = re.compile(r"<[^\s\d=]|\][^\x00-\x7f]*+:")
_LIBRARIES_OF_DOCUMENTS = (
    "lxml",
    "tinycss2",
    "turbohtml",
    "xlrd",
)  # as their readers name them


class FormatFamily(StrEnum):
    """Formats that need the same libraries, and so can share a worker."""

    HTML = "html"
    PDF = "pdf"
    DOCUMENTS = "documents"


class Extra(NamedTuple):
    name: str  # in pyproject.toml
    module: str  # that it installs


class Format(NamedTuple):
    name: str
    module: str  # of this package. It is imported on first use.
    family: FormatFamily = FormatFamily.DOCUMENTS
    extra: Extra | None = None  # if it needs one
    isolated: bool = True  # it is read in a worker

    @property
    def is_document(self) -> bool:
        return self.family is not FormatFamily.HTML

    @property
    def missing_extra(self) -> str | None:
        if self.extra is not None and find_spec(self.extra.module) is None:
            return self.extra.name
        return None

    def reader(self) -> Callable[[Body], Reading]:
        return import_module(f".{self.module}", __package__).read  # type: ignore[no-any-return]


HTML = Format("HTML", "html.reader", FormatFamily.HTML)
TEXT = Format("text", "text.reader", FormatFamily.HTML, isolated=False)  # it is short, or is only decoded
LONG_TEXT = Format("text that has to be scanned", "text.reader", FormatFamily.HTML)
MARKDOWN = Format("Markdown", "html.served_markdown", FormatFamily.HTML)
BINARY = Format("binary", "binary", FormatFamily.HTML, isolated=False)  # it is only described
PDF = Format("PDF", "pdf.reader", FormatFamily.PDF, Extra("pdf", "pypdfium2"))
DOCX = Format("Word document", "office.docx")
XLSX = Format("Excel workbook", "office.xlsx")
XLS = Format("Excel 97 workbook", "office.xls", extra=Extra("documents", "xlrd"))
ODS = Format("OpenDocument spreadsheet", "office.ods")
PPTX = Format("PowerPoint deck", "office.pptx")
EPUB = Format("EPUB book", "office.epub")
LOCKED = Format("locked Office file", "office.locked")
FORMATS = (HTML, TEXT, LONG_TEXT, MARKDOWN, BINARY, PDF, DOCX, XLSX, XLS, ODS, PPTX, EPUB, LOCKED)

# A file that is neither a ZIP archive nor a compound file, by what `document/media.py` takes it for. The rest is text.
_BY_KIND = {Kind.HTML: HTML, Kind.PDF: PDF, Kind.BINARY: BINARY}
# A ZIP archive, by what its entry `mimetype` says, or else by the start of an entry's name
_BY_MIMETYPE = {b"application/epub+zip": EPUB, b"application/vnd.oasis.opendocument.spreadsheet": ODS}
_BY_ENTRY = {
    b"META-INF/container.xml": EPUB, b"ppt/presentation.xml": PPTX, b"ppt/slides/": PPTX, b"xl/workbook.xml": XLSX,
    b"xl/worksheets/": XLSX, b"word/document": DOCX, b"word/_rels/": DOCX,
}  # fmt: skip
# A compound file, as Office wrote before 2007, by the name of a stream
_BY_STREAM = {
    "EncryptedPackage": LOCKED, "WordDocument": BINARY, "PowerPoint Document": BINARY, "Workbook": XLS, "Book": XLS,
}  # fmt: skip
# One of those two that has been cut short, by a word of its declared type
_BY_DECLARED_TYPE = {
    "wordprocessingml": DOCX, "spreadsheetml": XLSX, "presentationml": PPTX, "opendocument.spreadsheet": ODS,
    "epub": EPUB, "ms-excel": XLS,
}  # fmt: skip


def format_of(content_type: str, content: bytes, *, whole: bool = True) -> Format:
    """The bytes decide, and nothing is parsed. The declared type counts only if the telling bytes may have been cut."""
    if containers.is_zip(content):
        found = _of_archive(content)
    elif containers.is_compound(content):
        found = _BY_STREAM.get(containers.first_stream(content, _BY_STREAM) or "")
    else:
        return _BY_KIND.get(kind_of(content_type, content), TEXT)
    if found is not None:
        return found
    for word, declared in _BY_DECLARED_TYPE.items():
        if word in content_type and not whole:
            return declared
    return BINARY


def format_to_read(body: Body) -> Format:
    """A document that is cut, or is not to be read, is only described."""
    found = format_of(body.content_type, body.content, whole=not body.truncated)
    if found is TEXT:
        return _of_text(body)
    if found.is_document and (body.truncated or not body.reading.read_documents or found.missing_extra):
        return BINARY
    return found


def load(family: FormatFamily, *, text_only: bool = False) -> None:
    """Import all that its formats need. A confined worker can import more Python, but no library of the system's."""
    for each in FORMATS:
        if (each.family is family or not each.isolated) and not each.missing_extra:
            each.reader()
    if family is not FormatFamily.PDF:
        text_of("", b"")
    if family is FormatFamily.DOCUMENTS:
        for library in filter(find_spec, _LIBRARIES_OF_DOCUMENTS):
            version_of(library)
    if family is FormatFamily.HTML:
        import_module(".html.content.model", __package__).shipped()
        import_module(".markdown.parser", __package__)
        import_module(".markdown.commonmark", __package__)
        import_module("lxml.etree")  # for trafilatura, which some pages need even for their text alone
        if not text_only:
            trafilatura()
            engine()


def _of_text(body: Body) -> Format:
    is_long = len(body.content) > _SHORT_TEXT
    if body.is_markdown:
        if is_long or _MAY_HIDE_TEXT.search(text_of(body.content_type, body.content)):
            return MARKDOWN
    elif is_long and kind_of(body.content_type, body.content) is Kind.TEXT:
        if any(sign in body.content for sign in (b"<", b"](", b"]:", b"]\0")):  # the last is for UTF-16
            return LONG_TEXT
    return TEXT


def _of_archive(content: bytes) -> Format | None:
    entries = containers.ZipEntries(content)
    for mimetype, found in _BY_MIMETYPE.items():
        if entries.has_mimetype(mimetype):
            return found
    for name, found in _BY_ENTRY.items():
        if entries.has(name):
            return found
    return None
