"""The table of formats, and how a body's bytes tell which it has.

To add a format, write a module with a function `read(body: Body) -> Reading`, give it a row in `FORMATS`, and say in
the tables below that how its bytes show it. `docs/architecture.md` has all the steps.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

from .document import containers, signatures
from .document.body import Body
from .document.engines import version_of
from .document.media import Kind, is_unsaid, kind_of, text_of
from .document.reading import Reading
from .html.engine import engine, trafilatura

_SHORT_TEXT = 32 * 1024  # bytes. Whatever they hold, scanning them takes a fraction of a second.
# HTML or a definition, even with invisible characters in it
_MAY_HIDE_TEXT = re.compile(r"<[^\s\d=]|\][^\x00-\x7f]*+:")
# The libraries that readers name in their engines
_LIBRARIES = ("firecrawl-anydoc", "lxml", "tinycss2", "turbohtml", "xlrd")


class FormatFamily(StrEnum):
    """Formats that need the same libraries, and so can share a worker."""

    HTML = "html"
    PDF = "pdf"
    DOCUMENTS = "documents"
    MAIL = "mail"
    OCR = "ocr"


class Extra(NamedTuple):
    name: str  # in pyproject.toml
    modules: tuple[str, ...]  # of those that it installs, the ones that are needed


_PDF_EXTRA = Extra("pdf", ("pypdfium2",))
# Each format asks only for what it needs, since anydoc has no wheel for a free-threaded Python.
_ANYDOC = Extra("documents", ("anydoc", "olefile"))
_OLEFILE = Extra("documents", ("olefile",))
_XLRD = Extra("documents", ("xlrd",))
_OCR_EXTRA = Extra("ocr", ("onnxruntime", "pypdfium2", "rapidocr"))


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
        if self.extra is not None and not all(map(find_spec, self.extra.modules)):
            return self.extra.name
        return None

    def reader(self) -> Callable[[Body], Reading]:
        return import_module(f".{self.module}", __package__).read  # type: ignore[no-any-return]


HTML = Format("HTML", "html.reader", FormatFamily.HTML)
TEXT = Format("text", "text.reader", FormatFamily.HTML, isolated=False)  # it is short, or is only decoded
LONG_TEXT = Format("text that has to be scanned", "text.reader", FormatFamily.HTML)
MARKDOWN = Format("Markdown", "html.served_markdown", FormatFamily.HTML)
BINARY = Format("binary", "binary", FormatFamily.HTML, isolated=False)  # it is only described
PDF = Format("PDF", "pdf.reader", FormatFamily.PDF, _PDF_EXTRA)
SCANNED_PDF = Format("PDF", "pdf.scans", FormatFamily.OCR, _OCR_EXTRA)  # its second reading, if the first found scans
PICTURE = Format("picture", "pdf.pictures", FormatFamily.OCR, _OCR_EXTRA)
DOCX = Format("Word document", "office.docx")
XLSX = Format("Excel workbook", "office.xlsx")
PPTX = Format("PowerPoint deck", "office.pptx")
DOC = Format("Word 97 document", "office.doc", extra=_ANYDOC)
XLS = Format("Excel 97 workbook", "office.xls", extra=_XLRD)
PPT = Format("PowerPoint 97 deck", "office.ppt", extra=_OLEFILE)
ODT = Format("OpenDocument text", "office.opendocument", extra=_ANYDOC)
ODS = Format("OpenDocument spreadsheet", "office.ods")
ODP = Format("OpenDocument presentation", "office.opendocument", extra=_ANYDOC)
RTF = Format("RTF document", "office.rtf", extra=_ANYDOC)
EPUB = Format("EPUB book", "office.epub")
LOCKED = Format("locked Office file", "office.locked")
CUT_OFF = Format("Office file", "office.cut_off")
MAIL = Format("mail or saved page", "office.mail", FormatFamily.MAIL)
NOTEBOOK = Format("notebook", "html.notebook")
FEED = Format("feed", "html.feed")
FORMATS = (
    HTML, TEXT, LONG_TEXT, MARKDOWN, BINARY, PDF, SCANNED_PDF, PICTURE, DOCX, XLSX, PPTX, DOC, XLS, PPT, ODT, ODS, ODP,
    RTF, EPUB, LOCKED, CUT_OFF, MAIL, NOTEBOOK, FEED,
)  # fmt: skip

# A file that is neither a ZIP archive nor a compound file, by what `document/media.py` takes it for. The rest is text.
_BY_KIND = {Kind.HTML: HTML, Kind.PDF: PDF, Kind.BINARY: BINARY}
# A ZIP archive, by what its entry `mimetype` says, or else by the start of an entry's name
_OPENDOCUMENT = b"application/vnd.oasis.opendocument."
_BY_MIMETYPE = {
    b"application/epub+zip": EPUB, _OPENDOCUMENT + b"spreadsheet": ODS, _OPENDOCUMENT + b"text": ODT,
    _OPENDOCUMENT + b"presentation": ODP,
}  # fmt: skip
_BY_ENTRY = {
    b"META-INF/container.xml": EPUB, b"ppt/presentation.xml": PPTX, b"ppt/slides/": PPTX, b"xl/workbook.xml": XLSX,
    b"xl/worksheets/": XLSX, b"word/document": DOCX, b"word/_rels/": DOCX,
}  # fmt: skip
# A compound file, as Office wrote before 2007, by the name of a stream
_BY_STREAM = {"EncryptedPackage": LOCKED, "WordDocument": DOC, "PowerPoint Document": PPT, "Workbook": XLS, "Book": XLS}
# One of those two that has been cut short, by a word of its declared type
_BY_DECLARED_TYPE = {
    "wordprocessingml": DOCX, "spreadsheetml": XLSX, "presentationml": PPTX, "opendocument.spreadsheet": ODS,
    "opendocument.text": ODT, "opendocument.presentation": ODP, "epub": EPUB, "ms-excel": XLS, "msword": DOC,
    "ms-powerpoint": PPT,
}  # fmt: skip


def format_of(content_type: str, content: bytes, *, whole: bool = True) -> Format:
    """The bytes decide, and nothing is parsed. The declared type counts only if the telling bytes may have been cut."""
    if containers.is_zip(content):
        found = _of_archive(content)
    elif containers.is_compound(content):
        found = _BY_STREAM.get(containers.first_stream(content, _BY_STREAM) or "")
    elif signatures.is_rtf(content):
        return RTF
    elif signatures.is_a_picture(content):
        return PICTURE
    else:
        found = _BY_KIND.get(kind_of(content_type, content), TEXT)
        return MAIL if found is BINARY and signatures.is_a_mail(content) else found
    if found is not None:
        return found
    for word, declared in _BY_DECLARED_TYPE.items():
        if word in content_type and not whole:
            return declared
    return CUT_OFF if containers.is_compound(content) and containers.lacks_its_end(content) else BINARY


def format_to_read(body: Body) -> Format:
    """A document that is cut, or is not to be read, is only described."""
    if body.is_html:
        return HTML
    found = format_of(body.content_type, body.content, whole=not body.truncated)
    if found is TEXT:
        return _document_in_text(body) or _of_text(body)
    if found is PDF and body.recognise_until is not None:
        return SCANNED_PDF
    if found.is_document and (body.truncated or not body.reading.read_documents or found.missing_extra):
        return BINARY
    return found


def may_be_a_document(content_type: str, start: bytes) -> bool:
    """For a body of which only the start has come."""
    if containers.is_compound(start) or (containers.is_zip(start) and b"[Content_Types].xml" in start):
        return True  # what tells its format may be at its end
    found = format_of(content_type, start, whole=False)
    if found is TEXT:
        return signatures.starts_as_a_notebook(start) or (is_unsaid(content_type) and signatures.is_a_mail(start))
    return found.is_document and not found.missing_extra


def load(family: FormatFamily, *, text_only: bool = False) -> None:
    """Import all that its formats need. A confined worker can import more Python, but no library of the system's.

    With `text_only` it is for one page, which is most likely HTML. The rest then waits until it is needed.
    """
    for each in [HTML] if text_only else FORMATS:
        if (each.family is family or not each.isolated) and not each.missing_extra:
            each.reader()
    if family is FormatFamily.OCR:
        import_module(".pdf.ocr", __package__).recogniser()
    if family not in (FormatFamily.PDF, FormatFamily.OCR):
        text_of("", b"")
    if family in (FormatFamily.DOCUMENTS, FormatFamily.MAIL):
        for library in _LIBRARIES:
            with suppress(ImportError):  # it is of an extra
                version_of(library)
    if family in (FormatFamily.HTML, FormatFamily.MAIL):
        import_module(".html.content.model", __package__).shipped()
        if not text_only:
            import_module(".markdown.parser", __package__)
            import_module(".markdown.commonmark", __package__)
            trafilatura()
            engine()


def _document_in_text(body: Body) -> Format | None:
    """These are text too. So they are given as they are to whoever wants no documents read."""
    if not body.reading.read_documents or body.is_markdown:
        return None
    if signatures.is_a_feed(body.content):
        return FEED
    if body.truncated:
        return None
    if signatures.is_a_notebook(body.content):
        return NOTEBOOK
    is_named_as_mail = (body.location.path or "").lower().endswith((".eml", ".mht", ".mhtml"))
    if (is_named_as_mail or is_unsaid(body.content_type)) and signatures.is_a_mail(body.content):
        return MAIL
    return None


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
