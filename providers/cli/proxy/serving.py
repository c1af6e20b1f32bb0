"""The proxy's event loop: for as long as its command runs, or until it is told to stop."""

import asyncio
import shlex
import signal
from collections.abc import Sequence

from ...proxy.environment import settings_for
from ...proxy.server import running
from ...sandbox import kernel
from ...sandbox.outside.child import start
from ...sandbox.outside.contained import Contained
from ...sandbox.outside.proxy_setup import ProxySetup
from ...sandbox.outside.serving import serve
from ..garbage import collect_garbage_as_usual
from ..output import emit, say
from .signal_relay import Relay


def serve_plain(setup: ProxySetup, program: Sequence[str]) -> int:
    async def run() -> int:
        async with running(setup.settings, setup.options) as proxy:
            url = await proxy.listen()
            variables = {**setup.roots, **settings_for(url, setup.options.bindings, contained=False)}
            if program:
                relay = Relay()
                relay.take_over()
                child = start(program, {**setup.environment, **variables})
                relay.aim(child.send_signal)
                return await relay.status(await asyncio.to_thread(child.wait))
            stop = asyncio.Event()
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
            emit("\n".join(f"export {name}={shlex.quote(value)}" for name, value in variables.items()))
            say(f"listening on {url.rpartition('@')[2]}")
            await stop.wait()
            return 0

    return asyncio.run(run())


def serve_contained(command: Contained) -> int:
    collect_garbage_as_usual()
    relay = Relay()

    def before_start(pidfd: int) -> None:
        relay.take_over()
        relay.aim(lambda number: kernel.pidfd_send_signal(pidfd, number))

    async def run() -> int:
        await serve(command, before_start)
        return await relay.status(command.child.wait())

    return asyncio.run(run())
