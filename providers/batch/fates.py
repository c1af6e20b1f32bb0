"""What becomes of a saved page, given what its server said. A file is given up only on the server's lasting word."""

from pinned_http import URL, Error, Failed, Refused

from ..pages.document.reading import Method
from ..rules.bounds import NOT_A_PAGE, OUTSIDE
from .jobs import Leads, Outcome


def displacement(leads: Leads, saved: list[URL]) -> Error | None:
    """Return an error if a temporary redirect has put something else, such as a notice, in a saved page's place."""
    passed = [url for url in saved if url != leads.final and not leads.lasts_from(url)]
    if not (leads.stand_in or passed) or leads.route[0].url == leads.final:
        return None
    error = Failed("it redirects elsewhere for now, so its file was kept", reason="temporary_redirect", retryable=True)
    return error.advise("if that is meant to last, delete the file")


def unfit(outcome: Outcome, *, has_a_file: bool) -> Error | None:
    """Return why a page that was read cannot be saved, if it cannot."""
    if (page := outcome.page) is None:
        return None
    if page.method is Method.DESCRIPTION:
        return Refused(f"it has no text: {page.markdown}", reason=NOT_A_PAGE)
    if page.truncated and has_a_file:
        return Failed("it is past a size limit, so it replaces nothing", reason="too_large").advise("raise --max-bytes")
    if not page.verdict.ok and has_a_file:
        error = Failed(f"it is {page.verdict.explain()}, so it replaces nothing", reason=page.verdict.kind.value)
        return error.advise("to take it as it is, delete the file")
    return None


def last_word(url: URL, outcome: Outcome, leads: Leads, *, bounds_are_sure: bool) -> Error | None:
    """Return why the page that was saved for this stop of the route is gone, if it is."""
    if url != leads.final and not leads.lasts_from(url):
        return None
    if outcome.status_code in (404, 410):
        return outcome.error
    left = outcome.error is not None and outcome.error.reason == OUTSIDE and bounds_are_sure
    if url != leads.final and (left or (outcome.error is None and leads.likeness)):
        return outcome.error or moved()
    return None


def moved() -> Error:
    return Refused("it has moved, or is the same as another page", reason="moved")


def dropped() -> Error:
    return Refused("it is out of scope, and its file was deleted", reason="dropped")
