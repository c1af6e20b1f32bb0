"""The proxy as a process: its flags, audit lines, signals and child."""

import asyncio
import os
import shlex
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pinned_http import ConfigError
from pinned_http.net.trust import bundle

from ..fetch.audit import AuditFile, line_of
from ..fetch.config import from_environment
from ..fetch.events import Event, Events
from ..fetch.settings import SessionOptions, Settings
from ..proxy.decisions import audit_fields
from ..proxy.environment import settings_for, without_secrets
from ..proxy.placeholders import Binding
from ..proxy.server import ProxyOptions, serving
from ..rules.secrets import Secrets
from ..search.registry import backend_named, configured
from .output import emit, say


class ProxyFlags(NamedTuple):
    listen: str
    placeholders: Sequence[str]
    bypass: Sequence[str]
    max_connections: int
    idle: float


def run_proxy(given: SessionOptions, program: Sequence[str], flags: ProxyFlags) -> int:
    settings, bindings = Settings.of(given, "proxy"), _bindings(flags.placeholders)
    host, _, port = flags.listen.rpartition(":")
    if not (port.isdecimal() and int(port) < 65536):
        raise ConfigError("--listen takes HOST:PORT, or a port alone")
    secrets = settings.all_secrets().plus([_backend_key(settings), *(binding.secret for binding in bindings)])
    events = Events(None, None, _auditor(settings, quiet=bool(program)))
    options = ProxyOptions(
        on_decision=lambda decision: events.emit(decision.event(secrets)), host=host.strip("[]") or "127.0.0.1",
        port=int(port), bindings=bindings, bypass=flags.bypass, max_connections=flags.max_connections, idle=flags.idle,
    )  # fmt: skip
    if "PINNED_HTTP_PROXY_TOKEN" in os.environ:
        options = replace(options, token=from_environment("PINNED_HTTP_PROXY_TOKEN"))
    _make_room(2 * flags.max_connections + 256)
    with TemporaryDirectory(prefix="pinned-http-") as folder:
        roots = None
        if bindings:
            from ..proxy.authority import Authority

            authority, roots = Authority(Path(folder)), os.path.join(folder, "roots.pem")
            options = replace(options, authority=authority)
            Path(roots).write_bytes(authority.certificate + bundle(settings.roots))
            os.chmod(folder, 0o711)  # so that a client run as another user can read the roots
        return asyncio.run(_run(settings, secrets, options, roots, program))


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


def _auditor(settings: Settings, *, quiet: bool) -> Callable[[Event], None]:
    """To the audit file, or else stderr. Around a command, whose stderr that is too, only what went wrong."""

    def to_stderr(event: Event) -> None:
        if not quiet or (event.error and event.reason != "proxy_token_required"):  # git always asks without it first
            say(line_of(event, audit_fields))

    return AuditFile(settings.audit_file, audit_fields) if settings.audit_file else to_stderr


async def _run(
    settings: Settings, secrets: Secrets, options: ProxyOptions, roots: str | None, program: Sequence[str]
) -> int:
    loop = asyncio.get_running_loop()
    async with serving(settings, options) as url:
        variables = settings_for(url, roots, options.bindings)
        if not program:
            stop = asyncio.Event()
            for number in (signal.SIGINT, signal.SIGTERM):
                loop.add_signal_handler(number, stop.set)
            emit("\n".join(f"export {name}={shlex.quote(value)}" for name, value in variables.items()))
            say(f"listening on {url.rpartition('@')[2]}")
            await stop.wait()
            return 0

        try:
            child = await asyncio.create_subprocess_exec(
                *program, env=without_secrets(os.environ, options.bindings, secrets) | variables
            )
        except OSError as error:
            raise ConfigError(f"cannot run {program[0]}: {error.strerror}") from None

        def pass_on(number: int) -> None:
            # Ctrl-C at a terminal has reached the child already.
            if child.returncode is None and not (number == signal.SIGINT and sys.stdin.isatty()):
                child.send_signal(number)

        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, pass_on, number)
        status = await child.wait()
        return status if status >= 0 else 128 - status
