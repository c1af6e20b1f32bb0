"""Looking through the places that a command can write to, for all that a program outside would run by itself."""

import glob
import os
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ..policy import autorun
from ..policy.git_settings import named_in
from ..policy.plan import holds_any, is_at_or_below, is_within_any
from .exposed_files import set_mode, text_of
from .paths import links_on

# Speed: before a run, these, packages and caches are passed over.
# Afterwards, what is found in them is judged by when it last changed.
_OF_A_REPOSITORY = frozenset({"objects", "refs", "logs", "lfs", "annex", "rr-cache"})
_MARK_OF_A_CACHE = "cachedir.tag"

_MAX_PATH = 3000  # bytes. With two more names, a path is still one that the kernel takes.
_MAX_SETTINGS = 1024 * 1024
_LISTABLE = stat.S_IRUSR | stat.S_IXUSR


class Watch(NamedTuple):
    """All are real paths."""

    places: list[str]
    opened: list[str]  # the operator has named these as writable, although they run by themselves
    program_folders: list[str]  # those on the PATH
    users_git_settings: list[str]  # the files that hold them
    unseen: list[str]  # folders in the places that no command sees


class Survey:
    def __init__(self) -> None:
        self.autorun: list[str] = []  # a folder comes before what is in it
        self.links_in_autorun: list[str] = []
        self.repositories: list[str] = []  # git's own folders
        self.pointers: list[str] = []  # each `.git` that only names such a folder
        self.oddities: dict[str, str] = {}  # the links and pipes in those, each with its folder
        self.links: list[str] = []
        self.pipes: list[str] = []
        self.sockets: list[str] = []
        self.passed_over: list[str] = []
        self.too_deep: list[str] = []
        self.unlocked: dict[str, int] = {}  # the folders that were made listable, with their modes


class _Folder(NamedTuple):
    path: str
    repository: str | None = None  # that it is a part of
    runs_by_itself: bool = False  # it is, or is in, something that has been found
    is_partly_opened: bool = False  # it would have been found, so each thing in it is


def survey(watch: Watch, *, whole: bool) -> Survey:
    """A whole one passes over nothing, not even a folder that the command has locked."""
    found = Survey()
    waiting = [_Folder(place) for place in watch.places if os.path.isdir(place)]
    for folder in waiting:  # it grows, so the shallowest come first
        entries = _entries_of(folder.path, found, whole)
        if entries:
            waiting += _look_at(folder, entries, watch, found, whole)
    return found


def _entries_of(path: str, found: Survey, whole: bool) -> list[os.DirEntry[str]]:
    if len(path) * 4 > _MAX_PATH and len(os.fsencode(path)) > _MAX_PATH:
        found.too_deep.append(path)
        return []
    try:
        if whole and not os.access(path, os.R_OK | os.X_OK):
            mode = os.lstat(path).st_mode
            set_mode(path, mode | _LISTABLE)
            found.unlocked[path] = mode
        with os.scandir(path) as entries:
            return list(entries)
    except OSError:  # it is someone else's, or has just gone
        found.passed_over.append(path)
        return []


def _look_at(
    folder: _Folder, entries: list[os.DirEntry[str]], watch: Watch, found: Survey, whole: bool
) -> Iterator[_Folder]:
    """Note what is in one folder, and yield the folders in it."""
    own_name = os.path.basename(folder.path).lower()
    names = {entry.name.lower() for entry in entries}
    is_a_repository = own_name == ".git" or ("head" in names and ({"objects", "refs"} <= names or "commondir" in names))
    if is_a_repository:
        found.repositories.append(folder.path)
    elif not whole and _is_a_cache(own_name, names) and not (folder.repository or folder.path in watch.places):
        found.passed_over.append(folder.path)
        return
    repository = folder.path if is_a_repository else folder.repository
    on_the_path = folder.path in watch.program_folders
    # Speed: most folders hold nothing of the kind, which the set of names tells at once.
    may_hold_some = folder.is_partly_opened or on_the_path or autorun.may_be_among(own_name, names)

    if not may_hold_some:
        entries = [entry for entry in entries if not entry.is_file(follow_symlinks=False)]
    for entry in entries:
        is_folder = entry.is_dir(follow_symlinks=False)
        is_odd = not (is_folder or entry.is_file(follow_symlinks=False))
        runs = is_partly_opened = False
        if may_hold_some and not is_within_any(entry.path, watch.opened):
            name = entry.name.lower()
            if name == ".git" and not is_folder:
                found.pointers.append(entry.path)
            runs = (
                autorun.runs_by_itself(own_name, name)
                or (name in autorun.SPECIAL_FOLDERS and entry.is_symlink())
                or (on_the_path and autorun.is_started_by_name(entry.name))
                or (folder.is_partly_opened and not autorun.is_set_aside(name))
            )
            if runs and holds_any(entry.path, watch.opened):
                runs, is_partly_opened = False, True
            if runs:
                found.autorun.append(entry.path)
        if is_odd:
            _note_odd(entry, repository, folder.runs_by_itself or runs, found)
        elif not is_folder or entry.path in watch.unseen:
            continue
        elif not whole and (
            entry.name in autorun.FOLDERS_OF_PACKAGES or (is_a_repository and entry.name in _OF_A_REPOSITORY)
        ):
            found.passed_over.append(entry.path)
        else:
            yield _Folder(entry.path, repository, folder.runs_by_itself or runs, is_partly_opened)


