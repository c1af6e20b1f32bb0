"""What a crawl fetches: a page with all of its links, or a list of pages."""

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pinned_http import URL, Error, Failed, HttpStatus, Refused

from ..fetch.calls import Call
from ..pages.document.links import resolved
from ..pages.document.media import Kind, kind_of
from ..pages.document.reading import Method
from ..reader.attempts import Attempts
from ..reader.reader import Reader
from ..reader.received import Fetched
from ..reader.retrieval import fetch_body
from ..reader.robots import Robots
from ..reader.site_lists import site_list, step_within
from ..rules import aliases
from ..rules.bounds import NOT_A_PAGE, OUTSIDE, Bounds, all_listed, as_listed
from ..rules.credentials import Pairs, overlay
from ..rules.redirects import Step
from ..rules.suffixes import is_named_as_a_file
from .frontier import FrontierEntry
from .item import may_pass
from .jobs import JobOptions, Leads, Outcome, Stop, failed

_NEXT = re.compile(r'<([^<>]*+)>[^<]{0,200}?\brel="?next\b')
_GLIMPSE = 1024  # bytes
_NOTICE = 2000  # characters
_NO_SUCH_PAGE = "pinned-http-no-such-page"


class Saved(NamedTuple):
    """The page that a URL gave last time. The validators are sent to this URL and to no other."""

    url: URL
    validators: Pairs = ()
    title: str | None = None  # as it was shown, if the page has a file


@dataclass(frozen=True, slots=True, repr=False)
class ListJob:
    found: FrontierEntry
    bounds: Bounds
    wanted: int

    @property
    def url(self) -> str:
        return str(self.found.url)

    async def perform(self, reader: Reader, call: Call, how: JobOptions) -> Outcome:
        call.trail.note(public=self.found.after_public)
        got = await site_list(reader, call, self.bounds, self.found.url, robots=how.robots, wanted=self.wanted)
        return Outcome(error=got.fault, leads=Leads((Stop(self.found.url),), all_listed(got.pages), tuple(got.lists)))


@dataclass(frozen=True, slots=True, repr=False)
class CrawlJob:
    """A page that has not changed since it was `saved` gives an outcome with neither a page nor an error."""

    found: FrontierEntry
    bounds: Bounds
    saved: Saved | None = None
    elder: URL | None = None  # a saved page that keeps its name, if this URL turns out to be one of its aliases

    @property
    def url(self) -> str:
        return str(self.found.url)

    async def perform(self, reader: Reader, call: Call, how: JobOptions) -> Outcome:
        call.trail.note(public=self.found.after_public)
        visit = _Visit(self, reader, call, how, self.saved)
        try:
            outcome = await self._read(visit)
        except Error as error:
            not_modified = isinstance(error, HttpStatus) and error.status_code == 304 and visit.asked_if_changed
            if not not_modified:
                call.report(error)
            outcome = (Outcome() if not_modified else failed(error))._replace(leads=visit.leads(self.found.url))
        return outcome._replace(delay=visit.robots.latest.delay)

    async def _read(self, visit: "_Visit") -> Outcome:
        url = self.found.url
        if is_named_as_a_file(url) and not (self.saved or self.found.is_start):
            await visit.require_html(url)
        fetched = await visit.read(url, variants=self.found.is_start)
        leads = visit.leads(url)
        if await self._is_a_notice(visit, fetched, leads):
            why = "the site gives this same text for a page that does not exist, so it was taken for a notice"
            raise Failed(why, reason="stand_in", retryable=True).advise("if it is the page, delete the file")
        if self.saved and self.saved.url not in (url, leads.final) and not leads.lasts_from(url):
            other = visit.another()
            former = await other.try_to_read(self.saved.url)
            stand_in = other.leads(self.saved.url).final == leads.final or (
                isinstance(former, Error) and may_pass(former)
            )
            leads = leads._replace(stand_in=stand_in)
        plainer = aliases.plainer(leads.final, fetched.canonical and self.bounds.upgraded(fetched.canonical))
        plainer = plainer or (self.elder if leads.final == url else None)
        if plainer and leads.likeness and (self.bounds.holds(plainer) or plainer.path == leads.final.path):
            other = visit.another()
            again, there = await other.try_to_read(plainer), other.leads(plainer)
            if isinstance(again, Error):
                leads = leads._replace(unsure=may_pass(again))
            elif there.likeness == leads.likeness and there.lasts_from(plainer):
                idle = frozenset(aliases.session_names(leads.final) - aliases.session_names(there.final))
                links = leads.links * (not aliases.has_a_token(leads.final)) + there.links
                fetched, leads = (
                    again,
                    there._replace(route=leads.route + there.route, links=links, idle=idle, stand_in=leads.stand_in),
                )
        return Outcome(replace(fetched.page, trace=visit.call.trace()), leads=leads)

    async def _is_a_notice(self, visit: "_Visit", fetched: Fetched, leads: Leads) -> bool:
        """A site that is down may answer 200 to all, so a short text with a new title is looked for elsewhere."""
        saved, page = self.saved, fetched.page
        if not (
            saved
            and saved.url == leads.final
            and saved.title not in (None, page.title)
            and len(page.markdown) < _NOTICE
        ):
            return False
        other, nowhere = visit.another(), URL.parse(_NO_SUCH_PAGE, leads.final)
        answer = await other.try_to_read(nowhere)
        return (
            isinstance(answer, Fetched) and as_listed(answer.url) == nowhere and answer.page.markdown == page.markdown
        )


