"""The classifier: an address is public only if no table here says otherwise.

The tables are ours because `ipaddress.is_global` differs between Python versions.
"""

import re
from enum import StrEnum
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network

from ..errors import Refused

Address = IPv4Address | IPv6Address


class AddressClass(StrEnum):
    """Why an address is not a public one."""

    LOOPBACK = "loopback"
    PRIVATE = "private"
    LINK_LOCAL = "link_local"
    UNSPECIFIED = "unspecified"
    MULTICAST = "multicast"
    CARRIER_GRADE_NAT = "carrier_grade_nat"
    RESERVED = "reserved"
    IPV4_EMBEDDED_LOOPBACK = "ipv4_embedded_loopback"
    IPV4_EMBEDDED_PRIVATE = "ipv4_embedded_private"
    IPV4_EMBEDDED_LINK_LOCAL = "ipv4_embedded_link_local"
    IPV4_EMBEDDED_UNSPECIFIED = "ipv4_embedded_unspecified"
    IPV4_EMBEDDED_MULTICAST = "ipv4_embedded_multicast"
    IPV4_EMBEDDED_CARRIER_GRADE_NAT = "ipv4_embedded_carrier_grade_nat"
    IPV4_EMBEDDED_RESERVED = "ipv4_embedded_reserved"


_BLOCKS = {
    AddressClass.UNSPECIFIED: "0.0.0.0/8 ::/128",
    AddressClass.LOOPBACK: "127.0.0.0/8 ::1/128",
    AddressClass.PRIVATE: "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 fc00::/7 fec0::/10 64:ff9b:1::/48",
    AddressClass.LINK_LOCAL: "169.254.0.0/16 fe80::/10",
    AddressClass.CARRIER_GRADE_NAT: "100.64.0.0/10",
    AddressClass.MULTICAST: "224.0.0.0/4 ff00::/8",
    # 168.63.129.16 is public to IANA, but is the host agent inside every Azure machine.
    AddressClass.RESERVED: "168.63.129.16/32 192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 198.18.0.0/15 "
    "198.51.100.0/24 203.0.113.0/24 240.0.0.0/4",
}
_TABLE = [(ip_network(block), kind) for kind, blocks in _BLOCKS.items() for block in blocks.split()]
_GLOBAL_V6 = ip_network("2000::/3")
_SPECIAL_V6 = [ip_network(block) for block in ("2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20")]

# The first 96 bits of the forms that end in an IPv4 address.
_COMPATIBLE, _MAPPED, _SIIT, _NAT64 = 0, 0xFFFF, 0xFFFF_0000, 0x64_FF9B << 64
_NUMBER = re.compile(r"0[xX](?P<hex>[0-9a-fA-F]*)|0(?P<octal>[0-7]*)|(?P<decimal>[1-9][0-9]{0,9})")


def classify(address: str | Address) -> AddressClass | None:
    """Return why an address may not be reached, or None for a public one."""
    ip = parse_address(address) if isinstance(address, str) else address
    for network, kind in _TABLE:
        if ip in network:
            return kind
    if isinstance(ip, IPv4Address):
        return None
    for inner in embedded(ip):
        if inner_kind := classify(inner):
            return AddressClass(f"ipv4_embedded_{inner_kind}")
    if int(ip) >> 32 in (_MAPPED, _NAT64):
        return None
    # IPv6 is public only inside the one block that is allocated for it, so a future special use starts out blocked.
    if ip in _GLOBAL_V6 and not any(ip in network for network in _SPECIAL_V6):
        return None
    return AddressClass.RESERVED


def one_block_holds(network: IPv4Network | IPv6Network) -> bool:
    """Say whether all of a network lies in one block of the tables, and so none of it is public."""
    blocks = [*(block for block, _ in _TABLE), *_SPECIAL_V6]
    return any(network[0] in block and network[-1] in block for block in blocks)


def embedded(ip: Address) -> list[IPv4Address]:
    """Return every IPv4 address that a packet for `ip` could be delivered to."""
    if isinstance(ip, IPv4Address):
        return []
    found = [ip.sixtofour] if ip.sixtofour else list(ip.teredo or ())
    prefix = int(ip) >> 32
    isatap = prefix & 0xFCFF_FFFF == 0x5EFE  # RFC 5214, 6.1; the two bits left out may be anything
    if isatap or prefix in (_COMPATIBLE, _MAPPED, _SIIT, _NAT64):
        found.append(IPv4Address(ip.packed[12:]))
    return found


def parse_address(text: str) -> Address:
    """Read an IPv6 address, or an IPv4 address in any spelling that a browser takes. A zone is dropped."""
    try:
        return IPv6Address(int(IPv6Address(text))) if ":" in text else _parse_ipv4(text)
    except ValueError:
        raise Refused("this is not an IP address", reason="invalid_address") from None


def _parse_ipv4(text: str) -> IPv4Address:
    numbers = []
    for part in text.removesuffix(".").split("."):
        match = _NUMBER.fullmatch(part)
        if match is None:
            raise ValueError
        numbers.append(int(part) if match["decimal"] else int(match["hex"] or "0", 16) + int(match["octal"] or "0", 8))
    *leading, last = numbers
    if len(leading) > 3 or last >= 256 ** (4 - len(leading)):
        raise ValueError
    return IPv4Address(bytes(leading) + last.to_bytes(4 - len(leading)))


def spell(ip: Address) -> str:
    """Return the URL standard's spelling. `str` writes mapped addresses differently from Python 3.13 on."""
    if isinstance(ip, IPv6Address) and ip.ipv4_mapped:
        return "::ffff:{:x}:{:x}".format(*divmod(int(ip.ipv4_mapped), 0x10000))
    return str(ip)


def dialled(ip: Address) -> str:
    """Return what a socket is given. A mapped address goes out as IPv4."""
    return str(ip.ipv4_mapped or ip) if isinstance(ip, IPv6Address) else str(ip)
