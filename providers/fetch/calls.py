"""What one session holds, and one call on it: its deadline, its secrets and its part of the record."""

import os
from collections.abc import Iterable, Mapping
from inspect import iscoroutinefunction
from time import perf_counter
from typing import Any, Protocol, Self, TypedDict, runtime_checkable

from pinned_http import URL, ConfigError, Deadline, Error, Failed, Hop, HttpStatus, Policy, Refused
from pinned_http.client.surface import Engine, OpenStreams, Scope, Trail

from ..drivers import BLOCKING, Driver
from ..rules.secrets import Secrets
from ..rules.trace import Attempt, Trace
from .clients import Clients
from .events import MAX_EGRESS, Events, event_of
from .settings import Settings

Tags = Mapping[str, object]


class CallOptions(TypedDict, total=False):
    timeout: float | Deadline | None
    tags: Tags | None
    policy: Policy | None


@runtime_checkable
class Concealing(Protocol):
    """A network that keeps a copy of what passes, and so has to be told the secrets."""

    def conceal(self, values: Iterable[str], *, harmless_headers: Iterable[str] = ()) -> None: ...


class Runtime:
    def __init__(self, driver: Driver, settings: Settings, events: Events | None = None) -> None:
        if driver is BLOCKING and any(map(iscoroutinefunction, (settings.on_event, settings.on_egress))):
            raise ConfigError("an async on_event or on_egress needs an event loop; use AsyncSession")
        self.driver, self.settings, self.secrets, self.streams = driver, settings, settings.all_secrets(), OpenStreams()
        with self.secrets.scrubbing():
            audit = None
            if settings.audit_file:
                from .audit import AuditFile

                audit = AuditFile(settings.audit_file)
            self.events = events or Events(settings.on_event, settings.on_egress, audit)
            self.clients = Clients(driver, settings)
        self.under_contract = False  # Cruxible runs it, and has decided which secrets this run may use where
        self.browsers: Any = None  # the reader keeps them here, once one has been asked for
        self._recorder = settings.network if isinstance(settings.network, Concealing) else None
        self.conceal(self.secrets)

    def call(self, options: CallOptions, *, streaming: bool = False) -> "Call":
        timeout, tags = options.get("timeout"), options.get("tags")
        if Engine.stand_in is not None:
            self.conceal(self.secrets)
        if timeout is None and not streaming:
            timeout = self.settings.timeout
        return Call(self, Deadline.of(timeout, streaming=streaming), tags, Scope(options.get("policy")))

    def conceal(self, secrets: Secrets) -> None:
        recorder = self._recorder if self.settings.network else Engine.stand_in
        if recorder is not None and isinstance(recorder, Concealing):
            recorder.conceal(secrets.own, harmless_headers=self.settings.forward_headers)

    async def aclose(self) -> None:
        self.clients.close()
        if self.browsers is not None:
            await self.browsers.aclose()
        await self.release()

    async def release(self) -> None:
        """Close every connection, and finish the record."""
        self.clients.renew()
        self.streams.close()
        await self.events.drain()
        await self.driver.sleep(0)  # asyncio closes its sockets on the loop's next turn


