"""What a mirror asks of the server: a whole page, only whether it has changed, or nothing."""

from collections.abc import Iterator

from pinned_http import URL

from ...rules.aliases import is_same_file, kin
from ..crawl.frontier import FrontierEntry, Role
from ..crawl.jobs import CrawlJob
from ..crawl.outcome import CrawlOutcome, Discovery, RouteStep
from ..crawl.visit import SavedPage
from ..item import key_for
from .folder import Age
from .index_entry import FRESH, Change, IndexEntry
from .revalidation import validators_of, would_be_read_the_same
from .run import Run


def work_for(run: Run, asked: FrontierEntry) -> CrawlJob | CrawlOutcome:
    """Return the job that finds the outcome, or the outcome if the index has it."""
    bounds = run.traversal.bounds
    saved, url = run.last_page_of(asked.url)
    if url != asked.url:
        older_name = _older_name(run, asked)
        if older_name is not None:
            return CrawlJob(asked, bounds, SavedPage(url) if url else None, older_name)
    if saved is None or url is None:
        return CrawlJob(asked, bounds)

    title = None
    if run.folder.has_a_file(saved):
        title = saved.page.title
    if not _is_reusable(run, saved, url):
        return CrawlJob(asked, bounds, SavedPage(url, (), title))
    if _is_known_to_be_fresh(run, asked, saved, url):
        return _outcome_from_the_index(asked, url)
    return CrawlJob(asked, bounds, SavedPage(url, validators_of(saved), title))


def rechecks(run: Run) -> Iterator[FrontierEntry]:
    """Yield the saved pages that nothing led to. Such a page is gone only if the site says so."""
    for saved in run.folder.unmet():
        url = run.url_of(saved)
        if url is not None and _belongs_to_this_crawl(run, saved, url):
            run.traversal.frontier.take(url)
            yield FrontierEntry(url, saved.facts.depth, Role.RECHECK, bool(saved.facts.after_public))


def _belongs_to_this_crawl(run: Run, saved: IndexEntry, url: URL) -> bool:
    """A folder may hold the pages of other crawls too, and those are left as they are."""
    bounds = run.traversal.bounds
    if bounds.holds(url):
        return True
    if bounds.include or bounds.excludes(url):
        return False
    # It may be outside only because the start has moved.
    was_ours = saved.facts.start_key == run.start_key or run.given_bounds.holds(url)
    return was_ours and run.folder.has_a_file(saved)


def _older_name(run: Run, asked: FrontierEntry) -> URL | None:
    """Return a saved page that may be this one, and that would have come first if all that led to it were there."""
    for url in kin(asked.url):
        saved = run.saved_at(url)
        if saved is None:
            continue
        would_come_first = (saved.facts.depth, str(url)) < (asked.depth, str(asked.url))
        if would_come_first and not run.traversal.frontier.is_taken(url):
            return url
    return None


def _is_reusable(run: Run, saved: IndexEntry, url: URL) -> bool:
    """Whether the entry and its file could stay as they are, if the page has not changed."""
    if not would_be_read_the_same(saved, run.options_digest):
        return False
    if saved.facts.file != run.file_for(url) or not run.folder.holds(saved):
        return False
    # It may have been saved before one of today's secrets was named.
    line = saved.to_line()
    return run.traversal.secrets.json(line) == line


def _is_known_to_be_fresh(run: Run, asked: FrontierEntry, saved: IndexEntry, url: URL) -> bool:
    oldest_trusted = Age.KILLED if run.is_catching_up else Age.THIS
    answers_for_it = url == asked.url or key_for(str(asked.url)) in saved.alias_keys
    if answers_for_it and saved.facts.change in FRESH and run.folder.age(saved.key) >= oldest_trusted:
        return True
    # Two names of one file, such as a folder and its index.html, change together.
    return is_same_file(url, asked.url) and saved.facts.change is Change.UNCHANGED and run.folder.is_met(saved.key)


def _outcome_from_the_index(asked: FrontierEntry, url: URL) -> CrawlOutcome:
    route = [RouteStep(asked.url)]
    if url != asked.url:
        route.append(RouteStep(url, temporary=True))
    return CrawlOutcome(discovery=Discovery(tuple(route), is_from_index=True), been_public=asked.after_public)
