"""The only difference between the two sessions. Everything else is coroutines that await a `Driver`."""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol, TypeVar, cast

import pinned_http
from pinned_http import URL, Client, Deadline, Headers, Hop, StreamResponse

T = TypeVar("T")


class Reply(Protocol):
    status_code: int
    headers: Headers

    @property
    def hop(self) -> Hop | None: ...

    async def read_chunk(self) -> bytes: ...

    async def read(self) -> bytes: ...

    async def read_part(self) -> tuple[bytes, bool]: ...

    def close(self) -> None: ...


class HopClient(Protocol):
    def stream(self, method: str, url: URL, **options: Any) -> Awaitable[Reply]: ...

    async def check(self, url: URL, *, timeout: Deadline) -> tuple[str, ...]: ...

    async def aclose(self) -> None: ...


class Driver(Protocol):
    def client(self, **options: Any) -> HopClient: ...

    async def offload(self, work: Callable[..., T], *args: Any) -> T:
        """Do work that takes long and never awaits."""


class AsyncDriver:
    def client(self, **options: Any) -> HopClient:
        return cast(HopClient, pinned_http.AsyncClient(**options))

    async def offload(self, work: Callable[..., T], *args: Any) -> T:
        import asyncio

        return await asyncio.to_thread(work, *args)


class BlockingDriver:
    """Its coroutines never suspend, so `run_inline` runs them with no event loop."""

    def client(self, **options: Any) -> HopClient:
        return _BlockingClient(Client(**options))

    async def offload(self, work: Callable[..., T], *args: Any) -> T:
        return work(*args)


class _BlockingClient:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def stream(self, method: str, url: URL, **options: Any) -> Reply:
        return _BlockingReply(self._client.stream(method, url, **options))

    async def check(self, url: URL, *, timeout: Deadline) -> tuple[str, ...]:
        return self._client.check(url, timeout=timeout)

    async def aclose(self) -> None:
        self._client.close()


class _BlockingReply:
    __slots__ = ("_response", "headers", "status_code")

    def __init__(self, response: StreamResponse) -> None:
        self._response, self.status_code, self.headers = response, response.status_code, response.headers

    @property
    def hop(self) -> Hop | None:
        return self._response.hop

    async def read_chunk(self) -> bytes:
        return self._response.read_chunk()

    async def read(self) -> bytes:
        return self._response.read()

    async def read_part(self) -> tuple[bytes, bool]:
        return self._response.read_part()

    def close(self) -> None:
        self._response.close()