@dataclass(repr=False)
class _Visit:
    """One URL, followed to its end. What it met on the way is kept, even if it fails."""

    job: CrawlJob
    reader: Reader
    call: Call
    how: JobOptions
    saved: Saved | None = None
    asked_if_changed: bool = False  # in the last request
    _route: list[Stop] = field(default_factory=list)
    _found: Leads = field(default_factory=lambda: Leads(()))

    def __post_init__(self) -> None:
        self.robots = Robots(self.reader)

    def another(self) -> "_Visit":
        return _Visit(self.job, self.reader, self.call, self.how)

    def leads(self, url: URL) -> Leads:
        return self._found._replace(route=tuple(self._route) or (Stop(url),))

    async def require_html(self, url: URL) -> None:
        got = await fetch_body(self.call, self._step(url), max_bytes=_GLIMPSE, before_hop=self._before_hop)
        got.require_2xx()
        if kind_of(got.headers.get("content-type", ""), got.content) is not Kind.HTML and not got.cut:
            raise Refused("it is a file, and not a page", reason=NOT_A_PAGE).at(got.url.origin)
        self._route.clear()

    async def read(self, url: URL, *, variants: bool = False) -> Fetched:
        call, plan = self.call, self.how.plan
        plan = plan._replace(reading=replace(plan.reading, all_links=True), try_variants=variants and plan.try_variants)
        fetched = await Attempts(self.reader, call, plan, before_hop=self._before_hop).fetch(self._step(url))
        if not (fetched.cut or fetched.page.verdict.turned_away):  # a page of nothing but a menu still leads on
            self._found = await call.runtime.driver.offload(self._leads_of, fetched)
        fetched.require_whole()
        return fetched

    async def try_to_read(self, url: URL) -> Fetched | Error:
        try:
            return await self.read(url)
        except Error as error:
            self.call.report(error)
            return error

    def _leads_of(self, fetched: Fetched) -> Leads:
        page, url = fetched.real or fetched.page, as_listed(fetched.url)
        following = resolved(tuple(_NEXT.findall(fetched.headers.get("link", ""))), url, None, self.call.deadline)
        whole = page.verdict.ok and not page.truncated and page.method is not Method.DESCRIPTION
        return Leads(
            (), all_listed((*fetched.links, *following)),
            likeness=aliases.likeness(url, page.title, page.markdown) if whole else None,
            is_source=page.method is Method.VERBATIM and url.path.endswith(".md"),
        )  # fmt: skip

    def _step(self, url: URL) -> Step:
        return step_within(self.call, self.job.bounds, url)

    async def _before_hop(self, call: Call, hop: Step) -> Step:
        url, bounds, self.asked_if_changed = as_listed(hop.url), self.job.bounds, False
        self._route.append(Stop(url, hop.temporary))
        # The start may move, as from http to https, and the crawl moves with it.
        if len(self._route) > 1 and not (self.job.found.is_start or bounds.holds(bounds.upgraded(url))):
            raise Refused("it leads out of the crawl", reason=OUTSIDE).at(url.origin)
        if self.how.robots:
            await self.robots.require_allowed(call, hop)
        if self.saved and self.saved.url == url and self.saved.validators:
            self.asked_if_changed = True
            return hop._replace(headers=overlay(hop.headers, self.saved.validators))
        return hop
