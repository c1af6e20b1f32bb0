"""The record of what was sent: per session, and per call. No credential gets into it."""

import json
import os
from collections import deque
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any, NotRequired, Self, TypedDict

from pinned_http import ConfigError, Deadline, Error, Hop, Refused

from ..rules.secrets import Scrubber

MAX_EGRESS = 1000


class Attempt(TypedDict):
    url: str
    backend: str
    outcome: str


class Trace(TypedDict):
    endpoints_contacted: list[str]
    hops: list[dict[str, Any]]
    attempts: NotRequired[list[Attempt]]


def utc_now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class AuditFile:
    """One JSON line an event. Each is a single append, so threads and processes can share the file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = os.path.abspath(path)
        self._append(b"")

    def write(self, event: str, fields: Mapping[str, object]) -> None:
        self._append(json.dumps({"time": utc_now(), "event": event, **fields}).encode() + b"\n")

    def _append(self, line: bytes) -> None:
        try:
            with open(self._path, "ab", buffering=0, opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(line)
        except OSError as error:
            raise ConfigError(f"cannot write the audit file {self._path}: {error.strerror}") from None


class Egress:
    def __init__(self, callback: Callable[[Hop], object] | None, audit: AuditFile | None) -> None:
        self.hops: deque[Hop] = deque(maxlen=MAX_EGRESS)
        self.callback, self.audit = callback, audit

    def add(self, hop: Hop) -> None:
        self.hops.append(hop)
        if self.audit is not None:
            self.audit.write("hop", hop.to_dict())
        if self.callback is not None:
            self.callback(hop)


class Call:
    """One call's deadline, hops and secrets. An error that leaves its `with` block is scrubbed, and audited once."""

    __slots__ = ("_egress", "_reported", "attempts", "deadline", "hops", "scrubber")

    def __init__(self, egress: Egress, scrubber: Scrubber, deadline: Deadline) -> None:
        self._egress, self.scrubber, self.deadline = egress, scrubber, deadline
        self.hops: list[Hop] = []
        self.attempts: list[Attempt] = []
        self._reported: tuple[Error, ...] = ()

    def add(self, hop: Hop) -> None:
        if self.scrubber.values:
            hop = hop._replace(origin=self.scrubber.text(hop.origin))
        self.hops.append(hop)
        self._egress.add(hop)

    def trace(self) -> Trace:
        origins = list(dict.fromkeys(hop.origin for hop in self.hops))
        trace: Trace = {"endpoints_contacted": origins, "hops": [hop.to_dict() for hop in self.hops]}
        if self.attempts:
            trace["attempts"] = self.scrubber.json(list(self.attempts))
        return trace

    def report(self, error: Error) -> None:
        if error not in self._reported:
            self._reported += (error,)
            self.scrubber.error(error)
            if isinstance(error, Refused) and self._egress.audit is not None:
                self._egress.audit.write("refusal", error.to_dict())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if isinstance(error, Error):
            self.report(error)
