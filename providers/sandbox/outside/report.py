"""Telling the user what a review has found, and how to take back what was put aside."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..policy.autorun import FOLDERS_OF_PACKAGES
from .auditor import Say
from .paths import quoted, shown
from .state import Project

_MAX_LISTED, _MAX_KEYS, _MAX_VALUE = 20, 5, 200


class Findings(NamedTuple):
    moved: list[tuple[str, str]]  # each path, and where its file is now
    refused_settings: Mapping[str, Mapping[str, Sequence[str]]]
    committed: list[str]
    notes: list[str]


def tell(findings: Findings, project: Project, say: Say) -> None:
    for note in findings.notes:
        say(f"pinned-http: note: {note}")
    if findings.committed:
        names = ", ".join(shown(path, project.folder) for path in findings.committed[:_MAX_LISTED])
        say(
            f"pinned-http: warning: new commits add or change files that run by themselves: {names}. "
            "A checkout, a merge or a stash would bring them in, so first read them with git log --all -p"
        )
    if findings.moved:
        _tell_of_moved(findings, project, say)


def _tell_of_moved(findings: Findings, project: Project, say: Say) -> None:
    # Packages often come with their authors' settings for editors. Those are counted, and not listed.
    commands, of_packages = [], []
    for path, place in findings.moved:
        lines = _to_take_back(path, place, findings.refused_settings.get(path, {}), project)
        if FOLDERS_OF_PACKAGES.isdisjoint(path.split("/")):
            commands += lines
        else:
            of_packages += lines
    lines = []
    if commands:
        lines.append(
            "pinned-http: warning: these could have run outside the sandbox, and were put aside. "
            "Read one before you take it back:"
        )
        lines += (f"  {command}" for command in commands[:_MAX_LISTED])
    if of_packages or len(commands) > _MAX_LISTED:
        listing = os.path.join(project.made(), "set-aside.txt")
        with suppress(OSError), open(listing, "a", errors="backslashreplace") as file:
            file.write("".join(f"{command}\n" for command in (*commands, *of_packages)))
        unlisted = len(commands[_MAX_LISTED:]) + len(of_packages)
        if commands:
            lines.append(f"  and {unlisted} more, which are listed in {quoted(listing)}")
        else:
            what = f"in installed packages, {unlisted} of the files that could run by themselves were put aside"
            lines.append(f"pinned-http: note: {what}; they are listed in {quoted(listing)}")
    say("\n".join(lines))


def _to_take_back(path: str, place: str, settings: Mapping[str, Sequence[str]], project: Project) -> list[str]:
    """To move a whole file of git's settings back would undo the user's later changes. So a few are set one by one."""
    path, place = shown(path, project.folder), shown(place, project.folder)
    is_simple = all(key and len(values) == 1 and len(key + values[0]) < _MAX_VALUE for key, values in settings.items())
    if is_simple and 0 < len(settings) <= _MAX_KEYS:
        return [f"git config -f {path} -- {quoted(key)} {quoted(values[0])}" for key, values in settings.items()]
    return [f"mv -T {place} {path}"]
