"""What a crawl fetches: a page with all of its links, or a list of pages."""

from dataclasses import dataclass, replace

from pinned_http import URL, Error, Failed, HttpStatus

from ...fetch.calls import Call
from ...reader.reader import Reader
from ...reader.received import Fetched
from ...reader.site_lists import site_list
from ...rules import aliases
from ...rules.bounds import Bounds, all_listed, as_listed
from ...rules.suffixes import is_named_as_a_file
from ..jobs import JobOptions
from ..line import may_pass
from .frontier import FrontierEntry
from .outcome import CrawlOutcome, Discovery, RouteStep
from .visit import SavedPage, Visit

_LONGEST_NOTICE = 2000  # characters
_NO_SUCH_PAGE = "pinned-http-no-such-page"


@dataclass(frozen=True, slots=True, repr=False)
class ListJob:
    """It reads a sitemap, a feed, llms.txt or robots.txt."""

    entry: FrontierEntry
    bounds: Bounds
    wanted: int  # how many pages

    @property
    def url(self) -> str:
        return str(self.entry.url)

    async def perform(self, reader: Reader, call: Call, options: JobOptions) -> CrawlOutcome:
        call.trail.note(public=self.entry.after_public)
        url = self.entry.url
        listed = await site_list(reader, call, self.bounds, url, robots=options.robots, wanted=self.wanted)
        discovery = Discovery((RouteStep(url),), links=all_listed(listed.pages), sitemaps=tuple(listed.lists))
        return CrawlOutcome(error=listed.fault, discovery=discovery)


@dataclass(frozen=True, slots=True, repr=False)
class CrawlJob:
    """It reads a page. If that has not changed since it was `saved`, the outcome has neither a page nor an error."""

    entry: FrontierEntry
    bounds: Bounds
    saved: SavedPage | None = None
    older_name: URL | None = None  # a saved page that keeps its name, if this URL turns out to be one of its aliases

    @property
    def url(self) -> str:
        return str(self.entry.url)

    async def perform(self, reader: Reader, call: Call, options: JobOptions) -> CrawlOutcome:
        call.trail.note(public=self.entry.after_public)
        visit = Visit(reader, call, options, self.bounds, is_start=self.entry.is_start, saved=self.saved)
        try:
            outcome = await self._read(visit)
        except Error as error:
            outcome = CrawlOutcome(discovery=visit.discovery(self.entry.url))
            is_not_modified = isinstance(error, HttpStatus) and error.status_code == 304 and visit.asked_if_changed
            if not is_not_modified:
                call.report(error)
                outcome = replace(outcome, error=error.with_traceback(None))
        return replace(outcome, crawl_delay=visit.robots.latest.delay)

    async def _read(self, visit: Visit) -> CrawlOutcome:
        url = self.entry.url
        if is_named_as_a_file(url) and not (self.saved or self.entry.is_start):
            await visit.require_html(url)
        fetched = await visit.read(url, variants=self.entry.is_start)
        discovery = visit.discovery(url)
        if await self._is_a_notice(visit, fetched, discovery.final):
            why = "the site gives this same text for a page that does not exist, so it was taken for a notice"
            raise Failed(why, reason="stand_in", retryable=True).advise("if it is the page, delete the file")
        if await self._former_page_is_down(visit, discovery):
            discovery = discovery._replace(former_page_is_down=True)
        fetched, discovery = await self._at_its_plainest_url(visit, fetched, discovery)
        return CrawlOutcome(replace(fetched.page, trace=visit.call.trace()), discovery=discovery)

    async def _is_a_notice(self, visit: Visit, fetched: Fetched, final: URL) -> bool:
        """A site that is down may answer 200 to all, so a short text with a new title is looked for elsewhere."""
        page = fetched.page
        if self.saved is None or self.saved.url != final:
            return False
        if self.saved.title in (None, page.title) or len(page.markdown) >= _LONGEST_NOTICE:
            return False
        nowhere = URL.parse(_NO_SUCH_PAGE, final)
        answer = await visit.another().try_to_read(nowhere)
        if isinstance(answer, Error):
            return False
        return as_listed(answer.url) == nowhere and answer.page.markdown == page.markdown

    async def _former_page_is_down(self, visit: Visit, discovery: Discovery) -> bool:
        """For a URL that redirects for now, and not to the page that it led to last time."""
        url = self.entry.url
        if self.saved is None or self.saved.url in (url, discovery.final) or discovery.is_permanent_from(url):
            return False
        other = visit.another()
        answer = await other.try_to_read(self.saved.url)
        leads_there_too = other.discovery(self.saved.url).final == discovery.final
        return leads_there_too or (isinstance(answer, Error) and may_pass(answer))

    async def _at_its_plainest_url(
        self, visit: Visit, fetched: Fetched, discovery: Discovery
    ) -> tuple[Fetched, Discovery]:
        """A plainer URL takes this one's place only if it is seen to give the same text."""
        plainer = self._plainer_url(fetched, discovery.final)
        if plainer is None or not discovery.likeness:
            return fetched, discovery
        if not (self.bounds.holds(plainer) or plainer.path == discovery.final.path):
            return fetched, discovery

        other = visit.another()
        answer = await other.try_to_read(plainer)
        if isinstance(answer, Error):
            return fetched, discovery._replace(may_have_plainer_url=may_pass(answer))
        there = other.discovery(plainer)
        if there.likeness != discovery.likeness or not there.is_permanent_from(plainer):
            return fetched, discovery
        return answer, _joined(discovery, there)

    def _plainer_url(self, fetched: Fetched, final: URL) -> URL | None:
        canonical = fetched.canonical and self.bounds.upgraded(fetched.canonical)
        plainer = aliases.plainer(final, canonical)
        if plainer is None and final == self.entry.url:
            return self.older_name
        return plainer


def _joined(first: Discovery, plainer: Discovery) -> Discovery:
    """Return what two visits to one page found, as if the first had been redirected to the second."""
    links = plainer.links
    if not aliases.has_a_token(first.final):
        links = first.links + links
    return plainer._replace(
        route=first.route + plainer.route,
        links=links,
        idle_session_ids=frozenset(aliases.session_names(first.final) - aliases.session_names(plainer.final)),
        former_page_is_down=first.former_page_is_down,
    )
