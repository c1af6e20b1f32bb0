"""What became of each request that the proxy was given, and how that goes on record."""

import os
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
    REFUSED = "refused"
    FAILED = "failed"


@dataclass(frozen=True, slots=True, kw_only=True)
class ProxyEvent(Event):
    action: Action
    method: str | None


class Decision(NamedTuple):
    """`hop` is there if the request was sent, and `error` if it did not go well."""

    action: Action
    method: str | None = None
    origin: str | None = None
    hop: Hop | None = None
    error: Error | None = None

    def put_on(self, call: "Call") -> None:
        """For a proxy that serves one call."""
        if self.hop is not None:
            call.sent = True
            call.add(self.hop)
        if self.error is not None:
            call.report(self.error)

    def event(self, secrets: Secrets) -> Event:
        """For a proxy that stands alone."""
        if self.error is not None:
            secrets.error(self.error)
        return event_of(
            self.hop and secrets.hop(self.hop), self.error, origin=self.origin and secrets.origin(self.origin),
            shape=ProxyEvent, call_id=os.urandom(8).hex(), action=self.action,
            method=self.method and secrets.origin(self.method),
        )  # fmt: skip


def audit_fields(event: Event) -> Fields:
    assert isinstance(event, ProxyEvent)
    fields: Fields = {"event": event.action.value, "method": event.method, "origin": event.origin}
    if event.hop is not None:
        fields |= {"address": event.hop.address, "status": event.hop.status, "internal": event.hop.internal}
    if event.error is not None:
        fields |= {"reason": event.error.reason, "message": event.error.message}
    return fields
