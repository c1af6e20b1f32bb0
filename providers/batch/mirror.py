"""A crawl into a folder: a Markdown file for each page, and an index in the batch format."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import NamedTuple, Protocol

from pinned_http import URL, Error, Refused

from ..fetch.calls import Runtime
from ..fetch.steps import anonymous_headers
from ..reader.reader import Reader
from ..rules.aliases import is_same_file, kin, without_tokens
from ..rules.bounds import NOT_A_PAGE, OUTSIDE, as_listed
from ..rules.secrets import REDACTED
from . import fates
from .blocking import items_of
from .crawl import Crawl, CrawlOptions
from .crawl_jobs import CrawlJob, Saved
from .entries import FRESH, Change, Entry, Facts
from .folder import Age, Folder
from .frontier import FrontierEntry, Role
from .item import item_for, key_for
from .jobs import Job, Leads, Outcome, Stop
from .names import file_name
from .recipes import follows, recipe_of, validators_of

_SECRET_URL = (
    "its file was kept unchecked: no page led to it this time, and its URL holds a secret, so it is not stored"
)
_USERS_FILE = "was written or edited by someone else, so it was left alone"


class Listener(Protocol):
    def scope(self, words: str) -> None: ...

    def warning(self, words: str) -> None: ...

    def settled(self, entry: Entry) -> None: ...

    def progress(self, done: int, waiting: int) -> None: ...


class Summary(NamedTuple):
    changes: Counter[Change]
    skipped: Counter[str]  # by reason, with the links that were not followed
    limit: str | None
    all_refused: bool


def refresh(
    runtime: Runtime, reader: Reader, url: str, options: CrawlOptions, path: str, listener: Listener
) -> Summary:
    """After a kill, it first fetches what that run did not come to, and then asks again for what it did."""
    folder = Folder(path)
    with closing(_Mirror(runtime, reader, url, options, folder, listener)) as mirror, folder:
        if folder.resumed:
            with closing(_Mirror(runtime, reader, url, options, folder, listener, trusts=Age.KILLED)) as catching_up:
                catching_up.run()
            folder.start_over()
        mirror.run()
        return mirror.finish()


class _Mirror(Crawl):
    """It does not ask for a page that a run as recent as `trusts` has saved."""

    def __init__(
        self, runtime: Runtime, reader: Reader, url: str, options: CrawlOptions, folder: Folder, listener: Listener,
        trusts: Age = Age.THIS,
    ) -> None:  # fmt: skip
        super().__init__(runtime, reader, url, options)
        self._folder, self._listener, self._trusts = folder, listener, trusts
        self._given, self._start_key = self._bounds, key_for(str(as_listed(self._bounds.home)))
        self._recipe = recipe_of(self.how.plan, anonymous_headers(runtime.call({})))
        self._rechecks: Iterator[FrontierEntry] | None = None
        self._running = False

    def run(self) -> None:
        self._running = True
        try:
            for _ in items_of(self):
                pass
        finally:
            self._running = False

    def close(self) -> None:
        if not self._running:  # `finish` still needs the frontier
            super().close()

    def finish(self) -> Summary:
        changes, skipped, statuses = Counter[Change](), self._frontier.skipped(), set[str]()

        def counted() -> Iterator[Entry]:
            for entry in filter(None, map(self._at_the_end, self._folder.entries())):
                changes[change := entry.facts.change] += 1
                skipped.update([str(entry.facts.reason)] if change is Change.SKIPPED else [])
                statuses.update([entry.item["status"]] if change is not Change.UNCHECKED else [])
                if entry.facts.file and entry.facts.start == self._start_key and (url := self._url_of(entry)):
                    self._counts["outside"] += not (self._bounds.holds(url) or url == self._bounds.start)
                yield entry

        self._folder.finish(counted())
        if outside := self._counts["outside"]:
            self._warn(
                f"{outside} saved pages are outside today's scope, and were kept; delete their files to drop them"
            )
        if changes[Change.GONE] > max(changes[Change.CHANGED] + changes[Change.UNCHANGED] + changes[Change.FAILED], 1):
            self._warn("most of the saved pages are gone; check that the site meant it")
        changes[Change.SKIPPED] = skipped.total()
        return Summary(changes, skipped, self.limit, statuses == {"refused"})

    def _next_entry(self) -> FrontierEntry | None:
        if self._rechecks is None:
            if (found := super()._next_entry()) or self._out or self._trusts is Age.KILLED:
                return found
            self._rechecks = islice(self._unmet(), self._max_pages)
        return next(self._rechecks, None)

    def _unmet(self) -> Iterator[FrontierEntry]:
        """A page that nothing led to is gone only if the site says so. Those of other crawls are left as they are."""
        bounds = self._bounds
        for entry in self._folder.unmet():
            if (url := self._url_of(entry)) and not bounds.excludes(url):
                was_ours = entry.facts.start == self._start_key or self._given.holds(url)
                if bounds.holds(url) or (was_ours and not bounds.include and self._folder.has_a_file(entry)):
                    self._frontier.take(url)
                    yield FrontierEntry(url, entry.facts.depth, Role.RECHECK, bool(entry.facts.reach))

    def _work_for(self, found: FrontierEntry) -> Job | Outcome:
        entry, url = self._last_page(found.url)
        if elder := self._elder_of(found) if url != found.url else None:
            return CrawlJob(found, self._bounds, Saved(url) if url else None, elder)
        if entry is None or url is None:
            return CrawlJob(found, self._bounds)
        title = entry.item["page"]["title"] if self._folder.has_a_file(entry) else None
        # The last of these is false if it was saved before one of today's secrets was named.
        reusable = (
            follows(entry, self._recipe) and entry.facts.file == self._file_for(url) and self._folder.holds(entry)
        )
        if not (reusable and self._secrets.json(line := entry.to_line()) == line):
            return CrawlJob(found, self._bounds, Saved(url, (), title))
        answered = url == found.url or key_for(str(found.url)) in entry.alias_keys
        if (answered and entry.facts.change in FRESH and self._folder.age(entry.key) >= self._trusts) or (
            # Two names of one file, such as a folder and its index.html, change together.
            is_same_file(url, found.url) and entry.facts.change is Change.UNCHANGED and self._folder.is_met(entry.key)
        ):
            route = tuple(dict.fromkeys([Stop(found.url), Stop(url, temporary=url != found.url)]))
            return Outcome(leads=Leads(route, recalled=True), been_public=found.after_public)
        return CrawlJob(found, self._bounds, Saved(url, validators_of(entry), title))

    def _elder_of(self, found: FrontierEntry) -> URL | None:
        """Return a saved page that may be this one, and that would have come first if all that led to it were there."""
        for url in kin(found.url):
            entry = self._folder.saved(key_for(str(url)))
            if (
                entry
                and (entry.facts.depth, str(url)) < (found.depth, str(found.url))
                and not self._frontier.is_taken(url)
            ):
                return url
        return None

    def _finished(self, found: FrontierEntry, outcome: Outcome, leads: Leads) -> None:
        folder, final = self._folder, leads.final
        saved = {stop.url: entry for stop in leads.route if (entry := folder.saved(key_for(str(stop.url))))}
        if outcome.page is None and outcome.error is None:
            if (old := saved.get(final)) is None:  # it was given up while this request was on its way
                return
            outcome = outcome._replace(been_public=outcome.been_public or bool(old.facts.reach))
            is_source = old.item["page"]["method"] == "verbatim" and final.path.endswith(".md")
            leads = leads._replace(links=old.links(final), likeness=old.facts.likeness, is_source=is_source)
        # Deleting its file is how the user accepts a temporary redirect.
        displaced = fates.displacement(leads, [url for url, entry in saved.items() if folder.has_a_file(entry)])
        if displaced and not (outcome.error and final in saved):
            saved.pop(final, None)
            leads = leads._replace(links=tuple(url for url in leads.links if url != final), likeness=None)
            outcome = outcome._replace(page=None, error=displaced)
        elif error := fates.unfit(outcome, has_a_file=final in saved and self._differs(saved[final], outcome)):
            outcome = outcome._replace(page=None, error=error)
        former = self._last_page(found.url)[1] or found.url
        if found.is_start:
            self._begin(final if not displaced and (leads.links or not outcome.error) else former, outcome)
            self._start_failed |= bool(displaced)
            self._listener.scope(self._secrets.text(self._bounds.describe()))
        earlier = self._go_on(found, outcome, leads)
        if leads.recalled and self._trusts is Age.KILLED:  # its line stays old, so that it is asked for later
            folder.meet(saved.pop(final).key)
        elif outcome.error is None and earlier is None:
            self._save(found, outcome, leads, saved.get(final))
        for url, old in saved.items():
            self._judge(found, outcome, leads, url, old, earlier)
        if outcome.error and not saved:
            self._note_failure(found, outcome, former)
        self._counts["settled"] += 1
        self._listener.progress(self._counts["settled"], self._frontier.waiting)

    def _save(self, found: FrontierEntry, outcome: Outcome, leads: Leads, old: Entry | None) -> None:
        url, file = leads.final, self._file_for(leads.final)
        if outcome.page is None and old is not None:
            entry, change = old, Change.UNCHANGED
        else:
            item = item_for(0, str(url), self._secrets, outcome.page, None).to_dict()
            change = Change.NEW if old is None else Change.CHANGED if self._differs(old, outcome) else Change.UNCHANGED
            if old is not None and change is Change.UNCHANGED:  # its file stays as it is, with the digest that is in it
                same = old.item["page"]["markdown"] == item["page"]["markdown"]
                kept = ("body_sha256", "byte_count", *(() if same else ("markdown", "outline", "links")))
                item["page"] |= {name: old.item["page"][name] for name in kept}
            facts = Facts(file=file, change=change, recipe=self._recipe, likeness=leads.likeness, partial=leads.unsure)
            entry = Entry(item, facts).with_urls(url, leads.links, self._secrets)
        # What a killed run found has not been in an index yet.
        if old is not None and self._folder.age(old.key) is not Age.FINISHED and old.facts.change in FRESH[:2]:
            change = old.facts.change if change is Change.UNCHANGED or old.facts.change is Change.NEW else change
        entry = entry.with_aliases((stop.url for stop in leads.route if stop.url != url), self._secrets).but(
            change=change, reason=None, problem=None, unchecked=0, start=self._start_key,
            reach=int(outcome.been_public),
            depth=min(found.depth, old.facts.depth) if old and old.facts.recipe else found.depth,
        )  # fmt: skip
        if not (self._folder.may_touch(file) or self._folder.holds(entry)):
            problem = f"{file} {_USERS_FILE}; move it away to get the page"
            entry = entry.but(change=Change.SKIPPED, reason="users_file", problem=problem)
        elif old is not None and old.facts.reason == "users_file":
            entry = entry.but(change=Change.CHANGED)
        elif entry.item["page"]["truncated"]:
            entry = entry.but(reason="too_large", problem="only a part of it could be read, and that was saved")
        elif evidence := entry.item["page"]["verdict"]["evidence"] if change is not Change.UNCHANGED else None:
            entry = entry.but(reason="partial", problem=evidence[0])
        self._record(entry)
        # 0.2.0 knew a page whose URL holds a secret by the scrubbed URL.
        if (
            REDACTED in entry.item["url"]
            and leads.likeness
            and (older := self._folder.saved(key_for(entry.item["url"])))
        ):
            self._give_up(older, None, fates.moved())

    def _judge(
        self, found: FrontierEntry, outcome: Outcome, leads: Leads, url: URL, old: Entry, earlier: URL | None
    ) -> None:
        """Settle a saved page that was on the route. `earlier` is the URL by which the crawl knows where that ended."""
        if self._folder.is_met(old.key) and (outcome.error or self._frontier.known_as(url, None, False) == url):
            return
        if url == leads.final and outcome.error is None:
            word = fates.moved() if earlier not in (None, url) and leads.likeness else None
        elif outcome.error is None and not leads.lasts_from(url):
            if self._folder.has_a_file(old):  # it only sent us back to where we began
                return
            word = fates.moved()
        else:
            word = fates.last_word(url, outcome, leads, bounds_are_sure=not self._start_failed)
        if word:
            self._give_up(old, url, word)
        elif url != leads.final or (outcome.error and outcome.error.reason != OUTSIDE):
            error = outcome.error or fates.moved()
            self._record(old.but(change=Change.FAILED, reason=error.reason, problem=error.message, unchecked=0))
            if found.role is not Role.RECHECK:
                self._follow(old.links(url), found.depth + 1, Role.PAGE, outcome.been_public or bool(old.facts.reach))

    def _give_up(self, old: Entry, url: URL | None, why: Error) -> None:
        item = item_for(0, str(url or old.item["url"]), self._secrets, None, why).to_dict()
        file = str(old.facts.file)
        problem = None if self._folder.may_touch(file) else f"{file} {_USERS_FILE}"
        self._record(Entry(item, Facts(change=Change.GONE, reason=why.reason, problem=problem, depth=old.facts.depth)))

    def _note_failure(self, found: FrontierEntry, outcome: Outcome, former: URL) -> None:
        """Of a URL that has no file."""
        error, url = outcome.error, found.url
        assert error is not None
        if former != url:  # its page is asked for by its own URL
            self._frontier.add_aliases([(url, former)] if outcome.status_code not in (404, 410) else [])
            self._follow([former], found.depth + 1, Role.PAGE, outcome.been_public)
        before = self._folder.get(key := key_for(str(url)))
        just_gone = before and before.facts.change is Change.GONE and self._folder.age(key) is not Age.FINISHED
        said_of_its_page = former != url and error.reason == "temporary_redirect"
        if not (just_gone or said_of_its_page or self._folder.is_met(key) or error.reason == NOT_A_PAGE):
            change = Change.SKIPPED if isinstance(error, Refused) else Change.FAILED
            facts = Facts(change=change, reason=error.reason, problem=error.message, depth=found.depth)
            self._record(Entry(item_for(0, str(url), self._secrets, None, error).to_dict(), facts))

    def _at_the_end(self, entry: Entry) -> Entry | None:
        """Return the line as the index is to have it, if it is to."""
        facts, url = entry.facts, self._url_of(entry)
        if self._folder.is_met(entry.key):
            checked = url and facts.file and facts.change is not Change.FAILED
            return entry.with_aliases(self._frontier.aliases_of(url), self._secrets) if url and checked else entry
        if facts.file is None:
            if facts.change is not Change.GONE or self._folder.age(entry.key) is Age.FINISHED:
                return None
        elif not (self._folder.has_a_file(entry) or (url and self._bounds.holds(url))):
            item = item_for(0, entry.item["url"], self._secrets, None, fates.dropped()).to_dict()
            entry = Entry({**entry.item, **item}, Facts(change=Change.GONE, reason="dropped", depth=facts.depth))
        elif url is None and facts.own is None and not self.limit:
            entry = entry.but(change=Change.SKIPPED, reason="secret_url", problem=_SECRET_URL)
        else:
            entry = entry.but(change=Change.UNCHECKED, reason=None, problem=None, unchecked=facts.unchecked + 1)
        self._listener.settled(entry)
        return entry

    def _record(self, entry: Entry) -> None:
        self._folder.record(entry)
        if self._trusts is Age.THIS:
            self._listener.settled(entry)

    def _last_page(self, url: URL) -> tuple[Entry | None, URL | None]:
        """Return the saved page that this URL gave last time, and that page's own URL."""
        if entry := self._folder.saved(key := key_for(str(url))):
            return entry, url
        entry = self._folder.saved_by_alias(key)
        return entry, entry and entry.url(url)

    def _differs(self, old: Entry, outcome: Outcome) -> bool:
        page, was = outcome.page, old.item["page"]
        if page is None:
            return False
        same = (was["title"], was["truncated"]) == (page.title, page.truncated)
        return not (same and without_tokens(was["markdown"]) == without_tokens(page.markdown))

    def _url_of(self, entry: Entry) -> URL | None:
        return entry.url(self._bounds.start) or entry.url(self._given.start)

    def _file_for(self, url: URL) -> str:
        return file_name(url, self._secrets.concealed_in(url))

    def _warn(self, message: str) -> None:
        if self._trusts is Age.THIS:
            self._listener.warning(message)

    def _warn_of_limit(self) -> None:
        """The summary has it."""
