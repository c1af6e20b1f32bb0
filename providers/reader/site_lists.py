"""Fetching what a site says of its own pages: the sitemaps in its robots.txt, and what each list holds."""

from dataclasses import dataclass, field, replace

from pinned_http import URL, Error, Failed, Truncated

from ..fetch.calls import Call
from ..fetch.steps import anonymous_step, first_step
from ..pages.document.links import resolved
from ..pages.site.sitemaps import MAX_BYTES, MAX_URLS, Listing
from ..rules.bounds import Bounds, as_listed
from ..rules.redirects import Step, keeps_credentials
from .reader import Reader
from .retrieval import fetch_body
from .robots import Robots
from .worker import SITEMAP


@dataclass(slots=True, repr=False)
class SiteList:
    """`fault` is set if this is only a part of the list."""

    pages: dict[URL, str] = field(default_factory=dict)  # with their fragments, and what the list says of each
    lists: list[URL] = field(default_factory=list)
    fault: Error | None = None


def step_within(call: Call, bounds: Bounds, url: URL) -> Step:
    """The start's credentials go to its own origin, and to no other that the crawl includes or moves to."""
    home = bounds.home
    if keeps_credentials(home, url):
        return first_step(call, "GET", replace(url, username=home.username, password=home.password))
    return anonymous_step(call, url)


async def site_list(reader: Reader, call: Call, bounds: Bounds, url: URL, *, robots: bool, wanted: int) -> SiteList:
    """Read a list until it has given more than `wanted` pages within the bounds. It may be on any host."""

    async def before_hop(call: Call, hop: Step) -> Step:
        if hop.url.same_origin(bounds.start) or keeps_credentials(bounds.home, hop.url) or bounds.holds(hop.url):
            hop = step_within(call, bounds, hop.url)
        else:
            hop = hop._replace(anonymous=True)
        if robots:
            await Robots(reader).require_allowed(call, hop)
        return hop

    async def absolute(hrefs: tuple[str, ...], base: URL) -> list[URL | None]:
        urls = await call.runtime.driver.offload(resolved, hrefs, base, None, call.deadline) if hrefs else []
        return [each and bounds.upgraded(each.without_userinfo()) for each in urls]

    if url.path == "/robots.txt" and url.same_origin(bounds.start):
        named = await Robots(reader).sitemaps(call, step_within(call, bounds, url))
        return SiteList(lists=[as_listed(each) for each in await absolute(named, url) if each])
    got = await fetch_body(call, anonymous_step(call, url), max_bytes=MAX_BYTES, before_hop=before_hop)
    got.require_2xx()
    found, fault = SiteList(), f"it is over {MAX_BYTES >> 20} MiB" if got.truncated else None
    # Half of a URL is another URL.
    content = (
        got.content[: max(got.content.rfind(b"\n"), got.content.rfind(b">")) + 1] if got.truncated else got.content
    )
    start, end = 0, min(max(2 * wanted, 1000), MAX_URLS)
    while start < end and wanted >= 0:
        listed = await reader.perform(call, SITEMAP, Listing(content, int(start), int(end)))
        found.lists += [as_listed(each) for each in await absolute(listed.sitemaps, got.url) if each]
        urls = await absolute(tuple(link.url for link in listed.pages), got.url)
        for each, link in zip(urls, listed.pages, strict=True):
            if each and each not in found.pages:
                found.pages[each] = link.text
                wanted -= bounds.why_not(each) is None
        fault = (
            fault or listed.fault or (f"it lists over {MAX_URLS:,} URLs" if listed.more and end == MAX_URLS else None)
        )
        start, end = end, min(8 * end, MAX_URLS) if listed.more else end
    if got.cut:
        found.fault = Truncated("the reply was cut off before its end")
    elif fault:
        found.fault = Failed(fault, reason="sitemap_incomplete")
    return found
