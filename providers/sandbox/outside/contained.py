"""A command in a sandbox whose only way out is the proxy."""

import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from subprocess import Popen
from typing import Any, NamedTuple

from pinned_http import ConfigError

from ...fetch.settings import SessionOptions, Settings
from ...proxy.environment import settings_for
from ...proxy.options import ProxyOptions, proxy_url
from .. import kernel
from ..interpreter import startup_variables
from ..policy.plan import ADDRESS, PORT, Plan
from ..policy.ports import is_barred_for_http, is_this_machine
from .child import end_sandbox, kill_children, start
from .launcher import Launcher
from .proxy_setup import ProxySetup


class Contained(NamedTuple):
    """It waits in its sandbox until it is served."""

    settings: Settings
    options: ProxyOptions
    launcher: Launcher
    child: "Popen[Any]"  # bubblewrap
    pidfd: int  # the child's

    def kill(self) -> None:
        """Any thread may call it. In its first moments, bubblewrap's child would not die with it, so it goes first."""
        with suppress(OSError):
            kernel.pidfd_send_signal(self.pidfd, signal.SIGSTOP)
            kill_children(self.child.pid)
        with suppress(OSError):
            kernel.pidfd_send_signal(self.pidfd, signal.SIGKILL)


@contextmanager
def contained(program: Sequence[str], plan: Plan, setup: ProxySetup, **streams: Any) -> Iterator[Contained]:
    """`streams` are for `Popen`. When the block ends, no process of the sandbox is left."""
    if setup.roots_folder and setup.keys_folder:
        plan = plan._replace(
            readable=(*plan.readable, setup.roots_folder),
            read_only=(*plan.read_only, setup.roots_folder),
            hidden=(*plan.hidden, setup.keys_folder),
        )
    # Only the sandbox can reach its listeners, so they ask for no token, which some programs cannot give.
    options = replace(setup.options, token=None)
    way_out = settings_for(proxy_url(None, ADDRESS, PORT), options.bindings, contained=True)
    environment = {**startup_variables(), **setup.environment, **setup.roots, **way_out, "PWD": plan.directory}
    with Launcher(plan, environment) as launcher, ExitStack() as stack:
        child = start([*launcher.prefix, *program], {}, **streams)
        stack.callback(end_sandbox, child)
        pidfd = kernel.pidfd_open(child.pid)
        stack.callback(os.close, pidfd)
        yield Contained(setup.settings, options, launcher, child, pidfd)


def require_workable(
    program: Sequence[str], given: SessionOptions, settings: Settings, *, is_contained: bool, tcp: Sequence[str] = ()
) -> None:
    if program and not program[0]:
        raise ConfigError("the command's name is empty")
    for pattern in settings.policy.allow_hosts or ():
        if is_barred_for_http(pattern) and pattern not in tcp:
            why = "since that port is not for HTTP"
            raise ConfigError(f"--allow-host {pattern} cannot work, {why}; use pinned-http sandbox --allow-tcp")
    for pattern in given.get("internal") or ():
        host, _, port = pattern.rpartition(":")
        if is_contained and is_this_machine(host):
            why = "since in a sandbox that is the sandbox itself"
            raise ConfigError(f"--internal {pattern} cannot work, {why}; use pinned-http sandbox --forward {port}")
