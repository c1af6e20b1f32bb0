"""The text of a PDF, within limits on pages, on the drawing instructions read, and on the text that comes out."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO

import pypdf

from pinned_http import ResponseFormat, __version__

from .page import Metadata

MAX_PAGES, MAX_OPERATORS, MAX_CHARACTERS = 1000, 1_000_000, 4 * 1024 * 1024
MAX_PAGE_BYTES, MAX_BYTES = 4 * 1024 * 1024, 32 * 1024 * 1024  # of instructions, once they are decompressed
ENGINE = f"pypdf {pypdf.__version__}; pinned-http {__version__}"

# Its complaints about a damaged file would otherwise go to stderr, in a program that has set up no log.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


class _Enough(BaseException):
    """Not an `Exception`, which pypdf would catch and pass over."""


def text_of_pdf(content: bytes) -> tuple[str, Metadata, bool]:
    """The text, the metadata, and whether a limit cut the text short."""
    texts: list[str] = []
    facts, cut = Metadata(), False
    try:
        # pypdf would hand a JBIG2 stream to a program on PATH.
        with pypdf.apply_configuration(jbig2dec_binary=None):
            reader = pypdf.PdfReader(BytesIO(content))
            facts = _metadata(reader)
            for text in _pages(reader):
                texts.append(text)
    except _Enough:
        cut = True
    except MemoryError:
        raise
    except pypdf.errors.FileNotDecryptedError:
        raise ResponseFormat("the PDF needs a password", reason="unreadable_pdf") from None
    except Exception:  # pypdf meets a damaged file with errors of every kind
        raise ResponseFormat(
            "the PDF is damaged, or uses a feature that pypdf lacks", reason="unreadable_pdf"
        ) from None
    return _clean("\n\n".join(filter(None, texts))), facts, cut


def _pages(reader: pypdf.PdfReader) -> Iterator[str]:
    operators, room, unread = MAX_OPERATORS, MAX_CHARACTERS, MAX_BYTES
    shown = 0

    def count(_operator: bytes, operands: list[object], *_: object) -> None:
        # A page can draw one form many times over, so what it shows is counted before it is turned into text.
        nonlocal operators, shown
        parts = [part for operand in operands for part in (operand if isinstance(operand, list) else [operand])]
        shown += sum(len(part) for part in parts if isinstance(part, str | bytes))
        if (operators := operators - 1) < 0 or shown > 2 * MAX_CHARACTERS:
            raise _Enough

    for number, page in enumerate(reader.pages):
        size = 0 if (stream := page.get_contents()) is None else len(stream.get_data())
        if number == MAX_PAGES or size > MAX_PAGE_BYTES or (unread := unread - size) < 0:
            raise _Enough
        text = page.extract_text(visitor_operand_before=count).strip()
        yield text[: max(room, 0)]
        if (room := room - len(text) - 2) < -2:
            raise _Enough


def _metadata(reader: pypdf.PdfReader) -> Metadata:
    found: list[str | None] = [None, None]
    for index, key in enumerate(("/Title", "/Author")):
        with suppress(Exception):  # a bad /Info is no reason to lose the text
            if reader.metadata and isinstance(text := reader.metadata[key], str):
                found[index] = _clean(text[:1000]) or None
    return Metadata(found[0], found[1])


def _clean(text: str) -> str:
    return text.encode(errors="replace").decode()
