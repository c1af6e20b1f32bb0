"""The sections of a page's Markdown, and finding one by its name.

An outline has headings, which start with `#` or are underlined, and a manual's entries, such as `zip()`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import quote, unquote

from ...rules.routes import without_anchor
from .elements import UNDERLINE
from .outline import DEEPEST_LEVEL, Heading

_HASH = re.compile(" {0,3}#")
_PDF_PAGE = re.compile(r"(?:^#?|&)(page=\d+)(?:&|$)")  # RFC 8118


@dataclass(frozen=True, slots=True)
class PageText:
    """A page's Markdown, with all that points into it."""

    url: str
    markdown: str
    outline: Sequence[Heading]
    page_starts: Sequence[int] = ()  # of a PDF
    anchors: Mapping[str, int] = field(default_factory=dict)
    is_data: bool = False  # JSON or CSV


class Section(NamedTuple):
    """From one heading to the next, or to the end of a PDF's page. `path` ends in its own heading."""

    start: int
    end: int
    path: tuple[Heading, ...]


def sections(text: str, outline: Sequence[Heading], page_starts: Sequence[int] = ()) -> Iterator[Section]:
    breaks: list[tuple[int, Heading | None]] = [(offset, None) for offset in page_starts if offset < len(text)]
    breaks += [(heading.offset, heading) for heading in outline]
    start = 0
    path: tuple[Heading, ...] = ()
    for offset, heading in sorted(breaks, key=lambda pair: pair[0]):
        if offset > start:
            yield Section(start, offset, path)
        start = offset
        if heading:
            above = [each for each in path if each.level < heading.level]
            path = (*above, heading)
    yield Section(start, len(text), path)


def is_bare(text: str, section: Section) -> bool:
    """Whether it has nothing but its heading."""
    if not section.path or section.path[-1].offset != section.start:
        return False
    return is_one_heading(text[section.start : section.end])


def is_one_heading(text: str) -> bool:
    return "\n" not in UNDERLINE.sub("", text, 1).strip()


def shares_the_next(text: str, section: Section) -> bool:
    """Several entries in a row share the definition that follows the last of them."""
    return is_bare(text, section) and _is_entry(text, section.start) and _is_entry(text, section.end)


def _is_entry(text: str, offset: int) -> bool:
    if offset >= len(text) or _HASH.match(text, offset):
        return False
    line_end = text.find("\n", offset)
    return line_end < 0 or not UNDERLINE.match(text, line_end)


def url_at(url: str, path: Sequence[Heading], page: int = 0) -> str:
    """Return the URL that opens a page at the last of these headings, or at the nearest above it that has an anchor.

    A PDF is opened at `page`.
    """
    url = without_anchor(url)
    if "#" in url:  # its fragment is taken by a route
        return url
    if page:
        return f"{url}#page={page}"
    for heading in reversed(path):
        if heading.anchor:
            return url + "#" + quote(heading.anchor, safe="!$&'*+,;=:@/?", errors="replace")
    return url


def section_of(page: PageText, name: str) -> tuple[int, int] | None:
    """Return the start and the end of the section that has this anchor, or else this heading, whole or in part."""
    name = name.strip()
    pdf_page = _PDF_PAGE.search(name)
    if pdf_page and page.page_starts:
        return _pdf_page(page, pdf_page[1])
    start = _start_by_anchor(page, name)
    if start is None:
        start = _start_by_heading(page, name)
    if start is None:
        return None
    return start, _end_of_section(page, start)


def _pdf_page(page: PageText, anchor: str) -> tuple[int, int] | None:
    start = page.anchors.get(anchor)
    if start is None:
        return None
    later_starts = [offset for offset in page.page_starts if offset > start]
    return start, min(later_starts, default=len(page.markdown))


def _start_by_anchor(page: PageText, name: str) -> int | None:
    anchor = unquote(name.removeprefix("#"))
    # Some sites put a prefix before an author's anchors, and the anchor of `zip()` is `zip`.
    for spelling in (anchor, f"user-content-{anchor}", anchor.partition("(")[0]):
        if spelling and spelling in page.anchors:
            return page.anchors[spelling]
    return None


def _start_by_heading(page: PageText, name: str) -> int | None:
    """The closest kind of match decides, and of those the first in the page."""
    wanted = _folded(name)
    if not wanted:
        return None
    titles = [(_folded(heading.text), heading.offset) for heading in page.outline]
    for title, offset in titles:
        if title == wanted:
            return offset
    for heading in page.outline:
        may_be_an_entry = name.endswith("()") or _is_entry(page.markdown, heading.offset)
        if may_be_an_entry and _ends_in(heading, wanted):
            return heading.offset
    for title, offset in titles:
        if title.startswith(wanted):
            return offset
    for title, offset in titles:
        if wanted in title:
            return offset
    return None


def _ends_in(entry: Heading, wanted: str) -> bool:
    """An entry's name may stand after its module, its class or its type."""
    return any(f" {_folded(name)}".endswith(f" {wanted}") for name in (entry.text, entry.anchor or ""))


def _end_of_section(page: PageText, start: int) -> int:
    """It ends at the next heading that is no deeper than its own. With none of its own, any heading ends it."""
    text = page.markdown
    level = DEEPEST_LEVEL
    for heading in page.outline:
        if heading.offset == start:
            level = heading.level
            break
    remaining = (section for section in sections(text, page.outline) if section.end > start)
    for section, following in pairwise(remaining):
        goes_on = section.start >= start and shares_the_next(text, section)
        if following.path[-1].level <= level and not goes_on:
            return section.end
    return len(text)


def _folded(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))
