"""All that the provider layer may use of the core, besides its public names. It is not for other programs.

import-linter keeps that layer to this file, so a reviewer can see here how far it reaches in. Nothing here gives a
socket, or an address, that the guard has not vetted.
"""

from ..errors import Cut, truncated_by
from ..guard.scope import Scope
from ..guard.trail import Trail
from ..guard.vetting import BAD_PORTS
from ..http1.codings import Decoder, accept_encoding, codings_of
from ..http1.headers import basic_for
from ..http1.request import Request, Rewinds, bytes_left
from ..http1.retries import RETRY_STATUSES, retry_after
from ..net.drivers import AsyncioDriver, BlockingDriver
from ..net.seam import HalfCloses, Interposes
from ..net.trust import CERTIFI, SYSTEM
from . import options
from .engine import Engine
from .reply import Reply
from .settings import ClientOptions, ClientSettings
from .streams import Opening, OpenStream, OpenStreams
from .transaction import Transaction, byte_limit

__all__ = [  # noqa: RUF022
    # Making a hop
    "Engine", "Transaction", "Request", "Reply", "Scope", "Trail", "BlockingDriver", "AsyncioDriver",
    # Declaring and checking options
    "ClientOptions", "ClientSettings", "options", "byte_limit", "CERTIFI", "SYSTEM",
    # Holding a reply that is still being read, and standing in for a stream
    "Opening", "OpenStream", "OpenStreams", "HalfCloses", "Interposes", "Cut", "truncated_by",
    # Facts of HTTP that both layers must agree on
    "BAD_PORTS", "RETRY_STATUSES", "retry_after", "accept_encoding", "basic_for", "Rewinds", "bytes_left",
    "Decoder", "codings_of",
]  # fmt: skip
