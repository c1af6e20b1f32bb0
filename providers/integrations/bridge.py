"""What the adapters for other HTTP libraries share: one hop of theirs becomes one hop of ours."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

from pinned_http import URL, Deadline, Error, Headers, Refused
from pinned_http.client.surface import Reply, accept_encoding

from ..fetch.calls import Call, Runtime
from ..fetch.chain import Arrival, open_chain
from ..fetch.steps import GetOptions, anonymous_headers, first_step
from ..rules import redirects
from ..rules.credentials import Pairs, overlay
from ..rules.options import checked

MAX_BYTES, TIMEOUT = 100 * 1024 * 1024, 600.0
CHAIN = "pinned_http"  # the key under which a request carries its `Chain`

HostErrors = Callable[[Error], tuple[type[Exception], ...]]

# We frame the body ourselves. A proxy's password must not reach the origin that we go to instead.
_DROPPED = ("transfer-encoding", "connection", "proxy-authorization", "proxy-connection")
_CONTROLS = dict.fromkeys([*range(0x20), 0x7F], " ")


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
        at_home = chain is None or (chain.home is not None and redirects.keeps_credentials(chain.home, url))
        step = step._replace(headers=overlay(step.headers if at_home else anonymous_headers(call), headers))
        try:
            return call, await open_chain(call, step, max_bytes, follow=False)
        finally:
            hand_on(Chain(URL(url.scheme, url.host, url.port, "/") if at_home else None, call.trail.been_public))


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


def version_and_phrase(reply: Reply) -> tuple[str, str]:
    """The two parts of the status line that we have no use for, as the server wrote them."""
    version, rest = reply.head.partition(b"\n")[0].decode("latin-1").split(maxsplit=1)
    return version.upper(), rest[3:].translate(_CONTROLS).strip()


class RaisingAs:
    """Our errors leave the block as instances of the host library's, too."""

    def __init__(self, classes_for: HostErrors, **attributes: object) -> None:
        self._classes_for, self._attributes = classes_for, attributes

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if isinstance(error, Error):
            raise _rebuild(type(error), self._classes_for(error), error.args, vars(error) | self._attributes) from None


def _rebuild(
    ours: type[Error], theirs: tuple[type[Exception], ...], args: tuple[object, ...], state: dict[str, object]
) -> Exception:
    error = theirs[0].__new__(_joined(ours, theirs))  # type: ignore[arg-type]
    error.args = args
    vars(error).update(state)
    return error


@cache
def _joined(ours: type[Error], theirs: tuple[type[Exception], ...]) -> type[Error]:
    def reduce(self: Error) -> object:
        return _rebuild, (ours, theirs, self.args, vars(self))

    return type(ours.__name__, (ours, *theirs), {"__module__": ours.__module__, "__reduce__": reduce})
