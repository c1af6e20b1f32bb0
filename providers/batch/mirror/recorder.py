"""Putting one outcome into the folder: the page that it ended at, and each saved page that was on its route."""

from dataclasses import replace

from pinned_http import URL, Error, Failed, Refused

from ...rules.bounds import NOT_A_PAGE
from ..crawl.frontier import FrontierEntry, Role
from ..crawl.outcome import CrawlOutcome
from ..item import key_for
from . import older_formats, page_change, rejection
from .folder import Age
from .index_entry import Change, CrawlFacts, IndexEntry
from .outages import HeldChanges, Refusal
from .page_change import CameBack, DidNotComeBack, PageChange
from .run import Run
from .stored_item import StoredItem


class Recorder:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._folder = run.folder
        self._traversal = run.traversal
        self._secrets = run.traversal.secrets
        self._settled = 0
        self._held = HeldChanges()

    def close(self) -> None:
        self._held.close()

    def settle_what_was_held(self) -> None:
        for key, decided in self._held.decided(self._folder.count_met_with_former_files()):
            if isinstance(decided, IndexEntry):
                self._record(decided)
            elif (saved := self._folder.saved(key)) is not None:
                self._record(self._refused(saved, decided))

    def _refused(self, saved: IndexEntry, refusal: Refusal) -> IndexEntry:
        if not refusal.is_of_a_new_page:
            return saved.with_facts(
                change=Change.FAILED, reason=refusal.reason, problem=refusal.problem, unchecked_runs=0
            )
        error = Failed("it gives the notice that many saved pages now give", reason=refusal.reason, retryable=True)
        facts = CrawlFacts(change=Change.FAILED, reason=error.reason, problem=error.message, depth=saved.facts.depth)
        return IndexEntry(StoredItem.of_error(saved.item.url, error, self._secrets), facts)

    def settle(self, asked: FrontierEntry, outcome: CrawlOutcome) -> None:
        final = outcome.discovery.final
        on_route = self._saved_on_route(outcome)
        if outcome.page is None and outcome.error is None:
            if final not in on_route:  # it was given up while this request was on its way
                return
            outcome = _filled_in(outcome, on_route[final])

        urls_with_files = [url for url, saved in on_route.items() if self._folder.has_a_file(saved)]
        redirect_error = rejection.of_route(outcome.discovery, urls_with_files)
        # If the route ended in an error at a saved page, that page is still to be judged by it.
        if redirect_error and not (outcome.error and final in on_route):
            on_route.pop(final, None)
            outcome = _without_its_end(outcome, redirect_error)
        else:
            outcome = _unless_rejected(outcome, on_route.get(final), has_file=final in urls_with_files)

        _, former_url = self._run.last_page_of(asked.url)
        former_url = former_url or asked.url
        if asked.is_start:
            self._begin(outcome, former_url, is_redirected_for_now=redirect_error is not None)
        known_as = self._traversal.add_page(asked, outcome)

        if outcome.discovery.is_from_index and self._run.is_catching_up:
            # Its line stays old, so that the run after this one asks for it.
            self._folder.meet(on_route.pop(final).key)
        elif outcome.error is None and known_as is None:
            self._save(asked, outcome, on_route.get(final))
        for url, saved in on_route.items():
            self._judge(asked, outcome, url, saved, known_as)
        if outcome.error and not on_route:
            self._note_failure(asked, outcome, outcome.error, former_url)

        self._settled += 1
        self._run.listener.progress(self._settled, self._traversal.frontier.waiting)

    def _saved_on_route(self, outcome: CrawlOutcome) -> dict[URL, IndexEntry]:
        on_route = {}
        for step in outcome.discovery.route:
            saved = self._run.saved_at(step.url)
            if saved is not None:
                on_route[step.url] = saved
        return on_route

    def _begin(self, outcome: CrawlOutcome, former_url: URL, *, is_redirected_for_now: bool) -> None:
        """A start that is in trouble leaves the scope where it was last time."""
        has_failed = outcome.error is not None and not outcome.discovery.links
        saved = self._run.saved_at(former_url)
        former_links = saved.links(former_url) if saved else None
        if is_redirected_for_now or has_failed:
            self._traversal.begin_at(former_url, outcome, former_links)
        elif former_links and outcome.discovery.final == former_url:
            # It may be a notice, whose links do not show that the start is a folder.
            self._traversal.begin_at(former_url, outcome, (*former_links, *outcome.discovery.links))
        else:
            self._traversal.begin_at(outcome.discovery.final, outcome)
        if is_redirected_for_now:
            self._traversal.start_failed = True
        self._run.listener.scope(self._secrets.text(self._traversal.bounds.describe()))

    def _save(self, asked: FrontierEntry, outcome: CrawlOutcome, old: IndexEntry | None) -> None:
        """For the page at the end of the route, which the crawl has not had before."""
        url = outcome.discovery.final
        file = self._run.file_for(url)
        differs = old is not None and outcome.page is not None and old.page.differs_from(outcome.page)
        entry = self._entry_for(outcome, file, old, differs=differs)

        is_users = not (self._folder.may_touch(file) or self._folder.holds(entry))
        evidence = CameBack(
            page=entry.page,
            before=old.facts if old else None,
            differs=differs,
            before_is_unreported=old is not None and self._folder.age(old.key) is not Age.FINISHED,
            users_file=file if is_users else None,
        )
        decision = page_change.decide(evidence)

        depth = asked.depth
        if old is not None and older_formats.has_a_depth(old):
            depth = min(depth, old.facts.depth)
        aliases = [step.url for step in outcome.discovery.route if step.url != url]
        entry = entry.with_aliases(aliases, self._secrets).with_facts(
            change=decision.change,
            reason=decision.reason,
            problem=decision.problem,
            unchecked_runs=0,
            start_key=self._run.start_key,
            after_public=int(outcome.been_public),
            depth=depth,
        )
        replaces_a_file = old is not None and differs and self._folder.has_a_file(old)
        gone = None
        if old is not None and url.fragment and asked.role is Role.RECHECK and not self._traversal.limit:
            gone = self._gone(old, str(url), page_change.route_ended(self._users_file(old)))
        if old is not None and replaces_a_file and self._held.hold_if_rewritten(old, entry, gone):
            self._folder.meet(old.key)
        else:
            self._record(entry)
            if decision.change is Change.NEW and self._folder.had_files:
                self._held.watch_new(entry)
        if outcome.discovery.likeness:
            self._give_up_former_key(entry)

    def _entry_for(self, outcome: CrawlOutcome, file: str, old: IndexEntry | None, *, differs: bool) -> IndexEntry:
        """Its `change` is still to be decided."""
        if outcome.page is None:  # the server said that it has not changed
            assert old is not None
            return old
        discovery = outcome.discovery
        item = StoredItem.of_page(str(discovery.final), outcome.page, self._secrets)
        if old is not None and not differs:
            item = item.with_file_of(old.item)
        facts = CrawlFacts(
            file=file,
            change=Change.UNCHECKED,
            options_digest=self._run.options_digest,
            likeness=discovery.likeness,
            partial=discovery.may_have_plainer_url or bool(discovery.styles_to_retry),
        )
        return IndexEntry(item, facts).with_urls(discovery.final, discovery.links, self._secrets)

    def _give_up_former_key(self, entry: IndexEntry) -> None:
        key = older_formats.former_key(entry)
        if key is None:
            return
        older = self._folder.saved(key)
        if older is not None:
            self._record(self._gone(older, older.item.url, page_change.moved(self._users_file(older))))

    def _judge(
        self, asked: FrontierEntry, outcome: CrawlOutcome, url: URL, saved: IndexEntry, known_as: URL | None
    ) -> None:
        """Settle a saved page that was on the route, unless this run has settled it already."""
        if self._folder.is_met(saved.key) and (outcome.error or self._is_a_page_of_this_crawl(url)):
            return
        evidence = DidNotComeBack(
            url=url,
            outcome=outcome,
            known_as=known_as,
            bounds_are_sure=not self._traversal.start_failed,
            has_file=self._folder.has_a_file(saved),
            users_file=self._users_file(saved),
        )
        decision = page_change.decide(evidence)
        if decision is None:
            return
        if decision.change is Change.GONE:
            gone = self._gone(saved, str(url), decision)
            moved_to = None if outcome.is_not_found else str(known_as or outcome.discovery.final)
            if evidence.has_file:
                self._held.hold_gone(saved, gone, moved_to)
                self._folder.meet(saved.key)
            else:
                self._record(gone)
            return
        self._record(
            saved.with_facts(change=decision.change, reason=decision.reason, problem=decision.problem, unchecked_runs=0)
        )
        # The crawl goes on by the links that the page had when it was saved.
        if asked.role is not Role.RECHECK:
            after_public = outcome.been_public or bool(saved.facts.after_public)
            self._traversal.follow(saved.links(url), asked.depth + 1, Role.PAGE, after_public)

    def _gone(self, saved: IndexEntry, url: str, decision: PageChange) -> IndexEntry:
        assert decision.error is not None
        item = StoredItem.of_error(url, decision.error, self._secrets)
        facts = CrawlFacts(
            change=Change.GONE, reason=decision.reason, problem=decision.problem, depth=saved.facts.depth
        )
        return IndexEntry(item, facts)

    def _note_failure(self, asked: FrontierEntry, outcome: CrawlOutcome, error: Error, former_url: URL) -> None:
        """For a URL that has no file. `former_url` is the page that it led to last time, or else the URL itself."""
        was_an_alias = former_url != asked.url
        if was_an_alias:
            if not outcome.is_not_found:
                self._traversal.frontier.add_aliases([(asked.url, former_url)])
            # Its page is asked for by its own URL, and a redirect for now is reported there.
            self._traversal.follow([former_url], asked.depth + 1, Role.PAGE, outcome.been_public)
            if error.reason == rejection.TEMPORARY_REDIRECT:
                return

        key = key_for(str(asked.url))
        if error.reason == NOT_A_PAGE or self._folder.is_met(key) or self._has_just_gone(key):
            return
        change = Change.SKIPPED if isinstance(error, Refused) else Change.FAILED
        facts = CrawlFacts(change=change, reason=error.reason, problem=error.message, depth=asked.depth)
        self._record(IndexEntry(StoredItem.of_error(str(asked.url), error, self._secrets), facts))

    def _has_just_gone(self, key: str) -> bool:
        """Whether its line says "gone", and has not been in a finished index yet."""
        entry = self._folder.get(key)
        return entry is not None and entry.facts.change is Change.GONE and self._folder.age(key) is not Age.FINISHED

    def _is_a_page_of_this_crawl(self, url: URL) -> bool:
        return self._traversal.frontier.known_as(url, None, is_source=False) == url

    def _users_file(self, saved: IndexEntry) -> str | None:
        file = str(saved.facts.file)
        if self._folder.may_touch(file):
            return None
        return file

    def _record(self, entry: IndexEntry) -> None:
        self._folder.record(entry)
        if not self._run.is_catching_up:
            self._run.listener.settled(entry)


