"""The one owner of "every decision is on record". Whatever reports on a session reads this stream.

An event has been scrubbed before it gets here.
"""

import sys
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from functools import cache
from inspect import isawaitable
from typing import TYPE_CHECKING, Any, Protocol

from pinned_http import ConfigError, Error, Hop, Refused

if TYPE_CHECKING:
    from asyncio import Task
    from logging import Logger


MAX_EGRESS = 1000
LOGGER = "pinned_http"
_INFO = 20


class EventKind(StrEnum):
    HOP = "hop"
    REFUSAL = "refusal"
    FAILURE = "failure"


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """`reason` is None for a hop that went well. `origin` is None if the URL had none."""

    kind: EventKind
    time: datetime = field(default_factory=lambda: datetime.now(UTC))
    call_id: str
    origin: str | None
    reason: str | None = None
    hop: Hop | None = None
    tags: Mapping[str, object] = field(default_factory=dict)
    error: Error | None = None
    method: str | None = None  # of the request that was sent, or was about to be; None if this concerns no one request
    elapsed_ms: float = 0  # since that request began


def event_of(
    hop: Hop | None, error: Error | None, *, origin: str | None = None, shape: type[Event] = Event, **fields: Any
) -> Event:
    """Every event is built here, from parts that have been scrubbed. `origin` is for one whose parts name none."""
    if error is not None:
        kind = EventKind.REFUSAL if isinstance(error, Refused) else EventKind.FAILURE
        return shape(kind=kind, origin=origin or error.detail.get("url"), reason=error.reason, error=error, **fields)
    return shape(
        kind=EventKind.HOP, origin=hop.origin if hop else origin, reason=hop.error if hop else None, hop=hop, **fields
    )


def spelled(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Audit(Protocol):
    """A record that must not miss an event. Both methods raise `ConfigError` if it would."""

    def __call__(self, event: Event) -> None: ...

    def require_writable(self) -> None: ...


class Events:
    """A callback that raises is logged, and changes nothing: the request that it was told of has been sent."""

    def __init__(
        self,
        on_event: Callable[[Event], object] | None,
        on_egress: Callable[[Hop], object] | None,
        audit: Audit | None,
    ) -> None:
        self.hops: deque[Hop] = deque(maxlen=MAX_EGRESS)
        self._on_event, self._on_egress, self._audit = on_event, on_egress, audit
        self._running: dict[str, Task[None]] = {}  # for each call, the last of its async callbacks
        self._unstarted: list[Awaitable[object]] = []

    @property
    def heard(self) -> bool:
        """Whether anything but `hops` would read an event."""
        return bool(self._on_event or self._on_egress or self._audit) or _logs()

    def require_record(self) -> None:
        """Call this before a request is sent. One that could not be put on record does not go ahead."""
        if self._audit is not None:
            self._audit.require_writable()

    def emit(self, event: Event) -> None:
        if event.hop is not None:
            self.hops.append(event.hop)
        if _logs():
            _log(event)
        try:
            if self._audit is not None:
                self._audit(event)
        finally:
            if self._on_event is not None:
                self._tell(event.call_id, self._on_event, event)
            if self._on_egress is not None and event.hop is not None:
                self._tell(event.call_id, self._on_egress, event.hop)

    async def settle(self, call_id: str, patience: float) -> None:
        """Wait for a call's async callbacks. Those that take longer go on by themselves."""
        if task := self._running.get(call_id):
            import asyncio

            await asyncio.wait([task], timeout=patience)

    async def drain(self) -> None:
        with suppress(ConfigError):  # the calls whose lines are owed have raised already
            self.require_record()
        while self._unstarted:
            await _awaited(None, self._unstarted.pop(0))
        while self._running:
            await self._running.popitem()[1]

    def _tell(self, call_id: str, callback: Callable[..., object], news: object) -> None:
        try:
            result = callback(news)
        except Exception:
            _log_failed_callback()
            return
        if result is not None and isawaitable(result):
            import asyncio

            try:
                loop = asyncio.get_running_loop()
            except RuntimeError:  # a response was collected as garbage outside the loop
                self._unstarted.append(result)
                return
            task = self._running[call_id] = loop.create_task(_awaited(self._running.get(call_id), result))
            task.add_done_callback(lambda _: self._forget(call_id, task))

    def _forget(self, call_id: str, task: object) -> None:
        if self._running.get(call_id) is task:
            del self._running[call_id]


async def _awaited(earlier: Awaitable[None] | None, result: Awaitable[object]) -> None:
    if earlier is not None:
        await earlier
    try:
        await result
    except Exception:
        _log_failed_callback()


def _logs() -> bool:
    # A program that has not imported logging has not asked for a log, and need not pay for the import.
    return "logging" in sys.modules and _logger().isEnabledFor(_INFO)


@cache
def _logger() -> "Logger":
    import logging

    return logging.getLogger(LOGGER)


def _log(event: Event) -> None:
    hop = event.hop
    what = f"{hop.method} {hop.address} {hop.status or 'no reply'} {event.reason or ''}" if hop else event.reason
    _logger().info("%s %s %s", event.kind.value, event.origin or "-", (what or "").strip(), extra={"event": event})


def _log_failed_callback() -> None:
    _logger().exception("an on_event or on_egress callback raised; the call went on")
