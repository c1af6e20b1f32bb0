"""Serving a contained command, from its start to its end."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack

from ...proxy.server import running
from . import connections
from .bubblewrap import cannot_contain, obstacle
from .contained import Contained


async def serve(command: Contained, before_start: Callable[[int], None] = lambda pidfd: None) -> None:
    """`before_start` is given a pidfd to signal the command by."""
    loop, ended = asyncio.get_running_loop(), asyncio.Event()
    async with running(command.settings, command.options) as proxy, AsyncExitStack() as stack:
        loop.add_reader(command.pidfd, ended.set)
        stack.callback(loop.remove_reader, command.pidfd)
        serving = connections.served(command.launcher, proxy, command.options.reach, before_start)
        opening = loop.create_task(stack.enter_async_context(serving))
        stack.callback(opening.cancel)
        await asyncio.wait([opening, ending := loop.create_task(ended.wait())], return_when=asyncio.FIRST_COMPLETED)
        stack.callback(ending.cancel)
        if not (await asyncio.wait([opening], timeout=0.2))[0]:  # its first program may have left word
            raise cannot_contain(obstacle() or "bubblewrap could not set the sandbox up, as it says above")
        opening.result()
        await ending