class Call:
    """Every request that is made on its behalf goes under its `scope` and on its `trail`, which only ever narrow.

    An error that leaves its `async with` block is scrubbed, and put on record once.
    """

    __slots__ = (
        "_id",
        "_on_hops",
        "_pending",
        "_reported",
        "_tags",
        "attempts",
        "connecting",
        "deadline",
        "from_run_input",
        "hops",
        "max_bytes",
        "mirror",
        "runtime",
        "scope",
        "secrets",
        "sent",
        "settings",
        "trail",
        "writing",
    )  # fmt: skip

    def __init__(self, runtime: Runtime, deadline: Deadline, tags: Tags | None, scope: Scope) -> None:
        self.scope, self.trail = scope, Trail()
        self.runtime, self.settings, self.secrets, self.deadline = runtime, runtime.settings, runtime.secrets, deadline
        self.connecting: Deadline | None = None  # these two are as in a `Transaction`
        self.writing: Deadline | None = None
        self.max_bytes: int | None = None  # for the bodies that a tool reads
        self.mirror: object = None  # one that the operator has given the tools to search
        self.from_run_input = False  # a model or a workflow chose its URL, and no code of the operator's did
        self.hops: list[Hop] = []
        self.attempts: list[Attempt] = []
        self.sent = False  # whether the caller's own request may have reached a server
        self._tags, self._id = dict(tags) if tags else None, ""
        self._reported: tuple[Error, ...] = ()
        self._on_hops: tuple[Error, ...] = ()  # these are on record as part of a hop
        self._pending: tuple[str, float] | None = None  # the method and the start of an attempt that has no hop yet

    def begin(self, method: str) -> None:
        """Call this before each attempt at a request. One that could not be put on record does not go ahead."""
        self.runtime.events.require_record()
        self._pending = method, perf_counter()

    def parse(self, url: str | URL) -> URL:
        return URL.parse(url, self.settings.endpoint)

    @property
    def has_allowlist(self) -> bool:
        """Whether the operator has named every host that it can reach."""
        return any(policy and policy.has_allowlist for policy in (self.settings.policy, self.scope.policy))

    @property
    def may_send_secrets(self) -> bool:
        """Whether a secret that is bound to no host of its own may go to this call's URL."""
        return not self.from_run_input or self.has_allowlist or self.runtime.under_contract

    def stay_public(self) -> None:
        """From now on, go on as if no internal host had been named."""
        self.scope = self.scope._replace(public_only=True)

    def branch(self, deadline: Deadline, trail: Trail) -> "Call":
        """Return a part of this call that can run beside others. Hand it to `join` when it is done.

        `deadline` and `trail` must be at least as strict as the call's own.
        """
        self._id = self._id or os.urandom(8).hex()
        branch = Call(self.runtime, deadline, self._tags, self.scope)
        branch._id, branch.trail, branch.secrets = self._id, trail, self.secrets
        branch.from_run_input, branch.sent = self.from_run_input, self.sent
        return branch

    def join(self, branch: "Call") -> None:
        self.hops += branch.hops
        self.trail.note(public=branch.trail.been_public)

    def keep_secret(self, secrets: Secrets) -> None:
        """`secrets` takes the place of `self.secrets`, which it extends."""
        self.secrets = secrets
        self.runtime.conceal(secrets)

    def add(self, hop: Hop, error: Error | None = None) -> None:
        """Put a hop on record, with the error that ended it."""
        self.hops.append(hop := self.secrets.hop(hop))
        self._pending = None
        self._on_hops += (error,) if error else ()
        if self.runtime.events.heard:
            self._emit(hop, None)
        else:
            self.runtime.events.hops.append(hop)

    def report(self, error: Error) -> None:
        if error in self._reported:
            return
        self._reported += (error,)
        error.sent = error.sent or self.sent
        self.secrets.error(error)
        on_a_hop = isinstance(error, HttpStatus) or error in self._on_hops
        if self.runtime.events.heard and (isinstance(error, Refused) or (isinstance(error, Failed) and not on_a_hop)):
            self._emit(None, error)

    def keep_short(self) -> None:
        """For a call that makes requests without end. Its trace then has only the latest."""
        del self.hops[:-MAX_EGRESS]
        self._reported = self._reported[-MAX_EGRESS:]

    def trace(self) -> Trace:
        origins = list(dict.fromkeys(hop.origin for hop in self.hops))
        trace: Trace = {"endpoints_contacted": origins, "hops": [hop.to_dict() for hop in self.hops]}
        if self.attempts:
            trace["attempts"] = [{**attempt, "url": self.secrets.origin(attempt["url"])} for attempt in self.attempts]
        return trace

    def _emit(self, hop: Hop | None, error: Error | None) -> None:
        self._id = self._id or os.urandom(8).hex()
        method, elapsed = (hop.method, hop.total_ms) if hop else (None, 0.0)
        if self._pending is not None:
            method, elapsed = self.secrets.origin(self._pending[0]), (perf_counter() - self._pending[1]) * 1000
        self._pending, tags = None, self.secrets.json(self._tags or {}, keys=True)
        event = event_of(hop, error, call_id=self._id, tags=tags, method=method, elapsed_ms=elapsed)
        try:
            self.runtime.events.emit(event)
        except ConfigError as unwritten:  # the audit file's
            unwritten.sent = self.sent or bool(self.hops)
            raise

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: object, traceback: object) -> None:
        if isinstance(error, Error):
            self.report(error)
        if self._id and (error is None or isinstance(error, Exception)):
            await self.runtime.events.settle(self._id, self.deadline.remaining() if self.deadline.allows(1) else 1)
