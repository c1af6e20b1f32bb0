"""One request as a caller asked for it, with its limits. Retries send it more than once, and nothing changes it."""

from collections.abc import Callable
from typing import NamedTuple, TypedDict

from ..deadline import Deadline
from ..errors import Error
from ..guard.policy import Policy
from ..guard.scope import Scope
from ..guard.trail import Trail
from ..guard.url import URL
from ..http1.headers import HeaderInput
from ..http1.request import Body, Request
from . import options
from .hop import Hop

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
    before_attempt: Callable[[], object] | None = None  # it raises if nothing may be sent just now
    # httpx and requests allow each kind of wait its own length. These take the place of `deadline` for two of them.
    connecting: Deadline | None = None
    writing: Deadline | None = None


_CHECKS: dict[str, options.Check] = {
    "headers": options.pairs, "body": options.as_it_is, "body_length": options.length, "timeout": options.timeout,
    "max_bytes": options.count, "decode": options.flag, "on_hop": options.function, "idempotent": options.flag,
    "policy": options.policy,
}  # fmt: skip


def transaction_for(
    method: str, url: URL, given: RequestOptions, caller: str, *, streaming: bool
) -> tuple[Transaction, bool]:
    """Turn the arguments of a client's method into a transaction, and say whether its body is to be decoded."""
    get = options.checked(given, _CHECKS, caller).get
    request = Request(method, url, get("headers"), get("body"), get("body_length"), get("idempotent", False))
    deadline, limit = (
        Deadline.of(get("timeout"), streaming=streaming),
        byte_limit(get("max_bytes"), streaming=streaming),
    )
    on_hop = get("on_hop") and (lambda hop, _error: get("on_hop")(hop))
    return Transaction(request, deadline, limit, Scope(get("policy")), Trail(), on_hop), get("decode", True)


def terms_for(timeout: object, policy: object, caller: str) -> tuple[Deadline, Scope, Trail]:
    """Return what the engine needs for a call that sends no request."""
    get = options.checked({"timeout": timeout, "policy": policy}, _CHECKS, caller).get
    return Deadline.of(get("timeout")), Scope(get("policy")), Trail()


def byte_limit(max_bytes: int | None, *, streaming: bool = False) -> int:
    return max_bytes if max_bytes is not None else MAX_STREAM_BYTES if streaming else MAX_BYTES
