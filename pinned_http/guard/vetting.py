"""The one path from a URL to addresses that may be connected to.

`before_lookup` judges the URL, `after_lookup` judges the resolver's whole answer, and only a `Vetted` is ever dialled.
Both depend on nothing but their arguments, so `verdicts.py` can remember what they say.
"""

from collections.abc import Sequence
from ipaddress import ip_network
from typing import Any, NamedTuple

from ..errors import Refused, ResolveError
from .addresses import Address, AddressClass, classify, dialled, parse_address, spell
from .hosts import invalid_url, is_address, parse_host
from .internal import Internal, can_be_internal
from .patterns import pattern_for
from .policy import Policy
from .scope import Scope
from .url import URL

# The Fetch standard's bad ports: services that could mistake an HTTP request for their own protocol.
BAD_PORTS = frozenset({
    0, 1, 7, 9, 11, 13, 15, 17, 19, 20, 21, 22, 23, 25, 37, 42, 43, 53, 69, 77, 79, 87, 95, 101, 102, 103, 104, 109,
    110, 111, 113, 115, 117, 119, 123, 135, 137, 139, 143, 161, 179, 389, 427, 465, 512, 513, 514, 515, 526, 530,
    531, 532, 540, 548, 554, 556, 563, 587, 601, 636, 989, 990, 993, 995, 1719, 1720, 1723, 2049, 3659, 4045, 4190,
    5060, 5061, 6000, 6566, 6665, 6666, 6667, 6668, 6669, 6679, 6697, 10080,
})  # fmt: skip
# These are refused by name, because a look-up of one may be answered by the local network, or by this machine.
_LOCAL_NAMES = ("localhost.localdomain", "ip6-localhost", "ip6-loopback")
_LOCAL_ZONES = (".localhost", ".local", ".internal", ".home.arpa")
_FAKE_IP = ip_network("198.18.0.0/15")

_USE_INTERNAL = "to reach an internal service on purpose, name it in internal=, or bind a client to it with endpoint="
_USE_RESOLVER = "a VPN's fake-IP DNS is the likely cause; turn that mode off, or set resolver= to a DNS over HTTPS URL"
_REMOVE_RULE = "remove the rule if it should be reached"


class Vetted(NamedTuple):
    """These addresses may be connected to. With `by_name` there is only the name, for the upstream proxy."""

    addresses: tuple[str, ...]
    inside: frozenset[str] = frozenset()  # those of them that are not public
    by_name: bool = False


