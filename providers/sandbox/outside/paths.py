"""Following a path as the kernel does, and showing one to the user."""

import os
import shlex
from collections.abc import Collection, Iterator

from ..policy.plan import is_within, is_within_any

_MAX_LINKS = 40
_PLAIN = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789./_- "


def route_to(path: str) -> Iterator[str]:
    """Give each folder and link that the kernel passes on its way to a path, by its real name."""
    here, waiting, links = "/", (path if path.startswith("/") else f"{os.getcwd()}/{path}").split("/")[::-1], 0
    while waiting:
        if (name := waiting.pop()) in ("", "."):
            continue
        there = os.path.dirname(here) if name == ".." else os.path.join(here, name)
        yield there
        if os.path.islink(there) and (links := links + 1) <= _MAX_LINKS:
            waiting += (target := os.readlink(there)).split("/")[::-1]
            here = "/" if target.startswith("/") else here
        else:
            here = there


def links_on(path: str) -> list[str]:
    return [step for step in route_to(path) if os.path.islink(step)]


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
