"""One HTTP hop, straight to a vetted public address. `__all__` is the whole public surface."""

from importlib import import_module
from typing import TYPE_CHECKING

from .client.hop import Hop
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
    from .client.blocking import Client
    from .client.on_asyncio import AsyncClient
    from .client.response import AsyncStreamResponse, Response, StreamResponse
    from .net.on_asyncio import AsyncSystemNetwork
else:
    # These load on first use. Importing asyncio would double the start-up time of a program that never uses it.
    _HOMES = {
        "AsyncClient": ".client.on_asyncio", "AsyncStreamResponse": ".client.response",
        "AsyncSystemNetwork": ".net.on_asyncio", "Client": ".client.blocking", "Response": ".client.response",
        "StreamResponse": ".client.response",
    }  # fmt: skip

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, getattr(import_module(_HOMES[name], __name__), name))

    def __dir__():
        return sorted({*globals(), *__all__})


__all__ = [
    "URL", "AddressClass", "AsyncClient", "AsyncNetwork", "AsyncStream", "AsyncStreamResponse", "AsyncSystemNetwork",
    "Client", "ConfigError", "ConnectError", "Deadline", "DecodingError", "Error", "Facts", "Failed", "Headers", "Hop",
    "HttpStatus", "Network", "Policy", "ProtocolError", "Refused", "ResolveError", "Response", "ResponseFormat",
    "Stream", "StreamResponse", "SystemNetwork", "Timeout", "Tls", "TlsError", "Truncated", "__version__", "classify",
    "decode_body", "run_inline",
]  # fmt: skip
