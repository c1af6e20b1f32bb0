"""One HTTP hop, straight to a vetted public address. `__all__` is the whole public surface."""

from importlib import import_module
from typing import TYPE_CHECKING

from .addresses import AddressClass, classify
from .client import Client
from .codings import decode_body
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
from .headers import Headers
from .hop import Hop
from .inline import run_inline
from .network import SystemNetwork
from .policy import Policy
from .response import AsyncStreamResponse, Response, StreamResponse
from .seam import AsyncNetwork, AsyncStream, Facts, Network, Stream, Tls
from .url import URL
from .version import __version__

if TYPE_CHECKING:
    from .async_client import AsyncClient
    from .async_network import AsyncSystemNetwork
else:

    def __getattr__(name):
        # Importing asyncio would double the start-up time of a program that never uses it.
        module = {"AsyncClient": ".async_client", "AsyncSystemNetwork": ".async_network"}.get(name)
        if module is None:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(module, __name__), name)


__all__ = [
    "URL", "AddressClass", "AsyncClient", "AsyncNetwork", "AsyncStream", "AsyncStreamResponse", "AsyncSystemNetwork",
    "Client", "ConfigError", "ConnectError", "Deadline", "DecodingError", "Error", "Facts", "Failed", "Headers", "Hop",
    "HttpStatus", "Network", "Policy", "ProtocolError", "Refused", "ResolveError", "Response", "ResponseFormat",
    "Stream", "StreamResponse", "SystemNetwork", "Timeout", "Tls", "TlsError", "Truncated", "__version__", "classify",
    "decode_body", "run_inline",
]  # fmt: skip
