"""Where a crawl goes: which URL is next, what each outcome adds, and when a limit ends it. It fetches nothing."""

from collections.abc import Iterable
from typing import Protocol

from pinned_http import URL, Error, Refused

from ...fetch.calls import CallOptions, Runtime
from ...rules import aliases
from ...rules.bounds import NOT_A_PAGE, Bounds, as_listed
from ...rules.options import texts
from ..line import may_pass
from .frontier import Frontier, FrontierEntry, Role
from .options import MAX_DEPTH, MAX_PAGES, CrawlOptions
from .outcome import CrawlOutcome

MAX_SITEMAPS = 1000


class Warnings(Protocol):
    def warn(self, message: str) -> None: ...

    def warn_of_limit(self, limit: str) -> None: ...


class Traversal:
    def __init__(
        self, runtime: Runtime, call_options: CallOptions, url: str | URL, options: CrawlOptions, warnings: Warnings
    ) -> None:
        self._runtime = runtime
        self._call_options = call_options
        self._warnings = warnings
        self._max_depth = options.get("max_depth", MAX_DEPTH)
        self.max_pages = options.get("max_pages", MAX_PAGES)

        home = self._parse(url)
        start = aliases.without(as_listed(home))
        self.secrets = runtime.secrets.plus_userinfo(home)
        self.bounds = Bounds(home, start, _patterns(options.get("include")), _patterns(options.get("exclude")))
        self.frontier = Frontier()
        self.frontier.add([start], 0, Role.PAGE, after_public=False)

        self.start_failed = False  # in a way that may pass, so the bounds may be out of date
        self.limit: str | None = None  # the one that ended the crawl early, in words
        self._idle_session_ids: set[str] = set()
        self._level = (0, Role.PAGE)  # the depth and role of the last entry that was given out
        self._pages_taken = 0
        self._lists_taken = 0

    def next_entry(self, *, is_busy: bool) -> FrontierEntry | None:
        """Return None if there is none for now. `is_busy` says that earlier entries have not all been settled."""
        while entry := self._first_in_line():
            # A level is finished before the next begins, and lists are read one at a time.
            if is_busy and (entry.is_list or (entry.depth, entry.role) != self._level):
                return None
            if not entry.is_list and self._passes_as_an_alias(entry):
                continue
            limit = self._limit_against(entry)
            if limit is not None:
                # What is still under way may change how many URLs are left.
                if not is_busy:
                    self._stop_at(limit)
                return None
            if self._take(entry):
                self._level = entry.depth, entry.role
                return entry
        return None

    def begin_at(self, start: URL, outcome: CrawlOutcome, former_links: Iterable[URL] | None = None) -> None:
        """Set the bounds by where the start URL has led, and look there for the site's lists.

        `former_links` are those that the start had when it was saved, for when it cannot be read now.
        """
        links = former_links
        if links is None and (outcome.error is None or outcome.discovery.links):
            links = outcome.discovery.links
        self.bounds = self.bounds.begun_at(start, links)
        self.start_failed = bool(outcome.error and may_pass(outcome.error))
        if self._max_depth:
            robots, *usual = self.bounds.usual_lists()
            self.frontier.add([robots], 1, Role.ROBOTS, outcome.been_public)
            self.frontier.add(usual, 1, Role.USUAL_LIST, outcome.been_public)

    def add_list(self, entry: FrontierEntry, outcome: CrawlOutcome) -> None:
        """Follow what a sitemap or the like names."""
        discovery = outcome.discovery
        self.frontier.add_named_lists(discovery.sitemaps, outcome.been_public)
        pages = [url for url in discovery.links if not url.path.endswith(".md")]
        sources = [url for url in discovery.links if url.path.endswith(".md")]
        self.follow(pages, 1, Role.PAGE, outcome.been_public)
        self.follow(sources, 1, Role.SOURCE, outcome.been_public)

        if outcome.error is None:
            return
        if not outcome.job_failed:
            self._warn_of_list(entry, "was read only in part", outcome.error)
        elif self._was_expected(entry, outcome.error):
            self._warn_of_list(entry, "could not be read", outcome.error)

    def add_page(self, entry: FrontierEntry, outcome: CrawlOutcome) -> URL | None:
        """Note the page and follow its links. If the crawl has it already, return the URL that it is known by."""
        discovery = outcome.discovery
        known_as = None
        if outcome.error is None:
            known_as = self.frontier.known_as(discovery.final, discovery.likeness, discovery.is_source)
            if known_as is None:
                self.frontier.add_page(discovery.final, discovery.likeness, discovery.is_source)
            self.frontier.add_aliases((step.url, known_as or discovery.final) for step in discovery.route)
            for step in discovery.route:
                self.frontier.take(step.url)
            self._idle_session_ids |= discovery.idle_session_ids
        elif outcome.error.reason == NOT_A_PAGE:
            self.frontier.skip([(entry.url, NOT_A_PAGE)])

        # A copy whose links carry a fresh token would lead to more copies for ever.
        is_a_copy_with_a_token = known_as and aliases.has_a_token(entry.url) and aliases.has_a_token(discovery.final)
        if entry.role is not Role.RECHECK and not is_a_copy_with_a_token:
            self.follow(discovery.links, entry.depth + 1, Role.PAGE, outcome.been_public)
        return known_as

    def follow(self, links: Iterable[URL], depth: int, role: Role, after_public: bool) -> None:
        """Put the links that are within the bounds in line, and note why the others are not."""
        plain_forms = {link: self.bounds.upgraded(aliases.without(link, self._idle_session_ids)) for link in links}
        objections = {url: self.bounds.why_not(url) for url in plain_forms.values()}
        self.frontier.add((url for url, reason in objections.items() if not reason), depth, role, after_public)
        self.frontier.skip((url, reason) for url, reason in objections.items() if reason)
        self.frontier.add_aliases(
            (link, plain) for link, plain in plain_forms.items() if plain is not link and not objections[plain]
        )

    def close(self) -> None:
        self.frontier.close()

    def _parse(self, url: str | URL) -> URL:
        call = self._runtime.call(self._call_options)
        try:
            return call.parse(url)
        except Refused as refusal:
            call.report(refusal)
            raise

    def _first_in_line(self) -> FrontierEntry | None:
        """Lists are read only while the crawl has room for more pages."""
        has_room = self._pages_taken + self.frontier.waiting <= self.max_pages
        return self.frontier.first(lists=has_room)

    def _passes_as_an_alias(self, entry: FrontierEntry) -> bool:
        """If what the crawl has learnt since it met the URL shows it to be another's alias, note it as that."""
        page = aliases.without(entry.url, self._idle_session_ids)
        if page != entry.url:
            self.frontier.add([page], entry.depth, entry.role, entry.after_public)
        elif entry.role is Role.SOURCE:
            page = self.frontier.known_as(entry.url, None, is_source=True) or entry.url
        if page == entry.url:
            return False
        self.frontier.take(entry.url)
        self.frontier.add_aliases([(entry.url, page)])
        return True

    def _limit_against(self, entry: FrontierEntry) -> str | None:
        if entry.depth > self._max_depth:
            return f"the depth limit of {self._max_depth} links"
        if not entry.is_list and self._pages_taken >= self.max_pages:
            return f"the limit of {self.max_pages} pages"
        return None

    def _take(self, entry: FrontierEntry) -> bool:
        """Take it out of the line, and return whether it is to be fetched."""
        self.frontier.take(entry.url, is_list=entry.is_list)
        if not entry.is_list:
            self._pages_taken += 1
            return True
        self._lists_taken += 1
        if self._lists_taken == MAX_SITEMAPS + 1:
            self._warnings.warn(f"only the first {MAX_SITEMAPS} sitemaps were read")
        return self._lists_taken <= MAX_SITEMAPS

    def _stop_at(self, limit: str) -> None:
        if self.limit is not None:
            return
        self.limit = f"the crawl stopped at {limit}, with {self.frontier.waiting} URLs not fetched"
        refusal = Refused(self.limit, reason="crawl_limit").at(self.bounds.start.origin)
        self._runtime.call(self._call_options).report(refusal)
        self._warnings.warn_of_limit(self.limit)

    def _was_expected(self, entry: FrontierEntry, error: Error) -> bool:
        """Whether there should have been a list. Most sites lack one of the usual ones, and say so in many ways."""
        if entry.role is Role.LIST or error.reason == "undecodable_body":
            return True
        return may_pass(error) and not self.start_failed

    def _warn_of_list(self, entry: FrontierEntry, what_happened: str, error: Error) -> None:
        self._warnings.warn(f"{self.secrets.url(entry.url)} {what_happened}, so pages may be missed: {error.problem}")


def _patterns(given: str | Iterable[str] | None) -> tuple[str, ...]:
    return tuple(pattern.strip() for pattern in texts(given or ()))
