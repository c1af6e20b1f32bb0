"""What is kept for the user and for each project, in folders that no command sees."""

import fcntl
import hashlib
import json
import os
import pwd
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from pinned_http import ConfigError

from ...files import replacing
from ..policy.ports import checked_host
from .paths import passes_through

_FORMAT = 1


def users_home() -> str:
    home = os.environ.get("HOME", "")
    if not os.path.isabs(home):
        with suppress(KeyError):
            home = pwd.getpwuid(os.getuid()).pw_dir
    return home if os.path.isabs(home) else "/"


def homes() -> list[str]:
    """The one that `HOME` names, and the account's own."""
    found = [users_home()]
    with suppress(KeyError):
        found.append(pwd.getpwuid(os.getuid()).pw_dir)
    return list(dict.fromkeys(os.path.realpath(each) for each in found if os.path.isdir(each)))


class Project:
    def __init__(self, folder: str) -> None:
        self.folder = os.path.realpath(folder)
        self.all_state = self._own_folder("XDG_STATE_HOME", ".local/state")
        self.users_settings = self._own_folder("XDG_CONFIG_HOME", ".config")
        self.users_file = os.path.join(self.users_settings, "sandbox.toml")
        name = re.sub(r"[^A-Za-z0-9_.-]", "_", os.path.basename(self.folder))[:40]
        self.state = os.path.join(self.all_state, "projects", f"{name}-{digest_of(self.folder)}")
        self.settings_file = os.path.join(self.state, "settings.json")
        self._last_read: tuple[bytes, list[str]] = (b"", [])

    def made(self, *names: str) -> str:
        """Return a folder of this project's state, by its real name."""
        folder = os.path.join(self.state, *names)
        try:
            os.makedirs(self.all_state, 0o700, exist_ok=True)
            os.makedirs(folder, exist_ok=True)
        except OSError as error:
            why = f"cannot keep the sandbox's home and settings in {self.all_state}: {error.strerror}"
            raise ConfigError(f"{why}; set XDG_STATE_HOME to a folder that you can write to") from None
        return os.path.realpath(folder)

    def allowed(self) -> list[str]:
        """Return the hosts that `pinned-http allow` has opened."""
        content = self._content()
        if content != self._last_read[0]:
            self._last_read = content, self._parsed(content)[1]
        return self._last_read[1]

    def add_allowed(self, hosts: Sequence[str]) -> None:
        self._change_allowed(hosts, ())

    def remove_allowed(self, hosts: Sequence[str]) -> None:
        for host in hosts:
            if host not in self.allowed():
                raise ConfigError(f"{host} is not on the list for {self.folder}; see pinned-http allow --list")
        self._change_allowed((), hosts)

    def _change_allowed(self, add: Sequence[str], remove: Sequence[str]) -> None:
        with _locked(self.made()):
            stored, hosts = self._parsed(self._content())
            hosts = [host for host in dict.fromkeys([*hosts, *add]) if host not in remove]
            stored = {**stored, "format": _FORMAT, "project": self.folder, "allow": hosts}
            with replacing(self.settings_file) as file:
                file.write(json.dumps(stored, indent=2).encode() + b"\n")

    def _content(self) -> bytes:
        try:
            with open(self.settings_file, "rb") as file:
                return file.read()
        except (FileNotFoundError, NotADirectoryError):
            return b""
        except OSError as error:
            raise ConfigError(f"cannot read {self.settings_file}: {error.strerror}") from None

    def _parsed(self, content: bytes) -> tuple[dict[str, object], list[str]]:
        if not content:
            return {}, []
        try:
            stored = json.loads(content)
            if stored["format"] != _FORMAT:
                raise ValueError("it is of a later release")
            if not isinstance(stored["allow"], list):
                raise ValueError("`allow` is not a list")
            return stored, [checked_host(host) for host in stored["allow"]]
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ConfigError(f"{self.settings_file} cannot be used ({error}); mend it or delete it") from None

    def _own_folder(self, variable: str, usual: str) -> str:
        """A project's `.envrc` may point the variable into the project, at a file that came with it."""
        base = os.environ.get(variable, "")
        if not os.path.isabs(base) or passes_through(base, [self.folder]):
            base = os.path.join(users_home(), usual)
        return os.path.join(base, "pinned-http")


def digest_of(path: str) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]


@contextmanager
def _locked(folder: str) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def project_around(folder: str) -> Project:
    """Return the folder's project: the repository around it if that has had a sandbox, or else the folder itself."""
    own = Project(folder)
    here = own.folder
    while here != "/":
        around = Project(here)
        is_a_repository = os.path.lexists(os.path.join(here, ".git"))
        if os.path.isdir(around.state) and (is_a_repository or here == own.folder):
            return around
        if is_a_repository:
            break
        here = os.path.dirname(here)
    return own
