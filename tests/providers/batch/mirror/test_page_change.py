"""The table in docs/crawling.md, with no network and no folder."""

from dataclasses import replace

import pytest

from pinned_http import URL, Failed, Refused
from pinned_providers import Session
from pinned_providers.batch.crawl.outcome import CrawlOutcome, Discovery, RouteStep
from pinned_providers.batch.mirror import rejection
from pinned_providers.batch.mirror.index_entry import Change, CrawlFacts
from pinned_providers.batch.mirror.page_change import CameBack, DidNotComeBack, NotAsked, decide
from pinned_providers.batch.mirror.stored_item import StoredPage, StoredVerdict
from pinned_providers.pages.document.reading import Method
from pinned_providers.pages.page import Page
from pinned_providers.pages.verdicts.verdict import Verdict, VerdictKind
from pinned_providers.testing import FakeNetwork, reply

SAVED, OTHER = URL.parse("https://a.example/saved"), URL.parse("https://a.example/other")
STAYS = (RouteStep(SAVED),)
FOR_GOOD = (RouteStep(SAVED), RouteStep(OTHER))
FOR_NOW = (RouteStep(SAVED), RouteStep(OTHER, temporary=True))
OUTSIDE = Refused("it leads out of the crawl", reason="outside_crawl")
CUT = Failed("it was cut off", reason="truncated")
PAGE = Page(url=str(SAVED), markdown="Text", method=Method.VERBATIM, engine="engine")


def status(code):
    with Session(network=FakeNetwork().serve(str(SAVED), reply(status=code)), isolate=False) as web:
        [item] = web.read_many([str(SAVED)], ignore_robots=True)
    return item.error


def came_back(before=Change.UNCHANGED, reason=None, truncated=False, warnings=(), **evidence):
    page = StoredPage(url="", markdown="", method="", engine="", truncated=truncated, verdict=StoredVerdict(warnings))
    return CameBack(page=page, before=before and CrawlFacts(change=before, reason=reason), **evidence)


def ended(route, error=None, likeness="whole", **evidence):
    outcome = CrawlOutcome(error=error, discovery=Discovery(route, likeness=likeness))
    return DidNotComeBack(url=SAVED, outcome=outcome, **evidence)


def rejected(**fields):
    return ended(STAYS, rejection.of_page(replace(PAGE, **fields), would_replace=True))


def redirected_for_now():
    return ended(FOR_NOW, rejection.of_route(Discovery(FOR_NOW), [SAVED]))


TABLE = {
    "new": (lambda: came_back(before=None), "new", None),
    "the same": (came_back, "unchanged", None),
    "other text": (lambda: came_back(differs=True), "changed", None),
    "new in a killed run": (lambda: came_back(Change.NEW, before_is_unreported=True, differs=True), "new", None),
    "changed in a killed run": (lambda: came_back(Change.CHANGED, before_is_unreported=True), "changed", None),
    "changed in the last run": (lambda: came_back(Change.CHANGED), "unchanged", None),
    "new and past a limit": (lambda: came_back(before=None, truncated=True), "new", "too_large"),
    "changed, with a warning": (lambda: came_back(differs=True, warnings=("a scan",)), "changed", "partial"),
    "the same, with a warning": (lambda: came_back(warnings=("a scan",)), "unchanged", None),
    "the user's file": (lambda: came_back(differs=True, users_file="a.md"), "skipped", "users_file"),
    "the user's file has gone": (lambda: came_back(Change.SKIPPED, "users_file"), "changed", None),
    "404": (lambda: ended(STAYS, status(404)), "gone", "http_status"),
    "410": (lambda: ended(STAYS, status(410)), "gone", "http_status"),
    "503": (lambda: ended(STAYS, status(503)), "failed", "http_status"),
    "cut off": (lambda: ended(STAYS, CUT), "failed", "truncated"),
    "past a limit": (lambda: rejected(truncated=True), "failed", "too_large"),
    "an empty shell": (lambda: rejected(verdict=Verdict(VerdictKind.EMPTY)), "failed", "empty"),
    "a picture": (lambda: rejected(method=Method.DESCRIPTION), "failed", "not_a_page"),
    "an alias": (lambda: ended(STAYS, known_as=OTHER), "gone", "moved"),
    "moved": (lambda: ended(FOR_GOOD), "gone", "moved"),
    "moved to a part of a page": (lambda: ended(FOR_GOOD, likeness=None), "failed", "moved"),
    "moved to a 404": (lambda: ended(FOR_GOOD, status(404)), "gone", "http_status"),
    "moved to an outage": (lambda: ended(FOR_GOOD, status(503)), "failed", "http_status"),
    "moved out of scope": (lambda: ended(FOR_GOOD, OUTSIDE), "gone", "outside_crawl"),
    "moved out of an unsure scope": (
        lambda: ended(FOR_GOOD, OUTSIDE, bounds_are_sure=False),
        "failed",
        "outside_crawl",
    ),
    "redirects for now": (redirected_for_now, "failed", "temporary_redirect"),
    "redirects for now to a 404": (lambda: ended(FOR_NOW, status(404)), "failed", "http_status"),
    "redirects for now, and its file was deleted": (lambda: ended(FOR_NOW, has_file=False), "gone", "moved"),
    "not asked for": (NotAsked, "unchecked", None),
    "out of scope": (lambda: NotAsked(is_in_scope=False), "unchecked", None),
    "its file was deleted": (lambda: NotAsked(has_file=False), "unchecked", None),
    "out of scope, and its file was deleted": (lambda: NotAsked(has_file=False, is_in_scope=False), "gone", "dropped"),
    "its URL is a secret": (lambda: NotAsked(needs_a_link=True), "skipped", "secret_url"),
}


@pytest.mark.parametrize(("evidence", "change", "reason"), TABLE.values(), ids=TABLE)
def test_what_becomes_of_a_page(evidence, change, reason):
    decision = decide(evidence())
    assert (decision.change, decision.reason) == (change, reason)
    assert (decision.error is not None) == (change == "gone")


@pytest.mark.parametrize(
    "evidence",
    [ended(STAYS, known_as=SAVED), ended(STAYS, known_as=OTHER, likeness=None), ended(STAYS, OUTSIDE), ended(FOR_NOW)],
)
def test_some_answers_say_nothing_of_a_page(evidence):
    assert decide(evidence) is None


def test_a_page_that_is_gone_names_the_users_file():
    assert decide(ended(FOR_GOOD, users_file="a.md")).problem.startswith("a.md was written or edited by someone else")
    assert decide(ended(FOR_GOOD)).problem is None
