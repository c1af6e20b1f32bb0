"""The seam between deciding and moving bytes. Replay and tests swap a `Network` and nothing else."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from ..deadline import Deadline

if TYPE_CHECKING:
    import ssl


@dataclass(frozen=True, slots=True)
class Tls:
    """`server_name` is for SNI and the certificate check. `context` gives the client's TLS settings."""

    server_name: str
    context: Callable[[], "ssl.SSLContext"]


@dataclass(frozen=True, slots=True)
class Facts:
    """A stream says this of itself. The engine checks `address` against those that it vetted."""

    address: str
    tls_version: str | None = None
    certificate_sha256: str | None = None
    source: str = "network"


class _Open(Protocol):
    @property
    def facts(self) -> Facts:
        """Where it leads, and under what TLS."""

    def usable(self) -> bool:
        """Say, without waiting, whether it is still open and has nothing unread."""

    def close(self) -> None:
        """Close it, without waiting."""


class Stream(_Open, Protocol):
    """An open connection, as a `Network` gives it."""

    def read(self, deadline: Deadline) -> bytes:
        """Return some bytes, or nothing at a clean end. Raise `Truncated` if the stream was cut."""

    def write(self, data: bytes, deadline: Deadline) -> bool:
        """Send `data`, or raise `ConnectError`.

        Return True if it stopped early because the peer has something to say. The rest is kept for the next write.
        """


class AsyncStream(_Open, Protocol):
    """A `Stream` for the asyncio classes."""

    async def read(self, deadline: Deadline) -> bytes:
        """As `Stream.read`."""

    async def write(self, data: bytes, deadline: Deadline) -> bool:
        """As `Stream.write`."""


class Network(Protocol):
    """What looks names up and opens connections. The guard runs between the two."""

    def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        """Return every address of a name, or raise `ResolveError`."""

    def connect(self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline) -> Stream:
        """Open a stream to one of these addresses, and to no other."""


class AsyncNetwork(Protocol):
    """A `Network` for the asyncio classes."""

    async def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        """Return every address of a name, or raise `ResolveError`."""

    async def connect(self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline) -> AsyncStream:
        """Open a stream to one of these addresses, and to no other."""


@runtime_checkable
class HasTwin(Protocol):
    """A `Network` with this method also serves the asyncio classes."""

    def as_async(self) -> AsyncNetwork: ...


@runtime_checkable
class Interposes(Protocol):
    """A network that records or plays back has to see HTTP, so `route` puts the proxy and the resolver beneath it."""

    def routed(self, route: "Callable[[Network | AsyncNetwork | Interposes | None], AsyncNetwork]") -> AsyncNetwork: ...


class ForPlainHttp(tuple[str, ...]):
    """A name that is left to the upstream proxy, for a connection that is to carry one plain HTTP request."""


@runtime_checkable
class HalfCloses(Protocol):
    """Such a stream can tell its peer that no more will be written, and still be read."""

    def end_writing(self) -> None: ...
