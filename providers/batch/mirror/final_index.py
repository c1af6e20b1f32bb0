"""The end of a run: settling the saved pages that it did not ask for, writing the index, and counting."""

from collections import Counter
from collections.abc import Iterator

from . import page_change
from .folder import Age
from .index_entry import Change, CrawlFacts, IndexEntry
from .outages import GONE_ONCE, STAND_IN
from .page_change import NotAsked
from .report import Summary
from .run import Run


def write_index(run: Run) -> Summary:
    """The folder is closed by it."""
    tally = _Tally(run)

    def final_entries() -> Iterator[IndexEntry]:
        for entry in run.folder.entries():
            final = _final_form(run, entry)
            if final is not None:
                tally.add(final)
                before = run.folder.as_last_finished(final.key)
                run.listener.finished(final, before)
                yield final

    run.folder.finish(final_entries())
    for warning in tally.warnings():
        run.listener.warning(warning)
    return tally.summary()


def _final_form(run: Run, entry: IndexEntry) -> IndexEntry | None:
    """Return the entry as the index is to have it, or None if it is left out."""
    if run.folder.is_met(entry.key):
        return _with_all_aliases(run, entry)
    if entry.facts.file is not None:
        entry = _not_asked_for(run, entry)
    # Of the other lines with no file, only one that a killed run found to be gone has still to be reported.
    elif entry.facts.change is not Change.GONE or run.folder.age(entry.key) is Age.FINISHED:
        return None
    run.listener.settled(entry)
    return entry


def _with_all_aliases(run: Run, entry: IndexEntry) -> IndexEntry:
    """Only now are they all known. A page that failed keeps those that it had."""
    url = run.url_of(entry)
    if url is None or entry.facts.file is None or entry.facts.change is Change.FAILED:
        return entry
    return entry.with_aliases(run.traversal.frontier.aliases_of(url), run.traversal.secrets)


def _not_asked_for(run: Run, saved: IndexEntry) -> IndexEntry:
    url = run.url_of(saved)
    evidence = NotAsked(
        has_file=run.folder.has_a_file(saved),
        is_in_scope=url is not None and run.traversal.bounds.holds(url),
        needs_a_link=saved.facts.own_url is None and not run.traversal.limit,
    )
    decision = page_change.decide(evidence)
    if decision.error is not None:
        facts = CrawlFacts(change=decision.change, reason=decision.reason, depth=saved.facts.depth)
        return IndexEntry(saved.item.with_error(decision.error, run.traversal.secrets), facts)
    if decision.change is Change.UNCHECKED:
        saved = saved.with_facts(unchecked_runs=saved.facts.unchecked_runs + 1)
    return saved.with_facts(change=decision.change, reason=decision.reason, problem=decision.problem)


class _Tally:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._changes = Counter[Change]()
        self._skipped = run.traversal.frontier.skipped()
        self._statuses: set[str] = set()
        self._outside = 0
        self._reasons = Counter[str | None]()

    def add(self, entry: IndexEntry) -> None:
        change = entry.facts.change
        self._changes[change] += 1
        if change is Change.SKIPPED:
            self._skipped[str(entry.facts.reason)] += 1
        if change is not Change.UNCHECKED:
            self._statuses.add(entry.item.status)
        self._reasons[entry.facts.reason] += 1
        if self._has_left_the_scope(entry):
            self._outside += 1

    def warnings(self) -> Iterator[str]:
        if self._outside:
            remedy = "delete their files to drop them"
            yield f"{self._outside} saved pages are outside today's scope, and were kept; {remedy}"
        if count := self._reasons[GONE_ONCE]:
            yield f"{count} saved pages are gone at once; their files are kept until a later run agrees"
        if count := self._reasons[STAND_IN]:
            yield f"{count} pages now give a notice in place of their text; it was not saved, and their files are kept"

    def summary(self) -> Summary:
        changes = self._changes.copy()
        changes[Change.SKIPPED] = self._skipped.total()
        return Summary(changes, self._skipped, self._run.traversal.limit, all_refused=self._statuses == {"refused"})

    def _has_left_the_scope(self, entry: IndexEntry) -> bool:
        if entry.facts.file is None or entry.facts.start_key != self._run.start_key:
            return False
        url = self._run.url_of(entry)
        bounds = self._run.traversal.bounds
        return url is not None and not bounds.holds(url) and url != bounds.start
