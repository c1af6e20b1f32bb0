"""A command in a sandbox whose only way out is the proxy."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from subprocess import Popen
from typing import NamedTuple

from pinned_http import ConfigError
from pinned_http.client.surface import BAD_PORTS

from ...fetch.settings import SessionOptions, Settings
from ...proxy.environment import settings_for
from ...proxy.options import ProxyOptions, proxy_url
from ..policy.plan import ADDRESS, PORT, Plan, is_within
from ..policy.ports import is_this_machine
from .auditor import Say
from .child import end_sandbox, start
from .launcher import Launcher
from .own_files import guarded
from .projects import is_tracked
from .proxy_setup import ProxySetup


class Contained(NamedTuple):
    """It waits in its sandbox until it is served."""

    settings: Settings
    options: ProxyOptions
    launcher: Launcher
    child: "Popen[bytes]"


@contextmanager
def contained(
    program: Sequence[str], sandbox: Plan, setup: ProxySetup, config: str | None, say: Say
) -> Iterator[Contained]:
    if setup.roots_folder and setup.keys_folder:
        sandbox = replace(
            sandbox, read_only=(*sandbox.read_only, setup.roots_folder), hidden=(*sandbox.hidden, setup.keys_folder)
        )
    # Only the sandbox can reach its listeners, so they ask for no token, which some programs cannot give.
    options = replace(setup.options, token=None, tcp=sandbox.tcp)
    way_out = settings_for(proxy_url(None, ADDRESS, PORT), options.bindings, contained=True)
    with Launcher(_guarded(sandbox, setup.settings, config, say)) as launcher:
        child = start([*launcher.prefix, *program], {**setup.environment, **setup.roots, **way_out})
        try:
            yield Contained(setup.settings, options, launcher, child)
        finally:
            end_sandbox(child)


def cannot_work(given: SessionOptions, settings: Settings, sandbox: Plan | None) -> list[str]:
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


def _guarded(sandbox: Plan, settings: Settings, config: str | None, say: Say) -> Plan:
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
