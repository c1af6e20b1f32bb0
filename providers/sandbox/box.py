"""The sandbox, for a program that embeds it."""

import asyncio
import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING, Any, Self

from pinned_http import ConfigError

from ..fetch.events import LOGGER
from .outside.bubblewrap import cannot_contain, obstacle
from .policy.options import SandboxOptions, checked
from .policy.ports import checked_host

if TYPE_CHECKING:
    from .outside.contained import Contained

Path = str | os.PathLike[str]
Stream = int | IO[Any] | None

_PREFIX, _OF_A_REQUEST = "pinned-http: ", ("pinned-http: refused (", "pinned-http: failed (")
_OF_THE_SUMMARY = ("pinned-http: reached ", "pinned-http: refused ", "pinned-http: to allow ")


class Sandbox:
    """Runs commands as `pinned-http sandbox` does, with `folder` as their project.

    The keywords are the keys of the `[sandbox]` table, and their paths count from `folder`. `config` is a TOML file, as
    for `--config`. Several threads may run commands at once.
    """

    def __init__(
        self, folder: Path, *, allow_hosts: Iterable[str] = (), readable: Iterable[Path] = (),
        writable: Iterable[Path] = (), read_only: bool = False, hide: Iterable[Path] = (), env: Iterable[str] = (),
        allow_tcp: Iterable[str] = (), forward: Iterable[int | Path] = (), publish: Iterable[int] = (),
        skills: Iterable[Path] = (), placeholders: Mapping[str, Iterable[str]] | None = None,
        config: Path | None = None,
    ) -> None:  # fmt: skip
        if sys.platform != "linux":
            raise cannot_contain(str(obstacle()))
        from .outside.layers import counted_from, layers_of
        from .outside.places import places_of
        from .outside.state import Project

        if isinstance(env, Mapping):
            raise ConfigError("env takes the names of variables to pass on; give values to run(env=...)")
        own = SandboxOptions(
            allow_hosts=_texts(allow_hosts), readable=_texts(readable), writable=_texts(writable),
            read_only=bool(read_only), hide=_texts(hide), env=_texts(env), allow_tcp=_texts(allow_tcp),
            forward=_texts(forward), publish=_texts(publish), skills=_texts(skills),
            placeholders={name: _texts(hosts) for name, hosts in (placeholders or {}).items()},
        )  # fmt: skip
        self._project = Project(os.path.expanduser(folder))
        self._layers = layers_of(self._project, None if config is None else os.path.abspath(config))
        self._options = self._layers.sandbox.with_layer(counted_from(self._project.folder, checked(own)))
        # A mistake is told at once, and not at the first run.
        places_of(self._project, self._options)

        self._allowed: tuple[str, ...] = ()
        self._refused: dict[str, None] = {}
        self._notes: list[str] = []
        self._running: list[tuple[Contained, Mapping[str, None]]] = []  # each with what it has been refused so far
        self._runs_under_way, self._is_closed = 0, False
        self._state = threading.Condition()

    @property
    def refused(self) -> list[str]:
        """The destinations that commands have asked for in vain, as `HOST` or `HOST:PORT`, the earliest first."""
        with self._state:
            of_running = [host for _, refused in self._running for host in list(refused)]
            return list(dict.fromkeys([*self._refused, *of_running]))

    @property
    def notes(self) -> list[str]:
        """What the user should know, such as which files were put aside. Each is also logged as a warning."""
        return list(self._notes)

    def allow(self, *hosts: str | Iterable[str]) -> None:
        """Open these hosts for this sandbox's commands, running ones too. They are not remembered after it."""
        entries = [checked_host(host) for given in hosts for host in _texts(given)]
        with self._state:
            self._allowed = tuple(dict.fromkeys([*self._allowed, *entries]))

    def run(
        self, args: Path | Sequence[Path], *, input: str | bytes | None = None, capture_output: bool = False,
        timeout: float | None = None, check: bool = False, text: bool | None = None, encoding: str | None = None,
        errors: str | None = None, stdin: Stream = None, stdout: Stream = None, stderr: Stream = None,
        shell: bool = False, cwd: Path | None = None, env: Mapping[str, str] | None = None,
    ) -> "subprocess.CompletedProcess[Any]":  # fmt: skip
        """Run a command as `subprocess.run` does. When it returns or raises, nothing of the command still runs.

        `cwd` counts from the project. `env` adds variables, but not those that it only copies from this process.
        """
        if input is not None and stdin is not None:
            raise ValueError("give input or stdin, not both")
        if capture_output and (stdout is not None or stderr is not None):
            raise ValueError("give capture_output, or stdout and stderr, not both")
        program = _texts(args)
        if not program:
            raise ConfigError("give a command to run")
        streams = {
            "stdin": stdin if input is None else subprocess.PIPE,
            "stdout": subprocess.PIPE if capture_output else stdout,
            "stderr": subprocess.PIPE if capture_output else stderr,
        }
        refusals: list[str] = []
        with self._started(["/bin/sh", "-c", *program] if shell else program, cwd, env or {}, refusals, **streams,
                           text=text, encoding=encoding, errors=errors) as command:  # fmt: skip
            out, err, timed_out = _wait_for(command, input, timeout)
        out, err = _with_refusals(refusals, out, err, streams["stderr"])
        if timed_out:
            raise subprocess.TimeoutExpired(args, timeout or 0, out, err)
        if command.launcher.cannot_start is not None:
            raise OSError(command.launcher.cannot_start, os.strerror(command.launcher.cannot_start), program[0])
        done = subprocess.CompletedProcess(args, command.child.returncode, out, err)
        if check:
            done.check_returncode()
        return done

    def close(self) -> None:
        """End the commands that other threads are running, and wait until their runs have been reviewed."""
        with self._state:
            self._is_closed = True
            for command, _ in self._running:
                command.kill()
            self._state.wait_for(lambda: not self._runs_under_way)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self.close()

    @contextmanager
    def _started(
        self, program: list[str], cwd: Path | None, env: Mapping[str, str], refusals: list[str], **streams: Any
    ) -> Iterator["Contained"]:
        from .outside.import_folders import import_nothing_new_from
        from .outside.proxy_setup import ProxyFlags, as_flags
        from .outside.sandboxed import Job, sandboxed

        def say(message: str) -> bool:
            if message.startswith(_OF_A_REQUEST):
                refusals.append(message)
            elif not message.startswith(_OF_THE_SUMMARY):
                self._note(message)
            return True

        options = self._options
        if options.skills:
            from .outside.skills import unmet_needs

            bound = set(options.placeholders)
            unmet_needs(options.skills, bound, set(options.env) - bound, say, can_ask=False)
        job = Job(
            program=program, project=self._project, options=options, proxy=self._layers.proxy,
            flags=ProxyFlags(placeholders=as_flags(options.placeholders)), config_files=self._layers.files, say=say,
            variables=self._own_variables(env), allowed=lambda: self._allowed, on_import_folder=import_nothing_new_from,
            directory=None if cwd is None else os.path.realpath(os.path.join(self._project.folder, cwd)),
        )  # fmt: skip
        with self._under_way(), sandboxed(job, **streams) as (command, auditor):
            entry = (command, auditor.refused)
            with self._state:
                self._running.append(entry)
                if self._is_closed:
                    command.kill()
            try:
                yield command
            finally:
                with self._state:
                    self._running.remove(entry)
                    self._refused |= auditor.refused

    @contextmanager
    def _under_way(self) -> Iterator[None]:
        with self._state:
            if self._is_closed:
                raise ConfigError("the sandbox is closed", reason="closed")
            self._runs_under_way += 1
        try:
            yield
        finally:
            with self._state:
                self._runs_under_way -= 1
                self._state.notify_all()

    def _own_variables(self, env: Mapping[str, str]) -> dict[str, str]:
        """`{**os.environ, "DEBUG": "1"}` is the usual way to add one variable, and must not hand over the rest."""
        if any("=" in name or "\0" in name + value or not name for name, value in env.items()):
            raise ValueError("env has a name or a value that no variable can have")
        return {name: value for name, value in env.items() if os.environ.get(name) != value}

    def _note(self, message: str) -> None:
        note = message.removeprefix(_PREFIX).removeprefix("note: ").removeprefix("warning: ")
        # What is noted at each start is noted once. A warning tells of one run.
        if note not in self._notes or message.startswith(f"{_PREFIX}warning: "):
            self._notes.append(note)
            logging.getLogger(LOGGER).warning("%s", note)


