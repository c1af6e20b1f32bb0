"""Keeping a repository's history where no command can reach it, before a run."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, suppress

from pinned_http import ConfigError

from ..policy.history import LARGE_FILE, LFS_OBJECTS, OTHER_FILES, REF_FILES, REF_FOLDERS, holds_objects
from .exposed_files import is_folder, opened, text_of
from .journal import Run, SavedHistory
from .state import digest_of

_MAX_OTHER_FILE = 4 * 1024 * 1024


def save(git: str, store: str, run: Run, stack: ExitStack) -> SavedHistory:
    """A file of objects never changes, so each is copied only once. The store is in use until `stack` ends."""
    held = os.open(store, os.O_RDONLY)
    stack.callback(os.close, held)
    # The references come first: whatever they name is among the objects that are listed after them.
    files = ref_files(git)
    present = list(_object_files(f"{git}/objects"))
    stored = set(os.listdir(store))
    with suppress(BlockingIOError):  # another run still needs them all
        fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for name in stored - set(map(stored_name, present)):
            os.unlink(os.path.join(store, name))
    fcntl.flock(held, fcntl.LOCK_SH)
    stored = set(os.listdir(store))

    texts = {name: text_of(f"{git}/{name}", _MAX_OTHER_FILE) for name in OTHER_FILES}
    other_files = {name: text for name, text in texts.items() if text is not None}
    saved = SavedHistory(store, [], [], files, other_files, os.path.isfile(f"{git}/index"), is_folder(f"{git}/objects"))
    for name in present:
        try:
            if stored_name(name) not in stored:
                _keep(git, name, saved, run)
            saved.objects.append(name)
        except FileNotFoundError:  # git has just packed it
            continue
        except OSError as error:
            why = f"the history in {git} cannot be kept safe in {store}: {error.strerror or error}"
            raise ConfigError(f"the command was not run, because {why}", reason="cannot_contain") from None
    return saved


def stored_name(name: str) -> str:
    return name.replace("/", "-")


def second_name(run: Run, git: str, name: str) -> str:
    return os.path.join(run.folder, f"{digest_of(git)}-{stored_name(name)}")


def ref_files(git: str) -> dict[str, str]:
    names = [*REF_FILES, *(name for folder in REF_FOLDERS for name in files_below(git, folder))]
    texts = {name: text_of(f"{git}/{name}") for name in names if not name.endswith(".lock")}
    return {name: text for name, text in texts.items() if text is not None}


def files_below(top: str, folder: str) -> Iterator[str]:
    """Yield their names as they count from `top`."""
    waiting = [folder] if is_folder(f"{top}/{folder}") else []
    for each in waiting:
        with suppress(OSError), os.scandir(f"{top}/{each}") as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(f"{each}/{entry.name}")
                else:
                    yield f"{each}/{entry.name}"


def _object_files(objects: str) -> Iterator[str]:
    for folder in os.listdir(objects) if is_folder(objects) else ():
        yield from filter(holds_objects, files_below(objects, folder))
    if is_folder(f"{objects}/../lfs"):
        yield from files_below(objects, LFS_OBJECTS)


def _keep(git: str, name: str, saved: SavedHistory, run: Run) -> None:
    if name.startswith(LFS_OBJECTS):
        # They may be many gigabytes, so each gets only a second name. That keeps it from being deleted.
        with suppress(OSError):
            os.link(f"{git}/objects/{name}", os.path.join(saved.store, stored_name(name)), follow_symlinks=False)
        return
    with opened(f"{git}/objects/{name}") as source:
        if os.fstat(source.fileno()).st_size >= LARGE_FILE:
            saved.large.append(name)
            with suppress(OSError):  # it is on another file system. The mount still keeps it from the command.
                os.link(f"{git}/objects/{name}", second_name(run, git, name), follow_symlinks=False)
            return
        unfinished = os.path.join(saved.store, f"part-{os.path.basename(run.folder)}")
        with open(unfinished, "wb") as copy:
            shutil.copyfileobj(source, copy)
        os.rename(unfinished, os.path.join(saved.store, stored_name(name)))
