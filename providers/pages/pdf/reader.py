"""A whole PDF to a `Reading`."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import partial
from importlib.util import find_spec
from itertools import chain, groupby, islice
from typing import Any, NamedTuple

import pypdfium2

from pinned_http import ResponseFormat

from ..document.body import Body
from ..document.engines import engine_of
from ..document.links import Resolver
from ..document.model import Document
from ..document.reading import Coverage, Metadata, Method, Reading, Shortfall
from .aligned_tables import with_aligned_tables
from .annotations import Targets
from .blank_pages import BlankPages
from .blocks import Block, Kind, blocks_of, line_pitch, rejoined
from .columns import columns_of
from .fragments import Line, lines_of
from .headings import Bookmark, bookmarks_of, mark_headings
from .margins import running_lines
from .native import pdfium, text_from
from .pages import MAX_CHARACTERS as MAX_ON_A_PAGE
from .pages import PdfPage, read_page
from .spelling import Joiner, as_typed
from .to_document import DocumentBuilder
from .words import WordReader

MAX_PAGES, MAX_CHARACTERS = 5000, 8 * 1024 * 1024
# What programs write where their user has typed nothing
_PLACEHOLDERS = ("untitled", "unknown", "anonymous", "(anonymous)", "unspecified", "(unspecified)", "about:blank")
_SAMPLED_PAGES = 30  # about so many pages' worth of lines tell the size of the body text
ENGINE = engine_of("pypdfium2")


class _LaidOut(NamedTuple):
    blocks: list[list[Block]]  # of each page
    joiner: Joiner  # for their lines
    omitted: int  # how many characters the running heads had


class Parts(NamedTuple):
    """All that has been taken from the file."""

    pages: list[PdfPage]
    is_cut: bool = False  # by a limit
    marks: Mapping[str, str] = {}  # of each link's target
    bookmarks: Sequence[Bookmark] = ()
    metadata: Metadata = Metadata()


def read(body: Body, recognise: Callable[[Any, list[PdfPage]], None] | None = None) -> Reading:
    """`recognise` is given the open document, and may replace the pages that have not been read."""
    with closing(_opened(body.content)) as document:
        targets = Targets(document.raw)
        pdf_pages, is_cut = _read_pages(document, targets)
        if recognise is not None:
            recognise(document, pdf_pages)
        parts = Parts(pdf_pages, is_cut, targets.marks, list(bookmarks_of(document.raw)), _metadata_of(document.raw))
    return reading_of(parts, body)


def reading_of(parts: Parts, body: Body) -> Reading:
    pdf_pages = parts.pages
    laid_out = _laid_out(pdf_pages, parts.bookmarks, whole_page=body.reading.whole_page)

    resolver = Resolver(body.location, None)
    targets_by_mark = {mark: target for target, mark in parts.marks.items()}
    builder = DocumentBuilder(laid_out.joiner, resolver, targets_by_mark, body.reading.links)
    unread = [number for number, pdf_page in enumerate(pdf_pages, 1) if pdf_page.is_unread]
    repeated = _build(builder, pdf_pages, laid_out.blocks, unread, whole_page=body.reading.whole_page)

    all_hrefs: tuple[str, ...] = ()
    if body.reading.all_links:
        all_hrefs = tuple(target for target in parts.marks if not target.startswith("#"))
    return Reading(
        content=Document(builder.blocks),
        method=Method.PDF_TEXT,
        engine=ENGINE,
        metadata=parts.metadata,
        first_heading_is_title=any(block.kind is Kind.HEADING for blocks in laid_out.blocks[:1] for block in blocks),
        truncated=parts.is_cut,
        omitted=laid_out.omitted + repeated,
        hidden=sum(pdf_page.hidden for pdf_page in pdf_pages),
        shortfall=_shortfall(unread, pdf_pages),
        page_count=len(pdf_pages),
        unread_pages=tuple(unread),
        ocr_pages=tuple(number for number, pdf_page in enumerate(pdf_pages, 1) if pdf_page.is_recognised),
        references=tuple(resolver.marked),
        all_hrefs=all_hrefs,
    )


def _opened(content: bytes) -> Any:
    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        causes = {
            pdfium.FPDF_ERR_PASSWORD: "needs a password",
            pdfium.FPDF_ERR_SECURITY: "is locked for another reader",
        }
        raise ResponseFormat(f"the PDF {causes.get(error.err_code, 'is damaged')}", reason="unreadable_pdf") from None


def _read_pages(document: Any, targets: Targets) -> tuple[list[PdfPage], bool]:
    """Return its pages as far as the limits go, and whether a limit has cut anything off."""
    reader = WordReader()
    pdf_pages: list[PdfPage] = []
    blanks = BlankPages(document)
    room = MAX_CHARACTERS
    while len(pdf_pages) < min(len(document), MAX_PAGES) and room > 0:
        pdf_pages.append(read_page(document.raw, len(pdf_pages), reader, targets, room))
        room -= pdf_pages[-1].characters
        if pdf_pages[-1].draws_nothing:
            pdf_pages[-1].is_unread = blanks.is_damaged(len(pdf_pages) - 1)
    has_a_cut_page = room < 0 or any(pdf_page.characters > MAX_ON_A_PAGE for pdf_page in pdf_pages)
    return pdf_pages, has_a_cut_page or len(pdf_pages) < len(document)


def _metadata_of(document: Any) -> Metadata:
    def field(key: bytes) -> str | None:
        words = text_from(partial(pdfium.FPDF_GetMetaText, document, key))[:1000].split()
        text = " ".join(map(as_typed, words))
        if text.lower() in _PLACEHOLDERS:
            return None
        return text or None

    return Metadata(title=field(b"Title"), author=field(b"Author"), description=field(b"Subject"))


def _laid_out(pdf_pages: list[PdfPage], bookmarks: Sequence[Bookmark], *, whole_page: bool) -> _LaidOut:
    lines_by_page = [_lines_of(pdf_page, pdf_page.turn) for pdf_page in pdf_pages]
    size = _size_of_body_text(lines_by_page)
    running: set[Line] = set()
    if not whole_page:
        boxes = [pdf_page.box for pdf_page in pdf_pages]
        running = running_lines(list(zip(boxes, lines_by_page, strict=True)), size)

    columns = []  # of each page
    for pdf_page, lines in zip(pdf_pages, lines_by_page, strict=True):
        groups = [[line for line in lines if line not in running]]
        # What is turned another way, such as a stamp up the margin, comes after the rest.
        groups += (_lines_of(pdf_page, turn) for turn in range(4) if turn != pdf_page.turn)
        columns.append(
            [with_aligned_tables(column, pdf_page.rules) for group in groups for column in columns_of(group)]
        )

    pitch = line_pitch(list(chain.from_iterable(columns)), size)
    blocks = []
    for number, columns_of_page in enumerate(columns):
        blocks.append([block for column in columns_of_page for block in blocks_of(column, number, pitch)])
    mark_headings(blocks, bookmarks, size)
    joiner = Joiner([line.text for lines in lines_by_page for line in lines])
    return _LaidOut(blocks, joiner, omitted=sum(len(line.plain) for line in running))


def _lines_of(pdf_page: PdfPage, turn: int) -> list[Line]:
    return lines_of(fragment for fragment in pdf_page.fragments if fragment.turn == turn)


def _size_of_body_text(lines_by_page: list[list[Line]]) -> float:
    sizes = Counter[float]()
    for line in islice(chain.from_iterable(lines_by_page), 0, None, 1 + len(lines_by_page) // _SAMPLED_PAGES):
        weight = len(line.text)
        if line.mono < 0.5:  # code is often set smaller, and counts only where there is little else
            weight *= 10
        sizes[round(line.size, 1)] += weight
    return max(sizes, key=sizes.__getitem__, default=10)


def _build(
    builder: DocumentBuilder, pdf_pages: list[PdfPage], pages: list[list[Block]], unread: list[int], *, whole_page: bool
) -> int:
    """A watermark is given once, after its first page's text. Return how many characters its copies have."""
    watermarks, repeated = set[str](), 0
    kept = set(rejoined(list(chain.from_iterable(pages))))
    unread_from = {numbers[0]: numbers for numbers in _in_runs(unread)}
    for number, (pdf_page, blocks) in enumerate(zip(pdf_pages, pages, strict=True), 1):
        builder.start_page(number)
        if number in unread_from:
            builder.add_remark(f"[No text could be read on {_pages(unread_from[number])}.]")
        for block in blocks:
            if block in kept:
                builder.add(block)
        for note in pdf_page.notes:
            builder.add_note(note)
        for watermark in pdf_page.watermarks:
            if whole_page or watermark not in watermarks:
                builder.add_note(watermark, "Watermark")
                watermarks.add(watermark)
            else:
                repeated += len(watermark)
    return repeated


