"""The files that the proxy imports, runs, reads, trusts or writes. A command that could change one could turn it."""

import os
import site
import ssl
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from pinned_http import ConfigError
from pinned_http.client.surface import CERTIFI, SYSTEM

from ...fetch.settings import Settings
from ..interpreter import startup_variables
from ..policy.plan import Plan, is_within
from .launcher import bubblewrap

_OF_A_PREFIX = ("bin", "lib", "lib64", "pyvenv.cfg")


def guarded(sandbox: Plan, settings: Settings, config: str | None) -> tuple[Plan, list[str]]:
    """Return the sandbox with those files out of its reach, and the folders of code that it cannot keep so.

    A folder of code cannot be kept if it holds the place where the command is to work.
    """
    open_places = [os.getcwd(), *map(os.path.realpath, sandbox.writable or ())]

    def is_in_the_way(path: str) -> bool:
        return any(is_within(place, os.path.realpath(path)) for place in open_places)

    identity = settings.client_cert[:2] if isinstance(settings.client_cert, tuple) else [settings.client_cert]
    hidden, trusted = _paths([config, settings.audit_file, *identity]), _trusted(settings)
    for path in filter(is_in_the_way, trusted):
        raise ConfigError(f"the command could add to the roots in {path}; keep them in a folder of their own")
    for path in (*hidden, *_paths(each for each in settings.roots if each not in (CERTIFI, SYSTEM))):
        if os.path.isfile(path) and (found := os.stat(path)).st_nlink > 1 and found.st_uid == os.getuid():
            raise ConfigError(f"{path} has a second name, by which the command could change it; use a copy of it")
    prefixes = {sys.prefix, sys.base_prefix}
    code = [each for each in prefixes if not is_in_the_way(each)] + _code()
    code += [os.path.join(each, name) for each in filter(is_in_the_way, prefixes) for name in _OF_A_PREFIX]
    exposed, kept = list(filter(is_in_the_way, code)), [each for each in code if not is_in_the_way(each)]
    present = [each for each in kept if os.path.exists(each)]
    for path in set(kept) - set(present):  # what is not there could be put there
        is_covered = any(is_within(os.path.realpath(path), os.path.realpath(each)) for each in present)
        if not is_covered and sandbox.may_write(os.path.realpath(path)) and path in _import_path():
            with suppress(OSError):
                os.makedirs(path)
    read_only = (*sandbox.read_only, *kept, *trusted)
    # The first program inside is this Python, whose libraries may be in a temporary folder.
    libraries = [path for value in startup_variables().values() for path in value.split(os.pathsep)]
    shown = (*sandbox.shown, *read_only, *filter(os.path.isabs, libraries))
    return replace(sandbox, read_only=read_only, hidden=(*sandbox.hidden, *hidden), shown=shown), exposed


def _paths(given: Iterable[str | os.PathLike[str] | None]) -> list[str]:
    return [os.path.join(os.getcwd(), each) for each in given if each]


def _import_path() -> list[str]:
    user = site.getusersitepackages() if site.ENABLE_USER_SITE else None
    return _paths(
        [*(each or "." for each in sys.path if not each.endswith(".__path_hook__")), user, sys.pycache_prefix]
    )


def _code() -> list[str]:
    """A package that is installed for editing is not on the path, nor are the files of one made of links."""
    ours = [module for name, module in list(sys.modules.items()) if name.startswith("pinned_") and name.count(".") < 2]
    folders = {os.path.realpath(folder) for module in ours for folder in getattr(module, "__path__", ())}
    folders |= {os.path.dirname(os.path.realpath(module.__file__)) for module in ours if module.__file__}
    script = sys.argv[0] if os.path.isfile(sys.argv[0]) else None
    return [*_import_path(), *folders, *_paths([sys.executable, script, bubblewrap()])]


def _trusted(settings: Settings) -> list[str]:
    paths = _paths(each for each in settings.roots if each not in (CERTIFI, SYSTEM))
    if SYSTEM in settings.roots:
        paths += _paths(ssl.get_default_verify_paths()[:2])
    return paths + [
        each.path for path in paths if os.path.isdir(path) for each in os.scandir(path) if each.is_symlink()
    ]
