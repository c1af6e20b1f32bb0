"""A whole PDF to a `Page`."""

from collections import Counter
from contextlib import closing
from functools import partial
from importlib.metadata import version
from itertools import chain, islice
from typing import Any

import pypdfium2

from pinned_http import ResponseFormat, __version__

from ..document.body import Body
from ..document.links import Resolver
from ..document.reading import Link, Metadata, Method
from ..page import Extracted, Page
from ..verdicts.judge import Seen, judge
from ..verdicts.verdict import Verdict, VerdictKind
from .aligned_tables import with_aligned_tables
from .annotations import Targets
from .blocks import Block, blocks_of, line_pitch, rejoined
from .columns import columns_of
from .fragments import Row, rows_of
from .headings import Bookmark, bookmarks_of, mark_headings
from .margins import running_lines
from .native import pdfium, text_from
from .pages import MAX_CHARACTERS as MAX_ON_A_PAGE
from .pages import Sheet, sheet_at
from .spelling import Joiner, typed
from .words import WordReader
from .writer import Writer, in_ranges

MAX_PAGES, MAX_CHARACTERS = 5000, 8 * 1024 * 1024
_PLACEHOLDERS = ("untitled", "unknown", "anonymous", "(anonymous)", "unspecified", "(unspecified)", "about:blank")
ENGINE = f"pypdfium2 {version('pypdfium2')}; pinned-http {__version__}"


def read(body: Body) -> Extracted:
    with closing(_opened(body.content)) as document:
        targets, reader, sheets, room = Targets(document.raw), WordReader(), list[Sheet](), MAX_CHARACTERS
        while len(sheets) < min(len(document), MAX_PAGES) and room > 0:
            sheets.append(sheet_at(document.raw, len(sheets), reader, targets, room))
            room -= sheets[-1].characters
        cut = room < 0 or len(sheets) < len(document) or any(each.characters > MAX_ON_A_PAGE for each in sheets)
        bookmarks, facts = list(bookmarks_of(document.raw)), _metadata(document.raw)
    pages, joiner, omitted = _laid_out(sheets, bookmarks, whole_page=body.reading.whole_page)
    resolver = Resolver(body.location, None)
    writer = Writer(joiner, resolver, {mark: target for target, mark in targets.marks.items()}, body.reading.links)
    unread = [number for number, sheet in enumerate(sheets, 1) if sheet.is_unread]
    starts = _write(writer, sheets, pages)
    title = facts.title or next((heading.text for heading in writer.outline[:1] if heading.anchor == "page=1"), None)
    page = Page(
        url=body.url, markdown=writer.markdown, method=Method.PDF_TEXT, engine=ENGINE, title=title, metadata=facts,
        links=tuple(Link(*pair) for pair in writer.links.items()), outline=tuple(writer.outline), truncated=cut,
        verdict=_verdict(body, writer.markdown, unread, sheets), page_starts=starts, unread_pages=tuple(unread),
        omitted=omitted, hidden=sum(sheet.hidden for sheet in sheets),
    )  # fmt: skip
    anchors = {f"page={number}": start for number, start in enumerate(starts, 1)}
    hrefs = tuple(target for target in targets.marks if target[0] != "#") if body.reading.all_links else ()
    return Extracted(page, anchors, references=tuple(resolver.marked), all_hrefs=hrefs)


def _opened(content: bytes) -> Any:
    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        causes = {
            pdfium.FPDF_ERR_PASSWORD: "needs a password",
            pdfium.FPDF_ERR_SECURITY: "is locked for another reader",
        }
        raise ResponseFormat(f"the PDF {causes.get(error.err_code, 'is damaged')}", reason="unreadable_pdf") from None


def _metadata(document: Any) -> Metadata:
    title, author, subject = (
        " ".join(map(typed, text_from(partial(pdfium.FPDF_GetMetaText, document, key))[:1000].split())) or None
        for key in (b"Title", b"Author", b"Subject")
    )
    title, author = (None if (it or "").lower() in _PLACEHOLDERS else it for it in (title, author))
    subject = None if (subject or "").lower() in _PLACEHOLDERS else subject
    return Metadata(title, author, description=subject)


def _laid_out(
    sheets: list[Sheet], bookmarks: list[Bookmark], *, whole_page: bool
) -> tuple[list[list[Block]], Joiner, int]:
    """Return each page's blocks, a joiner for their lines, and how many characters the running heads had."""
    lines = [rows_of(each for each in sheet.fragments if each.turn == sheet.turn) for sheet in sheets]
    sizes = Counter[float]()
    for row in islice(chain.from_iterable(lines), 0, None, 1 + len(sheets) // 30):  # a sample, of a long document
        sizes[round(row.size, 1)] += len(row.text) * (10 if row.mono < 0.5 else 1)
    size = max(sizes, key=sizes.__getitem__, default=10)
    running = (
        set[Row]()
        if whole_page
        else running_lines([(it.box, rows) for it, rows in zip(sheets, lines, strict=True)], size)
    )
    columns = []
    for sheet, rows in zip(sheets, lines, strict=True):
        # What is turned another way, such as a stamp up the margin, comes after the rest.
        others = (rows_of(it for it in sheet.fragments if it.turn == turn) for turn in range(4) if turn != sheet.turn)
        every = ([row for row in rows if row not in running], *others)
        columns.append([with_aligned_tables(column) for some in every for column in columns_of(some)])
    pitch = line_pitch([column for page in columns for column in page], size)
    pages = [
        [block for rows in page for block in blocks_of(rows, number, pitch)] for number, page in enumerate(columns)
    ]
    mark_headings(pages, bookmarks, size)
    return pages, Joiner([row.text for rows in lines for row in rows]), sum(len(row.plain) for row in running)


def _write(writer: Writer, sheets: list[Sheet], pages: list[list[Block]]) -> tuple[int, ...]:
    """Return where each page starts. One that is wholly a part of an earlier paragraph starts where the next does."""
    kept, starts = set(rejoined([block for blocks in pages for block in blocks])), []
    for number, (sheet, blocks) in enumerate(zip(sheets, pages, strict=True)):
        starts.append(writer.next_offset)
        if sheet.is_unread and not (number and sheets[number - 1].is_unread):
            end = next((at for at in range(number, len(sheets)) if not sheets[at].is_unread), len(sheets))
            writer.put(f"[No text could be read on {_pages(list(range(number + 1, end + 1)))}.]")
        for block in filter(kept.__contains__, blocks):
            writer.add(block)
        for note in sheet.notes:
            writer.put(f"> Note: {writer.inline(note)}")
    markdown = writer.markdown  # an item of a list follows the last with no blank line
    return tuple(markdown.rfind("\n", 0, start) + 1 if start < len(markdown) else len(markdown) for start in starts)


def _verdict(body: Body, markdown: str, unread: list[int], sheets: list[Sheet]) -> Verdict:
    if not (verdict := judge(body.status, body.headers, Seen(markdown))).ok or not unread:
        return verdict
    with_text = sum(bool(sheet.fragments) and not sheet.is_unread for sheet in sheets)
    kind = VerdictKind.EMPTY if not with_text else VerdictKind.PARTIAL if len(unread) >= with_text else VerdictKind.OK
    return Verdict(
        kind, (f"no text could be read on {_pages(unread)[:200]}, as on a scan or where the file is damaged",)
    )


def _pages(numbers: list[int]) -> str:
    return f"page{'s' * (len(numbers) > 1)} {in_ranges(numbers)}"
