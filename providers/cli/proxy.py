"""The proxy as a process, alone or around a command."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing

from pinned_http import ConfigError

from ..fetch.settings import SessionOptions, Settings
from ..sandbox.outside.auditor import Auditor
from ..sandbox.outside.child import signals_held
from ..sandbox.outside.contained import cannot_work, contained
from ..sandbox.outside.proxy_setup import ProxyFlags, proxy_setup
from ..sandbox.policy.plan import Plan
from .output import CLOSED, say


def run_proxy(
    given: SessionOptions, program: Sequence[str], flags: ProxyFlags, sandbox: Plan | None = None,
    environment: Mapping[str, str] = os.environ,
) -> int:  # fmt: skip
    settings = Settings.of(given, "proxy")
    if program and not program[0]:
        raise ConfigError("the command's name is empty")
    for problem in cannot_work(given, settings, sandbox):
        raise ConfigError(problem)
    auditor = Auditor(settings, say, quiet=bool(program), contained=sandbox is not None, can_say="stderr" not in CLOSED)
    with closing(auditor), ExitStack() as stack:
        if program:
            stack.enter_context(signals_held())
        setup = stack.enter_context(proxy_setup(settings, flags, environment, auditor))
        if sandbox is None:
            from .serving import serve_plain

            return serve_plain(setup, program)
        command = stack.enter_context(contained(program, sandbox, setup, flags.config, say))
        from .serving import serve_contained  # Speed: it is imported while the sandbox is being set up

        return serve_contained(command)
