"""The command that the proxy runs around: its start, its signals and its exit status."""

import asyncio
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from pinned_http import ConfigError

from ..proxy.server import Proxy
from ..sandbox.launcher import Sandbox, cannot_contain

_FROM_THE_TERMINAL = ("SIGINT", "SIGQUIT")
_PASSED_ON = (*_FROM_THE_TERMINAL, "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")


async def run_plain(program: Sequence[str], environment: Mapping[str, str]) -> int:
    child = await _start(program, environment)
    return await _status_of(child, child.send_signal)


async def run_contained(program: Sequence[str], environment: Mapping[str, str], sandbox: Sandbox, proxy: Proxy) -> int:
    # bubblewrap would die of Ctrl-C, and take the command with it. It inherits this mask, and the command does not.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.Signals[name] for name in _PASSED_ON])
    try:
        child = await _start([*sandbox.prefix, *program], environment)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    connecting, ending = asyncio.create_task(sandbox.connect(proxy)), asyncio.create_task(child.wait())
    try:
        await asyncio.wait([connecting, ending], return_when=asyncio.FIRST_COMPLETED)
        if not connecting.done():
            raise cannot_contain("bubblewrap could not set the sandbox up, as it says above")
        pidfd = connecting.result()
        return await _status_of(child, lambda number: signal.pidfd_send_signal(pidfd, number))
    finally:
        connecting.cancel()
        with suppress(ProcessLookupError):
            child.kill()
        await ending


async def _start(program: Sequence[str], environment: Mapping[str, str]) -> asyncio.subprocess.Process:
    try:
        return await asyncio.create_subprocess_exec(*program, env=environment)
    except OSError as error:
        raise ConfigError(f"cannot run {program[0]}: {error.strerror}") from None


async def _status_of(child: asyncio.subprocess.Process, send: Callable[[int], None]) -> int:
    def pass_on(name: str) -> None:
        # What is typed at a terminal has reached the child already.
        if not (name in _FROM_THE_TERMINAL and sys.stdin and sys.stdin.isatty()):
            with suppress(ProcessLookupError):
                send(signal.Signals[name])

    for name in _PASSED_ON:
        asyncio.get_running_loop().add_signal_handler(signal.Signals[name], pass_on, name)
    status = await child.wait()
    return status if status >= 0 else 128 - status
