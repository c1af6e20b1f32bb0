"""All that differs between a blocking call and one on asyncio. asyncio is imported only by those who use it."""

import time
from inspect import iscoroutinefunction
from typing import cast

from ..errors import ConfigError
from .blocking import SystemNetwork
from .inline import InlineNetwork
from .seam import AsyncNetwork, HasTwin, Network


class BlockingDriver:
    def adopt(self, network: Network | AsyncNetwork | None) -> AsyncNetwork:
        """Return the network in the form that the coroutines await. None stands for the system's."""
        if network is not None and iscoroutinefunction(network.connect):
            raise ConfigError("this network is for asyncio; use it with AsyncClient or AsyncSession")
        return InlineNetwork(cast(Network, network or SystemNetwork()))

    async def sleep(self, seconds: float) -> None:
        if seconds:
            time.sleep(seconds)


class AsyncioDriver:
    def adopt(self, network: Network | AsyncNetwork | None) -> AsyncNetwork:
        from .on_asyncio import AsyncSystemNetwork

        twin = network.as_async() if isinstance(network, HasTwin) else network or AsyncSystemNetwork()
        if not iscoroutinefunction(twin.connect):
            raise ConfigError("this network would block the event loop; give it an as_async() method")
        return cast(AsyncNetwork, twin)

    async def sleep(self, seconds: float) -> None:
        import asyncio

        await asyncio.sleep(seconds)
