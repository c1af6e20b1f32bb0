"""The record of one request that was sent."""

from typing import Any, NamedTuple


class Hop(NamedTuple):
    """The record of one request that was sent, and of its reply."""

    method: str
    origin: str
    address: str
    status: int | None = None  # None if no reply came
    tls_version: str | None = None
    certificate_sha256: str | None = None
    coding: str | None = None
    body_sha256: str | None = None  # of the reply's body as it was sent; None unless all of it was read
    byte_count: int = 0
    source: str = "network"
    reused: bool = False
    error: str | None = None
    resolve_ms: float = 0
    connect_ms: float = 0
    first_byte_ms: float | None = None
    total_ms: float = 0
    internal: bool = False  # the address is not a public one
    proxy: str | None = None  # the origin of the upstream proxy that it went through
    resolved_by_proxy: bool = False  # and so `address` is empty

    def to_dict(self) -> dict[str, Any]:
        """Return it as JSON data, with the times under `timings`."""
        fields = self._asdict()
        timings = {name: fields.pop(name) for name in self._fields if name.endswith("_ms")}
        return fields | {"timings": {name: ms and round(ms, 3) for name, ms in timings.items()}}
