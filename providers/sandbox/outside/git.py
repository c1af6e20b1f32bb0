"""Asking git about files that a command has written. git is the judge of its own formats."""

import os
import subprocess
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from .bubblewrap import system_program

_ONLY_WHAT_IS_THERE = {
    "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull, "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "LC_ALL": "C",
}  # fmt: skip
_RUNS_NOTHING = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "core.commitGraph=false")
_NO_WAY_OUT = (
    "--unshare-all --die-with-parent --ro-bind / / --tmpfs /dev "
    "--dev-bind /dev/null /dev/null --dev-bind /dev/urandom /dev/urandom"
).split()
_SETTINGS_SECONDS, _REPOSITORY_SECONDS = 10, 1800


class Answer(NamedTuple):
    ok: bool
    text: str


class Git:
    def __init__(self, writable: Collection[str]) -> None:
        self._program = system_program("git", writable)
        self._bwrap = system_program("bwrap", writable)

    @property
    def is_installed(self) -> bool:
        return self._program is not None

    @contextmanager
    def asked_for_users_settings(self, project: str, keys: Sequence[str]) -> Iterator[Callable[[], dict[str, str]]]:
        """Give what waits for the answer. git is asked, since a user may have another address for each folder."""
        if self._program is None:
            yield dict
            return
        command = [
            self._program,
            "-C",
            project,
            "config",
            "--show-scope",
            "-z",
            "--get-regexp",
            f"^({'|'.join(keys)})$",
        ]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, cwd="/", stdin=quiet, stdout=subprocess.PIPE, stderr=quiet) as git:
            try:
                yield lambda: _users_own(git)
            finally:
                git.kill()

    def settings_in(self, text: str) -> dict[str, list[str]] | None:
        """Return None if git cannot read them."""
        arguments = ["config", "--file", "-", "--no-includes", "--list", "-z"]
        answer = self._run([], arguments, _ONLY_WHAT_IS_THERE, text, _SETTINGS_SECONDS)
        return _settings_in(answer.text) if answer.ok else None

    def set_values(self, own_file: str, key: str, values: Sequence[str]) -> None:
        for change in (["--unset-all", "--", key], *(["--add", "--", key, value] for value in values)):
            self._run([], ["config", "--file", own_file, *change], _ONLY_WHAT_IS_THERE, "", _SETTINGS_SECONDS)

    def ask(self, repository: str, *arguments: str, given: str = "", objects: str | None = None) -> Answer:
        """It runs with no network, and can write only to the repository. `objects` are those of another one."""
        # Its own working tree may be gone, and none is needed.
        environment = {**_ONLY_WHAT_IS_THERE, "GIT_DIR": repository, "GIT_WORK_TREE": repository}
        if objects is not None:
            environment["GIT_OBJECT_DIRECTORY"] = objects
        confinement = [str(self._bwrap), *_NO_WAY_OUT, "--bind", repository, repository, "--chdir", repository]
        return self._run(confinement, [*_RUNS_NOTHING, *arguments], environment, given, _REPOSITORY_SECONDS)

    def _run(
        self, before: list[str], arguments: list[str], environment: Mapping[str, str], given: str, seconds: float
    ) -> Answer:
        if self._program is not None:
            with suppress(subprocess.TimeoutExpired):
                done = subprocess.run(
                    [*before, self._program, *arguments], env=environment, cwd="/", input=os.fsencode(given),
                    capture_output=True, timeout=seconds,
                )  # fmt: skip
                return Answer(done.returncode == 0, os.fsdecode(done.stdout))
        return Answer(False, "")


def _users_own(git: "subprocess.Popen[bytes]") -> dict[str, str]:
    """The repository's own are left out: it may have come from a stranger, and the command sees them anyway."""
    try:
        fields = os.fsdecode(git.communicate(timeout=_SETTINGS_SECONDS)[0]).split("\0")
    except subprocess.TimeoutExpired:
        return {}
    entries = zip(fields[::2], fields[1::2], strict=False)
    listing = "".join(f"{entry}\0" for scope, entry in entries if scope in ("system", "global"))
    return {key: values[-1] for key, values in _settings_in(listing).items()}


def _settings_in(listing: str) -> dict[str, list[str]]:
    settings: dict[str, list[str]] = {}
    for entry in listing.split("\0")[:-1]:
        key, has_value, value = entry.partition("\n")
        settings.setdefault(key, []).append(value if has_value else "true")
    return settings
