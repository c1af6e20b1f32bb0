"""Which headers are credentials, and where each may go."""

import re
from base64 import b64encode
from collections.abc import Collection, Mapping
from urllib.parse import unquote_to_bytes

from pinned_http import URL, ConfigError, Headers, Refused

Pairs = tuple[tuple[str, str], ...]

_HARMLESS = re.compile(r"accept.*|user-agent|content-.*|range|if-.*|cache-control")


def is_credential(name: str, forwarded: Collection[str] = ()) -> bool:
    """A header counts as a credential unless it is known not to be one. `forwarded` is in lower case."""
    name = name.lower()
    return name not in forwarded and not _HARMLESS.fullmatch(name)


def basic(url: URL) -> str:
    """The `Authorization` value that a URL's userinfo stands for."""
    return "Basic " + b64encode(unquote_to_bytes(f"{url.username}:{url.password}")).decode()


def overlay(under: Pairs, over: Pairs) -> Pairs:
    """Both sets of headers; where both have a name, `over` wins."""
    if not under or not over:
        return under or over
    names = {name.lower() for name, _ in over}
    return (*(pair for pair in under if pair[0].lower() not in names), *over)


def bare_host(text: str) -> str:
    """The name that a credential is bound to. Anything that suggests more or less than one host is an error."""
    try:
        if re.fullmatch(r"\[[^\]]+\]|[^\s:/\\*@?#,]+", text):
            return URL.parse(f"https://{text}").name
    except Refused:
        pass
    shown = text.rpartition("@")[2]
    raise ConfigError(f"credentials for {shown!r}: name one host, such as api.example.com, with no scheme, port or *")


class HostCredentials:
    """Headers that go to exactly one host each, over https only."""

    def __init__(self, by_host: Mapping[str, Mapping[str, str]]) -> None:
        self._by_host: dict[str, Pairs] = {}
        for host, headers in by_host.items():
            name = bare_host(host)
            if name in self._by_host or not isinstance(headers, Mapping):
                raise ConfigError(f"credentials for {name}: give the host once, with a table of headers")
            try:
                self._by_host[name] = Headers.checked(headers).pairs
            except Refused as error:
                raise ConfigError(f"credentials for {name}: {error.message}") from None

    def for_url(self, url: URL) -> Pairs:
        return self._by_host.get(url.name, ()) if url.scheme == "https" else ()

    def secret_values(self) -> list[str]:
        """Left out are a `User-Agent`, `Accept` and the like, which are often set per host too."""
        return [value for pairs in self._by_host.values() for name, value in pairs if is_credential(name)]
