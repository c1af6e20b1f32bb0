"""How one proxy is set up."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import quote

from pinned_http import URL, Error
from pinned_http.client.surface import Scope, Trail

from ..rules.credentials import Pairs
from .decisions import Decision
from .engines import Reach
from .placeholders import Binding

if TYPE_CHECKING:
    from .authority import Authority

USER = "pinned"

# It is given a request's URL and headers, and whether it has a body. It gives the headers to send, or refuses.
Screen = Callable[[URL, Pairs, bool], Pairs]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ProxyOptions:
    on_decision: Callable[[Decision], object]
    require_record: Callable[[], object] = lambda: None  # it raises if a request could not be put on record
    host: str = "127.0.0.1"
    port: int = 0
    token: str | None = field(default_factory=lambda: os.urandom(16).hex())  # None if it listens only in a sandbox
    max_connections: int = 1024
    idle: float = 300
    bindings: Sequence[Binding] = ()
    credential_headers: Sequence[str] = ()  # besides those whose names say so
    reach: Callable[[], Reach] = Reach  # it is asked before each decision
    advice: Callable[[Error], str | None] = lambda error: None  # what a peer is told in place of a refusal's message
    bypass: Sequence[str] = ()
    authority: "Authority | None" = None
    intercept_all: bool = False
    screen: Screen | None = None
    reply_headers: Sequence[tuple[str, str]] = ()  # on every reply, the proxy's own too, in place of a server's
    scope: Scope = field(default_factory=Scope)
    trail: Trail | None = None  # of the one call that all requests belong to; without it, each is a call of its own


def proxy_url(token: str | None, host: str, port: int) -> str:
    login = "" if token is None else f"{USER}:{quote(token, safe='')}@"
    return f"http://{login}{f'[{host}]' if ':' in host else host}:{port}"
