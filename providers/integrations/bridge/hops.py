"""One hop of a host library's becomes one hop of ours, under our rule for redirects."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple
from urllib.request import getproxies

from pinned_http import URL, ConfigError, Deadline, Error, Headers, Refused
from pinned_http.client.surface import accept_encoding

from ...fetch.calls import Call, Runtime
from ...fetch.chain import Arrival, open_chain
from ...fetch.steps import GetOptions, RequestOptions, anonymous_headers, first_step
from ...rules.credentials import Pairs, overlay
from ...rules.options import checked
from ...rules.redirects import require_body_may_cross
from ...rules.relayed import Chain
from .failures import AFTER_A_REDIRECT

MAX_BYTES, TIMEOUT = 100 * 1024 * 1024, 600.0
CHAIN = "pinned_http"  # the key under which a request carries its `Chain`


# We frame the body ourselves. A proxy's password must not reach the origin that we go to instead.
_DROPPED = ("transfer-encoding", "connection", "proxy-authorization", "proxy-connection")


class Waits(NamedTuple):
    """The host library's timeouts. Each limits one wait of its kind."""

    connect: float | None
    write: float | None
    read: float | None


class HostRequest(NamedTuple):
    method: str
    url: str
    fields: Iterable[tuple[str, str]]
    body: Any
    waits: Waits
    chain: Chain | None  # None if the caller named this URL
    stored_for: Callable[[URL], Collection[str]]  # the logins and cookies that the library keeps for a URL's host
    upgrade: str | None = None


def limit_of(max_bytes: int | None) -> int:
    checked({"max_bytes": max_bytes}, GetOptions, "the adapter")
    return MAX_BYTES if max_bytes is None else max_bytes


async def send(
    runtime: Runtime, given: HostRequest, max_bytes: int, hand_on: Callable[[Chain], object]
) -> tuple[Call, Arrival]:
    """Once a hop has been tried, `hand_on` is given what the host library must carry to its next request."""
    try:
        return await _send(runtime, given, max_bytes, hand_on)
    except Error as error:
        if given.chain is not None and given.chain.redirected:
            error.detail[AFTER_A_REDIRECT] = True
        raise


async def _send(
    runtime: Runtime, given: HostRequest, max_bytes: int, hand_on: Callable[[Chain], object]
) -> tuple[Call, Arrival]:
    whole, waits = Deadline(runtime.settings.timeout or TIMEOUT), given.waits
    async with runtime.call({"timeout": whole.with_silence(waits.read)}) as call:
        if not waits.connect == waits.write == waits.read:
            call.connecting, call.writing = whole.with_silence(waits.connect), whole.with_silence(waits.write)
        url = call.parse(given.url)
        before = given.chain or Chain.starting_at(url)
        call.trail.note(public=before.been_public)
        headers, length = _passed_on(given.fields, url)
        call.keep_secret(call.secrets.plus_relayed(headers, call.settings.forward_headers))
        if given.body is not None and before.crosses_to(url):
            require_body_may_cross(before.latest, url, has_allowlist=call.has_allowlist)
        chain = before.on_to(url, headers)
        body: RequestOptions | None = None if given.body is None else {"data": given.body, "body_length": length}
        step = first_step(call, given.method, url, body)
        if chain.is_home:
            headers = overlay(step.headers, headers)
        else:
            passing = chain.passing(headers, call.settings.forward_headers, given.stored_for(url))
            headers = overlay(anonymous_headers(call), passing)
        step = step._replace(headers=headers, upgrade=given.upgrade)
        try:
            arrival = await open_chain(call, step, max_bytes, follow=False)
            chain = chain._replace(redirected=300 <= arrival.reply.status < 400)
            return call, arrival
        finally:
            hand_on(chain._replace(been_public=call.trail.been_public))


def chain_of(request: object, url: str, carried: Chain | None) -> Chain | None:
    """Return the chain that a request goes on, given the one that it carries.

    A library makes a new object for each redirect. So if the object that began a chain comes again, and no redirect is
    pending, it is the caller's code that has sent it anew, perhaps to another origin.
    """
    began_the_chain = vars(request).setdefault("_pinned_http_began_a_chain", carried is None)
    if carried is None or carried.redirected or not began_the_chain:
        return carried
    return Chain.starting_at(URL.parse(url), been_public=carried.been_public)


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