def _is_a_cache(own_name: str, names: set[str]) -> bool:
    """The mark alone is not enough: a command could leave it, so that the next run would protect nothing there."""
    has_such_a_name = own_name == "target" or own_name.endswith("cache")
    return has_such_a_name and _MARK_OF_A_CACHE in names and ".git" not in names


def _note_odd(entry: os.DirEntry[str], repository: str | None, runs: bool, found: Survey) -> None:
    if repository is not None and not autorun.is_set_aside(entry.name):
        found.oddities[entry.path] = repository
    if entry.is_symlink():
        found.links.append(entry.path)
        if runs:
            found.links_in_autorun.append(entry.path)
        return
    with suppress(OSError):
        mode = entry.stat(follow_symlinks=False).st_mode
        if stat.S_ISFIFO(mode):
            found.pipes.append(entry.path)
        elif stat.S_ISSOCK(mode):
            found.sockets.append(entry.path)


def reached_from(found: Survey, watch: Watch) -> list[str]:
    """Return the files in the places, and the links on the way to them, that the surveyed ones make programs run."""
    named = list(found.links_in_autorun)
    for path in found.autorun:
        if os.path.basename(path) == ".envrc":
            named += _loaded_by(path, set())
        folder, name = os.path.split(path)
        if autorun.is_an_agents_settings(os.path.basename(folder), name):
            scripts = map(os.path.expanduser, autorun.scripts_in_hooks(_text_at(path)))
            named += filter(os.path.isfile, (os.path.join(os.path.dirname(folder), script) for script in scripts))
    users = _with_included(watch.users_git_settings)
    for repository in found.repositories:
        named += _named_for(
            repository, _with_included([f"{repository}/config", f"{repository}/config.worktree"]), users
        )
    named += users

    reached: dict[str, None] = {}
    for path in named:  # it grows
        with suppress(OSError, ValueError):
            real = os.path.realpath(path)
            if real not in reached and os.path.exists(real) and not holds_any(real, watch.places):
                reached |= dict.fromkeys([*links_on(path), real])
                if is_within_any(real, watch.places):
                    named += _links_in(real)
            elif real in reached:
                reached |= dict.fromkeys(links_on(path))
    places, opened = set(watch.places), set(watch.opened)
    return [path for path in reached if is_at_or_below(path, places) and not is_at_or_below(path, opened)]


def _loaded_by(envrc: str, seen: set[str]) -> Iterator[str]:
    for pattern in autorun.loaded_by_envrc(_text_at(envrc)):
        folder = glob.escape(os.path.dirname(envrc))
        for path in glob.glob(os.path.join(folder, os.path.expanduser(pattern)), include_hidden=True):
            if not (os.path.isdir(path) or autorun.is_set_aside(path) or os.path.normpath(path) in seen):
                seen.add(os.path.normpath(path))
                yield path
                yield from _loaded_by(path, seen)


def _with_included(files: Iterable[str]) -> dict[str, str]:
    """Return each of these files of git's settings with its text, and so those that they include."""
    texts: dict[str, str] = {}
    waiting = list(files)
    for path in waiting:
        if path not in texts and len(texts) < 100:
            texts[path] = _text_at(path)
            folder = os.path.dirname(path)
            waiting += (os.path.join(folder, os.path.expanduser(name)) for name in named_in(texts[path]).included)
    return texts


def _named_for(repository: str, own: dict[str, str], users: dict[str, str]) -> Iterator[str]:
    yield from (path for path in own if os.path.dirname(path) != repository or os.path.islink(path))
    yield from _links_in(f"{repository}/hooks")
    if os.path.islink(f"{repository}/hooks"):
        yield f"{repository}/hooks"
    for text in (*own.values(), *users.values()):
        named = named_in(text)
        for top in _working_trees_of(repository, own):
            for folder in (os.path.join(top, os.path.expanduser(name)) for name in named.hook_folders):
                yield folder
                yield from (os.path.join(folder, hook) for hook in autorun.GIT_HOOKS)  # if it is the project itself
            programs = (os.path.join(top, os.path.expanduser(name)) for name in named.programs)
            yield from filter(os.path.isfile, programs)


def _working_trees_of(repository: str, settings: dict[str, str]) -> Collection[str]:
    """Where git starts a hook. For a bare repository, that is its own folder."""
    if os.path.basename(repository) == ".git":
        return [os.path.dirname(repository)]
    named = [os.path.join(repository, name) for text in settings.values() for name in named_in(text).working_trees]
    if pointer := _text_at(f"{repository}/gitdir").strip():
        named.append(os.path.dirname(os.path.join(repository, pointer)))
    return named or [repository]


def _links_in(folder: str) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return [entry.path for entry in entries if entry.is_symlink() and not autorun.is_set_aside(entry.name)]
    except (OSError, ValueError):
        return []


def _text_at(path: str) -> str:
    try:
        return text_of(os.path.realpath(path), _MAX_SETTINGS) or ""
    except ValueError:  # a NUL in its name
        return ""