class Guard(NamedTuple):
    """With an `endpoint`, that one origin is reachable wherever it is, and no other."""

    policy: Policy
    endpoint: URL | None
    internal: Internal
    proxy: URL | None
    proxy_by_name: bool
    any_port: bool = False  # for tunnels to destinations that the operator has named with their ports

    def before_lookup(self, url: URL, scope: Scope) -> Vetted | None:
        """Refuse the URL, or return what is vetted without a look-up, or return None for a name to look up."""
        if self.endpoint is None:
            _check_name(url)
            if _is_local(url) and (scope.public_only or not self.internal.names_exactly(url)):
                raise _local_name(url)
        elif not url.same_origin(self.endpoint):
            why = f"is not {self.endpoint.origin}, the one origin that this client reaches"
            raise refusal(url, "outside_endpoint", why, "use a client with no endpoint for public URLs")
        literal = self.after_lookup(url, [url.host], scope) if is_address(url.host) else None
        policies = self._policies(scope)
        if any(policy.denies_host(url) for policy in policies):
            raise refusal(url, "host_denied", "is in deny_hosts", _REMOVE_RULE)
        if self.endpoint is None and url.port in BAD_PORTS and not self.any_port:
            why = f"is on port {url.port}, which belongs to another protocol"
            raise refusal(
                url, "bad_port", why, "if it does serve HTTP, bind a client to it with endpoint=", port=url.port
            )
        if not all(policy.allows_host(url) for policy in policies):
            line = pattern_for(url)
            raise refusal(url, "host_not_allowed", "is not an allowed host", f'add "{line}" to allow_hosts', add=line)
        if url.scheme != "https" and any(policy.https_only for policy in policies):
            raise refusal(url, "https_required", "is not https, and the policy is https_only", "use an https URL")
        if self.proxy is not None and (url.name, url.port) == (self.proxy.name, self.proxy.port):
            raise proxy_as_destination().at(url.origin)
        ours_to_resolve = _is_local(url) or self.internal.spells_out(url.host) or scope.loopback_only
        return Vetted((url.host,), by_name=True) if self.proxy_by_name and not (literal or ours_to_resolve) else literal

    def after_lookup(self, url: URL, answer: Sequence[str], scope: Scope) -> Vetted:
        """Return the answer as it may be dialled.

        One blocked address refuses all of it. Whoever wrote such an answer hopes that we will fall back to that one.
        """
        try:
            addresses = [parse_address(text) for text in answer]
        except Refused:
            raise ResolveError("the resolver's answer is not a list of addresses") from None
        if not addresses:
            raise ResolveError("the name has no address")
        for ip in addresses:
            if kind := classify(ip):
                self._check_inside(url, ip, kind, scope)
            elif self.endpoint is None and _is_local(url):  # it was named with the networks that it may be at
                raise _local_name(url)
            if scope.loopback_only and kind is not AddressClass.LOOPBACK:
                why = "would get a credential over plain http, and the policy is https_only"
                raise refusal(url, "https_required", why, "use an https URL")
            if any(policy.denies_address(ip) for policy in self._policies(scope)):
                why = f"is at {spell(ip)}, which the policy denies"
                raise refusal(url, "address_denied", why, _REMOVE_RULE, address=spell(ip))
        inside = frozenset(dialled(ip) for ip in addresses if classify(ip))
        return Vetted(tuple(dict.fromkeys(map(dialled, addresses))), inside)

    def _policies(self, scope: Scope) -> tuple[Policy, ...]:
        return (self.policy,) if scope.policy is None else (self.policy, scope.policy)

    def _check_inside(self, url: URL, ip: Address, kind: AddressClass, scope: Scope) -> None:
        facts = {"address": spell(ip), "address_class": kind.value}
        if self.endpoint is None and (scope.public_only or not self.internal.admits(url, ip)):
            remedy = _USE_INTERNAL if can_be_internal(ip) else "internal= never admits such an address, only endpoint="
            remedy = _USE_RESOLVER if ip in _FAKE_IP and not is_address(url.host) else remedy
            why = f"is at {spell(ip)}, which is not a public address ({kind})"
            raise refusal(url, "private_or_internal_address", why, remedy, **facts)


def proxy_as_destination() -> Refused:
    return Refused("that is the upstream proxy, which no URL may reach", reason="proxy_as_destination")


def _is_local(url: URL) -> bool:
    return url.name in _LOCAL_NAMES or f".{url.name}".endswith(_LOCAL_ZONES)


def _local_name(url: URL) -> Refused:
    why = "names this machine or its network (local_name)"
    return refusal(url, "private_or_internal_address", why, _USE_INTERNAL, address=None, address_class="local_name")


def _check_name(url: URL) -> None:
    # A URL can be built without `parse`. A host that was not parsed could be read two ways.
    if url.scheme not in ("http", "https") or parse_host(f"[{url.host}]" if ":" in url.host else url.host) != url.host:
        raise invalid_url("make URLs with URL.parse")

    if len(url.name) > 253 or not all(0 < len(label) < 64 for label in url.name.split(".")):
        raise invalid_url("the host is too long for DNS, or has an empty label")


def refusal(url: URL, reason: str, why: str, remedy: str, **more: Any) -> Refused:
    return Refused(f"{url.origin} {why}", reason=reason, url=url.origin, host=url.host, **more).advise(remedy)
