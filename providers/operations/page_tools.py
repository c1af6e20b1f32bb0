"""The tools that read a page as Markdown: `read_page` and `fetch`."""

from functools import partial
from typing import Annotated, NamedTuple
from urllib.parse import unquote

import msgspec

from pinned_http import ConfigError, Error, HttpStatus, Refused

from ..fetch.calls import Call
from ..fetch.steps import first_step
from ..pages.document.body import ReadingOptions
from ..pages.document.facts import facts_in
from ..pages.document.reading import Link, Method
from ..pages.markdown.outline import Heading, short_outline
from ..pages.markdown.passages import Passage, as_one_text, best_passages
from ..pages.markdown.sections import PageText, section_of
from ..pages.options import reading_options
from ..pages.page import Extracted, Page, holds_data, much_omitted
from ..pages.verdicts.verdict import Verdict
from ..reader.attempts import Attempts, Plan, Render
from ..reader.reader import Reader
from ..reader.retrieval import fetch_body, fetch_page
from ..reader.robots import Robots
from ..rules.routes import anchor_in
from ..rules.statuses import BODY_CHARACTERS
from .agent_tools import Text, plain_text
from .parts import MAX_CHARACTERS, MAX_URL, Part, Slice, UrlInput, kept, slice_of

FIND_CHARACTERS, FETCH_CHARACTERS = 8000, 5000
_MOST_STYLES, _LONGEST_STYLE = 20, 500  # of the sheets that a reply names
_LONGEST_FIELD = 100

Words = Annotated[str, msgspec.Meta(max_length=1000)]


class PageInput(UrlInput):
    section: Words | None = None
    find: Words | None = None
    links: bool = True
    select: Words | None = None
    whole_page: bool = False
    styles: bool = True
    render: Render = "never"


class FetchInput(UrlInput):
    raw: bool = False


class _PagePart(Part, kw_only=True):
    omitted: int = 0  # only if it is much
    hidden: int = 0
    unread_styles: tuple[str, ...] = ()
    ocr_pages: tuple[int, ...] = ()
    author: str | None = None
    published: str | None = None
    language: str | None = None
    declared: dict[str, str] = msgspec.field(default_factory=dict)  # the page's own claims


class _About(NamedTuple):
    omitted: int = 0
    hidden: int = 0
    unread_styles: tuple[str, ...] = ()
    ocr_pages: tuple[int, ...] = ()
    author: str | None = None
    published: str | None = None
    language: str | None = None
    declared: dict[str, str] = {}  # noqa: RUF012

    @classmethod
    def of(cls, page: Page) -> "_About":
        styles = tuple(url[:_LONGEST_STYLE] for url in page.unread_styles[:_MOST_STYLES])
        said = (page.metadata.author, page.metadata.published, page.metadata.language)
        author, published, language = (text and text[:_LONGEST_FIELD] for text in said)
        facts = facts_in(page.structured)
        return cls(much_omitted(page), page.hidden, styles, page.ocr_pages, author, published, language, facts)


class PageOutput(_PagePart, kw_only=True):
    title: str | None
    verdict: Verdict
    links: list[Link]
    text: str
    outline: tuple[Heading, ...] = ()
    passages: list[Passage] | None = None


class FetchOutput(_PagePart, kw_only=True):
    content_type: str
    converted: bool
    text: str


async def read_page(reader: Reader, call: Call, given: PageInput) -> PageOutput:
    try:
        reading = reading_options(
            {
                "select": given.select or None,
                "links": given.links,
                "whole_page": given.whole_page,
                "styles": given.styles,
            }
        )
    except ConfigError as error:
        raise Refused(f"invalid input: {error.message}", reason="invalid_input") from None

    async def read() -> Extracted:
        attempts = Attempts(reader, call, Plan(reading, render=given.render), any_status=True)
        if isinstance(outcome := await attempts.read(first_step(call, "GET", given.url)), Error):
            raise outcome
        return outcome.shown

    fragment = call.parse(given.url).fragment
    reading_on = bool(given.start_index or given.section or given.find or fragment)
    found = await kept(reader, call, given.url, (reading, given.render), reading_on, read)
    part, passages = await call.runtime.driver.offload(_part_of, found, given, fragment)
    # Links are in the text too, so the list takes only the room that the text leaves.
    page, links, room = found.page, [], MAX_CHARACTERS - len(part.text)
    for link in page.links[:5000] if given.links else ():
        if link.url in part.text and (room := room - len(link.url) - len(link.text) - 25) >= 0:
            links.append(link)
    return PageOutput(
        url=page.url[:MAX_URL], status=page.status_code or 200, title=page.title, verdict=page.verdict, links=links,
        text=part.text, truncated=page.truncated or part.following is not None, next_start_index=part.following,
        total_length=part.total, notice=part.notice, passages=passages,
        **_About.of(page)._asdict(),
        outline=() if part.total is None else short_outline(page.outline),
    )  # fmt: skip


