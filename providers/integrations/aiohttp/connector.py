"""A connector that opens no socket. Each connection that aiohttp asks for is a line to one hop of ours."""

import asyncio
from collections.abc import Awaitable
from functools import partial
from types import SimpleNamespace
from typing import Any, Unpack

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.tracing import Trace

from pinned_http import URL, ConfigError

from ...fetch.settings import SessionOptions
from ...rules.relayed import Chain, cookie_for
from ...session.base import known
from ...session.on_asyncio import ExposedAsyncSession
from ..bridge.hops import MAX_BYTES, HostRequest, Waits, limit_of, require_no_proxy, send
from ..bridge.stores import netrc_logins_for
from .errors import raising
from .line import Line


class _Carrier(Trace):
    """aiohttp gives each hop of a call the same list of traces, so one that does nothing carries the chain."""

    chain: Chain | None = None

    def __init__(self) -> None:
        (config := aiohttp.TraceConfig()).freeze()
        super().__init__(None, config, SimpleNamespace())  # type: ignore[arg-type]


class PinnedConnector(aiohttp.BaseConnector):
    """Takes the options of `Session`. `timeout` and `max_bytes` bound each hop; `session.egress` lists them."""

    def __init__(
        self, *, max_bytes: int | None = MAX_BYTES, limit: int = 100, limit_per_host: int = 0,
        **options: Unpack[SessionOptions],
    ) -> None:  # fmt: skip
        super().__init__(force_close=True, limit=limit, limit_per_host=limit_per_host)  # the pool is ours
        self._lines: set[asyncio.Task[None]] = set()
        self.session = ExposedAsyncSession(**known(options, "PinnedConnector"))
        self._max_bytes = limit_of(max_bytes)

    def close(self, **options: Any) -> Awaitable[None]:
        lines_closed = super().close(**options)

        async def finish() -> None:
            await lines_closed
            await asyncio.gather(*self._lines, return_exceptions=True)
            await self.session.aclose()

        return self._loop.create_task(finish())

    async def _create_connection(
        self, req: aiohttp.ClientRequest, traces: list[Trace], timeout: aiohttp.ClientTimeout
    ) -> ResponseHandler:
        runtime = self.session.runtime
        with raising(req):
            require_no_proxy((req.proxy and str(req.proxy)) or None, runtime.settings.proxy, "PinnedConnector()")
            if not isinstance(req.ssl, bool | None) or req.server_hostname not in (None, req.url.raw_host):
                remedy = "pass trust= or client_cert= to PinnedConnector()"
                raise ConfigError(f"ssl= and server_hostname= cannot be heeded under the guard; {remedy}")
        if (carrier := next((each for each in traces if isinstance(each, _Carrier)), None)) is None:
            traces.append(carrier := _Carrier())
        waits = Waits(min(filter(None, (timeout.connect, timeout.sock_connect)), default=None), None, timeout.sock_read)
        url = f"http{str(req.url)[2:]}" if req.url.scheme in ("ws", "wss") else str(req.url)
        start = HostRequest(req.method, url, (), None, waits, carrier.chain, partial(_stored_for, req))
        line = Line(
            req, start, partial(send, runtime, max_bytes=self._max_bytes, hand_on=partial(setattr, carrier, "chain"))
        )
        self._lines.add(line.task)
        line.task.add_done_callback(self._lines.discard)
        return line.protocol


def _stored_for(request: aiohttp.ClientRequest, url: URL) -> set[str]:
    cookies = (cookie_for(url, each.key, each.value, each["domain"]) for each in request.session.cookie_jar)
    return set(filter(None, cookies)) | netrc_logins_for(url)
