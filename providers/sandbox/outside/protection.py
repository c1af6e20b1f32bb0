"""Before a run: making read-only what would run by itself outside, and noting how things stand for the review."""

import fcntl
import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import NamedTuple

from .. import kernel
from ..policy.plan import SCRATCH, is_at_or_below, is_within_any
from . import history
from .auditor import Say
from .child import signals_held
from .exposed_files import create, is_folder, make_folder, text_of
from .journal import Journal, Run, runs_in
from .review import copy_name, review
from .state import Project, digest_of
from .survey import Survey, Watch, reached_from, survey

_MAX_MOUNTS = 1000  # the shallowest. Any further one is put aside after the run, if it has changed.
_ITSELF = ".\n"  # as a `commondir`, it changes nothing
_NEEDS_NO_COMMONDIR = re.compile(r"(?i)\bworktree\s*=|\bbare\s*=\s*true")  # with one, git would pass over these


class Protection(NamedTuple):
    read_only: list[str]
    pinned: list[str]
    diverted: dict[str, str]
    scratch: str
    found: Survey


@contextmanager
def protected(project: Project, watch: Watch, say: Say) -> Iterator[Protection]:
    """Run the command within the block. When that ends, however it does, the places are reviewed."""
    runs = project.made("..", "..", "runs")
    _finish_killed_runs(runs, project, watch, say)
    with closing(Run.new(runs)) as run, ExitStack() as stack:
        try:
            protection, journal = _prepare(project, run, watch, stack)
            run.write(journal)
        except BaseException:
            run.remove()
            raise
        try:
            yield protection
        finally:
            with signals_held():  # a second Ctrl-C must not leave half of it undone
                review(run, journal, project, say, was_killed=False)
                run.remove()


def _finish_killed_runs(runs: str, project: Project, watch: Watch, say: Say) -> None:
    for run in runs_in(runs):
        journal = run.journal()
        if journal is None:
            if run.is_abandoned():
                run.remove()
        elif (
            (journal.project == project.folder or journal.overlaps(watch.places)) and run.take_over() and run.journal()
        ):
            say("pinned-http: note: an earlier run was killed, so what it left is looked over first")
            review(run, _less_replaced_repositories(journal), project, say, was_killed=True)
            run.remove()


def _less_replaced_repositories(journal: Journal) -> Journal:
    """No command can replace a repository's folder. So one that is younger than the run is the user's new one."""
    replaced = {git for git in journal.repositories if (kernel.birth_time(git) or 0) > journal.began}
    return journal._replace(
        repositories=[git for git in journal.repositories if git not in replaced],
        trusted=[path for path in journal.trusted if not is_at_or_below(path, replaced)],
        settings={path: text for path, text in journal.settings.items() if os.path.dirname(path) not in replaced},
        histories={git: saved for git, saved in journal.histories.items() if git not in replaced},
    )


def _prepare(project: Project, run: Run, watch: Watch, stack: ExitStack) -> tuple[Protection, Journal]:
    found = survey(watch, whole=False)
    fixed = [*found.autorun, *found.pointers, *reached_from(found, watch)]
    others = _other_runs(os.path.dirname(run.folder), watch)

    def is_the_users(path: str) -> bool:
        """What another sandbox has planted here is not, although it was there first."""
        return all(other.vouches_for(path) for other in others) and os.path.lexists(path)

    fixed = list(filter(is_the_users, fixed))
    repositories = list(filter(is_the_users, found.repositories))
    of_repositories, pinned, histories = [], [], {}
    settings: dict[str, str] = {}
    for git in repositories:
        _fill_gaps(git, stack)
        settings |= _copied_settings(git, watch, run)
        histories[git] = history.save(git, project.made("history", digest_of(git)), run, stack)
        names = ["hooks", "commondir", "gitdir", *(f"objects/{name}" for name in histories[git].large)]
        of_repositories += [f"{git}/{name}" for name in names if os.path.lexists(f"{git}/{name}")]
        pinned += [git, f"{git}/objects"]

    unchangeable = [path for path in of_repositories if not is_within_any(path, watch.opened)] + fixed[:_MAX_MOUNTS]
    journal = Journal(
        project=project.folder,
        watch=watch,
        # Where only the time tells who made a thing, that of the earliest run counts.
        began=min([time.time_ns(), *(other.began for other in others)]),
        trusted=[*unchangeable, *filter(is_the_users, found.oddities)],
        passed_over=[*found.passed_over, *found.too_deep, *fixed[_MAX_MOUNTS:]],
        repositories=repositories,
        settings=settings,
        histories=histories,
    )
    # A link is pinned. What it leads to is made read-only by its own name, unless that is the project itself.
    pinned += filter(os.path.islink, unchangeable)
    read_only = [path for path in unchangeable if not os.path.islink(path)]
    diverted = {path: os.path.join(SCRATCH, copy_name(path)) for path in settings}
    return Protection(read_only, pinned, diverted, run.scratch, found), journal


def _copied_settings(git: str, watch: Watch, run: Run) -> dict[str, str]:
    """The command changes its own copies, so that nothing which it sets is heeded outside before it is judged."""
    settings = {}
    for path in (f"{git}/config", f"{git}/config.worktree"):
        text = text_of(path)
        if text is not None and not is_within_any(path, watch.opened):
            settings[path] = text
            create(os.path.join(run.scratch, copy_name(path)), text)
    return settings


class _OtherRun:
    def __init__(self, journal: Journal) -> None:
        self.began = journal.began
        self._places = set(journal.watch.places)
        self._known = {*journal.trusted, *journal.repositories}
        self._trusted = {*journal.trusted, *journal.watch.opened}

    def vouches_for(self, path: str) -> bool:
        return path in self._known or is_at_or_below(path, self._trusted) or not is_at_or_below(path, self._places)


def _other_runs(runs: str, watch: Watch) -> list[_OtherRun]:
    journals = (run.journal() for run in runs_in(runs))
    return [_OtherRun(journal) for journal in journals if journal is not None and journal.overlaps(watch.places)]


def _fill_gaps(git: str, stack: ExitStack) -> None:
    """Only what exists can be made read-only. git would heed these if they appeared, so harmless ones stand in."""
    with suppress(OSError):  # an overlay makes a folder anew at its first change, which must come before the run
        os.utime(git)
    settings = text_of(f"{git}/config")
    if settings is None or not is_folder(f"{git}/objects"):
        return
    with suppress(OSError):  # then the review sees to them
        held = os.open(git, os.O_RDONLY)
        stack.callback(_leave, git, held)
        fcntl.flock(held, fcntl.LOCK_SH)
        make_folder(f"{git}/hooks")
        if "worktreeconfig" in settings.lower() and not os.path.lexists(f"{git}/config.worktree"):
            create(f"{git}/config.worktree", "")
        if not (_NEEDS_NO_COMMONDIR.search(settings) or os.path.lexists(f"{git}/commondir")):
            create(f"{git}/commondir", _ITSELF)


def _leave(git: str, held: int) -> None:
    """The last sandbox to leave a repository takes `commondir` away. The empty stand-ins may stay."""
    with suppress(OSError):
        fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if text_of(f"{git}/commondir") == _ITSELF:
            os.unlink("commondir", dir_fd=held)
    os.close(held)
