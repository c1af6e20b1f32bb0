"""The internal hosts that an operator names. Both the host and its address must match, and some addresses never do."""

from collections.abc import Iterable, Mapping
from ipaddress import IPv4Network, IPv6Network, ip_network

from ..errors import ConfigError
from .addresses import Address, AddressClass, classify, embedded, one_block_holds, parse_address
from .hosts import is_address
from .patterns import Pattern, parse_pattern, texts
from .url import URL

Network = IPv4Network | IPv6Network

_REACHABLE = (AddressClass.PRIVATE, AddressClass.CARRIER_GRADE_NAT, AddressClass.RESERVED)
# The metadata services of Azure, Alibaba, AWS, Oracle and Google that are not link-local; broadcast; a site's NAT64.
_NEVER = "168.63.129.16 100.100.100.200 fd00:ec2::254 192.0.0.192 fd20:ce::254 255.255.255.255 64:ff9b:1::/48"
_NEVER_NETWORKS = tuple(map(ip_network, _NEVER.split()))


def can_be_internal(ip: Address) -> bool:
    """Metadata services give out a machine's own keys, and an embedded address could hide one, so neither can be."""
    kind = classify(ip)
    plain = kind in _REACHABLE and not embedded(ip) and not any(ip in network for network in _NEVER_NETWORKS)
    return plain or kind is AddressClass.LOOPBACK


class Internal:
    def __init__(self, table: Mapping[str, Iterable[str]]) -> None:
        if not isinstance(table, Mapping):
            raise ConfigError('internal maps host patterns to networks, as in {"wiki.corp.example": ["10.20.0.0/16"]}')
        self._rules = [_rule(str(text).strip(), texts(networks)) for text, networks in table.items()]

    def admits(self, url: URL, ip: Address) -> bool:
        return can_be_internal(ip) and any(
            pattern.covers(url) and any(ip in network for network in networks) for pattern, networks in self._rules
        )

    def names_exactly(self, url: URL) -> bool:
        return any(pattern.exact and pattern.covers(url) for pattern, _ in self._rules)

    def spells_out(self, host: str) -> bool:
        """Say whether a pattern other than `*` covers this name, which only the system's resolver may then know."""
        return any(pattern.name and pattern.covers_host(host.removesuffix(".")) for pattern, _ in self._rules)

    def __bool__(self) -> bool:
        return bool(self._rules)


def _rule(text: str, given: tuple[str, ...]) -> tuple[Pattern, list[Network]]:
    pattern = parse_pattern(text)
    if not given:
        raise ConfigError(f"internal: give {text} the networks that it may be at, such as 10.20.0.0/16")
    if pattern.name and is_address(pattern.name) and not can_be_internal(parse_address(pattern.name)):
        raise ConfigError(f"internal: {text} is a public address, or one that is never reached")
    networks = list(map(_network, given))
    # This machine runs services that trust whoever connects, so loopback is opened one port at a time.
    exact = pattern.exact and pattern.ports is not None and len(pattern.ports) == 1
    if not exact and any(classify(network[0]) is AddressClass.LOOPBACK for network in networks):
        raise ConfigError(f"internal: loopback needs an exact host and port, such as localhost:8080, and not {text}")
    return pattern, networks


def _network(text: str) -> Network:
    try:
        network = ip_network(text)
    except ValueError:
        raise ConfigError(
            f"internal: {text!r} is not a network; write it like 10.20.0.0/16, with no host bits"
        ) from None
    if not one_block_holds(network) and not embedded(network[0]):
        raise ConfigError(f"internal: {text} spans public addresses; name only the private networks in it")
    if not one_block_holds(network) or not any(map(can_be_internal, (network[0], network[-1]))):
        never = "link-local, unspecified, multicast and metadata addresses, and IPv4 inside IPv6"
        raise ConfigError(f"internal: {text} is never reached; that holds for {never}")
    return network
