"""The proxy as a process, alone or around a command."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing

from ...fetch.settings import SessionOptions, Settings
from ...sandbox.outside.auditor import Auditor
from ...sandbox.outside.child import signals_held
from ...sandbox.outside.contained import contained, require_workable
from ...sandbox.outside.own_files import guarded
from ...sandbox.outside.proxy_setup import ProxyFlags, proxy_setup
from ...sandbox.policy.plan import Plan
from ..output import CLOSED, say


def run_proxy(
    given: SessionOptions,
    program: Sequence[str],
    flags: ProxyFlags,
    *,
    contain: bool = False,
    config: str | None = None,
) -> int:
    settings = Settings.of(given, "proxy")
    require_workable(program, given, settings, is_contained=contain)
    auditor = Auditor(settings, say, quiet=bool(program), contained=contain, can_say="stderr" not in CLOSED)
    with closing(auditor), ExitStack() as stack:
        if program:
            stack.enter_context(signals_held())
        setup = stack.enter_context(proxy_setup(settings, flags, os.environ, auditor))
        if not contain:
            from .serving import serve_plain

            return serve_plain(setup, program)
        # It sees all of the machine's Unix sockets, so they must be barred even where that bars its own too.
        plan = guarded(Plan(directory=os.getcwd(), bars_unix_sockets=True), settings, [config] if config else [], say)
        command = stack.enter_context(contained(program, plan, setup))
        from .serving import serve_contained  # Speed: it is imported while the sandbox is being set up

        return serve_contained(command)
