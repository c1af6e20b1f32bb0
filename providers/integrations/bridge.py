"""What the adapters for other HTTP libraries share: one hop of theirs becomes one hop of ours."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

from pinned_http import URL, Deadline, Error, Headers

from ..fetch.transfers import RequestOptions

MAX_BYTES, TIMEOUT = 100 * 1024 * 1024, 600.0

HostErrors = Mapping[type[Error], type[Exception]]  # the most specific first

# We frame and decode the body ourselves. A proxy's password must not reach the origin that we go to instead.
_DROPPED = ("content-length", "transfer-encoding", "connection", "proxy-authorization", "proxy-connection")


def hop_options(
    url: str,
    fields: Iterable[tuple[str, str]],
    body: Any,
    *,
    total: float,
    waits: Iterable[float | None],
    max_bytes: int,
) -> RequestOptions:
    """`waits` are the host library's timeouts. The longest is the silence allowed; `total` bounds the whole hop."""
    given, parsed, waits = Headers(fields), URL.parse(url), list(waits)
    own_host = (parsed.authority, f"{parsed.authority}:{parsed.port}")
    headers = [
        (name, value)
        for name, value in given.pairs
        if name.lower() not in _DROPPED
        and not (name.lower() == "host" and value.lower() in own_host)  # any other Host is refused by the client
        and not (name.lower() == "accept-encoding" and value != "identity")
    ]
    length = given.get("content-length", "")
    silence = max(filter(None, waits)) if waits and all(waits) else total
    return {
        "headers": headers, "data": body, "body_length": int(length) if length.isdecimal() else None,
        "timeout": Deadline(total, silence=silence), "max_bytes": max_bytes, "follow_redirects": False,
    }  # fmt: skip


def delivered(method: str, headers: Headers) -> list[tuple[str, str]]:
    """The headers of the body as handed over. We decode it, because the host library would do so with no bound."""
    stale = ("content-encoding", "content-length") if "content-encoding" in headers and method != "HEAD" else ()
    return [pair for pair in headers.pairs if pair[0].lower() not in (*stale, "transfer-encoding")]


@contextmanager
def raising_as(table: HostErrors, **attributes: object) -> Iterator[None]:
    """Our errors leave the block as instances of the host library's, too."""
    try:
        yield
    except Error as error:
        theirs = next(kind for ours, kind in table.items() if isinstance(error, ours))
        both = _rebuild(type(error), theirs, error.args, vars(error))
        vars(both).update(attributes)
        raise both from None


def _rebuild(ours: type[Error], theirs: type[Exception], args: tuple[object, ...], state: dict[str, object]) -> Error:
    kind = _joined(ours, theirs)  # type: ignore[arg-type]
    error = kind.__new__(kind)
    error.args = args
    vars(error).update(state)
    return error


@cache
def _joined(ours: type[Error], theirs: type[Exception]) -> type[Error]:
    def reduce(self: Error) -> object:
        return _rebuild, (ours, theirs, self.args, vars(self))

    return type(ours.__name__, (ours, theirs), {"__module__": ours.__module__, "__reduce__": reduce})
