"""For a program that embeds a sandbox, and has the sandbox's project on its own import path."""

import os
import pkgutil
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType


def import_nothing_new_from(folder: str) -> None:
    """From now on, this process finds only those modules in the folder that are there already.

    Otherwise a command could leave a `select.py` there, which would run outside at the next import of that name.
    """
    for entry in {folder, *(each or os.getcwd() for each in sys.path)}:
        is_this_folder = os.path.realpath(entry) == os.path.realpath(folder)
        if is_this_folder and not isinstance(sys.path_importer_cache.get(entry), _KnownModules):
            sys.path_importer_cache[entry] = _KnownModules(entry)


class _KnownModules:
    def __init__(self, folder: str) -> None:
        self._finder = pkgutil.get_importer(folder)
        self._modules = {module.name for module in pkgutil.iter_modules([folder])}
        self._entries = set(os.listdir(folder))

    def find_spec(self, name: str, target: ModuleType | None = None) -> ModuleSpec | None:
        last_name = name.rpartition(".")[2]
        spec = self._finder.find_spec(name, target) if self._finder else None
        if spec is None or last_name in self._modules:
            return spec
        is_an_old_namespace = spec.loader is None and last_name in self._entries
        return spec if is_an_old_namespace else None

    def invalidate_caches(self) -> None:
        pass
