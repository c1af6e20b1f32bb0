"""One HTTP hop, straight to a vetted public address. `__all__` is the whole public surface."""

from typing import TYPE_CHECKING

from .client.blocking import Client
from .client.hop import Hop
from .client.on_asyncio import AsyncClient
from .client.response import AsyncStreamResponse, Response, StreamResponse
from .deadline import Deadline
from .errors import (
    ConfigError,
    ConnectError,
    DecodingError,
    Error,
    Failed,
    HttpStatus,
    ProtocolError,
    Refused,
    ResolveError,
    ResponseFormat,
    Timeout,
    TlsError,
    Truncated,
)
from .guard.addresses import AddressClass, classify
from .guard.policy import Policy
from .guard.url import URL
from .http1.codings import decode_body
from .http1.headers import Headers
from .net.blocking import SystemNetwork
from .net.inline import run_inline
from .net.seam import AsyncNetwork, AsyncStream, Facts, Network, Stream, Tls
from .version import __version__

if TYPE_CHECKING:
    from .net.on_asyncio import AsyncSystemNetwork
else:
    # Speed: this one name loads on first use, because importing asyncio adds 23% to a process that makes one request.
    def __getattr__(name):
        if name != "AsyncSystemNetwork":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .net.on_asyncio import AsyncSystemNetwork

        return AsyncSystemNetwork

    def __dir__():
        return sorted({*globals(), *__all__})


__all__ = [
    "URL", "AddressClass", "AsyncClient", "AsyncNetwork", "AsyncStream", "AsyncStreamResponse", "AsyncSystemNetwork",
    "Client", "ConfigError", "ConnectError", "Deadline", "DecodingError", "Error", "Facts", "Failed", "Headers", "Hop",
    "HttpStatus", "Network", "Policy", "ProtocolError", "Refused", "ResolveError", "Response", "ResponseFormat",
    "Stream", "StreamResponse", "SystemNetwork", "Timeout", "Tls", "TlsError", "Truncated", "__version__", "classify",
    "decode_body", "run_inline",
]  # fmt: skip
