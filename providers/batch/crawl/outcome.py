"""What a crawl's job gives: a page or an error, and what was discovered on the way."""

from dataclasses import dataclass
from typing import NamedTuple

from pinned_http import URL, HttpStatus

from ..jobs import Outcome


class RouteStep(NamedTuple):
    url: URL
    temporary: bool = False  # what led here was not a permanent move


class Discovery(NamedTuple):
    """What a crawl goes on from. These are real URLs, and not scrubbed ones."""

    route: tuple[RouteStep, ...]  # from the URL that was asked for to where its redirects ended
    links: tuple[URL, ...] = ()
    sitemaps: tuple[URL, ...] = ()
    likeness: str | None = None  # a digest of the text, which only a whole page has
    is_source: bool = False  # it is a Markdown file
    idle_session_ids: frozenset[str] = frozenset()  # the names of those that made no difference to the page
    may_have_plainer_url: bool = False  # and that one could not be asked
    former_page_is_down: bool = False  # the page that this URL used to lead to is out of reach as well
    is_from_index: bool = False  # no request was made
    styles_to_retry: tuple[str, ...] = ()  # as in `Fetched`. They are only compared with those that an index shows.

    @classmethod
    def nothing_at(cls, url: URL) -> "Discovery":
        return cls((RouteStep(url),))

    @property
    def final(self) -> URL:
        return self.route[-1].url

    def is_permanent_from(self, url: URL) -> bool:
        """Whether all that led from this step of the route to the last was permanent."""
        urls = [step.url for step in self.route]
        later_steps = self.route[urls.index(url) + 1 :]
        return not any(step.temporary for step in later_steps)


@dataclass(frozen=True, slots=True, repr=False, kw_only=True)
class CrawlOutcome(Outcome):
    """It has neither a page nor an error if the page has not changed since it was saved."""

    discovery: Discovery
    crawl_delay: float = 0  # the seconds that robots.txt asks for between requests
    job_failed: bool = False  # it raised, so nothing was discovered

    @classmethod
    def of(cls, outcome: Outcome, url: URL) -> "CrawlOutcome":
        """A job that raises, or whose executor fails, gives a plain outcome."""
        if isinstance(outcome, CrawlOutcome):
            return outcome
        nothing = Discovery.nothing_at(url)
        return cls(error=outcome.error, been_public=outcome.been_public, discovery=nothing, job_failed=True)

    @property
    def is_not_found(self) -> bool:
        """Whether the server says that there is no such page. The status of a block page says nothing of that."""
        error = self.error
        return isinstance(error, HttpStatus) and error.status_code in (404, 410) and "verdict" not in error.detail
