"""What one sandbox is: which files it may change and see, and which ports lead in and out."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pinned_http import URL

ADDRESS, PORT = "127.80.80.80", 61080  # the proxy's, inside. They are clear of the program's own servers.


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """Its only way out is the proxy. No link or folder on the way to a path that is named here can be replaced."""

    writable: tuple[str, ...] | None = None  # None is all that the user may write, and then /tmp is the machine's own
    read_only: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    barred: tuple[str, ...] = ()  # hidden files that must not pass for empty ones
    shown: tuple[str, ...] = ()  # what is to be seen although it is in the machine's /tmp
    files: Mapping[str, bytes] = field(default_factory=dict)  # what these are to hold, in place of what they do
    tcp: tuple[URL, ...] = ()
    forwarded: tuple[int | str, ...] = ()  # ports and Unix sockets of this machine
    published: tuple[int, ...] = ()
    # Where the kernel cannot bar just the machine's Unix sockets, it bars them all, or else none.
    strict: bool = True

    def may_write(self, real_path: str) -> bool:
        return self.writable is None or any(is_within(real_path, each) for each in self.writable)


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")
