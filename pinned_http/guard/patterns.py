"""Host patterns, as policies and `internal` spell them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ..errors import ConfigError, Refused
from .hosts import is_address, parse_host
from .url import URL

_PATTERN = r"(?:\*|(?P<below>\*\.)?(?P<host>\[[^\]]+\]|[^:*,]+))(?::(?P<port>\*|[0-9]{1,5}))?"


class Pattern(NamedTuple):
    name: str | None  # None is any host
    below: bool
    ports: tuple[int, ...] | None  # None is any port

    @property
    def exact(self) -> bool:
        return self.name is not None and not self.below

    def covers_host(self, name: str) -> bool:
        return self.name is None or (name.endswith(f".{self.name}") if self.below else name == self.name)

    def covers(self, url: URL) -> bool:
        return self.covers_host(url.name) and (self.ports is None or url.port in self.ports)


def texts(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(str(value).strip() for value in ([values] if isinstance(values, str) else values))


def pattern_for(url: URL) -> str:
    host = f"[{url.name}]" if ":" in url.name else url.name
    return host if url.port in (80, 443) else f"{host}:{url.port}"


def parse_pattern(text: str) -> Pattern:
    error = ConfigError(
        f"{text.rpartition('@')[2]!r} is not a host pattern; write example.com, *.example.com, example.com:8443, "
        "example.com:* or [2001:db8::1], one to an entry, with no scheme or path"
    )
    match = re.fullmatch(_PATTERN, text)
    if match is None:
        raise error
    try:
        name = parse_host(match["host"]).removesuffix(".") if match["host"] else None
    except Refused:
        raise error from None
    # With no port, a pattern covers the web's two. Other ports of an allowed host may run anything.
    ports = None if match["port"] == "*" else (int(match["port"]),) if match["port"] else (80, 443)
    if name is not None and ("" in name.split(".") or (match["below"] and is_address(name))):
        raise error
    if ports and ports[0] > 65535:
        raise error
    return Pattern(name, bool(match["below"]), ports)
