"""Following a path as the kernel does."""

import os
from collections.abc import Iterator

_MAX_LINKS = 40


def route_to(path: str) -> Iterator[str]:
    """Give each folder and link that the kernel passes on its way to a path, by its real name."""
    here, waiting, links = "/", os.path.join(os.getcwd(), path).split("/")[::-1], 0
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
