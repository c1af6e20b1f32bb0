"""A client's options as one checked value. Each option is declared once, with its default and its check."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from importlib.util import find_spec
from typing import Any, Self, TypedDict

from ..errors import ConfigError, Refused
from ..guard.internal import Internal
from ..guard.policy import Policy
from ..guard.url import URL
from ..net.seam import AsyncNetwork, Interposes, Network
from ..net.trust import CERTIFI, SYSTEM, ClientCert, ContextSource, Path, context_source
from .options import as_it_is, checked, count, flag, option, path, policy, seconds


class ClientOptions(TypedDict, total=False):
    """These keywords make a `ClientSettings`. None stands for the default."""

    policy: Policy | None
    endpoint: str | URL | None
    internal: Mapping[str, Iterable[str]] | None
    proxy: str | URL | None
    proxy_by_name: bool
    resolver: str | URL | None
    trust: Iterable[Path] | None
    ca_file: Path | None
    client_cert: ClientCert | None
    client_cert_hosts: Iterable[str] | None
    lenient_close: bool
    resolve_ttl: float
    reuse_for: float
    retries: int


def _client_cert(value: object) -> Any:
    if not isinstance(value, tuple | list):
        return path(value)
    if len(value) not in (2, 3) or not all(isinstance(password, str) for password in value[2:]):
        raise ValueError("it must be one PEM file, or a certificate, its key and perhaps the key's password")
    return path(value[0]), value[1] and path(value[1]), *value[2:]


def _trust(value: Any) -> tuple[Path, ...]:
    if not (roots := tuple(map(path, [value] if isinstance(value, str | os.PathLike) else value))):
        raise ValueError(f'it is empty; name "{CERTIFI}", "{SYSTEM}", files or folders')
    return roots


def _as_file(name: Path) -> Path:
    return os.path.join(os.curdir, name) if name in (CERTIFI, SYSTEM) else name


def _proxy(value: Any) -> URL:
    usage = "write it like http://user:password@proxy.example:3128, with any / ? # or @ in the password percent-encoded"
    try:
        url = URL.parse(f"http://{value}" if isinstance(value, str) and "://" not in value else value)
    except Refused:  # its message could quote part of a password
        raise ValueError(f"it is not an http or https URL; {usage}") from None
    if url.target != "/" or url.fragment:
        raise ValueError(f"it has more than a host and a port; {usage}")
    return url


def _resolver(value: Any) -> URL:
    value = re.sub(r"\{[?&]?dns\}", "", value) if isinstance(value, str) else value  # RFC 8484, 4.1: a POST has none
    if (url := URL.parse(value)).scheme != "https" or url.username or url.password:
        raise ValueError("it must be an https URL with no userinfo, such as https://dns.example.com/dns-query")
    if find_spec("dns") is None:
        raise ConfigError("resolver needs an extra; install pinned-http[dns]", reason="missing_extra")
    return url


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ClientSettings:
    """Make one with `of`, which runs the checks."""

    policy: Policy = option(Policy(), policy)
    network: Network | AsyncNetwork | Interposes | None = option(None, as_it_is)
    endpoint: URL | None = option(None, URL.parse)
    internal: Internal = option(Internal({}), Internal)
    proxy: URL | None = option(None, _proxy)
    proxy_by_name: bool = option(False, flag)
    resolver: URL | None = option(None, _resolver)
    trust: tuple[Path, ...] = option((), _trust)
    ca_file: Path | None = option(None, path)
    lenient_close: bool = option(False, flag)
    client_cert: ClientCert | None = option(None, _client_cert)
    client_cert_hosts: Policy | None = option(None, Policy)  # as its allowlist
    resolve_ttl: float = option(0, seconds)
    reuse_for: float = option(60, seconds)
    retries: int = option(0, count)
    roots_in_der: bytes = b""  # It is no option. An adapter sets it to the roots of its caller's `SSLContext`.

    @classmethod
    def of(cls, given: Mapping[str, object], caller: str) -> Self:
        """`caller` is the public name that took the options."""
        checks = {each.name: each.metadata["check"] for each in fields(cls) if each.metadata}
        settings = cls(**checked(given, checks, caller))
        if settings.proxy_by_name and not (settings.proxy and (settings.policy.has_allowlist or settings.endpoint)):
            why = "the guard cannot see the address that a proxy resolves"
            raise ConfigError(f"proxy_by_name needs proxy, and an allowlist in the policy with no bare *: {why}")
        if settings.proxy_by_name and settings.policy.deny_networks:
            warnings.warn(
                "under proxy_by_name, deny_networks does not apply to names; deny them at the proxy", stacklevel=3
            )
        names_hosts = settings.client_cert_hosts or settings.endpoint or settings.internal or settings.proxy
        if settings.client_cert and not (names_hosts or settings.policy.has_allowlist):
            warnings.warn("client_cert is shown to no server until client_cert_hosts names one", stacklevel=3)
        return settings

    @property
    def roots(self) -> tuple[Path, ...]:
        """Return the roots to trust. None at all stands for certifi's."""
        return (*self.trust, _as_file(self.ca_file)) if self.ca_file else self.trust

    def shows_client_cert(self, url: URL, *, inside: bool) -> bool:
        """A certificate says who we are and may open doors, so only a server that the operator named is shown it."""
        if self.endpoint is not None:
            return True
        if self.client_cert_hosts is not None:
            return self.client_cert_hosts.allows_host(url)
        return inside or self.policy.has_allowlist

    def tls_context(self, *, with_client_cert: bool = False) -> ContextSource:
        roots = (self.roots_in_der,) if self.roots_in_der else self.roots
        return context_source(roots, self.client_cert if with_client_cert else None)
