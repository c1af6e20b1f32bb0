"""Following a path as the kernel does, and showing one to the user."""

import os
import shlex
from collections.abc import Collection

from ..policy.plan import is_within, is_within_any

_MAX_LINKS = 40
_PLAIN = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789./_- "


def _followed(path: str) -> tuple[list[str], dict[str, str], str]:
    """Return each step on the way to a path, the links among them with their targets, and where the way ends."""
    steps, links, links_passed = [], {}, 0
    here, waiting = "", (path if path.startswith("/") else f"{os.getcwd()}/{path}").split("/")[::-1]
    while waiting:
        name = waiting.pop()
        if name in ("", "."):
            continue
        there = here.rpartition("/")[0] if name == ".." else f"{here}/{name}"
        steps.append(there or "/")
        if links_passed < _MAX_LINKS and os.path.islink(there):
            links_passed += 1
            links[there] = target = os.readlink(there)
            waiting += target.split("/")[::-1]
            if target.startswith("/"):
                here = ""
        else:
            here = there
    return steps, links, here or "/"


def route_to(path: str) -> list[str]:
    """Return each folder and link that the kernel passes on its way to a path, by its real name."""
    return _followed(path)[0]


def links_on(path: str) -> list[str]:
    return list(_followed(path)[1])


def resolved(path: str) -> tuple[str, dict[str, str]]:
    """Return its real name, and the links on the way with their targets."""
    _, links, real = _followed(path)
    return real, links


def passes_through(path: str, places: Collection[str]) -> bool:
    """Whether anything on the way to a path is in one of these places."""
    return any(is_within_any(step, places) for step in route_to(path))


def quoted(word: str) -> str:
    """As a shell would take it, on one line. A command may have chosen the word, and a user may paste it."""
    if word.isprintable():
        return shlex.quote(word)
    escaped = (chr(byte) if chr(byte) in _PLAIN else f"\\x{byte:02x}" for byte in os.fsencode(word))
    return f"$'{''.join(escaped)}'"


def shown(path: str, project: str) -> str:
    if not is_within(path, project):
        return quoted(path)
    relative = os.path.relpath(path, project)
    return quoted(f"./{relative}" if relative.startswith("-") else relative)
