"""The record of a run that has not been reviewed yet. If the run is killed, the next one finishes from this."""

import fcntl
import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from pinned_http import ConfigError

from ..policy.plan import holds_any, is_within_any
from .survey import Watch

_FILE, _FORMAT = "journal.json", 1
_STARTING_SECONDS = 3600  # after which a run that has no journal is taken never to have begun


class SavedHistory(NamedTuple):
    store: str  # the folder of the copies
    objects: list[str]  # each file, as it counts from `objects`
    large: list[str]  # those of them that have a second name in the run's folder, and no copy
    files: dict[str, str]  # those that hold references, with their contents
    other_files: dict[str, str]
    has_index: bool
    has_objects: bool  # a worktree's own folder has no folder of them


class Journal(NamedTuple):
    """How the places were before the run. All paths are real ones."""

    project: str
    watch: Watch
    began: int  # in nanoseconds, as files tell their times
    trusted: list[str]  # what the command could not change
    passed_over: list[str]  # where a thing is trusted if it has not changed since
    repositories: list[str]
    settings: dict[str, str]  # git's files of them, which the command has copies of
    histories: dict[str, SavedHistory]

    def overlaps(self, places: list[str]) -> bool:
        return any(is_within_any(place, places) or holds_any(place, places) for place in self.watch.places)


class Run:
    """A run's folder. It is locked for as long as someone is there to finish it."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.scratch = os.path.join(folder, "scratch")  # the command can write here
        self._descriptor = os.open(folder, os.O_RDONLY)

    @classmethod
    def new(cls, runs: str) -> "Run":
        folder = os.path.join(runs, os.urandom(8).hex())
        os.makedirs(os.path.join(folder, "scratch"))
        run = cls(folder)
        fcntl.flock(run._descriptor, fcntl.LOCK_EX)
        return run

    def take_over(self) -> bool:
        """Return whether its owner has gone."""
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def write(self, journal: Journal) -> None:
        path = os.path.join(self.folder, _FILE)
        with open(f"{path}.part", "w") as file:
            file.write(json.dumps({"format": _FORMAT, **journal._asdict()}))
        os.rename(f"{path}.part", path)

    def journal(self) -> Journal | None:
        """Return None if the run has not begun, or has just been finished."""
        path = os.path.join(self.folder, _FILE)
        try:
            with open(path) as file:
                stored = json.load(file)
            if stored.pop("format") != _FORMAT:
                raise ValueError("it is of another release")
            stored["watch"] = Watch(*stored["watch"])
            stored["histories"] = {git: SavedHistory(*saved) for git, saved in stored["histories"].items()}
            return Journal(**stored)
        except FileNotFoundError:
            return None
        except (ValueError, KeyError, TypeError) as error:
            why = f"an earlier run was not finished, and {path} cannot be read ({error})"
            raise ConfigError(f"{why}; look its project over, and then delete that file") from None

    def is_abandoned(self) -> bool:
        return time.time() - os.fstat(self._descriptor).st_mtime > _STARTING_SECONDS and self.take_over()

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(self.folder, _FILE))
        with suppress(RecursionError):  # the command may have made its scratch folder very deep
            shutil.rmtree(self.folder, ignore_errors=True)

    def close(self) -> None:
        os.close(self._descriptor)


def runs_in(runs: str) -> Iterator[Run]:
    """Each is closed when the next is asked for."""
    for name in os.listdir(runs):
        try:
            run = Run(os.path.join(runs, name))
        except FileNotFoundError:
            continue
        try:
            yield run
        finally:
            run.close()
