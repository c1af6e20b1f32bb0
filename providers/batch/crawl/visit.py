"""One URL of a crawl, followed through its redirects to its end."""

import re
from dataclasses import replace
from typing import NamedTuple

from pinned_http import URL, Error, Refused

from ...fetch.calls import Call
from ...pages.document.links import resolved
from ...pages.document.media import Kind, kind_of
from ...pages.document.reading import Method
from ...reader.attempts import Attempts
from ...reader.reader import Reader
from ...reader.received import Fetched
from ...reader.retrieval import fetch_body
from ...reader.robots import Robots
from ...reader.site_lists import step_within
from ...rules import aliases
from ...rules.bounds import NOT_A_PAGE, OUTSIDE, Bounds, all_listed, as_listed
from ...rules.credentials import Pairs, overlay
from ...rules.redirects import Step
from ..jobs import JobOptions
from .outcome import Discovery, RouteStep

_NEXT_IN_LINK_HEADER = re.compile(r'<([^<>]*+)>[^<]{0,200}?\brel="?next\b')
_SNIFFED_BYTES = 1024


class SavedPage(NamedTuple):
    """The page that a URL gave last time. The validators are sent to this URL and to no other."""

    url: URL
    validators: Pairs = ()
    title: str | None = None  # as it was shown, if the page has a file


class Visit:
    """What it met on the way is kept, even if it fails."""

    def __init__(
        self,
        reader: Reader,
        call: Call,
        options: JobOptions,
        bounds: Bounds,
        *,
        is_start: bool,
        saved: SavedPage | None = None,
    ) -> None:
        self.call = call
        self.robots = Robots(reader)
        self.asked_if_changed = False  # in the last request
        self._reader = reader
        self._options = options
        self._bounds = bounds
        self._is_start = is_start
        self._saved = saved
        self._route: list[RouteStep] = []
        self._in_the_page = Discovery(route=())

    def another(self) -> "Visit":
        """Return a visit for another URL, as part of the same call. It sends no validators."""
        return Visit(self._reader, self.call, self._options, self._bounds, is_start=self._is_start)

    def discovery(self, url: URL) -> Discovery:
        """`url` is the one that was asked for. It is the whole route if no request was made."""
        route = tuple(self._route) or (RouteStep(url),)
        return self._in_the_page._replace(route=route)

    async def require_html(self, url: URL) -> None:
        """Look at the first bytes alone, so that a download is not fetched whole."""
        step = step_within(self.call, self._bounds, url)
        start = await fetch_body(self.call, step, max_bytes=_SNIFFED_BYTES, before_hop=self._before_hop)
        start.require_2xx()
        if kind_of(start.headers.get("content-type", ""), start.content) is not Kind.HTML and not start.cut:
            raise Refused("it is a file, and not a page", reason=NOT_A_PAGE).at(start.url.origin)
        self._route.clear()

    async def read(self, url: URL, *, variants: bool = False) -> Fetched:
        plan = self._options.plan
        plan = plan._replace(reading=replace(plan.reading, all_links=True), try_variants=variants and plan.try_variants)
        attempts = Attempts(self._reader, self.call, plan, before_hop=self._before_hop)
        fetched = await attempts.fetch(step_within(self.call, self._bounds, url))
        # This comes before the check below, because a page of nothing but a menu still leads on.
        if not (fetched.cut or fetched.page.verdict.turned_away):
            self._in_the_page = await self.call.runtime.driver.offload(self._discover, fetched)
        fetched.require_whole()
        return fetched

    async def try_to_read(self, url: URL) -> Fetched | Error:
        try:
            return await self.read(url)
        except Error as error:
            self.call.report(error)
            return error

    def _discover(self, fetched: Fetched) -> Discovery:
        page = fetched.real or fetched.page
        url = as_listed(fetched.url)
        references = tuple(_NEXT_IN_LINK_HEADER.findall(fetched.headers.get("link", "")))
        next_pages = resolved(references, url, None, self.call.deadline)
        links = all_listed((*fetched.links, *next_pages))
        if self._options.plan.render == "never" and page.renderer is None:  # only a script tells routes apart
            links = all_listed(replace(link, fragment=None) for link in links)
        likeness = None
        if page.verdict.ok and not page.truncated and page.method is not Method.DESCRIPTION:
            likeness = aliases.likeness(url, page.title, page.markdown)
        return Discovery(
            route=(),
            links=links,
            likeness=likeness,
            is_source=page.method is Method.VERBATIM and url.path.endswith(".md"),
            styles_to_retry=fetched.styles_to_retry,
        )

    async def _before_hop(self, call: Call, hop: Step) -> Step:
        url = as_listed(hop.url)
        self.asked_if_changed = False
        self._route.append(RouteStep(url, hop.temporary))
        was_redirected = len(self._route) > 1
        # The start may move, as from http to https, and the crawl moves with it.
        if was_redirected and not self._is_start and not self._bounds.holds(self._bounds.upgraded(url)):
            raise Refused("it leads out of the crawl", reason=OUTSIDE).at(url.origin)
        if self._options.robots:
            await self.robots.require_allowed(call, hop)
        if self._saved and self._saved.url == url and self._saved.validators:
            self.asked_if_changed = True
            return hop._replace(headers=overlay(hop.headers, self._saved.validators))
        return hop
