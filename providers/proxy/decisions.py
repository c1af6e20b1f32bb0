"""What became of each request that the proxy was given, and how that goes on record."""

import os
import time
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from pinned_http import Error, Hop

from ..fetch.audit import Fields
from ..fetch.events import Event, event_of
from ..rules.secrets import Secrets

if TYPE_CHECKING:
    from ..fetch.calls import Call


class Action(StrEnum):
    TUNNELLED = "tunnelled"
    INTERCEPTED = "intercepted"
    FORWARDED = "forwarded"
    CLOSED = "closed"  # of a tunnel or a WebSocket, which went on record as it opened
    REFUSED = "refused"
    FAILED = "failed"


class Traffic:
    """What has passed so far for one request or tunnel. Of a request, only the bodies are counted."""

    def __init__(self, path: str | None = None, placeholders: Collection[str] = ()) -> None:
        self.path = path
        self.placeholders = placeholders  # by the names of their variables
        self.sent = self.received = 0
        self.started = time.monotonic()
        self.call_id = os.urandom(8).hex()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ProxyEvent(Event):
    action: Action
    measures: Fields


class Decision(NamedTuple):
    """`hop` is there if the request was sent, and `error` if it did not go well."""

    action: Action
    method: str | None = None
    origin: str | None = None
    hop: Hop | None = None
    error: Error | None = None
    traffic: Traffic | None = None

    def put_on(self, call: "Call") -> None:
        """For a proxy that serves one call."""
        if self.hop is not None:
            call.sent = True
            call.add(self.hop)
        if self.error is not None:
            call.report(self.error)

    def event(self, secrets: Secrets, *, with_path: bool = False) -> Event:
        """For a proxy that stands alone."""
        if self.error is not None:
            secrets.error(self.error)
        traffic, measures = self.traffic or Traffic(), Fields()
        if self.action in (Action.FORWARDED, Action.CLOSED):
            measures = {
                "bytes_sent": traffic.sent, "bytes_received": traffic.received,
                "seconds": round(time.monotonic() - traffic.started, 3), "placeholders": sorted(traffic.placeholders),
            }  # fmt: skip
        if with_path and traffic.path is not None:
            measures["path"] = secrets.text(traffic.path)
        return event_of(
            self.hop and secrets.hop(self.hop), self.error, origin=self.origin and secrets.origin(self.origin),
            shape=ProxyEvent, call_id=traffic.call_id, action=self.action, measures=measures,
            method=self.method and secrets.origin(self.method),
        )  # fmt: skip


def audit_fields(event: Event) -> Fields:
    assert isinstance(event, ProxyEvent)
    fields: Fields = {"event": event.action.value, "method": event.method, "origin": event.origin}
    if event.hop is not None:
        fields |= {"address": event.hop.address, "status": event.hop.status, "internal": event.hop.internal}
    if event.error is not None:
        fields |= {"reason": event.error.reason, "message": event.error.message}
    return fields | event.measures
