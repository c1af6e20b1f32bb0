"""What one sandbox is: which files it may change and see, and which ports lead in and out."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from pinned_http import URL, ConfigError, Refused

ADDRESS, PORT = "127.80.80.80", 61080  # the proxy's, inside. They are clear of the program's own servers.
MAX_PORTS = 60
_MAX_LINKS = 40


@dataclass(frozen=True, slots=True, kw_only=True)
class Sandbox:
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
        return self.writable is None or any(is_within(real_path, os.path.realpath(each)) for each in self.writable)


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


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


def destinations(texts: Iterable[str]) -> tuple[URL, ...]:
    """For `--allow-tcp`. Each is held as an https URL, which is what the guard judges."""
    found = {}
    for text in texts:
        try:
            if not re.fullmatch(r"(\[[^\]]+\]|[^\s/\\?#@*:,]+):[0-9]{1,5}", text.strip()):
                raise Refused("")
            url = URL.parse(f"https://{text.strip()}")
        except Refused:
            shown = text.rpartition("@")[2]
            raise ConfigError(
                f"--allow-tcp takes one host and its port, such as example.com:22, not {shown!r}"
            ) from None
        if is_this_machine(url.name):
            raise ConfigError(f"in the sandbox, {url.name} is the sandbox itself; use --forward {url.port}")
        found[url.name, _port("--allow-tcp", url.port)] = url
    return tuple(found.values())


def is_this_machine(name: str) -> bool:
    return bool(re.fullmatch(r"(.*\.)?localhost|127(\.\d+){3}|\[?::1\]?", name))


def ports(flag: str, given: Iterable[int | str]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(_port(flag, each) for each in given))


def _port(flag: str, given: int | str) -> int:
    if not (re.fullmatch("[0-9]{1,5}", str(given)) and 0 < int(given) < 65536):
        raise ConfigError(f"{flag} takes a port from 1 to 65535, not {given!r}")
    return int(given)
