"""One request as a caller asked for it, with its limits. Retries send it more than once, and nothing changes it."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypedDict

from ..deadline import Deadline
from ..errors import ConfigError, Error
from ..guard.policy import Policy
from ..guard.scope import Scope
from ..guard.trail import Trail
from ..guard.url import URL
from ..http1.headers import HeaderInput
from ..http1.request import Body, Request
from .hop import Hop
from .options import require_known

MAX_BYTES = 5 * 1024 * 1024
MAX_STREAM_BYTES = 1024 * 1024 * 1024


class RequestOptions(TypedDict, total=False):
    headers: HeaderInput | None
    body: Body | None
    body_length: int | None
    timeout: float | Deadline | None
    max_bytes: int | None
    decode: bool
    on_hop: Callable[[Hop], object] | None
    idempotent: bool
    policy: Policy | None


class Transaction(NamedTuple):
    request: Request
    deadline: Deadline
    max_bytes: int
    scope: Scope
    trail: Trail
    on_hop: Callable[[Hop, Error | None], object] | None = None  # it is also given the error that ended the hop
    on_retry: Callable[[Error], object] | None = None  # it is told of each error that the caller will not see
    # httpx and requests allow each kind of wait its own length. These take the place of `deadline` for two of them.
    connecting: Deadline | None = None
    writing: Deadline | None = None


def transaction_for(method: str, url: URL, options: RequestOptions, caller: str, *, streaming: bool) -> Transaction:
    """Turn the arguments of a client's method, whose name is `caller`, into a transaction."""
    require_known(options, RequestOptions.__optional_keys__, caller)
    get: Callable[..., Any] = options.get
    on_hop = get("on_hop")
    return Transaction(
        Request(method, url, get("headers"), get("body"), get("body_length"), get("idempotent", False)),
        Deadline.of(get("timeout"), streaming=streaming),
        byte_limit(get("max_bytes"), streaming=streaming),
        Scope.of(get("policy")),
        Trail(),
        on_hop and (lambda hop, _error: on_hop(hop)),
    )


def byte_limit(max_bytes: int | None, *, streaming: bool = False) -> int:
    if max_bytes is None:
        return MAX_STREAM_BYTES if streaming else MAX_BYTES
    if not isinstance(max_bytes, int) or max_bytes < 0:
        raise ConfigError(f"max_bytes must be a whole number, 0 or more, not {max_bytes!r}")
    return max_bytes
