"""What an operator adds to the guard. A policy can only narrow it: nothing here admits a blocked address."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network, ip_network

from ..errors import ConfigError
from .addresses import Address, embedded
from .hosts import is_address
from .patterns import Pattern, parse_pattern, texts
from .url import URL


@dataclass(frozen=True, slots=True, init=False)
class Policy:
    """Rules that make the guard stricter. `allow_hosts=None` is any public host, and `[]` is none. Deny rules win."""

    allow_hosts: tuple[str, ...] | None
    deny_hosts: tuple[str, ...]
    deny_networks: tuple[str, ...]
    https_only: bool
    _allowed: tuple[Pattern, ...] = field(repr=False, compare=False)
    _denied: tuple[Pattern, ...] = field(repr=False, compare=False)
    _networks: tuple[IPv4Network | IPv6Network, ...] = field(repr=False, compare=False)

    def __init__(
        self,
        allow_hosts: Iterable[str] | None = None,
        deny_hosts: Iterable[str] = (),
        deny_networks: Iterable[str] = (),
        *,
        https_only: bool = False,
    ) -> None:
        put = object.__setattr__
        put(self, "https_only", bool(https_only))
        put(self, "allow_hosts", None if allow_hosts is None else texts(allow_hosts))
        put(self, "deny_hosts", texts(deny_hosts))
        put(self, "deny_networks", texts(deny_networks))
        put(self, "_allowed", tuple(map(parse_pattern, self.allow_hosts or ())))
        put(self, "_denied", tuple(map(parse_pattern, self.deny_hosts)))
        # A denied literal is denied under any name, too.
        literals = [rule.name for rule in self._denied if rule.name and is_address(rule.name)]
        put(self, "_networks", tuple(net for text in (*self.deny_networks, *literals) for net in _networks(text)))

    @property
    def has_allowlist(self) -> bool:
        """Say whether hosts are limited to a list. A list with a bare `*` limits nothing."""
        return self.allow_hosts is not None and all(rule.name for rule in self._allowed)

    def allows_host(self, url: URL) -> bool:
        """Say whether `allow_hosts` covers the URL's host and port."""
        return self.allow_hosts is None or any(rule.covers(url) for rule in self._allowed)

    def denies_host(self, url: URL) -> bool:
        """A deny rule covers every port, so that naming another one is no way round it."""
        return any(rule.covers_host(url.name) for rule in self._denied)

    def denies_address(self, ip: Address) -> bool:
        """Say whether a deny rule covers the address, or an IPv4 address inside it."""
        return any(form in network for form in (ip, *embedded(ip)) for network in self._networks)


def _networks(text: str) -> list[IPv4Network | IPv6Network]:
    try:
        network = ip_network(text, strict=False)
    except ValueError:
        raise ConfigError(f"{text!r} is not a network; write it like 203.0.113.0/24") from None
    # A rule written in a mapped or NAT64 form means the IPv4 addresses inside too. A whole /96 names only the form.
    first = network.network_address
    inside = [ip for ip in embedded(first) if ip.packed == first.packed[12:] and network.prefixlen > 96]
    return [network, *(IPv4Network((ip, network.prefixlen - 96)) for ip in inside)]
