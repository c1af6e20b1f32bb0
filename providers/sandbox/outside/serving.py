"""Serving a contained command, from its start to its end."""

import asyncio
import os
from collections.abc import Callable
from contextlib import AsyncExitStack

from ...proxy.server import running
from .. import kernel
from . import doors
from .contained import Contained
from .launcher import cannot_contain, obstacle


async def serve(command: Contained, before_start: Callable[[int], None]) -> None:
    """`before_start` is given a pidfd to signal the command by."""
    loop, ended = asyncio.get_running_loop(), asyncio.Event()
    async with running(command.settings, command.options) as proxy, AsyncExitStack() as stack:
        stack.callback(os.close, of_child := kernel.pidfd_open(command.child.pid))
        loop.add_reader(of_child, ended.set)
        stack.callback(loop.remove_reader, of_child)
        opening = loop.create_task(stack.enter_async_context(doors.opened(command.launcher, proxy, before_start)))
        stack.callback(opening.cancel)
        await asyncio.wait([opening, ending := loop.create_task(ended.wait())], return_when=asyncio.FIRST_COMPLETED)
        stack.callback(ending.cancel)
        if not (await asyncio.wait([opening], timeout=0.2))[0]:  # its first program may have left word
            raise cannot_contain(obstacle() or "bubblewrap could not set the sandbox up, as it says above")
        opening.result()
        await ending