def _part_of(found: Extracted, given: PageInput, fragment: str | None) -> tuple[Slice, list[Passage] | None]:
    text = found.page.markdown
    is_data = holds_data(found.page)
    page = PageText(found.page.url, text, found.page.outline, found.page.page_starts, found.anchors, is_data)
    span = section_of(page, given.section) if given.section else (0, len(text))
    if span is None:
        return Slice(
            "", None, len(text), "no heading or anchor matches section; choose from the outline, or use find"
        ), None
    if given.find and given.find.strip():
        room = min(given.max_length or FIND_CHARACTERS, MAX_CHARACTERS)
        passages = best_passages(page, given.find, max(span[0], given.start_index), span[1], room)
        joined = as_one_text(page, passages, room)
        return Slice(joined, None, len(text), None if passages else "no passage has those words"), passages
    if fragment and unquote(fragment) not in found.anchors:  # an element's id may look like a route
        fragment = anchor_in(fragment)
    if fragment and fragment != "top" and not given.section:
        pointed = section_of(page, fragment)
        if pointed is None and not given.start_index:
            whole = slice_of(text, given, MAX_CHARACTERS, is_data=is_data)
            return whole._replace(notice="the fragment names nothing here, so this is the top"), None
        # An index outside the section asks for the rest of the page.
        if pointed is not None and (not given.start_index or pointed[0] <= given.start_index < pointed[1]):
            part = slice_of(text, given, MAX_CHARACTERS, *pointed, is_data=is_data)
            if part.following is None and pointed[1] < len(text):
                notice = f"this is the fragment's section; for what follows it, use start_index={pointed[1]}"
                part = part._replace(notice=notice)
            return part, None
    return slice_of(text, given, MAX_CHARACTERS, *span, is_data=is_data), None


async def fetch(reader: Reader, call: Call, given: FetchInput) -> FetchOutput:
    async def read() -> tuple[Text, bool, _About, bool]:
        step = first_step(call, "GET", given.url)
        before_hop = None if call.settings.ignore_robots else Robots(reader, strict=True).require_allowed
        try:
            if given.raw:
                got = await plain_text(call, body := await fetch_body(call, step, before_hop=before_hop))
                body.require_2xx()
                return got, False, _About(), True
            page = (
                fetched := await fetch_page(reader, call, step, ReadingOptions(read_documents=False), before_hop)
            ).page
            got = Text(
                page.url[:MAX_URL],
                page.status_code or 200,
                (page.content_type or "")[:200],
                page.markdown,
                page.truncated,
                {},
            )
            fetched.require_2xx()
        except HttpStatus as error:
            error.detail["body"] = got.text[:BODY_CHARACTERS]
            raise
        if converted := page.method not in (Method.VERBATIM, Method.DESCRIPTION):
            fetched.require_content()
        return got, converted, _About.of(page), holds_data(page)

    how, reading_on = ("fetch", given.raw), given.start_index > 0
    got, converted, about, is_data = await kept(reader, call, given.url, how, reading_on, read)
    part = await call.runtime.driver.offload(partial(slice_of, got.text, given, FETCH_CHARACTERS, is_data=is_data))
    return FetchOutput(
        url=got.url, status=got.status, content_type=got.content_type, converted=converted, text=part.text,
        truncated=got.truncated or part.following is not None, next_start_index=part.following,
        total_length=part.total, notice=part.notice, **about._asdict(),
    )  # fmt: skip
