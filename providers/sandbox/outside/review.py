"""After a run: putting aside all that the command left and that would run by itself, and mending the history."""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from pinned_http import Failed

from ..policy import autorun
from ..policy.git_settings import changes_between
from ..policy.plan import is_at_or_below, is_within, is_within_any
from .auditor import Say
from .exposed_files import Aside, create, is_folder, opened, set_mode, text_of
from .git import Git
from .history_repair import Mender
from .journal import Journal, Run, SavedHistory
from .paths import links_on, quoted
from .report import Findings, tell
from .state import Project, digest_of
from .survey import Survey, reached_from, survey

_MAX_LISTED = 20
_MAX_SETTINGS, _MAX_CHANGES = 1024 * 1024, 200
_SECOND = 1_000_000_000


def copy_name(settings_file: str) -> str:
    """Return the name of the command's own copy of a file of git's settings."""
    return f"config-{digest_of(settings_file)}"


def review(run: Run, journal: Journal, project: Project, say: Say, *, was_killed: bool) -> None:
    """It can be done again if it is cut short. If it raises, it is left to the next run."""
    work = _Review(run, journal, project, was_killed)
    try:
        work.do()
    finally:
        tell(Findings(work.aside.moved, work.refused_settings, work.committed, work.notes), project, say)
    if work.failures:
        listed = "; ".join(work.failures[:_MAX_LISTED])
        raise Failed(f"what the command left could not all be made harmless: {listed}", reason="review_failed")


