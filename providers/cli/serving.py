"""The proxy's event loop: for as long as its command runs, or until it is told to stop."""

import asyncio
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress

from ..fetch.settings import Settings
from ..proxy.environment import settings_for
from ..proxy.options import ProxyOptions
from ..proxy.server import running
from ..sandbox import doors
from ..sandbox.launcher import Launcher, cannot_contain, obstacle
from .child import FROM_THE_TERMINAL, PASSED_ON, cannot_run
from .output import emit, say


def serve_plain(
    settings: Settings, options: ProxyOptions, program: Sequence[str], environment: Mapping[str, str],
    roots: Mapping[str, str],
) -> int:  # fmt: skip
    async def run() -> int:
        async with running(settings, options) as proxy:
            variables = {**roots, **settings_for(url := await proxy.listen(), options.bindings, contained=False)}
            if program:
                return _status(await _run(program, {**environment, **variables}))
            stop = asyncio.Event()
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
            emit("\n".join(f"export {name}={shlex.quote(value)}" for name, value in variables.items()))
            say(f"listening on {url.rpartition('@')[2]}")
            await stop.wait()
            return 0

    return asyncio.run(run())


async def _run(program: Sequence[str], environment: Mapping[str, str]) -> int:
    # The loop holds a signal until its next turn, so one that comes while the command starts is passed on too.
    # A signal that is ignored, as under nohup, is left alone until the command has inherited that.
    _pass_signals_on(lambda _: None, [it for it in PASSED_ON if signal.getsignal(signal.Signals[it]) != signal.SIG_IGN])
    try:
        child = subprocess.Popen(program, env=environment)
    except OSError as error:
        raise cannot_run(program, error) from None
    _pass_signals_on(child.send_signal)
    return await asyncio.to_thread(child.wait)


def serve_contained(
    settings: Settings, options: ProxyOptions, launcher: Launcher, child: "subprocess.Popen[bytes]"
) -> int:
    def before_start(pidfd: int) -> None:
        _pass_signals_on(lambda number: signal.pidfd_send_signal(pidfd, number))

    async def run() -> int:
        loop, ended = asyncio.get_running_loop(), asyncio.Event()
        async with running(settings, options) as proxy, AsyncExitStack() as stack:
            stack.callback(os.close, of_child := os.pidfd_open(child.pid))
            loop.add_reader(of_child, ended.set)
            stack.callback(loop.remove_reader, of_child)
            opening = loop.create_task(stack.enter_async_context(doors.opened(launcher, proxy, before_start)))
            stack.callback(opening.cancel)
            await asyncio.wait([opening, ending := loop.create_task(ended.wait())], return_when=asyncio.FIRST_COMPLETED)
            stack.callback(ending.cancel)
            if not (await asyncio.wait([opening], timeout=0.2))[0]:  # its first program may have left word
                raise cannot_contain(obstacle() or "bubblewrap could not set the sandbox up, as it says above")
            opening.result()
            await ending
            return _status(child.wait())

    return asyncio.run(run())


def _pass_signals_on(send: Callable[[int], None], names: Sequence[str] = PASSED_ON) -> None:
    def pass_on(name: str) -> None:
        # What is typed at a terminal has reached the child already.
        if not (name in FROM_THE_TERMINAL and sys.stdin and sys.stdin.isatty()):
            with suppress(OSError):
                send(signal.Signals[name])

    for name in names:
        asyncio.get_running_loop().add_signal_handler(signal.Signals[name], pass_on, name)


def _status(status: int) -> int:
    return status if status >= 0 else 128 - status
