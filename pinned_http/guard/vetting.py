"""The one path from a URL to addresses that may be connected to.

`before_lookup` judges the URL, `after_lookup` judges the resolver's whole answer, and nothing else is ever dialled.
"""

from collections.abc import Sequence
from ipaddress import ip_network

from ..errors import Refused, ResolveError
from .addresses import Address, classify, dialled, parse_address, spell
from .hosts import invalid_url, is_address, parse_host
from .policy import Policy
from .url import URL

# The Fetch standard's bad ports: services that could mistake an HTTP request for their own protocol.
_BAD_PORTS = frozenset({
    0, 1, 7, 9, 11, 13, 15, 17, 19, 20, 21, 22, 23, 25, 37, 42, 43, 53, 69, 77, 79, 87, 95, 101, 102, 103, 104, 109,
    110, 111, 113, 115, 117, 119, 123, 135, 137, 139, 143, 161, 179, 389, 427, 465, 512, 513, 514, 515, 526, 530,
    531, 532, 540, 548, 554, 556, 563, 587, 601, 636, 989, 990, 993, 995, 1719, 1720, 1723, 2049, 3659, 4045, 4190,
    5060, 5061, 6000, 6566, 6665, 6666, 6667, 6668, 6669, 6679, 6697, 10080,
})  # fmt: skip
_LOCAL_NAMES = ("localhost.localdomain", "ip6-localhost", "ip6-loopback")
_LOCAL_ZONES = (".localhost", ".local", ".internal", ".home.arpa")
_FAKE_IP = ip_network("198.18.0.0/15")

_USE_ENDPOINT = "to reach an internal service on purpose, bind a client to it with Client(endpoint=...)"
_USE_RESOLVER = (
    "a VPN's fake-IP DNS is the likely cause; turn that mode off, or pass network= a Network with a real resolver"
)


class Guard:
    """With an `endpoint`, that one origin is reachable wherever it is, and no other."""

    def __init__(self, policy: Policy, endpoint: URL | None = None) -> None:
        self._policy, self._endpoint = policy, endpoint

    def before_lookup(self, url: URL) -> tuple[str, ...] | None:
        """The vetted address of a literal, or None for a name that may be looked up."""
        if self._endpoint is None:
            _check_public_name(url)
        elif not url.same_origin(self._endpoint):
            why = f"is not {self._endpoint.origin}, the one origin that this client reaches"
            raise _refusal(url, "outside_endpoint", why, "use a client with no endpoint for public URLs")
        literal = self.after_lookup(url, [url.host]) if is_address(url.host) else None
        if self._policy.denies_host(url):
            raise _refusal(url, "host_denied", "is in deny_hosts", "remove the rule if it should be reached")
        if self._endpoint is None and url.port in _BAD_PORTS:
            why = f"is on port {url.port}, which belongs to another protocol"
            raise _refusal(url, "bad_port", why, _USE_ENDPOINT, port=url.port)
        if not self._policy.allows_host(url):
            line = f"[{url.name}]" if ":" in url.name else url.name
            line += "" if url.port in (80, 443) else f":{url.port}"
            raise _refusal(url, "host_not_allowed", "is not an allowed host", f'add "{line}" to allow_hosts', add=line)
        return literal

    def after_lookup(self, url: URL, answer: Sequence[str]) -> tuple[str, ...]:
        """The answer as it may be dialled. One blocked address refuses all of it."""
        try:
            addresses = [parse_address(text) for text in answer]
        except Refused:
            raise ResolveError("the resolver's answer is not a list of addresses") from None
        if not addresses:
            raise ResolveError("the name has no address")
        for ip in addresses:
            self._check_address(url, ip)
        return tuple(dict.fromkeys(map(dialled, addresses)))

    def _check_address(self, url: URL, ip: Address) -> None:
        if self._endpoint is None and (kind := classify(ip)):
            why = f"is at {spell(ip)}, which is not a public address ({kind})"
            remedy = _USE_RESOLVER if ip in _FAKE_IP and not is_address(url.host) else _USE_ENDPOINT
            raise _refusal(url, "private_or_internal_address", why, remedy, address=spell(ip), address_class=kind.value)
        if self._policy.denies_address(ip):
            why = f"is at {spell(ip)}, which the policy denies"
            raise _refusal(url, "address_denied", why, "remove the rule if it should be reached", address=spell(ip))


def _check_public_name(url: URL) -> None:
    # A URL can be built without `parse`. A host that was not parsed could be read two ways.
    if url.scheme not in ("http", "https") or parse_host(f"[{url.host}]" if ":" in url.host else url.host) != url.host:
        raise invalid_url("make URLs with URL.parse")
    if url.name in _LOCAL_NAMES or f".{url.name}".endswith(_LOCAL_ZONES):
        why = "names this machine or its network (local_name)"
        raise _refusal(url, "private_or_internal_address", why, _USE_ENDPOINT, address=None, address_class="local_name")
    if len(url.name) > 253 or not all(0 < len(label) < 64 for label in url.name.split(".")):
        raise invalid_url("the host is too long for DNS, or has an empty label")


def _refusal(url: URL, reason: str, why: str, remedy: str, **more: str | int | None) -> Refused:
    error = Refused(f"{url.origin} {why}; {remedy}", reason=reason, remedy=remedy, url=url.origin, host=url.host)
    error.detail.update(more)
    return error
