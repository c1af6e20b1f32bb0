"""A session's options, checked once. They pickle, so that a worker elsewhere can build the same session."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypedDict

import msgspec

from pinned_http import URL, AsyncNetwork, ConfigError, Deadline, Headers, Hop, Network, Policy, Refused

Path = str | os.PathLike[str]

# The names under which backends keep their secrets. Run input cannot ask for them.
INSTANCE_CREDENTIAL = "search.web.instance_credential"
BACKEND_KEYS = ("BRAVE_API_KEY", "TAVILY_API_KEY")


class SearchSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """With no `backend`, an `instance_url` means SearXNG. With no `as_of`, ages count from the time of the search."""

    backend: str | None = None
    instance_url: str | None = None
    as_of: datetime | None = None

    def __repr__(self) -> str:
        return f"<SearchSettings {self.backend}>"  # the URL may have userinfo


class SessionOptions(TypedDict, total=False):
    policy: Policy | None
    credentials: Mapping[str, Mapping[str, str]] | None
    secrets: Mapping[str, str] | None
    headers: Mapping[str, str] | None
    forward_headers: Iterable[str]
    max_redirects: int
    timeout: float | None
    search: Mapping[str, Any] | None
    extract_backend: str
    ignore_robots: bool
    on_egress: Callable[[Hop], object] | None
    audit_file: Path | None
    network: Network | AsyncNetwork | None
    endpoint: str | URL | None
    ca_file: Path | None
    client_cert: Path | tuple[Path, Path] | None
    resolve_ttl: float
    retries: int


@dataclass(frozen=True, slots=True, repr=False, kw_only=True)
class Settings:
    policy: Policy = field(default_factory=Policy)
    credentials: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    secrets: Mapping[str, str] = field(default_factory=dict)
    headers: tuple[tuple[str, str], ...] = ()
    forward_headers: frozenset[str] = frozenset()
    max_redirects: int = 20
    timeout: float | None = None
    search: SearchSettings = field(default_factory=SearchSettings)
    extract_backend: str = "local"
    ignore_robots: bool = False
    on_egress: Callable[[Hop], object] | None = None
    audit_file: Path | None = None
    network: Network | AsyncNetwork | None = None
    endpoint: URL | None = None
    ca_file: Path | None = None
    client_cert: Path | tuple[Path, Path] | None = None
    resolve_ttl: float = 0
    retries: int = 0

    @classmethod
    def of(cls, options: SessionOptions) -> "Settings":
        given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
        for name, check in _CHECKS.items():
            if name in given:
                try:
                    given[name] = check(given[name])
                except (Refused, msgspec.ValidationError) as error:
                    raise ConfigError(f"{name}: {error}") from None
        return cls(**given)


def _timeout(seconds: float) -> float:
    Deadline(seconds)
    return seconds


def _count(value: object) -> int:
    if not isinstance(value, int) or value < 0:
        raise ConfigError(f"max_redirects must be a whole number, 0 or more, not {value!r}")
    return value


def _names(names: Iterable[str]) -> frozenset[str]:
    return frozenset(name.lower() for name in ([names] if isinstance(names, str) else names))


_CHECKS: dict[str, Callable[[Any], object]] = {
    "secrets": lambda given: {ref: text.strip() for ref, text in msgspec.convert(dict(given), dict[str, str]).items()},
    "headers": lambda given: Headers.checked(given).pairs,
    "forward_headers": _names,
    "max_redirects": _count,
    "timeout": _timeout,
    "search": lambda given: msgspec.convert(given, SearchSettings),
    "endpoint": URL.parse,
}
