"""One entry of the record. Speed: it is apart from `events.py`, so a session that nobody listens to never loads it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from pinned_http import Error, Hop, Refused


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
