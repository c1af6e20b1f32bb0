"""What a crawl fetches: a page with all of its links, or a list of pages."""

import re
from dataclasses import dataclass, replace

from msgspec import structs

from pinned_http import URL, Refused

from ..fetch.calls import Call
from ..fetch.steps import anonymous_step, first_step
from ..pages import sitemaps
from ..pages.links import resolved
from ..reader.reader import Reader
from ..reader.retrieval import fetch_body, fetch_page
from ..reader.robots import Robots
from ..reader.worker import SITEMAP
from ..rules.bounds import Bounds, all_listed, as_listed
from ..rules.credentials import Pairs, overlay
from ..rules.redirects import Step, keeps_credentials
from .frontier import FrontierEntry
from .jobs import JobOptions, Leads, Outcome

_NEXT = re.compile(r'<([^<>]*+)>[^<]{0,200}?\brel="?next\b')


@dataclass(frozen=True, slots=True, repr=False)
class CrawlJob:
    """With `validators`, a page that has not changed gives an outcome with neither a page nor an error."""

    found: FrontierEntry
    bounds: Bounds
    validators: Pairs = ()

    @property
    def url(self) -> str:
        return str(self.found.url)

    async def perform(self, reader: Reader, call: Call, how: JobOptions) -> Outcome:
        call.trail.note(public=self.found.after_public)
        robots, step = Robots(reader), self._step(call)

        async def before_hop(call: Call, hop: Step) -> None:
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
            got = await fetch_body(call, step, max_bytes=sitemaps.MAX_BYTES, before_hop=before_hop)
            got.require_2xx()
            listed = await reader.perform(call, SITEMAP, got.content)
            pages, more = [await _absolute(call, hrefs, got.url) for hrefs in (listed.pages, listed.sitemaps)]
            return Outcome(leads=Leads(got.url, pages, more))
        fetched = await fetch_page(reader, call, step, structs.replace(how.plan.reading, all_links=True), before_hop)
        unchanged = fetched.page.status_code == 304 and self.validators
        if not unchanged:
            fetched.require_2xx()
            fetched.require_content()
        following = await _absolute(call, tuple(_NEXT.findall(fetched.headers.get("link", ""))), fetched.url)
        maps = await _absolute(call, () if self.found.depth else robots.latest.sitemaps, fetched.url)
        leads = Leads(as_listed(fetched.url), all_listed((*fetched.links, *following)), maps)
        page = None if unchanged else structs.replace(fetched.page, trace=call.trace())
        return Outcome(page, leads=leads, delay=robots.latest.delay)

    def _step(self, call: Call) -> Step:
        """The start's credentials go to its own origin, and to no other that the crawl includes or moves to."""
        url, home = self.found.url, self.bounds.home
        own = replace(url, username=home.username, password=home.password)
        step = first_step(call, "GET", own) if keeps_credentials(home, url) else anonymous_step(call, url)
        return step._replace(headers=overlay(step.headers, self.validators))


async def _absolute(call: Call, hrefs: tuple[str, ...], base: URL) -> tuple[URL, ...]:
    return all_listed(await call.runtime.driver.offload(resolved, hrefs, base, None, call.deadline)) if hrefs else ()
