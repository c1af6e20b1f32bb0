"""An open stream to a vetted address, and what a hop on it has to say about the way there."""

from dataclasses import dataclass
from time import perf_counter
from typing import Any, NamedTuple

from ..guard.url import URL
from ..guard.verdicts import Origin
from ..net.seam import AsyncStream
from .hop import Hop


class Times(NamedTuple):
    """These say when a hop began, had its addresses, and had its connection, by `perf_counter`."""

    began: float
    resolved: float
    connected: float


@dataclass(slots=True, eq=False)
class Connection:
    origin: Origin
    stream: AsyncStream
    internal: bool
    proxy: str | None
    by_name: bool
    vetted_at: float
    idle_since: float = 0  # this stays 0 until it has served a request

    def hop(self, method: str, url: URL, times: Times, **outcome: Any) -> Hop:
        facts = self.stream.facts
        return Hop(
            method=method, origin=url.origin, address="" if self.by_name else facts.address, source=facts.source,
            tls_version=facts.tls_version, certificate_sha256=facts.certificate_sha256,
            internal=self.internal, proxy=self.proxy, resolved_by_proxy=self.by_name,
            resolve_ms=(times.resolved - times.began) * 1000, connect_ms=(times.connected - times.resolved) * 1000,
            total_ms=(perf_counter() - times.began) * 1000, **outcome,
        )  # fmt: skip
