"""The proxy as a process, alone or around a command."""

import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pinned_http import ConfigError
from pinned_http.client.surface import BAD_PORTS

from ..fetch.environment import from_environment
from ..fetch.events import Events
from ..fetch.settings import SessionOptions, Settings
from ..proxy.environment import settings_for, without_secrets
from ..proxy.options import ProxyOptions, proxy_url
from ..proxy.placeholders import Binding
from ..sandbox.outside.child import end_sandbox, signals_held, start
from ..sandbox.policy.plan import ADDRESS, PORT, Plan, is_within
from ..sandbox.policy.ports import is_this_machine
from .auditor import Auditor
from .output import say


class ProxyFlags(NamedTuple):
    listen: str | None = None
    placeholders: Sequence[str] = ()
    placeholder_headers: Sequence[str] = ()
    bypass: Sequence[str] = ()
    max_connections: int = 1024
    idle: float = 300
    config: str | None = None
    audit_paths: bool = False
    typed: Mapping[str, str] = {}  # the values of placeholders that are in no variable


def run_proxy(
    given: SessionOptions, program: Sequence[str], flags: ProxyFlags, sandbox: Plan | None = None,
    environment: Mapping[str, str] = os.environ,
) -> int:  # fmt: skip
    settings, bindings = Settings.of(given, "proxy"), _bindings(flags.placeholders, flags.typed)
    host, _, port = (flags.listen or "0").rpartition(":")
    if not (port.isdecimal() and int(port) < 65536):
        raise ConfigError("--listen takes HOST:PORT, or a port alone")
    if program and not program[0]:
        raise ConfigError("the command's name is empty")
    for problem in _cannot_work(given, settings, sandbox):
        raise ConfigError(problem)
    secrets = settings.all_secrets().plus([_backend_key(settings), *(binding.secret for binding in bindings)])
    environment = without_secrets(environment, bindings, secrets)
    with ExitStack() as stack:
        auditor = stack.enter_context(closing(Auditor(settings, quiet=bool(program), contained=sandbox is not None)))
        if program:
            stack.enter_context(signals_held())
        events = Events(None, None, auditor)
        options = ProxyOptions(
            on_decision=lambda decision: events.emit(decision.event(secrets, with_path=flags.audit_paths)),
            require_record=events.require_record,
            host=host.strip("[]") or "127.0.0.1", port=int(port), bindings=bindings, bypass=flags.bypass,
            credential_headers=flags.placeholder_headers, max_connections=flags.max_connections, idle=flags.idle,
        )  # fmt: skip
        if "PINNED_HTTP_PROXY_TOKEN" in os.environ:
            options = replace(options, token=from_environment("PINNED_HTTP_PROXY_TOKEN"))
        _make_room(2 * flags.max_connections + 256)
        roots: dict[str, str] = {}
        if bindings:
            from ..proxy.authority import Authority
            from ..proxy.roots import trusting

            folder = stack.enter_context(TemporaryDirectory(prefix="pinned-http-"))
            os.chmod(folder, 0o711)  # so that a client run as another user can read the roots
            os.mkdir(keys := os.path.join(folder, "keys"), 0o700)
            options = replace(options, authority=(authority := Authority(Path(keys))))
            roots = trusting(authority.certificate, settings, environment, Path(folder))
            if sandbox is not None:
                sandbox = replace(sandbox, read_only=(*sandbox.read_only, folder), hidden=(*sandbox.hidden, keys))
        if sandbox is None:
            from .serving import serve_plain

            return serve_plain(settings, options, program, environment, roots)
        from ..sandbox.outside.launcher import Launcher

        # Only the sandbox can reach its listeners, so they ask for no token, which some programs cannot give.
        options = replace(options, token=None, tcp=sandbox.tcp)
        variables = {**environment, **roots, **settings_for(proxy_url(None, ADDRESS, PORT), bindings, contained=True)}
        launcher = stack.enter_context(Launcher(_guarded(sandbox, settings, flags.config)))
        stack.callback(end_sandbox, child := start([*launcher.prefix, *program], variables))
        from .serving import serve_contained  # Speed: it is imported while the sandbox is being set up

        return serve_contained(settings, options, launcher, child)


def _cannot_work(given: SessionOptions, settings: Settings, sandbox: Plan | None) -> list[str]:
    named = {f"{url.name}:{url.port}" for url in sandbox.tcp} if sandbox else set()
    problems = [
        f"--allow-host {pattern} cannot work, since that port is not for HTTP; use pinned-http sandbox --allow-tcp"
        for pattern in settings.policy.allow_hosts or ()
        if (port := pattern.rpartition(":")[2]).isdecimal() and int(port) in BAD_PORTS and pattern not in named
    ]
    return problems + [
        f"--internal {pattern} cannot work, since in a sandbox that is the sandbox itself; "
        f"use pinned-http sandbox --forward {pattern.rpartition(':')[2]}"
        for pattern in given.get("internal") or ()
        if sandbox and is_this_machine(pattern.rpartition(":")[0])
    ]


def _guarded(sandbox: Plan, settings: Settings, config: str | None) -> Plan:
    from ..sandbox.outside.own_files import guarded
    from ..sandbox.outside.projects import is_tracked

    before, (sandbox, exposed) = sandbox.read_only, guarded(sandbox, settings, config)
    for folder in dict.fromkeys(map(os.path.normpath, exposed)):
        why = f"pinned-http imports code from {folder}, where the command can write, so it could turn the next run"
        raise ConfigError(f"{why}; install pinned-http elsewhere, or start it without PYTHONPATH")
    here = os.getcwd()
    near = {real for each in sandbox.read_only[len(before) :] if is_within(real := os.path.realpath(each), here)}
    for folder in sorted(each for each in near if os.path.isdir(each) and os.path.dirname(each) not in near):
        if not any(is_within(folder, other) for other in near - {folder}):
            say(f"pinned-http: note: {os.path.relpath(folder)} is read-only, because pinned-http itself depends on it")
    # git would take one that looked empty for a change, and commit that.
    tracked = [each for each in map(os.path.realpath, sandbox.hidden) if is_within(each, here) and is_tracked(each)]
    for name in map(os.path.relpath, tracked):
        remedy = f"move it out of git, or first run: git update-index --skip-worktree {shlex.quote(name)}"
        say(f"pinned-http: note: {name} is hidden, but git has a copy, and fails on the hidden file; {remedy}")
    return replace(sandbox, barred=tuple(tracked))


def _backend_key(settings: Settings) -> str:
    if not (settings.search.backend or settings.search.instance_url):  # Speed: the backends take a while to import
        return ""
    from ..search.registry import backend_named, configured

    name = configured(settings.search)
    ref = None if name == "none" else backend_named(name).secret
    return settings.backend_secret(ref) if ref else ""


def _bindings(placeholders: Sequence[str], typed: Mapping[str, str]) -> list[Binding]:
    hosts: dict[str, list[str]] = {}
    for name, equals, listed in (text.partition("=") for text in placeholders):
        if not equals:
            raise ConfigError("--placeholder takes ENV_NAME=HOST: the variable, and the host that its secret is for")
        hosts.setdefault(name, []).extend(host.strip() for host in listed.split(","))
    return [Binding.of(name, typed.get(name) or from_environment(name), listed) for name, listed in hosts.items()]


def _make_room(descriptors: int) -> None:
    """The usual soft limit of 1024 is too few: each tunnel takes two."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < descriptors:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors if hard < 0 else min(descriptors, hard), hard))
