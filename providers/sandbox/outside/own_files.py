"""The files that the proxy imports, runs, reads, trusts or writes. A command that could change one could turn it."""

import os
import shlex
import site
import ssl
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache

from pinned_http import ConfigError
from pinned_http.client.surface import CERTIFI, SYSTEM

from ...fetch.settings import Settings
from ..interpreter import startup_variables
from ..policy.plan import Plan, holds_any, is_within, is_within_any, outermost
from .auditor import Say
from .bubblewrap import package_folder, system_program
from .projects import is_tracked

_OF_A_PREFIX = ("bin", "lib", "lib64", "pyvenv.cfg")


def refuse_import_folder(folder: str) -> None:
    why = f"pinned-http imports code from {folder}, where the command can write, so it could turn the next run"
    raise ConfigError(f"{why}; install pinned-http elsewhere, or start it without PYTHONPATH")


def guarded(
    plan: Plan, settings: Settings, configs: Sequence[str], say: Say,
    on_import_folder: Callable[[str], None] = refuse_import_folder,
) -> Plan:  # fmt: skip
    """Return the plan with those files out of its reach.

    `on_import_folder` is given each folder of the import path that the command is to work in, and so cannot be kept.
    """
    work = [os.path.realpath(plan.directory)] if plan.writable is None else list(plan.writable)
    identity = settings.client_cert[:2] if isinstance(settings.client_cert, tuple) else [settings.client_cert]
    hidden, trusted = _paths([*configs, settings.audit_file, *identity]), _trusted(settings)
    for path in trusted:
        if holds_any(os.path.realpath(path), work):
            raise ConfigError(f"the command could add to the roots in {path}; keep them in a folder of their own")
    for path in (*hidden, *_paths(each for each in settings.roots if each not in (CERTIFI, SYSTEM))):
        if os.path.isfile(path) and (found := os.stat(path)).st_nlink > 1 and found.st_uid == os.getuid():
            raise ConfigError(f"{path} has a second name, by which the command could change it; use a copy of it")
    read_only = [*_code_to_keep(plan, work, on_import_folder), *trusted]

    here = os.path.realpath(plan.directory)
    near = [path for path in map(os.path.realpath, read_only) if is_within(path, here) and plan.may_write(path)]
    for folder in filter(os.path.isdir, outermost(near)):
        say(
            f"pinned-http: note: {os.path.relpath(folder, here)} is read-only, because pinned-http itself depends on it"
        )
    hidden = [*plan.hidden, *hidden]
    # git would take one that looked empty for a change, and commit that.
    tracked = [path for path in map(os.path.realpath, hidden) if is_within(path, here) and is_tracked(path)]
    for name in (os.path.relpath(path, here) for path in tracked):
        remedy = f"move it out of git, or first run: git update-index --skip-worktree {shlex.quote(name)}"
        say(f"pinned-http: note: {name} is hidden, but git has a copy, and fails on the hidden file; {remedy}")
    return plan._replace(read_only=(*plan.read_only, *read_only), hidden=tuple(hidden), barred=tuple(tracked))


def _code_to_keep(plan: Plan, work: list[str], on_import_folder: Callable[[str], None]) -> list[str]:
    def holds_work(path: str) -> bool:
        return holds_any(os.path.realpath(path), work)

    code = _own_code()
    for prefix in {sys.prefix, sys.base_prefix}:
        code += [os.path.join(prefix, name) for name in _OF_A_PREFIX] if holds_work(prefix) else [prefix]
    for folder in filter(holds_work, code):
        refuse_import_folder(os.path.normpath(folder))
    for folder in _import_path():
        if not holds_work(folder):
            code.append(folder)
        elif plan.may_write(os.path.realpath(folder)) or _holds_imported_work(os.path.realpath(folder), work):
            on_import_folder(os.path.normpath(folder))
    present = [os.path.realpath(path) for path in code if os.path.exists(path)]
    for folder in _import_path():  # what is not there could be put there
        real = os.path.realpath(folder)
        if plan.may_write(real) and not is_within_any(real, present):
            with suppress(OSError):
                os.makedirs(folder)
    return code


def _holds_imported_work(folder: str, work: list[str]) -> bool:
    """Whether a place below this folder of the import path is in a package that is in use."""
    names = (os.path.relpath(place, folder).partition("/")[0] for place in work if is_within(place, folder))
    packages = (getattr(sys.modules.get(name), "__path__", ()) for name in names)
    return any(holds_any(os.path.realpath(path), work) for paths in packages for path in paths)


@cache
def own_packages() -> list[str]:
    """A package that is installed for editing is not on the import path, nor are the files of one made of links."""
    ours = [sys.modules[name] for name in ("pinned_http", __name__.partition(".")[0])]
    folders = {folder for module in ours for folder in getattr(module, "__path__", ())}
    folders |= {os.path.dirname(os.path.realpath(module.__file__)) for module in ours if module.__file__}
    archive = getattr(globals().get("__loader__"), "archive", None)  # if they are in a zip file
    return [archive] if archive else outermost([*folders, package_folder()])


def loader_paths() -> list[str]:
    """Return where this Python's own libraries are, if variables say so."""
    return [path for value in startup_variables().values() for path in value.split(os.pathsep) if os.path.isabs(path)]


def _paths(given: Iterable[str | os.PathLike[str] | None]) -> list[str]:
    return [os.path.join(os.getcwd(), each) for each in given if each]


def _import_path() -> list[str]:
    user = site.getusersitepackages() if site.ENABLE_USER_SITE else None
    return _paths(
        [*(each or "." for each in sys.path if not each.endswith(".__path_hook__")), user, sys.pycache_prefix]
    )


def _own_code() -> list[str]:
    script = sys.argv[0] if sys.argv and os.path.isfile(sys.argv[0]) else None
    return [*own_packages(), *loader_paths(), *_paths([sys.executable, script, system_program("bwrap")])]


def _trusted(settings: Settings) -> list[str]:
    paths = _paths(each for each in settings.roots if each not in (CERTIFI, SYSTEM))
    if SYSTEM in settings.roots:
        paths += _paths(ssl.get_default_verify_paths()[:2])
    return paths + [
        each.path for path in paths if os.path.isdir(path) for each in os.scandir(path) if each.is_symlink()
    ]
