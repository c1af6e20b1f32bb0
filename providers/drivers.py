"""The core's two drivers, with the two further ways to wait that this layer needs."""

import select
from collections.abc import Callable
from typing import TypeVar

from pinned_http.client.surface import AsyncioDriver, BlockingDriver

T = TypeVar("T")


class _Blocking(BlockingDriver):
    async def offload(self, work: Callable[..., T], *args: object) -> T:
        """Do work that takes a while and never awaits."""
        return work(*args)

    async def ready(self, descriptor: int, writing: bool, seconds: float) -> None:
        """Wait until a pipe can be read or written, or for that long."""
        poll = select.poll()
        poll.register(descriptor, select.POLLOUT if writing else select.POLLIN)
        poll.poll(seconds * 1000)


class _OnAsyncio(AsyncioDriver):
    async def offload(self, work: Callable[..., T], *args: object) -> T:
        import asyncio

        return await asyncio.to_thread(work, *args)

    async def ready(self, descriptor: int, writing: bool, seconds: float) -> None:
        import asyncio

        loop, woken = asyncio.get_running_loop(), asyncio.Event()
        (loop.add_writer if writing else loop.add_reader)(descriptor, woken.set)
        timer = loop.call_later(seconds, woken.set)
        try:
            await woken.wait()
        finally:
            timer.cancel()
            (loop.remove_writer if writing else loop.remove_reader)(descriptor)


Driver = _Blocking | _OnAsyncio
BLOCKING, ASYNCIO = _Blocking(), _OnAsyncio()
