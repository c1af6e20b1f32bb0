"""The seam between deciding and moving bytes. Replay and tests swap a `Network` and nothing else."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from ..deadline import Deadline

if TYPE_CHECKING:
    import ssl


@dataclass(frozen=True, slots=True)
class Tls:
    """The name for SNI and the certificate check, and the client's settings, which load on first use."""

    server_name: str
    context: Callable[[], "ssl.SSLContext"]


@dataclass(frozen=True, slots=True)
class Facts:
    """What a stream says of itself, for the record."""

    address: str
    tls_version: str | None = None
    certificate_sha256: str | None = None
    source: str = "network"


class _Open(Protocol):
    @property
    def facts(self) -> Facts: ...

    def usable(self) -> bool:
        """Whether it is still open, with nothing unread. Does not wait."""

    def close(self) -> None: ...


class Stream(_Open, Protocol):
    def read(self, deadline: Deadline) -> bytes:
        """Some bytes; empty at a clean end. Raises `Truncated` at a cut."""

    def write(self, data: bytes, deadline: Deadline) -> bool:
        """Send `data`, or raise `ConnectError`.

        Returns True if it stopped early because the peer has something to say. The rest is kept for the next write.
        """


class AsyncStream(_Open, Protocol):
    async def read(self, deadline: Deadline) -> bytes: ...

    async def write(self, data: bytes, deadline: Deadline) -> bool: ...


class Network(Protocol):
    def resolve(self, host: str, deadline: Deadline) -> Sequence[str]:
        """Every address of a name, or `ResolveError`."""

    def connect(self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline) -> Stream:
        """A stream to one of these addresses and no other."""


class AsyncNetwork(Protocol):
    async def resolve(self, host: str, deadline: Deadline) -> Sequence[str]: ...

    async def connect(
        self, addresses: Sequence[str], port: int, tls: Tls | None, deadline: Deadline
    ) -> AsyncStream: ...


@runtime_checkable
class HasTwin(Protocol):
    """A `Network` that also serves the asyncio classes."""

    def as_async(self) -> AsyncNetwork: ...


@runtime_checkable
class Interposes(Protocol):
    """A network that records or plays back. It has to see HTTP, so the proxy and the resolver go beneath it."""

    def routed(self, route: "Callable[[Network | AsyncNetwork | Interposes | None], AsyncNetwork]") -> AsyncNetwork: ...


@runtime_checkable
class HalfCloses(Protocol):
    """A stream that can tell its peer that no more will be written, and still be read."""

    def end_writing(self) -> None: ...