def _texts(given: Any) -> list[str]:
    """One value may be given in place of a list."""
    many = given if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    return [str(each) if isinstance(each, int) else os.fsdecode(each) for each in many]


def _wait_for(command: "Contained", given: str | bytes | None, timeout: float | None) -> tuple[Any, Any, bool]:
    """Return its output, its errors, and whether it ran out of time. The proxy has a thread of its own meanwhile."""
    from .outside.serving import serve

    def serve_it() -> None:
        try:
            asyncio.run(serve(command))
        finally:
            command.kill()  # or one that was never let in would wait for ever

    child = command.child
    with child, ThreadPoolExecutor(1, "pinned-http sandbox") as thread:
        served = thread.submit(serve_it)
        try:
            out, err = child.communicate(given, timeout)
        except subprocess.TimeoutExpired:
            command.kill()
            return *child.communicate(), True
        except BaseException:
            command.kill()
            raise
        served.result()
    return out, err, False


def _with_refusals(refusals: list[str], out: Any, err: Any, stderr: Stream) -> tuple[Any, Any]:
    """They go where the command's own errors went, since that is what an agent reads."""
    lines = "".join(f"{line}\n" for line in refusals)
    if not lines:
        return out, err
    if err is not None:
        return out, err + (lines if isinstance(err, str) else lines.encode())
    if stderr == subprocess.STDOUT and out is not None:
        return out + (lines if isinstance(out, str) else lines.encode()), err
    if stderr is None or hasattr(stderr, "fileno"):
        with suppress(OSError):
            os.write(2 if stderr is None else stderr.fileno(), lines.encode())
    return out, err
