"""Answers that a crawl would take for a page, and that a mirror takes for a failure. No I/O.

This comes before `page_change`, because the crawl must not go on from such an answer as it would from a page.
"""

from collections.abc import Iterable

from pinned_http import URL, Error, Failed, Refused

from ...pages.document.reading import Method
from ...pages.page import Page
from ...rules.bounds import NOT_A_PAGE
from ..crawl.outcome import Discovery
from .stored_item import StoredPage

TEMPORARY_REDIRECT = "temporary_redirect"


def of_route(discovery: Discovery, urls_with_files: Iterable[URL]) -> Error | None:
    """Return an error if a temporary redirect has put something else, such as a notice, in a saved page's place."""
    if discovery.route[0].url == discovery.final:
        return None
    passes_a_file = any(url != discovery.final and not discovery.is_permanent_from(url) for url in urls_with_files)
    if not (passes_a_file or discovery.former_page_is_down):
        return None
    error = Failed("it redirects elsewhere for now, so its file was kept", reason=TEMPORARY_REDIRECT, retryable=True)
    return error.advise("if that is meant to last, delete the file")


def of_styles(page: Page, discovery: Discovery, saved: StoredPage) -> Error | None:
    """Return an error if the text may differ from what is saved only because a style sheet is out of reach for now."""
    if saved.unread_styles is None or not saved.differs_from(page):
        return None
    if set(discovery.styles_to_retry) <= set(saved.unread_styles):
        return None
    why = "one of its style sheets cannot be had for now, so it may have hidden text, and replaces nothing"
    return Failed(why, reason="unread_styles", retryable=True).advise("to take it as it is, delete the file")


def of_page(page: Page, *, would_replace: bool) -> Error | None:
    """Return why a page that was read cannot be saved, if it cannot. `would_replace` says that other text is saved."""
    if page.method is Method.DESCRIPTION:
        return Refused(f"it has no text: {page.markdown}", reason=NOT_A_PAGE)
    if not would_replace:
        return None
    if page.truncated:
        return Failed("it is past a size limit, so it replaces nothing", reason="too_large").advise("raise --max-bytes")
    if not page.verdict.ok:
        error = Failed(f"it is {page.verdict.explain()}, so it replaces nothing", reason=page.verdict.kind.value)
        return error.advise("to take it as it is, delete the file")
    return None
