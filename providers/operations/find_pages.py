"""`find_pages`: which of a site's pages are about some words, by its lists and links, in a handful of requests."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Annotated, NamedTuple

import msgspec

from pinned_http import URL, Deadline, Error, Refused, Timeout

from ..fetch.calls import Call
from ..pages.document.body import ReadingOptions
from ..pages.document.links import resolved
from ..pages.document.reading import HTML_METHODS
from ..pages.markdown.links import links_in
from ..pages.markdown.scanner import FEW_STEPS
from ..pages.markdown.sections import url_at
from ..pages.site.ranking import Mention, best_mentions
from ..reader.reader import Reader
from ..reader.retrieval import fetch_page
from ..reader.robots import Robots
from ..reader.site_lists import site_list, step_within
from ..rules import aliases
from ..rules.bounds import Bounds, as_listed
from ..rules.suffixes import may_be_a_page
from .inputs import Input
from .parts import KEEP_SECONDS, MAX_URL

MAX_LISTS, MAX_CONTENTS, MAX_BEST = 7, 1, 2  # robots.txt is one of the lists
_MAX_MENTIONS, _LONGEST_TITLE = 20_000, 300  # from each source
_OUTSIDE_THE_FOLDER = 0.5
_CONTENTS = re.compile(r"(?i)\b(table of )?contents\b|\btoc\b|\bsite ?map\b|\ball (pages|topics|docs)\b")


class FindInput(Input):
    url: str
    words: Annotated[str, msgspec.Meta(max_length=1000)]
    limit: Annotated[int, msgspec.Meta(ge=1, le=50)] = 10


class FoundPage(msgspec.Struct):
    url: str
    title: str


class FindOutput(msgspec.Struct):
    """`searched` is how many pages were ranked. `warnings` name what could not be read."""

    url: str
    pages: list[FoundPage]
    searched: int
    warnings: list[str]


class _Source(NamedTuple):
    """What one page or list says. The URLs are real, and as text they are cheap to keep."""

    url: URL
    mentions: tuple[tuple[str, str], ...] = ()  # each URL, and its text
    lists: tuple[URL, ...] = ()
    fault: str | None = None
    unread_styles: tuple[str, ...] = ()  # as they are shown


async def find_pages(reader: Reader, call: Call, given: FindInput) -> FindOutput:
    if not re.search(r"\w", given.words):
        raise Refused("invalid input: words has no word in it", reason="invalid_input")
    home = call.parse(given.url)
    search = _Search(reader, call, Bounds(home, as_listed(home)), given.words)
    await search.begin()
    # What comes after the first page is a help, and must not use up the time for the answer.
    whole, call.deadline = call.deadline, Deadline(call.deadline.remaining() * 0.8)
    try:
        await search.go_on()
    finally:
        call.deadline = whole
    return await call.runtime.driver.offload(search.output, given.limit)


class _Search:
    def __init__(self, reader: Reader, call: Call, bounds: Bounds, words: str) -> None:
        self._reader, self._call, self._bounds, self._words = reader, call, bounds, words
        self._robots = not call.settings.ignore_robots
        self._mentions: list[Mention] = []
        self._asked: set[URL] = {bounds.start}
        self._warnings: list[str] = []

    async def begin(self) -> None:
        start = await self._kept(self._page, self._bounds.start)
        self._bounds = replace(self._bounds, start=start.url)
        self._take(start)

    async def go_on(self) -> None:
        contents = [each.page for each in self._mentions if not each.fragment and _CONTENTS.search(each.text)]
        for page in list(dict.fromkeys(contents))[:MAX_CONTENTS]:
            await self._try(self._page, URL.parse(page), expected=True)
        robots, *usual = self._bounds.usual_lists()
        named = list(await self._try(self._list, robots, expected=False))
        # Where robots.txt names the sitemaps, there is no need to guess them.
        waiting = [(url, False) for url in usual if not (named and url.path.endswith(".xml"))]
        waiting += [(url, True) for url in named]
        for _ in range(MAX_LISTS - 1):
            if waiting:
                url, expected = waiting.pop(0)
                more = await self._try(self._list, url, expected=expected)
                waiting += [(each, True) for each in sorted(more, key=self._promise)]
        if waiting:
            self._warnings.append(f"{len(waiting)} more sitemaps were not read")
        try:
            best = await self._call.runtime.driver.offload(
                best_mentions, self._mentions, self._words, self._call.deadline
            )
        except Timeout:
            return
        # With nothing to go on, the pages that the first one links to first are the likeliest to list more.
        for url in self._unread(best) or self._unread(self._mentions):
            await self._try(self._page, url, expected=bool(best))

    def _unread(self, mentions: list[Mention]) -> list[URL]:
        pages = map(URL.parse, dict.fromkeys(each.page for each in mentions))
        return list(islice((url for url in pages if url not in self._asked), MAX_BEST))

    def output(self, limit: int) -> FindOutput:
        call, shown = self._call, self._mentions
        if secrets := call.secrets:  # or the words could be used to guess at a secret
            shown = [
                Mention(secrets.url(page), secrets.text(fragment), secrets.text(text), weight)
                for page, fragment, text, weight in shown
                if call.deadline.remaining()
            ]
        pages: dict[str, FoundPage] = {}
        for each in best_mentions(shown, self._words, call.deadline):
            if len(url := each.page + f"#{each.fragment}" * bool(each.fragment)) <= MAX_URL and len(pages) < limit:
                pages.setdefault(aliases.stem(each.page), FoundPage(url, each.text[:_LONGEST_TITLE]))
        searched, warnings = len({each.page for each in self._mentions}), list(map(secrets.text, self._warnings))
        return FindOutput(secrets.url(self._bounds.start)[:MAX_URL], list(pages.values()), searched, warnings)

    async def _try(self, read: Callable[[URL], Awaitable[_Source]], url: URL, *, expected: bool) -> tuple[URL, ...]:
        """Return the lists that it names."""
        if url in self._asked:
            return ()
        self._asked.add(url)
        try:
            source = await self._kept(read, url)
        except Error as error:
            self._call.report(error)
            if error.reason == "audit_unwritable":
                raise
            source = _Source(url, fault=error.problem if expected or error.retryable else None)
        self._take(source)
        return source.lists

    async def _kept(self, read: Callable[[URL], Awaitable[_Source]], url: URL) -> _Source:
        key = "find_pages", replace(self._bounds.home, fragment=None).href, str(url)
        return await self._reader.kept.get(
            self._call, key, partial(read, url), lambda got: KEEP_SECONDS * (not got.fault)
        )

    def _take(self, source: _Source) -> None:
        start, folder = self._bounds.start, self._bounds.start.origin + self._bounds.folder
        self._asked.add(source.url)
        for url, text in source.mentions:
            page, _, fragment = url.partition("#")
            if page.startswith(f"{start.origin}/"):
                self._mentions.append(
                    Mention(page, fragment, text, 1 if page.startswith(folder) else _OUTSIDE_THE_FOLDER)
                )
        if source.fault:
            self._warnings.append(f"{self._call.secrets.url(source.url)[:200]} was not read in full: {source.fault}")
        if source.unread_styles:
            names = " ".join(url[:200] for url in source.unread_styles[:3])
            warning = f"hidden text may remain, because style sheets were not applied: {names}"
            if warning not in self._warnings:  # a site's pages share their sheets
                self._warnings.append(warning)

    def _promise(self, url: URL) -> tuple[bool, bool]:
        """Sitemaps for the folder come first, and then those that are named for one of the words."""
        words = re.findall(r"\w{3,}", f"{self._bounds.folder} {self._words}".lower())
        return not url.path.startswith(self._bounds.folder), not any(word in url.path.lower() for word in words)

    async def _list(self, url: URL) -> _Source:
        site = replace(self._bounds, include=("/",))
        try:
            got = await site_list(self._reader, self._call, site, url, robots=self._robots, wanted=_MAX_MENTIONS // 2)
        except Error as error:
            if error.retryable or url not in self._bounds.usual_lists():
                raise
            self._call.report(error)
            return _Source(url)  # that it is not there is worth keeping too
        mentions = await self._call.runtime.driver.offload(self._usable, list(got.pages.items()), self._bounds)
        return _Source(url, mentions, tuple(got.lists), got.fault.problem if got.fault else None)

    async def _page(self, url: URL) -> _Source:
        call, before_hop = self._call, Robots(self._reader).require_allowed if self._robots else None
        reading = ReadingOptions(whole_page=True, read_documents=False)
        fetched = await fetch_page(self._reader, call, step_within(call, self._bounds, url), reading, before_hop)
        fetched.require_2xx()
        fetched.require_content()
        page, final = fetched.real or fetched.page, as_listed(fetched.url)

        def mentions() -> tuple[tuple[str, str], ...]:
            links = page.links if page.method in HTML_METHODS else links_in(_out_of_its_fence(page.markdown), FEW_STEPS)
            said = [("", page.title or ""), *((link.url, link.text) for link in islice(links, _MAX_MENTIONS))]
            said += [(url_at("", [heading]), heading.text) for heading in page.outline if heading.anchor]
            urls = resolved(tuple(href for href, _ in said), final, None, call.deadline)
            pairs = [(each, text) for each, (_, text) in zip(urls, said, strict=True) if each]
            return self._usable(pairs, replace(self._bounds, start=final))

        fault = "it was cut off, or is past the size limit" if page.truncated else None
        fault = fault or (None if page.verdict.ok or page.links else page.verdict.explain())
        return _Source(
            final, await call.runtime.driver.offload(mentions), fault=fault, unread_styles=fetched.page.unread_styles
        )

    @staticmethod
    def _usable(pairs: list[tuple[URL, str]], bounds: Bounds) -> tuple[tuple[str, str], ...]:
        plain = ((bounds.upgraded(aliases.without(url.without_userinfo())), text) for url, text in pairs)
        return tuple((str(url), text) for url, text in plain if may_be_a_page(url))


def _out_of_its_fence(text: str) -> str:
    """A list of links that is served as plain text has been fenced."""
    fence, _, rest = text.partition("\n")
    if fence.startswith("```") and rest.endswith(f"\n{fence}") and rest.count(fence) == 1:
        return rest.removesuffix(fence)
    return text
