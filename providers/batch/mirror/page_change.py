"""What becomes of a page's file. `decide` is the table in docs/crawling.md, under "Keep the files fresh". No I/O.

A file is given up only on the server's lasting word. The folder writes the file of a page that is new, changed or
unchanged, deletes that of one that is gone, and keeps any other. It never touches a file that is the user's.
"""

from dataclasses import dataclass
from typing import overload

from pinned_http import URL, Error, Failed, Refused

from ...rules.bounds import OUTSIDE
from ..crawl.outcome import CrawlOutcome
from .index_entry import Change, CrawlFacts
from .stored_item import StoredPage

_USERS_FILE = "users_file"
_LEFT_ALONE = "was written or edited by someone else, so it was left alone"
_SECRET_URL = (
    "its file was kept unchecked: no page led to it this time, and its URL holds a secret, so it is not stored"
)


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class CameBack:
    """The page was read at its own URL, or the server said that it has not changed."""

    page: StoredPage
    before: CrawlFacts | None  # None if it was not saved before
    differs: bool = False
    before_is_unreported: bool = False  # those facts have not been in a finished index, as after a kill
    users_file: str | None = None  # the name of the page's file, if what is there is the user's


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class DidNotComeBack:
    """A saved page's URL was on a route, but it failed, led elsewhere, or gave a page that the crawl has already."""

    url: URL
    outcome: CrawlOutcome
    known_as: URL | None = None  # the URL under which the crawl already has the page at the end of the route
    bounds_are_sure: bool = True  # they are not if the start URL failed
    has_file: bool = True
    users_file: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class NotAsked:
    """The run has ended, and made no request for a saved page."""

    has_file: bool = True
    is_in_scope: bool = True
    needs_a_link: bool = False  # its URL is not stored, and the crawl ran to its end with no link to it


@dataclass(frozen=True, slots=True)
class PageChange:
    change: Change
    reason: str | None = None
    problem: str | None = None
    error: Error | None = None  # of a page that is gone: what its line has in place of the page


@overload
def decide(evidence: CameBack | NotAsked) -> PageChange: ...
@overload
def decide(evidence: DidNotComeBack) -> PageChange | None: ...
def decide(evidence: CameBack | DidNotComeBack | NotAsked) -> PageChange | None:
    """Return None if this says nothing of the page, which another request may yet settle."""
    match evidence:
        case CameBack():
            return _when_it_came_back(evidence)
        case DidNotComeBack():
            return _when_it_did_not_come_back(evidence)
        case NotAsked():
            return _when_not_asked(evidence)


def moved(users_file: str | None) -> PageChange:
    """For a page that is now saved under another URL."""
    return _gone(_moved_error(), users_file)


def route_ended(users_file: str | None) -> PageChange:
    """For a route in a fragment, of which the server knows nothing."""
    return _gone(Failed("nothing links to this route now, and it has lost its text", reason="route_ended"), users_file)


def _when_it_came_back(evidence: CameBack) -> PageChange:
    before = evidence.before
    if evidence.users_file:
        problem = f"{evidence.users_file} {_LEFT_ALONE}; move it away to get the page"
        return PageChange(Change.SKIPPED, _USERS_FILE, problem)
    if before is not None and before.reason == _USERS_FILE:  # the user's file is out of the way now
        return PageChange(Change.CHANGED)

    if before is None:
        change = Change.NEW
    elif evidence.before_is_unreported and before.change in (Change.NEW, Change.CHANGED):
        change = before.change
    elif evidence.differs:
        change = Change.CHANGED
    else:
        change = Change.UNCHANGED

    if evidence.page.truncated:
        return PageChange(change, "too_large", "only a part of it could be read, and that was saved")
    warnings = evidence.page.verdict.evidence
    if warnings and change is not Change.UNCHANGED:
        return PageChange(change, "partial", warnings[0])
    return PageChange(change)


def _when_it_did_not_come_back(evidence: DidNotComeBack) -> PageChange | None:
    if evidence.url == evidence.outcome.discovery.final:
        return _at_the_end_of_the_route(evidence)
    if evidence.outcome.discovery.is_permanent_from(evidence.url):
        return _after_a_permanent_redirect(evidence)
    return _after_a_temporary_redirect(evidence)


def _at_the_end_of_the_route(evidence: DidNotComeBack) -> PageChange | None:
    outcome = evidence.outcome
    if outcome.error is None:
        is_an_alias = evidence.known_as not in (None, evidence.url)
        if is_an_alias and outcome.discovery.likeness:
            return moved(evidence.users_file)
        return None
    if outcome.is_not_found:
        return _gone(outcome.error, evidence.users_file)
    if outcome.error.reason == OUTSIDE:  # another page redirected to it, and it was not asked for
        return None
    return _failed(outcome.error)


def _after_a_permanent_redirect(evidence: DidNotComeBack) -> PageChange:
    outcome = evidence.outcome
    if outcome.error is None:
        # Only a whole page has a likeness, and only a whole page takes another's place.
        if outcome.discovery.likeness:
            return moved(evidence.users_file)
        return _failed(_moved_error())
    has_left_the_scope = outcome.error.reason == OUTSIDE and evidence.bounds_are_sure
    if outcome.is_not_found or has_left_the_scope:
        return _gone(outcome.error, evidence.users_file)
    return _failed(outcome.error)


def _after_a_temporary_redirect(evidence: DidNotComeBack) -> PageChange | None:
    if evidence.outcome.error is not None:
        return _failed(evidence.outcome.error)
    # With a file, `rejection` would have made this an error, unless the route only led back to where it began.
    if evidence.has_file:
        return None
    # Deleting its file is how the user accepts a temporary redirect.
    return moved(evidence.users_file)


def _when_not_asked(evidence: NotAsked) -> PageChange:
    if not (evidence.has_file or evidence.is_in_scope):
        return _gone(Refused("it is out of scope, and its file was deleted", reason="dropped"), None)
    if evidence.needs_a_link:
        return PageChange(Change.SKIPPED, "secret_url", _SECRET_URL)
    return PageChange(Change.UNCHECKED)


def _gone(error: Error, users_file: str | None) -> PageChange:
    problem = None
    if users_file:
        problem = f"{users_file} {_LEFT_ALONE}"
    return PageChange(Change.GONE, error.reason, problem, error)


def _failed(error: Error) -> PageChange:
    return PageChange(Change.FAILED, error.reason, error.message)


def _moved_error() -> Error:
    return Refused("it has moved, or is the same as another page", reason="moved")
