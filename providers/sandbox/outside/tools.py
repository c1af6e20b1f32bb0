"""Finding the system's programs, the tools on the PATH, and the installations that those belong to.

Nothing is followed through a place that the command can write to: a link that it left there would choose what it sees.
"""

import glob
import os
import sys
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from ..policy import installations, system
from ..policy.environment import ROOT_VARIABLES
from ..policy.plan import holds_any, is_within, is_within_any
from .own_files import loader_paths, own_packages
from .paths import passes_through, resolved, route_to

_OF_THE_DISTRIBUTION = ("/usr/bin", "/usr/sbin")
_ALTERNATIVES = "/etc/alternatives/"
_MAX_CERTIFICATES = 8 * 1024 * 1024


class Tools:
    """`readable` is what the command is given. `hidden` are the files within that which may hold tokens."""

    def __init__(self, environment: Mapping[str, str], homes: Collection[str], own_places: Collection[str]) -> None:
        self._own_places = own_places
        self._private = [*homes, *own_places]
        self._seen: set[tuple[str, str]] = set()
        self.readable = _system_paths()
        self.hidden: list[str] = []

        self._add_this_python()
        for folder in environment.get("PATH", os.defpath).split(os.pathsep):
            self._add_folder_on_the_path(folder)
        for home in homes:
            for store in filter(self._may_be_given, installations.stores(home, environment)):
                self._add_store(store)
            self.readable += filter(self._may_be_given, installations.version_files(home, environment))
        for path in {environment[name] for name in ROOT_VARIABLES if name in environment}:
            self._add_certificates(path.split(os.pathsep))

    def add_program(self, path: str) -> None:
        """Add a program, and what it needs: its installation, and the interpreter that its first line names."""
        if not (self._is_new("program", path) and _is_program(path) and self._may_be_given(path)):
            return
        self.readable.append(path)
        for step in filter(os.path.isfile, route_to(path)):  # a virtual environment's python is only a link
            if not is_within_any(step, system.PROGRAM_FOLDERS):
                self._add_what_is_around(step)
        with suppress(OSError), open(path, "rb") as file:
            words = file.readline(256).split() if file.read(2) == b"#!" else []
            if words:
                self.add_program(os.fsdecode(words[0]))

    def _add_this_python(self) -> None:
        """It is the first program inside."""
        self.readable += [sys.executable, *own_packages()]
        self.readable += (path for path in loader_paths() if not holds_any(os.path.realpath(path), self._private))
        for prefix in {sys.prefix, sys.base_prefix}:
            self.readable += (os.path.join(prefix, name) for name in ("lib", "lib64", "pyvenv.cfg"))

    def _add_folder_on_the_path(self, folder: str) -> None:
        if not (self._may_be_given(folder) and os.path.isdir(folder)):
            return
        real = os.path.realpath(folder)
        if real in _OF_THE_DISTRIBUTION:
            if self._is_new("folder", real):  # /bin is often a link to /usr/bin
                self._add_linked_from(real)
        elif is_within_any(real, system.PROGRAM_FOLDERS):
            self.readable.append(folder)
            self._add_programs_in(real)
        else:
            self._add_program_folder(folder, real)

    def _add_program_folder(self, folder: str, real: str) -> None:
        prefix, name = os.path.split(real)
        is_a_part = name in installations.PROGRAM_FOLDER_NAMES and self._may_be_given(prefix)
        if is_a_part:
            self._add_installation(prefix)
        if is_a_part and not installations.is_bare(os.path.basename(prefix), _names_in(prefix)):
            self.readable.append(folder)
            return
        # People keep all sorts of things beside their own scripts. Only the programs are given.
        self._add_programs_in(folder)
        self.readable += (f"{real}/{part}" for part in installations.FOLDERS_BESIDE_PROGRAMS.get(name, ()))

    def _add_programs_in(self, folder: str) -> None:
        for name in _names_in(folder):
            self.add_program(os.path.join(folder, name))

    def _add_linked_from(self, folder: str) -> None:
        """Speed: of its thousands of programs, only those are looked at that are links to some other place."""
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                target = os.readlink(entry.path) if entry.is_symlink() else ""
                if target.startswith(_ALTERNATIVES) and os.path.islink(target):
                    target = os.readlink(target)
                if target.startswith("/") and not target.startswith(("/usr/bin/", "/usr/lib/", "/usr/share/")):
                    self.add_program(entry.path)

    def _add_what_is_around(self, program: str) -> None:
        folder = os.path.dirname(program)
        top, in_packages, _ = program.partition("/node_modules/")
        if in_packages:
            self.readable.append(f"{top}/node_modules")
        elif os.path.basename(folder) in installations.PROGRAM_FOLDER_NAMES:
            self._add_installation(os.path.dirname(folder))
        elif self._is_new("beside", folder) and self._may_be_given(folder):
            self.readable += [folder] * installations.is_an_application(_names_in(folder))

    def _add_installation(self, prefix: str) -> None:
        if not (self._is_new("installation", prefix) and self._may_be_given(prefix)):
            return
        name, entries = os.path.basename(prefix), _names_in(prefix)
        is_bare = installations.is_bare(name, entries)
        for part in installations.parts_of(name, entries):
            path = os.path.join(prefix, part)
            if part.partition("/")[0] not in entries or (is_bare and part in installations.PROGRAM_FOLDER_NAMES):
                continue
            if is_within(os.path.realpath(path), prefix):  # a part that leads elsewhere is no part
                self.readable.append(path)
        self._hide_tokens_in(prefix)
        if "pyvenv.cfg" in entries:
            self._add_base_of(prefix)

    def _add_base_of(self, virtual_environment: str) -> None:
        self.add_program(os.path.join(virtual_environment, "bin", "python"))
        with suppress(OSError), open(os.path.join(virtual_environment, "pyvenv.cfg"), errors="replace") as file:
            for key, _, value in (line.partition("=") for line in file):
                if key.strip() == "home":  # its python may be a copy
                    self.add_program(os.path.join(value.strip(), "python3"))

    def _add_store(self, store: str) -> None:
        """Each entry is given by itself, so that the command can add its own beside them."""
        for name in _names_in(store):
            path = os.path.join(store, name)
            is_in_the_store = is_within(os.path.realpath(path), os.path.realpath(store))
            if os.path.isdir(path) and is_in_the_store and not name.startswith("."):
                self.readable.append(path)
                self._hide_tokens_in(path)

    def _hide_tokens_in(self, prefix: str) -> None:
        for pattern in installations.TOKEN_FILES:
            if os.path.lexists(os.path.join(prefix, pattern.partition("/")[0])):
                self.hidden += glob.glob(os.path.join(glob.escape(prefix), pattern))

    def _add_certificates(self, places: Iterable[str]) -> None:
        for place in filter(self._may_be_given, places):
            if is_within_any(place, system.OTHER_PATHS):
                continue
            paths = [os.path.join(place, name) for name in _names_in(place)] if os.path.isdir(place) else [place]
            self.readable += filter(_holds_only_certificates, filter(self._may_be_given, paths))

    def _may_be_given(self, path: str) -> bool:
        if not (os.path.isabs(path) and os.path.exists(path)) or passes_through(path, self._own_places):
            return False
        return not holds_any(resolved(path)[0], self._private)

    def _is_new(self, kind: str, path: str) -> bool:
        is_new = (kind, path) not in self._seen
        self._seen.add((kind, path))
        return is_new


def _system_paths() -> list[str]:
    paths = [*system.PROGRAM_FOLDERS, *system.OTHER_PATHS]
    for folder, starts in system.NAME_STARTS.items():
        paths += (f"{folder}/{name}" for name in _names_in(folder) if name.startswith(starts))
    return paths


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _is_program(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def _holds_only_certificates(path: str) -> bool:
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                content = file.read(_MAX_CERTIFICATES)
            return b"CERTIFICATE-----" in content and b"PRIVATE KEY" not in content
    return False
