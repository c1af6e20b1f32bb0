"""The record of one request that was sent."""

from typing import Any, NamedTuple


class Route(NamedTuple):
    """How a connection gets there: the last three fields of its hops."""

    internal: bool
    proxy: str | None
    by_name: bool


class Hop(NamedTuple):
    method: str
    origin: str
    address: str
    status: int | None  # None if no reply came
    tls_version: str | None
    certificate_sha256: str | None
    coding: str | None
    body_sha256: str | None  # of the reply's body as it was sent; None unless all of it was read
    byte_count: int
    source: str
    reused: bool
    error: str | None
    resolve_ms: float
    connect_ms: float
    first_byte_ms: float | None
    total_ms: float
    internal: bool = False  # the address is not a public one
    proxy: str | None = None  # the origin of the upstream proxy that it went through
    resolved_by_proxy: bool = False  # and so `address` is empty

    def to_dict(self) -> dict[str, Any]:
        fields = self._asdict()
        timings = {name: fields.pop(name) for name in self._fields if name.endswith("_ms")}
        return fields | {"timings": {name: ms and round(ms, 3) for name, ms in timings.items()}}
