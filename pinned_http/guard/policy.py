"""What an operator adds to the guard. A policy can only narrow it: nothing here admits a blocked address."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network, ip_network

from ..errors import ConfigError, Refused
from .addresses import Address, embedded
from .hosts import is_address, parse_host
from .url import URL

_PATTERN = re.compile(r"(?:\*|(?P<below>\*\.)?(?P<host>\[[^\]]+\]|[^:*,]+))(?::(?P<port>\*|[0-9]{1,5}))?")


@dataclass(frozen=True, slots=True)
class _Pattern:
    name: str | None  # None is any host
    below: bool
    ports: tuple[int, ...] | None  # None is any port

    def covers_host(self, name: str) -> bool:
        return self.name is None or (name.endswith(f".{self.name}") if self.below else name == self.name)

    def covers(self, url: URL) -> bool:
        return self.covers_host(url.name) and (self.ports is None or url.port in self.ports)


@dataclass(frozen=True, slots=True, init=False)
class Policy:
    """`allow_hosts=None` is any public host; an empty list is none. Deny rules win."""

    allow_hosts: tuple[str, ...] | None
    deny_hosts: tuple[str, ...]
    deny_networks: tuple[str, ...]
    _allowed: tuple[_Pattern, ...] = field(repr=False)
    _denied: tuple[_Pattern, ...] = field(repr=False)
    _networks: tuple[IPv4Network | IPv6Network, ...] = field(repr=False)

    def __init__(
        self,
        allow_hosts: Iterable[str] | None = None,
        deny_hosts: Iterable[str] = (),
        deny_networks: Iterable[str] = (),
    ) -> None:
        put = object.__setattr__
        put(self, "allow_hosts", None if allow_hosts is None else _texts(allow_hosts))
        put(self, "deny_hosts", _texts(deny_hosts))
        put(self, "deny_networks", _texts(deny_networks))
        put(self, "_allowed", tuple(map(_pattern, self.allow_hosts or ())))
        put(self, "_denied", tuple(map(_pattern, self.deny_hosts)))
        # A denied literal is denied under any name, too.
        literals = [rule.name for rule in self._denied if rule.name and is_address(rule.name)]
        put(self, "_networks", tuple(net for text in (*self.deny_networks, *literals) for net in _networks(text)))

    @property
    def has_allowlist(self) -> bool:
        """Whether hosts are limited to a list. A list with a bare `*` limits nothing."""
        return self.allow_hosts is not None and all(rule.name for rule in self._allowed)

    def allows_host(self, url: URL) -> bool:
        return self.allow_hosts is None or any(rule.covers(url) for rule in self._allowed)

    def denies_host(self, url: URL) -> bool:
        return any(rule.covers_host(url.name) for rule in self._denied)

    def denies_address(self, ip: Address) -> bool:
        return any(form in network for form in (ip, *embedded(ip)) for network in self._networks)


def _texts(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(str(value).strip() for value in ([values] if isinstance(values, str) else values))


def _pattern(text: str) -> _Pattern:
    error = ConfigError(
        f"{text.rpartition('@')[2]!r} is not a host pattern; write example.com, *.example.com, example.com:8443, "
        "example.com:* or [2001:db8::1], one to an entry, with no scheme or path"
    )
    match = _PATTERN.fullmatch(text)
    if match is None:
        raise error
    try:
        name = parse_host(match["host"]).removesuffix(".") if match["host"] else None
    except Refused:
        raise error from None
    ports = None if match["port"] == "*" else (int(match["port"]),) if match["port"] else (80, 443)
    if name is not None and ("" in name.split(".") or (match["below"] and is_address(name))):
        raise error
    if ports and ports[0] > 65535:
        raise error
    return _Pattern(name, bool(match["below"]), ports)


def _networks(text: str) -> list[IPv4Network | IPv6Network]:
    try:
        network = ip_network(text, strict=False)
    except ValueError:
        raise ConfigError(f"{text!r} is not a network; write it like 203.0.113.0/24") from None
    # A rule written in a mapped or NAT64 form means the IPv4 addresses inside too. A whole /96 names only the form.
    first = network.network_address
    inside = [ip for ip in embedded(first) if ip.packed == first.packed[12:] and network.prefixlen > 96]
    return [network, *(IPv4Network((ip, network.prefixlen - 96)) for ip in inside)]
