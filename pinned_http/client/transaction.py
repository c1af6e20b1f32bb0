"""One request as a caller asked for it, with its limits. Retries send it more than once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypedDict

from ..deadline import Deadline
from ..errors import ConfigError, Error
from ..guard.policy import Policy
from ..guard.scope import ANYWHERE, Scope
from ..guard.url import URL
from ..http1.headers import HeaderInput
from ..http1.request import Body, Request
from .hop import Hop
from .settings import require_known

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


class Phases(NamedTuple):
    """Deadlines for the parts of a hop before the reply, where those differ from the call's."""

    connecting: Deadline
    writing: Deadline


@dataclass(slots=True, repr=False, eq=False)
class Transaction:
    """What the engine is given. It sets `sent`."""

    request: Request
    deadline: Deadline
    max_bytes: int
    decode: bool = True
    on_hop: Callable[[Hop], object] | None = None
    on_retry: Callable[[Error], object] | None = None  # told of each error that the caller will not see
    phases: Phases | None = None
    scope: Scope = ANYWHERE
    sent: bool = False  # whether any attempt got as far as a connection

    @classmethod
    def of(cls, method: str, url: URL, options: RequestOptions, caller: str, *, streaming: bool) -> "Transaction":
        require_known(options, RequestOptions.__optional_keys__, caller)
        parts = (
            options.get("headers"),
            options.get("body"),
            options.get("body_length"),
            options.get("idempotent", False),
        )
        return cls(
            Request(method, url, *parts),
            Deadline.of(options.get("timeout"), streaming=streaming),
            byte_limit(options.get("max_bytes"), streaming=streaming),
            options.get("decode", True),
            options.get("on_hop"),
            scope=Scope.of(options.get("policy")),
        )


def byte_limit(max_bytes: int | None, *, streaming: bool = False) -> int:
    if max_bytes is None:
        return MAX_STREAM_BYTES if streaming else MAX_BYTES
    if not isinstance(max_bytes, int) or max_bytes < 0:
        raise ConfigError(f"max_bytes must be a whole number, 0 or more, not {max_bytes!r}")
    return max_bytes
