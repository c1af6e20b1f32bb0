"""Which headers stay with their origin, which of those are secrets, and where each may go."""

import re
from binascii import b2a_base64
from collections.abc import Collection, Mapping

from pinned_http import URL, ConfigError, Headers, Refused

Pairs = tuple[tuple[str, str], ...]

_ONE_HOST = r"(?:\[[^\]]+\]|[^\s:/\\*@?#,]+)(?::[0-9]{1,5})?"
_HARMLESS = re.compile(
    r"accept.*|user-agent|content-.*|range|if-.*|cache-control|sec-websocket-(key|version|extensions)"
)
# The protocol's own words, and the names of requests and traces. They say who is asking, and open no door.
_NO_SECRET = (
    r"connection|keep-alive|te|trailer|expect|pragma|priority|prefer|date|via|from|max-forwards|origin|referer|dnt|"
    r"upgrade-insecure-requests|sec-(fetch-.*|ch-.*|gpc)|access-control-request-.*|forwarded|x-forwarded-(for|host|proto)|"
    r"x-requested-with|x-http-method-override|(repr-)?digest|.*-version|idempotency-key|(x-)?(request|correlation)-id|"
    r"traceparent|tracestate|b3|x-b3-.*|x-amzn-trace-id|sentry-trace|x-stainless-.*|x-amz-target|soapaction"
)


def is_credential(name: str, forwarded: Collection[str] = ()) -> bool:
    """A header counts as a credential unless it is known not to be one. `forwarded` is in lower case."""
    name = name.lower()
    return name not in forwarded and not _HARMLESS.fullmatch(name)


def is_secret(name: str, forwarded: Collection[str] = ()) -> bool:
    """Whether a header's value is taken out of what is shown. Only a credential can be a secret."""
    return is_credential(name, forwarded) and not re.fullmatch(_NO_SECRET, name.lower())


def secrets_in(headers: Pairs, forwarded: Collection[str] = ()) -> list[str]:
    return [value for name, value in headers if is_secret(name, forwarded)]


def unbound_secret(url: URL, secret: str, remedy: str) -> Refused:
    """The refusal of a secret that is bound to no host, and so would go wherever a model or a workflow says."""
    why = f"{secret} is bound to no host, so it is not sent to one that run input names"
    return Refused(why, reason="unbound_secret").at(url.origin).advise(remedy)


def basic_of(auth: object) -> str:
    if not (isinstance(auth, tuple | list) and list(map(type, auth)) == [str, str] and ":" not in auth[0]):
        raise Refused("auth must be a user name with no colon in it, and a password", reason="invalid_header")
    return "Basic " + b2a_base64(":".join(auth).encode(errors="replace"), newline=False).decode()


def overlay(under: Pairs, over: Pairs) -> Pairs:
    """Both sets of headers; where both have a name, `over` wins."""
    if not under or not over:
        return under or over
    names = {name.lower() for name, _ in over}
    return (*(pair for pair in under if pair[0].lower() not in names), *over)


def bound_origin(text: str) -> tuple[str, int]:
    """Return the host and the https port that a credential is bound to. Other ports of a host may run anything."""
    try:
        if re.fullmatch(_ONE_HOST, text):
            url = URL.parse(f"https://{text}")
            if url.port == 80:
                raise ConfigError(f"credentials for {url.name}: they go only over https, and port 80 is plain http's")
            return url.name, url.port
    except Refused:
        pass
    shown = text.rpartition("@")[2]
    example = "such as api.example.com or api.example.com:8443"
    raise ConfigError(f"credentials for {shown!r}: name one host, {example}, with no scheme or *")


class HostCredentials:
    """Headers that go to exactly one https origin each."""

    def __init__(self, by_host: Mapping[str, Mapping[str, str]]) -> None:
        self._by_host: dict[tuple[str, int], Pairs] = {}
        if not isinstance(by_host, Mapping):
            raise ConfigError("credentials must map each host to a table of headers")
        for host, headers in by_host.items():
            name, port = bound_origin(host)
            if (name, port) in self._by_host or not isinstance(headers, Mapping):
                raise ConfigError(f"credentials for {name}: give the host once, with a table of headers")
            try:
                self._by_host[name, port] = Headers.checked(headers).pairs
            except Refused as error:
                raise ConfigError(f"credentials for {name}: {error.message}") from None

    def for_url(self, url: URL) -> Pairs:
        return self._by_host.get((url.name, url.port), ()) if url.scheme == "https" else ()

    def secret_values(self) -> list[str]:
        return [value for pairs in self._by_host.values() for value in secrets_in(pairs)]