def _shortfall(unread: list[int], pdf_pages: list[PdfPage]) -> Shortfall | None:
    if not unread:
        return None
    why = f"no text could be read on {_pages(unread)[:200]}, as on a scan or where the file is damaged"
    if find_spec("rapidocr"):
        why += "; a longer timeout may let a scan be recognised"
    else:
        why += "; to read scans, install pinned-http[ocr]"
    with_text = sum(bool(pdf_page.fragments) and not pdf_page.is_unread for pdf_page in pdf_pages)
    if not with_text:
        return Shortfall(Coverage.NOTHING, why)
    if len(unread) >= with_text:
        return Shortfall(Coverage.PART, why)
    return Shortfall(Coverage.MOST, why)


def _pages(numbers: list[int]) -> str:
    """A run of pages is given by its first and its last."""
    if len(numbers) == 1:
        return f"page {numbers[0]}"
    ranges = []
    for run in _in_runs(numbers):
        if len(run) == 1:
            ranges.append(str(run[0]))
        else:
            ranges.append(f"{run[0]}–{run[-1]}")
    return f"pages {', '.join(ranges)}"


def _in_runs(numbers: list[int]) -> list[list[int]]:
    """In a run of numbers, each is as far from its index as the others."""
    runs = groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])
    return [[number for _, number in run] for _, run in runs]
