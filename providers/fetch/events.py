"""What listeners are told of a hop, a refusal or a failure. It is loaded only once there is something to tell."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum

from pinned_http import Error, Hop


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


def spelled(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