class _Review:
    def __init__(self, run: Run, journal: Journal, project: Project, was_killed: bool) -> None:
        self._run, self._journal, self._watch, self._was_killed = run, journal, journal.watch, was_killed
        self._state = os.path.realpath(project.all_state)
        self._trusted = {*journal.trusted, *journal.watch.opened}
        self._passed_over = set(journal.passed_over)
        self._git = Git(journal.watch.places)
        self.aside = Aside()
        self.refused_settings: dict[str, dict[str, Sequence[str]]] = {}  # for each file, the keys and their values
        self.committed: list[str] = []  # files that run by themselves, in new commits
        self.notes: list[str] = []
        self.failures: list[str] = []

    def do(self) -> None:
        unlocked: dict[str, int] = {}
        found = self._whole_survey(unlocked)
        # The files go before the folders around them, whose names change.
        for path in sorted(self._planted(found), key=len, reverse=True):
            with self._attempt(path):
                self.aside.put(path, found.oddities.get(path))
        if self.aside.moved:
            found = self._whole_survey(unlocked)
        for git in dict.fromkeys([*self._journal.repositories, *found.repositories]):
            with self._attempt(git):
                self._review_repository(git, found)
        # All that is left is the user's own. It may name a file that was not there, or that only now counts.
        for path in reached_from(found, self._watch):
            if not self._is_the_users(path):
                with self._attempt(path):
                    self.aside.put(path)
        for git, saved in self._journal.histories.items():
            with self._attempt(git):
                self._mend_history(git, saved)
        repositories = set(self._journal.repositories)
        for path in sorted(unlocked, key=len, reverse=True):
            if not is_at_or_below(path, repositories) and path not in self._watch.places:
                with suppress(OSError):
                    set_mode(path, unlocked[path])

    def _whole_survey(self, unlocked: dict[str, int]) -> Survey:
        """A folder that is too deep to have a path could still be entered. It is moved up, and looked into there."""
        while True:
            found = survey(self._watch, whole=True)
            unlocked |= found.unlocked
            too_deep = [path for path in found.too_deep if self._has_changed(path) or not self._was_passed_over(path)]
            for path in too_deep:
                self.aside.put(path, next(place for place in self._watch.places if is_within(path, place)))
            if not too_deep:
                return found

    def _planted(self, found: Survey) -> set[str]:
        planted = {path for path in (*found.autorun, *found.oddities) if not self._is_the_users(path)}
        repositories = set(found.repositories)
        for pointer in found.pointers:
            if not self._is_the_users(pointer) and not _leads_into(pointer, "gitdir: ", repositories):
                planted.add(pointer)
        # What is in the private home has not been looked over.
        for link in found.links:
            if self._has_changed(link) and is_within(os.path.realpath(link), self._state):
                planted.add(link)
        return planted

    def _review_repository(self, git: str, found: Survey) -> None:
        is_known = git in self._journal.repositories
        if not is_known and self._was_passed_over(git):
            parts = (f"{git}/{name}" for name in ("config", "config.worktree", "hooks", "commondir"))
            if not (self._has_changed(git) or any(map(self._has_changed_within, parts))):
                return
        if not self._is_the_users(f"{git}/commondir") and (
            is_known or not _leads_into(f"{git}/commondir", "", set(found.repositories))
        ):
            self.aside.put(f"{git}/commondir")
        for hook in _hooks_in(git):
            if not self._is_the_users(hook):
                self.aside.put(hook)
        for todo in (f"{git}/{name}" for name in autorun.GIT_TODO_LISTS):
            if os.path.lexists(todo) and self._has_changed_within(os.path.dirname(todo)):
                steps = text_of(todo, _MAX_SETTINGS)
                if steps is None or autorun.RUNS_A_COMMAND.search(steps):
                    self.aside.put(todo)
        for path in (f"{git}/config", f"{git}/config.worktree"):
            if path in self._journal.settings:
                self._merge_settings(path)
            elif os.path.lexists(path) and not is_at_or_below(path, self._trusted):
                self._clean_new_settings(path)

    def _clean_new_settings(self, path: str) -> None:
        text = text_of(path, _MAX_SETTINGS)
        harmless = "" if text is None else self._with_changes(path, "", text, onto="", is_new=True)
        if harmless != text:
            self.aside.put(path)
            if text is not None:
                create(path, harmless)

    def _merge_settings(self, path: str) -> None:
        """The command has changed its own copy, if anything."""
        before = self._journal.settings[path]
        wanted = text_of(os.path.join(self._run.scratch, copy_name(path)), _MAX_SETTINGS + len(before))
        if text_of(path) == before and wanted in (before, None):
            return
        if text_of(path) is None:
            if self._was_killed or not is_folder(os.path.dirname(path)):  # the user has deleted it since
                return
            self.aside.put(path)
            create(path, before)
        # It is written in place: a new file would lose its mount in any other sandbox.
        with opened(path, "r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            text = now = os.fsdecode(file.read())
            # A file that is replaced from outside is open to the command for a moment. So that change is judged too.
            if now != before and not self._was_killed:
                text = self._kept_or_put_aside(path, before, now, onto=before)
            if wanted is not None and wanted != before:
                text = self._kept_or_put_aside(path, before, wanted, onto=text)
            if text != now:
                file.seek(0)
                file.write(os.fsencode(text))
                file.truncate()

    def _kept_or_put_aside(self, path: str, before: str, after: str, *, onto: str) -> str:
        known = dict(self.refused_settings.get(path, {}))
        text = self._with_changes(path, before, after, onto=onto, is_new=False)
        if self.refused_settings.get(path, {}) != known:
            self.aside.put_text(path, after)
        return text

    def _with_changes(self, path: str, before: str, after: str, *, onto: str, is_new: bool) -> str:
        """Return `onto` with the harmless changes between two texts of settings."""

        def is_own_folder(value: str) -> bool:
            folder = os.path.realpath(os.path.join(os.path.dirname(path), value))
            return is_within_any(folder, self._watch.places)

        old, new = self._git.settings_in(before) if before else {}, self._git.settings_in(after)
        changes = (
            None
            if old is None or new is None
            else changes_between(old, new, is_new=is_new, is_own_folder=is_own_folder)
        )
        if changes is not None and not changes.refused and onto == before:
            return after
        if changes is None or sum(len(values) + 1 for values in changes.allowed.values()) > _MAX_CHANGES:
            self.refused_settings.setdefault(path, {})[""] = ()
            return onto
        self.refused_settings.setdefault(path, {}).update({key: (new or {}).get(key, ()) for key in changes.refused})
        own_file = os.path.join(self._run.folder, "settings")
        create(own_file, onto)
        for key, values in changes.allowed.items():
            self._git.set_values(own_file, key, values)
        return text_of(own_file) or ""

    def _mend_history(self, git: str, saved: SavedHistory) -> None:
        if is_folder(git):  # no command can move or delete that folder, so only the user has
            # What is in the way there is only damage, so no command is offered to take it back.
            mender = Mender(git, saved, self._run, self._git, Aside(), self._has_changed)
            self.notes += mender.mend(self._journal.settings.get(f"{git}/config") or text_of(f"{git}/config") or "")
            top = os.path.dirname(git)
            for name in dict.fromkeys(filter(None, mender.new_files)):
                path = f"{top}/{name}"
                is_protected = autorun.is_in_one_that_runs(name) or is_at_or_below(path, self._trusted)
                if is_protected and not is_within_any(path, self._watch.opened):
                    self.committed.append(path)

    def _is_the_users(self, path: str) -> bool:
        if is_at_or_below(path, self._trusted) or not os.path.lexists(path):
            return True
        if not self._was_passed_over(path) or self._has_changed_within(path):
            return False
        # An old file can be made to count by giving its folder a new name.
        folder = os.path.dirname(path)
        counts_by_its_folder = os.path.basename(path).lower() not in autorun.NAMES
        return not (counts_by_its_folder and self._has_changed(folder))

    def _was_passed_over(self, path: str) -> bool:
        return is_at_or_below(path, self._passed_over)

    def _has_changed(self, path: str) -> bool:
        """No program can set this time, and a rename counts too."""
        try:
            changed = os.lstat(path).st_ctime_ns
        except OSError:
            return False
        is_coarse = changed % _SECOND == 0  # some file systems count in steps of two seconds
        return changed + 2 * _SECOND * is_coarse > self._journal.began

    def _has_changed_within(self, path: str) -> bool:
        waiting = [path]
        for each in waiting:
            if self._has_changed(each):
                return True
            with suppress(OSError):
                waiting += (os.path.join(each, name) for name in (os.listdir(each) if is_folder(each) else ()))
        return False

    @contextmanager
    def _attempt(self, path: str) -> Iterator[None]:
        """One file that cannot be moved must not save the others."""
        try:
            yield
        except OSError as error:
            self.failures.append(f"{quoted(path)}: {error.strerror or error}")


def _leads_into(pointer: str, prefix: str, repositories: set[str]) -> bool:
    """Whether a file names one of these repositories, by a way that means the same to every process."""
    text = text_of(pointer, 4096)
    if text is None or not text.startswith(prefix) or "\0" in text:
        return False
    target = os.path.join(os.path.dirname(pointer), text.removeprefix(prefix).rstrip("\r\n"))
    return not links_on(target) and os.path.realpath(target) in repositories


def _hooks_in(git: str) -> Iterator[str]:
    if is_folder(f"{git}/hooks"):
        for name in os.listdir(f"{git}/hooks"):
            if not (name.endswith(".sample") or autorun.is_set_aside(name)):
                yield f"{git}/hooks/{name}"
