"""`find_pages`: which of a site's pages are about some words, in a handful of requests.

A mirror of the site answers alone. Otherwise the site's lists, its links and its own search index say which pages are
likely, and the best few are read, to see what they say.
"""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Annotated, NamedTuple

import msgspec

from pinned_http import URL, Deadline, Error, Failed, Refused, Timeout

from ..fetch.calls import Call
from ..pages.document.body import ReadingOptions
from ..pages.document.links import resolved
from ..pages.document.media import text_of
from ..pages.document.reading import HTML_METHODS
from ..pages.markdown.links import links_in
from ..pages.markdown.scanner import FEW_STEPS
from ..pages.markdown.sections import url_at
from ..pages.site.evidence import Evidence, SectionText, sections_in
from ..pages.site.ranking import Mention
from ..pages.site.search_indexes import MAX_BYTES, MKDOCS, SPHINX, Question
from ..reader.reader import Reader
from ..reader.retrieval import fetch_body, fetch_page
from ..reader.robots import Robots
from ..reader.site_lists import site_list, step_within
from ..reader.worker import SEARCH_INDEX
from ..rules import aliases
from ..rules.bounds import Bounds, as_listed
from ..rules.suffixes import may_be_a_page
from .inputs import Input
from .mirrors import mirror_of, searched, shown
from .parts import KEEP_SECONDS, MAX_URL

MAX_LISTS, MAX_CONTENTS, MAX_BEST, MAX_GUESSED = 7, 1, 5, 2  # robots.txt is one of the lists
_MAX_MENTIONS, _LONGEST_TITLE = 20_000, 300  # from each source
_OUTSIDE_THE_FOLDER = 0.5
_WORDS_OF_A_LABEL = 4
_BESIDE_AN_INDEX = re.compile(r"(.*/)(?:genindex|search|py-modindex)(?:\.html|/)")
_CONTENTS = re.compile(r"(?i)\b(table of )?contents\b|\btoc\b|\bsite ?map\b|\ball (pages|topics|docs)\b|^index$")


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
    sections: tuple[SectionText, ...] = ()  # of a page
    search_index: bytes = b""  # of a manual


async def find_pages(reader: Reader, call: Call, given: FindInput) -> FindOutput:
    if not re.search(r"\w", given.words):
        raise Refused("invalid input: words has no word in it", reason="invalid_input")
    home = call.parse(given.url)
    if (from_the_mirror := await _by_the_mirror(call, home, given)) is not None:
        return from_the_mirror
    search = _Search(reader, call, Bounds(home, as_listed(home)), given.words)
    await search.begin()
    # What comes after the first page is a help, and must not use up the time for the answer.
    whole, call.deadline = call.deadline, Deadline(call.deadline.remaining() * 0.8)
    try:
        await search.go_on()
    finally:
        call.deadline = whole
    return await call.runtime.driver.offload(search.output, given.limit)


async def _by_the_mirror(call: Call, home: URL, given: FindInput) -> FindOutput | None:
    mirror, start = mirror_of(call), as_listed(home)
    if mirror is None:
        return None
    for folder in dict.fromkeys([start.path.rstrip("/") + "/", Bounds(home, start).folder]):
        found = await searched(call, partial(mirror.best_pages, given.words, given.limit, start.origin + folder))
        if found is not None:
            best = [each for each in shown(call, found.chunks) if len(each.url) <= MAX_URL]
            pages = [FoundPage(each.url, (each.headings or [each.title or ""])[-1][:_LONGEST_TITLE]) for each in best]
            return FindOutput(call.secrets.url(start)[:MAX_URL], pages, found.searched, [])
    return None


