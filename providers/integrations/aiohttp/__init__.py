"""`aiohttp.ClientSession(connector=PinnedConnector())` sends every hop through the guard."""

from .connector import PinnedConnector

__all__ = ["PinnedConnector"]
