"""The proxy as a process: its flags, and what it tells of each request."""

import asyncio
import os
import shlex
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pinned_http import ConfigError, Error, Refused

from ..fetch.audit import AuditFile, line_of
from ..fetch.config import from_environment
from ..fetch.events import Event, Events
from ..fetch.settings import SessionOptions, Settings
from ..proxy.conversation import ProxyOptions
from ..proxy.decisions import audit_fields
from ..proxy.environment import settings_for, without_secrets
from ..proxy.placeholders import Binding
from ..proxy.server import proxy_url, running
from ..rules.secrets import Secrets
from ..sandbox.launcher import ADDRESS, PORT, Sandbox
from ..search.registry import backend_named, configured
from .child import run_contained, run_plain
from .output import CLOSED, emit, say

_USUALLY_OURS = ("private", "loopback", "carrier_grade_nat", "local_name")


class ProxyFlags(NamedTuple):
    listen: str | None
    placeholders: Sequence[str]
    bypass: Sequence[str]
    max_connections: int
    idle: float
    contain: bool
    config: str | None


def run_proxy(given: SessionOptions, program: Sequence[str], flags: ProxyFlags) -> int:
    settings, bindings = Settings.of(given, "proxy"), _bindings(flags.placeholders)
    if flags.contain and (flags.listen or not program):
        raise ConfigError("--contain takes a command after --, and no --listen: it listens only inside the sandbox")
    host, _, port = (flags.listen or "0").rpartition(":")
    if not (port.isdecimal() and int(port) < 65536):
        raise ConfigError("--listen takes HOST:PORT, or a port alone")
    secrets = settings.all_secrets().plus([_backend_key(settings), *(binding.secret for binding in bindings)])
    events = Events(None, None, _Auditor(settings, quiet=bool(program)))
    options = ProxyOptions(
        on_decision=lambda decision: events.emit(decision.event(secrets)), require_record=events.require_record,
        host=host.strip("[]") or "127.0.0.1",
        port=int(port), bindings=bindings, bypass=flags.bypass, max_connections=flags.max_connections, idle=flags.idle,
    )  # fmt: skip
    if "PINNED_HTTP_PROXY_TOKEN" in os.environ:
        options = replace(options, token=from_environment("PINNED_HTTP_PROXY_TOKEN"))
    _make_room(2 * flags.max_connections + 256)
    with TemporaryDirectory(prefix="pinned-http-") as folder:
        (keys := Path(folder, "keys")).mkdir(0o700)
        roots = None
        if bindings:
            from ..proxy.authority import Authority, trusted_roots

            authority, roots = Authority(keys), os.path.join(folder, "roots.pem")
            options = replace(options, authority=authority)
            Path(roots).write_bytes(authority.certificate + trusted_roots(settings))
            os.chmod(folder, 0o711)  # so that a client run as another user can read the roots
        identity = settings.client_cert[:2] if isinstance(settings.client_cert, tuple) else [settings.client_cert]
        hidden = list(filter(None, [flags.config, settings.audit_file, keys, *identity])) if flags.contain else None
        return asyncio.run(_run(settings, secrets, options, roots, program, hidden))


def _backend_key(settings: Settings) -> str:
    name = configured(settings.search)
    ref = None if name == "none" else backend_named(name).secret
    return settings.backend_secret(ref) if ref else ""


def _bindings(placeholders: Sequence[str]) -> list[Binding]:
    hosts: dict[str, list[str]] = {}
    for name, equals, listed in (text.partition("=") for text in placeholders):
        if not equals:
            raise ConfigError("--placeholder takes ENV_NAME=HOST: the variable, and the host that its secret is for")
        hosts.setdefault(name, []).extend(host.strip() for host in listed.split(","))
    return [Binding.of(name, from_environment(name), listed) for name, listed in hosts.items()]


def _make_room(descriptors: int) -> None:
    """The usual soft limit of 1024 is too few: each tunnel takes two."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < descriptors:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors if hard < 0 else min(descriptors, hard), hard))


class _Auditor:
    """To the audit file, or else stderr. Around a command, whose stderr that is too, it gets only plain problems."""

    def __init__(self, settings: Settings, *, quiet: bool) -> None:
        self._file = AuditFile(settings.audit_file, audit_fields) if settings.audit_file else None
        self._quiet, self._say_once = quiet, lru_cache(maxsize=1000)(say)  # a program that retries would repeat it
        self._stderr_works = "stderr" not in CLOSED
        self.require_writable()

    def __call__(self, event: Event) -> None:
        if self._quiet and event.error and event.reason != "proxy_token_required":  # git always asks without it first
            self._say_once(_in_plain_words(event.error))
        if self._file is not None:
            self._file(event)
        elif not self._quiet:
            self._stderr_works = say(line_of(event, audit_fields))
            self.require_writable()

    def require_writable(self) -> None:
        if self._file is not None:
            self._file.require_writable()
        elif not (self._quiet or self._stderr_works):
            raise ConfigError(
                "the record goes to stderr, which cannot be written; give --audit", reason="audit_unwritable"
            )


def _in_plain_words(error: Error) -> str:
    detail, message = error.detail, error.message
    if "add" in detail:
        message = f"{error.problem}; to allow it, add --allow-host {shlex.quote(detail['add'])}"
    elif error.reason == "private_or_internal_address" and detail["address_class"] in _USUALLY_OURS:
        host, address = detail["url"].partition("://")[2], detail["address"]
        with suppress(ConfigError):  # the flag is advised only for an address that it takes
            Settings.of({"internal": address and {"any.example:1": [address]}}, "proxy")
            message = f"{error.problem}; to allow it, add --internal {shlex.quote(host)}={address or 'NETWORK'}"
    return f"pinned-http: {'refused' if isinstance(error, Refused) else 'failed'} ({error.reason}): {message}"


async def _run(
    settings: Settings, secrets: Secrets, options: ProxyOptions, roots: str | None, program: Sequence[str],
    hidden: list[str | os.PathLike[str]] | None,
) -> int:  # fmt: skip
    environment = without_secrets(os.environ, options.bindings, secrets)
    async with running(settings, options) as proxy:
        if hidden is not None:
            variables = settings_for(proxy_url(options.token, ADDRESS, PORT), roots, options.bindings, contained=True)
            with Sandbox(hidden) as sandbox:
                return await run_contained(program, environment | variables, sandbox, proxy)
        variables = settings_for(url := await proxy.listen(), roots, options.bindings, contained=False)
        if program:
            return await run_plain(program, environment | variables)
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        emit("\n".join(f"export {name}={shlex.quote(value)}" for name, value in variables.items()))
        say(f"listening on {url.rpartition('@')[2]}")
        await stop.wait()
        return 0
