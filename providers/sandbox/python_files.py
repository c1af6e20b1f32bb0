"""Python's own files, which are all that a confined worker may read: the standard library and the installed packages.

A folder that is merely on the import path may hold a program's secrets. Of such a folder, only the packages count
that are in use or that an installer put there. Landlock judges a file by where it really is, so links are followed.
"""

import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder

_FOLDERS_OF_PACKAGES = ("site-packages", "dist-packages", "lib-dynload")
_NAMESPACE_DEPTH = 2  # as in google/cloud/storage


class PythonFiles:
    """Make it before the process is confined, and then put it last in `sys.meta_path`.

    The usual finder has to list a folder before it imports from it. This one knows where the packages are.
    """

    def __init__(self) -> None:
        self.paths: set[str] = set()
        self._specs: dict[str, ModuleSpec] = {}
        standard = {sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib")}
        for place in dict.fromkeys([*sys.path, *standard]):
            if place in standard or os.path.basename(place) in _FOLDERS_OF_PACKAGES:
                self._add_whole_folder(place)
            elif os.path.isfile(place):
                self._add_archive(place)
            else:
                self._add_installed_in(place)
        for name, module in list(sys.modules.items()):
            spec = getattr(module, "__spec__", None)
            if spec is not None and "." not in name:
                self._add_package(spec)
        self.paths = set(filter(os.path.exists, self.paths))

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return self._specs.get(name)

    def _add_whole_folder(self, folder: str) -> None:
        self.paths.add(folder)
        self.paths.update(_linked_from(folder, _NAMESPACE_DEPTH))

    def _add_archive(self, archive: str) -> None:
        import zipfile

        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(archive) as opened:
            if any(name.endswith((".dist-info/METADATA", "EGG-INFO/PKG-INFO")) for name in opened.namelist()):
                self.paths.add(archive)

    def _add_installed_in(self, folder: str) -> None:
        """As after `pip install --target`."""
        for name in _installed_names(folder):
            spec = PathFinder.find_spec(name, [folder])
            if spec is None or spec.origin is None:
                continue  # Other files may share a namespace's folder, as a program's own share `bin` or `docs`.
            self._specs.setdefault(name, spec)
            self.paths.add(spec.origin)
            self._add_package(spec)

    def _add_package(self, spec: ModuleSpec) -> None:
        self.paths.add(getattr(spec.loader, "archive", ""))  # a zip file
        for folder in spec.submodule_search_locations or ():
            self.paths.add(folder)
            self.paths.update(_targets_of(folder, _NAMESPACE_DEPTH))


def _installed_names(folder: str) -> set[str]:
    """Return the top-level names that the installers' records list."""
    names = set()
    for entry in _entries(folder):
        if entry.name.endswith(".dist-info"):
            with suppress(OSError), open(os.path.join(entry.path, "RECORD"), errors="replace") as record:
                names |= {line.partition("/")[0].partition(".")[0] for line in record}
    return set(filter(str.isidentifier, names))


def _linked_from(folder: str, depth: int) -> Iterator[str]:
    """Yield the modules and packages of this folder that are really somewhere else."""
    for entry in _entries(folder):
        if entry.name.endswith((".py", ".so")) and entry.is_symlink():
            yield entry.path
        elif entry.name.isidentifier() and entry.name != "__pycache__":
            yield from _targets_of(entry.path, depth)


def _targets_of(package: str, depth: int) -> Iterator[str]:
    """Nix links a package's folder, and uv and Bazel link each of its files."""
    first_file = os.path.join(package, "__init__.py")
    if not os.path.exists(first_file):
        if depth:
            yield from _linked_from(package, depth - 1)
        return
    if os.path.islink(package):
        yield package
    if not os.path.islink(first_file):
        return
    real_folder, real_name = os.path.split(os.path.realpath(first_file))
    if real_name == "__init__.py" and os.path.basename(real_folder) == os.path.basename(package):
        yield real_folder  # Speed: one rule stands for all of its files
    else:  # They are in a store of files, which holds others too.
        for folder, _, names in os.walk(package):
            yield from (os.path.join(folder, name) for name in names)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []
