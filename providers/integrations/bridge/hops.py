"""One hop of a host library's becomes one hop of ours, under our rule for redirects."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple
from urllib.request import getproxies

from pinned_http import URL, ConfigError, Deadline, Headers, Refused
from pinned_http.client.surface import accept_encoding

from ...fetch.calls import Call, Runtime
from ...fetch.chain import Arrival, open_chain
from ...fetch.steps import GetOptions, anonymous_headers, first_step
from ...rules import redirects
from ...rules.credentials import Pairs, overlay
from ...rules.options import checked

MAX_BYTES, TIMEOUT = 100 * 1024 * 1024, 600.0
CHAIN = "pinned_http"  # the key under which a request carries its `Chain`


# We frame the body ourselves. A proxy's password must not reach the origin that we go to instead.
_DROPPED = ("transfer-encoding", "connection", "proxy-authorization", "proxy-connection")


class Waits(NamedTuple):
    """The host library's timeouts. Each limits one wait of its kind."""

    connect: float | None
    write: float | None
    read: float | None


class Chain(NamedTuple):
    """The host library follows redirects and retries, and copies this from each request to the next."""

    home: URL | None  # where the session's own credentials go; None once the chain has left it
    been_public: bool


class HostRequest(NamedTuple):
    method: str
    url: str
    fields: Iterable[tuple[str, str]]
    body: Any
    waits: Waits
    chain: Chain | None
    upgrade: str | None = None


def limit_of(max_bytes: int | None) -> int:
    checked({"max_bytes": max_bytes}, GetOptions, "the adapter")
    return MAX_BYTES if max_bytes is None else max_bytes


async def send(
    runtime: Runtime, given: HostRequest, max_bytes: int, hand_on: Callable[[Chain], object]
) -> tuple[Call, Arrival]:
    """However it ends, `hand_on` is given what the host library must carry to its next request."""
    whole, waits, chain = Deadline(runtime.settings.timeout or TIMEOUT), given.waits, given.chain
    async with runtime.call({"timeout": whole.with_silence(waits.read)}) as call:
        call.trail.note(public=chain is not None and chain.been_public)
        if not waits.connect == waits.write == waits.read:
            call.connecting, call.writing = whole.with_silence(waits.connect), whole.with_silence(waits.write)
        url = call.parse(given.url)
        headers, length = _passed_on(given.fields, url)
        step = first_step(
            call, given.method, url, None if given.body is None else {"data": given.body, "body_length": length}
        )
        call.keep_secret(call.secrets.plus_relayed(headers, call.settings.forward_headers))
        at_home = is_at_home(chain, url)
        step = step._replace(
            headers=overlay(step.headers if at_home else anonymous_headers(call), headers), upgrade=given.upgrade
        )
        try:
            return call, await open_chain(call, step, max_bytes, follow=False)
        finally:
            hand_on(Chain(URL(url.scheme, url.host, url.port, "/") if at_home else None, call.trail.been_public))


def is_at_home(chain: Chain | None, url: URL) -> bool:
    return chain is None or (chain.home is not None and redirects.keeps_credentials(chain.home, url))


def require_no_proxy(chosen: str | None, own: URL | None, how: str) -> None:
    """Host libraries take proxies from the environment too. Those are ignored, as they are everywhere."""

    def place(url: object) -> str:
        return str(url).rpartition("@")[2].rpartition("://")[2].rstrip("/").lower().removesuffix(":80")

    if chosen and place(chosen) not in map(place, [own, *getproxies().values()]):
        raise ConfigError(f"proxies= and the like would go round the guard; pass the proxy's URL to {how} as proxy=")


def _passed_on(fields: Iterable[tuple[str, str]], url: URL) -> tuple[Pairs, int | None]:
    """The host library's headers that we send, and the length that it declared."""
    kept, lengths = [], []
    for name, value in fields:
        if (key := name.lower()) == "content-length":
            lengths.append(value)
        elif key == "host" and _names(value, url):
            pass  # any other Host is refused by the client
        elif key not in _DROPPED and (key != "accept-encoding" or _can_decode(value)):
            kept.append((name, value))
    return Headers.checked(kept).pairs, int(lengths[0]) if len(lengths) == 1 and lengths[0].isdecimal() else None


def _names(host: str, url: URL) -> bool:
    """Whether a Host header is the URL's own, in whichever spelling the host library kept."""
    try:
        return host == url.authority or URL.parse(f"{url.scheme}://{host}/").href == f"{url.origin}/"
    except Refused:
        return False


def _can_decode(asked: str) -> bool:
    """Whether every coding that a request asks for is installed."""
    return {name.partition(";")[0].strip().lower() for name in asked.split(",")} <= {
        "", "identity", *accept_encoding().split(", ")
    }  # fmt: skip
