"""What one sandbox is: which files it is given, and which ports lead in and out."""

from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

ADDRESS, PORT = "127.80.80.80", 61080  # the proxy's, inside. They are clear of the program's own servers.


# What the sandbox adds to the files is in a folder that no other mount can cover.
HOME_AT_FIRST, SCRATCH = "/.pinned-http/home", "/.pinned-http/scratch"


class Home(NamedTuple):
    path: str  # inside. As a rule, it is that of the user's home outside.
    kept_at: str
    seeds: Mapping[str, bytes] = {}  # the files that it starts with, by their names in it


class Plan(NamedTuple):
    """Its only way out is the proxy. No link or folder on the way to a path that is named here can be replaced."""

    directory: str  # to start in
    # The command sees these places, and no other. With None for `writable`, it has all the files that its user has.
    writable: tuple[str, ...] | None = None  # by their real names
    readable: tuple[str, ...] = ()  # the links on the way to each are given too
    home: Home | None = None
    scratch: str | None = None  # a folder outside, which it can write to as SCRATCH
    # These are exceptions within those places.
    read_only: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    barred: tuple[str, ...] = ()  # hidden files that must not pass for empty ones
    files: Mapping[str, bytes] = {}  # what these are to hold, in place of what they do
    diverted: Mapping[str, str] = {}  # each of these files seems to be a link to another
    pinned: tuple[str, ...] = ()  # folders that it can write in, but not move

    forwarded: tuple[int | str, ...] = ()  # ports and Unix sockets of this machine
    published: tuple[int, ...] = ()
    # Where the kernel cannot bar just the machine's Unix sockets, it bars them all, or else none.
    bars_unix_sockets: bool = False

    def may_write(self, real_path: str) -> bool:
        return self.writable is None or is_within_any(real_path, self.writable)


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def is_within_any(path: str, folders: Iterable[str]) -> bool:
    return f"{path}/".startswith(tuple(f"{folder.rstrip('/')}/" for folder in folders))


def outermost(paths: Iterable[str]) -> list[str]:
    """Leave out each path that is within another."""
    kept: list[str] = []
    for path in sorted(set(paths), key=lambda path: path.split("/")):
        if not kept or not is_within(path, kept[-1]):
            kept.append(path)
    return kept


def holds_any(folder: str, paths: Iterable[str]) -> bool:
    return any(is_within(path, folder) for path in paths)


def is_at_or_below(path: str, folders: Container[str]) -> bool:
    """As `is_within_any`, for a large set of folders."""
    while path:
        if path in folders:
            return True
        path = path.rpartition("/")[0]
    return False
