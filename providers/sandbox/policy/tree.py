"""The tree of files that a command sees. It starts empty, and each entry adds one thing."""

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import NamedTuple

from .plan import Home, is_within, outermost

TEMPORARY_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm")


class Kind(Enum):
    """Where two entries have one path, the later kind wins."""

    EMPTY = auto()  # a folder in memory, which lasts for one run
    HOME = auto()
    LINK = auto()
    READABLE = auto()
    WRITABLE = auto()


class Entry(NamedTuple):
    path: str
    kind: Kind
    source: str = ""  # what is mounted there, or where the link leads
    is_in_the_home: bool = False  # its place is in the private home, where the command may have left anything


def tree_of(
    readable: Iterable[str], writable: Iterable[str], links: Mapping[str, str], home: Home | None
) -> list[Entry]:
    """Return the entries in the order in which to make them. All paths are real ones."""
    entries = [Entry(path, Kind.EMPTY) for path in TEMPORARY_FOLDERS]
    if home is not None:
        entries.append(Entry(home.path, Kind.HOME, home.kept_at))
    entries += [Entry(path, Kind.LINK, target) for path, target in links.items()]
    entries += [Entry(path, Kind.READABLE, path) for path in readable]
    entries += [Entry(path, Kind.WRITABLE, path) for path in outermost(writable)]
    by_path = {entry.path: entry for entry in entries}

    tree: list[Entry] = []
    around: list[Entry] = []  # those that hold the present one, the outermost first
    for entry in sorted(by_path.values(), key=lambda entry: entry.path.split("/")):
        while around and not is_within(entry.path, around[-1].path):
            around.pop()
        holder = around[-1].kind if around else Kind.EMPTY
        is_there_already = holder is Kind.WRITABLE or (
            holder is Kind.READABLE and entry.kind in (Kind.READABLE, Kind.LINK)
        )
        if not is_there_already:
            tree.append(entry._replace(is_in_the_home=holder is Kind.HOME))
            around.append(entry)
    return tree
