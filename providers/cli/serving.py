"""The proxy's event loop: for as long as its command runs, or until it is told to stop."""

import asyncio
import os
import shlex
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack

from ..fetch.settings import Settings
from ..proxy.environment import settings_for
from ..proxy.options import ProxyOptions
from ..proxy.server import running
from ..sandbox import kernel
from ..sandbox.outside import doors
from ..sandbox.outside.child import start
from ..sandbox.outside.launcher import Launcher, cannot_contain, obstacle
from .output import emit, say
from .relay import Relay


def serve_plain(
    settings: Settings, options: ProxyOptions, program: Sequence[str], environment: Mapping[str, str],
    roots: Mapping[str, str],
) -> int:  # fmt: skip
    async def run() -> int:
        async with running(settings, options) as proxy:
            variables = {**roots, **settings_for(url := await proxy.listen(), options.bindings, contained=False)}
            if program:
                (relay := Relay()).take_over()
                relay.aim((child := start(program, {**environment, **variables})).send_signal)
                return await relay.status(await asyncio.to_thread(child.wait))
            stop = asyncio.Event()
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
            emit("\n".join(f"export {name}={shlex.quote(value)}" for name, value in variables.items()))
            say(f"listening on {url.rpartition('@')[2]}")
            await stop.wait()
            return 0

    return asyncio.run(run())


def serve_contained(
    settings: Settings, options: ProxyOptions, launcher: Launcher, child: "subprocess.Popen[bytes]"
) -> int:
    relay = Relay()

    def before_start(pidfd: int) -> None:
        relay.take_over()
        relay.aim(lambda number: kernel.pidfd_send_signal(pidfd, number))

    async def run() -> int:
        loop, ended = asyncio.get_running_loop(), asyncio.Event()
        async with running(settings, options) as proxy, AsyncExitStack() as stack:
            stack.callback(os.close, of_child := kernel.pidfd_open(child.pid))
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
            return await relay.status(child.wait())

    return asyncio.run(run())