def _filled_in(outcome: CrawlOutcome, saved: IndexEntry) -> CrawlOutcome:
    """For a page that has not changed. The index has what reading it would have discovered."""
    url = outcome.discovery.final
    discovery = outcome.discovery._replace(
        links=saved.links(url),
        likeness=saved.facts.likeness,
        is_source=saved.page.method == "verbatim" and url.path.endswith(".md"),
    )
    return replace(outcome, discovery=discovery, been_public=outcome.been_public or bool(saved.facts.after_public))


def _without_its_end(outcome: CrawlOutcome, error: Error) -> CrawlOutcome:
    """What a temporary redirect led to is not saved, and its links to itself are not followed."""
    links = tuple(url for url in outcome.discovery.links if url != outcome.discovery.final)
    return replace(outcome, page=None, error=error, discovery=outcome.discovery._replace(links=links, likeness=None))


def _unless_rejected(outcome: CrawlOutcome, saved: IndexEntry | None, *, has_file: bool) -> CrawlOutcome:
    if outcome.page is None:
        return outcome
    error = rejection.of_page(outcome.page, would_replace=saved is not None and saved.page.differs_from(outcome.page))
    if error is None and saved is not None and has_file:
        error = rejection.of_styles(outcome.page, outcome.discovery, saved.page)
    if error is None:
        return outcome
    return replace(outcome, page=None, error=error)
