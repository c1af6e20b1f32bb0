"""All that differs between a blocking call and one on asyncio. asyncio is imported only by those who use it."""

import select
import time
from collections.abc import Callable
from inspect import iscoroutinefunction
from typing import Protocol, TypeVar, cast

from ..errors import ConfigError
from .blocking import SystemNetwork
from .inline import InlineNetwork
from .seam import AsyncNetwork, HasTwin, Network

T = TypeVar("T")


class Driver(Protocol):
    def adopt(self, network: Network | AsyncNetwork | None) -> AsyncNetwork:
        """The network as the coroutines await it. None is the system's."""

    async def sleep(self, seconds: float) -> None: ...

    async def offload(self, work: Callable[..., T], *args: object) -> T:
        """Do work that takes a while and never awaits."""

    async def ready(self, descriptor: int, writing: bool, seconds: float) -> None:
        """Wait until a pipe can be read or written, or for that long."""


class _Blocking:
    def adopt(self, network: Network | AsyncNetwork | None) -> AsyncNetwork:
        if network is not None and iscoroutinefunction(network.connect):
            raise ConfigError("this network is for asyncio; use it with AsyncClient or AsyncSession")
        return InlineNetwork(cast(Network, network or SystemNetwork()))

    async def sleep(self, seconds: float) -> None:
        if seconds:
            time.sleep(seconds)

    async def offload(self, work: Callable[..., T], *args: object) -> T:
        return work(*args)

    async def ready(self, descriptor: int, writing: bool, seconds: float) -> None:
        poll = select.poll()
        poll.register(descriptor, select.POLLOUT if writing else select.POLLIN)
        poll.poll(seconds * 1000)


class _OnAsyncio:
    def adopt(self, network: Network | AsyncNetwork | None) -> AsyncNetwork:
        from .on_asyncio import AsyncSystemNetwork

        twin = network.as_async() if isinstance(network, HasTwin) else network or AsyncSystemNetwork()
        if not iscoroutinefunction(twin.connect):
            raise ConfigError("this network would block the event loop; give it an as_async() method")
        return cast(AsyncNetwork, twin)

    async def sleep(self, seconds: float) -> None:
        import asyncio

        await asyncio.sleep(seconds)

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


BLOCKING: Driver = _Blocking()
ASYNCIO: Driver = _OnAsyncio()