class _Search:
    def __init__(self, reader: Reader, call: Call, bounds: Bounds, words: str) -> None:
        self._reader, self._call, self._bounds, self._words = reader, call, bounds, words
        self._robots = not call.settings.ignore_robots
        self._mentions: list[Mention] = []
        self._asked: set[URL] = {bounds.start}
        self._warnings: list[str] = []
        self._evidence = Evidence(words)

    async def begin(self) -> None:
        start = await self._kept(self._page, self._bounds.start)
        self._bounds = self._bounds.begun_at(start.url, (URL.parse(url) for url, _ in start.mentions))
        self._take(start)

    async def go_on(self) -> None:
        if not await self._ask_its_index():
            await self._read_its_lists()
        with suppress(Timeout):
            if not self._unread(await self._best(), 1):
                # With nothing to go on, the pages that the first one links to first are the likeliest to list more.
                for url in self._unread(self._mentions, MAX_GUESSED):
                    await self._try(self._page, url, expected=False)
            # A chapter's page lists its sections, so what one page says decides which is read next.
            for _ in range(MAX_BEST):
                for url in self._unread(await self._best(), 1):
                    await self._try(self._page, url, expected=True)

    async def _best(self) -> list[Mention]:
        return await self._call.runtime.driver.offload(self._evidence.best, self._mentions, self._call.deadline)

    async def _ask_its_index(self) -> bool:
        """Return whether it has one. Each page of such a manual links to its root's search page, or to its root."""
        start, folder = self._bounds.start, self._bounds.start.origin + self._bounds.folder
        pages = [each.page for each in self._mentions]
        roots = (beside[1] for beside in map(_BESIDE_AN_INDEX.fullmatch, pages) if beside)
        root = next((each for each in roots if folder.startswith(each)), folder)
        for name in (SPHINX, MKDOCS):
            content = (
                await self._try(self._index, URL.parse(name, URL.parse(root, start)), expected=False)
            ).search_index
            if not content:
                continue
            try:
                answer = await self._reader.perform(self._call, SEARCH_INDEX, Question(content, self._words))
            except Failed as error:
                self._warnings.append(f"its search index was not read: {error.problem}")
                continue
            # Sphinx writes each page either as a file or as a folder.
            ending = "" if name == MKDOCS else ".html" if any(page.endswith(".html") for page in pages) else "/"
            found = [(url, each) for each in answer.pages if (url := _page_at(root, each.location, ending))]
            self._evidence.add_index(found, answer.rarities, answer.searched, folder)
            if answer.searched:
                return True
        return False

    async def _read_its_lists(self) -> None:
        # "Initial contents of the catalogs" is a chapter. A link to a list of pages says little else.
        contents = [
            each.page
            for each in sorted(self._mentions, key=lambda each: len(each.text))
            if not each.fragment and len(each.text.split()) <= _WORDS_OF_A_LABEL and _CONTENTS.search(each.text)
        ]
        for page in list(dict.fromkeys(contents))[:MAX_CONTENTS]:
            await self._try(self._page, URL.parse(page), expected=True)
        robots, *usual = self._bounds.usual_lists()
        named = list((await self._try(self._list, robots, expected=False)).lists)
        # Where robots.txt names the sitemaps, there is no need to guess them.
        waiting = [(url, False) for url in usual if not (named and url.path.endswith(".xml"))]
        waiting += [(url, True) for url in named]
        for _ in range(MAX_LISTS - 1):
            if waiting:
                url, expected = waiting.pop(0)
                more = (await self._try(self._list, url, expected=expected)).lists
                waiting += [(each, True) for each in sorted(more, key=self._promise)]
        if waiting:
            self._warnings.append(f"{len(waiting)} more sitemaps were not read")

    def _unread(self, mentions: list[Mention], most: int) -> list[URL]:
        pages = map(URL.parse, dict.fromkeys(each.page for each in mentions))
        return list(islice((url for url in pages if url not in self._asked), most))

    def output(self, limit: int) -> FindOutput:
        call, mentions = self._call, self._mentions
        if secrets := call.secrets:  # or the words could be used to guess at a secret
            mentions = [
                Mention(secrets.url(page), secrets.text(fragment), secrets.text(text), weight)
                for page, fragment, text, weight in mentions
                if call.deadline.remaining()
            ]
        pages: dict[str, FoundPage] = {}
        for each in self._evidence.best(mentions, call.deadline, secrets.url):
            url = secrets.url(each.page + f"#{each.fragment}" * bool(each.fragment))
            if len(url) <= MAX_URL and len(pages) < limit:
                pages.setdefault(aliases.stem(each.page), FoundPage(url, each.text[:_LONGEST_TITLE]))
        ranked = max(len({each.page for each in self._mentions}), self._evidence.searched)
        warnings = list(map(secrets.text, self._warnings))
        return FindOutput(secrets.url(self._bounds.start)[:MAX_URL], list(pages.values()), ranked, warnings)

    async def _try(self, read: Callable[[URL], Awaitable[_Source]], url: URL, *, expected: bool) -> _Source:
        if url in self._asked:
            return _Source(url)
        self._asked.add(url)
        try:
            source = await self._kept(read, url)
        except Error as error:
            self._call.report(error)
            if error.reason == "audit_unwritable":
                raise
            source = _Source(url, fault=error.problem if expected or error.retryable else None)
        self._take(source)
        return source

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
        if source.sections and source.url.same_origin(start):
            self._evidence.add_text(str(source.url), source.sections)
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

    async def _index(self, url: URL) -> _Source:
        call, before_hop = self._call, Robots(self._reader).require_allowed if self._robots else None
        try:
            got = await fetch_body(
                call, step_within(call, self._bounds, url), max_bytes=MAX_BYTES, before_hop=before_hop
            )
            got.require_2xx()
        except Error as error:
            if error.retryable:
                raise
            call.report(error)
            return _Source(url)  # that it is not there is worth keeping too
        if got.truncated or not got.content.lstrip().startswith((b"Search.setIndex(", b"{")):
            return _Source(url)
        if not call.secrets:
            return _Source(url, search_index=got.content)
        return _Source(
            url, search_index=(await call.runtime.driver.offload(call.secrets.text, text_of("", got.content))).encode()
        )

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
        offload, as_shown = call.runtime.driver.offload, fetched.page
        own = await offload(sections_in, as_shown.markdown, as_shown.outline, as_shown.title or "")
        return _Source(final, await offload(mentions), (), fault, as_shown.unread_styles, own)

    @staticmethod
    def _usable(pairs: list[tuple[URL, str]], bounds: Bounds) -> tuple[tuple[str, str], ...]:
        plain = ((bounds.upgraded(aliases.without(url.without_userinfo())), text) for url, text in pairs)
        return tuple((str(url), text) for url, text in plain if may_be_a_page(url))


def _page_at(root: str, location: str, ending: str) -> str | None:
    """An index is a stranger's too, so it may name only pages under its root."""
    if ending == "/":
        location = f"/{location}".removesuffix("/index")[1:]
    with suppress(Refused):
        url = str(as_listed(URL.parse(location + ending * bool(location), URL.parse(root))))
        return url if url.startswith(root) else None
    return None


def _out_of_its_fence(text: str) -> str:
    """A list of links that is served as plain text has been fenced."""
    fence, _, rest = text.partition("\n")
    if fence.startswith("```") and rest.endswith(f"\n{fence}") and rest.count(fence) == 1:
        return rest.removesuffix(fence)
    return text
