"""The proxy as a process: its flags, audit lines, signals and child."""

import asyncio
import json
import os
import shlex
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import certifi

from pinned_http import ConfigError

from ..fetch.config import from_environment
from ..fetch.events import AuditFile, utc_now
from ..fetch.settings import SessionOptions, Settings
from ..proxy.environment import settings_for, without_secrets
from ..proxy.placeholders import Binding
from ..proxy.server import Decision, ProxyOptions, serving
from ..rules.credentials import HostCredentials
from .output import emit, say


def run_proxy(
    given: SessionOptions, program: Sequence[str], listen: str, placeholders: Sequence[str], **limits: Any
) -> int:
    settings, bindings = Settings.of(given), _bindings(placeholders)
    host, _, port = listen.rpartition(":")
    if not (port.isdecimal() and int(port) < 65536):
        raise ConfigError("--listen takes HOST:PORT, or a port alone")
    if "PINNED_HTTP_PROXY_TOKEN" in os.environ:
        limits["token"] = from_environment("PINNED_HTTP_PROXY_TOKEN")
    _make_room(2 * limits["max_connections"] + 256)
    with TemporaryDirectory(prefix="pinned-http-") as folder:
        roots = None
        if bindings:
            from ..proxy.authority import Authority

            limits["authority"], roots = Authority(Path(folder)), os.path.join(folder, "roots.pem")
            trusted = Path(settings.ca_file or certifi.where()).read_bytes()
            Path(roots).write_bytes(limits["authority"].certificate + trusted)
            os.chmod(folder, 0o711)  # so that a client run as another user can read the roots
        options = ProxyOptions(
            on_decision=_auditor(settings, quiet=bool(program)),
            host=host.strip("[]") or "127.0.0.1", port=int(port), bindings=bindings, **limits,
        )  # fmt: skip
        return asyncio.run(_run(settings, options, roots, program))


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


def _auditor(settings: Settings, *, quiet: bool) -> Callable[[Decision], None]:
    """To the audit file, or else stderr. Around a command, whose stderr that is too, only what went wrong."""
    file = AuditFile(settings.audit_file) if settings.audit_file else None

    def audit(decision: Decision) -> None:
        hop, error = decision.hop, decision.error
        fields = {"method": decision.method, "origin": decision.origin}
        fields |= {"address": hop.address, "status": hop.status} if hop else {}  # type: ignore[dict-item]
        fields |= {"reason": error.reason, "message": error.message} if error else {}
        if file is not None:
            file.write(decision.action, fields)
        elif not quiet or (error and error.reason != "proxy_token_required"):  # git always asks without it first
            say(json.dumps({"time": utc_now(), "event": decision.action, **fields}))

    return audit


async def _run(settings: Settings, options: ProxyOptions, roots: str | None, program: Sequence[str]) -> int:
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
        others = [*settings.secrets.values(), *HostCredentials(settings.credentials).secret_values()]
        try:
            child = await asyncio.create_subprocess_exec(
                *program, env=without_secrets(os.environ, options.bindings, others) | variables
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
