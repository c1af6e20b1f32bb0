"""What a crawl fetches: a page with all of its links, or a list of pages."""

import re
from dataclasses import dataclass, replace

from msgspec import structs

from pinned_http import URL, Refused

from ..fetch.calls import Call
from ..fetch.steps import anonymous_step, first_step
from ..pages import sitemaps
from ..pages.page import ReadingOptions
from ..reader.reader import Reader
from ..reader.retrieval import fetch_body, fetch_page, require_2xx, require_content
from ..reader.robots import Robots
from ..reader.worker import SITEMAP
from ..rules.credentials import Pairs, overlay
from ..rules.redirects import Step
from ..rules.statuses import require_success
from .bounds import Bounds, as_listed
from .frontier import FrontierEntry
from .jobs import JobOptions, Outcome

_NEXT = re.compile(r'<([^<>]*+)>[^<]{0,200}?\brel="?next\b')


@dataclass(frozen=True, slots=True, repr=False)
class CrawlJob:
    """With `validators`, a page that has not changed gives an outcome with neither a page nor an error."""

    found: FrontierEntry
    bounds: Bounds
    validators: Pairs = ()

    @property
    def url(self) -> str:
        return self.found.url

    async def perform(self, reader: Reader, call: Call, how: JobOptions) -> Outcome:
        call.trail.note(public=self.found.after_public)
        robots, step = Robots(reader), self._step(call)
        last = step

        async def before_hop(call: Call, hop: Step) -> None:
            nonlocal last
            last = hop
            # The start may move, as from http to https, and the crawl moves with it.
            if (
                self.found.depth
                and not self.bounds.holds(hop.url)
                and not (self.found.is_sitemap and hop.url.same_origin(self.bounds.start))
            ):
                raise Refused("it leads out of the crawl", reason="outside_crawl").at(hop.url.origin)
            if how.robots:
                await robots.require_allowed(call, hop)

        if self.found.is_sitemap:
            body = await fetch_body(call, step, max_bytes=sitemaps.MAX_BYTES, before_hop=before_hop)
            require_success(body.status, body.url.origin, body.headers)
            listed = await reader.perform(call, SITEMAP, body.content)
            pages, more = (_absolute(call, texts, body.url) for texts in (listed.pages, listed.sitemaps))
            return Outcome(links=pages, sitemaps=more)
        found = await fetch_page(reader, call, step, ReadingOptions(how.max_bytes, all_links=True), before_hop)
        page = structs.replace(found.page, trace=call.trace())
        header = found.headers.get("link", "")
        links = *found.found.all_links, *_absolute(call, tuple(_NEXT.findall(header)), last.url)

        unchanged = page.status_code == 304 and self.validators
        if not unchanged:
            require_2xx(page, found.headers)
            require_content(page)
        leave = await robots.ask(call, last) if how.robots else None
        return Outcome(
            None if unchanged else page, links=links, delay=leave.delay if leave else 0,
            sitemaps=_absolute(call, leave.sitemaps, last.url) if leave and not self.found.depth else (),
        )  # fmt: skip

    def _step(self, call: Call) -> Step:
        """The start's credentials go to its own origin, and to no other that the crawl includes."""
        url, start = URL.parse(self.url), self.bounds.start
        own = replace(url, username=start.username, password=start.password)
        step = first_step(call, "GET", own) if url.same_origin(start) else anonymous_step(call, url)
        return step._replace(headers=overlay(step.headers, self.validators))


def _absolute(call: Call, texts: tuple[str, ...], base: URL) -> tuple[str, ...]:
    return tuple(str(url) for text in texts if (url := as_listed(text, base)) and not call.secrets.finds(text))
