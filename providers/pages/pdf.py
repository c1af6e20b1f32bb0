"""The text of a PDF. Bounded by pages and by drawing operators, since the work cannot be interrupted."""

from io import BytesIO

import pypdf

from pinned_http import ResponseFormat

from .page import Metadata

MAX_PAGES, MAX_OPERATORS, MAX_PAGE_BYTES = 1000, 1_000_000, 4 * 1024 * 1024
ENGINE = f"pypdf {pypdf.__version__}"


class _Enough(BaseException):
    """Not an `Exception`, which pypdf would catch and pass over."""


def text_of_pdf(content: bytes) -> tuple[str, Metadata, bool]:
    """The text, the metadata, and whether a limit cut the text short."""
    texts: list[str] = []
    left, cut = MAX_OPERATORS, False

    def count(*_: object) -> None:
        nonlocal left
        if (left := left - 1) < 0:
            raise _Enough

    try:
        reader = pypdf.PdfReader(BytesIO(content))
        info = reader.metadata
        title, author = (_clean(str(text)) if text else None for text in (info and info.title, info and info.author))
        for page in reader.pages:
            stream = page.get_contents()
            if len(texts) == MAX_PAGES or (stream is not None and len(stream.get_data()) > MAX_PAGE_BYTES):
                raise _Enough
            texts.append(page.extract_text(visitor_operand_before=count).strip())
    except _Enough:
        cut = True
    except pypdf.errors.FileNotDecryptedError:
        raise ResponseFormat("the PDF needs a password", reason="unreadable_pdf") from None
    except Exception:  # pypdf meets a damaged file with errors of every kind
        raise ResponseFormat(
            "the PDF is damaged, or uses a feature that pypdf lacks", reason="unreadable_pdf"
        ) from None
    return _clean("\n\n".join(filter(None, texts))), Metadata(title, author), cut


def _clean(text: str) -> str:
    return text.encode(errors="replace").decode()
