"""One HTTP hop, straight to a vetted public address. `__all__` is the whole public surface."""

from importlib import import_module
from typing import TYPE_CHECKING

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
from .net.inline import run_inline
from .version import __version__

if TYPE_CHECKING:
    from .client.blocking import Client
    from .client.hop import Hop
    from .client.on_asyncio import AsyncClient
    from .client.response import AsyncStreamResponse, Response, StreamResponse
    from .net.blocking import SystemNetwork
    from .net.on_asyncio import AsyncSystemNetwork
    from .net.seam import AsyncNetwork, AsyncStream, Facts, Network, Stream, Tls
else:
    # Speed: these load on first use. Importing asyncio adds 23% to a process that makes one request, and h11 and ssl
    # add a tenth to the start of a worker that only reads pages.
    _HOMES = {
        ".client.blocking": ("Client",), ".client.hop": ("Hop",), ".client.on_asyncio": ("AsyncClient",),
        ".client.response": ("AsyncStreamResponse", "Response", "StreamResponse"),
        ".net.blocking": ("SystemNetwork",), ".net.on_asyncio": ("AsyncSystemNetwork",),
        ".net.seam": ("AsyncNetwork", "AsyncStream", "Facts", "Network", "Stream", "Tls"),
    }  # fmt: skip

    def __getattr__(name):
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(home, __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})


__all__ = [
    "URL", "AddressClass", "AsyncClient", "AsyncNetwork", "AsyncStream", "AsyncStreamResponse", "AsyncSystemNetwork",
    "Client", "ConfigError", "ConnectError", "Deadline", "DecodingError", "Error", "Facts", "Failed", "Headers", "Hop",
    "HttpStatus", "Network", "Policy", "ProtocolError", "Refused", "ResolveError", "Response", "ResponseFormat",
    "Stream", "StreamResponse", "SystemNetwork", "Timeout", "Tls", "TlsError", "Truncated", "__version__", "classify",
    "decode_body", "run_inline",
]  # fmt: skip
